/* How far each bin's phase tells of a source's direct sound, rather than of noise or echoes. Each bin is described by
 * a few cues, and a small network turns those into its vote. training/ fits the network. */
#ifndef AVHEADD_TRUST_H
#define AVHEADD_TRUST_H

#include "noise.h"

enum { UNITS = 10 };

/* Cues that a hop's bins share. Ratios of powers are in octaves, here and below. */
enum {
    CONSTANT,
    BREADTH,     /* of the head */
    NEWS,        /* the sum of the bins' squared novelties */
    NEWS_BEFORE, /* and its mean over the last hops */
    RISE,        /* of the whole spectrum, over its tail */
    HOP_CUES
};

enum {
    CLEARANCE,      /* over the noise */
    BAND_CLEARANCE, /* the same, with fifteen neighbours */
    ECHO,           /* the power just before, over the power now */
    PAST,           /* the same, from a few hops before */
    TAIL,           /* and over the last eighth of a second */
    NOVELTY,        /* 0 to 1: the share of the power that neither the noise nor the echo explains */
    SPENT,          /* its novelty over the last hops: more of the same tells little */
    PITCH,          /* its frequency */
    DIFFUSE,        /* the mean phasor of sound that comes from all sides at once */
    IMBALANCE,      /* between the channels */
    NOISE_FOCUS,    /* 0 to 1: how steadily the noise comes from one place */
    LIKE_NOISE,     /* -1 to 1: how well its phasor agrees with the noise's, */
    LIKE_ECHO,      /* and with its echo's */
    BIN_CUES
};

/* What the network says of a bin: the root of its weight, how much of each wrong pull to take from its phasor, and
 * the log-odds that it is speech. */
enum { WEIGHT, LESS_DIFFUSE, LESS_NOISE, LESS_ECHO, SPEECH, VERDICTS };

/* One layer of rectified units. A column holds what a unit takes from each cue, and then adds to each verdict. The
 * last column holds only the verdicts' starting values. */
typedef struct {
    float from_hop[HOP_CUES][UNITS + 1], from_bin[BIN_CUES][UNITS + 1], to_verdict[VERDICTS][UNITS + 1];
} Network;

/* avheadd/audio/tuning.py explains each. */
typedef struct {
    float neighbours, over_noise, over_echo, echo_rise, echo_fall, past_rise, past_fall, tail_rate, news_rate;
    float least_news, echo_turning, most_weight, breadth;
} Weighting;

typedef struct {
    Weighting weighting;
    Network network;

    /* What came before. */
    float news;
    ALIGNED float echo[BIN_ROOM], past[BIN_ROOM], tail[BIN_ROOM], spent[BIN_ROOM];
    ALIGNED float echo_re[BIN_ROOM], echo_im[BIN_ROOM]; /* the mean phasor, weighted by power */

    /* This hop's. */
    float hop_cues[HOP_CUES];
    ALIGNED float cues[BIN_CUES][BIN_ROOM];
    ALIGNED float gate[BIN_ROOM]; /* the emphasis, fading to 0 at the noise */
    ALIGNED float around[BIN_ROOM]; /* the power, with a little of its neighbours' */
    Bordered clearance, quartets;
    ALIGNED float vote_re[BIN_ROOM], vote_im[BIN_ROOM];
    float turnout; /* the sum of the votes' lengths: what a delay would get if all agreed */
    float energy;  /* the sum of the weights' squares */
    float voice;   /* 0 to 1: how like speech it is */
} Trust;

/* `self` must be zeroed but for its weighting and network. Bin k is at (k + 1) * `bin_hz`, and a source at 90 degrees
 * turns its phase by (k + 1) * `bin_phase`. */
void trust_start(Trust *self, int bins, float bin_hz, double bin_phase);

void trust_weigh(Trust *self, const Spectrum *, const Noise *, bool moving);

#endif
