/* A spot's centre, shape and background. */
#include <math.h>
#include <string.h>

#include "spot_parts.h"

enum { LANES = 16, PATCH_MAX = 64, NEWTON_STEPS = 6 };
/* Wider spots have pixels enough for the plain centroid. So have middling ones, if clear of the noise and of edges. */
enum { REFINED_EXTENT = 26, MIDDLING_EXTENT = 10, CLEAR_MARGINS = 10 };
enum { EVERY_ROW_EXTENT = 56 }; /* taller spots are measured on some of their rows */
static const float SETTLED_PX = 0.05f; /* the error left after a Newton step is about its square */
static const float SKIRT_EDGES = 2.2f; /* a spot has faded this many widths of its edge beyond its bounds */
static const float THRESHOLD_SHARE = 0.5f;
static const float PIXEL_VARIANCE = 1.0f / 12;

#define EACH_LANE(i) _Pragma("GCC unroll 1") for (int i = 0; i < LANES; i++)

typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t ints __attribute__((vector_size(LANES * sizeof(int32_t))));
typedef uint16_t words __attribute__((vector_size(LANES * sizeof(uint16_t))));
typedef uint8_t bytes __attribute__((vector_size(LANES)));
static const lanes INDEX = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

typedef union {
    lanes parts[PATCH_MAX / LANES];
    float at[PATCH_MAX];
} profile;

/* The pixels round a spot, less their background. */
typedef struct {
    lanes rows[PATCH_MAX][PATCH_MAX / LANES];
    int width, height;
} patch;

INLINE float lesser(float a, float b) { return a < b ? a : b; }
INLINE float greater(float a, float b) { return a > b ? a : b; }

INLINE lanes at_least(lanes values, float limit)
{
    EACH_LANE(i) values[i] = greater(values[i], limit);
    return values;
}

INLINE lanes at_most(lanes values, float limit)
{
    EACH_LANE(i) values[i] = lesser(values[i], limit);
    return values;
}

INLINE float total(lanes values)
{
    typedef float four __attribute__((vector_size(4 * sizeof(float))));
    four parts[LANES / 4];
    memcpy(parts, &values, sizeof parts);
    const four sum = (parts[0] + parts[1]) + (parts[2] + parts[3]);
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

/* The brightness of LANES pixels. */
INLINE words read_words(const uint8_t *from, int format)
{
    bytes values;
    if (format == SPOTS_YUYV) {
        words pairs;
        memcpy(&pairs, from, sizeof pairs);
        return pairs & 0xff;
    }
    if (format == SPOTS_GREY)
        memcpy(&values, from, sizeof values);
    else
        EACH_LANE(i) values[i] = brightness_at(from + SPOTS_BGR * i, SPOTS_BGR);
    return __builtin_convertvector(values, words);
}

/* LANES pixels from (x, y). The frame's edge repeats outward. */
INLINE lanes load(const spots_frame *frame, int x, int y)
{
    words values;
    y = clamp(y, 0, frame->height - 1);
    if (x >= 0 && x + LANES <= frame->width) {
        values = read_words(address(frame, x, y), frame->format);
    } else {
        uint16_t edge[LANES];
        EACH_LANE(i) edge[i] = brightness(frame, clamp(x + i, 0, frame->width - 1), y);
        memcpy(&values, edge, sizeof values);
    }
    return __builtin_convertvector(__builtin_convertvector(values, ints), lanes);
}

/* Moments of the light above 3/8 of the contrast, and the areas above a quarter, half and three quarters. The
 * areas count pixels by soft steps a quarter wide, so that they change smoothly as the spot moves. */
INLINE void take_moments(const spots_frame *frame, const outline *shape, box area, spots_spot *spot)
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
            const lanes light = at_least(load(frame, x, y) - base, 0), low = at_most(light, quarter), weight = light - low;
            mass += weight, by_y += weight * dy, by_yy += weight * (dy * dy);
            up_to_1 += low, up_to_2 += at_most(light, 2 * quarter), up_to_3 += at_most(light, 3 * quarter);
        }
        const lanes dx = x - middle_x + INDEX, rows = at_most(at_least(area.right + 1.0f - x - INDEX, 0), 1) * (float)row_step;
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
    spot->edge = sqrtf(first * to_disc) - sqrtf((third - second) * to_disc);
}

/* The mean, least and greatest brightness round the rim of a box. */
typedef struct {
    float mean;
    int low, high;
} rim;

INLINE rim survey_rim(const spots_frame *frame, box area)
{
    const int left = area.left, top = area.top, right = area.right, bottom = area.bottom;
    const int step = 1 + most(right - left, bottom - top) / 12;
    int sum = 0, count = 0, low = UINT8_MAX, high = 0;
    for (int x = left; x <= right; x += step, count += 2) {
        int a = brightness(frame, x, top), b = brightness(frame, x, bottom);
        sum += a + b, low = least(low, least(a, b)), high = most(high, most(a, b));
    }
    for (int y = top; y <= bottom; y += step, count += 2) {
        int a = brightness(frame, left, y), b = brightness(frame, right, y);
        sum += a + b, low = least(low, least(a, b)), high = most(high, most(a, b));
    }
    return (rim){(float)sum / count, low, high};
}

INLINE void cut_patch(const spots_frame *frame, box area, float background, patch *out)
{
    out->width = area.right - area.left + 1;
    out->height = area.bottom - area.top + 1;
    for (int x = 0; x < out->width; x += LANES)
        for (int y = 0; y < out->height; y++)
            out->rows[y][x / LANES] = load(frame, area.left + x, area.top + y) - background;
}

/* What two opposite points of the rim have in common: the one nearer zero, or zero if they differ in sign. */
INLINE float shared(float a, float b) { return greater(lesser(a, b), lesser(greater(a, b), 0)); }

/* Takes out the slopes and the upright or level edges that pass behind the spot, as they show on both sides of the rim.
 * Returns the most that it took from `core`. */
INLINE float level_patch(patch *light, box core)
{
    const int right = light->width - 1, bottom = light->height - 1;
    float most_across = -UINT8_MAX, most_down = -UINT8_MAX;
    profile columns;
    for (int part = 0; part <= right / LANES; part++) {
        lanes common = light->rows[0][part];
        const lanes below = light->rows[bottom][part];
        EACH_LANE(i) common[i] = shared(common[i], below[i]);
        columns.parts[part] = common;
    }
    for (int x = core.left; x <= core.right; x++)
        most_across = greater(most_across, columns.at[x]);
    for (int y = 0; y <= bottom; y++) {
        lanes *row = light->rows[y];
        const float common = shared(row[0][0] - columns.at[0], row[right / LANES][right % LANES] - columns.at[right]);
        for (int part = 0; part <= right / LANES; part++)
            row[part] -= columns.parts[part] + common;
        most_down = y >= core.top && y <= core.bottom ? greater(most_down, common) : most_down;
    }
    return most_across + most_down;
}

INLINE void clip_patch(patch *light, float low, float high)
{
    for (int part = 0; part * LANES < light->width; part++)
        for (int y = 0; y < light->height; y++)
            light->rows[y][part] = at_least(at_most(light->rows[y][part], high) - low, 0);
}

/* The bell (1 - u^2)^4 along one axis, with its first and second derivatives by its centre. */
typedef struct {
    profile value, slope, curve;
} bell;

INLINE void shape_bell(float centre, float reach, int length, bell *out)
{
    const float scale = 1 / reach;
    for (int part = 0; part * LANES < length; part++) {
        const lanes place = (float)part * LANES + INDEX, u = (place - centre) * scale;
        const lanes b = at_least(1 - u * u, 0) * at_most(at_least((float)length - place, 0), 1);
        out->value.parts[part] = b * b * b * b;
        out->slope.parts[part] = 8 * scale * u * b * b * b;
        out->curve.parts[part] = 8 * scale * scale * b * b * (6 * u * u - b);
    }
}

/* Moves (x, y) to where a bell of about the spot's size matches the patch best. That is close to the least error that
 * noise allows, and it gives little weight to neighbours. Leaves them if the match has no peak nearby. */
INLINE void refine(const patch *light, float reach_x, float reach_y, float *x, float *y)
{
    enum { BY_X, BY_Y, BY_XX, BY_XY, BY_YY, SUMS };
    float at_x = *x, at_y = *y;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        bell across, down;
        lanes sums[SUMS] = {{0}};
        shape_bell(at_x, reach_x, light->width, &across);
        shape_bell(at_y, reach_y, light->height, &down);
        for (int part = 0; part * LANES < light->width; part++) {
            lanes value = {0}, slope = {0}, curve = {0};
            for (int y = 0; y < light->height; y++) {
                const lanes row = light->rows[y][part];
                value += down.value.at[y] * row, slope += down.slope.at[y] * row, curve += down.curve.at[y] * row;
            }
            sums[BY_X] += across.slope.parts[part] * value;
            sums[BY_Y] += across.value.parts[part] * slope;
            sums[BY_XX] += across.curve.parts[part] * value;
            sums[BY_XY] += across.slope.parts[part] * slope;
            sums[BY_YY] += across.value.parts[part] * curve;
        }
        const float gx = total(sums[BY_X]), gy = total(sums[BY_Y]);
        const float xx = total(sums[BY_XX]), xy = total(sums[BY_XY]), yy = total(sums[BY_YY]);
        const float determinant = xx * yy - xy * xy;
        if (xx >= 0 || determinant <= 0)
            return;
        const float dx = (xy * gy - yy * gx) / determinant, dy = (xy * gx - xx * gy) / determinant;
        at_x += dx, at_y += dy;
        if (fabsf(at_x - *x) > reach_x / 3 || fabsf(at_y - *y) > reach_y / 3)
            return;
        if (fabsf(dx) < SETTLED_PX && fabsf(dy) < SETTLED_PX)
            break;
    }
    *x = at_x, *y = at_y;
}

INLINE void measure(spots_frame own, int format, const outline *shape, uint8_t noise_margin, spots_spot *spot)
{
    const spots_frame *frame = &own;
    own.format = format; /* now a constant */
    const box bounds = shape->bounds;
    const int width = bounds.right - bounds.left + 1, height = bounds.bottom - bounds.top + 1;
    const int widest_skirt = least(3 + least(width, height) / 2, (PATCH_MAX - REFINED_EXTENT) / 2);
    take_moments(frame, shape, grown(bounds, 1 + widest_skirt / 3), spot);
    const int skirt = clamp(2 + SKIRT_EDGES * spot->edge, 3, widest_skirt);
    const box around = grown(bounds, skirt);
    const rim outside = survey_rim(frame, within(frame, around));

    const int uneven = outside.high - outside.low > 2 * noise_margin;
    const int clear = !uneven && shape->peak - shape->floor > CLEAR_MARGINS * noise_margin;
    if (most(width, height) <= (clear ? MIDDLING_EXTENT : REFINED_EXTENT)) {
        patch light;
        const float background = uneven ? shape->floor : outside.mean;
        cut_patch(frame, around, background, &light);
        if (uneven) { /* levelling an even background would only add noise */
            const float behind = level_patch(&light, (box){skirt, skirt, skirt + width - 1, skirt + height - 1});
            /* A burnt-out spot adds less where its background is brighter, so one ceiling makes it even again. The
             * threshold hides what levelling has missed. */
            const float contrast = shape->peak - background;
            const float ceiling = greater(UINT8_MAX - background - behind, contrast / 4);
            clip_patch(&light, lesser(outside.high - outside.low, THRESHOLD_SHARE * lesser(ceiling, contrast)), ceiling);
        }
        float x = spot->x - around.left, y = spot->y - around.top;
        refine(&light, 0.5f * width + skirt, 0.5f * height + skirt, &x, &y);
        spot->x = around.left + x, spot->y = around.top + y;
    }

    spot->x = lesser(greater(spot->x, 0), frame->width - 1), spot->y = lesser(greater(spot->y, 0), frame->height - 1);
    spot->cut = bounds.left == 0 || bounds.top == 0 || bounds.right == frame->width - 1 ||
                bounds.bottom == frame->height - 1;
    spot->background = shape->floor;
    spot->contrast = shape->peak - shape->floor;
    spot->crowding = lesser(greater((outside.high - shape->floor) / spot->contrast, 0), 1);
    spots_colour(own, around, spot);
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
