// Whether depth maps show what their colour images and labels do. docs/data.md describes the method.
#pragma once
#include <span>
#include <string>
#include <vector>

#include "math/box.h"
#include "plan/frame.h"

namespace dusknet {

// A pair at a small, fixed size.
struct Sketch {
    std::string name;
    Frame::Size size;
    Image<float> colour;    // logarithms, so that edges in the dark count too
    Image<float> nearness;  // inverse depth or disparity, or no_reading
    std::vector<Label> labels;
};

// Nothing unless the frame has colour and a map.
std::optional<Sketch> sketch_of(const Frame& frame, std::span<const Label> labels, std::string name);

// Each pair is compared with the others of its run, so the work grows with the square of this.
constexpr size_t longest_run = 48;

// What looks wrong in a run of neighbours in a list. Weak evidence gives nothing.
std::vector<std::string> find_misalignment(std::span<const Sketch> run);

}  // namespace dusknet
