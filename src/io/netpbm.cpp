// PGM and PPM (binary or text) and PFM. stb_image reads their 16-bit samples in the wrong byte order.
#include <algorithm>
#include <bit>

#include "core/error.h"
#include "core/text.h"
#include "io/raster.h"

namespace dusknet {
namespace {

class Reader {
public:
    Reader(std::string_view bytes, const Path& path) : rest_(bytes), path_(path) {}

    double number() {
        constexpr std::string_view blanks = " \t\r\n";
        for (skip_to(rest_.find_first_not_of(blanks)); rest_.starts_with('#'); skip_to(rest_.find_first_not_of(blanks)))
            skip_to(rest_.find('\n'));
        require(1);
        const std::string_view word = rest_.substr(0, rest_.find_first_of(blanks));
        skip_to(word.size());
        const auto value = parse_number(word);
        if (!value) damaged();
        return *value;
    }

    int whole_number(int most) {
        const double value = number();
        if (value < 0 || value > most || value != static_cast<int>(value)) damaged();
        return static_cast<int>(value);
    }

    // Binary samples follow the header after one blank, which Windows programs may write as CR LF.
    const uint8_t* binary(size_t size) {
        skip_to(rest_.starts_with("\r\n") && rest_.size() == size + 2 ? 2 : 1);
        require(size);
        return reinterpret_cast<const uint8_t*>(rest_.data());
    }

    void require(size_t size) const {
        if (rest_.size() < size) fail("{}: the image is truncated; copy the file again", path_.string());
    }
    [[noreturn]] void damaged() const { fail("{}: the image is damaged (a number is wrong)", path_.string()); }

private:
    void skip_to(size_t position) { rest_.remove_prefix(std::min(position, rest_.size())); }

    std::string_view rest_;
    const Path& path_;
};

uint32_t read_word(const uint8_t* bytes, size_t size, bool big_endian) {
    uint32_t word = 0;
    for (size_t i = 0; i < size; ++i) word = word << 8 | bytes[big_endian ? i : size - 1 - i];
    return word;
}

// The sign of the header's last number gives the byte order; its size means nothing in real files.
Image<float> read_floats(Reader& reader, int width, int height, int channels) {
    const bool big_endian = reader.number() > 0;
    const uint8_t* bytes = reader.binary(sizeof(float) * width * height * channels);
    Image<float> image(width, height, channels);
    for (int y = height - 1; y >= 0; --y)
        for (int i = 0; i < width * channels; ++i, bytes += sizeof(float))
            image.at(0, y)[i] = std::bit_cast<float>(read_word(bytes, sizeof(float), big_endian));
    return image;
}

template <class T>
Image<T> read_integers(Reader& reader, bool is_text, int width, int height, int channels, int most) {
    const size_t count = size_t(width) * height * channels;
    reader.require(count);
    const uint8_t* bytes = is_text ? nullptr : reader.binary(count * sizeof(T));
    Image<T> image(width, height, channels);
    for (size_t i = 0; i < count; ++i)
        image.pixels[i] = is_text ? reader.whole_number(most) : read_word(bytes + i * sizeof(T), sizeof(T), true);
    return image;
}

}  // namespace

Raster decode_netpbm(std::string_view bytes, const Path& path) {
    const char kind = bytes[1];
    const int channels = kind == '3' || kind == '6' || kind == 'F' ? 3 : 1;
    Reader reader(bytes.substr(2), path);
    const int width = reader.whole_number(INT32_MAX), height = reader.whole_number(INT32_MAX);
    check_image_size(path, width, height);
    if (kind == 'f' || kind == 'F') return {read_floats(reader, width, height, channels), 1, false};

    const int most = reader.whole_number(65535);
    if (most == 0) reader.damaged();
    const bool is_text = kind == '2' || kind == '3';
    if (most > 255) return {read_integers<uint16_t>(reader, is_text, width, height, channels, most), float(most)};
    return {read_integers<uint8_t>(reader, is_text, width, height, channels, most), float(most)};
}

}  // namespace dusknet
