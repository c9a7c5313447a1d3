#include "tracker.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "simd.h"

static const float NEGLIGIBLE = 1e-3f;

Tracker *tracker_new(Tracking tracking, int lags, const float *prior) {
    Tracker *self = calloc(1, sizeof *self + (3 + MAX_TRACKS) * lags * sizeof(float));
    if (!self) return NULL;
    float *arrays = (float *)(self + 1);
    *self = (Tracker){tracking, lags, .prior = arrays, .recent = arrays + lags, .scratch = arrays + 2 * lags};
    for (int i = 0; i < MAX_TRACKS; i++) self->tracks[i].map = arrays + (3 + i) * lags;
    memcpy(self->prior, prior, lags * sizeof *prior);
    return self;
}

/* Positive floats sort like their bits, and an integer maximum vectorises where a float one may not.
 * The low bits make room for the index. */
INLINE int highest(const float *values, int count) {
    enum { INDEX = MAX_LAGS - 1 };
    int best = 0;
    for (int i = 0; i < count; i++) {
        int bits;
        memcpy(&bits, values + i, sizeof bits);
        bits = (bits & ~INDEX) | i;
        best = bits > best ? bits : best;
    }
    return best & INDEX;
}

/* Two Newton steps on the quartic through five lags. A parabola would pull the peak toward the grid. */
INLINE float refine(const float *map, int lags, int index) {
    if (index < 2 || index >= lags - 2) return (float)index;
    const float *y = map + index;
    float odd1 = y[1] - y[-1], odd2 = y[2] - y[-2], even1 = y[1] + y[-1] - 2 * y[0], even2 = y[2] + y[-2] - 2 * y[0];
    float d1 = (8 * odd1 - odd2) / 12, d2 = (16 * even1 - even2) / 12, d3 = odd2 / 2 - odd1, d4 = even2 - 4 * even1;
    if (d2 >= 0) return (float)index;
    float x = -d1 / d2;
    x -= (d1 + x * (d2 + x * (d3 / 2 + x * d4 / 6))) / (d2 + x * (d3 + x * d4 / 2));
    return (float)index + (fabsf(x) < 1 ? x : 0);
}

/* The best evidence near a track, less a penalty for the distance. */
INLINE float support(Tracker *self, const Track *track, const float *restrict evidence) {
    float width = self->tracking.width + track->spread, penalty = 0.5f / (width * width), lag = track->lag;
    float *restrict near = self->scratch;
    for (int i = 0; i < self->lags; i++) near[i] = evidence[i] - penalty * ((float)i - lag) * ((float)i - lag);
    float best = near[highest(near, self->lags)];
    return best > 0 ? best : 0;
}

INLINE void locate(Tracker *self, Track *track) {
    int peak = highest(track->map, self->lags);
    track->height = track->map[peak];
    track->lag = refine(track->map, self->lags, peak);
}

INLINE void absorb(Tracker *self, Track *track, const float *restrict evidence, float share, float strength) {
    Tracking *t = &self->tracking;
    float gain = share * strength, *restrict map = track->map;
    float keep = 1 / (1 + gain * (1 + track->spread * track->spread) / t->map_capacity);
    for (int i = 0; i < self->lags; i++) map[i] = keep * map[i] + share * evidence[i];
    track->mass = keep * track->mass + gain;
    track->age *= 1 - gain / track->mass;
    track->spread *= 1 - gain / track->mass;
    track->activity += (1 - t->activity_keep) * share * strength * strength / (strength * strength + t->activity_knee);
    if (gain > t->audible) track->quiet = 0;
    locate(self, track);
}

/* Divides the hop among the tracks, and a stranger who stands for echoes and sources not yet known. */
INLINE void attribute(Tracker *self, const float *evidence) {
    Tracking *t = &self->tracking;
    float top = evidence[highest(evidence, self->lags)], strengths[MAX_TRACKS], odds[MAX_TRACKS], sum = t->stranger;
    for (int i = 0; i < MAX_TRACKS; i++) {
        Track *track = self->tracks + i;
        strengths[i] = track->id ? support(self, track, evidence) : 0;
        odds[i] = strengths[i] > 0 ? (t->loyalty + track->activity) * expf(t->sharpness * (strengths[i] - top)) : 0;
        sum += odds[i];
    }
    for (int i = 0; i < MAX_TRACKS; i++)
        if (odds[i] * strengths[i] > NEGLIGIBLE * sum) absorb(self, self->tracks + i, evidence, odds[i] / sum, strengths[i]);
}

/* Starts a track where the recent evidence peaks, unless a known source explains that nearly as well. */
INLINE void consider_birth(Tracker *self) {
    Tracking *t = &self->tracking;
    for (int i = 0; i < self->lags; i++) self->scratch[i] = self->recent[i] * self->prior[i];
    int peak = highest(self->scratch, self->lags);
    float height = self->scratch[peak];
    if (height < t->birth) return;
    Track *slot = self->tracks;
    for (Track *track = self->tracks; track < self->tracks + MAX_TRACKS; track++) {
        if (slot->id && (!track->id || track->activity < slot->activity)) slot = track;
        if (!track->id) continue;
        if (fabsf(track->lag - (float)peak) < t->separation) return;
        if (height - support(self, track, self->recent) < t->birth_margin + t->birth_rivalry * track->activity) return;
    }
    *slot = (Track){++self->last_id, .activity = t->newborn, .mass = height, .map = slot->map};
    memcpy(slot->map, self->recent, self->lags * sizeof *slot->map);
    locate(self, slot);
}

INLINE void grow_older(Tracker *self, Track *track, float turned) {
    Tracking *t = &self->tracking;
    if (track->mass > NEGLIGIBLE) {
        for (int i = 0; i < self->lags; i++) track->map[i] *= t->map_keep;
        track->mass *= t->map_keep;
        track->height *= t->map_keep;
    }
    track->activity = track->activity * t->activity_keep + 1e-12f;
    track->spread += t->wander + turned;
    track->age++;
    if (++track->quiet > t->remember) track->id = 0;
}

/* Two tracks that meet become one, under the older id. */
INLINE void merge(Tracker *self) {
    for (Track *a = self->tracks; a < self->tracks + MAX_TRACKS; a++)
        for (Track *b = self->tracks; a->id && b < a; b++) {
            if (!b->id || fabsf(a->lag - b->lag) >= self->tracking.separation) continue;
            Track *kept = a->mass > b->mass ? a : b, *dropped = kept == a ? b : a;
            kept->id = a->id < b->id ? a->id : b->id;
            kept->activity += dropped->activity;
            kept->quiet = a->quiet < b->quiet ? a->quiet : b->quiet;
            dropped->id = 0;
        }
}

INLINE void rank(Tracker *self) {
    self->count = 0;
    for (Track *track = self->tracks; track < self->tracks + MAX_TRACKS; track++) {
        if (!track->id || track->quiet > self->tracking.hold) continue;
        int place = self->count++;
        for (; place && self->heard[place - 1]->activity < track->activity; place--)
            self->heard[place] = self->heard[place - 1];
        self->heard[place] = track;
    }
}

KERNEL void tracker_step(Tracker *self, const float *evidence, float turned) {
    float keep = self->tracking.recent_keep, *restrict recent = self->recent;
    for (int i = 0; i < self->lags; i++) recent[i] = keep * recent[i] + (evidence ? evidence[i] : 1e-12f);
    for (Track *track = self->tracks; track < self->tracks + MAX_TRACKS; track++)
        if (track->id) grow_older(self, track, turned);
    if (evidence) {
        attribute(self, evidence);
        consider_birth(self);
        merge(self);
    }
    rank(self);
}
