// The things that a detector of people is most likely to mistake for one.
#include "scene/furniture.h"

namespace dusknet::scene {

void Furnisher::decoy(const Place& ground) {
    switch (dice_.pick({2, 2, 2, 1.5F, 3, 3, 4, 1.5F, 1.5F})) {
        case 0: return coat_stand(ground);
        case 1: return plant(ground);
        case 2: return lamp(ground);
        case 3: return tripod(ground);
        case 4: return stack(ground);
        case 5: return shrouded(ground);
        case 6: return contraption(ground);
        case 7: {  // a pillar, a bin or a gas bottle
            const float radius = dice_(0.1F, 0.32F), height = dice_.scale(0.6F, 4);
            const Material material = palette_.furnishing();
            stage_.cone(ground, height, radius * dice_(0.8F, 1), radius, material);
            return stage_.ball(ground.moved(0, height, 0), {radius, radius * dice_(0.1F, 1), radius}, material);
        }
        default: {  // a board or a screen on legs
            const float width = dice_(0.4F, 1.5F), raised = dice_(0.05F, 1);
            legs(ground, width, 0.1F, raised);
            stage_.block(ground.moved(0, raised, 0), {width, dice_(0.7F, 1.3F), 0.05F}, palette_.picture());
        }
    }
}

void Furnisher::garment(const Place& hook, float length) {
    Material cloth = palette_.cloth();
    cloth.folds *= 2;
    const float width = dice_(0.14F, 0.27F), flat = dice_(0.25F, 0.55F);
    stage_.ball(hook.moved(0, -0.08F, 0), {width, dice_(0.09F, 0.2F), width * flat}, cloth);
    stage_.cone(hook.moved(0, -0.08F, 0), -length, width, width * dice_(0.8F, 1.3F), cloth, flat);
}

void Furnisher::coat_stand(const Place& ground) {
    const float height = dice_(1.5F, 1.95F);
    pole(ground, height);
    for (int i = dice_.count(1, 3); i > 0; --i)
        garment(ground.turned(dice_(0, 360)).moved(0, height - dice_(0.05F, 0.3F), 0.1F).tipped(-6), dice_(0.5F, 1.1F));
}

void Furnisher::plant(const Place& ground) {
    const float height = dice_(0.6F, 1.9F), spread = dice_(0.1F, 0.35F);
    stage_.cone(ground, dice_(0.2F, 0.5F), dice_(0.1F, 0.18F), dice_(0.15F, 0.25F), palette_.furnishing());
    stage_.cone(ground, height * 0.7F, 0.025F, 0.015F, palette_.furnishing());
    const Material leaves = palette_.leaves();
    for (int i = dice_.count(4, 14); i > 0; --i) {
        const Place clump = ground.moved(dice_.within(spread), height * dice_(0.4F, 1), dice_.within(spread));
        stage_.ball(clump.turned(dice_(0, 360)).tipped(dice_(0, 80)),
                    {dice_(0.04F, 0.2F), dice_(0.1F, 0.3F), dice_(0.03F, 0.15F)}, leaves);
    }
}

// Or a fan, or a sign.
void Furnisher::lamp(const Place& ground) {
    const float height = dice_(0.8F, 1.7F), radius = dice_(0.09F, 0.25F);
    pole(ground, height);
    Material shade = palette_.furnishing();
    shade.glow = dice_.chance(0.3F) ? dice_(0, 2) : 0;
    if (dice_.chance(0.5F))
        return stage_.cone(ground.moved(0, height, 0), dice_(0.15F, 0.4F), radius, radius * dice_(0.4F, 1.3F), shade);
    stage_.ball(ground.moved(0, height + radius * 0.8F, 0), {radius, radius, radius * dice_(0.2F, 1)}, shade);
}

// Or a ladder, or an easel.
void Furnisher::tripod(const Place& ground) {
    const float height = dice_(0.9F, 1.8F), splay = dice_(8, 22), radius = dice_.scale(0.012F, 0.05F);
    const Place top = ground.moved(0, height, 0);
    const Material material = palette_.furnishing();
    for (int i = 0; i < 3; ++i)
        stage_.cone(top.turned(120.0F * i).tipped(splay), -height * 1.08F, radius, radius, material);
    oddment(top.moved(0, -0.05F, 0), dice_(0.12F, 0.5F));
}

void Furnisher::stack(const Place& ground) {
    Place base = ground;
    float size = dice_(0.35F, 0.8F);
    for (int i = dice_.count(2, 5); i > 0; --i) {
        oddment(base, size);
        base = base.moved(dice_.within(0.08F), size * 0.6F, dice_.within(0.08F));
        size *= dice_(0.6F, 1.05F);
    }
}

// Machines under dust sheets, sacks and heaps of clothes.
void Furnisher::shrouded(const Place& ground) {
    Material sheet = palette_.cloth();
    sheet.folds = dice_(0.01F, 0.06F), sheet.grains = dice_(3, 10);
    const float width = dice_(0.2F, 0.55F), height = dice_(0.3F, 1), flat = dice_(0.5F, 1),
                raised = dice_.chance(0.5F) ? 0 : dice_(0.3F, 0.8F);
    if (raised > 0) desk(ground.moved(0, raised - 0.75F, 0), 2.5F * width, 2 * width, palette_.furnishing());
    const Place base = ground.moved(0, raised, 0);
    stage_.cone(base, height, width * dice_(0.9F, 1.3F), width * 0.85F, sheet, flat);
    for (int i = dice_.count(1, 3); i > 0; --i)
        stage_.ball(base.moved(dice_.within(width * 0.4F), height * dice_(0.6F, 1), 0).rolled(dice_.within(40)),
                    {width * dice_(0.5F, 0.95F), dice_(0.1F, 0.3F), width * flat * 0.8F}, sheet);
}

// A chain of the very solids that people are made of, so that smoothness alone does not give a person away.
void Furnisher::contraption(const Place& ground) {
    Material material = palette_.furnishing();
    Place joint = ground.moved(0, dice_(0, 0.5F), 0);
    pole(ground, joint.origin.y + 0.05F);
    for (int i = dice_.count(3, 9); i > 0; --i) {
        if (dice_.chance(0.5F))
            material = dice_.chance(0.5F)   ? palette_.cloth()
                       : dice_.chance(0.2F) ? palette_.skin()
                                            : palette_.furnishing();
        const Place part =
            Place{joint.origin}.turned(dice_(0, 360)).tipped(dice_.chance(0.5F) ? dice_(0, 25) : dice_(25, 130));
        const float length = dice_(0.2F, 0.65F), radius = dice_.scale(0.03F, 0.22F);
        switch (dice_.below(3)) {
            case 0: stage_.cone(part, length, radius, radius * dice_(0.6F, 1.3F), material, dice_(0.5F, 1)); break;
            case 1:
                stage_.ball(part.moved(0, length / 2, 0), {radius, length * 0.6F, radius * dice_(0.5F, 1.2F)},
                            material);
                break;
            default: stage_.block(part, {2 * radius, length, radius * dice_(0.3F, 2)}, material);
        }
        if (dice_.chance(0.7F)) joint = part.moved(0, length * dice_(0.6F, 1), 0);
    }
}

}  // namespace dusknet::scene
