// As much of the protocol buffer encoding as ONNX needs. Each call appends one numbered field.
#pragma once
#include <cstdint>
#include <string>
#include <string_view>

namespace dusknet::onnx {

class Message {
public:
    Message& integer(int field, int64_t value);
    Message& real(int field, float value);
    Message& text(int field, std::string_view bytes);
    Message& message(int field, const Message& inner) { return text(field, inner.bytes_); }
    Message& heading(int field, size_t size);  // of a text or a message whose bytes follow separately

    const std::string& bytes() const { return bytes_; }

private:
    void varint(uint64_t value);

    std::string bytes_;
};

}  // namespace dusknet::onnx
