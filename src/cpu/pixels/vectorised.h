#pragma once

// The loops here run src/math's scalar formulas, which the compiler vectorises once for each instruction set.
#ifdef __x86_64__
#define DUSK_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define DUSK_VECTORISED
#endif
