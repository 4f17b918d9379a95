#pragma once
#include <memory>
#include <span>

#include "plan/parameter_store.h"

namespace dusknet {

// A plan with its memory and program on a device.
class Executor {
public:
    // `separate` gives each buffer an allocation of its own, so that a memory checker sees overruns.
    enum class Layout : uint8_t { arena, separate };

    Executor(Plan plan, ParameterStore& parameters, Layout layout = Layout::arena);

    const Plan& plan() const { return plan_; }  // its views point into the device's memory
    Program& program() { return *program_; }
    void run() { program_->run(plan_.all()); }

    // A view's values, pixel after pixel with no gaps, converted from and to its type.
    void write(const View& view, std::span<const float> values);
    std::vector<float> read(const View& view);
    void set_controls(const Controls& controls);

private:
    void bind(View& view, ParameterStore& parameters);

    Backend& backend_;
    Plan plan_;
    std::vector<Memory> memory_;
    std::unique_ptr<Program> program_;
};

}  // namespace dusknet
