#include "io/onnx/message.h"

namespace dusknet::onnx {
namespace {

enum class Wire : uint8_t { varint = 0, sized = 2, fixed32 = 5 };

uint64_t key(int field, Wire wire) { return field << 3 | static_cast<int>(wire); }

}  // namespace

void Message::varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
    bytes_ += static_cast<char>(value);
}

Message& Message::integer(int field, int64_t value) {
    varint(key(field, Wire::varint));
    varint(value);
    return *this;
}

Message& Message::real(int field, float value) {
    varint(key(field, Wire::fixed32));
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    return *this;
}

Message& Message::heading(int field, size_t size) {
    varint(key(field, Wire::sized));
    varint(size);
    return *this;
}

Message& Message::text(int field, std::string_view bytes) {
    heading(field, bytes.size()).bytes_ += bytes;
    return *this;
}

}  // namespace dusknet::onnx
