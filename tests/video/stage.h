#pragma once
#include <nlohmann/json.hpp>

#include "support/harness.h"

namespace dusknet::test {

// False, with a recorded skip, when the program is not installed.
bool has_program(const std::string& name);

// A model that finds white 7x7 squares in 64x48 frames, and 20 such frames as colour.raw (rgb24) and depth.raw (mm).
// In frame i, from 0, a square is centred on pixel (10 + 2i, 20) at 2001 + 50i mm, before a wall at 4 m.
struct Stage : Scratch {
    static constexpr int width = 64, height = 48, length = 20;

    Stage();

    // A bash script in which `demo ARGUMENTS` runs the model, `colour OUTPUT...` and `depth OUTPUT...` encode the
    // frames at 10 a second, and `await CONDITION...` waits until a command succeeds.
    Outcome run(const std::string& script) const;

    // WIDTH,HEIGHT,FRAMES of a video, by decoding it.
    std::string probe(const std::string& video) const;
};

// One for each line. The text must end with a whole one.
std::vector<nlohmann::json> parse_lines(const std::string& text);

// Checks that the frames are the stage's first `count`, in order, with one id and, if asked, their exact distances.
void check_walk(const Outcome& outcome, int count, bool has_depth);

}  // namespace dusknet::test
