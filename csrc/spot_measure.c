/* A spot's centre, shape and background. */
#include <math.h>

#include "spot_parts.h"

enum { LANES = 16, PATCH_MAX = 64, NEWTON_STEPS = 6 };
enum { REFINED_EXTENT = 26 }; /* wider spots have pixels enough for the plain centroid */
static const float SETTLED_PX = 0.05f; /* the error left after a Newton step is about its square */
static const float PIXEL_VARIANCE = 1.0f / 12;

#define EACH_LANE(i) _Pragma("GCC unroll 1") for (int i = 0; i < LANES; i++)

typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));
static const lanes INDEX = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/* The pixels round a spot, less their background. */
typedef struct {
    float values[PATCH_MAX][PATCH_MAX];
    int width, height;
} patch;

INLINE float lesser(float a, float b) { return a < b ? a : b; }
INLINE float greater(float a, float b) { return a > b ? a : b; }

INLINE float total(const float *values)
{
    float half[LANES / 2], quarter[LANES / 4];
    for (int i = 0; i < LANES / 2; i++)
        half[i] = values[i] + values[i + LANES / 2];
    for (int i = 0; i < LANES / 4; i++)
        quarter[i] = half[i] + half[i + LANES / 4];
    return (quarter[0] + quarter[2]) + (quarter[1] + quarter[3]);
}

/* LANES pixels from (x, y). The frame's edge repeats outward. */
INLINE void load(const spots_frame *frame, int x, int y, float *restrict out)
{
    const uint8_t *row = address(frame, 0, clamp(y, 0, frame->height - 1));
    uint8_t bytes[LANES];
    if (x < 0 || x + LANES >= frame->width)
        EACH_LANE(i) bytes[i] = brightness_at(row + clamp(x + i, 0, frame->width - 1) * frame->format, frame->format);
    else if (frame->format == SPOTS_GREY)
        EACH_LANE(i) bytes[i] = (row + x)[i];
    else if (frame->format == SPOTS_YUYV)
        EACH_LANE(i) bytes[i] = (row + 2 * x)[2 * i] | ((row + 2 * x)[2 * i + 1] & 0);
    else
        EACH_LANE(i) bytes[i] = brightness_at(row + 3 * x + 3 * i, SPOTS_BGR);
    EACH_LANE(i) out[i] = bytes[i];
}

INLINE box grown(box area, int across, int down)
{
    return (box){area.left - across, area.top - down, area.right + across, area.bottom + down};
}

/* Moments of the light above a quarter of the contrast, and the areas above a quarter, half and three quarters. */
INLINE void take_moments(const spots_frame *frame, const outline *shape, box area, spots_spot *spot)
{
    enum { MASS, X, Y, XX, XY, YY, QUARTER, HALF, THREE_QUARTERS, SUMS };
    float sums[SUMS][LANES] = {{0}}, values[LANES];
    const float floor = shape->floor, scale = 1.0f / (shape->peak - shape->floor);
    const float middle_x = 0.5f * (area.left + area.right), middle_y = 0.5f * (area.top + area.bottom);
    for (int x = area.left; x <= area.right; x += LANES)
        for (int y = area.top; y <= area.bottom; y++) {
            load(frame, x, y, values);
            EACH_LANE(i) {
                float dx = x - middle_x + INDEX[i], dy = y - middle_y;
                float share = (values[i] - floor) * (dx <= area.right - middle_x ? scale : 0);
                float weight = greater(share - 0.25f, 0);
                sums[MASS][i] += weight;
                sums[X][i] += weight * dx;
                sums[Y][i] += weight * dy;
                sums[XX][i] += weight * dx * dx;
                sums[XY][i] += weight * dx * dy;
                sums[YY][i] += weight * dy * dy;
                /* Soft steps, so that the areas change smoothly as the spot moves. */
                sums[QUARTER][i] += lesser(greater(4 * share - 0.5f, 0), 1);
                sums[HALF][i] += lesser(greater(4 * share - 1.5f, 0), 1);
                sums[THREE_QUARTERS][i] += lesser(greater(4 * share - 2.5f, 0), 1);
            }
        }
    const float per_mass = 1 / total(sums[MASS]), x = total(sums[X]) * per_mass, y = total(sums[Y]) * per_mass;
    const float xx = total(sums[XX]) * per_mass - x * x, yy = total(sums[YY]) * per_mass - y * y;
    const float xy = total(sums[XY]) * per_mass - x * y;
    const float mean = (xx + yy) / 2, spread = sqrtf((xx - yy) * (xx - yy) / 4 + xy * xy);
    spot->x = middle_x + x;
    spot->y = middle_y + y;
    spot->elongation = sqrtf((mean + spread + PIXEL_VARIANCE) / (greater(mean - spread, 0) + PIXEL_VARIANCE));
    spot->radius = sqrtf(total(sums[HALF]) / (float)M_PI);
    spot->edge = sqrtf(total(sums[QUARTER]) / (float)M_PI) - sqrtf(total(sums[THREE_QUARTERS]) / (float)M_PI);
}

/* The mean, least and greatest brightness round the rim of a box. */
typedef struct {
    float mean;
    int low, high;
} rim;

INLINE rim survey_rim(const spots_frame *frame, box area)
{
    const int left = most(area.left, 0), right = least(area.right, frame->width - 1);
    const int top = most(area.top, 0), bottom = least(area.bottom, frame->height - 1);
    const int step = 1 + most(right - left, bottom - top) / 16;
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
    for (int y = 0; y < out->height; y++)
        for (int x = 0; x < out->width; x += LANES) {
            float values[LANES];
            load(frame, area.left + x, area.top + y, values);
            EACH_LANE(i) out->values[y][x + i] = values[i] - background;
        }
}

/* Subtracts the surface that the rim spans (a Coons patch), which takes out slopes and upright or level edges. */
INLINE void level_patch(patch *light)
{
    const int right = light->width - 1, bottom = light->height - 1;
    for (int x = 0; x <= right; x += LANES) {
        float above[LANES], below[LANES];
        EACH_LANE(i) above[i] = light->values[0][x + i], below[i] = light->values[bottom][x + i];
        for (int y = 0; y <= bottom; y++)
            EACH_LANE(i) light->values[y][x + i] -= above[i] + (below[i] - above[i]) * ((float)y / bottom);
    }
    for (int y = 0; y <= bottom; y++) {
        const float first = light->values[y][0], slope = (light->values[y][right] - first) / right;
        for (int x = 0; x <= right; x += LANES)
            EACH_LANE(i) light->values[y][x + i] -= first + slope * (x + INDEX[i]);
    }
}

/* The bell (1 - u^2)^4 along one axis, with its first and second derivatives by its centre. */
typedef struct {
    float value[PATCH_MAX], slope[PATCH_MAX], curve[PATCH_MAX];
} bell;

INLINE void shape_bell(float centre, float reach, int length, bell *out)
{
    const float scale = 1 / reach;
    for (int start = 0; start < length; start += LANES)
        EACH_LANE(i) {
            float u = (start + INDEX[i] - centre) * scale, b = start + INDEX[i] < length ? greater(1 - u * u, 0) : 0;
            out->value[start + i] = b * b * b * b;
            out->slope[start + i] = 8 * scale * u * b * b * b;
            out->curve[start + i] = 8 * scale * scale * b * b * (6 * u * u - b);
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
        float sums[SUMS][LANES] = {{0}};
        shape_bell(at_x, reach_x, light->width, &across);
        shape_bell(at_y, reach_y, light->height, &down);
        for (int start = 0; start < light->width; start += LANES) {
            float value[LANES] = {0}, slope[LANES] = {0}, curve[LANES] = {0};
            for (int row = 0; row < light->height; row++)
                EACH_LANE(i) {
                    value[i] += down.value[row] * light->values[row][start + i];
                    slope[i] += down.slope[row] * light->values[row][start + i];
                    curve[i] += down.curve[row] * light->values[row][start + i];
                }
            EACH_LANE(i) {
                sums[BY_X][i] += across.slope[start + i] * value[i];
                sums[BY_Y][i] += across.value[start + i] * slope[i];
                sums[BY_XX][i] += across.curve[start + i] * value[i];
                sums[BY_XY][i] += across.slope[start + i] * slope[i];
                sums[BY_YY][i] += across.value[start + i] * curve[i];
            }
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

KERNEL void spots_measure(const spots_frame *frame, const outline *shape, uint8_t noise_margin, spots_spot *spot)
{
    const box bounds = shape->bounds;
    const int width = bounds.right - bounds.left + 1, height = bounds.bottom - bounds.top + 1;
    const int thickness = least(width, height), skirt = least(3 + thickness / 2, (PATCH_MAX - REFINED_EXTENT) / 2);
    const box around = grown(bounds, skirt, skirt);
    const rim outside = survey_rim(frame, around);
    take_moments(frame, shape, grown(bounds, 1 + skirt / 3, 1 + skirt / 3), spot);

    if (most(width, height) <= REFINED_EXTENT) {
        patch light;
        cut_patch(frame, around, outside.mean, &light);
        if (outside.high - outside.low > 2 * noise_margin) /* levelling an even background would only add noise */
            level_patch(&light);
        float x = spot->x - around.left, y = spot->y - around.top;
        refine(&light, 0.5f * width + skirt, 0.5f * height + skirt, &x, &y);
        spot->x = around.left + x, spot->y = around.top + y;
    }

    spot->cut = bounds.left == 0 || bounds.top == 0 || bounds.right == frame->width - 1 ||
                bounds.bottom == frame->height - 1;
    spot->background = shape->floor;
    spot->contrast = shape->peak - shape->floor;
    spot->crowding = lesser(greater((outside.high - shape->floor) / spot->contrast, 0), 1);
    spots_colour(frame, around, spot);
}
