# distutils: sources = csrc/msom_map.c
# cython: auto_pickle = False
"""Checks the M-SOM's arguments and hands them to the C loops."""

from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_CheckBuffer, PyObject_GetBuffer
from libc.math cimport fabs
from libc.string cimport memcpy

import numpy as np

cdef extern from "msom_map.h" nogil:
    enum: MSOM_BLOCK
    ctypedef struct msom_map:
        int rows, cols, n_audio, n_visual
        float *weights
        float *per_node
        float *bell
    int msom_winner(const msom_map *map, const float *audio, const float *visual)
    void msom_pull(const msom_map *map, const float *input, int node, float rate, float sigma)

cdef double LARGEST = 1e6  # keeps the product of two squared distances within float32
cdef double LARGEST_WEIGHT = 2 * LARGEST  # rounding can take a weight just past the score that pulls it
cdef long long MAX_WEIGHTS = 1 << 28
cdef size_t CACHE_LINE = 64


cdef bint copy_floats(object scores, float *into, int count, str name) except -1:
    """False if `scores` is no buffer of native floats. A memoryview would take longer than a small map's step."""
    cdef Py_buffer view
    cdef double value
    cdef int i
    cdef char kind
    if not PyObject_CheckBuffer(scores):
        return False
    PyObject_GetBuffer(scores, &view, PyBUF_RECORDS_RO)
    try:
        kind = view.format[0]
        if kind != b"f" and kind != b"d":
            return False
        if view.ndim != 1 or view.shape[0] != count:
            raise ValueError(f"{name} must have shape ({count},), not {np.shape(scores)}")
        for i in range(count):
            if kind == b"f":
                memcpy(into + i, <char *>view.buf + i * view.strides[0], sizeof(float))
                value = into[i]
            else:
                memcpy(&value, <char *>view.buf + i * view.strides[0], sizeof(double))
                into[i] = <float>value
            if not fabs(value) <= LARGEST:
                raise ValueError(f"{name} must be finite and within {LARGEST:g} of zero, not {value}")
        return True
    finally:
        PyBuffer_Release(&view)


cdef const float *read(object scores, float *into, int count, str name) except NULL:
    if not copy_floats(scores, into, count, name):
        copy_floats(np.array(scores, dtype=np.float64), into, count, name)
    return into


cdef class Map:
    cdef msom_map map
    cdef float[::1] memory
    cdef float *input
    cdef object blocks

    def __init__(self, int rows, int cols, int n_audio, int n_visual):
        if min(rows, cols, n_audio, n_visual) < 1:
            raise ValueError("rows, cols, n_audio and n_visual must each be at least 1")
        count, inputs = (int(rows) * int(cols) + MSOM_BLOCK - 1) // MSOM_BLOCK, int(n_audio) + int(n_visual)
        if count * MSOM_BLOCK * inputs > MAX_WEIGHTS:
            raise ValueError(f"a map holds at most {MAX_WEIGHTS} weights")
        cdef Py_ssize_t padded = count * MSOM_BLOCK, size = padded * inputs
        memory = np.zeros(CACHE_LINE // sizeof(float) + size + padded + inputs + max(rows, cols), np.float32)
        self.memory = memory = memory[-memory.ctypes.data % int(CACHE_LINE) // memory.itemsize:]
        self.blocks = memory[:size].reshape(count, inputs, MSOM_BLOCK)
        cdef float *start = &self.memory[0]
        self.input = start + size + padded
        self.map = msom_map(rows, cols, n_audio, n_visual, start, start + size, self.input + <int>inputs)

    @property
    def shape(self):
        """`rows`, `cols`, `n_audio` and `n_visual`."""
        return self.map.rows, self.map.cols, self.map.n_audio, self.map.n_visual

    @property
    def weights(self):
        """A copy, with a row for each node: its audio weights, then its visual ones."""
        rows, cols, n_audio, n_visual = self.shape
        return self.blocks.transpose(0, 2, 1).copy().reshape(-1, n_audio + n_visual)[:rows * cols]

    @weights.setter
    def weights(self, weights):
        rows, cols, n_audio, n_visual = self.shape
        if np.shape(weights) != (rows * cols, n_audio + n_visual) or not (np.abs(weights) <= LARGEST_WEIGHT).all():
            raise ValueError(f"weights must be finite, with shape {(rows * cols, n_audio + n_visual)}")
        nodes = np.arange(rows * cols)
        self.blocks[nodes // MSOM_BLOCK, :, nodes % MSOM_BLOCK] = weights

    def node(self, int node):
        """Copies of one node's audio and visual weights."""
        self.check_node(node)
        weights = self.blocks[node // MSOM_BLOCK, :, node % MSOM_BLOCK].copy()
        return weights[:self.map.n_audio], weights[self.map.n_audio:]

    def winner(self, audio=None, visual=None):
        """The number of the best matching node, counted row by row."""
        cdef const float *heard = NULL
        cdef const float *seen = NULL
        cdef int node
        self.check_node(0)
        if audio is None and visual is None:
            raise ValueError("give audio scores, visual scores or both")
        if audio is not None:
            heard = read(audio, self.input, self.map.n_audio, "audio")
        if visual is not None:
            seen = read(visual, self.input + self.map.n_audio, self.map.n_visual, "visual")
        with nogil:
            node = msom_winner(&self.map, heard, seen)
        return node

    def learn(self, audio, visual, float rate=0.3, float sigma=1.0, node=None):
        """Pulls the winner, or `node`, and its neighbours toward the scores. Returns that node's number."""
        cdef int centre = 0 if node is None else node
        cdef bint search = node is None
        self.check_node(centre)
        if not (0 <= rate <= 1 and 0 <= sigma <= LARGEST):
            raise ValueError("rate must be from 0 to 1, and sigma finite and not negative")
        read(audio, self.input, self.map.n_audio, "audio")
        read(visual, self.input + self.map.n_audio, self.map.n_visual, "visual")
        with nogil:
            if search:
                centre = msom_winner(&self.map, self.input, self.input + self.map.n_audio)
            msom_pull(&self.map, self.input, centre, rate, sigma)
        return centre

    cdef int check_node(self, int node) except -1:
        if not 0 <= node < self.map.rows * self.map.cols:
            raise ValueError(f"a map of {self.map.rows} x {self.map.cols} has no node {node}")
        return 0
