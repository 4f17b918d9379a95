// `-from OTHER.cfg OTHER.weights`: which of another network's layers go where.
#pragma once
#include "core/file.h"
#include "graph/model.h"
#include "transfer/account.h"

namespace dusknet {

struct Donor {
    Path cfg, weights;
};

// Copies the layers that share a name, and the others in order while their shapes agree. docs/transfer.md has the
// rules.
void copy_from(const Donor& donor, const Model& model, Weights& weights, Account& account);

}  // namespace dusknet
