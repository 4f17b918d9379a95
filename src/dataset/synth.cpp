#include "dataset/synth.h"

#include "core/error.h"
#include "core/parallel.h"
#include "io/depth_file.h"
#include "io/image_file.h"

namespace dusknet {
namespace {

constexpr std::string_view data_heading = "# Made by dusknet synth\n";

// An earlier synthetic set may be replaced, but a user's own data never.
void check_free(const Path& folder) {
    const Path data = folder / "synth.data";
    if (std::filesystem::exists(data) && read_file(data).starts_with(data_heading)) return;
    for (const char* name : {"rgb", "depth", "labels", "train.txt", "valid.txt", "synth.names", "synth.data"}) {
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

}  // namespace

void write_synthetic_set(const Path& folder, const SynthOptions& options) {
    check_free(folder);
    prepare_folder(folder);
    const Random random(options.seed);
    const Camera camera = *render_scene(random, false, options.width).frame.rig.camera;
    write_file(folder / "synth.data",
               fmt::format("{}classes=1\nnames=synth.names\ntrain=train.txt\nvalid=valid.txt\nbackup=backup\n"
                           "depth_scale=1000\ncamera={},{},{},{}\n",
                           data_heading, camera.fx, camera.fy, camera.cx, camera.cy));
    write_file(folder / "synth.names", "person\n");
    for (const char* name : {"rgb", "depth", "labels"}) prepare_folder(folder / name);

    parallel_for(options.count, [&](int64_t i) {
        Random own = random.fork(i);
        const bool dark = own.chance(options.dark_share);
        const Scene scene = render_scene(own, dark, options.width);
        write_image(folder / fmt::format("rgb/{:05}.jpg", i), scene.frame.colour);
        write_depth(folder / fmt::format("depth/{:05}.png", i), scene.frame.depth);
        write_file(folder / fmt::format("labels/{:05}.txt", i), label_text(scene.labels));
    });

    const int training = options.count - std::max(1, options.count / 5);
    std::string train, valid;
    for (int i = 0; i < options.count; ++i)
        (i < training ? train : valid) += fmt::format("rgb/{0:05}.jpg depth/{0:05}.png\n", i);
    write_file(folder / "train.txt", train);
    write_file(folder / "valid.txt", valid);
}

}  // namespace dusknet
