// Frames of known geometry, and network inputs to encode them into.
#pragma once
#include <memory>
#include <vector>

#include "core/image.h"
#include "dataset/data_set.h"
#include "plan/backend.h"

namespace dusknet::test {

// A floor 1.5 m below a camera that looks 20 degrees down, a wall 5 m ahead, and a red board 2 m along the axis.
struct Room {
    static constexpr float camera_height = 1.5F, board_metres = 2;
    static constexpr float board_disparity = 0.02F;  // in rooms(), as a share of the width
    static constexpr Vector3 gravity{0, 0.9396926F, 0.3420201F};
    static constexpr Box board{0.3F, 0.4F, 0.2F, 0.4F};

    static Frame frame(int width, int height);
};

// Takes the readings out of a rectangle of pixels.
void erase(DepthMap& depth, int left, int top, int width, int height);

// `count` rooms, each with a hole of its own, and with the sample's number as the board's class.
DataSet rooms(int count, int width, int height);

// A batch of inputs and truths in a back end's memory, full of NaN until something writes them.
class Batch {
public:
    Batch(Backend& backend, const std::vector<InputSpec>& specs, int count, int width, int height,
          Type type = Type::f32);

    std::vector<NetworkInput> inputs;
    View truths;

    Image<float> image(int input, int index = 0) const;
    std::vector<Label> labels(int index) const;

private:
    View allocate(Shape shape, int pitch, Type type);

    Backend& backend_;
    std::vector<Memory> memory_;
};

// One frame through a back end's encoder.
Image<float> encoded(Backend& backend, const Frame& frame, InputSpec spec, int width, int height,
                     Fit fit = Fit::stretch);

// The share of values that differ by more than the tolerance, or are not numbers.
double share_differing(const Image<float>& a, const Image<float>& b, float tolerance);

}  // namespace dusknet::test
