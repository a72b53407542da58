/* Compares the arithmetic for chips with no FPU with this computer's FPU. The argument is how many
 * random pairs to try, after every pair of edge values. */
#define DFDT_NO_FPU 1
#include "dfdt.c"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static uint32_t draw(void) {
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(seed >> 32);
}

static bool same(float a, float b) {
    return bits_of(a) == bits_of(b) || (a != a && b != b);
}

static void check(uint32_t x, uint32_t y) {
    const float a = float_of(x), b = float_of(y);
    const int32_t whole = (int32_t)x >> (y % 32);
    if (!same(times(a, b), a * b) || !same(plus(a, b), a + b) || !same(minus(a, b), a - b) ||
        !same(to_float(whole), (float)whole) || exceeds(a, b) != (a > b) ||
        is_at_most(a, b) != (a <= b) || !same(times(a, 0.5f), a * 0.5f) ||
        !same(times(a, -0x1p63f), a * -0x1p63f) || !same(times(a, 0x1p-100f), a * 0x1p-100f) ||
        (a == a && whole_within(a, 1024) != (int32_t)rintf(fmaxf(-1024, fminf(a, 1024))))) {
        printf("%08x and %08x\n", x, y);
        exit(1);
    }
}

/* Every sign and exponent, each with a few fractions. */
static uint32_t edge(uint32_t i) {
    static const uint32_t fractions[] = {0, 1, 0x400000, 0x7fffff};
    return i / 4 << 23 | fractions[i % 4];
}

/* Runs of zeros or ones at the end make ties and carries. */
static uint32_t ragged(uint32_t bits) {
    const uint32_t run = (1u << draw() % 24) - 1;
    return draw() % 4 ? bits & ~run : bits | run;
}

int main(int argc, char **argv) {
    for (uint32_t i = 0; i < 2048 * 2048; i++) {
        check(edge(i / 2048), edge(i % 2048));
    }
    for (long left = atol(argv[argc - 1]); left > 0; left--) {
        const uint32_t x = draw(), near = x + (draw() >> (4 + draw() % 28));
        check(x, draw());
        check(near, x);
        check(ragged(x), ragged(near));
        check(ragged(x), ragged(draw()));
    }
    return 0;
}
