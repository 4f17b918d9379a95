// Builds an ONNX model, node by node. It alone knows the schema.
#pragma once
#include <span>
#include <vector>

#include "core/file.h"
#include "io/onnx/message.h"

namespace dusknet::onnx {

using Tensor = std::string;  // its name
using Integers = std::vector<int64_t>;

Message integer_attribute(std::string_view name, int64_t value);
Message integers_attribute(std::string_view name, const Integers& values);
Message real_attribute(std::string_view name, float value);
Message text_attribute(std::string_view name, std::string_view value);

class Writer {
public:
    // The oldest with today's Softmax and Resize, so that old runtimes read it too.
    static constexpr int opset = 13;

    // Starts the names of what follows, so that a viewer or a profiler shows where it came from.
    void set_scope(std::string scope) { scope_ = std::move(scope); }

    // Both are float32, with the batch before these dimensions.
    Tensor input(const std::string& name, const Integers& dimensions);
    void output(const std::string& name, const Tensor& value, const Integers& dimensions);

    Tensor constant(const Integers& dimensions, std::span<const float> values);
    Tensor scalar(float value) { return constant({}, {&value, 1}); }
    Tensor integers(const Integers& values);

    Tensor node(std::string_view op, const std::vector<Tensor>& inputs, const std::vector<Message>& attributes = {});
    Tensor times(const Tensor& x, float factor) { return factor == 1 ? x : node("Mul", {x, scalar(factor)}); }
    Tensor plus(const Tensor& x, float term) { return term == 0 ? x : node("Add", {x, scalar(term)}); }
    Tensor reshape(const Tensor& x, const Integers& dimensions);  // keeps the batch
    Tensor slice(const Tensor& x, int axis, int first, int count, int step = 1);

    void describe(std::string_view key, std::string_view value);

    const std::string& interface() const { return interface_; }  // a line for each input and output
    void save(const Path& path, std::string_view version) const;

private:
    std::string new_name(std::string_view kind);
    void declare(int field, const std::string& name, const Integers& dimensions);
    void add_node(std::string_view op, const std::vector<Tensor>& inputs, const Tensor& result,
                  const std::vector<Message>& attributes);
    Tensor add_constant(int type, const Integers& dimensions, std::span<const std::byte> values);

    std::string scope_, interface_;
    int names_ = 0;
    Message graph_, metadata_;
    std::vector<Message> constants_;  // more of the graph's fields; one growing string would double the memory
};

}  // namespace dusknet::onnx
