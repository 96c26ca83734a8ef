/* What the device table needs to know of a parallel loop. device/parallel.h has the interface. */
#ifndef WEFT_DEVICE_LOOP_H
#define WEFT_DEVICE_LOOP_H

#include "core/error.h"

#include <stddef.h>

struct weft_stream;

enum {
    WEFT_MAX_TEAM_LANES = 32,
    WEFT_MAX_SCRATCH_BYTES = 32 << 10,
    WEFT_TALLIES = 4
};

/* The items of a loop, and the team that takes each. */
typedef struct weft_range {
    int64_t count;
    int lanes; /* on a GPU: a power of two up to WEFT_MAX_TEAM_LANES. A CPU's team has one. */
    int scratch_bytes; /* of each team: shared memory on a GPU */
} weft_range;

/* The lanes that share an item. */
typedef struct weft_team {
    int lane, lanes;
    void *scratch;    /* aligned to 16 bytes. It holds garbage when an item begins. */
    unsigned members; /* its lanes in a GPU's warp */
} weft_team;

/* The results of a reduction. Sums start from 0, and maxima from the least value of their type. A
 * minimum is the maximum of the negatives. The order of a real sum depends only on the range and on
 * the kind of device. */
typedef struct weft_tally {
    int64_t sum[WEFT_TALLIES], max[WEFT_TALLIES];
    double real_sum[WEFT_TALLIES], real_max[WEFT_TALLIES];
} weft_tally;

/* One loop body, compiled for both devices. The tally is null unless it is a reduction. */
typedef struct weft_parallel_loop {
    void (*cpu)(const void *arguments, weft_range range, int64_t first, int64_t end,
                weft_tally *tally);
    /* Thread block i writes parts[i]. */
    weft_status (*cuda)(const struct weft_stream *stream, const void *arguments, weft_range range,
                        weft_tally *parts, int64_t *part_count);
    size_t argument_bytes;
} weft_parallel_loop;

/* Keys with a value each. A sort moves them between the two buffers, and swaps the pointers so that
 * the first of each holds the result. */
typedef struct weft_sorting {
    void *keys[2];
    uint32_t *values[2];
    int64_t count;
    size_t key_bytes; /* 4 or 8; keys are unsigned */
    int bits;         /* only the lowest so many of a key are compared */
} weft_sorting;

#endif
