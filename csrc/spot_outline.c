/* From a peak to a spot's floor and bounds. Every level comes from the spot's own surroundings. */
#include <stdlib.h>

#include "spot_parts.h"

enum { FLAT = 6 }; /* a slope has ended when a step adds less than 1/FLAT to its fall */
enum { WHITE_MIN = 232, CORE_MIN = 5, CORED_MIN = 9, OFF_CENTRE_PX = 2, LIFTS_MAX = 2 };

/* The level at which the fall from the peak flattens, along `room` pixels that are `step` bytes apart. Strides
 * lengthen with the slope, so that noise can't end a long and gentle one. */
INLINE int floor_along(const uint8_t *peak, ptrdiff_t step, int room, int format, uint8_t noise_margin)
{
    const int top = brightness_at(peak, format);
    int floor = top, slope_start = 0, was_flat = 0;
    for (int distance = 1; distance <= room; distance += 1 + (distance - slope_start) / 2) {
        const int value = brightness_at(peak + distance * step, format), fall = top - floor;
        if (value > top + noise_margin)
            return floor;
        const int flat = fall >= margin_over(floor, noise_margin) && (floor - value) * FLAT < fall;
        /* One flat step may be a shelf, where one colour of the light is burnt out and the others have faded. */
        if (flat && (was_flat || (value - floor) * FLAT > fall))
            return least(floor, value);
        was_flat = flat;
        if (value >= top - 1)
            slope_start = distance - distance / 4;
        floor = value;
    }
    return floor;
}

/* How many pixels in a row after `from` reach the level. */
INLINE int run_along(const uint8_t *from, ptrdiff_t step, int room, int format, int level)
{
    int length = 0;
    while (length < room && brightness_at(from += step, format) >= level)
        length++;
    return length;
}

/* The first of `count` pixels that reaches the level, or -1. */
INLINE int first_along(const uint8_t *from, ptrdiff_t step, int count, int format, int level)
{
    for (int i = 0; i < count; i++, from += step)
        if (brightness_at(from, format) >= level)
            return i;
    return -1;
}

typedef struct {
    spots_frame frame;
    int level, extent;
    box bounds;
} growth;

/* Each stretches the bounds along the chord through a bright pixel, and returns the chord's middle. */
INLINE int stretch_across(growth *spot, int x, int y)
{
    const spots_frame *frame = &spot->frame;
    const uint8_t *at = address(frame, x, y);
    const int room = least(frame->width - 1 - x, spot->extent);
    const int left = x - run_along(at, -frame->format, least(x, spot->extent), frame->format, spot->level);
    const int right = x + run_along(at, frame->format, room, frame->format, spot->level);
    spot->bounds.left = least(spot->bounds.left, left), spot->bounds.right = most(spot->bounds.right, right);
    return (left + right) / 2;
}

INLINE int stretch_down(growth *spot, int x, int y)
{
    const spots_frame *frame = &spot->frame;
    const uint8_t *at = address(frame, x, y);
    const int room = least(frame->height - 1 - y, spot->extent);
    const int top = y - run_along(at, -frame->stride, least(y, spot->extent), frame->format, spot->level);
    const int bottom = y + run_along(at, frame->stride, room, frame->format, spot->level);
    spot->bounds.top = least(spot->bounds.top, top), spot->bounds.bottom = most(spot->bounds.bottom, bottom);
    return (top + bottom) / 2;
}

INLINE int fits(const growth *spot)
{
    return spot->bounds.right - spot->bounds.left < spot->extent &&
           spot->bounds.bottom - spot->bounds.top < spot->extent;
}

/* A bright pixel just outside the bounds, if there is one. */
INLINE int find_leak(const growth *spot, pixel *leak)
{
    const spots_frame *frame = &spot->frame;
    const box inner = spot->bounds, outer = within(frame, grown(inner, 1));
    for (int side = 0; side < 2; side++) {
        const int x = side ? outer.right : outer.left, y = side ? outer.bottom : outer.top;
        int i = -1;
        if (y < inner.top || y > inner.bottom)
            i = first_along(address(frame, outer.left, y), frame->format, outer.right - outer.left + 1, frame->format,
                            spot->level);
        if (i >= 0)
            return *leak = (pixel){outer.left + i, y}, 1;
        if (x < inner.left || x > inner.right)
            i = first_along(address(frame, x, inner.top), frame->stride, inner.bottom - inner.top + 1, frame->format,
                            spot->level);
        if (i >= 0)
            return *leak = (pixel){x, inner.top + i}, 1;
    }
    return 0;
}

/* The bounds of what is above halfway from `floor` to the peak. Three chords span a round spot at once. Any other shape
 * grows from its leaks, until it has none or is too large. */
INLINE int grow(spots_frame frame, pixel from, int floor, int extent, box *bounds)
{
    const int level = (brightness(&frame, from.x, from.y) + floor + 1) / 2;
    growth spot = {frame, level, extent, {from.x, from.y, from.x, from.y}};
    do {
        const int x = stretch_across(&spot, from.x, from.y);
        if (!fits(&spot))
            break;
        stretch_across(&spot, x, stretch_down(&spot, x, from.y));
    } while (fits(&spot) && find_leak(&spot, &from));
    *bounds = spot.bounds;
    return fits(&spot);
}

INLINE int concentric(box a, box b)
{
    return most(abs(a.left + a.right - b.left - b.right), abs(a.top + a.bottom - b.top - b.bottom)) < 2 * OFF_CENTRE_PX;
}

/* This floor lies lower in the noise than the cells' maxima do. */
INLINE int stands_clear(int peak, int floor, uint8_t noise_margin)
{
    return peak - floor >= margin_over(floor, noise_margin + noise_margin / 2);
}

/* Whether the middle of each side, one pixel in, reaches the level. */
INLINE int fills(const spots_frame *frame, box bounds, int level)
{
    const int x = (bounds.left + bounds.right) / 2, y = (bounds.top + bounds.bottom) / 2;
    const box inner = grown(bounds, -1);
    return least(least(brightness(frame, inner.left, y), brightness(frame, inner.right, y)),
                 least(brightness(frame, x, inner.top), brightness(frame, x, inner.bottom))) >= level;
}

INLINE int find_core(spots_frame frame, pixel peak, int extent, int bounded, uint8_t noise_margin, outline *found)
{
    const int floor = core_floor(found);
    if (found->peak < WHITE_MIN || !stands_clear(found->peak, floor, noise_margin))
        return 0;
    if (bounded && fills(&frame, found->bounds, (found->peak + floor) / 2))
        found->core = found->bounds;
    else if (!grow(frame, peak, floor, extent, &found->core))
        return 0;
    const int width = width_of(found->core), height = height_of(found->core);
    return least(width, height) >= CORE_MIN && 2 * most(width, height) <= 3 * least(width, height);
}

INLINE int trace(spots_frame frame, int format, pixel peak, int extent, uint8_t noise_margin, outline *found)
{
    frame.format = format; /* now a constant */
    const uint8_t *at = address(&frame, peak.x, peak.y);
    /* One side may run into a neighbour. */
    found->floor =
        second_highest(floor_along(at, -format, least(peak.x, extent), format, noise_margin),
                       floor_along(at, format, least(frame.width - 1 - peak.x, extent), format, noise_margin),
                       floor_along(at, -frame.stride, least(peak.y, extent), format, noise_margin),
                       floor_along(at, frame.stride, least(frame.height - 1 - peak.y, extent), format, noise_margin));
    found->peak = brightness_at(at, format);
    if (!stands_clear(found->peak, found->floor, noise_margin))
        return 0;
    int bounded = grow(frame, peak, found->floor, extent, &found->bounds);
    const int width = width_of(found->bounds), height = height_of(found->bounds);
    const int small = bounded && (most(width, height) < CORED_MIN || least(width, height) < CORE_MIN);
    found->has_core = !small && find_core(frame, peak, extent, bounded, noise_margin, found);
    if (!found->has_core)
        return bounded;
    /* Bounds that aren't centred on the core have spread over something pale, which is then the true floor. */
    for (int lift = 0; lift < LIFTS_MAX && !(bounded && concentric(found->bounds, found->core)); lift++) {
        found->floor = (found->peak + found->floor) / 2;
        bounded = grow(frame, peak, found->floor, extent, &found->bounds);
    }
    return bounded;
}

int spots_outline(const spots_frame *frame, pixel peak, int extent, uint8_t noise_margin, outline *found)
{
    if (frame->format == SPOTS_GREY)
        return trace(*frame, SPOTS_GREY, peak, extent, noise_margin, found);
    if (frame->format == SPOTS_YUYV)
        return trace(*frame, SPOTS_YUYV, peak, extent, noise_margin, found);
    return trace(*frame, SPOTS_BGR, peak, extent, noise_margin, found);
}
