/* Feeds the firmware's core noise, damaged frames and sound frames with wild fields, and checks every pulse.
 * usage: fuzz_core SEED ROUNDS.  Prints how many periods had a pulse that moved. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core.h"

static uint32_t below(uint32_t limit) { return (uint32_t)random() % limit; }

static uint16_t pulse_like(void) {
    static const uint16_t edges[] = {0, AVHEAD_MIN_PULSE - 1, AVHEAD_MIN_PULSE, AVHEAD_MAX_PULSE, 0xC0DB, 0xFFFF};
    return below(8) ? AVHEAD_MIN_PULSE + below(AVHEAD_MAX_PULSE - AVHEAD_MIN_PULSE + 2) : edges[below(6)];
}

static uint32_t of_any_size(int bits) { return ((uint32_t)random() << 1 | below(2)) >> (32 - bits + below(bits)); }

static void invent_axis(uint8_t *fields) {
    uint16_t low = pulse_like(), high = pulse_like(), speed = of_any_size(16);
    if (low > high && below(8)) {
        uint16_t lower = high;
        high = low, low = lower;
    }
    uint32_t acceleration = of_any_size(below(8) ? 23 : 32);
    uint16_t words[] = {low, high, low + below(abs(high - low) + 2), pulse_like(), speed, below(speed + 2),
                        acceleration, acceleration >> 16};
    for (int i = 0; i < 8; i++) write16(fields + 2 * i, words[i]);
}

static uint8_t invent_message(uint8_t *message) {
    for (int i = 0; i < 64; i++) message[i] = below(256);
    switch (below(8)) {
    case 0:
        message[0] = AVHEAD_HELLO;
        if (below(8)) message[1] = AVHEAD_VERSION;
        return 1 + AVHEAD_HELLO_SIZE;
    case 1:
        message[0] = AVHEAD_CONFIGURE;
        invent_axis(message + 1);
        invent_axis(message + 17);
        message[33] = below(2);
        return 1 + AVHEAD_CONFIGURE_SIZE;
    case 2:
        message[0] = AVHEAD_PARK;
        return 1 + AVHEAD_PARK_SIZE;
    case 3:
        message[0] = below(6);
        return below(64);
    default:
        message[0] = AVHEAD_MOVE;
        write16(message + 1, pulse_like());
        write16(message + 3, pulse_like());
        return 1 + AVHEAD_MOVE_SIZE;
    }
}

static void check_output(const Core *core, uint8_t length) {
    Deframer reader = {0};
    assert(length <= sizeof core->out);
    for (int i = 0; i < length; i++) assert((deframe(&reader, core->out[i]) > 0) == (i == length - 1));
}

static void send_something(Core *core) {
    uint8_t message[64], bytes[255], length = frame(message, invent_message(message), bytes);
    if (!below(8)) bytes[below(length)] = below(2) ? AVHEAD_ESC : below(256);
    if (!below(16)) length = below(length);
    while (!below(2) && length < sizeof bytes) bytes[length++] = below(256);
    for (int i = 0; i < length; i++) check_output(core, core_receive(core, bytes[i]));
}

static int run_period(Core *core) {
    Core before = *core;
    check_output(core, core_period(core));
    for (int i = 0; i < AXES; i++) {
        const Motion *was = &before.axes[i], *is = &core->axes[i];
        int32_t step = is->position - was->position;
        assert(core->configured || !core->pulse[i]);
        assert(!core->pulse[i] || (core->pulse[i] >= AVHEAD_MIN_PULSE && core->pulse[i] <= AVHEAD_MAX_PULSE));
        assert(is->position >= is->limits.low || step >= 0);
        assert(is->position <= is->limits.high || step <= 0);
        assert(abs(step) <= is->limits.speed || abs(step) < abs(was->velocity));
        assert(abs(step) <= abs(was->velocity) + is->limits.acceleration);
    }
    return core->axes[0].velocity != 0;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    srandom(atoi(argv[1]));
    Core core;
    Record latest = {0}, parked = {0};
    long moves = 0;
    core_start(&core, &latest, &parked);
    for (long rounds = atol(argv[2]); rounds--;) {
        if (!below(300)) {
            if (below(2)) latest.bytes[below(sizeof latest.bytes)] = below(256);
            core_start(&core, &latest, &parked);
        }
        send_something(&core);
        for (int periods = below(below(30) ? 4 : 200); periods--;) moves += run_period(&core);
    }
    printf("%ld\n", moves);
    return 0;
}
