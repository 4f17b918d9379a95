#pragma once
#include <cmath>
#include <cstdint>

#include "core/host_device.h"

namespace dusknet {

// Unlike fminf and fmaxf, these are one instruction on a CPU.
DUSK_HD float smaller(float a, float b) { return a < b ? a : b; }
DUSK_HD float larger(float a, float b) { return a > b ? a : b; }

// Centre and size, as fractions of the image.
struct Box {
    float x = 0, y = 0, width = 0, height = 0;

    DUSK_HD float left() const { return x - width / 2; }
    DUSK_HD float right() const { return x + width / 2; }
    DUSK_HD float top() const { return y - height / 2; }
    DUSK_HD float bottom() const { return y + height / 2; }
    DUSK_HD static Box from_edges(float left, float top, float right, float bottom) {
        return {(left + right) / 2, (top + bottom) / 2, right - left, bottom - top};
    }
};

struct Label {
    int class_id = 0;
    Box box;
};

struct Detection {
    int class_id = 0;
    float score = 0;
    Box box;
};

// Takes a box from fractions of the network's input to fractions of the image, undoing a letterbox.
struct BoxMapping {
    float offset_x = 0, offset_y = 0, scale_x = 1, scale_y = 1;

    DUSK_HD Box operator()(Box box) const {
        return {(box.x - offset_x) * scale_x, (box.y - offset_y) * scale_y, box.width * scale_x, box.height * scale_y};
    }
};

// Rounded by itself, never as part of a fused multiply-add, so that both devices break ties between boxes alike.
DUSK_HD float area_of(float width, float height) {
#ifdef __CUDA_ARCH__
    return __fmul_rn(width, height);
#else
    return width * height;
#endif
}

DUSK_HD float iou(Box a, Box b) {
    const float width = smaller(a.right(), b.right()) - larger(a.left(), b.left());
    const float height = smaller(a.bottom(), b.bottom()) - larger(a.top(), b.top());
    if (width <= 0 || height <= 0) return 0;
    const float shared = area_of(width, height);
    return shared / (area_of(a.width, a.height) + area_of(b.width, b.height) - shared);
}

struct Suppression {
    float threshold = 0.45F;          // 0 turns suppression off
    float distance_exponent = 0;      // of (centre distance / enclosing diagonal)^2; 0 means plain IoU
    int most_candidates = INT32_MAX;  // of a class in an image; only the best go on to suppression
};

DUSK_HD bool suppresses(Suppression rule, Box a, Box b) {
    const float overlap = iou(a, b);
    if (rule.threshold <= 0 || !(overlap > rule.threshold)) return false;
    if (rule.distance_exponent == 0) return true;
    const float width = larger(a.right(), b.right()) - smaller(a.left(), b.left());
    const float height = larger(a.bottom(), b.bottom()) - smaller(a.top(), b.top());
    const float distance = (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
    return overlap - powf(distance / (width * width + height * height), rule.distance_exponent) > rule.threshold;
}

}  // namespace dusknet
