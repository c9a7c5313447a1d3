/* A complex FFT on separate real and imaginary arrays, in plain loops that the compiler vectorises. */
#ifndef AVHEADD_FFT_H
#define AVHEADD_FFT_H

enum { FFT_MIN = 64, FFT_MAX = 4096 };

/* Floats that `twiddles` must hold. */
#define FFT_TWIDDLES(size) (4 * (size))

/* `size` is a power of two from FFT_MIN to FFT_MAX. */
void fft_plan(int size, float *twiddles);

/* `data` and `spare` each hold `size` real parts, then `size` imaginary parts. Both are overwritten.
 * Returns the one that holds the spectrum. */
float *fft_forward(int size, const float *twiddles, float *data, float *spare);

#endif
