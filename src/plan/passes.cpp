#include "plan/passes.h"

#include <algorithm>
#include <map>

#include "plan/operands.h"

namespace dusknet {
namespace {

// One pass's view of the plan: who writes and reads each buffer, and which steps are to go or to come.
class Rewrite {
public:
    Rewrite(Plan& plan, int alignment)
        : plan(plan),
          alignment(alignment),
          writers_(plan.buffers.size()),
          reads_(plan.buffers.size()),
          removed_(plan.steps.size()) {
        for (Step& step : plan.steps) {
            for (const Operand& operand : operands(step.work)) {
                if (operand.access == Access::read) ++reads_[operand.view.buffer];
                if (operand.access == Access::write) writers_[operand.view.buffer].push_back({&step, operand.view});
            }
        }
    }

    Plan& plan;
    const int alignment;

    template <class Kind, class Change>
    void each(Change change) {
        for (Step& step : plan.steps)
            if (auto* work = std::get_if<Kind>(&step.work); work != nullptr && !removed_[index(step)])
                change(step, *work);
    }

    bool is_whole_scratch(const View& view) const {
        const Buffer& buffer = plan.buffers[view.buffer];
        return buffer.storage == Storage::scratch && view == buffer.whole;
    }

    std::vector<Step*> writers(const View& view) const {
        std::vector<Step*> found;
        for (const auto& [step, written] : writers_[view.buffer])
            if (written.overlaps(view)) found.push_back(step);
        return found;
    }

    // The step of this kind that writes exactly the view.
    template <class Kind>
    Kind* source(const View& view) const {
        const auto& writes = writers_[view.buffer];
        return writes.size() == 1 && writes[0].second == view ? std::get_if<Kind>(&writes[0].first->work) : nullptr;
    }

    // The same, if only one step reads the view, so that it need not exist.
    template <class Kind>
    Kind* private_source(const View& view) const {
        return is_whole_scratch(view) && reads_[view.buffer] == 1 ? source<Kind>(view) : nullptr;
    }

    // Puts the source of the view in its reader's place, where all that either needs has been computed.
    void move_source(View view, Step& reader) {
        Step& source = *writers(view)[0];
        reader = source;
        remove(source);
    }

    void remove(const Step& step) { removed_[index(step)] = true; }
    void insert_before(const Step& step, Work work) {
        inserted_.emplace(index(step), Step{std::move(work), step.layer});
    }

    void finish() {
        std::vector<Step> steps;
        for (Step& step : plan.steps) {
            if (const auto extra = inserted_.find(index(step)); extra != inserted_.end())
                steps.push_back(extra->second);
            if (!removed_[index(step)]) steps.push_back(std::move(step));
        }
        plan.steps = std::move(steps);
    }

private:
    size_t index(const Step& step) const { return &step - plan.steps.data(); }

    std::vector<std::vector<std::pair<Step*, View>>> writers_;
    std::vector<int> reads_;
    std::vector<bool> removed_;
    std::map<size_t, Step> inserted_;
};

bool is_bare(const step::Convolve& it) {
    return !it.bias && !it.norm && it.activation.is_linear() && !it.residual && it.upsample == 1;
}

void fold_batch_norm(Rewrite& rewrite) {
    rewrite.each<step::Normalize>([&](Step& step, const step::Normalize& normalize) {
        auto* convolve = rewrite.private_source<step::Convolve>(normalize.x);
        if (convolve == nullptr || !is_bare(*convolve)) return;  // batch statistics make a second reader
        convolve->norm = normalize.norm;
        convolve->activation = normalize.activation;
        convolve->y = normalize.y;
        rewrite.move_source(normalize.x, step);
    });
}

void fuse_activation(Rewrite& rewrite) {
    rewrite.each<step::Sum>([&](Step& step, const step::Sum& sum) {
        const auto absorbs = [&](auto* source) {
            if (source == nullptr || !source->activation.is_linear()) return false;
            source->activation = sum.activation;
            source->y = sum.y;
            return true;
        };
        if (!sum.b && (absorbs(rewrite.private_source<step::Convolve>(sum.a)) ||
                       absorbs(rewrite.private_source<step::Sum>(sum.a))))
            rewrite.move_source(sum.a, step);
    });
}

// Makes the source of `term` add `other` and write `total`.
template <class Kind>
bool absorbs_sum(Rewrite& rewrite, View Kind::*addend, View Kind::*result, const View& term, const View& other,
                 const View& total) {
    Kind* source = rewrite.private_source<Kind>(term);
    if (source == nullptr || source->*addend) return false;
    source->*addend = other;
    source->*result = total;
    return true;
}

void fuse_residual(Rewrite& rewrite) {
    using namespace step;
    rewrite.each<Sum>([&](Step& step, const Sum& sum) {
        if (!sum.b || !sum.activation.is_linear()) return;
        for (const auto& [term, other] : {std::pair(sum.a, sum.b), std::pair(sum.b, sum.a)})
            if (absorbs_sum(rewrite, &Convolve::residual, &Convolve::y, term, other, sum.y) ||
                absorbs_sum(rewrite, &Normalize::residual, &Normalize::y, term, other, sum.y) ||
                absorbs_sum(rewrite, &ConvolveBackData::addend, &ConvolveBackData::dx, term, other, sum.y))
                return rewrite.move_source(term, step);
    });
}

void fuse_upsample(Rewrite& rewrite) {
    rewrite.each<step::Upsample>([&](Step& step, const step::Upsample& upsample) {
        auto* convolve = rewrite.private_source<step::Convolve>(upsample.x);
        if (convolve == nullptr || convolve->upsample != 1 || upsample.scale != 1) return;
        convolve->upsample = upsample.stride;
        convolve->y = upsample.y;
        rewrite.move_source(upsample.x, step);
    });
}

void fuse_gate(Rewrite& rewrite) {
    rewrite.each<step::Convolve>([&](Step& /*step*/, step::Convolve& convolve) {
        const auto* scale = rewrite.private_source<step::Scale>(convolve.x);
        if (scale == nullptr || scale->gate.type != Type::f32 || !convolve.window.is_pointwise() ||
            convolve.groups != 1)
            return;
        rewrite.remove(*rewrite.writers(convolve.x)[0]);
        convolve.x = scale->x;
        convolve.gate = scale->gate;
    });
}

void fuse_moments(Rewrite& rewrite) {
    rewrite.each<step::Moments>([&](Step& step, const step::Moments& moments) {
        auto* convolve = rewrite.source<step::Convolve>(moments.x);
        if (convolve == nullptr || !is_bare(*convolve) || convolve->gate || convolve->moments.x) return;
        convolve->moments = moments;
        rewrite.remove(step);
    });
}

void fuse_backward_sums(Rewrite& rewrite) {
    rewrite.each<step::NormalizeBackSums>([&](Step& step, const step::NormalizeBackSums& sums) {
        auto* back = rewrite.source<step::ConvolveBackData>(sums.dy);
        if (back == nullptr || back->sums.x) return;
        back->sums = sums;
        rewrite.remove(step);
    });
}

// A part that is a buffer of its own moves into its slice, unless its padding would cover the next part.
void elide_concatenation(Rewrite& rewrite) {
    Plan& plan = rewrite.plan;
    std::vector<View> homes(plan.buffers.size());
    rewrite.each<step::Copy>([&](Step& step, const step::Copy& copy) {
        const int first = copy.y.first_channel, end = first + copy.y.shape.channels;
        const bool is_last = end == plan.buffers[copy.y.buffer].whole.shape.channels;
        const bool is_aligned = first % rewrite.alignment == 0 && (is_last || end % rewrite.alignment == 0);
        if (!is_aligned || !rewrite.is_whole_scratch(copy.x) || homes[copy.x.buffer]) return;
        homes[copy.x.buffer] = copy.y;
        rewrite.remove(step);
    });
    for (Step& step : plan.steps)
        change_views(step.work, [&](View& view) {
            while (homes[view.buffer]) view = homes[view.buffer].slice(view.first_channel, view.shape.channels);
        });
}

void fuse_means(Rewrite& rewrite) {
    rewrite.each<step::Average>([&](Step& step, const step::Average& average) {
        const std::vector<Step*> sources = rewrite.writers(average.x);
        const int first = average.x.first_channel, end = first + average.x.shape.channels;
        const auto can_gather = [&](const Step* source) {
            const auto* it = std::get_if<step::Convolve>(&source->work);
            return it != nullptr && !it->means && !it->moments.x && it->y.first_channel >= first &&
                   it->y.first_channel + it->y.shape.channels <= end;
        };
        if (average.y.type != Type::f32 || sources.empty() || !std::ranges::all_of(sources, can_gather)) return;
        for (Step* source : sources) {
            auto& it = std::get<step::Convolve>(source->work);
            it.means = average.y.slice(it.y.first_channel - first, it.y.shape.channels);
        }
        rewrite.remove(step);
    });
}

// A Normalize's input is kept for its own gradient anyway, so its output can be made again when it is needed.
void recompute(Rewrite& rewrite) {
    rewrite.each<step::ConvolveBackKernel>([&](Step& step, step::ConvolveBackKernel& back) {
        const auto* normalize = rewrite.source<step::Normalize>(back.x);
        if (normalize == nullptr || normalize->residual || !rewrite.is_whole_scratch(back.x)) return;
        step::Normalize again = *normalize;
        again.y = back.x = rewrite.plan.add_buffer(back.x.shape, back.x.type, rewrite.alignment);
        rewrite.insert_before(step, again);
    });
}

constexpr std::array<void (*)(Rewrite&), fusion_names.size()> passes = {
    fold_batch_norm, fuse_activation,    fuse_residual,       fuse_upsample, fuse_gate,
    fuse_moments,    fuse_backward_sums, elide_concatenation, fuse_means,    recompute};

}  // namespace

void run_passes(Plan& plan, const PlanOptions& options) {
    for (size_t i = 0; i < passes.size(); ++i) {
        if (!options.fusions.has(static_cast<Fusion>(i))) continue;
        Rewrite rewrite(plan, options.channel_alignment);
        passes[i](rewrite);
        rewrite.finish();
    }
}

}  // namespace dusknet
