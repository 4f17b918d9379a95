// Exported files, run by another engine, against `dusknet forward` and our own decoding.
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>

#include "core/text.h"
#include "io/npy.h"
#include "io/weights.h"
#include "layers/read_model.h"
#include "math/decode.h"
#include "support/cases.h"
#include "support/harness.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

constexpr int batch = 3;
const char* const python = "\"${DUSKNET_PYTHON:-python3}\"";
const char* const runtime = "\"${DUSKNET_RUNTIME:-onnxruntime}\"";

bool has_oracle() {
    static const bool found = run_shell(".", fmt::format("{} -c 'import onnx, '{}", python, runtime)).status == 0;
    if (!found) ++skips()["Python lacks onnx or onnxruntime (DUSKNET_PYTHON)"];
    return found;
}

// Residual branches are small, as trained ones are. At full size they would double the values at each block, until
// float32's rounding decides AAFTS-net's gates, and any two engines differ.
void save_random_weights(const Path& path, const Graph& graph) {
    Weights weights = random_weights(graph);
    for (const Node& node : graph.nodes) {
        if (!std::holds_alternative<op::Add>(node.op)) continue;
        if (const auto* norm = std::get_if<op::BatchNorm>(&graph.nodes[node.inputs[0]].op))
            for (int c = 0; c < node.shape.channels; ++c) weights[graph.parameters[norm->scale].offset + c] *= 0.1F;
    }
    AtomicFile file(path);
    write_weights(file, graph, weights, 0);
    file.commit();
}

// One image of an NCHW array, as NHWC.
std::vector<float> pixels_of(const NpyArray& array, int image, Shape shape) {
    std::vector<float> values(shape.count());
    for (int64_t i = 0; i < shape.count(); ++i)
        values[i] = array.values[image * shape.count() + i % shape.channels * shape.area() + i / shape.channels];
    return values;
}

std::vector<NpyArray> probabilities_of(const Model& model, const NpyArray& logits) {
    NpyArray all{{batch, model.classes}};
    for (int image = 0; image < batch; ++image)
        for (const float value :
             model.probabilities(pixels_of(logits, image, model.graph.nodes[model.graph.outputs()[0]].shape)))
            all.values.push_back(value);
    return {all};
}

std::vector<NpyArray> boxes_and_scores_of(const Model& model, const std::vector<NpyArray>& raw) {
    const std::vector<int> heads = model.graph.heads();
    ScoreFloor floor(0.5F);
    floor.threshold = floor.logit = -INFINITY;
    NpyArray boxes, scores;
    const auto keep = [&](const Detection& it) {
        if (it.class_id == 0)
            boxes.values.insert(boxes.values.end(), {it.box.x, it.box.y, it.box.width, it.box.height});
        scores.values.push_back(it.score);
    };
    for (int image = 0; image < batch; ++image)
        for (size_t h = 0; h < heads.size(); ++h) {
            if (model.graph.group(heads[h]) != model.graph.group(heads.back())) continue;
            const DetectionHead& head = model.graph.head(heads[h]);
            const Shape shape = model.graph.nodes[heads[h]].shape;
            const std::vector<float> logits = pixels_of(raw[h], image, shape);
            for (int row = 0; row < shape.area() * head.slot_count; ++row) {
                const int cell = row / head.slot_count;
                decode_detections(
                    head, {cell % shape.width, cell / shape.width, shape.width, shape.height, row % head.slot_count},
                    [&](int i) { return logits[row * head.values_per_slot() + i]; }, {0, head.classes}, floor, {},
                    keep);
            }
        }
    const int64_t rows = std::ssize(boxes.values) / (batch * 4);
    boxes.shape = {batch, rows, 4};
    scores.shape = {batch, rows, model.classes};
    return {boxes, scores};
}

// Gathers networks, so that Python starts once for them all.
class Comparison {
public:
    void add(const std::string& title, const Path& cfg, Path weights = {}) {
        INFO(title);
        const Model model = read_model(cfg);
        if (weights.empty()) save_random_weights(weights = folder_ / "random.weights", model.graph);
        const std::vector<std::string> inputs = export_with(title, model, {"export", cfg, weights});
        std::vector<std::string> forward{"forward", cfg, weights, "-out", "raw", "-nogpu", "-threads", "1"};
        forward.insert(forward.end(), inputs.begin(), inputs.end());
        REQUIRE(run_dusknet(folder_.path(), forward).status == 0);
        std::vector<NpyArray> raw(model.graph.outputs().size());
        for (size_t i = 0; i < raw.size(); ++i) raw[i] = read_npy(folder_ / fmt::format("raw{}.npy", i));
        files_.back().expected = raw;

        if (model.classes == 0) return;
        export_with(title + ", decoded", model, {"export", cfg, weights, "-decode"});
        files_.back().expected =
            model.graph.heads().empty() ? probabilities_of(model, raw[0]) : boxes_and_scores_of(model, raw);
    }

    void add(const Case& row) { add(row.name, folder_.write("net.cfg", cfg_text(row.cfg))); }

    // Returns the largest relative error.
    double check() const {
        const Outcome outcome = run_shell(
            folder_.path(), fmt::format("{} '{}' {} $(seq 0 {})", python, project_file("tests/io/run_onnx.py").string(),
                                        runtime, files_.size() - 1));
        REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
        double worst = 0;
        for (size_t file = 0; file < files_.size(); ++file) {
            INFO(files_[file].title);
            if (const Path error = folder_ / fmt::format("{}.error", file); exists(error)) {
                FAIL_CHECK(read_file(error));
                continue;
            }
            for (size_t i = 0; i < files_[file].expected.size(); ++i)
                for (const auto& [part, images] : {std::pair("whole", batch), {"first", 1}}) {
                    const NpyArray theirs = read_npy(folder_ / fmt::format("{}.{}{}.npy", file, part, i));
                    const double error = relative_error(theirs, files_[file].expected[i], images);
                    CHECK(error <= 1e-4);
                    worst = std::max(worst, error);
                }
        }
        return worst;
    }

    std::string description(int file) const { return read_file(folder_ / fmt::format("{}.txt", file)); }

private:
    struct File {
        std::string title;
        std::vector<NpyArray> expected;
    };

    // Makes the next numbered file, and returns the names of its inputs.
    std::vector<std::string> export_with(const std::string& title, const Model& model, std::vector<std::string> line) {
        line.push_back(fmt::format("{}.onnx", files_.size()));
        const Outcome outcome = run_dusknet(folder_.path(), line);
        REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
        std::vector<std::string> names;
        for (const int input : model.graph.inputs()) {
            const Shape shape = model.graph.nodes[input].shape;
            NpyArray array{{batch, shape.channels, shape.height, shape.width},
                           random_values(batch * shape.count(), input)};
            for (float& value : array.values) value = std::abs(value);
            names.push_back(fmt::format("{}.in{}.npy", files_.size(), names.size()));
            write_npy(folder_ / names.back(), array);
        }
        files_.push_back({title});
        return names;
    }

    static double relative_error(const NpyArray& theirs, const NpyArray& ours, int images) {
        std::vector<int64_t> shape = ours.shape;
        shape[0] = images;
        if (theirs.shape != shape) return INFINITY;
        double difference = 0, length = 0;
        for (size_t i = 0; i < theirs.values.size(); ++i) {
            difference += std::pow(double{theirs.values[i]} - ours.values[i], 2);
            length += std::pow(double{ours.values[i]}, 2);
        }
        return difference == 0 ? 0 : std::sqrt(difference / length);
    }

    Scratch folder_;
    std::vector<File> files_;
};

// What the case table leaves out, or ONNX spells another way.
std::vector<Case> awkward_cases() {
    std::vector<Case> rows{
        {"an output that is the input", batch, "[net] width=3 height=2 [dropout] [conv] [route] layers=0"},
        {"an unread input and a dead end", batch, fed(4, 3, 2) + "[input] [conv] filters=2 [route] layers=0"},
        {"two heads on one layer", batch,
         fed(4, 3, 6) + "[yolo] classes=1 anchors=1,2 [route] layers=0 [yolo] classes=1 anchors=2,1"},
        {"more windows than Darknet keeps", batch, fed(6, 5, 2) + "[conv] filters=3 size=2 dilation=4 padding=5"},
        {"pooling over wide and uneven edges", batch,
         fed(7, 6, 3) +
             "[maxpool] size=3 padding=4 stride_x=2 [local_avgpool] size=4 padding=5 stride_y=3 [maxpool] size=9"},
        {"upsampling by 1, 5 and 7", batch,
         fed(2, 3, 2) + "[upsample] stride=1 [upsample] stride=5 [upsample] stride=7"},
        {"a small map added to a large one", batch,
         fed(11, 7, 3) + "[conv] filters=3 size=3 stride=3 [route] layers=0 [shortcut] from=1"},
    };
    // Each alone, on values that reach past all its knees.
    for (const char* name : {"leaky", "relu", "relie", "logistic", "swish", "mish", "relu6", "hard_mish", "gelu", "elu",
                             "selu", "tanh", "loggy", "ramp", "hardtan", "lhtan", "plse", "stair"})
        rows.push_back({name, batch, fed(5, 4, 8) + "[shortcut] from=0 beta=7 activation=" + name});
    return rows;
}

}  // namespace

TEST_CASE("export: every op and head matches in ONNX Runtime") {
    if (!has_oracle()) return;
    Comparison comparison;
    for (const auto& group : {cases(), awkward_cases(), random_cases(20)})
        for (const Case& row : group) comparison.add(row);
    comparison.check();
}

TEST_CASE("export: real Darknet models match in ONNX Runtime") {
    const auto models = shared("data/darknet/models");
    if (!models || !has_oracle()) return;
    Comparison comparison;
    for (const auto& entry : std::filesystem::directory_iterator(*models)) {
        const std::string name = entry.path().filename();
        comparison.add(name, entry.path() / (name + ".cfg"), entry.path() / (name + ".weights"));
    }
    MESSAGE("largest relative error: ", comparison.check());
}

TEST_CASE("export: large networks match in ONNX Runtime" * doctest::skip()) {
    if (!has_oracle()) return;
    const char* listed = std::getenv("DUSKNET_CFGS");
    for (const std::string_view cfg :
         split(listed != nullptr ? listed : "cfg/aafts.cfg cfg/rgb-disparity.cfg", " \n")) {
        Comparison comparison;
        comparison.add(std::string(cfg), project_file(cfg));
        MESSAGE(std::string(cfg), ": largest relative error: ", comparison.check());
    }
}

TEST_CASE("export: inputs are named, and the metadata says how to make them") {
    if (!has_oracle()) return;
    Comparison comparison;
    comparison.add(
        {"five inputs", batch,
         "[net] width=4 height=2 letter_box=1 [conv] filters=2 [input] [input] encoding=inverse min_depth=0.25 "
         "[input] source=disparity max_disparity=0.5 [input] source=image channels=1 [route] layers=0,1,2,3,4 "
         "[conv] filters=6 [yolo] classes=1 num=2 mask=1 anchors=1,1,2,0.5 scale_x_y=1.5"});
    comparison.check();
    const std::string raw = comparison.description(0);
    CHECK(raw.starts_with("colour depth depth2 disparity image -> output0\n"));
    for (const char* line :
         {"colour.encoding=rgb", "depth.encoding=hha", "depth2.source=depth", "depth2.encoding=inverse",
          "depth2.min_depth=0.25", "disparity.max_disparity=0.5", "image.encoding=grey", "classes=1", "letter_box=true",
          "output0.anchors=[[0.5, 0.25]]", "output0.scale_x_y=1.5"})
        CHECK_MENTIONS(raw, fmt::format("\n{}\n", line));
    CHECK_MENTIONS(comparison.description(1), "image -> boxes scores\n");
}

TEST_CASE("export: names go in as JSON, and mistakes lose nothing") {
    const Scratch folder;
    const std::string head = fed(2, 2, 7) + "[yolo] classes=2 anchors=1,1";
    folder.write("net.cfg", cfg_text(head));
    folder.write("headless.cfg", cfg_text(fed(2, 2, 7)));
    folder.write("net.names", "a \"b\"\r\nc\\d\r\n");
    folder.write("short.names", "a\n");
    folder.write("short.weights", std::string(40, '\0'));
    save_random_weights(folder / "net.weights", model_of(head).graph);

    const Outcome saved =
        run_shell(folder.path(), "dusknet export net.cfg net.weights net.onnx -decode -names net.names");
    CHECK_MENTIONS(saved.out, "scores        (batch, 4, 2)");
    const std::string file = read_file(folder / "net.onnx"), weights = read_file(folder / "net.weights");
    CHECK(file.find(R"(["a \"b\"", "c\\d"])") != std::string::npos);

    for (const auto& [line, cause] : {std::pair("net.cfg net.weights net.weights", "would be lost"),
                                      {"net.cfg net.weights net.names -names net.names", "would be lost"},
                                      {"net.cfg net.weights net.onnx -names short.names", "has 1 names"},
                                      {"net.cfg net.weights short.weights", "must end in .onnx"},
                                      {"net.cfg short.weights net.onnx", "short.weights"},
                                      {"headless.cfg net.weights net.onnx -decode", "nothing to decode"},
                                      {"net.cfg net.weights absent/net.onnx", "cannot write it"}}) {
        const Outcome outcome = run_shell(folder.path(), std::string("dusknet export ") + line);
        CHECK(outcome.status == 1);
        CHECK_MENTIONS(outcome.err, cause);
    }
    CHECK(read_file(folder / "net.onnx") == file);
    CHECK(read_file(folder / "net.weights") == weights);
}
