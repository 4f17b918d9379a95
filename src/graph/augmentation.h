#pragma once
#include <cstdint>

namespace dusknet {

// Whose rules choose the crop, and which boxes it keeps.
enum class Scheme : uint8_t { darknet, ssd, classifier };

// How training varies its images. docs/augmentation.md describes the keys. These defaults change nothing.
struct Augmentation {
    float hue = 0;                       // turns, either way
    float saturation = 1, exposure = 1;  // the largest factor, either way
    bool flip = false;
    float angle = 0;   // degrees, either way
    float jitter = 0;  // how far each edge may move, as a share of the image
    float zoom = 1;    // Darknet's `resize`: the largest factor, either way
    bool mosaic = false;
    bool letter_box = false;
    float depth_noise = 0;  // metres of standard deviation at 1 m; it grows with the square of the distance
    float depth_holes = 0;  // the share of images that get added holes
    float drop_stream = 0;  // the share of images in which one source is blank
    Scheme scheme = Scheme::darknet;
    float expand = 1;          // SSD's largest canvas, as a multiple of the image
    bool photometric = false;  // SSD's colour changes, in place of hue, saturation and exposure
    // A classifier's: the lengths that the shorter side is scaled to, in input widths, and the largest stretch.
    float min_crop = 1, max_crop = 1, aspect = 1;
};

}  // namespace dusknet
