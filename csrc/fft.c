/* Stockham's radix-4 FFT, which needs no bit reversal. Each pass writes runs of `stride` neighbours. The first two
 * have runs shorter than a vector, so they get a twiddle for each element and vectorise across the runs. */
#include "fft.h"

#include <math.h>
#include <string.h>

#include "simd.h"

enum { LANES = 16 };

typedef struct {
    float re[4], im[4];
} Quad;

/* Of the four inputs at i, `quarter` apart. `w` holds three cosines and sines, `apart` floats from one another. */
INLINE Quad butterfly(const float *x, int i, int quarter, const float *w, int apart) {
    const float *re = x + i, *im = x + 4 * quarter + i;
    float even_re = re[0] + re[2 * quarter], even_im = im[0] + im[2 * quarter];
    float odd_re = re[quarter] + re[3 * quarter], odd_im = im[quarter] + im[3 * quarter];
    float near_re = re[0] - re[2 * quarter], near_im = im[0] - im[2 * quarter];
    float far_re = im[quarter] - im[3 * quarter], far_im = re[3 * quarter] - re[quarter];
    Quad y = {{even_re + odd_re, near_re + far_re, even_re - odd_re, near_re - far_re},
              {even_im + odd_im, near_im + far_im, even_im - odd_im, near_im - far_im}};
    for (int j = 1; j < 4; j++) {
        float cosine = w[(2 * j - 2) * apart], sine = w[(2 * j - 1) * apart], real = y.re[j];
        y.re[j] = real * cosine - y.im[j] * sine;
        y.im[j] = real * sine + y.im[j] * cosine;
    }
    return y;
}

INLINE void put(Quad quad, float *y, int size, int apart) {
    for (int j = 0; j < 4; j++) {
        y[j * apart] = quad.re[j];
        y[size + j * apart] = quad.im[j];
    }
}

INLINE void first_passes(int size, const float *restrict w, float *restrict x, float *restrict y) {
    int quarter = size / 4;
#pragma GCC ivdep
    for (int i = 0; i < quarter; i++) put(butterfly(x, i, quarter, w + i, quarter), y + 4 * i, size, 1);
    w += 6 * quarter;
#pragma GCC ivdep
    for (int i = 0; i < quarter; i++) put(butterfly(y, i, quarter, w + i, quarter), x + i, size, quarter);
    for (int part = 0; part < 2 * size; part += size)
        for (int i = 0; i < quarter; i += 4)
            for (int j = 0; j < 4; j++) memcpy(y + part + 4 * (i + j), x + part + j * quarter + i, 4 * sizeof *x);
}

INLINE void wide_pass(int size, int stride, const float *restrict w, const float *restrict x, float *restrict y) {
    for (int start = 0; start < size / 4; start += stride, w += 6)
        for (int block = start; block < start + stride; block += LANES)
#pragma GCC ivdep
#pragma GCC unroll 1
            for (int i = 0; i < LANES; i++)
                put(butterfly(x + block, i, size / 4, w, 1), y + 3 * start + block + i, size, stride);
}

INLINE void radix_two_pass(int size, float *x) {
    for (float *part = x; part < x + 2 * size; part += size)
#pragma GCC ivdep
        for (int i = 0; i < size / 2; i++) {
            float other = part[size / 2 + i];
            part[size / 2 + i] = part[i] - other;
            part[i] += other;
        }
}

KERNEL float *fft_forward(int size, const float *twiddles, float *data, float *spare) {
    first_passes(size, twiddles, data, spare);
    twiddles += 3 * size;
    float *from = spare, *to = data;
    int stride = LANES;
    for (; 4 * stride <= size; stride *= 4) {
        wide_pass(size, stride, twiddles, from, to);
        twiddles += 6 * (size / 4 / stride);
        float *written = to;
        to = from;
        from = written;
    }
    if (stride < size) radix_two_pass(size, from);
    return from;
}

void fft_plan(int size, float *twiddles) {
    for (int stride = 1; 4 * stride <= size; stride *= 4) {
        int narrow = stride < LANES, count = narrow ? size / 4 : size / 4 / stride;
        for (int i = 0; i < count; i++)
            for (int j = 1; j < 4; j++) {
                double angle = -2 * M_PI * j * (narrow ? i - i % stride : i * stride) / size;
                float *w = narrow ? twiddles + (2 * j - 2) * count + i : twiddles + 6 * i + 2 * j - 2;
                w[0] = (float)cos(angle);
                w[narrow ? count : 1] = (float)sin(angle);
            }
        twiddles += 6 * count;
    }
}
