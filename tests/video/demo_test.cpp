#include <fmt/core.h>

#include <cmath>

#include "cli/seer.h"
#include "io/image_file.h"
#include "video/stage.h"

namespace dusknet::test {
namespace {

using doctest::Approx;

// With this camera the square moves 2 pixels and 5 cm a frame: x = (i - 10) * 2 * z / 100, and z = 2.001 + 0.05 i.
constexpr const char* with_depth = " -depth_scale 1000 -camera 100,100,30,20";

TEST_CASE("video: a pair of files gives ids, exact distances, speeds and an annotated video") {
    if (!has_program("ffmpeg")) return;
    const Stage stage;
    const auto outcome = stage.run(
        fmt::format("colour c.mkv && depth d.mkv && demo c.mkv d.mkv {} -out_filename o.mp4 -dont_show", with_depth));
    CHECK(outcome.status == 0);
    check_walk(outcome, Stage::length, true);
    const auto frames = parse_lines(outcome.out);
    CHECK(frames[15]["time"] == 1.5);
    CHECK(!frames[0]["objects"][0].contains("speed"));
    // The window is centred on frame 10, where dx/dt = 10 * 2 * 2.501 / 100.
    const auto& object = frames[15]["objects"][0];
    CHECK(object["velocity"]["x"].get<double>() == Approx(0.5).epsilon(0.01));
    CHECK(object["velocity"]["z"].get<double>() == Approx(0.5).epsilon(0.001));
    CHECK(object["speed"].get<double>() == Approx(std::sqrt(0.5)).epsilon(0.01));
    CHECK(stage.probe("o.mp4") == "64,48,20");

    stage.run("encode -i o.mp4 -frames:v 1 first.png");
    const ColourImage first = read_colour(stage / "first.png");
    CHECK(*first.at(50, 44) < 10);
    CHECK(first.at(5, 3)[0] + first.at(5, 3)[1] + first.at(5, 3)[2] + first.at(63, 3)[2] > 200);  // the caption
}

TEST_CASE("video: two tracks of one file, 12-bit depth and a folder of depth frames keep every bit") {
    if (!has_program("ffmpeg")) return;
    const Stage stage;
    REQUIRE(stage
                .run("colour c.mkv && mkdir d && depth -c:v png d/%d.png && encode -i c.mkv -f rawvideo -s 64x48 "
                     "-pix_fmt gray12le -framerate 10 -i depth.raw -map 0 -map 1 -c:v ffv1 both.mkv")
                .status == 0);
    check_walk(stage.run("demo both.mkv both.mkv -depth_scale 1000"), Stage::length, true);
    check_walk(stage.run("demo c.mkv d -depth_scale 1000"), Stage::length, true);
    CHECK_MENTIONS(stage.run("demo c.mkv c.mkv -depth_scale 1000").err, "c.mkv: has no second video track");
}

TEST_CASE("video: raw frames come from a pipe, two pipes, or one pipe in turns") {
    const Stage stage;
    check_walk(stage.run("cat colour.raw | demo -raw 64x48:bgr24"), Stage::length, false);
    // One writer, who opens and fills the second pipe first.
    const std::string frame = "dd status=none count=1 skip=$i", each = "for i in $(seq 0 19); do ";
    check_walk(
        stage.run(fmt::format("mkfifo c d; {{ {0} {1} if=depth.raw bs=6144 >&3; {1} if=colour.raw bs=9216; done; "
                              "}} 3>d >c & demo c d -raw 64x48 -raw_second 64x48 -depth_scale 1000",
                              each, frame)),
        Stage::length, true);
    const auto outcome = stage.run(fmt::format(
        "{0} {1} if=colour.raw bs=9216; {1} if=depth.raw bs=6144; done | demo - -raw 64x48 -raw_second 64x48 {2}", each,
        frame, with_depth));
    check_walk(outcome, Stage::length, true);
    CHECK(outcome.status == 0);
    CHECK_MENTIONS(outcome.err, "no speeds: the frames have no times; give their rate with -fps");
    CHECK(outcome.out.find("speed") == std::string::npos);

    stage.write("red.raw", std::string("\0\0\xFF", 3));
    CHECK(stage.run("demo red.raw -raw 1x1:bgr24 -prefix p/q -dontdraw_bbox").status == 0);
    CHECK(*read_colour(stage / "p/q_00000001.jpg").at(0, 0) > 250);
}

TEST_CASE("video: folders run in natural order, past a bad frame, and time stamps in names are times") {
    const Seer project;
    REQUIRE(project.shell("cd set; mv rgb/3.png rgb/10.png; mv depth/3.png depth/10.png").status == 0);
    auto outcome = project.run("demo", {"set/rgb", "-fps", "4"});
    CHECK(outcome.status == 0);
    auto frames = parse_lines(outcome.out);
    REQUIRE(frames.size() == 3);
    CHECK(frames[2]["filename"] == "set/rgb/10.png");
    CHECK(frames[2]["time"] == 0.5);
    CHECK(frames[2]["objects"][0]["distance"] == 3);
    CHECK_MENTIONS(project.run("demo", {"set/rgb", "-ext_output"}).out, "Objects:\n\nperson: 60%\t(left_x:   20");

    project.shell(
        "cd set; for s in rgb depth; do mv $s/1.png $s/1305031102.10.png; mv $s/2.png $s/1305031102.15.png; "
        "mv $s/10.png $s/1305031102.35.png; done; echo >rgb/1305031102.15.png");
    outcome = project.run("demo", {"set/rgb", "set/depth"});
    CHECK(outcome.status == 1);
    CHECK_MENTIONS(outcome.err, "frame 2: set/rgb/1305031102.15.png");
    frames = parse_lines(outcome.out);
    REQUIRE(frames.size() == 2);
    CHECK(frames[1]["frame_id"] == 3);
    CHECK(frames[1]["time"] == 0.25);
}

TEST_CASE("video: a stereo pair of videos gives distances") {
    if (!has_program("ffmpeg")) return;
    const Seer project;
    const auto outcome = project.shell(
        "ffmpeg -v error -f lavfi -i 'color=gray:s=176x96:d=0.2:r=10,format=gray,geq=random(1)*255' -c:v ffv1 "
        "-vf crop=160:96:0:0 left.mkv -c:v ffv1 -vf crop=160:96:10:0 right.mkv && dusknet detector demo set/a.data "
        "a.cfg a.weights left.mkv right.mkv -nogpu -threads 1 -second right -camera 100,100,80,48 -baseline 0.2");
    const auto frames = parse_lines(outcome.out);
    REQUIRE_MESSAGE(frames.size() == 2, outcome.err);
    CHECK(frames[1]["objects"][0]["distance"].get<double>() == Approx(2).epsilon(0.02));
}

TEST_CASE("video: a phone's rotated video with a variable rate comes out upright and at its own pace") {
    if (!has_program("ffmpeg")) return;
    const Stage stage;
    const auto outcome = stage.run(
        "colour -vf 'transpose=clock,setpts=N+5*gte(N\\,10)' -vsync vfr -c:v png flat.mov && "
        "encode -i flat.mov -c copy -metadata:s:v rotate=90 phone.mov && demo phone.mov -out_filename o.mkv");
    check_walk(outcome, Stage::length, false);
    CHECK(parse_lines(outcome.out)[10]["time"] == 1.5);
    CHECK_MENTIONS(stage.run("ffprobe -v error -show_entries packet=pts_time -of csv=p=0 o.mkv").out,
                   "0.900000\n1.500000\n");
}

TEST_CASE("video: odd sizes and odd names are just files") {
    if (!has_program("ffmpeg")) return;
    const Stage stage;
    const auto outcome = stage.run(
        "colour -vf scale=65:49 c.mkv && mv c.mkv './-pipe:0 %03d $(touch x).mkv' && "
        "demo '-out_filename=-tcp:%d.avi' -- '-pipe:0 %03d $(touch x).mkv'");
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    CHECK(parse_lines(outcome.out).back()["width"] == 65);
    CHECK(stage.probe("./-tcp:%d.avi") == "66,50,20");
    CHECK(!std::filesystem::exists(stage / "x"));
}

TEST_CASE("video: pairs go by time, and rates that differ must be explained") {
    if (!has_program("ffmpeg")) return;
    const Stage stage;
    REQUIRE(stage
                .run("colour c.mkv && RATE=25 depth mislabelled.mkv && "
                     "depth -vf 'select=not(eq(n\\,7))' -vsync vfr gap.mkv && depth -vf framestep=2 half.mkv")
                .status == 0);
    const auto refusal = stage.run("demo c.mkv mislabelled.mkv -depth_scale 1000");
    CHECK(refusal.status == 1);
    CHECK_MENTIONS(refusal.err, "c.mkv has 10 frames a second and mislabelled.mkv has 25");
    check_walk(stage.run("demo c.mkv mislabelled.mkv -depth_scale 1000 -fps 10"), Stage::length, true);

    const auto gap = stage.run("demo c.mkv gap.mkv -depth_scale 1000");
    CHECK_MENTIONS(gap.err, "gap.mkv has no frame for frame 8");
    CHECK(!parse_lines(gap.out).at(7)["objects"][0].contains("distance"));
    CHECK(parse_lines(gap.out).at(8)["objects"][0]["distance"] == 2.401);

    const auto half = stage.run("demo c.mkv half.mkv -depth_scale 1000 -pair_by_time");
    CHECK_MESSAGE(half.status == 0, half.err);
    CHECK(parse_lines(half.out).at(18)["objects"][0]["distance"] == 2.901);
}

TEST_CASE("video: the counting example counts crossings, not wobbles") {
    if (!has_program("python3")) return;
    const Stage stage;
    const std::string count = fmt::format("python3 '{}'", project_file("examples/count_people.py").string());
    const std::string demo =
        fmt::format("demo colour.raw depth.raw -raw 64x48 -raw_second 64x48 -fps 10 {}", with_depth);
    CHECK(stage.run(demo + " | tee r.jsonl | " + count + " 0.5 0 0.5 1").out ==
          "frame 13: #1 in at 0.7 m/s\nin: 1  out: 0\n");
    CHECK_MENTIONS(stage.run("{ echo; echo {}; } | " + count + " 0.5 0 0.5 1").err,
                   "line 2 is not one of the JSON lines");
    CHECK_MENTIONS(stage.run(count + " 0.5 1 0.5 0 <r.jsonl").out, "in: 0  out: 1\n");
    CHECK(stage.run(count + " 0.5 0.7 0.5 1 <r.jsonl").out == "in: 0  out: 0\n");  // it passes above the line
    CHECK_MENTIONS(stage
                       .run("sed -n '1p;11p;12p' r.jsonl >w; sed -n 11,12p r.jsonl >>w; tail -1 r.jsonl >>w; " + count +
                            " 0.495 0 0.495 1 <w")
                       .out,
                   "in: 1  out: 0\n");
}

}  // namespace
}  // namespace dusknet::test
