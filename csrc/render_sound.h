/* Sound from a moving source to two moving microphones, along each of its paths. */
#ifndef AVHEADD_RENDER_SOUND_H
#define AVHEADD_RENDER_SOUND_H

enum { SINC_TAPS = 16, SINC_PHASES = 512, SOUND_CHUNK = 16 };

/* A mirror image of the source: at sign * position + shift. */
typedef struct { double sign[3], shift[3], gain; } SoundImage;

/* Where everything is at one instant. Velocity is in metres a sample. */
typedef struct { double source[3], velocity[3], ears[2][3]; } SoundLayout;

typedef struct {
    const float *sinc; /* [SINC_PHASES][SINC_TAPS] */
    const SoundImage *images;
    long n_images;
    double samples_per_metre, right_delay;
    int solid;
} SoundRoom;

/* Adds to out[4][n]: the left and right ear, then what a solid head adds to the treble of each. The block's first
 * sample is heard as dry[now] is emitted; layouts[0] holds then, and layouts[1] n samples later. */
void render_sound(const SoundRoom *room, const SoundLayout layouts[2], const float *dry, long n_dry, long now,
                  float *out, long n);

/* out[ear] += the treble of out[2 + ear]. `state` carries the filters from block to block. */
void render_shadow(float *out, long n, float smoothing, float state[2]);

#endif
