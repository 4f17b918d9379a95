#include "scene/equipment.h"

namespace dusknet::scene {
namespace {

// Sensors' lengths are drawn for an image of 320x240, and multiplied by `unit`.
int whole_pixels(float length, float unit) { return std::max(1, int(std::lround(length * unit))); }

// Kinect 1, Xtion and Astra: stepped depth, ragged edges and the projector's shadow.
void as_structured_light(Dice& dice, DepthSensor& sensor) {
    sensor.nearness_step = dice(0.001F, 0.004F);
    sensor.noise = dice(0.0003F, 0.0015F), sensor.waves = dice(0, 0.002F);
    sensor.fattening = dice.chance(0.5F) ? 1 : 0;
    sensor.edge_loss = dice(-1.2F, 0.3F);
    sensor.speckle = dice(0, 0.3F);
    sensor.farthest = dice.chance(0.25F) ? dice(4, 8) : dice(8, 12);
}

// RealSense D400, OAK and ZED: wavy surfaces, and edges that melt into the background.
void as_stereo(Dice& dice, DepthSensor& sensor, float unit) {
    sensor.radius = whole_pixels(dice(1, 3.4F), unit);
    sensor.smoothing = dice(0.3F, 1), sensor.fattening = dice(0, 0.7F);
    sensor.noise = dice(0, 0.001F), sensor.waves = dice.scale(0.002F, 0.014F);
    sensor.edge_loss = dice(-1.5F, -0.2F);
    sensor.least_echo /= 2;
    sensor.farthest = dice(8, 25);
}

// Kinect 2 and Azure: speckle, flying pixels, and corners that fade out.
void as_time_of_flight(Dice& dice, DepthSensor& sensor, const Camera& camera) {
    sensor.smoothing = dice(0, 0.25F);
    sensor.noise = dice.scale(0.0002F, 0.002F);
    sensor.edge_loss = dice(-0.6F, 1);
    sensor.speckle = dice(0.3F, 0.9F);
    sensor.falloff = dice.scale(0.3F, 8) / (camera.cx * camera.cx);
    sensor.farthest = dice.chance(0.3F) ? dice(4.5F, 7) : dice(7, 10);
}

void misalign(Dice& dice, DepthSensor& sensor, int width, int height, float unit) {
    const float error = dice.chance(0.25F) ? 5 : 1.5F;
    sensor.shift_x = dice.within(error) * unit, sensor.shift_y = dice.within(error * 0.7F) * unit;
    sensor.zoom = dice.within(error * 0.004F);
    sensor.wobble = dice(0, 1.8F) * unit;
    sensor.grid = dice.chance(0.12F) ? 1 : 0;
    sensor.scale = 1 + dice.within(0.06F);
    if (dice.chance(0.55F)) return;
    const auto border = [&](int size) { return int(dice.chance(0.2F) ? 0 : size * dice.scale(0.015F, 0.13F)); };
    const int left = border(width), top = border(height);
    sensor.window = {left, top, width - left - border(width), height - top - border(height)};
}

DepthSensor draw_depth_sensor(Dice& dice, const Optics& optics, float unit, bool simple) {
    DepthSensor sensor{.noise = 0.0005F, .window = {0, 0, optics.width, optics.height}, .seed = uint32_t(dice.bits())};
    if (simple) return sensor;
    sensor.radius = whole_pixels(1, unit);
    sensor.shadow_step = int(dice.side()) * whole_pixels(1, unit);
    sensor.shadow_slope = std::abs(sensor.shadow_step) / (optics.camera.fx * dice.scale(0.01F, 0.08F));
    sensor.wave_pace = dice.scale(0.05F, 0.25F) / unit, sensor.patch_pace = dice.scale(0.08F, 0.4F) / unit;
    sensor.least_echo = dice.scale(0.004F, 0.05F);
    sensor.nearest = dice(0.2F, 0.7F);
    if (dice.chance(0.12F)) sensor.depth_step = dice(0.015F, 0.04F);  // saved in 8 bits
    switch (dice.pick({4, 3, 3})) {
        case 0: as_structured_light(dice, sensor); break;
        case 1: as_stereo(dice, sensor, unit); break;
        default: as_time_of_flight(dice, sensor, optics.camera);
    }
    misalign(dice, sensor, optics.width, optics.height, unit);
    return sensor;
}

ColourSensor draw_colour_sensor(Dice& dice, const Optics& optics, float unit, bool dark) {
    const float exposure = dice.scale(0.75F, 2.8F), warmth = dice.within(0.22F);
    ColourSensor sensor{.gain = Vector3{1 + warmth, 1 + dice.within(0.07F), 1 - warmth} * exposure,
                        .radius = whole_pixels(dice.chance(0.15F) ? 2 : 1, unit),
                        .blur = dice(0.1F, 0.85F),
                        .falloff = dice.scale(0.03F, 1) / (optics.camera.cx * optics.camera.cx),
                        .gamma = dice(0.55F, 1),
                        .black = dice.within(dark ? 0.02F : 0.06F),
                        .noise = dice.scale(0.002F, dark ? 0.015F : 0.025F),
                        .seed = uint32_t(dice.bits())};
    if (dice.chance(dark ? 0.4F : 0.08F)) {
        sensor.glare = dice.scale(0.3F, 3), sensor.glare_radius = dice.scale(1, dark ? 4 : 20) * unit;
        sensor.glare_x = dice(0, optics.width), sensor.glare_y = dice(0, optics.height);
    }
    return sensor;
}

}  // namespace

Mount draw_mount(Dice& dice, bool simple) {
    if (simple) return {1.2F, 0, 0};
    const float roll = dice.normal() * (dice.chance(0.85F) ? 1.5F : 6);
    switch (dice.pick({7, 45, 41, 7})) {
        case 0: return {dice(0.12F, 0.7F), dice(-22, 5), roll};
        case 1: return {dice(0.7F, 1.7F), dice(-8, 14), roll};
        case 2: return {dice(1.6F, 2.9F), dice(8, 42), roll};
        default: return {dice(2.4F, 4), dice(45, 90), roll};
    }
}

Optics draw_optics(Dice& dice, const SceneOptions& options, bool dark) {
    const float view = options.simple ? 60 : dice.chance(0.7F) ? dice(52, 72) : dice(65, 100);
    const float focal = options.width / (2 * std::tan(radians(view / 2))),
                unit = std::sqrt(options.width * options.height / 76800.0F);
    Optics optics{
        options.width, options.height, {focal, focal, (options.width - 1) / 2.0F, (options.height - 1) / 2.0F}};
    optics.colour = draw_colour_sensor(dice, optics, unit, dark);
    optics.depth = draw_depth_sensor(dice, optics, unit, options.simple);
    return optics;
}

Lighting draw_lighting(Dice& dice, const Stage& stage, bool dark) {
    const auto light = [&](float strength) {
        const float warmth = dice.within(0.15F);
        return Vector3{1 + warmth, 1, 1 - warmth} * strength;
    };
    const float level = dark ? dice.scale(1e-4F, 0.02F) : dice.chance(0.12F) ? dice.scale(0.1F, 0.6F) : 1;
    Lighting lighting{.ambient = light(level * dice(0.15F, 0.7F)),
                      .sun = light(level * dice(0.1F, 0.9F)),
                      .towards_sun = stage.to_camera(unit({dice.within(1), dice(0.1F, 1.2F), dice.within(1)})),
                      .lamp = light(level * dice(0, 1.2F)),
                      .lamp_place = {dice.within(2.5F), dice(-1.5F, 0.3F), dice(-1, 5)},
                      .lamp_aim = unit({dice.within(1), dice.within(0.5F), dice(0, 1)}),
                      .dapple = dice.chance(0.6F) ? dice(0, 0.7F) : 0,
                      .dapples = dice.scale(0.4F, 3),
                      .seed = uint32_t(dice.bits())};
    if (dark && dice.chance(0.6F))
        lighting.lamp = light(dice.scale(0.05F, 1.5F)), lighting.lamp_beam = dice(0.75F, 0.97F);  // a torch
    return lighting;
}

}  // namespace dusknet::scene
