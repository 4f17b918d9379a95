#include "video/stage.h"

#include <algorithm>

#include "core/image.h"
#include "core/text.h"
#include "support/cases.h"

namespace dusknet::test {
namespace {

constexpr int side = 7;

template <class T>
void append(std::string& bytes, const std::vector<T>& values) {
    bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

// Objectness is 20 * (the window's mean - 0.75), and the rest are constants.
std::string square_finder() {
    constexpr ptrdiff_t window = side * side * 3;
    std::vector<float> kernels(6 * window);
    std::fill_n(kernels.begin() + 4 * window, window, 20.F / window);
    std::string bytes;
    append(bytes, std::vector<int32_t>{0, 2, 0, 0, 0});
    append(bytes, std::vector<float>{0, 0, 0, 0, -15, 9});
    append(bytes, kernels);
    return bytes;
}

constexpr std::string_view functions = R"(
    demo() { dusknet detector demo a.data a.cfg a.weights -nogpu -threads 2 "$@"; }
    encode() { ffmpeg -nostdin -v error -y "$@"; }
    colour() { encode -f rawvideo -s 64x48 -pix_fmt rgb24 -framerate ${RATE:-10} -i colour.raw -c:v ffv1 "$@"; }
    depth() { encode -f rawvideo -s 64x48 -pix_fmt gray16le -framerate ${RATE:-10} -i depth.raw -c:v ffv1 "$@"; }
    await() { for _ in $(seq 1500); do "$@" 2>/dev/null && return; sleep 0.02; done; return 1; }
    export OMP_WAIT_POLICY=passive
)";

}  // namespace

bool has_program(const std::string& name) {
    const bool is_there = run_shell(".", "command -v " + name).status == 0;
    if (!is_there) ++skips()[name + " is not installed"];
    return is_there;
}

Stage::Stage() {
    write("a.cfg", cfg_text("[net] width=64 height=48 channels=3 [conv] filters=6 size=7 pad=1 activation=linear "
                            "[yolo] anchors=7,7 classes=1"));
    write("a.weights", square_finder());
    write("a.names", "person\n");
    write("a.data", "names=a.names\n");
    std::string colours, depths;
    for (int i = 0; i < length; ++i) {
        ColourImage colour(width, height, 3);
        Image<uint16_t> depth(width, height, 1, 4000);
        for (int y = 17; y < 17 + side; ++y) {
            std::fill_n(colour.at(7 + 2 * i, y), 3 * side, 255);
            std::fill_n(depth.at(7 + 2 * i, y), side, 2001 + 50 * i);
        }
        append(colours, colour.pixels);
        append(depths, depth.pixels);
    }
    write("colour.raw", colours);
    write("depth.raw", depths);
}

Outcome Stage::run(const std::string& script) const { return run_shell(path(), std::string(functions) + script); }

std::string Stage::probe(const std::string& video) const {
    return std::string(
        trim(run("ffprobe -v fatal -count_frames -show_entries stream=width,height,nb_read_frames -of csv=p=0 " + video)
                 .out));
}

std::vector<nlohmann::json> parse_lines(const std::string& text) {
    CHECK((text.empty() || text.back() == '\n'));
    std::vector<nlohmann::json> frames;
    for (const std::string_view line : split(text, "\n")) frames.push_back(nlohmann::json::parse(line));
    return frames;
}

void check_walk(const Outcome& outcome, int count, bool has_depth) {
    const auto frames = parse_lines(outcome.out);
    REQUIRE_MESSAGE(std::ssize(frames) == count, outcome.err);
    for (int i = 0; i < count; ++i) {
        CHECK(frames[i].at("frame_id") == i + 1);
        REQUIRE(frames[i].at("objects").size() == 1);
        const nlohmann::json& object = frames[i]["objects"][0];
        CHECK(object.at("track_id") == 1);
        CHECK(object["relative_coordinates"]["center_x"].get<double>() * Stage::width ==
              doctest::Approx(10.5 + 2 * i).epsilon(1e-4));
        CHECK(object.value("distance", 0.0) == doctest::Approx(has_depth ? 2.001 + 0.05 * i : 0));
    }
}

}  // namespace dusknet::test
