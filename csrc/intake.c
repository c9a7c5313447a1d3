#include "intake.h"

#include <math.h>
#include <string.h>

enum { MAX_DISTRUST = 60 };
static const float LOUDEST = 1e10f; /* of a sample, where full scale is 1 */
static const float FULL_SCALE = 0.99f;
static const double DEAD_RATIO = 1e-3;   /* of one channel's power to the other's */
static const double TWIN_RESIDUE = 2e-6; /* of a channel's power, that the other doesn't explain */

INLINE int kept_pairs(const Intake *self) { return self->factor * TAPS_PER_PHASE; }

void intake_start(Intake *self, int hop, int factor, int window) {
    self->hop = hop, self->factor = factor, self->window = window;
    int count = kept_pairs(self);
    for (int i = 0; i < count; i++) { /* a sinc under a Hamming window */
        double x = M_PI * (i - (count - 1) / 2.0) / factor;
        self->taps[i] = (float)(sin(x) / x / factor * (0.54 + 0.46 * cos(2 * x / TAPS_PER_PHASE)));
    }
    intake_interrupt(self);
}

void intake_interrupt(Intake *self) {
    int span = self->window * self->factor + (self->factor > 1) * kept_pairs(self);
    int hops = (span + self->filled - 1) / self->hop;
    if (hops > self->unsettled) self->unsettled = hops;
}

KERNEL bool intake_accepts(const float *samples, long count) {
    int refused = 0;
    for (long i = 0; i < count; i++) refused |= !(fabsf(samples[i]) <= LOUDEST);
    return !refused;
}

int intake_feed(Intake *self, const float *samples, long pairs) {
    int count = pairs < self->hop - self->filled ? (int)pairs : self->hop - self->filled;
    memcpy(self->raw + 2 * (kept_pairs(self) + self->filled), samples, 2 * count * sizeof *samples);
    self->filled += count;
    return count;
}

/* Tallies the newest hop, and returns false if its channels can't give a delay. It works on the steps from one
 * sample to the next, so that a channel stuck at any level is dead. Even lanes are the left channel. */
INLINE bool check_channels(Intake *self) {
    const float *x = self->raw + 2 * kept_pairs(self);
    float squares[LANES] = {0}, products[LANES] = {0}, clips[LANES] = {0};
    FOR_LANES(i, lane, 2 * self->hop / LANES * LANES) {
        float step = x[i] - x[i - 2];
        squares[lane] += step * step;
        products[lane] += step * (x[i - 1] - x[i - 3]);
        clips[lane] += fabsf(x[i]) >= FULL_SCALE ? 1.0f : 0.0f;
    }
    double left = alternate_total(squares), right = alternate_total(squares + 1);
    double product = alternate_total(products + 1);
    bool left_dead = left < DEAD_RATIO * right, right_dead = right < DEAD_RATIO * left;
    bool identical = product * product > (1 - TWIN_RESIDUE) * left * right && !left_dead && !right_dead;
    Tally *tally = &self->tally;
    tally->hops++;
    tally->silent += left + right == 0;
    tally->left_dead += left_dead;
    tally->right_dead += right_dead;
    tally->identical += identical;
    tally->clipped += total(clips) > 1;
    return !left_dead && !right_dead && !identical;
}

/* A polyphase filter: every `factor`th pair is gathered, so that the loop over the outputs reads neighbours. */
INLINE const float *lower_rate(Intake *self, int count) {
    float *phase = self->phase, *out = self->lowered;
    if (self->factor == 1) return self->raw + 2 * kept_pairs(self);
    memset(out, 0, 2 * (count + LANES) * sizeof *out);
    for (int offset = 0; offset < self->factor; offset++) {
        const float *from = self->raw + 2 * (self->factor + offset);
        float taps[TAPS_PER_PHASE];
        for (int j = 0; j < TAPS_PER_PHASE; j++) taps[j] = self->taps[j * self->factor + offset];
#pragma GCC unroll 4
        for (int i = 0; i < count + TAPS_PER_PHASE - 1; i++, from += 2 * self->factor)
            memcpy(phase + 2 * i, from, 2 * sizeof *phase);
        FOR_LANES(i, lane, 2 * count) {
            float sum = out[i];
            for (int j = 0; j < TAPS_PER_PHASE; j++) sum += taps[j] * phase[i + 2 * j];
            out[i] = sum;
        }
    }
    return out;
}

KERNEL bool intake_advance(Intake *self) {
    int count = self->hop / self->factor;
    const float *restrict pairs = lower_rate(self, count);
    memmove(self->history, self->history + count, (2 * self->window - count) * sizeof *self->history);
    float *restrict left = self->history + self->window - count, *restrict right = left + self->window;
    for (int i = 0; i < count; i++) {
        left[i] = pairs[2 * i];
        right[i] = pairs[2 * i + 1];
    }
    bool sound = check_channels(self), settled = !self->unsettled;
    memmove(self->raw, self->raw + 2 * self->hop, 2 * kept_pairs(self) * sizeof *self->raw);
    self->filled = 0;
    /* Distrust builds up, so that a channel that is dead only when the other is loud gives no bearing in between. */
    if (!sound && self->unsettled < MAX_DISTRUST) self->unsettled += 2;
    if (sound && !settled) self->unsettled--;
    return sound && settled;
}
