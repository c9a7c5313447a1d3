/* The loops of the multimodal self-organising map. */
#ifndef AVHEADD_MSOM_MAP_H
#define AVHEADD_MSOM_MAP_H

/* Weights lie as [block][input][node of the block], so that the loops run across nodes and stay vectorised however
 * few the inputs are. Nodes count row by row, and the last block is padded. Audio inputs come first. */
enum { MSOM_BLOCK = 32 };

typedef struct {
    int rows, cols, n_audio, n_visual;
    float *weights;
    float *per_node; /* scratch: a float for each node, padding included */
    float *bell;     /* scratch: max(rows, cols) floats */
} msom_map;

/* The node with the least product of audio and visual distance. One of the two inputs may be NULL. */
int msom_winner(const msom_map *map, const float *audio, const float *visual);

/* Moves `node` and its Gaussian neighbourhood toward `input`, which is the audio and then the visual scores. */
void msom_pull(const msom_map *map, const float *input, int node, float rate, float sigma);

#endif
