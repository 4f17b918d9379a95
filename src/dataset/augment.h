// The random choices of training: which sample comes next, and how it is placed and varied.
#pragma once
#include <vector>

#include "core/random.h"
#include "graph/augmentation.h"
#include "plan/pixels/piece.h"

namespace dusknet {

// Where `index` goes in a shuffle of 0..count-1. It keeps no table, so any image of any epoch is found at once.
int64_t shuffled(Random key, int64_t index, int64_t count);

// The samples in one training image: its own, and three more if it is a mosaic.
std::vector<int> draw_samples(const Augmentation& augmentation, Random random, int own, int sample_count);

// One rectangle, or the four of a mosaic, that tile an image.
std::vector<pixels::Rect> draw_areas(Random random, int count, Shape input);

struct AugmentedSample {
    pixels::Piece piece;
    std::vector<Label> labels;  // in fractions of the input
};

AugmentedSample augment(const Augmentation& augmentation, Random random, const pixels::PreparedFrame& frame,
                        std::span<const Label> labels, int image, pixels::Rect area, Shape input);

// The size of a frame whose tight crops still have a pixel for each of the input's.
Frame::Size useful_detail(const Augmentation& augmentation, Frame::Size input);

// The source that one training image goes without, if any. A network with one source always keeps it.
std::optional<Source> draw_dropped(const Augmentation& augmentation, Random random,
                                   std::span<const NetworkInput> inputs);

}  // namespace dusknet
