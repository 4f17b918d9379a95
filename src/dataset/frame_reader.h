// From a sample's files to the Frame that a network reads.
#pragma once
#include <span>

#include "dataset/data_file.h"
#include "dataset/data_set.h"
#include "graph/input.h"

namespace dusknet {

// Which files a sample has.
struct SampleLayout {
    enum class Need : uint8_t {
        first,     // the second file is not read
        both,      // but one file will do if its alpha channel holds the map
        second,    // a line with one file, and no partner, names the second
        optional,  // the second file gives distances if it is there
    };
    Need need = Need::first;
    Second second = Second::depth;
    bool second_is_stated = false;  // by second=, and not just by what the cfg reads
};

class Backend;
class Cameras;

// Safe to use from several threads.
class FrameReader {
public:
    // With Distances::wanted, frames have `depth` whenever the files allow it, even if the network reads none.
    enum class Distances : uint8_t { unwanted, wanted };

    // Stereo pairs are matched on `backend`, or without one on the CPU.
    FrameReader(std::span<const InputSpec> inputs, FrameSettings settings, Distances distances = Distances::unwanted,
                Backend* backend = nullptr);

    const SampleLayout& layout() const { return layout_; }

    // A colour file is kept even if the network reads none, since boxes and the camera count in its pixels.
    Frame read(const SampleFiles& files) const;
    // For pictures that are already decoded. `files` names them in messages, and says whether there is a second.
    Frame read(Raster first, Raster second, const SampleFiles& files) const;

private:
    Frame interpret(Raster first, Raster second, const SampleFiles& files) const;
    void add_second(Frame& frame, const Raster& raster, const Path& path) const;
    void supply_maps(Frame& frame, const SampleFiles& files) const;

    FrameSettings settings_;
    std::shared_ptr<const Cameras> cameras_;
    Distances distances_;
    struct {
        bool colour = false, depth = false, disparity = false, image = false;
    } network_reads_;
    bool reads_only_grey_ = false;  // so that a JPEG is decoded as Darknet does for such a network
    SampleLayout layout_;
};

}  // namespace dusknet
