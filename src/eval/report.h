#pragma once
#include <span>
#include <string>

#include "eval/scores.h"

namespace dusknet {

// Darknet's lines, and one more with the miss rates.
std::string printed_scores(const Scores& scores, const ScoreRules& rules, std::span<const std::string> names);

std::string json_scores(const Scores& scores, const ScoreRules& rules, std::span<const std::string> names);

}  // namespace dusknet
