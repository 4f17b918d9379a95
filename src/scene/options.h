#pragma once

namespace dusknet {

struct SceneOptions {
    static constexpr int most_people = 11;

    int width = 320, height = 240;
    // Shares of the scenes. One with nobody is never crowded.
    float dark = 0.2F, crowded = 0.25F, empty = 0.08F;
    // Upright people in a nearly bare room, 2 to 5 m from one level, faultless camera.
    bool simple = false;
};

}  // namespace dusknet
