// Grows a cfg by random sections, keeping those that the reader accepts.
#include <fmt/core.h>

#include <cstdlib>

#include "core/error.h"
#include "core/random.h"
#include "support/cases.h"

namespace dusknet::test {
namespace {

class Writer {
public:
    explicit Writer(uint64_t seed) : random_(seed) {}

    Case write() {
        const int batch = between(1, 3), width = pick({4, 6, 7, 8, 12, 13}), height = pick({4, 5, 6, 8, 9});
        std::string cfg = fed(width, height, channels());
        Graph graph = model_of(cfg).graph;
        for (const int length = between(5, 12); std::ssize(graph.layers) < length;) {
            const std::string longer = cfg + sections(graph, batch) + " ";
            try {
                Graph grown = model_of(longer).graph;
                if (grown.nodes.back().shape.count() > 5000 || grown.flop() > 1e6) continue;
                cfg = longer;
                graph = std::move(grown);
            } catch (const Error&) {
                continue;  // the shapes do not fit
            }
        }
        return {fmt::format("batch {}: {}", batch, cfg), batch, cfg};
    }

private:
    int between(int low, int high) { return low + random_.below(high - low + 1); }
    template <class T>
    T pick(std::initializer_list<T> options) {
        return options.begin()[random_.below(static_cast<int>(options.size()))];
    }
    int channels() { return pick({1, 3, 4, 7, 8, 8, 12, 16, 16, 19, 32}); }

    // Each call draws once, so the order of a function's arguments cannot change a cfg.
    void key(const char* name, int value) { text_ += fmt::format(" {}={}", name, value); }
    void word(const char* name, std::initializer_list<const char*> values) {
        text_ += fmt::format(" {}={}", name, pick(values));
    }
    void activation() {
        word("activation",
             {"linear", "linear", "leaky", "leaky", "relu", "logistic", "swish", "mish", "relu6", "gelu"});
    }
    void earlier(const char* name, int count, int layers) {
        key(name, random_.below(layers));
        for (int i = 1; i < count; ++i) text_ += fmt::format(",{}", layers - between(1, std::min(layers, 3)));
    }

    void convolution(Shape x, bool may_normalise) {
        text_ = "[conv] pad=1";
        const int groups = pick({1, 1, 1, 2, x.channels});
        key("groups", groups);
        key("filters", random_.chance(0.5F) ? x.channels : round_up(channels(), groups));
        key("size", pick({1, 1, 2, 3, 3, 5}));
        key("stride", pick({1, 1, 1, 2}));
        key("dilation", pick({1, 1, 1, 2}));
        key("batch_normalize", may_normalise ? between(0, 1) : 0);
        key("learning_rate", pick({0, 1, 1, 1, 1, 1}));
        activation();
    }

    void shortcut(int layers) {
        text_ = "[shortcut]";
        earlier("from", pick({1, 1, 2}), layers);
        word("weights_type", {"none", "none", "none", "per_feature", "per_channel"});
        word("weights_normalization", {"none", "relu", "softmax"});
        key("beta", pick({1, 1, 1, 2}));
        activation();
    }

    std::string sections(const Graph& graph, int batch) {
        const Shape x = graph.nodes[graph.layers.back().output].shape;
        const int layers = static_cast<int>(graph.layers.size());
        const bool may_normalise = batch * x.area() >= 32;  // with fewer values, its gradient nearly cancels
        switch (random_.below(20)) {
            case 0:
            case 1:
            case 2: shortcut(layers); break;
            case 3:
            case 4:
            case 5:
                text_ = "[route]";
                earlier("layers", between(2, 3), layers);
                if (random_.chance(0.3F)) text_ += " groups=2", key("group_id", between(0, 1));
                break;
            case 6:
                text_ = pick({"[maxpool]", "[local_avgpool]"});
                key("size", between(2, 4));
                key("stride", between(1, 2));
                break;
            case 7: text_ = "[upsample]", key("stride", pick({2, 2, 3, -2})), key("scale", pick({1, 1, 2})); break;
            case 8: return pick({"[reorg] stride=2", "[reorg3d] stride=2", "[upsample] mode=bilinear"});
            case 9: text_ = "[acw] reduction=3", earlier("layers", 2, layers); break;
            case 10: text_ = "[sam]", earlier("from", 1, layers); break;
            case 11: return fmt::format("[avgpool] [connected] output={} [scale_channels] from=-3", x.channels);
            case 12: return pick({"[dropout] probability=.2", "[crop] crop_width=4 crop_height=4 flip=1"});
            case 13: return may_normalise ? "[batchnorm]" : "[conv] [scale_channels] from=-2 scale_wh=1";
            default: convolution(x, may_normalise);
        }
        return text_;
    }

    Random random_;
    std::string text_;
};

}  // namespace

std::vector<Case> random_cases(int count) {
    if (const char* wanted = std::getenv("DUSKNET_GRAPHS")) count = std::stoi(wanted);
    std::vector<Case> rows(count);
    for (int seed = 0; seed < count; ++seed) rows[seed] = Writer(seed).write();
    return rows;
}

}  // namespace dusknet::test
