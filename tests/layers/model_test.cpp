#include "layers/read_model.h"
#include "support/cases.h"
#include "support/harness.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

const char* const net = "[net] width=13 height=10 channels=6 ";  // lines 1 to 4

Shape output_of(const std::string& layers) {
    const Graph graph = model_of(net + layers).graph;
    return graph.nodes[graph.layers.back().output].shape;
}

std::string error_in(const std::string& layers) {
    return error_of([&] { model_of(net + layers); });
}

}  // namespace

TEST_CASE("layers have Darknet's shapes") {
    CHECK(output_of("[conv] filters=4 size=3 stride=2 pad=1") == Shape{1, 5, 7, 4});
    CHECK(output_of("[conv] size=3 padding=2 pad=1") == Shape{1, 10, 13, 1});
    CHECK(output_of("[conv] size=3 padding=2 stride_x=3") == Shape{1, 12, 5, 1});
    CHECK(output_of("[conv] size=3 pad=1 dilation=4") == Shape{1, 10, 13, 1});
    CHECK(output_of("[maxpool] size=2 stride=2") == Shape{1, 5, 7, 6});
    CHECK(output_of("[maxpool] size=2 stride=1") == Shape{1, 10, 13, 6});
    CHECK(output_of("[maxpool] size=3 stride=2 padding=0 pad=1") == Shape{1, 4, 6, 6});
    CHECK(output_of("[upsample] stride=3") == Shape{1, 30, 39, 6});
    CHECK(output_of("[avgpool]") == Shape{1, 1, 1, 6});
    CHECK(output_of("[conv] filters=4 name=a [conv] filters=8 [route] layers=a,-1 groups=2") == Shape{1, 10, 13, 6});
    CHECK(output_of("[conv] filters=4 [input] source=first [route] layers=0,1") == Shape{1, 10, 13, 10});
}

TEST_CASE("inputs say what they are made from") {
    const auto specs =
        model_of(
            "[net] width=8 height=8 source=depth encoding=linear max_depth=4 [input] [input] source=disparity "
            "[input] source=first [input] source=depth channels=1 [input] source=image")
            .graph.input_specs();
    REQUIRE(specs.size() == 5);
    CHECK((specs[0].source == Source::depth && specs[0].encoding == Encoding::linear && specs[0].max_depth == 4 &&
           specs[0].channels == 1));
    CHECK((specs[1].source == Source::depth && specs[1].encoding == Encoding::hha && specs[1].channels == 3));
    CHECK((specs[2].source == Source::disparity && specs[2].channels == 1));
    CHECK(specs[3].encoding == Encoding::inverse);
    CHECK(specs[4].source == Source::image);
}

TEST_CASE("a faulty layer is refused with its line and the cure") {
    CHECK_MENTIONS(error_in("[conv] batch_normalise=1"),
                   "test.cfg:6: [conv] has no key \"batch_normalise\"; did you mean \"batch_normalize\"?");
    CHECK_MENTIONS(error_in("[conv] activation=leakey"), "did you mean \"leaky\"?");
    CHECK_MENTIONS(error_in("learning_rte=1 [conv]"),
                   "test.cfg:5: [net] has no key \"learning_rte\"; did you mean \"learning_rate\"?");
    CHECK_MENTIONS(
        error_in("[convolutionl]"),
        "test.cfg:5: [convolutionl] is not a section that dusknet implements; did you mean \"convolutional\"?");
    CHECK_MENTIONS(error_in("[conv] xnor=1"), "xnor is not implemented");
    CHECK_MENTIONS(error_in("[conv] filters=8 groups=4"), "must divide both the input's 6 channels");
    CHECK_MENTIONS(error_in("[conv] size=11"), "does not fit its 13x10x6 input");
    CHECK_MENTIONS(error_in("[conv] name=rgb [route] layers=rbg"),
                   "test.cfg:8: [route] no earlier layer is named \"rbg\"; did you mean \"rgb\"?");
    CHECK_MENTIONS(error_in("[conv] [route] layers=1"), "is not an earlier layer");
    CHECK_MENTIONS(error_in("[conv] [route] layers=-2"), "is not an earlier layer");
    CHECK_MENTIONS(error_in("[conv] name=a [conv] name=a"), "already used at test.cfg:5");
    for (const std::string join : {"route", "acw"})
        CHECK_MENTIONS(error_in("[conv] name=a [conv] stride=2 [" + join + "] layers=a,1"),
                       "layer 0 (a) is 13x10x1 and layer 1 is 7x5x1");
    CHECK_MENTIONS(error_in("[conv] [conv] stride=2 [shortcut] from=0"),
                   "one a whole multiple of the other, but gets 13x10x1 and 7x5x1");
    CHECK_MENTIONS(error_in("[conv] [acw] layers=0"), "two or more");
    CHECK_MENTIONS(error_in("[conv] [conv] [scale_channels] from=0"), "must be 1x1x1, not 13x10x1");
    CHECK_MENTIONS(error_in("[conv] filters=255 [yolo] classes=1 anchors=1,1,2,2,3,3"),
                   "set filters=18 in layer 0 ([convolutional], test.cfg:5)");
    CHECK_MENTIONS(error_in("[yolo] classes=1 anchors=1,1,2 num=2"), "a width and a height for each of num=2");
    CHECK_MENTIONS(error_in("[yolo] classes=1 anchors=1,1 mask=1"), "from 0 to 0");
    CHECK_MENTIONS(error_in("[yolo] classes=1 anchors=1,1 [conv]"), "a detection layer has no output");
    CHECK_MENTIONS(error_in("[input] source=image encoding=hha"), "encoding= is for source=depth");
    CHECK_MENTIONS(error_in("[upsample] stride=255 [upsample] stride=255"), "past the limit");
    CHECK_MENTIONS(error_in(""), "has no layers");
}

TEST_CASE("a short cfg cannot ask for gigabytes or hours while it is read") {
    const std::string widest = "[avgpool] [conv] filters=1048576 ";
    CHECK_MENTIONS(error_in(widest + "[route] layers=-1,-1"), "gives 2097152 channels, past the limit");
    CHECK_MENTIONS(error_in(widest + "[upsample] mode=bilinear stride=32"), "past the limit of 16777216 constants");
    std::string norms, route = "[conv] [route] layers=0";
    for (int i = 0; i < 16; ++i) norms += "[l2norm] ";
    CHECK_MENTIONS(error_in(widest + norms), "past the limit of 16777216 biases, scales and constants");
    for (int i = 0; i < 1 << 15; ++i) route += ",0";
    CHECK_MENTIONS(error_in(route), "past the limit of 32768 links");
    CHECK_MENTIONS(error_of([] { model_of("[net] width=32768 height=32768 channels=1 [ssd] min_size=1,2,3,4"); }),
                   "needs 4 x (5 + 20)");
}

TEST_CASE("a key that only training uses never blocks inference") {
    const Model model = model_of(
        "[net] width=8 height=8 policy=stepz mixup=1 hue=x max_batches=9 [conv] filters=6 "
        "[yolo] classes=1 anchors=1,1 iou_loss=nonsense jitter=-1");
    CHECK(error_of([&] { model.require_detector(); }) == "no error");
    CHECK(model.training_faults.size() == 5);
    CHECK_MENTIONS(error_of([&] { model.require_trainable(); }), "test.cfg:4: [net] policy=stepz");
}

TEST_CASE("an input that no image can fill stops only the commands that read images") {
    const Model model = model_of("[net] width=8 height=8 [input] encoding=hha channels=6 [yolo] classes=1 anchors=1,1");
    CHECK_MENTIONS(error_of([&] { model.require_detector(); }), "test.cfg:6: [input] channels=6, but HHA has 3");
}

TEST_CASE("the NMS kind comes from the last detection layer") {
    const auto exponent = [](const std::string& keys) {
        return model_of(net + ("[dropout] [yolo] classes=1 anchors=1,1 nms_kind=greedynms [route] layers=0 [yolo] "
                               "classes=1 anchors=1,1 " +
                               keys))
            .nms_exponent;
    };
    CHECK(exponent("beta_nms=0.3") == 0);
    CHECK(exponent("nms_kind=greedynms beta_nms=0.3") == 0.6F);
    CHECK(exponent("nms_kind=diounms beta_nms=0.3") == 0.3F);
}

TEST_CASE("rates follow Darknet's policies") {
    const auto rate = [](const std::string& keys, int step) {
        return doctest::Approx(
            model_of(net + ("learning_rate=1 max_batches=100 " + keys + " [conv]")).training.schedule.rate(step));
    };
    CHECK(rate("", 50) == 1);
    CHECK(rate("burn_in=10", 5) == 0.0625);
    CHECK(rate("burn_in=10", 10) == 1);
    CHECK(rate("policy=steps steps=10,20 scales=.5,.1", 9) == 1);
    CHECK(rate("policy=steps steps=10,20 scales=.5,.1", 10) == 0.5);
    CHECK(rate("policy=steps steps=10,20 scales=.5,.1", 20) == 0.05);
    CHECK(rate("policy=step step=10 scale=.5", 29) == 0.25);
    CHECK(rate("policy=exp gamma=.5", 3) == 0.125);
    CHECK(rate("policy=poly power=2", 50) == 0.25);
    CHECK(rate("policy=sigmoid gamma=.3 step=40", 40) == 0.5);
    CHECK(rate("policy=random power=0", 7) == 1);
    CHECK(rate("policy=sgdr sgdr_cycle=10 learning_rate_min=0", 5) == 0.5);
    CHECK(rate("policy=sgdr sgdr_cycle=10 learning_rate_min=0", 20) == 0.5);
    CHECK(rate("policy=cosine burn_in=20 learning_rate_min=.2", 60) == 0.6);
    CHECK(rate("policy=cosine burn_in=20 learning_rate_min=.2", 100) == 0.2);
}

TEST_CASE("new weights are He kernels, and heads start by seeing little") {
    const Graph graph = model_of(net + std::string("[conv] filters=256 size=3 batch_normalize=1 [conv] filters=6 "
                                                   "activation=linear [yolo] classes=1 anchors=1,1"))
                            .graph;
    Weights weights;
    initialise(graph, weights, 1);
    const auto values = [&](int index) {
        return std::span(weights).subspan(graph.parameters[index].offset, graph.parameters[index].count());
    };
    double squares = 0;
    for (const float value : values(4)) squares += value * value;
    CHECK(squares / values(4).size() == doctest::Approx(2.0 / 54).epsilon(0.05).scale(0));
    CHECK((values(0)[9] == 0 && values(1)[9] == 1 && values(2)[9] == 0 && values(3)[9] == 1));
    CHECK(logistic(values(5)[DetectionHead::objectness]) == doctest::Approx(0.01));
}

TEST_CASE("the SSD family's sections refuse what does not fit") {
    CHECK_MENTIONS(error_in("[conv] filters=8 [ssd] classes=1 min_size=2,3 ratios=2"), "set filters=36");
    CHECK_MENTIONS(error_in("[ssd] classes=1 min_size=2,3 max_size=4"), "a max_size for each min_size");
    CHECK_MENTIONS(error_in("[dropout] [ssd] classes=1 min_size=2 [route] layers=0 [yolo] classes=1 anchors=1,1"),
                   "cannot be mixed");
    CHECK_MENTIONS(error_in("[conv] filters=6 name=a [conv] filters=6 size=3 share=a"),
                   "needs 6 filters of 3x3x6, but layer 0");
    CHECK_MENTIONS(error_in("[conv] [upsample] mode=bilinear like=0"), "not a crop away");
    CHECK_MENTIONS(error_in("mean=104,117,123,1,1,1 [conv]"), "divide mean and deviation by 255");
    CHECK_MENTIONS(error_in("mean=.4,.5 [conv]"), "one for each of 6 channels");
}

TEST_CASE("shared layers, fixed taps and input statistics take no room in a weights file") {
    const Graph graph =
        model_of(net +
                 std::string("mean=.5 [conv] filters=6 [conv] filters=6 share=0 [upsample] mode=bilinear [l2norm]"))
            .graph;
    CHECK(graph.stored_count() == 42 + 6);
}
