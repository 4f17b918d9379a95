// Adds layers to a cfg's text, and leaves the rest as its author wrote it.
#pragma once
#include <map>
#include <string>
#include <vector>

namespace dusknet {

struct Insertion {
    std::string text;  // whole sections, which refer to others by name or by their final numbers
    int layers = 0;
};

// By the layer that each goes in front of, or by the number of layers for the end.
using Insertions = std::map<int, Insertion>;

// The number that a layer has afterwards.
int shifted(int layer, const Insertions& insertions);

// Numbers in layers=, from= and other such keys are changed so that they mean the same layers.
std::string insert_layers(const std::string& cfg, const Insertions& insertions);

// Values by key. An empty one removes its key.
using Settings = std::vector<std::pair<std::string, std::string>>;

// By layer, with -1 for [net]. They go under the heading, in place of any lines with those keys.
std::string set_keys(const std::string& cfg, const std::map<int, Settings>& settings);

// A layer's lines under its heading, without comments or blank ones.
std::string keys_of(const std::string& cfg, int layer);

}  // namespace dusknet
