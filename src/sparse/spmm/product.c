/* The distributed SpMM as graph nodes: halo exchange, diagonal block, off-diagonal block. */
#include "sparse/spmm/plan.h"

#include "sparse/spmm/repack.h"

static weft_multivector from_vector(weft_multivector all, int first, weft_type type) {
    if (all.data) /* a rank may have no rows of X */
        all.data = (char *)all.data + first * all.vector_stride * (int64_t)weft_type_bytes(type);
    return all;
}

/* The path of any format that has no SpMM kernel. The plan has made X and Y column-major. */
static weft_status multiply_each(const weft_stream *stream, const weft_block *block,
                                 const weft_spmm_pass *all, int64_t y_rows) {
    weft_type type = block->vector_type;
    weft_epilogue epilogue = {.alpha = all->alpha,
                              .beta = all->beta,
                              .alpha_imaginary = all->alpha_imaginary,
                              .beta_imaginary = all->beta_imaginary};
    for (int vector = 0; vector < all->count; vector++) {
        weft_vec x = weft_one_vec(from_vector(all->x, vector, type).data, block->cols, type);
        weft_vec y = weft_one_vec(from_vector(all->y, vector, type).data, y_rows, type);
        WEFT_TRY(weft_block_multiply(stream, block, x, y, &epilogue));
    }
    return WEFT_OK;
}

static weft_status multiply_block(const weft_stream *stream, const weft_spmm *plan,
                                  const weft_block *block, weft_multivector x) {
    weft_spmm_pass all = plan->running;
    all.x = x;
    if (block->rows == 0)
        return WEFT_OK;
    if (!weft_multiplies_several(block))
        return multiply_each(stream, block, &all, plan->info.local_rows);
    for (int first = 0; first < all.count; first += WEFT_SPMM_VECTORS) {
        weft_spmm_pass pass = {from_vector(all.x, first, block->vector_type),
                               from_vector(all.y, first, block->vector_type),
                               (int)weft_min(WEFT_SPMM_VECTORS, all.count - first),
                               all.alpha,
                               block->accumulates ? 1 : all.beta,
                               block->row_map,
                               all.alpha_imaginary,
                               block->accumulates ? 0 : all.beta_imaginary};
        WEFT_TRY(block->ops->multiply_several(stream, block, &pass));
    }
    return WEFT_OK;
}

static weft_status multiply_diagonal(void *argument, const weft_stream *stream,
                                     void *const *arrays) {
    (void)arrays;
    const weft_spmm *plan = *(weft_spmm **)argument;
    return multiply_block(stream, plan, &plan->matrix->diagonal, plan->running.x);
}

static weft_status multiply_off_diagonal(void *argument, const weft_stream *stream,
                                         void *const *arrays) {
    (void)arrays;
    const weft_spmm *plan = *(weft_spmm **)argument;
    const weft_matrix *matrix = plan->matrix;
    weft_multivector ghosts = {plan->ghosts, plan->info.vectors, 1};
    if (weft_takes_interleaved(&matrix->off_diagonal))
        return multiply_block(stream, plan, &matrix->off_diagonal, ghosts);
    weft_repack transpose = {.to = {plan->ghosts_by_vector, 1, matrix->ghosts.length},
                             .from = ghosts,
                             .rows = matrix->ghosts.length,
                             .vectors = plan->info.vectors,
                             .type = matrix->ghosts.type};
    WEFT_TRY(weft_repack_run(stream, &transpose));
    return multiply_block(stream, plan, &matrix->off_diagonal, transpose.to);
}

/* The kernels find their operands in the plan, which also stands in for Y. */
static weft_status record_block(weft_spmm *plan, const char *title, weft_kernel_fn *kernel) {
    weft_spmm *argument[] = {plan};
    WEFT_TRY(
        weft_graph_open_kernel(plan->graph, "product", title, kernel, argument, sizeof argument));
    WEFT_TRY(weft_graph_use(plan->graph, &plan->running, 1, true));
    return weft_graph_claim(plan->graph, plan->matrix);
}

static weft_status record_exchange(weft_spmm *plan, int64_t ghost_bytes) {
    weft_graph *graph = plan->graph;
    int node = weft_graph_next_node(graph);
    WEFT_TRY(weft_graph_open_routed(graph, "product", "exchanging x", plan->exchange));
    WEFT_TRY(
        weft_graph_use(graph, plan->sent, (int64_t)weft_spmm_bytes(plan, plan->sent_rows), false));
    WEFT_TRY(weft_graph_use(graph, plan->ghosts, ghost_bytes, true));
    WEFT_TRY(weft_graph_claim(graph, &plan->ghosts));
    /* It costs less than a block, so that the two blocks share a stream. */
    return weft_graph_set_cost(graph, node, 0.5);
}

static weft_status record_nodes(weft_spmm *plan) {
    int64_t ghost_bytes = (int64_t)weft_spmm_bytes(plan, plan->matrix->ghosts.length);
    if (plan->exchange)
        WEFT_TRY(record_exchange(plan, ghost_bytes));
    if (weft_block_exists(&plan->matrix->diagonal))
        WEFT_TRY(record_block(plan, plan->exchange ? "local columns" : NULL, multiply_diagonal));
    if (!plan->exchange)
        return WEFT_OK;
    WEFT_TRY(record_block(plan, "exchanged columns", multiply_off_diagonal));
    WEFT_TRY(weft_graph_use(plan->graph, plan->ghosts, ghost_bytes, false));
    return weft_graph_claim(plan->graph, &plan->ghosts);
}

weft_status weft_spmm_record(weft_spmm *plan) {
    weft_context *ctx = plan->matrix->ctx;
    WEFT_TRY(weft_agree(ctx, weft_graph_create(ctx, &plan->graph)));
    return weft_graph_build_own(plan->graph, record_nodes(plan));
}

weft_status weft_spmm_replay(weft_spmm *plan, weft_status status) {
    weft_repack pack = {.to = {plan->sent, plan->info.vectors, 1},
                        .from = plan->running.x,
                        .picks = plan->picks,
                        .rows = plan->sent_rows,
                        .vectors = plan->info.vectors,
                        .type = plan->info.value_type};
    if (status == WEFT_OK && pack.rows > 0)
        status = weft_repack_run(&plan->matrix->ctx->stream, &pack);
    return weft_graph_replay(plan->graph, WEFT_REPLAY_ALL, status);
}
