#pragma once
#include "plan/plan.h"

namespace dusknet {

// After `steps` have run, the gradients from `first` up to `end` are complete.
struct Bucket {
    StepRange steps;
    int first, end;
};

// Cuts the forward and backward passes into a few ranges, so that ranks can sum the late layers' gradients while they
// compute the early ones'. Layers at the start that do not learn are in no bucket.
std::vector<Bucket> gradient_buckets(const Plan& plan);

}  // namespace dusknet
