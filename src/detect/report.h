// A frame's detections as Darknet's printed lines, as its JSON, and as a picture.
#pragma once
#include <span>
#include <string>
#include <vector>

#include "detect/position.h"
#include "io/drawing.h"

namespace dusknet {

struct Object {
    Detection detection;
    std::string name;
    std::optional<Placement> placement;
    int64_t track_id = 0;             // in a video, from 1
    std::optional<Vector3> velocity;  // metres a second, in the camera's frame
};

// From left to right, as Darknet prints them, and without the classes whose names start with dont_show.
std::vector<Object> describe_objects(std::span<const Detection> detections, const FrameView& frame,
                                     std::span<const std::string> names);

// `extended` adds the box in pixels, as -ext_output does.
std::string printed_line(const Object& object, Frame::Size size, bool extended);

std::string json_object(const Object& object);

// One element of the JSON array.
std::string json_record(int64_t frame_id, const std::string& filename, std::span<const Object> objects);

struct PictureStyle {
    bool show_second =
        false;             // the depth, disparity or thermal image stands beside the colour one, with the same boxes
    bool centres = false;  // a dot for each box
    int zoom = 1;
};

ColourImage draw_frame(const Frame& frame, std::span<const CaptionedBox> boxes, PictureStyle style);
ColourImage draw_objects(const Frame& frame, std::span<const Object> objects, bool show_second, bool centres = false);

}  // namespace dusknet
