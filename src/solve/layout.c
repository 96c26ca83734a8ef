/* When a solver partitions its matrix, and what must follow the rows then. */
#include "solve/layout.h"

#include "core/memory.h"
#include "solve/choose.h"
#include "solve/plan.h"
#include "solve/precond/table.h"
#include "sparse/csr/block_csr.h"

enum {
    /* PT-Scotch runs on the host, and takes about as long as this many products. */
    CPU_PARTITION_PRODUCTS = 1000,
    GPU_PARTITION_PRODUCTS = 50000
};

weft_status weft_solver_locate_rows(weft_solver *s) {
    int64_t *starts = NULL;
    weft_status status = weft_starts_from_counts(s->ctx, s->a.shape.length, &starts);
    if (status == WEFT_OK) {
        s->a.first = starts[s->ctx->rank];
        s->a.total = starts[s->ctx->ranks];
    }
    free(starts);
    return status;
}

static weft_status redistribute(weft_solver *s) {
    int unknowns = s->hints.near_null.block_size;
    if (unknowns == 0 && s->options.block_size <= WEFT_MAX_BLOCK_SIDE)
        unknowns = s->options.block_size;
    s->may_partition = false;
    return weft_ordering_redistribute(&s->ordering, unknowns);
}

/* The hints go along `way`. */
static weft_status follow_ordering(weft_solver *s, const weft_ordering *way) {
    if (s->a.matrix) {
        s->a = weft_linop_of_matrix(s->ordering.used);
        s->a.has_diagonal = true;
    }
    s->a.ordering = &s->ordering;
    WEFT_TRY(weft_solver_locate_rows(s));
    if (weft_ordering_is_given(&s->ordering))
        return WEFT_OK;
    WEFT_TRY(weft_solver_reserve(s, &s->ordered_b));
    WEFT_TRY(weft_solver_reserve(s, &s->ordered_x));
    return weft_hints_reorder(way, s->ordered_x, &s->hints);
}

/* A preconditioner that works in the caller's order keeps the rows on their ranks. */
weft_status weft_solver_lay_out(weft_solver *s) {
    const weft_precond_ops *ops = weft_precond_ops_of(s->options.precond);
    s->may_partition = s->a.matrix && !ops->keeps_given_order && !ops->is_complete;
    if (s->may_partition && weft_expects_many_iterations(s) && !s->any_has_gpu)
        WEFT_TRY(redistribute(s));
    return follow_ordering(s, &s->ordering);
}

static weft_status move_to_partition(weft_solver *s) {
    weft_ordering way = s->ordering;
    way.starts_in_plan_order = true;
    weft_solver_unplan(s);
    weft_solver_release_vectors(s);
    s->updates = -1;
    return follow_ordering(s, &way);
}

weft_status weft_solver_review_layout(weft_solver *s) {
    WEFT_TRY(weft_failure_raise(&s->failure));
    if (!s->may_partition ||
        s->products < (s->any_has_gpu ? GPU_PARTITION_PRODUCTS : CPU_PARTITION_PRODUCTS))
        return WEFT_OK;
    WEFT_TRY(redistribute(s));
    return s->ordering.partition ? weft_failure_note(&s->failure, move_to_partition(s)) : WEFT_OK;
}
