#pragma once
#include "support/harness.h"

namespace dusknet::test {

// a.cfg and a.weights, a model that always sees class 0 in the middle half of the image, with a score of 0.75 * 0.8;
// and set/, three 80x60 pairs that have something there at 1, 2 and 3 m, before a wall at 5 m.
struct Seer : Scratch {
    explicit Seer(const std::string& inputs = "[input] source=depth encoding=linear channels=3");

    // detector VERB set/a.data a.cfg a.weights MORE
    Outcome run(const std::string& verb, const std::vector<std::string>& more, std::string_view input = "") const;
    Outcome shell(const std::string& script) const { return run_shell(path(), script); }
    std::vector<double> distances() const;  // of each frame's first object in r.json
};

}  // namespace dusknet::test
