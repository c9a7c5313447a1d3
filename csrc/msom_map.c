#include "msom_map.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#include "simd.h"

typedef float vec __attribute__((vector_size(32), aligned(4), may_alias));
enum { LANES = sizeof(vec) / sizeof(float), VECS = MSOM_BLOCK / LANES };

/* Added to each squared distance, so that an exact match in one modality leaves the other a say. */
static const float DISTANCE_FLOOR = 1e-12f;
/* A weaker pull than this is below float32's resolution. */
static const float FAINTEST_PULL = 1e-7f;
/* Adding and taking away this rounds a vanishing weight to zero before it turns denormal, which is slow. */
static const float FLUSH = 1e-10f;

INLINE void multiply_by_distance(vec *product, const vec *weights, const float *input, int inputs)
{
    vec sum[VECS] = {0};
    for (int i = 0; i < inputs; i++)
        for (int v = 0; v < VECS; v++) {
            vec difference = weights[i * VECS + v] - input[i];
            sum[v] += difference * difference;
        }
    for (int v = 0; v < VECS; v++)
        product[v] *= sum[v] + DISTANCE_FLOOR;
}

/* Floats that aren't negative sort as their bits do, and an integer minimum vectorises. */
INLINE int first_least(const float *values, int count)
{
    typedef int bits __attribute__((may_alias));
    const bits *keys = (const bits *)values;
    int least = keys[0], index = count;
    for (int i = 0; i < count; i++)
        least = keys[i] < least ? keys[i] : least;
    for (int i = 0; i < count; i++) {
        int candidate = keys[i] == least ? i : count;
        index = candidate < index ? candidate : index;
    }
    return index;
}

KERNEL int msom_winner(const msom_map *map, const float *audio, const float *visual)
{
    int nodes = map->rows * map->cols, inputs = map->n_audio + map->n_visual;
    for (int first = 0; first < nodes; first += MSOM_BLOCK) {
        const vec *block = (const vec *)(map->weights + (size_t)first * inputs);
        vec *product = (vec *)(map->per_node + first);
        for (int v = 0; v < VECS; v++)
            product[v] = (vec){0} + 1.0f;
        if (audio)
            multiply_by_distance(product, block, audio, map->n_audio);
        if (visual)
            multiply_by_distance(product, block + map->n_audio * VECS, visual, map->n_visual);
    }
    return first_least(map->per_node, nodes);
}

/* exp(-d^2 / 2 sigma^2) for d = 0, 1, ... from one exponential, since d^2 grows by the odd numbers. */
INLINE void fill_bell(float *bell, int count, float sigma)
{
    double step = sigma > 0 ? exp(-0.5 / ((double)sigma * sigma)) : 0, ratio = step, height = 1;
    memset(bell, 0, count * sizeof *bell);
    for (int d = 0; d < count && height > FAINTEST_PULL; d++) {
        bell[d] = height;
        height *= ratio;
        ratio *= step * step;
    }
}

INLINE void fill_pulls(const msom_map *map, int node, float rate)
{
    int centre_row = node / map->cols, centre_col = node % map->cols, cols = map->cols;
    float *restrict centre = map->per_node + centre_row * cols;
    for (int col = 0; col < cols; col++)
        centre[col] = rate * map->bell[__builtin_abs(col - centre_col)];
    for (int row = 0; row < map->rows; row++) {
        if (row == centre_row)
            continue;
        float height = map->bell[__builtin_abs(row - centre_row)], *restrict pulls = map->per_node + row * cols;
        for (int col = 0; col < cols; col++)
            pulls[col] = height * centre[col];
    }
    int nodes = map->rows * cols;
    memset(map->per_node + nodes, 0, (-nodes & (MSOM_BLOCK - 1)) * sizeof(float));
}

INLINE int is_felt(const float *pulls)
{
    int felt = 0;
    for (int i = 0; i < MSOM_BLOCK; i++)
        felt |= pulls[i] > FAINTEST_PULL;
    return felt;
}

KERNEL void msom_pull(const msom_map *map, const float *input, int node, float rate, float sigma)
{
    int nodes = map->rows * map->cols, inputs = map->n_audio + map->n_visual;
    fill_bell(map->bell, map->rows > map->cols ? map->rows : map->cols, sigma);
    fill_pulls(map, node, rate);
    for (int first = 0; first < nodes; first += MSOM_BLOCK) {
        if (!is_felt(map->per_node + first))
            continue;
        vec *weights = (vec *)(map->weights + (size_t)first * inputs), pulls[VECS];
        for (int v = 0; v < VECS; v++)
            pulls[v] = ((const vec *)(map->per_node + first))[v];
        for (int i = 0; i < inputs; i++, weights += VECS) {
            float target = input[i];
            for (int v = 0; v < VECS; v++)
                weights[v] = (weights[v] + pulls[v] * (target - weights[v]) + FLUSH) - FLUSH;
        }
    }
}
