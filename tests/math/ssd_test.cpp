#include <fmt/core.h>

#include <array>

#include "core/random.h"
#include "cpu/backend.h"
#include "layers/read_model.h"
#include "math/decode.h"
#include "plan/priors.h"
#include "support/cases.h"
#include "support/harness.h"
#include "support/parity.h"
#include "support/reference.h"

using namespace dusknet;
using namespace dusknet::test;
using doctest::Approx;

namespace {

Plan training_plan(const std::string& cfg, int batch, int capacity) {
    return make_plan(model_of(cfg).graph, {.batch = batch, .learning = Learning{.truth_capacity = capacity}});
}

const step::SsdLoss& loss_in(const Plan& plan) {
    for (const Step& step : plan.steps)
        if (const auto* loss = std::get_if<step::SsdLoss>(&step.work)) return *loss;
    throw std::logic_error("the plan has no SSD loss");
}

bool is_near(Box a, Box b) { return iou(a, b) > 0.99999F; }

}  // namespace

TEST_CASE("priors come in SSD's order") {
    const std::string map =
        "[net] width=100 height=50 channels=24 [maxpool] size=25 stride=25 [ssd] classes=1 min_size=20 max_size=80 "
        "ratios=4 ";
    const std::vector<Box> priors = all_priors(loss_in(training_plan(map, 1, 1)));
    REQUIRE(priors.size() == 4 * 2 * 4);
    CHECK(is_near(priors[0], {0.125F, 0.25F, 0.2F, 0.4F}));
    CHECK(is_near(priors[1], {0.125F, 0.25F, 0.4F, 0.8F}));
    CHECK(is_near(priors[2], {0.125F, 0.25F, 0.4F, 0.2F}));
    CHECK(is_near(priors[3], {0.125F, 0.25F, 0.1F, 0.8F}));
    CHECK(is_near(priors[20], {0.375F, 0.75F, 0.2F, 0.4F}));
    CHECK(is_near(all_priors(loss_in(training_plan(map + "clip=1", 1, 1)))[1], Box::from_edges(0, 0, 0.325F, 0.65F)));
    CHECK(is_near(all_priors(loss_in(training_plan(map + "step=20", 1, 1)))[20], {0.3F, 0.6F, 0.2F, 0.4F}));
}

TEST_CASE("the shipped cfgs have the published numbers of priors, and are what their generator writes") {
    for (const auto& [name, priors] : {std::pair("ssd300", 8732),
                                       {"rgb-disparity", 38220},
                                       {"rrc-disparity", 38220},
                                       {"rgb-disparity-topview", 24036}})
        CHECK_MENTIONS(run_dusknet(project_file("cfg"), {"summary", name + std::string(".cfg"), "-json"}).out,
                       fmt::format("\"priors\": {}}}", priors));
    const Scratch folder;
    if (run_shell(folder.path(), "command -v python3").status != 0) return void(++skips()["python3 is not installed"]);
    REQUIRE(run_shell(folder.path(), fmt::format("python3 '{}' .", project_file("cfg/generate.py").string())).status ==
            0);
    for (const auto& cfg : std::filesystem::directory_iterator(folder.path()))
        CHECK_MESSAGE((read_file(cfg) == read_file(project_file("cfg") / cfg.path().filename())), cfg.path().string());
}

TEST_CASE("ssd decodes by its variances and a softmax") {
    const DetectionHead head{.coding = Coding::ssd,
                             .classes = 2,
                             .slot_count = 1,
                             .anchor_width = {0.2F},
                             .anchor_height = {0.4F},
                             .step_x = 0.25F,
                             .step_y = 0.5F};
    const std::array<float, 7> logits = {1, -2, 5 * std::log(2.0F), 0, 0, std::log(6.0F), std::log(3.0F)};
    std::vector<Detection> found;
    decode_detections(
        head, {1, 0, 4, 2, 0}, [&](int i) { return logits[i]; }, {0, 2}, ScoreFloor(0.35F), {},
        [&](Detection one) { found.push_back(one); });
    REQUIRE(found.size() == 1);
    CHECK(found[0].score == Approx(0.6));
    CHECK(is_near(found[0].box, {0.395F, 0.17F, 0.4F, 0.4F}));
}

TEST_CASE("ssd's loss has its hand-worked value, and its gradient matches finite differences in double") {
    // Six priors in a row. The truth is the second, moved by one unit of its coding; the three hardest others are kept.
    const Plan plan = training_plan(
        "[net] width=6 height=1 channels=6 [conv] filters=6 activation=linear [ssd] classes=1 min_size=1 box_weight=2",
        2, 1);
    const step::SsdLoss& step = loss_in(plan);
    const View logits = step.maps[0].logits;
    Reference memory(plan);
    memory.write(plan.truths, std::vector<float>{0, 1.6F / 6, 0.5F, 1.0F / 6, 1, -1, 0, 0, 0, 0});
    for (int prior = 0; prior < 6; ++prior) memory.at(logits, prior)[5] = std::log(1.0 + prior);
    memory.at(logits, 1)[1] = 3;
    const auto loss = [&] { return memory.run(step), *memory.at(step.loss); };
    CHECK(loss() == Approx(2 * (2 * (0.5 + 2.5) + std::log(1.5) + std::log(5 * 6 * 7))));

    const std::vector<double> gradient = memory.read(step.maps[0].dlogits);
    for (size_t i = 0; i < gradient.size(); ++i) {
        memory.at(logits)[i] += 1e-6;
        const double ahead = loss();
        memory.at(logits)[i] -= 2e-6;
        CHECK((ahead - loss()) / 2e-6 == Approx(gradient[i]));
    }
}

TEST_CASE("ssd trains on an image with hundreds of objects") {
    const auto backend = cpu::open();
    const Case row{"crowd", 2,
                   fed(12, 9, 4) + "[conv] filters=18 activation=linear [ssd] classes=1 min_size=2.3 ratios=2"};
    for (const int capacity : {40, 400}) {  // the second has more truths than priors
        PlanOptions options = options_for(*backend, row, Job::training, Type::f32);
        options.learning->truth_capacity = capacity;
        check_each_step(*backend, row, options);
    }
}

TEST_CASE("bilinear upsampling has RRC's taps, and crops the bottom and right") {
    const Graph graph =
        model_of(
            "[net] width=3 height=1 channels=1 [dropout] [maxpool] size=1 stride=2 [upsample] mode=bilinear like=0")
            .graph;
    const Plan plan = make_plan(graph, {});
    Reference memory(plan);
    memory.write(plan.buffers[0].whole, random_weights(graph));
    memory.write(plan.inputs[0], std::vector<float>{16, 0, 32});
    memory.run(plan.all());
    CHECK(memory.read(plan.outputs[0]) == std::vector<double>{9, 15, 21});
}

TEST_CASE("the IoU losses' slopes match finite differences") {
    const auto measure = [](BoxLoss kind, std::array<double, 4> a, Box b, double alpha) {
        const auto span = [](double x, double size, double y, double other) {
            return std::max(x + size / 2, y + other / 2) - std::min(x - size / 2, y - other / 2);
        };
        const double wide = span(a[0], a[2], b.x, b.width), high = span(a[1], a[3], b.y, b.height);
        const double shared = std::max(0.0, a[2] + b.width - wide) * std::max(0.0, a[3] + b.height - high);
        const double joint = a[2] * a[3] + b.width * b.height - shared, overlap = shared / joint;
        const double distance = (std::pow(a[0] - b.x, 2) + std::pow(a[1] - b.y, 2)) / (wide * wide + high * high);
        const double v = std::pow(2 / M_PI * (std::atan(b.width / b.height) - std::atan(a[2] / a[3])), 2);
        if (alpha < 0) return v / (1 - overlap + v);
        return kind == BoxLoss::iou    ? overlap
               : kind == BoxLoss::giou ? overlap + joint / (wide * high)
                                       : overlap - distance - (kind == BoxLoss::ciou ? alpha * v : 0);
    };
    Random random(1);
    const auto any_box = [&] {
        return Box{random.uniform(0.3F, 0.7F), random.uniform(0.3F, 0.7F), random.uniform(0.1F, 0.6F),
                   random.uniform(0.1F, 0.6F)};
    };
    for (int trial = 0; trial < 80; ++trial) {
        const auto kind = static_cast<BoxLoss>(1 + trial % 4);
        const Box box = any_box(), truth = any_box();
        const std::array<double, 4> at = {box.x, box.y, box.width, box.height};
        const float ones[4] = {1, 1, 1, 1};
        float slopes[4] = {};
        add_overlap_slopes(kind, box, truth, ones, slopes);
        for (int i = 0; i < 4; ++i) {
            std::array<double, 4> moved = at;
            moved[i] += 1e-8;
            const double alpha = measure(kind, at, truth, -1);
            CHECK(slopes[i] ==
                  Approx((measure(kind, at, truth, alpha) - measure(kind, moved, truth, alpha)) / 1e-8).epsilon(1e-4));
        }
    }
}
