#pragma once
#include <string>

namespace dusknet::cuda {

// What kernels and tiles are chosen by. It is plain data, so the choice can be tested without a GPU.
struct Card {
    std::string name;
    int capability = 0;  // 80 for sm_80
    int multiprocessors = 0;
    int shared_bytes = 0;  // the most that one block may ask for

    bool has_tensor_cores() const { return capability >= 80; }  // those that take bf16 through mma.sync
    bool is_hopper() const { return capability == 90; }         // sm_90a code runs on no later card
};

}  // namespace dusknet::cuda
