/* Weighted GCC-PHAT: turns each hop of two channels into evidence for every possible delay. */
#ifndef AVHEADD_GCC_PHAT_H
#define AVHEADD_GCC_PHAT_H

#include <stdbool.h>

enum { LAG_BLOCK = 16 };

typedef struct {
    int size;        /* of the FFT */
    int window;      /* samples analysed, at most `size` */
    int hop;         /* samples between analyses, at most `window` */
    int bins;        /* how many are used, from bin 1 up; below size / 2 */
    int lags;        /* delays tried, evenly either side of zero; a multiple of 2 * LAG_BLOCK */
    double lag_step; /* in samples */
} Layout;

/* Shares and rates are per hop. avheadd/audio/tuning.py explains each. */
typedef struct {
    float over_noise, over_echo, echo_rise, echo_fall, neighbours;
    float smoothing, noise_rate, noise_gate;
    int noise_memory;
    float few_bins;
} Weighting;

/* Counts of hops: all of them, and those with each fault. */
typedef struct {
    long hops, silent, left_dead, right_dead, identical, clipped;
} Tally;

typedef struct {
    Layout layout;
    Weighting weighting;
    Tally tally;    /* since the caller last cleared it */
    int filled;     /* samples of the next hop that have come */
    int unsettled;  /* hops until the window holds no gap, and the channels are trusted */
    long hops;      /* analysed since the noise was last unknown */
    float *history; /* left, then right: `window` samples each */
    float *taper, *twiddles, *data, *spare;
    float *emphasis;                                /* per bin, like all down to `phasor_im` */
    float *power, *smooth, *echo;                   /* now, lately, and what may still be ringing */
    float *noise, *lowest, *lowest_before;          /* the floor, and the least `smooth` in this span and the last */
    float *weight, *phasor_re, *phasor_im;
    int *chosen;                                    /* the bins that have weight */
    float *steering;                                /* per block of lags, per bin: cosines, then sines */
    float *evidence;                                /* per lag: the result */
} GccPhat;

/* `emphasis` has a weight for each bin. Returns NULL when out of memory; release it with free(). */
GccPhat *gcc_phat_new(Layout layout, Weighting weighting, const float *emphasis);

/* Whether every one of `count` floats is finite, and small enough that its power is too. */
bool gcc_phat_accepts(const float *samples, long count);

/* Takes interleaved pairs up to the end of the current hop, and returns how many. */
int gcc_phat_feed(GccPhat *self, const float *samples, long pairs);

/* Call when `filled` reaches the hop. Returns whether there is anything in `evidence`. */
bool gcc_phat_analyse(GccPhat *self);

/* Samples were lost, so no window may span this point. */
void gcc_phat_interrupt(GccPhat *self);

#endif
