// SSD's matching and hard-negative mining for one image, done by a crew: one CPU thread, or a block of GPU threads.
//
// A crew has   first, stride   this member takes items first, first + stride, ...
//              sync()          waits for all members, and makes their writes visible
//              largest(key), total(count)   over the members, for all of them; both sync
//              histogram, tally(bucket)     256 shared counters, and adding one to one of them
#pragma once
#include <bit>

#include "math/ssd.h"

namespace dusknet {

struct SsdImage {
    const Box* priors;
    int prior_count;
    Truths truths;
    const float* hardness;  // each prior's background_loss
    int* roles;             // the result, for each prior
    uint64_t* claims;       // scratch, for each truth
};

// Orders priors by a value that is not negative, and equals by falling index.
DUSK_HD uint64_t prior_key(float value, int prior) {
    return uint64_t{std::bit_cast<uint32_t>(value)} << 32 | ~static_cast<uint32_t>(prior);
}

// Repeatedly gives the best overlapping pair of a free prior and a truth without one to each other.
// A claim may go stale when its prior is taken; it is then too high, so it is renewed only when it comes up.
template <class Crew>
DUSK_HD void match_each_truth(Crew& crew, const SsdImage& image) {
    const auto renew = [&](int truth) {
        const Box box = image.truths[truth].box;
        uint64_t best = 0;
        for (int p = crew.first; p < image.prior_count; p += crew.stride) {
            const float overlap = iou(image.priors[p], box);
            if (overlap > 1e-6F && image.roles[p] < 0 && prior_key(overlap, p) > best) best = prior_key(overlap, p);
        }
        best = crew.largest(best);
        if (crew.first == 0) image.claims[truth] = best;
    };
    int count = 0;
    for (; image.truths.has(count); ++count) renew(count);
    while (count > 0) {
        crew.sync();
        int truth = 0;
        for (int other = 1; other < count; ++other)
            if (image.claims[other] > image.claims[truth]) truth = other;
        if (image.claims[truth] == 0) break;
        const int prior = static_cast<int>(~static_cast<uint32_t>(image.claims[truth]));
        const bool is_taken = image.roles[prior] >= 0;
        crew.sync();
        if (is_taken) renew(truth);
        if (!is_taken && crew.first == 0) image.roles[prior] = truth, image.claims[truth] = 0;
    }
}

// The key of the `wanted`-th hardest negative, found a byte at a time from the top.
template <class Crew>
DUSK_HD uint64_t least_kept_key(Crew& crew, const SsdImage& image, int wanted) {
    uint64_t prefix = 0;
    for (int shift = 56;; shift -= 8) {
        crew.sync();
        for (int bucket = crew.first; bucket < 256; bucket += crew.stride) crew.histogram[bucket] = 0;
        crew.sync();
        for (int p = crew.first; p < image.prior_count; p += crew.stride) {
            const uint64_t key = prior_key(image.hardness[p], p) >> shift;
            if (image.roles[p] == negative_prior && key >> 8 == prefix) crew.tally(static_cast<int>(key & 255));
        }
        crew.sync();
        int bucket = 255;
        for (; crew.histogram[bucket] < wanted; --bucket) wanted -= crew.histogram[bucket];
        prefix = prefix << 8 | bucket;
        if (crew.histogram[bucket] == wanted) return prefix << shift;
    }
}

// Fills image.roles, and returns the number of positives.
template <class Crew>
DUSK_HD int assign_priors(Crew& crew, const SsdImage& image, SsdRules rules) {
    for (int p = crew.first; p < image.prior_count; p += crew.stride) image.roles[p] = negative_prior;
    match_each_truth(crew, image);

    int positives = 0, negatives = 0;
    for (int p = crew.first; p < image.prior_count; p += crew.stride) {
        int role = image.roles[p];
        if (role < 0) {
            float best = 0;
            for (int truth = 0; image.truths.has(truth); ++truth)
                if (const float overlap = iou(image.priors[p], image.truths[truth].box); overlap > best)
                    best = overlap, role = truth;
            if (best < rules.match_thresh) role = best < rules.negative_thresh ? negative_prior : unused_prior;
        }
        image.roles[p] = role;
        positives += role >= 0 ? 1 : 0;
        negatives += role == negative_prior ? 1 : 0;
    }
    positives = crew.total(positives);
    const int wanted = static_cast<int>(smaller(rules.negative_ratio * positives, crew.total(negatives)));

    const uint64_t least = wanted > 0 ? least_kept_key(crew, image, wanted) : 0;
    for (int p = crew.first; p < image.prior_count; p += crew.stride)
        if (image.roles[p] == negative_prior && (wanted == 0 || prior_key(image.hardness[p], p) < least))
            image.roles[p] = unused_prior;
    return positives;
}

// SSD divides by the batch's positives. Gradients here are sums over images, which the update divides by their number.
DUSK_HD float ssd_loss_scale(int images, int positives) {
    return static_cast<float>(images) / (positives > 1 ? positives : 1);
}

}  // namespace dusknet
