// The sm_80 instructions of the main loop, one wrapper each.
#pragma once
#include "core/view.h"
#include "cuda/runtime/launch.cuh"

namespace dusknet::cuda {

// Copies `bytes` (0 to 16) to shared memory, and fills the rest of the 16 with zeros.
DUSK_DEVICE void copy_async(uint32_t to, const void* from, int bytes) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes) : "memory");
}

// Copies 16 bytes or, without looking at `from`, writes zeros. It takes fewer instructions than a count does.
DUSK_DEVICE void copy_async_if(bool wanted, uint32_t to, const void* from) {
    asm volatile(
        "{\n.reg .pred p;\nsetp.eq.u32 p, %2, 0;\ncp.async.cg.shared.global.L2::128B [%0], [%1], 16, p;\n}" ::"r"(to),
        "l"(from), "r"(static_cast<uint32_t>(wanted))
        : "memory");
}

DUSK_DEVICE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int Pending>
DUSK_DEVICE void wait_for_copies() {
    asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

// Four 8 x 8 matrices. Lanes 8 i to 8 i + 7 give the addresses of matrix i's rows. In register i, lane l gets row l / 4
// at columns 2 (l % 4) and the next, of the matrix or of its transpose.
template <bool Transposed>
DUSK_DEVICE void load_matrices(uint32_t (&to)[4], uint32_t row) {
    if constexpr (Transposed)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                     : "r"(row)
                     : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                     : "r"(row)
                     : "memory");
}

#define DUSK_MMA(type)                                                                  \
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                 \
                 ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])           \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(near), "r"(far))

// sums (16 x 8) += a (16 x 16) * b (16 x 8). With k = 2 (l % 4) and the next, lane l holds a's rows l / 4 and l / 4 + 8
// at k, then both at k + 8; and b's column l / 4 at k (`near`) and at k + 8 (`far`).
template <Type T>
DUSK_DEVICE void mma(float* sums, const uint32_t (&a)[4], uint32_t near, uint32_t far) {
    if constexpr (T == Type::f16)
        DUSK_MMA("f16");
    else
        DUSK_MMA("bf16");
}

#undef DUSK_MMA

}  // namespace dusknet::cuda
