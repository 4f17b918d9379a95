#include "cpu/backend.h"

#include <cstring>

#include "core/error.h"
#include "core/group.h"
#include "core/parallel.h"
#include "cpu/box_finder.h"
#include "cpu/ceilings.h"
#include "cpu/encoder.h"
#include "cpu/multiply.h"
#include "cpu/operation.h"
#include "cpu/pixels/renderer.h"
#include "cpu/stereo/matcher.h"

namespace dusknet::cpu {
namespace {

class CpuProgram final : public Program {
public:
    CpuProgram(const std::vector<Step>& steps, Heap& heap) : team_(thread_count()) {
        for (const Step& step : steps) {
            operations_.push_back(std::visit([&](const auto& work) { return prepare(work, team_); }, step.work));
            updates_.push_back(std::holds_alternative<step::Update>(step.work));
        }
        team_.allocate(heap);
    }

    void pack_parameters() override {
        team_.gather([this] { pack(); });
    }

    void run(StepRange range) override {
        team_.gather([this, range] {
            for (int i = range.first; i < range.end; ++i) {
                operations_[i].run();
                if (updates_[i]) pack();
            }
        });
    }

    std::string describe(int step) const override { return operations_[step].description; }
    bool overflowed() override { return false; }

private:
    void pack() {
        for (const Operation& operation : operations_)
            if (operation.pack) operation.pack();
    }

    Team team_;
    std::vector<Operation> operations_;
    std::vector<bool> updates_;
};

class HostSum final : public GradientSum {
public:
    explicit HostSum(Group& group) : group_(group) {}

    void start(float* values, size_t count) override { group_.sum({values, count}); }
    void finish() override {}

private:
    Group& group_;
};

class CpuBackend final : public Backend {
public:
    CpuBackend() {
        const int threads = thread_count();
        traits_.name = fmt::format("CPU ({}, {} thread{})", vector_unit().name, threads, threads == 1 ? "" : "s");
        traits_.on_host = true;
        traits_.fusions = Fusions::all().without({Fusion::upsample, Fusion::means, Fusion::recompute});
    }

    const Traits& traits() const override { return traits_; }
    Ceilings ceilings(Type /*type*/) override { return measure_ceilings(); }

    Memory allocate(size_t bytes) override { return heap_.allocate(bytes); }
    size_t peak_bytes() const override { return heap_.peak_bytes(); }
    void clear(void* device, size_t bytes) override { std::memset(device, 0, bytes); }
    void upload(void* device, const void* host, size_t bytes) override { std::memcpy(device, host, bytes); }
    void download(void* host, const void* device, size_t bytes) override { std::memcpy(host, device, bytes); }

    std::unique_ptr<Program> compile(std::vector<Step> steps) override {
        return std::make_unique<CpuProgram>(steps, heap_);
    }
    std::unique_ptr<Encoder> make_encoder(std::vector<NetworkInput> inputs) override {
        return cpu::make_encoder(std::move(inputs));
    }
    std::unique_ptr<BoxFinder> make_box_finder(std::vector<HeadOutput> heads) override {
        return cpu::make_box_finder(std::move(heads));
    }
    std::unique_ptr<GradientSum> make_gradient_sum(Group& group) override { return std::make_unique<HostSum>(group); }
    std::unique_ptr<StereoMatcher> make_stereo_matcher() override { return cpu::make_stereo_matcher(); }
    std::unique_ptr<Renderer> make_renderer() override { return cpu::make_renderer(); }

    double milliseconds(const std::function<void()>& work) override { return milliseconds_of(work); }

private:
    Traits traits_;
    Heap heap_;
};

}  // namespace

std::unique_ptr<Backend> open() { return std::make_unique<CpuBackend>(); }

}  // namespace dusknet::cpu
