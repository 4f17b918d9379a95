#include "api/devices.h"

#include "core/parallel.h"
#include "cpu/backend.h"
#include "cuda/backend.h"

namespace dusknet {

void apply_thread_flags(Section& flags) {
    if (flags.has("threads")) set_thread_count(flags.integer("threads", {.min = 1, .max = 1024}));
}

uint64_t read_seed(Section& flags) { return flags.integer("seed", {.fallback = 0, .min = 0}); }

std::unique_ptr<Backend> open_quietly(Section& flags, std::optional<int> gpu, int usual_gpu) {
    apply_thread_flags(flags);
    const auto precision = flags.choice<std::optional<Type>>(
        "precision", {}, {{"fp32", Type::f32}, {"fp16", Type::f16}, {"bf16", Type::bf16}});
    const int device = gpu.value_or(flags.integer("i", {.fallback = usual_gpu, .min = -1}));  // -1 is Darknet's -nogpu
    if (!flags.flag("nogpu") && device >= 0) {
        const auto obstacle = cuda::unavailable();
        if (!obstacle) return cuda::open({device, precision, flags.flag("mma_sync")});
        // Scripts pass -i 0 by habit, and the program says which device it took. The library's gpu= is a demand.
        if (gpu || flags.has("gpu") || (device > 0 && flags.has("i")))
            fail("cannot use GPU {}: {}; leave out the choice of GPU to use the CPU", device, *obstacle);
    }
    if (precision.value_or(Type::f32) != Type::f32)
        flags.reject("precision", "the CPU computes in fp32 only; leave out the flag");
    return cpu::open();
}

}  // namespace dusknet
