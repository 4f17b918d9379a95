#include "core/group.h"

#include <algorithm>
#include <barrier>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "core/shared_library.h"
#include "core/text.h"

namespace dusknet {
namespace {

// Open MPI's handles are the addresses of its globals, so the build needs neither its header nor its library.
// An MPI error ends all ranks by itself.
class MpiGroup final : public Group {
public:
    explicit MpiGroup(const char* local) {
        library_.find<int(int*, char***)>("MPI_Init")(nullptr, nullptr);
        library_.find<int(void*, int*)>("MPI_Comm_rank")(world_, &rank);
        library_.find<int(void*, int*)>("MPI_Comm_size")(world_, &size);
        local_rank = parse_integer(local).value_or(0);
        const char* local_count = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
        local_size = local_count == nullptr ? size : parse_integer(local_count).value_or(size);
    }

    void sum(std::span<float> values) override {
        constexpr intptr_t in_place = 1;
        all_reduce_(in_place, values.data(), static_cast<int>(values.size()), float_, sum_, world_);
    }
    void leave() override { library_.find<int()>("MPI_Finalize")(); }

private:
    using AllReduce = int(intptr_t, void*, int, void*, void*, void*);

    SharedLibrary library_{"libmpi.so.40", "training under mpirun needs Open MPI 3 or later (Debian: openmpi-bin)"};
    void* world_ = library_.find<void>("ompi_mpi_comm_world");
    void* float_ = library_.find<void>("ompi_mpi_float");
    void* sum_ = library_.find<void>("ompi_mpi_op_sum");
    AllReduce* all_reduce_ = library_.find<AllReduce>("MPI_Allreduce");
};

struct Table {
    std::barrier<> barrier;
    std::vector<std::span<float>> values;
};

class ThreadGroup final : public Group {
public:
    ThreadGroup(Table& table, int own_rank) : table_(table) {
        rank = local_rank = own_rank;
        size = local_size = static_cast<int>(table.values.size());
    }

    void sum(std::span<float> values) override {
        table_.values[rank] = values;
        table_.barrier.arrive_and_wait();
        std::vector<float> totals(values.size());
        for (const std::span<float> part : table_.values)
            std::ranges::transform(totals, part, totals.begin(), std::plus());
        table_.barrier.arrive_and_wait();
        std::ranges::copy(totals, values.begin());
    }

private:
    Table& table_;
};

}  // namespace

std::unique_ptr<Group> join_launched_group() {
    const char* local_rank = std::getenv("OMPI_COMM_WORLD_LOCAL_RANK");
    return local_rank == nullptr ? std::make_unique<Group>() : std::make_unique<MpiGroup>(local_rank);
}

void run_as_threads(int size, const std::function<void(Group&)>& work) {
    Table table{std::barrier(size), std::vector<std::span<float>>(size)};
    const auto run = [&](int rank) {
        try {
            ThreadGroup group(table, rank);
            work(group);
        } catch (const std::exception& error) {
            std::fflush(stdout);
            std::fprintf(stderr, "error: %s\n", error.what());
            std::_Exit(1);
        }
    };
    std::vector<std::jthread> threads;
    for (int rank = 1; rank < size; ++rank) threads.emplace_back(run, rank);
    run(0);
}

}  // namespace dusknet
