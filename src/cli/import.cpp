#include "cli/device.h"
#include "io/weights.h"
#include "layers/read_model.h"
#include "transfer/timm.h"

namespace dusknet::cli {
namespace {

int run(Arguments& arguments) {
    const auto& words = arguments.positional;
    refuse_to_overwrite(words[2], std::span(words).first(2));
    const Model model = read_model(words[0]);
    Weights weights;
    initialise(model.graph, weights, read_seed(arguments.flags));
    Account account;
    const std::string title = import_timm(words[1], model, weights, account);

    const int layers = account.rbegin()->first + 1;
    AtomicFile output(words[2]);
    write_weights(output, model.graph, weights, 0, layers);
    output.commit();
    fmt::print("Saved layers 0 to {} in {}, from timm's {}:{}\n", layers - 1, words[2], title,
               describe(account, model.graph, layers));
    return 0;
}

const Registration registration([] {
    return Command{"import",
                   "CFG MODEL.safetensors OUT",
                   "Turns timm's VGG-16 or Darknet-53 into weights that start this cfg's training.",
                   {seed_flag()},
                   run};
});

}  // namespace
}  // namespace dusknet::cli
