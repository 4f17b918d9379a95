// Materials. Each is a likely one or, by the share `wild`, any colour and pattern at all.
#pragma once
#include "math/scene/solid.h"
#include "scene/dice.h"

namespace dusknet::scene {

class Palette {
public:
    Palette(Dice& dice, float wild) : dice_(dice), wild_(wild) {}

    Material skin();
    Material hair();
    Material cloth();
    Material trousers();
    Material wall();
    Material floor();
    Material rock();
    Material furnishing();  // wood, plastic or metal
    Material dark();        // screens and the like, which return little to a depth sensor
    Material picture();
    Material window();
    Material shelved();  // books and boxes, in relief
    Material leaves();

private:
    Vector3 any_colour();
    Vector3 muted_colour(float darkest, float lightest);
    Vector3 wood_colour();
    Material plain(Vector3 colour);
    Material patterned(Material material, float fewest_cells, float most_cells);
    Material or_wild(const Material& material);

    Dice& dice_;
    float wild_;
};

}  // namespace dusknet::scene
