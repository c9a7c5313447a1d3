/* One axis's quickest move to a target within its limits. Time is in periods, and distance in fractions of a tick. */
#ifndef AVHEAD_MOTION_H
#define AVHEAD_MOTION_H

#include <stdint.h>

#define FINE 128 /* steps of distance to a tick */

typedef struct {
    int32_t low, high, rest;
    int32_t speed, parking_speed, acceleration; /* each at least 1 */
} Limits;

typedef struct {
    Limits limits;
    int32_t position, velocity, target;
} Motion;

void motion_aim(Motion *motion, int32_t target);

/* Advances one period, at up to `speed`. */
void motion_step(Motion *motion, int32_t speed);

#endif
