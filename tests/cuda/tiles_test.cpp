// These need no GPU.
#include "cuda/convolution/tiles.h"

#include "cuda/runtime/divisor.h"
#include "support/harness.h"

using namespace dusknet;
using namespace dusknet::cuda;

namespace {

const Card h100{"H100", 90, 132}, a100{"A100", 80, 108}, geforce{"RTX 4090", 89, 128};

std::string choice(const ProductShape& shape, const Card& card, bool mma_sync_only = false) {
    return to_string(rank_tiles(shape, card, mma_sync_only).front());
}

}  // namespace

TEST_CASE("tiles grow with the work, and only a long sum over few tiles is split") {
    CHECK(choice({Pass::forward, 52 * 52, 256, 128, 1}, h100) == "wgmma 64x64");
    CHECK(choice({Pass::forward, 52 * 52, 128, 256, 9}, h100) == "wgmma 64x128");
    CHECK(choice({Pass::forward, 8 * 52 * 52, 128, 256, 9}, h100) == "wgmma 128x128");
    CHECK(choice({Pass::forward, 8 * 26 * 26, 256, 512, 9}, h100) == "wgmma 128x256");
    CHECK(choice({Pass::forward, 13 * 13, 512, 1024, 9}, h100) == "wgmma 64x128 split 4");
    CHECK(choice({Pass::forward, 32 * 52 * 52, 128, 256, 9}, geforce) == "mma.sync 128x128");
    CHECK(choice({Pass::back_kernel, 8 * 13 * 13, 512, 1024, 9}, h100) == "wgmma 128x128");
    CHECK(rank_tiles({Pass::back_kernel, 8 * 104 * 104, 128, 64, 1}, h100, false).front().split >= 33);
}

TEST_CASE("each engine takes only what it can multiply") {
    const ProductShape wide{Pass::forward, 4096, 128, 128, 9};
    CHECK(choice({Pass::forward, 416 * 416, 3, 32, 9}, h100) == "stem 128x32");
    CHECK_MENTIONS(choice({Pass::back_kernel, 416 * 416, 3, 32, 9}, h100), "mma.sync");
    CHECK_MENTIONS(choice(wide, h100, true), "mma.sync");
    CHECK_MENTIONS(choice(wide, a100), "mma.sync");
    CHECK_MENTIONS(choice(wide, {"B200", 100, 148}), "mma.sync");
    CHECK_MENTIONS(choice({.pixels = 4096, .channels = 64, .outputs = 64, .bundles = 4}, h100), "mma.sync");
    CHECK_MENTIONS(choice({.pixels = 4096, .channels = 64, .outputs = 64, .suits_tma = false}, h100), "mma.sync");
    CHECK(!can_multiply(wide, {Engine::hopper, 64, 64, 9}, h100));  // a cluster holds eight blocks
    CHECK(!can_multiply(wide, {Engine::mma_sync, 128, 256}, h100));
}

TEST_CASE("persistent blocks all fit on the card at once") {
    const ProductShape shape{Pass::forward, 32 * 52 * 52, 128, 640, 9};
    const Tiling tiling = tiling_of(shape, {Engine::hopper, 128, 128}, h100);
    CHECK(tiling.row_tiles == 676);
    CHECK(tiling.column_tiles == 5);
    CHECK(tiling.steps == 18);
    CHECK(tiling.workers == 52);
}

TEST_CASE("division by multiplication is exact over the whole range") {
    for (const int value : {1, 2, 3, 7, 13, 416, 65537, (1 << 30) + 1, INT32_MAX})
        for (const int number :
             {0, 1, value - 1, value, INT32_MAX / value * value - 1, INT32_MAX / value * value, INT32_MAX}) {
            CHECK(Divisor(value).divide(number).quotient == number / value);
            CHECK(Divisor(value).divide(number).remainder == number % value);
        }
}
