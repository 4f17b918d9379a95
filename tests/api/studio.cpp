#include <algorithm>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "cuda/backend.h"
#include "io/depth_file.h"
#include "io/image_file.h"
#include "io/weights.h"
#include "layers/read_model.h"
#include "pixels/scenes.h"
#include "support/board_scene.h"
#include "support/cases.h"
// Last, since its names would make the engine's ambiguous.
#include "api/studio.h"

namespace dusknet::test {
namespace {

constexpr int width = 80, height = 60;
constexpr float focal_length = 70, baseline = 0.3F;

}  // namespace

Studio::Studio(const std::string& second) {
    std::string cfg = two_stream_cfg("batch=4 max_batches=50 learning_rate=0.001");
    const std::string usual = "source=depth encoding=hha";
    write("cfg/people.cfg", cfg_text(cfg.replace(cfg.find(usual), usual.size(), second)));
    write("data/people.names", "person\n");
    prepare_folder(*this / "weights");
    const Model model = read_model(*this / "cfg/people.cfg");
    AtomicFile file(*this / "weights/people.weights");
    Weights weights = random_weights(model.graph);
    std::ranges::replace_if(
        weights, [](float value) { return value < -3; }, 0);  // the biases that start objects as rare
    write_weights(file, model.graph, weights, 0);
    file.commit();

    const CameraModel camera{{focal_length, focal_length, 39.5F, 29.5F}, {}, width, height};
    auto [colour, depth] = view_of({}, camera);
    for (size_t i = 0; i < colour.pixels.size(); i += 3) colour.pixels[i] /= 2;  // so that red is not blue
    erase(depth, 30, 20, 6, 9);
    write_image(*this / "colour.png", colour);
    write_depth(*this / "depth.png", depth);
    write_image(*this / "right.png", view_of({}, camera, {.translation = {-baseline, 0, 0}}).colour);
    for (float& value : depth.pixels) value = value > 0 ? focal_length * baseline / value : no_reading;
    write_disparity(*this / "disparity.png", depth);
}

Settings Studio::settings(const Settings& more, bool on_gpu) {
    Settings all{"thresh=0.3", "depth_scale=1000", "threads=1"};
    const auto is_calibration = [](const std::string& setting) { return setting.starts_with("calibration="); };
    if (std::ranges::none_of(more, is_calibration)) all.emplace_back("camera=70,70,39.5,29.5");
    if (!on_gpu) all.emplace_back("nogpu");
    all.insert(all.end(), more.begin(), more.end());
    return all;
}

v1::Detector Studio::open(const Settings& more, bool on_gpu) const {
    return {*this / "cfg/people.cfg", *this / "weights/people.weights", settings(more, on_gpu)};
}

Objects Studio::program_finds(const std::string& second, const Settings& settings) const {
    std::string command = "dusknet detect cfg/people.cfg weights/people.weights colour.png " + second + " -out r.json";
    for (std::string setting : settings) {
        std::ranges::replace(setting, '=', ' ');
        command += " -" + setting;
    }
    const Outcome outcome = run_shell(path(), command);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    Objects objects;
    const auto frames = nlohmann::json::parse(read_file(*this / "r.json"));
    for (const auto& it : frames[0]["objects"]) {
        const auto& shares = it["relative_coordinates"];
        const Box box{shares["center_x"], shares["center_y"], shares["width"], shares["height"]};
        const auto position = it.value("position", nlohmann::json::object());
        objects.push_back({0, it["class_id"], it["confidence"], box.left() * width, box.top() * height,
                           box.right() * width, box.bottom() * height, it.value("distance", NAN),
                           position.value("x", NAN), position.value("y", NAN), position.value("z", NAN)});
    }
    return objects;
}

Relaid::Relaid(const dusknet_image& source, dusknet_format format, int gap, bool bottom_up) : image(source) {
    const int sizes[] = {0, 3, 3, 4, 4, 1, 2, 4}, size = sizes[format];
    const int64_t stride = source.width * size + gap;
    bytes.assign(stride * source.height - gap, 0xFF);
    image.format = format;
    image.stride = bottom_up ? -stride : stride;
    uint8_t* top = &bytes[bottom_up ? stride * (source.height - 1) : 0];
    image.data = top;
    for (int i = 0; i < source.width * source.height; ++i) {
        const uint8_t* from = static_cast<const uint8_t*>(source.data) + i * sizes[source.format];
        uint8_t* to = top + i / source.width * image.stride + i % source.width * size;
        if (format == DUSKNET_FLOAT32) {
            const int millimetres = static_cast<const uint16_t*>(source.data)[i];
            const float holes[] = {NAN, INFINITY, -1, 0},
                        metres = millimetres > 0 ? millimetres / 1000.F : holes[i % 4];
            std::memcpy(to, &metres, sizeof(metres));
        } else if (source.format == DUSKNET_GREY) {
            std::fill_n(to, size, *from);
        } else {
            std::copy_n(from, std::min(size, 3), to);
            if (format == DUSKNET_BGR || format == DUSKNET_BGRA) std::swap(to[0], to[2]);
        }
    }
}

double difference(const Objects& a, const Objects& b) {
    if (a.size() != b.size()) return INFINITY;
    double largest = 0;
    for (size_t i = 0; i < a.size(); ++i) {
        if (a[i].class_id != b[i].class_id) return INFINITY;
        using O = dusknet_object;
        for (const auto part :
             {&O::score, &O::left, &O::top, &O::right, &O::bottom, &O::distance, &O::x, &O::y, &O::z}) {
            if (std::isnan(a[i].*part) != std::isnan(b[i].*part)) return INFINITY;
            largest = std::fmax(largest, std::abs(a[i].*part - b[i].*part));
        }
    }
    return largest;
}

std::string refusal(const std::function<void()>& work) {
    try {
        work();
    } catch (const v1::Error& error) {
        return error.what();
    }
    return "no error";
}

std::shared_ptr<void> move_to_gpu(Relaid& pixels) {
    struct Held {
        std::unique_ptr<Backend> gpu = cuda::open({});
        Memory memory;
    };
    const auto held = std::make_shared<Held>();
    held->memory = held->gpu->allocate(pixels.bytes.size());
    held->gpu->upload(held->memory.get(), pixels.bytes.data(), pixels.bytes.size());
    held->gpu->download(pixels.bytes.data(), held->memory.get(), 1);  // waits for the upload
    pixels.image.data = held->memory.get() + (static_cast<const uint8_t*>(pixels.image.data) - pixels.bytes.data());
    pixels.image.on_device = 1;
    return held;
}

}  // namespace dusknet::test
