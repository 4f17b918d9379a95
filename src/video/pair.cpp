#include "video/pair.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "video/ahead.h"
#include "video/raw.h"

namespace dusknet::video {
namespace {

// What two streams' frames are compared by.
enum class Scale : uint8_t { order, own_start, shared_clock, arrival };

// One of the two streams, with each frame's place on the common scale.
class Side {
public:
    struct Placed {
        Shot shot;
        double place;
    };

    explicit Side(std::unique_ptr<Stream> stream) : ahead_(std::move(stream), 4) {}

    // The frame that take() will give, or null at the end.
    const Shot* peek() {
        if (!waiting_) waiting_ = ahead_.take_one();
        return waiting_ ? &*waiting_ : nullptr;
    }

    double place(Scale scale) const {
        const double arrival = seconds_between({}, waiting_->arrival), stamp = waiting_->stamp.value_or(arrival);
        switch (scale) {
            case Scale::order: return static_cast<double>(taken_);
            case Scale::own_start: return stamp - (taken_ == 0 ? stamp : start_);
            case Scale::shared_clock: return stamp;
            case Scale::arrival: break;
        }
        // The frame that came soonest after its stamp says most about when frames are filmed. That delay may creep
        // up, since two clocks drift apart.
        return taken_ == 0 || stamp < last_stamp_ ? arrival
                                                  : std::min(arrival, last_place_ + 1.001 * (stamp - last_stamp_));
    }

    Placed take(Scale scale) {
        last_place_ = place(scale);
        last_stamp_ = waiting_->stamp.value_or(seconds_between({}, waiting_->arrival));
        if (taken_++ == 0) start_ = last_stamp_;
        return {*std::exchange(waiting_, {}), last_place_};
    }

    int64_t taken() const { return taken_; }
    double last_place() const { return last_place_; }

private:
    Ahead ahead_;
    std::optional<Shot> waiting_;
    int64_t taken_ = 0;
    double start_ = 0, last_stamp_ = 0, last_place_ = 0;
};

class Pair final : public Stream {
public:
    Pair(std::unique_ptr<Stream> first, std::unique_ptr<Stream> second, Pairing pairing)
        : first_(std::move(first)), second_(std::move(second)), pairing_(pairing) {}

    std::optional<Shot> next() override {
        if (first_.peek() == nullptr) return finish();
        if (!partner_) begin();
        auto [shot, place] = first_.take(scale_);
        advance_to(place);
        const Shot& partner = partner_->shot;
        const bool is_near = std::abs(partner_->place - place) <= reach_;
        if (!is_near && partner_->place < place && second_.peek() == nullptr) {
            if (is_live_) return {};  // two streams never end at quite the same moment
            fail("{} ends after {} frames, but {} goes on; the rest was left out", partner.files.first.string(),
                 second_.taken(), shot.files.first.string());
        }
        shot.files.second = partner.files.first;
        if (scale_ == Scale::order)
            shot.second = std::move(partner_->shot.first);  // no later frame can want it
        else
            shot.second = partner.first;
        if (!is_near)
            blank_partner(shot);
        else if (shot.problem.empty())
            shot.problem = partner.problem;
        return std::move(shot);
    }

private:
    void begin() {
        if (second_.peek() == nullptr) fail("the second source has no frames");
        const Shot &first = *first_.peek(), &second = *second_.peek();
        is_live_ = first.is_live && second.is_live;
        first_name_ = first.files.first.string();
        if (pairing_ == Pairing::one_clock)
            scale_ = Scale::shared_clock;
        else if (is_live_ && !(pairing_ == Pairing::by_time && first.stamp && second.stamp))
            scale_ = Scale::arrival;
        else if (pairing_ != Pairing::by_order && first.stamp && second.stamp)
            scale_ = Scale::own_start;
        // Writers' defaults often mislabel one of two videos that hold the same moments.
        const bool rates_differ = std::abs(first.rate - second.rate) > 5e-4 * first.rate;
        if (scale_ == Scale::own_start && pairing_ == Pairing::usual && rates_differ)
            fail(
                "{} has {:.4g} frames a second and {} has {:.4g}. If they hold the same frames, give the true rate "
                "with -fps; if both rates are true, add -pair_by_time",
                first_name_, first.rate, second.files.first.string(), second.rate);
        const auto half_period = [&](const Shot& shot) {
            constexpr double rounding = 0.002;  // Matroska counts milliseconds
            if (scale_ == Scale::order) return 0.5;
            return std::max(shot.rate > 0 ? 0.5 / shot.rate + rounding : 0, longest_gap_seconds);
        };
        reach_ = half_period(second);
        slack_ = std::max(reach_, half_period(first));
        partner_ = second_.take(scale_);
    }

    // A partner that is near enough to be the best is taken without waiting for the next.
    void advance_to(double place) {
        while (partner_->place < place - reach_ / 8 && second_.peek() != nullptr &&
               second_.place(scale_) - place < place - partner_->place)
            partner_ = second_.take(scale_);
    }

    void blank_partner(Shot& shot) {
        if (!shot.second) shot.second = read_raster(shot.files.second);
        std::ranges::fill(bytes_of(*shot.second), std::byte{0});
        if (blanks_++ == 0)
            fmt::print(stderr, "warning: {} has no frame for frame {} of {}; such frames get no depth\n",
                       shot.files.second.string(), first_.taken(), first_name_);
    }

    std::optional<Shot> finish() {
        if (blanks_ > 1) fmt::print(stderr, "warning: {} frames had no partner\n", blanks_);
        while (partner_ && !is_live_ && second_.peek() != nullptr)
            if (const auto [shot, place] = second_.take(scale_); place > first_.last_place() + slack_)
                fail("{} ends after {} frames, but {} goes on; do they belong together?", first_name_, first_.taken(),
                     shot.files.first.string());
        return {};
    }

    Side first_, second_;
    Pairing pairing_;
    Scale scale_ = Scale::order;
    bool is_live_ = false;
    std::string first_name_;
    double reach_ = 0, slack_ = 0;  // how far a partner may be, and how far the second stream may outlast the first
    std::optional<Side::Placed> partner_;
    int64_t blanks_ = 0;
};

}  // namespace

std::unique_ptr<Stream> pair_up(std::unique_ptr<Stream> first, std::unique_ptr<Stream> second, Pairing pairing) {
    return std::make_unique<Pair>(std::move(first), std::move(second), pairing);
}

}  // namespace dusknet::video
