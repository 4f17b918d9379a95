#include <fmt/core.h>

#include <algorithm>

#include "core/random.h"
#include "train/project.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

// Starts training in the background, and sends it the signal after it has printed `lines` steps.
std::string interrupted(const std::string& more, int lines, const char* signal, double delay = 0) {
    return fmt::format(
        "set -m; rm -f log; {} >log & until [ $(cat log 2>/dev/null | wc -l) -ge {} ] || ! kill -0 $!; do sleep 0.002; "
        "done; "
        "sleep {:.4f}; kill -{} $!; wait $!",
        Project::command("b", more), lines, delay, signal);
}

}  // namespace

TEST_CASE("a stopped run resumes to the same bytes, whatever the threads") {
    for (const auto& [net_keys, head_keys] :
         {std::pair("", ""), std::pair("optimizer=adamw ema_alpha=0.9 subdivisions=2 mosaic=1", "random=1")}) {
        const Project project(net_keys, head_keys);
        REQUIRE(project.train("a", "-seed 3").status == 0);
        REQUIRE(project.train("b", "-seed 3 -iterations 3 -threads 1").status == 0);
        CHECK(!exists(project / "b/net_final.weights"));
        CHECK_MENTIONS(project.train("b", "b/net_last.weights -threads 3 -cache 0").err,
                       "Resuming exactly from b/net_last.weights, after step 3");
        CHECK((project.bytes("a/net_final.weights") == project.bytes("b/net_final.weights")));
        CHECK(std::ranges::count(project.bytes("b/net.jsonl"), '\n') == 8);
        CHECK(!exists(project / "b/net_last.12.state"));
        project.train("c", "-seed 4");
        CHECK((project.bytes("a/net_final.weights") != project.bytes("c/net_final.weights")));
    }
}

TEST_CASE("signals save, and kill -9 at any moment loses only steps") {
    const Project project("max_batches=1000000 batch=2 learning_rate=0.001");
    CHECK(run_shell(project.path(), interrupted("-threads 1", 2, "INT")).status == 130);
    CHECK(run_shell(project.path(), interrupted("b/net_last.weights -threads 1", 2, "TERM")).status == 143);
    Random random(1);
    for (int kill = 0; kill < 5; ++kill)
        REQUIRE(run_shell(project.path(),
                          interrupted("b/net_last.weights -threads 1", 90, "KILL", random.uniform(0, 0.03F)))
                    .status == 137);

    const std::string end =
        fmt::format("-threads 1 -iterations {}", std::ranges::count(project.bytes("b/net.jsonl"), '\n') + 5);
    CHECK_MENTIONS(project.train("b", "b/net_last.weights " + end).err, "Resuming exactly");
    project.train("a", end);
    CHECK((project.bytes("a/net_last.weights") == project.bytes("b/net_last.weights")));
}

TEST_CASE("a kill between a checkpoint's two files leaves the older pair usable") {
    const Project project;
    project.train("a");
    project.train("b", "-iterations 3");
    project.train("c", "-iterations 5");
    std::filesystem::copy(project / "c/net_last.20.state", project / "b");
    CHECK_MENTIONS(project.train("b", "b/net_last.weights").err, "after step 3");
    CHECK((project.bytes("a/net_final.weights") == project.bytes("b/net_final.weights")));
}

TEST_CASE("on a full disk the earlier checkpoint survives") {
    const Project project;
    project.train("a");
    project.train("b", "-iterations 3");
    const Outcome full =
        run_shell(project.path(), "ulimit -f 20; " + Project::command("b", "b/net_last.weights -iterations 5"));
    CHECK(full.status == 1);
    CHECK_MENTIONS(full.err, "the last good checkpoint is b/net_last.weights");
    CHECK_MENTIONS(project.train("b", "b/net_last.weights").err, "after step 3");
    CHECK((project.bytes("a/net_final.weights") == project.bytes("b/net_final.weights")));
}

TEST_CASE("a state that is damaged, foreign or missing is never used silently") {
    const Project project;
    project.train("a", "-iterations 3 -seed 1");
    project.train("b", "-iterations 3 -seed 2");
    const std::string state = project.bytes("b/net_last.12.state");
    const auto with_state = [&](const std::string& bytes) {
        project.write("b/net_last.12.state", bytes);
        return project.train("c", "b/net_last.weights").err;
    };
    CHECK_MENTIONS(with_state(state.substr(0, state.size() / 2)), "is cut short");
    CHECK_MENTIONS(with_state(std::string(state).replace(900, 2, "xx")), "is damaged");
    CHECK_MENTIONS(with_state(std::string(state).replace(19, 1, "\x80")), "is damaged");  // the count of updates
    CHECK_MENTIONS(with_state(std::string(state).replace(8, 1, "\2")), "has format 2");
    CHECK_MENTIONS(with_state(project.bytes("a/net_last.12.state")), "was saved with other weights");
    std::filesystem::remove(project / "b/net_last.12.state");
    CHECK_MENTIONS(project.train("c", "b/net_last.weights").err, "after its step 3 with a new optimiser state");
}

TEST_CASE("a run that diverges stops, and leaves its checkpoint alone") {
    const Project project("max_batches=200 policy=steps steps=4 scales=1e30");
    project.train("a", "-iterations 3");
    const std::string good = project.bytes("a/net_last.weights");
    const Outcome outcome = project.train("a", "a/net_last.weights");
    CHECK(outcome.status == 1);
    CHECK_MENTIONS(outcome.err, "is skipped, since its loss or gradient is not finite (5 so far)");
    CHECK_MENTIONS(outcome.err, "lower learning_rate");
    CHECK_MENTIONS(outcome.err, "the last good checkpoint is a/net_last.weights");
    CHECK((project.bytes("a/net_last.weights") == good));
    CHECK(project.bytes("a/net.jsonl").find("nan") == std::string::npos);
}

TEST_CASE("a closed pipe or terminal saves too") {
    const Project project("max_batches=1000000 batch=2 learning_rate=0.001");
    run_shell(project.path(), Project::command("a", "-threads 1 2>&1 | head -n 8"));
    CHECK(exists(project / "a/net_last.weights"));
    CHECK(run_shell(project.path(), interrupted("-threads 1", 2, "HUP")).status == 129);
    CHECK(exists(project / "b/net_last.weights"));
}

TEST_CASE("a new run keeps the checkpoints of an earlier one") {
    const Project project;
    project.train("a", "-iterations 5");
    const std::string first = project.bytes("a/net_last.weights");
    CHECK_MENTIONS(project.train("a", "-iterations 2").err, "is kept as a/earlier-1/net_last.weights");
    CHECK((project.bytes("a/earlier-1/net_last.weights") == first));
    CHECK_MENTIONS(project.train("b", "a/earlier-1/net_last.weights").err, "Resuming exactly");
    project.train("a", "a/net_last.weights");
    CHECK(!exists(project / "a/earlier-2"));
}

TEST_CASE("resuming with another batch says that it is not exact") {
    const Project project;
    project.train("a", "-iterations 4");
    project.write_cfg("batch=8");
    CHECK_MENTIONS(project.train("a", "a/net_last.weights").err,
                   "batch has changed, so its 16 images count as 2 steps");
}
