/* The colour that a spot adds to its background. A burnt-out core is white whatever the light, so it is left out. */
#include "spot_parts.h"

enum { SAMPLES_ACROSS = 10, BURNT_OUT = 220 };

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

void spots_colour(spots_frame own, box around, spots_spot *spot)
{
    const spots_frame *frame = &own;
    spot->red = spot->green = spot->blue = 1;
    if (frame->format == SPOTS_GREY)
        return;
    const box area = within(frame, around);
    const pixel step = {1 + (area.right - area.left - 2) / SAMPLES_ACROSS, 1 + (area.bottom - area.top - 2) / SAMPLES_ACROSS};
    total inside = {0}, outside = {0};
    const int lit = spot->background + spot->contrast / 6, dark = spot->background - spot->contrast / 6;
    add_rim(&outside, frame, area, step, dark, lit);
    if (!outside.count) /* the background is of several shades */
        add_rim(&outside, frame, area, step, 0, UINT8_MAX);
    for (int y = area.top + 2; y <= area.bottom - 2; y += step.y)
        for (int x = area.left + 2; x <= area.right - 2; x += step.x)
            add_between(&inside, frame, x, y, lit, UINT8_MAX);
    if (!inside.count || !outside.count)
        return;

    const float share = (float)inside.count / outside.count;
    const float a = inside.a - share * outside.a, b = inside.b - share * outside.b, c = inside.c - share * outside.c;
    if (frame->format == SPOTS_BGR)
        spot->blue = a, spot->green = b, spot->red = c;
    else /* BT.601 */
        spot->red = a + 1.371f * c, spot->green = a - 0.336f * b - 0.698f * c, spot->blue = a + 1.732f * b;
}
