#include "eval/evaluate.h"

#include "cpu/backend.h"
#include "dataset/open.h"
#include "dataset/synth.h"
#include "support/cases.h"
#include "support/harness.h"

namespace dusknet {
namespace {

TEST_CASE("evaluate gives the same scores one by one as in batches that are read ahead") {
    const test::Scratch folder;
    write_synthetic_set(folder.path(), {.count = 26});
    const Model model = test::model_of(test::two_stream_cfg());
    const DataFile data = read_data_file(folder / "synth.data");
    const DataSet set = open_data_set(data, Split::train, FrameReader(model.graph.input_specs(), data.frames),
                                      read_class_names({}, model.classes), Check::labels);
    const auto backend = cpu::open();
    const auto scores = [&](int batch) {
        Detector detector(*backend, model, test::random_weights(model.graph), batch);
        return evaluate(detector, set, {.rules{.iou_threshold = 0.2F}});
    };
    const Scores single = scores(1), batched = scores(4);
    CHECK(single.overall.at_threshold.images == 21);
    CHECK(single.map > 0);
    CHECK(batched.map == doctest::Approx(single.map));
    CHECK(batched.overall.average_iou == doctest::Approx(single.overall.average_iou));
}

}  // namespace
}  // namespace dusknet
