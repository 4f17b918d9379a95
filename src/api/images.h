// Between the C interface's images and the engine's.
#pragma once
#include "api/dusknet.h"
#include "dataset/memory_frames.h"

namespace dusknet::api {

// Empty for an image of all zeros. Each failure names the argument.
PixelView checked_view(const dusknet_image& image, const char* name);
Capture checked_capture(const dusknet_frame& frame);

// The pixels move into the result, which is for dusknet_free_image().
dusknet_image* image_for_caller(ColourImage image);
dusknet_image* image_for_caller(Image<float> image);

}  // namespace dusknet::api
