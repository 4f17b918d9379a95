#include "video/stream.h"

#include "core/error.h"

namespace dusknet::video {
namespace {

class ListingStream final : public Stream {
public:
    explicit ListingStream(Listing listing) : listing_(std::move(listing)) {
        for (const ListEntry& entry : listing_.entries) {
            const auto stamp = time_stamp_seconds(entry.name);
            if (!stamp || (!stamps_.empty() && *stamp <= stamps_.back())) {
                stamps_.clear();
                break;
            }
            stamps_.push_back(*stamp);
        }
    }

    std::optional<Shot> next() override {
        if (taken_ == listing_.entries.size()) {
            if (!listing_.unpaired_first.empty())
                fail("frames with no partner were left out: {}", listing_.unpaired_first.size());
            return {};
        }
        const ListEntry& entry = listing_.entries[taken_];
        Shot shot{.files = entry.files, .filename = entry.name, .problem = entry.problem};
        if (stamps_.size() > 1) {
            shot.stamp = stamps_[taken_];
            shot.rate = static_cast<double>(stamps_.size() - 1) / (stamps_.back() - stamps_.front());
        }
        ++taken_;
        return shot;
    }

private:
    Listing listing_;
    std::vector<double> stamps_;
    size_t taken_ = 0;
};

}  // namespace

void Shot::read_rasters() {
    if (!problem.empty()) throw Error(problem);
    if (!first) first = read_raster(files.first);
    if (!second) second = files.second.empty() ? Raster() : read_raster(files.second);
}

std::optional<Clock::time_point> Patience::deadline() const {
    if (seconds == 0) return {};
    return after(Clock::now(), seconds);
}

void Patience::run_out(const std::string& name) const {
    fail("{}: stalled: no frame came for {:g} s. -timeout sets how long to wait, and 0 is for ever", name, seconds);
}

std::unique_ptr<Stream> open_listing(Listing listing) { return std::make_unique<ListingStream>(std::move(listing)); }

}  // namespace dusknet::video
