#include "cli/detector_job.h"

#include "cli/data_flags.h"
#include "cli/device.h"
#include "core/error.h"
#include "io/image_file.h"

namespace dusknet::cli {

std::vector<Flag> detector_flags() {
    return std::vector<Flag>{
               {"thresh", "T", "keep scores above this (default: 0.25; in valid, 0.005; in recall, 0.001)"},
               {"nms", "T",
                "drop a box that overlaps a better one by more (default: 0.45; for VOC files and COCO, 0.6)"},
               {"letter_box", "", "keep the image's shape and pad it, instead of stretching it"},
               {"blank", "colour|depth",
                "hide one stream from the network: colour is black, or depth has no readings"}} +
           data_flags() + device_flags();
}

DetectorJob::DetectorJob(Arguments& arguments, FrameReader::Distances distances, void (Model::*require_kind)() const)
    : LoadedModel(open_device(arguments.flags),
                  {arguments.positional[0], arguments.positional[1], arguments.positional[2]}, arguments.flags,
                  distances, require_kind) {
    protect_data(arguments.flags, data);
}

std::unique_ptr<AtomicFile> open_out_flag(Arguments& arguments) {
    const auto path = output_flag(arguments, "out");
    if (path && has_image_extension(*path))
        fail("-out: {} is a picture's name, but -out saves JSON; test draws with -picture, and map with -chart",
             path->string());
    return path ? std::make_unique<AtomicFile>(*path) : nullptr;
}

}  // namespace dusknet::cli
