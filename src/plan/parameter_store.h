#pragma once
#include <array>
#include <span>

#include "plan/plan.h"

namespace dusknet {

// A graph's flat arrays on a device. Plans for several batch or input sizes share one store.
class ParameterStore {
public:
    ParameterStore(Backend& backend, const Graph& graph, std::span<const float> weights);

    Backend& backend() const { return backend_; }
    bool has(Storage array) const { return arrays_[static_cast<int>(array)] != nullptr; }
    float* data(Storage array);  // on the device; zeros when first asked for
    void upload(Storage array, std::span<const float> values);
    Weights download(Storage array);

private:
    Backend& backend_;
    size_t count_;
    std::array<Memory, flat_array_count> arrays_;
};

}  // namespace dusknet
