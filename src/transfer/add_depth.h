// Makes a two-stream detector out of a colour one.
#pragma once
#include "graph/model.h"
#include "transfer/account.h"

namespace dusknet {

struct TwoStreams {
    Model model;      // with the new cfg's text
    Weights weights;  // which give the colour model's outputs, whatever the depth
    Account account;
};

// Fails unless add_depth can take this model.
void require_colour_detector(const Model& model);

// A frozen colour model keeps every weight and its own heads, and new heads beside them read both streams.
// Its cfg gets a schedule for rendered scenes.
enum class Colour : uint8_t { learns, frozen };

// `origin` names the new cfg, and `weights_name` the old weights in the account.
TwoStreams add_depth(const Model& colour, const Weights& weights, const std::string& weights_name,
                     const std::string& origin, uint64_t seed, Colour mode = Colour::learns);

// Copies the depth stream of another two-stream detector, as far as the two are alike.
void start_depth_stream(TwoStreams& joined, const Model& donor, const Weights& weights,
                        const std::string& weights_name);

}  // namespace dusknet
