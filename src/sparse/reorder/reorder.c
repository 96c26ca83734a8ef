/* The ranks' agreement to reorder, the new numbers of their ghosts, and the tables that the matrix
 * keeps. If any rank reorders, every rank gets an order, so that all record the same graphs. */
#include "sparse/reorder/reorder.h"

#include "core/memory.h"
#include "sparse/partition/lookup.h"
#include "sparse/reorder/choose.h"
#include "sparse/reorder/permute.h"

enum {
    LARGEST_KEPT_BLOCK = 8
};

typedef struct reordering {
    weft_matrix *matrix;
    weft_workspace *work;
    weft_csr_rows *rows;
    weft_renumbered_rows given;
    weft_row_groups groups;

    weft_column_set ghosts;
    weft_lookup numbers; /* the new ones of the ghosts */
    uint32_t *on_host;
} reordering;

/* Collective. */
static weft_status may_reorder(weft_matrix *matrix, bool *may) {
    const weft_matrix_info *info = &matrix->info;
    int64_t keeps = matrix->options.keep_order || info->local_rows != info->local_cols;
    WEFT_TRY(weft_reduce(matrix->ctx, &keeps, 1, WEFT_MAX));
    matrix->options.keep_order = (int)keeps;
    *may = !keeps && !matrix->options.reproducible && info->cols <= INT32_MAX;
    return WEFT_OK;
}

/* Collective. Element 0 says whether any rank reorders, and the others which blocks that breaks. */
static weft_status agree_on_order(const reordering *r, bool *reorders) {
    int64_t any[1 + LARGEST_KEPT_BLOCK] = {r->given.order.rows != NULL};
    for (uint32_t size = 1; any[0] && size <= LARGEST_KEPT_BLOCK; size++)
        any[size] =
            r->groups.size % size != 0 || (r->given.first_row + r->groups.first) % size != 0;
    WEFT_TRY(weft_reduce(r->matrix->ctx, any, 1 + LARGEST_KEPT_BLOCK, WEFT_MAX));
    for (int size = 1; size <= LARGEST_KEPT_BLOCK; size++)
        r->matrix->kept_blocks |= (uint64_t)!any[size] << size;
    *reorders = any[0];
    return WEFT_OK;
}

static weft_status list_ghosts(reordering *r) {
    const weft_matrix_info *info = &r->matrix->info;
    weft_column_range own = {info->first_col, info->first_col + info->local_cols};
    weft_workspace work = {.stream = r->work->stream};
    weft_outside outside;
    weft_subpattern unused;
    WEFT_TRY(weft_count_outside(work.stream, r->rows, own, &outside));
    weft_status status = weft_extract_outside(&work, r->rows, &outside, &r->ghosts, &unused);
    weft_workspace_close(&work);
    WEFT_TRY(status);
    WEFT_TRY(WEFT_NEW(r->on_host, weft_max(r->ghosts.count, info->local_rows)));
    return weft_device_copy(work.stream, r->on_host, r->given.order.places,
                            (size_t)info->local_rows * sizeof *r->on_host);
}

static weft_status upload_ghosts(reordering *r) {
    int64_t count = r->ghosts.count;
    r->given.ghost_count = (uint32_t)count;
    for (int64_t i = 0; i < count; i++)
        r->on_host[i] = (uint32_t)r->ghosts.columns[i];
    WEFT_TRY(WEFT_TAKE_COPY(r->work, r->given.ghosts, r->on_host, count));
    for (int64_t i = 0; i < count; i++)
        r->on_host[i] = (uint32_t)weft_lookup_at(&r->numbers, i);
    return WEFT_TAKE_COPY(r->work, r->given.new_ghosts, r->on_host, count);
}

/* Collective. */
static weft_status renumber_ghosts(reordering *r, const int64_t *col_starts) {
    const weft_context *ctx = r->matrix->ctx;
    WEFT_TRY(weft_agree(ctx, list_ghosts(r)));
    weft_indices ghosts = {r->ghosts.columns, r->ghosts.count, WEFT_I64, 0};
    WEFT_TRY(weft_lookup_create(ctx, col_starts, ghosts, &r->numbers));
    for (int64_t row = 0; row < r->rows->count; row++)
        r->numbers.values[row] = r->given.first_row + r->on_host[row];
    WEFT_TRY(weft_lookup_refresh(ctx, &r->numbers));
    return weft_agree(ctx, upload_ghosts(r));
}

static void replace_table(weft_workspace *work, uint32_t **table, uint32_t *by) {
    if (*table)
        work->stream->device->ops->release_pooled(work->stream, *table);
    weft_keep(work, by);
    *table = by;
}

/* An exchange may send straight from x, and MPI need not take pooled memory. */
static weft_status allocate_vectors(weft_matrix *matrix) {
    int64_t bytes = (int64_t)weft_matrix_bytes(matrix, matrix->info.local_rows);
    WEFT_TRY(matrix->ctx->ranks > 1
                 ? matrix->ctx->device.ops->allocate((size_t)bytes, &matrix->ordered_x)
                 : weft_device_array(&matrix->ctx->stream, &matrix->ordered_x, bytes, 1));
    return weft_device_array(&matrix->ctx->stream, &matrix->ordered_y, bytes, 1);
}

static weft_status permute(reordering *r) {
    weft_matrix *matrix = r->matrix;
    weft_value_map map = matrix->map;
    weft_permuted_rows permuted;
    WEFT_TRY(weft_permute_rows(r->work, &r->given, &permuted));
    WEFT_TRY(weft_permute_value_map(r->work, permuted.sources, r->rows->entries, &map));
    matrix->update_bytes += matrix->map.order ? 0 : r->rows->entries * (int64_t)sizeof *map.order;
    replace_table(r->work, &matrix->map.order, map.order);
    replace_table(r->work, &matrix->map.merge_start, map.merge_start);
    replace_table(r->work, &matrix->row_start, permuted.row_start);
    replace_table(r->work, &matrix->order, r->given.order.rows);
    replace_table(r->work, &matrix->places, r->given.order.places);
    weft_give_back(r->work, r->rows->columns);
    r->rows->row_start = permuted.row_start;
    r->rows->columns = permuted.columns;
    r->rows->index_type = WEFT_I32;
    r->rows->base = 0;
    return allocate_vectors(matrix);
}

static weft_status reorder(reordering *r, const int64_t *col_starts) {
    const weft_context *ctx = r->matrix->ctx;
    weft_permutation *order = &r->given.order;
    bool reorders;
    WEFT_TRY(weft_agree(
        ctx, weft_choose_order(r->work, &r->given.pattern, r->matrix->type, &r->groups, order)));
    WEFT_TRY(agree_on_order(r, &reorders));
    if (!reorders)
        return WEFT_OK;
    WEFT_TRY(weft_agree(ctx, order->rows ? WEFT_OK
                                         : weft_list_identity(r->work, r->rows->count, order)));
    if (ctx->ranks > 1)
        WEFT_TRY(renumber_ghosts(r, col_starts));
    return weft_agree(ctx, permute(r));
}

static weft_status copy_order(weft_matrix *matrix, const weft_matrix *other) {
    const weft_stream *stream = &matrix->ctx->stream;
    int64_t rows = matrix->info.local_rows;
    size_t bytes = (size_t)rows * sizeof *matrix->order;
    matrix->kept_blocks = other->kept_blocks;
    WEFT_TRY(WEFT_DEVICE_NEW(stream, matrix->order, rows));
    WEFT_TRY(WEFT_DEVICE_NEW(stream, matrix->places, rows));
    WEFT_TRY(weft_device_copy(stream, matrix->order, other->order, bytes));
    WEFT_TRY(weft_device_copy(stream, matrix->places, other->places, bytes));
    return allocate_vectors(matrix);
}

weft_status weft_matrix_reorder(weft_matrix *matrix, const int64_t *col_starts,
                                weft_workspace *work, weft_csr_rows *rows) {
    bool may;
    if (matrix->ordered_like)
        return weft_agree(matrix->ctx, copy_order(matrix, matrix->ordered_like));
    WEFT_TRY(may_reorder(matrix, &may));
    if (!may)
        return WEFT_OK;
    int64_t first = matrix->info.first_row;
    weft_square_pattern pattern = {rows->count,   rows->entries,    rows->row_start,
                                   rows->columns, rows->index_type, first + rows->base};
    reordering r = {matrix, work, rows, .given = {pattern, .first_row = (uint32_t)first}};
    int64_t size = matrix->options.block_size;
    if (size > 1)
        r.groups = (weft_row_groups){(uint32_t)size, (uint32_t)((size - first % size) % size)};
    weft_status status = reorder(&r, col_starts);
    weft_lookup_free(&r.numbers);
    free(r.ghosts.columns);
    free(r.on_host);
    return status;
}
