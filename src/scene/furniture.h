// The things in a room. Each stands on the place given, and faces its front.
#pragma once
#include "scene/palette.h"
#include "scene/stage.h"

namespace dusknet::scene {

class Furnisher {
public:
    Furnisher(Stage& stage, Dice& dice, Palette& palette) : stage_(stage), dice_(dice), palette_(palette) {}

    void chair(const Place& ground, float seat_height, const Material& material);
    void sofa(const Place& ground, float seat_height);
    void desk(const Place& ground, float width, float depth, const Material& material);
    void cupboard(const Place& ground);
    void door(const Place& ground);
    // Flat things. The place is on a wall, at floor level.
    void hanging(const Place& wall, float ceiling);
    void pipe(const Place& start, float length);
    // Something of about a person's size, or with a person's outline in part.
    void decoy(const Place& ground);
    void oddment(const Place& base, float size);

private:
    void legs(const Place& ground, float width, float depth, float height);
    void pole(const Place& ground, float height);
    void garment(const Place& hook, float length);
    void coat_stand(const Place& ground);
    void plant(const Place& ground);
    void lamp(const Place& ground);
    void tripod(const Place& ground);
    void stack(const Place& ground);
    void shrouded(const Place& ground);
    void contraption(const Place& ground);

    Stage& stage_;
    Dice& dice_;
    Palette& palette_;
};

}  // namespace dusknet::scene
