#pragma once
#include <map>
#include <vector>

#include "cuda/runtime/queue.h"

namespace dusknet::cuda {

// Each range of steps becomes a CUDA graph when it is first run, with a branch for each lane.
class GraphProgram final : public Program {
public:
    GraphProgram(Resources resources, std::vector<Step> steps);

    void pack_parameters() override;
    void run(StepRange range) override;
    std::string describe(int step) const override { return rehearsals_[step].description; }
    bool overflowed() override;

    // Of a step that runs on tensor cores.
    const std::optional<ProductShape>& product_shape(int step) const { return rehearsals_[step].shape; }

private:
    struct Lane {
        Stream stream;
        Memory workspace, counters;
    };
    using Graph = std::shared_ptr<CUgraphExec_st>;

    void play(Queue& queue, int step);
    void enqueue_range(StepRange range);
    Graph capture(StepRange range);

    Resources resources_;
    std::vector<Step> steps_;
    std::vector<Queue> rehearsals_;
    std::vector<Lane> lanes_;
    std::map<StepRange, Graph> graphs_;
};

}  // namespace dusknet::cuda
