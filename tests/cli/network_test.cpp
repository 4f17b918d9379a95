// summary, forward, partial, bench, and what all commands share.
#include <fmt/core.h>

#include <algorithm>

#include "io/image_file.h"
#include "io/npy.h"
#include "io/weights.h"
#include "layers/read_model.h"
#include "support/cases.h"
#include "support/harness.h"
#include "train/start.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

void save_network(const Scratch& folder, const std::string& compact) {
    const Graph graph = read_model(folder.write("a.cfg", cfg_text(compact))).graph;
    AtomicFile file(folder / "a.weights");
    write_weights(file, graph, random_weights(graph), 64);
    file.commit();
}

std::string refusal(const Scratch& folder, const std::string& line) {
    const Outcome outcome = run_shell(folder.path(), "dusknet " + line);
    CHECK_MESSAGE(outcome.status == 1, line);
    return outcome.err;
}

NpyArray planes_of(const ColourImage& image) {
    NpyArray array{{1, 3, image.height, image.width}};
    for (int c = 0; c < 3; ++c)
        for (size_t i = c; i < image.pixels.size(); i += 3) array.values.push_back(image.pixels[i] / 255.0F);
    return array;
}

}  // namespace

TEST_CASE("summary gives AAFTS-net's size") {
    const std::string expected =
        R"({"layers": 161, "parameters": 91691438, "gflop": 96.7799439, "weights_bytes": 367068876, )"
        R"("outputs": [[13, 13, 18], [26, 26, 18], [52, 52, 18]], "priors": 10647})"
        "\n";
    CHECK(run_shell(project_file("cfg"), "dusknet summary aafts.cfg -json").out == expected);
    CHECK_MENTIONS(run_shell(project_file("cfg"), "dusknet summary yolov3.cfg").out,
                   "107 layers, 61949149 parameters, 65.86 GFLOP, 248007048 bytes");
    CHECK_MENTIONS(run_shell(project_file("cfg"), "dusknet --plan summary -train -nogpu aafts-tiny.cfg").out,
                   "convolve_back_kernel x=");
    for (const auto& cfg : std::filesystem::directory_iterator(project_file("cfg")))
        if (cfg.path().extension() == ".cfg") CHECK(read_model(cfg).training_faults.empty());
    if (const auto reference = shared("peers/aafts-reference.cfg"))
        CHECK(run_dusknet(".", {"summary", *reference, "-json"}).out == expected);
}

TEST_CASE("a mistyped command line is refused with the nearest spelling") {
    const Scratch folder;
    CHECK_MENTIONS(refusal(folder, "summary a.cfg -jsno"), "did you mean \"-json\"?");
    CHECK_MENTIONS(refusal(folder, "detector trian a b"), "did you mean \"detector train\"?");
    CHECK_MENTIONS(refusal(folder, "partial a.cfg"), "usage: dusknet partial CFG IN OUT N");
    CHECK_MENTIONS(refusal(folder, "bench a.cfg -batch"), "needs a value");
    CHECK_MENTIONS(refusal(folder, "bench a.cfg -nogpu -precision fp16"), "fp32 only");
    CHECK_MENTIONS(refusal(folder, "summary a.cfg"), "a.cfg: cannot open it");
    CHECK_MENTIONS(run_shell(folder.path(), "dusknet bench --help").out, "-layers");
}

TEST_CASE("forward takes and gives NCHW, at the files' batch size") {
    const Scratch folder;
    write_npy(folder / "x.npy", {{2, 2, 1, 2}, {1, 2, 3, 4, 5, 6, 7, 8}});
    write_npy(folder / "y.npy", {{2, 1, 1, 2}, {9, 10, 11, 12}});
    save_network(folder,
                 "[net] batch=64 subdivisions=8 width=2 height=1 channels=2 [maxpool] size=1 [conv] [input] "
                 "source=disparity [route] layers=2,0");
    const Outcome outcome = run_shell(folder.path(), "dusknet forward a.cfg a.weights x.npy y.npy -out p -nogpu");
    CHECK(outcome.err.starts_with("CPU ("));
    const NpyArray output = read_npy(folder / "p0.npy");
    CHECK(output.shape == std::vector<int64_t>{2, 3, 1, 2});
    CHECK(output.values == std::vector<float>{9, 10, 1, 2, 3, 4, 11, 12, 5, 6, 7, 8});
    CHECK_MENTIONS(refusal(folder, "forward a.cfg a.weights y.npy x.npy -out p"),
                   "y.npy: has shape (2, 1, 1, 2), but this input takes (batch, 2, 1, 2)");
    CHECK_MENTIONS(refusal(folder, "forward a.cfg a.weights x.npy -out p"), "has 2 input(s)");
}

TEST_CASE("real Darknet models give Darknet's logits") {
    const auto models = shared("data/darknet/models");
    if (!models) return;
    const Scratch folder;
    for (const auto& entry : std::filesystem::directory_iterator(*models)) {
        const Path& model = entry.path();
        const std::string stem = model / model.filename();
        write_npy(folder / "x.npy", planes_of(read_colour(model / "input.png")));
        REQUIRE(
            run_dusknet(folder.path(), {"forward", stem + ".cfg", stem + ".weights", "x.npy", "-out", "p", "-nogpu"})
                .status == 0);
        const Graph graph = read_model(stem + ".cfg").graph;
        int index = 0;
        for (const int head : graph.heads()) {
            const auto ours = read_npy(folder / fmt::format("p{}.npy", index++)).values;
            const auto theirs = read_npy(model / fmt::format("yolo_{}_input.npy", graph.nodes[head].layer)).values;
            CHECK_MESSAGE(std::ranges::equal(ours, theirs, [](float a, float b) { return std::abs(a - b) < 1e-3F; }),
                          stem);
        }
    }
}

TEST_CASE("partial saves the first layers, which start training but not inference") {
    const Scratch folder;
    save_network(folder, two_stream_cfg());
    REQUIRE(run_shell(folder.path(), "dusknet partial a.cfg a.weights a.conv.6 6").status == 0);
    const std::string part = read_file(folder / "a.conv.6");
    CHECK(read_file(folder / "a.weights").substr(20).starts_with(part.substr(20)));
    CHECK_MENTIONS(find_start(read_model(folder / "a.cfg"), {folder / "a.conv.6"}).account,
                   "; layers 7 to 29 start from random");
    CHECK_MENTIONS(refusal(folder, "bench a.cfg a.conv.6"), "can start `detector train`");
    CHECK_MENTIONS(refusal(folder, "partial a.cfg a.conv.6 b 9"), "fewer than the 9");
    CHECK_MENTIONS(refusal(folder, "partial a.cfg a.weights ./a.weights 3"), "both IN and OUT");
}

TEST_CASE("a file with darknet53.conv.74's layout fills exactly the colour backbone") {
    const Scratch folder;
    std::filesystem::resize_file(folder.write("darknet53.conv.74", std::string("\0\0\0\0\2", 5)), 162482580);
    const Graph graph = read_model(project_file("cfg/aafts.cfg")).graph;
    const int layers = read_partial_weights(folder / "darknet53.conv.74", graph).layers;
    CHECK(graph.layers[74].name == "rgb32");
    CHECK(graph.layers[75].type == "input");
    CHECK(layers == 76);
}

TEST_CASE("bench reports inference, training and each step") {
    const Scratch folder;
    save_network(folder, two_stream_cfg("batch=4 subdivisions=2"));
    const std::string json = run_shell(folder.path(), "dusknet bench a.cfg a.weights -json -runs 2 -batch 3").out;
    for (const char* part : {"{\"device\": \"", "\"batch\": 3, ", "\"median_ms\": ", "\"p99_ms\": ", "\"peak_mib\": "})
        CHECK_MENTIONS(json, part);
    const std::string table =
        run_shell(folder.path(), "dusknet bench a.cfg -train -layers -runs 1 -without all -width 64").out;
    for (const char* part : {"training step, batch 2", "64x24x3", "moments", "bandwidth"}) CHECK_MENTIONS(table, part);
}
