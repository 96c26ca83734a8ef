/* The distributed SpMV as graph nodes: halo exchange, diagonal block, off-diagonal block. */
#include "sparse/matrix.h"

#include "sparse/reorder/gather.h"

enum {
    X,
    Y,
    ALPHA,
    BETA,
    OPERANDS
};

typedef struct product {
    weft_matrix *matrix;
    const char *name;
    const void *operands[OPERANDS];
    int64_t bytes[OPERANDS];
    /* With neither of these, the operands say all. */
    const weft_epilogue *changing; /* in the matrix's own graph */
    weft_epilogue fixed;           /* in a solver's, where it has `skip` */
} product;

typedef struct multiplication {
    product product;
    const weft_block *block;
} multiplication;

static weft_status multiply(void *argument, const weft_stream *stream, void *const *arrays) {
    const multiplication *m = argument;
    const product *p = &m->product;
    weft_epilogue epilogue = {arrays[Y], 1, 0, .device_alpha = arrays[ALPHA],
                              .device_beta = arrays[BETA]};
    if (p->changing || p->fixed.skip)
        epilogue = p->changing ? *p->changing : p->fixed;
    if (epilogue.dot_parts && m->block == &p->matrix->off_diagonal)
        epilogue.dot_parts += p->matrix->diagonal.tasks;
    weft_type type = m->block->vector_type;
    int64_t rows = p->matrix->info.local_rows;
    return weft_block_multiply(stream, m->block, weft_one_vec(arrays[X], m->block->cols, type),
                               weft_one_vec(epilogue.y, rows, type), &epilogue);
}

/* A block's scratch serves one product at a time. */
static weft_status record_block(weft_graph *graph, product p, const weft_block *block,
                                const char *title) {
    WEFT_TRY(weft_graph_open_kernel(graph, p.name, title, multiply, &(multiplication){p, block},
                                    sizeof(multiplication)));
    for (int i = 0; i < OPERANDS; i++) {
        WEFT_TRY(weft_graph_use(graph, p.operands[i], p.operands[i] ? p.bytes[i] : 0, i == Y));
        weft_graph_align(graph, i <= Y ? weft_real_type(p.matrix->type) : WEFT_F64);
    }
    if (p.fixed.skip)
        WEFT_TRY(weft_graph_use(graph, p.fixed.skip, sizeof *p.fixed.skip, false));
    /* New values of a matrix reach its transposes. */
    if (p.matrix->origin)
        WEFT_TRY(weft_graph_claim(graph, weft_matrix_owner(p.matrix)->transposes));
    return weft_graph_claim(graph, p.matrix);
}

static weft_status record_exchange(weft_graph *graph, const product *p, int64_t ghost_bytes) {
    int node = weft_graph_next_node(graph);
    WEFT_TRY(weft_graph_open_routed(graph, p->name, "exchanging x", p->matrix->exchange));
    WEFT_TRY(weft_graph_use(graph, p->operands[X], p->bytes[X], false));
    WEFT_TRY(weft_graph_use(graph, p->matrix->ghosts.data, ghost_bytes, true));
    WEFT_TRY(weft_graph_claim(graph, &p->matrix->ghosts));
    /* It costs less than a block, so that the two blocks share a stream. */
    return weft_graph_set_cost(graph, node, 0.5);
}

/* The diagonal block has no hazard with the exchange, and that alone makes the two overlap. */
static weft_status record_product(weft_graph *graph, product p) {
    weft_matrix *matrix = p.matrix;
    int64_t ghost_bytes = (int64_t)weft_ghost_bytes(matrix);
    if (matrix->exchange)
        WEFT_TRY(record_exchange(graph, &p, ghost_bytes));
    if (weft_block_exists(&matrix->diagonal))
        WEFT_TRY(
            record_block(graph, p, &matrix->diagonal, matrix->exchange ? "local columns" : NULL));
    if (!matrix->exchange)
        return WEFT_OK;
    p.operands[X] = matrix->ghosts.data;
    p.bytes[X] = ghost_bytes;
    WEFT_TRY(record_block(graph, p, &matrix->off_diagonal, "exchanged columns"));
    return weft_graph_claim(graph, &matrix->ghosts);
}

static weft_permuted_copy permuted_copy(const weft_matrix *matrix, const uint32_t *picks,
                                        const void *from, void *to) {
    return (weft_permuted_copy){to, from, picks, matrix->info.local_rows, matrix->type, NULL};
}

static weft_status run_copy(void *argument, const weft_stream *stream, void *const *arrays) {
    weft_permuted_copy copy = *(const weft_permuted_copy *)argument;
    copy.from = arrays[0];
    copy.to = arrays[1];
    return weft_copy_permuted(stream, copy);
}

/* Its claims put it in line with the blocks and the exchange, even where no hazards are inferred.
 */
static weft_status record_copy(weft_graph *graph, const product *p, const char *title,
                               weft_permuted_copy copy) {
    WEFT_TRY(weft_graph_open_kernel(graph, p->name, title, run_copy, &copy, sizeof copy));
    for (int writes = 0; writes < 2; writes++) {
        WEFT_TRY(weft_graph_use(graph, writes ? copy.to : copy.from, p->bytes[Y], writes));
        weft_graph_align(graph, weft_real_type(copy.type));
    }
    WEFT_TRY(weft_graph_claim(graph, &p->matrix->ghosts));
    return weft_graph_claim(graph, p->matrix);
}

static weft_status record_as_given(weft_graph *graph, product p) {
    const weft_matrix *m = p.matrix;
    const void *x = p.operands[X];
    void *y = (void *)p.operands[Y];
    if (!m->order)
        return record_product(graph, p);
    WEFT_TRY(record_copy(graph, &p, "ordering x", permuted_copy(m, m->order, x, m->ordered_x)));
    if (p.operands[BETA])
        WEFT_TRY(record_copy(graph, &p, "ordering y", permuted_copy(m, m->order, y, m->ordered_y)));
    p.operands[X] = m->ordered_x;
    p.operands[Y] = m->ordered_y;
    WEFT_TRY(record_product(graph, p));
    return record_copy(graph, &p, "returning y", permuted_copy(m, m->places, m->ordered_y, y));
}

weft_status weft_matrix_record_product(weft_matrix *matrix) {
    product p = {matrix,
                 "product",
                 {&matrix->stand_in, &matrix->epilogue},
                 {1, 1},
                 .changing = &matrix->epilogue};
    WEFT_TRY(weft_agree(matrix->ctx, weft_graph_create(matrix->ctx, &matrix->product)));
    return weft_graph_build_own(matrix->product, record_product(matrix->product, p));
}

weft_status weft_matrix_record(weft_graph *graph, weft_matrix *matrix, const void *x,
                               const weft_epilogue *epilogue) {
    product p = {matrix, "product", {x, epilogue->y}, .fixed = *epilogue};
    p.bytes[X] = (int64_t)weft_matrix_bytes(matrix, matrix->info.local_cols);
    p.bytes[Y] = (int64_t)weft_matrix_bytes(matrix, matrix->info.local_rows);
    return record_product(graph, p);
}

weft_status weft_matrix_replay(weft_matrix *matrix, const void *x, const weft_epilogue *epilogue,
                               weft_replay what) {
    matrix->epilogue = *epilogue;
    weft_graph_bind(matrix->product, &matrix->stand_in, x);
    return weft_graph_replay(matrix->product, what, WEFT_OK);
}

static weft_status order_vectors(const weft_matrix *m, const void *x,
                                 const weft_epilogue *epilogue) {
    const weft_stream *stream = &m->ctx->stream;
    WEFT_TRY(weft_copy_permuted(stream, permuted_copy(m, m->order, x, m->ordered_x)));
    if (epilogue->beta == 0 && epilogue->beta_imaginary == 0)
        return WEFT_OK;
    return weft_copy_permuted(stream, permuted_copy(m, m->order, epilogue->y, m->ordered_y));
}

weft_status weft_matrix_replay_as_given(weft_matrix *matrix, const void *x,
                                        const weft_epilogue *epilogue, weft_replay what) {
    if (!matrix->order || what == WEFT_REPLAY_EXCHANGES)
        return weft_matrix_replay(matrix, x, epilogue, what);
    weft_status ordered = order_vectors(matrix, x, epilogue);
    if (ordered != WEFT_OK)
        return weft_graph_replay(matrix->product, what, ordered);
    weft_epilogue in_order = *epilogue;
    in_order.y = matrix->ordered_y;
    WEFT_TRY(weft_matrix_replay(matrix, matrix->ordered_x, &in_order, what));
    return weft_copy_permuted(&matrix->ctx->stream,
                              permuted_copy(matrix, matrix->places, in_order.y, epilogue->y));
}

static weft_status check_vectors(const weft_matrix *matrix, const void *x, const void *y) {
    const weft_matrix_info *info = &matrix->info;
    if ((!x && info->local_cols > 0) || (!y && info->local_rows > 0))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s is null", !y && info->local_rows > 0 ? "y" : "x");
    if (info->local_cols > 0 && info->local_rows > 0 &&
        (uintptr_t)x < (uintptr_t)y + weft_matrix_bytes(matrix, info->local_rows) &&
        (uintptr_t)y < (uintptr_t)x + weft_matrix_bytes(matrix, info->local_cols))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "x and y overlap");
    return weft_activate(matrix->ctx);
}

static weft_status add_product(weft_graph *graph, product p) {
    const weft_matrix *matrix = p.matrix;
    WEFT_REQUIRE(matrix);
    WEFT_TRY(weft_graph_require_recording(graph, matrix->ctx));
    WEFT_TRY(check_vectors(matrix, p.operands[X], p.operands[Y]));
    p.bytes[X] = (int64_t)weft_matrix_bytes(matrix, matrix->info.local_cols);
    p.bytes[Y] = (int64_t)weft_matrix_bytes(matrix, matrix->info.local_rows);
    for (int i = 0; i < OPERANDS; i++)
        if (p.operands[i] && p.bytes[i] > 0 &&
            !weft_device_holds(&matrix->ctx->device, p.operands[i]))
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "in a graph, alpha, x, beta and y must be in the GPU's memory, and "
                             "not on the host or on another GPU");
    WEFT_TRY(weft_graph_hold(graph, weft_matrix_retain(p.matrix), weft_matrix_release));
    return record_as_given(graph, p);
}

weft_status weft_graph_add_multiply(weft_graph *graph, const char *name, weft_matrix *matrix,
                                    const double *alpha, const void *x, const double *beta, void *y,
                                    int *node) {
    WEFT_REQUIRE(graph);
    int first = weft_graph_next_node(graph);
    product p = {matrix,
                 name ? name : "product",
                 {x, y, alpha, beta},
                 {0, 0, sizeof *alpha, sizeof *beta},
                 .changing = NULL};
    return weft_graph_conclude(graph, add_product(graph, p), first, node);
}

weft_status weft_check_scalars(const weft_matrix *matrix, double alpha_imaginary,
                               double beta_imaginary) {
    if (weft_is_complex(matrix->type) || (alpha_imaginary == 0 && beta_imaginary == 0))
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s has an imaginary part, but the matrix is real",
                     alpha_imaginary == 0 ? "beta" : "alpha");
}

static weft_status prepare_vectors(weft_matrix *matrix, const void **x, weft_epilogue *epilogue) {
    const weft_matrix_info *info = &matrix->info;
    const void *y = epilogue->y;
    WEFT_TRY(weft_check_scalars(matrix, epilogue->alpha_imaginary, epilogue->beta_imaginary));
    WEFT_TRY(check_vectors(matrix, *x, y));
    WEFT_TRY(weft_matrix_stage(matrix, "x", x, info->local_cols, true, &matrix->staged_x));
    WEFT_TRY(weft_matrix_stage(matrix, "y", &y, info->local_rows,
                               epilogue->beta != 0 || epilogue->beta_imaginary != 0,
                               &matrix->staged_y));
    epilogue->y = (void *)y;
    return WEFT_OK;
}

static weft_status run_product(weft_matrix *matrix, const void *x, weft_epilogue epilogue,
                               bool is_ordered) {
    WEFT_REQUIRE(matrix);
    const weft_stream *stream = &matrix->ctx->stream;
    const void *device_x = x;
    void *y = epilogue.y;
    weft_status prepared = prepare_vectors(matrix, &device_x, &epilogue);
    if (prepared != WEFT_OK)
        return weft_graph_replay(matrix->product, WEFT_REPLAY_ALL, prepared);
    WEFT_TRY(is_ordered
                 ? weft_matrix_replay(matrix, device_x, &epilogue, WEFT_REPLAY_ALL)
                 : weft_matrix_replay_as_given(matrix, device_x, &epilogue, WEFT_REPLAY_ALL));
    if (epilogue.y != y)
        return weft_device_copy(stream, y, epilogue.y,
                                weft_matrix_bytes(matrix, matrix->info.local_rows));
    return device_x != x ? stream->device->ops->finish(stream) : WEFT_OK;
}

weft_status weft_matrix_multiply(weft_matrix *matrix, double alpha, const void *x, double beta,
                                 void *y) {
    return run_product(matrix, x, (weft_epilogue){.y = y, .alpha = alpha, .beta = beta}, false);
}

weft_status weft_matrix_multiply_complex(weft_matrix *matrix, double alpha_re, double alpha_im,
                                         const void *x, double beta_re, double beta_im, void *y) {
    weft_epilogue epilogue = {.y = y,
                              .alpha = alpha_re,
                              .beta = beta_re,
                              .alpha_imaginary = alpha_im,
                              .beta_imaginary = beta_im};
    return run_product(matrix, x, epilogue, false);
}

weft_status weft_matrix_multiply_ordered(weft_matrix *matrix, double alpha, const void *x,
                                         double beta, void *y) {
    return run_product(matrix, x, (weft_epilogue){.y = y, .alpha = alpha, .beta = beta}, true);
}
