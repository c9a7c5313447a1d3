#include "gcc_phat.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "fft.h"
#include "simd.h"

enum { LANES = 16, LEARNING_HOPS = 6, MAX_DISTRUST = 60 };
static const float LOUDEST = 1e10f;     /* of a sample, where full scale is 1 */
static const float FAINTEST = 1e-16f;   /* of a bin's power: keeps divisions and decays clear of denormals */
static const float FULL_SCALE = 0.99f;
static const float DEAD_RATIO = 1e-3f;  /* of one channel's power to the other's */
static const float TWIN_RESIDUE = 2e-6f; /* of a channel's power, that the other doesn't explain */

INLINE float larger(float a, float b) { return a > b ? a : b; }
INLINE float smaller(float a, float b) { return a < b ? a : b; }
INLINE int whole_vectors(int count) { return (count + LANES - 1) / LANES * LANES; }

INLINE float total(const float *lanes) {
    float quarter[4];
    for (int i = 0; i < 4; i++) quarter[i] = (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12]);
    return (quarter[0] + quarter[2]) + (quarter[1] + quarter[3]);
}

/* Points the arrays into `memory`, and returns how many floats they take. Each has a spare vector before it. */
static size_t lay_out(GccPhat *self, float *memory) {
    Layout n = self->layout;
    size_t used = 0;
#define TAKE(count) (used += LANES + whole_vectors(count), memory ? memory + used - whole_vectors(count) : NULL)
    self->history = TAKE(2 * n.window);
    self->taper = TAKE(n.window);
    self->twiddles = TAKE(FFT_TWIDDLES(n.size));
    self->data = TAKE(2 * n.size);
    self->spare = TAKE(2 * n.size);
    float **per_bin[] = {&self->emphasis, &self->power,         &self->smooth, &self->echo,      &self->noise,
                         &self->lowest,   &self->lowest_before, &self->weight, &self->phasor_re, &self->phasor_im};
    for (size_t i = 0; i < sizeof per_bin / sizeof *per_bin; i++) *per_bin[i] = TAKE(n.bins + 1);
    self->chosen = (int *)TAKE(n.bins + 1);
    self->steering = TAKE(n.bins * n.lags);
    self->evidence = TAKE(n.lags);
#undef TAKE
    return used;
}

static void fill_steering(GccPhat *self) {
    Layout n = self->layout;
    float *row = self->steering;
    for (int block = 0; block < n.lags / 2; block += LAG_BLOCK)
        for (int bin = 1; bin <= n.bins; bin++, row += 2 * LAG_BLOCK)
            for (int i = 0; i < LAG_BLOCK; i++) {
                double phase = 2 * M_PI * bin / n.size * (block + i + 0.5) * n.lag_step;
                row[i] = (float)cos(phase);
                row[LAG_BLOCK + i] = (float)sin(phase);
            }
}

GccPhat *gcc_phat_new(Layout layout, Weighting weighting, const float *emphasis) {
    GccPhat plan = {.layout = layout, .weighting = weighting};
    size_t vector = LANES * sizeof(float), header = (sizeof plan / vector + 1) * vector;
    size_t bytes = header + lay_out(&plan, NULL) * sizeof(float);
    GccPhat *self = aligned_alloc(vector, bytes);
    if (!self) return NULL;
    memset(self, 0, bytes);
    *self = plan;
    lay_out(self, (float *)((char *)self + header));
    for (int i = 0; i < layout.window; i++) self->taper[i] = (float)pow(sin(M_PI * (i + 0.5) / layout.window), 2);
    memcpy(self->emphasis, emphasis, layout.bins * sizeof *emphasis);
    fft_plan(layout.size, self->twiddles);
    fill_steering(self);
    gcc_phat_interrupt(self);
    return self;
}

void gcc_phat_interrupt(GccPhat *self) {
    self->unsettled = (self->layout.window + self->filled - 1) / self->layout.hop;
}

KERNEL bool gcc_phat_accepts(const float *samples, long count) {
    int refused = 0;
    for (long i = 0; i < count; i++) refused |= !(fabsf(samples[i]) <= LOUDEST);
    return !refused;
}

KERNEL int gcc_phat_feed(GccPhat *self, const float *restrict samples, long pairs) {
    Layout n = self->layout;
    int count = pairs < n.hop - self->filled ? (int)pairs : n.hop - self->filled;
    float *restrict left = self->history + n.window - n.hop + self->filled, *restrict right = left + n.window;
    for (int i = 0; i < count; i++) {
        left[i] = samples[2 * i];
        right[i] = samples[2 * i + 1];
    }
    self->filled += count;
    return count;
}

/* Tallies the newest hop, and returns false if its channels can't give a delay. It works on the steps from one
 * sample to the next, so that a channel stuck at any level is dead. */
INLINE bool check_channels(GccPhat *self) {
    Layout n = self->layout;
    int count = n.hop / LANES * LANES, clipped = 0;
    const float *left = self->history + n.window - count, *right = left + n.window;
    float lefts[LANES] = {0}, rights[LANES] = {0}, products[LANES] = {0};
    for (int block = 0; block < count; block += LANES)
#pragma GCC unroll 1
        for (int i = 0; i < LANES; i++) {
            float l = left[block + i] - left[block + i - 1], r = right[block + i] - right[block + i - 1];
            lefts[i] += l * l;
            rights[i] += r * r;
            products[i] += l * r;
        }
    for (int i = 0; i < count; i++) clipped += larger(fabsf(left[i]), fabsf(right[i])) >= FULL_SCALE;
    double l = total(lefts), r = total(rights), product = total(products);
    bool left_dead = l < DEAD_RATIO * r, right_dead = r < DEAD_RATIO * l;
    bool identical = product * product > (1 - TWIN_RESIDUE) * l * r && !left_dead && !right_dead;
    Tally *tally = &self->tally;
    tally->hops++;
    tally->silent += l + r == 0;
    tally->left_dead += left_dead;
    tally->right_dead += right_dead;
    tally->identical += identical;
    tally->clipped += clipped > 1;
    return !left_dead && !right_dead && !identical;
}

/* One complex FFT carries both channels: left as the real part and right as the imaginary. */
INLINE void transform(GccPhat *self) {
    Layout n = self->layout;
    for (int channel = 0; channel < 2; channel++) {
        const float *restrict samples = self->history + channel * n.window, *restrict taper = self->taper;
        float *restrict data = self->data + channel * n.size;
        for (int i = 0; i < n.window; i++) data[i] = samples[i] * taper[i];
        memset(data + n.window, 0, (n.size - n.window) * sizeof *data);
    }
    const float *re = fft_forward(n.size, self->twiddles, self->data, self->spare), *im = re + n.size;
    float *power = self->power, *phasor_re = self->phasor_re, *phasor_im = self->phasor_im;
#pragma GCC ivdep
    for (int k = 0; k < whole_vectors(n.bins + 1); k++) { /* the last bin needs a neighbour */
        int up = k + 1, down = n.size - 1 - k;
        float left_re = re[up] + re[down], left_im = im[up] - im[down];
        float right_re = im[up] + im[down], right_im = re[down] - re[up];
        float cross_re = left_re * right_re + left_im * right_im, cross_im = left_im * right_re - left_re * right_im;
        float left = left_re * left_re + left_im * left_im, right = right_re * right_re + right_im * right_im;
        power[k] = left + right + FAINTEST;
        float scale = 1 / power[k];
        cross_re *= scale;
        cross_im *= scale;
        scale = 1 / sqrtf(cross_re * cross_re + cross_im * cross_im + 1e-8f);
        phasor_re[k] = cross_re * scale;
        phasor_im[k] = cross_im * scale;
    }
}

/* A bin counts as far as it stands above the steady noise and the echoes of what came before. */
INLINE void weigh(GccPhat *self) {
    Weighting w = self->weighting;
    const float *power = self->power, *noise = self->noise, *emphasis = self->emphasis;
    float *echo = self->echo, *weight = self->weight;
#pragma GCC ivdep
    for (int k = 0; k < whole_vectors(self->layout.bins); k++) {
        float around = power[k] + w.neighbours * (power[k - 1] + power[k + 1] - 2 * power[k]);
        float mask = w.over_noise * noise[k] + w.over_echo * echo[k];
        weight[k] = emphasis[k] * larger(0, 1 - mask / smaller(power[k], around));
        echo[k] += (around > echo[k] ? w.echo_rise : w.echo_fall) * (around - echo[k]);
    }
}

/* The floor follows a bin while that stays near it. It is never below the bin's least power over two spans, so a
 * noise that starts and stays is learnt however loud it is. */
INLINE void follow_noise(GccPhat *self) {
    Weighting w = self->weighting;
    int bins = whole_vectors(self->layout.bins);
    float *power = self->power, *smooth = self->smooth, *noise = self->noise;
    float *lowest = self->lowest, *before = self->lowest_before;
    float share = 1.0f / (float)++self->hops;
    float smoothing = larger(w.smoothing, share), rate = larger(w.noise_rate, share);
    float gate = self->hops <= LEARNING_HOPS ? INFINITY : w.noise_gate;
    if (self->hops % w.noise_memory == 1) {
        memcpy(before, lowest, bins * sizeof *lowest);
        for (int k = 0; k < bins; k++) lowest[k] = INFINITY;
    }
#pragma GCC ivdep
    for (int k = 0; k < bins; k++) {
        smooth[k] += smoothing * (power[k] - smooth[k]);
        lowest[k] = smaller(lowest[k], smooth[k]);
        float floor = noise[k] + (smooth[k] > gate * noise[k] ? 0 : rate) * (smooth[k] - noise[k]);
        noise[k] = larger(smaller(floor, 4 * smooth[k]), smaller(lowest[k], before[k]));
    }
}

/* Lists the bins that have weight, scales their phasors by it, and returns how many there are. */
INLINE int choose_bins(GccPhat *self, float *energy) {
    int count = 0, bins = whole_vectors(self->layout.bins), *chosen = self->chosen;
    float squares[LANES] = {0}, *weight = self->weight, *re = self->phasor_re, *im = self->phasor_im;
    for (int block = 0; block < bins; block += LANES)
#pragma GCC ivdep
#pragma GCC unroll 1
        for (int i = 0; i < LANES; i++) {
            float w = weight[block + i];
            squares[i] += w * w;
            re[block + i] *= w;
            im[block + i] *= w;
        }
    *energy = total(squares);
    if (*energy > 0)
        for (int k = 0; k < self->layout.bins; k++) {
            chosen[count] = k;
            count += weight[k] > 0;
        }
    return count;
}

/* The inverse transform at the possible delays alone. Cosines are even and sines odd, so each serves two lags. */
INLINE void correlate(GccPhat *self, int count, float scale) {
    Layout n = self->layout;
    float *middle = self->evidence + n.lags / 2;
    for (int block = 0; block < n.lags / 2; block += LAG_BLOCK) {
        float even[LAG_BLOCK] = {0}, odd[LAG_BLOCK] = {0};
        for (int c = 0; c < count; c++) {
            int k = self->chosen[c];
            const float *row = self->steering + 2 * (block * n.bins + k * LAG_BLOCK);
            float re = self->phasor_re[k], im = self->phasor_im[k];
#pragma GCC unroll 1
            for (int i = 0; i < LAG_BLOCK; i++) {
                even[i] += re * row[i];
                odd[i] += im * row[LAG_BLOCK + i];
            }
        }
        for (int i = 0; i < LAG_BLOCK; i++) middle[block + i] = scale * (even[i] + odd[i]);
        for (int i = 0; i < LAG_BLOCK; i++) middle[-1 - block - i] = scale * (even[i] - odd[i]);
    }
}

INLINE bool gather_evidence(GccPhat *self) {
    transform(self);
    if (self->hops < LEARNING_HOPS) {
        follow_noise(self);
        memcpy(self->echo, self->smooth, whole_vectors(self->layout.bins) * sizeof *self->echo);
        return false;
    }
    weigh(self);
    follow_noise(self);
    float energy;
    int count = choose_bins(self, &energy);
    if (count) correlate(self, count, 1 / sqrtf(energy + self->weighting.few_bins));
    return count;
}

KERNEL bool gcc_phat_analyse(GccPhat *self) {
    Layout n = self->layout;
    bool found = false;
    self->filled = 0;
    if (!check_channels(self))
        self->unsettled += self->unsettled < MAX_DISTRUST ? 2 : 0;
    else if (self->unsettled)
        self->unsettled--;
    else
        found = gather_evidence(self);
    memmove(self->history, self->history + n.hop, (2 * n.window - n.hop) * sizeof *self->history);
    return found;
}
