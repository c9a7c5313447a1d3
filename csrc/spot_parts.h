/* What the steps of spots_find share. */
#ifndef AVHEADD_SPOT_PARTS_H
#define AVHEADD_SPOT_PARTS_H

#include "simd.h"
#include "spots.h"

enum { CELL = 8, SEEDS_MAX = 1024 };
enum { SMALL_EXTENT = 40, WIDE_EXTENT = 128 }; /* pixels across the largest spot sought from fine cells, and coarse */

enum { REFINED_EXTENT = 26, SKIRT_MAX = 19 }; /* wider spots have pixels enough for the plain centroid */

typedef struct {
    int x, y;
} pixel;

typedef struct {
    int16_t x, y; /* of the cell's corner */
    uint8_t level, extent;
} seed;

typedef struct {
    int left, top, right, bottom; /* inclusive */
} box;

typedef struct {
    box bounds; /* of what is above half the contrast */
    int peak, floor;
    int has_core; /* burnt out, over enough pixels to give a centre */
    box core;
} outline;

/* The background, `skirt` pixels outside a spot's bounds. */
typedef struct {
    int skirt;
    float mean;
    int low, high;
    int uneven; /* by more than noise */
} rim;

INLINE int least(int a, int b) { return a < b ? a : b; }
INLINE int most(int a, int b) { return a > b ? a : b; }
INLINE int clamp(int value, int low, int high) { return least(most(value, low), high); }
INLINE uint8_t darker(uint8_t a, uint8_t b) { return a < b ? a : b; }
INLINE uint8_t brighter(uint8_t a, uint8_t b) { return a > b ? a : b; }

INLINE uint8_t second_highest(uint8_t a, uint8_t b, uint8_t c, uint8_t d)
{
    return brighter(darker(brighter(a, b), brighter(c, d)), brighter(darker(a, b), darker(c, d)));
}

INLINE int width_of(box area) { return area.right - area.left + 1; }
INLINE int height_of(box area) { return area.bottom - area.top + 1; }

INLINE box grown(box area, int by) { return (box){area.left - by, area.top - by, area.right + by, area.bottom + by}; }

INLINE box within(const spots_frame *frame, box area)
{
    return (box){most(area.left, 0), most(area.top, 0), least(area.right, frame->width - 1),
                 least(area.bottom, frame->height - 1)};
}

INLINE const uint8_t *address(const spots_frame *frame, int x, int y)
{
    return frame->pixels + y * frame->stride + x * frame->format;
}

/* Luma, or for BGR the brightest channel. */
INLINE uint8_t brightness_at(const uint8_t *at, int format)
{
    return format == SPOTS_BGR ? brighter(at[0], brighter(at[1], at[2])) : at[0];
}

INLINE int brightness(const spots_frame *frame, int x, int y)
{
    return brightness_at(address(frame, x, y), frame->format);
}

/* How far a spot must stand above a floor: clear of the noise and, as far as white leaves room, of the shading of lit
 * surfaces. */
INLINE uint8_t margin_over(uint8_t floor, uint8_t noise_margin)
{
    return noise_margin + darker(floor >> 3, (uint8_t)~floor >> 2);
}

/* A core is outlined as a spot of its own, on this floor. Little in a room is so bright, so little bends its shape. */
INLINE int core_floor(const outline *shape) { return shape->peak - (shape->peak - shape->floor) * 3 / 10; }

/* The cells that stand out, brightest first, at most SEEDS_MAX. */
int spots_seeds(const spots_frame *frame, uint8_t noise_margin, uint8_t *workspace, seed *seeds);

/* Whether the peak belongs to a spot of at most `extent` pixels across. */
int spots_outline(const spots_frame *frame, pixel peak, int extent, uint8_t noise_margin, outline *found);

/* Fills in all but the strength, with the two steps below it. */
void spots_measure(const spots_frame *frame, const outline *shape, uint8_t noise_margin, spots_spot *spot);
void spots_centre(spots_frame frame, const outline *shape, rim outside, spots_spot *spot);
void spots_colour(spots_frame frame, box around, spots_spot *spot);

#endif
