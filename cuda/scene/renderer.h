#pragma once
#include <memory>

#include "plan/renderer.h"

namespace dusknet::cuda {

std::unique_ptr<Renderer> make_renderer(int device_index);

}  // namespace dusknet::cuda
