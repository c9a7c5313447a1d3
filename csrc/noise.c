#include "noise.h"

#include <math.h>

enum { SPAN_HOPS = 100, MOTORS_KNOWN_HOPS = 12 };
static const float FLOOR_CEILING = 4;   /* times a bin's smoothed power, so that the floor drops in any gap */
static const float OVER_LOWEST = 2;     /* a noise's mean power is some three times its least */
static const float MOTOR_MARGIN = 1.5f; /* motors are less steady than a room */
static const float OVER_MOTORS = 10;    /* times their whole power, for a sound that can't be theirs */
static const float CAUTION_KEEP = 0.985f;
static const float HASTE = 4; /* how much faster noise is learnt round a turn */

INLINE float haste(const Noise *self) { return 1 + (HASTE - 1) * self->caution; }

/* The floor follows a bin while that stays near it. It stays above the bin's least power over two spans, so a
 * noise that starts and stays is learnt however loud it is. */
INLINE void follow_floor(Floor *floor, Learning l, const Spectrum *heard, float speedup) {
    float share = 1.0f / (float)++floor->hops;
    float smoothing = larger(l.smoothing, share), rate = larger(l.noise_rate * speedup, share);
    float gate = floor->hops <= LEARNING_HOPS ? INFINITY : l.noise_gate;
    if (floor->hops % SPAN_HOPS == 1) FOR_LANES(k, lane, heard->bins) {
        floor->lowest_before[k] = floor->hops > 1 ? floor->lowest[k] : 0;
        floor->lowest[k] = INFINITY;
    }
    FOR_LANES(k, lane, heard->bins) {
        float smooth = floor->smooth[k] += smoothing * (heard->power.at[k] - floor->smooth[k]), level = floor->level[k];
        floor->lowest[k] = smaller(floor->lowest[k], smooth);
        level += (smooth > gate * level ? 0 : rate) * (smooth - level);
        level = smaller(level, FLOOR_CEILING * smooth);
        floor->level[k] = larger(level, OVER_LOWEST * smaller(floor->lowest[k], floor->lowest_before[k]));
    }
}

/* Real noise swells and fades by a decibel or two, faster than the floor follows. A voice lifts few bins, so with
 * each bin's say capped, it hardly counts. */
INLINE void follow_swell(Noise *self, const Spectrum *heard) {
    Learning l = self->learning;
    float sums[LANES] = {0}, says[LANES] = {0};
    FOR_LANES(k, lane, heard->bins) {
        sums[lane] += heard->emphasis[k] * smaller(heard->power.at[k] / (self->room.level[k] + FAINTEST), l.swell_cap);
        says[lane] += heard->emphasis[k];
    }
    self->swell += l.swell_rate * (larger(total(sums) / total(says) - 1, -0.2f) - self->swell);
}

/* The motors' noise is learnt near their top speed, and afresh when they first go much faster. Returns whether they
 * could be all that there is to hear. */
INLINE bool follow_motors(Noise *self, const Spectrum *heard, float speed) {
    if (speed > 1.5f * self->top_speed) self->top_speed = speed, self->motors.hops = 0;
    if (speed > 0.7f * self->top_speed) follow_floor(&self->motors, self->learning, heard, HASTE);
    float actual[LANES] = {0}, expected[LANES] = {0};
    FOR_LANES(k, lane, heard->bins) {
        actual[lane] += heard->emphasis[k] * heard->power.at[k];
        expected[lane] += heard->emphasis[k] * self->motors.level[k];
    }
    return self->motors.hops < MOTORS_KNOWN_HOPS || total(actual) < OVER_MOTORS * total(expected);
}

INLINE void expect(Noise *self, const Spectrum *heard, bool moving) {
    Learning l = self->learning;
    float share = 1.0f / (float)(self->room.hops + 1), learning = larger(l.noise_rate * haste(self), share);
    float room = 1 + l.unsure * share + self->caution + l.swell_gain * self->swell, motors = moving ? MOTOR_MARGIN : 0;
    FOR_LANES(k, lane, heard->bins) {
        self->power[k] = larger(room * self->room.level[k], motors * self->motors.level[k]) + FAINTEST;
        float rate = self->room.smooth[k] > l.noise_gate * self->room.level[k] ? 0 : learning;
        self->re[k] += rate * (heard->re[k] - self->re[k] + FAINTEST);
        self->im[k] += rate * (heard->im[k] - self->im[k] + FAINTEST);
    }
}

KERNEL void noise_follow(Noise *self, const Spectrum *heard, float speed) {
    bool moving = speed > 0;
    self->caution = moving ? 1 : self->caution * CAUTION_KEEP + FAINTEST;
    self->could_be_motors = moving && follow_motors(self, heard, speed);
    if (self->room.hops >= LEARNING_HOPS) follow_swell(self, heard);
    expect(self, heard, moving);
    follow_floor(&self->room, self->learning, heard, haste(self));
}
