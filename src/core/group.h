// The processes or threads that train one network together.
#pragma once
#include <functional>
#include <memory>
#include <span>

namespace dusknet {

// By itself, a group of one.
class Group {
public:
    virtual ~Group() = default;

    int rank = 0, size = 1;
    int local_rank = 0, local_size = 1;  // among those on this machine

    // Every rank calls it, and gets the same totals in place of its values.
    virtual void sum(std::span<float> /*values*/) {}
    // Says that this rank has ended well. One that exits without it takes the others down.
    virtual void leave() {}
};

// The ranks that Open MPI's mpirun started, or a group of one without it.
std::unique_ptr<Group> join_launched_group();

// Calls work(group) on `size` threads, as rank 0 on the caller's. An exception on any of them ends the process, since
// the others may be waiting for it inside a library.
void run_as_threads(int size, const std::function<void(Group&)>& work);

}  // namespace dusknet
