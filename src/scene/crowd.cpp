#include "scene/crowd.h"

#include "scene/person.h"

namespace dusknet::scene {
namespace {

constexpr float nearest_person = 0.6F, farthest_person = 8, body_radius = 0.21F;

class Usher {
public:
    Usher(Stage& stage, Dice& dice, const Room& room, Floor& floor, bool simple)
        : stage_(stage), dice_(dice), room_(room), floor_(floor), simple_(simple) {}

    std::optional<Place> find_place(const Person& person) {
        const int company = simple_ ? 0
                                    : dice_.pick({5, placed_.empty() ? 0.0F : 4.0F,
                                                  person.posture.activity == Activity::sit ? 3.5F : 1.5F});
        const bool shows_head = simple_ || dice_.chance(0.8F);
        const bool may_be_hidden = !simple_ && dice_.chance(0.3F);
        const float room_needed = simple_ ? 0.3F : person.posture.activity <= Activity::walk ? body_radius : 0.33F;
        for (int tries = 0; tries < 60; ++tries) {
            const Place place = offer(tries < 20 ? company : 0);
            const Vector3 head = place.origin + Vector3{0, person.head_height(), 0};
            const Vector3 chest = place.origin + Vector3{0, 0.7F * head.y, 0};
            const float distance = length(chest - stage_.eye().origin);
            const bool seen = shows_head ? stage_.shows(head, simple_ ? -0.08F : 0.03F) : stage_.shows(chest, 0.15F);
            if (!seen || distance < nearest_person || distance > farthest_person ||
                length(head - stage_.eye().origin) < 0.45F)
                continue;
            if (!room_.holds(place.origin, room_.is_vaulted ? 0.2F * room_.width : 0.18F) ||
                !floor_.is_free(place.origin, room_needed))
                continue;
            if (tries < 50 && !may_be_hidden && is_in_line(head)) continue;
            floor_.take(place.origin, room_needed);
            placed_.push_back(place.origin);
            heads_.push_back(head);
            return place;
        }
        return {};
    }

private:
    // Whether someone's head and shoulders would hide another's.
    bool is_in_line(Vector3 head) const {
        const Vector3 eye = stage_.eye().origin, sight = head - eye;
        return std::ranges::any_of(heads_, [&](Vector3 other_head) {
            const Vector3 other = other_head - eye;
            const bool is_nearer = length(sight) < length(other);
            const Vector3 front = is_nearer ? sight : other,
                          gap = unit(is_nearer ? other : sight) * length(front) - front;
            return gap.y < 0.15F && std::hypot(gap.x, gap.z) < 0.24F;
        });
    }

    // Alone, beside someone, or with their back to a wall, where depth hardly tells them from it.
    Place offer(int company) {
        if (company == 2) return floor_.by_wall().moved(0, 0, dice_(0.19F, 0.6F)).turned(dice_.within(25));
        const Vector3 point = company == 1 ? Place{placed_[dice_.below(std::ssize(placed_))]}
                                                 .turned(dice_(0, 360))
                                                 .moved(0, 0, dice_(0.45F, 1.3F))
                                                 .origin
                                           : floor_.ahead(simple_               ? dice_(2, 5)
                                                          : dice_.chance(0.45F) ? dice_(0, 3)
                                                                                : dice_(1.5F, farthest_person));
        const Vector3 to_eye = stage_.eye().origin - point;
        const float facing = std::atan2(to_eye.x, to_eye.z) / radians(1);
        return Place{point}.turned(facing + dice_.within(dice_.chance(0.3F) ? 35 : 180));
    }

    Stage& stage_;
    Dice& dice_;
    const Room& room_;
    Floor& floor_;
    bool simple_;
    std::vector<Vector3> placed_, heads_;
};

void seat(Furnisher& furnisher, Dice& dice, Palette& palette, Floor& floor, const Person& person, const Place& ground) {
    const float height = std::max(person.hip_height() - 0.1F, 0.25F);
    const Place under = ground.moved(0, 0, 0.08F), before = ground.moved(dice.within(0.3F), 0, 0.68F);
    if (dice.chance(0.3F)) return furnisher.sofa(under, height);
    furnisher.chair(under, height, dice.chance(0.5F) ? palette.cloth() : palette.furnishing());
    if (!dice.chance(0.5F) || !floor.is_free(before.origin, 0.3F)) return;
    furnisher.desk(before, dice(0.9F, 1.8F), 0.7F, palette.furnishing());
    floor.take(before.origin, 0.4F);
}

}  // namespace

std::vector<float> add_people(Stage& stage, Dice& dice, Palette& palette, const Room& room, Floor& floor, int count,
                              bool simple) {
    Usher usher(stage, dice, room, floor, simple);
    Furnisher furnisher(stage, dice, palette);
    const float sitting = room.is_corridor ? 0.3F : dice.chance(0.2F) ? 10 : 1.5F;
    std::vector<float> distances;
    for (int i = 0; i < count; ++i) {
        const Person person =
            draw_person(dice, Activity(simple ? dice.below(2) : dice.pick({4, 4, sitting, 0.7F, 0.5F})));
        const std::optional<Place> ground = usher.find_place(person);
        if (!ground) continue;
        distances.push_back(length(ground->origin + Vector3{0, person.hip_height(), 0} - stage.eye().origin));
        stage.give_to(std::ssize(distances));
        add_person(stage, dice, palette, person, *ground);
        stage.give_to(0);
        if (person.posture.activity == Activity::sit) seat(furnisher, dice, palette, floor, person, *ground);
    }
    return distances;
}

}  // namespace dusknet::scene
