#include "video/raw.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/error.h"
#include "core/text.h"
#include "video/process.h"

namespace dusknet::video {
namespace {

constexpr PixelFormat formats[] = {{"rgb24", 3, 8},     {"gray", 1, 8},       {"gray9le", 1, 9},
                                   {"gray10le", 1, 10}, {"gray12le", 1, 12},  {"gray14le", 1, 14},
                                   {"gray16le", 1, 16}, {"grayf32le", 1, 32}, {"bgr24", 3, 8}};

class RawStream final : public Stream {
public:
    RawStream(const Path& path, RawShape first, std::optional<RawShape> second, Patience patience)
        : name_(path == "-" ? "standard input" : path.string()),
          // Without O_NONBLOCK, opening a named pipe would wait for its writer, who may be opening the other one.
          file_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                            : ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)),
          first_(first),
          second_(second),
          patience_(patience) {
        if (file_.number() < 0) fail("{}: cannot open it: {}", name_, std::strerror(errno));
        ::fcntl(file_.number(), F_SETPIPE_SZ, pipe_bytes);
    }

    std::optional<Shot> next() override {
        Shot shot{.files = {name_}};
        received_ = 0;
        shot.first = read(first_);
        if (!shot.first) return {};
        shot.arrival = Clock::now();
        if (second_) {
            shot.files.second = name_ + " (second picture)";
            shot.second = read(*second_);
            if (!shot.second) return {};
        }
        ++frames_;
        return shot;
    }

private:
    std::optional<Raster> read(const RawShape& shape) {
        Raster raster = shape.make_raster();
        const auto deadline = patience_.deadline();
        for (std::span<std::byte> rest = bytes_of(raster); !rest.empty();) {
            pollfd request{.fd = file_.number(), .events = POLLIN};
            const bool is_ready = wait_for({&request, 1}, deadline);
            if (stop_requested()) return {};
            if (!is_ready) patience_.run_out(name_);
            const ssize_t count = ::read(file_.number(), rest.data(), rest.size());
            if (count < 0) fail("{}: cannot read it: {}", name_, std::strerror(errno));
            if (count == 0 && received_ == 0) return {};
            if (count == 0)
                fail("{}: ends {} bytes into frame {}; was it cut short, or is -raw's size or format wrong?", name_,
                     received_, frames_ + 1);
            received_ += count;
            rest = rest.subspan(count);
        }
        if (shape.format.name == "bgr24") {
            const std::span<std::byte> bytes = bytes_of(raster);
            for (size_t i = 0; i < bytes.size(); i += 3) std::swap(bytes[i], bytes[i + 2]);
        }
        return raster;
    }

    std::string name_;
    Descriptor file_;
    RawShape first_;
    std::optional<RawShape> second_;
    Patience patience_;
    int64_t frames_ = 0, received_ = 0;  // whole frames, and bytes of the next
};

}  // namespace

Raster RawShape::make_raster() const {
    if (format.bits == 8) return {Image<uint8_t>(width, height, format.channels)};
    if (format.bits == 32) return {Image<float>(width, height, format.channels), 1, false};
    return {Image<uint16_t>(width, height, format.channels), static_cast<float>((1 << format.bits) - 1)};
}

std::span<const PixelFormat> stored_formats() { return std::span(formats).first(std::size(formats) - 1); }

RawShape parse_raw_shape(std::string_view text, std::string_view usual_format, const std::string& place) {
    const size_t colon = text.find(':');
    const auto sides = split(text.substr(0, colon), "xX");
    const auto side = [&](size_t i) { return sides.size() == 2 ? parse_integer(sides[i]).value_or(0) : 0; };
    if (side(0) < 1 || side(1) < 1) fail("{}: \"{}\" is not a size such as 640x480 or 640x480:bgr24", place, text);
    check_image_size(place, side(0), side(1));
    const std::string_view name = colon == std::string_view::npos ? usual_format : text.substr(colon + 1);
    const auto* format = std::ranges::find(formats, name, &PixelFormat::name);
    if (format == std::end(formats))
        fail("{}: there is no pixel format \"{}\"; use rgb24, bgr24, gray, gray16le or grayf32le", place, name);
    return {side(0), side(1), *format};
}

std::span<std::byte> bytes_of(Raster& raster) {
    return std::visit([](auto& image) { return std::as_writable_bytes(std::span(image.pixels)); }, raster.samples);
}

void drop_tint(Raster& raster) {
    constexpr int strongest_tint = 8;
    if (!raster.is_eight_bit() || raster.channels() != 3) return;
    const ColourImage& colour = std::get<ColourImage>(raster.samples);
    Image<uint8_t> grey(colour.width, colour.height, 1);
    for (size_t i = 0; i < grey.pixels.size(); ++i) {
        const uint8_t* pixel = &colour.pixels[3 * i];
        if (std::max(std::abs(pixel[0] - pixel[1]), std::abs(pixel[2] - pixel[1])) > strongest_tint) return;
        grey.pixels[i] = pixel[1];
    }
    raster.samples = std::move(grey);
}

std::unique_ptr<Stream> open_raw(const Path& path, RawShape first, std::optional<RawShape> second, Patience patience) {
    return std::make_unique<RawStream>(path, first, second, patience);
}

}  // namespace dusknet::video
