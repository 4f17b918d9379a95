#include <fmt/core.h>

#include "support/harness.h"

namespace dusknet::test {
namespace {

#ifdef __x86_64__
// The pixel loops are built for three instruction sets, and a processor runs only its best.
TEST_CASE("the pixel loops pass their tests on older processors") {
    const Scratch scratch;
    if (run_shell(scratch.path(), "command -v qemu-x86_64").status != 0) {
        ++skips()["QEMU is not installed (Debian: qemu-user)"];
        return;
    }
    for (const char* processor : {"Haswell", "qemu64"}) {
        const Outcome run = run_shell(
            scratch.path(),
            fmt::format("OMP_NUM_THREADS=1 qemu-x86_64 -cpu {} '{}' -tc='colour is resized*,HHA of a room*,the other "
                        "encodings*,absurd depths*,the fill keeps*,a void stays*,a shrunk sample*,SSD?s canvas*'",
                        processor, std::filesystem::read_symlink("/proc/self/exe").string()));
        CHECK_MENTIONS(run.out, "8 passed, 0 failed");
    }
}
#endif

}  // namespace
}  // namespace dusknet::test
