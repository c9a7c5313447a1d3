/* From a seed to a spot's peak, floor and bounds. Every level comes from the spot's own surroundings. */
#include "spot_parts.h"

enum { SIDES = 4, CLIMB_STEPS = 16 };
enum { FLAT = 6 }; /* a slope has ended when a step adds less than 1/FLAT to its fall */

static const pixel OUTWARD[SIDES] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};

INLINE pixel brightest_in(const spots_frame *frame, box area, pixel best)
{
    /* The value above the place in one key, so that the search has no branch. */
    int key = brightness(frame, best.x, best.y) << 8 | 0xff;
    for (int y = area.top; y <= area.bottom; y++)
        for (int x = area.left; x <= area.right; x++)
            key = most(key, brightness(frame, x, y) << 8 | (y - area.top) << 4 | (x - area.left));
    return (key & 0xff) == 0xff ? best : (pixel){area.left + (key & 0xf), area.top + (key >> 4 & 0xf)};
}

pixel spots_brightest_in_cell(const spots_frame *frame, pixel corner)
{
    box cell = {corner.x, corner.y, least(corner.x + CELL, frame->width) - 1, least(corner.y + CELL, frame->height) - 1};
    return brightest_in(frame, cell, corner);
}

pixel spots_climb(const spots_frame *frame, pixel from)
{
    for (int step = 0; step < CLIMB_STEPS; step++) {
        box around = {most(from.x - 1, 0), most(from.y - 1, 0), least(from.x + 1, frame->width - 1),
                      least(from.y + 1, frame->height - 1)};
        pixel next = brightest_in(frame, around, from);
        if (next.x == from.x && next.y == from.y)
            break;
        from = next;
    }
    return from;
}

/* Pixels between `from` and the frame's edge. */
INLINE int room_toward(const spots_frame *frame, pixel from, pixel way)
{
    return way.x < 0 ? from.x : way.x > 0 ? frame->width - 1 - from.x : way.y < 0 ? from.y : frame->height - 1 - from.y;
}

/* The level at which the fall from the peak flattens. Steps lengthen, so that noise can't end a long, gentle slope. */
INLINE int floor_toward(const spots_frame *frame, pixel peak, pixel way, uint8_t noise_margin)
{
    const int top = brightness(frame, peak.x, peak.y), room = least(room_toward(frame, peak, way), EXTENT_MAX);
    int floor = top, slope_start = 0;
    for (int distance = 1; distance <= room; distance += 1 + (distance - slope_start) / 2) {
        int value = brightness(frame, peak.x + distance * way.x, peak.y + distance * way.y);
        if (value > top + noise_margin || (top - floor >= margin_over(floor, noise_margin) &&
                                           (floor - value) * FLAT < top - floor))
            return least(floor, value);
        if (value >= top - 1)
            slope_start = distance - distance / 4;
        floor = value;
    }
    return floor;
}

/* Pixels in a row from `from`, not counting it, that reach the level. */
INLINE int run_toward(const spots_frame *frame, pixel from, pixel way, int level)
{
    const int room = least(room_toward(frame, from, way), EXTENT_MAX);
    int length = 0;
    while (length < room && brightness(frame, from.x + (length + 1) * way.x, from.y + (length + 1) * way.y) >= level)
        length++;
    return length;
}

/* Moves one side of the bounds past all that reaches the level and touches it. Returns whether it moved. */
INLINE int push_side(const spots_frame *frame, box *bounds, int side, int level)
{
    const pixel way = OUTWARD[side];
    int *edge = side == 0 ? &bounds->left : side == 1 ? &bounds->right : side == 2 ? &bounds->top : &bounds->bottom;
    const int start = *edge;
    const int first = way.x ? most(bounds->top - 1, 0) : most(bounds->left - 1, 0);
    const int last = way.x ? least(bounds->bottom + 1, frame->height - 1) : least(bounds->right + 1, frame->width - 1);
    for (int along = first; along <= last; along++)
        *edge += (way.x + way.y) * run_toward(frame, way.x ? (pixel){*edge, along} : (pixel){along, *edge}, way, level);
    return *edge != start;
}

INLINE int too_large(box bounds)
{
    return bounds.right - bounds.left >= EXTENT_MAX || bounds.bottom - bounds.top >= EXTENT_MAX;
}

INLINE int trace(const spots_frame *frame, pixel peak, uint8_t noise_margin, outline *found)
{
    int floors[SIDES];
    for (int side = 0; side < SIDES; side++)
        floors[side] = floor_toward(frame, peak, OUTWARD[side], noise_margin);
    /* The second highest: one side may run into a neighbour. */
    found->floor = most(least(most(floors[0], floors[1]), most(floors[2], floors[3])),
                        most(least(floors[0], floors[1]), least(floors[2], floors[3])));
    found->peak = brightness(frame, peak.x, peak.y);
    found->bounds = (box){peak.x, peak.y, peak.x, peak.y};
    /* This floor lies lower in the noise than the cells' maxima do. */
    if (found->peak - found->floor < margin_over(found->floor, noise_margin + noise_margin / 2))
        return 0;

    const int level = (found->peak + found->floor + 1) / 2;
    for (int moved = 1; moved;) {
        moved = 0;
#pragma GCC unroll 4
        for (int side = 0; side < SIDES; side++) {
            moved |= push_side(frame, &found->bounds, side, level);
            if (too_large(found->bounds)) {
                found->bounds = (box){peak.x, peak.y, peak.x, peak.y};
                return 0;
            }
        }
    }
    return 1;
}

int spots_outline(const spots_frame *frame, pixel peak, uint8_t noise_margin, outline *found)
{
    const spots_frame local = *frame; /* which stores to `found` can't alias */
    return trace(&local, peak, noise_margin, found);
}
