// Two streams as one stream of pairs. docs/video.md gives the rules.
#pragma once
#include "video/stream.h"

namespace dusknet::video {

enum class Pairing : uint8_t {
    usual,      // by time, unless the stated rates differ, which is an error, or a stream has no clock
    by_time,    // from each one's start, whatever the rates, and even if both are live
    by_order,   // unless both are live
    one_clock,  // tracks of one file
};

std::unique_ptr<Stream> pair_up(std::unique_ptr<Stream> first, std::unique_ptr<Stream> second, Pairing pairing);

}  // namespace dusknet::video
