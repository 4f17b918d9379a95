// Linked instead of the CUDA back end when the build has no nvcc.
#include "core/error.h"
#include "cuda/backend.h"

namespace dusknet::cuda {

std::optional<std::string> unavailable() { return "built without CUDA"; }

std::unique_ptr<Backend> open(const Options& /*options*/) {
    fail("this dusknet was built without CUDA; put nvcc on the PATH and run make again");
}

std::string sweep_tiles(Backend& /*backend*/, const std::vector<Step>& /*steps*/, int /*runs*/) {
    fail("only a GPU has tiles to sweep, and this dusknet was built without CUDA");
}

}  // namespace dusknet::cuda
