/* Follows several sources through the evidence of successive hops. Delays are in lags, and times in hops. */
#ifndef AVHEADD_TRACKER_H
#define AVHEADD_TRACKER_H

#include <stdbool.h>

enum { MAX_TRACKS = 4, MAX_LAGS = 1024 };

/* avheadd/audio/tuning.py explains each. */
typedef struct {
    float recent_keep, birth, birth_margin, birth_rivalry;
    float width, wander, sharpness, stranger, loyalty;
    float map_keep, map_capacity;
    float activity_keep, activity_knee, audible, newborn;
    float separation;
    int hold, remember;
} Tracking;

typedef struct {
    long id; /* 0 for a free slot */
    float lag;
    float spread;   /* how far it may have moved since it was last heard */
    float activity; /* how much of the recent past it has filled */
    float mass;     /* of the evidence in `map` */
    float age;      /* of that evidence, on average */
    float height;   /* of the map's peak */
    int quiet;      /* hops since it was last heard */
    float *map;     /* its own evidence for each lag */
} Track;

typedef struct {
    Tracking tracking;
    int lags;
    long last_id;
    float *prior;  /* per lag: a factor on the evidence for a new source */
    float *recent; /* per lag: the evidence of the last few hops */
    float *scratch;
    Track tracks[MAX_TRACKS];
    int count;                /* of the sources heard now */
    Track *heard[MAX_TRACKS]; /* the foremost first */
} Tracker;

/* `lags` is a multiple of 16. Returns NULL when out of memory; release it with free(). */
Tracker *tracker_new(Tracking tracking, int lags, const float *prior);

/* `evidence` is NULL for a hop with none. `turned` is how far the head's turning may have shifted any delay. */
void tracker_step(Tracker *self, const float *evidence, float turned);

#endif
