// Files, cameras and network streams, decoded by ffmpeg.
#pragma once
#include "video/stream.h"

namespace dusknet::video {

// What a word on the command line stands for. A file of that name comes before any other meaning.
struct Origin {
    enum class Kind : uint8_t { file, pipe, camera, address };
    Kind kind;
    std::string text;  // as typed
    std::string name;  // for messages: without an address's password

    explicit Origin(const std::string& word);

    bool may_be_live() const { return kind == Kind::camera || kind == Kind::address; }
};

// Upright and at their own size. Grey keeps every bit, and anything else becomes 8-bit RGB. `track` counts from 0.
std::unique_ptr<Stream> open_decoder(const Origin& origin, int track, Patience patience);

}  // namespace dusknet::video
