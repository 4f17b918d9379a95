// Decoded, matched and filled samples, kept within a budget.
#pragma once
#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "core/memory.h"
#include "dataset/data_set.h"
#include "plan/pixels/piece.h"

namespace dusknet {

// Samples stay until the budget is spent, and none is ever evicted: every epoch visits each sample once, so keeping a
// fixed part hits more often than keeping the most recent, and memory stops growing. Safe to use from several threads.
class SampleCache {
public:
    using Entry = std::shared_ptr<const pixels::PreparedFrame>;

    // A frame with at least twice the pixels of `detail` is shrunk to it, whether or not it is kept.
    SampleCache(std::span<const InputSpec> inputs, std::optional<Frame::Size> detail, size_t budget_bytes);

    Entry find(const SampleFiles& files) const;  // null if it is not kept
    Entry prepare(Frame frame) const;
    // Prepares the frame, and keeps it if there is room.
    Entry add(const SampleFiles& files, Frame frame);
    // The same for a frame that nobody waits for, so it does no work once the cache is full.
    void offer(const SampleFiles& files, Frame frame);

    const std::optional<Frame::Size>& detail() const { return detail_; }
    size_t bytes() const;
    std::string account(const DataSet& data) const;  // how much of it is kept, for the user

private:
    std::vector<NetworkInput> inputs_;
    std::optional<Frame::Size> detail_;
    size_t budget_bytes_;

    mutable std::mutex mutex_;
    std::map<std::pair<std::string, std::string>, Entry> kept_;  // by files, which a list may name many times
    size_t bytes_ = 0;
    bool full_ = false;
};

// A quarter of the memory for all of a machine's processes, and on the CPU back end at most 512 MiB for each.
size_t default_cache_bytes(size_t memory, int processes, bool trains_on_host);

}  // namespace dusknet
