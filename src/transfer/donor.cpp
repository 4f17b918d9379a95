#include "transfer/donor.h"

#include <algorithm>

#include "core/error.h"
#include "io/weights.h"
#include "layers/read_model.h"
#include "transfer/copier.h"

namespace dusknet {
namespace {

// Joining a stream adds and changes these, so the count of layers leaves them out.
bool is_wiring(const Layer& layer) { return layer.type == "route" || layer.type == "input"; }

bool same_sizes(const std::vector<const Parameter*>& ours, const std::vector<const Parameter*>& theirs) {
    return std::ranges::equal(ours, theirs, {}, &Parameter::shape, &Parameter::shape);
}

// The layers that may be matched by their order: not a new stream's, and for a donor that has not seen colour, not
// those that do, since it is meant for the second stream alone.
std::vector<bool> countable_layers(const Graph& graph, const std::vector<int>& shared_inputs) {
    std::vector<int> new_colour = graph.inputs();
    std::erase_if(new_colour, [&](int node) {
        return std::get<op::Input>(graph.nodes[node].op).spec.source != Source::colour ||
               std::ranges::count(shared_inputs, node) > 0;
    });
    std::vector<bool> countable = layers_fed_by(graph, shared_inputs);
    const std::vector<bool> foreign = layers_fed_by(graph, new_colour);
    for (size_t i = 0; i < countable.size(); ++i)
        countable[i] = countable[i] && !foreign[i] && !is_wiring(graph.layers[i]);
    return countable;
}

class Matcher {
public:
    Matcher(const Donor& donor, const Model& model, Weights& weights, Account& account)
        : donor_(donor),
          target_(model.graph),
          source_(read_model(donor.cfg).graph),
          file_(read_partial_weights(donor.weights, source_)),
          account_(account),
          copier_(source_, file_.values, target_, weights, account) {}

    void run() {
        const std::vector<bool> countable = countable_layers(target_, copier_.shared_inputs());
        bool in_step = true;
        for (int to = 0; to < std::ssize(target_.layers); ++to) {
            if (const auto namesake = find_layer(source_, target_.layers[to].name)) {
                match_by_name(to, *namesake);
                in_step = true;
            } else if (in_step && countable[to]) {
                in_step = match_by_order(to);
            }
        }
        if (copies_ == 0)
            fail("-from {}: matches nothing{}; give the layers to be copied the same name= in both cfgs",
                 donor_.cfg.string(), obstacle_);
    }

private:
    std::optional<std::string> copy(int to, int from) {
        auto misfit = copier_.copy(to, from, {donor_.weights.string(), from});
        if (!misfit) ++copies_;
        return misfit;
    }

    void match_by_name(int to, int from) {
        next_ = from + 1;
        if (!has_weights(target_, to) && !has_weights(source_, from)) return copier_.pair(to, from);
        if (from >= file_.layers) note_obstacle(to, from, donor_.weights.string() + " ends before that");
        if (from >= file_.layers || !has_weights(target_, to) || !has_weights(source_, from)) return;
        if (const auto misfit = copy(to, from))
            fail("{} cannot take the weights of {}: {}; rename one of them, and it starts from random weights",
                 target_.describe_layer(to), source_.describe_layer(from), *misfit);
    }

    // False where the two networks part.
    bool match_by_order(int to) {
        while (next_ < file_.layers && is_wiring(source_.layers[next_])) ++next_;
        if (next_ >= file_.layers) return false;
        const Layer &layer = target_.layers[to], &theirs = source_.layers[next_];
        if (layer.type == "acw" && theirs.type != "acw") return true;
        const int from = next_++;
        if (layer.type != theirs.type || has_weights(target_, to) != has_weights(source_, from)) {
            note_obstacle(to, from, "they are of different kinds");
            return false;
        }
        if (!has_weights(target_, to)) {
            copier_.pair(to, from);
            return true;
        }

        const bool is_taken = find_layer(target_, theirs.name).has_value();
        if (is_taken || (!layer.name.empty() && !theirs.name.empty())) {
            note_obstacle(to, from, "their names differ");
            // A head is renamed when its classes change, and the layers after it are still the same.
            const bool is_head = std::ranges::count(target_.outputs(), layer.output) > 0;
            return !is_taken &&
                   (is_head || same_sizes(stored_parameters(target_, to), stored_parameters(source_, from)));
        }
        const auto misfit = copy(to, from);
        if (!misfit) return true;
        note_obstacle(to, from, *misfit);
        account_.insert({to, {.remark = fmt::format("unlike layer {} of {}, {}", from, donor_.cfg.string(), *misfit)}});
        return false;
    }

    void note_obstacle(int to, int from, const std::string& reason) {
        if (obstacle_.empty())
            obstacle_ = fmt::format(": {} cannot stand for {}, since {}", target_.describe_layer(to),
                                    source_.describe_layer(from), reason);
    }

    const Donor& donor_;
    const Graph& target_;
    const Graph source_;
    const WeightsFile file_;
    Account& account_;
    Copier copier_;
    int next_ = 0;  // the source's layer after the last that was matched
    int copies_ = 0;
    std::string obstacle_;  // the first, for the error when nothing is copied
};

}  // namespace

void copy_from(const Donor& donor, const Model& model, Weights& weights, Account& account) {
    Matcher(donor, model, weights, account).run();
}

}  // namespace dusknet
