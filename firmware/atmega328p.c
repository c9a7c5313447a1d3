/* The core on an Arduino Uno or Nano at 16 MHz: pan on D9, tilt on D10, the host on the UART. */
#include <avr/eeprom.h>
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <avr/wdt.h>

#include "core.h"

#define TICKS_PER_MS (1000U * AVHEAD_TICKS_PER_US)
#define LEAD_MS 2 /* how long before its pulses a period is computed */
#define PULSE_OUTPUTS (_BV(COM1A1) | _BV(COM1B1))
#define RING_SIZE 128

static Core core;
static Record parked; /* mirrored at the start of the EEPROM */
static Record latest __attribute__((section(".noinit"))); /* the Makefile puts it clear of the bootloaders */
static volatile uint8_t ring[RING_SIZE], ring_in, ring_out;
static volatile bool period_due;

ISR(USART_RX_vect) {
    uint8_t byte = UDR0, next = (ring_in + 1) % RING_SIZE;
    if (next == ring_out) return; /* the frame will fail its CRC */
    ring[ring_in] = byte;
    ring_in = next;
}

ISR(TIMER0_COMPA_vect) {
    static uint8_t ms;
    if (++ms == AVHEAD_PERIOD_MS) ms = 0;
    if (ms == AVHEAD_PERIOD_MS - LEAD_MS) period_due = true;
}

/* The old Nano bootloader never gets past a watchdog reset, so the first timeout restarts the program without one.
 * If even this can't run, the second timeout resets the chip. */
ISR(WDT_vect) {
    while (PINB & (_BV(PB1) | _BV(PB2))) {} /* a pulse cut short would jerk its servo */
    TCCR1A = 0;
    __asm__ volatile("jmp 0");
}

static void start_watchdog(void) {
    MCUSR = 0;
    wdt_reset();
    wdt_enable(WDTO_250MS);
    WDTCSR |= _BV(WDIE);
}

static void start_uart(void) {
    UCSR0A = _BV(U2X0);
    UBRR0 = F_CPU / 8 / AVHEAD_BAUD - 1;
    UCSR0C = _BV(UCSZ01) | _BV(UCSZ00);
    UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
}

/* Timer1 makes the pulses in fast PWM, so no interrupt can disturb them. Timer0 counts milliseconds in step with it. */
static void start_timers(void) {
    TCCR0B = TCCR1B = 0;
    TCNT0 = 0;
    TCNT1 = 0;
    DDRB = _BV(PB1) | _BV(PB2);
    ICR1 = AVHEAD_PERIOD_MS * TICKS_PER_MS - 1;
    TCCR1A = _BV(WGM11);
    TCCR1B = _BV(WGM13) | _BV(WGM12) | _BV(CS11);
    TCCR0A = _BV(WGM01);
    TCCR0B = _BV(CS01) | _BV(CS00);
    OCR0A = F_CPU / 64 / 1000 - 1;
    TIMSK0 = _BV(OCIE0A);
}

static void set_pulses(void) {
    if (core.pulse[0]) {
        OCR1A = core.pulse[0] - 1;
        OCR1B = core.pulse[1] - 1;
        TCCR1A |= PULSE_OUTPUTS;
    } else {
        TCCR1A &= (uint8_t)~PULSE_OUTPUTS;
    }
}

static void send(uint8_t length) {
    for (uint8_t i = 0; i < length; i++) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = core.out[i];
    }
}

/* A byte takes 3 ms to write, so one a period never has to wait. */
static void mirror_parked(void) {
    static uint8_t at;
    eeprom_update_byte((uint8_t *)(uintptr_t)at, parked.bytes[at]);
    at = (at + 1) % sizeof parked.bytes;
}

static void sleep_if_idle(void) {
    cli();
    bool idle = !period_due && ring_in == ring_out;
    if (idle) __asm__ volatile("sei\n\tsleep" ::: "memory"); /* no interrupt can come between the two */
    sei();
}

int main(void) {
    start_watchdog();
    eeprom_read_block(&parked, 0, sizeof parked);
    core_start(&core, &latest, &parked);
    start_uart();
    start_timers();
    sleep_enable();
    for (;;) {
        sleep_if_idle();
        if (period_due) {
            period_due = false;
            uint8_t length = core_period(&core);
            set_pulses();
            send(length);
            mirror_parked();
            wdt_reset();
        } else if (ring_in != ring_out) {
            uint8_t byte = ring[ring_out];
            ring_out = (ring_out + 1) % RING_SIZE;
            send(core_receive(&core, byte));
        }
    }
}
