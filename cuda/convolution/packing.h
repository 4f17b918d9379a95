// The 16-bit copy of a convolution's kernel, which all three passes read as [filter][tap][channel].
#pragma once
#include "plan/backend.h"

namespace dusknet::cuda {

struct Queue;

// Groups are multiplied in bundles: as few groups as fill a tile's width and start on 16 bytes. Inside a bundle the
// kernel is block-diagonal. A convolution without groups is one bundle.
struct KernelLayout {
    int taps = 0;
    int group_channels = 0, group_filters = 0;
    int merged = 1;  // groups in a bundle
    int bundles = 1;

    KernelLayout() = default;
    KernelLayout(int all_channels, int all_filters, int groups, const Window& window)
        : taps(window.taps()), group_channels(all_channels / groups), group_filters(all_filters / groups) {
        while (merged < groups && (groups % merged != 0 || channels() % 8 != 0 || filters() % 8 != 0 || filters() < 32))
            ++merged;
        bundles = groups / merged;
    }

    // Of one bundle.
    DUSK_HD int channels() const { return merged * group_channels; }
    DUSK_HD int filters() const { return merged * group_filters; }
    DUSK_HD int pitch() const { return round_up(channels(), 8); }  // from tap to tap

    DUSK_HD int master_count() const { return bundles * filters() * taps * group_channels; }
    DUSK_HD int packed_count() const { return bundles * filters() * taps * pitch(); }
    DUSK_HD bool is_as_master() const { return pitch() == group_channels; }

    // Where value i of the f32 kernel goes.
    DUSK_HD int packed_index(int i) const {
        if (is_as_master()) return i;
        const int row = i / group_channels, group = row / taps / group_filters;
        return row * pitch() + group % merged * group_channels + i % group_channels;
    }
};

struct PackedKernel {
    const float* master = nullptr;
    Memory memory;
    KernelLayout layout;
    Type type = Type::f16;
};

void pack(Queue& queue, const PackedKernel& kernel);

// One copy of a pointwise kernel for each image, with its channels scaled by the image's gate.
const uint16_t* gate_kernel(Queue& queue, const PackedKernel& kernel, const View& gate);

// Adds `parts` gradients, which lie one after another in the packed layout, to the master's.
void add_kernel_gradients(Queue& queue, const float* partials, int parts, const KernelLayout& layout, float* dkernel);

}  // namespace dusknet::cuda
