// The fields' numbers are those of onnx.proto.
#include "io/onnx/writer.h"

#include <fmt/format.h>

#include "core/error.h"

namespace dusknet::onnx {
namespace {

namespace model {
constexpr int ir_version = 1, producer_name = 2, producer_version = 3, graph = 7, opset_import = 8, metadata = 14;
}
namespace graph {
constexpr int node = 1, name = 2, initializer = 5, input = 11, output = 12;
}
namespace operation {
constexpr int input = 1, output = 2, name = 3, op_type = 4, attribute = 5;
}
namespace attribute {
constexpr int name = 1, real = 2, integer = 3, text = 4, integers = 8, type = 20;
constexpr int is_real = 1, is_integer = 2, is_text = 3, is_integers = 7;
}  // namespace attribute
namespace tensor {
constexpr int dims = 1, data_type = 2, name = 8, raw_data = 9;
constexpr int is_float32 = 1, is_int64 = 7;
}  // namespace tensor

Message new_attribute(std::string_view name, int type) {
    return Message().text(attribute::name, name).integer(attribute::type, type);
}

// A ValueInfoProto.
Message declaration(const std::string& name, const Integers& dimensions) {
    constexpr int value_name = 1, type = 2, tensor_type = 1, elem_type = 1, shape = 2;
    constexpr int dim = 1, dim_value = 1, dim_param = 2;
    Message all;
    all.message(dim, Message().text(dim_param, "batch"));
    for (const int64_t size : dimensions) all.message(dim, Message().integer(dim_value, size));
    const Message floats = Message().integer(elem_type, tensor::is_float32).message(shape, all);
    return Message().text(value_name, name).message(type, Message().message(tensor_type, floats));
}

}  // namespace

Message integer_attribute(std::string_view name, int64_t value) {
    return new_attribute(name, attribute::is_integer).integer(attribute::integer, value);
}

Message integers_attribute(std::string_view name, const Integers& values) {
    Message it = new_attribute(name, attribute::is_integers);
    for (const int64_t value : values) it.integer(attribute::integers, value);
    return it;
}

Message real_attribute(std::string_view name, float value) {
    return new_attribute(name, attribute::is_real).real(attribute::real, value);
}

Message text_attribute(std::string_view name, std::string_view value) {
    return new_attribute(name, attribute::is_text).text(attribute::text, value);
}

std::string Writer::new_name(std::string_view kind) { return fmt::format("{}/{}_{}", scope_, kind, names_++); }

void Writer::declare(int field, const std::string& name, const Integers& dimensions) {
    graph_.message(field, declaration(name, dimensions));
    interface_ += fmt::format("  {:3} {:13} (batch, {})\n", field == graph::input ? "in" : "out", name,
                              fmt::join(dimensions, ", "));
}

Tensor Writer::input(const std::string& name, const Integers& dimensions) {
    declare(graph::input, name, dimensions);
    return name;
}

void Writer::output(const std::string& name, const Tensor& value, const Integers& dimensions) {
    add_node("Identity", {value}, name, {});  // the value may be an input, or another output too
    declare(graph::output, name, dimensions);
}

Tensor Writer::add_constant(int type, const Integers& dimensions, std::span<const std::byte> values) {
    Tensor name = new_name("constant");
    Message it;
    for (const int64_t size : dimensions) it.integer(tensor::dims, size);
    it.integer(tensor::data_type, type).text(tensor::name, name);
    it.text(tensor::raw_data, {reinterpret_cast<const char*>(values.data()), values.size()});
    constants_.emplace_back().message(graph::initializer, it);
    return name;
}

Tensor Writer::constant(const Integers& dimensions, std::span<const float> values) {
    return add_constant(tensor::is_float32, dimensions, std::as_bytes(values));
}

Tensor Writer::integers(const Integers& values) {
    return add_constant(tensor::is_int64, {std::ssize(values)}, std::as_bytes(std::span(values)));
}

void Writer::add_node(std::string_view op, const std::vector<Tensor>& inputs, const Tensor& result,
                      const std::vector<Message>& attributes) {
    Message it;
    for (const Tensor& input : inputs) it.text(operation::input, input);
    it.text(operation::output, result).text(operation::name, result).text(operation::op_type, op);
    for (const Message& each : attributes) it.message(operation::attribute, each);
    graph_.message(graph::node, it);
}

Tensor Writer::node(std::string_view op, const std::vector<Tensor>& inputs, const std::vector<Message>& attributes) {
    Tensor result = new_name(op);
    add_node(op, inputs, result, attributes);
    return result;
}

Tensor Writer::reshape(const Tensor& x, const Integers& dimensions) {
    Integers all{0};
    for (const int64_t size : dimensions) all.push_back(size);
    return node("Reshape", {x, integers(all)});
}

Tensor Writer::slice(const Tensor& x, int axis, int first, int count, int step) {
    const int end = first + (count - 1) * step + 1;
    return node("Slice", {x, integers({first}), integers({end}), integers({axis}), integers({step})});
}

void Writer::describe(std::string_view key, std::string_view value) {
    constexpr int entry_key = 1, entry_value = 2;
    metadata_.message(model::metadata, Message().text(entry_key, key).text(entry_value, value));
}

void Writer::save(const Path& path, std::string_view version) const {
    constexpr int ir_of_opset = 7, opset_version = 2;
    const Message nodes = Message(graph_).text(graph::name, "dusknet");
    size_t size = nodes.bytes().size();
    for (const Message& constant : constants_) size += constant.bytes().size();

    Message start;
    start.integer(model::ir_version, ir_of_opset).text(model::producer_name, "dusknet");
    start.text(model::producer_version, version).heading(model::graph, size);
    const Message end = Message(metadata_).message(model::opset_import, Message().integer(opset_version, opset));
    if (start.bytes().size() + size + end.bytes().size() > INT32_MAX)
        fail("{}: would have {} bytes, past the 2 GiB that an ONNX file can hold", path.string(), size);

    AtomicFile file(path);
    file.write(start.bytes());
    file.write(nodes.bytes());
    for (const Message& constant : constants_) file.write(constant.bytes());
    file.write(end.bytes());
    file.commit();
}

}  // namespace dusknet::onnx
