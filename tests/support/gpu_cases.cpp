#include "support/cases.h"

namespace dusknet::test {

std::vector<Case> gpu_cases() {
    const std::string bn = " pad=1 batch_normalize=1 activation=leaky ";
    return {
        {"7x7 stem with many filters", 1, "[net] width=37 height=30 channels=4 [conv] filters=40 size=7 stride=2" + bn,
         For::gpu},
        {"bundles of groups", 2, fed(6, 5, 48) + "[conv] filters=96 size=3 groups=12" + bn, For::gpu},
        {"window beyond TMA's reach", 1, fed(21, 4, 8) + "[conv] filters=8 size=2 stride_x=9 activation=leaky",
         For::gpu},
        {"means and gates of whole tiles", 2,
         fed(25, 10, 8) + "[conv] filters=8 name=a" + bn + "[route] layers=0 [conv] filters=20" + bn +
             "[acw] layers=a,-1 reduction=4 [conv] filters=10" + bn,
         For::gpu},
        {"gate on a small image", 1,
         fed(3, 2, 8) + "[conv] filters=8 [conv] filters=8 [acw] layers=-1,-2 reduction=4 [conv] filters=16" + bn,
         For::gpu},
        {"wide channels", 2,
         fed(3, 2, 8) + "[conv] filters=270" + bn + "[conv] filters=270 groups=270 size=3" + bn + "[avgpool]",
         For::gpu},
    };
}

}  // namespace dusknet::test
