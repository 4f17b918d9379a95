#include "train/checkpoint.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/error.h"
#include "core/mapped_file.h"
#include "core/text.h"
#include "io/weights.h"

namespace dusknet {
namespace {

constexpr std::array<char, 8> state_magic = {'d', 'u', 's', 'k', 's', 't', 'a', 't'};
constexpr uint32_t state_version = 1;

// docs/training.md gives the layout. The blocks follow in the order of each_block.
struct Header {
    std::array<char, 8> magic = state_magic;
    uint32_t version = state_version;
    float average_loss = 0;
    int32_t updates = 0, skipped = 0;
    uint64_t seed = 0;
    uint64_t weights_hash = 0, blocks_hash = 0;
    std::array<uint64_t, 5> block_bytes = {};
};

template <class AnyCheckpoint, class Visit>
void each_block(AnyCheckpoint& it, Visit visit) {
    visit(0, it.history.losses);
    visit(1, it.history.maps);
    visit(2, it.unaveraged);
    visit(3, it.velocity);
    visit(4, it.energy);
}

// FNV-1a over 32-bit words.
uint64_t hash(std::span<const std::byte> bytes, uint64_t state = 0xcbf29ce484222325) {
    for (size_t i = 0; i + 4 <= bytes.size(); i += 4) {
        uint32_t word;
        std::memcpy(&word, &bytes[i], 4);
        state = (state ^ word) * 0x100000001b3;
    }
    return state;
}

uint64_t hash_of_weights(const Graph& graph, const Weights& weights) {
    uint64_t state = hash({});
    for (const Parameter& it : graph.parameters)
        state = hash(std::as_bytes(std::span(weights).subspan(it.offset, it.count())), state);
    return state;
}

Header header_of(const Graph& graph, const Checkpoint& it) {
    Header header{.average_loss = it.history.average_loss,
                  .updates = it.history.updates,
                  .skipped = it.history.skipped,
                  .seed = it.seed,
                  .weights_hash = hash_of_weights(graph, it.weights),
                  .blocks_hash = hash({})};
    each_block(it, [&](int i, const auto& block) {
        header.block_bytes[i] = std::span(block).size_bytes();
        header.blocks_hash = hash(std::as_bytes(std::span(block)), header.blocks_hash);
    });
    return header;
}

void remove_older_states(const Path& weights, const Path& current) {
    for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::absolute(weights).parent_path())) {
        const Path name = entry.path().filename(), count = name.stem().extension();
        if (name != current.filename() && name.extension() == ".state" && name.stem().stem() == weights.stem() &&
            !count.empty() && parse_number(count.string().substr(1)))
            std::filesystem::remove(entry.path());
    }
}

}  // namespace

Path state_path(const Path& weights, int64_t seen) {
    return Path(weights).replace_extension(fmt::format(".{}.state", seen));
}

CheckpointWriter::CheckpointWriter(const Graph& graph, const Checkpoint& checkpoint)
    : graph_(graph), checkpoint_(checkpoint) {
    const Header header = header_of(graph, checkpoint);
    header_.assign(reinterpret_cast<const char*>(&header), sizeof header);
}

void CheckpointWriter::save(const Path& weights) const {
    const Path path = state_path(weights, checkpoint_.seen);
    AtomicFile file(path);
    file.write(header_);
    each_block(checkpoint_, [&](int /*index*/, const auto& block) { file.write(std::as_bytes(std::span(block))); });
    // Both are on disk before either replaces anything, so a full disk changes nothing.
    AtomicFile weights_file(weights);
    write_weights(weights_file, graph_, checkpoint_.weights, checkpoint_.seen);
    file.commit();
    weights_file.commit();
    remove_older_states(weights, path);
}

std::optional<Path> keep_if_further(const Path& weights, int64_t seen) {
    const auto theirs = images_seen(weights);
    if (!theirs || (seen > 0 && *theirs <= seen)) return {};
    Path kept;
    for (int n = 1; kept.empty() || exists(kept); ++n)
        kept = weights.parent_path() / fmt::format("earlier-{}", n) / weights.filename();
    prepare_folder(kept.parent_path());
    for (const Path& file : {weights, state_path(weights, *theirs)}) {
        std::error_code no_links;
        create_hard_link(file, kept.parent_path() / file.filename(), no_links);
        if (no_links && exists(file)) copy_file(file, kept.parent_path() / file.filename());
    }
    return kept;
}

bool load_state(const Path& weights, const Graph& graph, Checkpoint& checkpoint) {
    const Path path = state_path(weights, checkpoint.seen);
    if (!std::filesystem::exists(path)) return false;
    const auto refuse = [&](std::string_view fault) {
        fail("{}: {}; move it away to go on without the optimiser's state, or add -clear to start the schedule again",
             path.string(), fault);
    };
    const MappedFile file(path);
    std::string_view bytes = file.bytes();
    Header header;
    if (bytes.size() < sizeof header) refuse("is cut short");
    std::memcpy(&header, bytes.data(), sizeof header);
    bytes.remove_prefix(sizeof header);
    if (header.magic != state_magic) refuse("is not a training state");
    if (header.version != state_version) refuse(fmt::format("has format {}, from a later dusknet", header.version));

    checkpoint.seed = header.seed;
    checkpoint.history = {.average_loss = header.average_loss, .updates = header.updates, .skipped = header.skipped};
    each_block(checkpoint, [&](int i, auto& block) {
        if (header.block_bytes[i] > bytes.size()) refuse("is cut short");
        block.resize(header.block_bytes[i] / sizeof block[0]);
        bytes.copy(reinterpret_cast<char*>(block.data()), std::span(block).size_bytes());
        bytes.remove_prefix(header.block_bytes[i]);
    });
    const Header found = header_of(graph, checkpoint);
    const bool counts_steps =
        std::min(header.updates, header.skipped) >= 0 && std::max(header.updates, header.skipped) <= checkpoint.seen;
    if (found.blocks_hash != header.blocks_hash || !bytes.empty() || !counts_steps) refuse("is damaged");
    const auto fits = [&](const Weights& array) { return array.empty() || array.size() == checkpoint.weights.size(); };
    if (found.weights_hash != header.weights_hash || !fits(checkpoint.unaveraged) || !fits(checkpoint.velocity) ||
        !fits(checkpoint.energy))
        refuse(fmt::format("was saved with other weights than {}", weights.string()));
    return true;
}

}  // namespace dusknet
