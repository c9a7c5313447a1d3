# distutils: sources = csrc/listener.c csrc/intake.c csrc/fft.c csrc/gcc_phat.c csrc/noise.c csrc/trust.c csrc/tracker.c
"""Weighted GCC-PHAT and a tracker of several sources, from samples to delays."""

from libc.math cimport isfinite
from libc.stdlib cimport free


cdef extern from "listener.h" nogil:
    enum:
        LANES, FFT_MIN, FFT_MAX, MAX_HOP, MAX_FACTOR, TAPS_PER_PHASE, MAX_BINS, MAX_LAGS
        UNITS, BIN_ROOM, HOP_CUES, BIN_CUES, VERDICTS
    ctypedef struct Framing:
        int hop, factor
    ctypedef struct Layout:
        int size, window, bins, lags, possible, even
        float summit, bin_hz, reach
        double lag_step
    ctypedef struct Learning:
        float smoothing, noise_rate, noise_gate, unsure, swell_rate, swell_cap, swell_gain
    ctypedef struct Weighting:
        float neighbours, over_noise, over_echo, echo_rise, echo_fall, past_rise, past_fall, tail_rate, news_rate
        float least_news, echo_turning, most_weight, breadth
    ctypedef struct Tracking:
        float width, young_width, youth, wander, sharpness, stranger, convincing
        float map_keep, map_capacity, bluntness, drift_rate, drift_limit, edge, edge_from, caution, explicable
        float recent_keep, challenge_keep, challenge_toll, quorum, birth, birth_voice, birth_alias
        float birth_margin, birth_rivalry, lately_keep, agreement, separation, inherit, inherit_lead, overrule, step
        float knee, activity_keep, newborn, voice_keep, voice_power, audible, faint, hold, blip
    ctypedef struct Network:
        pass
    ctypedef struct Design:
        Framing framing
        Layout layout
        Learning learning
        Weighting weighting
        Tracking tracking
        const float *emphasis
        const Network *network
    ctypedef struct Tally:
        long hops, silent, left_dead, right_dead, identical, clipped
    ctypedef struct Intake:
        int filled
        Tally tally
    ctypedef struct Evidence:
        float *by_lag
    ctypedef struct Spectrum:
        int bins
        float *re
        float *im
    ctypedef struct Noise:
        float *re
        float *im
    ctypedef struct Trust:
        float *hop_cues
        float cues[BIN_CUES][BIN_ROOM]
        float *gate
        float *echo_re
        float *echo_im
    ctypedef struct GccPhat:
        Spectrum spectrum
        Noise noise
        Trust trust
        Evidence evidence
    ctypedef struct Track:
        long id
        float lag, age
    ctypedef struct Tracker:
        int lags, count
        long last_id
        Track **heard
    ctypedef struct State "Listener":
        Intake intake
        GccPhat gcc_phat
        Tracker tracker
        float speed, turned

    State *listener_new(const Design *)
    int listener_feed(State *, const float *samples, long pairs)
    bint intake_accepts(const float *samples, long count)
    void intake_interrupt(Intake *)
    float tracker_lag(const Tracker *, const Track *)
    float tracker_confidence(const Tracker *, const Track *)


cdef check(Framing framing, Layout layout, const float[::1] emphasis, const float[:, ::1] network):
    if not FFT_MIN <= layout.size <= FFT_MAX or layout.size & (layout.size - 1):
        raise ValueError(f"size must be a power of two from {FFT_MIN} to {FFT_MAX}")
    if not 0 < framing.factor <= MAX_FACTOR or not 0 < framing.hop <= MAX_HOP or framing.hop % framing.factor:
        raise ValueError(f"hop must be at most {MAX_HOP}, and a multiple of factor, which is at most {MAX_FACTOR}")
    if not framing.hop // framing.factor < layout.window <= layout.size or not 0 < layout.summit < 1:
        raise ValueError("window must be longer than a hop, fit in size, and have its summit inside it")
    if not 0 < layout.bins < min(layout.size // 2, MAX_BINS) or emphasis.shape[0] != layout.bins:
        raise ValueError(f"bins must be below size / 2 and {MAX_BINS}, with one emphasis for each")
    if not 0 < 2 * layout.possible <= layout.lags <= MAX_LAGS or layout.lags % LANES:
        raise ValueError(f"lags must be a multiple of {LANES} up to {MAX_LAGS}, and twice possible or more")
    if not layout.lag_step > 0 or not layout.reach > 0:
        raise ValueError("lag_step and reach must be above zero")
    if not intake_accepts(&emphasis[0], layout.bins):
        raise ValueError("emphasis must be finite")
    if network.shape[0] != HOP_CUES + BIN_CUES + VERDICTS or network.shape[1] != UNITS + 1:
        raise ValueError(f"network must have {HOP_CUES + BIN_CUES + VERDICTS} rows of {UNITS + 1}")
    if not intake_accepts(&network[0, 0], network.size):
        raise ValueError("network must be finite")


cdef class Listener:
    """`settings`, `emphasis` and `network` come from avheadd.audio.tuning.design."""

    cdef State *state
    cdef double lag_s, hop_s, least_age_s
    cdef bint busy

    def __cinit__(self, settings, const float[::1] emphasis not None, const float[:, ::1] network not None, last_id=0):
        for name, value in settings.items():
            if not isfinite(value):
                raise ValueError(f"{name} must be finite")
        cdef Framing framing = settings
        cdef Layout layout = settings
        check(framing, layout, emphasis, network)
        cdef Design design
        design.framing, design.layout = framing, layout
        design.learning, design.weighting, design.tracking = settings, settings, settings
        design.emphasis, design.network = &emphasis[0], <const Network *>&network[0, 0]
        self.state = listener_new(&design)
        if not self.state:
            raise MemoryError
        self.state.tracker.last_id = last_id
        cdef double sample_s = framing.factor / settings["rate"]
        # The taper's weight lies a little before its summit, and lowering the rate takes half the filter's length.
        cdef double centre = 0.3 + 0.4 * layout.summit
        self.least_age_s = sample_s * (layout.window * (1 - centre) + (framing.factor > 1) * TAPS_PER_PHASE / 2.0)
        self.lag_s, self.hop_s = layout.lag_step * sample_s, framing.hop / settings["rate"]

    def __dealloc__(self):
        free(self.state)

    def process(self, const float[:, ::1] samples not None):
        """For each hop that the samples complete, a list of (id, itd_s, confidence, age_s), the foremost first."""
        if samples.shape[1] != 2:
            raise ValueError(f"samples must have shape (n, 2), not (n, {samples.shape[1]})")
        cdef long done = 0, pairs = samples.shape[0]
        if not intake_accepts(&samples[0, 0], 2 * pairs):
            raise ValueError("samples must be finite, with full scale at 1")
        if self.busy:
            raise RuntimeError("a locator follows one stream, so give each thread its own")
        hops = []
        self.busy = True
        try:
            while done < pairs:
                with nogil:
                    done += listener_feed(self.state, &samples[done, 0], pairs - done)
                if not self.state.intake.filled:
                    hops.append(self._heard())
        finally:
            self.busy = False
        return hops

    cdef list _heard(self):
        cdef Tracker *tracker = &self.state.tracker
        cdef Track *track
        heard = []
        for track in tracker.heard[:tracker.count]:
            heard.append((
                track.id,
                (tracker_lag(tracker, track) - (tracker.lags - 1) / 2.0) * self.lag_s,
                tracker_confidence(tracker, track),
                self.least_age_s + track.age * self.hop_s,
            ))
        return heard

    def move(self, float turned, float speed):
        """The head has turned left by `turned` radians. `speed` is above zero while its motors may be heard."""
        if not isfinite(turned) or not isfinite(speed):
            raise ValueError("the turn and the speed must be finite")
        self.state.turned += turned
        self.state.speed = speed

    def interrupt(self):
        """Samples were lost just before the next."""
        intake_interrupt(&self.state.intake)

    def take_tally(self):
        """How many hops have passed since the last call, and how many had each fault."""
        cdef Tally tally = self.state.intake.tally
        self.state.intake.tally = Tally(0, 0, 0, 0, 0, 0)
        return tally

    @property
    def evidence(self):
        """For each lag, in the last hop that had any."""
        return [value for value in self.state.gcc_phat.evidence.by_lag[:self.state.tracker.lags]]

    def describe(self):
        """The last hop as the network saw it, for training. Bytes of floats: the hop's cues, then for each bin its
        cues, its gate, and its own, the noise's and its echo's phasors. The last is already the next hop's."""
        cdef GccPhat *g = &self.state.gcc_phat
        cdef const float *others[7]
        others[:] = [
            g.trust.gate, g.spectrum.re, g.spectrum.im, g.noise.re, g.noise.im, g.trust.echo_re, g.trust.echo_im
        ]
        cdef const float *values
        cdef int row
        rows = [(<const char *>g.trust.hop_cues)[:HOP_CUES * sizeof(float)]]
        for row in range(BIN_CUES + 7):
            values = <const float *>g.trust.cues[row] if row < BIN_CUES else others[row - BIN_CUES]
            rows.append((<const char *>values)[:g.spectrum.bins * sizeof(float)])
        return b"".join(rows)

    @property
    def last_id(self):
        return self.state.tracker.last_id
