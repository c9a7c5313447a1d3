# make                                  builds build/avhead.elf and build/avhead.hex
# make flash [PORT=...] [BOARD=...]     writes it to an Arduino
#
# BOARD is uno, nano or nano-old (the old bootloader, on most clones). Without it, each bootloader is tried.

BUILD ?= build
PORT ?= $(wildcard /dev/ttyUSB* /dev/ttyACM*)
BOARD ?= any
export PORT

BAUDS_uno = 115200
BAUDS_nano = 115200
BAUDS_nano-old = 57600
BAUDS_any = 115200 57600
# avrdude takes a minute to give up on the wrong baud rate, and never gives up on a port that has gone.
PATIENCE_S = 20

SOURCES = atmega328p.c core.c framing.c motion.c
AVR_FLAGS = -mmcu=atmega328p -DF_CPU=16000000UL -std=gnu11 -Os -Wall -Wextra
# The bootloaders use the bottom and the top of RAM. What must outlive a reset goes between.
AVR_FLAGS += -Wl,--section-start=.noinit=0x800600

need = @command -v $(1) >/dev/null || { echo "$(1) is missing. Install it: sudo apt install $(2)" >&2; exit 1; }

.PHONY: all flash clean
.DELETE_ON_ERROR:

all: $(BUILD)/avhead.hex

$(BUILD)/avhead.elf: $(SOURCES) $(wildcard *.h) Makefile
	$(call need,avr-gcc,gcc-avr avr-libc)
	@mkdir -p $(BUILD)
	avr-gcc $(AVR_FLAGS) -o $@ $(SOURCES)

$(BUILD)/avhead.hex: $(BUILD)/avhead.elf
	avr-objcopy -O ihex -j .text -j .data $< $@

flash: $(BUILD)/avhead.hex
	$(if $(BAUDS_$(BOARD)),,$(error BOARD must be uno, nano or nano-old))
	$(if $(PORT),,$(error No serial port was found. Plug the board in, or name it with PORT=/dev/...))
	$(if $(and $(filter file,$(origin PORT)),$(word 2,$(PORT))),$(error Choose one of $(PORT) with PORT=...))
	$(call need,avrdude,avrdude)
	@test -r "$$PORT" -a -w "$$PORT" || { \
	    echo "Can't open $$PORT. Check that it exists and that you are in the dialout group." >&2; exit 1; }
	@flock -n "$$PORT" true || { echo "$$PORT is in use. Stop avheadd first." >&2; exit 1; }
	@for baud in $(BAUDS_$(BOARD)); do \
	    echo "Flashing $$PORT at $$baud baud"; \
	    timeout --foreground $(PATIENCE_S) avrdude -p atmega328p -c arduino -P "$$PORT" -b $$baud -D -U flash:w:$<:i && exit; \
	done; echo "No bootloader answered on $$PORT. Check the cable, and that the board is an Uno or Nano." >&2; exit 1

clean:
	rm -f $(BUILD)/avhead.elf $(BUILD)/avhead.hex
