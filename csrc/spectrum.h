/* One window of both channels, by frequency. */
#ifndef AVHEADD_SPECTRUM_H
#define AVHEADD_SPECTRUM_H

#include "lanes.h"

enum { MAX_BINS = 1024, BIN_ROOM = MAX_BINS + LANES };
static const float FAINTEST = 1e-16f; /* of a bin's power: keeps divisions and decays clear of denormals */

/* A value for each bin, with room on both sides so that a loop may read its neighbours. */
typedef struct {
    ALIGNED float before[LANES], at[BIN_ROOM], after[LANES];
} Bordered;

/* The bins of a Bordered, through a pointer that may stray into the borders. */
#define BINS(bordered) ((float *)&(bordered) + LANES)

typedef struct {
    int bins;                          /* from bin 1 up */
    ALIGNED float emphasis[BIN_ROOM];  /* how much each counts; 0 past the last */
    ALIGNED float balance[BIN_ROOM];   /* 1 where the channels are equally loud, and 0 where one is silent */
    ALIGNED float re[BIN_ROOM], im[BIN_ROOM]; /* the unit phasor of their difference in phase */
    Bordered power;                    /* of both together */
} Spectrum;

#endif
