// Each limit of docs/limits.md, met with little memory and time to spare.
#include <fmt/core.h>

#include "cli/seer.h"
#include "core/memory.h"
#include "support/cases.h"
#include "train/project.h"

namespace dusknet::test {
namespace {

Outcome capped(const Scratch& folder, const std::string& command, int mib = 400) {
    return run_shell(folder.path(), fmt::format("ulimit -v {}; timeout 20 {} -nogpu -threads 1", mib << 10, command));
}

std::string repeated(std::string_view text, int count) {
    std::string all;
    for (int i = 0; i < count; ++i) all += text;
    return all;
}

TEST_CASE("limits: a file past one is refused without being read into memory") {
    const Seer seer;
    const auto refusal = [&](const std::string& command) {
        const Outcome outcome = capped(seer, command);
        CHECK_MESSAGE(outcome.status == 1, command);
        return outcome.err;
    };
    const std::string test = "dusknet detector test set/a.data a.cfg a.weights ";
    const std::string map = "dusknet detector map set/a.data a.cfg a.weights ";
    const std::string endless_line = "<(tr '\\0' x </dev/zero)";
    CHECK_MENTIONS(refusal(map + "-valid " + endless_line), ":1: is past the limit of 1048576 bytes in a line");
    CHECK_MENTIONS(refusal(test + "< " + endless_line), "standard input:1: is past the limit");
    CHECK_MENTIONS(refusal("dusknet bench /dev/zero"), "not text at all");

    seer.write("huge.pgm", "P5 20000 20000 255 ");
    CHECK_MENTIONS(refusal(test + "huge.pgm set/depth/1.png"), "over the limit of 134 million pixels");
    std::filesystem::resize_file(seer / "huge.pgm", size_t{5} << 30);
    CHECK_MENTIONS(refusal(test + "huge.pgm set/depth/1.png"), "past the limit of 4 GiB");
    std::filesystem::resize_file(seer.write("huge.txt", repeated("a.png\n", 20'000)), size_t{2} << 30);
    CHECK_MENTIONS(refusal(map + "-valid huge.txt"), "past the limit of 1024 MiB");

    seer.write("set/labels/1.txt", repeated("0 .5 .5 .1 .1\n", 100'001));
    CHECK_MENTIONS(refusal(map), "1.txt: is past the limit of 100000 boxes");
    seer.write("a.json",
               R"({"annotations": [)" + repeated(R"({"image_id":1,"category_id":1,"bbox":[1,1,2,2]},)", 100'001));
    CHECK_MENTIONS(refusal(map + "-valid a.json"), "past the limit of 100000 boxes");

    const auto cfg_refusal = [&](const std::string& text, const std::string& flags = "") {
        seer.write("b.cfg", cfg_text("[net] width=1024 height=1024 " + text));
        return refusal("dusknet bench b.cfg " + flags);
    };
    std::string keys;
    for (int i = 0; i < 1000; ++i) keys += fmt::format("key{}=1 ", i);
    CHECK_MENTIONS(cfg_refusal(keys), "past the limit of 1000 keys");
    CHECK_MENTIONS(cfg_refusal(repeated("[maxpool] ", 4097)), "the limit is 4096");
    CHECK_MENTIONS(cfg_refusal("[conv] filters=4000"), "past the limit of 2000000000 values");
    CHECK_MENTIONS(cfg_refusal("[avgpool] [conv] filters=50000 [conv] filters=50000"), "2000000000 parameters");
    CHECK_MENTIONS(cfg_refusal("[conv] filters=2", "-batch 2000"), "2^31 values in a tensor");
    CHECK_MENTIONS(cfg_refusal("[conv] filters=1000"), "out of memory");
}

// Each map is 7.8 GiB, and training keeps them all. Under the cap, a failure of the test cannot fill the machine.
TEST_CASE("limits: a network that needs more memory than the machine has is refused before it takes any") {
    CHECK_THROWS_AS(require_memory(memory_bytes() + 1), OutOfMemory);
    const Project project;
    const int layers = static_cast<int>(memory_bytes() >> 32) + 1;
    project.write("net.cfg",
                  cfg_text("[net] width=8192 height=8192 max_batches=1 " + repeated("[conv] filters=29 ", layers) +
                           "[avgpool] [conv] filters=6 [yolo] classes=1 anchors=9,9"));
    const Outcome outcome = capped(project, Project::command("a"));
    CHECK(outcome.status == 1);
    CHECK_MENTIONS(outcome.err, "MiB to give. Not even one image of 8192x8192 at a time fits");
}

TEST_CASE("limits: a batch that does not fit names the subdivisions that do") {
    const Project project;
    const auto train = [&](const std::string& subdivisions) {
        project.write("net.cfg",
                      cfg_text("[net] width=256 height=256 max_batches=1 batch=12 subdivisions=" + subdivisions +
                               " [conv] filters=128 [avgpool] [conv] filters=6 [yolo] classes=1 anchors=9,9"));
        return capped(project, Project::command("a"));
    };
    const std::string refusal = train("1").err, advice = "That is for 12 images of 256x256 at once; subdivisions=";
    const size_t at = refusal.find(advice);
    REQUIRE_MESSAGE(at != std::string::npos, refusal);
    const Outcome second_try = train(std::to_string(std::stoi(refusal.substr(at + advice.size()))));
    CHECK_MESSAGE(second_try.status == 0, second_try.err);
}

}  // namespace
}  // namespace dusknet::test
