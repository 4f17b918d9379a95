// Every step as a slow, obvious loop in double. This is the specification that both back ends are held to.
#pragma once
#include <span>
#include <vector>

#include "plan/plan.h"

namespace dusknet::test {

// Buffers share an arena as the plan says, so a wrong placement gives wrong results here too.
class Reference {
public:
    explicit Reference(const Plan& plan);

    double* at(const View& view, int64_t pixel = 0);
    double* at(const View& view, int image, int y, int x) {
        return at(view, (int64_t{image} * view.shape.height + y) * view.shape.width + x);
    }
    std::vector<double> read(const View& view);
    void write(const View& view, std::span<const float> values);
    Controls controls(const View& view);
    void set_controls(const Controls& controls);

    void run(const Work& work);
    void run(StepRange range);

private:
    const Plan& plan_;
    std::vector<double> arena_;
    std::vector<std::vector<double>> arrays_;
};

void reference_ssd_loss(Reference& memory, const step::SsdLoss& step);

// |a - b| / max(|b|, floor) in the 2-norm; NaN if either holds one.
template <class A, class B>
double relative_error(const A& a, const B& b, double floor = 1e-30) {
    double difference = a.size() == b.size() ? 0 : NAN, size = 0;
    for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
        difference += (double{a[i]} - b[i]) * (double{a[i]} - b[i]);
        size += double{b[i]} * b[i];
    }
    return std::sqrt(difference) / std::max(std::sqrt(size), floor);
}

}  // namespace dusknet::test
