// From the words that name a source to its numbered and timed frames.
#pragma once
#include "video/decoder.h"
#include "video/raw.h"

namespace dusknet::video {

struct SourceSettings {
    std::vector<Origin> origins;  // one or two
    SampleLayout layout;
    std::optional<RawShape> raw, raw_second;
    std::optional<double> rate;  // replaces the source's own times
    std::optional<bool> drops;   // whether old frames give way to new; otherwise only a live source's do
    bool pairs_by_time = false;
    bool is_calibrated = false;  // for one size, which the frames must then keep
    Patience patience;

    bool may_drop() const { return drops.value_or(origins[0].may_be_live()); }
};

struct Source {
    std::unique_ptr<Stream> stream;
    std::vector<Path> files;  // all that it reads
};

Source open_source(const SourceSettings& settings);

}  // namespace dusknet::video
