/* Drawing on full-range YUYV frames. Pixel centres are at whole coordinates, and colours are RGB with 255 as white. */
#ifndef AVHEADD_RENDER_LIGHT_H
#define AVHEADD_RENDER_LIGHT_H

#include <stdint.h>

typedef struct { uint8_t *pixels; long width, height; } Canvas;

/* A light that moves from (x0, y0) to (x1, y1) during the exposure: a disc, blurred by the lens. */
typedef struct { double x0, y0, x1, y1, radius, blur, rgb[3]; } Glow;

/* Paints a convex quadrilateral with smooth edges. Its corners are homogeneous pixels: (x z, y z, z). */
void render_quad(const Canvas *canvas, const double corners[4][3], const double rgb[3]);

/* Adds the light. Each colour saturates alone, so a bright one has a white core in a coloured halo. */
void render_glow(const Canvas *canvas, const Glow *glow);

/* out = clean + grain, except where the sensor is saturated. */
void render_grain(const uint8_t *clean, const int8_t *grain, uint8_t *out, long n);

#endif
