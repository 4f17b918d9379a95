#include "support/cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "core/random.h"
#include "layers/read_model.h"

namespace dusknet::test {
namespace {

const char* const bn = " pad=1 batch_normalize=1 activation=leaky ";

std::vector<Case> convolution_cases() {
    return {
        {"stem", 2, std::string("[net] width=13 height=9 channels=3 [conv] filters=16 size=3") + bn},
        {"stem with stride 2", 2,
         std::string("[net] width=13 height=10 channels=1 [conv] filters=10 size=3 stride=2") + bn},
        {"pointwise", 3, fed(7, 5, 24) + "[conv] filters=18 activation=linear"},
        {"3x3", 2, fed(9, 7, 16) + "[conv] filters=24 size=3" + bn},
        {"odd channels", 2, fed(6, 5, 5) + "[conv] filters=7 size=3 pad=1 activation=relu"},
        {"stride 2", 2, fed(9, 8, 8) + "[conv] filters=16 size=3 stride=2" + bn},
        {"stride 3 with gaps", 1, fed(11, 10, 4) + "[conv] filters=6 size=2 stride=3 activation=swish"},
        {"unequal strides", 2, fed(9, 8, 3) + "[conv] filters=5 size=5 stride_x=2 padding=1 activation=mish"},
        {"padded pointwise", 1, fed(4, 3, 6) + "[conv] filters=9 padding=2 stride=2 activation=logistic"},
        {"dilation", 2, fed(9, 8, 8) + "[conv] filters=8 size=3 dilation=3" + bn},
        {"dilation over the edge", 1, fed(9, 8, 4) + "[conv] filters=4 size=3 dilation=2 stride=2 activation=leaky"},
        {"groups", 2, fed(6, 5, 16) + "[conv] filters=32 size=3 groups=2" + bn},
        {"odd groups", 2, fed(6, 5, 9) + "[conv] filters=6 size=3 groups=3 stride=2 pad=1 activation=leaky"},
        {"depthwise", 2, fed(9, 7, 20) + "[conv] filters=20 size=3 groups=20" + bn + "[shortcut] from=-2"},
        {"depthwise 5x5 with stride 2", 2, fed(9, 7, 8) + "[conv] filters=8 size=5 groups=8 stride=2" + bn},
        {"depthwise with a multiplier", 1, fed(6, 5, 4) + "[conv] filters=12 size=3 groups=4 pad=1 activation=relu"},
        {"one pixel", 3, fed(1, 1, 10) + "[conv] filters=3 size=3 pad=1 activation=leaky"},
    };
}

std::vector<Case> layer_cases() {
    const std::string halves =
        "[conv] filters=8 name=a" + std::string(bn) + "[route] layers=0 [conv] filters=11 size=3" + bn;
    return {
        {"batch norm with each curve", 2,
         fed(5, 4, 6) +
             "[conv] filters=6 batch_normalize=1 activation=mish [conv] filters=9 batch_normalize=1 activation=swish "
             "[conv] filters=5 batch_normalize=1 activation=logistic [conv] filters=4 batch_normalize=1 "
             "activation=linear"},
        {"residual blocks", 2,
         fed(6, 5, 16) + "[conv] filters=8" + bn + "[conv] filters=16 size=3" + bn +
             "[shortcut] from=-3 [conv] filters=8" + bn + "[conv] filters=16 size=3" + bn + "[shortcut] from=-3"},
        {"shortcut with an activation", 2,
         fed(5, 4, 7) + "[conv] filters=7 activation=relu [shortcut] from=0,-1 activation=mish"},
        {"shortcut of unequal channels", 2,
         fed(5, 4, 5) + "[conv] filters=12 [shortcut] from=0 [conv] filters=3 [shortcut] from=0"},
        {"route", 2, fed(5, 4, 8) + halves + "[route] layers=a,-1 [conv] filters=4 [route] layers=-3,a,-2,a"},
        {"route groups", 2,
         fed(5, 4, 16) + "[conv] filters=6 [route] layers=0,1 groups=2 group_id=1 [conv] filters=4 size=3"},
        {"upsample", 2,
         fed(4, 3, 8) + "[conv] filters=8" + bn + "[upsample] [conv] filters=5 [upsample] stride=3 scale=0.5"},
        {"maxpool", 2,
         fed(11, 9, 10) +
             "[maxpool] size=2 stride=2 [maxpool] size=2 [maxpool] size=5 [maxpool] size=3 stride=2 padding=0"},
        {"avgpool", 3, fed(7, 5, 13) + "[avgpool] [conv] filters=4"},
        {"scale_channels", 2,
         fed(7, 5, 12) + "[avgpool] [conv] filters=12 [scale_channels] from=0 [conv] filters=8" + bn},
        {"dropout", 2, fed(7, 5, 9) + "[dropout] probability=0.3 [conv] filters=9 [shortcut] from=0"},
        {"acw", 3, fed(6, 5, 8) + halves + "[acw] layers=a,-1 reduction=4 [conv] filters=8" + bn},
        {"acw of three odd parts", 2,
         fed(6, 5, 5) + halves + "[acw] layers=-1,0,a reduction=3 [conv] filters=4 size=3"},
        {"standardised input", 2,
         "[net] width=7 height=5 mean=.4,.5,.6 deviation=.2 leaky_slope=.01 [conv] filters=8 size=3 pad=1 "
         "activation=leaky"},
        {"l2norm", 2, fed(5, 4, 45) + "[l2norm] [conv] filters=8 activation=relu [l2norm] scale=2"},
        {"bilinear upsample", 2,
         fed(7, 6, 19) + "[maxpool] size=2 stride=2 [upsample] mode=bilinear like=0 [route] layers=0,-1 [upsample] "
                         "mode=bilinear stride=3"},
        {"shared weights", 2,
         fed(6, 5, 8) + "[conv] filters=8 size=3 name=a" + bn +
             "[maxpool] size=2 stride=2 [conv] filters=8 size=3 share=a" + bn +
             "[conv] filters=8 activation=relu [conv] filters=8 share_index=-1"},
        {"ssd", 3,
         fed(21, 13, 6) + "[conv] filters=24 activation=linear [ssd] classes=3 min_size=2.1 ratios=2 match_thresh=.6 "
                          "negative_thresh=.4 box_weight=2 "
                          "[route] layers=0 [conv] filters=64 size=3 stride=3 activation=linear [ssd] classes=3 "
                          "min_size=3.2,4.7 max_size=4.7,7.1 ratios=1.7 clip=1 "
                          "[route] layers=1 [ssd] classes=3 min_size=3.3 ratios=3 group=1"},
        {"yolo with ciou", 3,
         fed(5, 4, 6) + "[conv] filters=12 activation=linear [yolo] classes=1 anchors=.6,.5,1.2,1.4 iou_loss=ciou "
                        "iou_thresh=.2 max_delta=2"},
        {"yolo", 3,
         fed(5, 4, 6) + "[conv] filters=24 activation=linear [yolo] classes=3 num=4 mask=0,1,3 "
                        "anchors=0.3,0.3,1,0.5,0.6,1.4,1.6,1.4 "
                        "scale_x_y=1.1 iou_thresh=0.3 ignore_thresh=0.3"},
    };
}

std::vector<Case> training_cases() {
    const std::string body = std::string("[conv] filters=8 size=3") + bn + "[conv] filters=5 learning_rate=0.5";
    return {
        {"frozen layers", 2,
         fed(6, 5, 8) + "[conv] filters=8 stopbackward=1" + bn + "[conv] filters=8 [conv] filters=8 learning_rate=0" +
             bn + "[acw] layers=-1,-2 reduction=2 learning_rate=0"},
        {"sgd with clipping and an average", 2, fed(6, 5, 4, "decay=0.1 clip_gradient=0.5 ema_alpha=0.9") + body},
        {"adamw", 2, fed(6, 5, 4, "decay=0.1 optimizer=adamw") + body},
        {"two streams", 2, two_stream_cfg()},
    };
}

}  // namespace

std::vector<Case> cases(For users) {
    std::vector<Case> rows;
    const char* wanted = std::getenv("DUSKNET_CASE");
    for (const auto& group :
         {convolution_cases(), layer_cases(), training_cases(), dialect_cases(), cpu_cases(), gpu_cases()})
        for (const Case& row : group)
            if ((row.users == For::all || row.users == users) &&
                (wanted == nullptr || row.name.find(wanted) != std::string::npos))
                rows.push_back(row);
    return rows;
}

std::string cfg_text(std::string compact) {
    std::ranges::replace(compact, ' ', '\n');
    return compact + '\n';
}

Model model_of(const std::string& compact) { return parse_model(cfg_text(compact), "test.cfg"); }

std::string fed(int width, int height, int channels, const std::string& net_keys) {
    return fmt::format("[net] width={0} height={1} channels={2} {3} [conv] filters={2} activation=linear ", width,
                       height, channels, net_keys);
}

std::string two_stream_cfg(const std::string& net_keys) {
    const auto stream = [](const char* name) {
        return fmt::format(
            "[conv] filters=8 size=3 stride=2{0}[conv] filters=16 size=3 stride=2{0}[conv] filters=8{0}"
            "[conv] filters=16 size=3{0}[shortcut] from=-3 name={1}4 [conv] filters=16 size=3 stride=2 name={1}8{0}",
            bn, name);
    };
    const auto head = [](const char* mask) {
        return fmt::format(
            "[conv] filters=16 size=3{}[conv] filters=12 activation=linear "
            "[yolo] classes=1 num=4 anchors=2,3,4,6,6,10,10,18 mask={} ",
            bn, mask);
    };
    return fmt::format(
        "[net] {1} width=32 height=24 {2}[input] source=depth encoding=hha channels=3 {3}"
        "[conv] filters=8{0}[upsample] [route] layers=-1,depth4 name=pyramid "
        "[acw] layers=rgb8,depth8 reduction=4 [conv] filters=8 name=neck{0}{4}"
        "[route] layers=neck [conv] filters=8{0}[upsample] [route] layers=-1,rgb4 "
        "[acw] layers=-1,pyramid reduction=4 [conv] filters=8{0}{5}",
        bn, net_keys, stream("rgb"), stream("depth"), head("2,3"), head("0,1"));
}

Weights random_weights(const Graph& graph, uint64_t seed) {
    Weights weights;
    initialise(graph, weights, seed);
    Random random(seed);
    for (const Parameter& it : graph.parameters)
        if (it.role != Role::kernel && it.is_stored())
            for (int i = 0; i < it.count(); ++i) weights[it.offset + i] += random.uniform(-0.4F, 0.4F);
    return weights;
}

std::vector<float> random_values(int64_t count, uint64_t seed) {
    std::vector<float> values(count);
    Random random = Random(seed).fork(count);
    for (float& value : values) value = random.uniform(-1, 1);
    return values;
}

}  // namespace dusknet::test
