#pragma once
#include <span>
#include <string>

#include "eval/kitti.h"
#include "eval/scores.h"

namespace dusknet {

// Darknet's lines, and one more with the miss rates.
std::string printed_scores(const Scores& scores, const ScoreRules& rules, std::span<const std::string> names);

// A table, or nothing if there are no scores.
std::string printed_scores(std::span<const KittiScore> kitti);

std::string json_scores(const Scores& scores, const ScoreRules& rules, std::span<const std::string> names,
                        std::span<const KittiScore> kitti);

}  // namespace dusknet
