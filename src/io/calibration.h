// Camera calibrations as KITTI, ROS, OpenCV, RealSense and Open3D save them. docs/cameras.md lists the forms.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "io/calibration_fields.h"
#include "math/lens.h"
#include "math/pose.h"

namespace dusknet {

struct CameraModel {
    Camera camera;
    Distortion distortion;
    int width = 0, height = 0;  // 0 when the file does not say
};

struct Calibration {
    struct Partner {
        CameraModel model;
        Pose pose;
    };

    std::string origin;
    CameraModel first;             // the colour camera, or the left one
    std::optional<Partner> depth;  // its pose takes its points into `first`
    std::optional<Partner> right;  // its pose takes points of `first` into it
    bool is_numbered = false;      // the file says only "1" and "2", so `right` might really be a depth camera
};

struct ImageFile {
    Path path;
    int width = 0, height = 0;
};

// Reads one file, or the two that share a stereo calibration. KITTI's describe several cameras and image sizes,
// among which the image chooses.
Calibration read_calibration(const std::vector<Path>& files, const ImageFile& image);

// An image's file in a folder that has one for each frame or each sequence.
Path calibration_in(const Path& folder, const Path& image);

// Whether the image lies in the folder of KITTI's grey left camera.
bool is_from_grey_camera(const Path& image);

// Whether the principal point is near enough to the image's middle for the camera to be meant for that size.
bool is_centred(const Camera& camera, const ImageFile& image);

// Fails if the camera was calibrated at another size, or, when that is not stated, if its centre shows it.
void check_size(const CameraModel& model, const std::string& origin, const ImageFile& image);

}  // namespace dusknet
