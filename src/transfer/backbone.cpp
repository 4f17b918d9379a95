#include "transfer/backbone.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "io/safetensors.h"
#include "layers/read_model.h"
#include "transfer/copier.h"

namespace dusknet {
namespace {

// How one convolution lies in the file. A reduced one keeps every so-manyth filter, channel and tap.
struct Layout {
    int size = 3;
    bool normalises = false, is_matrix = false;
    int filter_step = 1, channel_step = 1, tap_step = 1;
};

class Reader {
public:
    explicit Reader(const Path& path) : path_(path.string()), file_(path) {}

    Backbone read() {
        if (has_any("features."))
            describe_vgg16();
        else if (has_any("stages."))
            describe_darknet53();
        else
            fail(
                "{}: is neither timm's vgg16 nor its darknet53: it has no tensor features.0.weight or "
                "stages.0.conv_down.conv.weight{}",
                path_, file_.names().empty() ? "" : fmt::format(", but has \"{}\"", file_.names()[0]));
        for (const std::string& name : file_.names())
            if (!known_.contains(name))
                fail("{}: has a tensor \"{}\", which timm's {} does not; is it another variant?", path_, name,
                     backbone_.title);
        backbone_.graph = parse_model(cfg_, path_).graph;
        initialise(backbone_.graph, backbone_.weights, 0, layers_);
        for (size_t i = 0; i < layouts_.size(); ++i) load(backbone_.units[i], layouts_[i]);
        return std::move(backbone_);
    }

private:
    bool has_any(std::string_view prefix) const {
        return std::ranges::any_of(file_.names(), [&](const std::string& name) { return name.starts_with(prefix); });
    }

    void describe_vgg16() {
        backbone_.title = "vgg16";
        int feature = 0, stage = 1;  // timm numbers the ReLUs and pools too
        for (const int convolutions : {2, 2, 3, 3, 3}) {
            for (int i = 1; i <= convolutions; ++i, feature += 2)
                convolve({fmt::format("features.{}", feature), fmt::format("conv{}_{}", stage, i)}, {}, "relu");
            add(stage < 5 ? "[maxpool]\nsize=2\nstride=2"
                          : "[maxpool]\nsize=3\nstride=1");  // SSD's, for the reduced fc6
            ++feature, ++stage;
        }
        known_.insert({"head.fc.weight", "head.fc.bias"});
        if (!has_any("pre_logits.")) return;
        convolve({"pre_logits.fc1", "fc6", true}, {.size = 7, .filter_step = 4, .tap_step = 3}, "relu");
        convolve({"pre_logits.fc2", "fc7", true}, {.size = 1, .filter_step = 4, .channel_step = 4}, "relu");
    }

    void describe_darknet53() {
        backbone_.title = "darknet53";
        convolve({"stem.conv1"}, {.normalises = true}, "leaky");
        int stage = 0;
        for (const int blocks : {1, 2, 8, 8, 4}) {
            convolve({fmt::format("stages.{}.conv_down", stage)}, {.normalises = true}, "leaky\nstride=2");
            for (int block = 0; block < blocks; ++block) {
                const std::string unit = fmt::format("stages.{}.blocks.{}.conv", stage, block);
                convolve({unit + "1"}, {.size = 1, .normalises = true}, "leaky");
                convolve({unit + "2"}, {.normalises = true}, "leaky");
                add("[shortcut]\nfrom=-3");
            }
            ++stage;
        }
        if (!has_any("head.")) return;
        add("[avgpool]");
        convolve({"head.fc", "", true}, {.size = 1, .is_matrix = true}, "linear");
    }

    // In the order of a weights file: the kernel is last.
    static std::vector<std::string> tensors_of(const Backbone::Unit& unit, const Layout& layout) {
        const std::string& it = unit.tensors;
        if (!layout.normalises) return {it + ".bias", it + ".weight"};
        return {it + ".bn.bias", it + ".bn.weight", it + ".bn.running_mean", it + ".bn.running_var",
                it + ".conv.weight"};
    }

    const std::vector<int64_t>& shape_of(const std::string& name) const {
        const std::vector<int64_t>* shape = file_.shape(name);
        if (shape == nullptr) fail("{}: has no tensor \"{}\", which timm's {} has", path_, name, backbone_.title);
        return *shape;
    }

    void add(const std::string& section) {
        cfg_ += section + '\n';
        ++layers_;
    }

    void convolve(Backbone::Unit unit, const Layout& layout, std::string_view activation) {
        const std::vector<std::string> names = tensors_of(unit, layout);
        const std::vector<int64_t>& kernel = shape_of(names.back());
        const int64_t filters = kernel.empty() ? 1 : std::clamp<int64_t>(kernel[0], 1, 1 << 16);
        for (auto name = names.rbegin(); name != names.rend(); ++name) {
            std::vector<int64_t> needed = {filters, channels_, layout.size, layout.size};
            needed.resize(name != names.rbegin() ? 1 : layout.is_matrix ? 2 : 4);
            if (shape_of(*name) != needed)
                fail("{}: tensor \"{}\" has shape [{}], where [{}] would fit \"{}\" and the layers before it", path_,
                     *name, fmt::join(shape_of(*name), ", "), fmt::join(needed, ", "), names.back());
            known_.insert(*name);
        }
        if (layout.normalises) known_.insert(unit.tensors + ".bn.num_batches_tracked");
        channels_ = filters;
        unit.kernel = names.back();
        unit.layer = layers_;
        add(fmt::format("[convolutional]\nfilters={}\nsize={}\npad=1\nbatch_normalize={:d}\nactivation={}",
                        divide_up(static_cast<int>(filters), layout.filter_step),
                        divide_up(layout.size, layout.tap_step), layout.normalises, activation));
        backbone_.units.push_back(unit);
        layouts_.push_back(layout);
    }

    // The file's kernels are filters x channels x rows x columns.
    void load(const Backbone::Unit& unit, const Layout& layout) {
        const std::vector<std::string> names = tensors_of(unit, layout);
        const auto parameters = stored_parameters(backbone_.graph, unit.layer);
        for (size_t i = 0; i < names.size(); ++i) {
            const Shape shape = parameters[i]->shape;
            const bool is_kernel = parameters[i]->role == Role::kernel;
            const int filters = is_kernel ? shape.batch : shape.channels, channels = is_kernel ? shape.channels : 1;
            const int size = is_kernel ? layout.size : 1;
            float* value = &backbone_.weights[parameters[i]->offset];
            for (int filter = 0; filter < filters; ++filter) {
                const std::vector<float> row = file_.row(names[i], filter * layout.filter_step);
                if (parameters[i]->role == Role::variance && row[0] < 0)
                    fail("{}: tensor \"{}\" holds a negative variance, so the file is damaged", path_, names[i]);
                for (int y = 0; y < size; y += layout.tap_step)
                    for (int x = 0; x < size; x += layout.tap_step)
                        for (int channel = 0; channel < channels; ++channel)
                            *value++ = row[(channel * layout.channel_step * size + y) * size + x];
            }
        }
    }

    std::string path_;
    Safetensors file_;
    Backbone backbone_;
    std::vector<Layout> layouts_;
    std::set<std::string> known_;
    std::string cfg_ =
        "[net]\nwidth=32\nheight=32\nleaky_slope=0.01\nmean=0.485,0.456,0.406\ndeviation=0.229,0.224,0.225\n";
    int layers_ = 0;
    int64_t channels_ = 3;
};

}  // namespace

Backbone read_backbone(const Path& safetensors) { return Reader(safetensors).read(); }

}  // namespace dusknet
