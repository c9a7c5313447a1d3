/* A spot's centre, to a small part of a pixel. */
#include <math.h>

#include "spot_lanes.h"

enum { PATCH_MAX = REFINED_EXTENT + 2 * SKIRT_MAX, NEWTON_STEPS = 6 };
_Static_assert(PATCH_MAX % LANES == 0, "a patch's rows are whole vectors");
static const float SETTLED_PX = 0.05f;     /* the error left after a Newton step is about its square */
static const float THRESHOLD_SHARE = 0.5f; /* of the ceiling, at most */
static const float CEILING_SHARE = 0.8f;

typedef union {
    lanes parts[PATCH_MAX / LANES];
    float at[PATCH_MAX];
} profile;

/* The pixels round a spot, less their background. */
typedef struct {
    lanes rows[PATCH_MAX][PATCH_MAX / LANES];
    int width, height;
} patch;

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
        EACH_LANE(i)
            common[i] = shared(common[i], below[i]);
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

KERNEL void spots_centre(spots_frame frame, const outline *shape, rim outside, spots_spot *spot)
{
    const int skirt = outside.skirt;
    const box around = grown(shape->bounds, skirt);
    const float background = outside.uneven ? shape->floor : outside.mean;
    patch light;
    cut_patch(&frame, around, background, &light);
    if (outside.uneven) { /* levelling an even background would only add noise */
        const float behind = level_patch(&light, grown((box){0, 0, light.width - 1, light.height - 1}, -skirt));
        /* A burnt-out spot adds less where its background is brighter, so one ceiling makes it even again. One
         * colour may burn out far below white. The threshold hides what levelling has missed. */
        const float contrast = shape->peak - background;
        const float room = lesser(UINT8_MAX - background - behind, CEILING_SHARE * contrast);
        const float ceiling = greater(room, contrast / 4);
        const float threshold = lesser(outside.high - outside.low, THRESHOLD_SHARE * ceiling);
        clip_patch(&light, threshold, ceiling);
    }
    float x = spot->x - around.left, y = spot->y - around.top;
    refine(&light, 0.5f * light.width, 0.5f * light.height, &x, &y);
    spot->x = lesser(greater(around.left + x, 0), frame.width - 1);
    spot->y = lesser(greater(around.top + y, 0), frame.height - 1);
}
