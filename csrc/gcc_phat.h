/* Weighted GCC-PHAT: turns a window of two channels into evidence for every possible delay. */
#ifndef AVHEADD_GCC_PHAT_H
#define AVHEADD_GCC_PHAT_H

#include "fft.h"
#include "trust.h"

enum { MAX_LAGS = 1024 };

typedef struct {
    int size;          /* of the FFT */
    int window;        /* samples analysed, at most `size` */
    float summit;      /* where the taper peaks, as a share of the window */
    int bins;          /* how many are used, from bin 1 up; below size / 2 */
    float bin_hz;      /* from one to the next */
    int lags;          /* delays, evenly either side of zero; a multiple of LANES */
    int possible;      /* how many on each side get evidence; the rest only fill the vectors */
    double lag_step;   /* in samples */
    float reach;       /* the delay of a source at 90 degrees, in lags */
    int even;          /* whether every hop's evidence is to count alike, however many bins it rests on */
} Layout;

typedef struct {
    float voice;  /* 0 to 1: how like speech the hop is, */
    float accord; /* and how well its bins agree on one delay */
    bool motors;  /* whether the head's own motors could be all that there is to it */
    ALIGNED float by_lag[MAX_LAGS + LANES];
} Evidence;

typedef struct {
    Layout layout;
    ALIGNED float taper[FFT_MAX], twiddles[FFT_TWIDDLES(FFT_MAX)];
    ALIGNED float first_cos[MAX_BINS], first_sin[MAX_BINS], stride[MAX_BINS]; /* of each bin's phase, over the lags */

    ALIGNED float data[2 * FFT_MAX + LANES], spare[2 * FFT_MAX];
    Spectrum spectrum;
    Noise noise;
    Trust trust;
    ALIGNED float sums[MAX_LAGS * LANES];
    Evidence evidence;
} GccPhat;

/* `self` must be zeroed, but for what its noise and trust start with. `emphasis` has a weight for each bin. */
void gcc_phat_start(GccPhat *self, Layout, const float *emphasis);

/* `history` is a window of the left channel, then one of the right. `speed` is the motors', as for the noise.
 * Returns NULL if nothing stands out. */
const Evidence *gcc_phat_analyse(GccPhat *self, const float *history, float speed);

#endif
