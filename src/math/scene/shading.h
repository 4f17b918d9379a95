// What a point on a solid sends to the colour camera and to the depth sensor.
#pragma once
#include "math/scene/noise.h"
#include "math/scene/solid.h"

namespace dusknet::scene {

// In the camera's axes.
struct Lighting {
    Vector3 ambient, sun, towards_sun;
    Vector3 lamp, lamp_place, lamp_aim;
    float lamp_beam = -2;           // the cosine at the edge of its beam; below -1 it shines all round
    float dapple = 0, dapples = 1;  // shadows of things unseen: their strength, and their features a metre
    uint32_t seed = 0;
};

struct Radiance {
    Vector3 colour;
    float nearness;  // 1 / depth, with the material's relief
    float echo;
};

DUSK_HD Vector3 tinted(Vector3 a, Vector3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }

// Flattened askew, so that no face of a box sees it stretched without end.
DUSK_HD float clouds_at(Vector3 place, uint32_t seed) {
    return clouds(place.x + 0.6F * place.z, place.y + 0.7F * place.z, seed);
}

struct Finish {
    Vector3 reflectance;
    float relief, echo;
};

// `at` is in metres along the solid's own axes.
DUSK_HD Finish finish_at(const Material& material, Vector3 at) {
    const Vector3 place = tinted(at, material.cells) + Vector3{0.37F, 0.37F, 0.37F};
    const int x = floor_of(place.x), y = floor_of(place.y), z = floor_of(place.z);
    const uint32_t cell = hash_of(x + 1021 * z, y, material.seed);
    const float blotch = clouds_at(place, material.seed), grain = clouds_at(at * material.grains, material.seed + 1);
    const float check = float((x + y + z) & 1) * 4 - 2, patch = signed_byte(cell, 3);
    const float noise = check * float(material.pattern == Pattern::checks) +
                        patch * float(material.pattern == Pattern::patches) +
                        blotch * float(material.pattern == Pattern::blotches);
    const float second = noise > material.cut ? 1 : 0;

    const float stray = signed_byte(cell, 2), hue = 0.4F * signed_byte(cell, 1);
    const Vector3 motley = Vector3{1, 1, 1} + Vector3{stray + hue, stray, stray - hue} * (0.7F * material.motley);
    const Vector3 plain = material.first + (material.second - material.first) * second;
    return {tinted(plain, motley) * (1 - material.grain * grain), material.folds * grain - material.steps * stray,
            mix(material.echo, material.second_echo, second)};
}

DUSK_HD Vector3 light_at(const Lighting& lighting, Vector3 point, Vector3 normal) {
    const Vector3 to_lamp = lighting.lamp_place - point;
    const float range_squared = dot(to_lamp, to_lamp) + 1e-4F, nearness = 1 / sqrtf(range_squared);
    const float beam = clamped((-dot(to_lamp, lighting.lamp_aim) * nearness - lighting.lamp_beam) * 25, 0.0F, 1.0F);
    const float lamp = beam * most(dot(normal, to_lamp) * nearness, 0.0F) / (1 + 0.15F * range_squared);
    const float shadow = clamped(3 * clouds_at(point * lighting.dapples, lighting.seed), 0.0F, 1.0F);
    const Vector3 sun = lighting.sun * most(0.3F + 0.7F * dot(normal, lighting.towards_sun), 0.0F);
    return (lighting.ambient + sun + lighting.lamp * lamp) * (1 - lighting.dapple * shadow);
}

DUSK_HD Radiance radiance_of(const Solid& solid, Form form, const Lighting& lighting, Vector3 ray, float depth) {
    const Vector3 own = solid.eye + (solid.to_own * ray) * depth, either = normal_at(solid, form, own);
    const float facing = dot(either, unit(ray));
    const Finish finish = finish_at(solid.material, tinted(own, solid.half));
    const float glow = solid.material.glow;
    const Vector3 light =
        light_at(lighting, ray * depth, either * (facing > 0 ? -1.0F : 1.0F)) + Vector3{glow, glow, glow};
    const float nearness = 1 / most(depth + finish.relief, nearest_hit);
    return {tinted(finish.reflectance, light), nearness, finish.echo * fabsf(facing) * nearness};
}

}  // namespace dusknet::scene
