/* Near-null vectors follow a solver's rows into its own order. */
#define WEFT_LOOP_SET near_null_order
#include "device/parallel.h"

/* One of the interleaved vectors, or with none each row's place in its node. */
typedef struct picking {
    double *vectors;
    int count, number, block_size;
    void *vector;
    weft_type type;
} picking;

WEFT_LOOP(take_out, picking) {
    weft_set_real(a->vector, a->type, i,
                  a->vectors ? a->vectors[i * a->count + a->number] : (double)(i % a->block_size));
}

WEFT_LOOP(put_in, picking) {
    a->vectors[i * a->count + a->number] = weft_real_at(a->vector, a->type, i);
}

WEFT_REDUCTION(count_parted, picking) {
    tally->sum[0] += weft_real_at(a->vector, a->type, i) != (double)(i % a->block_size);
}

#ifndef __CUDACC__
#include "device/workspace.h"
#include "solve/near_null.h"

static weft_status bring(const weft_ordering *o, picking c, void *given, void *used) {
    const weft_context *ctx = o->given->ctx;
    c.vector = given;
    WEFT_TRY(weft_agree(
        ctx, weft_for_each(&ctx->stream, &take_out, weft_items(o->given->info.local_rows), &c)));
    return weft_ordering_bring(o, given, used);
}

static weft_status check_nodes(const weft_ordering *o, void *given, void *used, weft_near_null *n) {
    const weft_context *ctx = o->given->ctx;
    picking c = {.block_size = n->block_size, .vector = used, .type = o->given->type};
    int64_t rows = o->used->info.local_rows;
    weft_tally tally;
    WEFT_TRY(bring(o, c, given, used));
    WEFT_TRY(weft_agree(
        ctx, weft_tally_each(&ctx->stream, &count_parted, weft_items(rows), &c, &tally)));
    int64_t parted = tally.sum[0] + rows % n->block_size;
    WEFT_TRY(weft_reduce(ctx, &parted, 1, WEFT_MAX));
    n->block_size = parted > 0 ? 1 : n->block_size;
    return WEFT_OK;
}

static weft_status bring_all(const weft_ordering *o, void *given, void *used,
                             const weft_near_null *n, double *moved) {
    const weft_context *ctx = o->given->ctx;
    weft_range rows = weft_items(o->used->info.local_rows);
    for (int number = 0; number < n->count; number++) {
        picking c = {n->vectors, n->count, number, n->block_size, used, o->given->type};
        WEFT_TRY(bring(o, c, given, used));
        c.vectors = moved;
        WEFT_TRY(weft_agree(ctx, weft_for_each(&ctx->stream, &put_in, rows, &c)));
    }
    return weft_agree(ctx, ctx->device.ops->finish(&ctx->stream));
}

static weft_status reorder(const weft_ordering *o, void *given, void *used, weft_near_null *n) {
    const weft_context *ctx = o->given->ctx;
    double *moved = NULL;
    if (n->block_size > 1)
        WEFT_TRY(check_nodes(o, given, used, n));
    if (n->count == 0)
        return WEFT_OK;
    weft_status status =
        weft_agree(ctx, WEFT_DEVICE_NEW(&ctx->stream, moved, o->used->info.local_rows * n->count));
    if (status == WEFT_OK)
        status = bring_all(o, given, used, n, moved);
    ctx->device.ops->release(n->vectors);
    n->vectors = moved;
    return status;
}

weft_status weft_reorder_near_null(const weft_ordering *o, void *used, weft_near_null *n) {
    const weft_matrix *matrix = o->given;
    weft_workspace work = {.stream = &matrix->ctx->stream};
    void *given;
    /* Multigrid, their only user, takes no complex matrix. */
    if (weft_is_complex(matrix->type) || (n->count == 0 && n->block_size <= 1))
        return WEFT_OK;
    weft_status status = weft_agree(matrix->ctx, weft_take(&work, &given, matrix->info.local_rows,
                                                           weft_type_bytes(matrix->type)));
    if (status == WEFT_OK)
        status = reorder(o, given, used, n);
    weft_workspace_close(&work);
    return status;
}

#endif
