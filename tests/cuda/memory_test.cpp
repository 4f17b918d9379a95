#include <numeric>

#include "cuda/backend.h"
#include "support/harness.h"

using namespace dusknet;

TEST_CASE("uploads of any size arrive whole, though the host reuses its memory at once" * doctest::test_suite("gpu")) {
    if (!test::has_gpu()) return;
    const auto gpu = cuda::open({});
    const size_t count = 5'000'001;  // more than the ring of pinned blocks holds
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    std::vector<int> expected = values;
    const Memory memory = gpu->allocate(count * sizeof(int));
    gpu->upload(memory.get(), values.data(), 12);
    gpu->upload(memory.get() + 12, values.data() + 3, count * sizeof(int) - 12);
    values.assign(count, -1);
    gpu->clear(memory.get() + 4, 4);
    expected[1] = 0;
    gpu->download(values.data(), memory.get(), count * sizeof(int));
    CHECK((values == expected));
    CHECK(gpu->peak_bytes() == count * sizeof(int));
}

TEST_CASE("a full or missing GPU says what was asked of it" * doctest::test_suite("gpu")) {
    if (!test::has_gpu()) return;
    const auto gpu = cuda::open({});
    CHECK_MENTIONS(test::error_of([&] { gpu->allocate(size_t{1} << 40); }), "1048576 MiB more are needed");
    CHECK(gpu->allocate(16) != nullptr);
    CHECK_MENTIONS(test::error_of([] { cuda::open({.device = 99}); }), "there is no GPU 99");
}
