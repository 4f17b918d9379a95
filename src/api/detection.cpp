// The C interface's detector.
#include <algorithm>
#include <cmath>
#include <mutex>

#include "api/boundary.h"
#include "api/images.h"
#include "api/model_files.h"
#include "api/settings.h"
#include "core/memory.h"
#include "detect/report.h"

using namespace dusknet;
using namespace dusknet::api;

struct dusknet_detector {
    dusknet_detector(const char* cfg, const char* weights, Settings& settings)
        : threads(settings.threads),
          detect_settings(read_detect_settings(settings.keys)),
          loaded(load_model(settings.keys.text("data").value_or(""), cfg, weights, settings.keys,
                            FrameReader::Distances::wanted)),
          inputs(loaded.model.graph.input_specs()),
          frames(loaded.data.frames, *loaded.backend),
          engine(loaded.make_detector(settings.keys.integer("batch", {.fallback = 1, .min = 1}))) {}

    void detect(std::span<const dusknet_frame> given, std::vector<dusknet_object>& objects) {
        const std::lock_guard lock(mutex);
        const CoreShare share(threads);
        // A batch at a time, so that the maps made for a long list are not all held at once.
        for (size_t first = 0; first < given.size(); first += engine.batch()) {
            std::vector<HeldFrame> held;
            std::vector<FrameView> views;
            for (size_t i = first; i < std::min(first + engine.batch(), given.size()); ++i)
                views.push_back(held.emplace_back(hold(given, i)).view);
            const auto found = engine.detect(views, detect_settings);
            for (size_t i = 0; i < views.size(); ++i) add_objects(found[i], views[i], first + i, objects);
        }
    }

    Threads threads;
    DetectSettings detect_settings;
    LoadedModel loaded;
    std::vector<InputSpec> inputs;
    MemoryFrames frames;
    Detector engine;
    std::mutex mutex;

private:
    HeldFrame hold(std::span<const dusknet_frame> given, size_t index) try {
        const Capture capture = checked_capture(given[index]);
        for (const auto& [pixels, name] : capture.parts())
            if (pixels->on_device) engine.encoder().admit(*pixels, given[index].stream, name);
        return frames.hold(capture, inputs);
    } catch (const OutOfMemory&) {
        throw;
    } catch (const Error& error) {
        if (given.size() == 1) throw;
        fail("frames[{}]: {}", index, error.what());
    }

    void add_objects(std::span<const Detection> found, FrameView frame, size_t index,
                     std::vector<dusknet_object>& objects) {
        if (found.empty()) return;
        frame.depth = frames.on_host(frame.depth);
        const auto width = float(frame.size().width), height = float(frame.size().height);
        for (const Object& object : describe_objects(found, frame, loaded.names)) {
            const Detection& detection = object.detection;
            const std::optional<Placement>& placement = object.placement;
            const Box& box = detection.box;
            const auto [x, y, z] = placement && placement->position ? *placement->position : Vector3{NAN, NAN, NAN};
            objects.push_back({int32_t(index), detection.class_id, detection.score, box.left() * width,
                               box.top() * height, box.right() * width, box.bottom() * height,
                               placement ? placement->distance : NAN, x, y, z});
        }
    }
};

dusknet_status dusknet_open(const char* cfg, const char* weights, const char* const* settings,
                            dusknet_detector** detector) {
    return guarded([&] {
        dusknet_detector*& made = output(detector, "detector");
        Settings given(settings, {"data names batch", detection_keys, camera_keys, device_keys});
        const CoreShare share(given.all_threads());
        made = new dusknet_detector(cfg, weights, given);
    });
}

void dusknet_close(dusknet_detector* detector) { delete detector; }

dusknet_status dusknet_detect(dusknet_detector* detector, const dusknet_frame* frames, size_t frame_count,
                              dusknet_object** objects, size_t* object_count) {
    return guarded([&] {
        dusknet_object*& made = output(objects, "objects");
        size_t& count = output(object_count, "object_count");
        if (frame_count > INT32_MAX) fail("frame_count: is {}, which is too many", frame_count);
        if (frame_count > 0) required(frames, "frames");
        std::vector<dusknet_object> found;
        required(detector, "detector")->detect({frames, frame_count}, found);
        made = static_cast<dusknet_object*>(allocate_for_caller(found.size() * sizeof(dusknet_object)));
        std::ranges::copy(found, made);
        count = found.size();
    });
}

const char* dusknet_class_name(const dusknet_detector* detector, int32_t class_id) {
    const bool exists = detector != nullptr && class_id >= 0 && class_id < std::ssize(detector->loaded.names);
    return exists ? detector->loaded.names[class_id].c_str() : nullptr;
}

const char* dusknet_device_name(const dusknet_detector* detector) {
    return detector != nullptr ? detector->loaded.backend->traits().name.c_str() : nullptr;
}
