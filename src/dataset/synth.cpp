#include "dataset/synth.h"

#include <algorithm>

#include "core/error.h"
#include "core/parallel.h"
#include "core/text.h"
#include "cpu/pixels/renderer.h"
#include "io/depth_file.h"
#include "io/image_file.h"

namespace dusknet {
namespace {

constexpr std::string_view data_heading = "# Made by dusknet synth\n";

struct SceneFiles {
    Path colour, depth, labels, calibration;
};

SceneFiles files_of(const Path& folder, int64_t scene) {
    const std::string name = fmt::format("{:05}", scene);
    return {folder / "rgb" / (name + ".jpg"), folder / "depth" / (name + ".png"), folder / "labels" / (name + ".txt"),
            folder / "calibration" / (name + ".json")};
}

// Those of a larger set would lie unlisted among the new ones, perhaps with another camera. The comment under the
// heading counts them, so that frames which the user has added stay.
void remove_surplus(const Path& folder, std::string_view earlier_data, int count) {
    const auto words = split(earlier_data.substr(data_heading.size()), " \n");
    const int earlier = words.size() > 2 && words[2] == "scenes" ? parse_integer(words[1]).value_or(0) : 0;
    for (int scene = count; scene < earlier; ++scene) {
        const SceneFiles files = files_of(folder, scene);
        for (const Path& path : {files.colour, files.depth, files.labels, files.calibration})
            std::filesystem::remove(path);
    }
}

// An earlier synthetic set may be replaced, but a user's own data never.
void make_room(const Path& folder, int count) {
    const Path data = folder / "synth.data";
    if (const std::string text = std::filesystem::exists(data) ? read_file(data) : ""; text.starts_with(data_heading))
        return remove_surplus(folder, text, count);
    for (const char* name :
         {"rgb", "depth", "labels", "calibration", "train.txt", "valid.txt", "synth.names", "synth.data"}) {
        if (std::filesystem::exists(folder / name))
            fail("{}: is in the way, and synth did not make it; choose another folder", (folder / name).string());
    }
}

std::string label_text(const std::vector<Label>& labels) {
    std::string text;
    for (const auto& [class_id, box] : labels)
        text += fmt::format("{} {:.6f} {:.6f} {:.6f} {:.6f}\n", class_id, box.x, box.y, box.width, box.height);
    return text;
}

std::string calibration_text(const Frame& frame) {
    const Camera camera = *frame.rig.camera;
    return fmt::format("{{\"width\": {}, \"height\": {}, \"fx\": {}, \"fy\": {}, \"cx\": {}, \"cy\": {}}}\n",
                       frame.colour.width, frame.colour.height, camera.fx, camera.fy, camera.cx, camera.cy);
}

// Simple scenes share one camera.
std::string camera_line(Renderer& renderer, const SceneOptions& options) {
    if (!options.simple) return "calibration=calibration";
    const Camera camera = *render_scene(renderer, Random(0), options).frame.rig.camera;
    return fmt::format("camera={},{},{},{}", camera.fx, camera.fy, camera.cx, camera.cy);
}

int person_class(const Path& data_file, std::span<const std::string> names) {
    if (names.size() == 1) return 0;
    const auto person = std::ranges::find(names, "person");
    if (person == names.end())
        fail("{}: {} renders people, but none of the {} classes is named person", data_file.string(), rendered_list,
             names.size());
    return int(person - names.begin());
}

void relabel(Scene& scene, int class_id) {
    for (Label& label : scene.labels) label.class_id = class_id;
}

}  // namespace

void write_synthetic_set(Renderer& renderer, const Path& folder, const SynthOptions& options) {
    make_room(folder, options.count);
    prepare_folder(folder);
    write_file(
        folder / "synth.data",
        fmt::format("{}# {} scenes\nclasses=1\nnames=synth.names\ntrain=train.txt\nvalid=valid.txt\nbackup=backup\n"
                    "second=depth\ndepth_scale=1000\n{}\n",
                    data_heading, options.count, camera_line(renderer, options.scenes)));
    write_file(folder / "synth.names", "person\n");
    for (const char* name : {"rgb", "depth", "labels", "calibration"}) prepare_folder(folder / name);

    parallel_for(options.count, [&](int64_t i) {
        const Scene scene = render_scene(renderer, Random(options.seed).fork(i), options.scenes);
        const SceneFiles files = files_of(folder, i);
        write_image(files.colour, scene.frame.colour);
        write_depth(files.depth, scene.frame.depth);
        write_file(files.labels, label_text(scene.labels));
        write_file(files.calibration, calibration_text(scene.frame));
    });

    const int training = options.count - std::max(1, options.count / 5);
    std::string train, valid;
    for (int i = 0; i < options.count; ++i) {
        const SceneFiles files = files_of("", i);
        (i < training ? train : valid) += fmt::format("{} {}\n", files.colour.string(), files.depth.string());
    }
    write_file(folder / "train.txt", train);
    write_file(folder / "valid.txt", valid);
}

DataSet open_rendered_set(const Path& data_file, std::span<const std::string> names) {
    constexpr int count = 400;
    const int class_id = person_class(data_file, names);
    const auto numbered = [class_id, renderer = std::shared_ptr(cpu::make_renderer())](int64_t number) {
        Scene scene = render_scene(*renderer, Random(0).fork(number), {});
        relabel(scene, class_id);
        return scene;
    };
    DataSet set{.samples = std::vector<Sample>(count),
                .read = [=](const SampleFiles& files) { return numbered(std::stoi(files.first.filename())).frame; },
                .rendered_class = class_id};
    parallel_for(count, [&](int64_t i) {
        Scene scene = numbered(i);
        set.samples[i] = {.files = {Path(rendered_list) / fmt::format("{:05}", i)},
                          .labels = std::move(scene.labels),
                          .size = scene.frame.size()};
    });
    return set;
}

Scene training_scene(Renderer& renderer, Random random, int64_t pixels, int class_id) {
    const float aspect = random.chance(0.7F) ? 4 / 3.0F : random.uniform(1.15F, 1.8F);
    const float height = std::sqrt(float(pixels) / aspect);
    Scene scene = render_scene(renderer, random.fork(0), {.width = int(height * aspect), .height = int(height)});
    relabel(scene, class_id);

    // The manual asks for gravity where the camera looks down too steeply to estimate it. Few give it otherwise, and
    // some give no camera at all.
    Rig& rig = scene.frame.rig;
    if (random.chance(scene.gravity.z > 0.7F ? 0.7F : 0.1F))
        rig.gravity = scene.gravity, rig.camera_height = scene.camera_height;
    else if (random.chance(0.15F))
        rig.camera.reset();
    return scene;
}

}  // namespace dusknet
