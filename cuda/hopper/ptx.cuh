// The sm_90a instructions of the main loop, one wrapper each. Addresses are in shared memory.
#pragma once
#include <cuda.h>

#include "core/view.h"
#include "cuda/runtime/launch.cuh"

namespace dusknet::cuda {

DUSK_DEVICE void init_barrier(uint32_t barrier, int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

// Makes new barriers known to the copy engine.
DUSK_DEVICE void publish_barriers() {
    asm volatile("fence.mbarrier_init.release.cluster;\nfence.proxy.async.shared::cta;" ::: "memory");
}

DUSK_DEVICE void arrive(uint32_t barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

// The phase then ends when so many bytes have landed. Zeros for what lies outside a map count too.
DUSK_DEVICE void arrive_expecting(uint32_t barrier, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

DUSK_DEVICE bool has_phase_ended(uint32_t barrier, uint32_t parity) {
    uint32_t ended = 0;
    asm volatile("{\n.reg .pred p;\nmbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;\nselp.u32 %0, 1, 0, p;\n}"
                 : "=r"(ended)
                 : "r"(barrier), "r"(parity)
                 : "memory");
    return ended != 0;
}

// A new barrier has just ended a phase with parity 1.
DUSK_DEVICE void wait_for_phase(uint32_t barrier, uint32_t parity) {
    while (!has_phase_ended(barrier, parity)) {
    }
}

// True in one lane. Code around it stays uniform, so the compiler keeps a copy's operands in uniform registers.
DUSK_DEVICE bool is_elected() {
    uint32_t elected = 0;
    asm volatile("{\n.reg .pred p;\nelect.sync _|p, 0xffffffff;\nselp.u32 %0, 1, 0, p;\n}" : "=r"(elected));
    return elected != 0;
}

DUSK_DEVICE void prefetch_map(const CUtensorMap& map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

DUSK_DEVICE void load_box(uint32_t to, uint32_t barrier, const CUtensorMap& map, int channel, int tap, int line) {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%2, {%3, %4, %5}], [%1];" ::
            "r"(to),
        "r"(barrier), "l"(&map), "r"(channel), "r"(tap), "r"(line)
        : "memory");
}

// One tap of a run of windows. (x, y) is where the first window starts, and is negative in the padding.
DUSK_DEVICE void load_windows(uint32_t to, uint32_t barrier, const CUtensorMap& map, int channel, int x, int y,
                              int image, uint16_t right, uint16_t down) {
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
        " [%0], [%2, {%3, %4, %5, %6}], [%1], {%7, %8};" ::"r"(to),
        "r"(barrier), "l"(&map), "r"(channel), "r"(x), "r"(y), "r"(image), "h"(right), "h"(down)
        : "memory");
}

// Every thread of the cluster arrives and waits. An arrival that released all memory would cost a fence across the
// whole GPU, so what a block leaves in its shared memory for the others has a fence of its own.
DUSK_DEVICE void arrive_in_cluster() { asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory"); }
DUSK_DEVICE void wait_for_cluster() { asm volatile("barrier.cluster.wait;" ::: "memory"); }
DUSK_DEVICE void release_shared_memory() {
    asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::: "memory");
}

DUSK_DEVICE uint32_t in_block(int rank, uint32_t address) {
    uint32_t mapped = 0;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(address), "r"(rank));
    return mapped;
}

DUSK_DEVICE float4 load_from_cluster(uint32_t address) {
    float4 four;
    asm volatile("ld.shared::cluster.v4.f32 {%0, %1, %2, %3}, [%4];"
                 : "=f"(four.x), "=f"(four.y), "=f"(four.z), "=f"(four.w)
                 : "r"(address)
                 : "memory");
    return four;
}

// For a whole warpgroup. What one gives up, another of the block can take.
template <int Registers>
DUSK_DEVICE void give_up_registers() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}

template <int Registers>
DUSK_DEVICE void take_registers() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

// A wgmma operand that TMA has laid out in swizzled lines of 128 or 64 bytes. When the lines run across the sum, each
// further 64 rows or columns are a box of 64 lines on.
template <int LineBytes, bool Transposed>
DUSK_DEVICE uint64_t describe_operand(uint32_t address) {
    constexpr uint64_t to_next_box = Transposed ? 64 * LineBytes : 16, to_next_eight_lines = 8 * LineBytes;
    constexpr uint64_t swizzle = LineBytes == 128 ? 1 : 2;
    return swizzle << 62 | to_next_eight_lines / 16 << 32 | to_next_box / 16 << 16 | (address & 0x3ffff) / 16;
}

DUSK_DEVICE void begin_wgmmas() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
DUSK_DEVICE void commit_wgmmas() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int Pending>
DUSK_DEVICE void wait_for_wgmmas() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// The compiler does not know that wgmma writes later; this keeps its own uses of a sum on their side of the line.
DUSK_DEVICE void pin(float& sum) { asm volatile("" : "+f"(sum)::"memory"); }

// clang-format off
#define DUSK_NAMES_32 \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
    "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define DUSK_NAMES_64 DUSK_NAMES_32 ", " \
    "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
    "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define DUSK_NAMES_128 DUSK_NAMES_64 ", " \
    "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, " \
    "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, " \
    "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, " \
    "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define DUSK_SUMS_2(i) "+f"(sums[i]), "+f"(sums[(i) + 1])
#define DUSK_SUMS_8(i) DUSK_SUMS_2(i), DUSK_SUMS_2((i) + 2), DUSK_SUMS_2((i) + 4), DUSK_SUMS_2((i) + 6)
#define DUSK_SUMS_32(i) DUSK_SUMS_8(i), DUSK_SUMS_8((i) + 8), DUSK_SUMS_8((i) + 16), DUSK_SUMS_8((i) + 24)
#define DUSK_SUMS_64(i) DUSK_SUMS_32(i), DUSK_SUMS_32((i) + 32)
#define DUSK_SUMS_128(i) DUSK_SUMS_64(i), DUSK_SUMS_64((i) + 64)
#define DUSK_WGMMA(columns, count, type, inputs)                                                                     \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #columns "k16.f32." type "." type " {" DUSK_NAMES_##count "}, " \
                 inputs ";" : DUSK_SUMS_##count(0) : "l"(a), "l"(b), "n"(TransposeA), "n"(TransposeB))
#define DUSK_WGMMAS(type)                                                               \
    if constexpr (Count == 32) DUSK_WGMMA(64, 32, type, "%32, %33, 1, 1, 1, %34, %35"); \
    if constexpr (Count == 64) DUSK_WGMMA(128, 64, type, "%64, %65, 1, 1, 1, %66, %67"); \
    if constexpr (Count == 128) DUSK_WGMMA(256, 128, type, "%128, %129, 1, 1, 1, %130, %131")
// clang-format on

// sums (64 x 2 Count) += a (64 x 16) * b, for a warpgroup. Warp w holds rows 16 w on, as convolution/epilogue.cuh says.
template <Type T, int TransposeA, int TransposeB, int Count>
DUSK_DEVICE void wgmma(float (&sums)[Count], uint64_t a, uint64_t b) {
    if constexpr (T == Type::f16) {
        DUSK_WGMMAS("f16");
    } else {
        DUSK_WGMMAS("bf16");
    }
}

}  // namespace dusknet::cuda
