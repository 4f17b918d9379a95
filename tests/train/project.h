#pragma once
#include "graph/graph.h"
#include "support/harness.h"

namespace dusknet::test {

// A folder with a few synthetic scenes in data/ and a small two-stream net.cfg.
class Project : public Scratch {
public:
    // Keys given here win over the usual ones.
    explicit Project(const std::string& net_keys = "", const std::string& head_keys = "");

    void write_cfg(const std::string& net_keys, const std::string& head_keys = "") const;
    // The command that trains into the folder `backup`, with more words after it.
    static std::string command(const std::string& backup, const std::string& more = "");
    Outcome train(const std::string& backup, const std::string& more = "") const;
    std::string bytes(const Path& file) const { return read_file(*this / file); }
    // The values of each parameter that is learned.
    std::vector<std::vector<float>> learned(const Path& weights) const;
};

// False, with a recorded skip, when Open MPI is not installed.
bool has_mpirun();
std::string mpirun(int ranks);  // the start of a command

}  // namespace dusknet::test
