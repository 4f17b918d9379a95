// Pictures in order, from ffmpeg, a pipe, a folder or two of those.
#pragma once
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dataset/list.h"
#include "io/raster.h"
#include "video/stop.h"

namespace dusknet::video {

// One moment of a source: a picture or a pair, as stored.
struct Shot {
    SampleFiles files;                    // for messages, and for read_rasters()
    std::optional<Raster> first, second;  // a list's files are not read until they are wanted
    std::string filename;                 // for a list's frames
    std::string problem;                  // if not empty, the frame is no use, and this says why

    std::optional<double> stamp;  // seconds on the source's own clock, if it has one
    double rate = 0;              // the frames a second that the source states, if it does
    float pixel_aspect = 1;
    bool is_live = false;  // it comes when it is filmed, and cannot be asked to wait
    Clock::time_point arrival = Clock::now();

    // open_source() sets these.
    int64_t number = 0;  // from 1, counting dropped frames too
    double time = 0;     // seconds since the first frame; always rising
    bool time_is_known = false;
    bool may_be_dropped = false;

    void read_rasters();
};

class Stream {
public:
    virtual ~Stream() = default;

    // Nothing at the end, or once a stop is asked for. A source that fails or stalls is an error.
    virtual std::optional<Shot> next() = 0;
};

// How long a source may stay silent.
struct Patience {
    double seconds = 0;  // 0 is for ever

    std::optional<Clock::time_point> deadline() const;
    [[noreturn]] void run_out(const std::string& name) const;
};

inline double seconds_between(Clock::time_point earlier, Clock::time_point later) {
    return std::chrono::duration<double>(later - earlier).count();
}

inline Clock::time_point after(Clock::time_point start, double seconds) {
    return start + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

// The frames of a folder or a list, timed by their names if those are time stamps.
std::unique_ptr<Stream> open_listing(Listing listing);

}  // namespace dusknet::video
