/* Helpers for the hearing kernel's loops, written so that the compiler vectorises them without -ffast-math. */
#ifndef AVHEADD_LANES_H
#define AVHEADD_LANES_H

#include <string.h>

#include "simd.h"

enum { LANES = 16 };

#define ALIGNED _Alignas(LANES * sizeof(float))

/* Runs its body for each `index` below `count`, rounded up to whole vectors. Sums go into arrays, by `lane`. */
#define FOR_LANES(index, lane, count)                  \
    for (int block = 0; block < (count); block += LANES) \
    _Pragma("GCC ivdep") _Pragma("GCC unroll 1") for (int lane = 0, index = block; lane < LANES; lane++, index++)

INLINE float larger(float a, float b) { return a > b ? a : b; }
INLINE float smaller(float a, float b) { return a < b ? a : b; }

INLINE int bits_of(float value) {
    int bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE float float_of(int bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Of every second lane. */
INLINE float alternate_total(const float *lanes) {
    return ((lanes[0] + lanes[8]) + (lanes[4] + lanes[12])) + ((lanes[2] + lanes[10]) + (lanes[6] + lanes[14]));
}

INLINE float total(const float *lanes) { return alternate_total(lanes) + alternate_total(lanes + 1); }

#endif
