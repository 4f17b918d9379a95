#include "io/safetensors.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "core/error.h"

namespace dusknet {
namespace {

using Json = nlohmann::json;

// With a callback, the JSON parser's time grows with the square of the number of objects.
constexpr int most_tensors = 10'000;

// 0 for a type that the format lacks.
size_t bytes_each(std::string_view type) {
    if (type == "F64" || type == "I64" || type == "U64") return 8;
    if (type == "F32" || type == "I32" || type == "U32") return 4;
    if (type == "F16" || type == "BF16" || type == "I16" || type == "U16") return 2;
    return type == "I8" || type == "U8" || type == "BOOL" || type.starts_with("F8_") ? 1 : 0;
}

bool is_list_of_counts(const Json& entry, const char* key) {
    return entry.contains(key) && entry[key].is_array() &&
           std::all_of(entry[key].begin(), entry[key].end(),
                       [](const Json& it) { return it.is_number_unsigned() && it.get<int64_t>() >= 0; });
}

template <class Stored, class Convert>
std::vector<float> decode(std::string_view bytes, Convert convert) {
    std::vector<float> values(bytes.size() / sizeof(Stored));
    for (size_t i = 0; i < values.size(); ++i) {
        Stored stored;
        std::memcpy(&stored, &bytes[i * sizeof stored], sizeof stored);
        values[i] = convert(stored);
    }
    return values;
}

}  // namespace

Safetensors::Safetensors(const Path& path) : path_(path.string()), file_(path) {
    read_header();
    check_places();
}

void Safetensors::read_header() {
    const std::string_view bytes = file_.bytes();
    uint64_t length = 0;
    if (bytes.size() <= sizeof length || bytes[sizeof length] != '{')
        fail(
            "{}: is not a safetensors file; check the order of the arguments, and that the download was not a web "
            "page, a Git LFS pointer or PyTorch's own format",
            path_);
    std::memcpy(&length, bytes.data(), sizeof length);
    const std::string_view text = bytes.substr(sizeof length, length);
    data_ = bytes.substr(sizeof length + text.size());

    std::string place = "before its first tensor";
    int objects = 0;
    const auto note_place = [&](int depth, Json::parse_event_t event, Json& key) {
        if (event == Json::parse_event_t::object_end && ++objects > most_tensors + 1)
            fail("{}: is past the limit of {} tensors", path_, most_tensors);
        if (depth == 1 && event == Json::parse_event_t::key) place = "at tensor " + key.dump();
        return true;
    };
    const Json header = Json::parse(text.begin(), text.end(), note_place, false);
    if (text.size() < length)
        fail("{}: ends {}, though it claims a header of {} bytes where only {} follow; download it again", path_, place,
             length, text.size());
    if (header.is_discarded())
        fail("{}: its header of {} bytes stops being JSON {}; download it again", path_, length, place);

    for (const auto& [name, entry] : header.items()) {
        if (name == "__metadata__") continue;
        if (!entry.contains("dtype") || !entry["dtype"].is_string() || !is_list_of_counts(entry, "shape") ||
            !is_list_of_counts(entry, "data_offsets") || entry["data_offsets"].size() != 2)
            fail("{}: tensor \"{}\" needs a dtype, a shape and two data_offsets, none of them negative", path_, name);
        const Tensor tensor{entry["dtype"], entry["shape"], entry["data_offsets"][0], entry["data_offsets"][1]};
        check_size(name, tensor);
        tensors_[name] = tensor;
        names_.push_back(name);
    }
}

void Safetensors::check_size(const std::string& name, const Tensor& tensor) const {
    double needed = static_cast<double>(bytes_each(tensor.type));  // a double cannot wrap around
    if (needed == 0) fail("{}: tensor \"{}\" has the unknown dtype \"{}\"", path_, name, tensor.type);
    for (const uint64_t side : tensor.shape) needed *= static_cast<double>(side);
    if (tensor.end < tensor.begin || needed != static_cast<double>(tensor.end - tensor.begin))
        fail("{}: tensor \"{}\" is {} [{}], which takes {:.0f} bytes, but its data_offsets run from {} to {}", path_,
             name, tensor.type, fmt::join(tensor.shape, ", "), needed, tensor.begin, tensor.end);
}

void Safetensors::check_places() {
    std::ranges::sort(names_, {},
                      [&](const std::string& it) { return std::pair(tensors_[it].begin, tensors_[it].end); });
    for (const std::string& name : names_)
        if (tensors_[name].end > data_.size())
            fail(
                "{}: tensor \"{}\" ends at byte {} of the data, but there are only {}; the file is cut short, so "
                "download it again",
                path_, name, tensors_[name].end, data_.size());
    uint64_t end = 0;
    std::string before = "the header";
    for (const std::string& name : names_) {
        if (tensors_[name].begin != end)
            fail("{}: tensor \"{}\" starts at byte {} of the data, but {} ends at {}; the header is wrong", path_, name,
                 tensors_[name].begin, before, end);
        end = tensors_[name].end;
        before = fmt::format("tensor \"{}\"", name);
    }
    if (end < data_.size())
        fail("{}: has {} bytes after {} that the header does not account for", path_, data_.size() - end, before);
}

const std::vector<int64_t>* Safetensors::shape(const std::string& name) const {
    return tensors_.contains(name) ? &tensors_.at(name).shape : nullptr;
}

std::vector<float> Safetensors::row(const std::string& name, int64_t index) const {
    const Tensor& tensor = tensors_.at(name);
    const size_t length = (tensor.end - tensor.begin) / tensor.shape.at(0);
    const std::string_view bytes = data_.substr(tensor.begin + index * length, length);
    std::vector<float> values;
    if (tensor.type == "F32")
        values = decode<float>(bytes, std::identity());
    else if (tensor.type == "F16")
        values = decode<_Float16>(bytes, [](_Float16 it) { return static_cast<float>(it); });
    else if (tensor.type == "BF16")
        values = decode<uint16_t>(bytes, [](uint32_t it) { return std::bit_cast<float>(it << 16); });
    else
        fail("{}: tensor \"{}\" is {}; save it as F32, F16 or BF16", path_, name, tensor.type);
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
        fail("{}: tensor \"{}\" holds NaN or infinity, so the file is damaged", path_, name);
    return values;
}

}  // namespace dusknet
