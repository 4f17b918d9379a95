#include "plan/lanes.h"

#include <algorithm>

#include "plan/operands.h"

namespace dusknet {
namespace {

// How many kernel gradients a side lane may fall behind. Each keeps two maps alive, which costs memory.
constexpr int most_lag = 3;

// For each step, the earlier ones that touch the same values, at least one of the two writing. Latest first.
std::vector<std::vector<int>> dependencies(const Plan& plan) {
    std::vector<std::vector<std::pair<int, Operand>>> uses(plan.buffers.size());
    std::vector<std::vector<int>> needs(plan.steps.size());
    for (int i = 0; i < std::ssize(plan.steps); ++i) {
        for (const Operand& operand : operands(plan.steps[i].work)) {
            for (const auto& [step, use] : uses[operand.view.buffer])
                if ((use.access != Access::read || operand.access != Access::read) && step != i &&
                    use.view.overlaps(operand.view))
                    needs[i].push_back(step);
            uses[operand.view.buffer].emplace_back(i, operand);
        }
        std::ranges::sort(needs[i], std::greater());
    }
    return needs;
}

// The steps that only the update waits for.
std::vector<bool> side_steps(const Plan& plan, const std::vector<std::vector<int>>& needs) {
    std::vector<bool> side(plan.steps.size()), feeds_chain(plan.steps.size()), feeds_side(plan.steps.size());
    for (size_t i = side.size(); i-- > 0;) {
        const Work& work = plan.steps[i].work;
        if (std::holds_alternative<step::Update>(work)) continue;
        side[i] = std::holds_alternative<step::ConvolveBackKernel>(work) ||
                  std::holds_alternative<step::BiasBack>(work) ||
                  (std::holds_alternative<step::Normalize>(work) && feeds_side[i] && !feeds_chain[i]);
        for (const int earlier : needs[i]) (side[i] ? feeds_side : feeds_chain)[earlier] = true;
    }
    return side;
}

class Scheduler {
public:
    Scheduler(Plan& plan, int lanes, bool has_side_steps)
        : steps_(plan.steps),
          side_lanes_(has_side_steps ? lanes / 2 : 0),
          chain_lanes_(lanes - side_lanes_),
          members_(lanes) {}

    void add(int step, std::vector<int> needs, bool is_side) {
        int lane = 0;
        if (is_side && side_lanes_ > 0) {
            lane = side_lane();
        } else {
            lane = current_chain_ = chain_lane(needs);
            if (const int laggard = lagging_step(); laggard >= 0) needs.push_back(laggard);
        }
        Progress known(members_.size(), -1);
        if (tail(lane) >= 0) learn(known, tail(lane));
        for (const int earlier : needs) {
            if (known[steps_[earlier].lane] >= earlier) continue;
            steps_[step].waits_for.push_back(earlier);
            learn(known, earlier);
        }
        steps_[step].lane = lane;
        members_[lane].push_back(step);
        progress.push_back(known);
    }

    std::vector<Progress> progress;

private:
    int tail(int lane) const { return members_[lane].empty() ? -1 : members_[lane].back(); }
    int side_lane() const { return chain_lanes_ + current_chain_ % side_lanes_; }

    void learn(Progress& known, int finished) const {
        for (size_t lane = 0; lane < known.size(); ++lane)
            known[lane] = std::max(known[lane], progress[finished][lane]);
        known[steps_[finished].lane] = std::max(known[steps_[finished].lane], finished);
    }

    // A lane whose last step this one must follow anyway; failing that, the one that has been idle longest.
    int chain_lane(const std::vector<int>& needs) const {
        Progress known(members_.size(), -1);
        for (const int earlier : needs) learn(known, earlier);
        int best = 0;
        const auto merit = [&](int lane) { return known[lane] >= tail(lane) ? tail(lane) : -2 - tail(lane); };
        for (int lane = 1; lane < chain_lanes_; ++lane)
            if (merit(lane) > merit(best)) best = lane;
        return best;
    }

    int lagging_step() const {
        if (side_lanes_ == 0) return -1;
        const std::vector<int>& side = members_[side_lane()];
        int behind = 0;
        for (auto step = side.rbegin(); step != side.rend(); ++step)
            if (std::holds_alternative<step::ConvolveBackKernel>(steps_[*step].work) && ++behind > most_lag)
                return *step;
        return -1;
    }

    std::vector<Step>& steps_;
    int side_lanes_, chain_lanes_;
    int current_chain_ = 0;
    std::vector<std::vector<int>> members_;
};

}  // namespace

std::vector<Progress> assign_lanes(Plan& plan, int lanes) {
    const auto needs = dependencies(plan);
    const std::vector<bool> side = side_steps(plan, needs);
    Scheduler scheduler(plan, lanes, std::ranges::count(side, true) > 0);
    for (int i = 0; i < std::ssize(plan.steps); ++i) scheduler.add(i, needs[i], side[i]);
    return std::move(scheduler.progress);
}

}  // namespace dusknet
