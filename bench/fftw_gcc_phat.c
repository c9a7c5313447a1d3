/* Textbook GCC-PHAT on FFTW, as a peer for locator_speed.py. Never part of the product: FFTW is GPL. */
#include <complex.h>
#include <fftw3.h>
#include <math.h>

enum { MAX_SIZE = 4096 };

static int size, reach;
static _Alignas(64) float taper[MAX_SIZE], signals[2][MAX_SIZE], correlation[MAX_SIZE];
static _Alignas(64) float complex spectra[2][MAX_SIZE];
static fftwf_plan forward[2], inverse;

void prepare(int samples, int longest_delay) {
    size = samples, reach = longest_delay;
    for (int i = 0; i < size; i++) taper[i] = 0.5f - 0.5f * cosf(2 * (float)M_PI * i / size);
    for (int c = 0; c < 2; c++) forward[c] = fftwf_plan_dft_r2c_1d(size, signals[c], spectra[c], FFTW_MEASURE);
    inverse = fftwf_plan_dft_c2r_1d(size, spectra[0], correlation, FFTW_MEASURE);
}

static float at(int lag) { return correlation[lag & (size - 1)]; }

static float delay(const float *pairs) {
    for (int i = 0; i < size; i++)
        for (int c = 0; c < 2; c++) signals[c][i] = pairs[2 * i + c] * taper[i];
    for (int c = 0; c < 2; c++) fftwf_execute(forward[c]);
    for (int k = 0; k <= size / 2; k++) {
        float complex cross = spectra[1][k] * conjf(spectra[0][k]);
        spectra[0][k] = cross / sqrtf(crealf(cross) * crealf(cross) + cimagf(cross) * cimagf(cross) + 1e-30f);
    }
    fftwf_execute(inverse);
    int best = 0;
    for (int lag = -reach; lag <= reach; lag++)
        if (at(lag) > at(best)) best = lag;
    return best + 0.5f * (at(best - 1) - at(best + 1)) / (at(best - 1) - 2 * at(best) + at(best + 1));
}

/* The delay in samples of the last of `count` windows, `hop` apart. */
float run(const float *pairs, int hop, int count) {
    volatile float last = 0;
    for (int i = 0; i < count; i++) last = delay(pairs + 2 * i * hop);
    return last;
}
