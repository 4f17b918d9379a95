// The one register-blocked loop under every convolution and both of its gradients.
#pragma once
#include <cstdint>

namespace dusknet::cpu {

class Lookahead;

struct VectorUnit {
    const char* name;
    int lanes;
    int panel;  // the most columns in one Product
};

VectorUnit vector_unit();

// c[m][n] = rectify(sum over k of a[rows[m] + steps[k]] * b[k][n] + c[m][n] + bias[n]) + residual[m][n].
// The two tables of offsets gather any window, so no im2col matrix exists.
struct Product {
    const float* a = nullptr;
    const int *rows = nullptr, *steps = nullptr;
    int row_count = 0, depth = 0;
    bool depthwise = false;  // column n reads a[... + n]; one vector wide, and all of that vector is read

    const float* b = nullptr;  // [depth][columns, rounded up to whole vectors]
    int columns = 0;

    float* c = nullptr;
    const int* pixels = nullptr;  // row m of c and of the residual starts at pixels[m] * pitch
    int64_t pitch = 0;
    bool accumulates = false;  // otherwise c is only written

    const float* bias = nullptr;
    float slope = 1;
    const float* residual = nullptr;
    int64_t residual_pitch = 0;

    const float* upcoming = nullptr;  // what the caller reads next, fetched bit by bit behind the arithmetic
    int64_t upcoming_count = 0;
    Lookahead* lookahead = nullptr;  // likewise, for what it needs after many products
};

void multiply(const Product& product);

// The most rows that are in registers at once.
int tile_rows(int columns);

}  // namespace dusknet::cpu
