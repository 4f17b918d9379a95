#include "io/calibration.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/error.h"
#include "core/text.h"

namespace dusknet {
namespace {

using Field = CalibrationField;
using Names = std::initializer_list<std::string_view>;

constexpr float shortest_focal_length = 1e-3F;  // lengths are divided by it

// A 3x3 matrix, or the left of a 3x4 projection. Open3D stores its columns, which the places of the zeros reveal.
Camera camera_of(const Field& field, size_t columns) {
    const auto m = field.numbers(3 * columns);
    const bool by_columns = columns == 3 && m[2] == 0 && m[5] == 0;
    const auto at = [&](int row, int column) { return by_columns ? m[column * 3 + row] : m[row * columns + column]; };
    const Camera camera{at(0, 0), at(1, 1), at(0, 2), at(1, 2)};
    if (std::min(camera.fx, camera.fy) < shortest_focal_length || std::abs(at(0, 1)) > 0.01F * camera.fx ||
        at(1, 0) != 0 || at(2, 0) != 0 || at(2, 1) != 0 || at(2, 2) != 1)
        field.reject("is not a camera matrix, whose rows are fx 0 cx, 0 fy cy and 0 0 1 with fx and fy above 0");
    return camera;
}

// How far left of the rectified origin a projection's camera lies, in metres.
float shift_of(const Field& projection) {
    const auto p = projection.numbers(12);
    return (p[3] - p[2] * p[11]) / camera_of(projection, 4).fx;
}

Distortion distortion_of(const Field& field) {
    auto k = field.numbers();
    if (!k.empty() && (k.size() < 4 || k.size() == 6 || k.size() == 7 || k.size() > 14))
        field.reject(fmt::format("has {} numbers and needs 4, 5 or 8: k1 k2 p1 p2 k3 k4 k5 k6", k.size()));
    k.resize(14);
    if (std::any_of(k.begin() + 8, k.end(), [](float value) { return value != 0; }))
        field.reject("has thin-prism or tilt terms, which are not supported; calibrate without them");
    return {k[0], k[1], k[2], k[3], k[4], k[5], k[6], k[7]};
}

Rotation rotation_of(const Field& field) {
    const auto m = field.numbers(9);
    const Rotation rotation{{m[0], m[1], m[2]}, {m[3], m[4], m[5]}, {m[6], m[7], m[8]}};
    if (!((rotation * rotation.inverse()).turn() < 0.01F) || dot(cross(rotation.x, rotation.y), rotation.z) < 0)
        field.reject("is not a rotation matrix");
    return rotation;
}

Vector3 vector_of(const Field& field) {
    const auto values = field.numbers(3);
    return {values[0], values[1], values[2]};
}

int side_of(const Field& field, float value) {
    if (value < 1 || value > 32768 || value != std::trunc(value)) field.reject("is not an image size in pixels");
    return static_cast<int>(value);
}

void set_size(CameraModel& model, const Field& field) {
    const auto sides = field.numbers(2);
    model.width = side_of(field, sides[0]);
    model.height = side_of(field, sides[1]);
}

Calibration rectified_pair(const std::string& origin, CameraModel left, Camera right, float baseline) {
    return {origin, left, {}, {{{right, {}, left.width, left.height}, {{}, {-baseline, 0, 0}}}}};
}

// The object, tracking and odometry sets have P0 to P3. The raw drives also have the cameras before rectification.
Calibration read_kitti(const CalibrationFields& file, const ImageFile& image) {
    const int left = is_from_grey_camera(image.path) ? 0 : 2, right = left + 1;
    const auto field = [&](std::string_view name, int camera) -> const Field& {
        return file.require(fmt::format("{}{}", name, camera));
    };
    const bool is_raw = file.find("prect00") != nullptr || file.find("prect02") != nullptr;
    const auto is_image_size = [&](const Field* size) {
        return size != nullptr && size->numbers(2) == std::vector<float>{float(image.width), float(image.height)};
    };
    if (!is_image_size(file.find(fmt::format("s0{}", left)))) {
        const Field &first = field(is_raw ? "P_rect_0" : "P", left), &second = field(is_raw ? "P_rect_0" : "P", right);
        CameraModel model{camera_of(first, 4)};
        if (const Field* size = file.find(fmt::format("srect0{}", left))) set_size(model, *size);
        return rectified_pair(file.origin, model, camera_of(second, 4), shift_of(first) - shift_of(second));
    }
    const auto model = [&](int camera) {
        return CameraModel{camera_of(field("K_0", camera), 3), distortion_of(field("D_0", camera)), image.width,
                           image.height};
    };
    const Rotation rotation = rotation_of(field("R_0", right)) * rotation_of(field("R_0", left)).inverse();
    const Vector3 translation = vector_of(field("T_0", right)) - rotation * vector_of(field("T_0", left));
    return {file.origin, model(left), {}, {{model(right), {rotation, translation}}}};
}

// OpenCV leaves the names to its users, so each part is looked for under the usual ones, with the camera's role
// before or after: K_depth, depth.intrinsics.fx, cameraMatrix1.
class NamedCameras {
public:
    explicit NamedCameras(const CalibrationFields& file) : file_(file) {}

    Calibration read() {
        Calibration calibration{file_.origin};
        const Names colour = {"colour", "color", "rgb"}, depth = {"depth", "ir"};
        const Names left = {"left", "l", "1"}, right = {"right", "r", "2"};
        if (has(colour) && has(depth)) {
            calibration.first = model(colour, true);
            calibration.depth = {model(depth, false), pose({"depthtocolour", "depthtocolor", "depthtorgb"}, depth)};
        } else if (has(left) && has(right)) {
            calibration.first = model(left, true);
            calibration.right = {model(right, true), pose({"lefttoright"}, right)};
            calibration.is_numbered = has({"2"});
        } else if (has(colour) || has({""})) {
            if (has(depth) || has(right))
                fail("{}: has a second camera, so name the first one too, as K_colour or K_left", file_.origin);
            calibration.first = has(colour) ? model(colour, true) : model({""}, true);
        } else if (has(depth) || has(left) || has(right)) {
            fail("{}: has only one of two cameras; it needs K_colour with K_depth, or K_left with K_right",
                 file_.origin);
        } else {
            fail(
                "{}: has no camera: no camera_matrix, K, intrinsic_matrix, fx or KITTI's P2; docs/cameras.md shows "
                "the forms that are read",
                file_.origin);
        }
        reject_unread_lenses();
        return calibration;
    }

    // What ROS adds for a camera of a stereo pair.
    const Field* rectification() { return find({"rectificationmatrix", "r"}, {""}); }
    const Field* projection() { return find({"projectionmatrix", "p"}, {""}); }

private:
    const Field* find(Names parts, Names roles) {
        for (const std::string_view role : roles)
            for (const std::string_view part : parts)
                for (const char* form : {"{0}{1}", "{1}{0}", "{1}intrinsic{0}", "{1}intrinsics{0}", "{1}camera{0}"}) {
                    const Field* field = file_.find(fmt::format(fmt::runtime(form), part, role));
                    const bool is_coefficient = part == "k" && field != nullptr && field->words.size() == 1;  // k1
                    if (field == nullptr || is_coefficient) continue;
                    read_.insert(field);
                    return field;
                }
        return nullptr;
    }

    float number(Names parts, Names roles, std::optional<float> fallback = {}) {
        const Field* field = find(parts, roles);
        if (field == nullptr && !fallback) fail("{}: has fx but no {}", file_.origin, *parts.begin());
        return field != nullptr ? field->numbers(1)[0] : *fallback;
    }

    const Field* matrix(Names roles) {
        return find({"k", "m", "mtx", "cameramatrix", "intrinsicmatrix", "intrinsics", "intrinsic"}, roles);
    }

    bool has(Names roles) { return matrix(roles) != nullptr || find({"fx"}, roles) != nullptr; }

    CameraModel model(Names roles, bool has_common_size) {
        CameraModel model{.distortion = distortion(roles)};
        if (const Field* field = matrix(roles)) {
            model.camera = camera_of(*field, 3);
        } else {
            model.camera = {number({"fx"}, roles), number({"fy"}, roles), number({"cx", "ppx"}, roles),
                            number({"cy", "ppy"}, roles)};
            if (std::min(model.camera.fx, model.camera.fy) < shortest_focal_length)
                fail("{}: fx and fy must be above 0", file_.origin);
        }
        if (!read_size(model, roles) && has_common_size) read_size(model, {""});
        return model;
    }

    bool read_size(CameraModel& model, Names roles) {
        const Field *width = find({"imagewidth", "width"}, roles), *height = find({"imageheight", "height"}, roles);
        if (width != nullptr && height != nullptr) {
            model.width = side_of(*width, width->numbers(1)[0]);
            model.height = side_of(*height, height->numbers(1)[0]);
        } else if (const Field* size = find({"imagesize", "size"}, roles); size != nullptr && size->words.size() == 2) {
            set_size(model, *size);
        }
        return model.width > 0;
    }

    Distortion distortion(Names roles) {
        for (const Field* name : {find({"distortionmodel", "model"}, roles), find({"distortionmodel"}, {""}),
                                  find({"fisheyemodel"}, {""})}) {
            if (name == nullptr || name->words.empty()) continue;
            const std::string kind = calibration_key(name->words[0]);
            const bool is_set = name->key == "fisheyemodel" && (kind == "1" || kind == "true");
            const auto names = [&](const char* word) { return kind.find(word) != std::string::npos; };
            if (is_set || names("fisheye") || names("equidistant") || names("kannala") || names("ftheta"))
                name->reject("is a fisheye model, which is not supported; undistort the images and give their camera=");
        }
        if (const Field* field =
                find({"d", "dist", "distcoeffs", "distortion", "distortioncoefficients", "coeffs"}, roles))
            return distortion_of(*field);
        const auto term = [&](std::string_view name) { return number({name}, roles, 0); };
        if (find({"k1"}, roles) == nullptr) return {};
        return {term("k1"), term("k2"), term("p1"), term("p2"), term("k3"), term("k4"), term("k5"), term("k6")};
    }

    Pose pose(Names direction, Names partner) {
        const Names unnamed = {"", "extrinsics"};
        const auto part = [&](Names parts) {
            for (const Names roles : {direction, unnamed})
                for (const std::string_view role : roles)
                    if (const Field* field = find(parts, {role, fmt::format("{}extrinsics", role)})) return field;
            fail(
                "{}: has two cameras, so it needs the R and T between them; name the file that has them too, after a "
                "comma",
                file_.origin);
        };
        const Field* rotation = part({"r", "rotation", "rotationmatrix"});
        // librealsense, which calls the centre ppx and ppy, lists a rotation by columns.
        const bool by_columns = !rotation->has_rows && find({"ppx"}, partner) != nullptr;
        return {by_columns ? rotation_of(*rotation).inverse() : rotation_of(*rotation),
                vector_of(*part({"t", "translation", "translationvector"}))};
    }

    // A lens under a name that we do not know would otherwise be taken as perfect.
    void reject_unread_lenses() const {
        const auto is_lens = [](const Field& field) {
            const std::string& key = field.key;
            return field.words.size() >= 4 && (key.find("dist") != key.npos || key.find("coef") != key.npos);
        };
        if (std::ranges::any_of(read_, [&](const Field* field) { return is_lens(*field); })) return;
        for (const Field& field : file_.fields)
            if (is_lens(field) && std::ranges::any_of(field.words, [](auto& word) { return parse_number(word) != 0; }))
                field.reject("looks like lens distortion, but belongs to no camera; call it D, or D_depth for K_depth");
    }

    const CalibrationFields& file_;
    std::set<const Field*> read_;
};

// One file of ROS's pair. A point of this camera is rectification * P in the rectified one.
struct RosCamera {
    CameraModel model;
    Rotation rectification;
    Camera rectified;
    float shift;
};

std::optional<RosCamera> ros_camera(const CalibrationFields& file) {
    NamedCameras named(file);
    const Field *rectification = named.rectification(), *projection = named.projection();
    if (rectification == nullptr || projection == nullptr) return {};
    return RosCamera{named.read().first, rotation_of(*rectification), camera_of(*projection, 4), shift_of(*projection)};
}

Calibration read_one(const CalibrationFields& file, const ImageFile& image) {
    const auto has = [&](std::string_view key) { return file.find(key) != nullptr; };
    if (has("p0") || has("prect00") || has("prect02") || (has("p2") && has("p3"))) return read_kitti(file, image);
    const auto ros = ros_camera(file);
    if (!ros || (ros->shift == 0 && ros->rectification.turn() < 1e-6F)) return NamedCameras(file).read();
    // Half of a pair is of use only for images that ROS has already rectified.
    const CameraModel rectified{ros->rectified, {}, ros->model.width, ros->model.height};
    if (ros->shift == 0) return {file.origin, rectified};
    return rectified_pair(file.origin, rectified, ros->rectified, -ros->shift);
}

}  // namespace

Calibration read_calibration(const std::vector<Path>& files, const ImageFile& image) {
    CalibrationFields all = read_calibration_fields(files[0]);
    if (files.size() == 1) return read_one(all, image);

    const CalibrationFields second = read_calibration_fields(files[1]);
    auto left = ros_camera(all), right = ros_camera(second);
    all.origin += " and " + second.origin;
    if (!left || !right) {
        all.fields.insert(all.fields.end(), second.fields.begin(), second.fields.end());
        return NamedCameras(all).read();
    }
    if (left->shift == right->shift)
        fail(
            "{}: are not a stereo pair, since neither projection_matrix holds a baseline. For a colour and a depth "
            "camera, put K_colour, K_depth, R and T in one file",
            all.origin);
    if (left->shift < right->shift) std::swap(left, right);
    const Rotation to_right = right->rectification.inverse();
    const Pose pose{to_right * left->rectification, to_right * Vector3{right->shift - left->shift, 0, 0}};
    return {all.origin, left->model, {}, {{right->model, pose}}};
}

Path calibration_in(const Path& folder, const Path& image) {
    const std::string stem = image.stem().string();
    // KITTI's stereo set has 000046.txt for 000046_10.png, and its tracking set 0005.txt for 0005/000000.png.
    for (const std::string& name : {stem, stem.substr(0, stem.rfind('_')), image.parent_path().filename().string()})
        for (const char* extension : {".txt", ".yml", ".yaml", ".json"})
            if (Path file = folder / (name + extension); std::filesystem::exists(file)) return file;
    fail("{}: has no {}.txt, .yml, .yaml or .json to calibrate {}", folder.string(), stem, image.string());
}

bool is_from_grey_camera(const Path& image) {
    const Path folder = image.parent_path();
    return folder.filename() == "image_0" || folder.parent_path().filename() == "image_00";
}

bool is_centred(const Camera& camera, const ImageFile& image) {
    const auto is_central = [](float centre, int side) { return std::abs((centre + 0.5F) / side - 0.5F) < 0.12F; };
    return is_central(camera.cx, image.width) && is_central(camera.cy, image.height);
}

void check_size(const CameraModel& model, const std::string& origin, const ImageFile& image) {
    if (model.width > 0) {
        if (model.width != image.width || model.height != image.height)
            fail("{}: is a calibration for another image size: {}x{}, but {} is {}x{}; give the one for that size",
                 origin, model.width, model.height, image.path.string(), image.width, image.height);
        return;
    }
    if (!is_centred(model.camera, image))
        fail(
            "{}: seems to be a calibration for another image size: its centre ({:.1f}, {:.1f}) suits about "
            "{:.0f}x{:.0f}, but {} is {}x{}; give the one for that size, or, if this one is right, state the size in "
            "it as docs/cameras.md shows",
            origin, model.camera.cx, model.camera.cy, 2 * model.camera.cx + 1, 2 * model.camera.cy + 1,
            image.path.string(), image.width, image.height);
}

}  // namespace dusknet
