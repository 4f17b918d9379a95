#include "cuda/program.h"

#include <algorithm>

#include "cuda/steps/steps.h"

namespace dusknet::cuda {

GraphProgram::GraphProgram(Resources resources, std::vector<Step> steps)
    : resources_(std::move(resources)), steps_(std::move(steps)), rehearsals_(steps_.size(), Queue{resources_}) {
    Device& device = resources_.device;
    const auto zeros = [&](size_t bytes) {
        Memory memory = device.allocate(bytes);
        device.clear(memory.get(), bytes);
        return memory;
    };
    const auto is_update = [](const Step& step) { return std::holds_alternative<step::Update>(step.work); };
    resources_.updates = std::ranges::any_of(steps_, is_update);
    resources_.overflow_flag = zeros(sizeof(int));

    std::vector<size_t> workspace_bytes(1);
    for (const bool updates : {false, true})
        for (int i = 0; i < std::ssize(steps_); ++i) {
            if (is_update(steps_[i]) != updates) continue;
            play(rehearsals_[i], i);
            const size_t lane = steps_[i].lane;
            workspace_bytes.resize(std::max(workspace_bytes.size(), lane + 1));
            workspace_bytes[lane] = std::max(workspace_bytes[lane], rehearsals_[i].workspace_bytes);
        }
    // The first lanes hold the longest chains, so their blocks go first.
    for (const size_t bytes : workspace_bytes) {
        const int priority = static_cast<int>(lanes_.size() + 1 - workspace_bytes.size());
        lanes_.push_back({make_stream(priority), device.allocate(bytes), zeros(most_split_tiles * sizeof(unsigned))});
    }
}

void GraphProgram::play(Queue& queue, int step) {
    std::visit([&](const auto& work) { enqueue(queue, work); }, steps_[step].work);
}

void GraphProgram::pack_parameters() {
    resources_.device.clear(resources_.overflow_flag.get(), sizeof(int));
    Queue queue{resources_, resources_.device.stream()};
    for (const auto& [master, kernel] : resources_.kernels) pack(queue, kernel);
}

bool GraphProgram::overflowed() {
    int flag = 0;
    resources_.device.download(&flag, resources_.overflow_flag.get(), sizeof flag);
    return flag != 0;
}

void GraphProgram::enqueue_range(StepRange range) {
    cudaStream_t origin = lanes_[0].stream.get();
    const Event meeting = make_event();
    record(meeting, origin);
    for (size_t lane = 1; lane < lanes_.size(); ++lane) wait(lanes_[lane].stream.get(), meeting);

    std::map<int, Event> finished;  // of the steps that another lane waits for
    for (int i = range.first; i < range.end; ++i)
        for (const int earlier : steps_[i].waits_for)
            if (earlier >= range.first && !finished.contains(earlier)) finished[earlier] = make_event();

    std::vector<bool> ends_in_kernel(lanes_.size());
    for (int i = range.first; i < range.end; ++i) {
        const Step& step = steps_[i];
        const Lane& lane = lanes_[step.lane];
        Queue queue{resources_, lane.stream.get(), lane.workspace.get(), as<unsigned>(lane.counters)};
        queue.overlaps =
            resources_.device.card().is_hopper() && !resources_.blas;  // which may enqueue more than kernels
        queue.follows_kernel = ends_in_kernel[step.lane] && step.waits_for.empty();
        for (int next = i + 1; next < range.end && queue.next_weights.empty(); ++next)
            if (steps_[next].lane == step.lane) queue.next_weights = rehearsals_[next].weights;
        for (const int earlier : step.waits_for)
            if (earlier >= range.first) wait(queue.stream, finished[earlier]);
        play(queue, i);
        ends_in_kernel[step.lane] = queue.follows_kernel;
        if (finished.contains(i)) record(finished[i], queue.stream);
    }

    for (size_t lane = 1; lane < lanes_.size(); ++lane) {
        record(meeting, lanes_[lane].stream.get());
        wait(origin, meeting);
    }
}

GraphProgram::Graph GraphProgram::capture(StepRange range) {
    cudaStream_t origin = lanes_[0].stream.get();
    // Relaxed, since kernels are loaded on first use and other threads go on allocating.
    check(cudaStreamBeginCapture(origin, cudaStreamCaptureModeRelaxed), "capturing a graph");
    cudaGraph_t captured = nullptr;
    try {
        enqueue_range(range);
    } catch (...) {
        if (cudaStreamEndCapture(origin, &captured) == cudaSuccess) cudaGraphDestroy(captured);
        cudaGetLastError();
        throw;
    }
    check(cudaStreamEndCapture(origin, &captured), "capturing a graph");
    cudaGraphExec_t graph = nullptr;
    const cudaError_t status = cudaGraphInstantiate(&graph, captured, cudaGraphInstantiateFlagUseNodePriority);
    cudaGraphDestroy(captured);
    check(status, "preparing a graph");
    return {graph, cudaGraphExecDestroy};
}

void GraphProgram::run(StepRange range) {
    if (range.first == range.end) return;
    cudaStream_t stream = resources_.device.stream();
    Graph& graph = graphs_[range];
    if (!graph) graph = capture(range);
    check(cudaGraphLaunch(graph.get(), stream), "starting a graph");
}

}  // namespace dusknet::cuda
