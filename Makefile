# Each target installs what it needs, on Debian. ARGS goes to the program that the target runs.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check install --quiet

RUN_PACKAGES := python3 python3-venv python3-dev gcc libc6-dev libportaudio2
TEST_PACKAGES := git pulseaudio pulseaudio-utils libasound2-plugins gcc-avr avr-libc avrdude arduino-core-avr libsimavr-dev libelf-dev \
	qemu-system-x86 busybox-static cpio kmod systemd udev alsa-utils v4l-utils iproute2 libzmq3-dev libmsgpack-dev pkgconf chromium \
	fonts-dejavu-core gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user libfftw3-dev
COMPILED := pyproject.toml setup.py $(shell find csrc firmware -name '*.pyx' -o -name '*.[ch]')

.PHONY: run test lint bench docs clean

run: .venv/installed
	@$(BIN)/avheadd run --sim --view $(ARGS)

test: lint
	$(BIN)/pytest $(ARGS)

lint: .venv/developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/developing
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/python -m bench $(ARGS)

docs: .venv/developing
	$(BIN)/python scripts/reference.py

clean:
	rm -rf .venv build firmware/build avheadd/kernels/*.so

.venv/installed: $(COMPILED)
	@scripts/apt-install $(RUN_PACKAGES)
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing avheadd into .venv and compiling its kernels. This takes a minute or two."
	@$(PIP) --editable '.$(EXTRAS)'
	@touch $@

.venv/developing: $(COMPILED) Makefile
	@scripts/apt-install $(TEST_PACKAGES)
	@$(MAKE) --no-print-directory --always-make .venv/installed EXTRAS='[dev]'
	@touch $@
