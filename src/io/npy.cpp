#include "io/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/host_device.h"
#include "core/text.h"

namespace dusknet {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr size_t most_axes = 64;  // as in NumPy

using Decode = float (*)(const char* bytes, bool big_endian);

template <class T>
float decode(const char* bytes, bool big_endian) {
    char ordered[sizeof(T)];
    std::memcpy(ordered, bytes, sizeof(T));
    if (big_endian) std::ranges::reverse(ordered);
    T value;
    std::memcpy(&value, ordered, sizeof(T));
    return static_cast<float>(value);
}

constexpr std::pair<std::string_view, Decode> decoders[] = {
    {"f2", decode<_Float16>}, {"f4", decode<float>},    {"f8", decode<double>},   {"u1", decode<uint8_t>},
    {"u2", decode<uint16_t>}, {"u4", decode<uint32_t>}, {"u8", decode<uint64_t>}, {"i1", decode<int8_t>},
    {"i2", decode<int16_t>},  {"i4", decode<int32_t>},  {"i8", decode<int64_t>},  {"b1", decode<uint8_t>}};

// The header is a Python dict. Gives the text of one value, between the first of `opening` and the next of `closing`.
std::string_view field(std::string_view header, std::string_view key, const char* opening, const char* closing,
                       const std::string& origin) {
    const size_t colon = header.find(':', header.find(key));
    const size_t start = header.find_first_of(opening, colon);
    const size_t end = start == std::string_view::npos ? start : header.find_first_of(closing, start + 1);
    if (end == std::string_view::npos)
        fail("{}: its .npy header has no {}; save it again with numpy.save", origin, key);
    return trim(header.substr(start + 1, end - start - 1));
}

std::vector<float> to_c_order(const std::vector<float>& values, const std::vector<int64_t>& shape) {
    std::vector<float> ordered(values.size());
    for (size_t from = 0; from < values.size(); ++from) {
        size_t to = 0, rest = from;
        for (const int64_t side : shape) {
            to = to * side + rest % side;
            rest /= side;
        }
        ordered[to] = values[from];
    }
    return ordered;
}

}  // namespace

NpyArray parse_npy(std::string_view bytes, const std::string& origin) {
    if (!bytes.starts_with(magic) || bytes.size() < 12)
        fail("{}: is not a .npy file; save one array with numpy.save", origin);
    const size_t length_bytes = bytes[6] == 1 ? 2 : 4;
    uint32_t header_length = 0;
    std::memcpy(&header_length, &bytes[8], length_bytes);
    bytes.remove_prefix(8 + length_bytes);
    if (header_length > bytes.size()) fail("{}: is truncated inside its header; copy or save it again", origin);
    const std::string_view header = bytes.substr(0, header_length), data = bytes.substr(header_length);

    const std::string_view type = field(header, "descr", "'\"", "'\"", origin);
    const auto* decoder =
        std::ranges::find_if(decoders, [&](const auto& it) { return type.size() == 3 && type.ends_with(it.first); });
    if (decoder == std::end(decoders))
        fail("{}: holds \"{:.20}\" items, not plain numbers; save it as float32", origin, type);
    const size_t width = type[2] - '0';
    NpyArray array{.is_integer = type[1] != 'f', .bits = static_cast<int>(8 * width)};

    double count = 1;
    for (const std::string_view text : split(field(header, "shape", "(", ")", origin), ",L")) {
        const auto side = parse_integer(text);
        if (!side || *side < 0 || array.shape.size() == most_axes)
            fail("{}: its .npy header has a damaged shape; save it again with numpy.save", origin);
        array.shape.push_back(*side);
        count *= *side;
    }
    if (count * width != static_cast<double>(data.size()))
        fail("{}: is {}: its shape needs {:.0f} bytes, but it has {}; copy or save it again", origin,
             count * width > static_cast<double>(data.size()) ? "truncated" : "too long", count * width, data.size());

    array.values.resize(data.size() / width);
    for (size_t i = 0; i < array.values.size(); ++i)
        array.values[i] = decoder->second(&data[i * width], type[0] == '>');
    if (field(header, "fortran_order", ":", ",}", origin) == "True")
        array.values = to_c_order(array.values, array.shape);
    return array;
}

NpyArray read_npy(const Path& path) { return parse_npy(read_file(path), path.string()); }

void write_npy(const Path& path, const NpyArray& array) {
    std::string header =
        fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({},)}}", fmt::join(array.shape, ", "));
    constexpr size_t preamble = 10;
    header.resize(round_up<size_t>(preamble + header.size() + 1, 64) - preamble - 1, ' ');
    header += '\n';
    const uint8_t version_and_length[] = {1, 0, static_cast<uint8_t>(header.size()),
                                          static_cast<uint8_t>(header.size() >> 8)};

    AtomicFile file(path);
    file.write(magic);
    file.write(std::as_bytes(std::span(version_and_length)));
    file.write(header);
    file.write(std::as_bytes(std::span(array.values)));
    file.commit();
}

}  // namespace dusknet
