// On files with timm's names and a sixteenth of its widths.
#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "io/safetensors.h"
#include "io/weights.h"
#include "layers/read_model.h"
#include "support/cases.h"
#include "transfer/networks.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

const std::string imagenet = "[net] width=32 height=32 mean=0.485,0.456,0.406 deviation=0.229,0.224,0.225 ";

std::string with_length(const std::string& header, const std::string& data) {
    std::string length(8, 0);
    const uint64_t size = header.size();
    std::memcpy(length.data(), &size, 8);
    return length + header + data;
}

// A checkpoint, and the layers of a cfg that fits it.
struct TimmFile {
    struct Tensor {
        std::vector<int> shape;
        std::vector<float> values;
    };
    std::map<std::string, Tensor> tensors;
    std::string layers;

    void add(const std::string& name, const std::vector<int>& shape) {
        int count = 1;
        for (const int side : shape) count *= side;
        tensors[name] = {shape, random_values(count, tensors.size())};
        for (float& value : tensors[name].values) value = std::abs(value);
    }

    std::string bytes() const {
        std::string header = R"({"__metadata__":{"format":"pt"})", data;
        for (const auto& [name, tensor] : tensors) {
            const size_t begin = data.size();
            data.append(reinterpret_cast<const char*>(tensor.values.data()), 4 * tensor.values.size());
            header += fmt::format(R"(,"{}":{{"dtype":"F32","shape":[{}],"data_offsets":[{},{}]}})", name,
                                  fmt::join(tensor.shape, ","), begin, data.size());
        }
        return with_length(header + "}", data);
    }

    // Tensors end to end, as a weights file holds them.
    std::vector<float> joined(const std::string& unit, std::initializer_list<const char*> parts) const {
        std::vector<float> values;
        for (const char* part : parts) {
            const std::vector<float>& more = tensors.at(unit + part).values;
            values.insert(values.end(), more.begin(), more.end());
        }
        return values;
    }
};

constexpr int vgg_features[] = {0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28};

TimmFile vgg16() {
    TimmFile it;
    int channels = 3;
    for (const int feature : vgg_features) {
        const int filters = feature < 5 ? 4 : feature < 10 ? 8 : feature < 17 ? 16 : 32;
        it.add(fmt::format("features.{}.weight", feature), {filters, channels, 3, 3});
        it.add(fmt::format("features.{}.bias", feature), {filters});
        it.layers += fmt::format("[conv] filters={} size=3 pad=1 activation=relu ", channels = filters);
    }
    it.add("pre_logits.fc1.weight", {16, 32, 7, 7});
    it.add("pre_logits.fc2.weight", {16, 16, 1, 1});
    it.add("head.fc.weight", {5, 16});
    for (const char* name : {"pre_logits.fc1.bias", "pre_logits.fc2.bias"}) it.add(name, {16});
    return it;
}

TimmFile darknet53() {
    TimmFile it;
    int channels = 3;
    const auto unit = [&](const std::string& name, int filters, int size) {
        it.add(name + ".conv.weight", {filters, channels, size, size});
        for (const char* part : {"weight", "bias", "running_mean", "running_var"})
            it.add(name + ".bn." + part, {filters});
        it.add(name + ".bn.num_batches_tracked", {});
        it.layers += fmt::format("[conv] filters={} size={} pad=1 batch_normalize=1 activation=leaky ",
                                 channels = filters, size);
    };
    unit("stem.conv1", 2, 3);
    for (int stage = 0; stage < 5; ++stage) {
        unit(fmt::format("stages.{}.conv_down", stage), 4 << stage, 3);
        for (int block = 0; block < std::vector{1, 2, 8, 8, 4}[stage]; ++block) {
            unit(fmt::format("stages.{}.blocks.{}.conv1", stage, block), 2 << stage, 1);
            unit(fmt::format("stages.{}.blocks.{}.conv2", stage, block), 4 << stage, 3);
            it.layers += "[shortcut] from=-3 ";
        }
    }
    it.add("head.fc.weight", {5, 64});
    it.add("head.fc.bias", {5});
    return it;
}

struct Import : Scratch {
    Outcome run(const std::string& bytes, const std::string& cfg) const {
        write("a.cfg", cfg_text(cfg));
        write("m.safetensors", bytes);
        return run_dusknet(path(), {"import", "a.cfg", "m.safetensors", "out"});
    }

    // The output's floats.
    std::vector<float> saved(const TimmFile& checkpoint, const std::string& cfg) const {
        const Outcome outcome = run(checkpoint.bytes(), cfg);
        REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
        const std::string bytes = read_file(*this / "out").substr(20);
        std::vector<float> values(bytes.size() / 4);
        std::memcpy(values.data(), bytes.data(), bytes.size());
        return values;
    }

    std::string refusal(const TimmFile& checkpoint, const std::string& cfg) const {
        const Outcome outcome = run(checkpoint.bytes(), cfg);
        CHECK((outcome.status == 1 && !std::filesystem::exists(*this / "out")));
        return outcome.err;
    }
};

}  // namespace

TEST_CASE("import copies VGG-16, and keeps every fourth unit and third tap of its classifier") {
    const TimmFile vgg = vgg16();
    std::vector<float> expected;
    for (const int feature : vgg_features)
        for (const float value : vgg.joined(fmt::format("features.{}", feature), {".bias", ".weight"}))
            expected.push_back(value);
    const std::string head = "[conv] filters=6 activation=linear [yolo] classes=1 anchors=2,3";
    CHECK(Import().saved(vgg, imagenet + vgg.layers + head) == expected);

    const auto at = [&](const char* name, int index) {
        return vgg.tensors.at(std::string("pre_logits.") + name).values[index];
    };
    for (const int unit : {0, 4, 8, 12}) expected.push_back(at("fc1.bias", unit));
    for (const int unit : {0, 4, 8, 12})
        for (int channel = 0; channel < 32; ++channel)
            for (const int tap : {0, 3, 6, 21, 24, 27, 42, 45, 48})
                expected.push_back(at("fc1.weight", (unit * 32 + channel) * 49 + tap));
    for (const int unit : {0, 4, 8, 12}) expected.push_back(at("fc2.bias", unit));
    for (const int unit : {0, 4, 8, 12})
        for (const int input : {0, 4, 8, 12}) expected.push_back(at("fc2.weight", unit * 16 + input));
    CHECK(Import().saved(vgg, imagenet + vgg.layers + "[conv] filters=4 size=3 pad=1 dilation=6 activation=relu " +
                                  "[conv] filters=4 activation=relu " + head) == expected);
}

TEST_CASE("import fills each stream that has VGG's names") {
    const TimmFile vgg = vgg16();
    const auto conv = [](const char* name) {
        return fmt::format("[conv] name={} filters=4 size=3 pad=1 activation=relu ", name);
    };
    const Import folder;
    folder.saved(vgg, imagenet + conv("conv1_1") + "[input] source=disparity " + conv("d_conv1_1") +
                          "[route] layers=d_conv1_1,conv1_1 " + conv("conv1_2"));
    const Network network = load_network(folder / "a.cfg", folder / "out");
    const std::vector<float>&first = vgg.tensors.at("features.0.weight").values,
          &second = vgg.tensors.at("features.2.weight").values;
    CHECK(network.layer("d_conv1_1")[4] == first[0] + first[9] + first[18]);
    CHECK((network.layer("conv1_2")[4] == 0 && network.layer("conv1_2")[8] == second[0]));
}

TEST_CASE("import fills every shipped cfg on VGG-16, and refuses a gap in the trunk") {
    const Import folder;
    folder.write("m.safetensors", vgg16().bytes());
    const auto import_narrowed = [&](const std::string& name, const std::string& edit) {
        return run_shell(
            folder.path(),
            fmt::format(
                "sed -E '/^filters/{{s/=(64|1024)$/=4/; s/=128$/=8/; s/=256$/=16/; s/=512$/=32/}}; {}' '{}' >a.cfg && "
                "dusknet import a.cfg m.safetensors out",
                edit, project_file("cfg/" + name + ".cfg").string()));
    };
    for (const char* name : {"ssd300", "rgb-only", "disparity-only", "rgb-disparity", "rgb-disparity-input",
                             "rgb-disparity-pool5", "rgb-disparity-conv6_1", "rrc", "rrc-disparity"}) {
        const Outcome outcome = import_narrowed(name, "");
        CHECK_MESSAGE(outcome.status == 0, outcome.err);
    }
    CHECK_MENTIONS(import_narrowed("rgb-only", "s/conv3_2/other/").err, "has no layer named conv3_2");
}

TEST_CASE("import copies Darknet-53 as a partial file, or with its classifier") {
    const TimmFile darknet = darknet53();
    const std::string backbone = imagenet + "leaky_slope=0.01 " + darknet.layers;
    const Import folder;
    const std::vector<float> values = folder.saved(darknet, backbone + "[conv] filters=6 [yolo] classes=1 anchors=2,3");
    CHECK(read_partial_weights(folder / "out", read_model(folder / "a.cfg").graph).layers == 75);
    const auto unit = [&](const char* name) {
        return darknet.joined(name, {".bn.bias", ".bn.weight", ".bn.running_mean", ".bn.running_var", ".conv.weight"});
    };
    const std::vector<float> first = unit("stem.conv1"), last = unit("stages.4.blocks.3.conv2");
    CHECK(std::equal(first.begin(), first.end(), values.begin()));
    CHECK(std::equal(last.rbegin(), last.rend(), values.rbegin()));

    const std::vector<float> whole = folder.saved(darknet, backbone + "[avgpool] [conv] filters=5 activation=linear");
    CHECK(std::vector(whole.begin() + std::ssize(values), whole.end()) ==
          darknet.joined("head.fc", {".bias", ".weight"}));
    CHECK(folder.saved(darknet, "[net] width=32 height=32 source=depth channels=1 leaky_slope=0.01 " + darknet.layers)
              .size() == values.size() - 36);
}

TEST_CASE("import gives the lines that a cfg lacks") {
    const Import folder;
    const TimmFile darknet = darknet53(), vgg = vgg16();
    CHECK(folder.refusal(darknet, "[net] width=32 height=32 " + darknet.layers)
              .ends_with("[net]:\n  deviation=0.229,0.224,0.225\n  leaky_slope=0.01\n  mean=0.485,0.456,0.406\n"));
    CHECK_MENTIONS(folder.refusal(vgg, imagenet + "[conv] filters=4 size=3 activation=leaky"),
                   "a.cfg:6):\n  activation=relu");
    CHECK_MENTIONS(folder.refusal(vgg, imagenet + darknet.layers), "a.cfg:6) cannot take tensor \"features.0.weight\"");
}

TEST_CASE("import checks every tensor's name, shape and values") {
    const auto refusal = [](const std::function<void(TimmFile&)>& spoil) {
        TimmFile vgg = vgg16();
        spoil(vgg);
        return Import().refusal(vgg, imagenet + vgg.layers);
    };
    CHECK_MENTIONS(refusal([](auto& it) { it.tensors.erase("features.19.bias"); }), "no tensor \"features.19.bias\"");
    CHECK_MENTIONS(refusal([](auto& it) { it.add("features.30.bias", {4}); }), "a tensor \"features.30.bias\", which");
    CHECK_MENTIONS(refusal([](auto& it) {
                       it.add("features.5.weight", {8, 3, 3, 4});
                   }),
                   "\"features.5.weight\" has shape [8, 3, 3, 4], where [8, 4, 3, 3]");
    CHECK_MENTIONS(refusal([](auto& it) { it.tensors["features.7.weight"].values[9] = NAN; }),
                   "\"features.7.weight\" holds NaN");
    CHECK_MENTIONS(refusal([](auto& it) {
                       it.tensors = {{"conv1.weight", {{1}, {0}}}};
                   }),
                   "is neither timm's vgg16 nor");
}

TEST_CASE("safetensors holds f32, f16 and bf16, at any alignment") {
    const Scratch folder;
    const Safetensors file(folder.write("m", with_length(R"({"a":{"dtype":"F16","shape":[2,1],"data_offsets":[0,4]},)"
                                                         R"("b":{"dtype":"BF16","shape":[1],"data_offsets":[4,6]},)"
                                                         R"("c":{"dtype":"F32","shape":[1],"data_offsets":[6,10]}}  )",
                                                         std::string("\x00\x3e\x01\x80\x20\xc0\x00\x00\x40\x3f", 10))));
    CHECK((file.row("a", 0)[0] == 1.5F && file.row("a", 1)[0] == -0x1p-24F));
    CHECK((file.row("b", 0)[0] == -2.5F && file.row("c", 0)[0] == 0.75F));
}

TEST_CASE("a truncated or lying safetensors header names the tensor") {
    const Scratch folder;
    const auto refusal = [&](const std::string& bytes) {
        return error_of([&] { Safetensors(folder.write("m", bytes)).row("b", 0); });
    };
    const auto file = [](const char* type, const char* shape, const char* offsets, size_t data = 12) {
        return with_length(fmt::format(R"({{"a":{{"dtype":"F32","shape":[1],"data_offsets":[0,4]}},)"
                                       R"("b":{{"dtype":"{}","shape":[{}],"data_offsets":[{}]}}}})",
                                       type, shape, offsets),
                           std::string(data, 0));
    };
    const std::string good = file("F32", "2", "4,12");
    CHECK(refusal(good) == "no error");
    for (const std::string& bytes :
         {good.substr(0, good.size() - 1), good.substr(0, 80), file("F32", "3", "4,12"), file("F32", "2", "0,8"),
          file("F32", "2", "12,4"), file("F32", "-2", "4,12"), file("F32", "2", "4"), file("F32", "2", "4,12", 16),
          file("F33", "2", "4,12"), file("I32", "2", "4,12"), file("F32", "2,,", "4,12"),
          file("F32", "4611686018427387906", "4,12"), std::string(8, '\xff') + good.substr(8)})
        CHECK_MENTIONS(refusal(bytes), "tensor \"b\"");
    for (const char* bytes : {"", "version https://git-lfs.github.com/spec/v1"})
        CHECK_MENTIONS(refusal(bytes), "is not a safetensors file");
}
