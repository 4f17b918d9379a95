#include "scene/scene.h"

#include "scene/crowd.h"

namespace dusknet {
namespace {

using namespace scene;

struct Sighting {
    int left = 1 << 30, top = 1 << 30, right = 0, bottom = 0;
    int pixels = 0, readings = 0, brightness = 0;
};

std::vector<Sighting> sightings_in(const Shot& shot, size_t people) {
    std::vector<Sighting> sightings(people);
    for (int y = 0; y < shot.people.height; ++y) {
        const uint8_t* row = shot.people.at(0, y);
        for (int x = 0; x < shot.people.width; ++x) {
            if (row[x] == 0) continue;
            Sighting& it = sightings[row[x] - 1];
            it.left = std::min(it.left, x), it.right = std::max(it.right, x + 1);
            it.top = std::min(it.top, y), it.bottom = y + 1;
            ++it.pixels;
            it.readings += *shot.depth.at(x, y) != no_reading ? 1 : 0;
            it.brightness += shot.colour.at(x, y)[1];
        }
    }
    return sightings;
}

// Nobody would label someone of whom less than a head's worth shows, or whom neither sensor can make out.
bool can_be_found(const Sighting& sighting, float distance, const Camera& camera, bool may_be_black) {
    constexpr float least_square_metres = 0.03F;
    const float pixel_side = distance / camera.fx;
    if (sighting.pixels < 12 || sighting.pixels * pixel_side * pixel_side < least_square_metres) return false;
    return !may_be_black || 5 * sighting.readings > sighting.pixels || sighting.brightness > 30 * sighting.pixels;
}

// As when colour is registered to the depth map, and not the other way round.
void blacken_holes(Shot& shot) {
    for (size_t i = 0; i < shot.depth.pixels.size(); ++i)
        if (shot.depth.pixels[i] == no_reading) std::fill_n(&shot.colour.pixels[3 * i], 3, 0);
}

int draw_head_count(Dice& dice, const SceneOptions& options) {
    const bool is_empty = dice.chance(options.empty), is_crowded = dice.chance(options.crowded);
    return is_empty ? 0 : is_crowded ? dice.count(5, SceneOptions::most_people) : dice.count(1, options.simple ? 3 : 4);
}

}  // namespace

Scene render_scene(Renderer& renderer, Random random, const SceneOptions& options) {
    Dice dice(random);
    const bool dark = dice.chance(options.dark);
    const int count = draw_head_count(dice, options);
    const Mount mount = draw_mount(dice, options.simple);
    const Room room = draw_room(dice, mount, options.simple);
    Stage stage(draw_optics(dice, options, dark), room.eye);
    Palette palette(dice, options.simple || dice.chance(0.55F) ? 0 : dice(0, 1));
    add_walls(stage, dice, palette, room);
    Floor floor(room, stage, dice);
    const std::vector<float> distances = add_people(stage, dice, palette, room, floor, count, options.simple);
    Furnisher furnisher(stage, dice, palette);
    furnish(furnisher, dice, palette, room, floor, options.simple);

    World& world = stage.world();
    world.optics.lighting = draw_lighting(dice, stage, dark);
    if (dark)
        for (Solid& solid : world.solids) solid.material.glow = 0;
    Shot shot = renderer.render(world);
    const bool is_holed = !options.simple && dice.chance(0.06F);
    if (is_holed) blacken_holes(shot);

    const Camera camera = world.optics.camera;
    Scene scene{.gravity = stage.to_camera({0, -1, 0}), .camera_height = mount.height};
    const float width = options.width, height = options.height;
    const std::vector<Sighting> sightings = sightings_in(shot, distances.size());
    for (size_t i = 0; i < sightings.size(); ++i)
        if (const Sighting& it = sightings[i]; can_be_found(it, distances[i], camera, dark || is_holed))
            scene.labels.push_back(
                {0, Box::from_edges(it.left / width, it.top / height, it.right / width, it.bottom / height)});
    scene.frame = {.colour = std::move(shot.colour), .depth = std::move(shot.depth), .rig = {.camera = camera}};
    return scene;
}

}  // namespace dusknet
