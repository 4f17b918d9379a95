// Puts people in a room, with the seats of those who sit.
#pragma once
#include "scene/room.h"

namespace dusknet::scene {

// Returns how far each person is from the camera, in the order of their numbers. A room may not hold all `count`.
std::vector<float> add_people(Stage& stage, Dice& dice, Palette& palette, const Room& room, Floor& floor, int count,
                              bool simple);

}  // namespace dusknet::scene
