/* The two things that a planned matrix does, each as a graph: the product, and new values. */
#include "sparse/matrix.h"

enum {
    SLOT_X,
    SLOT_GHOSTS,
    SLOT_EPILOGUE, /* stands for y and the dot product, which the epilogue names */
    PRODUCT_SLOTS
};

enum {
    SLOT_GIVEN,
    SLOT_DELIVERED,
    SLOT_STORED,
    UPDATE_SLOTS
};

static weft_status multiply_local(const void *part, const weft_stream *stream, void *const *bound) {
    return weft_part_multiply(stream, part, bound[SLOT_X], bound[SLOT_EPILOGUE]);
}

static weft_status multiply_remote(const void *part, const weft_stream *stream,
                                   void *const *bound) {
    return weft_part_multiply(stream, part, bound[SLOT_GHOSTS], bound[SLOT_EPILOGUE]);
}

/* The local part has no hazard with the exchange, and that alone makes the two overlap. */
weft_status weft_matrix_record_product(weft_matrix *matrix) {
    WEFT_TRY(weft_graph_create(matrix->ctx, &matrix->product));
    if (matrix->exchange)
        WEFT_TRY(weft_graph_add_exchange(matrix->product, "exchanging x", matrix->exchange, SLOT_X,
                                         SLOT_GHOSTS));
    if (weft_part_exists(&matrix->local))
        WEFT_TRY(weft_graph_add_kernel(matrix->product, "multiplying the local columns",
                                       multiply_local, &matrix->local, WEFT_SLOT(SLOT_X),
                                       WEFT_SLOT(SLOT_EPILOGUE)));
    if (weft_part_exists(&matrix->remote))
        WEFT_TRY(weft_graph_add_kernel(matrix->product, "multiplying the exchanged columns",
                                       multiply_remote, &matrix->remote, WEFT_SLOT(SLOT_GHOSTS),
                                       WEFT_SLOT(SLOT_EPILOGUE)));
    return WEFT_OK;
}

weft_status weft_matrix_replay(weft_matrix *matrix, const void *x, const weft_epilogue *epilogue,
                               weft_replay what) {
    void *bound[PRODUCT_SLOTS] = {(void *)x, matrix->ghosts, (void *)epilogue};
    return weft_graph_replay(matrix->product, bound, what);
}

/* Points *array at a copy on the device if it is in a GPU's host memory. */
static weft_status stage(const weft_matrix *matrix, const void **array, int64_t count, bool is_read,
                         void **staged) {
    const weft_context *ctx = matrix->ctx;
    size_t bytes = weft_matrix_bytes(matrix, count);
    if (count == 0 || weft_device_holds(&ctx->device, *array))
        return WEFT_OK;
    if (ctx->device.ops->is_capturing(&ctx->stream))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "work on host arrays cannot be captured in a CUDA graph");
    if (!*staged)
        WEFT_TRY(ctx->device.ops->allocate(bytes, staged));
    if (is_read)
        WEFT_TRY(ctx->device.ops->copy(&ctx->stream, *staged, *array, bytes));
    *array = *staged;
    return WEFT_OK;
}

static weft_status prepare_vectors(weft_matrix *matrix, const void **x, weft_epilogue *epilogue) {
    const weft_matrix_info *info = &matrix->info;
    const void *y = epilogue->y;
    if ((!*x && info->local_cols > 0) || (!y && info->local_rows > 0))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s is null", !y && info->local_rows > 0 ? "y" : "x");
    if (info->local_cols > 0 && info->local_rows > 0 &&
        (uintptr_t)*x < (uintptr_t)y + weft_matrix_bytes(matrix, info->local_rows) &&
        (uintptr_t)y < (uintptr_t)*x + weft_matrix_bytes(matrix, info->local_cols))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "x and y overlap");
    WEFT_TRY(weft_activate(matrix->ctx));
    WEFT_TRY(stage(matrix, x, info->local_cols, true, &matrix->staged_x));
    WEFT_TRY(stage(matrix, &y, info->local_rows, epilogue->beta != 0, &matrix->staged_y));
    epilogue->y = (void *)y;
    return WEFT_OK;
}

weft_status weft_matrix_multiply(weft_matrix *matrix, double alpha, const void *x, double beta,
                                 void *y) {
    WEFT_REQUIRE(matrix);
    const weft_stream *stream = &matrix->ctx->stream;
    const void *device_x = x;
    weft_epilogue epilogue = {.y = y, .alpha = alpha, .beta = beta};
    weft_status prepared = prepare_vectors(matrix, &device_x, &epilogue);
    if (prepared != WEFT_OK) {
        void *bound[PRODUCT_SLOTS] = {[SLOT_GHOSTS] = matrix->ghosts};
        return weft_graph_abstain(matrix->product, bound, prepared);
    }
    WEFT_TRY(weft_matrix_replay(matrix, device_x, &epilogue, WEFT_REPLAY_ALL));
    if (epilogue.y != y)
        return weft_device_copy(stream, y, epilogue.y,
                                weft_matrix_bytes(matrix, matrix->info.local_rows));
    return device_x != x ? stream->device->ops->finish(stream) : WEFT_OK;
}

static weft_status fill_parts(const void *argument, const weft_stream *stream, void *const *bound) {
    const weft_matrix *matrix = argument;
    const void *values = bound[matrix->delivery ? SLOT_DELIVERED : SLOT_GIVEN];
    WEFT_TRY(weft_part_fill(stream, &matrix->local, values, matrix->map));
    return weft_part_fill(stream, &matrix->remote, values, matrix->map);
}

weft_status weft_matrix_record_update(weft_matrix *matrix) {
    WEFT_TRY(weft_graph_create(matrix->ctx, &matrix->update));
    if (matrix->delivery)
        WEFT_TRY(weft_graph_add_exchange(matrix->update, "delivering the values", matrix->delivery,
                                         SLOT_GIVEN, SLOT_DELIVERED));
    return weft_graph_add_kernel(matrix->update, "storing the values", fill_parts, matrix,
                                 WEFT_SLOT(SLOT_GIVEN) | WEFT_SLOT(SLOT_DELIVERED),
                                 WEFT_SLOT(SLOT_STORED));
}

static weft_status prepare_values(weft_matrix *matrix, const void **values) {
    const void *given = *values;
    if (!given && matrix->given_count > 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "values is null");
    WEFT_TRY(weft_activate(matrix->ctx));
    WEFT_TRY(stage(matrix, values, matrix->given_count, true, &matrix->staged_values));
    return *values != given ? weft_context_wait(matrix->ctx) : WEFT_OK;
}

weft_status weft_matrix_set_values(weft_matrix *matrix, const void *values) {
    WEFT_REQUIRE(matrix);
    WEFT_TRY(weft_agree(matrix->ctx, prepare_values(matrix, &values)));
    void *bound[UPDATE_SLOTS] = {(void *)values, matrix->delivered, NULL};
    return weft_agree(matrix->ctx, weft_graph_replay(matrix->update, bound, WEFT_REPLAY_ALL));
}
