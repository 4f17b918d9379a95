#pragma once
#include <memory>

#include "plan/renderer.h"

namespace dusknet::cpu {

// Each world takes one thread.
std::unique_ptr<Renderer> make_renderer();

}  // namespace dusknet::cpu
