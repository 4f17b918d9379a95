// The C interface's evaluation.
#include "eval/evaluation.h"

#include "api/boundary.h"
#include "api/model_files.h"
#include "api/settings.h"
#include "eval/report.h"

using namespace dusknet;
using namespace dusknet::api;

dusknet_status dusknet_evaluate(const char* data, const char* cfg, const char* weights, const char* const* settings,
                                char** json) {
    return guarded([&] {
        char*& text = output(json, "json");
        Settings given(settings,
                       {"metric iou_thresh points distances", detection_keys, list_keys, camera_keys, device_keys});
        const CoreShare share(given.all_threads());
        Section& keys = given.keys;
        using Distances = FrameReader::Distances;
        LoadedModel loaded = load_model(required(data, "data"), cfg, weights, keys,
                                        keys.flag("distances") ? Distances::wanted : Distances::unwanted);
        const Metric metric = read_metric(keys);
        const EvalSettings rules = read_eval_settings(keys, read_detect_settings(keys, {.nms = usual_nms(metric)}));
        const ValidationSet set = open_validation_set(loaded.data, loaded.reader, loaded.names, metric);
        Detector detector = loaded.make_detector(set.data.samples.size());
        text = text_for_caller(json_of(run_evaluation(detector, set, rules)));
    });
}
