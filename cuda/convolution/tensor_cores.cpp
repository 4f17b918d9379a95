#include "cuda/convolution/tensor_cores.h"

#include "cuda/convolution/product.h"
#include "cuda/hopper/maps.h"
#include "cuda/hopper/self_check.h"
#include "cuda/steps/steps.h"

namespace dusknet::cuda {
namespace {

const PackedKernel& packed_kernel(Queue& queue, const View& kernel, const KernelLayout& layout, Type type) {
    PackedKernel& packed = queue.resources.kernels[kernel.data];
    const size_t bytes = size_of(type) * layout.packed_count();
    if (!packed.memory) {
        packed = {kernel.at<float>(), queue.resources.device.allocate(bytes), layout, type};
        queue.resources.device.clear(packed.memory.get(), bytes);
    }
    queue.weights = {packed.memory.get(), bytes};
    return packed;
}

// One pass on its way to a kernel.
class Multiplication {
public:
    Multiplication(Queue& queue, Pass pass, const View& gathered, const Axis& x, const Axis& y,
                   const KernelLayout& layout, int sections = 1)
        : product{.gathered = gathered, .x = x, .y = y, .grid = {y.count, x.count}, .layout = layout}, queue_(queue) {
        shape_ = {.pass = pass,
                  .pixels = gathered.shape.batch / sections * product.grid.area(),
                  .channels = pass == Pass::back_data ? layout.filters() : layout.channels(),
                  .outputs = pass == Pass::back_data ? layout.channels() : layout.filters(),
                  .taps = layout.taps,
                  .phases = x.phases * y.phases,
                  .sections = sections,
                  .bundles = layout.bundles,
                  .suits_tma = suits_tma(product)};
        tile_ = choose_tile();
        cut(tiling_of(shape_, tile_, queue.card()));
        queue.shape = shape_;
        queue.description = to_string(tile_);
    }

    // Room for the sums of the whole batch, or of each section.
    Partials ask_for_sums(bool of_each_section) {
        Ending& ending = product.ending;
        ending.sums_each_tile = of_each_section && shape_.sections > 1;
        const int channels = ending.output.shape.channels;
        return ending.partials = ending.sums_each_tile
                                     ? Partials(queue_, shape_.sections, product.section_tiles.value(), channels)
                                     : Partials(queue_, 1, product.workers, channels);
    }

    void run() {
        if (tile_.engine == Engine::mma_sync && tile_.split > 1 && shape_.pass != Pass::back_kernel) {
            product.split_sums = queue_.take<float4>(size_t{1} * product.blocks() * tile_.rows * tile_.columns / 4);
            product.counters = queue_.counters;
        }
        // More would push out of L2 what this kernel is using.
        if (std::ssize(queue_.next_weights) <= queue_.card().cache_bytes / 4) {
            product.next_weights = queue_.next_weights.data();
            product.next_weight_bytes = static_cast<int>(queue_.next_weights.size());
        }
        if (tile_.engine == Engine::stem)
            multiply_stem(queue_, product);
        else if (tile_.engine == Engine::hopper)
            multiply_with_wgmma(queue_, shape_.pass, tile_, product);
        else
            multiply_with_mma_sync(queue_, shape_.pass, tile_, product);
    }

    Product product;

private:
    Tile choose_tile() const {
        const Resources& resources = queue_.resources;
        const std::optional<Tile>& wish = resources.options.tile;
        const Tile tile = wish && can_multiply(shape_, *wish, queue_.card())
                              ? *wish
                              : rank_tiles(shape_, queue_.card(), resources.options.mma_sync_only).front();
        const bool is_trusted = tile.engine != Engine::hopper || !resources.checks_hopper ||
                                passes_self_check(resources.device, shape_, tile, product.gathered.type);
        return is_trusted ? tile : rank_tiles(shape_, queue_.card(), true).front();
    }

    void cut(const Tiling& tiling) {
        const bool is_gradient = shape_.pass == Pass::back_kernel;
        product.channels = shape_.channels;
        product.rows = is_gradient ? shape_.outputs : shape_.pixels;
        product.columns = is_gradient ? shape_.taps * tiling.tap_columns : shape_.outputs;
        product.depth = tiling.depth;
        product.channel_steps = divide_up(is_gradient ? shape_.pixels : shape_.channels, tiling.depth);
        product.split = Divisor(tile_.split);
        product.column_tiles = Divisor(tiling.column_tiles);
        product.bundle_tiles = Divisor(tiling.bundle_tiles);
        product.section_tiles = Divisor(tiling.section_tiles);
        product.tap_columns = Divisor(tiling.tap_columns);
        product.row_tiles = tiling.row_tiles;
        product.workers = tiling.workers;
    }

    Queue& queue_;
    ProductShape shape_;
    Tile tile_;
};

}  // namespace

void convolve_on_tensor_cores(Queue& queue, const step::Convolve& step) {
    const Shape& out = step.y.shape;
    const int width = out.width / step.upsample, height = out.height / step.upsample, area = width * height;
    const KernelLayout layout(step.x.shape.channels, out.channels, step.groups, step.window);
    const PackedKernel& kernel = packed_kernel(queue, step.kernel, layout, step.x.type);

    // The gate scales whichever is smaller, the kernel or the image. Per-image weights or means need tiles that keep to
    // one image, which for means alone is worth no more than a few rows in a hundred.
    const bool gates_kernel = step.gate && out.channels < area;
    const bool is_sectioned = gates_kernel || (step.means && round_up(area, 128) <= area + area / 16);
    const bool gathers_means = step.means && !step.moments.x && (is_sectioned || out.batch == 1);
    View x = step.x;
    if (step.gate && !gates_kernel) {
        x = queue.take_map(x.shape, x.type);
        enqueue(queue, step::Scale{step.x, step.gate, x});
    }

    Multiplication multiplication(queue, Pass::forward, x, Axis::forward(step.window, step.window.stride_x, width),
                                  Axis::forward(step.window, step.window.stride_y, height), layout,
                                  is_sectioned ? out.batch : 1);
    Product& product = multiplication.product;
    product.weights = gates_kernel ? gate_kernel(queue, kernel, step.gate) : as<uint16_t>(kernel.memory);
    product.section_filters = gates_kernel ? out.channels : 0;
    product.weights_are_constant = !gates_kernel && !queue.resources.updates;
    product.ending = {.output = step.y,
                      .addend = step.residual,
                      .bias = step.bias,
                      .norm = step.norm,
                      .activation = step.activation,
                      .is_bare = !step.bias && !step.norm && step.activation.is_linear(),
                      .upsample = step.upsample,
                      .overflow = queue.overflow_flag(step.y.type)};
    const Partials sums = step.moments.x || gathers_means ? multiplication.ask_for_sums(gathers_means) : Partials();
    multiplication.run();

    if (step.moments.x) finish_moments(queue, sums, step.moments, Centring::none);
    if (gathers_means)
        finish_scaled(queue, sums, step.means, 1.0F / area);
    else if (step.means)
        enqueue(queue, step::Average{step.y, step.means});
}

void convolve_on_tensor_cores(Queue& queue, const step::ConvolveBackData& step) {
    const Shape& in = step.dx.shape;
    const KernelLayout layout(in.channels, step.dy.shape.channels, step.groups, step.window);
    Multiplication multiplication(queue, Pass::back_data, step.dy,
                                  Axis::backward(step.window, step.window.stride_x, in.width),
                                  Axis::backward(step.window, step.window.stride_y, in.height), layout);
    Product& product = multiplication.product;
    product.weights = as<uint16_t>(packed_kernel(queue, step.kernel, layout, step.dy.type).memory);
    product.ending = {.output = step.dx,
                      .addend = step.addend,
                      .norm_input = step.sums.x,
                      .norm = step.sums.norm,
                      .activation = step.sums.activation,
                      .overflow = queue.overflow_flag(step.dx.type)};
    const Partials sums = step.sums.x ? multiplication.ask_for_sums(false) : Partials();
    multiplication.run();
    if (step.sums.x) finish_back_sums(queue, sums, step.sums, Centring::none);
}

void convolve_on_tensor_cores(Queue& queue, const step::ConvolveBackKernel& step) {
    const Shape& out = step.dy.shape;
    const KernelLayout layout(step.x.shape.channels, out.channels, step.groups, step.window);
    Multiplication multiplication(queue, Pass::back_kernel, step.x,
                                  Axis::forward(step.window, step.window.stride_x, out.width),
                                  Axis::forward(step.window, step.window.stride_y, out.height), layout);
    Product& product = multiplication.product;
    const int parts = product.split.value();
    product.dy = step.dy;
    product.adds_gradient = parts == 1 && layout.is_as_master();
    product.gradient =
        product.adds_gradient ? step.dkernel.at<float>() : queue.take<float>(size_t{1} * parts * layout.packed_count());
    multiplication.run();
    if (!product.adds_gradient) add_kernel_gradients(queue, product.gradient, parts, layout, step.dkernel.at<float>());
}

}  // namespace dusknet::cuda
