#include "dataset/cameras.h"

#include <algorithm>

#include "core/error.h"
#include "dataset/frame_reader.h"
#include "dataset/registration.h"
#include "dataset/stereo_pair.h"
#include "io/image_file.h"
#include "support/board_scene.h"
#include "support/harness.h"

namespace dusknet::test {
namespace {

const CameraModel plain{{160, 160, 99.5F, 74.5F}, {}, 200, 150};
const CameraModel barrel{{160, 163, 103, 72}, {-0.25F, 0.07F, 0.002F, -0.001F}, 200, 150};
const CameraModel other_barrel{{166, 165, 96, 78}, {-0.2F, 0.04F, -0.001F, 0.002F}, 200, 150};
const CameraModel depth_sensor{{100, 100, 63, 54}, {0.09F, -0.2F, 0, 0, 0.08F}, 128, 106};
const Pose beside{{}, {-0.25F, 0, 0}};

Pose askew(Vector3 translation) { return {rotation_by(0.02F, -0.03F, 0.015F), translation}; }

Pose inverse(const Pose& pose) { return {pose.rotation.inverse(), pose.rotation.inverse() * pose.translation * -1}; }

std::string yaml_of(const std::string& suffix, const CameraModel& model) {
    const auto& [camera, lens, width, height] = model;
    return fmt::format("K{0}: [{1}, 0, {2}, 0, {3}, {4}, 0, 0, 1]\nD{0}: [{5}, {6}, {7}, {8}, {9}]\n", suffix,
                       camera.fx, camera.cx, camera.fy, camera.cy, lens.k1, lens.k2, lens.p1, lens.p2, lens.k3);
}

std::string yaml_of(const Pose& pose) {
    const auto row = [](Vector3 v) { return fmt::format("[{}, {}, {}]", v.x, v.y, v.z); };
    return fmt::format("R: [{}, {}, {}]\nT: {}\n", row(pose.rotation.x), row(pose.rotation.y), row(pose.rotation.z),
                       row(pose.translation));
}

// A user's folder: first.png and second.png, and whatever a test adds.
struct Recording : Scratch {
    SampleFiles files{*this / "first.png", *this / "second.png"};
    DepthMap truth;

    explicit Recording(const CameraModel& first) {
        const SceneView view = view_of({}, first);
        write_png(files.first, view.colour);
        truth = view.depth;
    }
    void add_depth(const CameraModel& model, const Pose& to_first = {}) const {
        write_depth(files.second, view_of({}, model, inverse(to_first)).depth);
    }
    void add_right(const CameraModel& model, const Pose& from_first) const {
        write_png(files.second, view_of({}, model, from_first).colour);
    }
    Frame read(const std::string& keys, Source source = Source::depth, const Section& flags = {"", ""}) const {
        const InputSpec inputs[] = {{}, {.source = source}};
        return FrameReader(inputs, read_data_file(write("my.data", keys), flags).frames).read(files);
    }
    std::string refusal(const std::string& keys, Source source = Source::depth) const {
        return error_of([&] { read(keys, source); });
    }

    // Where the frame puts a point near the board's corner, against where it is.
    float miss_of(const Frame& frame, const CameraModel& model) const {
        const Vector3 point{0.22F, -0.3F, 2};
        const ImagePoint at = pixel_of(model.camera, model.distortion, point);
        const float depth =
            *frame.depth.at(at.x * frame.depth.width / model.width, at.y * frame.depth.height / model.height);
        return length(ray_through(frame.rig.camera.value(), frame.rig.distortion, at) * depth - point);
    }
};

// The .data file under one of the manual's headings.
std::string documented_keys(const std::string& heading) {
    const std::string page = read_file("docs/cameras.md");
    const size_t first = page.find("```ini\n", page.find("\n### " + heading + "\n"));
    REQUIRE(first != std::string::npos);
    return page.substr(first + 7, page.find("```", first + 7) - first - 7);
}

}  // namespace

TEST_CASE("cameras: a lens bends a ray as worked by hand, and back") {
    const Camera camera{100, 200, 10, 20};
    const Distortion lens{-0.2F, 0.16F, 0.01F, 0.02F, 0, 0.4F};
    // r2 = 0.25, so radial = (1 - 0.05 + 0.01) / 1.1
    const ImagePoint at = pixel_of(camera, lens, {0.6F, 0.8F, 2});
    CHECK(at.x == doctest::Approx(100 * (0.3 * 0.96 / 1.1 + 0.0024 + 0.0086) + 10));
    CHECK(at.y == doctest::Approx(200 * (0.4 * 0.96 / 1.1 + 0.0057 + 0.0048) + 20));
    CHECK(length(ray_through(camera, lens, at) - Vector3{0.3F, 0.4F, 1}) < 1e-5F);
}

TEST_CASE("cameras: registration keeps the nearer reading and leaves shadows empty") {
    for (const float side : {-1.0F, 1.0F}) {
        const Pose pose{{}, {0.25F * side, 0, 0}};
        const DepthMap truth = view_of({}, plain).depth;
        const DepthMap found = DepthRegistration(plain, plain, pose).apply(view_of({}, plain, inverse(pose)).depth);
        CHECK(agreement(found, truth, 1e-4F) == 1);
        CHECK(*found.at(100 + 24 * side, 75) == 2);
        CHECK(*found.at(100 - 34 * side, 75) == no_reading);
        CHECK(density_of(found) > 0.9);
    }
}

TEST_CASE("cameras: the manual's RealSense") {
    const Recording recording(plain);
    recording.add_depth({{80, 80, 49.5F, 37}, {}, 100, 75});
    recording.write("intrinsics.json",
                    R"({"width": 200, "height": 150, "intrinsic_matrix": [160, 0, 0, 0, 160, 0, 99.5, 74.5, 1]})");
    CHECK(recording.miss_of(recording.read(documented_keys("RealSense")), plain) < 0.002);
}

TEST_CASE("cameras: the manual's Kinect") {
    const Recording recording(barrel);
    const Pose pose = askew({0.05F, 0.002F, -0.01F});
    recording.add_depth(depth_sensor, pose);
    recording.write("kinect.yml", yaml_of("_colour", barrel) + yaml_of("_depth", depth_sensor) + yaml_of(pose));
    const Frame frame = recording.read(documented_keys("Kinect"));
    CHECK(agreement(frame.depth, recording.truth, 0.005F) > 0.99);
    CHECK(recording.miss_of(frame, barrel) < 0.005);
    int holes = 0;  // enlarging leaves none on the board
    for (int y = 42; y < 102; ++y) holes += std::count(frame.depth.at(80, y), frame.depth.at(126, y), no_reading);
    CHECK(holes == 0);

    CHECK_MENTIONS(recording.refusal("depth_scale=1000"), "another aspect ratio");
    CHECK_MENTIONS(recording.refusal("depth_scale=1000"), "Give calibration=");
    const Outcome outcome =
        run_dusknet(recording.path(), {"depth", "register", "first.png", "second.png", "-calibration", "kinect.yml",
                                       "-depth_scale", "1000", "-out", "r.png"});
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    CHECK(agreement(read_depth(recording / "r.png", {1000}), frame.depth, 0.001F) == 1);

    // A network that reads depth alone sees the map as recorded, through the depth camera.
    const InputSpec depth_alone[] = {{.source = Source::depth}};
    const FrameReader reader(depth_alone, {.depth_units = {1000}, .calibration = {recording / "kinect.yml"}});
    CHECK(reader.read({recording.files.second}).rig.camera->fx == depth_sensor.camera.fx);

    recording.write("kinect.yml",
                    yaml_of("_colour", barrel) + yaml_of("_depth", depth_sensor) + yaml_of(askew({50, 2, 0})));
    CHECK_MENTIONS(recording.refusal(documented_keys("Kinect")), "write it in metres");
}

TEST_CASE("cameras: the manual's ZED") {
    const CameraModel zed{{700, 700, 639.5F, 359.5F}, {}, 1280, 720};
    const Recording recording(zed);
    recording.add_right(zed, {{}, {-0.12F, 0, 0}});
    CHECK(recording.miss_of(recording.read(documented_keys("ZED")), zed) < 0.01);
}

TEST_CASE("cameras: the manual's stereo rig") {
    const Recording recording(barrel);
    const Pose pose = askew({-0.25F, 0.01F, 0.008F});
    recording.add_right(other_barrel, pose);
    recording.write("intrinsics.yml", yaml_of("1", barrel) + yaml_of("2", other_barrel));
    recording.write("extrinsics.yml", yaml_of(pose));
    const std::string keys = documented_keys("Two plain cameras");
    const Frame frame = recording.read(keys);
    CHECK(density_of(frame.depth) > 0.75);
    CHECK(agreement(frame.depth, recording.truth, 0.15F) > 0.95);  // a quarter of a pixel at the wall
    CHECK(recording.miss_of(frame, barrel) < 0.03);

    recording.write("extrinsics.yml", yaml_of({pose.rotation, pose.translation * 1000}));
    CHECK_MENTIONS(recording.refusal(keys), "add baseline=");
    CHECK(agreement(recording.read(keys + "baseline=0.25033").depth, frame.depth, 0.01F) > 0.99);
    recording.write("extrinsics.yml", yaml_of(inverse(pose)));
    CHECK_MENTIONS(recording.refusal(keys), "not to the right of the first");

    recording.write("extrinsics.yml", yaml_of(pose));
    write_png(recording.files.first, view_of({}, other_barrel, pose).colour);
    recording.add_right(barrel, {});
    CHECK_MENTIONS(recording.refusal(keys), "swapped");
    write_png(recording.files.first, view_of({}, plain).colour);
    recording.add_right(plain, beside);
    CHECK_MENTIONS(recording.refusal(keys), "already rectified");
    recording.add_depth(plain);
    CHECK_MENTIONS(recording.refusal("depth_scale=1000\ncalibration=intrinsics.yml,extrinsics.yml"), "camera 2");
}

TEST_CASE("cameras: depth and disparity convert into each other") {
    const Recording recording(plain);
    const std::string rig = "camera=160,160,99.5,74.5\nbaseline=0.25\n";
    recording.add_depth({{80, 80, 49.5F, 37}, {}, 100, 75});
    const Frame frame = recording.read(rig + "second=depth\ndepth_scale=1000", Source::disparity);
    CHECK(*frame.disparity.at(50, 37) == doctest::Approx(10));  // in the half-size map's own pixels
    CHECK(frame.depth.empty());
    CHECK_MENTIONS(recording.refusal("second=depth\ndepth_scale=1000", Source::disparity), "baseline=");

    write_disparity(recording.files.second, frame.disparity);
    CHECK(*recording.read(rig + "second=disparity").depth.at(50, 37) == doctest::Approx(2));
    CHECK_MENTIONS(recording.refusal("second=disparity"), "needs the stereo rig");
    CHECK_MENTIONS(recording.refusal("second=disparity\nbaseline=120"), "in metres");
    CHECK_MENTIONS(recording.refusal("second=disparity\ncamera=525,525,319.5,239.5"), "another image size");
    CHECK_MENTIONS(recording.refusal(rig + "calibration=c.txt"), "keep one");

    // A flag replaces the file's camera, and a folder holds a file for each frame.
    recording.write("calib/first.txt",
                    "P2: 160 0 99.5 0 0 160 74.5 0 0 0 1 0\nP3: 160 0 99.5 -80 0 160 74.5 0 0 0 1 0");
    Section flags("", "");
    flags.add({"calibration", recording / "calib", "-calibration"});
    CHECK(*recording.read(rig + "second=disparity", Source::depth, flags).depth.at(50, 37) == doctest::Approx(4));
}

TEST_CASE("cameras: depth stereo writes KITTI's format and refuses bad pairs") {
    const Recording recording(plain);
    recording.add_right(plain, beside);
    const auto stereo = [&](const std::string& left, const std::string& right) {
        return run_dusknet(recording.path(), {"depth", "stereo", left, right, "-out", "d.png", "-disparities", "32",
                                              "-picture", "p.png", "-runs", "1", "-nogpu"});
    };
    const Outcome swapped = stereo("second.png", "first.png");
    CHECK(swapped.status != 0);
    CHECK_MENTIONS(swapped.err, "swapped");
    CHECK_FALSE(std::filesystem::exists(recording / "d.png"));

    CHECK_MENTIONS(stereo("first.png", "second.png").out, "median of 1 runs");
    CHECK(*read_disparity(recording / "d.png").at(100, 75) == doctest::Approx(20).epsilon(0.005));
    CHECK(read_colour(recording / "p.png").width == 200);

    recording.add_right(plain, {rotation_by(0.035F, 0, 0), beside.translation});
    CHECK_MENTIONS(stereo("first.png", "second.png").err, "are not rectified");

    write_png(recording / "small.png", ColourImage(100, 75, 3));
    CHECK_MENTIONS(stereo("first.png", "small.png").err, "differ in size");
    CHECK_MENTIONS(stereo("small.png", "small.png").out, " 0% matched");
}

TEST_CASE("cameras: a depth model trains and detects from a stereo pair") {
    const Recording recording(plain);
    recording.add_right(plain, beside);
    recording.write("first.txt", "0 0.5 0.5 0.28 0.48\n");
    recording.write("train.txt", "first.png second.png\n");
    recording.write("rig.data", "classes=1\ntrain=train.txt\nsecond=right\ncamera=160,160,99.5,74.5\nbaseline=0.25\n");
    // One box, whose anchor is the board's size.
    recording.write(
        "net.cfg",
        "[net]\nwidth=32\nheight=32\nchannels=1\nsource=depth\nencoding=inverse\nbatch=1\nmax_batches=2\n"
        "[avgpool]\n[convolutional]\nfilters=6\nsize=1\nactivation=linear\n[yolo]\nanchors=9,15\nclasses=1\n");
    const Outcome training = run_dusknet(recording.path(), {"detector", "train", "rig.data", "net.cfg", "-nogpu"});
    REQUIRE_MESSAGE(training.status == 0, training.err);
    const Outcome detection =
        run_dusknet(recording.path(), {"detector", "test", "rig.data", "net.cfg", "backup/net_final.weights",
                                       "first.png", "second.png", "-thresh", "1e-6", "-nogpu"});
    CHECK_MENTIONS(detection.out + detection.err, "distance: 2.00 m");
    const Outcome timing = run_dusknet(
        recording.path(), {"detector", "bench", "-from_files", "rig.data", "net.cfg", "backup/net_final.weights",
                           "first.png", "second.png", "-thresh", "1e-6", "-runs", "1", "-nogpu"});
    CHECK_MENTIONS(timing.out + timing.err, "to 1 boxes, 1 with a distance");
}

TEST_CASE("cameras: a real frame registers to within 2 cm") {
    const auto rooms = shared("data/rooms");
    if (!rooms) return;
    const Path recorded = *rooms / "unregistered/filinha_c1_0047.png";
    const Cameras cameras({.calibration = {*rooms / "unregistered/calibration.yml"}});
    const DepthMap found = cameras.register_depth(read_depth(recorded, {1000}), recorded, {});
    const DepthMap copy = read_depth(*rooms / "depth/filinha_c1_0047.png", {1000});
    CHECK(agreement(found, copy, 0.02F) >= 0.95);
    CHECK(density_of(found) > 0.98 * density_of(copy));
}

}  // namespace dusknet::test
