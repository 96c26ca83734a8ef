/* Checking and keeping the caller's fields and null space. near_null.c has the other hints. */
#include "solve/hints.h"

#include "core/memory.h"

#include <math.h>

static weft_status check_counts(const weft_linop *a, const weft_solver_options *o) {
    if (o->null_space_count < 0 || o->null_space_count > WEFT_MAX_NULL_VECTORS)
        return WEFT_FAIL(o->null_space_count < 0 ? WEFT_ERR_ARGUMENT : WEFT_ERR_LIMIT,
                         "null_space_count is %" PRId64 ", and must be 0 to %d",
                         o->null_space_count, WEFT_MAX_NULL_VECTORS);
    if (a->shape.length > 0 && (o->null_space_count > 0) != (o->null_space != NULL))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "null_space_count is %" PRId64 ", but null_space is %s",
                         o->null_space_count, o->null_space ? "given" : "null");
    if (o->fields && !a->matrix)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "fields need a matrix, not an operator");
    return WEFT_OK;
}

static weft_status upload(const weft_linop *a, const void *host, void **vector) {
    const weft_stream *stream = &a->ctx->stream;
    WEFT_TRY(weft_device_array(stream, vector, a->shape.length, weft_type_bytes(a->shape.type)));
    return weft_device_copy(stream, *vector, host, weft_vec_bytes(a->shape));
}

static weft_status take_null_space(const weft_linop *a, const void *given, void **copy,
                                   weft_hints *hints) {
    int64_t length = a->shape.length;
    WEFT_TRY(weft_fetch(a->ctx, &given, length * hints->null_count, a->shape.type, copy));
    for (int64_t at = 0; at < length * hints->null_count; at++)
        if (!isfinite(weft_real_at(given, a->shape.type, at)))
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "null vector %" PRId64 " is not finite in row %" PRId64
                             ", counted from 0",
                             at / length, (a->first + at % length) / a->parts);
    for (int v = 0; v < hints->null_count; v++)
        WEFT_TRY(upload(a, length > 0 ? (const char *)given + v * weft_vec_bytes(a->shape) : NULL,
                        &hints->null_vectors[v]));
    return WEFT_OK;
}

static weft_status take_fields(const weft_linop *a, const void *given, void *copies[2],
                               weft_hints *hints) {
    int64_t rows = a->shape.length / a->parts;
    if (!given && rows > 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "only some ranks give fields");
    WEFT_TRY(weft_fetch(a->ctx, &given, rows, WEFT_I32, &copies[0]));
    copies[1] = weft_zeroed_array(a->shape.length, weft_type_bytes(a->shape.type));
    WEFT_TRY(WEFT_ALLOCATED(copies[1]));
    for (int64_t row = 0; row < rows; row++) {
        int32_t field = ((const int32_t *)given)[row];
        if (field != 0 && field != 1)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "the field of row %" PRId64 ", counted from 0, is %d, and must be 0 "
                             "or 1",
                             a->first / a->parts + row, (int)field);
        weft_set_real(copies[1], a->shape.type, row * a->parts, field);
    }
    return upload(a, copies[1], &hints->fields);
}

weft_status weft_hints_take(const weft_linop *a, const weft_solver_options *options,
                            weft_hints *hints) {
    WEFT_TRY(weft_make_near_null(a, options, &hints->near_null));
    WEFT_TRY(weft_agree(a->ctx, check_counts(a, options)));
    int64_t most[] = {options->fields != NULL, options->null_space_count};
    WEFT_TRY(weft_reduce(a->ctx, most, 2, WEFT_MAX));
    if (most[0] == 0 && most[1] == 0)
        return WEFT_OK;
    void *copies[3] = {0};
    hints->null_count = (int)most[1];
    weft_status status =
        a->shape.length == 0 || most[1] == options->null_space_count
            ? take_null_space(a, options->null_space, &copies[2], hints)
            : WEFT_FAIL(WEFT_ERR_ARGUMENT, "the ranks disagree on null_space_count");
    if (status == WEFT_OK && most[0])
        status = take_fields(a, options->fields, copies, hints);
    for (int i = 0; i < 3; i++)
        free(copies[i]);
    return weft_agree(a->ctx, status);
}

/* Collective. */
static weft_status reorder(const weft_ordering *o, void **vector) {
    const weft_context *ctx = o->given->ctx;
    void *moved = NULL;
    weft_status status =
        weft_agree(ctx, weft_device_array(&ctx->stream, &moved, o->used->info.local_rows,
                                          weft_type_bytes(o->given->type)));
    if (status == WEFT_OK)
        status = weft_ordering_bring(o, *vector, moved);
    ctx->device.ops->release_pooled(&ctx->stream, *vector);
    *vector = moved;
    return status;
}

weft_status weft_hints_reorder(const weft_ordering *o, void *used, weft_hints *hints) {
    if (hints->fields)
        WEFT_TRY(reorder(o, &hints->fields));
    for (int v = 0; v < hints->null_count; v++)
        WEFT_TRY(reorder(o, &hints->null_vectors[v]));
    return weft_reorder_near_null(o, used, &hints->near_null);
}

void weft_hints_free(const weft_context *ctx, weft_hints *hints) {
    ctx->device.ops->release(hints->near_null.vectors);
    ctx->device.ops->release(hints->fields);
    for (int v = 0; v < hints->null_count; v++)
        ctx->device.ops->release(hints->null_vectors[v]);
    *hints = (weft_hints){0};
}
