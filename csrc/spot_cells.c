/* The one pass over the frame: each cell's brightest value, and the cells that stand above their surroundings.
 * Loops run over whole vectors of padded rows, so that none ends in scalar code. */
#include <string.h>

#include "spot_parts.h"

enum { VECTOR = 64, REACH = 3, POOL = 4, LEVELS = 256, NONE = -1 };

/* Cell maxima, with zeros for REACH cells all round. */
typedef struct {
    uint8_t *cells;
    int columns, rows, stride;
} grid;

/* A list of cells for each grey level, which sorts them for nothing. */
typedef struct {
    int16_t first[LEVELS], next[SEEDS_MAX];
    seed seeds[SEEDS_MAX];
    int count, dimmest;
} ranking;

INLINE int parts(int length, int part) { return (length + part - 1) / part; }
INLINE int padded(int length) { return parts(length, VECTOR) * VECTOR; }

INLINE size_t grid_size(int columns, int rows) { return (size_t)padded(columns + REACH) * (rows + 2 * REACH + 2); }
INLINE size_t line_size(int width) { return (size_t)padded(parts(width, CELL) + REACH) * CELL * SPOTS_BGR; }

size_t spots_workspace_size(int width, int height)
{
    return VECTOR + 2 * line_size(width) + 2 * grid_size(parts(width, CELL), parts(height, CELL));
}

INLINE grid blank_grid(uint8_t *memory, int columns, int rows)
{
    int stride = padded(columns + REACH);
    memset(memory, 0, grid_size(columns, rows));
    return (grid){memory + (REACH + 1) * stride, columns, rows, stride};
}

INLINE void take_in(const uint8_t *restrict upper, ptrdiff_t down, int count, int first, uint8_t *restrict maxima)
{
#pragma GCC unroll 1
    for (int i = 0; i < count; i++)
        maxima[i] = brighter(first ? 0 : maxima[i], brighter(upper[i], upper[down + i]));
}

/* Two rows, while the next two are fetched in the order of their addresses: memory gives one stream much faster than
 * several. The last vector overlaps the one before it, which does no harm to a maximum. */
INLINE void take_in_rows(const uint8_t *upper, ptrdiff_t down, int bytes, int first, uint8_t *maxima)
{
    if (bytes < VECTOR) {
        take_in(upper, down, bytes, first, maxima);
        return;
    }
    const uintptr_t next = (uintptr_t)upper + 2 * down; /* may be past the frame, where a prefetch does nothing */
    for (int i = 0; i < bytes - VECTOR; i += VECTOR) {
        __builtin_prefetch((const void *)(next + 2 * i));
        __builtin_prefetch((const void *)(next + 2 * i + VECTOR));
        take_in(upper + i, down, VECTOR, first, maxima + i);
    }
    __builtin_prefetch((const void *)(next + 2 * bytes - 2 * VECTOR));
    __builtin_prefetch((const void *)(next + 2 * bytes - VECTOR));
    take_in(upper + bytes - VECTOR, down, VECTOR, first, maxima + bytes - VECTOR);
}

/* Down `rows` rows, of which an odd last one pairs with itself. */
INLINE void column_maxima(const uint8_t *top, ptrdiff_t stride, int rows, int bytes, uint8_t *out)
{
    take_in_rows(top, rows > 1 ? stride : 0, bytes, 1, out);
    for (int r = 2; r < rows; r += 2)
        take_in_rows(top + r * stride, r + 1 < rows ? stride : 0, bytes, 0, out);
}

/* out[i] is the brightest of every `step`th among the ith `group` bytes. */
INLINE void group_maxima(const uint8_t *restrict in, int group, int step, int count, uint8_t *restrict out)
{
    for (int i = 0; i < padded(count); i++) {
        uint8_t value = in[group * i];
        for (int k = step; k < group; k += step)
            value = brighter(value, in[group * i + k]);
        out[i] = value;
    }
}

INLINE void scan(const spots_frame *frame, uint8_t *line, uint8_t *spare, const grid *fine)
{
    const int columns = fine->columns, bytes = frame->width * frame->format;
    for (int row = 0; row < fine->rows; row++) {
        uint8_t *cells = fine->cells + row * fine->stride;
        int y = row * CELL;
        column_maxima(address(frame, 0, y), frame->stride, least(CELL, frame->height - y), bytes, line);
        if (frame->format == SPOTS_GREY) {
            group_maxima(line, CELL, 1, columns, cells);
        } else if (frame->format == SPOTS_YUYV) {
            group_maxima(line, CELL, 2, 2 * columns, spare);
            group_maxima(spare, 2, 1, columns, cells);
        } else {
            group_maxima(line, CELL, 1, 3 * columns, spare);
            group_maxima(spare, 3, 1, columns, cells);
        }
    }
}

INLINE void pool(const grid *fine, uint8_t *line, const grid *coarse)
{
    for (int row = 0; row < coarse->rows; row++) {
        column_maxima(fine->cells + row * POOL * fine->stride, fine->stride, POOL, fine->stride, line);
        group_maxima(line, POOL, 1, coarse->columns, coarse->cells + row * coarse->stride);
    }
}

INLINE uint8_t lowest_toward(const uint8_t *cell, int step, int reach)
{
    uint8_t lowest = cell[step];
    for (int distance = 2; distance <= reach; distance++)
        lowest = darker(lowest, cell[distance * step]);
    return lowest;
}

INLINE uint8_t second_highest_side(const uint8_t *cell, int stride, int reach)
{
    return second_highest(lowest_toward(cell, -1, reach), lowest_toward(cell, 1, reach),
                          lowest_toward(cell, -stride, reach), lowest_toward(cell, stride, reach));
}

/* A cell stands out if the picture falls away from it on three of its four sides. That passes a light beside a window,
 * and neither the window's edges nor its corners. Returns whether any of the VECTOR cells does. */
INLINE int mark(const uint8_t *restrict cells, int stride, int reach, uint8_t noise_margin, uint8_t *restrict marks)
{
    uint8_t any = 0;
    for (int i = 0; i < VECTOR; i++) {
        uint8_t floor = second_highest_side(cells + i, stride, reach), rise = brighter(cells[i], floor) - floor;
        marks[i] = (rise >= margin_over(floor, noise_margin)) & (cells[i] >= second_highest_side(cells + i, stride, 1));
        any |= marks[i];
    }
    return any;
}

/* When full, the ranking gives up its dimmest cell for a brighter one. */
INLINE void rank(ranking *ranks, seed cell)
{
    int slot = ranks->count;
    if (slot == SEEDS_MAX) {
        while (ranks->first[ranks->dimmest] == NONE)
            ranks->dimmest++;
        if (cell.level <= ranks->dimmest)
            return;
        slot = ranks->first[ranks->dimmest];
        ranks->first[ranks->dimmest] = ranks->next[slot];
    } else {
        ranks->count++;
    }
    ranks->seeds[slot] = cell;
    ranks->next[slot] = ranks->first[cell.level];
    ranks->first[cell.level] = slot;
}

/* Ranks the fine cell that gave a marked cell its value. */
INLINE void rank_source(ranking *ranks, const grid *fine, int scale, int level, int column, int row)
{
    for (int r = row * scale; r < (row + 1) * scale; r++)
        for (int c = column * scale; c < (column + 1) * scale; c++)
            if (fine->cells[r * fine->stride + c] == level) {
                rank(ranks, (seed){c * CELL, r * CELL, level, scale == 1 ? SMALL_EXTENT : WIDE_EXTENT});
                return;
            }
}

INLINE void rank_marked(ranking *ranks, const grid *cells, const grid *fine, int scale, uint8_t noise_margin)
{
    uint8_t marks[VECTOR];
    for (int row = 0; row < cells->rows; row++)
        for (int start = 0; start < cells->columns; start += VECTOR) {
            const uint8_t *run = cells->cells + row * cells->stride + start;
            if (!mark(run, cells->stride, scale == 1 ? REACH - 1 : REACH, noise_margin, marks))
                continue;
            for (int word = 0; word < VECTOR; word += 8) {
                uint64_t bits;
                memcpy(&bits, marks + word, sizeof bits);
                for (; bits; bits &= bits - 1) {
                    int i = word + __builtin_ctzll(bits) / 8;
                    rank_source(ranks, fine, scale, run[i], start + i, row);
                }
            }
        }
}

KERNEL int spots_seeds(const spots_frame *frame, uint8_t noise_margin, uint8_t *workspace, seed *seeds)
{
    const int columns = parts(frame->width, CELL), rows = parts(frame->height, CELL);
    const size_t line_bytes = line_size(frame->width);
    uint8_t *line = workspace + -(uintptr_t)workspace % VECTOR, *spare = line + line_bytes, *grids = spare + line_bytes;
    grid fine = blank_grid(grids, columns, rows);
    grid coarse = blank_grid(grids + grid_size(columns, rows), parts(columns, POOL), parts(rows, POOL));

    memset(line, 0, 2 * line_bytes);
    scan(frame, line, spare, &fine);
    memset(line, 0, line_bytes);
    pool(&fine, line, &coarse);

    ranking ranks;
    ranks.count = ranks.dimmest = 0;
    memset(ranks.first, NONE, sizeof ranks.first);
    rank_marked(&ranks, &fine, &fine, 1, noise_margin);
    rank_marked(&ranks, &coarse, &fine, POOL, noise_margin); /* spots too wide for the fine cells' reach */

    int count = 0;
    for (int level = LEVELS - 1; count < ranks.count; level--)
        for (int slot = ranks.first[level]; slot != NONE; slot = ranks.next[slot])
            seeds[count++] = ranks.seeds[slot];
    return count;
}
