/* Finds and measures the peaks of evidence over a tracker's lags. */
#ifndef AVHEADD_PEAKS_H
#define AVHEADD_PEAKS_H

#include <math.h>

#include "tracker.h"

static const float TINY = 1e-12f; /* keeps decays clear of denormals */
static const float BEYOND_REACH = 1.45f;   /* a solid head lengthens a delay by up to this */
static const float CREST = 0.16f;          /* a parabola's would be an eighth, but a cosine's top is higher */
static const float CLEAR_OF_RIVALS = 0.7f; /* of a peak's height: lower ones are only its side lobes */

/* Where to look for a peak: up to three widths from the centre. */
typedef struct {
    float centre, width;
} Gate;

typedef struct {
    int index; /* -1 if nothing is above zero */
    float height;
} Peak;

INLINE float square(float x) { return x * x; }
INLINE float middle(const Tracker *self) { return (float)(self->lags - 1) / 2; }
INLINE Gate anywhere(const Tracker *self) { return (Gate){middle(self), (BEYOND_REACH * self->reach + 1) / 3}; }

/* The best value less a penalty for its squared distance from the gate's centre. Positive floats sort like their bits,
 * and an integer maximum vectorises where a float one may not. The lowest bits make room for the index. */
INLINE Peak highest(const Tracker *self, const float *values, Gate gate, float penalty) {
    enum { INDEX = MAX_LAGS - 1 };
    int best = 0;
    for (int i = 0; i < self->lags; i++) {
        float away = ((float)i - gate.centre) * (1 / gate.width), score = values[i] - penalty * away * away;
        int bits = fabsf(away) <= 3 ? (bits_of(score) & ~INDEX) | i : 0;
        best = bits > best ? bits : best;
    }
    return (Peak){best ? best & INDEX : -1, float_of(best)};
}

/* Raises each peak to its height between the lags. A hiss has several lobes of nearly one height, and one that falls
 * between two lags would lose a quarter of it. */
INLINE void raise_crests(const Tracker *self, const float *restrict values, float *restrict crests) {
    FOR_LANES(i, lane, self->lags) crests[i] = values[i];
    for (int i = 1; i < self->lags - 1; i++) {
        float slope = values[i + 1] - values[i - 1], bend = 2 * values[i] - values[i + 1] - values[i - 1];
        crests[i] += (fabsf(slope) < bend ? CREST : 0) * slope * slope / larger(bend, TINY);
    }
}

/* Two Newton steps on the quartic through five lags. A parabola would pull the peak toward the grid. */
INLINE float refine(const float *map, int lags, int index) {
    if (index < 2 || index >= lags - 2) return (float)index;
    const float *y = map + index;
    float odd1 = y[1] - y[-1], odd2 = y[2] - y[-2], even1 = y[1] + y[-1] - 2 * y[0], even2 = y[2] + y[-2] - 2 * y[0];
    float d1 = (8 * odd1 - odd2) / 12, d2 = (16 * even1 - even2) / 12, d3 = odd2 / 2 - odd1, d4 = even2 - 4 * even1;
    if (d2 >= 0) return (float)index;
    float x = -d1 / d2;
    x -= (d1 + x * (d2 + x * (d3 / 2 + x * d4 / 6))) / (d2 + x * (d3 + x * d4 / 2));
    return (float)index + (fabsf(x) < 1 ? x : 0);
}

/* How sharply evidence singles out a lag: one over the variance that it leaves. */
INLINE float curvature(const Tracker *self, const float *evidence, float lag) {
    int index = (int)larger(1, smaller(lag + 0.5f, (float)self->lags - 2));
    return larger(0, 2 * evidence[index] - evidence[index - 1] - evidence[index + 1]);
}

/* 0 to 1: how nearly another lobe matches the one at `index`. A tone fits delays a period apart equally well. */
INLINE float ambiguity(const Tracker *self, const float *map, int index) {
    int first = index, last = index;
    while (first > 0 && map[first] > 0) first--;
    while (last < self->lags - 1 && map[last] > 0) last++;
    ALIGNED float others[MAX_LAGS];
    FOR_LANES(i, lane, self->lags) others[i] = map[i] * (float)((i < first) | (i > last));
    float rival = highest(self, others, anywhere(self), 0).height / larger(map[index], TINY);
    return larger(0, smaller((rival - CLEAR_OF_RIVALS) / (1 - CLEAR_OF_RIVALS), 1));
}

INLINE float angle(const Tracker *self, float lag) {
    return asinf(larger(-1, smaller((lag - middle(self)) / self->reach, 1)));
}

#endif
