# distutils: sources = csrc/render_sound.c csrc/render_light.c
"""The simulator's inner loops: sound along its paths, and shapes and lights on a frame."""

from libc.math cimport isfinite
from libc.stdint cimport int8_t, uint8_t


cdef extern from "render_sound.h" nogil:
    enum:
        SINC_TAPS
        SINC_PHASES
        SOUND_CHUNK
    ctypedef struct SoundImage:
        pass
    ctypedef struct SoundLayout:
        pass
    ctypedef struct SoundRoom:
        const float *sinc
        const SoundImage *images
        long n_images
        double samples_per_metre, right_delay
        int solid
    void render_sound(const SoundRoom *, const SoundLayout *, const float *, long, long, float *, long)
    void render_shadow(float *, long, float, float *)

cdef extern from "render_light.h" nogil:
    ctypedef struct Canvas:
        uint8_t *pixels
        long width, height
    ctypedef struct Glow:
        pass
    void render_quad(const Canvas *, const void *, const double *)
    void render_glow(const Canvas *, const Glow *)
    void render_grain(const uint8_t *, const int8_t *, uint8_t *, long)

TAPS, PHASES, CHUNK = SINC_TAPS, SINC_PHASES, SOUND_CHUNK


cdef int check_table(const double[:, ::1] table, size_t row_bytes, str name) except -1:
    cdef Py_ssize_t row, column
    if table.shape[1] * sizeof(double) != row_bytes:
        raise ValueError(f"{name} must have {row_bytes // sizeof(double)} columns")
    for row in range(table.shape[0]):
        for column in range(table.shape[1]):
            if not isfinite(table[row, column]):
                raise ValueError(f"{name} must be finite")
    return 0


cdef int check_block(float[:, ::1] out) except -1:
    if out.shape[0] != 4 or out.shape[1] == 0 or out.shape[1] % SOUND_CHUNK:
        raise ValueError(f"out must be 4 rows of a multiple of {SOUND_CHUNK} samples")
    return 0


cdef class Paths:
    cdef const float[:, ::1] sinc
    cdef const double[:, ::1] images
    cdef SoundRoom room
    cdef float shadow_state[2]

    def __cinit__(self, const float[:, ::1] sinc not None, const double[:, ::1] images not None,
                  double samples_per_metre, double right_delay, bint solid):
        check_table(images, sizeof(SoundImage), "images")
        if sinc.shape[0] != SINC_PHASES or sinc.shape[1] != SINC_TAPS or not isfinite(samples_per_metre + right_delay):
            raise ValueError("sinc must be PHASES by TAPS, and the delays finite")
        self.sinc, self.images = sinc, images
        self.room.sinc, self.room.images = &sinc[0, 0], <const SoundImage *>&images[0, 0]
        self.room.n_images, self.room.solid = images.shape[0], solid
        self.room.samples_per_metre, self.room.right_delay = samples_per_metre, right_delay

    def add(self, const double[:, ::1] layouts not None, const float[::1] dry not None, long now,
            float[:, ::1] out not None):
        check_table(layouts, sizeof(SoundLayout), "layouts")
        check_block(out)
        if layouts.shape[0] != 2:
            raise ValueError("layouts must have a row for each end of the block")
        with nogil:
            render_sound(&self.room, <const SoundLayout *>&layouts[0, 0], &dry[0], dry.shape[0], now, &out[0, 0],
                         out.shape[1])

    def shade(self, float[:, ::1] out not None, float smoothing):
        check_block(out)
        with nogil:
            render_shadow(&out[0, 0], out.shape[1], smoothing, self.shadow_state)


cdef Canvas canvas_of(uint8_t[:, :, ::1] frame) except *:
    if frame.shape[2] != 2 or frame.shape[1] % 2:
        raise ValueError("the frame must be YUYV: (height, even width, 2)")
    return Canvas(&frame[0, 0, 0], frame.shape[1], frame.shape[0])


def paint(uint8_t[:, :, ::1] frame not None, const double[:, ::1] corners not None,
          const double[:, ::1] colours not None):
    cdef Canvas canvas = canvas_of(frame)
    cdef Py_ssize_t index
    check_table(corners, 3 * sizeof(double), "corners")
    check_table(colours, 3 * sizeof(double), "colours")
    if corners.shape[0] != 4 * colours.shape[0]:
        raise ValueError("each colour needs four corners")
    with nogil:
        for index in range(colours.shape[0]):
            render_quad(&canvas, <const void *>&corners[4 * index, 0], &colours[index, 0])


def shine(uint8_t[:, :, ::1] frame not None, const double[:, ::1] glows not None):
    cdef Canvas canvas = canvas_of(frame)
    cdef Py_ssize_t index
    check_table(glows, sizeof(Glow), "glows")
    for index in range(glows.shape[0]):
        if glows[index, 4] < 0 or glows[index, 5] < 0.1:
            raise ValueError("a glow needs a radius of 0 or more and a blur of 0.1 or more")
    with nogil:
        for index in range(glows.shape[0]):
            render_glow(&canvas, <const Glow *>&glows[index, 0])


def add_grain(const uint8_t[::1] clean not None, const int8_t[::1] grain not None, uint8_t[::1] out not None):
    if grain.shape[0] < clean.shape[0] or out.shape[0] != clean.shape[0]:
        raise ValueError("out must be as long as clean, and grain no shorter")
    with nogil:
        render_grain(&clean[0], &grain[0], &out[0], clean.shape[0])
