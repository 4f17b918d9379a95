#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>

#include "support/harness.h"

int main(int argc, char** argv) {
    const int status = doctest::Context(argc, argv).run();
    for (const auto& [reason, count] : dusknet::test::skips())
        std::printf("skipped %d test%s: %s\n", count, count == 1 ? "" : "s", reason.c_str());
    return status;
}
