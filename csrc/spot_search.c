#include <stdlib.h>

#include "spot_parts.h"

enum { NOISE_PROBES = 15, PROBE_BYTES = 32, MARGIN_MIN = 8, MARGIN_MAX = 64 };
enum { BOXES_AT_ONCE = 32, HINT_SIDE = 4 };
static const float LED_RADIUS_SHARE = 1.0f / 48; /* of the frame's height; wider spots rank lower */
static const float LED_RADIUS_MIN = 8, LED_ELONGATION = 2;

/* About 3.5 standard deviations of the sensor's noise, from the median difference between neighbouring rows. */
INLINE uint8_t measure_noise_margin(const spots_frame *frame)
{
    const int row_bytes = frame->width * frame->format;
    if (frame->height < 2 || row_bytes < PROBE_BYTES)
        return MARGIN_MIN;
    const int mask = frame->format == SPOTS_YUYV; /* chroma is smoother than luma */
    int sums[NOISE_PROBES];
    for (int probe = 0; probe < NOISE_PROBES; probe++) {
        int x = (frame->width - PROBE_BYTES / frame->format - 1) * (probe * 4 % NOISE_PROBES) / NOISE_PROBES;
        const uint8_t *upper = address(frame, most(x, 0), (frame->height - 1) * probe / NOISE_PROBES);
        const uint8_t *lower = upper + frame->stride;
        int sum = 0;
#pragma GCC unroll 1
        for (int i = 0; i < PROBE_BYTES; i++) {
            uint8_t kept = (i & mask) - 1;
            sum += abs((uint8_t)(upper[i] & kept) - (uint8_t)(lower[i] & kept));
        }
        sums[probe] = sum << mask;
    }
    int median = 0;
    for (int probe = 0; probe < NOISE_PROBES; probe++) {
        int below = 0;
        for (int other = 0; other < NOISE_PROBES; other++)
            below += sums[other] < sums[probe];
        median = most(median, below <= NOISE_PROBES / 2 ? sums[probe] : 0);
    }
    return clamp(3 * median / PROBE_BYTES, MARGIN_MIN, MARGIN_MAX);
}

/* Contrast, favouring what looks like a point of light over hot pixels, lamps and the ends of bright lines. */
INLINE float strength_of(const spots_spot *spot, int frame_height)
{
    const float led_radius = most(LED_RADIUS_MIN, frame_height * LED_RADIUS_SHARE);
    const float area = spot->radius * spot->radius, excess = area / (led_radius * led_radius);
    float strength = spot->contrast * area / (area + 0.5f) * (spot->cut ? 0.5f : 1 - spot->crowding / 2);
    if (excess > 1)
        strength /= excess;
    return spot->elongation > LED_ELONGATION ? strength * LED_ELONGATION / spot->elongation : strength;
}

/* The bounds of spots, laid out to be tested a vector at a time. */
typedef struct {
    int count;
    int16_t left[SPOTS_MAX], top[SPOTS_MAX], right[SPOTS_MAX], bottom[SPOTS_MAX];
} territory;

typedef struct {
    spots_frame frame;
    uint8_t noise_margin;
    int count;
    spots_spot *found;
    territory small, wide; /* apart, since a small spot may lie within a wide one's bounds */
} search;

INLINE int overlaps(const territory *taken, box area)
{
    const int16_t left = area.left, top = area.top, right = area.right, bottom = area.bottom;
    int16_t any = 0;
    for (int start = 0; start < taken->count; start += BOXES_AT_ONCE)
#pragma GCC unroll 1
        for (int i = start; i < start + BOXES_AT_ONCE; i++)
            any |= (left <= taken->right[i]) & (right >= taken->left[i]) & (top <= taken->bottom[i]) &
                   (bottom >= taken->top[i]);
    return any;
}

INLINE int covers(const territory *taken, int x, int y) { return overlaps(taken, (box){x, y, x, y}); }

INLINE void claim(territory *taken, box area)
{
    const int i = taken->count++;
    if (i % BOXES_AT_ONCE == 0) /* unused bounds must overlap nothing */
        for (int unused = i; unused < i + BOXES_AT_ONCE; unused++)
            taken->left[unused] = taken->top[unused] = taken->right[unused] = taken->bottom[unused] = -1;
    taken->left[i] = area.left, taken->top[i] = area.top, taken->right[i] = area.right, taken->bottom[i] = area.bottom;
}

/* The middle half each way, so that round neighbours don't overlap by their corners. */
INLINE box heart(box area)
{
    const int across = (area.right - area.left) / 4, down = (area.bottom - area.top) / 4;
    return (box){area.left + across, area.top + down, area.right - across, area.bottom - down};
}

/* In the square of up to CELL pixels from a corner. The value stands above the place in one key, so nothing branches.
 */
INLINE pixel brightest_from(const spots_frame *frame, int left, int top, int side)
{
    const int columns = least(side, frame->width - left), rows = least(side, frame->height - top);
    int key = 0;
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < columns; x++)
            key = most(key, (brightness(frame, left + x, top + y) * CELL + y) * CELL + x);
    return (pixel){left + key % CELL, top + key / CELL % CELL};
}

INLINE void look_at(search *state, int left, int top, int side, int extent)
{
    if (state->count == SPOTS_MAX || covers(&state->small, left + side / 2, top + side / 2))
        return;
    const pixel peak = brightest_from(&state->frame, left, top, side);
    outline shape;
    if (covers(&state->small, peak.x, peak.y) || (extent > SMALL_EXTENT && covers(&state->wide, peak.x, peak.y)) ||
        !spots_outline(&state->frame, peak, extent, state->noise_margin, &shape))
        return;
    const box bounds = shape.bounds;
    const int across = most(bounds.right - bounds.left, bounds.bottom - bounds.top);
    const pixel middle = {(bounds.left + bounds.right) / 2, (bounds.top + bounds.bottom) / 2};
    territory *peers = across < SMALL_EXTENT ? &state->small : &state->wide;
    if (overlaps(peers, heart(bounds)) || covers(&state->small, middle.x, middle.y) ||
        (across > SMALL_EXTENT * 3 / 4 && covers(&state->wide, middle.x, middle.y)))
        return;
    claim(peers, bounds);
    spots_spot *spot = &state->found[state->count++];
    spots_measure(&state->frame, &shape, state->noise_margin, spot);
    spot->strength = strength_of(spot, state->frame.height);
}

/* Counting the stronger ones vectorises, and moves each spot once. */
INLINE void order_by_strength(const spots_spot *spots, int count, spots_spot *ordered)
{
    float strengths[SPOTS_MAX];
    for (int i = 0; i < count; i++)
        strengths[i] = spots[i].strength;
    for (int i = 0; i < count; i++) {
        int place = 0;
        for (int other = 0; other < count; other++)
            place += (strengths[other] > strengths[i]) | ((strengths[other] == strengths[i]) & (other < i));
        ordered[place] = spots[i];
    }
}

KERNEL int spots_find(const spots_frame *frame, const float *hints, int n_hints, uint8_t *workspace, spots_spot *found)
{
    spots_spot unordered[SPOTS_MAX];
    seed seeds[SEEDS_MAX];
    search state;
    state.frame = *frame, state.noise_margin = measure_noise_margin(frame), state.found = unordered;
    state.count = state.small.count = state.wide.count = 0;
    const int n_seeds = spots_seeds(frame, state.noise_margin, workspace, seeds);
    for (int i = 0; i < n_seeds; i++)
        look_at(&state, seeds[i].x, seeds[i].y, CELL, seeds[i].extent);
    for (int i = 0; i < n_hints; i++) {
        const float x = hints[2 * i], y = hints[2 * i + 1];
        if (x >= 0 && y >= 0 && x < frame->width && y < frame->height)
            look_at(&state, most(x + 1 - HINT_SIDE / 2, 0), most(y + 1 - HINT_SIDE / 2, 0), HINT_SIDE, SMALL_EXTENT);
    }
    order_by_strength(unordered, state.count, found);
    return state.count;
}
