#include "train/project.h"

#include "io/weights.h"
#include "layers/read_model.h"
#include "support/cases.h"

namespace dusknet::test {

Project::Project(const std::string& net_keys, const std::string& head_keys) {
    static const Scratch scenes;
    static const int status = run_shell(scenes.path(), "dusknet synth . -count 10 -simple -empty 0 -nogpu").status;
    REQUIRE(status == 0);
    std::filesystem::copy(scenes.path(), *this / "data", std::filesystem::copy_options::recursive);
    write_cfg(net_keys, head_keys);
}

void Project::write_cfg(const std::string& net_keys, const std::string& head_keys) const {
    write("net.cfg",
          cfg_text(two_stream_cfg(net_keys + " batch=4 max_batches=8 learning_rate=0.01 hue=.1 angle=5") + head_keys));
}

std::string Project::command(const std::string& backup, const std::string& more) {
    return "dusknet detector train data/synth.data net.cfg -backup " + backup + " " + more;
}

Outcome Project::train(const std::string& backup, const std::string& more) const {
    return run_shell(path(), command(backup, more));
}

std::vector<std::vector<float>> Project::learned(const Path& weights) const {
    const Graph graph = read_model(*this / "net.cfg").graph;
    const Weights all = read_weights(*this / weights, graph);
    std::vector<std::vector<float>> values;
    for (const Parameter& it : graph.parameters)
        if (it.is_learned()) values.emplace_back(all.begin() + it.offset, all.begin() + it.offset + it.count());
    return values;
}

bool has_mpirun() {
    const bool found = run_shell(".", "mpirun --version | grep -q 'Open MPI'").status == 0;
    if (!found) ++skips()["Open MPI's mpirun is not installed"];
    return found;
}

std::string mpirun(int ranks) {
    return "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader --mca pml ob1 --mca "
           "oob_tcp_if_include lo -n " +
           std::to_string(ranks) + " ";
}

}  // namespace dusknet::test
