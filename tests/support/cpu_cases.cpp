#include "support/cases.h"

namespace dusknet::test {

// tests/cpu/parity_test.cpp checks that each row still reaches the kernel that its name starts with.
std::vector<Case> cpu_cases() {
    const std::string norm = " batch_normalize=1 activation=leaky ", three = " size=3 pad=1 ";
    std::vector<Case> rows = {
        {"winograd with ragged tiles and panels", 2, fed(14, 11, 37) + "[conv] filters=70" + three + norm},
        {"winograd in residual blocks", 1,
         fed(16, 12, 32) + "[conv] filters=32" + three + norm + "[conv] filters=32" + three + norm +
             "[shortcut] from=-2 [conv] filters=32" + three + "activation=mish [shortcut] from=-2"},
        {"winograd between slices", 1,
         fed(12, 12, 32) + "[conv] filters=35" + three + "activation=relu [route] layers=-1,0 [conv] filters=4"},
        {"winograd without padding", 1, fed(18, 14, 32) + "[conv] filters=32 size=3 activation=linear"},
        {"winograd with wide padding", 1, fed(14, 10, 32) + "[conv] filters=32 size=3 padding=3 activation=linear"},
        {"winograd on a long row", 1, fed(131, 8, 16) + "[conv] filters=32" + three + norm},
        {"winograd with stride 2", 1, fed(47, 32, 48) + "[conv] filters=61 stride=2" + three + norm},
        {"winograd with weights on the fly", 1, fed(8, 8, 250) + "[conv] filters=264" + three + norm},
        {"direct with a deep kernel", 1,
         fed(5, 4, 90) + "[conv] filters=90 size=5 pad=1" + norm + "[shortcut] from=-2"},
        {"direct in several bands", 3, fed(37, 31, 3) + "[conv] filters=5 stride=2" + three + norm},
        {"direct on large maps", 1, "[net] width=250 height=211 channels=2 [conv] filters=13 activation=leaky"},
        {"direct with a gate in several bands", 2,
         fed(23, 17, 6) + "[conv] filters=13 [acw] layers=0,1 reduction=4 [conv] filters=70" + norm},
        {"depthwise in several bands", 2, fed(27, 21, 35) + "[conv] filters=35 groups=35" + three + norm},
        {"depthwise read in place", 1, fed(9, 7, 32) + "[conv] filters=32 groups=32 size=2" + norm},
    };
    for (Case& row : rows) row.users = For::cpu;
    return rows;
}

}  // namespace dusknet::test
