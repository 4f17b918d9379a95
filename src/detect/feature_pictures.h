// Layers' maps and gates, drawn for people to look at.
#pragma once
#include "detect/features.h"

namespace dusknet {

struct NamedMap {
    std::string name;
    const Image<float>* map;
    bool is_input = false;  // and so a picture already
};

// One tile for each map: its strength, the root mean square of its channels.
ColourImage draw_overview(std::span<const NamedMap> maps, const std::string& title);

// The inputs, the map's strength, and then a tile for each of the `most` channels that vary most.
ColourImage draw_channels(const NamedMap& layer, std::span<const NamedMap> inputs, int most, const std::string& title);

struct NamedGates {
    std::string name;
    GatedJoin join;
    std::vector<float> gates;
};

// For each join, the streams' shares as a bar, and every gate beside it.
ColourImage draw_gates(std::span<const NamedGates> joins, const std::string& title);

const char* stream_name(Source source);

}  // namespace dusknet
