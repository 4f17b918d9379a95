#include "core/group.h"
#include "support/cases.h"
#include "support/reference.h"
#include "train/project.h"
#include "train/replica.h"

using namespace dusknet;
using namespace dusknet::test;

TEST_CASE("two MPI ranks match one rank with two subdivisions") {
    if (!has_mpirun()) return;
    const Project project("max_batches=20 subdivisions=2");
    REQUIRE(project.train("one", "-nogpu").status == 0);
    project.write_cfg("max_batches=20");
    const Outcome outcome = run_shell(project.path(), mpirun(2) + Project::command("two", "-nogpu -threads 1"));
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    const auto one = project.learned("one/net_final.weights"), two = project.learned("two/net_final.weights");
    for (size_t i = 0; i < one.size(); ++i) CHECK(relative_error(two[i], one[i]) <= 1e-5);
}

TEST_CASE("when a rank dies the run fails, and its checkpoint is whole") {
    if (!has_mpirun()) return;
    const Project project("max_batches=1000000 learning_rate=0.001");
    const std::string rank =
        "bash -c 'echo $$ >pid$OMPI_COMM_WORLD_RANK; exec " + Project::command("a", "-nogpu -threads 1") + "'";
    const Outcome outcome =
        run_shell(project.path(), mpirun(2) + rank +
                                      " & until [ -e a/net_last.weights ] || ! kill -0 $!; do sleep 0.02; done; "
                                      "kill -9 $(cat pid1); wait $!");
    CHECK(outcome.status != 0);
    CHECK_MENTIONS(project.train("b", "a/net_last.weights -nogpu -iterations 1").err, "Resuming exactly");
}

TEST_CASE("threads sum as ranks do") {
    std::vector<std::vector<float>> totals(3);
    run_as_threads(3, [&](Group& group) {
        totals[group.rank] = {1, static_cast<float>(group.rank)};
        group.sum(totals[group.rank]);
        group.sum(totals[group.rank]);
    });
    for (const auto& total : totals) CHECK(total == std::vector<float>{9, 9});
}

TEST_CASE("ranks share out a step's mini-batches") {
    const auto count = [](const char* keys, int ranks) {
        return mini_batch_count(model_of(two_stream_cfg(keys)), ranks);
    };
    CHECK(count("batch=64 subdivisions=16", 4) == 16);
    CHECK(count("batch=8", 4) == 4);
    CHECK(count("batch=24 subdivisions=6", 4) == 8);
    CHECK_MENTIONS(error_of([&] { count("batch=8", 3); }), "set batch=9");
}
