// NumPy's .npy files.
#pragma once
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/file.h"

namespace dusknet {

struct NpyArray {
    std::vector<int64_t> shape;
    std::vector<float> values;  // in C order, whatever the file's
    bool is_integer = false;    // in the file
    int bits = 32;              // of one number in the file
};

// Integers and floats of any width, byte order and memory order. `origin` names the bytes in errors.
NpyArray parse_npy(std::string_view bytes, const std::string& origin);
NpyArray read_npy(const Path& path);

// As float32.
void write_npy(const Path& path, const NpyArray& array);

}  // namespace dusknet
