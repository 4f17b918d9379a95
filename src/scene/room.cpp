#include "scene/room.h"

namespace dusknet::scene {
namespace {

// As in a classroom or an open office.
void add_rows_of_desks(Furnisher& furnisher, Dice& dice, Palette& palette, const Room& room, Floor& floor) {
    const Place corner = Place{floor.ahead(dice(2, 5))}.turned(90.0F * dice.below(4));
    const float width = dice(1, 1.8F), depth = dice(0.55F, 0.85F), across = width + dice(0, 0.6F),
                apart = depth + dice(0.7F, 1.3F);
    const Material top = palette.furnishing(), seat = dice.chance(0.5F) ? palette.dark() : palette.cloth();
    for (int row = -2; row <= 2; ++row) {
        for (int column = -1; column <= 1; ++column) {
            const Place spot = corner.moved(column * across, 0, row * apart);
            if (!room.holds(spot.origin, 0.3F) || !floor.is_free(spot.origin, 0.4F)) continue;
            furnisher.desk(spot, width, depth, top);
            const Place chair =
                spot.moved(dice.within(width / 3), 0, -depth / 2 - dice(0, 0.3F)).turned(dice.within(30));
            if (floor.is_free(chair.origin, 0.2F)) furnisher.chair(chair, 0.46F, seat);
            floor.take(spot.origin, 0.4F);
        }
    }
}

void line_walls(Furnisher& furnisher, Dice& dice, const Room& room, Floor& floor, float clutter) {
    for (int i = int(clutter * dice(6, 16)); i > 0; --i) {
        const Place wall = floor.by_wall(), before = wall.moved(0, 0, 0.3F);
        const int kind = dice.pick({6, 2, room.is_corridor ? 1.0F : 4.0F, 0.5F, 1});
        if (kind == 0) furnisher.hanging(wall, room.height);
        if (kind < 1 || !floor.is_free(before.origin, 0.45F)) continue;
        if (kind == 1) furnisher.door(wall);
        if (kind == 2) furnisher.cupboard(before);
        if (kind == 3) furnisher.sofa(wall.moved(0, 0, 0.45F), 0.43F);
        if (kind == 4) furnisher.decoy(before);
        floor.take(before.origin, 0.3F);
    }
    for (int i = dice.chance(room.is_corridor ? 0.5F : 0.2F) ? dice.count(1, 4) : 0; i > 0; --i)
        furnisher.pipe(
            Place{{dice.side() * (room.width / 2 - dice(0.03F, 0.3F)), room.height * dice(0, 1), 0}}.tipped(90),
            room.length);
}

void scatter(Furnisher& furnisher, Dice& dice, Palette& palette, const Room& room, Floor& floor, int count) {
    for (int tries = 0; tries < 3 * count && count > 0; ++tries) {
        const int kind = dice.pick({4, 3, 1.5F, 0.4F, 4.5F, 2});
        const float radius = kind == 1 || kind == 3 ? 0.6F : 0.3F;
        const Place spot = Place{floor.ahead(dice(kind == 2 || kind == 4 ? 1.6F : 0.9F, 8))}.turned(
            dice.chance(0.5F) ? 90.0F * dice.below(4) : dice(0, 360));
        if (!room.holds(spot.origin, 0.2F) || !floor.is_free(spot.origin, radius)) continue;
        if (kind == 0)
            furnisher.chair(spot, dice(0.4F, 0.55F), dice.chance(0.5F) ? palette.cloth() : palette.furnishing());
        if (kind == 1) furnisher.desk(spot, dice(0.7F, 2), dice(0.5F, 1), palette.furnishing());
        if (kind == 2) furnisher.cupboard(spot);
        if (kind == 3) furnisher.sofa(spot, 0.43F);
        if (kind == 4) furnisher.decoy(spot);
        if (kind == 5) furnisher.oddment(spot, dice(0.2F, 0.9F));
        floor.take(spot.origin, radius);
        --count;
    }
}

}  // namespace

Room draw_room(Dice& dice, const Mount& mount, bool simple) {
    Room room{dice(3.2F, 10), dice(3.2F, 11), dice(2.4F, 3.4F)};
    const int kind = simple ? -1 : dice.pick({64, 24, 12});
    if (simple) room = {dice(6, 9), dice(6.5F, 9), 3};
    if (kind == 1) room = {dice(1.5F, 5), dice.scale(6, 40), dice(2.3F, 3.6F), true, dice.chance(0.3F)};
    if (kind == 2) room = {dice(10, 30), dice(12, 40), dice(3, 9)};
    room.height = std::max(room.height, mount.height + dice(0.15F, 0.8F));
    room.is_vaulted = room.is_vaulted && mount.height < 0.75F * room.height;

    const float across = dice.within(room.width * (room.is_vaulted || simple ? 0.15F : 0.44F));
    const float along = mount.is_overhead() ? room.length * dice(0.2F, 0.5F) : dice(0.15F, 0.8F);
    const float inwards = -across / room.width * (room.is_corridor ? 15 : 70);
    const float heading =
        dice.chance(0.25F) ? dice.within(3) : inwards + dice.within(room.is_corridor || simple ? 12 : 30);
    room.eye = Place{{across, mount.height, along}}.turned(heading).tipped(mount.pitch).rolled(mount.roll);
    return room;
}

Floor::Floor(const Room& room, const Stage& stage, Dice& dice) : room_(room), stage_(stage), dice_(dice) {
    if (const Vector3 eye = room.eye.origin; eye.y < 2.3F) take({eye.x, 0, eye.z}, 0.55F);
}

Vector3 Floor::ahead(float distance) {
    const Place& eye = room_.eye;
    const float heading = std::atan2(-eye.x.z, eye.x.x) / radians(1),
                pitch = std::asin(clamped(-eye.z.y, -1.0F, 1.0F)) / radians(1);
    const float spread = pitch > 50 ? 180 : stage_.half_view() + 6 + std::max(pitch, 0.0F) / 3;
    return Place{{eye.origin.x, 0, eye.origin.z}}.turned(heading + dice_.within(spread)).moved(0, 0, distance).origin;
}

Place Floor::by_wall() {
    const float reach = std::min(room_.length, 12.0F);
    if (dice_.chance(room_.is_corridor ? 0.1F : 0.45F))
        return Place{{dice_.within(room_.width / 2), 0, room_.length}}.turned(180);
    const float side = dice_.side();
    return Place{{side * room_.width / 2, 0, dice_(1, reach)}}.turned(-90 * side);
}

bool Floor::is_free(Vector3 point, float radius) const {
    return std::ranges::all_of(
        taken_, [&](const Patch& patch) { return length(point - patch.centre) > radius + patch.radius; });
}

void add_walls(Stage& stage, Dice& dice, Palette& palette, const Room& room) {
    const bool is_rough = dice.chance(room.is_vaulted ? 0.6F : 0.04F);
    const auto wall = [&] { return is_rough ? palette.rock() : palette.wall(); };
    const Place middle{{0, 0, room.length / 2}};
    stage.add(Form::room, middle.moved(0, room.height / 2 - 0.05F, 0),
              {room.width / 2, room.height / 2 + 0.05F, room.length / 2}, wall());
    stage.block(middle.moved(0, -0.1F, 0), {room.width, 0.1F, room.length},
                is_rough ? palette.rock() : palette.floor());
    if (room.is_vaulted)
        return stage.add(Form::vault, middle.moved(0, room.height * 0.3F, 0).tipped(90),
                         {room.width * 0.55F, room.length, room.height * 0.7F}, wall());

    if (dice.chance(0.5F))
        stage.block(middle.moved(0, room.height - 0.02F, 0), {room.width, 0.1F, room.length}, wall());
    if (dice.chance(0.3F)) stage.block(Place{{0, 0, room.length}}, {room.width, room.height, 0.02F}, wall());
    if (dice.chance(0.5F)) {  // a skirting board or a dado
        const Material band = palette.furnishing();
        const float height = dice.scale(0.07F, 1.2F);
        stage.block(Place{{0, 0, room.length}}, {room.width, height, 0.04F}, band);
        for (const float side : {-0.5F, 0.5F})
            stage.block(middle.moved(side * room.width, 0, 0), {0.04F, height, room.length}, band);
    }
    for (int i = dice.below(5); i > 0; --i)  // lights, beams and ducts
        stage.add(Form::box, Place{{dice.within(room.width / 2), room.height, dice(2, room.length)}},
                  {dice.scale(0.1F, 2), dice.scale(0.03F, 0.3F), dice.scale(0.1F, 0.7F)},
                  dice.chance(0.4F) ? palette.window() : wall());
}

void furnish(Furnisher& furnisher, Dice& dice, Palette& palette, const Room& room, Floor& floor, bool simple) {
    const float clutter = simple ? 0.3F : room.is_vaulted ? dice(0, 0.5F) : dice(0.2F, 1.6F);
    line_walls(furnisher, dice, room, floor, clutter);
    if (simple) return;
    if (!room.is_corridor && dice.chance(0.25F)) add_rows_of_desks(furnisher, dice, palette, room, floor);
    scatter(furnisher, dice, palette, room, floor, int(clutter * dice(3, room.is_corridor ? 6 : 14)));
}

}  // namespace dusknet::scene
