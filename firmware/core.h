/* All of the controller's behaviour, free of any hardware. A board feeds it bytes and periods, and copies `pulse`
 * to its pins. */
#ifndef AVHEAD_CORE_H
#define AVHEAD_CORE_H

#include "framing.h"
#include "motion.h"

#define AXES 2

/* A pulse for each axis, with a CRC. */
typedef struct {
    uint8_t bytes[2 * AXES + CRC_SIZE];
} Record;

typedef enum { LINK_DOWN, LINK_GREETED, LINK_UP } Link;

typedef struct {
    uint16_t pulse[AXES]; /* in ticks, or 0 for none */
    uint8_t out[LONGEST_FRAME_OUT];

    Record *latest, *parked;
    Deframer deframer;
    Motion axes[AXES];
    Link link;
    bool configured, parking, release;
    uint8_t period, silent_periods, unreported_periods, resting_periods;
} Core;

/* The board keeps `latest` through a reset. It keeps `parked`, which seldom changes, through a power cut too: a host
 * that has died can't know that the head went on to rest. */
void core_start(Core *core, Record *latest, Record *parked);

/* Each of these returns how many bytes of `out` to send to the host. */
uint8_t core_receive(Core *core, uint8_t byte);
uint8_t core_period(Core *core); /* call it shortly before each pulse */

#endif
