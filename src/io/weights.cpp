#include "io/weights.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "core/error.h"
#include "core/mapped_file.h"
#include "core/memory.h"
#include "core/parallel.h"

namespace dusknet {
namespace {

struct Header {
    int32_t major = 0, minor = 2, revision = 5;
    uint32_t seen_low = 0, seen_high = 0;  // files before version 0.2 stop after the low half

    int64_t seen(size_t bytes) const {
        return static_cast<int64_t>(uint64_t{bytes == sizeof *this ? seen_high : 0} << 32 | seen_low);
    }
    size_t usual_bytes() const { return is_ancient() || 10 * int64_t{major} + minor < 2 ? 16 : 20; }
    // Darknet's first files start with a learning rate and a momentum, which read as huge versions.
    bool is_ancient() const { return major > 1000 || minor > 1000; }
};

// What a file holds, which only its length can tell for certain.
struct Layout {
    size_t header_bytes;
    bool has_shifts;   // of [batchnorm] layers: AlexeyAB's do, pjreddie's do not
    bool has_skipped;  // the blocks that dontload and dontloadscales name: every file that was saved from the cfg does

    static bool is_skipped(const Parameter& it, const Layer& layer) {
        const bool is_norm = it.role != Role::kernel && it.role != Role::bias && layer.type != "shortcut";
        return layer.dontload || (layer.dontloadscales && is_norm);
    }
    bool holds(const Parameter& it, const Graph& graph) const {
        if (!it.is_stored()) return false;
        const Layer& layer = graph.layers[it.layer];
        return (has_shifts || it.role != Role::bias || layer.type != "batchnorm") &&
               (has_skipped || !is_skipped(it, layer));
    }
    std::vector<size_t> layer_bytes(const Graph& graph) const {
        std::vector<size_t> needs(graph.layers.size());
        for (const Parameter& it : graph.parameters)
            if (holds(it, graph)) needs[it.layer] += it.count() * sizeof(float);
        return needs;
    }
    // The file's length after each layer.
    std::vector<size_t> ends(const Graph& graph) const {
        std::vector<size_t> sums = layer_bytes(graph);
        std::inclusive_scan(sums.begin(), sums.end(), sums.begin(), std::plus(), header_bytes);
        return sums;
    }
};

Header read_header(std::string_view bytes, const std::string& name) {
    Header header;
    if (bytes.size() <= sizeof header)
        fail("{}: has only {} bytes, so it holds no weights; download or save it again", name, bytes.size());
    std::memcpy(&header, bytes.data(), sizeof header);
    return header;
}

// One that the file fills exactly, or else the one that its version stands for.
Layout find_layout(const Header& header, size_t size, const Graph& graph, const std::string& name) {
    const Layout usual{header.usual_bytes(), header.revision == 5, false};
    const auto refuse = [&] {
        fail(
            "{}: is not a Darknet weights file; check the order of the arguments, and that the download was not a web "
            "page",
            name);
    };
    if (header.major < 0 || header.minor < 0) refuse();
    for (const bool has_skipped : {false, true})
        for (const bool has_shifts : {usual.has_shifts, !usual.has_shifts})
            for (const size_t bytes : {usual.header_bytes, header.is_ancient() ? 20 : usual.header_bytes})
                if (const Layout it{bytes, has_shifts, has_skipped}; it.ends(graph).back() == size) return it;
    if (header.is_ancient() && std::ranges::count(usual.ends(graph), size) == 0) refuse();
    return usual;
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
int count_layers(size_t available, const std::vector<size_t>& needs, const Graph& graph, const std::string& name) {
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

// `lacked` gets a layer that the file passes over, if there is one.
WeightsFile read_blocks(const Path& path, const Graph& graph, std::optional<int>& lacked) {
    const MappedFile file(path);
    const std::string name = path.string();
    const Header header = read_header(file.bytes(), name);
    const Layout layout = find_layout(header, file.bytes().size(), graph, name);
    const int layers = count_layers(file.bytes().size() - layout.header_bytes, layout.layer_bytes(graph), graph, name);
    require_memory(2 * sizeof(float) * graph.flat_size());
    WeightsFile weights{Weights(graph.flat_size()), layers, header.seen(layout.header_bytes)};

    std::vector<const float*> blocks;
    const auto* next = reinterpret_cast<const float*>(file.bytes().data() + layout.header_bytes);
    for (const Parameter& parameter : graph.parameters) {
        const bool is_in_file = layout.holds(parameter, graph) && parameter.layer < layers;
        blocks.push_back(is_in_file ? next : nullptr);
        if (is_in_file) next += parameter.count();
        if (!is_in_file && parameter.is_stored() && Layout::is_skipped(parameter, graph.layers[parameter.layer]))
            lacked = lacked.value_or(parameter.layer);
    }
    if (lacked) initialise(graph, weights.values, 0);
    parallel_for(std::ssize(blocks), [&](int64_t i) {
        const Parameter& it = graph.parameters[i];
        if (!it.is_stored()) std::ranges::copy(it.start, &weights.values[it.offset]);
        if (blocks[i] == nullptr) return;
        check_values({blocks[i], static_cast<size_t>(it.count())}, it, graph, name);
        const Layer& layer = graph.layers[it.layer];
        std::vector<float> turned;
        if (it.role == Role::kernel && (layer.flipped || (header.is_ancient() && layer.type == "connected"))) {
            turned.resize(it.count());
            transpose(blocks[i], turned.data(), 1, it.count() / it.shape.batch, it.shape.batch);
        }
        transpose(turned.empty() ? blocks[i] : turned.data(), &weights.values[it.offset], it.shape.batch,
                  it.shape.channels, it.shape.area());
    });
    return weights;
}

}  // namespace

WeightsFile read_partial_weights(const Path& path, const Graph& graph) {
    std::optional<int> lacked;
    return read_blocks(path, graph, lacked);
}

std::optional<int64_t> images_seen(const Path& path) {
    try {
        const Header header = read_header(MappedFile(path).bytes(), "");
        if (header.is_ancient()) return {};
        return header.seen(header.usual_bytes());
    } catch (const Error&) {
        return {};
    }
}

Weights read_weights(const Path& path, const Graph& graph) {
    std::optional<int> lacked;
    WeightsFile file = read_blocks(path, graph, lacked);
    if (file.layers < std::ssize(graph.layers))
        fail(
            "{}: ends before {}; such a partial file can start `detector train`, but running a network needs all its "
            "layers",
            path.string(), graph.describe_layer(file.layers));
    if (lacked)
        fail(
            "{}: lacks what dontload or dontloadscales skips in {}; such a file can start training, but running a "
            "network needs all its weights",
            path.string(), graph.describe_layer(*lacked));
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
        if (it.role == Role::kernel && graph.layers[it.layer].flipped)
            transpose(std::vector(block).data(), block.data(), 1, it.shape.batch, it.count() / it.shape.batch);
        check_values(block, it, graph, "not saving " + file.path().string());
        file.write(std::as_bytes(std::span(block)));
    }
}

}  // namespace dusknet
