#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/device.h"
#include "io/npy.h"
#include "io/weights.h"
#include "layers/read_model.h"
#include "plan/inference.h"

namespace dusknet::cli {
namespace {

// Turns each image's matrix, which takes NCHW to NHWC or back.
std::vector<float> transposed(const std::vector<float>& values, size_t rows, size_t columns) {
    std::vector<float> turned(values.size());
    for (size_t image = 0; image < values.size(); image += rows * columns)
        for (size_t row = 0; row < rows; ++row)
            for (size_t column = 0; column < columns; ++column)
                turned[image + column * rows + row] = values[image + row * columns + column];
    return turned;
}

NpyArray read_input(const std::string& path, Shape needed) {
    NpyArray array = read_npy(path);
    const std::vector<int64_t> given = array.shape;
    if (array.shape.size() == 3) array.shape.insert(array.shape.begin(), 1);
    const int64_t batch = array.shape.empty() ? 0 : array.shape[0];
    if (batch < 1 || array.shape != std::vector<int64_t>{batch, needed.channels, needed.height, needed.width})
        fail("{}: has shape ({}), but this input takes (batch, {}, {}, {}), which is NCHW", path,
             fmt::join(given, ", "), needed.channels, needed.height, needed.width);
    if (!std::ranges::all_of(array.values, [](float value) { return std::isfinite(value); }))
        fail("{}: holds NaN or infinity; an encoded input is finite", path);
    array.values = transposed(array.values, needed.channels, needed.area());
    return array;
}

std::vector<NpyArray> read_inputs(std::span<const std::string> paths, const Model& model) {
    const std::vector<int> nodes = model.graph.inputs();
    if (paths.size() != nodes.size())
        fail("{} has {} input(s), so give as many .npy files, in the cfg's order; {} given", model.origin, nodes.size(),
             paths.size());
    std::vector<NpyArray> inputs;
    for (size_t i = 0; i < paths.size(); ++i) {
        inputs.push_back(read_input(paths[i], model.graph.nodes[nodes[i]].shape));
        if (inputs[i].shape[0] != inputs[0].shape[0])
            fail("{} has a batch of {}, but {} has {}; make them equal", paths[i], inputs[i].shape[0], paths[0],
                 inputs[0].shape[0]);
    }
    return inputs;
}

int run(Arguments& arguments) {
    const auto backend = open_device(arguments.flags);
    const auto prefix = arguments.flags.text("out");
    if (!prefix) fail("forward needs -out P, and writes P0.npy, P1.npy and so on");
    const Model model = read_model(arguments.positional[0]);
    const std::vector<NpyArray> inputs = read_inputs(std::span(arguments.positional).subspan(2), model);
    ParameterStore parameters(*backend, model.graph, read_weights(arguments.positional[1], model.graph));
    PlanOptions options = plan_options(backend->traits(), static_cast<int>(inputs[0].shape[0]));
    options.fusions = options.fusions.without(read_passes_left_out(arguments.flags));

    options.every_head = true;

    Inference inference(model.graph, parameters, options);
    do {
        Executor& executor = inference.executor();
        for (size_t i = 0; i < inputs.size(); ++i) executor.write(executor.plan().inputs[i], inputs[i].values);
        executor.run();
    } while (inference.widen_after_overflow());

    Executor& executor = inference.executor();
    for (size_t i = 0; i < executor.plan().outputs.size(); ++i) {
        const View& output = executor.plan().outputs[i];
        const Shape shape = output.shape;
        write_npy(fmt::format("{}{}.npy", *prefix, i),
                  {{shape.batch, shape.channels, shape.height, shape.width},
                   transposed(executor.read(output), shape.area(), shape.channels)});
    }
    return 0;
}

const Registration registration([] {
    return Command{
        "forward", "CFG WEIGHTS IN.npy...", "Runs encoded NCHW inputs, and saves each detection layer's raw input.",
        std::vector<Flag>{{"out", "P", "write P0.npy, P1.npy and so on"}, without_flag()} + device_flags(), run};
});

}  // namespace
}  // namespace dusknet::cli
