#include "gcc_phat.h"

#include <math.h>
#include <string.h>

enum { LEARNING_HOPS = 6, SPAN_HOPS = 100, MOTORS_KNOWN_HOPS = 12 };
static const float FAINTEST = 1e-16f;   /* of a bin's power: keeps divisions and decays clear of denormals */
static const float FLOOR_CEILING = 4;   /* times a bin's smoothed power, so that the floor drops in any gap */
static const float OVER_LOWEST = 2;     /* a noise's mean power is some three times its least */
static const float MOTOR_MARGIN = 1.5f; /* motors are less steady than a room */
static const float OVER_MOTORS = 10;    /* times their whole power, for a sound that can't be theirs */
static const float CAUTION_KEEP = 0.985f;
static const float HASTE = 4; /* how much faster noise is learnt round a turn */

INLINE float *power_of(GccPhat *self) { return self->bordered_power + LANES; }
INLINE float haste(const GccPhat *self) { return 1 + (HASTE - 1) * self->caution; }

void gcc_phat_start(GccPhat *self, Layout n, Weighting weighting, const float *emphasis, float *steering) {
    self->layout = n, self->weighting = weighting, self->steering = steering;
    for (int i = 0; i < n.window; i++) {
        double x = (i + 0.5) / n.window;
        self->taper[i] = (float)pow(sin(M_PI / 2 * fmin(x / n.summit, (1 - x) / (1 - n.summit))), 2);
    }
    for (int k = 0; k < n.bins; k++) {
        double widest_phase = 2 * M_PI * (k + 1) / n.size * n.lag_step * n.reach;
        self->coherence[k] = (float)(sin(widest_phase) / widest_phase);
        self->emphasis_sum += self->emphasis[k] = emphasis[k];
    }
    fft_plan(n.size, self->twiddles);
    for (int first = 0; first < n.lags / 2; first += LANES)
        for (int bin = 1; bin <= n.bins; bin++, steering += 2 * LANES)
            for (int i = 0; i < LANES; i++) {
                double phase = 2 * M_PI * bin / n.size * (first + i + 0.5) * n.lag_step;
                steering[i] = (float)cos(phase);
                steering[LANES + i] = (float)sin(phase);
            }
}

/* One complex FFT carries both channels: left as the real part and right as the imaginary. */
INLINE void transform(GccPhat *self, const float *history) {
    Layout n = self->layout;
    for (int channel = 0; channel < 2; channel++) {
        const float *restrict samples = history + channel * n.window;
        float *restrict data = self->data + channel * n.size;
        for (int i = 0; i < n.window; i++) data[i] = samples[i] * self->taper[i];
        memset(data + n.window, 0, (n.size - n.window) * sizeof *data);
    }
    const float *re = fft_forward(n.size, self->twiddles, self->data, self->spare), *im = re + n.size;
    float *power = power_of(self);
    FOR_LANES(k, lane, n.bins + 1) { /* the last bin needs a neighbour */
        int up = k + 1, down = n.size - 1 - k;
        float left_re = re[up] + re[down], left_im = im[up] - im[down];
        float right_re = im[up] + im[down], right_im = re[down] - re[up];
        power[k] = left_re * left_re + left_im * left_im + right_re * right_re + right_im * right_im + FAINTEST;
        float inverse = 1 / power[k]; /* first, or the square of a loud bin's product overflows */
        float cross_re = (left_re * right_re + left_im * right_im) * inverse;
        float cross_im = (left_im * right_re - left_re * right_im) * inverse;
        inverse = 1 / sqrtf(cross_re * cross_re + cross_im * cross_im + 1e-8f);
        self->phasor_re[k] = cross_re * inverse;
        self->phasor_im[k] = cross_im * inverse;
    }
}

/* The floor follows a bin while that stays near it. It stays above the bin's least power over two spans, so a
 * noise that starts and stays is learnt however loud it is. */
INLINE void follow_noise(GccPhat *self, Floor *floor, float speedup) {
    Weighting w = self->weighting;
    const float *power = power_of(self);
    float share = 1.0f / (float)++floor->hops;
    float smoothing = larger(w.smoothing, share), rate = larger(w.noise_rate * speedup, share);
    float gate = floor->hops <= LEARNING_HOPS ? INFINITY : w.noise_gate;
    if (floor->hops % SPAN_HOPS == 1) FOR_LANES(k, lane, self->layout.bins) {
        floor->lowest_before[k] = floor->hops > 1 ? floor->lowest[k] : 0;
        floor->lowest[k] = INFINITY;
    }
    FOR_LANES(k, lane, self->layout.bins) {
        float smooth = floor->smooth[k] += smoothing * (power[k] - floor->smooth[k]), level = floor->level[k];
        floor->lowest[k] = smaller(floor->lowest[k], smooth);
        level += (smooth > gate * level ? 0 : rate) * (smooth - level);
        level = smaller(level, FLOOR_CEILING * smooth);
        floor->level[k] = larger(level, OVER_LOWEST * smaller(floor->lowest[k], floor->lowest_before[k]));
    }
}

/* Real noise swells and fades by a decibel or two, faster than the floor follows. A voice lifts few bins, so with
 * each bin's say capped, it hardly counts. */
INLINE void follow_swell(GccPhat *self) {
    Weighting w = self->weighting;
    float sums[LANES] = {0};
    FOR_LANES(k, lane, self->layout.bins)
        sums[lane] += self->emphasis[k] * smaller(power_of(self)[k] / (self->room.level[k] + FAINTEST), w.swell_cap);
    self->swell += w.swell_rate * (larger(total(sums) / self->emphasis_sum - 1, -0.2f) - self->swell);
}

/* The motors' noise is learnt near their top speed, and afresh when they first go much faster. */
INLINE void follow_motors(GccPhat *self, float speed) {
    if (speed > 1.5f * self->top_speed) self->top_speed = speed, self->motors.hops = 0;
    if (speed > 0.7f * self->top_speed) follow_noise(self, &self->motors, HASTE);
    float heard[LANES] = {0}, expected[LANES] = {0};
    FOR_LANES(k, lane, self->layout.bins) {
        heard[lane] += self->emphasis[k] * power_of(self)[k];
        expected[lane] += self->emphasis[k] * self->motors.level[k];
    }
    self->evidence.motors = self->motors.hops < MOTORS_KNOWN_HOPS || total(heard) < OVER_MOTORS * total(expected);
}

/* A bin counts as far as it stands above the steady noise and the echoes of what came before, and again if it is an
 * attack, which no echo has reached yet. Its phasor is then relieved of the pull of the noise, and of reverberation's
 * pull toward the middle. Returns the sum of the weights' squares. */
INLINE float weigh(GccPhat *self, bool moving) {
    Weighting w = self->weighting;
    const float *power = power_of(self);
    float share = 1.0f / (float)(self->room.hops + 1), learning = larger(w.noise_rate * haste(self), share);
    float room = 1 + w.unsure * share + self->caution + w.swell_gain * self->swell, motors = moving ? MOTOR_MARGIN : 0;
    float over_echo = moving ? w.over_echo_turning : w.over_echo, squares[LANES] = {0};
    FOR_LANES(k, lane, self->layout.bins) {
        float around = power[k] + w.neighbours * (power[k - 1] + power[k + 1] - 2 * power[k]), inverse = 1 / around;
        float noise = larger(room * self->room.level[k], motors * self->motors.level[k]);
        float echo = self->echo[k], past = self->past[k];
        float clear = larger(0, 1 - w.over_noise * noise * inverse);
        clear *= larger(0, 1 - over_echo * larger(0, echo - noise) * inverse);
        float attack = larger(0, 1 - w.over_attack * larger(past, noise) * inverse);
        float weight = self->emphasis[k] * (clear * (1 - w.curve + w.curve * clear) + w.attack * attack);
        self->weight[k] = weight;
        squares[lane] += weight * weight;
        self->past[k] += (echo > past ? w.past_rise : w.past_fall) * (echo - past);
        self->echo[k] += (around > echo ? w.echo_rise : w.echo_fall) * (around - echo);

        float re = self->phasor_re[k], im = self->phasor_im[k];
        float pull = w.cancel * smaller(self->room.level[k] * inverse, 0.5f);
        float rate = self->room.smooth[k] > w.noise_gate * self->room.level[k] ? 0 : learning;
        self->noise_re[k] += rate * (re - self->noise_re[k] + FAINTEST);
        self->noise_im[k] += rate * (im - self->noise_im[k] + FAINTEST);
        self->phasor_re[k] = weight * (re - pull * self->noise_re[k] - w.diffuse * self->coherence[k]);
        self->phasor_im[k] = weight * (im - pull * self->noise_im[k]);
    }
    return total(squares);
}

/* Speech fills a few low bins at a time; a knock fills them all. */
INLINE float likeness_to_speech(const GccPhat *self) {
    Weighting w = self->weighting;
    float all[LANES] = {0}, low[LANES] = {0};
    FOR_LANES(k, lane, self->layout.bins) {
        all[lane] += self->weight[k];
        low[lane] += k < self->layout.low_bins ? self->weight[k] : 0;
    }
    float sum = total(all);
    return 1 / (1 + expf(w.voice_busy * logf(sum + 1) - w.voice_low * total(low) / (sum + 0.1f) - w.voice_bias));
}

/* The inverse transform, of the bins that have weight and at the possible delays alone. Cosines are even and sines
 * odd, so each serves two lags. */
INLINE void correlate(GccPhat *self, float scale) {
    Layout n = self->layout;
    int count = 0;
#pragma GCC unroll 4
    for (int k = 0; k < n.bins; k++) {
        self->chosen[count] = k;
        count += self->weight[k] > 0;
    }
    float *middle = self->evidence.by_lag + n.lags / 2;
    for (int first = 0; first < n.lags / 2; first += LANES) {
        float even[LANES] = {0}, odd[LANES] = {0};
        for (int c = 0; c < count; c++) {
            int k = self->chosen[c];
            const float *row = self->steering + 2 * (first * n.bins + k * LANES);
            float re = self->phasor_re[k], im = self->phasor_im[k];
#pragma GCC unroll 1
            for (int i = 0; i < LANES; i++) {
                even[i] += re * row[i];
                odd[i] += im * row[LANES + i];
            }
        }
        for (int i = 0; i < LANES; i++) middle[first + i] = scale * (even[i] + odd[i]);
        for (int i = 0; i < LANES; i++) middle[-1 - first - i] = scale * (even[i] - odd[i]);
    }
}

/* A fan's bins rise above its floor now and then, and they all point one way. */
INLINE void remove_background(GccPhat *self, float energy) {
    Weighting w = self->weighting;
    float rate = energy < w.background_gate ? larger(w.background_rate, 1 / ++self->background_hops) : 0;
    FOR_LANES(i, lane, self->layout.lags) {
        self->background[i] += rate * (self->evidence.by_lag[i] - self->background[i]);
        self->evidence.by_lag[i] -= w.background * self->background[i];
    }
}

KERNEL const Evidence *gcc_phat_analyse(GccPhat *self, const float *history, float speed) {
    bool moving = speed > 0, learning = self->room.hops < LEARNING_HOPS;
    transform(self, history);
    self->evidence.motors = false;
    self->caution = moving ? 1 : self->caution * CAUTION_KEEP + FAINTEST;
    if (moving) {
        follow_motors(self, speed);
        self->background_hops = smaller(self->background_hops, LEARNING_HOPS);
    }
    if (!learning) follow_swell(self);
    float energy = weigh(self, moving);
    follow_noise(self, &self->room, haste(self));
    if (learning || energy == 0) return NULL;
    self->evidence.voice = likeness_to_speech(self);
    correlate(self, powf(energy + self->weighting.few_bins, -self->weighting.compression));
    remove_background(self, energy);
    return &self->evidence;
}
