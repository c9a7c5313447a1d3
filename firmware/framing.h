/* Messages to bytes and back: SLIP frames that end in a CRC. */
#ifndef AVHEAD_FRAMING_H
#define AVHEAD_FRAMING_H

#include <stdbool.h>
#include <stdint.h>

#include "protocol.h"

#define CRC_SIZE 2
#define LONGEST_FRAME_OUT (2 + 2 * (1 + AVHEAD_REPORT_SIZE + CRC_SIZE)) /* with every byte escaped */

typedef struct {
    uint8_t message[1 + AVHEAD_CONFIGURE_SIZE + CRC_SIZE];
    uint8_t length;
    bool escaped, broken;
    uint8_t rejected; /* counts bad frames, and wraps */
} Deframer;

uint16_t crc16(const uint8_t *bytes, uint8_t length);

/* When `byte` ends a sound frame, returns the length of `message` without its CRC. Otherwise 0. */
uint8_t deframe(Deframer *deframer, uint8_t byte);

/* Returns the number of bytes written to `out`. */
uint8_t frame(const uint8_t *message, uint8_t length, uint8_t *out);

static inline uint16_t read16(const uint8_t *bytes) { return (uint16_t)(bytes[0] | (uint16_t)bytes[1] << 8); }
static inline uint32_t read32(const uint8_t *bytes) { return read16(bytes) | (uint32_t)read16(bytes + 2) << 16; }

static inline void write16(uint8_t *bytes, uint16_t value) {
    bytes[0] = (uint8_t)value;
    bytes[1] = (uint8_t)(value >> 8);
}

#endif
