/* Collects samples into hops, checks the two channels, and keeps the last window at a lower rate. */
#ifndef AVHEADD_INTAKE_H
#define AVHEADD_INTAKE_H

#include <stdbool.h>

#include "fft.h"
#include "lanes.h"

enum { MAX_HOP = 6144, MAX_FACTOR = 48, TAPS_PER_PHASE = 12 };

/* Counts of hops: all of them, and those with each fault. */
typedef struct {
    long hops, silent, left_dead, right_dead, identical, clipped;
} Tally;

typedef struct {
    int hop;       /* in samples as they come; a multiple of `factor` */
    int factor;    /* by which the rate is lowered */
    int window;    /* in samples at the lower rate, and longer than a hop */
    int filled;    /* samples of the next hop that have come */
    int unsettled; /* hops until the window holds no gap, and the channels are trusted */
    Tally tally;   /* since the caller last cleared it */
    float taps[MAX_FACTOR * TAPS_PER_PHASE];
    ALIGNED float raw[2 * (MAX_FACTOR * TAPS_PER_PHASE + MAX_HOP + LANES)]; /* the last hop's end, then this hop */
    ALIGNED float phase[2 * (FFT_MAX + TAPS_PER_PHASE + LANES)], lowered[2 * (FFT_MAX + LANES)];
    ALIGNED float history[2 * FFT_MAX]; /* the result: a window of the left channel, then one of the right */
} Intake;

/* `self` must be zeroed. */
void intake_start(Intake *self, int hop, int factor, int window);

/* Whether every one of `count` floats is finite, and small enough that its power is too. */
bool intake_accepts(const float *samples, long count);

/* Takes interleaved pairs up to the end of the current hop, and returns how many. */
int intake_feed(Intake *self, const float *samples, long pairs);

/* Call when `filled` reaches the hop. Returns whether `history` is fit to give a delay. */
bool intake_advance(Intake *self);

/* Samples were lost, so no window may span this point. */
void intake_interrupt(Intake *self);

#endif
