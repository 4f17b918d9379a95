#include "layers/augmentation.h"

#include <algorithm>

namespace dusknet {
namespace {

float share(Section& section, std::string_view key) { return section.number(key, {.fallback = 0, .min = 0, .max = 1}); }

}  // namespace

float largest_factor(Section& section, std::string_view key) {
    const float factor = section.number(key, {.fallback = 1, .min = 0});
    return factor == 0 ? 1 : std::max(factor, 1 / factor);
}

Augmentation read_augmentation(Section& net, Section& last_head) {
    const auto scheme =
        net.choice<Scheme>("augment", Scheme::darknet, {{"darknet", Scheme::darknet}, {"ssd", Scheme::ssd}});
    const bool is_ssd = scheme == Scheme::ssd;
    const Augmentation it{.hue = share(net, "hue"),
                          .saturation = largest_factor(net, "saturation"),
                          .exposure = largest_factor(net, "exposure"),
                          .flip = net.flag("flip", true),
                          .angle = net.number("angle", {.fallback = 0, .min = 0, .max = 360}),
                          .jitter = last_head.number("jitter", {.fallback = is_ssd ? 0 : 0.2F, .min = 0, .max = 1}),
                          .zoom = largest_factor(last_head, "resize"),
                          .mosaic = net.flag("mosaic"),
                          .letter_box = net.flag("letter_box"),
                          .depth_noise = share(net, "depth_noise"),
                          .depth_holes = share(net, "depth_holes"),
                          .drop_stream = share(net, "drop_stream"),
                          .scheme = scheme,
                          .expand = net.number("expand", {.fallback = is_ssd ? 4.0F : 1.0F, .min = 1, .max = 16}),
                          .photometric = is_ssd && !net.has("hue") && !net.has("saturation") && !net.has("exposure")};
    if (!is_ssd && it.expand != 1)
        net.reject("expand", "expand= belongs to SSD's augmentation; add augment=ssd, or remove the line");
    if (is_ssd && (it.jitter != 0 || it.zoom != 1)) {
        const std::string key = it.jitter != 0 ? "jitter" : "resize";
        last_head.reject(key, key + "= would have no effect, since augment=ssd chooses its own crops; remove the line");
    }
    return it;
}

}  // namespace dusknet
