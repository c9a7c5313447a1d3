#include <stdlib.h>

#include "spot_parts.h"

enum { NOISE_PROBES = 15, PROBE_BYTES = 32, MARGIN_MIN = 8, MARGIN_MAX = 64 };
static const float LED_RADIUS_SHARE = 1.0f / 48; /* of the frame's height; wider spots rank lower */
static const float LED_RADIUS_MIN = 8, LED_ELONGATION = 2;

/* About 3.5 standard deviations of the sensor's noise, from the median difference between neighbouring rows. */
static uint8_t measure_noise_margin(const spots_frame *frame)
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
static float strength_of(const spots_spot *spot, int frame_height)
{
    const float led_radius = most(LED_RADIUS_MIN, frame_height * LED_RADIUS_SHARE);
    const float area = spot->radius * spot->radius, excess = area / (led_radius * led_radius);
    float strength = spot->contrast * area / (area + 0.5f) * (spot->cut ? 0.5f : 1 - spot->crowding / 2);
    if (excess > 1)
        strength /= excess;
    return spot->elongation > LED_ELONGATION ? strength * LED_ELONGATION / spot->elongation : strength;
}

typedef struct {
    const spots_frame *frame;
    uint8_t noise_margin;
    int count;
    box taken[SPOTS_MAX];
    spots_spot *found;
} search;

static int overlaps_taken(const search *state, box area)
{
    for (int i = state->count - 1; i >= 0; i--) {
        const box *other = &state->taken[i];
        if ((area.left <= other->right) & (area.right >= other->left) & (area.top <= other->bottom) &
            (area.bottom >= other->top))
            return 1;
    }
    return 0;
}

static void look_at(search *state, pixel start)
{
    const pixel peak = spots_climb(state->frame, start);
    outline shape;
    if (state->count == SPOTS_MAX || overlaps_taken(state, (box){peak.x, peak.y, peak.x, peak.y}) ||
        !spots_outline(state->frame, peak, state->noise_margin, &shape) || overlaps_taken(state, shape.bounds))
        return;
    spots_spot spot;
    spots_measure(state->frame, &shape, state->noise_margin, &spot);
    spot.strength = strength_of(&spot, state->frame->height);
    int place = state->count;
    for (; place > 0 && state->found[place - 1].strength < spot.strength; place--)
        state->found[place] = state->found[place - 1];
    state->found[place] = spot;
    state->taken[state->count++] = shape.bounds;
}

int spots_find(const spots_frame *frame, const float *hints, int n_hints, uint8_t *workspace, spots_spot *found)
{
    search state;
    state.frame = frame, state.found = found, state.count = 0;
    state.noise_margin = measure_noise_margin(frame);
    pixel seeds[SEEDS_MAX];
    const int n_seeds = spots_seeds(frame, state.noise_margin, workspace, seeds);
    for (int i = 0; i < n_seeds && state.count < SPOTS_MAX; i++) {
        const pixel middle = {seeds[i].x + CELL / 2, seeds[i].y + CELL / 2};
        if (!overlaps_taken(&state, (box){middle.x, middle.y, middle.x, middle.y}))
            look_at(&state, spots_brightest_in_cell(frame, seeds[i]));
    }
    for (int i = 0; i < n_hints; i++) {
        const float x = hints[2 * i] + 0.5f, y = hints[2 * i + 1] + 0.5f;
        if (x >= 0 && y >= 0 && x < frame->width && y < frame->height)
            look_at(&state, (pixel){x, y});
    }
    return state.count;
}
