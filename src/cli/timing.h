#pragma once
#include <algorithm>
#include <chrono>
#include <vector>

namespace dusknet::cli {

double wall_milliseconds(const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double median_of(int runs, const auto& measure) {
    std::vector<double> values(runs);
    std::ranges::generate(values, measure);
    std::ranges::sort(values);
    return values[runs / 2];
}

}  // namespace dusknet::cli
