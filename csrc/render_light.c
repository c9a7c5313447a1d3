#include "render_light.h"

#include <math.h>
#include <string.h>

#include "simd.h"

#define NEAR_PLANE 0.02
#define HALO_SHARE 0.015f /* of the peak, scattered by the lens */
#define HALO_WIDTH 3.0f   /* in blurs */
#define FAINTEST 0.4      /* grey levels worth drawing */

enum { MAX_CORNERS = 8, RUN = 16, MAX_SMEARS = 48 };

/* a x + b y + c is the distance inside the edge, in pixels. */
typedef struct { double a, b, c; } Edge;

INLINE float clamp(float value, float high) { return value < 0 ? 0 : value > high ? high : value; }

INLINE long clamp_index(double value, long high) { return value > 0 ? value < high ? (long)value : high : 0; }

INLINE void to_yuv(float r, float g, float b, float yuv[3])
{
    r = clamp(r, 255), g = clamp(g, 255), b = clamp(b, 255);
    yuv[0] = 0.299f * r + 0.587f * g + 0.114f * b;
    yuv[1] = clamp(128 + (b - yuv[0]) / 1.772f, 255);
    yuv[2] = clamp(128 + (r - yuv[0]) / 1.402f, 255);
}

/* The part in front of the camera, in pixels. Returns its number of corners. */
INLINE int project(const double corners[4][3], double points[MAX_CORNERS][2])
{
    int n = 0;
    for (int i = 0; i < 4; i++) {
        const double *p = corners[i], *q = corners[(i + 1) % 4];
        if (p[2] >= NEAR_PLANE)
            points[n][0] = p[0] / p[2], points[n][1] = p[1] / p[2], n++;
        if ((p[2] >= NEAR_PLANE) != (q[2] >= NEAR_PLANE)) {
            double share = (NEAR_PLANE - p[2]) / (q[2] - p[2]);
            for (int axis = 0; axis < 2; axis++)
                points[n][axis] = (p[axis] + share * (q[axis] - p[axis])) / NEAR_PLANE;
            n++;
        }
    }
    return n;
}

/* Returns the number of edges, or 0 for a polygon without area. */
INLINE int find_edges(double points[][2], int n, Edge edges[])
{
    double area = 0;
    int found = 0;
    for (int i = 0; i < n; i++)
        area += points[i][0] * points[(i + 1) % n][1] - points[i][1] * points[(i + 1) % n][0];
    for (int i = 0; i < n && fabs(area) > 1e-6; i++) {
        const double *p = points[i], *q = points[(i + 1) % n];
        double length = copysign(hypot(q[0] - p[0], q[1] - p[1]), area);
        if (fabs(length) > 1e-9) {
            double a = (p[1] - q[1]) / length, b = (q[0] - p[0]) / length;
            edges[found++] = (Edge){a, b, -a * p[0] - b * p[1]};
        }
    }
    return found;
}

/* The pairs of pixels in row y, from span[0] up to span[1], whose middles are `depth` or more inside every edge. */
INLINE void find_span(const Edge edges[], int n, long y, double depth, long pairs, long span[2])
{
    double low = -1, high = 2 * pairs;
    for (int i = 0; i < n; i++) {
        double lack = depth - edges[i].b * y - edges[i].c;
        if (fabs(edges[i].a) < 1e-12)
            high = lack > 0 ? -1 : high;
        else if (edges[i].a > 0)
            low = fmax(low, lack / edges[i].a);
        else
            high = fmin(high, lack / edges[i].a);
    }
    span[0] = clamp_index(ceil((low - 0.5) / 2), pairs);
    span[1] = clamp_index(floor((high - 0.5) / 2) + 1, pairs);
}

INLINE void blend_pair(uint8_t pair[4], const Edge edges[], int n, long x, long y, const float yuv[3])
{
    float cover[2] = {1, 1};
    for (int i = 0; i < n; i++)
        for (int side = 0; side < 2; side++)
            cover[side] *= clamp(0.5 + (edges[i].a * (x + side) + edges[i].b * y + edges[i].c) / 1.5, 1);
    for (int side = 0; side < 2; side++) {
        pair[2 * side] += lrintf(cover[side] * (yuv[0] - pair[2 * side]));
        pair[2 * side + 1] += lrintf((cover[0] + cover[1]) / 2 * (yuv[1 + side] - pair[2 * side + 1]));
    }
}

KERNEL void render_quad(const Canvas *canvas, const double corners[4][3], const double rgb[3])
{
    double points[MAX_CORNERS][2], top = INFINITY, bottom = -INFINITY;
    Edge edges[MAX_CORNERS];
    float yuv[3];
    int n_points = project(corners, points), n = find_edges(points, n_points, edges);
    for (int i = 0; i < n_points && n; i++)
        top = fmin(top, points[i][1]), bottom = fmax(bottom, points[i][1]);
    to_yuv(rgb[0], rgb[1], rgb[2], yuv);
    const uint8_t solid[4] = {lrintf(yuv[0]), lrintf(yuv[1]), lrintf(yuv[0]), lrintf(yuv[2])};
    for (long y = clamp_index(top - 1, canvas->height); y < clamp_index(bottom + 2, canvas->height); y++) {
        uint8_t *row = canvas->pixels + 2 * canvas->width * y;
        long touched[2], covered[2];
        find_span(edges, n, y, -1.25, canvas->width / 2, touched);
        find_span(edges, n, y, 1.25, canvas->width / 2, covered);
        if (covered[0] >= covered[1])
            covered[0] = covered[1] = touched[1];
        for (long pair = touched[0]; pair < covered[0]; pair++)
            blend_pair(row + 4 * pair, edges, n, 2 * pair, y, yuv);
        for (long pair = covered[0]; pair < covered[1]; pair++)
            memcpy(row + 4 * pair, solid, 4);
        for (long pair = covered[1]; pair < touched[1]; pair++)
            blend_pair(row + 4 * pair, edges, n, 2 * pair, y, yuv);
    }
}

/* The share of the peak that falls on a run of pixels: two Moffat profiles, averaged along the smear. */
INLINE void shine(const Glow *glow, int smears, long x, long y, float light[RUN])
{
    const float radius = glow->radius, sharpness = 1 / (glow->blur * glow->blur);
    memset(light, 0, RUN * sizeof(float));
    for (int smear = 0; smear < smears; smear++) {
        double share = (smear + 0.5) / smears;
        float dx = x - glow->x0 - share * (glow->x1 - glow->x0), dy = y - glow->y0 - share * (glow->y1 - glow->y0);
#pragma GCC unroll 1
        for (int i = 0; i < RUN; i++) {
            float beyond = clamp(sqrtf((dx + i) * (dx + i) + dy * dy) - radius, 1e6f), q = beyond * beyond * sharpness;
            float core = 1 / (1 + q / 16), halo = 1 / (1 + q / (6 * HALO_WIDTH * HALO_WIDTH));
            core *= core, core *= core;
            light[i] += (core * core + HALO_SHARE * halo * halo * halo) / smears;
        }
    }
}

INLINE void add_light(uint8_t pair[4], const float light[2], const double rgb[3])
{
    float u = pair[1] - 128.0f, v = pair[3] - 128.0f, yuv[2][3];
    for (int side = 0; side < 2; side++) {
        float y = pair[2 * side], sum[3] = {y + 1.402f * v, y - 0.344136f * u - 0.714136f * v, y + 1.772f * u};
        for (int colour = 0; colour < 3; colour++)
            sum[colour] += light[side] * (float)rgb[colour];
        to_yuv(sum[0], sum[1], sum[2], yuv[side]);
    }
    for (int side = 0; side < 2; side++) {
        pair[2 * side] = yuv[side][0] + 0.5f;
        pair[2 * side + 1] = (yuv[0][1 + side] + yuv[1][1 + side]) / 2 + 0.5f;
    }
}

KERNEL void render_glow(const Canvas *canvas, const Glow *glow)
{
    double peak = fmax(glow->rgb[0], fmax(glow->rgb[1], glow->rgb[2]));
    double halo = HALO_WIDTH * sqrt(6 * fmax(0, cbrt(peak * HALO_SHARE / FAINTEST) - 1));
    double reach = glow->radius + glow->blur * fmax(5, halo);
    double smear = hypot(glow->x1 - glow->x0, glow->y1 - glow->y0);
    int smears = 1 + clamp_index(1.5 * smear / (glow->blur + glow->radius / 4), MAX_SMEARS);
    long left = clamp_index(fmin(glow->x0, glow->x1) - reach, canvas->width) & ~1L;
    long right = clamp_index(fmax(glow->x0, glow->x1) + reach + 2, canvas->width) & ~1L;
    long bottom = clamp_index(fmax(glow->y0, glow->y1) + reach + 1, canvas->height);
    for (long y = clamp_index(fmin(glow->y0, glow->y1) - reach, canvas->height); y < bottom; y++) {
        for (long x = left; x < right; x += RUN) {
            float light[RUN];
            shine(glow, smears, x, y, light);
            for (long i = 0; i < RUN && x + i < right; i += 2)
                if (light[i] * peak > FAINTEST / 2)
                    add_light(canvas->pixels + 2 * (canvas->width * y + x + i), light + i, glow->rgb);
        }
    }
}

KERNEL void render_grain(const uint8_t *restrict clean, const int8_t *restrict grain, uint8_t *restrict out, long n)
{
    for (long i = 0; i < n; i++) {
        int16_t value = clean[i] + (clean[i] == 255 ? 0 : grain[i]);
        value = value < 0 ? 0 : value;
        out[i] = value > 255 ? 255 : value;
    }
}
