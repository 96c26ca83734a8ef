/* The V-cycle of multigrid as nodes of a solver's graph, and the vectors that it works on. */
#ifndef WEFT_SOLVE_AMG_CYCLE_H
#define WEFT_SOLVE_AMG_CYCLE_H

#include "core/numbers.h"
#include "solve/amg/level.h"

/* How far a DIA level reads from a row. */
static inline int64_t weft_amg_reach(const weft_amg_diagonals *d) {
    return d->count ? weft_max(-(int64_t)d->offsets[0], d->offsets[d->count - 1]) : 0;
}

/* A zeroed vector of a level, with margins for all that reads it so far. */
weft_status weft_amg_take_vector(weft_workspace *work, const weft_amg_hierarchy *h,
                                 const weft_amg_level *level, void **vector);

/* Queues a sweep, whose operator it fills in. */
weft_status weft_amg_run_sweep(const weft_stream *stream, const weft_amg_hierarchy *h,
                               const weft_amg_level *level, weft_amg_sweep sweep);

/* z = M r, where M is one cycle from 0. */
void weft_amg_record_cycle(const weft_recorder *recorder, const weft_amg_hierarchy *h, weft_vec r,
                           weft_vec z);

#endif
