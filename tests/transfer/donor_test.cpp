#include <fmt/core.h>

#include "layers/read_model.h"
#include "support/cases.h"
#include "support/reference.h"
#include "train/project.h"
#include "train/start.h"
#include "transfer/networks.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

const std::string net = "[net] width=16 height=12 ";

std::string conv(const std::string& name, int filters, const std::string& keys = "") {
    return fmt::format("[conv] {} {} filters={} size=3 pad=1 batch_normalize=1 activation=leaky ",
                       name.empty() ? "" : "name=" + name, keys, filters);
}

struct Transfer : Network {
    std::string account;
};

// Starts the cfg from the networks of these names in the folder.
Transfer transfer(const Scratch& folder, const Model& model, const std::vector<std::string>& names) {
    StartOptions options;
    for (const std::string& name : names)
        options.donors.push_back({folder / (name + ".cfg"), folder / (name + ".weights")});
    const Start start = find_start(model, options);
    return {{model, start.checkpoint.weights}, start.account};
}

Transfer transfer(const Scratch& folder, const std::string& compact, const std::vector<std::string>& names) {
    return transfer(folder, model_of(compact), names);
}

}  // namespace

TEST_CASE("a colour model keeps its output however a second stream joins it") {
    const Scratch folder;
    const std::string colour = conv("a", 5) + conv("b", 6), depth = "[input] " + conv("d", 4);
    const std::string tail = conv("c", 8) + conv("", 7);
    const Network old = save_network(folder, "old", net + colour + "[route] layers=a,b " + tail);
    for (const char* join :
         {"[route] layers=a,b,d ", "[route] layers=d,a,b ", "[route] layers=b,d,a ", "[acw] layers=a,b,d reduction=2 ",
          "[acw] layers=d,b [route] layers=a,-1 ", "[acw] layers=d,b [acw] layers=-1,d,a ", "[acw] layers=a,b ",
          "[route] layers=d,d [route] layers=-1 groups=2 group_id=1 [route] layers=a,-1,b "}) {
        CAPTURE(join);
        const Transfer joined = transfer(folder, fmt::format("{}{}{}{}{}", net, colour, depth, join, tail), {"old"});
        CHECK(relative_error(joined.outputs(), old.outputs()) < 1e-6);
    }
    const Transfer depth_first = transfer(
        folder, net + "source=depth " + conv("d", 5) + "[input] source=colour " + colour + "[acw] layers=d,a,b " + tail,
        {"old"});
    CHECK(relative_error(depth_first.outputs(), old.outputs()) < 1e-6);
    for (const char* part : {"layer 0 d                    random", "old.weights, layer 1\n", "its gate at 1/2",
                             "layer 3: zeros for 5 new input channels; doubled behind a new [acw]"})
        CHECK_MENTIONS(depth_first.account, part);
}

TEST_CASE("a stream may join before any of Darknet's sections that keep channels apart") {
    const Scratch folder;
    const std::string first = net + conv("a", 8), depth = "[input] " + conv("d", 4);
    for (const char* middle : {"[reorg] stride=2 ", "[reorg3d] stride=2 ", "[local_avgpool] size=3 stride=2 ",
                               "[upsample] stride=-2 ", "[crop] crop_width=9 crop_height=7 noadjust=1 "}) {
        const Network old = save_network(folder, "old", first + middle + conv("c", 3));
        for (const char* join : {"[route] layers=d,a ", "[acw] layers=a,d "}) {
            const std::string cfg = fmt::format("{}{}{}{}{}", first, depth, join, middle, conv("c", 3));
            CHECK_MESSAGE(relative_error(transfer(folder, cfg, {"old"}).outputs(), old.outputs()) < 1e-6, cfg);
        }
    }
}

TEST_CASE("channels are followed through pooling, sums and groups, and to the input itself") {
    const Scratch folder;
    const auto keeps_output = [&](const std::string& before, const std::string& after) {
        const Network old = save_network(folder, "old", before);
        return relative_error(transfer(folder, after, {"old"}).outputs(), old.outputs()) < 1e-6;
    };
    const std::string first = net + conv("a", 4), depth = "[input] " + conv("d", 4);
    CHECK(keeps_output(first + "[maxpool] stride=2 " + conv("c", 3),
                       first + depth + "[acw] layers=d,a [maxpool] stride=2 " + conv("c", 3)));
    CHECK(keeps_output(first + conv("c", 3), first + "[maxpool] size=3 [route] layers=-1,a " + conv("c", 3)));
    const std::string block = first + conv("b", 4) + "[shortcut] from=a name=sum ";
    CHECK(keeps_output(block + conv("c", 3), block + "[route] layers=b,sum " + conv("c", 3)));
    CHECK(keeps_output(first + conv("b", 4) + "[route] layers=a,b " + conv("c", 4, "groups=2"),
                       first + conv("b", 4) + "[acw] layers=a,b " + conv("c", 4, "groups=2")));
    const std::string shared = first + conv("b", 4) + conv("", 4, "share=b");
    CHECK(keeps_output(shared + conv("c", 3), shared + depth + "[route] layers=d,2 " + conv("c", 3)));
    const std::string scaled = net + "mean=.4 deviation=.2 ";
    CHECK(keeps_output(
        scaled + conv("a", 4),
        scaled + "[input] source=first [input] source=disparity mean=.3 [route] layers=1,0 " + conv("a", 4)));
}

TEST_CASE("unnamed layers go in order until their shapes part, and a new stream is not counted") {
    const Scratch folder;
    const std::string body = conv("", 4) + conv("", 6);
    const Network old = save_network(folder, "old", net + body + conv("", 6) + conv("", 9) + conv("", 9));
    const Transfer cut = transfer(folder, net + body + conv("", 5) + conv("", 6) + conv("", 9) + conv("", 9), {"old"});
    CHECK((cut.layer(0) == old.layer(0) && cut.layer(1) == old.layer(1) && cut.layer(5) != old.layer(4)));
    for (const char* part : {"old.weights, layers 0 to 1\n", "it has filters=5 size=3 batch_normalize=1, not filters=6",
                             "layers 3 to 5                random"})
        CHECK_MENTIONS(cut.account, part);

    const Transfer joined = transfer(
        folder, net + body + "[input] " + body + "[acw] layers=-1,1 " + conv("", 6) + conv("", 9) + conv("", 9),
        {"old"});
    CHECK(relative_error(joined.outputs(), old.outputs()) < 1e-6);
}

TEST_CASE("a renamed head starts afresh, and the layers after it are still copied") {
    const Scratch folder;
    const auto detector = [](const char* name, int classes) {
        return fmt::format("{0}{1}{2}[yolo] classes={3} anchors=2,3 [route] layers=0 {1}", net, conv("", 4),
                           conv(name, 5 + classes), classes);
    };
    const Network old = save_network(folder, "old", detector("coco", 80));
    const Transfer people = transfer(folder, detector("people", 1), {"old"});
    CHECK(people.layer(4) == old.layer(4));
    CHECK_MENTIONS(people.account, "layer 1 people               random\n");
}

TEST_CASE("later files win, and a depth model gives only its own stream") {
    const Scratch folder;
    const std::string colour = net + conv("a", 4), head = conv("", 5);
    const Network one = save_network(folder, "one", colour + head, 1),
                  two = save_network(folder, "two", colour + head, 2);
    const Network depth = save_network(folder, "depth", net + "source=disparity " + conv("d", 4) + head, 3);
    const std::string both = colour + "[input] source=disparity " + conv("d", 4) + "[route] layers=a,d " + head;
    for (const auto& order : {std::vector<std::string>{"one", "two", "depth"}, {"depth", "one", "two"}}) {
        const Transfer joined = transfer(folder, both, order);
        CHECK(joined.layer("d") == depth.layer("d"));
        CHECK(relative_error(joined.outputs(), two.outputs()) < 1e-6);
    }
}

TEST_CASE("a first layer is summed over its channels, shared among them, or given zeros") {
    const Scratch folder;
    const std::string layer = "[conv] activation=linear ";
    const std::vector<float> w = save_network(folder, "three", net + layer).layer(0);  // the bias, then the kernel
    CHECK(transfer(folder, net + "source=disparity " + layer, {"three"}).layer(0) ==
          std::vector{w[0], w[1] + w[2] + w[3]});
    CHECK(transfer(folder, net + "channels=4 " + layer, {"three"}).layer(0) ==
          std::vector{w[0], w[1], w[2], w[3], 0.0F});
    const std::vector<float> grey = save_network(folder, "one", net + "channels=1 " + layer).layer(0);
    const float third = grey[1] * (1.0F / 3);
    CHECK(transfer(folder, net + layer, {"one"}).layer(0) == std::vector{grey[0], third, third, third});
    CHECK_MENTIONS(transfer(folder, net + "mean=.5 [conv] activation=relu", {"three"}).account,
                   "trained with another mean= or deviation=; trained with another activation=");
    save_network(folder, "near", net + "source=disparity max_disparity=.12 " + layer);
    CHECK_MENTIONS(transfer(folder, net + "source=disparity " + layer, {"near"}).account,
                   "trained with another encoding or range");
}

TEST_CASE("a -from that matches nothing, or whose shapes cannot be adapted, names the layer") {
    const Scratch folder;
    save_network(folder, "old", net + conv("a", 4) + conv("b", 6));
    const auto refusal = [&](const std::string& layers) {
        return error_of([&] { transfer(folder, net + layers, {"old"}); });
    };
    CHECK_MENTIONS(refusal(conv("x", 4) + conv("y", 6)),
                   "matches nothing: layer 0 ([convolutional] \"x\", test.cfg:4)");
    CHECK_MENTIONS(refusal(conv("", 5)), "since it has filters=5");
    CHECK_MENTIONS(refusal(conv("a", 4) + conv("b", 7)), "layer 1 ([convolutional] \"b\", test.cfg:12) cannot take");
    CHECK_MENTIONS(refusal("[conv] name=a filters=4 size=3"),
                   "filters=4 size=3, not filters=4 size=3 batch_normalize=1");
    CHECK_MENTIONS(refusal("channels=2 " + conv("a", 4)), "it reads 2 channels, not 3");
    CHECK_MENTIONS(refusal(conv("x", 8) + conv("b", 6)), "the old ones do not all come from copied layers");
}

TEST_CASE("the third phase starts at the second's output") {
    const Scratch folder;
    const auto shipped = [](const std::string& name) { return read_model(project_file("cfg/" + name + "-tiny.cfg")); };
    const auto save = [&](const std::string& name, uint64_t seed) {
        return save_network(folder, name, shipped(name), seed);
    };
    const Network disparity = save("disparity-only", 1), colour = save("rgb-only", 2);
    const Transfer joined = transfer(folder, shipped("rgb-disparity"), {"rgb-only", "disparity-only"});
    CHECK(joined.layer("d_conv3_3") == disparity.layer("d_conv3_3"));
    CHECK(relative_error(joined.outputs(), colour.outputs()) < 1e-6);
    CHECK(joined.account.find("random") == std::string::npos);
}

TEST_CASE("detector train takes -from, and -iterations 0 saves where it would start") {
    const Project project;
    const Network old = save_network(project, "old", two_stream_cfg());
    const std::string from = " -from old.cfg old.weights ";
    const Outcome outcome = project.train("a", from + "-iterations 0 --from=old.cfg old.weights");
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    CHECK_MENTIONS(outcome.err, "from old.weights, layer 5\n");
    CHECK(project.bytes("a/net_last.weights").substr(20) == project.bytes("old.weights").substr(20));

    // Training from the saved start is the same as training with -from.
    CHECK(project.train("b", from + "-iterations 2").status == 0);
    CHECK(project.train("c", "a/net_last.weights -iterations 2").status == 0);
    CHECK(project.bytes("b/net_last.weights") == project.bytes("c/net_last.weights"));
    CHECK_MENTIONS(project.train("b", "b/net_last.weights" + from).err, "leave out -from to resume");
    CHECK_MENTIONS(project.train("b", "-from old.cfg -clear").err, "needs 2 values after -from");

    run_shell(project.path(), "dusknet partial old.cfg old.weights old.conv.2 2");
    const Outcome mixed = project.train("d", "b/net_last.weights -clear -from old.cfg old.conv.2 -iterations 0");
    CHECK_MENTIONS(mixed.err, "from old.conv.2, layers 0 to 1\n");
    CHECK_MENTIONS(mixed.err, "from b/net_last.weights, layers 2 to 3\n");
}
