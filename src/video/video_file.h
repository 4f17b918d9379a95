// A video that ffmpeg encodes as its frames come. Whatever of it reached the disk can be played.
#pragma once
#include <optional>

#include "core/file.h"
#include "core/image.h"
#include "video/process.h"

namespace dusknet::video {

class VideoFile {
public:
    // Whether the name ends like that of a format that can be written.
    static bool suits(const Path& path);

    struct Shape {
        int width, height;
        float pixel_aspect;
        double rate;  // the usual one; only AVI holds its frames to it
    };
    VideoFile(Path path, Shape shape);  // the path must suit
    VideoFile(const VideoFile&) = delete;
    VideoFile& operator=(const VideoFile&) = delete;
    ~VideoFile();  // finishes it, if need be

    // A picture of another size is scaled to fit.
    void write(const ColourImage& picture, double time);
    void finish();

private:
    void send(std::span<const uint8_t> bytes);
    bool close();

    Path path_;
    Shape shape_;
    std::vector<uint8_t> packet_;
    int64_t last_tick_ = -1;
    Pipe frames_;
    Descriptor log_;
    Ffmpeg ffmpeg_;
};

}  // namespace dusknet::video
