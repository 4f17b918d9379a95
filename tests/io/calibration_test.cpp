#include "io/calibration.h"

#include "core/error.h"
#include "support/harness.h"

namespace dusknet::test {
namespace {

using doctest::Approx;

Calibration read_text(const std::string& name, const std::string& text, const ImageFile& image = {"a.png", 640, 480}) {
    const Scratch scratch;
    return read_calibration({scratch.write(name, text)}, image);
}

std::string refusal(const std::string& name, const std::string& text) {
    return error_of([&] { read_text(name, text); });
}

std::vector<float> values_of(const CameraModel& model) {
    const auto& [camera, lens, width, height] = model;
    return {camera.fx, camera.fy, camera.cx, camera.cy, lens.k1, lens.p2, float(width), float(height)};
}

const std::string matrix = "[500, 0, 320, 0, 510, 240, 0, 0, 1]";

std::string ros_file(const std::string& rectification, int shift) {
    return fmt::format(R"(image_width: 640
image_height: 480
camera_name: narrow
camera_matrix: {{rows: 3, cols: 3, data: {}}}
distortion_model: plumb_bob
distortion_coefficients: {{rows: 1, cols: 5, data: [-0.25, 0.1, 0, 0.5, 0]}}
rectification_matrix: {{rows: 3, cols: 3, data: [{}]}}
projection_matrix: {{rows: 3, cols: 4, data: [400, 0, 330, {}, 0, 400, 250, 0, 0, 0, 1, 0]}}
)",
                       matrix, rectification, shift);
}

const std::string kitti = R"(P0: 700 0 600 0 0 700 180 0 0 0 1 0
P1: 700 0 600 -350 0 700 180 0 0 0 1 0
P2: 7.0e+02 0 600 42 0 700 180 0.2 0 0 1 0
P3: 700 0 600 -336 0 700 180 2.1 0 0 1 0
R_rect 1 0 0 0 1 0 0 0 1
)";

}  // namespace

TEST_CASE("calibration: one camera reads alike in every form") {
    const std::string opencv =
        "\xEF\xBB\xBF%YAML:1.0\r\nimage_width: 640\r\nimage_height: 480\r\ncameraMatrix: !!opencv-matrix\r\n"
        "   rows: 3\r\n   cols: 3\r\n   dt: d\r\n   data: [ 5.e+02, 0., 320., 0.,\r\n      510., 240., 0., 0., 1. ]\r\n"
        "distCoeffs: [[-0.25, 0.1, 0, 0.5]]\r\n";
    const std::string flat =
        "Camera.fx: 500\nCamera.fy: 510\nCamera.cx: 320\nCamera.cy: 240\nCamera.k1: -0.25\nCamera.p2: 0.5\n"
        "Camera.width: 640\nCamera.height: 480\n";
    const std::string forms[] = {
        ros_file("1, 0, 0, 0, 1, 0, 0, 0, 1", 0),
        "header:\n  seq: 7\nheight: 480\nwidth: 640\ndistortion_model: \"plumb_bob\"\nD: [-0.25, 0.1, 0, 0.5, 0]\nK: " +
            matrix + "\nroi:\n  height: 0\n  width: 0\n---\n",
        opencv, flat,
        R"({"width": 640, "height": 480, "fx": 500, "fy": 510, "ppx": 320, "ppy": "240",
            "model": "distortion.inverse_brown_conrady", "coeffs": [-0.25, 0.1, 0, 0.5, 0]})"};
    for (const std::string& text : forms) {
        INFO(text);
        const Calibration calibration = read_text("camera.txt", text);
        CHECK(values_of(calibration.first) == std::vector<float>{500, 510, 320, 240, -0.25, 0.5, 640, 480});
        CHECK_FALSE((calibration.depth || calibration.right));
    }
    CHECK(read_text("c.yml", "%YAML:1.0\r---\rK: " + matrix + "\r").first.camera.fy == 510);
    const std::string open3d = R"({"width": 640, "height": 480, "intrinsic_matrix": [500,0,0, 0,510,0, 320,240,1]})";
    for (const std::string& text : {open3d, "{\"intrinsic\": " + open3d + "}"})
        CHECK(values_of(read_text("c.json", text).first) == std::vector<float>{500, 510, 320, 240, 0, 0, 640, 480});
}

TEST_CASE("calibration: KITTI's image chooses the cameras") {
    const Calibration colour = read_text("calib.txt", kitti, {"image_2/0.png", 1242, 375});
    CHECK(values_of(colour.first) == std::vector<float>{700, 700, 600, 180, 0, 0, 0, 0});
    CHECK(colour.right->pose.translation.x == Approx(-0.54));
    CHECK(read_text("calib.txt", kitti, {"00/image_0/0.png", 1242, 375}).right->pose.translation.x == Approx(-0.5));

    const std::string raw = R"(calib_time: 09-Jan-2012 13:57:47
S_02: 1.392e+03 5.12e+02
K_02: 960 0 696 0 957 224 0 0 1
D_02: -0.375 0.2 0.001 0.5 -0.07
R_02: 1 0 0 0 1 0 0 0 1
T_02: 0.06 0 0
S_rect_02: 1242 375
P_rect_02: 700 0 600 42 0 700 180 0.2 0 0 1 0
K_03: 900 0 695 0 902 225 0 0 1
D_03: -0.36 0.18 0 0 -0.05
R_03: 0.8 0 0.6 0 1 0 -0.6 0 0.8
T_03: -0.47 0 0
P_rect_03: 700 0 600 -336 0 700 180 2.1 0 0 1 0
)";
    CHECK(values_of(read_text("c.txt", raw, {"0.png", 1242, 375}).first) ==
          std::vector<float>{700, 700, 600, 180, 0, 0, 1242, 375});
    const Calibration unrectified = read_text("c.txt", raw, {"0.png", 1392, 512});
    CHECK(values_of(unrectified.first) == std::vector<float>{960, 957, 696, 224, -0.375, 0.5, 1392, 512});
    CHECK(unrectified.right->pose.translation.x == Approx(-0.47 - 0.8 * 0.06));
    CHECK(unrectified.right->pose.translation.z == Approx(0.6 * 0.06));
}

TEST_CASE("calibration: a folder has a file for each frame or sequence") {
    const Scratch scratch;
    for (const char* name : {"000007.txt", "000046.txt", "0005.txt"}) scratch.write(name, kitti);
    CHECK(calibration_in(scratch.path(), "image_2/000007.png") == scratch / "000007.txt");
    CHECK(calibration_in(scratch.path(), "image_2/000046_10.png") == scratch / "000046.txt");
    CHECK(calibration_in(scratch.path(), "image_02/0005/000001.png") == scratch / "0005.txt");
    CHECK_MENTIONS(error_of([&] { calibration_in(scratch.path(), "image_2/9.png"); }), "has no 9.txt");
}

TEST_CASE("calibration: ROS's pair in either order, and half of one") {
    const Scratch scratch;
    const Path left = scratch.write("l.yaml", ros_file("0.8, 0, 0.6, 0, 1, 0, -0.6, 0, 0.8", 0));
    const Path right = scratch.write("r.yaml", ros_file("1, 0, 0, 0, 1, 0, 0, 0, 1", -48));
    for (const auto& files : {std::vector{left, right}, std::vector{right, left}}) {
        const Pose pose = read_calibration(files, {}).right->pose;
        CHECK(pose.translation.x == Approx(-0.12));
        CHECK(pose.rotation.x.z == Approx(0.6));
    }
    const Calibration rectified = read_calibration({right}, {});
    CHECK(values_of(rectified.first) == std::vector<float>{400, 400, 330, 250, 0, 0, 640, 480});
    CHECK(rectified.right->pose.translation.x == Approx(-0.12));
    CHECK_MENTIONS(error_of([&] { read_calibration({left, left}, {}); }), "not a stereo pair");
}

TEST_CASE("calibration: OpenCV's rotation is by rows and RealSense's by columns") {
    const std::string rotation = "[0.8, 0, 0.6, 0, 1, 0, -0.6, 0, 0.8]";
    const Calibration opencv = read_text(
        "c.yml",
        fmt::format("K_rgb: {0}\nir_intrinsics: {0}\nD_ir: [0.5, 0, 0, 0]\nR: {1}\nT: [0.05, 0, 0]", matrix, rotation));
    CHECK(opencv.depth->pose.rotation.x.z == Approx(0.6));
    CHECK(opencv.depth->model.distortion.k1 == 0.5F);
    CHECK(opencv.first.distortion.k1 == 0);
    const Calibration realsense =
        read_text("c.json", fmt::format(R"({{"color": {0}, "depth": {{"intrinsics": {0}}},
                                  "depth_to_color": {{"rotation": {1}, "translation": [0.015, 0, 0]}}}})",
                                        R"({"fx": 500, "fy": 500, "ppx": 320, "ppy": 240})", rotation));
    CHECK(realsense.depth->pose.rotation.x.z == Approx(-0.6));
    CHECK(realsense.depth->pose.translation.x == Approx(0.015));
}

TEST_CASE("calibration: faults are named") {
    const std::string camera = "K: " + matrix + "\n";
    CHECK_MENTIONS(refusal("c.yml", ""), "is empty");
    CHECK_MENTIONS(refusal("c.yml", "colour: red\n"), "has no camera");
    CHECK_MENTIONS(refusal("c.yml", "a: &a {b: *a}\n"), "has no camera");
    CHECK_MENTIONS(refusal("c.xml", "<?xml version=\"1.0\"?>"), "is XML");
    CHECK_MENTIONS(refusal("c.yml", "K: [500, 0, 320"), "cut short");
    CHECK_MENTIONS(refusal("c.yml", "K:\n  rows: 3\n  cols: 3\n"), "c.yml:1: K has 0 numbers");
    CHECK_MENTIONS(refusal("c.json", R"({"fx": 500, "fy")"), "cut short");
    CHECK_MENTIONS(refusal("c.json", R"({"fx": 500, "fy": 500, "cx": 320})"), "has fx but no cy");
    CHECK_MENTIONS(refusal("c.txt", kitti.substr(0, kitti.find("-336"))), "c.txt:4: P3 has 3 numbers and needs 12");
    CHECK_MENTIONS(refusal("c.yml", "K: [.nan, 0, 320, 0, 510, 240, 0, 0, 1]"), "\".nan\"");
    CHECK_MENTIONS(refusal("c.yml", "K: [0, 0, 0, 0, 0, 0, 0, 0, 0]"), "not a camera matrix");
    CHECK_MENTIONS(refusal("c.yml", camera + "K: [501, 0, 320, 0, 510, 240, 0, 0, 1]"), "c.yml:2: K differs");
    CHECK_MENTIONS(refusal("c.yml", camera + "distortion_model: equidistant\nD: [0.1, 0, 0, 0]"), "fisheye");
    CHECK_MENTIONS(refusal("c.yml", camera + "lens_coefs: [0.1, 0, 0, 0]"), "belongs to no camera");
    CHECK_MENTIONS(refusal("c.yml", camera + "K_depth: " + matrix), "name the first one too");
    const std::string two = "K_colour: " + matrix + "\nK_depth: " + matrix + "\n";
    CHECK_MENTIONS(refusal("c.yml", two), "needs the R and T");
    CHECK_MENTIONS(refusal("c.yml", two + "T: [0, 0, 0]\nR: [1, 0, 0, 0, 2, 0, 0, 0, 1]"), "not a rotation");
}

TEST_CASE("calibration: a small file cannot take endless time or memory") {
    for (const char* text : {",", "[1, 2],\n", "K: 1\n---\n, 1]"})
        CHECK_MENTIONS(refusal("c.yml", text), "stray comma");
    std::string aliases = "a: &a {", members;
    for (int i = 0; i < 30; ++i) aliases += fmt::format("k{}: *a, ", i);
    CHECK_MENTIONS(refusal("c.yml", aliases + "}"), "aliases");
    for (int i = 0; i <= 10'000; ++i) members += fmt::format(R"("k{}": 1, )", i);
    members = "{" + members + R"("last": 1})";
    CHECK_MENTIONS(refusal("c.json", members), "over 10000 keys");
    CHECK_MENTIONS(refusal("c.json", "{\"" + std::string(10'000, 'x') + "\": " + members + "}"), "nested keys");
}

TEST_CASE("calibration: numbers that would give an infinite baseline are refused") {
    const std::string left = "P2: 700 0 600 0 0 700 180 0 0 0 1 0\n";
    CHECK_MENTIONS(refusal("c.txt", left + "P3: 1e-40 0 600 -336 0 700 180 0 0 0 1 0"), "not a camera matrix");
    CHECK_MENTIONS(refusal("c.txt", left + "P3: 700 0 600 -336 0 700 180 0 0 0 1 3e38"), "\"3e38\"");
}

TEST_CASE("calibration: another image size is an error, stated or not") {
    const CameraModel stated{{500, 500, 320, 240}, {}, 640, 480}, unstated{stated.camera};
    const auto check = [](const CameraModel& model, int width, int height) {
        return error_of([&] { check_size(model, "c.yml", {"a.png", width, height}); });
    };
    CHECK_MENTIONS(check(stated, 640, 400), "another image size: 640x480, but a.png is 640x400");
    CHECK(check(unstated, 640, 480) == "no error");
    for (const auto& [width, height] : {std::pair{320, 240}, {848, 480}, {1280, 720}})
        CHECK_MENTIONS(check(unstated, width, height), "another image size");
}

TEST_CASE("calibration: the real files read") {
    const auto data = shared("data");
    if (!data) return;
    const Calibration cars = read_calibration({*data / "kitti/calib.txt"}, {"0.jpg", 1242, 375});
    CHECK(cars.first.camera.cy == Approx(172.854));
    CHECK(cars.right->pose.translation.x == Approx(-0.5327).epsilon(1e-4));
    CHECK(read_calibration({*data / "realsense/cam_params_realsense.json"}, {}).first.camera.cx == Approx(317.39212));
}

}  // namespace dusknet::test
