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
        both,      //
        second,    // a line with one file, and no partner, names the second
        optional,  // the second file gives distances if it is there
    };
    Need need = Need::first;
    Second second = Second::depth;
    bool second_is_stated = false;  // by second=, and not just by what the cfg reads
};

// Safe to use from several threads.
class FrameReader {
public:
    // With Distances::wanted, frames have `depth` whenever the files allow it, even if the network reads none.
    enum class Distances : uint8_t { unwanted, wanted };

    FrameReader(std::span<const InputSpec> inputs, FrameSettings settings, Distances distances = Distances::unwanted);

    const SampleLayout& layout() const { return layout_; }

    Frame read(const SampleFiles& files) const;

    // Colour that the network does not read would still guide the fill, so it is kept apart, for pictures and sizes.
    struct Shot {
        Frame frame;
        ColourImage unread_colour;

        const ColourImage& colour() const { return frame.colour.empty() ? unread_colour : frame.colour; }
        Frame::Size size() const {
            return colour().empty() ? frame.size() : Frame::Size{colour().width, colour().height};
        }
    };
    Shot read_shot(const SampleFiles& files) const;

private:
    Frame decode(const SampleFiles& files) const;
    void add_second(Frame& frame, const Raster& raster, const Path& path) const;

    FrameSettings settings_;
    struct {
        bool colour = false, depth = false, disparity = false, image = false;
    } network_reads_;
    SampleLayout layout_;
};

}  // namespace dusknet
