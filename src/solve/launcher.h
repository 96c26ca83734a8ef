/* Launching fused kernels and replaying their graphs: the scalars that they share, and the buffers
 * of their reductions. Nothing here depends on the length or type of the vectors. */
#ifndef WEFT_SOLVE_LAUNCHER_H
#define WEFT_SOLVE_LAUNCHER_H

#include "comm/setup/context.h"
#include "graph/graph.h"
#include "solve/arena.h"
#include "solve/kernels/fused.h"
#include "solve/kernels/superaccumulator.h"

typedef struct weft_launcher {
    weft_context *ctx;
    weft_krylov_state *device, *host; /* the scalars, and the host's copy */
    weft_sums sums;
    void *totals;         /* of the sums' words over the ranks */
    double *dot_parts;    /* that an SpMV leaves of a dot product; null if it cannot be fused */
    weft_failure failure; /* the first of a callback or a host step since the ranks last agreed */
} weft_launcher;

/* Close it on failure too. */
weft_status weft_launcher_open(weft_launcher *l, weft_context *ctx, bool is_exact);
void weft_launcher_close(weft_launcher *l);
/* For kernels with up to `sums` sums, and SpMVs with `dot_parts` partial sums, or -1 for none. */
weft_status weft_launcher_hold_buffers(weft_launcher *l, weft_arena *arena, int sums,
                                       int64_t dot_parts);

static inline int64_t weft_words_of_sums(const weft_launcher *l, int sums) {
    return (int64_t)sums * (l->sums.is_exact ? WEFT_EXACT_WORDS : 1);
}

/* Adds the state and the buffers for `sums` sums. */
weft_fused weft_bind_fused(const weft_launcher *l, weft_fused fused, int sums);
weft_status weft_run_fused(const weft_stream *stream, const weft_fused *bound);

/* Of one of the last WEFT_HISTORY iterations, as of the last download. */
static inline double weft_residual_of(const weft_launcher *l, int64_t iteration) {
    return ((const weft_krylov_record *)l->host)->history[iteration % WEFT_HISTORY];
}

/* Sends the host's copy of the scalars. */
weft_status weft_upload_state(const weft_launcher *l);
/* Outside a graph. */
weft_status weft_launch(const weft_launcher *l, weft_fused fused, int sums);
/* Collective. Uploads a running state, launches, and gives the host the sums over all ranks. */
weft_status weft_launch_and_sum(const weft_launcher *l, weft_fused fused, int count, double *sums);
/* Collective. Likewise for a kernel without sums, which has ended on return. */
weft_status weft_launch_and_wait(const weft_launcher *l, weft_fused fused);

/* Collective. Replays a graph, which may be null. `status` is this rank's so far, and the ranks do
 * not yet agree on the one that is returned. */
weft_status weft_queue_replays(weft_graph *graph, int64_t times, weft_status status);
/* Likewise, and then updates the host's copy. */
weft_status weft_replay_and_download(const weft_launcher *l, weft_graph *graph, int64_t times,
                                     weft_status status);
/* Adds a callback's failure to this rank's status. */
weft_status weft_with_callbacks(weft_launcher *l, weft_status status);
/* Collective. Uploads a running state, replays, and agrees on the result. */
weft_status weft_replay_whole(weft_launcher *l, weft_graph *graph, int64_t times);

#endif
