#include "train/journal.h"

#include <cmath>

#include "core/error.h"
#include "core/notice.h"
#include "core/text.h"
#include "io/image_file.h"

namespace dusknet {
namespace {

constexpr std::string_view line_start = "{\"step\": ";

std::string lines_up_to(const Path& log, int step) {
    std::string kept;
    std::ifstream file(log);
    for (std::string line; std::getline(file, line) && line.starts_with(line_start) && line.ends_with('}');) {
        const auto number = parse_integer(line.substr(line_start.size(), line.find(',') - line_start.size()));
        if (number && *number <= step) kept += line + '\n';
    }
    return kept;
}

std::string json_number(float value) { return std::isfinite(value) ? fmt::format("{}", value) : "null"; }

}  // namespace

Journal::Journal(const Model& model, const Path& log, Path chart, int done_steps, int last_step)
    : model_(model), chart_(std::move(chart)), first_step_(done_steps + 1), last_step_(last_step) {
    write_file(log, lines_up_to(log, done_steps));
    log_.open(log, std::ios::app);
}

StepReport Journal::record(int step, const StepResult& result, const History& history, std::optional<float> map) {
    using Seconds = std::chrono::duration<double>;
    const auto now = Clock::now();
    const double seconds = Seconds(now - std::exchange(previous_, now)).count();
    const double hours_left = Seconds(now - start_).count() / (step - first_step_ + 1) * (last_step_ - step) / 3600;
    const float rate = model_.training.schedule.rate(step);
    const int64_t images = int64_t{step} * model_.training.batch;
    log_
        << fmt::format(
               R"({}{}, "loss": {}, "average_loss": {}, "rate": {}, "gradient_norm": {}, "skipped": {}, "seconds": {:f}, "images": {}{}}})",
               line_start, step, json_number(result.loss), json_number(history.average_loss), json_number(rate),
               json_number(result.gradient_norm), history.skipped, seconds, images,
               map ? fmt::format(", \"map\": {}", *map) : "")
        << '\n'
        << std::flush;
    return {step, result.loss, history.average_loss, rate, seconds, hours_left, images, map};
}

void Journal::draw(const History& history) {
    if (chart_.empty()) return;
    try {
        write_image(chart_, draw_chart({Path(model_.origin).filename().string(), model_.training.schedule.max_batches,
                                        history.losses, history.maps}));
    } catch (const Error& error) {
        notice("Going on without a chart: {}", error.what());  // a picture is not worth a run
        chart_.clear();
    }
}

}  // namespace dusknet
