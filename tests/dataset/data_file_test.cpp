#include "dataset/data_file.h"

#include "support/harness.h"

namespace dusknet {
namespace {

TEST_CASE("a .data file reads the same however it was saved") {
    const test::Scratch folder;
    const Path list = folder.write("my lists/train.txt", "");
    const DataFile data = read_data_file(folder.write(
        "a.data",
        "\xEF\xBB\xBF# people\r\nclasses = 2\r\n\r\ntrain\t=\tmy lists/train.txt  \r\nvalid=my lists\\train.txt\r\n"
        "eval=coco\r\ndepth_scale=5000 # TUM\r\ncamera=[525, 526, 319.5, 239.5]\r\ngravity=0 3 "
        "4\r\ncamera_height=2.2"));
    CHECK(data.classes == 2);
    CHECK(data.train == list);
    CHECK(data.valid == list);
    CHECK(data.backup == "backup");
    CHECK(data.frames.depth_units.scale == 5000);
    CHECK(data.frames.rig.camera->fy == 526);
    CHECK(data.frames.rig.gravity->z == doctest::Approx(0.8));
    CHECK(data.frames.rig.camera_height == 2.2F);
}

TEST_CASE("a .data file's keys give way to flags") {
    const test::Scratch folder;
    Section flags("", "the command line");
    flags.add({"depth_scale", "1000", "-depth_scale"});
    const Path path = folder.write("a.data", "depth_scale=5000\nsecond=disparity\n");
    CHECK(read_data_file(path, flags).frames.depth_units.scale == 1000);
    CHECK(read_data_file(path, flags).frames.second == Second::disparity);
    flags.add({"camera", "1,2,3", "-camera"});
    CHECK_MENTIONS(test::error_of([&] { read_data_file(path, flags); }),
                   "-camera: camera needs the numbers fx,fy,cx,cy");
}

TEST_CASE("a .data file's mistakes are named with their line") {
    const test::Scratch folder;
    const auto error = [&](const std::string& line) {
        return test::error_of([&] { read_data_file(folder.write("a.data", "classes=1\n" + line)); });
    };
    CHECK_MENTIONS(error("depth_scal=1000"), R"(a.data:2: has no key "depth_scal"; did you mean "depth_scale"?)");
    CHECK_MENTIONS(error("depth_scale=0"), "above 0");
    CHECK_MENTIONS(error("camera=525,525,319,5,239,5"), "fx,fy,cx,cy");
    CHECK_MENTIONS(error("gravity=0,0,0"), "direction");
    CHECK_MENTIONS(error("camera_height=220"), "in metres");
    CHECK_MENTIONS(error("second=rigth"), "did you mean \"right\"");
}

TEST_CASE("class names must be as many as the cfg's classes") {
    const test::Scratch folder;
    const auto names = [&](std::string_view text, int classes) {
        return read_class_names({.names = folder.write("a.names", text)}, classes);
    };
    CHECK(names("\xEF\xBB\xBFpiéton\r\ntraffic light \r\n\r\n", 2) ==
          std::vector<std::string>{"piéton", "traffic light"});
    CHECK(names("# classes\na # the first\nb", 2) == std::vector<std::string>{"a", "b"});
    CHECK(names("#\n*", 2) == std::vector<std::string>{"#", "*"});
    CHECK_MENTIONS(test::error_of([&] { names("a\nb\nc\n", 2); }), "has 3 names, but the cfg has classes=2");
    CHECK_MENTIONS(test::error_of([&] { names("a\npi\xE9ton\n", 2); }), "a.names:2: is not UTF-8");
    CHECK(read_class_names({}, 2) == std::vector<std::string>{"0", "1"});
    CHECK_MENTIONS(test::error_of([] { read_class_names({.classes = 3}, 2); }), "says classes=3");
}

}  // namespace
}  // namespace dusknet
