#include "dataset/stereo_pair.h"

#include <algorithm>
#include <cstdlib>

#include "core/error.h"

namespace dusknet {
namespace {

// The rows that leave at one edge come back at the other.
ColourImage moved_up(ColourImage image, int rows) {
    const int first = (rows % image.height + image.height) % image.height;
    std::ranges::rotate(image.pixels, image.pixels.begin() + ptrdiff_t{first} * image.width * image.channels);
    return image;
}

// A copy, even a compressed one, is far more like the image than the image is like itself one pixel along. Two blank
// images are not copies. A few rows are enough to tell.
bool is_copy(const ColourImage& left, const ColourImage& right) {
    int64_t between = 0, along = 0, samples = 0;
    for (int y = 0; y < left.height; y += left.height / 16 + 1) {
        const uint8_t *own = left.at(0, y), *other = right.at(0, y);
        for (int i = left.channels; i < left.width * left.channels; ++i, ++samples) {
            between += std::abs(own[i] - other[i]);
            along += std::abs(own[i] - own[i - left.channels]);
        }
    }
    return 2 * between + samples / 4 < along;
}

}  // namespace

int default_disparities(int width) { return width <= 1400 ? 128 : StereoMatcher::most_disparities; }

float density_of(const Image<float>& map) {
    return 1 - static_cast<float>(std::ranges::count(map.pixels, no_reading)) / static_cast<float>(map.pixels.size());
}

Image<float> find_disparity(const StereoPair& pair, const Rectification* rectification, StereoMatcher& matcher,
                            int disparities) {
    const auto& [left, right, files] = pair;
    const std::string names = fmt::format("{} and {}", files.first.string(), files.second.string());
    if (left.width != right.width || left.height != right.height)
        fail("{} differ in size, {}x{} and {}x{}, and a stereo pair must not", names, left.width, left.height,
             right.width, right.height);
    if (is_copy(left, right))
        fail("{} are the same image; a stereo pair is the left camera's view and then the right one's", names);
    const auto match = [&](const ColourImage& a, const ColourImage& b) {
        if (a.width > StereoMatcher::widest_image)
            fail("{} are too wide for stereo, which takes {} pixels at most", names, StereoMatcher::widest_image);
        return matcher.match(a, b, disparities).disparity;
    };
    const auto rectify_and_match = [&](const ColourImage& a, const ColourImage& b) {
        if (rectification == nullptr) return match(a, b);
        return rectification->restore(match(rectification->left(a), rectification->right(b)));
    };

    // A poor result may just be a dark or bare scene, so it is judged against the same images taken in another way.
    Image<float> disparity = rectify_and_match(left, right);
    const float density = density_of(disparity);
    if (density >= poor_density) return disparity;
    const auto is_far_better = [&](float other) { return other > 2 * density + 0.05F; };
    const float swapped = density_of(rectify_and_match(right, left));
    if (is_far_better(swapped))
        fail(
            "{} seem to be swapped: {:.0f}% of the pixels match in this order and {:.0f}% in the other; the left "
            "image comes first and the right one second",
            names, 100 * density, 100 * swapped);
    if (rectification != nullptr && is_far_better(density_of(match(left, right))))
        fail(
            "{} are already rectified, but the calibration is for the cameras' raw images; give the rectified "
            "camera= and baseline= instead",
            names);
    for (const int rows : {-6, 6})
        if (density_of(rectify_and_match(left, moved_up(right, rows))) > 1.1F * density + 0.05F)
            fail("{} are not rectified: they match better with one image moved up or down; {}", names,
                 rectification == nullptr ? "give the rig's stereo calibration=" : "is the calibration this rig's?");
    if (density < 1.5F * swapped) std::ranges::fill(disparity.pixels, no_reading);
    return disparity;
}

}  // namespace dusknet
