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
 * follow from the two lags before (Chebyshev's recurrence), which is quicker than reading them from a table. */
INLINE void correlate(GccPhat *self) {
    enum { AT_ONCE = 4 }; /* lags on each side, for each pass over the bins */
    Layout n = self->layout;
    float *restrict even = self->data, *restrict odd = even + MAX_BINS; /* the FFT has finished with its arrays */
    float *restrict even_before = self->spare, *restrict odd_before = even_before + MAX_BINS;
    FOR_LANES(k, lane, n.bins) {
        even_before[k] = even[k] = self->trust.vote_re[k] * self->first_cos[k];
        odd_before[k] = -(odd[k] = self->trust.vote_im[k] * self->first_sin[k]);
    }
    for (int first = 0; first < n.possible; first += AT_ONCE) {
        float evens[AT_ONCE][LANES] = {{0}}, odds[AT_ONCE][LANES] = {{0}};
        FOR_LANES(k, lane, n.bins) {
            float e = even[k], o = odd[k], e_before = even_before[k], o_before = odd_before[k];
            for (int lag = 0; lag < AT_ONCE; lag++) {
                evens[lag][lane] += e, odds[lag][lane] += o;
                float e_next = self->stride[k] * e - e_before, o_next = self->stride[k] * o - o_before;
                e_before = e, o_before = o, e = e_next, o = o_next;
            }
            even[k] = e, odd[k] = o, even_before[k] = e_before, odd_before[k] = o_before;
        }
        for (int lag = 0; lag < AT_ONCE && first + lag < n.possible; lag++) {
            float *later = self->sums + (n.possible + first + lag) * LANES;
            float *earlier = self->sums + (n.possible - 1 - first - lag) * LANES;
            FOR_LANES(i, lane, LANES) {
                later[i] = evens[lag][i] + odds[lag][i];
                earlier[i] = evens[lag][i] - odds[lag][i];
            }
        }
    }
}

/* Adds up each lag's lanes, and returns the most votes that any has. */
INLINE float count_votes(GccPhat *self, float scale) {
    Layout n = self->layout;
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
    correlate(self);
    float most = count_votes(self, self->layout.even ? 1 / sqrtf(self->trust.energy + 1) : 1);
    self->evidence.accord = most / (self->trust.turnout + FAINTEST);
    return &self->evidence;
}
