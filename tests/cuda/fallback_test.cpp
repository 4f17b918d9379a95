// What the commands do, with no flag, when the GPU's usual path cannot give the answer.
#include <fmt/core.h>

#include "cuda/backend.h"
#include "io/image_file.h"
#include "io/npy.h"
#include "io/weights.h"
#include "layers/read_model.h"
#include "support/cases.h"
#include "support/harness.h"
#include "support/reference.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

// A detector whose second map is gain * gain times its usual size, while its weights and logits all fit fp16.
struct Files : Scratch {
    explicit Files(float gain = 1) {
        const std::string cfg =
            "[net] width=6 height=4 channels=3 [conv] filters=12 size=3 pad=1 activation=leaky "
            "[conv] filters=16 activation=leaky [conv] filters=16 activation=leaky "
            "[conv] filters=6 activation=linear [yolo] anchors=2,2 classes=1";
        const Graph graph = read_model(write("a.cfg", cfg_text(cfg))).graph;
        Weights weights = random_weights(graph);
        int kernels = 0;
        for (const Parameter& it : graph.parameters) {
            // With no biases, since the objectness prior would hide every box.
            const float factor = it.role != Role::kernel ? 0 : kernels++ < 2 ? gain : 1 / gain;
            for (float& weight : std::span(&weights[it.offset], it.count())) weight *= factor;
        }
        AtomicFile file(*this / "a.weights");
        write_weights(file, graph, weights, 0);
        file.commit();
        write_npy(*this / "in.npy", {{1, 3, 4, 6}, random_values(72, 1)});
        write_image(*this / "a.png", ColourImage(60, 40, 3, 200));
        write("a.names", "person\n");
        write("a.data", "names=a.names\n");
    }

    Outcome run(const std::string& line) const {
        Outcome outcome = run_shell(path(), line + " -threads 1");
        REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
        return outcome;
    }

    // Holds `forward` to the CPU's logits, and returns its standard error.
    std::string check_forward(const std::string& variables, double tolerance) const {
        const std::string forward = "dusknet forward a.cfg a.weights in.npy -out ";
        run(forward + "cpu -nogpu");
        const Outcome outcome = run(variables + forward + "default");
        CHECK(relative_error(read_npy(*this / "default0.npy").values, read_npy(*this / "cpu0.npy").values) < tolerance);
        return outcome.err;
    }
};

// The start of a command line that runs with stand_in/other_card.cpp and this setting of it.
std::optional<std::string> on_other_card(const std::string& setting) {
    if (!has_gpu()) return {};
    const Path library = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "stand-in/other_card.so";
    if (exists(library)) return fmt::format("LD_PRELOAD='{}' {} ", library.string(), setting);
    ++skips()["the stand-in for other cards is not beside the tests"];
    return {};
}

}  // namespace

TEST_SUITE_BEGIN("gpu");

TEST_CASE("forward and detector test give the CPU's answers when activations exceed fp16's range") {
    if (!has_gpu() || cuda::open({})->traits().inference_type != Type::f16) return;
    const Files files(2000);
    CHECK_MENTIONS(files.check_forward("", 1e-5), "runs in fp32");

    const std::string detect = "dusknet detector test a.data a.cfg a.weights a.png -ext_output -thresh 0.1";
    const Outcome gpu = files.run(detect), cpu = files.run(detect + " -nogpu");
    const auto objects = [](const Outcome& outcome) { return outcome.out.substr(outcome.out.find('\n')); };
    CHECK_MENTIONS(gpu.err, "runs in fp32");
    CHECK_MENTIONS(objects(cpu), "person");
    CHECK(objects(gpu) == objects(cpu));
}

TEST_CASE("mma.sync takes the place of a Hopper kernel that fails its self-check") {
    const auto skipping = on_other_card("CARD_FAULT=skip"), refusing = on_other_card("CARD_FAULT=refuse");
    if (!skipping || !refusing) return;
    const Files files;
    const Outcome healthy = files.run("dusknet bench a.cfg -layers -runs 1");
    if (healthy.out.find("wgmma") == std::string::npos) return;
    CHECK(healthy.err.find("warning") == std::string::npos);
    CHECK_MENTIONS(files.check_forward(*skipping, 3e-3), "mma.sync, which takes its place: its result differs");
    CHECK_MENTIONS(files.check_forward(*refusing, 3e-3), "which takes its place: the GPU failed while launching");
}

TEST_CASE("a Turing card computes in fp32, and an older one leaves the work to the CPU") {
    const auto turing = on_other_card("CARD_CAPABILITY=75"), pascal = on_other_card("CARD_CAPABILITY=61");
    if (!turing || !pascal) return;
    const Files files;
    CHECK(files.check_forward(*turing, 1e-5).starts_with("GPU 0"));
    CHECK(files.check_forward(*pascal, 1e-5).starts_with("CPU"));
}

TEST_SUITE_END();
