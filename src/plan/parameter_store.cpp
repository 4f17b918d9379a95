#include "plan/parameter_store.h"

#include <algorithm>

namespace dusknet {

ParameterStore::ParameterStore(Backend& backend, const Graph& graph, std::span<const float> weights)
    : backend_(backend), count_(graph.flat_size()) {
    upload(Storage::parameters, weights);
}

float* ParameterStore::data(Storage array) {
    Memory& memory = arrays_[static_cast<int>(array)];
    if (memory == nullptr) {
        const size_t bytes = std::max<size_t>(count_, Parameter::alignment) * sizeof(float);
        memory = backend_.allocate(bytes);
        if (array != Storage::parameters) backend_.clear(memory.get(), bytes);
    }
    return reinterpret_cast<float*>(memory.get());
}

void ParameterStore::upload(Storage array, std::span<const float> values) {
    if (!values.empty()) backend_.upload(data(array), values.data(), values.size_bytes());
}

Weights ParameterStore::download(Storage array) {
    Weights values(count_);
    if (!values.empty()) backend_.download(values.data(), data(array), count_ * sizeof(float));
    return values;
}

}  // namespace dusknet
