#pragma once
#include <cmath>
#include <cstdint>

#include "core/host_device.h"

namespace dusknet {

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

DUSK_HD float iou(Box a, Box b) {
    const float width = fminf(a.right(), b.right()) - fmaxf(a.left(), b.left());
    const float height = fminf(a.bottom(), b.bottom()) - fmaxf(a.top(), b.top());
    if (width <= 0 || height <= 0) return 0;
    return width * height / (a.width * a.height + b.width * b.height - width * height);
}

struct Suppression {
    float threshold = 0.45F;      // 0 turns suppression off
    float distance_exponent = 0;  // of (centre distance / enclosing diagonal)^2; 0 means plain IoU
};

DUSK_HD bool suppresses(Suppression rule, Box a, Box b) {
    const float overlap = iou(a, b);
    if (rule.threshold <= 0 || !(overlap > rule.threshold)) return false;
    if (rule.distance_exponent == 0) return true;
    const float width = fmaxf(a.right(), b.right()) - fminf(a.left(), b.left());
    const float height = fmaxf(a.bottom(), b.bottom()) - fminf(a.top(), b.top());
    const float distance = (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
    return overlap - powf(distance / (width * width + height * height), rule.distance_exponent) > rule.threshold;
}

}  // namespace dusknet
