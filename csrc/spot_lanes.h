/* Runs of pixels as vectors of floats. Eight lanes suit AVX2 and NEON, and most spots are little wider. */
#ifndef AVHEADD_SPOT_LANES_H
#define AVHEADD_SPOT_LANES_H

#include <string.h>

#include "spot_parts.h"

enum { LANES = 8 };

#define EACH_LANE(i) _Pragma("GCC unroll 1") for (int i = 0; i < LANES; i++)

typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t ints __attribute__((vector_size(LANES * sizeof(int32_t))));
typedef uint16_t words __attribute__((vector_size(LANES * sizeof(uint16_t))));
typedef uint8_t bytes __attribute__((vector_size(LANES)));
static const lanes INDEX = {0, 1, 2, 3, 4, 5, 6, 7};

INLINE float lesser(float a, float b) { return a < b ? a : b; }
INLINE float greater(float a, float b) { return a > b ? a : b; }

INLINE lanes at_least(lanes values, float limit)
{
    EACH_LANE(i)
        values[i] = greater(values[i], limit);
    return values;
}

INLINE lanes at_most(lanes values, float limit)
{
    EACH_LANE(i)
        values[i] = lesser(values[i], limit);
    return values;
}

INLINE float total(lanes v) { return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7])); }

/* The brightness of LANES pixels. */
INLINE words read_words(const uint8_t *from, int format)
{
    bytes values;
    if (format == SPOTS_YUYV) {
        words pairs;
        memcpy(&pairs, from, sizeof pairs);
        return pairs & 0xff;
    }
    if (format == SPOTS_GREY)
        memcpy(&values, from, sizeof values);
    else
        EACH_LANE(i)
            values[i] = brightness_at(from + SPOTS_BGR * i, SPOTS_BGR);
    return __builtin_convertvector(values, words);
}

/* LANES pixels from (x, y). The frame's edge repeats outward. */
INLINE lanes load(const spots_frame *frame, int x, int y)
{
    words values;
    y = clamp(y, 0, frame->height - 1);
    if (x >= 0 && x + LANES <= frame->width) {
        values = read_words(address(frame, x, y), frame->format);
    } else {
        uint16_t edge[LANES];
        EACH_LANE(i)
            edge[i] = brightness(frame, clamp(x + i, 0, frame->width - 1), y);
        memcpy(&values, edge, sizeof values);
    }
    return __builtin_convertvector(__builtin_convertvector(values, ints), lanes);
}

#endif
