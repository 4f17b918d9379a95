#include "support/cases.h"

namespace dusknet::test {

std::vector<Case> cpu_cases() {
    return {
        {"wide 3x3", 2, fed(14, 13, 72) + "[conv] filters=80 size=3 pad=1 batch_normalize=1 activation=leaky",
         For::cpu},
    };
}

}  // namespace dusknet::test
