# distutils: sources = csrc/fft.c csrc/gcc_phat.c csrc/tracker.c
# distutils: depends = csrc/fft.h csrc/gcc_phat.h csrc/tracker.h
"""Weighted GCC-PHAT and a tracker of several sources, from samples to delays."""

from libc.stdlib cimport free


cdef extern from "fft.h":
    enum:
        FFT_MIN
        FFT_MAX

cdef extern from "gcc_phat.h" nogil:
    enum:
        LAG_BLOCK
    ctypedef struct Layout:
        int size, window, hop, bins, lags
        double lag_step
    ctypedef struct Weighting:
        float over_noise, over_echo, echo_rise, echo_fall, neighbours
        float smoothing, noise_rate, noise_gate
        int noise_memory
        float few_bins
    ctypedef struct Tally:
        long hops, silent, left_dead, right_dead, identical, clipped
    ctypedef struct GccPhat:
        Layout layout
        Tally tally
        int filled
        float *evidence
    GccPhat *gcc_phat_new(Layout, Weighting, const float *emphasis)
    bint gcc_phat_accepts(const float *samples, long count)
    int gcc_phat_feed(GccPhat *, const float *samples, long pairs)
    bint gcc_phat_analyse(GccPhat *)
    void gcc_phat_interrupt(GccPhat *)

cdef extern from "tracker.h" nogil:
    enum:
        MAX_LAGS
    ctypedef struct Tracking:
        float recent_keep, birth, birth_margin, birth_rivalry
        float width, wander, sharpness, stranger, loyalty
        float map_keep, map_capacity
        float activity_keep, activity_knee, audible, newborn
        float separation
        int hold, remember
    ctypedef struct Track:
        long id
        float lag, age, height, activity
        int quiet
    ctypedef struct Tracker:
        long last_id
        int count
        Track **heard
    Tracker *tracker_new(Tracking, int lags, const float *prior)
    void tracker_step(Tracker *, const float *evidence, float turned)


cdef class Listener:
    cdef GccPhat *gcc
    cdef Tracker *tracker
    cdef public float turning

    def __cinit__(self, Layout layout, Weighting weighting, Tracking tracking,
                  const float[::1] emphasis not None, const float[::1] prior not None, long last_id=0):
        if not FFT_MIN <= layout.size <= FFT_MAX or layout.size & (layout.size - 1):
            raise ValueError(f"size must be a power of two from {FFT_MIN} to {FFT_MAX}")
        if not LAG_BLOCK <= layout.hop < layout.window <= layout.size:
            raise ValueError(f"hop must be at least {LAG_BLOCK} and less than window, which must fit in size")
        if not 0 < layout.bins < layout.size // 2 or emphasis.shape[0] != layout.bins:
            raise ValueError("bins must be below size / 2, with one emphasis for each")
        if not 0 < layout.lags <= MAX_LAGS or layout.lags % (2 * LAG_BLOCK) or prior.shape[0] != layout.lags:
            raise ValueError(f"lags must be a multiple of {2 * LAG_BLOCK} up to {MAX_LAGS}, with one prior for each")
        if not (gcc_phat_accepts(&emphasis[0], layout.bins) and gcc_phat_accepts(&prior[0], layout.lags)):
            raise ValueError("emphasis and prior must be finite")
        if weighting.noise_memory < 2:
            raise ValueError("noise_memory must be at least 2 hops")
        self.gcc = gcc_phat_new(layout, weighting, &emphasis[0])
        self.tracker = tracker_new(tracking, layout.lags, &prior[0])
        if not self.gcc or not self.tracker:
            raise MemoryError
        self.tracker.last_id = last_id

    def __dealloc__(self):
        free(self.gcc)
        free(self.tracker)

    def process(self, const float[:, ::1] samples not None):
        if samples.shape[1] != 2:
            raise ValueError(f"samples must have shape (n, 2), not (n, {samples.shape[1]})")
        cdef long done = 0, pairs = samples.shape[0]
        cdef bint complete
        if not gcc_phat_accepts(&samples[0, 0], 2 * pairs):
            raise ValueError("samples must be finite, with full scale at 1")
        hops = []
        while done < pairs:
            with nogil:
                done += gcc_phat_feed(self.gcc, &samples[done, 0], pairs - done)
                complete = self.gcc.filled == self.gcc.layout.hop
                if complete:
                    tracker_step(self.tracker, self.gcc.evidence if gcc_phat_analyse(self.gcc) else NULL, self.turning)
            if complete:
                hops.append(self._heard())
        return hops

    cdef list _heard(self):
        cdef Track *track
        cdef Layout *layout = &self.gcc.layout
        heard = []
        for track in self.tracker.heard[:self.tracker.count]:
            delay = (track.lag - (layout.lags - 1) / 2.0) * layout.lag_step
            heard.append((track.id, delay, track.height / (track.height + 5), track.age * layout.hop + layout.window / 2.0))
        return heard

    @property
    def evidence(self):
        """For each lag, in the last hop that had any."""
        return [value for value in self.gcc.evidence[:self.gcc.layout.lags]]

    @property
    def last_id(self):
        return self.tracker.last_id

    def interrupt(self):
        gcc_phat_interrupt(self.gcc)

    def take_tally(self):
        cdef Tally tally = self.gcc.tally
        self.gcc.tally = Tally(0, 0, 0, 0, 0, 0)
        return tally
