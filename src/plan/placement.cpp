#include "plan/placement.h"

#include <algorithm>

#include "plan/operands.h"

namespace dusknet {
namespace {

constexpr size_t alignment_bytes = 256;

struct Life {
    Buffer* buffer;
    Progress before;    // what has finished before every use
    Progress last_use;  // in each lane

    size_t bytes() const { return round_up(buffer->bytes(), alignment_bytes); }
    bool ends_before(const Life& other) const {
        return buffer->storage == Storage::scratch && other.buffer->storage == Storage::scratch &&
               std::ranges::equal(last_use, other.before, std::less_equal());
    }
};

std::vector<Life> lives(Plan& plan, const std::vector<Progress>& progress) {
    std::vector<Life> all;
    all.reserve(plan.buffers.size());
    for (Buffer& buffer : plan.buffers) all.push_back({&buffer});
    for (int i = 0; i < std::ssize(plan.steps); ++i) {
        for (const Operand& operand : operands(plan.steps[i].work)) {
            Life& life = all[operand.view.buffer];
            if (life.before.empty()) life = {life.buffer, progress[i], Progress(progress[i].size(), -1)};
            std::ranges::transform(life.before, progress[i], life.before.begin(), std::ranges::min);
            life.last_use[plan.steps[i].lane] = i;
        }
    }
    std::erase_if(all, [](const Life& life) {
        return life.buffer->storage != Storage::kept &&
               (life.buffer->storage != Storage::scratch || life.before.empty());
    });
    return all;
}

}  // namespace

// Largest first, each at the lowest offset that is free for its whole life.
void place_buffers(Plan& plan, const std::vector<Progress>& progress) {
    std::vector<Life> all = lives(plan, progress);
    std::ranges::stable_sort(all, std::greater(), &Life::bytes);
    std::vector<const Life*> placed;  // by offset
    const auto offset_of = [](const Life* life) { return *life->buffer->offset_bytes; };
    for (const Life& life : all) {
        size_t offset = 0;
        for (const Life* other : placed) {
            if (life.ends_before(*other) || other->ends_before(life)) continue;
            if (offset_of(other) >= offset + life.bytes()) break;
            offset = std::max(offset, offset_of(other) + other->bytes());
        }
        life.buffer->offset_bytes = offset;
        placed.insert(std::ranges::upper_bound(placed, offset, {}, offset_of), &life);
        plan.arena_bytes = std::max(plan.arena_bytes, offset + life.bytes());
    }
}

}  // namespace dusknet
