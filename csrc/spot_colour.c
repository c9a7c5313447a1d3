/* The colour that a spot adds to its background. A burnt-out core is white whatever the light, so it is left out. */
#include <math.h>

#include "spot_parts.h"

enum { SAMPLES_ACROSS = 10, BURNT_OUT = 220, NEUTRAL = 128 };

typedef struct {
    int a, b, c; /* Y, U and V, or B, G and R */
    int count;
} total;

/* Adds a pixel whose brightness is within the limits, unless it is burnt out. */
INLINE void add_between(total *sum, const spots_frame *frame, int x, int y, int low, int high)
{
    const uint8_t *at = address(frame, x, y), *pair = address(frame, x & ~1, y);
    const int bgr = frame->format == SPOTS_BGR, value = brightness_at(at, frame->format);
    const int b = bgr ? at[1] : pair[1], c = bgr ? at[2] : pair[3];
    if (value >= low && value <= high && (bgr ? least(at[0], least(b, c)) : value) < BURNT_OUT)
        sum->a += at[0], sum->b += b, sum->c += c, sum->count++;
}

INLINE void add_rim(total *sum, const spots_frame *frame, box area, pixel step, int low, int high)
{
    for (int x = area.left; x <= area.right; x += step.x)
        add_between(sum, frame, x, area.top, low, high), add_between(sum, frame, x, area.bottom, low, high);
    for (int y = area.top; y <= area.bottom; y += step.y)
        add_between(sum, frame, area.left, y, low, high), add_between(sum, frame, area.right, y, low, high);
}

typedef struct {
    float red, green, blue;
} colour;

/* BT.601, with chroma about zero. */
INLINE colour from_yuv(float y, float u, float v)
{
    return (colour){y + 1.371f * v, y - 0.336f * u - 0.698f * v, y + 1.732f * u};
}

INLINE colour mean_of(total sum, int format)
{
    const float share = 1.0f / sum.count, a = sum.a * share, b = sum.b * share, c = sum.c * share;
    return format == SPOTS_BGR ? (colour){c, b, a} : from_yuv(a, b - NEUTRAL, c - NEUTRAL);
}

/* Less its grey. */
INLINE colour hue_of(colour light)
{
    const float grey = (light.red + light.green + light.blue) / 3;
    return (colour){light.red - grey, light.green - grey, light.blue - grey};
}

INLINE float dot(colour a, colour b) { return a.red * b.red + a.green * b.green + a.blue * b.blue; }

INLINE int brightest_channel(const spots_frame *frame, int x, int y)
{
    const uint8_t *pair = address(frame, x & ~1, y);
    const colour light = from_yuv(brightness(frame, x, y), pair[1] - NEUTRAL, pair[3] - NEUTRAL);
    return least(most(light.red, most(light.green, light.blue)), UINT8_MAX);
}

void spots_colour(spots_frame own, box around, spots_spot *spot)
{
    const spots_frame *frame = &own;
    spot->red = spot->green = spot->blue = 1;
    spot->peak = spot->background + spot->contrast;
    if (frame->format == SPOTS_GREY)
        return;
    if (frame->format == SPOTS_YUYV)
        spot->peak = most(spot->peak, brightest_channel(frame, spot->x + 0.5f, spot->y + 0.5f));

    const box area = within(frame, around);
    const pixel step = {1 + (area.right - area.left - 2) / SAMPLES_ACROSS,
                        1 + (area.bottom - area.top - 2) / SAMPLES_ACROSS};
    const int lit = spot->background + spot->contrast / 6, dark = spot->background - spot->contrast / 6;
    total inside = {0}, outside = {0};
    add_rim(&outside, frame, area, step, dark, lit);
    if (!outside.count) /* the background is of several shades */
        add_rim(&outside, frame, area, step, 0, UINT8_MAX);
    for (int y = area.top + 2; y <= area.bottom - 2; y += step.y)
        for (int x = area.left + 2; x <= area.right - 2; x += step.x)
            add_between(&inside, frame, x, y, lit, UINT8_MAX);
    if (!inside.count || !outside.count)
        return;

    const colour seen = mean_of(inside, frame->format), behind = mean_of(outside, frame->format);
    /* Where a channel is clipped, less of the background's hue shows through. Taking all of it away would leave a white
     * light with the opposite hue. */
    const colour hue = hue_of(behind);
    const float through = dot(hue_of(seen), hue) / (dot(hue, hue) + 1);
    const float hidden = spot->peak < BURNT_OUT || fabsf(through) > 1 ? 0 : 1 - fabsf(through);
    spot->red = seen.red - behind.red + hidden * hue.red;
    spot->green = seen.green - behind.green + hidden * hue.green;
    spot->blue = seen.blue - behind.blue + hidden * hue.blue;
}
