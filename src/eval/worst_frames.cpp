#include "eval/worst_frames.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/parallel.h"
#include "detect/report.h"
#include "io/drawing.h"
#include "io/image_file.h"

namespace dusknet {
namespace {

constexpr Rgb hit_colour{90, 230, 110}, miss_colour{255, 90, 90}, false_colour{255, 140, 255};
constexpr int least_width = 480;  // for the captions to fit

struct Ranked {
    size_t image;
    Outcomes outcomes;

    size_t mistakes() const { return outcomes.missed.size() + outcomes.false_boxes.size(); }
};

std::vector<Ranked> worst_first(const Evaluation& evaluation, size_t count) {
    std::vector<Ranked> frames;
    for (size_t i = 0; i < evaluation.images.size(); ++i)
        if (Ranked frame{i, outcomes_of(evaluation.images[i], evaluation.rules)}; frame.mistakes() > 0)
            frames.push_back(std::move(frame));
    std::ranges::sort(frames, std::greater(), [](const Ranked& frame) {
        return std::tuple(frame.mistakes(), frame.outcomes.missed.size(), ~frame.image);
    });
    frames.resize(std::min(frames.size(), count));
    return frames;
}

// The captions tell a near thing from a blunder: the score that a miss did get, and how well a false box overlaps.
std::vector<CaptionedBox> boxes_of(const Outcomes& outcomes, const ImageResult& image, const Evaluation& evaluation) {
    std::vector<CaptionedBox> boxes;
    const auto add = [&](const auto& item, const std::string& caption, Rgb colour) {
        const std::string name = evaluation.names.size() > 1 ? evaluation.names[item.class_id] + " " : "";
        boxes.push_back({item.box, item.class_id, name + caption, colour});
    };
    for (const Detection& hit : outcomes.hits) add(hit, fmt::format("{:.0f}%", 100 * hit.score), hit_colour);
    for (const Detection& box : outcomes.false_boxes) {
        float overlap = 0;
        for (const Label& label : image.labels)
            if (label.class_id == box.class_id) overlap = std::max(overlap, iou(box.box, label.box));
        add(box,
            fmt::format("false {:.0f}%", 100 * box.score) +
                (overlap < 0.1F ? "" : fmt::format(", IoU {:.2f}", overlap)),
            false_colour);
    }
    for (const Label& label : outcomes.missed) {
        float best = 0;
        for (const auto& [class_id, score, box] : image.detections)
            if (class_id == label.class_id && iou(box, label.box) > evaluation.rules.iou_threshold)
                best = std::max(best, score);
        add(label, best == 0 ? "missed" : fmt::format("missed at {:.0f}%", 100 * best), miss_colour);
    }
    return boxes;
}

ColourImage with_heading(const ColourImage& picture, const Path& image, const Outcomes& outcomes) {
    const int text = std::max(16, picture.height / 30), margin = text / 3;
    ColourImage sheet(picture.width, picture.height + 2 * text + 3 * margin, 3);
    paste(sheet, {0, sheet.height - picture.height}, picture);
    draw_text(sheet, {margin, margin}, (image.parent_path().filename() / image.filename()).string(), text, white);
    int x = margin;
    for (const auto& [count, word, colour] : {std::tuple(outcomes.missed.size(), "missed", miss_colour),
                                              std::tuple(outcomes.false_boxes.size(), "false", false_colour),
                                              std::tuple(outcomes.hits.size(), "found", hit_colour)})
        x += text + draw_text(sheet, {x, text + 2 * margin}, fmt::format("{} {}", count, word), text, colour);
    return sheet;
}

}  // namespace

std::vector<WorstFrame> save_worst_frames(const Evaluation& evaluation, const DataSet& data, const Path& folder,
                                          size_t count) {
    const auto path_of = [&](size_t rank) { return folder / fmt::format("worst_{}.png", rank + 1); };
    const std::vector<Ranked> frames = worst_first(evaluation, count);
    std::vector<WorstFrame> saved(frames.size());
    parallel_for(std::ssize(frames), [&](int64_t rank) {
        const auto& [index, outcomes] = frames[rank];
        const SampleFiles& files = data.samples[index].files;
        const Frame frame = data.read(files);
        const ColourImage picture =
            draw_frame(frame, boxes_of(outcomes, evaluation.images[index], evaluation),
                       {.show_second = true, .zoom = divide_up(least_width, frame.size().width)});
        saved[rank] = {path_of(rank), files.first, outcomes.missed.size(), outcomes.false_boxes.size()};
        write_image(saved[rank].picture, with_heading(picture, files.first, outcomes));
    });
    for (size_t rank = frames.size(); std::filesystem::remove(path_of(rank));) ++rank;
    return saved;
}

}  // namespace dusknet
