/* The primitives over which a set-up step is written once for both devices: for-each and reduce.
 * device/workspace.h has scan, sort and temporary arrays.
 *
 * A file with loops is added by weft_add_loop_sources in src/CMakeLists.txt. The build compiles it
 * as C, and once more with nvcc, which takes only the loops:
 *
 *   #define WEFT_LOOP_SET name_of_this_file
 *   #include "device/parallel.h"
 *   typedef struct scaling { double *y; double factor; } scaling;
 *   WEFT_LOOP(scale, scaling) {
 *       a->y[i] *= a->factor;
 *   }
 *   #ifndef __CUDACC__
 *   ... WEFT_TRY(weft_for_each(stream, &scale, weft_items(n), &(scaling){y, 2}));
 *   #endif
 *
 * A body sees its arguments `a`, the item `i` and its `team`, and must be both C and C++. The
 * arguments are copied to the device, so they may point only to its memory. Items run in any order.
 *
 * All lanes of a team run the body for the same item, and share its work, as in
 * `for (at = first + team.lane; at < end; at += team.lanes)`. All of them must reach each of the
 * team's collective calls. In a reduction every lane has a `tally` of its own. */
#ifndef WEFT_DEVICE_PARALLEL_H
#define WEFT_DEVICE_PARALLEL_H

#include "core/numbers.h"
#include "device/kernels.h"
#include "device/tally.h"

/* The extra level expands WEFT_LOOP_SET before it is pasted. */
#define WEFT_PASTE_LAUNCHER(set, name) weft_##set##_##name##_cuda
#define WEFT_EXPAND_LAUNCHER(set, name) WEFT_PASTE_LAUNCHER(set, name)
#define WEFT_LAUNCHER(name) WEFT_EXPAND_LAUNCHER(WEFT_LOOP_SET, name)
#define WEFT_DECLARE_LAUNCHER(name)                                                                \
    WEFT_INTERNAL weft_status WEFT_LAUNCHER(name)(const weft_stream *stream,                       \
                                                  const void *arguments, weft_range range,         \
                                                  weft_tally *parts, int64_t *part_count)
#define WEFT_LOOP_BODY(name, type)                                                                 \
    WEFT_STEP void name##_body(const type *a, int64_t i __attribute__((unused)),                   \
                               weft_team team __attribute__((unused)),                             \
                               weft_tally *tally __attribute__((unused)))

#ifdef __CUDACC__
#include "device/cuda/loops.cuh"
#else
#include "device/cpu/loops.h"
#endif

#define WEFT_LOOP(name, type) WEFT_DEFINE_LOOP(name, type, false)
#define WEFT_REDUCTION(name, type) WEFT_DEFINE_LOOP(name, type, true)

/* The sum over the lanes below this one. */
WEFT_STEP uint32_t weft_team_sum_below(weft_team team, uint32_t value) {
    uint32_t sum = value;
    for (int distance = 1; distance < team.lanes; distance *= 2) {
        uint32_t other = weft_team_read(team, sum, (team.lane - distance) & (team.lanes - 1));
        sum += team.lane >= distance ? other : 0;
    }
    return sum - value;
}

/* Every lane gets the result of these, which is formed in a fixed order. */
WEFT_DEFINE_TEAM_REDUCTION(weft_team_sum, uint32_t, mine + other)
WEFT_DEFINE_TEAM_REDUCTION(weft_team_max, uint32_t, other > mine ? other : mine)
WEFT_DEFINE_TEAM_REDUCTION(weft_team_or, uint32_t, mine | other)
WEFT_DEFINE_TEAM_REDUCTION(weft_team_sum64, int64_t, mine + other)
WEFT_DEFINE_TEAM_REDUCTION(weft_team_max64, uint64_t, other > mine ? other : mine)
WEFT_DEFINE_TEAM_REDUCTION(weft_team_sum_float, float, mine + other)
WEFT_DEFINE_TEAM_REDUCTION(weft_team_max_float, float, other > mine ? other : mine)
WEFT_DEFINE_TEAM_REDUCTION(weft_team_sum_double, double, mine + other)
WEFT_DEFINE_TEAM_REDUCTION(weft_team_max_double, double, other > mine ? other : mine)

#ifndef __CUDACC__

static inline weft_range weft_items(int64_t count) {
    return (weft_range){count, 1, 0};
}

/* For items that hold `work` things together: about `per_lane` of those to a lane. */
static inline weft_range weft_teams(int64_t count, int64_t work, int per_lane) {
    int lanes = 1;
    while (lanes < WEFT_MAX_TEAM_LANES && work > count * lanes * per_lane)
        lanes *= 2;
    return (weft_range){count, lanes, 0};
}

/* Queues a WEFT_LOOP. It allocates nothing, so a graph may capture it. */
static inline weft_status weft_for_each(const weft_stream *stream, const weft_parallel_loop *loop,
                                        weft_range range, const void *arguments) {
    return stream->device->ops->for_each(stream, loop, range, arguments, NULL);
}

/* Runs a WEFT_REDUCTION, and waits for it. */
static inline weft_status weft_tally_each(const weft_stream *stream, const weft_parallel_loop *loop,
                                          weft_range range, const void *arguments,
                                          weft_tally *total) {
    weft_tally_clear(total);
    return stream->device->ops->for_each(stream, loop, range, arguments, total);
}

#endif
#endif
