#include "cpu/backend.h"
#include "cuda/backend.h"
#include "dataset/loader.h"
#include "io/depth_file.h"
#include "io/image_file.h"
#include "pixels/scenes.h"
#include "support/harness.h"

namespace dusknet::test {
namespace {

// With a hole on the board's edge, a void, and every kind of map.
Frame damaged_room(int width, int height) {
    Frame frame = Room::frame(width, height);
    erase(frame.depth, width * 2 / 5 - 2, height / 4, 4, height / 3);
    erase(frame.depth, width / 2, 1, width / 3, height / 3);
    frame.disparity = frame.image = frame.depth;
    for (float& value : frame.image.pixels) value /= 6;
    return frame;
}

// Half a level of 255 allows for gravity and the floor being summed in another order.
void check_agreement(const Batch& on_gpu, const Batch& on_cpu, int images) {
    for (int input = 0; input < std::ssize(on_gpu.inputs); ++input)
        for (int i = 0; i < images; ++i) {
            INFO("input ", input, ", image ", i);
            const auto& [spec, view] = on_gpu.inputs[input];
            const float storage = view.type == Type::f32 ? 2e-5F : view.type == Type::f16 ? 0x1p-11F : 0x1p-8F;
            const bool is_hha = spec.source == Source::depth && spec.encoding == Encoding::hha;
            const float tolerance = storage + (is_hha ? 0.5F / 255 : 0);
            CHECK(share_differing(on_gpu.image(input, i), on_cpu.image(input, i), tolerance) == 0);
        }
}

TEST_SUITE("gpu") {
    TEST_CASE("the GPU's encoder agrees with the CPU's on frames of several sizes") {
        if (!has_gpu()) return;
        const auto gpu = cuda::open({}), cpu = cpu::open();
        const std::vector<InputSpec> specs{
            {}, {Source::depth}, {Source::depth, 1, Encoding::linear}, {Source::disparity, 1}, {Source::image, 3}};
        Frame small = damaged_room(45, 30), large = damaged_room(100, 75), empty = small;
        large.colour = Room::frame(60, 45).colour;
        large.rig = {};
        empty.depth = {3, 2, 1};

        const Batch on_gpu(*gpu, specs, 3, 40, 24), on_cpu(*cpu, specs, 3, 40, 24);
        const auto gpu_encoder = gpu->make_encoder(on_gpu.inputs), cpu_encoder = cpu->make_encoder(on_cpu.inputs);
        const auto compare = [&](const std::vector<const Frame*>& frames, Fit fit) {
            CHECK(gpu_encoder->encode(frames, fit).back().scale_x == cpu_encoder->encode(frames, fit).back().scale_x);
            check_agreement(on_gpu, on_cpu, std::ssize(frames));
        };
        compare({&small}, Fit::stretch);
        compare({&small, &large, &empty}, Fit::letterbox);
        small.rig = {.gravity = Room::gravity, .camera_height = 2};
        compare({&empty, &small}, Fit::stretch);
    }

    TEST_CASE("the GPU's HHA of a real frame agrees with the CPU's") {
        const auto tunnel = shared("data/tunnel");
        if (!has_gpu() || !tunnel) return;
        const auto gpu = cuda::open({}), cpu = cpu::open();
        const Frame frame{read_colour(*tunnel / "rgb/372.jpg"), read_depth(*tunnel / "depth/372.png", {1000})};
        const Batch on_gpu(*gpu, {{}, {Source::depth}}, 1, 96, 64), on_cpu(*cpu, {{}, {Source::depth}}, 1, 96, 64);
        gpu->make_encoder(on_gpu.inputs)->encode(std::vector{&frame}, Fit::stretch);
        cpu->make_encoder(on_cpu.inputs)->encode(std::vector{&frame}, Fit::stretch);
        check_agreement(on_gpu, on_cpu, 1);
    }

    TEST_CASE("the GPU encodes depth alone into halves") {
        if (!has_gpu()) return;
        const auto gpu = cuda::open({}), cpu = cpu::open();
        const std::vector<InputSpec> specs{{Source::depth, 3, Encoding::inverse}};
        const Frame frame = damaged_room(45, 30);
        const Batch on_gpu(*gpu, specs, 1, 33, 17, Type::f16), on_cpu(*cpu, specs, 1, 33, 17);
        gpu->make_encoder(on_gpu.inputs)->encode(std::vector{&frame}, Fit::stretch);
        cpu->make_encoder(on_cpu.inputs)->encode(std::vector{&frame}, Fit::stretch);
        check_agreement(on_gpu, on_cpu, 1);
    }

    TEST_CASE("the GPU augments as the CPU does, with several batches in flight") {
        if (!has_gpu()) return;
        const auto gpu = cuda::open({}), cpu = cpu::open();
        const Augmentation everything{0.1F, 1.5F, 1.5F, true, 20, 0.3F, 1.5F, true, false, 0.01F, 0.5F, 0.2F};
        Loader gpu_loader(*gpu, rooms(5, 48, 36), everything, {.seed = 3, .threads = 1});
        Loader cpu_loader(*cpu, rooms(5, 48, 36), everything, {.seed = 3});
        const std::vector<InputSpec> specs{{}, {Source::depth}};

        std::vector<Batch> on_gpu;
        for (const Type type : {Type::f32, Type::bf16, Type::f32, Type::f32})
            on_gpu.emplace_back(*gpu, specs, 2, 40, 20, type);
        for (int i = 0; i < std::ssize(on_gpu); ++i) gpu_loader.load(2 * i, on_gpu[i].inputs, on_gpu[i].truths);
        for (int i = 0; i < std::ssize(on_gpu); ++i) {
            const Batch on_cpu(*cpu, specs, 2, 40, 20);
            cpu_loader.load(2 * i, on_cpu.inputs, on_cpu.truths);
            check_agreement(on_gpu[i], on_cpu, 2);
            CHECK(on_gpu[i].labels(1).size() == on_cpu.labels(1).size());
        }
    }

    TEST_CASE("the GPU does SSD's augmentation as the CPU does") {
        if (!has_gpu()) return;
        const auto gpu = cuda::open({}), cpu = cpu::open();
        const Augmentation ssd{.flip = true, .scheme = Scheme::ssd, .expand = 4, .photometric = true};
        const std::vector<InputSpec> specs{{}, {Source::disparity, 1}};
        const Batch on_gpu(*gpu, specs, 12, 32, 16), on_cpu(*cpu, specs, 12, 32, 16);
        Loader gpu_loader(*gpu, rooms(2, 48, 36), ssd, {});
        gpu_loader.load(0, on_gpu.inputs, on_gpu.truths);
        Loader(*cpu, rooms(2, 48, 36), ssd, {}).load(0, on_cpu.inputs, on_cpu.truths);
        check_agreement(on_gpu, on_cpu, 12);
    }
}

}  // namespace
}  // namespace dusknet::test
