// timm's ImageNet backbones, VGG-16 and Darknet-53, as the start of a network.
#pragma once
#include "core/file.h"
#include "graph/model.h"
#include "transfer/account.h"

namespace dusknet {

// Tells the backbone by its tensors' names, checks that the cfg fits it, and copies it. Gives the backbone's name.
std::string import_timm(const Path& safetensors, const Model& model, Weights& weights, Account& account);

}  // namespace dusknet
