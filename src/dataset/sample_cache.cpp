#include "dataset/sample_cache.h"

#include <fmt/core.h>

#include <algorithm>

#include "cpu/encoder.h"
#include "cpu/pixels/shrink.h"

namespace dusknet {

SampleCache::SampleCache(std::span<const InputSpec> inputs, std::optional<Frame::Size> detail, size_t budget_bytes)
    : detail_(detail), budget_bytes_(budget_bytes) {
    for (const InputSpec& spec : inputs) inputs_.push_back({spec});
}

SampleCache::Entry SampleCache::find(const SampleFiles& files) const {
    const std::scoped_lock lock(mutex_);
    const auto kept = kept_.find({files.first, files.second});
    return kept == kept_.end() ? nullptr : kept->second;
}

SampleCache::Entry SampleCache::prepare(Frame frame) const {
    pixels::PreparedFrame prepared = cpu::prepare(std::move(frame), inputs_);
    const Frame::Size whole = prepared.size, detail = detail_.value_or(whole);
    const Frame::Size size{std::min(whole.width, detail.width), std::min(whole.height, detail.height)};
    // Resampling softens an image a little, which a small saving is not worth.
    if (2 * int64_t{size.width} * size.height <= int64_t{whole.width} * whole.height)
        prepared = cpu::shrunk(prepared, size);
    return std::make_shared<const pixels::PreparedFrame>(std::move(prepared));
}

SampleCache::Entry SampleCache::add(const SampleFiles& files, Frame frame) {
    Entry entry = prepare(std::move(frame));
    const std::scoped_lock lock(mutex_);
    if (bytes_ + entry->bytes() > budget_bytes_)
        full_ = true;
    else if (kept_.try_emplace({files.first, files.second}, entry).second)
        bytes_ += entry->bytes();
    return entry;
}

void SampleCache::offer(const SampleFiles& files, Frame frame) {
    if (const std::scoped_lock lock(mutex_); full_ || kept_.contains({files.first, files.second})) return;
    add(files, std::move(frame));
}

size_t SampleCache::bytes() const {
    const std::scoped_lock lock(mutex_);
    return bytes_;
}

std::string SampleCache::account(const DataSet& data) const {
    if (data.rendered_class) return "Every image is a new rendered scene, so nothing is cached.";
    const auto kept = std::ranges::count_if(data.samples, [&](const Sample& it) { return find(it.files) != nullptr; });
    const double mib = double(bytes()) / 0x1p20, all = double(data.samples.size());
    std::string text = fmt::format("The cache holds {} of {} samples, in {:.0f} MiB.", kept, all, mib);
    if (kept > 0 && kept < all)
        text += fmt::format(" The rest are read again in each epoch; -cache {:.0f} should hold them too.",
                            std::ceil(mib * all / kept));
    return text;
}

size_t default_cache_bytes(size_t memory, int processes, bool trains_on_host) {
    const size_t share = memory / 4 / processes;
    return trains_on_host ? std::min(share, size_t{512} << 20) : share;
}

}  // namespace dusknet
