#include "plan/operands.h"

#include <algorithm>

namespace dusknet {
namespace {

class Lister {
public:
    explicit Lister(std::function<void(std::string_view, View&, Access)> found) : found_(std::move(found)) {}

    std::string_view operator()(step::Convolve& s) {
        read({{"x", s.x}, {"kernel", s.kernel}, {"bias", s.bias}, {"residual", s.residual}, {"gate", s.gate}});
        read(s.norm);
        write({{"y", s.y}, {"means", s.means}, {"y", s.moments.x}});
        results(s.moments);
        return "convolve";
    }
    std::string_view operator()(step::ConvolveBackData& s) {
        read({{"dy", s.dy}, {"kernel", s.kernel}, {"addend", s.addend}});
        write({{"dx", s.dx}, {"dx", s.sums.dy}});
        results(s.sums);
        return "convolve_back_data";
    }
    std::string_view operator()(step::ConvolveBackKernel& s) {
        read({{"x", s.x}, {"dy", s.dy}});
        update({{"dkernel", s.dkernel}});
        return "convolve_back_kernel";
    }
    std::string_view operator()(step::BiasBack& s) {
        read({{"dy", s.dy}});
        update({{"dbias", s.dbias}});
        return "bias_back";
    }
    std::string_view operator()(step::Moments& s) {
        read({{"x", s.x}});
        results(s);
        return "moments";
    }
    std::string_view operator()(step::Normalize& s) {
        read({{"x", s.x}, {"residual", s.residual}});
        read(s.norm);
        write({{"y", s.y}});
        return "normalize";
    }
    std::string_view operator()(step::NormalizeBackSums& s) {
        read({{"dy", s.dy}});
        results(s);
        return "normalize_back_sums";
    }
    std::string_view operator()(step::NormalizeBack& s) {
        read({{"x", s.x}, {"dy", s.dy}, {"sum_dz", s.sum_dz}, {"sum_dz_normal", s.sum_dz_normal}});
        read(s.norm);
        write({{"dx", s.dx}});
        return "normalize_back";
    }
    std::string_view operator()(step::Sum& s) { return plain("sum", {{"a", s.a}, {"b", s.b}}, {{"y", s.y}}); }
    std::string_view operator()(step::ActivateBack& s) {
        return plain("activate_back", {{"x", s.x}, {"dy", s.dy}}, {{"dx", s.dx}});
    }
    std::string_view operator()(step::Bend& s) { return plain("bend", {{"x", s.x}, {"dy", s.dy}}, {{"y", s.y}}); }
    std::string_view operator()(step::Multiply& s) { return plain("multiply", {{"a", s.a}, {"b", s.b}}, {{"y", s.y}}); }
    std::string_view operator()(step::Remap& s) {
        return plain("remap", {{"x", s.x}, {"controls", s.controls}}, {{"y", s.y}});
    }
    std::string_view operator()(step::Copy& s) { return plain("copy", {{"x", s.x}}, {{"y", s.y}}); }
    std::string_view operator()(step::Upsample& s) { return plain("upsample", {{"x", s.x}}, {{"y", s.y}}); }
    std::string_view operator()(step::UpsampleBack& s) {
        return plain("upsample_back", {{"dy", s.dy}}, {{"dx", s.dx}});
    }
    std::string_view operator()(step::MaxPool& s) {
        return plain("max_pool", {{"x", s.x}}, {{"y", s.y}, {"winners", s.winners}});
    }
    std::string_view operator()(step::MaxPoolBack& s) {
        return plain("max_pool_back", {{"dy", s.dy}, {"winners", s.winners}}, {{"dx", s.dx}});
    }
    std::string_view operator()(step::LocalAverage& s) { return plain("local_average", {{"x", s.x}}, {{"y", s.y}}); }
    std::string_view operator()(step::LocalAverageBack& s) {
        return plain("local_average_back", {{"dy", s.dy}}, {{"dx", s.dx}});
    }
    std::string_view operator()(step::Average& s) { return plain("average", {{"x", s.x}}, {{"y", s.y}}); }
    std::string_view operator()(step::AverageBack& s) { return plain("average_back", {{"dy", s.dy}}, {{"dx", s.dx}}); }
    std::string_view operator()(step::Scale& s) { return plain("scale", {{"x", s.x}, {"gate", s.gate}}, {{"y", s.y}}); }
    std::string_view operator()(step::ScaleBackGate& s) {
        return plain("scale_back_gate", {{"x", s.x}, {"dy", s.dy}}, {{"dgate", s.dgate}});
    }
    std::string_view operator()(step::Share& s) { return plain("share", {{"weights", s.weights}}, {{"y", s.y}}); }
    std::string_view operator()(step::ShareBack& s) {
        read({{"weights", s.weights}, {"dy", s.dy}});
        update({{"dweights", s.dweights}});
        return "share_back";
    }
    std::string_view operator()(step::Gate& s) {
        list(s.weights, Access::read);
        return plain("gate", {{"means", s.means}}, {{"hidden", s.hidden}, {"gate", s.gate}});
    }
    std::string_view operator()(step::GateBack& s) {
        list(s.weights, Access::read);
        list(s.dweights, Access::update);
        return plain("gate_back", {{"means", s.means}, {"hidden", s.hidden}, {"gate", s.gate}, {"dgate", s.dgate}},
                     {{"dhidden", s.dhidden}, {"dmeans", s.dmeans}});
    }
    std::string_view operator()(step::Dropout& s) {
        return plain("dropout", {{"x", s.x}, {"controls", s.controls}}, {{"y", s.y}});
    }
    std::string_view operator()(step::YoloLoss& s) {
        return plain("yolo_loss", {{"logits", s.logits}, {"truths", s.truths}, {"class_weights", s.class_weights}},
                     {{"dlogits", s.dlogits}, {"loss", s.loss}});
    }
    std::string_view operator()(step::SoftmaxLoss& s) {
        return plain("softmax_loss", {{"logits", s.logits}, {"truths", s.truths}},
                     {{"dlogits", s.dlogits}, {"loss", s.loss}});
    }
    std::string_view operator()(step::SsdLoss& s) {
        for (step::SsdMap& map : s.maps) plain("", {{"logits", map.logits}}, {{"dlogits", map.dlogits}});
        return plain("ssd_loss", {{"truths", s.truths}}, {{"loss", s.loss}});
    }
    std::string_view operator()(step::UnitLength& s) {
        return plain("unit_length", {{"x", s.x}, {"dy", s.dy}}, {{"y", s.y}});
    }
    std::string_view operator()(step::Update& s) {
        update({{"parameters", s.parameters},
                {"gradients", s.gradients},
                {"velocity", s.velocity},
                {"energy", s.energy},
                {"average", s.average}});
        return plain("update", {{"controls", s.controls}}, {{"norm", s.norm}});
    }

private:
    using Named = std::initializer_list<std::pair<std::string_view, View&>>;

    void list(Named views, Access access) {
        for (const auto& [name, view] : views)
            if (view) found_(name, view, access);
    }
    void list(step::GateWeights& it, Access access) {
        list({{"squeeze_bias", it.squeeze_bias},
              {"squeeze", it.squeeze},
              {"excite_bias", it.excite_bias},
              {"excite", it.excite}},
             access);
    }
    void read(Named views) { list(views, Access::read); }
    void write(Named views) { list(views, Access::write); }
    void update(Named views) { list(views, Access::update); }
    void read(Norm& it) {
        read({{"mean", it.mean}, {"variance", it.variance}, {"scale", it.scale}, {"shift", it.shift}});
    }

    // All but the map that a convolution can supply.
    void results(step::Moments& s) {
        read({{"controls", s.controls}});
        write({{"mean", s.mean}, {"variance", s.variance}});
        update({{"running_mean", s.running_mean}, {"running_variance", s.running_variance}});
    }
    void results(step::NormalizeBackSums& s) {
        read({{"x", s.x}});
        read(s.norm);
        write({{"sum_dz", s.sum_dz}, {"sum_dz_normal", s.sum_dz_normal}});
        update({{"dshift", s.dshift}, {"dscale", s.dscale}});
    }

    std::string_view plain(std::string_view name, Named inputs, Named outputs) {
        read(inputs);
        write(outputs);
        return name;
    }

    std::function<void(std::string_view, View&, Access)> found_;
};

}  // namespace

std::vector<Operand> operands(const Work& work) {
    std::vector<Operand> found;
    Work copy = work;
    std::visit(Lister([&](std::string_view name, const View& view, Access access) {
                   const auto is_same = [&](const Operand& other) { return other.name == name && other.view == view; };
                   if (std::ranges::none_of(found, is_same)) found.push_back({name, view, access});
               }),
               copy);
    return found;
}

void change_views(Work& work, const std::function<void(View&)>& change) {
    std::visit(Lister([&](std::string_view, View& view, Access) { change(view); }), work);
}

std::string_view name_of(const Work& work) {
    Work copy = work;
    return std::visit(Lister([](std::string_view, View&, Access) {}), copy);
}

Cost cost_of(const Work& work) {
    Cost cost;
    const std::vector<Operand> all = operands(work);
    for (const Operand& operand : all) {
        const Type type = operand.name == "kernel" ? all[0].view.type : operand.view.type;
        cost.bytes += (operand.access == Access::update ? 2.0 : 1.0) * operand.view.shape.count() * size_of(type);
    }
    const auto product = [](const View& kernel, const View& y) {
        return 2.0 * kernel.shape.count() * y.shape.pixels();
    };
    if (const auto* s = std::get_if<step::Convolve>(&work))
        cost.flop = product(s->kernel, s->y) / (s->upsample * s->upsample);
    if (const auto* s = std::get_if<step::ConvolveBackData>(&work)) cost.flop = product(s->kernel, s->dy);
    if (const auto* s = std::get_if<step::ConvolveBackKernel>(&work)) cost.flop = product(s->dkernel, s->dy);
    return cost;
}

}  // namespace dusknet
