/* How the ranks fail together in the set-up of multigrid, where local steps and messages alternate.
 *
 * A local failure simply returns. Every collective step opens with an agreement, and so does the
 * end of the set-up, so the rank that has failed meets the others in whichever they reach next. */
#ifndef WEFT_SOLVE_AMG_COLLECTIVE_H
#define WEFT_SOLVE_AMG_COLLECTIVE_H

#include "comm/setup/context.h"
#include "device/workspace.h"

typedef struct weft_amg_ranks {
    weft_context *ctx;
    bool have_failed; /* all of them, and they know it */
} weft_amg_ranks;

static inline weft_status weft_amg_note(weft_amg_ranks *ranks, weft_status agreed) {
    ranks->have_failed = agreed != WEFT_OK;
    return agreed;
}

static inline weft_status weft_amg_agree(weft_amg_ranks *ranks, weft_status mine) {
    return ranks->have_failed ? mine : weft_amg_note(ranks, weft_agree(ranks->ctx, mine));
}

/* Makes a collective call, which fails on all ranks or on none. */
#define WEFT_TOGETHER(ranks, call)                                                                 \
    do {                                                                                           \
        WEFT_TRY(weft_amg_agree(ranks, WEFT_OK));                                                  \
        WEFT_TRY(weft_amg_note(ranks, call));                                                      \
    } while (0)

/* Collective. Merges the tallies of all ranks. */
static inline weft_status weft_amg_merge(weft_amg_ranks *ranks, weft_tally *tally) {
    const weft_context *ctx = ranks->ctx;
    WEFT_TRY(weft_amg_agree(ranks, WEFT_OK));
    WEFT_TRY(weft_amg_note(ranks, weft_reduce(ctx, tally->sum, WEFT_TALLIES, WEFT_SUM)));
    WEFT_TRY(weft_amg_note(ranks, weft_reduce(ctx, tally->max, WEFT_TALLIES, WEFT_MAX)));
    WEFT_TRY(weft_amg_note(ranks, weft_reduce_reals(ctx, tally->real_sum, WEFT_TALLIES, WEFT_SUM)));
    return weft_amg_note(ranks, weft_reduce_reals(ctx, tally->real_max, WEFT_TALLIES, WEFT_MAX));
}

#endif
