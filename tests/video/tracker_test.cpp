#include "video/tracker.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "math/pose.h"
#include "support/harness.h"
#include "video/assignment.h"
#include "video/yuv.h"

namespace dusknet::video {
namespace {

using Way = std::function<std::optional<Vector3>(float time)>;  // nothing while the person cannot be seen

// People of 0.55 x 1.7 m before a 640x480 camera, with a detector's noise. One who is mostly hidden is missed.
struct Walk {
    std::vector<std::set<int64_t>> ids;  // that each person was given
    std::vector<float> speed_errors;

    Walk(const std::vector<Way>& ways, float seconds, float rate, bool has_depth, unsigned seed) : ids(ways.size()) {
        std::mt19937 random(seed);
        const auto noise = [&](float size) { return std::normal_distribution<float>(0, size)(random); };
        Tracker tracker;
        for (int frame = 0; frame < static_cast<int>(seconds * rate); ++frame) {
            const float time = frame / rate;
            std::vector<Object> objects;
            std::vector<size_t> who;
            for (size_t i = 0; i < ways.size(); ++i) {
                auto place = ways[i](time);
                if (!place || is_hidden(*place, ways, time) || random() % 10 == 0) continue;
                Box box = box_at(*place + Vector3{noise(0.03F), noise(0.03F), 0});
                box.width *= 1 + noise(0.08F);
                box.height *= 1 + noise(0.03F);
                Object& object = objects.emplace_back(Object{{0, 0.9F, box}});
                const float z = random() % 20 == 0 ? 9 : place->z + noise(0.03F);  // now and then, the wall
                if (has_depth)
                    object.placement = {z, Vector3{(box.x - 0.5F) * 1.28F * z, (box.y - 0.5F) * 0.96F * z, z}};
                who.push_back(i);
            }
            tracker.follow(objects, time, {640, 480});
            for (size_t k = 0; k < objects.size(); ++k) {
                ids[who[k]].insert(objects[k].track_id);
                if (const auto later = ways[who[k]](time + 0.01F); later && objects[k].velocity)
                    speed_errors.push_back(length(*objects[k].velocity - (*later - *ways[who[k]](time)) * 100));
            }
        }
    }

    static Box box_at(Vector3 place) {
        return {0.5F + place.x / place.z / 1.28F, 0.5F + place.y / place.z / 0.96F, 0.43F / place.z, 1.77F / place.z};
    }

    static bool is_hidden(Vector3 place, const std::vector<Way>& ways, float time) {
        return std::ranges::any_of(ways, [&](const Way& way) {
            const auto other = way(time);
            return other && other->z < place.z &&
                   std::abs(box_at(*other).x - box_at(place).x) < 0.6F * box_at(*other).width;
        });
    }

    bool kept_apart() const {
        std::set<int64_t> all;
        for (const auto& own : ids) all.insert(own.begin(), own.end());
        return all.size() == ids.size() && std::ranges::all_of(ids, [](const auto& own) { return own.size() == 1; });
    }
};

Way straight(Vector3 start, Vector3 velocity, float hidden_from = 0, float hidden_until = 0) {
    return [=](float time) -> std::optional<Vector3> {
        if (time >= hidden_from && time < hidden_until) return {};
        return start + velocity * time;
    };
}

int successes(const std::vector<Way>& ways, float rate, bool has_depth) {
    int count = 0;
    for (unsigned seed = 0; seed < 50; ++seed) count += Walk(ways, 3.5F, rate, has_depth, seed).kept_apart() ? 1 : 0;
    return count;
}

TEST_CASE("tracker: people keep their ids through a crossing and behind a pillar, at any frame rate") {
    const std::vector<Way> crossing{straight({-2, 0, 4}, {1.2F, 0, 0}), straight({2, 0, 4.4F}, {-1.2F, 0, 0})};
    const std::vector<Way> pillar{straight({-2, 0, 4}, {1.2F, 0, 0}, 1, 2.2F), straight({0.5F, 0, 6}, {})};
    // At 5 frames a second, the two are a step apart in the frames before and after they meet.
    for (const auto& [rate, fewest] : {std::pair(5.F, 45), {10.F, 49}, {30.F, 50}}) {
        for (const bool has_depth : {false, true}) {
            CAPTURE(fewest);
            CAPTURE(has_depth);
            CHECK(successes(crossing, rate, has_depth) >= fewest);
            CHECK(successes(pillar, rate, has_depth) >= fewest);
        }
    }
}

TEST_CASE("tracker: depth tells two who meet and turn back from two who pass") {
    const auto turning = [](float side, float z) -> Way {
        return [=](float time) {
            return Vector3{side * (0.05F + 0.7F * (std::hypot(time - 1.75F, 0.3F) - 0.3F)), 0, z};
        };
    };
    CHECK(successes({turning(-1, 4), turning(1, 5)}, 30, true) >= 48);
}

TEST_CASE("tracker: a stranger, another class and one who was gone too long get new ids") {
    CHECK(Walk({straight({-1.5F, 0, 4}, {}, 1, 9), straight({1.5F, 0, 4}, {}, 0, 1.5F)}, 3, 30, false, 1).kept_apart());
    CHECK(Walk({straight({0, 0, 4}, {}, 1, 3.5F)}, 4, 30, false, 1).ids[0].size() == 2);
    Tracker tracker;
    for (const int class_id : {0, 1}) {
        Object object{{class_id, 1, {0.5F, 0.5F, 0.1F, 0.3F}}};
        tracker.follow({&object, 1}, class_id * 0.1, {640, 480});
        CHECK(object.track_id == class_id + 1);
    }
}

TEST_CASE("tracker: speeds shrug off noise and wrong distances") {
    for (const Vector3 velocity : {Vector3{}, Vector3{0.8F, 0, -0.6F}}) {
        std::vector<float> errors = Walk({straight({-1.5F, 0, 6}, velocity)}, 4, 30, true, 2).speed_errors;
        REQUIRE(errors.size() > 80);
        std::ranges::sort(errors);
        CHECK(errors[errors.size() / 2] < 0.1F);
        CHECK(errors.back() < 0.5F);
    }
}

TEST_CASE("tracker: the assignment is the best of all") {
    std::mt19937 random(1);
    for (int round = 0; round < 200; ++round) {
        const int rows = 1 + round % 5, columns = round % 6;
        std::vector<std::vector<float>> gains(rows, std::vector<float>(columns));
        for (auto& row : gains) std::ranges::generate(row, [&] { return static_cast<float>(random() % 12) - 3; });
        const auto total = [&](const std::vector<int>& chosen) {
            float sum = 0;
            for (int row = 0; row < rows; ++row)
                if (chosen[row] >= 0 && chosen[row] < columns) sum += std::max(gains[row][chosen[row]], 0.F);
            return sum;
        };
        std::vector<int> order(std::max(rows, columns));
        std::iota(order.begin(), order.end(), 0);
        float best = 0;
        do best = std::max(best, total(order));
        while (std::ranges::next_permutation(order).found);
        const std::vector<int> chosen = best_assignment(gains);
        CHECK(total(chosen) == best);
        for (int column = 0; column < columns; ++column) CHECK(std::ranges::count(chosen, column) <= 1);
    }
}

TEST_CASE("video: colours become BT.601's, and an odd side repeats its edge") {
    ColourImage image(3, 1, 3);
    image.pixels = {255, 255, 255, 0, 0, 0, 255, 0, 0};
    std::vector<uint8_t> planes(yuv_bytes(3, 1));
    convert_to_yuv(image, planes);
    CHECK(planes == std::vector<uint8_t>{235, 16, 82, 82, 235, 16, 82, 82, 128, 90, 128, 240});
}

}  // namespace
}  // namespace dusknet::video
