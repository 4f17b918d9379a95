#include "support/reference.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "math/batch_norm.h"
#include "math/dropout.h"

namespace dusknet::test {
namespace {

using ControlValues = std::array<float, sizeof(Controls) / sizeof(float)>;

template <class Visit>
void each_pixel(const Shape& shape, Visit visit) {
    for (int n = 0; n < shape.batch; ++n)
        for (int y = 0; y < shape.height; ++y)
            for (int x = 0; x < shape.width; ++x) visit(n, y, x);
}

template <class Visit>
void each_value(const View& view, Visit visit) {
    for (int64_t p = 0; p < view.shape.pixels(); ++p)
        for (int c = 0; c < view.shape.channels; ++c) visit(p, c);
}

// The taps of output pixel (y, x) that lie inside the input.
template <class Visit>
void each_tap(const Window& window, const Shape& input, int y, int x, Visit visit) {
    for (int tap = 0; tap < window.taps(); ++tap) {
        const int in_y = window.input_y(y, tap / window.size), in_x = window.input_x(x, tap % window.size);
        if (in_y >= 0 && in_y < input.height && in_x >= 0 && in_x < input.width) visit(tap, in_y, in_x);
    }
}

struct Steps {
    Reference& memory;

    double* at(const View& view, int64_t pixel = 0) const { return memory.at(view, pixel); }
    double optional(const View& view, int64_t pixel, int c) const { return view ? at(view, pixel)[c] : 0; }
    void zero(const View& view) const {
        each_value(view, [&](int64_t p, int c) { at(view, p)[c] = 0; });
    }
    double standardised(const Norm& norm, int c, double x) const {
        return (x - at(norm.mean)[c]) / std::sqrt(at(norm.variance)[c] + 1e-5);
    }
    double normalised(const Norm& norm, int c, double x) const {
        return at(norm.scale)[c] * standardised(norm, c, x) + at(norm.shift)[c];
    }

    // Calls visit(image, input, weights, output, first channel, count) for each filter's each tap: it multiplies
    // `count` channels of one input pixel by `weights`, into the value at `output`.
    template <class Output, class Visit>
    void each_product(const View& x, const View& kernel, const Shape& y, Output output, Window window, int groups,
                      Visit visit) const {
        const int count = x.shape.channels / groups, filters = y.channels / groups;
        double* weights = at(kernel);
        each_pixel(y, [&](int n, int row, int column) {
            double* results = output((int64_t{n} * y.height + row) * y.width + column);
            each_tap(window, x.shape, row, column, [&](int tap, int in_y, int in_x) {
                double* pixel = memory.at(x, n, in_y, in_x);
                for (int f = 0; f < y.channels; ++f) {
                    const int first = f / filters * count;
                    visit(n, pixel + first, weights + (int64_t{f} * window.taps() + tap) * count, results[f], first,
                          count);
                }
            });
        });
    }

    void operator()(const step::Convolve& s) const {
        const Shape shape{s.y.shape.batch, s.y.shape.height / s.upsample, s.y.shape.width / s.upsample,
                          s.y.shape.channels};
        std::vector<double> sums(shape.count());
        each_product(
            s.x, s.kernel, shape, [&](int64_t p) { return &sums[p * shape.channels]; }, s.window, s.groups,
            [&](int n, const double* x, const double* w, double& sum, int first, int count) {
                const double* gate = s.gate ? at(s.gate, n) + first : nullptr;
                for (int c = 0; c < count; ++c) sum += x[c] * w[c] * (gate != nullptr ? gate[c] : 1);
            });
        each_pixel(s.y.shape, [&](int n, int y, int x) {
            const int64_t p = (int64_t{n} * shape.height + y / s.upsample) * shape.width + x / s.upsample;
            for (int f = 0; f < shape.channels; ++f) {
                const double z = sums[p * shape.channels + f] + optional(s.bias, 0, f);
                memory.at(s.y, n, y, x)[f] =
                    activate(s.activation, s.norm ? normalised(s.norm, f, z) : z) + optional(s.residual, p, f);
            }
        });
        if (s.means) (*this)(step::Average{s.y, s.means});
        if (s.moments.x) (*this)(s.moments);
    }

    void operator()(const step::ConvolveBackData& s) const {
        each_value(s.dx, [&](int64_t p, int c) { at(s.dx, p)[c] = optional(s.addend, p, c); });
        each_product(
            s.dx, s.kernel, s.dy.shape, [&](int64_t p) { return at(s.dy, p); }, s.window, s.groups,
            [](int, double* dx, const double* w, double dy, int, int count) {
                for (int c = 0; c < count; ++c) dx[c] += dy * w[c];
            });
        if (s.sums.x) (*this)(s.sums);
    }

    void operator()(const step::ConvolveBackKernel& s) const {
        each_product(
            s.x, s.dkernel, s.dy.shape, [&](int64_t p) { return at(s.dy, p); }, s.window, s.groups,
            [](int, const double* x, double* dw, double dy, int, int count) {
                for (int c = 0; c < count; ++c) dw[c] += dy * x[c];
            });
    }

    void operator()(const step::BiasBack& s) const {
        each_value(s.dy, [&](int64_t p, int c) { at(s.dbias)[c] += at(s.dy, p)[c]; });
    }

    void operator()(const step::Moments& s) const {
        const int64_t count = s.x.shape.pixels();
        double *mean = at(s.mean), *variance = at(s.variance);
        zero(s.mean);
        zero(s.variance);
        each_value(s.x, [&](int64_t p, int c) { mean[c] += at(s.x, p)[c] / count; });
        each_value(s.x, [&](int64_t p, int c) { variance[c] += std::pow(at(s.x, p)[c] - mean[c], 2) / count; });
        if (!s.running_mean) return;
        const double weight = memory.controls(s.controls).statistics_weight;
        for (int c = 0; c < s.x.shape.channels; ++c)
            track_statistics(at(s.running_mean)[c], at(s.running_variance)[c], mean[c], variance[c], count, weight);
    }

    void operator()(const step::Normalize& s) const {
        each_value(s.y, [&](int64_t p, int c) {
            at(s.y, p)[c] = activate(s.activation, normalised(s.norm, c, at(s.x, p)[c])) + optional(s.residual, p, c);
        });
    }

    template <class Back>
    double dz(const Back& s, int64_t p, int c) const {
        return at(s.dy, p)[c] * activation_slope(s.activation, normalised(s.norm, c, at(s.x, p)[c]));
    }

    void operator()(const step::NormalizeBackSums& s) const {
        zero(s.sum_dz);
        zero(s.sum_dz_normal);
        each_value(s.x, [&](int64_t p, int c) {
            at(s.sum_dz)[c] += dz(s, p, c);
            at(s.sum_dz_normal)[c] += dz(s, p, c) * standardised(s.norm, c, at(s.x, p)[c]);
        });
        if (s.dshift) (*this)(step::BiasBack{s.sum_dz, s.dshift});
        if (s.dscale) (*this)(step::BiasBack{s.sum_dz_normal, s.dscale});
    }

    void operator()(const step::NormalizeBack& s) const {
        each_value(s.x, [&](int64_t p, int c) {
            const double through_statistics =
                optional(s.sum_dz, 0, c) + optional(s.sum_dz_normal, 0, c) * standardised(s.norm, c, at(s.x, p)[c]);
            const double gain = at(s.norm.scale)[c] / std::sqrt(at(s.norm.variance)[c] + 1e-5);
            at(s.dx, p)[c] = gain * (dz(s, p, c) - through_statistics / s.x.shape.pixels());
        });
    }

    void operator()(const step::Sum& s) const {
        each_value(s.y, [&](int64_t p, int c) {
            at(s.y, p)[c] = activate(s.activation, at(s.a, p)[c] + optional(s.b, p, c));
        });
    }

    void operator()(const step::ActivateBack& s) const {
        each_value(s.dx, [&](int64_t p, int c) {
            at(s.dx, p)[c] = at(s.dy, p)[c] * activation_slope(s.activation, at(s.x, p)[c]);
        });
    }

    void operator()(const step::Bend& s) const {
        each_value(s.y, [&](int64_t p, int c) {
            const Tangent<double> tangent = bend(s.curve, at(s.x, p)[c]);
            at(s.y, p)[c] = s.dy ? at(s.dy, p)[c] * tangent.slope : tangent.value;
        });
    }

    void operator()(const step::Multiply& s) const {
        each_value(s.y, [&](int64_t p, int c) { at(s.y, p)[c] = at(s.a, p)[c] * at(s.b, p)[c]; });
    }

    // Value i of an image, counted channel by channel.
    double& planar(const View& view, int image, int i) const {
        return at(view, image * view.shape.area() + i % view.shape.area())[i / view.shape.area()];
    }

    void operator()(const step::Remap& s) const {
        const View &from = s.inverse ? s.y : s.x, &to = s.inverse ? s.x : s.y;
        const auto join = [&](double& source, double& target) { s.inverse ? source = target : target = source; };
        const int stride = s.rule.stride;
        zero(s.y);
        if (s.rule.move == Move::window)
            return each_pixel(to.shape, [&](int n, int y, int x) {
                const Remapping it = s.controls ? s.rule.drawn(memory.controls(s.controls).seed, s.salt, n) : s.rule;
                for (int c = 0; c < to.shape.channels; ++c)
                    join(memory.at(from, n, it.top + y * stride, it.left + x * stride)[c],
                         memory.at(to, n, y, it.mirrored ? to.shape.width - 1 - x : x)[c]);
            });
        const int height = s.rule.deep.height, width = s.rule.deep.width, few = s.rule.deep.channels / stride / stride;
        each_pixel({to.shape.batch, height, width}, [&](int n, int y, int x) {
            for (int k = 0; k < s.rule.deep.channels; ++k) {
                const int row = y * stride + k / few / stride, column = x * stride + k / few % stride;
                join(planar(from, n, (k % few * height * stride + row) * width * stride + column),
                     planar(to, n, (k * height + y) * width + x));
            }
        });
    }

    // Calls visit(input value, output value, taps inside the input) for each of those taps.
    template <class Visit>
    void each_pooled(const View& in, const View& out, const Window& window, Visit visit) const {
        each_pixel(out.shape, [&](int n, int y, int x) {
            int count = 0;
            each_tap(window, in.shape, y, x, [&](int, int, int) { ++count; });
            each_tap(window, in.shape, y, x, [&](int, int in_y, int in_x) {
                for (int c = 0; c < out.shape.channels; ++c)
                    visit(memory.at(in, n, in_y, in_x)[c], memory.at(out, n, y, x)[c], count);
            });
        });
    }

    void operator()(const step::LocalAverage& s) const {
        zero(s.y);
        each_pooled(s.x, s.y, s.window, [](double x, double& y, int count) { y += x / count; });
    }

    void operator()(const step::LocalAverageBack& s) const {
        zero(s.dx);
        each_pooled(s.dx, s.dy, s.window, [](double& dx, double dy, int count) { dx += dy / count; });
    }

    auto column(const View& weights, const Mixing& mixing, int c) const {
        return [=, this](int input) -> double { return at(weights)[input * mixing.columns + c % mixing.columns]; };
    }

    void operator()(const step::Share& s) const {
        each_value(s.y,
                   [&](int64_t n, int c) { at(s.y, n)[c] = s.mixing.share(column(s.weights, s.mixing, c), s.input); });
    }

    void operator()(const step::ShareBack& s) const {
        each_value(s.dy, [&](int64_t n, int c) {
            for (int other = 0; other < s.mixing.inputs; ++other)
                at(s.dweights)[other * s.mixing.columns + c % s.mixing.columns] +=
                    at(s.dy, n)[c] * s.mixing.slope(column(s.weights, s.mixing, c), s.input, other);
        });
    }

    void operator()(const step::SoftmaxLoss& s) const {
        const Softmax& rule = s.rule;
        double& loss = *at(s.loss) = 0;
        for (int n = 0; n < s.logits.shape.batch; ++n) {
            const auto odds = [&](int i) { return std::exp(planar(s.logits, n, i) / rule.temperature); };
            std::vector<double> totals(rule.groups);
            for (int i = 0; i < rule.classes; ++i) totals[i / rule.group_size()] += odds(i);
            for (int i = 0; i < rule.classes; ++i) {
                const double probability = odds(i) / totals[i / rule.group_size()];
                const double target = i == *at(s.truths, n) ? 1 - rule.smoothing : rule.smoothing / (rule.classes - 1);
                planar(s.dlogits, n, i) = probability - target;
                loss -= target * std::log(probability);
            }
        }
    }

    void operator()(const step::Copy& s) const {
        each_value(s.y, [&](int64_t p, int c) { at(s.y, p)[c] = at(s.x, p)[c]; });
    }

    void operator()(const step::Upsample& s) const {
        each_pixel(s.y.shape, [&](int n, int y, int x) {
            for (int c = 0; c < s.y.shape.channels; ++c)
                memory.at(s.y, n, y, x)[c] = s.scale * memory.at(s.x, n, y / s.stride, x / s.stride)[c];
        });
    }

    void operator()(const step::UpsampleBack& s) const {
        zero(s.dx);
        each_pixel(s.dy.shape, [&](int n, int y, int x) {
            for (int c = 0; c < s.dy.shape.channels; ++c)
                memory.at(s.dx, n, y / s.stride, x / s.stride)[c] += s.scale * memory.at(s.dy, n, y, x)[c];
        });
    }

    void operator()(const step::MaxPool& s) const {
        each_pixel(s.y.shape, [&](int n, int y, int x) {
            for (int c = 0; c < s.y.shape.channels; ++c) {
                double& best = memory.at(s.y, n, y, x)[c] = -INFINITY;
                each_tap(s.window, s.x.shape, y, x, [&](int tap, int in_y, int in_x) {
                    if (memory.at(s.x, n, in_y, in_x)[c] <= best) return;
                    best = memory.at(s.x, n, in_y, in_x)[c];
                    if (s.winners) memory.at(s.winners, n, y, x)[c] = tap;
                });
            }
        });
    }

    void operator()(const step::MaxPoolBack& s) const {
        zero(s.dx);
        each_pixel(s.dy.shape, [&](int n, int y, int x) {
            each_tap(s.window, s.dx.shape, y, x, [&](int tap, int in_y, int in_x) {
                for (int c = 0; c < s.dy.shape.channels; ++c)
                    if (memory.at(s.winners, n, y, x)[c] == tap)
                        memory.at(s.dx, n, in_y, in_x)[c] += memory.at(s.dy, n, y, x)[c];
            });
        });
    }

    void operator()(const step::Average& s) const {
        const int area = s.x.shape.area();
        zero(s.y);
        each_value(s.x, [&](int64_t p, int c) { at(s.y, p / area)[c] += at(s.x, p)[c] / area; });
    }

    void operator()(const step::AverageBack& s) const {
        const int area = s.dx.shape.area();
        each_value(s.dx, [&](int64_t p, int c) { at(s.dx, p)[c] = at(s.dy, p / area)[c] / area; });
    }

    void operator()(const step::Scale& s) const {
        each_value(s.y, [&](int64_t p, int c) { at(s.y, p)[c] = at(s.x, p)[c] * at(s.gate, p / s.x.shape.area())[c]; });
    }

    void operator()(const step::ScaleBackGate& s) const {
        zero(s.dgate);
        each_value(s.x,
                   [&](int64_t p, int c) { at(s.dgate, p / s.x.shape.area())[c] += at(s.x, p)[c] * at(s.dy, p)[c]; });
    }

    void operator()(const step::Gate& s) const {
        const step::GateWeights& w = s.weights;
        (*this)(step::Convolve{.x = s.means,
                               .kernel = w.squeeze,
                               .y = s.hidden,
                               .bias = w.squeeze_bias,
                               .activation = {Curve::rectifier, 0}});
        (*this)(step::Convolve{
            .x = s.hidden, .kernel = w.excite, .y = s.gate, .bias = w.excite_bias, .activation = {Curve::logistic}});
    }

    void operator()(const step::GateBack& s) const {
        const int hidden = s.hidden.shape.channels, channels = s.gate.shape.channels;
        zero(s.dhidden);
        each_value(s.gate, [&](int64_t n, int c) {
            const double gate = at(s.gate, n)[c], dz = at(s.dgate, n)[c] * gate * (1 - gate);
            if (s.dweights.excite_bias) at(s.dweights.excite_bias)[c] += dz;
            for (int h = 0; h < hidden; ++h) {
                if (at(s.hidden, n)[h] > 0) at(s.dhidden, n)[h] += dz * at(s.weights.excite)[c * hidden + h];
                if (s.dweights.excite) at(s.dweights.excite)[c * hidden + h] += dz * at(s.hidden, n)[h];
            }
        });
        (*this)(step::ConvolveBackData{s.dhidden, s.weights.squeeze, s.dmeans.slice(0, channels)});
        if (!s.dweights.squeeze) return;
        (*this)(step::ConvolveBackKernel{s.means, s.dhidden, s.dweights.squeeze});
        (*this)(step::BiasBack{s.dhidden, s.dweights.squeeze_bias});
    }

    void operator()(const step::Dropout& s) const {
        const float seed = memory.controls(s.controls).seed;
        each_value(s.y, [&](int64_t p, int c) {
            at(s.y, p)[c] = at(s.x, p)[c] * dropout_factor(s.probability, seed, s.salt, p * s.y.shape.channels + c);
        });
    }

    void operator()(const step::YoloLoss& s) const {
        const Shape shape = s.logits.shape;
        std::vector<float> weights;
        if (s.class_weights) weights.assign(at(s.class_weights), at(s.class_weights) + s.head.classes);
        double& loss = *at(s.loss) = 0;
        each_pixel(shape, [&](int n, int y, int x) {
            const std::vector<float> truths(at(s.truths, n), at(s.truths, n) + s.truths.shape.channels);
            for (int slot = 0; slot < s.head.slot_count; ++slot) {
                const int first = slot * s.head.values_per_slot();
                loss += prediction_gradient(
                    s.head, {x, y, shape.width, shape.height, slot},
                    [&](int i) { return static_cast<float>(memory.at(s.logits, n, y, x)[first + i]); },
                    Truths{truths.data(), s.truths.shape.channels / Truths::values},
                    [&](int i, float gradient) { memory.at(s.dlogits, n, y, x)[first + i] = gradient; },
                    weights.empty() ? nullptr : weights.data());
            }
        });
    }

    void operator()(const step::UnitLength& s) const {
        for (int64_t p = 0; p < s.x.shape.pixels(); ++p) {
            const double* x = at(s.x, p);
            double squares = 1e-10, along = 0;
            for (int c = 0; c < s.x.shape.channels; ++c) squares += x[c] * x[c], along += x[c] * optional(s.dy, p, c);
            for (int c = 0; c < s.x.shape.channels; ++c)
                at(s.y, p)[c] = (s.dy ? at(s.dy, p)[c] - x[c] * along / squares : x[c]) / std::sqrt(squares);
        }
    }

    void operator()(const step::SsdLoss& s) const { reference_ssd_loss(memory, s); }

    void operator()(const step::Update& s) const {
        const Controls controls = memory.controls(s.controls);
        double *weights = at(s.parameters), *gradients = at(s.gradients);
        double squares = 0;
        for (const step::Segment& segment : s.segments)
            for (int i = segment.offset; i < segment.offset + segment.count; ++i)
                squares += gradients[i] * gradients[i];
        const float norm = *at(s.norm) = std::sqrt(squares) * controls.gradient_scale;
        for (const step::Segment& segment : s.segments) {
            const double rate = controls.rate * segment.rate, decay = segment.decays ? s.optimiser.decay : 0;
            for (int i = segment.offset; i < segment.offset + segment.count; ++i) {
                const double gradient = std::exchange(gradients[i], 0) * gradient_factor(s.optimiser, controls, norm);
                if (!std::isfinite(norm)) continue;
                if (segment.rate > 0 && s.energy)
                    adamw_step(s.optimiser, controls, rate, decay, gradient, weights[i], at(s.velocity)[i],
                               at(s.energy)[i]);
                else if (segment.rate > 0)
                    sgd_step(s.optimiser, rate, decay, gradient, weights[i], at(s.velocity)[i]);
                if (s.average) average_step(controls, weights[i], at(s.average)[i]);
            }
        }
    }
};

}  // namespace

// The arena has a place for every two bytes, the smallest element.
Reference::Reference(const Plan& plan) : plan_(plan), arena_(plan.arena_bytes / 2, NAN) {
    for (int array = 0; array < flat_array_count; ++array) arrays_.emplace_back(plan.buffers[array].whole.pitch);
    for (const Buffer& buffer : plan.buffers)
        if (buffer.storage == Storage::kept) std::fill_n(at(buffer.whole), buffer.bytes() / 2, 0);
}

double* Reference::at(const View& view, int64_t pixel) {
    double* start = view.buffer < flat_array_count ? arrays_[view.buffer].data()
                                                   : &arena_[*plan_.buffers[view.buffer].offset_bytes / 2];
    return start + pixel * view.pitch + view.first_channel;
}

std::vector<double> Reference::read(const View& view) {
    std::vector<double> values;
    for (int64_t p = 0; p < view.shape.pixels(); ++p)
        values.insert(values.end(), at(view, p), at(view, p) + view.shape.channels);
    return values;
}

void Reference::write(const View& view, std::span<const float> values) {
    const int channels = view.shape.channels;
    for (int64_t p = 0; p < view.shape.pixels(); ++p)
        std::ranges::copy(values.subspan(p * channels, channels), at(view, p));
}

Controls Reference::controls(const View& view) {
    ControlValues values;
    std::copy_n(at(view), values.size(), values.begin());
    return std::bit_cast<Controls>(values);
}

void Reference::set_controls(const Controls& controls) {
    write(plan_.controls, std::bit_cast<ControlValues>(controls));
}

void Reference::run(const Work& work) { std::visit(Steps{*this}, work); }

void Reference::run(StepRange range) {
    for (int i = range.first; i < range.end; ++i) run(plan_.steps[i].work);
}

}  // namespace dusknet::test
