/* Weighted GCC-PHAT: turns a window of two channels into evidence for every possible delay. */
#ifndef AVHEADD_GCC_PHAT_H
#define AVHEADD_GCC_PHAT_H

#include <stdbool.h>

#include "fft.h"
#include "lanes.h"

enum { MAX_BINS = 1024, MAX_LAGS = 1024, BIN_ROOM = MAX_BINS + LANES };

typedef struct {
    int size;        /* of the FFT */
    int window;      /* samples analysed, at most `size` */
    float summit;    /* where the taper peaks, as a share of the window */
    int bins;        /* how many are used, from bin 1 up; below size / 2 */
    int low_bins;    /* how many of them a voice mostly fills */
    int lags;        /* delays tried, evenly either side of zero; a multiple of 2 * LANES */
    double lag_step; /* in samples */
    float reach;     /* the delay of a source at 90 degrees, in lags */
} Layout;

/* avheadd/audio/tuning.py explains each. */
typedef struct {
    float smoothing, noise_rate, noise_gate, unsure, swell_rate, swell_cap, swell_gain;
    float neighbours, over_noise, over_echo, over_echo_turning, echo_rise, echo_fall, curve;
    float attack, over_attack, past_rise, past_fall, cancel, diffuse;
    float few_bins, compression, background, background_rate, background_gate;
    float voice_low, voice_busy, voice_bias;
} Weighting;

/* The power of a steady noise in each bin. */
typedef struct {
    long hops;
    ALIGNED float level[BIN_ROOM], smooth[BIN_ROOM];
    ALIGNED float lowest[BIN_ROOM], lowest_before[BIN_ROOM]; /* of `smooth`, in this span and the last */
} Floor;

typedef struct {
    float voice; /* 0 to 1: how like speech the hop is */
    bool motors; /* whether the head's own motors could be all that there is to it */
    ALIGNED float by_lag[MAX_LAGS];
} Evidence;

typedef struct {
    Layout layout;
    Weighting weighting;

    /* Fixed tables. */
    float emphasis_sum;
    ALIGNED float taper[FFT_MAX], twiddles[FFT_TWIDDLES(FFT_MAX)], emphasis[BIN_ROOM];
    ALIGNED float coherence[BIN_ROOM]; /* of sound that comes from all sides at once */
    float *steering;                   /* per vector of lags, per bin: cosines, then sines */

    /* What has been learnt. */
    Floor room, motors;
    float top_speed; /* of the motors, while their noise was learnt */
    float swell;     /* how far the whole of the room's noise now stands above its floor */
    float caution;   /* 1 during a turn, which changes the room's noise at the ears; it then fades */
    float background_hops;
    ALIGNED float echo[BIN_ROOM], past[BIN_ROOM];         /* the power just before, and before that */
    ALIGNED float noise_re[BIN_ROOM], noise_im[BIN_ROOM]; /* the noise's mean phasor */
    ALIGNED float background[MAX_LAGS];                   /* the evidence that the noise leaks, on average */

    /* This hop's. */
    ALIGNED float data[2 * FFT_MAX + LANES], spare[2 * FFT_MAX], bordered_power[LANES + BIN_ROOM + LANES];
    ALIGNED float phasor_re[BIN_ROOM], phasor_im[BIN_ROOM], weight[BIN_ROOM];
    ALIGNED int chosen[BIN_ROOM]; /* the bins that have weight */
    Evidence evidence;
} GccPhat;

/* `self` must be zeroed. `emphasis` has a weight for each bin, and `steering` room for bins * lags floats. */
void gcc_phat_start(GccPhat *self, Layout, Weighting, const float *emphasis, float *steering);

/* `history` is a window of the left channel, then one of the right. `speed` is the motors', in any unit: above zero
 * whenever they may be heard. Returns NULL if nothing stands out. */
const Evidence *gcc_phat_analyse(GccPhat *self, const float *history, float speed);

#endif
