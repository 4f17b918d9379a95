// Values worked by hand from Darknet's rules, through a weights file and the CPU back end.
#include <numeric>

#include "cpu/backend.h"
#include "io/weights.h"
#include "layers/builder.h"
#include "layers/read_model.h"
#include "plan/executor.h"
#include "support/cases.h"
#include "support/harness.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

using Floats = std::vector<float>;
using Header = std::vector<int32_t>;

std::string file_of(const Floats& values, const Header& header = {0, 2, 5, 0, 0}) {
    return std::string(reinterpret_cast<const char*>(header.data()), 4 * header.size()) +
           std::string(reinterpret_cast<const char*>(values.data()), 4 * values.size());
}

Floats counting(int count) {
    Floats values(count);
    std::iota(values.begin(), values.end(), 0);
    return values;
}

Floats transposed(const Floats& values, size_t rows) {
    Floats turned(values.size());
    for (size_t i = 0; i < values.size(); ++i)
        turned[i % (values.size() / rows) * rows + i / (values.size() / rows)] = values[i];
    return turned;
}

// The input and the result are channel by channel, as in Darknet.
Floats run(const std::string& cfg, const Floats& input, const std::string& file = "") {
    const Scratch folder;
    const Graph graph = model_of("[net] " + cfg).graph;
    Weights weights;
    initialise(graph, weights, 1);
    if (!file.empty()) weights = read_weights(folder.write("w", file), graph);
    const auto backend = cpu::open();
    ParameterStore parameters(*backend, graph, weights);
    Executor executor(make_plan(graph, plan_options(backend->traits(), 1)), parameters);
    const Plan& plan = executor.plan();
    executor.write(plan.inputs[0], transposed(input, plan.inputs[0].shape.channels));
    executor.run();
    return transposed(executor.read(plan.outputs[0]), plan.outputs[0].shape.area());
}

void check_near(const Floats& values, const Floats& expected) {
    REQUIRE(values.size() == expected.size());
    for (size_t i = 0; i < values.size(); ++i)
        CHECK_MESSAGE(values[i] == doctest::Approx(expected[i]).epsilon(2e-5), "value ", i);
}

std::string error_in(const std::string& layers) {
    return error_of([&] { model_of("[net] width=6 height=4 channels=6 " + layers); });
}

}  // namespace

TEST_CASE("dialect: reorg3d is space to depth, and reorg the same with its shapes mixed up") {
    check_near(run("width=4 height=2 channels=2 [reorg3d] stride=2", counting(16)),
               {0, 2, 8, 10, 1, 3, 9, 11, 4, 6, 12, 14, 5, 7, 13, 15});
    // The buffer is read as one channel of 8x4, whose four phases follow one another.
    check_near(run("width=4 height=2 channels=4 [reorg] stride=2", counting(32)),
               {0, 2,  4,  6,  16, 18, 20, 22, 1, 3,  5,  7,  17, 19, 21, 23,
                8, 10, 12, 14, 24, 26, 28, 30, 9, 11, 13, 15, 25, 27, 29, 31});
    check_near(run("width=2 height=1 channels=2 [reorg] extra=1", {1, 2, 3, 4}), {1, 2, 3, 4, 0});
}

TEST_CASE("dialect: reorg of many channels is reorg3d of the buffer read as fewer and larger ones") {
    const Floats input = counting(6 * 12 * 36);
    check_near(run("width=6 height=12 channels=36 [reorg] stride=2", input),
               run("width=12 height=24 channels=9 [reorg3d] stride=2", input));
    check_near(run("width=6 height=12 channels=36 [reorg] stride=3", input),
               run("width=18 height=36 channels=4 [reorg3d] stride=3", input));
}

TEST_CASE("dialect: crop takes the centre, rounding down, and maps x to 2x - 1") {
    const std::string cfg = "width=5 height=4 channels=1 [crop] crop_width=2 crop_height=1 flip=1";
    check_near(run(cfg + " noadjust=1", counting(20)), {6, 7});
    check_near(run(cfg, counting(20)), {11, 13});
}

TEST_CASE("dialect: crop wanders and flips in training") {
    const Remapping rule{.from = {1, 4, 5, 1}, .to = {1, 3, 3, 1}, .wanders = true, .flips = true};
    std::map<int, int> corners;
    for (int image = 0; image < 200; ++image) ++corners[rule.drawn(1, 0, image).source({0, 0}).pixel];
    CHECK(corners.size() == 10);  // any column of the first two rows
    CHECK(corners.rbegin()->first == 9);
}

TEST_CASE("dialect: local_avgpool leaves out the taps outside, and a negative upsample sums") {
    check_near(run("width=3 height=2 channels=1 [local_avgpool] size=2 stride=2", counting(6)), {2, 3.5});
    check_near(run("width=3 height=1 channels=1 [local_avg] size=3", {0, 3, 9}), {1.5, 4, 6});
    check_near(run("width=4 height=2 channels=1 [upsample] stride=-2 scale=.5", counting(8)), {5, 9});
}

TEST_CASE("dialect: sam and scale_wh multiply") {
    const std::string net = "width=2 height=1 channels=2 [dropout] ";
    check_near(run(net + "[upsample] stride=1 scale=2 [sam] from=0", {1, 2, 3, -4}), {2, 8, 18, 32});
    check_near(run(net + "[route] layers=0 groups=2 [scale_channels] from=0 scale_wh=1", {1, 2, 3, -4}), {1, 4, 3, -8});
}

TEST_CASE("dialect: shortcuts of unequal sizes meet at every step-th place") {
    const std::string pooled = "width=4 height=2 channels=1 [dropout] [maxpool] size=2 stride=2 ";  // 5 and 7
    check_near(run(pooled + "[shortcut] from=0 alpha=2 beta=10", counting(8)), {10, 34});
    check_near(run(pooled + "[route] layers=0 [shortcut] from=1 alpha=3 beta=10", counting(8)),
               {50, 1, 76, 3, 4, 5, 6, 7});
    check_near(run(pooled + "[route] layers=1,1 [shortcut] from=0 alpha=2", counting(8)), {10, 16, 5, 7});
}

TEST_CASE("dialect: weighted shortcuts") {
    const std::string cfg =
        "width=1 height=1 channels=2 [dropout] [upsample] stride=1 scale=10 [shortcut] from=0 weights_type=";
    check_near(run(cfg + "per_feature", {1, 2}, file_of({2, 3})), {23, 46});
    check_near(run(cfg + "per_channel", {1, 2}, file_of({2, 3, 4, 5})), {24, 70});
    check_near(run(cfg + "per_feature weights_normalization=relu", {1, 2}, file_of({-2, 1})),
               {1.01 / 1.0011, 2.02 / 1.0011});
    check_near(run(cfg + "per_feature weights_normalization=softmax", {1, 2}, file_of({0, std::log(4.0F)})),
               {3.5 / 1.2501, 7 / 1.2501});
}

TEST_CASE("dialect: the rare activations") {
    const auto curve = [](const std::string& name) {
        return run("width=5 height=1 channels=1 [conv] activation=" + name, {-5, -1, 0.5, 1.5, 7}, file_of({0, 1}));
    };
    check_near(curve("relie"), {-0.05, -0.01, 0.5, 1.5, 7});
    check_near(curve("ramp"), {-0.5, -0.1, 0.55, 1.65, 7.7});
    check_near(curve("relu6"), {0, 0, 0.5, 1.5, 6});
    check_near(curve("hardtan"), {-1, -1, 0.5, 1, 1});
    check_near(curve("lhtan"), {-0.005, -0.001, 0.5, 1.0005, 1.006});
    check_near(curve("plse"), {-0.01, 0.375, 0.5625, 0.6875, 1.03});
    check_near(curve("stair"), {-3, -1, 0, 0.5, 3});
    check_near(curve("hard_mish"), {0, -0.5, 0.5, 1.5, 7});
    check_near(curve("tanh"), {-0.999909, -0.761594, 0.462117, 0.905148, 0.999998});
    check_near(curve("loggy"), {-0.986614, -0.462117, 0.244919, 0.635149, 0.998178});
    check_near(curve("elu"), {-0.993262, -0.632121, 0.5, 1.5, 7});
    check_near(curve("selu"), {-1.746186, -1.111288, 0.52535, 1.57605, 7.3549});
    check_near(curve("gelu"), {0, -0.158808, 0.345714, 1.399572, 7});
}

TEST_CASE("dialect: connected reads its input channel by channel, and its batch norm follows the matrix") {
    const std::string cfg = "width=2 height=1 channels=2 [connected] output=2 activation=linear";
    const Floats input = {1, 10, 100, 1000};
    check_near(run(cfg, input, file_of({0.5, 0, 1, 2, 3, 4, 0, 1, 0, 0})), {4321.5, 10});
    check_near(run(cfg + " batch_normalize=1", input, file_of({0.5, 0, 1, 2, 3, 4, 0, 1, 0, 0, 2, 3, 21, 4, 100, 9})),
               {860.5, 6});
    // The first files start with a learning rate, and hold a matrix the other way round.
    for (const Header& header : {Header{0x3a83126f, 0x3f666666, 0, 0}, Header{0, 1001, 0, 0, 0}})
        check_near(run(cfg, input, file_of({0.5, 0, 1, 0, 2, 1, 3, 0, 4, 0}, header)), {4321.5, 10});
}

TEST_CASE("dialect: batchnorm reads the files of both forks") {
    const std::string cfg = "width=1 height=1 channels=2 [batchnorm]";
    check_near(run(cfg, {5, 9}, file_of({10, 20, 2, 3, 1, 1, 4, 16})), {14, 26});
    check_near(run(cfg, {5, 9}, file_of({2, 3, 1, 1, 4, 16}, {0, 2, 0, 0, 0})), {4, 6});
}

TEST_CASE("dialect: a flipped kernel has its filters last, when read and when saved") {
    const std::string cfg = "width=2 height=2 channels=1 [conv] filters=2 size=2 flipped=1 activation=linear";
    const std::string file = file_of({0, 0, 1, 5, 2, 6, 3, 7, 4, 8});
    check_near(run(cfg, {1, 10, 100, 1000}, file), {4321, 8765});
    const Scratch folder;
    const Graph graph = model_of("[net] " + cfg).graph;
    AtomicFile copy(folder / "copy");
    write_weights(copy, graph, read_weights(folder.write("w", file), graph), 0);
    copy.commit();
    CHECK(read_file(folder / "copy") == file);
}

TEST_CASE("dialect: a file that lacks what dontload skips starts training, and a saved one runs") {
    const Scratch folder;
    const Graph graph =
        model_of("[net] width=1 height=1 channels=1 [conv] dontload=1 [conv] batch_normalize=1 dontloadscales=1").graph;
    const Path lacking = folder.write("lacking", file_of({3, 4}));
    const WeightsFile file = read_partial_weights(lacking, graph);
    const auto value = [&](int parameter) { return file.values[graph.parameters[parameter].offset]; };
    CHECK(file.layers == 2);
    CHECK((value(1) != 0 && value(2) == 3 && value(3) == 1 && value(5) == 1 && value(6) == 4));
    CHECK_MENTIONS(error_of([&] { read_weights(lacking, graph); }),
                   "lacks what dontload or dontloadscales skips in layer 0");
    CHECK(read_weights(folder.write("saved", file_of(counting(7))), graph)[graph.parameters[6].offset] == 6);
}

TEST_CASE("dialect: softmax divides by the temperature, within each group") {
    const Model model = model_of("[net] width=2 height=1 channels=2 [softmax] groups=2 temperature=2 [cost] type=sse");
    CHECK(error_of([] { model_of("[net] width=2 height=2 [softmax]").require_classifier(); }) == "no error");
    CHECK_MENTIONS(error_of([] { model_of("[net] width=2 height=2 [conv]").require_classifier(); }),
                   "end it with [softmax]");
    CHECK_MENTIONS(error_of([&] { model.require_detector(); }), "use the `classifier` commands");
    CHECK(model.classes == 4);
    CHECK((model.training.augmentation.min_crop == 1 && model.training.augmentation.max_crop == 2));
    check_near(model.probabilities(Floats{0, 5, std::log(9.0F), 5}), {0.25, 0.75, 0.5, 0.5});
}

TEST_CASE("dialect: a classifier's gradient is its probabilities less the target") {
    const Graph graph =
        model_of(
            "[net] width=1 height=1 channels=1 label_smooth_eps=.1 [connected] output=3 activation=linear [softmax]")
            .graph;
    const auto backend = cpu::open();
    Weights weights(graph.flat_size());
    weights[1] = std::log(2.0F);
    ParameterStore parameters(*backend, graph, weights);
    Executor executor(make_plan(graph, plan_options(backend->traits(), 1, Learning{})), parameters);
    executor.write(executor.plan().truths, Floats{2, 0, 0, 0, 0});
    executor.program().run({0, executor.plan().all().end - 1});
    const Weights gradients = parameters.download(Storage::gradients);
    check_near({gradients.begin(), gradients.begin() + 3}, {0.2, 0.45, -0.65});
    CHECK(executor.read(executor.plan().report)[1] == doctest::Approx(1.95 * std::log(2.0)));
}

TEST_CASE("dialect: region's anchors are in cells") {
    const Model model = model_of("[net] width=64 height=32 [conv] filters=6 stride=8 [region] classes=1 anchors=2,3");
    for (const auto& [it, columns] : {std::pair(model, 8), std::pair(resized(model, 128, 32), 16)}) {
        const DetectionHead& head = it.graph.head(it.graph.heads()[0]);
        CHECK((head.anchor_width[0] == 2.0F / columns && head.anchor_height[0] == 0.75F));
    }
}

TEST_CASE("dialect: num may count anchors that are missing, unless a mask picks one") {
    const std::string head = "[yolo] classes=1 anchors=1,1,3,2 num=9 mask=";
    const Graph graph = model_of("[net] width=6 height=4 channels=6 " + head + "1").graph;
    const DetectionHead& it = graph.head(graph.heads()[0]);
    CHECK((it.anchor_count == 2 && it.anchor_width[it.mask[0]] == 0.5F));
    CHECK_MENTIONS(error_in(head + "2"), "a width and a height for each of num=9");
}

TEST_CASE("dialect: Darknet's keys that cannot change a detection do not stop one") {
    const auto faults = [](const std::string& net, const std::string& layers) {
        return model_of("[net] width=2 height=2 " + net + " [conv] filters=6 " + layers + " classes=1 anchors=1,1")
            .training_faults.size();
    };
    CHECK(faults("time_steps=1 dynamic_minibatch=1 resize_step=32 show_receptive_field=1 random=1 mosaic_bound=0",
                 "[route] layers=0 stream=1 [yolo] show_details=0 bias_match=1 coords=4 softmax=1 object_scale=5") ==
          0);
    CHECK(faults("", "[region] ignore_thresh=.7 truth_thresh=1") == 0);
    CHECK(faults("time_steps=4 mosaic_bound=1 attention=1 equidistant_point=9", "clip=1 [yolo]") == 5);
    CHECK(faults("", "[yolo] anchors=0,1") == 1);
    CHECK(faults("", "[yolo] anchors=2,1,#small") == 0);
    CHECK_MENTIONS(error_in("[yolo] classes=1 anchors=-1,1"), "all above 0");
    check_near(run("width=1 height=1 channels=1 [conv] cbn=1 activation=linear", {5}, file_of({10, 2, 1, 4, 1})), {14});
}

TEST_CASE("dialect: // starts a comment") {
    const Model model = parse_model(
        "// mine\n[net]\nwidth=8// or 16\nheight=4 // http://a#b\n//[maxpool]\n[conv] // first\nfilters=2 # a // b\n",
        "a");
    CHECK(model.graph.layers.size() == 1);
    CHECK(to_string(model.graph.nodes.back().shape) == "8x4x2");
}

TEST_CASE("dialect: rare classes count for more, up to max_delta") {
    const Graph graph =
        model_of(
            "[net] width=1 height=1 channels=8 [yolo] classes=3 anchors=1,1 counters_per_class=60,20,0 max_delta=5")
            .graph;
    CHECK(graph.parameters.back().start == Floats{1, 3, 5});
}

TEST_CASE("dialect: what does not fit, or is left out, is refused by name") {
    CHECK_MENTIONS(error_in("[reorg3d] stride=4"), "does not divide its 6x4x6 input");
    CHECK_MENTIONS(error_in("[reorg] stride=2"), "a multiple of 4 channels");
    CHECK_MENTIONS(error_in("[reorg] reverse=1"), "reverse is not implemented");
    CHECK_MENTIONS(error_in("[upsample] stride=-4"), "do not fill");
    CHECK_MENTIONS(error_in("[crop] crop_width=7"), "must be at most 6");
    CHECK_MENTIONS(error_in("[conv] [conv] filters=2 [sam] from=0"), "6x4x2 and from=0 is 6x4x1");
    CHECK_MENTIONS(error_in("[softmax] groups=5"), "does not divide its 144 inputs");
    CHECK_MENTIONS(error_in("[softmax] tree=9k.tree"), "tree is not implemented");
    CHECK_MENTIONS(error_in("[softmax] [conv]"), "[softmax] ends a classifier");
    CHECK_MENTIONS(error_in("[conv] [softmax] [route] layers=0"), "only [cost] may follow");
    CHECK_MENTIONS(error_in("[region] classes=1 anchors=1,1 coords=6"), "only coords=4");
    CHECK_MENTIONS(error_in("[lstm]"), "[lstm] is not a section that dusknet implements");
    CHECK_MENTIONS(error_of([] { resized(model_of("[net] width=4 height=4 [connected]"), 8, 8); }), "fit only 4x4");
}
