// The one table of small networks behind the gradient check and each back end's parity with the reference.
#pragma once
#include <string>
#include <vector>

#include "graph/model.h"

namespace dusknet::test {

enum class For : uint8_t { all, cpu, gpu };

struct Case {
    std::string name;
    int batch;
    std::string cfg;       // for model_of
    For users = For::all;  // rows made to reach one back end's kernel are left out elsewhere
};

// The rows for all, and those for `users`. The variable DUSKNET_CASE keeps only the names that contain it.
std::vector<Case> cases(For users = For::all);

// Rows for the sections of YOLOv2, the later YOLOs and the classifiers.
std::vector<Case> dialect_cases();
// Rows that reach the CPU's and the GPU's special paths.
std::vector<Case> cpu_cases();
std::vector<Case> gpu_cases();

// Networks of random sections and shapes, with no loss, each named by its cfg. The variable DUSKNET_GRAPHS=N takes the
// first N instead, for a longer search.
std::vector<Case> random_cases(int count);

// A cfg with spaces for line ends: "[net] width=8 height=8 [conv] filters=4".
std::string cfg_text(std::string compact);
Model model_of(const std::string& compact);

// "[net] ...", followed by a convolution that keeps the shape, so that the next layer has a data gradient to compute.
std::string fed(int width, int height, int channels, const std::string& net_keys = "");

// Both streams, a pyramid, [acw] and two heads, at 32x24.
std::string two_stream_cfg(const std::string& net_keys = "");

// Random values everywhere, running statistics included.
Weights random_weights(const Graph& graph, uint64_t seed = 1);
std::vector<float> random_values(int64_t count, uint64_t seed);  // between -1 and 1

}  // namespace dusknet::test
