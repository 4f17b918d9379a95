#include "scene/person.h"

namespace dusknet::scene {
namespace {

// Metres, for someone 1.75 m tall.
constexpr float thigh = 0.43F, shin = 0.41F, ankle = 0.08F, belly = 0.22F, chest = 0.27F, neck = 0.06F;
constexpr float upper_arm = 0.29F, forearm = 0.25F;

class Dresser {
public:
    Dresser(Stage& stage, Dice& dice, Palette& palette, const Person& person)
        : stage_(stage),
          dice_(dice),
          palette_(palette),
          posture_(person.posture),
          size_(person.size),
          girth_(person.size * person.girth),
          shoulders_(size_ * dice(0.155F, 0.195F) * std::sqrt(person.girth)),
          skin_(palette.skin()),
          top_(palette.cloth()),
          bottom_(dice.chance(0.12F) ? top_ : palette.trousers()),
          shoes_(dice.chance(0.6F) ? palette.dark() : palette.cloth()),
          sleeves_(dice.chance(0.1F) ? palette.cloth() : top_),
          bare_arms_(dice.chance(0.3F)),
          bare_legs_(dice.chance(0.12F)),
          baggy_(dice(0.9F, 1.2F)) {}

    void add(const Place& hips) {
        const Place pelvis = hips.tipped(posture_.lean).rolled(posture_.sway / 2);
        const Place waist =
            pelvis.moved(0, belly * size_, 0).tipped(posture_.stoop).rolled(posture_.sway / 2).turned(posture_.twist);
        const Place collar = waist.moved(0, chest * size_, 0);
        add_trunk(pelvis, waist, collar);
        add_garments(hips, waist);
        add_head(collar.moved(0, 0.02F * size_, 0).tipped(8 + posture_.nod / 2));
        for (int i = 0; i < 2; ++i) {
            const float side = i == 0 ? -1 : 1;
            add_arm(collar.moved(side * shoulders_, -0.03F * size_, 0), posture_.arms[i], side);
            add_leg(hips.moved(side * 0.085F * girth_, 0, 0), posture_.legs[i], side);
        }
    }

private:
    // A tapering piece that hangs from a joint, rounded at the joint. Returns its end.
    Place segment(const Place& joint, float length, float radius, float end_radius, const Material& material) {
        stage_.ball(joint, {radius, radius, radius}, material);
        stage_.cone(joint, -length * size_, radius, end_radius, material);
        return joint.moved(0, -length * size_, 0);
    }

    void add_trunk(const Place& pelvis, const Place& waist, const Place& collar) {
        const float hip = girth_ * dice_(0.16F, 0.185F), middle = girth_ * dice_(0.135F, 0.175F),
                    ribs = shoulders_ * 1.02F;
        const float flat = dice_(0.62F, 0.78F);
        stage_.ball(pelvis.moved(0, 0.01F, -0.01F), {hip, 0.14F * size_, hip * flat}, bottom_);
        stage_.cone(pelvis.moved(0, size_ * dice_(-0.03F, 0.07F), 0), 0.2F * size_, hip * 1.03F, middle, top_, flat);
        stage_.ball(waist, {middle, 0.16F * size_, middle * flat * dice_(1, 1.15F)}, top_);
        stage_.cone(waist, (chest - 0.06F) * size_, middle, ribs, top_, flat * 0.95F);
        stage_.ball(collar.moved(0, -0.07F * size_, 0), {ribs * 1.05F, 0.125F * size_, ribs * flat * 0.97F}, top_);
        stage_.cone(collar.moved(0, -0.005F, -0.01F), size_ * dice_(0.05F, 0.085F), shoulders_ * 1.1F, 0.05F * size_,
                    top_, 0.4F);
        if (dice_.chance(0.4F))
            stage_.ball(waist.moved(0, size_ * dice_(-0.1F, 0.13F), 0.05F * girth_),
                        Vector3{0.135F, 0.11F, 0.1F} * girth_, top_);
        if (dice_.chance(0.3F))  // a print, a tie, or a shirt under an open jacket
            stage_.ball(waist.moved(0, 0.08F * size_, middle * flat * 0.75F),
                        {dice_(0.03F, 0.11F), size_ * dice_(0.1F, 0.26F), 0.055F * girth_}, palette_.cloth());
    }

    void add_garments(const Place& hips, const Place& waist) {
        const bool upright = posture_.activity == Activity::stand || posture_.activity == Activity::walk;
        if (upright && dice_.chance(0.25F))  // a coat or a skirt
            stage_.cone(hips.moved(0, 0.14F * size_, 0), -size_ * dice_(0.25F, 0.7F), 0.17F * girth_,
                        girth_ * dice_(0.19F, 0.25F), dice_.chance(0.7F) ? top_ : bottom_, 0.72F);
        if (posture_.activity != Activity::sit && dice_.chance(0.12F))  // a rucksack
            stage_.ball(waist.moved(0, 0.04F, -0.16F * girth_),
                        Vector3{0.16F, dice_(0.19F, 0.27F), dice_(0.08F, 0.14F)} * size_, palette_.cloth());
        if (dice_.chance(0.15F))  // a hood or a scarf
            stage_.ball(waist.moved(0, (chest + 0.05F) * size_, -0.03F), Vector3{0.11F, 0.06F, 0.11F} * size_, top_);
    }

    void add_head(const Place& nape) {
        const float scale = std::sqrt(size_) * dice_(0.95F, 1.08F);  // children's heads are large for their height
        const float throat = (neck + dice_(-0.04F, 0.02F)) * size_;
        stage_.cone(nape, throat + 0.06F, 0.058F * scale, 0.052F * scale, skin_);
        const Place head = nape.moved(0, throat, 0)
                               .turned(posture_.glance)
                               .tipped(posture_.nod / 2 - 8)
                               .rolled(dice_.within(8))
                               .moved(0, 0.095F * scale, dice_(0.005F, 0.045F));
        const auto part = [&](Vector3 at, Vector3 half, const Material& material) {
            stage_.ball(head.moved(at.x * scale, at.y * scale, at.z * scale), half * scale, material);
        };
        const Material hair = palette_.hair();
        Material shadow = skin_;
        shadow.first = shadow.second = skin_.first * dice_(0.1F, 0.5F);
        part({0, 0.012F, 0}, {0.076F, 0.1F, 0.096F}, skin_);
        part({0, -0.05F, 0.025F}, {0.062F, 0.07F, 0.068F}, dice_.chance(0.18F) ? hair : skin_);
        part({0, -0.015F, 0.092F}, {0.016F, 0.028F, 0.022F}, skin_);
        part({0, -0.063F, 0.083F}, {0.026F, 0.008F, 0.012F}, shadow);
        for (const float side : {-1.0F, 1.0F}) {
            part({side * 0.032F, 0.018F, 0.08F}, {0.021F, 0.012F, 0.012F}, shadow);
            part({side * 0.076F, 0, -0.005F}, {0.012F, 0.03F, 0.018F}, skin_);
        }

        const float volume = dice_.scale(0.005F, 0.032F);
        if (dice_.chance(0.93F)) part({0, 0.036F, -0.02F}, {0.075F + volume, 0.081F + volume, 0.089F + volume}, hair);
        if (dice_.chance(0.25F))
            part({0, dice_(-0.1F, -0.03F), -0.045F}, {dice_(0.08F, 0.115F), dice_(0.12F, 0.19F), 0.08F}, hair);
        if (dice_.chance(0.16F)) {  // a cap, a hat or a helmet
            const Material hat = palette_.cloth();
            const float crown = dice_(0.09F, 0.125F);
            part({0, 0.065F, -0.005F}, {crown, crown * 0.8F, crown * 1.15F}, hat);
            if (dice_.chance(0.6F))
                part({0, 0.05F, dice_(0.01F, 0.08F)}, {crown * dice_(0.8F, 1.35F), 0.014F, 0.13F}, hat);
        }
    }

    void add_arm(const Place& shoulder, const Limb& arm, float side) {
        const float thick = girth_ * baggy_, lower = bare_arms_ ? 0.85F * girth_ : thick;
        const Place upper = shoulder.tipped(-arm.forward).rolled(side * arm.out).turned(-side * arm.twist);
        const Place elbow = segment(upper, upper_arm, 0.054F * thick, 0.045F * thick, sleeves_);
        const Place wrist =
            segment(elbow.tipped(-arm.bend), forearm, 0.046F * lower, 0.033F * lower, bare_arms_ ? skin_ : sleeves_);
        const Place hand = wrist.moved(0, -0.06F * size_, 0);
        stage_.ball(hand.turned(dice_.within(60)), Vector3{0.025F, dice_(0.06F, 0.095F), 0.044F} * size_, skin_);
        if (dice_.chance(0.06F))  // a bag, a book or a box
            stage_.add(Form::box, Place{hand.origin}.moved(0, -0.06F, 0).turned(dice_(0, 180)),
                       {dice_(0.04F, 0.17F), dice_(0.04F, 0.15F), dice_(0.01F, 0.08F)}, palette_.furnishing());
    }

    void add_leg(const Place& hip, const Limb& leg, float side) {
        const float lower = girth_ * (bare_legs_ ? 0.85F : baggy_);
        const Place knee =
            segment(hip.tipped(-leg.forward).rolled(side * leg.out), thigh, 0.093F * girth_, 0.063F * lower, bottom_);
        const Place heel =
            segment(knee.tipped(leg.bend), shin, 0.064F * lower, 0.047F * lower, bare_legs_ ? skin_ : bottom_);
        const Place foot = heel.tipped(0.6F * (leg.forward - leg.bend)).turned(side * dice_(0, 25));
        stage_.ball(foot.moved(0, -0.04F * size_, 0.055F * size_), Vector3{0.052F, 0.052F, 0.14F} * size_, shoes_);
    }

    Stage& stage_;
    Dice& dice_;
    Palette& palette_;
    const Posture& posture_;
    float size_, girth_, shoulders_;
    Material skin_, top_, bottom_, shoes_, sleeves_;
    bool bare_arms_, bare_legs_;
    float baggy_;
};

}  // namespace

float Person::hip_height() const {
    float drop = 0.04F;
    for (const Limb& leg : posture.legs) {
        const float knee = thigh * std::cos(radians(leg.forward));
        drop = std::max({drop, knee, knee + shin * std::cos(radians(leg.forward - leg.bend))});
    }
    return (drop + ankle) * size;
}

float Person::head_height() const {
    const float trunk =
        belly * std::cos(radians(posture.lean)) + (chest + 0.2F) * std::cos(radians(posture.lean + posture.stoop));
    return hip_height() + trunk * size;
}

Person draw_person(Dice& dice, Activity activity) {
    const float size = dice.chance(0.06F) ? dice(0.62F, 0.88F) : dice(0.87F, 1.12F);
    return {size, dice.chance(0.75F) ? dice(0.88F, 1.15F) : dice(1.1F, 1.4F), draw_posture(dice, activity)};
}

void add_person(Stage& stage, Dice& dice, Palette& palette, const Person& person, const Place& ground) {
    Dresser(stage, dice, palette, person).add(ground.moved(0, person.hip_height(), 0));
}

}  // namespace dusknet::scene
