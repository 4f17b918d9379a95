// Random weights and batches that cost what real ones do, for benchmarks and tests.
#pragma once
#include "plan/executor.h"

namespace dusknet {

// Seeded weights whose running statistics match their activations, so that no layer vanishes or overflows.
Weights calibrated_weights(const Graph& graph, uint64_t seed);

// Inputs between 0 and 1 and, for a training plan, boxes for every image and controls for a small step.
void feed_random_batch(Executor& executor, int classes, uint64_t seed);

}  // namespace dusknet
