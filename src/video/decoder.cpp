// ffmpeg writes bare pixels to one pipe. Just before each frame, its showinfo filter logs that frame's size, format and
// time to another. So one process and one connection serve a source whose size or rate may change at any frame.
#include "video/decoder.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <deque>

#include "core/error.h"
#include "core/text.h"
#include "video/process.h"
#include "video/raw.h"

namespace dusknet::video {
namespace {

namespace fs = std::filesystem;
using Kind = Origin::Kind;

bool is_address(std::string_view word) {
    constexpr std::string_view schemes[] = {"rtsp",  "rtsps", "rtmp", "rtmps", "http",
                                            "https", "tcp",   "udp",  "rtp",   "srt"};
    const size_t end = word.find("://");
    return end != std::string_view::npos && std::ranges::count(schemes, word.substr(0, end)) > 0;
}

std::string without_password(std::string address) {
    const size_t host = address.find("://") + 3, at = address.rfind('@', address.find('/', host));
    return at == std::string::npos ? address : address.erase(host, at + 1 - host);
}

// The prefix keeps ffmpeg from reading a name as an option or as another protocol.
std::string url_of(const Origin& origin) {
    if (origin.text == "-") return "pipe:0";
    return origin.kind == Kind::file || origin.kind == Kind::pipe ? "file:" + origin.text : origin.text;
}

std::vector<std::string> arguments_for(const Origin& origin, int track) {
    std::vector<std::string> words{"-loglevel", "repeat+level+info"};
    const auto add = [&](std::initializer_list<std::string> more) { words.insert(words.end(), more); };
    // Each of a decoder's frame threads holds back a frame, and the search for streams takes 5 s unless it is told.
    if (origin.may_be_live()) add({"-thread_type", "slice", "-analyzeduration", "1000000"});
    if (origin.kind == Kind::camera) add({"-f", "v4l2"});
    if (origin.kind == Kind::address && origin.text.starts_with("rtsp:")) add({"-rtsp_flags", "prefer_tcp"});
    std::string formats;
    for (const PixelFormat& format : stored_formats()) formats.append(formats.empty() ? "" : "|").append(format.name);
    add({"-i", url_of(origin), "-map", fmt::format("0:V:{}", track)});
    add({"-vf", fmt::format("format={},settb=1/1000000,showinfo=checksum=0", formats)});
    add({"-vsync", "passthrough", "-autoscale", "0", "-enc_time_base", "1:1000000", "-threads", "1"});
    add({"-avioflags", "direct", "-flush_packets", "1", "-f", "rawvideo", "pipe:1"});
    return words;
}

// The word after `key`, or nothing.
std::string_view field(std::string_view line, std::string_view key) {
    const size_t at = line.find(key);
    if (at == std::string_view::npos) return {};
    line = trim(line.substr(at + key.size()));
    return line.substr(0, line.find(' '));
}

// "30000/1001". Gives 0 if it is unknown.
double fraction(std::string_view text) {
    const auto parts = split(text, "/");
    const double below = parts.size() == 2 ? parse_number(parts[1]).value_or(0) : 0;
    return below > 0 ? parse_number(parts[0]).value_or(0) / below : 0;
}

class Decoder final : public Stream {
public:
    Decoder(const Origin& origin, int track, Patience patience)
        : origin_(origin),
          track_(track),
          name_(track == 0 ? origin.name : fmt::format("{} (track {})", origin.name, track + 1)),
          patience_(patience),
          is_live_(origin.may_be_live()),
          ffmpeg_(arguments_for(origin, track), {.output = pixels_.writer.number(), .log = log_.writer.number()}) {
        pixels_.writer = Descriptor();
        log_.writer = Descriptor();
    }

    std::optional<Shot> next() override {
        const auto deadline = patience_.deadline();
        std::span<std::byte> rest;
        std::optional<Shot> shot;
        while (!shot || !rest.empty()) {
            if (!shot && !announced_.empty()) {
                shot = begin_shot(announced_.front());
                announced_.pop_front();
                rest = bytes_of(*shot->first);
            }
            const int pixels = shot ? pixels_.reader.number() : -1;
            if (pixels < 0 && log_.reader.number() < 0) return finish();
            std::array<pollfd, 2> requests{{{log_.reader.number(), POLLIN}, {pixels, POLLIN}}};
            wait_for(requests, deadline);
            if (stop_requested()) return {};
            if (requests[0].revents != 0) read_log();
            if (requests[1].revents != 0) {
                const ssize_t count = ::read(pixels, rest.data(), rest.size());
                if (count <= 0) pixels_.reader = Descriptor();
                rest = rest.subspan(std::max<ssize_t>(count, 0));
            } else if (requests[0].revents == 0) {
                patience_.run_out(name_);
            }
        }
        ++frames_;
        return shot;
    }

private:
    Shot begin_shot(std::string_view line) const {
        Shot shot{.files = {name_}, .rate = rate_, .is_live = is_live_};
        shot.first = parse_raw_shape(field(line, " s:"), field(line, " fmt:"), name_).make_raster();
        if (const double aspect = fraction(field(line, " sar:")); aspect > 0) shot.pixel_aspect = aspect;
        if (const auto microseconds = parse_number(field(line, " pts:")); microseconds && has_clock_)
            shot.stamp = *microseconds / 1e6;
        return shot;
    }

    void read_log() {
        char block[1 << 14];
        const ssize_t count = ::read(log_.reader.number(), block, sizeof block);
        if (count <= 0) log_.reader = Descriptor();
        unfinished_.append(block, std::max<ssize_t>(count, 0));
        const size_t complete = unfinished_.rfind('\n') + 1;
        for (const std::string_view line : split(std::string_view(unfinished_).substr(0, complete), "\n")) note(line);
        unfinished_.erase(0, complete);
    }

    void note(std::string_view line) {
        if (line.starts_with("[Parsed_showinfo")) {
            if (line.find("] [info] n:") != std::string_view::npos) announced_.emplace_back(line);
            if (line.find("] [info] config in") != std::string_view::npos) rate_ = fraction(field(line, "frame_rate:"));
        } else if (line.starts_with("[info] Input #0,")) {
            // These hold no times, so ffmpeg makes some up.
            constexpr std::string_view bare[] = {"h264,", "hevc,", "mjpeg,", "mpjpeg,"};
            const std::string_view container = field(line, "#0,");
            has_clock_ = std::ranges::count(bare, container) == 0 && !container.ends_with("_pipe,");
        } else if (line.starts_with("[info]   Duration:")) {
            const std::string_view duration = field(line, "Duration:");
            if (origin_.text.starts_with("http") && duration != "N/A," && duration != "00:00:00.00,") is_live_ = false;
        } else if (line.find("monotonically increasing dts") == std::string_view::npos) {  // of no use to bare pixels
            for (const std::string_view level : {"[error] ", "[fatal] "})
                if (const size_t at = line.find(level); at != std::string_view::npos)
                    note_error(std::string(line.substr(at + level.size())));
        }
    }

    // The first error of a file is the cause of the rest. A live source has harmless ones until its first key frame.
    void note_error(std::string text) {
        const std::string url = url_of(origin_);
        if (text.starts_with(url + ": ")) text.erase(0, url.size() + 2);
        if (const size_t at = text.find(url); at != std::string::npos) text.replace(at, url.size(), origin_.name);
        if (text.find("matches no streams") != std::string::npos)
            fail("{}: has no {}video track", origin_.name, track_ > 0 ? "second " : "");
        if (error_.empty() || is_live_) error_ = text;
    }

    std::optional<Shot> finish() {
        const bool succeeded = ffmpeg_.wait();
        const std::string reason = error_.empty() ? "" : fmt::format(" (ffmpeg: {})", error_);
        if (frames_ == 0 && (!succeeded || !error_.empty()))
            fail("{}: cannot be read as a video{}{}", name_, reason,
                 origin_.kind == Kind::pipe ? "; bare pixels need -raw" : "");
        if (!succeeded) fail("{}: broke off after {} frames{}", name_, frames_, reason);
        if (!is_live_ && !error_.empty())
            fail("{}: is damaged or cut short; {} frames could be decoded{}", name_, frames_, reason);
        if (is_live_) fmt::print(stderr, "{}: the stream ended{}\n", name_, reason);
        return {};
    }

    Origin origin_;
    int track_;
    std::string name_;
    Patience patience_;
    bool is_live_, has_clock_ = true;
    double rate_ = 0;
    int64_t frames_ = 0;
    std::string unfinished_, error_;     // the log after its last line break, and its most telling error
    std::deque<std::string> announced_;  // showinfo's lines for frames that are still in the pipe
    Pipe pixels_, log_;
    Ffmpeg ffmpeg_;
};

}  // namespace

Origin::Origin(const std::string& word) : kind(Kind::pipe), text(word), name(word == "-" ? "standard input" : word) {
    if (word == "-") return;
    std::error_code error;
    const fs::file_status status = fs::status(word, error);
    if (fs::exists(status)) {
        if (fs::is_regular_file(status) || fs::is_directory(status)) kind = Kind::file;
        if (fs::is_character_file(status)) kind = Kind::camera;
    } else if (is_address(word)) {
        kind = Kind::address;
        name = without_password(word);
    } else if (word.starts_with("/dev/video")) {
        fail("{}: there is no such camera; name a video, or another camera with -c N", word);
    } else {
        fail("{}: {}{}", word, error.message(),
             word.find('%') != std::string::npos ? "; for numbered frames, name their folder" : "");
    }
}

std::unique_ptr<Stream> open_decoder(const Origin& origin, int track, Patience patience) {
    return std::make_unique<Decoder>(origin, track, patience);
}

}  // namespace dusknet::video
