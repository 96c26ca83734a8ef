/* Device arrays that are counted and released together. */
#ifndef WEFT_SOLVE_ARENA_H
#define WEFT_SOLVE_ARENA_H

#include "core/vec.h"
#include "device/device.h"

typedef struct weft_arena {
    const weft_stream *stream;
    bool meets_mpi; /* its arrays may be buffers of MPI, so they are not the pool's */
    void **arrays;
    int64_t count;
    int vectors;
    int64_t bytes;
} weft_arena;

/* `array` points to a pointer. Allocates unless that is set; then uploads `host`, if given. So new
 * values go into the arrays that CUDA graphs have captured. */
weft_status weft_arena_hold(weft_arena *arena, void *array, const void *host, size_t bytes);
weft_status weft_arena_zeros(weft_arena *arena, void *array, int64_t words);
/* `count` vectors with the length and type of `shape`. */
weft_status weft_arena_vectors(weft_arena *arena, weft_vec shape, int count, weft_vec *vectors);
/* The device must have finished with the arrays. */
void weft_arena_release(weft_arena *arena);

#endif
