#include "dataset/cameras.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/error.h"
#include "cpu/stereo/matcher.h"
#include "dataset/registration.h"
#include "dataset/stereo_pair.h"

namespace dusknet {
namespace {

template <class T>
ImageFile file_of(const Path& path, const Image<T>& image) {
    return {path, image.width, image.height};
}

ImageFile first_file(const FrameView& frame, const SampleFiles& files) {
    return {files.first, frame.size().width, frame.size().height};
}

CameraModel sized_for(CameraModel model, const std::string& origin, const ImageFile& image) {
    check_size(model, origin, image);
    model.width = image.width;
    model.height = image.height;
    return model;
}

// OpenCV's T is in whatever unit measured the chessboard, so baseline= may say how long it is in metres.
void check_poses(Calibration& calibration, std::optional<float> baseline) {
    const std::string& origin = calibration.origin;
    for (const auto* partner : {&calibration.depth, &calibration.right})
        if (*partner && (*partner)->pose.rotation.z.z < 0.7F)
            fail("{}: R turns the cameras over 45 degrees apart, so they do not share a view", origin);
    if (calibration.depth)
        if (const float apart = length(calibration.depth->pose.translation); apart > 0.5F)
            fail("{}: T puts the depth camera {:.4g} m from the colour camera; write it in metres", origin, apart);
    if (!calibration.right) return;
    Vector3& translation = calibration.right->pose.translation;
    if (!(-translation.x > std::hypot(translation.y, translation.z)))
        fail(
            "{}: the second camera is not to the right of the first: T is ({:.4g}, {:.4g}, {:.4g}), and should be "
            "about (-baseline, 0, 0). Are left and right swapped? A depth camera is named K_depth, beside K_colour",
            origin, translation.x, translation.y, translation.z);
    if (baseline) translation = unit(translation) * *baseline;
    if (length(translation) > FrameSettings::longest_baseline)
        fail(
            "{}: T puts the cameras {:.4g} m apart; write it in metres, or add baseline= with their distance in metres",
            origin, length(translation));
}

// camera= states no size, so only its numbers can show that it is not this image's.
void check_typed_camera(const Camera& camera, const ImageFile& image) {
    const auto& [path, width, height] = image;
    // A tenth of the side is a view of 157 degrees, which no pinhole camera has.
    if (10 * camera.fx < float(width) || 10 * camera.fy < float(height))
        fail(
            "camera= is in pixels, but its focal lengths ({:g}, {:g}) are far too short for {}, which is {}x{}. If the "
            "numbers are fractions of the image, multiply fx and cx by its width, and fy and cy by its height",
            camera.fx, camera.fy, path.string(), width, height);
    if (!is_centred(camera, image))
        fail(
            "camera= seems to be for another image size: its centre ({:g}, {:g}), counted from the top left corner, "
            "suits about {:.0f}x{:.0f}, but {} is {}x{}; give fx,fy,cx,cy for that size. If the centre really lies "
            "there, as after a crop, give calibration= a .json file that states the size: "
            R"({{"width": {}, "height": {}, "fx": {}, "fy": {}, "cx": {}, "cy": {}}})",
            camera.cx, camera.cy, 2 * camera.cx + 1, 2 * camera.cy + 1, path.string(), width, height, width, height,
            camera.fx, camera.fy, camera.cx, camera.cy);
}

void check_proportions(const ImageFile& first, const ImageFile& map, bool has_depth) {
    // Sensors' modes are not exact multiples: 848x480 goes with 1280x720.
    const float expected_height = float(map.width) * float(first.height) / float(first.width);
    if (std::abs(float(map.height) - expected_height) <= 1 + 0.01F * expected_height) return;
    fail("{} is {}x{} and {} is {}x{}: with another aspect ratio they cannot show the same view. {}",
         first.path.string(), first.width, first.height, map.path.string(), map.width, map.height,
         has_depth ? "Give calibration= a file with both cameras and the R and T between them, or save depth aligned "
                     "to colour"
                   : "Save the second aligned to the first");
}

}  // namespace

// What is known for the images of one size and calibration file. The tables are made when they are first needed.
struct Cameras::Setup {
    std::tuple<std::vector<Path>, int, int, bool> key;
    std::optional<Calibration> calibration;

    std::mutex mutex;
    std::shared_ptr<const DepthRegistration> registration;
    std::pair<int, int> registered_size;
    std::optional<Rectification> rectification;

    std::shared_ptr<const DepthRegistration> registration_for(const ImageFile& colour, const ImageFile& depth) {
        const auto& [model, pose] = *calibration->depth;
        const std::lock_guard lock(mutex);
        if (const std::pair size(depth.width, depth.height); !registration || registered_size != size) {
            registration =
                std::make_shared<DepthRegistration>(sized_for(model, calibration->origin, depth),
                                                    sized_for(calibration->first, calibration->origin, colour), pose);
            registered_size = size;
        }
        return registration;
    }

    const Rectification* rectification_for(const ImageFile& left_file, const ImageFile& right_file) {
        if (!calibration) return nullptr;
        const CameraModel left = sized_for(calibration->first, calibration->origin, left_file);
        if (!calibration->right) {
            if (left.distortion == Distortion{}) return nullptr;
            fail(
                "{}: has one camera with a distorting lens, and a raw stereo pair needs both. Name both files, as "
                "calibration=left.yaml,right.yaml; for rectified images give camera= and baseline=",
                calibration->origin);
        }
        const CameraModel right = sized_for(calibration->right->model, calibration->origin, right_file);
        if (!Rectification::is_needed(left, right, calibration->right->pose)) return nullptr;
        const std::lock_guard lock(mutex);
        if (!rectification) rectification.emplace(left, right, calibration->right->pose);
        return &*rectification;
    }
};

Cameras::Cameras(FrameSettings settings, std::shared_ptr<StereoMatcher> matcher)
    : settings_(std::move(settings)), matcher_(std::move(matcher)) {
    if (settings_.rig.camera && !settings_.calibration.empty())
        fail("camera= and calibration= both describe the camera; keep one of them");
    if (!matcher_) matcher_ = cpu::make_stereo_matcher();
}

std::shared_ptr<Cameras::Setup> Cameras::setup_for(const ImageFile& image) const {
    std::vector<Path> files = settings_.calibration;
    for (Path& file : files)
        if (std::filesystem::is_directory(file)) file = calibration_in(file, image.path);
    const std::tuple key(files, image.width, image.height, is_from_grey_camera(image.path));
    const std::lock_guard lock(mutex_);
    if (last_ && last_->key == key) return last_;
    auto setup = std::make_shared<Setup>();
    setup->key = key;
    if (!files.empty()) {
        setup->calibration = read_calibration(files, image);
        check_poses(*setup->calibration, settings_.baseline);
    }
    return last_ = setup;
}

void check_same_view(const FrameView& frame, const SampleFiles& files) {
    for (const PixelView* map : {&frame.depth, &frame.disparity, &frame.image})
        if (!map->empty())
            check_proportions(first_file(frame, files), {files.second, map->width, map->height}, map == &frame.depth);
}

void Cameras::align(Frame& frame, const SampleFiles& files) const {
    const Alignment alignment = alignment_of(frame, files);
    frame.rig = alignment.rig;
    if (alignment.registers_depth) frame.depth = register_depth(frame.depth, files.second, first_file(frame, files));
    check_same_view(frame, files);
}

Cameras::Alignment Cameras::alignment_of(const FrameView& frame, const SampleFiles& files) const {
    const ImageFile first = first_file(frame, files);
    const auto setup = setup_for(first);
    Alignment alignment{settings_.rig};
    if (const auto& calibration = setup->calibration) {
        const bool has_depth = !frame.depth.empty(),
                   is_depth_alone = has_depth && frame.colour.empty() && frame.image.empty();
        const CameraModel& model =
            calibration->depth && is_depth_alone ? calibration->depth->model : calibration->first;
        check_size(model, calibration->origin, first);
        alignment.rig.camera = model.camera;
        alignment.rig.distortion = model.distortion;
        if (has_depth && calibration->is_numbered)
            fail(
                "{}: does not say whether camera 2 recorded the depth. If so, name the cameras K_colour and K_depth; "
                "if the depth is aligned to camera 1, name them K_left and K_right",
                calibration->origin);
        alignment.registers_depth = has_depth && calibration->depth && !files.second.empty();
    } else if (settings_.rig.camera) {
        check_typed_camera(*settings_.rig.camera, first);
    }
    return alignment;
}

DepthMap Cameras::register_depth(const DepthMap& depth, const Path& path, std::optional<ImageFile> colour) const {
    const auto setup = setup_for(colour.value_or(file_of(path, depth)));
    const Calibration& calibration = setup->calibration.value();
    if (!calibration.depth)
        fail("{}: has no depth camera; registration needs K_colour, K_depth, and the R and T from depth to colour",
             calibration.origin);
    const CameraModel& model = calibration.first;
    if (!colour && model.width > 0) colour = {path, model.width, model.height};
    if (!colour)
        colour = file_of("the colour image, which is taken to be like the depth map unless you name it,", depth);
    return setup->registration_for(*colour, file_of(path, depth))->apply(depth);
}

Image<float> Cameras::match(const ColourImage& left, const ColourImage& right, const SampleFiles& files) const {
    const ImageFile first = file_of(files.first, left);
    const auto setup = setup_for(first);
    return find_disparity({left, right, files}, setup->rectification_for(first, file_of(files.second, right)),
                          *matcher_, settings_.disparities.value_or(default_disparities(left.width)));
}

bool Cameras::convert(Frame& frame, const SampleFiles& files) const { return convert(frame, first_file(frame, files)); }

bool Cameras::convert(Frame& frame, const ImageFile& first) const {
    const auto setup = setup_for(first);
    std::optional<float> baseline = settings_.baseline;
    if (setup->calibration && setup->calibration->right) baseline = length(setup->calibration->right->pose.translation);
    if (!baseline || !frame.rig.camera) return false;

    const bool to_depth = frame.depth.empty();
    Image<float>& map = to_depth ? frame.depth = frame.disparity : frame.disparity = frame.depth;
    // depth * disparity = fx * baseline, with fx in the map's own pixels. Under half a pixel is too far to measure.
    const float product = frame.rig.camera->fx * float(map.width) / float(first.width) * *baseline;
    const float least = to_depth ? 0.5F : 1e-3F;
    for (float& value : map.pixels) value = value < least ? no_reading : product / value;
    return true;
}

}  // namespace dusknet
