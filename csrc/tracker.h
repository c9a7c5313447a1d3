/* Follows several sources through the evidence of successive hops. Delays are in lags, and times in hops. */
#ifndef AVHEADD_TRACKER_H
#define AVHEADD_TRACKER_H

#include "gcc_phat.h"

enum { MAX_TRACKS = 5 };

/* avheadd/audio/tuning.py explains each. */
typedef struct {
    float width, young_width, youth, wander, sharpness, stranger, convincing;
    float map_keep, map_capacity, bluntness, drift_rate, drift_limit, edge, edge_from, caution, explicable;
    float recent_keep, challenge_keep, challenge_toll, quorum, birth, birth_voice, birth_alias;
    float birth_margin, birth_rivalry, lately_keep, agreement, separation, inherit, inherit_lead, overrule, step;
    float knee, activity_keep, newborn, voice_keep, voice_power, audible, faint, hold, blip;
} Tracking;

typedef struct {
    bool alive;
    long id;        /* 0 while it could be the head's own motors */
    int lived;      /* hops since it was born */
    int quiet;      /* and since it was last heard */
    float lag;      /* where `map` peaks */
    float mark;     /* its lag after its last stride */
    int strides;    /* how often it has shifted clearly */
    float mass;     /* how much the evidence in `map` tells */
    float age;      /* of that evidence, on average */
    float turned;   /* radians that the head has turned since then */
    float shift;    /* how far that moves the source, if it is in front */
    float mirrored; /* and if it is behind */
    float drift;    /* how far new evidence has lately lain to one side */
    float activity; /* how much of the last few tenths of a second it has filled */
    float lately;   /* and of the last few hops, with evidence that peaked right on it */
    float voice, strength, hops; /* means over its last hops, and how many those are */
    ALIGNED float map[MAX_LAGS + LANES]; /* its own evidence for each lag */
} Track;

typedef struct {
    Tracking tracking;
    int lags;
    float reach; /* as in Layout */
    float swept; /* radians that the head has turned in the last few tenths of a second */
    long last_id;
    int count;                /* of the sources heard now */
    Track *heard[MAX_TRACKS]; /* the foremost first */
    Track tracks[MAX_TRACKS];
    float turn_hops;                   /* that `motors` rests on */
    ALIGNED float motors[MAX_LAGS];    /* how often the evidence has peaked at each lag in quick turns */
    ALIGNED float recent[MAX_LAGS];    /* the evidence of the last few hops */
    ALIGNED float challenge[MAX_LAGS]; /* how much better each lag has lately done than any track */
} Tracker;

/* `evidence` is NULL for a hop with none. `turned` is the radians that the head turned left during it. */
void tracker_step(Tracker *self, const Evidence *evidence, float turned);

/* The best guess at a track's delay. */
float tracker_lag(const Tracker *self, const Track *track);

/* The chance that a track's bearing is within 10 degrees. */
float tracker_confidence(const Tracker *self, const Track *track);

#endif
