#include "eval/curves.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/text.h"
#include "core/text_file.h"
#include "dataset/labels.h"
#include "io/plot.h"

namespace dusknet {
namespace {

using nlohmann::json;

// Okabe and Ito's colours, which stay apart for the colour-blind, and three more.
constexpr Rgb colours[] = {{0, 114, 178},  {213, 94, 0}, {0, 158, 115},  {204, 121, 167}, {230, 159, 0},
                           {86, 180, 233}, {0, 0, 0},    {120, 60, 170}, {140, 140, 140}, {130, 90, 40}};
constexpr int width = 1200, top = 44, bottom = 500, legend_top = bottom + 62, legend_row = 22;
constexpr double least_fppi = 0.001, most_fppi = 10, least_miss_rate = 0.001;

const json& class_named(const json& classes, const std::string& name, const std::string& origin) {
    std::vector<std::string> names;
    for (const json& entry : classes) names.push_back(entry.at("name").get<std::string>());
    const auto id = find_class(name, names);
    if (!id) fail("{}: has no class \"{}\"{}", origin, name, suggestion(name, names));
    return classes.at(*id);
}

Curves curves_of(const json& figures, const json& all) {
    const auto number = [](const json& value) { return value.get<double>(); };
    const json &columns = figures.at("curves"), &precisions = columns.at("precision"), &recalls = columns.at("recall"),
               &fppis = columns.at("fppi");
    Curves curves{
        .at_threshold{number(figures.at("precision")), number(figures.at("recall")), number(figures.at("fppi"))}};
    for (size_t i = 0; i < precisions.size(); ++i)
        curves.points.push_back({number(precisions.at(i)), number(recalls.at(i)), number(fppis.at(i))});
    const bool is_class = &figures != &all;
    curves.summary = fmt::format(
        "{}@{} {:.1f}%,  log-average miss rate {:.1f}%,  F1 {:.3f} at the dot, threshold {:g}", is_class ? "AP" : "mAP",
        all.contains("coco") ? "0.50:0.95" : fmt::format("{:.2f}", number(all.at("iou_thresh"))),
        100 * std::max(number(figures.at(is_class ? "ap" : "map")), 0.0),
        100 * number(figures.at("log_average_miss_rate")), number(figures.at("f1")), number(all.at("thresh")));
    return curves;
}

Rgb colour_of(size_t model) { return colours[model % std::size(colours)]; }

// The first model is drawn last, so that it lies on top.
void draw_plot(const Plot& plot, std::span<const Curves> models, Plot::Point (*place)(Curves::Point)) {
    plot.draw_axes();
    for (size_t i = models.size(); i-- > 0;) {
        if (models[i].points.empty()) continue;
        std::vector<Plot::Point> line{place({models[i].points[0].precision, 0, 0})};
        for (const Curves::Point point : models[i].points) {
            if (line.back().x > plot.across.high) break;
            if (place(point).x <= plot.across.low) line.clear();  // rather than run down the axis
            line.push_back(place(point));
        }
        plot.draw_curve(line, 2, colour_of(i));
    }
    for (size_t i = models.size(); i-- > 0;) {
        if (models[i].at_threshold.recall == 0 || place(models[i].at_threshold).x > plot.across.high) continue;
        plot.draw_marker(place(models[i].at_threshold), 12, white);
        plot.draw_marker(place(models[i].at_threshold), 9, colour_of(i));
    }
}

// Each logarithmic axis reaches as low as the curves do, short of 0.
void draw_miss_rates(ColourImage& page, std::span<const Curves> models) {
    double lowest_miss_rate = 0.1, lowest_fppi = 0.01;
    for (const Curves& model : models) {
        for (const Curves::Point point : model.points) {
            if (point.fppi > 0) lowest_fppi = std::clamp(point.fppi, least_fppi, lowest_fppi);
            if (point.recall < 1 && point.fppi <= most_fppi)
                lowest_miss_rate = std::clamp(1 - point.recall, least_miss_rate, lowest_miss_rate);
        }
    }
    const Axis across{logarithmic_axis(lowest_fppi, 1).low, most_fppi, true, "false positives per image"};
    const Axis up{logarithmic_axis(0.9 * lowest_miss_rate, 1).low, 1, true, "miss rate", plot_ink, true};
    draw_plot({page, width / 2 + 60, top, width - 30, bottom, across, up}, models, [](Curves::Point point) {
        return Plot::Point{point.fppi, 1 - point.recall};
    });
}

void draw_legend(ColourImage& page, std::span<const Curves> models) {
    constexpr int left = 60, swatch = 28;
    const auto row = [](size_t i) { return legend_top + legend_row * static_cast<int>(i); };
    int widest = 0;
    for (size_t i = 0; i < models.size(); ++i) {
        fill_rectangle(page, {left, row(i) + plot_text / 2 - 2}, swatch, 4, colour_of(i));
        widest = std::max(widest, draw_text(page, {left + swatch + 8, row(i)}, models[i].label, plot_text, black));
    }
    for (size_t i = 0; i < models.size(); ++i)
        draw_text(page, {left + swatch + widest + 32, row(i)}, models[i].summary, plot_text, plot_ink);
}

}  // namespace

Curves read_curves(std::string_view text, const std::string& origin, const std::optional<std::string>& class_name) {
    require_text(text, origin);
    try {
        const json all = json::parse(text);
        return curves_of(class_name ? class_named(all.at("classes"), *class_name, origin) : all, all);
    } catch (const json::exception& error) {
        const std::string_view reason = error.what();
        fail("{}: is not what `detector map -out` writes: {:.200}", origin, reason.substr(reason.find("] ") + 2));
    }
}

ColourImage draw_curves(std::span<const Curves> models) {
    ColourImage page(width, legend_top + legend_row * static_cast<int>(models.size()) + 10, 3, 255);
    const Axis recall{.title = "recall", .is_percent = true}, precision{.title = "precision", .is_percent = true};
    draw_plot({page, 60, top, width / 2 - 30, bottom, recall, precision}, models, [](Curves::Point point) {
        return Plot::Point{point.recall, point.precision};
    });
    draw_miss_rates(page, models);
    draw_legend(page, models);
    return page;
}

}  // namespace dusknet
