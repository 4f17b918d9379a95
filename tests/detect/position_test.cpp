#include "detect/position.h"

#include <algorithm>
#include <cmath>

#include "core/random.h"
#include "core/text.h"
#include "dataset/labels.h"
#include "dataset/list.h"
#include "support/harness.h"

namespace dusknet {
namespace {

constexpr int width = 320, height = 240;

struct Room {
    Frame frame{.depth{width, height, 1, 5.F}, .rig{.camera = Camera{260, 260, 159.5F, 119.5F}}};

    void set(int left, int top, int right, int bottom, float depth) {
        for (int y = top; y < bottom; ++y)
            for (int x = std::max(left, 0); x < right; ++x) *frame.depth.at(x, y) = depth;
    }

    // Head, trunk, one arm held out and legs, which cover under half of their box.
    Box add_person(int left, float depth) {
        set(left + 20, 40, left + 40, 65, depth);
        set(left + 10, 65, left + 50, 140, depth);
        set(left, 68, left + 90, 76, depth);
        for (const int leg : {left + 10, left + 36}) set(leg, 140, leg + 14, 220, depth);
        return Box::from_edges(left / 320.F, 40 / 240.F, (left + 90) / 320.F, 220 / 240.F);
    }

    std::optional<float> distance(Box box) const { return object_distance(frame.depth, box); }
};

TEST_CASE("position: a person at 2 m before a wall at 5 m") {
    Room room;
    const Box box = room.add_person(180, 2);
    const Vector3 position = place_object(room.frame, box).value().position.value();
    CHECK(position.x == doctest::Approx((225 - 160) * 2 / 260.0));
    CHECK(position.y == doctest::Approx((130 - 120) * 2 / 260.0));
    CHECK(position.z == 2);

    room.frame.colour = ColourImage(2 * width, 2 * height, 3);
    room.frame.rig.camera = {520, 520, 319.5F, 239.5F};
    CHECK(place_object(room.frame, box)->position->x == doctest::Approx(position.x));

    room.frame.rig.camera.reset();
    CHECK(place_object(room.frame, box)->distance == 2);
    CHECK(!place_object(room.frame, box)->position);
}

TEST_CASE("position: the object's own surface is found") {
    Room room;
    SUBCASE("with a hole at the box's centre") {
        const Box box = room.add_person(100, 2);
        room.set(125, 100, 165, 160, no_reading);
        CHECK(room.distance(box) == 2);
    }
    SUBCASE("over the image's edge") { CHECK(room.distance(room.add_person(-25, 2)) == 2); }
    SUBCASE("close to the wall") { CHECK(room.distance(room.add_person(100, 4.6F)) == 4.6F); }
    SUBCASE("behind a table") {
        const Box box = room.add_person(100, 3);
        room.set(20, 150, 300, 230, 1.5F);
        CHECK(room.distance(box) == 3);
    }
    SUBCASE("in a doorway") {
        room.set(100, 40, 190, 220, 9);
        CHECK(room.distance(room.add_person(100, 4)) == 4);
    }
    SUBCASE("flat on the wall") { CHECK(room.distance({0.5F, 0.5F, 0.2F, 0.2F}) == 5); }
    SUBCASE("through noise and scattered holes") {
        const Box box = room.add_person(100, 2);
        Random random(1);
        for (float& depth : room.frame.depth.pixels)
            depth = random.chance(0.5F) ? no_reading : depth * (1 + 0.02F * random.normal());
        CHECK(std::abs(room.distance(box).value() - 2) < 0.01F);
    }
}

TEST_CASE("position: too few readings give none, never the wall") {
    Room room;
    const Box box = room.add_person(100, no_reading);
    CHECK(!room.distance(box));
    room.set(0, 0, width, height, no_reading);
    CHECK(!room.distance(box));
    room.set(130, 100, 140, 110, 2);
    CHECK(!room.distance(box));
    CHECK(!room.distance({1.5F, 0.5F, 0.2F, 0.2F}));
    CHECK(!room.distance({0.5F, 0.5F, INFINITY, 0}));
    CHECK(!object_distance({}, box));
}

// The depth of the nearest corner of a KITTI label's 3D box.
double nearest_corner(std::span<const double> field) {
    const double breadth = field[9], length = field[10], z = field[13], heading = field[14];
    return z - (std::abs(std::sin(heading)) * length + std::abs(std::cos(heading)) * breadth) / 2;
}

TEST_CASE("position: KITTI's unoccluded cars within 30 m, from stereo") {
    const auto root = test::shared("data/kitti");
    if (!root) return;
    const DataFile data = read_data_file(*root / "kitti.data");
    const FrameReader reader(std::vector{InputSpec{}}, data.frames, FrameReader::Distances::wanted);
    std::vector<double> errors;
    for (const ListEntry& entry : read_listing(*root / "image_2", reader.layout()).entries) {
        std::optional<Frame> frame;
        for (const Line& line : read_lines(find_label_file(entry.files.first).value())) {
            std::vector<double> field;
            for (const std::string_view word : split(line.text, " ")) field.push_back(parse_number(word).value_or(0));
            const double truth = nearest_corner(field);
            if (!line.text.starts_with("Car ") || field[2] != 0 || truth > 30) continue;
            if (!frame) frame = reader.read(entry.files);
            const auto [columns, rows] = frame->size();
            const Box box = Box::from_edges(field[4] / columns, field[5] / rows, field[6] / columns, field[7] / rows);
            errors.push_back(std::abs(object_distance(frame->depth, box).value_or(INFINITY) / truth - 1));
        }
    }
    std::ranges::sort(errors);
    const double median = errors.at(errors.size() / 2);
    MESSAGE(errors.size(), " cars, ", std::ranges::count(errors, INFINITY), " without a distance, median error ",
            median);
    CHECK(median < 0.1);
}

TEST_CASE("position: the rough distance of real people is near the full one") {
    const auto root = test::shared("data/rooms");
    if (!root) return;
    const DataFile data = read_data_file(*root / "rooms.data");
    const FrameReader reader(std::vector{InputSpec{}}, data.frames, FrameReader::Distances::wanted);
    int people = 0, near = 0;
    for (const ListEntry& entry : read_listing(*root / "rgb", reader.layout()).entries) {
        const DepthMap depth = reader.read(entry.files).depth;
        const std::string names[] = {"person"};
        for (const Label& label : read_labels(find_label_file(entry.files.first).value(), names, {}).labels) {
            const float full = object_distance(depth, label.box).value_or(0);
            near += std::abs(rough_distance(depth, label.box).value_or(0) - full) < 0.25F ? 1 : 0;
            ++people;
        }
    }
    MESSAGE(near, " of ", people, " within 0.25 m");
    CHECK(near > 0.9 * people);
}

}  // namespace
}  // namespace dusknet
