#include "support/reference.h"
#include "train/project.h"

using namespace dusknet;
using namespace dusknet::test;

TEST_SUITE_BEGIN("gpu");

TEST_CASE("a run on the GPU resumes to the same bytes") {
    if (!has_gpu()) return;
    const Project project("max_batches=3 batch=2 ema_alpha=0.9");
    CHECK(project.train("a", "-map").err.starts_with("GPU 0"));
    project.train("b", "-iterations 1");
    project.train("b", "b/net_last.weights -threads 1");
    CHECK((project.bytes("a/net_final.weights") == project.bytes("b/net_final.weights")));
}

TEST_CASE("two GPU ranks, summed through a stand-in for NCCL, match one rank with two subdivisions") {
    if (!has_gpu() || !has_mpirun()) return;
    const Path stand_in = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "stand-in";
    if (!exists(stand_in / "libnccl.so.2")) return void(++skips()["the stand-in for NCCL needs nccl.h to build"]);
    const Project project("max_batches=2 subdivisions=2");
    REQUIRE(project.train("one").status == 0);
    const Outcome outcome = run_shell(project.path(), "LD_LIBRARY_PATH='" + stand_in.string() + "':$LD_LIBRARY_PATH " +
                                                          mpirun(2) + Project::command("two", "-i 0 -threads 1"));
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    const auto one = project.learned("one/net_final.weights"), two = project.learned("two/net_final.weights");
    for (size_t i = 0; i < one.size(); ++i) CHECK(relative_error(two[i], one[i]) <= 1e-5);
}

TEST_SUITE_END();
