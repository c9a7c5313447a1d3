#include "framing.h"

#define CRC_POLYNOMIAL 0x1021

uint16_t crc16(const uint8_t *bytes, uint8_t length) {
    uint16_t crc = AVHEAD_CRC_START;
    while (length--) {
        crc ^= (uint16_t)((uint16_t)*bytes++ << 8);
        for (uint8_t bit = 0; bit < 8; bit++) crc = (uint16_t)(crc & 0x8000 ? crc << 1 ^ CRC_POLYNOMIAL : crc << 1);
    }
    return crc;
}

static uint8_t finish(Deframer *d) {
    uint8_t length = d->length;
    bool broken = d->broken || d->escaped;
    d->length = 0;
    d->broken = d->escaped = false;
    if (!broken && length == 0) return 0; /* the END that opens a frame */
    if (!broken && length > CRC_SIZE) {
        length -= CRC_SIZE;
        if (crc16(d->message, length) == read16(d->message + length)) return length;
    }
    d->rejected++;
    return 0;
}

uint8_t deframe(Deframer *d, uint8_t byte) {
    if (byte == AVHEAD_END) return finish(d);
    if (d->escaped) {
        d->escaped = false;
        d->broken |= byte != AVHEAD_ESC_END && byte != AVHEAD_ESC_ESC;
        byte = byte == AVHEAD_ESC_END ? AVHEAD_END : AVHEAD_ESC;
    } else if (byte == AVHEAD_ESC) {
        d->escaped = true;
        return 0;
    }
    if (d->length < sizeof d->message) d->message[d->length++] = byte;
    else d->broken = true;
    return 0;
}

static uint8_t *escape(const uint8_t *bytes, uint8_t length, uint8_t *out) {
    while (length--) {
        uint8_t byte = *bytes++;
        if (byte == AVHEAD_END || byte == AVHEAD_ESC) {
            *out++ = AVHEAD_ESC;
            byte = byte == AVHEAD_END ? AVHEAD_ESC_END : AVHEAD_ESC_ESC;
        }
        *out++ = byte;
    }
    return out;
}

uint8_t frame(const uint8_t *message, uint8_t length, uint8_t *out) {
    uint8_t crc[CRC_SIZE], *end = out;
    write16(crc, crc16(message, length));
    *end++ = AVHEAD_END;
    end = escape(crc, CRC_SIZE, escape(message, length, end));
    *end++ = AVHEAD_END;
    return (uint8_t)(end - out);
}
