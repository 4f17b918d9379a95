#include "io/weights.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/error.h"
#include "core/mapped_file.h"
#include "core/parallel.h"

namespace dusknet {
namespace {

struct Header {
    int32_t major = 0, minor = 2, revision = 5;
    uint32_t seen_low = 0, seen_high = 0;  // files before version 0.2 stop after the low half

    int64_t seen() const { return static_cast<int64_t>(uint64_t{seen_high} << 32 | seen_low); }
    size_t bytes() const { return 10 * major + minor >= 2 ? 20 : 16; }
};

Header read_header(std::string_view bytes, const std::string& name) {
    Header header;
    if (bytes.size() <= sizeof header)
        fail("{}: has only {} bytes, so it holds no weights; download or save it again", name, bytes.size());
    std::memcpy(&header, bytes.data(), sizeof header);
    if (header.major < 0 || header.major > 1000 || header.minor < 0 || header.minor > 1000)
        fail(
            "{}: is not a Darknet weights file; check the order of the arguments, and that the download was not a web "
            "page",
            name);
    if (header.bytes() < sizeof header) header.seen_high = 0;
    return header;
}

// Turns each of `count` rows x columns matrices. Files hold a filter as channels x taps, and memory as taps x channels.
void transpose(const float* from, float* to, int count, int rows, int columns) {
    if (rows == 1 || columns == 1) {
        std::copy_n(from, size_t(count) * rows * columns, to);
        return;
    }
    for (int matrix = 0; matrix < count; ++matrix, from += rows * columns)
        for (int column = 0; column < columns; ++column)
            for (int row = 0; row < rows; ++row) *to++ = from[row * columns + column];
}

// How many layers the bytes fill exactly.
int count_layers(size_t available, const Graph& graph, const std::string& name) {
    std::vector<size_t> needs(graph.layers.size());
    for (const Parameter& parameter : graph.parameters)
        if (parameter.is_stored()) needs[parameter.layer] += parameter.count() * sizeof(float);
    size_t left = available;
    for (int layer = 0; layer < std::ssize(needs); left -= needs[layer++]) {
        if (left == 0 && needs[layer] > 0) return layer;
        if (left < needs[layer])
            fail(
                "{}: ends inside {}, which needs {} bytes where {} are left; it is cut short or was saved from another "
                "cfg",
                name, graph.describe_layer(layer), needs[layer], left);
    }
    if (left > 0)
        fail(
            "{}: has {} bytes of weights, {} more than this cfg holds, so it was saved from another cfg; "
            "`dusknet partial` cuts out the layers that two cfgs share",
            name, available, left);
    return static_cast<int>(needs.size());
}

void check_values(std::span<const float> values, const Parameter& parameter, const Graph& graph,
                  const std::string& name) {
    size_t bad = 0;
    for (const float value : values) bad += std::isfinite(value) ? 0 : 1;
    if (bad > 0)
        fail("{}: {} holds NaN or infinity; the file is damaged or its training diverged, so use an earlier checkpoint",
             name, graph.describe_layer(parameter.layer));
    // Real files have variances a hair below zero, which batch norm's epsilon absorbs.
    if (parameter.role == Role::variance && std::ranges::min(values) < -1e-6F)
        fail("{}: {} has a negative variance, so the file is damaged or was saved from another cfg", name,
             graph.describe_layer(parameter.layer));
}

}  // namespace

WeightsFile read_partial_weights(const Path& path, const Graph& graph) {
    const MappedFile file(path);
    const std::string name = path.string();
    const Header header = read_header(file.bytes(), name);
    const int layers = count_layers(file.bytes().size() - header.bytes(), graph, name);
    WeightsFile weights{Weights(graph.flat_size()), layers, header.seen()};

    std::vector<const float*> blocks;
    const auto* next = reinterpret_cast<const float*>(file.bytes().data() + header.bytes());
    for (const Parameter& parameter : graph.parameters) {
        const bool is_in_file = parameter.is_stored() && parameter.layer < layers;
        blocks.push_back(is_in_file ? next : nullptr);
        if (is_in_file) next += parameter.count();
    }
    parallel_for(std::ssize(blocks), [&](int64_t i) {
        const Parameter& it = graph.parameters[i];
        if (!it.is_stored()) std::ranges::copy(it.start, &weights.values[it.offset]);
        if (blocks[i] == nullptr) return;
        check_values({blocks[i], static_cast<size_t>(it.count())}, it, graph, name);
        transpose(blocks[i], &weights.values[it.offset], it.shape.batch, it.shape.channels, it.shape.area());
    });
    return weights;
}

std::optional<int64_t> images_seen(const Path& path) {
    try {
        return read_header(MappedFile(path).bytes(), "").seen();
    } catch (const Error&) {
        return {};
    }
}

Weights read_weights(const Path& path, const Graph& graph) {
    WeightsFile file = read_partial_weights(path, graph);
    if (file.layers < std::ssize(graph.layers))
        fail(
            "{}: ends before {}; such a partial file can start `detector train`, but running a network needs all its "
            "layers",
            path.string(), graph.describe_layer(file.layers));
    return std::move(file.values);
}

void write_weights(AtomicFile& file, const Graph& graph, const Weights& values, int64_t seen,
                   std::optional<int> layers) {
    const Header header{.seen_low = static_cast<uint32_t>(seen), .seen_high = static_cast<uint32_t>(seen >> 32)};
    file.write(std::as_bytes(std::span(&header, 1)));
    std::vector<float> block;
    for (const Parameter& it : graph.parameters) {
        if (!it.is_stored() || (layers && it.layer >= *layers)) continue;
        block.resize(it.count());
        transpose(&values[it.offset], block.data(), it.shape.batch, it.shape.area(), it.shape.channels);
        check_values(block, it, graph, "not saving " + file.path().string());
        file.write(std::as_bytes(std::span(block)));
    }
}

}  // namespace dusknet
