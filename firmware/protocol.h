/* The numbers of docs/serial-protocol.md. avheadd/servo/protocol.py is the host's side. */
#ifndef AVHEAD_PROTOCOL_H
#define AVHEAD_PROTOCOL_H

#define AVHEAD_VERSION 1
#define AVHEAD_BAUD 500000

/* Framing, as in SLIP (RFC 1055) */
#define AVHEAD_END 0xC0
#define AVHEAD_ESC 0xDB
#define AVHEAD_ESC_END 0xDC
#define AVHEAD_ESC_ESC 0xDD
#define AVHEAD_CRC_START 0xFFFF

/* Each message's type, and the bytes between that and the CRC */
#define AVHEAD_HELLO 0x01
#define AVHEAD_HELLO_SIZE 1
#define AVHEAD_CONFIGURE 0x02
#define AVHEAD_CONFIGURE_SIZE 33
#define AVHEAD_MOVE 0x03
#define AVHEAD_MOVE_SIZE 4
#define AVHEAD_PARK 0x04
#define AVHEAD_PARK_SIZE 0
#define AVHEAD_IDENTITY 0x81
#define AVHEAD_IDENTITY_SIZE 2
#define AVHEAD_REPORT 0x82
#define AVHEAD_REPORT_SIZE 6

/* Pulse widths are in ticks of half a microsecond */
#define AVHEAD_TICKS_PER_US 2
#define AVHEAD_MIN_PULSE 800
#define AVHEAD_MAX_PULSE 5200
#define AVHEAD_MAX_ACCELERATION 4000000

/* Time is in periods, each with one pulse */
#define AVHEAD_PERIOD_MS 20
#define AVHEAD_SILENT_PERIODS 50
#define AVHEAD_IDLE_REPORT_PERIODS 5

#endif
