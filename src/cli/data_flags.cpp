#include "cli/data_flags.h"

#include "io/image_file.h"

namespace dusknet::cli {
namespace {

namespace fs = std::filesystem;

bool has_calibration_extension(const Path& path) {
    const Path extension = path.extension();
    return extension == ".txt" || extension == ".yml" || extension == ".yaml" || extension == ".json";
}

// An input that is a folder stands for those of its files that `is_read` picks.
void protect(Section& flags, std::string_view flag, const Path& input, bool (*is_read)(const Path&)) {
    const auto output = flags.text(flag);
    std::error_code absent;
    if (!output || !fs::is_regular_file(*output, absent)) return;
    if (fs::equivalent(*output, input, absent) ||
        (is_read(*output) && fs::equivalent(fs::absolute(*output).parent_path(), input, absent)))
        flags.reject(flag, *output + " is one of the command's inputs; name another file");
}

}  // namespace

std::vector<Flag> frame_flags() {
    return {{"second", "KIND", "what the second file is: depth, disparity, right or image"},
            {"depth_scale", "N", "a depth file's units per metre: 1000 for millimetres, 5000 for TUM"},
            {"depth_format", "sunrgbd", "for SUN RGB-D's rotated bits"},
            {"camera", "FX,FY,CX,CY", "the colour camera, in pixels"},
            {"baseline", "METRES", "the distance between two stereo cameras"},
            {"calibration", "FILE", "a calibration (or LEFT,RIGHT, or a folder), instead of -camera and -baseline"},
            {"disparities", "N", "how many stereo disparities to search (128; 256 for images over 1400 wide)"},
            {"gravity", "X,Y,Z", "which way is down, for a fixed camera (right, down, forward)"},
            {"camera_height", "METRES", "a fixed camera's height above the floor"}};
}

std::vector<Flag> data_flags() {
    return std::vector<Flag>{
               {"classes", "N", "the number of classes"},
               {"names", "FILE", "the classes' names, one a line"},
               {"train", "LIST", "the samples to train on: a list file or a folder of images"},
               {"valid", "LIST", "the samples to measure on"},
               {"difficult", "LIST", "images whose labels are the boxes that mAP leaves out"},
               {"backup", "DIR", "where training saves its weights"},
               {"results", "DIR", "where `detector valid` writes (default: results)"},
               {"eval", "FORMAT", "what it writes: voc, coco or kitti (default: voc, or kitti for image_2)"},
               {"other_classes", "ignore", "leave out VOC's and COCO's boxes of classes that -names lacks"},
               {"missing_labels", "negative", "an image without a label file has no objects"}} +
           frame_flags();
}

std::vector<Flag> picture_flag() { return {{"picture", "FILE", "also save the map in colour, as .png or .jpg"}}; }

std::optional<Path> output_flag(Arguments& arguments, std::string_view name) {
    const auto path = arguments.flags.text(name);
    if (!path) return {};
    Section& flags = arguments.flags;
    for (const std::string& input : arguments.positional) protect(flags, name, input, has_image_extension);
    protect(flags, name, "/dev/stdin", has_image_extension);
    for (const Path& input : read_frame_settings(flags).calibration)
        protect(flags, name, input, has_calibration_extension);
    return *path;
}

Path required_output_flag(Arguments& arguments, std::string_view name) {
    output_flag(arguments, name);
    return arguments.flags.required_text(name);
}

void protect_data(Section& flags, const DataFile& data) {
    for (const std::string_view flag : {"out", "picture", "chart"}) {
        for (const auto& input : {std::optional(data.path), data.names, data.train, data.valid, data.difficult})
            if (input) protect(flags, flag, *input, has_image_extension);
        for (const Path& input : data.frames.calibration) protect(flags, flag, input, has_calibration_extension);
    }
}

}  // namespace dusknet::cli
