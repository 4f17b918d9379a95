// A graph at one batch size as a flat list of steps over one arena.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "plan/backend.h"

namespace dusknet {

enum class Storage : uint8_t {
    // Flat arrays with one place for each parameter value. They outlive plans; buffer i of every plan is array i.
    parameters,
    gradients,
    velocity,
    energy,
    average,
    // In the arena.
    scratch,  // shares its bytes with buffers that are not in use at the same time
    kept,     // starts as zeros, and is the caller's to write and read between runs
};

constexpr int flat_array_count = static_cast<int>(Storage::scratch);

struct Buffer {
    View whole;
    Storage storage;
    std::optional<size_t> offset_bytes;  // in the arena, if anything uses it

    size_t bytes() const { return whole.shape.pixels() * whole.pitch * size_of(whole.type); }
};

struct Learning {
    Optimiser optimiser;
    int truth_capacity = 1;         // boxes an image
    int paused_layers = 0;          // the first layers get no gradient, but still follow the batches' statistics
    bool holds_to_anchors = false;  // as [region] does with its boxes for the first 12,800 images
};

struct PlanOptions {
    int batch = 1;
    Type type = Type::f32;
    int channel_alignment = 1, lanes = 1;
    Fusions fusions;
    std::optional<Learning> learning;
    bool every_head = false;  // in inference too, though only the last group gives detections
};

// What suits a back end.
PlanOptions plan_options(const Traits& traits, int batch, const std::optional<Learning>& learning = {});

struct Plan {
    std::vector<Buffer> buffers;
    std::vector<Step> steps;  // in training, the last is the Update
    size_t arena_bytes = 0;

    std::vector<View> inputs, outputs;
    std::vector<int> heads;  // the node that takes each output, if the graph detects
    // Training only.
    View controls, truths;  // a classifier reads only the class of each image's first truth
    View report;            // f32: the gradient's norm, then each loss
    View output_gradient;   // stands in for the loss when the graph neither detects nor classifies

    View add_buffer(Shape shape, Type type, int alignment, Storage storage = Storage::scratch);
    StepRange all() const { return {0, static_cast<int>(steps.size())}; }
};

Plan make_plan(const Graph& graph, const PlanOptions& options);

// One line for each step, with its operands.
std::string to_string(const Plan& plan);

}  // namespace dusknet
