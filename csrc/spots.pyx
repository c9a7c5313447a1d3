# distutils: sources = csrc/spot_search.c csrc/spot_cells.c csrc/spot_outline.c csrc/spot_measure.c csrc/spot_centre.c csrc/spot_colour.c
"""Bright spots of a frame, in one pass and with no threshold to set."""

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport isfinite
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport uint8_t
from libc.string cimport strcmp


cdef extern from "spots.h" nogil:
    enum:
        SPOTS_MAX
        SPOTS_YUYV
        SPOTS_BGR

    ctypedef struct spots_frame:
        const uint8_t *pixels
        ptrdiff_t stride
        int width, height, format

    ctypedef struct spots_spot:
        float x, y, radius, elongation, edge, contrast, background, peak, crowding, red, green, blue, strength
        int cut

    size_t spots_workspace_size(int width, int height)
    int spots_find(const spots_frame *frame, const float *hints, int n_hints, uint8_t *workspace, spots_spot *found)


cdef enum:
    SIDE_MAX = 16384
    HINTS_MAX = 64


class LayoutError(ValueError):
    """The pixels of a row are not next to each other in memory."""


@cython.final
@cython.freelist(128)
cdef class Spot:
    cdef readonly float x, y, radius, elongation, edge, contrast, background, peak, crowding, red, green, blue, strength
    cdef readonly bint cut

    def __repr__(self):
        return f"Spot(x={self.x:.2f}, y={self.y:.2f}, radius={self.radius:.1f}, contrast={self.contrast:.0f})"


cdef Spot wrap(const spots_spot *found):
    cdef Spot spot = Spot.__new__(Spot)
    spot.x, spot.y, spot.radius, spot.elongation = found.x, found.y, found.radius, found.elongation
    spot.edge, spot.contrast, spot.background = found.edge, found.contrast, found.background
    spot.crowding, spot.strength, spot.cut = found.crowding, found.strength, found.cut
    spot.red, spot.green, spot.blue, spot.peak = found.red, found.green, found.blue, found.peak
    return spot


cdef int describe(const Py_buffer *view, spots_frame *frame) except -1:
    if strcmp(view.format, b"B"):
        raise ValueError("an image must be of uint8, from 0 to 255; scale it and use astype(numpy.uint8)")
    cdef Py_ssize_t depth = view.shape[2] if view.ndim == 3 else 1
    if view.ndim not in (2, 3) or not 1 <= depth <= SPOTS_BGR:
        shape = tuple([view.shape[axis] for axis in range(view.ndim)])
        raise ValueError(f"an image must be grey (h, w), YUYV (h, w, 2) or BGR (h, w, 3), not {shape}")
    cdef Py_ssize_t height = view.shape[0], width = view.shape[1]
    if not (0 < width <= SIDE_MAX and 0 < height <= SIDE_MAX):
        raise ValueError(f"an image must be 1 to {SIDE_MAX} pixels each way, not {width}x{height}")
    if depth == SPOTS_YUYV and width % 2:
        raise ValueError(f"YUYV pixels come in pairs, so the width can't be {width}")
    if (width > 1 and view.strides[1] != depth) or (depth > 1 and view.strides[2] != 1):
        raise LayoutError("the pixels of each row must be contiguous; use numpy.ascontiguousarray")
    frame[0] = spots_frame(<const uint8_t *>view.buf, view.strides[0], width, height, depth)
    return 0


@cython.final
cdef class Scanner:
    """Holds the working memory, which grows to suit the largest frame. One thread at a time may use it."""

    cdef bytearray workspace
    cdef bint busy
    cdef float hints[2 * HINTS_MAX]
    cdef spots_spot found[SPOTS_MAX]

    def __cinit__(self):
        self.workspace = bytearray()

    def scan(self, image, hints=()):
        cdef Py_buffer view
        cdef spots_frame frame
        if self.busy:
            raise RuntimeError("a Scanner serves one thread at a time")
        self.busy = True
        try:
            PyObject_GetBuffer(image, &view, PyBUF_RECORDS_RO)
            try:
                describe(&view, &frame)
                return self.find(&frame, self.take_hints(hints))
            finally:
                PyBuffer_Release(&view)
        finally:
            self.busy = False

    cdef int take_hints(self, hints) except -1:
        cdef int count = 0
        cdef double x, y
        for x, y in hints:
            if count == HINTS_MAX or not (isfinite(x) and isfinite(y)):
                raise ValueError(f"hints must be at most {HINTS_MAX} finite (x, y) pairs")
            self.hints[2 * count], self.hints[2 * count + 1] = x, y
            count += 1
        return count

    cdef list find(self, const spots_frame *frame, int n_hints):
        cdef size_t needed = spots_workspace_size(frame.width, frame.height)
        if <size_t>len(self.workspace) < needed:
            self.workspace = bytearray(needed)
        cdef uint8_t *workspace = self.workspace
        cdef int count, index
        with nogil:
            count = spots_find(frame, self.hints, n_hints, workspace, self.found)
        return [wrap(&self.found[index]) for index in range(count)]
