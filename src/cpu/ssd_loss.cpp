#include <numeric>

#include "cpu/operation.h"
#include "math/ssd_matching.h"
#include "plan/priors.h"

namespace dusknet::cpu {
namespace {

struct OneThread {
    static constexpr int first = 0, stride = 1;
    int histogram[256];

    static void sync() {}
    static uint64_t largest(uint64_t key) { return key; }
    static int total(int count) { return count; }
    void tally(int bucket) { ++histogram[bucket]; }
};

class SsdLoss {
public:
    SsdLoss(const step::SsdLoss& step, Team& team)
        : step_(step),
          team_(team),
          priors_(all_priors(step)),
          images_(step.truths.shape.batch),
          roles_(images_ * priors_.size()),
          positives_(images_),
          losses_(images_) {
        team.need_scratch(std::ssize(priors_));
    }

    void operator()() {
        team_.run(images_, [&](int image, Worker& worker) { assign(image, worker.scratch); });
        const float scale = ssd_loss_scale(images_, std::reduce(positives_.begin(), positives_.end()));
        team_.run(images_, [&](int image, Worker&) { differentiate(image, scale); });
        *step_.loss.at<float>() = scale * std::accumulate(losses_.begin(), losses_.end(), 0.0);
    }

private:
    Truths truths(int image) const {
        return {step_.truths.at<float>(image), step_.truths.shape.channels / Truths::values};
    }

    // Calls visit(head, prior, logits, dlogits).
    template <class Visit>
    void each_prior(int image, Visit visit) const {
        int prior = 0;
        for (const step::SsdMap& map : step_.maps) {
            const int area = map.logits.shape.area(), values = map.head.values_per_slot();
            for (int pixel = image * area; pixel < (image + 1) * area; ++pixel)
                for (int first = 0; first < map.logits.shape.channels; first += values)
                    visit(
                        map.head, prior++, [at = map.logits.at<float>(pixel) + first](int i) { return at[i]; },
                        map.dlogits.at<float>(pixel) + first);
        }
    }

    void assign(int image, float* hardness) {
        each_prior(image, [&](const DetectionHead& head, int prior, auto logits, float*) {
            hardness[prior] = background_loss(head, logits);
        });
        std::vector<uint64_t> claims(truths(image).capacity);
        OneThread crew;
        positives_[image] = assign_priors(crew,
                                          {priors_.data(), static_cast<int>(priors_.size()), truths(image), hardness,
                                           &roles_[image * priors_.size()], claims.data()},
                                          step_.maps[0].head.ssd);
    }

    void differentiate(int image, float scale) {
        const int* roles = &roles_[image * priors_.size()];
        double loss = 0;
        each_prior(image, [&](const DetectionHead& head, int prior, auto logits, float* dlogits) {
            loss += ssd_gradient(head, priors_[prior], roles[prior], logits, truths(image),
                                 [&](int i, float slope) { dlogits[i] = scale * slope; });
        });
        losses_[image] = loss;
    }

    step::SsdLoss step_;
    Team& team_;
    std::vector<Box> priors_;
    int images_;
    std::vector<int> roles_, positives_;
    std::vector<double> losses_;
};

}  // namespace

Operation prepare(const step::SsdLoss& step, Team& team) { return {SsdLoss(step, team)}; }

}  // namespace dusknet::cpu
