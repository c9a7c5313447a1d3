#include "core.h"

#include <string.h>

#define PERIODS_PER_S (1000 / AVHEAD_PERIOD_MS)
#define SETTLING_PERIODS 25 /* for the servos to catch up before they are let go */

/* Where each field lies in an axis's part of CONFIGURE */
enum { LOW = 0, HIGH = 2, REST = 4, START = 6, SPEED = 8, PARKING_SPEED = 10, ACCELERATION = 12, AXIS_SIZE = 16 };
_Static_assert(AVHEAD_CONFIGURE_SIZE == AXES * AXIS_SIZE + 1, "CONFIGURE is the axes, then the release flag");

static bool possible(uint16_t pulse) { return pulse >= AVHEAD_MIN_PULSE && pulse <= AVHEAD_MAX_PULSE; }
static int32_t fine(const uint8_t *field) { return (int32_t)read16(field) * FINE; }

static bool sound(const Record *record) {
    const uint8_t *bytes = record->bytes;
    return possible(read16(bytes)) && possible(read16(bytes + 2)) && crc16(bytes, 2 * AXES) == read16(bytes + 2 * AXES);
}

static bool read_limits(const uint8_t *fields, Limits *limits) {
    uint32_t acceleration = read32(fields + ACCELERATION);
    if (acceleration > AVHEAD_MAX_ACCELERATION) return false;
    *limits = (Limits){
        .low = fine(fields + LOW),
        .high = fine(fields + HIGH),
        .rest = fine(fields + REST),
        .speed = fine(fields + SPEED) / PERIODS_PER_S,
        .parking_speed = fine(fields + PARKING_SPEED) / PERIODS_PER_S,
        .acceleration = (int32_t)acceleration * FINE / (PERIODS_PER_S * PERIODS_PER_S),
    };
    return possible(read16(fields + LOW)) && possible(read16(fields + HIGH)) && possible(read16(fields + START)) &&
           limits->low <= limits->rest && limits->rest <= limits->high && limits->acceleration > 0 &&
           limits->parking_speed > 0 && limits->parking_speed <= limits->speed;
}

static void configure(Core *core, const uint8_t *fields) {
    Limits limits[AXES];
    for (uint8_t i = 0; i < AXES; i++)
        if (!read_limits(fields + i * AXIS_SIZE, &limits[i])) return;
    const Record *known = sound(core->latest) ? core->latest : sound(core->parked) ? core->parked : NULL;
    for (uint8_t i = 0; i < AXES; i++) {
        Motion *axis = &core->axes[i];
        axis->limits = limits[i];
        if (!core->configured) axis->position = fine(known ? known->bytes + 2 * i : fields + i * AXIS_SIZE + START);
        motion_aim(axis, axis->position);
    }
    core->release = fields[AXES * AXIS_SIZE];
    core->configured = true;
    core->parking = false;
    core->link = LINK_UP;
    core->silent_periods = 0;
    core->unreported_periods = AVHEAD_IDLE_REPORT_PERIODS; /* the first report ends the handshake */
}

static void move(Core *core, const uint8_t *fields) {
    for (uint8_t i = 0; i < AXES; i++) motion_aim(&core->axes[i], fine(fields + 2 * i));
    core->parking = false;
    core->silent_periods = 0;
}

static void park(Core *core) {
    for (uint8_t i = 0; i < AXES; i++) motion_aim(&core->axes[i], core->axes[i].limits.rest);
    core->parking = true;
}

static uint8_t greet(Core *core, uint8_t version) {
    core->link = version == AVHEAD_VERSION ? LINK_GREETED : LINK_DOWN;
    uint8_t message[1 + AVHEAD_IDENTITY_SIZE] = {AVHEAD_IDENTITY, AVHEAD_VERSION, core->configured};
    return frame(message, sizeof message, core->out);
}

void core_start(Core *core, Record *latest, Record *parked) {
    memset(core, 0, sizeof *core);
    core->latest = latest;
    core->parked = parked;
}

uint8_t core_receive(Core *core, uint8_t byte) {
    uint8_t length = deframe(&core->deframer, byte);
    if (!length) return 0;
    uint8_t type = core->deframer.message[0], size = length - 1;
    const uint8_t *fields = core->deframer.message + 1;
    if (type == AVHEAD_HELLO && size == AVHEAD_HELLO_SIZE) return greet(core, fields[0]);
    if (type == AVHEAD_CONFIGURE && size == AVHEAD_CONFIGURE_SIZE && core->link != LINK_DOWN) configure(core, fields);
    if (type == AVHEAD_MOVE && size == AVHEAD_MOVE_SIZE && core->link == LINK_UP) move(core, fields);
    if (type == AVHEAD_PARK && size == AVHEAD_PARK_SIZE && core->link == LINK_UP) {
        park(core);
        core->silent_periods = 0;
    }
    return 0;
}

/* Returns whether either axis moved. */
static bool step(Core *core) {
    uint8_t *latest = core->latest->bytes;
    bool moved = false;
    for (uint8_t i = 0; i < AXES; i++) {
        Motion *axis = &core->axes[i];
        motion_step(axis, core->parking ? axis->limits.parking_speed : axis->limits.speed);
        moved |= axis->velocity != 0;
        core->pulse[i] = (uint16_t)(((uint32_t)axis->position + FINE / 2) / FINE);
        write16(latest + 2 * i, core->pulse[i]);
    }
    write16(latest + 2 * AXES, crc16(latest, 2 * AXES));
    return moved;
}

static void settle(Core *core, bool moved) {
    if (moved) memset(core->parked, 0, sizeof *core->parked);
    if (moved || !core->parking) {
        core->resting_periods = 0;
    } else if (core->resting_periods < SETTLING_PERIODS) {
        core->resting_periods++;
    } else {
        *core->parked = *core->latest;
        if (core->release) memset(core->pulse, 0, sizeof core->pulse);
    }
}

static uint8_t report(Core *core) {
    uint8_t message[1 + AVHEAD_REPORT_SIZE] = {AVHEAD_REPORT, core->period, core->deframer.rejected};
    memcpy(message + 3, core->latest->bytes, 2 * AXES);
    core->unreported_periods = 0;
    return frame(message, sizeof message, core->out);
}

uint8_t core_period(Core *core) {
    core->period++;
    if (!core->configured) return 0;
    if (core->silent_periods < AVHEAD_SILENT_PERIODS && ++core->silent_periods == AVHEAD_SILENT_PERIODS) {
        core->link = LINK_DOWN; /* so that commands held up on the way can't act later */
        park(core);
    }
    bool moved = step(core);
    settle(core, moved);
    if (core->link != LINK_UP) return 0;
    return moved || ++core->unreported_periods >= AVHEAD_IDLE_REPORT_PERIODS ? report(core) : 0;
}
