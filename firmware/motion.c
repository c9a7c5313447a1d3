#include "motion.h"

#include "protocol.h"

#define TOP_PERIOD_BIT 1024 /* the whole range at the least acceleration takes under twice this many periods */
_Static_assert((int32_t)AVHEAD_MAX_PULSE * FINE < 2L * TOP_PERIOD_BIT * TOP_PERIOD_BIT, "TOP_PERIOD_BIT is too low");

static int32_t least(int32_t a, int32_t b) { return a < b ? a : b; }
static int32_t most(int32_t a, int32_t b) { return a > b ? a : b; }
static int32_t clamp(int32_t value, int32_t low, int32_t high) { return most(low, least(value, high)); }
static int32_t triangle(int32_t n) { return n * (n + 1) >> 1; }

/* The greatest v for which v + (v - a) + (v - 2a) + ... is at most `distance`: braking then ends on the target. */
static int32_t stoppable_speed(int32_t distance, int32_t a) {
    int32_t budget = distance / a, periods = 0;
    for (int32_t bit = TOP_PERIOD_BIT; bit; bit >>= 1)
        if (triangle(periods + bit) <= budget) periods += bit;
    return periods * a + (distance - triangle(periods) * a) / (periods + 1);
}

void motion_aim(Motion *m, int32_t target) { m->target = clamp(target, m->limits.low, m->limits.high); }

void motion_step(Motion *m, int32_t speed) {
    int32_t a = m->limits.acceleration, gap = m->target - m->position;
    int32_t wanted = least(speed, stoppable_speed(gap < 0 ? -gap : gap, a));
    int32_t velocity = clamp(gap < 0 ? -wanted : wanted, m->velocity - a, m->velocity + a);
    /* This binds only when the limits have just changed. An axis outside them may come in, but go no further out. */
    int32_t next = clamp(m->position + velocity, least(m->limits.low, m->position), most(m->limits.high, m->position));
    m->velocity = next - m->position;
    m->position = next;
}
