// The shipped model, held to the figures that it has to reach.
#include <fmt/core.h>

#include "support/harness.h"

namespace dusknet::test {
namespace {

const std::string model = " cfg/people.cfg weights/people.weights -nogpu ";

double average_precision(const Scratch& folder, const std::string& arguments) {
    const Outcome outcome =
        run_shell(folder.path(), "dusknet detector map " + arguments + " | grep -oP '(?<=mAP@0.50\\) = )[0-9.]+'");
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return std::stod(outcome.out);
}

int people_in(const std::string& text) {
    int count = 0;
    for (size_t at = text.find("person: "); at != std::string::npos; at = text.find("person: ", at + 1)) ++count;
    return count;
}

TEST_CASE("the shipped model is small, and the demo shows it at work") {
    CHECK(std::filesystem::file_size(project_file("weights/people.weights")) <= 8000000);
    const Scratch folder;
    const Outcome outcome = run_shell(folder.path(), fmt::format("'{}' .", project_file("examples/demo.sh").string()));
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    const size_t dark = outcome.out.find("A dark scene");
    CHECK(people_in(outcome.out.substr(0, dark)) == 3);
    CHECK(people_in(outcome.out.substr(dark)) == 3);
    for (const std::string name : {"lit", "dark"}) {
        CHECK(std::filesystem::exists(folder / (name + ".jpg")));
        CHECK(average_precision(folder, fmt::format("{}/synth.data{}", name, model)) == 1);
    }
    CHECK(average_precision(folder, "data/synth.data" + model) > 0.8);
}

TEST_CASE("the shipped model finds real people, in light and in darkness") {
    const auto data = shared("data");
    if (!data) return;
    const Scratch folder;
    std::filesystem::create_directory_symlink(std::filesystem::absolute(*data), folder / "real");
    const std::string tunnel = "real/tunnel/tunnel.data" + model + "-valid real/tunnel/rgb";
    CHECK(average_precision(folder, "real/rooms/rooms.data" + model) >= 0.93);
    CHECK(average_precision(folder, tunnel) >= 0.93);
    CHECK(average_precision(folder, tunnel + " -blank colour") >= 0.7);
    for (const int frame : {20, 30, 40, 50}) {
        const std::string pair = fmt::format("real/realsense/color/000{0}.png real/realsense/depth/000{0}.png", frame);
        CHECK(people_in(
                  run_shell(folder.path(),
                            fmt::format("dusknet detector test data/people.data{}{} -depth_scale 1000", model, pair))
                      .out) == 2);
    }
}

}  // namespace
}  // namespace dusknet::test
