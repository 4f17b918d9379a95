#pragma once
#include <string>

#include "dataset/loader.h"

namespace dusknet {

// Loads `batches` batches from image `first` on, and saves each image as FOLDER/aug_N.jpg: its inputs side by side,
// as the network gets them, under its boxes. `names` has one for each class.
void save_training_images(Backend& backend, Loader& loader, int64_t first, int batches,
                          std::span<const NetworkInput> inputs, std::span<const std::string> names, const Path& folder);

}  // namespace dusknet
