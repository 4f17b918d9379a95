#include <fmt/core.h>

#include <algorithm>

#include "core/random.h"
#include "cpu/backend.h"
#include "dataset/class_list.h"
#include "io/image_file.h"
#include "plan/inference.h"
#include "support/cases.h"
#include "support/harness.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

ColourImage crop_of(const ColourImage& image, Box box) {
    const int left = box.left() * image.width, top = box.top() * image.height;
    ColourImage crop(std::max<int>(1, box.width * image.width), std::max<int>(1, box.height * image.height), 3);
    for (int y = 0; y < crop.height; ++y) std::copy_n(image.at(left, top + y), 3 * crop.width, crop.at(0, y));
    return crop;
}

// For each figure of a split, its box and a box of the same size that holds none.
void cut_crops(const Scratch& folder, const std::string& split) {
    const DataFile data = read_data_file(folder / "scenes/synth.data");
    const FrameReader reader(std::vector<InputSpec>(1), data.frames);
    const DataSet set = open_data_set(data, split == "train" ? Split::train : Split::valid, reader,
                                      std::vector<std::string>{"person"}, Check::labels);
    Random random(1);
    std::string list;
    const auto save = [&](const char* name, const ColourImage& image, Box box) {
        const std::string path = fmt::format("{}/{}{}.png", name, split, list.size());
        prepare_folder(folder / name);
        write_image(folder / path, crop_of(image, box));
        list += path + "\n";
    };
    for (const Sample& sample : set.samples) {
        const ColourImage image = read_colour(sample.files.first);
        for (const Label& label : sample.labels) {
            save("person", image, label.box);
            for (int attempt = 0; attempt < 20; ++attempt) {
                Box other = label.box;
                other.x = random.uniform(other.width / 2, 1 - other.width / 2);
                if (std::ranges::any_of(sample.labels, [&](const Label& it) { return iou(it.box, other) > 0; }))
                    continue;
                save("background", image, other);
                break;
            }
        }
    }
    folder.write(split + ".list", list);
}

}  // namespace

TEST_CASE("a small classifier learns to tell synth's figures from background") {
    const Scratch folder;
    REQUIRE(run_shell(folder.path(), "dusknet synth scenes -count 200 -dark 0 -simple -nogpu").status == 0);
    cut_crops(folder, "train");
    cut_crops(folder, "valid");
    folder.write("labels.txt", "background\nperson\n");
    folder.write("a.data", "classes=2\ntrain=train.list\nvalid=valid.list\nlabels=labels.txt\nbackup=.\ntop=2\n");
    const std::string layer = " size=3 stride=2 pad=1 batch_normalize=1 activation=leaky ";
    folder.write("a.cfg", cfg_text("[net] width=24 height=48 batch=16 max_batches=600 optimizer=adamw "
                                   "learning_rate=.01 policy=cosine min_crop=20 max_crop=28 "
                                   "hue=.5 exposure=1.3 aspect=.9 angle=3 [conv] filters=16" +
                                   layer + "[conv] filters=32" + layer + "[conv] filters=32" + layer +
                                   "[avgpool] [connected] output=2 activation=linear [softmax] [cost]"));
    const Outcome trained = run_shell(folder.path(), "dusknet classifier train a.data a.cfg");
    REQUIRE_MESSAGE(trained.status == 0, trained.err);

    const std::string scores =
        run_shell(folder.path(), "dusknet classifier valid a.data a.cfg a_final.weights | tail -n 1").out;
    CHECK(std::stod(scores.substr(scores.find("top 1: ") + 7)) > 0.85);
    CHECK_MENTIONS(scores, "top 2: 1.000000");
    const Outcome predicted =
        run_shell(folder.path(),
                  "printf 'none.png\\nperson/train0.png\\n' | dusknet classifier predict a.data a.cfg a_final.weights");
    CHECK(predicted.status == 1);
    CHECK_MENTIONS(predicted.err, "none.png");
    for (const char* part : {"person/train0.png: Predicted in ", "milli-seconds.\nperson: ", "\nbackground: 0."})
        CHECK_MENTIONS(predicted.out, part);
    CHECK_MENTIONS(run_shell(folder.path(), "dusknet detector train a.data a.cfg").err,
                   "use the `classifier` commands");
}

TEST_CASE("an image's class is the label in its path") {
    const std::vector<std::string> labels = {"dog", "hotdog", "cat"};
    CHECK(class_in_path("data/12_dog.jpg", labels) == 0);
    CHECK(class_in_path("data/hotdog/1.jpg", labels) == 1);
    CHECK(class_in_path("cats_and_dogs/cat/1.jpg", labels) == 2);
    CHECK(class_in_path("cats_and_dogs/dog.1.jpg", labels) == 0);
    CHECK_MENTIONS(error_of([&] { class_in_path("cats_and_dogs/1.jpg", labels); }), "holds both");
    CHECK_MENTIONS(error_of([&] { class_in_path("data/1.jpg", labels); }), "none of the labels");
}

TEST_CASE("a classifier sees the centre of the image, resized by its shorter side") {
    const Graph graph = model_of("[net] width=3 height=3 [dropout]").graph;
    const auto backend = cpu::open();
    ParameterStore parameters(*backend, graph, {});
    Executor executor(make_plan(graph, {}), parameters);
    Frame frame{ColourImage(11, 5, 3)};  // becomes 6x3, of which columns 1 to 3 are kept
    for (int y = 0; y < 5; ++y)
        for (int x = 0; x < 11; ++x) frame.colour.at(x, y)[0] = 20 * x + y;
    backend->make_encoder(network_inputs(graph, executor.plan()))->encode(std::array{&std::as_const(frame)}, Fit::crop);
    const std::vector<float> input = executor.read(executor.plan().inputs[0]);
    for (int y = 0; y < 3; ++y)
        for (int x = 0; x < 3; ++x) CHECK(255 * input[3 * (3 * y + x)] == doctest::Approx(40 * (x + 1) + 2 * y));
}
