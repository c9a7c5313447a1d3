/* Learns the steady noise of the room, and that of the head's own motors. */
#ifndef AVHEADD_NOISE_H
#define AVHEADD_NOISE_H

#include <stdbool.h>

#include "spectrum.h"

enum { LEARNING_HOPS = 6 };

/* avheadd/audio/tuning.py explains each. */
typedef struct {
    float smoothing, noise_rate, noise_gate, unsure, swell_rate, swell_cap, swell_gain;
} Learning;

/* The power of a steady noise in each bin. */
typedef struct {
    long hops;
    ALIGNED float level[BIN_ROOM], smooth[BIN_ROOM];
    ALIGNED float lowest[BIN_ROOM], lowest_before[BIN_ROOM]; /* of `smooth`, in this span and the last */
} Floor;

typedef struct {
    Learning learning;
    Floor room, motors;
    float top_speed; /* of the motors, while their noise was learnt */
    float swell;     /* how far the whole of the room's noise now stands above its floor */
    float caution;   /* 1 during a turn, which changes the room's noise at the ears; it then fades */

    /* For this hop. */
    bool could_be_motors;
    ALIGNED float power[BIN_ROOM], re[BIN_ROOM], im[BIN_ROOM]; /* to be expected, and the room's mean phasor */
} Noise;

/* `self` starts zeroed but for `learning`. `speed` is the motors', in any unit: above zero while they may be
 * heard. */
void noise_follow(Noise *self, const Spectrum *, float speed);

#endif
