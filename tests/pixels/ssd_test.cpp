#include <algorithm>

#include "cpu/backend.h"
#include "dataset/augment.h"
#include "dataset/loader.h"
#include "dataset/ssd_window.h"
#include "layers/augmentation.h"
#include "pixels/scenes.h"
#include "support/harness.h"

namespace dusknet::test {
namespace {

using doctest::Approx;

constexpr Augmentation ssd{.flip = true, .scheme = Scheme::ssd, .expand = 4, .photometric = true};
constexpr int draws = 2000;

Augmentation read_keys(const std::string& net, const std::string& head = "[ssd]\n") {
    auto sections = parse_sections("[net]\n" + net + head, "a.cfg");
    const Augmentation read = read_augmentation(sections[0], sections[1]);
    for (const Section& section : sections) section.reject_unread_keys();
    return read;
}

AugmentedSample drawn(const Augmentation& augmentation, int seed, const std::vector<Label>& labels = {}) {
    static const pixels::PreparedFrame frame{.size = {101, 101}};
    return augment(augmentation, Random(seed), frame, labels, 0, {0, 0, 1001, 1001}, {1, 1001, 1001, 3});
}

TEST_CASE("augment=ssd honours or refuses each of the other scheme's keys") {
    const Augmentation plain = read_keys("augment=ssd\n");
    CHECK(plain.scheme == Scheme::ssd);
    CHECK(plain.expand == 4);
    CHECK(plain.photometric);
    CHECK(plain.flip);
    const Augmentation rrc = read_keys("augment=ssd\nexpand=1\nsaturation=1.3\n", "[yolo]\njitter=0\n");
    CHECK(rrc.expand == 1);
    CHECK(!rrc.photometric);
    CHECK(rrc.saturation == 1.3F);
    CHECK(read_keys("").scheme == Scheme::darknet);
    CHECK(!read_keys("").photometric);
    CHECK_MENTIONS(error_of([] { read_keys("augment=ssd\n", "[yolo]\njitter=.3\n"); }), "a.cfg:4: [yolo] jitter=");
    CHECK_MENTIONS(error_of([] { read_keys("augment=ssd\n", "[yolo]\nresize=1.5\n"); }), "a.cfg:4: [yolo] resize=");
    CHECK_MENTIONS(error_of([] { read_keys("expand=4\n"); }), "add augment=ssd");
    CHECK_MENTIONS(error_of([] { read_keys("augment=ssd\nexpand=0\n"); }), "a.cfg:3");
    CHECK_MENTIONS(error_of([] { read_keys("augment=sdd\n"); }), "a.cfg:2");
}

TEST_CASE("SSD's crops have the published sizes, and lie on the canvas") {
    int whole = 0, expanded = 0, misshapen = 0, outside = 0;
    float smallest = 1, largest = 0;
    for (int i = 0; i < draws; ++i) {
        Random random(i);
        const Box crop = draw_ssd_window(random, 1, {}), window = draw_ssd_window(random, 4, {});
        whole += crop.width == 1 && crop.height == 1 ? 1 : 0;
        misshapen += std::max(crop.width / crop.height, crop.height / crop.width) > 2.001F ? 1 : 0;
        outside += std::min({crop.left(), crop.top(), 1 - crop.right(), 1 - crop.bottom()}) < -1e-6F ? 1 : 0;
        smallest = std::min(smallest, std::sqrt(crop.width * crop.height));
        largest = std::max(largest, window.width);
        if (window.width == window.height && window.width > 1) {
            ++expanded;
            outside += std::max({window.left(), window.top(), 1 - window.right(), 1 - window.bottom()}) > 1e-6F ? 1 : 0;
        }
    }
    // Without objects only two samplers make an offer.
    CHECK(std::abs(whole - draws / 2) < 70);
    CHECK(std::abs(expanded - draws / 4) < 60);
    CHECK(misshapen == 0);
    CHECK(outside == 0);
    CHECK(std::abs(smallest - 0.305F) < 0.005F);
    CHECK(std::abs(largest - 3.97F) < 0.03F);
}

TEST_CASE("each of SSD's samplers needs its overlap with one box") {
    // A speck overlaps no crop by 0.1, but one other box is enough. This one nearly fills the frame, so all seven
    // samplers offer, except that the strictest fails now and then.
    const std::vector<Label> labels{{0, {0.1F, 0.1F, 0.01F, 0.01F}}, {0, {0.5F, 0.5F, 0.9F, 0.9F}}};
    int whole = 0, under_tenth = 0, whole_with_speck = 0;
    for (int i = 0; i < draws; ++i) {
        Random random(i);
        const Box crop = draw_ssd_window(random, 1, labels);
        whole += crop.width == 1 && crop.height == 1 ? 1 : 0;
        under_tenth += iou(crop, labels[1].box) < 0.1F ? 1 : 0;
        const Box other = draw_ssd_window(random, 1, std::span(labels).first(1));
        whole_with_speck += other.width == 1 && other.height == 1 ? 1 : 0;
    }
    CHECK(whole > draws / 7 - 45);
    CHECK(whole < draws / 6 + 45);
    CHECK(under_tenth < draws / 100);
    CHECK(std::abs(whole_with_speck - draws / 2) < 70);
}

TEST_CASE("SSD keeps a box by its centre, and clips it") {
    const Box box{0.3F, 0.6F, 0.5F, 0.7F};
    int wrong = 0, dropped = 0, clipped = 0, mirrored = 0;
    for (int i = 0; i < 500; ++i) {
        const auto [piece, labels] = drawn(ssd, i, {{0, box}});
        const pixels::Warp to_input = piece.placement.to_frame.inverse();
        const pixels::Point centre = to_input(100 * box.x, 100 * box.y);
        const bool inside = std::min({centre.x, centre.y, 1000 - centre.x, 1000 - centre.y}) > 0;
        wrong += inside == labels.empty() ? 1 : 0;
        mirrored += to_input.xx < 0 ? 1 : 0;
        dropped += labels.empty() ? 1 : 0;
        if (labels.empty()) continue;
        const float top = to_input(0, 100 * box.top()).y / 1000;
        wrong += std::abs(labels[0].box.top() - std::max(top, 0.0F)) > 1e-4F ? 1 : 0;
        clipped += top < 0 ? 1 : 0;
    }
    CHECK(wrong == 0);
    CHECK(dropped > 0);
    CHECK(clipped > 0);
    CHECK(std::abs(mirrored - 250) < 35);
}

TEST_CASE("each of SSD's colour changes happens half the time, within its range") {
    const auto check = [](float reach, double share, const auto& change) {
        int changed = 0;
        float lowest = 0, highest = 0;
        for (int i = 0; i < draws; ++i) {
            const float value = change(drawn(ssd, i).piece.variation.tint);
            changed += value != 0 ? 1 : 0;
            lowest = std::min(lowest, value), highest = std::max(highest, value);
        }
        CHECK(std::abs(changed - share * draws) < 70);
        CHECK(lowest / reach == Approx(-1).epsilon(0.01));
        CHECK(highest / reach == Approx(1).epsilon(0.01));
    };
    check(32 / 255.0F, 0.5, [](pixels::Tint tint) { return tint.brightness; });
    check(36 / 360.0F, 0.5, [](pixels::Tint tint) { return tint.hue; });
    check(0.5F, 0.5, [](pixels::Tint tint) { return tint.saturation - 1; });
    check(0.5F, 0.25, [](pixels::Tint tint) { return tint.early_contrast - 1; });
    check(0.5F, 0.25, [](pixels::Tint tint) { return tint.late_contrast - 1; });
}

// A rig's disparity at the board's distance is a fixed share of the board's width, however the image is cropped.
TEST_CASE("disparity keeps in step with an object's width, its colour and its box") {
    constexpr int images = 24, width = 96, height = 40;
    const auto backend = cpu::open();
    const Batch batch(*backend, {{}, {.source = Source::disparity, .channels = 1, .max_disparity = 1}}, images, width,
                      height);
    for (const Augmentation& augmentation :
         {ssd, Augmentation{.flip = true, .jitter = 0.3F, .zoom = 1.5F},
          Augmentation{.mosaic = true, .scheme = Scheme::ssd, .expand = 2, .photometric = true}}) {
        Loader(*backend, rooms(1, 160, 120), augmentation, {.seed = 2}).load(0, batch.inputs, batch.truths);
        int checked = 0;
        for (int i = 0; i < images; ++i) {
            const Image<float> colour = batch.image(0, i), disparity = batch.image(1, i);
            for (const auto& [class_id, box] : batch.labels(i)) {
                if (box.width * width < 4 || box.height * height < 4) continue;
                const int x = int(box.x * width), y = int(box.y * height);
                CHECK(colour.at(x, y)[0] > 1.5F * colour.at(x, y)[1]);
                const float whole_width = *disparity.at(x, y) * Room::board.width / Room::board_disparity;
                CHECK(box.width < whole_width * 1.0001F);
                if (augmentation.mosaic || box.left() < 1e-4F || box.right() > 0.9999F) continue;
                CHECK(box.width == Approx(whole_width).epsilon(1e-4));
                ++checked;
            }
        }
        if (!augmentation.mosaic) CHECK(checked > images / 3);
    }
}

TEST_CASE("SSD's canvas is the mean colour and has no disparity, and holes stay holes") {
    const auto backend = cpu::open();
    const Batch batch(*backend, {{}, {Source::disparity, 1}}, 16, 48, 32);
    DataSet data = rooms(1, 40, 30);
    data.read = [](const SampleFiles&) {
        Frame frame{.colour = {40, 30, 3, 255}, .disparity = {40, 30, 1, 0.5F}};
        for (int x = 0; x < 40; x += 3) erase(frame.disparity, x, 0, 1, 30);
        return frame;
    };
    Loader(*backend, data, ssd, {}).load(0, batch.inputs, batch.truths);
    int canvas = 0, canvas_with_disparity = 0, blended = 0;
    for (int i = 0; i < 16; ++i) {
        const Image<float> colour = batch.image(0, i), disparity = batch.image(1, i);
        const float reading = std::ranges::max(disparity.pixels);
        for (size_t at = 0; at < disparity.pixels.size(); ++at) {
            const bool is_canvas = colour.pixels[3 * at] == 0.485F && colour.pixels[3 * at + 2] == 0.406F;
            const float value = disparity.pixels[at];
            canvas += is_canvas ? 1 : 0;
            canvas_with_disparity += is_canvas && value != 0 ? 1 : 0;
            blended += value != 0 && value != reading ? 1 : 0;
        }
    }
    CHECK(canvas > 0);
    CHECK(canvas_with_disparity == 0);
    CHECK(blended == 0);
}

}  // namespace
}  // namespace dusknet::test
