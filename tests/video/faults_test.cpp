#include <fmt/core.h>

#include "cli/seer.h"
#include "video/stage.h"

namespace dusknet::test {
namespace {

void check_failure(const Outcome& outcome, const std::string& message) {
    CHECK(outcome.status == 1);
    CHECK_MENTIONS(outcome.err, message);
}

TEST_CASE("video: mistakes on the command line are named, and no file is lost") {
    const Stage stage;
    stage.write("old.jsonl", "kept\n");
    const std::pair<const char*, const char*> mistakes[] = {
        {"gone.mp4 -out old.jsonl", "gone.mp4: No such file"},
        {"f/%04d.jpg", "name their folder"},
        {"-c 987", "/dev/video987: there is no such camera"},
        {"colour.raw -raw 64x48 -json_port 8070", "Darknet's -json_port is refused"},
        {"colour.raw -raw 64", "is not a size"},
        {"colour.raw -raw 64x48:yuv", "no pixel format \"yuv\""},
        {"colour.raw -raw 640x480 -out old.jsonl", "ends 184320 bytes into frame 1"},
        {"-raw 64x48 -out old.jsonl", "standard input: has no frames"},
        {"colour.raw -raw 64x48 -out_filename o.gif -out old.jsonl", "must end in .mp4"},
        {"colour.raw -raw 64x48 -out_filename no/o.mp4 -out old.jsonl", "no/o.mp4: cannot write it"},
        {"colour.raw -raw 64x48 -out_filename o.mp4 -out ./o.mp4", "-out is for the JSON lines"},
        {"colour.raw -raw 64x48 -out depth.png", "and -prefix for pictures"},
        {"colour.raw -raw 64x48 -out_filename link.mp4", "one of the command's inputs"},
        {"-raw 64x48 -out colour.raw <colour.raw", "one of the command's inputs"},
        {"colour.raw -raw 64x48 -out a.names", "one of the command's inputs"},
        {"f -prefix f/x", "f/x_00000002.jpg: is one of the command's inputs"},
        {"colour.raw colour.raw -raw 64x48", "is given twice"}};
    stage.run("ln -s colour.raw link.mp4; mkdir f; echo >f/x_00000002.jpg");
    for (const auto& [words, message] : mistakes) check_failure(stage.run(fmt::format("demo {}", words)), message);
    CHECK(read_file(stage / "old.jsonl") == "kept\n");
    CHECK(read_file(stage / "colour.raw").size() == 184320);

    check_failure(
        stage.run("p=$(command -v dusknet); PATH=/nowhere; $p detector demo a.data a.cfg a.weights colour.raw"),
        "apt install ffmpeg");
    check_failure(Seer().run("demo", {"-raw", "80x60"}), "the cfg also reads depth");
}

TEST_CASE("video: depth that was saved in 8 bits needs its own scale, and swapped videos are refused") {
    if (!has_program("ffmpeg")) return;
    const Stage stage;
    stage.run(
        "colour -vf drawbox=0:40:8:8:red:fill c.mkv; depth d.mkv; depth -c:v libx264 -qp 0 -pix_fmt yuv420p d.mp4");
    const auto outcome = stage.run("demo c.mkv d.mp4 -depth_scale 1000");
    check_failure(outcome, "d.mp4: has 8 bits");
    CHECK(outcome.out.empty());
    const auto coarse = parse_lines(stage.run("demo c.mkv d.mp4 -depth_scale 3.891").out);  // 255 / 65.535
    CHECK(coarse.at(0)["objects"][0]["distance"].get<double>() == doctest::Approx(2).epsilon(0.15));
    check_failure(stage.run("demo d.mkv c.mkv -depth_scale 1000"), "wrong order");
}

TEST_CASE("video: a file that is cut short, or no video at all, is an error after what could be done") {
    if (!has_program("ffmpeg")) return;
    const Stage stage;
    const auto cut = stage.run("colour -c:v png c.mkv; truncate -s -1500 c.mkv; demo c.mkv -out_filename o.webm");
    check_failure(cut, "c.mkv: is damaged or cut short");
    const size_t count = parse_lines(cut.out).size();
    CHECK(count > 5);
    CHECK(stage.probe("o.webm") == fmt::format("64,48,{}", count));
    check_failure(stage.run("cp a.weights c.mp4; demo c.mp4"), "c.mp4: cannot be read as a video");
}

TEST_CASE("video: a pair of unequal length is an error after the frames that both have") {
    const Stage stage;
    const std::string flags = " -raw 64x48 -raw_second 64x48 -depth_scale 1000";
    auto outcome = stage.run("head -c $((19 * 6144)) depth.raw >short; demo colour.raw short" + flags);
    check_failure(outcome, "short ends after 19 frames, but colour.raw goes on");
    check_walk(outcome, 19, true);
    outcome = stage.run("head -c $((19 * 9216)) colour.raw >short; demo short depth.raw" + flags);
    check_failure(outcome, "short ends after 19 frames, but depth.raw goes on");
    check_walk(outcome, 19, true);
}

TEST_CASE("video: a source that changes size carries on, unless the camera was given") {
    if (!has_program("ffmpeg")) return;
    const Stage stage;
    const auto outcome = stage.run(
        "{ colour -c:v libx264 -f mpegts -; colour -vf scale=96:48 -c:v libx264 -f mpegts -; } >c.ts; "
        "demo c.ts -out_filename o.mov");
    CHECK_MENTIONS(outcome.err, "the size changes from 64x48 to 96x48 at frame 21");
    const auto frames = parse_lines(outcome.out);
    REQUIRE(frames.size() == 40);
    CHECK(frames[20]["width"] == 96);
    CHECK(frames[20]["time"] > frames[19]["time"]);
    CHECK(stage.probe("o.mov") == "64,48,40");
    check_failure(stage.run("demo c.ts -camera 100,100,32,24"),
                  "at frame 21, so camera= or calibration= no longer fits");
}

TEST_CASE("video: a closed pipe or a full disk leaves a playable video and whole lines") {
    if (!has_program("ffmpeg")) return;
    const Stage stage;
    const std::string endless = "while cat colour.raw; do :; done | demo -raw 64x48 ";
    check_failure(stage.run(endless + "-out_filename o.mp4 | head -3; exit ${PIPESTATUS[1]}"),
                  "standard output was closed by its reader");
    CHECK(stage.probe("o.mp4").starts_with("64,48,"));

    // A limit on the size of files stands in for the full disk.
    check_failure(stage.run("ulimit -f 2; " + endless + "-out r.jsonl"), "r.jsonl: cannot write it: File too large");
    CHECK(parse_lines(read_file(stage / "r.jsonl")).size() > 3);
    check_failure(stage.run("ulimit -f 60; " + endless + "-out /dev/null -out_filename full.mp4"), "File too large");
    CHECK(std::stoi(stage.probe("full.mp4").substr(6)) >= 30);
}

}  // namespace
}  // namespace dusknet::test
