// One function for each cfg section. It reads its keys, emits ops and returns the layer's output.
#pragma once
#include "layers/builder.h"

namespace dusknet::layers {

Value input(Section& section, Builder& net);
Value convolutional(Section& section, Builder& net);
Value shortcut(Section& section, Builder& net);
Value route(Section& section, Builder& net);
Value acw(Section& section, Builder& net);
Value scale_channels(Section& section, Builder& net);
Value upsample(Section& section, Builder& net);
Value maxpool(Section& section, Builder& net);
Value avgpool(Section& section, Builder& net);
Value dropout(Section& section, Builder& net);
Value l2norm(Section& section, Builder& net);
Value yolo(Section& section, Builder& net);
Value ssd(Section& section, Builder& net);
Value region(Section& section, Builder& net);
Value sam(Section& section, Builder& net);
Value local_avgpool(Section& section, Builder& net);
Value batchnorm(Section& section, Builder& net);
Value reorg(Section& section, Builder& net);
Value reorg3d(Section& section, Builder& net);
Value crop(Section& section, Builder& net);
Value connected(Section& section, Builder& net);
Value softmax(Section& section, Builder& net);
Value cost(Section& section, Builder& net);

// The input that [net] describes.
Value first_input(Section& section, Builder& net);
// The training keys of [net], and those that Darknet takes from the last detection layer.
void read_training(Section& section, Section& last_head, Builder& net);

// Channel by channel, as Darknet holds a map, with `extra` zeros at the end.
Value flatten(Builder& net, Value x, int extra = 0);
Nonlinearity read_activation(Section& section, Builder& net, Activation fallback = {});
int read_classes(Section& section);
// Reads `classes`, and checks the previous layer against the head.
Value emit_head(Section& section, Builder& net, op::Detect op);

// Limits that keep the arithmetic on sizes within an int.
constexpr int longest_side = 1 << 15, widest_window = 255;

}  // namespace dusknet::layers
