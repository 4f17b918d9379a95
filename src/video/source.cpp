#include "video/source.h"

#include "core/error.h"
#include "core/text.h"
#include "io/image_file.h"
#include "video/pair.h"

namespace dusknet::video {
namespace {

namespace fs = std::filesystem;
using Kind = Origin::Kind;

constexpr double usual_rate = 30;

// Numbers and times a stream's frames.
class Timeline final : public Stream {
public:
    Timeline(std::unique_ptr<Stream> stream, const SourceSettings& settings)
        : stream_(std::move(stream)),
          rate_(settings.rate),
          drops_(settings.drops),
          is_calibrated_(settings.is_calibrated),
          is_stored_(settings.origins[0].kind == Kind::file) {}

    std::optional<Shot> next() override {
        auto shot = stream_->next();
        if (!shot) return {};
        shot->number = ++count_;
        shot->may_be_dropped = drops_.value_or(shot->is_live);
        shot->rate = rate_.value_or(shot->rate > 0 ? shot->rate : usual_rate);
        if (is_calibrated_ && shot->first) check_size(*shot);
        set_time(*shot);
        if (shot->may_be_dropped && is_stored_) wait_for({}, after(start_, shot->time));  // it plays at its own pace
        return shot;
    }

private:
    void check_size(const Shot& shot) {
        const auto size =
            std::visit([](const auto& image) { return std::pair(image.width, image.height); }, shot.first->samples);
        if (count_ == 1) size_ = size;
        if (size != size_)
            fail("{}: the size changes from {}x{} to {}x{} at frame {}, so camera= or calibration= no longer fits",
                 shot.files.first.string(), size_.first, size_.second, size.first, size.second, count_);
    }

    void set_time(Shot& shot) {
        if (count_ == 1) start_ = Clock::now();
        std::optional<double> stamp = shot.stamp;
        if (!stamp && (shot.is_live || (shot.may_be_dropped && !is_stored_))) stamp = seconds_between({}, shot.arrival);
        shot.time_is_known = stamp || rate_;
        if (!stamp || rate_) stamp = static_cast<double>(count_) / shot.rate;
        // A clock that stands still or goes back, as where recordings are joined, is taken to have made one step.
        if (count_ > 1) time_ += *stamp > last_stamp_ ? *stamp - last_stamp_ : 1 / shot.rate;
        last_stamp_ = *stamp;
        shot.time = time_;
    }

    std::unique_ptr<Stream> stream_;
    std::optional<double> rate_;
    std::optional<bool> drops_;
    bool is_calibrated_, is_stored_;
    std::pair<int, int> size_;
    int64_t count_ = 0;
    double last_stamp_ = 0, time_ = 0;
    Clock::time_point start_;
};

// ffmpeg would draw a .txt file as a terminal's screen, and read a % in an image's name as a pattern.
bool is_listing(const Origin& origin) {
    const std::string extension = lower_case(Path(origin.text).extension().string());
    return origin.kind == Kind::file && (fs::is_directory(origin.text) || has_image_extension(origin.text) ||
                                         extension == ".txt" || extension == ".list" || extension == ".json");
}

class Opener {
public:
    explicit Opener(const SourceSettings& settings) : settings_(settings) {}

    Source open() {
        for (const Origin& origin : settings_.origins)
            files_.emplace_back(origin.text == "-" ? "/dev/stdin" : origin.text);
        auto stream = settings_.origins.size() == 1 ? open_single() : open_pair();
        return {std::make_unique<Timeline>(std::move(stream), settings_), std::move(files_)};
    }

private:
    std::unique_ptr<Stream> open_single() {
        const Origin& origin = settings_.origins[0];
        if (settings_.raw_second && !settings_.raw) fail("-raw_second needs a second source, or -raw for the first");
        if (is_listing(origin) && !settings_.raw) return list(settings_.origins, settings_.layout);
        if (settings_.layout.need == SampleLayout::Need::both && !settings_.raw_second)
            fail("{}: the cfg also reads {}; {}", origin.name, name_of(settings_.layout.second),
                 settings_.raw ? "name its source after this one, or give -raw_second if both come through this one"
                               : "name its video after this one, or this one again if it has both tracks");
        return settings_.raw ? open_raw(origin.text, *settings_.raw, settings_.raw_second, patience_for(origin))
                             : open_decoder(origin, 0, patience_for(origin));
    }

    std::unique_ptr<Stream> open_pair() {
        const Origin &first = settings_.origins[0], &second = settings_.origins[1];
        const bool is_raw = settings_.raw || settings_.raw_second;
        if (!is_raw && is_listing(first) && fs::is_directory(first.text) == fs::is_directory(second.text) &&
            is_listing(second) && (fs::is_directory(first.text) || has_image_extension(first.text)))
            return list(settings_.origins, settings_.layout);
        std::error_code absent;
        const bool is_same = first.text == second.text || fs::equivalent(first.text, second.text, absent);
        if (is_same && (is_raw || is_listing(first) || (first.kind != Kind::file && first.kind != Kind::address)))
            fail("{}: is given twice; for pairs of raw frames name it once, with -raw and -raw_second", first.name);
        const Pairing pairing = is_same && first.kind == Kind::file ? Pairing::one_clock
                                : settings_.pairs_by_time           ? Pairing::by_time
                                : settings_.rate                    ? Pairing::by_order
                                                                    : Pairing::usual;
        auto first_stream = open_side(first, settings_.raw, 0);
        return pair_up(std::move(first_stream), open_side(second, settings_.raw_second, is_same ? 1 : 0), pairing);
    }

    std::unique_ptr<Stream> open_side(const Origin& origin, const std::optional<RawShape>& raw, int track) {
        if (raw) return open_raw(origin.text, *raw, {}, patience_for(origin));
        return is_listing(origin) ? list({&origin, 1}, {}) : open_decoder(origin, track, patience_for(origin));
    }

    std::unique_ptr<Stream> list(std::span<const Origin> origins, SampleLayout layout) {
        std::vector<std::string_view> names;
        for (const Origin& origin : origins) names.emplace_back(origin.text);
        Listing listing = has_image_extension(names[0]) && !fs::is_directory(names[0])
                              ? Listing{{ListParser(layout, {Path()}).entry_for(names, "")}}
                              : read_listing(names[0], layout, names.size() > 1 ? names[1] : "");
        for (const ListEntry& entry : listing.entries)
            files_.insert(files_.end(), {entry.files.first, entry.files.second});
        return open_listing(std::move(listing));
    }

    // A file cannot stall, however slow its disk or its codec.
    Patience patience_for(const Origin& origin) const {
        return origin.kind == Kind::file ? Patience{} : settings_.patience;
    }

    const SourceSettings& settings_;
    std::vector<Path> files_;
};

}  // namespace

Source open_source(const SourceSettings& settings) { return Opener(settings).open(); }

}  // namespace dusknet::video
