#pragma once
#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/host_device.h"
#include "cpu/multiply.h"
#include "cpu/region.h"

namespace dusknet::cpu {

// The output channels that one Product makes.
struct Panel {
    int first, columns;
    int width;          // the columns, rounded up to whole vectors
    int widths_before;  // of all earlier panels
    int first_input;
};

// A convolution's output channels, cut into panels. Only a depthwise panel spans several groups.
struct Panels {
    bool depthwise;
    int inputs;  // the channels that one output reads
    int total_width = 0;
    std::vector<Panel> list;

    Panels(int in_channels, int out_channels, int groups)
        : depthwise(groups > 1 && groups == in_channels && groups == out_channels), inputs(in_channels / groups) {
        const VectorUnit unit = vector_unit();
        const int outputs = depthwise ? out_channels : out_channels / groups;
        const int vectors = divide_up(outputs, unit.lanes);
        const int count = depthwise ? vectors : divide_up(outputs, unit.panel);
        for (int group = 0; group < out_channels / outputs; ++group)
            for (int i = 0, first = 0; i < count; ++i) {
                const int width = (vectors / count + (i < vectors % count ? 1 : 0)) * unit.lanes;
                list.push_back({group * outputs + first, std::min(width, outputs - first), width, total_width,
                                depthwise ? first : group * inputs});
                first += width;
                total_width += width;
            }
    }

    int count() const { return static_cast<int>(list.size()); }
    Region region(int64_t first_pixel, int pixels, int first_panel, int end_panel) const {
        const int first = list[first_panel].first;
        return {first_pixel, pixels, first, list[end_panel - 1].first + list[end_panel - 1].columns - first};
    }
    // Rows x columns in registers, for people to read.
    std::string tile() const { return std::to_string(tile_rows(list[0].width)) + "x" + std::to_string(list[0].width); }
};

}  // namespace dusknet::cpu
