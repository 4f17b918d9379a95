#include "scene/furniture.h"

namespace dusknet::scene {

void Furnisher::legs(const Place& ground, float width, float depth, float height) {
    const Material material = palette_.furnishing();
    const float thick = dice_.scale(0.02F, 0.07F);
    for (const float x : {-0.5F, 0.5F})
        for (const float z : {-0.5F, 0.5F})
            stage_.block(ground.moved(x * (width - thick), 0, z * (depth - thick)), {thick, height, thick}, material);
}

void Furnisher::pole(const Place& ground, float height) {
    const Material material = palette_.furnishing();
    const float radius = dice_(0.012F, 0.04F);
    stage_.cone(ground, 0.05F, dice_(0.15F, 0.3F), 0.1F, material);
    stage_.cone(ground, height, radius, radius, material);
}

void Furnisher::chair(const Place& ground, float seat_height, const Material& material) {
    const float width = dice_(0.38F, 0.55F), back = dice_(0.3F, 0.7F), gap = dice_(0, 0.2F),
                thick = dice_(0.02F, 0.09F);
    const bool swivels = dice_.chance(0.45F);
    swivels ? pole(ground, seat_height) : legs(ground, width, width, seat_height);
    stage_.block(ground.moved(0, seat_height - thick, 0), {width, thick, width}, material);
    const Place rest = ground.moved(0, seat_height, -width / 2).tipped(-dice_(2, 16));
    if (dice_.chance(0.5F))
        stage_.block(rest.moved(0, gap, 0), {width * dice_(0.85F, 1), back - gap, thick}, material);
    else
        stage_.ball(rest.moved(0, (back + gap) / 2, 0), {width * 0.55F, (back - gap) * 0.6F, 0.03F + thick / 2},
                    material);
    for (const float side : {-1.0F, 1.0F}) {
        stage_.block(rest.moved(side * (swivels ? 0.02F : width * 0.45F), 0, 0), {0.03F, back * 0.7F, 0.03F}, material);
        if (swivels)
            stage_.block(ground.moved(side * width * 0.55F, seat_height + 0.18F, 0), {0.05F, 0.04F, 0.3F}, material);
    }
    if (swivels && dice_.chance(0.2F)) stage_.ball(rest.moved(0, back + 0.1F, 0), {0.14F, 0.08F, 0.04F}, material);
    if (dice_.chance(0.2F)) garment(rest.moved(0, back, -0.02F), dice_(0.4F, 0.7F));
}

void Furnisher::sofa(const Place& ground, float seat_height) {
    Material cover = palette_.cloth();
    cover.grains = dice_(2, 8);
    const float width = dice_(0.8F, 2.3F), back = dice_(0.3F, 0.6F), arm = dice_(0.1F, 0.28F);
    const Place middle = ground.moved(dice_.within(width / 2 - 0.35F), 0, 0);
    stage_.block(middle.moved(0, 0.05F, 0.02F), {width, seat_height - 0.05F, 0.7F}, cover);
    stage_.block(middle.moved(0, 0.1F, -0.3F).tipped(-dice_(0, 10)), {width, seat_height + back - 0.1F, 0.2F}, cover);
    for (const float side : {-1.0F, 1.0F})
        stage_.block(middle.moved(side * (width + arm) / 2, 0, -0.05F), {arm, seat_height + 0.2F, 0.8F}, cover);
    for (int i = dice_.below(4); i > 0; --i)
        stage_.ball(middle.moved(dice_.within(width / 2), seat_height + 0.2F, -0.2F).tipped(-20),
                    {dice_(0.18F, 0.35F), 0.24F, 0.1F}, dice_.chance(0.5F) ? cover : palette_.cloth());
}

void Furnisher::desk(const Place& ground, float width, float depth, const Material& material) {
    const float height = dice_.chance(0.8F) ? dice_(0.68F, 0.8F) : dice_(0.4F, 1.1F), thick = dice_(0.025F, 0.1F);
    stage_.block(ground.moved(0, height - thick, 0), {width, thick, depth}, material);
    legs(ground, width, depth, height - thick);
    if (dice_.chance(0.4F)) {
        const float under = width * dice_(0.2F, 1);
        stage_.block(ground.moved(dice_.side() * (width - under) / 2, 0, 0),
                     {under, height - thick, depth * dice_(0.1F, 0.9F)}, palette_.furnishing());
    }
    for (int i = dice_.below(5); i > 0; --i) {
        const Place spot =
            ground.moved(dice_.within(width * 0.42F), height, dice_.within(depth * 0.3F)).turned(dice_.within(30));
        if (dice_.chance(0.55F)) {
            oddment(spot, dice_.scale(0.08F, 0.45F));
            continue;
        }
        const Material screen = dice_.chance(0.8F) ? palette_.dark() : palette_.picture();
        const float stand = dice_(0.01F, 0.18F);
        stage_.block(spot, {0.07F, stand + 0.1F, 0.03F}, screen);
        stage_.block(spot.moved(0, stand, 0).tipped(dice_.within(10)),
                     {dice_(0.3F, 0.6F), dice_(0.22F, 0.38F), dice_.scale(0.03F, 0.3F)}, screen);
    }
}

void Furnisher::cupboard(const Place& ground) {
    const Vector3 size{dice_.scale(0.35F, 2.2F), dice_(0.6F, 2.3F), dice_(0.25F, 0.65F)};
    const Material frame = palette_.furnishing();
    const int kind = dice_.pick({4, 3, 2});
    if (kind == 2) {  // an open rack
        legs(ground, size.x, size.z, size.y);
        for (float level = 0.1F; level < size.y;) {
            stage_.block(ground.moved(0, level, 0), {size.x, 0.03F, size.z}, frame);
            for (int i = dice_.below(3); i > 0; --i)
                oddment(ground.moved(dice_.within(size.x * 0.4F), level, 0), dice_(0.15F, 0.4F));
            level += dice_(0.35F, 0.6F);
        }
        return;
    }
    stage_.block(ground, size, frame);
    if (kind == 1)
        stage_.block(ground.moved(0, 0.05F, 0.01F), {size.x - 0.06F, size.y - 0.1F, size.z}, palette_.shelved());
    for (int i = dice_.below(3); i > 0; --i)
        oddment(ground.moved(dice_.within(size.x * 0.4F), size.y, 0), dice_(0.1F, 0.5F));
}

void Furnisher::door(const Place& ground) {
    const float width = dice_(0.7F, 1.1F), height = dice_(1.95F, 2.2F), jamb = dice_.scale(0.04F, 0.4F);
    const Material frame = palette_.furnishing();
    for (const float side : {-1.0F, 1.0F})
        stage_.block(ground.moved(side * (width / 2 + 0.04F), 0, 0), {0.08F, height, jamb}, frame);
    stage_.block(ground.moved(0, height, 0), {width + 0.16F, 0.08F, jamb}, frame);
    const bool is_open = dice_.chance(0.35F);
    const Place leaf = ground.moved(-width / 2, 0, 0).turned(is_open ? -dice_(20, 110) : 0).moved(width / 2, 0, 0);
    stage_.block(leaf, {width, height, 0.04F}, palette_.furnishing());
    if (dice_.chance(0.4F))
        stage_.block(leaf.moved(0, dice_(1, 1.4F), 0), {dice_(0.15F, 0.5F), 0.5F, 0.05F}, palette_.picture());
    if (is_open) stage_.block(ground, {width, height, 0.02F}, palette_.dark());
}

void Furnisher::hanging(const Place& wall, float ceiling) {
    switch (dice_.pick({4, 2, 2, 1, 1, 1})) {
        case 0:
            return stage_.block(wall.moved(0, dice_(0.8F, 1.7F), 0),
                                {dice_.scale(0.2F, 2), dice_.scale(0.25F, 1.2F), 0.04F}, palette_.picture());
        case 1:
            return stage_.block(wall.moved(0, dice_(0.3F, 1.1F), 0), {dice_(0.6F, 3), dice_(0.9F, 1.8F), 0.03F},
                                palette_.window());
        case 2:
            return stage_.block(wall.moved(0, dice_(0.1F, 1.9F), 0),
                                {dice_.scale(0.2F, 2), dice_.scale(0.05F, 0.9F), dice_(0.1F, 0.7F)},
                                palette_.furnishing());
        case 3:
            return stage_.block(wall, {dice_.scale(0.2F, 1.5F), ceiling, dice_.scale(0.1F, 1.4F)},
                                palette_.wall());  // a pier
        case 4: return garment(wall.moved(0, dice_(1.4F, 1.9F), 0.06F), dice_(0.6F, 1.2F));
        default: {
            Material curtain = palette_.cloth();
            curtain.pattern = Pattern::checks, curtain.cells = {dice_(6, 20), 0, 0}, curtain.steps = 0.04F,
            curtain.motley = 0.5F;
            stage_.block(wall.moved(0, dice_(0, 0.8F), 0), {dice_(0.3F, 1.6F), ceiling, 0.2F}, curtain);
        }
    }
}

void Furnisher::pipe(const Place& start, float length) {
    const float radius = dice_.scale(0.015F, 0.16F);
    stage_.cone(start, length, radius, radius, palette_.furnishing());
}

void Furnisher::oddment(const Place& base, float size) {
    const Material material = dice_.chance(0.25F) ? palette_.cloth() : palette_.furnishing();
    const Vector3 extent{size * dice_(0.4F, 1.3F), size * dice_(0.4F, 1.3F), size * dice_(0.4F, 1.1F)};
    switch (dice_.pick({5, 3, 2})) {
        case 0: return stage_.block(base.turned(dice_(0, 90)), extent, material);
        case 1: return stage_.cone(base, extent.y, extent.x / 2.5F, extent.x / dice_(2, 5), material);
        default: return stage_.ball(base.moved(0, extent.y * 0.45F, 0), extent * 0.5F, material);
    }
}

}  // namespace dusknet::scene
