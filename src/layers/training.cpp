#include <fmt/core.h>

#include <algorithm>

#include "layers/augmentation.h"
#include "layers/sections.h"

namespace dusknet::layers {
namespace {

Schedule read_schedule(Section& section) {
    Schedule it;
    it.learning_rate = section.number("learning_rate", {.fallback = it.learning_rate, .min = 0});
    it.learning_rate_min = section.number("learning_rate_min", {.fallback = it.learning_rate_min, .min = 0});
    it.max_batches = section.integer("max_batches", {.fallback = 0, .min = 0});
    it.burn_in = section.integer("burn_in", {.fallback = 0, .min = 0});
    it.power = section.number("power", {.fallback = it.power, .min = 0});
    it.gamma = section.number("gamma", {.fallback = 1});
    it.scale = section.number("scale", {.fallback = 1, .min = 0});
    it.step = section.integer("step", {.fallback = 1, .min = 1});
    it.steps = section.integers("steps");
    it.scales = section.numbers("scales");
    it.sgdr_cycle = section.integer("sgdr_cycle", {.fallback = std::max(1, it.max_batches), .min = 1});
    it.sgdr_mult = section.integer("sgdr_mult", {.fallback = 2, .min = 1});
    it.policy = section.choice<Policy>("policy", Policy::constant,
                                       {{"constant", Policy::constant},
                                        {"steps", Policy::steps},
                                        {"step", Policy::step},
                                        {"exp", Policy::exp},
                                        {"poly", Policy::poly},
                                        {"sigmoid", Policy::sigmoid},
                                        {"random", Policy::random},
                                        {"sgdr", Policy::sgdr},
                                        {"cosine", Policy::cosine}});
    if (it.policy == Policy::steps && (it.steps.empty() || it.scales.size() < it.steps.size()))
        section.reject("policy", fmt::format("policy=steps needs steps= and one of scales= for each, but has {} and {}",
                                             it.steps.size(), it.scales.size()));
    return it;
}

Optimiser read_optimiser(Section& section) {
    Optimiser it;
    it.method = section.choice<Method>("optimizer", section.flag("adam") ? Method::adamw : Method::sgd,
                                       {{"sgd", Method::sgd}, {"adamw", Method::adamw}});
    const float momentum = section.number("momentum", {.fallback = it.momentum, .min = 0, .max = 0.9999F});
    const float beta1 = section.number("B1", {.fallback = it.momentum, .min = 0, .max = 0.9999F});
    it.momentum = it.method == Method::sgd ? momentum : beta1;
    it.beta2 = section.number("B2", {.fallback = it.beta2, .min = 0, .max = 0.99999F});
    it.epsilon = section.number("eps", {.fallback = it.epsilon, .min = 1e-18F});
    it.decay = section.number("decay", {.fallback = 1e-4F, .min = 0});
    it.clip = section.number("clip_gradient", {.fallback = 0, .min = 0});
    return it;
}

}  // namespace

void read_training(Section& section, Section& last_head, Builder& net) {
    Training& it = net.model().training;
    net.training_keys({&section, &last_head}, [&] {
        const int batch = section.integer("batch", {.fallback = 1, .min = 1, .max = 1 << 20});
        it.subdivisions = section.integer("subdivisions", {.fallback = 1, .min = 1, .max = batch});
        it.batch = batch / it.subdivisions * it.subdivisions;
        it.schedule = read_schedule(section);
        it.optimiser = read_optimiser(section);
        it.ema_alpha = section.number("ema_alpha", {.fallback = 0, .min = 0, .max = 0.999999F});
        it.optimiser.keeps_average = it.ema_alpha > 0;
        it.augmentation = read_augmentation(section, last_head);
        const float random = last_head.number("random", {.fallback = 0, .min = 0, .max = 4});
        it.size_range = random == 0 ? 1 : random == 1 ? 1.4F : std::max(random, 1 / random);
        const int width = net.model().width;
        it.augmentation.min_crop = 1.0F * section.integer("min_crop", {.fallback = width, .min = 1}) / width;
        it.augmentation.max_crop = 1.0F * section.integer("max_crop", {.fallback = 2 * width, .min = 1}) / width;
        it.augmentation.aspect = largest_factor(section, "aspect");
        if (section.integer("time_steps", {.fallback = 1}) != 1)
            section.reject("time_steps", "training on sequences is not implemented; remove the line");
        it.label_smoothing = section.number("label_smooth_eps", {.fallback = 0, .min = 0, .max = 1});
    });
    net.refuse_in_training({"mixup", "cutmix", "blur", "gaussian_noise", "adversarial_lr", "track", "contrastive",
                            "mosaic_bound", "attention", "unsupervised", "weights_reject_freq", "equidistant_point",
                            "badlabels_rejection_percentage", "num_sigmas_reject_badlabels"});
    // Darknet ignores these, or they steer its own arithmetic or switches that are refused above.
    section.ignore({"inputs", "augment_speed", "contrastive_jit_flip", "contrastive_color", "max_epochs", "seen",
                    "loss_scale", "try_fix_nan", "max_chart_loss", "workspace_size_limit_MB", "optimized_memory",
                    "use_cuda_graph", "dynamic_minibatch", "resize_step", "show_receptive_field",
                    "sequential_subdivisions", "seq_scales"});
    section.ignore({"random", "center", "min_ratio", "max_ratio", "notruth"});  // pjreddie's, which AlexeyAB's ignores
}

}  // namespace dusknet::layers
