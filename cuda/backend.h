// The only CUDA header that the rest of the program includes. It needs none of the toolkit's.
#pragma once
#include <memory>
#include <optional>
#include <string>

#include "cuda/convolution/tiles.h"
#include "plan/backend.h"

namespace dusknet::cuda {

struct Options {
    int device = 0;
    std::optional<Type> precision;  // for both inference and training; by default fp16 and bf16 where the card has them
    bool mma_sync_only = false;     // leave out the Hopper main loop
    std::optional<Tile> tile;       // used wherever it can be, for tests and for the sweep
};

// Why no GPU can be used, or nothing if one can.
std::optional<std::string> unavailable();

std::unique_ptr<Backend> open(const Options& options);

// A table of each distinct convolution's time in its chosen tile and in the fastest. The steps must be bound to memory
// of `backend`, and run `runs` times for each tile. Throws if that is not a GPU's.
std::string sweep_tiles(Backend& backend, const std::vector<Step>& steps, int runs);

}  // namespace dusknet::cuda
