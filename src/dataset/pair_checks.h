// Whether a sample's files are what their places say: a picture first, and a map or another view second.
#pragma once
#include "dataset/data_file.h"
#include "dataset/data_set.h"
#include "io/raster.h"

namespace dusknet {

// One file given twice is an error, unless its alpha channel holds the map, and so are files in the wrong order.
void check_pair(const Raster& first, const Raster& second, const SampleFiles& files, Second kind,
                const DepthUnits& units);

// One channel of more than 8 bits, which is named as depth or is as smooth as depth. A thermal picture may be too.
bool looks_like_depth(const Raster& raster, const Path& path);

}  // namespace dusknet
