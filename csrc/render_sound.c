#include "render_sound.h"

#include <math.h>

#include "simd.h"

#define NEAREST 0.05 /* metres; a source is no point at closer range */

typedef float Chunk __attribute__((vector_size(SOUND_CHUNK * sizeof(float)), aligned(4)));

typedef struct { double delay, gain, treble; } Path;

INLINE double distance(const double a[3], const double b[3])
{
    double x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
    return sqrt(x * x + y * y + z * z);
}

/* Lengthens a path that must creep round a ball, and gives the treble's gain by Brown and Duda's head shadow. */
INLINE double round_ball(const double from[3], const double ears[2][3], int ear, double *length)
{
    double centre[3], facing = 0;
    for (int i = 0; i < 3; i++) {
        centre[i] = (ears[0][i] + ears[1][i]) / 2;
        facing += (from[i] - centre[i]) * (ears[ear][i] - centre[i]);
    }
    double radius = distance(ears[ear], centre), reach = fmax(distance(from, centre), radius);
    double angle = acos(fmax(-1, fmin(1, facing / (reach * radius)))), hidden = angle - acos(radius / reach);
    if (hidden > 0)
        *length = sqrt(reach * reach - radius * radius) + radius * hidden;
    return 1.05 + 0.95 * cos(1.2 * angle);
}

INLINE Path trace(const SoundRoom *room, const SoundImage *image, const SoundLayout *layout, int ear)
{
    double from[3], length = 0;
    for (int pass = 0; pass < 3; pass++) { /* what arrives now left from where the source was a flight ago */
        double flight = length * room->samples_per_metre;
        for (int i = 0; i < 3; i++)
            from[i] = image->sign[i] * (layout->source[i] - flight * layout->velocity[i]) + image->shift[i];
        length = distance(from, layout->ears[ear]);
    }
    double treble = room->solid ? round_ball(from, layout->ears, ear, &length) - 1 : 0;
    double gain = image->gain / fmax(length, NEAREST);
    return (Path){length * room->samples_per_metre + ear * room->right_delay, gain, gain * treble};
}

/* The chunk of `dry` that starts at a fractional position. Beyond its ends there is silence. */
INLINE Chunk resample(const float *sinc, const float *dry, long n_dry, double position)
{
    Chunk sum = {0};
    if (!(position >= SINC_TAPS && position < n_dry - SINC_TAPS - SOUND_CHUNK))
        return sum;
    long steps = (long)(position * SINC_PHASES + 0.5);
    const float *taps = sinc + steps % SINC_PHASES * SINC_TAPS;
    const float *first = dry + steps / SINC_PHASES - (SINC_TAPS / 2 - 1);
    for (int tap = 0; tap < SINC_TAPS; tap++)
        sum += taps[tap] * *(const Chunk *)(first + tap);
    return sum;
}

KERNEL void render_sound(const SoundRoom *room, const SoundLayout layouts[2], const float *dry, long n_dry, long now,
                         float *out, long n)
{
    const Chunk ramp = (Chunk){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} / SOUND_CHUNK;
    for (long index = 0; index < 2 * room->n_images; index++) {
        int ear = index % 2;
        Path a = trace(room, room->images + index / 2, layouts, ear);
        Path b = trace(room, room->images + index / 2, layouts + 1, ear);
        double slope = (b.delay - a.delay) / n;
        for (long at = 0; at < n; at += SOUND_CHUNK) {
            double position = now + at - a.delay - slope * at;
            Chunk heard = resample(room->sinc, dry, n_dry, position);
            if (slope != 0) /* a chunk's delay changes by a small part of a sample, so a cross-fade follows it */
                heard += ramp * (resample(room->sinc, dry, n_dry, position - slope * SOUND_CHUNK) - heard);
            Chunk share = (ramp * SOUND_CHUNK + (float)at) / (float)n;
            Chunk *whole = (Chunk *)(out + ear * n + at), *treble = (Chunk *)(out + (2 + ear) * n + at);
            *whole += heard * ((float)a.gain + share * (float)(b.gain - a.gain));
            if (room->solid)
                *treble += heard * ((float)a.treble + share * (float)(b.treble - a.treble));
        }
    }
}

void render_shadow(float *out, long n, float smoothing, float state[2])
{
    for (int ear = 0; ear < 2; ear++) {
        for (long i = 0; i < n; i++) { /* a trapezoidal one-pole filter, whose treble keeps its phase */
            float sample = out[(2 + ear) * n + i], step = smoothing * (sample - state[ear]), bass = state[ear] + step;
            state[ear] = fabsf(bass + step) > 1e-20f ? bass + step : 0;
            out[ear * n + i] += sample - bass;
        }
    }
}
