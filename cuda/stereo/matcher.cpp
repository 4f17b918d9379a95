#include "cuda/stereo/matcher.h"

#include <mutex>
#include <vector>

#include "cuda/runtime/device.h"
#include "cuda/stereo/kernels.h"

namespace dusknet::cuda {
namespace {

static_assert(StereoJob::margin >= StereoMatcher::most_disparities);

// It has a stream of its own, since the threads that read frames call it while the network runs.
class GpuStereoMatcher final : public StereoMatcher {
public:
    explicit GpuStereoMatcher(int device_index) : device_(device_index) {}

    Result match(const ColourImage& left, const ColourImage& right, int disparities) override {
        Result result{Image<float>(left.width, left.height, 1)};
        const std::lock_guard lock(mutex_);
        if (job_.width != left.width || job_.height != left.height || job_.disparities != disparities)
            prepare({left.width, left.height, disparities});
        device_.upload(job_.rgb, left.pixels.data(), left.pixels.size());
        device_.upload(job_.rgb + left.pixels.size(), right.pixels.data(), right.pixels.size());
        result.milliseconds = device_.milliseconds([&] { match_stereo(job_, device_.stream()); });
        device_.download(result.disparity.pixels.data(), job_.disparity, job_.pixels() * sizeof(float));
        return result;
    }

private:
    template <class T>
    void allocate(T*& array, size_t count) {
        array = as<T>(memory_.emplace_back(device_.allocate(count * sizeof(T))));
    }

    void prepare(StereoJob job) {
        job_ = {};
        memory_.clear();
        const size_t pixels = job.pixels();
        allocate(job.rgb, 2 * pixels * 3);
        allocate(job.slopes, 2 * pixels);
        allocate(job.left, pixels);
        allocate(job.right, static_cast<size_t>(job.right_pitch()) * job.height);
        allocate(job.paths, 4 * pixels * 32 * job.quads());
        allocate(job.winners, pixels);
        allocate(job.medians, pixels);
        allocate(job.parents, pixels);
        allocate(job.areas, pixels);
        allocate(job.disparity, pixels);
        job_ = job;
    }

    std::mutex mutex_;
    Device device_;
    std::vector<Memory> memory_;
    StereoJob job_;
};

}  // namespace

std::unique_ptr<StereoMatcher> make_stereo_matcher(int device_index) {
    return std::make_unique<GpuStereoMatcher>(device_index);
}

}  // namespace dusknet::cuda
