#pragma once
#include <string>

namespace dusknet::cuda {

// What kernels and tiles are chosen by. It is plain data, so the choice can be tested without a GPU.
struct Card {
    std::string name;
    int capability = 0;  // 80 for sm_80
    int multiprocessors = 0;
    int shared_bytes = 0;  // the most that one block may ask for
    int cache_bytes = 0;   // L2

    bool has_tensor_cores() const { return capability >= 80; }  // those that take bf16 through mma.sync
    bool is_hopper() const { return capability == 90; }         // sm_90a code runs on no later card

    // Multiply-adds of one multiprocessor. GeForce cards sum in f32 at a quarter of an A100's rate.
    int f32_products_per_cycle() const { return capability <= 80 ? 64 : 128; }
    int mma_sync_products_per_cycle() const { return capability % 10 == 0 && capability < 120 ? 1024 : 256; }
    int tensor_products_per_cycle() const { return is_hopper() ? 2048 : mma_sync_products_per_cycle(); }
};

}  // namespace dusknet::cuda
