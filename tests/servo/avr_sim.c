/* Runs an ATmega328P in real time, with its UART on a pty, until its standard input ends.
 *
 *   avr_sim FIRMWARE.elf      a programmed chip
 *   avr_sim BOOTLOADER.hex    a new Arduino, which resets whenever its port is opened
 *
 * Prints "pty PATH", then "pulse AXIS SECONDS WIDTH_US" for each pulse on D9 (axis 0) and D10 (axis 1), and "time
 * SECONDS" now and then, all in the chip's time. Standard input takes single letters, each answered by "done":
 * r presses reset, p cuts the power, and h hangs the program. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pty.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <time.h>
#include <unistd.h>

#include <avr_ioport.h>
#include <avr_timer.h>
#include <avr_uart.h>
#include <sim_avr.h>
#include <sim_elf.h>
#include <sim_hex.h>

enum { HZ = 16000000, SLICE = HZ / 1000, TIME_EVERY = HZ / 10 };
enum { RAM_START = 0x100, RAM_SIZE = 0x800, SPARE_FLASH = 0x6000, BOOT_SECTION = 0x7800 };
enum { MCUSR = 0x54, EXTRF = 2, LOST_ON_OPENING = 4 };
#define MOST_CATCH_UP_S 0.05 /* a starved chip must not race ahead and find its host silent */

static const uint8_t endless_loop[] = {0x78, 0x94, 0xFF, 0xCF}; /* sei, then jump to self */
static avr_t *avr;
static int master, openings, uart_has_room = 1;

static double wall_s(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}

static avr_irq_t *uart(int line) { return avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), line); }
static void never_sleep(avr_t *chip, avr_cycle_count_t cycles) {}
static void on_flow(avr_irq_t *irq, uint32_t value, void *room) { uart_has_room = room != NULL; }

static void on_byte(avr_irq_t *irq, uint32_t value, void *unused) {
    uint8_t byte = value;
    if (write(master, &byte, 1) < 0) return; /* nobody is reading */
}

static void on_pin(avr_irq_t *irq, uint32_t value, void *which) {
    static avr_cycle_count_t rose[2];
    long axis = (long)which;
    if (value & 1) {
        if (!rose[axis]) rose[axis] = avr->cycle;
    } else if (rose[axis]) {
        printf("pulse %ld %.6f %.2f\n", axis, (double)rose[axis] / HZ, (avr->cycle - rose[axis]) * 1e6 / HZ);
        rose[axis] = 0;
    }
}

/* simavr 1.6 ignores writes to OCR1x in mode 14. Apply them from the next overflow, as the chip does. */
static void on_compare_value(avr_irq_t *irq, uint32_t value, void *io) {
    avr_timer_t *timer = io;
    timer->comp[irq->irq - TIMER_IRQ_OUT_PWM0].comp_cycles = (value + 1) * (uint64_t)timer->cs_div_value;
}

static void quieten_uart(void) {
    uint32_t flags = 0;
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
}

static void connect_pins(void) {
    quieten_uart();
    avr_irq_register_notify(uart(UART_IRQ_OUTPUT), on_byte, NULL);
    avr_irq_register_notify(uart(UART_IRQ_OUT_XON), on_flow, &uart_has_room);
    avr_irq_register_notify(uart(UART_IRQ_OUT_XOFF), on_flow, NULL);
    for (long axis = 0; axis < 2; axis++) {
        avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ('B'), 1 + axis), on_pin, (void *)axis);
        for (avr_io_t *io = avr->io_port; io; io = io->next)
            if (!strcmp(io->kind, "timer") && ((avr_timer_t *)io)->name == '1') {
                avr_irq_t *compare = io->irq + TIMER_IRQ_OUT_PWM0 + axis;
                compare->flags &= ~IRQ_FLAG_FILTERED; /* or the value from before a reset isn't applied again */
                avr_irq_register_notify(compare, on_compare_value, io);
            }
    }
}

static void reset(int keep_ram) {
    uint8_t ram[RAM_SIZE];
    memcpy(ram, avr->data + RAM_START, RAM_SIZE);
    if (!keep_ram) memset(ram, 0xA5, RAM_SIZE);
    avr_reset(avr);
    memcpy(avr->data + RAM_START, ram, RAM_SIZE);
    avr->data[MCUSR] = EXTRF;
    quieten_uart();
    uart_has_room = 1;
}

static void hang(void) {
    memcpy(avr->flash + SPARE_FLASH, endless_loop, sizeof endless_loop);
    avr->pc = SPARE_FLASH;
    avr->state = cpu_Running;
}

static int obey_input(void) {
    char letter;
    ssize_t count = read(STDIN_FILENO, &letter, 1);
    if (count == 1) {
        if (letter == 'h') hang();
        else reset(letter == 'r');
        puts("done");
    }
    return count != 0;
}

static int between_pulses(void) {
    avr_ioport_state_t port;
    avr_ioctl(avr, AVR_IOCTL_IOPORT_GETSTATE('B'), &port);
    return !(port.pin & 6);
}

/* A board loses the first bytes after its port is opened, and avrdude counts on that. The reset waits for them, so
 * that a slow host can't miss the bootloader. */
static void pass_bytes(void) {
    static int to_lose;
    char events[4096];
    for (uint8_t byte; uart_has_room && read(master, &byte, 1) == 1;) {
        if (read(openings, events, sizeof events) > 0) to_lose = LOST_ON_OPENING;
        if (!to_lose) {
            avr_raise_irq(uart(UART_IRQ_INPUT), byte);
        } else if (!--to_lose) {
            reset(1);
            for (avr_cycle_count_t ready = avr->cycle + SLICE; avr->cycle < ready;) avr_run(avr);
        }
    }
}

static int load(const char *path) {
    elf_firmware_t firmware = {0};
    if (strstr(path, ".hex")) {
        ihex_chunk_p chunks = NULL;
        if (read_ihex_chunks(path, &chunks) < 1) return 0;
        firmware.flash = chunks[0].data;
        firmware.flashsize = chunks[0].size;
        firmware.flashbase = BOOT_SECTION; /* Debian's Optiboot is too long for its own address, and runs anywhere */
    } else if (elf_read_firmware(path, &firmware)) {
        return 0;
    }
    avr = avr_make_mcu_by_name("atmega328p");
    avr_init(avr);
    firmware.frequency = HZ;
    avr_load_firmware(avr, &firmware);
    if (firmware.flashbase) memcpy(avr->flash, endless_loop, sizeof endless_loop); /* the factory's sketch */
    avr->pc = avr->reset_pc = firmware.flashbase;
    avr->sleep = never_sleep;
    return 1;
}

int main(int argc, char **argv) {
    struct termios raw = {0};
    int slave; /* kept open, so that hosts may come and go */
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc != 2 || !load(argv[1])) return 2;
    cfmakeraw(&raw);
    if (openpty(&master, &slave, NULL, &raw, NULL)) return 1;
    fcntl(master, F_SETFL, O_NONBLOCK);
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    openings = inotify_init1(IN_NONBLOCK);
    if (avr->reset_pc) inotify_add_watch(openings, ttyname(slave), IN_OPEN);
    connect_pins();
    printf("pty %s\n", ttyname(slave));

    for (double due = wall_s(); !between_pulses() || obey_input();) {
        avr_cycle_count_t start = avr->cycle;
        while (avr->cycle < start + SLICE) {
            int state = avr_run(avr);
            if (state == cpu_Done || state == cpu_Crashed) return 1;
        }
        if (avr->cycle / TIME_EVERY != start / TIME_EVERY) printf("time %.3f\n", (double)avr->cycle / HZ);
        due += (double)(avr->cycle - start) / HZ;
        double ahead = due - wall_s();
        if (ahead > 0) usleep(ahead * 1e6);
        if (ahead < -MOST_CATCH_UP_S) due -= ahead;
        if (between_pulses()) pass_bytes();
    }
    return 0;
}
