#include "eval/kitti.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "eval/pixel_box.h"

namespace dusknet {
namespace {

struct Limits {
    double least_height, most_occlusion, most_truncation;
};
constexpr Limits level_limits[] = {{40, 0, 0.15}, {25, 1, 0.30}, {25, 2, 0.50}};
constexpr int recall_steps = 40;

// One image, for one class at one level.
class Contest {
public:
    // A detection that overlaps no label enough stays out. If it is a false positive, its score joins `strays`.
    Contest(const KittiImage& image, const std::string& type, Limits limits, double threshold,
            std::vector<float>& strays) {
        const std::string_view lookalike = type == "car" ? "van" : type == "pedestrian" ? "person_sitting" : "";
        std::vector<PixelBox> dont_care;
        for (const auto& [own_type, truncation, occlusion, box] : image.objects) {
            if (own_type == "dontcare") dont_care.push_back(box);
            if (own_type != type && own_type != lookalike) continue;
            truths_.push_back({box, own_type == type && box.bottom - box.top >= limits.least_height &&
                                        occlusion <= limits.most_occlusion && truncation <= limits.most_truncation});
        }
        for (const KittiDetection& detection : image.detections) {
            if (detection.type != type) continue;
            const PixelBox& box = detection.box;
            const auto holds_it = [&](const PixelBox& region) {
                return intersection(box, region) / area(box) > threshold;
            };
            const Entrant entrant{detection.score, box.bottom - box.top < limits.least_height,
                                  std::ranges::any_of(dont_care, holds_it)};
            bool enters = false;
            for (Truth& truth : truths_) {
                const double overlap = iou(truth.box, box);
                if (overlap > threshold) truth.candidates.push_back({detections_.size(), overlap}), enters = true;
            }
            if (enters)
                detections_.push_back(entrant);
            else if (entrant.is_false_if_free())
                strays.push_back(entrant.score);
        }
    }

    // The second pass has the same outcome for all scores that admit as many.
    ptrdiff_t admitted(float lowest_score) const {
        return std::ranges::count_if(detections_, [&](const Entrant& it) { return it.score >= lowest_score; });
    }

    int labels() const { return static_cast<int>(std::ranges::count(truths_, true, &Truth::counts)); }

    struct Outcome {
        std::vector<float> hits;  // their scores
        int false_positives = 0;
    };

    // The first pass, in which each label takes its best-scoring detection.
    Outcome by_score() const {
        return play(-INFINITY, [&](Candidate candidate) -> double { return detections_[candidate.detection].score; });
    }

    // The second, in which it takes the best-overlapping one, and a short one only for want of another.
    Outcome by_overlap(float lowest_score) const {
        return play(lowest_score, [&](Candidate candidate) {
            return detections_[candidate.detection].too_short ? 0 : candidate.overlap;
        });
    }

private:
    struct Entrant {
        float score;
        bool too_short, in_dont_care;

        bool is_false_if_free() const { return !too_short && !in_dont_care; }
    };
    struct Candidate {
        size_t detection;
        double overlap;
    };
    struct Truth {
        PixelBox box;
        bool counts = false;  // otherwise it absorbs one detection, and is neither hit nor missed
        std::vector<Candidate> candidates;
    };

    template <class Merit>
    Outcome play(float lowest_score, Merit merit) const {
        std::vector<bool> free(detections_.size());
        for (size_t i = 0; i < free.size(); ++i) free[i] = detections_[i].score >= lowest_score;
        Outcome outcome;
        for (const Truth& truth : truths_) {
            const Candidate* best = nullptr;
            for (const Candidate& candidate : truth.candidates)
                if (free[candidate.detection] && (best == nullptr || merit(candidate) > merit(*best)))
                    best = &candidate;
            if (best == nullptr) continue;
            free[best->detection] = false;
            const Entrant& winner = detections_[best->detection];
            if (truth.counts && !winner.too_short) outcome.hits.push_back(winner.score);
        }
        for (size_t i = 0; i < free.size(); ++i)
            outcome.false_positives += free[i] && detections_[i].is_false_if_free() ? 1 : 0;
        return outcome;
    }

    std::vector<Entrant> detections_;
    std::vector<Truth> truths_;
};

// The hits' scores whose recalls come nearest to 0, 1/40, 2/40, ...; no score is used twice.
std::vector<float> sample_scores(std::vector<float> hits, int labels) {
    std::ranges::sort(hits, std::greater());
    std::vector<float> kept;
    double target = 0;
    for (size_t i = 1; i <= hits.size(); ++i) {
        if (i < hits.size() && double(i + 1) / labels - target < target - double(i) / labels) continue;
        kept.push_back(hits[i - 1]);
        target += 1.0 / recall_steps;
    }
    return kept;
}

KittiScore::Level score_level(std::span<const KittiImage> images, const std::string& type, Limits limits,
                              double threshold) {
    KittiScore::Level level;
    std::vector<Contest> contests;
    std::vector<float> first_hits, strays;
    for (const KittiImage& image : images) {
        const Contest& contest = contests.emplace_back(image, type, limits, threshold, strays);
        level.labels += contest.labels();
        std::ranges::copy(contest.by_score().hits, std::back_inserter(first_hits));
    }
    const std::vector<float> scores = sample_scores(std::move(first_hits), level.labels);
    std::vector<double> hits(scores.size()), false_positives(scores.size());
    for (size_t step = 0; step < scores.size(); ++step)
        false_positives[step] =
            double(std::ranges::count_if(strays, [&](float score) { return score >= scores[step]; }));
    for (const Contest& contest : contests) {
        Contest::Outcome outcome;
        ptrdiff_t admitted = 0;
        for (size_t step = 0; step < scores.size(); ++step) {
            if (const ptrdiff_t now = contest.admitted(scores[step]); now != admitted)
                outcome = contest.by_overlap(scores[step]), admitted = now;
            hits[step] += static_cast<double>(outcome.hits.size());
            false_positives[step] += outcome.false_positives;
        }
    }
    double best_precision = 0;  // at this score or a lower one
    for (size_t step = scores.size(); step-- > 0;) {
        if (hits[step] > 0)
            best_precision = std::max(best_precision, hits[step] / (hits[step] + false_positives[step]));
        if (step % 4 == 0) level.ap11 += best_precision;
        if (step > 0) level.ap40 += best_precision;
    }
    level.ap11 /= 11;
    level.ap40 /= recall_steps;
    return level;
}

}  // namespace

bool is_kitti_class(const std::string& name) {
    const std::string type = lower_case(name);
    return type == "car" || type == "pedestrian" || type == "cyclist";
}

std::vector<KittiScore> score_kitti(std::span<const KittiImage> images, std::span<const std::string> names,
                                    std::optional<double> iou_threshold) {
    std::vector<KittiScore> scores;
    for (const std::string& name : names) {
        if (!is_kitti_class(name)) continue;
        const std::string type = lower_case(name);
        KittiScore score{name, iou_threshold.value_or(type == "car" ? 0.7 : 0.5)};
        for (size_t i = 0; i < score.levels.size(); ++i)
            score.levels[i] = score_level(images, type, level_limits[i], score.iou_threshold);
        scores.push_back(score);
    }
    return scores;
}

}  // namespace dusknet
