/* The whole locator: samples go through the intake and GCC-PHAT to the tracker. */
#ifndef AVHEADD_LISTENER_H
#define AVHEADD_LISTENER_H

#include "gcc_phat.h"
#include "intake.h"
#include "tracker.h"

typedef struct {
    int hop, factor; /* as in Intake */
} Framing;

typedef struct {
    Framing framing;
    Layout layout;
    Learning learning;
    Weighting weighting;
    Tracking tracking;
    const float *emphasis; /* for each bin */
    const Network *network;
} Design;

typedef struct {
    Intake intake;
    GccPhat gcc_phat;
    Tracker tracker;
    float speed;  /* the caller sets these: the motors' speed, above zero whenever they may be heard, */
    float turned; /* and the radians that the head has turned left since the last hop */
} Listener;

/* Returns NULL when out of memory. Release it with free(). */
Listener *listener_new(const Design *);

/* Takes interleaved pairs up to the end of the current hop, and returns how many. If that completes the hop,
 * `intake.filled` is 0 and the tracker has the result. */
int listener_feed(Listener *self, const float *samples, long pairs);

#endif
