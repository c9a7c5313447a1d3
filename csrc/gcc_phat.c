#include "gcc_phat.h"

#include <math.h>
#include <string.h>

void gcc_phat_start(GccPhat *self, Layout n, const float *emphasis) {
    self->layout = n, self->spectrum.bins = n.bins;
    memcpy(self->spectrum.emphasis, emphasis, n.bins * sizeof *emphasis);
    for (int i = 0; i < n.window; i++) {
        double x = (i + 0.5) / n.window;
        self->taper[i] = (float)pow(sin(M_PI / 2 * fmin(x / n.summit, (1 - x) / (1 - n.summit))), 2);
    }
    trust_start(&self->trust, n.bins, n.bin_hz, 2 * M_PI / n.size * n.lag_step * n.reach);
    fft_plan(n.size, self->twiddles);
    for (int k = 0; k < n.bins; k++) {
        double turn = 2 * M_PI * (k + 1) / n.size * n.lag_step;
        self->first_cos[k] = (float)cos(turn / 2), self->first_sin[k] = (float)sin(turn / 2);
        self->stride[k] = (float)(2 * cos(turn));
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
    Spectrum *heard = &self->spectrum;
    FOR_LANES(k, lane, n.bins + 1) { /* the last bin needs a neighbour */
        int up = k + 1, down = n.size - 1 - k;
        float left_re = re[up] + re[down], left_im = im[up] - im[down];
        float right_re = im[up] + im[down], right_im = re[down] - re[up];
        float power = left_re * left_re + left_im * left_im + right_re * right_re + right_im * right_im + FAINTEST;
        float inverse = 2 / power; /* first, or the square of a loud bin's product overflows */
        float cross_re = (left_re * right_re + left_im * right_im) * inverse;
        float cross_im = (left_im * right_re - left_re * right_im) * inverse;
        heard->power.at[k] = power;
        heard->balance[k] = cross_re * cross_re + cross_im * cross_im;
        inverse = 1 / sqrtf(heard->balance[k] + 1e-8f);
        heard->re[k] = cross_re * inverse;
        heard->im[k] = cross_im * inverse;
    }
}

/* The inverse transform, at the possible delays alone. Cosines are even and sines odd, so each serves two lags. Both
 * follow from the two lags before (Chebyshev's recurrence), which is quicker than reading them from a table.
 * Returns the most votes that any delay has. */
INLINE float correlate(GccPhat *self, float scale) {
    enum { ABREAST = 4 };
    Layout n = self->layout;
    Lanes *sums = (Lanes *)self->sums, *middle = sums + n.possible;
    memset(sums, 0, 2 * n.possible * sizeof *sums);
    for (int first = 0; first < n.bins; first += ABREAST * LANES) {
        Lanes even[ABREAST], odd[ABREAST], even_before[ABREAST], odd_before[ABREAST];
        const Lanes *stride = vector(self->stride + first);
        for (int j = 0, k = first; j < ABREAST; j++, k += LANES) {
            even_before[j] = even[j] = *vector(self->trust.vote_re + k) * *vector(self->first_cos + k);
            odd_before[j] = -(odd[j] = *vector(self->trust.vote_im + k) * *vector(self->first_sin + k));
        }
        for (int lag = 0; lag < n.possible; lag++) {
            Lanes evens = (even[0] + even[1]) + (even[2] + even[3]), odds = (odd[0] + odd[1]) + (odd[2] + odd[3]);
            middle[lag] += evens + odds, middle[-1 - lag] += evens - odds;
            for (int j = 0; j < ABREAST; j++) {
                Lanes next_even = stride[j] * even[j] - even_before[j], next_odd = stride[j] * odd[j] - odd_before[j];
                even_before[j] = even[j], odd_before[j] = odd[j], even[j] = next_even, odd[j] = next_odd;
            }
        }
    }
    float *lanes = self->sums;
    for (int count = n.possible * LANES; count >= 2 * n.possible; count /= 2)
        FOR_LANES(i, lane, count) lanes[i] = lanes[2 * i] + lanes[2 * i + 1];
    /* What every delay gets alike, as from one low bin, speaks for none. */
    float *by_lag = self->evidence.by_lag + n.lags / 2 - n.possible, shares[LANES] = {0};
    int most = 0; /* positive floats sort like their bits */
    FOR_LANES(i, lane, 2 * n.possible) {
        float votes = (i < 2 * n.possible ? 1.0f : 0.0f) * lanes[i];
        shares[lane] += votes;
        most = bits_of(votes) > most ? bits_of(votes) : most;
    }
    float mean = total(shares) / (float)(2 * n.possible);
    FOR_LANES(i, lane, 2 * n.possible) by_lag[i] = (i < 2 * n.possible ? scale : 0) * (lanes[i] - mean);
    return float_of(most);
}

KERNEL const Evidence *gcc_phat_analyse(GccPhat *self, const float *history, float speed) {
    transform(self, history);
    noise_follow(&self->noise, &self->spectrum, speed);
    trust_weigh(&self->trust, &self->spectrum, &self->noise, speed > 0);
    if (self->noise.room.hops <= LEARNING_HOPS || self->trust.energy == 0) return NULL;
    self->evidence.voice = self->trust.voice;
    self->evidence.motors = self->noise.could_be_motors;
    float most = correlate(self, self->layout.even ? 1 / sqrtf(self->trust.energy + 1) : 1);
    self->evidence.accord = most / (self->trust.turnout + FAINTEST);
    return &self->evidence;
}
