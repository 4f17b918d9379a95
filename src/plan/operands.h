// What each step reads and writes. Binding, fusion, ordering, placement and printing all go by this one list.
#pragma once
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/steps.h"

namespace dusknet {

enum class Access : uint8_t { read, write, update };

struct Operand {
    std::string_view name;
    View view;
    Access access;
};

// Those that are present, each once.
std::vector<Operand> operands(const Work& work);

// Calls change(view) on every view that is present.
void change_views(Work& work, const std::function<void(View&)>& change);

std::string_view name_of(const Work& work);

struct Cost {
    double flop = 0, bytes = 0;
};

// A convolution's arithmetic, and the bytes that the step must move at least once. Kernels count in the maps' type.
Cost cost_of(const Work& work);

}  // namespace dusknet
