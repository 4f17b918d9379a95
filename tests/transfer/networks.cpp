#include "transfer/networks.h"

#include "cpu/backend.h"
#include "io/weights.h"
#include "layers/read_model.h"
#include "plan/inference.h"
#include "support/cases.h"
#include "transfer/copier.h"

namespace dusknet::test {

std::vector<float> Network::layer(int index) const {
    std::vector<float> values;
    for (const Parameter* it : stored_parameters(model.graph, index))
        values.insert(values.end(), weights.begin() + it->offset, weights.begin() + it->offset + it->count());
    REQUIRE(!values.empty());
    return values;
}

std::vector<float> Network::layer(std::string_view name) const { return layer(find_layer(model.graph, name).value()); }

std::vector<float> Network::outputs(uint64_t depth_seed) const {
    const auto backend = cpu::open();
    ParameterStore parameters(*backend, model.graph, weights);
    Inference inference(model.graph, parameters, plan_options(backend->traits(), 1));
    Executor& executor = inference.executor();
    const std::vector<InputSpec> specs = model.graph.input_specs();
    for (size_t i = 0; i < specs.size(); ++i) {
        const View& input = executor.plan().inputs[i];
        executor.write(input, random_values(input.shape.count(), specs[i].source == Source::colour ? 0 : depth_seed));
    }
    executor.run();
    std::vector<float> all;
    for (const View& output : executor.plan().outputs) {
        const std::vector<float> values = executor.read(output);
        all.insert(all.end(), values.begin(), values.end());
    }
    return all;
}

Network save_network(const Scratch& folder, const std::string& name, const Model& model, uint64_t seed) {
    folder.write(name + ".cfg", model.text);
    AtomicFile file(folder / (name + ".weights"));
    write_weights(file, model.graph, random_weights(model.graph, seed), 640);
    file.commit();
    return load_network(folder / (name + ".cfg"), folder / (name + ".weights"));
}

Network save_network(const Scratch& folder, const std::string& name, const std::string& compact, uint64_t seed) {
    return save_network(folder, name, model_of(compact), seed);
}

Network load_network(const Path& cfg, const Path& weights) {
    Network network{read_model(cfg)};
    network.weights = read_weights(weights, network.model.graph);
    return network;
}

}  // namespace dusknet::test
