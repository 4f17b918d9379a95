// It names none of the engine's types, since the public C++ header uses some of the same names.
#pragma once
#include <cstdint>

#include "api/dusknet.hpp"
#include "support/harness.h"

namespace dusknet::test {

using Objects = std::vector<dusknet_object>;

// A folder with a small two-stream network of random weights, in the people model's place (cfg/people.cfg and so on),
// and one 80x60 scene: colour.png, depth.png in millimetres with some holes, right.png and disparity.png.
struct Studio : Scratch {
    // `second` replaces the keys of the network's second input.
    explicit Studio(const std::string& second = "source=depth encoding=hha");

    // Those of the scene's camera, on one thread, followed by `more`.
    static Settings settings(const Settings& more = {}, bool on_gpu = false);
    v1::Detector open(const Settings& more = {}, bool on_gpu = false) const;
    OwnedImage image(const char* name) const { return read_image(*this / name); }

    // What `detector test` finds in colour.png and that file, with these settings as flags.
    Objects program_finds(const std::string& second, const Settings& settings) const;
};

// An image's pixels in another layout, with `gap` bytes of 0xFF between rows and none after the last.
struct Relaid {
    Relaid(const dusknet_image& source, dusknet_format format, int gap = 0, bool bottom_up = false);

    std::vector<uint8_t> bytes;
    dusknet_image image;
};

// The largest difference between any two matching numbers. Infinity if the lists differ in any other way.
double difference(const Objects& a, const Objects& b);

// The text of the public Error that the function throws, or "no error".
std::string refusal(const std::function<void()>& work);

// A copy of a layout in the GPU's memory, which the pointer keeps.
std::shared_ptr<void> move_to_gpu(Relaid& pixels);

}  // namespace dusknet::test
