#include "cli/seer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "io/depth_file.h"
#include "io/image_file.h"
#include "io/weights.h"
#include "layers/read_model.h"
#include "support/cases.h"

namespace dusknet::test {

Seer::Seer(const std::string& inputs) {
    write("a.cfg", cfg_text("[net] width=32 height=32 channels=3 " + inputs +
                            " [avgpool] [conv] filters=7 activation=linear [yolo] anchors=16,16 classes=2"));
    const Model model = read_model(*this / "a.cfg");
    Weights weights = random_weights(model.graph);
    std::ranges::fill(weights, 0.F);
    std::ranges::copy(std::vector{0.F, 0.F, 0.F, 0.F, std::log(3.F), std::log(4.F), -9.F}, weights.begin());
    AtomicFile file(*this / "a.weights");
    write_weights(file, model.graph, weights, 0);
    file.commit();

    write("set/a.names", "person\nother\n");
    write("set/a.data", "names=a.names\nvalid=valid.txt\ndepth_scale=1000\ncamera=25,25,34.5,29.5\n");
    write("set/valid.txt", "rgb/1.png\nrgb/2.png\nrgb/3.png\n");
    for (const char* folder : {"set/rgb", "set/depth"}) prepare_folder(*this / folder);
    for (int i = 1; i <= 3; ++i) {
        DepthMap depth(80, 60, 1, 5);
        for (int y = 15; y < 45; ++y) std::fill_n(depth.at(25, y), 30, i);
        write_depth(*this / fmt::format("set/depth/{}.png", i), depth);
        write_image(*this / fmt::format("set/rgb/{}.png", i), ColourImage(80, 60, 3, 90));
        write(fmt::format("set/labels/{}.txt", i), i < 3 ? "0 0.5 0.5 0.5 0.5" : "0 0.05 0.1 0.2 0.2");
    }
}

Outcome Seer::run(const std::string& verb, const std::vector<std::string>& more, std::string_view input) const {
    std::vector<std::string> words{"detector", verb, "set/a.data", "a.cfg", "a.weights", "-nogpu", "-threads", "2"};
    words.insert(words.end(), more.begin(), more.end());
    return run_dusknet(path(), words, input);
}

std::vector<double> Seer::distances() const {
    std::vector<double> all;
    for (const auto& frame : nlohmann::json::parse(read_file(*this / "r.json")))
        all.push_back(frame["objects"][0].value("distance", 0.0));
    return all;
}

}  // namespace dusknet::test
