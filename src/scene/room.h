// The walls around the camera, and who has taken which part of the floor.
#pragma once
#include <vector>

#include "scene/equipment.h"
#include "scene/furniture.h"

namespace dusknet::scene {

// It spans -width/2..width/2 along x, and 0..length along z.
struct Room {
    float width, length, height;
    bool is_corridor = false, is_vaulted = false;
    Place eye;

    bool holds(Vector3 point, float clearance) const {
        return std::abs(point.x) < width / 2 - clearance && point.z > clearance && point.z < length - clearance;
    }
};

Room draw_room(Dice& dice, const Mount& mount, bool simple);

class Floor {
public:
    Floor(const Room& room, const Stage& stage, Dice& dice);

    // A point on the floor in the camera's general direction, which may lie outside the room.
    Vector3 ahead(float distance);
    // On one of the walls, facing into the room.
    Place by_wall();

    bool is_free(Vector3 point, float radius) const;
    void take(Vector3 point, float radius) { taken_.push_back({point, radius}); }

private:
    struct Patch {
        Vector3 centre;
        float radius;
    };

    const Room& room_;
    const Stage& stage_;
    Dice& dice_;
    std::vector<Patch> taken_;
};

// The first solids of a world.
void add_walls(Stage& stage, Dice& dice, Palette& palette, const Room& room);

void furnish(Furnisher& furnisher, Dice& dice, Palette& palette, const Room& room, Floor& floor, bool simple);

}  // namespace dusknet::scene
