#include <fmt/core.h>

#include "cuda/backend.h"
#include "plan/executor.h"
#include "support/harness.h"
#include "support/parity.h"

using namespace dusknet;
using namespace dusknet::test;
using cuda::Engine;
using cuda::Tile;

namespace {

const char* const bn = " pad=1 batch_normalize=1 activation=leaky ";

// A residual block and a strided convolution, with ragged edges in every direction of every tile.
Case ragged_block(int channels) {
    return {
        fmt::format("block of {} channels", channels), 2,
        fmt::format(
            "[net] width=9 height=8 channels=8 [conv] filters={0}{1}[conv] filters=20{1}"
            "[conv] filters={0} size=2 padding=1 batch_normalize=1 activation=mish [conv] filters=70 size=3 stride=2{1}"
            "[conv] filters=70{1}[shortcut] from=-2 [conv] filters=9{1}[upsample]",
            channels, bn)};
}

// Whether the tile ran, which a Hopper one does on no other card.
bool check_tile(const Tile& tile, const Case& row) {
    const auto gpu = cuda::open({.tile = tile});
    const Model model = model_of(row.cfg);
    ParameterStore parameters(*gpu, model.graph, random_weights(model.graph));
    Executor executor(make_plan(model.graph, options_for(*gpu, row, Job::training, gpu->traits().training_type)),
                      parameters);
    bool is_used = false;
    for (int i = 0; i < executor.plan().all().end; ++i) is_used |= executor.program().describe(i) == to_string(tile);
    if (is_used) check_parity(*gpu, row, gpu->traits().inference_type, gpu->traits().training_type);
    return is_used;
}

bool has_tensor_cores() { return has_gpu() && cuda::open({})->traits().inference_type != Type::f32; }

bool overflows(Backend& gpu, const std::string& cfg, float weight, float input) {
    const Model model = model_of(cfg);
    Weights weights = random_weights(model.graph);
    for (const Parameter& it : model.graph.parameters)
        std::fill_n(&weights[it.offset], it.count(), it.role == Role::kernel ? weight : 0);
    ParameterStore parameters(gpu, model.graph, weights);
    Executor executor(make_plan(model.graph, plan_options(gpu.traits(), 1)), parameters);
    View padded = executor.plan().inputs[0];
    padded.shape.channels = padded.pitch;
    executor.write(padded, std::vector<float>(padded.shape.count(), NAN));
    executor.write(executor.plan().inputs[0], std::vector<float>(executor.plan().inputs[0].shape.count(), input));
    executor.run();
    const bool overflowed = executor.program().overflowed();
    executor.program().pack_parameters();
    CHECK(executor.program().overflowed() == (weight > 65504));
    return overflowed;
}

}  // namespace

TEST_SUITE_BEGIN("gpu");

TEST_CASE("every mma.sync tile matches the reference, whole and split") {
    if (!has_tensor_cores()) return;
    constexpr Engine mma = Engine::mma_sync;
    for (const Tile tile :
         {Tile{mma, 64, 64}, {mma, 64, 128, 2}, {mma, 128, 32, 3}, {mma, 128, 64}, {mma, 128, 128}, {mma, 128, 128, 2}})
        CHECK(check_tile(tile, ragged_block(tile.columns + 6)));
}

TEST_CASE("every Hopper tile matches the reference, whole and split across a cluster") {
    if (!has_tensor_cores()) return;
    constexpr Engine hopper = Engine::hopper;
    if (!check_tile({hopper, 64, 64}, ragged_block(70))) return;
    for (const Tile tile : {Tile{hopper, 64, 64, 3},
                            {hopper, 64, 128, 4},
                            {hopper, 128, 64},
                            {hopper, 128, 128},
                            {hopper, 128, 128, 2},
                            {hopper, 128, 256},
                            {hopper, 128, 256, 3}})
        CHECK(check_tile(tile, ragged_block(tile.split == 1 ? tile.columns + 6 : tile.columns - 30)));
    // More tiles than a simulated card has room for, so that a block takes several and its ring wraps between them.
    CHECK(check_tile(
        {hopper, 64, 64},
        {"many tiles", 2,
         fmt::format("[net] width=32 height=12 channels=8 [conv] filters=8 name=a{0}[conv] filters=8 size=3{0}"
                     "[acw] layers=a,-1 reduction=4 [conv] filters=8{0}[conv] filters=8 size=3 stride=2{0}",
                     bn)}));
}

TEST_CASE("mma_sync_only leaves out the Hopper kernels") {
    if (!has_tensor_cores()) return;
    const auto gpu = cuda::open({.mma_sync_only = true});
    const Model model = model_of("[net] width=4 height=4 channels=64 [conv] filters=64");
    ParameterStore parameters(*gpu, model.graph, random_weights(model.graph));
    Executor executor(make_plan(model.graph, plan_options(gpu->traits(), 1)), parameters);
    CHECK_MENTIONS(executor.program().describe(0), "mma.sync");
}

TEST_CASE("a weight or a result beyond fp16 is reported, and padding is not") {
    if (!has_tensor_cores()) return;
    const auto gpu = cuda::open({});
    const std::string net = "[net] width=3 height=2 channels=5 ";
    for (const char* layers :
         {"[conv] filters=5 activation=linear [shortcut] from=-1", "[conv] filters=3 size=2 activation=relu",
          "[conv] filters=5 size=2 groups=5 activation=linear", "[upsample] scale=9 [conv] filters=1"}) {
        CAPTURE(layers);
        CHECK(!overflows(*gpu, net + layers, 1, 1000));
        CHECK(overflows(*gpu, net + layers, 1, 20000));
    }
    CHECK(overflows(*gpu, net + "[conv] filters=3 activation=logistic", 70000, 1));
}

TEST_CASE("bench -tiles times each pass of a convolution in several tiles") {
    if (!has_tensor_cores()) return;
    const Scratch folder;
    folder.write("a.cfg", cfg_text(fed(4, 4, 8) + "[conv] filters=8"));
    const Outcome outcome =
        run_dusknet(folder.path(), {"bench", "a.cfg", "-train", "-tiles", "-runs", "1", "-mma_sync"});
    CHECK(outcome.status == 0);
    for (const char* part : {"forward", "data gradient", "kernel gradient", "mma.sync 64x64", "the chosen tiles take"})
        CHECK_MENTIONS(outcome.out, part);
    CHECK_MENTIONS(run_dusknet(folder.path(), {"bench", "a.cfg", "-tiles", "-nogpu"}).err, "only a GPU has tiles");
}

TEST_SUITE_END();
