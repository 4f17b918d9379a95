// From what reaches the two cameras to what they record.
#pragma once
#include "math/scene/shading.h"

// The CPU's loops over pixels vectorise only once the loops inside them are gone.
#ifdef __CUDACC__
#define DUSK_UNROLL
#else
#define DUSK_UNROLL _Pragma("GCC unroll 9")
#endif

namespace dusknet::scene {

// One value a pixel, with a margin of zeros on every side that holds any stencil.
struct Plane {
    float* origin = nullptr;
    int pitch = 0;

    DUSK_HD float& at(int x, int y) const { return origin[y * pitch + x]; }
    // A neighbour's value, or `centre` beyond the image.
    DUSK_HD float at_or(int x, int y, float centre) const {
        const float value = at(x, y);
        return value != 0 ? value : centre;
    }
};

struct Planes {
    static constexpr int count = 6;
    Plane red, green, blue, nearness, echo, measured;

    DUSK_HD void store(int x, int y, const Radiance& radiance) const {
        red.at(x, y) = radiance.colour.x, green.at(x, y) = radiance.colour.y, blue.at(x, y) = radiance.colour.z;
        nearness.at(x, y) = radiance.nearness, echo.at(x, y) = radiance.echo;
    }
};

// Lengths across the image are in pixels. Errors in nearness are errors in depth that grow with its square.
struct DepthSensor {
    static constexpr int shadow_taps = 8;

    int radius = 1;                      // of the window that it matches
    float smoothing = 0, fattening = 0;  // shares of the window's mean, and of its nearest, in a reading
    float edge_loss = -2;                // edges are lost where the patchiness, -1..1, is below this
    int shadow_step = 1;                 // towards the projector
    float shadow_slope = no_hit;         // nearness a step that hides a point from it
    float noise = 0, waves = 0, wave_pace = 0.1F, nearness_step = 1e-6F;
    float depth_step = 0.001F, scale = 1, nearest = 0, farthest = no_hit;
    float least_echo = 0, falloff = 0;  // the second is per squared pixel from the centre
    float patch_pace = 0.2F, speckle = 0;

    // How the map lies on the colour image.
    float shift_x = 0, shift_y = 0, zoom = 0, wobble = 0;
    int grid = 0;  // log2 of its pixels' size
    pixels::Rect window;
    uint32_t seed = 0;
};

// The depth that the sensor finds along a pixel's own ray, or 0.
DUSK_HD float measure(const DepthSensor& sensor, const Camera& camera, const Planes& planes, int x, int y) {
    const float centre = planes.nearness.at(x, y);
    float sum = 0, nearest = centre, farthest = centre, hidden = -1;
    DUSK_UNROLL
    for (int tap = 0; tap < 9; ++tap) {
        const float value =
            planes.nearness.at_or(x + (tap % 3 - 1) * sensor.radius, y + (tap / 3 - 1) * sensor.radius, centre);
        sum += value, nearest = most(nearest, value), farthest = least(farthest, value);
    }
    DUSK_UNROLL
    for (int tap = 1; tap <= DepthSensor::shadow_taps; ++tap)
        hidden = most(hidden, planes.nearness.at(x + tap * sensor.shadow_step, y) - centre - tap * sensor.shadow_slope);

    const float patchiness = mix(clouds(x * sensor.patch_pace, y * sensor.patch_pace, sensor.seed),
                                 speck(x, y, sensor.seed + 1), sensor.speckle);
    const float blurred = mix(mix(centre, sum / 9, sensor.smoothing), nearest, patchiness > 0 ? sensor.fattening : 0);
    const float noisy = blurred + sensor.noise * bell(x, y, sensor.seed + 2) +
                        sensor.waves * clouds(x * sensor.wave_pace, y * sensor.wave_pace, sensor.seed + 3);
    const float stepped = floor_of(noisy / sensor.nearness_step + 0.5F) * sensor.nearness_step;
    const float depth = floor_of(sensor.scale / (most(stepped, 0.01F) * sensor.depth_step) + 0.5F) * sensor.depth_step;

    const float across = x - camera.cx, down = y - camera.cy;
    const float needed =
        sensor.least_echo * (1 + 0.8F * patchiness) * (1 + sensor.falloff * (across * across + down * down));
    const bool on_edge = nearest - farthest > 0.1F * centre;
    const bool lost = (hidden > 0) | (planes.echo.at(x, y) < needed) | (on_edge & (patchiness < sensor.edge_loss)) |
                      (depth < sensor.nearest) | (depth > sensor.farthest * (1 + 0.06F * patchiness));
    return lost ? 0 : depth;
}

// The offset in `measured` of the reading that imperfect registration puts at a pixel of the colour image. Where there
// is none, it lies in the margin.
DUSK_HD int registered(const DepthSensor& sensor, const Camera& camera, Plane measured, int x, int y) {
    const float column = float(x >> sensor.grid << sensor.grid), row = float(y >> sensor.grid << sensor.grid);
    const float across = clouds(column * sensor.patch_pace, row * sensor.patch_pace, sensor.seed + 4);
    const float down = clouds(column * sensor.patch_pace, row * sensor.patch_pace, sensor.seed + 5);
    const int from_x =
        floor_of(column + sensor.shift_x + sensor.zoom * (column - camera.cx) + sensor.wobble * across + 0.5F);
    const int from_y = floor_of(row + sensor.shift_y + sensor.zoom * (row - camera.cy) + sensor.wobble * down + 0.5F);
    return sensor.window.holds(from_x, from_y) ? from_y * measured.pitch + from_x : -1;
}

struct ColourSensor {
    Vector3 gain{1, 1, 1};
    int radius = 1;
    float blur = 0, falloff = 0;  // the second is per squared pixel from the centre
    float glare = 0, glare_x = 0, glare_y = 0, glare_radius = 1;
    float gamma = 1;  // 0 records light as it is, and 1 its square root
    float black = 0, noise = 0;
    uint32_t seed = 0;
};

// Red is the low byte.
DUSK_HD uint32_t develop(const ColourSensor& sensor, const Camera& camera, const Planes& planes, int x, int y) {
    const auto squared = [](float a, float b) { return a * a + b * b; };
    const float shade = 1 / (1 + sensor.falloff * squared(x - camera.cx, y - camera.cy));
    const float glare = sensor.glare / (1 + squared(x - sensor.glare_x, y - sensor.glare_y) /
                                                (sensor.glare_radius * sensor.glare_radius));
    const uint32_t bits = hash_of(x, y, sensor.seed);
    const float shared_noise = bell(x, y, sensor.seed + 1);
    const auto channel = [&](Plane plane, float gain, int byte) __attribute__((always_inline)) {
        const int r = sensor.radius;
        const float centre = plane.at(x, y);
        const float around = plane.at_or(x - r, y, centre) + plane.at_or(x + r, y, centre) +
                             plane.at_or(x, y - r, centre) + plane.at_or(x, y + r, centre);
        const float light = most(mix(centre, around / 4, sensor.blur) * gain * shade + glare, 0.0F);
        const float value = mix(light, sqrtf(light), sensor.gamma) + sensor.black +
                            sensor.noise * (shared_noise + signed_byte(bits, byte));
        return uint32_t(int(clamped(value, 0.0F, 1.0F) * 255 + 0.5F));  // NOLINT(*-roundings): never negative
    };
    return channel(planes.red, sensor.gain.x, 1) | channel(planes.green, sensor.gain.y, 2) << 8 |
           channel(planes.blue, sensor.gain.z, 3) << 16;
}

DUSK_HD void store_colour(uint32_t packed, uint8_t* rgb) {
    rgb[0] = packed, rgb[1] = packed >> 8, rgb[2] = packed >> 16;
}

}  // namespace dusknet::scene
