#include "cpu/stereo/matcher.h"

#include <chrono>
#include <mutex>
#include <utility>
#include <vector>

#include "cpu/stereo/matching.h"

namespace dusknet::cpu {
namespace {

// Fresh pages would cost a third of the time, so each caller borrows the buffers that an earlier one left.
class CpuStereoMatcher final : public StereoMatcher {
public:
    Result match(const ColourImage& left, const ColourImage& right, int disparities) override {
        const auto start = std::chrono::steady_clock::now();
        const MatchingSize size{left.width, left.height, disparities};
        std::unique_ptr<Matching> matching = borrow(size);
        Image<float> disparity = matching->run(left, right);
        const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
        const std::lock_guard lock(mutex_);
        idle_.emplace_back(size, std::move(matching));
        return {std::move(disparity), time.count()};
    }

private:
    std::unique_ptr<Matching> borrow(MatchingSize size) {
        const std::lock_guard lock(mutex_);
        if (idle_.empty()) return prepare_matching(size);
        auto [last_size, last] = std::move(idle_.back());
        idle_.pop_back();
        return last_size == size ? std::move(last) : prepare_matching(size);
    }

    std::mutex mutex_;
    std::vector<std::pair<MatchingSize, std::unique_ptr<Matching>>> idle_;
};

}  // namespace

std::unique_ptr<StereoMatcher> make_stereo_matcher() { return std::make_unique<CpuStereoMatcher>(); }

}  // namespace dusknet::cpu
