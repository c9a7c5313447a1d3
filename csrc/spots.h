/* Finds the bright spots of a frame. spot_cells.c reads every pixel once and names the places worth a look;
 * the other spot_*.c look at those alone. */
#ifndef AVHEADD_SPOTS_H
#define AVHEADD_SPOTS_H

#include <stddef.h>
#include <stdint.h>

enum { SPOTS_MAX = 128 };
enum { SPOTS_GREY = 1, SPOTS_YUYV = 2, SPOTS_BGR = 3 }; /* also the bytes in a pixel */

typedef struct {
    const uint8_t *pixels;
    ptrdiff_t stride;
    int width, height, format;
} spots_frame;

typedef struct {
    float x, y;
    float radius;     /* of a disc with the area that is above half the contrast */
    float elongation; /* length over width */
    float edge;       /* pixels over which it falls from three quarters of the contrast to half */
    float contrast;   /* of the peak over the background, in grey levels */
    float background;
    float peak;             /* the brightest of red, green and blue at its centre */
    float crowding;         /* how far its brightest surroundings rise toward the peak */
    float red, green, blue; /* the light that it adds to the background, in any unit */
    float strength;
    int cut; /* by the frame's edge, so that its centre and size are unknown */
} spots_spot;

size_t spots_workspace_size(int width, int height);

/* Fills `found`, which holds SPOTS_MAX, strongest first, and returns how many. `hints` are x and y of places to look
 * at in any case; those outside the frame are ignored. */
int spots_find(const spots_frame *frame, const float *hints, int n_hints, uint8_t *workspace, spots_spot *found);

#endif
