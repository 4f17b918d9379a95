#include "io/safetensors.h"

#include <fmt/core.h>

#include "support/harness.h"

using namespace dusknet;
using namespace dusknet::test;

TEST_CASE("a safetensors header cannot hold sides past 63 bits, or tensors without end") {
    const Scratch folder;
    const auto refusal = [&](const std::string& entries) {
        const std::string header = "{" + entries + R"("__metadata__":null})";
        const uint64_t length = header.size();
        const Path path = folder.write("a", std::string(reinterpret_cast<const char*>(&length), 8) + header);
        return error_of([&] { const Safetensors file(path); });
    };
    const auto empty_tensor = [](int name, uint64_t side) {
        return fmt::format(R"("{}":{{"dtype":"F32","shape":[{},0],"data_offsets":[0,0]}},)", name, side);
    };
    CHECK(refusal(empty_tensor(0, 3)) == "no error");
    CHECK_MENTIONS(refusal(empty_tensor(0, UINT64_MAX)), "none of them negative");
    std::string many;
    for (int i = 0; i < 10'002; ++i) many += R"("a":{},)";
    CHECK_MENTIONS(refusal(many), "past the limit of 10000 tensors");
}
