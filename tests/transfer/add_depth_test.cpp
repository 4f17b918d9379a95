#include "transfer/add_depth.h"

#include <fmt/core.h>

#include "layers/read_model.h"
#include "support/cases.h"
#include "support/reference.h"
#include "train/project.h"
#include "transfer/copier.h"
#include "transfer/joins.h"
#include "transfer/networks.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

const std::string head = "[conv] filters=6 activation=linear [yolo] classes=1 anchors=8,12 ";

std::string conv(const std::string& keys) {
    return "[conv] " + keys + " filters=8 size=3 pad=1 batch_normalize=1 activation=leaky ";
}

// Layers 2 and 9 begin its two branches.
std::string pyramid(const std::string& net_keys = "") {
    return "[net] width=32 height=24 " + net_keys + " " + conv("stride=2") + conv("stride=2") + conv("") + head +
           "[route] layers=-3 [upsample] [route] layers=-1,0 " + conv("groups=8") + conv("") + head;
}

std::vector<int> joined_layers(const Model& model) {
    std::vector<int> layers;
    for (const Join& join : find_joins(model)) layers.push_back(join.layer);
    return layers;
}

// Checks that the outputs stay, and gives the new model.
Model checked_join(const Network& colour) {
    TwoStreams joined = add_depth(colour.model, colour.weights, "old.weights", "new.cfg", 0);
    CHECK(relative_error(Network{joined.model, joined.weights}.outputs(), colour.outputs()) < 1e-5);
    return std::move(joined.model);
}

}  // namespace

TEST_CASE("add_depth keeps the outputs of detectors of any geometry, at any input size") {
    const Scratch folder;
    const std::string odd = "[net] width=45 height=37 ";
    const std::string cfgs[] = {
        odd + conv("stride=2") + conv("stride=3") + conv("") + head,
        odd + conv("size=4 pad=0 stride=4") + conv("pad=0") + conv("size=1 pad=0 padding=1") + head,
        odd + conv("stride_x=2") + conv("stride=2 dilation=2") + conv("stride_y=5") + head,
        odd + conv("") + "[maxpool] stride=2 padding=0 [maxpool] size=3 stride=2 [maxpool] size=2 " + conv("") + head,
        odd + conv("stride=4") + "[upsample] stride=3 " + conv("") + head + "[route] layers=0 " + conv("stride=2") +
            head,
        odd + conv("stride=2") + conv("") + "[dropout] [shortcut] from=-3 " + head + "[route] layers=1 " + head,
        odd + conv("name=depth stride=2") + conv("name=depth2") + conv("share_index=-1") + head,
        odd + "channels=1 mean=.5 [conv] filters=6 size=8 stride=8 [yolo] classes=1 anchors=8,12",
        odd + conv("stride=2") + "[conv] filters=6 [upsample] [yolo] classes=1 anchors=8,12"};
    for (const std::string& cfg : cfgs) {
        CAPTURE(cfg);
        const Model joined = checked_join(save_network(folder, "old", cfg));
        for (int more = 1; more < 5; ++more) CHECK_NOTHROW(resized(joined, 45 + more, 37 + 3 * more));
    }
    checked_join(save_network(folder, "old", pyramid()));
    checked_join(save_network(folder, "old", read_model(project_file("cfg/rgb-only-tiny.cfg"))));
}

TEST_CASE("add_depth follows each of Darknet's sections to the head's branch") {
    const Scratch folder;
    const std::string start = "[net] width=32 height=24 " + conv("stride=2") + conv("");
    const std::string region = "[conv] filters=6 activation=linear [region] classes=1 anchors=1,2 softmax=1";
    for (const char* middle : {"[reorg] stride=2", "[reorg3d] stride=2", "[local_avgpool] size=3 stride=2",
                               "[local_avgpool] size=3 padding=0", "[upsample] stride=-2", "[sam] from=0",
                               "[batchnorm]", "[route] layers=0,-1 groups=2 group_id=1",
                               "[shortcut] from=0,-1 weights_type=per_channel weights_normalization=softmax",
                               "[conv] filters=1 [scale_channels] from=-2 scale_wh=1",
                               "[maxpool] stride=2 [shortcut] from=0 activation=elu"}) {
        CAPTURE(middle);
        const std::string tail = " [route] layers=-1,-1 " + conv("name=branch") + conv("") + "[sam] from=branch ";
        const Network colour = save_network(folder, "old", fmt::format("{}{}{}{}", start, middle, tail, region));
        CHECK(joined_layers(colour.model) == std::vector{find_layer(colour.model.graph, "branch").value()});
        checked_join(colour);
    }
}

TEST_CASE("depth joins where each branch begins, but not in a frozen layer") {
    CHECK(joined_layers(model_of(pyramid())) == std::vector{2, 9});
    CHECK(joined_layers(read_model(project_file("cfg/yolov3.cfg"))) == std::vector{75, 87, 99});
    const std::string start = "[net] width=32 height=24 " + conv("stride=2") + conv("");
    CHECK(joined_layers(model_of(start + conv("stopbackward=1") + conv("") + head)) == std::vector{3});
    CHECK(joined_layers(model_of(start + conv("onlyforward=1") + conv("") + head)) == std::vector{3});
    CHECK(find_joins(read_model(project_file("cfg/rrc.cfg"))).size() == 5);
}

TEST_CASE("add_depth keeps the user's text, and renumbers what it must") {
    const Scratch folder;
    const std::string before =
        "\xEF\xBB\xBF# Mine\r\n[net]\r\nwidth=8\r\nheight=8\r\n[conv]\r\nfilters=4\r\nstride=2\r\n\r\n";
    const std::string branch = "; the branch\r\n[conv] # from=1\r\nfilters=6\r\n[yolo]\r\nclasses=1\r\nanchors=2,3\r\n";
    const auto route = [](const char* layers) { return fmt::format("[route]\r\n  layers = {} # -3, 1", layers); };
    const std::string text =
        checked_join(save_network(folder, "old", parse_model(before + branch + route("-3, 1,0, -2"), "old.cfg"))).text;
    CHECK(text.starts_with(before + "# ---- Depth stream ----\r\n"));
    CHECK(text.ends_with("layers=0,depth2\r\nreduction=1\r\n\r\n" + branch + route("-8, 6,0, -2")));
}

TEST_CASE("what add_depth writes trains, and then depends on depth") {
    const Project project;
    const Network colour = save_network(project, "old", pyramid("batch=4 max_batches=10 decay=0 learning_rate=0.01"));
    const Outcome outcome = run_shell(project.path(), "dusknet add_depth old.cfg old.weights net");
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    const Network joined = load_network(project / "net.cfg", project / "net.weights");
    CHECK(relative_error(joined.outputs(1), colour.outputs()) < 1e-5);
    CHECK(joined.outputs(1) == joined.outputs(2));

    REQUIRE(project.train("a", "net.weights").status == 0);
    const Network trained = load_network(project / "net.cfg", project / "a/net_final.weights");
    CHECK(relative_error(trained.outputs(1), trained.outputs(2)) > 1e-4);
    for (const Parameter& it : joined.model.graph.parameters) {
        const float* before = &joined.weights[it.offset];
        if (it.role == Role::kernel) CHECK(!std::equal(before, before + it.count(), &trained.weights[it.offset]));
    }
}

TEST_CASE("add_depth refuses what it cannot do, and loses nothing") {
    const Scratch folder;
    const auto refusal = [&](const std::string& cfg, const std::string& out = "new") {
        save_network(folder, "old", cfg);
        const Outcome outcome = run_dusknet(folder.path(), {"add_depth", "old.cfg", "old.weights", out});
        CHECK((outcome.status == 1 && read_file(folder / "old.cfg") == cfg_text(cfg)));
        CHECK(!std::filesystem::exists(folder / "new.cfg"));
        return outcome.err;
    };
    CHECK_MENTIONS(refusal(pyramid(), "./old"), "is one of the command's inputs");
    CHECK_MENTIONS(refusal(pyramid(), "old.cfg"), "is one of the command's inputs");
    CHECK_MENTIONS(refusal(pyramid(), "."), "is a folder");
    CHECK_MENTIONS(refusal(two_stream_cfg()), "layer 6 ([input], old.cfg:");
    CHECK_MENTIONS(refusal("[net] width=8 height=8 [conv]"), "has no detection layer");
    CHECK_MENTIONS(refusal("[net] width=8 height=8 [conv] filters=6 groups=3 [yolo] classes=1 anchors=2,3"),
                   "no convolution before layer 1");
}

TEST_CASE("add_depth keeps the outputs of real models, at a small share of their cost") {
    const auto models = shared("data/darknet/models");
    if (!models) return;
    for (const auto& entry : std::filesystem::directory_iterator(*models)) {
        const std::string stem = entry.path() / entry.path().filename();
        CAPTURE(stem);
        const Network colour = load_network(stem + ".cfg", stem + ".weights");
        const Model joined = checked_join(colour);
        CHECK(joined.graph.flop() < 1.15 * colour.model.graph.flop());
        CHECK(joined.training_faults.empty());
    }
}

TEST_CASE("add_depth -freeze trains new heads, and changes neither the colour model's layers nor its outputs") {
    const Scratch folder;
    const std::string net = "[net] width=32 height=24 batch=64 max_batches=90000 policy=steps steps=5 scales=.1 ";
    const Network colour = save_network(
        folder, "old",
        net + conv("stride=2 learning_rate=2") + "[dropout] probability=.5 " + conv("stride=2 stopbackward=1") + head +
            "[route] layers=-3 [upsample] [route] layers=-1,0 " + conv("name=last") + head + "random=1");
    const TwoStreams joined = add_depth(colour.model, colour.weights, "old.weights", "new.cfg", 0, Colour::frozen);
    CHECK(joined.model.graph.heads().size() == 4);

    folder.write("a.data", "classes=1\ntrain=@synth\nbackup=.\n");
    const Outcome outcome = run_shell(folder.path(), R"(set -e
        dusknet add_depth old.cfg old.weights new -freeze
        dusknet detector train a.data new.cfg new.weights -iterations 3 -nogpu
        dusknet summary new.cfg -plan -train -nogpu > plan.txt)");
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    CHECK_MENTIONS(outcome.out, "detector train data/synth.data new.cfg new.weights");

    CHECK(read_file(folder / "plan.txt").find("ropout") == std::string::npos);

    const Network start = load_network(folder / "new.cfg", folder / "new.weights");
    const Network people = load_network(project_file("cfg/people.cfg"), project_file("weights/people.weights"));
    CHECK((start.layer("depth2") == people.layer("depth2")));

    const Graph& graph = joined.model.graph;
    const Network taught = load_network(folder / "new.cfg", folder / "new_last.weights");
    std::vector<float> first_outputs = taught.outputs();
    first_outputs.resize(colour.outputs().size());
    CHECK(relative_error(first_outputs, colour.outputs()) < 1e-5);
    const Weights& trained = taught.weights;
    for (const Parameter& it : graph.parameters) {
        CAPTURE(graph.describe_layer(it.layer));
        const bool is_same =
            std::equal(&trained[it.offset], &trained[it.offset] + it.count(), &start.weights[it.offset]);
        if (joined.account.contains(it.layer) && joined.account.at(it.layer).source == "old.weights")
            CHECK(is_same);
        else if (it.role == Role::kernel)
            CHECK(!is_same);
    }
}

TEST_CASE("add_depth -freeze asks for the names of many classes, and refuses SSD") {
    const Scratch folder;
    save_network(folder, "old",
                 "[net] width=32 height=24 " + conv("stride=2") +
                     "[conv] filters=8 activation=linear [yolo] anchors=4,8 classes=3");
    const std::string said = run_shell(folder.path(), "dusknet add_depth old.cfg old.weights new -freeze").out;
    CHECK_MENTIONS(said, "data/synth.data new.cfg new.weights -classes 3 -names ");
    save_network(folder, "ssd", read_model(project_file("cfg/rgb-only-tiny.cfg")));
    CHECK_MENTIONS(run_shell(folder.path(), "dusknet add_depth ssd.cfg ssd.weights new -freeze").err,
                   "leave out -freeze");
}
