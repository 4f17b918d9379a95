#include "support/parity.h"

#include "cpu/backend.h"
#include "support/harness.h"

using namespace dusknet;
using namespace dusknet::test;

TEST_CASE("every CPU step matches the reference") {
    const auto backend = cpu::open();
    for (const Case& row : cases(For::cpu)) check_parity(*backend, row, Type::f32, Type::f32);
    for (const Case& row : cases()) check_parity(*backend, row, Type::f32, Type::f32, Fusions::all());
}
