/* The halo exchange of an SpMM: the routes of the matrix's SpMV, with a whole row of X in the place
 * of each element. */
#include "sparse/spmm/plan.h"

#include "core/memory.h"

typedef struct routing {
    int64_t *col_starts, *request_starts; /* by owner */
    uint32_t *requests, *picks;
    weft_route route;
} routing;

static weft_status write_requests(const weft_matrix *matrix, routing *r) {
    int64_t count = matrix->ghosts.length, at = 0;
    WEFT_TRY(WEFT_NEW_ZEROED(r->request_starts, matrix->ctx->ranks + 1));
    WEFT_TRY(WEFT_NEW(r->requests, count));
    for (int owner = 0; owner < matrix->ctx->ranks; owner++) {
        for (; at < count && matrix->ghost_columns[at] < r->col_starts[owner + 1]; at++)
            r->requests[at] = (uint32_t)(matrix->ghost_columns[at] - r->col_starts[owner]);
        r->request_starts[owner + 1] = at;
    }
    return WEFT_OK;
}

static weft_status allocate_buffers(weft_spmm *plan) {
    const weft_matrix *matrix = plan->matrix;
    WEFT_TRY(weft_spmm_allocate(plan, plan->sent_rows, &plan->sent));
    WEFT_TRY(weft_spmm_allocate(plan, matrix->ghosts.length, &plan->ghosts));
    if (weft_takes_interleaved(&matrix->off_diagonal))
        return WEFT_OK;
    return weft_spmm_allocate(plan, matrix->ghosts.length, &plan->ghosts_by_vector);
}

static weft_status keep_picks(weft_spmm *plan, routing *r) {
    size_t bytes = (size_t)plan->sent_rows * sizeof *plan->picks;
    plan->picks = r->picks;
    r->picks = NULL;
    plan->info.held_bytes += (int64_t)bytes;
    WEFT_TRY(weft_device_adopt(&plan->matrix->ctx->stream, &plan->picks, bytes));
    return allocate_buffers(plan);
}

static void widen(weft_peers *peers, int vectors) {
    for (int i = 0; i <= peers->count; i++)
        peers->start[i] *= vectors;
}

static weft_status plan_routed(weft_spmm *plan, int64_t own_rows, routing *r) {
    const weft_matrix *matrix = plan->matrix;
    weft_context *ctx = matrix->ctx;
    WEFT_TRY(weft_starts_from_counts(ctx, own_rows, &r->col_starts));
    WEFT_TRY(weft_agree(ctx, write_requests(matrix, r)));
    WEFT_TRY(weft_route_find(ctx, r->request_starts, &r->route));
    plan->sent_rows = weft_peers_total(&r->route.in);
    WEFT_TRY(weft_agree(ctx, WEFT_NEW(r->picks, plan->sent_rows)));
    WEFT_TRY(weft_route_move(ctx, &r->route, r->requests, r->picks, sizeof *r->picks));
    WEFT_TRY(weft_agree(ctx, keep_picks(plan, r)));
    widen(&r->route.in, plan->info.vectors);
    widen(&r->route.out, plan->info.vectors);
    return weft_exchange_create_packed(ctx, matrix->ghosts.type, &r->route.in, &r->route.out,
                                       plan->ghosts, matrix->options.transport, &plan->exchange);
}

static weft_status plan_gathered(weft_spmm *plan, int64_t own_rows) {
    const weft_matrix *matrix = plan->matrix;
    int vectors = plan->info.vectors;
    plan->sent_rows = own_rows;
    WEFT_TRY(weft_agree(matrix->ctx, allocate_buffers(plan)));
    return weft_exchange_create_gathered(matrix->ctx, matrix->ghosts.type, own_rows * vectors,
                                         matrix->ghosts.length * vectors, plan->ghosts,
                                         &plan->exchange);
}

weft_status weft_spmm_plan_halo(weft_spmm *plan) {
    const weft_matrix_info *info = &plan->matrix->info;
    int64_t own_rows = info->local_cols;
    if (info->mode == WEFT_MODE_ALLGATHER || info->mode == WEFT_MODE_ALLGATHER_OVERLAP)
        return plan_gathered(plan, own_rows);
    routing r = {0};
    weft_status status = plan_routed(plan, own_rows, &r);
    weft_route_free(&r.route);
    free(r.col_starts);
    free(r.request_starts);
    free(r.requests);
    free(r.picks);
    return status;
}
