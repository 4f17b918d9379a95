// A .data file: Darknet's keys, and ours about the camera. docs/data.md describes them.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "cfg/section.h"
#include "io/depth_file.h"
#include "plan/frame.h"

namespace dusknet {

// What a sample's second file is.
enum class Second : uint8_t { depth, disparity, right, image };
std::string_view name_of(Second second);

// How a sample's files become a Frame.
struct FrameSettings {
    static constexpr float longest_baseline = 5;  // more than this is surely centimetres or millimetres

    std::optional<Second> second;  // absent: whatever the network reads
    DepthUnits depth_units;
    Rig rig;
    std::optional<float> baseline;  // metres
    std::vector<Path> calibration;  // a file, the two files of a stereo pair, or a folder with a file a frame
    std::optional<int> disparities;
};

struct DataFile {
    Path path;
    std::optional<int> classes;
    std::optional<Path> names, train, valid;
    std::optional<Path> difficult;  // line by line with `valid`: images whose labels `map` neither needs nor punishes
    std::optional<Path> labels;     // a classifier's: the word that each class has in its images' paths
    int top = 1;
    Path backup;
    bool missing_labels_are_negatives = false;
    bool ignores_other_classes = false;  // in labels that go by name
    FrameSettings frames;
    Path results;                     // the folder that `detector valid` writes in
    std::optional<std::string> eval;  // and its format, which only that command checks
};

// Keys among `flags` replace the file's. With an empty path, they are all there is.
DataFile read_data_file(const Path& path, Section flags = {"", ""});

// For commands that take the keys as flags alone.
FrameSettings read_frame_settings(Section& keys);

// One name for each of the cfg's classes; without names=, the classes' numbers. Without a cfg, the .data file
// decides how many there are.
std::vector<std::string> read_class_names(const DataFile& data, std::optional<int> cfg_classes = {});

// Looks from the working directory, as Darknet does, and then from `folder`. If it is in neither, gives it as typed.
Path locate(const Path& typed, const Path& folder);

// Tells the user, and returns true, if both places have a file of that name.
bool warn_if_ambiguous(const Path& typed, const Path& folder);

}  // namespace dusknet
