// COCO holds forty contests, one for each of four sizes and ten overlaps. A detection's part in them is a bit for each.
#include "eval/coco_scores.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/parallel.h"
#include "eval/pixel_box.h"

namespace dusknet {
namespace {

constexpr int sizes = 4, overlaps = 10, recall_steps = 100, most_detections = 100;

// Rounded as numpy's linspace rounds them, since a recall of exactly 0.07 falls just short of its seventh step.
double overlap_at(int step) { return step == overlaps - 1 ? 0.95 : step * ((0.95 - 0.5) / (overlaps - 1)) + 0.5; }
double recall_at(int step) { return step * (1.0 / recall_steps); }

bool has_size(double area, int size) {
    constexpr double small = 32 * 32, large = 96 * 96, largest = 1e10;
    constexpr std::pair<double, double> ranges[sizes] = {{0, largest}, {0, small}, {small, large}, {large, largest}};
    return area >= ranges[size].first && area <= ranges[size].second;
}

bool counts(const CocoImage::Truth& truth, int size) {
    return truth.standing == Standing::ordinary && has_size(truth.area, size);
}

uint64_t contest_bit(int size, int overlap) { return uint64_t{1} << (size * overlaps + overlap); }

struct Entrant {
    float score;
    int rank;  // within its class and image
    uint64_t hits, false_positives;
};

struct ClassRecord {
    std::vector<Entrant> entrants;
    std::array<int, sizes> labels{};
};

// One image's truths, and the contests in which each has been found.
class Matcher {
public:
    explicit Matcher(std::span<const CocoImage::Truth> truths) : truths_(truths), taken_(truths.size()) {}

    // Call it by falling score.
    Entrant enter(const CocoImage::Found& found, int rank) {
        find_candidates(found);
        Entrant entrant{found.score, rank};
        for (int size = 0; size < sizes; ++size) {
            if (has_size(area(found.box), size))
                entrant.false_positives |= contest_bit(size + 1, 0) - contest_bit(size, 0);
            for (int step = 0; step < overlaps && !candidates_.empty(); ++step) {
                const Candidate* best = best_candidate(size, step);
                if (best == nullptr) continue;
                const uint64_t bit = contest_bit(size, step);
                entrant.false_positives &= ~bit;
                if (counts(truths_[best->truth], size)) entrant.hits |= bit;
                if (truths_[best->truth].standing != Standing::crowd) taken_[best->truth] |= bit;
            }
        }
        return entrant;
    }

private:
    struct Candidate {
        size_t truth;
        double overlap;
    };

    void find_candidates(const CocoImage::Found& found) {
        candidates_.clear();
        for (size_t i = 0; i < truths_.size(); ++i) {
            const CocoImage::Truth& truth = truths_[i];
            if (truth.class_id != found.class_id) continue;
            const double overlap = truth.standing == Standing::crowd
                                       ? intersection(found.box, truth.box) / area(found.box)
                                       : iou(found.box, truth.box);
            if (overlap >= overlap_at(0)) candidates_.push_back({i, overlap});
        }
    }

    // A truth that counts goes before one that does not, then the larger overlap, then the later truth.
    const Candidate* best_candidate(int size, int step) const {
        const auto merit = [&](const Candidate& it) { return std::pair(counts(truths_[it.truth], size), it.overlap); };
        const Candidate* best = nullptr;
        for (const Candidate& candidate : candidates_) {
            if (candidate.overlap < overlap_at(step) || (taken_[candidate.truth] & contest_bit(size, step)) != 0)
                continue;
            if (best == nullptr || merit(candidate) >= merit(*best)) best = &candidate;
        }
        return best;
    }

    std::span<const CocoImage::Truth> truths_;
    std::vector<uint64_t> taken_;
    std::vector<Candidate> candidates_;
};

void enter_image(const CocoImage& image, std::vector<ClassRecord>& records) {
    for (const CocoImage::Truth& truth : image.truths)
        for (int size = 0; size < sizes; ++size) records[truth.class_id].labels[size] += counts(truth, size) ? 1 : 0;

    const auto& found = image.detections;
    std::vector<size_t> order(found.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t i) { return std::tuple(found[i].class_id, -found[i].score, i); });
    Matcher matcher(image.truths);
    int rank = 0, class_id = -1;
    for (const size_t i : order) {
        rank = found[i].class_id == class_id ? rank + 1 : 0;
        class_id = found[i].class_id;
        if (rank < most_detections) records[class_id].entrants.push_back(matcher.enter(found[i], rank));
    }
}

struct Hit {
    double precision;
    int rank;
};

std::vector<Hit> hits_of(std::span<const Entrant> ranked, uint64_t bit) {
    std::vector<Hit> hits;
    size_t false_positives = 0;
    for (const Entrant& entrant : ranked) {
        false_positives += (entrant.false_positives & bit) != 0 ? 1 : 0;
        if ((entrant.hits & bit) != 0)
            hits.push_back({double(hits.size() + 1) / double(hits.size() + 1 + false_positives), entrant.rank});
    }
    return hits;
}

// The mean, over 101 recalls, of the best precision at that recall or beyond.
double average_precision(std::span<const Hit> hits, int labels) {
    double sum = 0, best = 0;
    size_t count = hits.size();
    for (int step = recall_steps; step >= 0; --step) {
        for (; count > 0 && double(count) / labels >= recall_at(step); --count)
            best = std::max(best, hits[count - 1].precision);
        sum += best;
    }
    return sum / (recall_steps + 1);
}

CocoScores::Figures figures_of(ClassRecord& record) {
    std::ranges::stable_sort(record.entrants, std::greater(), &Entrant::score);
    std::vector<Hit> hits[sizes][overlaps];
    for (int size = 0; size < sizes; ++size)
        for (int step = 0; step < overlaps; ++step)
            hits[size][step] = hits_of(record.entrants, contest_bit(size, step));

    CocoScores::Figures figures;
    std::ranges::transform(coco_figures, figures.begin(), [&](const CocoFigure& figure) {
        const int size = static_cast<int>(figure.size), labels = record.labels[size];
        if (labels == 0) return -1.0;
        const auto is_allowed = [&](Hit hit) { return hit.rank < figure.most_detections; };
        double sum = 0, steps = 0;
        for (int step = 0; step < overlaps; ++step) {
            if (figure.overlap != 0 && std::abs(figure.overlap - overlap_at(step)) > 0.01) continue;
            sum += figure.is_recall ? double(std::ranges::count_if(hits[size][step], is_allowed)) / labels
                                    : average_precision(hits[size][step], labels);
            ++steps;
        }
        return sum / steps;
    });
    return figures;
}

}  // namespace

CocoScores score_coco(std::span<const CocoImage> images, int classes) {
    std::vector<ClassRecord> records(classes);
    for (const CocoImage& image : images) enter_image(image, records);

    CocoScores scores{.classes = std::vector<CocoScores::Figures>(classes)};
    parallel_for(classes, [&](int64_t id) { scores.classes[id] = figures_of(records[id]); });
    for (size_t i = 0; i < scores.mean.size(); ++i) {
        double sum = 0, count = 0;
        for (const CocoScores::Figures& figures : scores.classes)
            if (figures[i] >= 0) sum += figures[i], ++count;
        scores.mean[i] = count == 0 ? -1 : sum / count;
    }
    return scores;
}

}  // namespace dusknet
