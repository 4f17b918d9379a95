#include "io/onnx/export.h"

#include "api/dusknet.h"
#include "cli/command.h"
#include "core/error.h"
#include "core/text.h"
#include "dataset/data_file.h"
#include "io/weights.h"
#include "layers/read_model.h"

namespace dusknet::cli {
namespace {

int run(Arguments& arguments) {
    const auto& words = arguments.positional;
    std::vector<std::string> inputs{words[0], words[1]};
    const Model model = read_model(words[0]);
    onnx::ExportSettings settings{.decodes = arguments.flags.flag("decode"), .version = DUSKNET_VERSION};
    if (const auto names = arguments.flags.text("names")) {
        settings.names = read_class_names({.names = *names}, model.classes);
        inputs.push_back(*names);
    }
    refuse_to_overwrite(words[2], inputs);
    // A pattern such as backup/*.weights would otherwise turn its second file into ONNX.
    if (lower_case(Path(words[2]).extension().string()) != ".onnx")
        fail("{}: the output's name must end in .onnx", words[2]);
    const std::string interface = onnx::export_model(words[2], model, read_weights(words[1], model.graph), settings);
    fmt::print("Saved {}\n{}", words[2], interface);
    return 0;
}

const Registration registration([] {
    return Command{"export",
                   "CFG WEIGHTS OUT.onnx",
                   "Saves the network as ONNX, for TensorRT, OpenVINO, OpenCV and ONNX Runtime.",
                   {{"decode", "", "give boxes and scores, or a classifier's probabilities, instead of raw outputs"},
                    {"names", "FILE", "put the classes' names, one a line, in the metadata"}},
                   run};
});

}  // namespace
}  // namespace dusknet::cli
