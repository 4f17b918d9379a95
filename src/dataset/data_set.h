#pragma once
#include <functional>
#include <vector>

#include "core/file.h"
#include "math/box.h"
#include "plan/frame.h"

namespace dusknet {

struct SampleFiles {
    Path first, second;  // `second` is empty when the network reads one file
};

struct Sample {
    SampleFiles files;
    std::vector<Label> labels;
    std::vector<Label> difficult, crowds;  // not trained on, and neither hits nor misses
    std::optional<Frame::Size> size;       // of the image once it has been read, or as its labels say
};

// One list of a .data file, with its labels.
struct DataSet {
    std::vector<Sample> samples;
    std::function<Frame(const SampleFiles&)> read;  // safe to call from several threads
    std::optional<int>
        rendered_class;  // if set, training draws new scenes without end, and gives their people this class
};

}  // namespace dusknet
