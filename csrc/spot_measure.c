/* A spot's size, shape and surroundings. */
#include <math.h>

#include "spot_lanes.h"

enum {
    MIDDLING_EXTENT = 10,
    CLEAR_MARGINS = 10
};                              /* beyond both, on an even background, the plain centroid is enough */
enum { EVERY_ROW_EXTENT = 56 }; /* taller spots are measured on some of their rows */
enum { SKIRT_MIN = 3, RIM_SAMPLES = 12 };
static const float SKIRT_FALLS = 2.2f; /* a spot has faded this many lengths of its fall beyond its bounds */
static const float CORE_RADIUS = 8, CORE_DISAGREES_PX = 0.4f;
static const float SHOULDERS_AN_EDGE = 2.4f; /* on an even background */
static const float SOFT_EDGE_PX = 1;         /* something pale may lie within an even rim */
static const float SHARP_EDGE_PX = 0.7f;     /* too few pixels lie on a sharper one to measure its shoulder */
static const float PIXEL_VARIANCE = 1.0f / 12;

/* Moments of the light above 3/8 of the contrast, and the areas above a quarter, half and three quarters. The
 * areas count pixels by soft steps a quarter wide, so that they change smoothly as the spot moves. Returns the
 * pixels over which it falls from three quarters to a quarter. */
INLINE float take_moments(const spots_frame *frame, const outline *shape, box area, spots_spot *spot)
{
    enum { MASS, X, Y, XX, XY, YY, UP_TO_1, UP_TO_2, UP_TO_3, SUMS };
    lanes sums[SUMS] = {{0}};
    const float quarter = (shape->peak - shape->floor) / 4.0f, base = shape->floor + quarter / 2;
    const float middle_x = 0.5f * (area.left + area.right), middle_y = 0.5f * (area.top + area.bottom);
    const int row_step = 1 + (area.bottom - area.top) / EVERY_ROW_EXTENT;
    for (int x = area.left; x <= area.right; x += LANES) {
        lanes mass = {0}, by_y = {0}, by_yy = {0}, up_to_1 = {0}, up_to_2 = {0}, up_to_3 = {0};
        float dy = area.top - middle_y;
        for (int y = area.top; y <= area.bottom; y += row_step, dy += row_step) {
            const lanes light = at_least(load(frame, x, y) - base, 0);
            const lanes low = at_most(light, quarter), weight = light - low;
            mass += weight, by_y += weight * dy, by_yy += weight * (dy * dy);
            up_to_1 += low, up_to_2 += at_most(light, 2 * quarter), up_to_3 += at_most(light, 3 * quarter);
        }
        const lanes dx = x - middle_x + INDEX;
        const lanes rows = at_most(at_least(area.right + 1.0f - x - INDEX, 0), 1) * (float)row_step;
        sums[MASS] += rows * mass, sums[X] += rows * mass * dx, sums[XX] += rows * mass * dx * dx;
        sums[Y] += rows * by_y, sums[XY] += rows * by_y * dx, sums[YY] += rows * by_yy;
        sums[UP_TO_1] += rows * up_to_1, sums[UP_TO_2] += rows * up_to_2, sums[UP_TO_3] += rows * up_to_3;
    }
    const float per_mass = 1 / total(sums[MASS]), x = total(sums[X]) * per_mass, y = total(sums[Y]) * per_mass;
    const float xx = total(sums[XX]) * per_mass - x * x, yy = total(sums[YY]) * per_mass - y * y;
    const float xy = total(sums[XY]) * per_mass - x * y;
    const float mean = (xx + yy) / 2, spread = sqrtf((xx - yy) * (xx - yy) / 4 + xy * xy);
    const float first = total(sums[UP_TO_1]), second = total(sums[UP_TO_2]), third = total(sums[UP_TO_3]);
    const float to_disc = 1 / (quarter * (float)M_PI);
    spot->x = middle_x + x;
    spot->y = middle_y + y;
    spot->elongation = sqrtf((mean + spread + PIXEL_VARIANCE) / (greater(mean - spread, 0) + PIXEL_VARIANCE));
    spot->radius = sqrtf((second - first) * to_disc);
    const float inner = sqrtf((third - second) * to_disc);
    spot->edge = spot->radius - inner;
    return sqrtf(first * to_disc) - inner;
}

INLINE rim survey_rim(const spots_frame *frame, box bounds, int skirt, uint8_t noise_margin)
{
    const box area = within(frame, grown(bounds, skirt));
    const int step = 1 + most(area.right - area.left, area.bottom - area.top) / RIM_SAMPLES;
    int sum = 0, count = 0, low = UINT8_MAX, high = 0;
    for (int x = area.left; x <= area.right; x += step, count += 2) {
        int a = brightness(frame, x, area.top), b = brightness(frame, x, area.bottom);
        sum += a + b, low = least(low, least(a, b)), high = most(high, most(a, b));
    }
    for (int y = area.top; y <= area.bottom; y += step, count += 2) {
        int a = brightness(frame, area.left, y), b = brightness(frame, area.right, y);
        sum += a + b, low = least(low, least(a, b)), high = most(high, most(a, b));
    }
    return (rim){skirt, (float)sum / count, low, high, .uneven = high - low > 2 * noise_margin};
}

/* An uneven background bends a spot's outline and seems to soften it, but hardly touches its core. */
INLINE void heed_core(const spots_frame *frame, const outline *shape, int uneven, spots_spot *spot)
{
    const outline top = {shape->core, shape->peak, core_floor(shape)};
    spots_spot core;
    take_moments(frame, &top, grown(top.bounds, 1), &core);
    if ((uneven && spot->radius > CORE_RADIUS) || hypotf(core.x - spot->x, core.y - spot->y) > CORE_DISAGREES_PX)
        spot->x = core.x, spot->y = core.y;
    const float shoulder = (spot->radius - spot->edge) - (core.radius - core.edge);
    spot->edge = lesser(spot->edge, greater(SHOULDERS_AN_EDGE * shoulder, SHARP_EDGE_PX));
}

INLINE void measure(spots_frame frame, int format, const outline *shape, uint8_t noise_margin, spots_spot *spot)
{
    frame.format = format; /* now a constant */
    const box bounds = shape->bounds;
    const int width = width_of(bounds), height = height_of(bounds);
    const int widest_skirt = least(SKIRT_MIN + least(width, height) / 2, SKIRT_MAX);
    const float fall = take_moments(&frame, shape, grown(bounds, 1 + widest_skirt / 3), spot);
    const int skirt = clamp(2 + SKIRT_FALLS * fall, SKIRT_MIN, widest_skirt);
    const rim outside = survey_rim(&frame, bounds, skirt, noise_margin);

    spot->background = shape->floor;
    spot->contrast = shape->peak - shape->floor;
    spot->crowding = lesser(greater((outside.high - shape->floor) / spot->contrast, 0), 1);
    spot->cut = !bounds.left || !bounds.top || bounds.right == frame.width - 1 || bounds.bottom == frame.height - 1;
    spot->x = lesser(greater(spot->x, 0), frame.width - 1);
    spot->y = lesser(greater(spot->y, 0), frame.height - 1);

    const int clear = !outside.uneven && spot->contrast > CLEAR_MARGINS * noise_margin;
    if (most(width, height) <= (clear ? MIDDLING_EXTENT : REFINED_EXTENT))
        spots_centre(frame, shape, outside, spot);
    if (shape->has_core && !spot->cut && (outside.uneven || spot->edge > SOFT_EDGE_PX))
        heed_core(&frame, shape, outside.uneven, spot);
    spots_colour(frame, grown(bounds, skirt), spot);
}

KERNEL void spots_measure(const spots_frame *frame, const outline *shape, uint8_t noise_margin, spots_spot *spot)
{
    if (frame->format == SPOTS_GREY)
        measure(*frame, SPOTS_GREY, shape, noise_margin, spot);
    else if (frame->format == SPOTS_YUYV)
        measure(*frame, SPOTS_YUYV, shape, noise_margin, spot);
    else
        measure(*frame, SPOTS_BGR, shape, noise_margin, spot);
}
