#include "dataset/augment.h"

#include <algorithm>
#include <bit>
#include <numbers>

#include "dataset/ssd_window.h"

namespace dusknet {
namespace {

using namespace pixels;

constexpr float smallest_span = 0.1F;  // a large jitter could otherwise turn the crop inside out

// Darknet's draw: up to `largest`, and inverted half the time.
float draw_factor(Random& random, float largest) {
    const float factor = random.uniform(1, largest);
    return random.chance(0.5F) ? factor : 1 / factor;
}

// One axis of the crop, in fractions of the frame.
struct Span {
    float centre, size;
};

Span draw_span(Random& random, float jitter, float zoom) {
    const float low = random.uniform(-jitter, jitter), high = 1 + random.uniform(-jitter, jitter);
    const float size = std::max(high - low, smallest_span), slack = std::abs(size - size / zoom) / 2;
    return {(low + high) / 2 + random.uniform(-slack, slack), size / zoom};
}

// An input's worth of the frame, once that is scaled to a random length on its shorter side.
Box draw_classifier_window(const Augmentation& augmentation, Random& random, float frame_aspect, Shape input) {
    const float width = std::min(frame_aspect, 1.0F) /
                        random.uniform(augmentation.min_crop, augmentation.max_crop);  // in frame heights
    const float across = width / frame_aspect * draw_factor(random, augmentation.aspect),
                down = width * input.height / input.width;
    return {0.5F + random.uniform(-0.5F, 0.5F) * (1 - across), 0.5F + random.uniform(-0.5F, 0.5F) * (1 - down), across,
            down};
}

// What an image shows, in fractions of the frame, before it is turned.
Box draw_window(const Augmentation& augmentation, Random& random, std::span<const Label> labels, float frame_aspect,
                Shape input) {
    if (augmentation.scheme == Scheme::classifier)
        return draw_classifier_window(augmentation, random, frame_aspect, input);
    if (augmentation.scheme == Scheme::ssd) return draw_ssd_window(random, augmentation.expand, labels);
    const float zoom = draw_factor(random, augmentation.zoom);
    const Span across = draw_span(random, augmentation.jitter, zoom),
               down = draw_span(random, augmentation.jitter, zoom);
    return {across.centre, down.centre, across.size, down.size};
}

// A letterbox grows the window to the input's proportions.
Box fitted(const Augmentation& augmentation, Box window, float frame_aspect, Shape input) {
    if (!augmentation.letter_box) return window;
    const float aspect = float(input.width) / float(input.height) / frame_aspect;
    const float width = std::max(window.width, window.height * aspect);
    return {window.x, window.y, width, width / aspect};
}

// From fractions of the input to fractions of the frame. It turns in square pixels, where angles are true.
Warp draw_view(const Augmentation& augmentation, Random& random, Box window, float frame_aspect) {
    const bool flipped = random.chance(0.5F) && augmentation.flip;
    const float angle = random.uniform(-augmentation.angle, augmentation.angle) * std::numbers::pi_v<float> / 180;
    return Warp::shift(-0.5F, -0.5F)
        .then(Warp::scale((flipped ? -window.width : window.width) * frame_aspect, window.height))
        .then(Warp::turn(angle))
        .then(Warp::scale(1 / frame_aspect, 1))
        .then(Warp::shift(window.x, window.y));
}

Tint draw_tint(const Augmentation& augmentation, Random& random) {
    if (!augmentation.photometric)
        return {.hue = random.uniform(-augmentation.hue, augmentation.hue),
                .saturation = draw_factor(random, augmentation.saturation),
                .exposure = draw_factor(random, augmentation.exposure)};
    const auto maybe = [&](float reach) { return random.chance(0.5F) ? random.uniform(-reach, reach) : 0; };
    Tint tint{.brightness = maybe(32 / 255.0F),
              .early_contrast = 1 + maybe(0.5F),
              .hue = maybe(0.1F),
              .saturation = 1 + maybe(0.5F)};
    if (random.chance(0.5F)) std::swap(tint.early_contrast, tint.late_contrast);
    return tint;
}

// SSD's is ImageNet's mean. A letterbox has detection's grey.
Triple canvas_of(const Augmentation& augmentation) {
    return augmentation.scheme == Scheme::ssd && !augmentation.letter_box ? Triple{0.485F, 0.456F, 0.406F} : grey;
}

Damage draw_damage(const Augmentation& augmentation, Random& random) {
    Damage damage{.noise = random.uniform(0, augmentation.depth_noise), .seed = uint32_t(random.bits())};
    if (random.chance(augmentation.depth_holes)) damage.hole_count = 1 + random.below(Damage::max_holes);
    for (Hole& hole : std::span(damage.holes, damage.hole_count)) {
        hole = {{random.uniform(), random.uniform()}, {random.uniform(0.01F, 0.1F), random.uniform(0.01F, 0.1F)}};
        hole.is_void = std::min(hole.radius.x, hole.radius.y) > 0.05F;  // about where the fill gives up
    }
    return damage;
}

// A turned box is the box around its turned ellipse, which fits an object better than one around its turned corners.
std::optional<Box> moved_box(Scheme scheme, Box box, const Warp& to_input, Rect area, Shape input) {
    if (scheme == Scheme::classifier) return box;
    constexpr float least_visible = 0.1F;
    const Point centre = to_input(box.x, box.y);
    const Box whole{centre.x, centre.y, std::hypot(to_input.xx * box.width, to_input.xy * box.height),
                    std::hypot(to_input.yx * box.width, to_input.yy * box.height)};
    const float width = input.width, height = input.height;
    const Box seen = Box::from_edges(std::max(whole.left(), area.x / width), std::max(whole.top(), area.y / height),
                                     std::min(whole.right(), (area.x + area.width) / width),
                                     std::min(whole.bottom(), (area.y + area.height) / height));
    if (seen.width * width < 1 || seen.height * height < 1) return {};
    const bool kept = scheme == Scheme::ssd ? area.holds(std::floor(centre.x * width), std::floor(centre.y * height))
                                            : seen.width * seen.height >= least_visible * whole.width * whole.height;
    return kept ? std::optional(seen) : std::nullopt;
}

}  // namespace

// A Feistel network shuffles the next power of four, and is applied again until it lands inside the range.
int64_t shuffled(Random key, int64_t index, int64_t count) {
    const int half = std::max(2, (int(std::bit_width(uint64_t(count - 1))) + 1) / 2);
    const uint64_t mask = (uint64_t{1} << half) - 1;
    do {
        uint64_t high = uint64_t(index) >> half, low = uint64_t(index) & mask;
        for (int round = 0; round < 8; ++round) {
            high ^= key.fork(round).fork(low).bits() & mask;
            std::swap(high, low);
        }
        index = int64_t(high << half | low);
    } while (index >= count);
    return index;
}

std::vector<int> draw_samples(const Augmentation& augmentation, Random random, int own, int sample_count) {
    if (!augmentation.mosaic || random.chance(0.5F)) return {own};
    std::vector<int> samples{own, random.below(sample_count), random.below(sample_count), random.below(sample_count)};
    std::swap(samples[0], samples[random.below(4)]);
    return samples;
}

std::vector<Rect> draw_areas(Random random, int count, Shape input) {
    const int width = input.width, height = input.height;
    if (count == 1) return {{0, 0, width, height}};
    const int x = int(random.uniform(0.2F, 0.8F) * width), y = int(random.uniform(0.2F, 0.8F) * height);
    return {{0, 0, x, y}, {x, 0, width - x, y}, {0, y, x, height - y}, {x, y, width - x, height - y}};
}

AugmentedSample augment(const Augmentation& augmentation, Random random, const PreparedFrame& frame,
                        std::span<const Label> labels, int image, Rect area, Shape input) {
    // A mosaic's tile is a part, anywhere, of the image that the sample would have made alone.
    const float tile_x = random.uniform(0, input.width - area.width);
    const float tile_y = random.uniform(0, input.height - area.height);
    const Box window =
        fitted(augmentation, draw_window(augmentation, random, labels, frame.aspect, input), frame.aspect, input);
    const Warp crop = Warp::shift((tile_x - area.x) / input.width, (tile_y - area.y) / input.height)
                          .then(draw_view(augmentation, random, window, frame.aspect));
    // Corners are aligned as in detection, so with no augmentation training sees what detection does.
    const auto last = [](int size) { return float(std::max(size - 1, 1)); };
    const Warp to_frame = Warp::shift(area.x, area.y)
                              .then(Warp::scale(1 / last(input.width), 1 / last(input.height)))
                              .then(crop)
                              .then(Warp::scale(last(frame.size.width), last(frame.size.height)));
    const Variation variation{
        .tint = draw_tint(augmentation, random),
        .damage = draw_damage(augmentation, random),
        .widening = fitted(augmentation, {0.5F, 0.5F, 1, 1}, frame.aspect, input).width / window.width,
        .canvas = canvas_of(augmentation)};
    AugmentedSample sample{{&frame, {image, area, area, frame.size, frame.camera, to_frame}, variation}};
    const Warp to_input = crop.inverse();
    for (const Label& label : labels)
        if (const auto box = moved_box(augmentation.scheme, label.box, to_input, area, input))
            sample.labels.push_back({label.class_id, *box});
    return sample;
}

// Both edges move by up to `jitter`, so one crop in eight is tighter than 1 - jitter.
Frame::Size useful_detail(const Augmentation& augmentation, Frame::Size input) {
    const float crop = augmentation.scheme == Scheme::ssd ? smallest_ssd_crop
                       : augmentation.scheme == Scheme::classifier
                           ? 0.75F / augmentation.max_crop  // for a photograph's longer side
                           : std::max(1 - augmentation.jitter, smallest_span) / augmentation.zoom;
    const auto side = [&](int pixels) { return int(std::clamp(std::round(pixels / crop), 2.0F, 0x1p30F)); };
    return {side(input.width), side(input.height)};
}

std::optional<Source> draw_dropped(const Augmentation& augmentation, Random random,
                                   std::span<const NetworkInput> inputs) {
    std::vector<Source> sources;
    for (const NetworkInput& input : inputs)
        if (std::ranges::count(sources, input.spec.source) == 0) sources.push_back(input.spec.source);
    if (sources.size() < 2 || !random.chance(augmentation.drop_stream)) return {};
    return sources[random.below(std::ssize(sources))];
}

}  // namespace dusknet
