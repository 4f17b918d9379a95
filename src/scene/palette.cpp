#include "scene/palette.h"

namespace dusknet::scene {
namespace {

// From hue in turns, saturation and value as a picture shows them, to linear reflectances.
Vector3 hsv(float hue, float saturation, float value) {
    const auto channel = [&](float peak) {
        const float away = std::abs(std::remainder(hue - peak, 1.0F)) * 6;
        const float shown = value * (1 - saturation * clamped(away - 1, 0.0F, 1.0F));
        return shown * shown + 1e-3F;
    };
    return {channel(0), channel(1 / 3.0F), channel(2 / 3.0F)};
}

}  // namespace

Vector3 Palette::any_colour() { return hsv(dice_(0, 1), dice_(0, 0.9F), dice_(0.1F, 1)); }

Vector3 Palette::muted_colour(float darkest, float lightest) {
    return hsv(dice_(0, 1), dice_.scale(0.03F, 0.4F), dice_(darkest, lightest));
}

Vector3 Palette::wood_colour() { return hsv(dice_(0.04F, 0.12F), dice_(0.2F, 0.7F), dice_(0.3F, 0.85F)); }

Material Palette::plain(Vector3 colour) {
    const float echo = dice_.scale(0.4F, 1.2F);
    return {.first = colour,
            .second = colour,
            .cut = 2,
            .grain = dice_.scale(0.02F, 0.3F),
            .grains = dice_.scale(1, 25),
            .echo = echo,
            .second_echo = echo,
            .seed = uint32_t(dice_.bits())};
}

Material Palette::patterned(Material material, float fewest_cells, float most_cells) {
    const float cells = dice_.scale(fewest_cells, most_cells);
    const auto maybe = [&](float chance) { return dice_.chance(chance) ? cells * dice_.scale(0.6F, 1.6F) : 0; };
    material.second = dice_.chance(0.4F)   ? any_colour()
                      : dice_.chance(0.5F) ? muted_colour(0.05F, 1)
                                           : material.first * dice_(0.2F, 0.8F);
    material.pattern = Pattern(dice_.below(3));
    const float across = maybe(0.6F);
    material.cells = {across, across == 0 ? cells : maybe(0.8F), across};
    material.cut = dice_(-0.3F, 0.7F);
    material.motley = dice_.chance(0.3F) ? dice_(0, 1) : 0;
    return material;
}

Material Palette::or_wild(const Material& material) {
    if (!dice_.chance(wild_)) return material;
    Material wild = material;
    wild.first = wild.second = any_colour();
    return dice_.chance(0.5F) && material.steps == 0 ? patterned(wild, 1, 25) : wild;
}

Material Palette::skin() {
    Material skin = plain(
        hsv(dice_(0.02F, 0.08F), dice_(0.2F, 0.55F), dice_.chance(0.7F) ? dice_(0.6F, 0.95F) : dice_(0.28F, 0.6F)));
    skin.grain = dice_(0.05F, 0.3F), skin.grains = dice_(15, 40);
    return or_wild(skin);
}

Material Palette::hair() {
    Material hair = plain(dice_.chance(0.88F) ? hsv(dice_(0.03F, 0.11F), dice_(0.1F, 0.6F), dice_.scale(0.07F, 0.55F))
                                              : muted_colour(0.4F, 0.8F));
    hair.grain = dice_(0.1F, 0.6F), hair.grains = dice_(15, 50), hair.folds = 0.008F;
    hair.echo = hair.second_echo = dice_.scale(0.05F, 0.9F);
    return or_wild(hair);
}

Material Palette::cloth() {
    const int shade = dice_.pick({4, 2, 1.5F, 3});
    Material cloth = plain(shade == 0   ? hsv(dice_(0, 1), dice_(0, 0.5F), dice_(0.05F, 0.25F))
                           : shade == 1 ? muted_colour(0.25F, 0.7F)
                           : shade == 2 ? muted_colour(0.75F, 1)
                                        : any_colour());
    if (dice_.chance(0.35F)) cloth = patterned(cloth, 4, 30);
    cloth.grain = dice_(0.1F, 0.6F), cloth.grains = dice_(6, 20), cloth.folds = dice_(0.004F, 0.022F);
    if (dice_.chance(0.1F)) cloth.echo = cloth.second_echo = dice_.scale(0.08F, 0.4F);
    if (dice_.chance(0.1F)) {  // reflective strips and black panels, which both blind a sensor
        cloth = patterned(cloth, 6, 16);
        cloth.pattern = dice_.chance(0.5F) ? Pattern::patches : Pattern::blotches;
        cloth.cut = dice_(0.3F, 0.7F), cloth.second_echo = 0;
    }
    return or_wild(cloth);
}

Material Palette::trousers() {
    Material cloth = this->cloth();
    if (dice_.chance(0.6F))
        cloth.first = cloth.second = hsv(dice_(0.55F, 0.68F), dice_(0, 0.55F), dice_.scale(0.07F, 0.55F));
    return or_wild(cloth);
}

Material Palette::wall() {
    Material wall = plain(dice_.chance(0.7F)   ? muted_colour(0.6F, 0.95F)
                          : dice_.chance(0.5F) ? wood_colour()
                                               : any_colour());
    wall.grain /= 2;
    return or_wild(dice_.chance(0.3F) ? patterned(wall, 0.5F, 8) : wall);
}

Material Palette::floor() {
    Material floor = plain(dice_.chance(0.65F) ? muted_colour(0.15F, 0.9F) : wood_colour());
    if (dice_.chance(0.15F)) floor.echo = floor.second_echo = dice_.scale(0.05F, 0.4F);
    return or_wild(dice_.chance(0.4F) ? patterned(floor, 1, 8) : floor);
}

Material Palette::rock() {
    Material rock = patterned(plain(muted_colour(0.2F, 0.7F)), 1, 8);
    rock.pattern = Pattern::blotches;
    rock.cut = dice_(0.5F, 0.9F), rock.second_echo = dice_.scale(0.02F, 1);
    rock.grain = dice_(0.1F, 0.6F), rock.grains = dice_.scale(1, 6), rock.folds = dice_.scale(0.01F, 0.15F);
    return or_wild(rock);
}

Material Palette::furnishing() {
    const int kind = dice_.pick({3, 3, 2, 2});
    if (kind == 2) return dark();
    const Material surface = plain(kind == 0 ? wood_colour() : kind == 1 ? muted_colour(0.3F, 1) : any_colour());
    return or_wild(dice_.chance(0.2F) ? patterned(surface, 1.5F, 15) : surface);
}

Material Palette::dark() {
    Material dark = plain(muted_colour(0.04F, 0.25F));
    dark.echo = dark.second_echo = dice_.scale(0.01F, 0.8F);
    return or_wild(dark);
}

Material Palette::picture() {
    Material picture = patterned(plain(dice_.chance(0.6F) ? muted_colour(0.7F, 1) : any_colour()), 3, 30);
    picture.grain = dice_(0, 0.8F);
    return picture;
}

Material Palette::window() {
    Material window = patterned(plain(muted_colour(0.5F, 1)), 1, 20);
    window.glow = dice_.scale(0.2F, 3);
    if (dice_.chance(0.7F)) window.echo = 0, window.second_echo = dice_.chance(0.5F) ? 0 : 1;
    return window;
}

Material Palette::shelved() {
    Material goods = patterned(furnishing(), 1, 1);
    goods.pattern = Pattern::patches;
    goods.cells = {dice_.scale(2, 20), dice_(2.3F, 4), dice_(1, 3)};
    goods.motley = 1, goods.steps = dice_(0.03F, 0.18F);
    goods.second_echo = dice_.scale(0.02F, 1);
    return goods;
}

Material Palette::leaves() {
    Material leaves = plain(hsv(dice_(0.18F, 0.4F), dice_(0.3F, 0.8F), dice_(0.2F, 0.6F)));
    leaves.grain = 0.8F, leaves.grains = dice_(8, 20), leaves.folds = dice_(0.03F, 0.12F);
    return or_wild(leaves);
}

}  // namespace dusknet::scene
