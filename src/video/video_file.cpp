// Frames go to ffmpeg in IVF, a container of a few bytes that gives each its own time. So a source with a variable
// rate, or a live one with dropped frames, still plays at its true pace.
#include "video/video_file.h"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "io/drawing.h"
#include "video/yuv.h"

namespace dusknet::video {
namespace {

constexpr int ticks_a_second = 90000;
constexpr size_t packet_header_bytes = 12;

struct Format {
    std::string_view extension, codec, container;
};

// The encoder shares the cores with the network, and a fixed quantiser takes a third less time than rate control.
constexpr std::string_view h264 = "libx264 -preset ultrafast -qp 25";
// MP4's usual index comes last, and a full disk would leave nothing playable; fragments each carry their own.
constexpr Format formats[] = {{".mp4", h264, "mp4 -movflags +empty_moov+default_base_moof -frag_duration 1000000"},
                              {".mov", h264, "mov -movflags +empty_moov+default_base_moof -frag_duration 1000000"},
                              {".mkv", h264, "matroska"},
                              {".avi", h264, "avi"},
                              {".webm", "libvpx -deadline realtime -cpu-used 8 -crf 10 -b:v 8M", "webm"}};

const Format* format_of(const Path& path) {
    return std::ranges::find(formats, lower_case(path.extension().string()), &Format::extension);
}

std::vector<std::string> arguments_for(const Path& path, const VideoFile::Shape& shape) {
    const auto& [extension, codec, container] = *format_of(path);
    const std::string timing = extension == ".avi"
                                   ? fmt::format("-vsync cfr -r {}", shape.rate)
                                   : fmt::format("-vsync passthrough -enc_time_base 1:{}", ticks_a_second);
    // ffmpeg judges the usual rate, which the last frame's length needs, from the first few frames.
    // x264 is told it, since a wild guess would mark the video as beyond what most players can decode.
    const std::string line = fmt::format(
        "-loglevel error -xerror -y -probesize 1G -fpsprobesize 4 -f ivf -i pipe:0 -vf setsar={}:max=1000 "
        "-colorspace smpte170m -color_range tv -x264-params fps={} {} -c:v {} -f {}",
        shape.pixel_aspect, shape.rate, timing, codec, container);
    const auto pieces = split(line, " ");
    std::vector<std::string> words(pieces.begin(), pieces.end());
    words.push_back("file:" + path.string());
    return words;
}

// Little-endian. Gives the place after it.
uint8_t* put(uint8_t* place, uint64_t value, int bytes) {
    for (int i = 0; i < bytes; ++i) *place++ = static_cast<uint8_t>(value >> 8 * i);
    return place;
}

// Centred, with its shape kept.
ColourImage fitted(const ColourImage& picture, int width, int height) {
    const double scale = std::min(double(width) / picture.width, double(height) / picture.height);
    const auto scaled = [&](int side) { return std::max(static_cast<int>(std::lround(side * scale)), 1); };
    const ColourImage piece = resized(picture, scaled(picture.width), scaled(picture.height));
    ColourImage canvas(width, height, 3);
    paste(canvas, {(width - piece.width) / 2, (height - piece.height) / 2}, piece);
    return canvas;
}

}  // namespace

bool VideoFile::suits(const Path& path) { return format_of(path) != std::end(formats); }

VideoFile::VideoFile(Path path, Shape shape)
    : path_(std::move(path)),
      shape_(shape),
      packet_(packet_header_bytes + yuv_bytes(shape.width, shape.height)),
      log_(::memfd_create("ffmpeg's errors", MFD_CLOEXEC)),
      ffmpeg_(arguments_for(path_, shape),
              {.input = frames_.reader.number(), .log = log_.number(), .ignores_terminal = true}) {
    frames_.reader = Descriptor();
    uint8_t header[32] = {'D', 'K', 'I', 'F', 0, 0, sizeof header, 0, 'I', '4', '2', '0'};
    put(put(put(put(header + 12, even(shape.width), 2), even(shape.height), 2), ticks_a_second, 4), 1, 4);
    send(header);
}

VideoFile::~VideoFile() { close(); }

void VideoFile::write(const ColourImage& picture, double time) {
    if (picture.width != shape_.width || picture.height != shape_.height)
        return write(fitted(picture, shape_.width, shape_.height), time);
    last_tick_ = std::max<int64_t>(std::llround(time * ticks_a_second), last_tick_ + 1);
    const auto planes = std::span(packet_).subspan(packet_header_bytes);
    put(put(packet_.data(), planes.size(), 4), last_tick_, 8);
    convert_to_yuv(picture, planes);
    send(packet_);
}

void VideoFile::send(std::span<const uint8_t> bytes) {
    if (write_all(frames_.writer, std::as_bytes(bytes)) == bytes.size()) return;
    finish();
    fail("{}: cannot write it: ffmpeg was stopped", path_.string());
}

bool VideoFile::close() {
    if (frames_.writer.number() < 0) return true;
    frames_.writer = Descriptor();
    return ffmpeg_.wait();
}

void VideoFile::finish() {
    const bool succeeded = close();
    const std::string log = read_file(fmt::format("/proc/self/fd/{}", log_.number()));
    if (!succeeded || !log.empty())
        fail("{}: cannot write it (ffmpeg: {})", path_.string(), log.empty() ? "stopped" : split(log, "\n")[0]);
}

}  // namespace dusknet::video
