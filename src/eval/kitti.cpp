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
    Contest(const KittiImage& image, const std::string& type, Limits limits, double threshold) {
        std::vector<PixelBox> boxes;
        for (const KittiDetection& detection : image.detections) {
            if (detection.type != type) continue;
            const PixelBox& box = boxes.emplace_back(detection.box);
            const bool forgiven = std::ranges::any_of(image.objects, [&](const KittiObject& object) {
                return object.type == "dontcare" && intersection(box, object.box) / area(box) > threshold;
            });
            detections_.push_back({detection.score, box.bottom - box.top < limits.least_height, forgiven});
        }
        const std::string_view lookalike = type == "car" ? "van" : type == "pedestrian" ? "person_sitting" : "";
        for (const auto& [own_type, truncation, occlusion, box] : image.objects) {
            if (own_type != type && own_type != lookalike) continue;
            Truth& truth = truths_.emplace_back();
            truth.counts = own_type == type && box.bottom - box.top >= limits.least_height &&
                           occlusion <= limits.most_occlusion && truncation <= limits.most_truncation;
            for (size_t i = 0; i < boxes.size(); ++i)
                if (const double overlap = iou(box, boxes[i]); overlap > threshold)
                    truth.candidates.push_back({i, overlap});
        }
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
    };
    struct Candidate {
        size_t detection;
        double overlap;
    };
    struct Truth {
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
            outcome.false_positives += free[i] && !detections_[i].too_short && !detections_[i].in_dont_care ? 1 : 0;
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
    std::vector<float> first_hits;
    for (const KittiImage& image : images) {
        const Contest& contest = contests.emplace_back(image, type, limits, threshold);
        level.labels += contest.labels();
        std::ranges::copy(contest.by_score().hits, std::back_inserter(first_hits));
    }
    const std::vector<float> scores = sample_scores(std::move(first_hits), level.labels);
    double best_precision = 0;  // at this score or a lower one
    for (size_t step = scores.size(); step-- > 0;) {
        double hits = 0, false_positives = 0;
        for (const Contest& contest : contests) {
            const Contest::Outcome outcome = contest.by_overlap(scores[step]);
            hits += static_cast<double>(outcome.hits.size());
            false_positives += outcome.false_positives;
        }
        if (hits > 0) best_precision = std::max(best_precision, hits / (hits + false_positives));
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
