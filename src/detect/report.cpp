#include "detect/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "io/depth_picture.h"
#include "io/json_text.h"
#include "math/pose.h"

namespace dusknet {
namespace {

ColourImage picture_of_second(const Frame& frame, Frame::Size size) {
    if (!frame.depth.empty()) return colourise_depth(frame.depth, size.width, size.height);
    if (!frame.disparity.empty()) return colourise_disparity(frame.disparity, size.width, size.height);
    return frame.image.empty() ? ColourImage() : show_intensities(frame.image, size.width, size.height);
}

}  // namespace

std::vector<Object> describe_objects(std::span<const Detection> detections, const FrameView& frame,
                                     std::span<const std::string> names) {
    std::vector<Object> objects;
    for (const Detection& detection : detections) {
        const std::string& name = names[detection.class_id];
        const bool is_box = std::isfinite(detection.box.right() + detection.box.bottom());  // exp() can overflow
        if (is_box && !name.starts_with("dont_show"))
            objects.push_back({detection, name, place_object(frame, detection.box)});
    }
    std::ranges::sort(objects, {}, [](const Object& object) {
        return std::tuple(object.detection.box.left(), -object.detection.score, object.detection.class_id);
    });
    return objects;
}

std::string printed_line(const Object& object, Frame::Size size, bool extended) {
    const Box& box = object.detection.box;
    std::string line = fmt::format("{}: {:.0f}%", object.name, 100 * object.detection.score);
    if (extended) {
        line += fmt::format("\t(left_x: {:4.0f}   top_y: {:4.0f}   width: {:4.0f}   height: {:4.0f})",
                            std::round(box.left() * size.width), std::round(box.top() * size.height),
                            std::round(box.width * size.width), std::round(box.height * size.height));
    }
    if (object.placement) line += fmt::format("\tdistance: {:.2f} m", object.placement->distance);
    if (object.placement && object.placement->position) {
        const auto [x, y, z] = *object.placement->position;
        line += fmt::format("   (x: {:.2f}   y: {:.2f}   z: {:.2f})", x, y, z);
    }
    return line;
}

std::string json_object(const Object& object) {
    const auto& [class_id, score, box] = object.detection;
    std::string text = fmt::format(
        R"({{"class_id":{}, "name":{}, "relative_coordinates":{{"center_x":{:f}, "center_y":{:f}, "width":{:f}, )"
        R"("height":{:f}}}, "confidence":{:f})",
        class_id, json_string(object.name), box.x, box.y, box.width, box.height, score);
    if (object.placement) text += fmt::format(R"(, "distance":{:.4f})", object.placement->distance);
    if (object.placement && object.placement->position) {
        const auto [x, y, z] = *object.placement->position;
        text += fmt::format(R"(, "position":{{"x":{:.4f}, "y":{:.4f}, "z":{:.4f}}})", x, y, z);
    }
    if (object.track_id > 0) text += fmt::format(R"(, "track_id":{})", object.track_id);
    if (const auto& velocity = object.velocity)
        text += fmt::format(R"(, "speed":{:.3f}, "velocity":{{"x":{:.3f}, "y":{:.3f}, "z":{:.3f}}})", length(*velocity),
                            velocity->x, velocity->y, velocity->z);
    return text + "}";
}

std::string json_record(int64_t frame_id, const std::string& filename, std::span<const Object> objects) {
    std::string text =
        fmt::format("{{\n \"frame_id\":{}, \n \"filename\":{}, \n \"objects\": [ \n", frame_id, json_string(filename));
    for (const Object& object : objects) text += (&object == objects.data() ? "  " : ", \n  ") + json_object(object);
    return text + "\n ] \n}";
}

ColourImage draw_frame(const Frame& frame, std::span<const CaptionedBox> boxes, PictureStyle style) {
    const Frame::Size size{style.zoom * frame.size().width, style.zoom * frame.size().height};
    ColourImage colour =
        style.zoom == 1 || frame.colour.empty() ? frame.colour : resized(frame.colour, size.width, size.height);
    ColourImage second = style.show_second || colour.empty() ? picture_of_second(frame, size) : ColourImage();
    for (ColourImage* picture : {&colour, &second}) (style.centres ? draw_centres : draw_boxes)(*picture, boxes);
    return second.empty() ? colour : colour.empty() ? second : side_by_side(colour, second);
}

ColourImage draw_objects(const Frame& frame, std::span<const Object> objects, bool show_second, bool centres) {
    std::vector<CaptionedBox> boxes;
    for (const auto& [detection, name, placement, track_id, velocity] : objects) {
        std::string caption = track_id > 0 ? fmt::format("{} #{}", name, track_id)
                                           : fmt::format("{} {:.0f}%", name, 100 * detection.score);
        if (placement) caption += fmt::format("  {:.1f} m", placement->distance);
        if (velocity) caption += fmt::format("  {:.1f} m/s", length(*velocity));
        boxes.push_back(
            {detection.box, track_id > 0 ? static_cast<int>(track_id % 1000) : detection.class_id, caption});
    }
    return draw_frame(frame, boxes, {show_second, centres});
}

}  // namespace dusknet
