/* The split of a rank's rows into the diagonal and off-diagonal block, and the plan of the halo
 * exchange of x. */
#include "sparse/matrix.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "sparse/assemble/entries.h"
#include "sparse/planner.h"

/* Overlapping takes a second pass over the rows that have off-diagonal entries. That pays when
 * there are this many entries in the diagonal block, for each such row, to hide the exchange
 * behind. */
enum {
    DIAGONAL_ENTRIES_PER_SPLIT_ROW = 4
};

typedef struct distribution {
    weft_matrix *matrix;
    const weft_csr_rows *rows;
    const int64_t *col_starts;
    weft_type storage_type, vector_type;
    weft_column_range own;
    weft_outside outside;
    bool splits, gathers_all, exchanges;

    weft_column_set needed;
    int64_t *request_starts; /* by owner */
    uint32_t *requests, *picks;
    weft_route route;
} distribution;

static weft_status choose_mode(distribution *d) {
    weft_mode mode = d->matrix->options.mode;
    const weft_context *ctx = d->matrix->ctx;
    WEFT_TRY(weft_agree(ctx, weft_count_outside(&ctx->stream, d->rows, d->own, &d->outside)));
    int64_t totals[] = {d->rows->entries - d->outside.entries, d->outside.rows};
    WEFT_TRY(weft_reduce(ctx, totals, 2, WEFT_SUM));
    if (mode == WEFT_MODE_AUTO && d->matrix->options.reproducible)
        mode = WEFT_MODE_ONESHOT; /* which keeps rows whole */
    if (mode == WEFT_MODE_AUTO)
        mode = totals[0] >= DIAGONAL_ENTRIES_PER_SPLIT_ROW * totals[1] ? WEFT_MODE_OVERLAP
                                                                       : WEFT_MODE_ONESHOT;
    d->matrix->info.mode = mode;
    d->gathers_all = mode == WEFT_MODE_ALLGATHER || mode == WEFT_MODE_ALLGATHER_OVERLAP;
    d->exchanges = d->gathers_all ? ctx->ranks > 1 : totals[1] > 0;
    d->splits = !d->exchanges || mode == WEFT_MODE_OVERLAP || mode == WEFT_MODE_ALLGATHER_OVERLAP;
    return WEFT_OK;
}

static weft_status build_block(const distribution *d, weft_workspace *work,
                               const weft_subpattern *sub, weft_block *block) {
    const weft_matrix_options *options = &d->matrix->options;
    weft_block_input input = {&d->matrix->ctx->stream,
                              &sub->pattern,
                              d->storage_type,
                              d->vector_type,
                              .entries = sub->entries,
                              .block_size = (int)options->block_size,
                              .first_column = d->matrix->info.first_col};
    WEFT_TRY(weft_plan_block(&input, options->format, options->reproducible, block));
    block->row_map = sub->row_map;
    weft_keep(work, sub->row_map);
    return WEFT_OK;
}

static weft_status build_diagonal(distribution *d, weft_workspace *work) {
    weft_subpattern sub;
    WEFT_TRY(weft_extract_inside(work, d->rows, &d->outside, &sub));
    return build_block(d, work, &sub, &d->matrix->diagonal);
}

static weft_status build_off_diagonal(distribution *d, weft_workspace *work) {
    weft_matrix *matrix = d->matrix;
    if (d->gathers_all && d->rows->cols > WEFT_MAX_LOCAL_INDICES)
        return WEFT_FAIL(WEFT_ERR_LIMIT,
                         "the allgather modes take at most %" PRId64 " columns, not %" PRId64
                         ": use another mode",
                         WEFT_MAX_LOCAL_INDICES, d->rows->cols);
    weft_subpattern sub;
    WEFT_TRY(weft_extract_outside(work, d->rows, d->splits ? &d->outside : NULL,
                                  d->gathers_all ? NULL : &d->needed, &sub));
    matrix->ghosts = weft_one_vec(NULL, sub.pattern.cols, d->vector_type);
    WEFT_TRY(weft_check_local_indices(matrix->ghosts.length, "elements of x"));
    WEFT_TRY(matrix->ctx->device.ops->allocate(weft_ghost_bytes(matrix), &matrix->ghosts.data));
    WEFT_TRY(build_block(d, work, &sub, &matrix->off_diagonal));
    matrix->off_diagonal.accumulates = d->splits;
    return WEFT_OK;
}

/* Returns the subpattern to the pool before the values get their memory. */
static weft_status store(distribution *d, weft_status (*build)(distribution *, weft_workspace *),
                         weft_block *block) {
    weft_workspace work = {.stream = &d->matrix->ctx->stream};
    weft_status status = build(d, &work);
    weft_workspace_close(&work);
    return status == WEFT_OK ? weft_block_install(work.stream, block) : status;
}

/* The needed columns ascend, so those of each owner are one range. */
static weft_status write_requests(distribution *d) {
    int ranks = d->matrix->ctx->ranks;
    WEFT_TRY(WEFT_NEW_ZEROED(d->request_starts, ranks + 1));
    WEFT_TRY(WEFT_NEW(d->requests, d->needed.count));
    int64_t at = 0;
    for (int owner = 0; owner < ranks; owner++) {
        for (; at < d->needed.count && d->needed.columns[at] < d->col_starts[owner + 1]; at++)
            d->requests[at] = (uint32_t)(d->needed.columns[at] - d->col_starts[owner]);
        d->request_starts[owner + 1] = at;
    }
    d->matrix->ghost_columns = d->needed.columns;
    d->needed.columns = NULL;
    return WEFT_OK;
}

/* Each rank tells the owners what it needs; x then takes the same route the other way. */
static weft_status plan_halo(distribution *d) {
    weft_matrix *matrix = d->matrix;
    weft_context *ctx = matrix->ctx;
    WEFT_TRY(weft_agree(ctx, write_requests(d)));
    WEFT_TRY(weft_route_find(ctx, d->request_starts, &d->route));
    WEFT_TRY(weft_agree(ctx, WEFT_NEW(d->picks, weft_peers_total(&d->route.in))));
    WEFT_TRY(weft_route_move(ctx, &d->route, d->requests, d->picks, sizeof *d->picks));
    return weft_exchange_create_routed(ctx, matrix->ghosts.type, &d->route.in, d->picks,
                                       &d->route.out, matrix->ghosts.data,
                                       matrix->options.transport, &matrix->exchange);
}

/* The least that planning will hold on the host: the gathered x, and on the CPU a source and a
 * value for each entry. */
static double host_bytes(const distribution *d) {
    double gathered = d->gathers_all && d->exchanges ? (double)d->rows->cols : 0;
    double stored = (double)d->rows->entries * (double)(4 + weft_type_bytes(d->storage_type)) +
                    (double)d->rows->count * 6;
    return gathered * (double)weft_type_bytes(d->vector_type) +
           (weft_is_gpu(&d->matrix->ctx->device) ? 0 : stored);
}

static weft_status distribute(distribution *d) {
    weft_matrix *matrix = d->matrix;
    const weft_context *ctx = matrix->ctx;
    WEFT_TRY(choose_mode(d));
    WEFT_TRY(weft_require_memory(ctx, host_bytes(d), "planning the product"));
    weft_report_progress(ctx, "planning", 0);
    WEFT_TRY(weft_agree(ctx, d->splits ? store(d, build_diagonal, &matrix->diagonal) : WEFT_OK));
    if (!d->exchanges)
        return WEFT_OK;
    weft_report_progress(ctx, "planning", 0.5);
    WEFT_TRY(weft_agree(ctx, store(d, build_off_diagonal, &matrix->off_diagonal)));
    if (!d->gathers_all)
        return plan_halo(d);
    return weft_exchange_create_gathered(matrix->ctx, matrix->ghosts.type,
                                         d->own.end - d->own.first, matrix->ghosts.length,
                                         matrix->ghosts.data, &matrix->exchange);
}

weft_status weft_matrix_distribute(weft_matrix *matrix, const weft_csr_rows *rows,
                                   const int64_t *col_starts) {
    int rank = matrix->ctx->rank;
    weft_type type = matrix->type;
    distribution d = {matrix,
                      rows,
                      col_starts,
                      .storage_type = type,
                      .vector_type = type,
                      .own = {col_starts[rank], col_starts[rank + 1]}};
    weft_status status = distribute(&d);
    free(d.needed.columns);
    weft_route_free(&d.route);
    free(d.request_starts);
    free(d.requests);
    free(d.picks);
    return status;
}
