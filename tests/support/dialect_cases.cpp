#include "support/cases.h"

namespace dusknet::test {

std::vector<Case> dialect_cases() {
    std::string curves = fed(3, 2, 9);
    for (const char* name : {"relu6", "hardtan", "lhtan", "plse", "ramp", "hard_mish", "tanh", "loggy", "elu", "selu",
                             "gelu", "relie", "stair"})
        curves += std::string("[shortcut] from=0 beta=3 activation=") + name + " ";
    const std::string region =
        "[conv] filters=24 activation=linear [region] classes=3 num=3 anchors=.3,.4,1,.6,1.2,1.7 ";
    return {
        {"rare activations", 2, curves + "[conv] filters=4 batch_normalize=1 activation=relu6"},
        {"sam and scale_wh", 2,
         fed(5, 4, 11) +
             "[conv] filters=11 [sam] from=0 activation=leaky [conv] filters=1 [scale_channels] from=-2 scale_wh=1"},
        {"reorg", 2, fed(6, 4, 8) + "[reorg] stride=2 [route] layers=0 [reorg3d] stride=2 [route] layers=-1,-3"},
        {"reorg3d of odd channels", 2, fed(6, 9, 3) + "[reorg3d] stride=3 [reorg] extra=2"},
        {"crop", 3, fed(9, 7, 3) + "[crop] crop_width=5 crop_height=4 flip=1 [batchnorm] [conv] filters=4"},
        {"local_avgpool and summed blocks", 2,
         fed(12, 8, 10) + "[local_avgpool] size=3 [upsample] stride=-2 scale=.5 [local_avgpool] size=3 stride=2 "
                          "[local_avgpool] size=2"},
        {"shortcuts of unequal sizes", 2,
         fed(9, 6, 5) + "[conv] filters=9 size=2 stride=2 [shortcut] from=0 alpha=.5 beta=2 [route] layers=0 "
                        "[shortcut] from=2 alpha=3 [shortcut] from=1"},
        {"weighted shortcuts", 2,
         fed(4, 3, 5) + "[conv] filters=10 [shortcut] from=0 weights_type=per_channel "
                        "[shortcut] from=0,1 weights_type=per_feature weights_normalization=relu "
                        "[shortcut] from=1,0 weights_type=per_channel weights_normalization=softmax [conv] filters=3"},
        {"connected", 4,
         fed(3, 2, 5) + "[connected] output=9 batch_normalize=1 activation=leaky [connected] output=4 activation=ramp"},
        {"softmax", 3,
         fed(3, 2, 5, "label_smooth_eps=.1") + "[connected] output=70 activation=linear [softmax] [cost]"},
        {"softmax of a map", 2, fed(3, 2, 4) + "[softmax] groups=2 temperature=3"},
        {"region", 3, fed(5, 4, 6) + region + "softmax=1 bias_match=1 rescore=1 object_scale=5 thresh=.3"},
        {"region matched by predictions", 3, fed(5, 4, 6) + region + "coord_scale=2"},
        {"yolo with new_coords", 3,
         fed(5, 4, 6) +
             "[conv] filters=14 [yolo] classes=2 anchors=.6,.5,1.2,1.4 new_coords=1 scale_x_y=2 iou_loss=ciou "
             "objectness_smooth=1 ignore_thresh=.2 counters_per_class=10,30 cls_normalizer=.5 delta_normalizer=2"},
    };
}

}  // namespace dusknet::test
