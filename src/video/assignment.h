#pragma once
#include <vector>

namespace dusknet::video {

// gains[row][column] is what pairing the two is worth. Gives each row's column, or -1, so that the total is greatest.
// Pairs that are worth nothing or less are not made.
std::vector<int> best_assignment(const std::vector<std::vector<float>>& gains);

}  // namespace dusknet::video
