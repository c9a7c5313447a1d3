/* The colour that a spot adds to its background. A burnt-out core is white whatever the light, so it is left out. */
#include "spot_parts.h"

enum { SAMPLES_ACROSS = 9, BURNT_OUT = 220 };

typedef struct {
    int a, b, c; /* Y, U and V, or B, G and R */
} sample;

INLINE sample sample_at(const spots_frame *frame, int x, int y)
{
    const uint8_t *at = address(frame, x, y);
    if (frame->format == SPOTS_BGR)
        return (sample){at[0], at[1], at[2]};
    const uint8_t *pair = address(frame, x & ~1, y);
    return (sample){at[0], pair[1], pair[3]};
}

INLINE void add(sample *sum, sample one) { sum->a += one.a, sum->b += one.b, sum->c += one.c; }

void spots_colour(spots_frame own, box around, spots_spot *spot)
{
    const spots_frame *frame = &own;
    spot->red = spot->green = spot->blue = 1;
    if (frame->format == SPOTS_GREY)
        return;
    const int left = most(around.left, 0), right = least(around.right, frame->width - 1);
    const int top = most(around.top, 0), bottom = least(around.bottom, frame->height - 1);
    const int step_x = 1 + (right - left - 2) / (SAMPLES_ACROSS + 1), step_y = 1 + (bottom - top - 2) / (SAMPLES_ACROSS + 1);
    sample inside = {0}, outside = {0};
    int n_inside = 0, n_outside = 0;
    for (int x = left; x <= right; x += step_x, n_outside += 2)
        add(&outside, sample_at(frame, x, top)), add(&outside, sample_at(frame, x, bottom));
    for (int y = top; y <= bottom; y += step_y, n_outside += 2)
        add(&outside, sample_at(frame, left, y)), add(&outside, sample_at(frame, right, y));

    const int lit = spot->background + spot->contrast / 6;
    for (int y = top + 2; y <= bottom - 2; y += step_y)
        for (int x = left + 2; x <= right - 2; x += step_x) {
            if (brightness(frame, x, y) < lit)
                continue;
            sample one = sample_at(frame, x, y);
            if ((frame->format == SPOTS_BGR ? least(one.a, least(one.b, one.c)) : one.a) < BURNT_OUT)
                add(&inside, one), n_inside++;
        }
    if (!n_inside)
        return;

    const float share = (float)n_inside / n_outside;
    const float a = inside.a - share * outside.a, b = inside.b - share * outside.b, c = inside.c - share * outside.c;
    if (frame->format == SPOTS_BGR)
        spot->blue = a, spot->green = b, spot->red = c;
    else /* BT.601 */
        spot->red = a + 1.371f * c, spot->green = a - 0.336f * b - 0.698f * c, spot->blue = a + 1.732f * b;
}
