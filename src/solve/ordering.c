/* A solver's redistribution of its matrix, and the moves of vectors and row numbers. */
#include "solve/ordering.h"

#include "sparse/csr/to_csr.h"
#include "sparse/partition/partition.h"
#include "sparse/reorder/gather.h"

#include <stdio.h>

weft_ordering weft_ordering_of(weft_matrix *matrix) {
    return (weft_ordering){weft_matrix_retain(matrix), matrix, .updates = matrix->updates};
}

static void drop_partition(weft_ordering *o) {
    if (o->used != o->given)
        weft_matrix_destroy(&o->used);
    weft_row_partition_destroy(&o->partition);
    o->used = o->given;
}

void weft_ordering_free(weft_ordering *o) {
    drop_partition(o);
    if (o->given)
        weft_matrix_release(o->given);
    *o = (weft_ordering){0};
}

/* Collective. The plan's counts answer most cases, without a look at the pattern. */
static weft_status is_worth_trying(const weft_matrix *matrix, bool *is_worth) {
    const weft_matrix_info *info = &matrix->info;
    *is_worth = matrix->exchange && !matrix->options.keep_order && !matrix->options.reproducible &&
                !matrix->is_partitioned && matrix->options.mode != WEFT_MODE_ALLGATHER &&
                matrix->options.mode != WEFT_MODE_ALLGATHER_OVERLAP;
    if (!*is_worth)
        return WEFT_OK;
    int64_t totals[] = {info->sent_bytes / (int64_t)weft_type_bytes(matrix->type),
                        info->local_entries > INT32_MAX};
    WEFT_TRY(weft_reduce(matrix->ctx, totals, 2, WEFT_SUM));
    *is_worth = !weft_sends_little(totals[0], info->rows) && totals[1] == 0;
    return WEFT_OK;
}

static weft_status partition(weft_ordering *o, weft_workspace *work, int block_size) {
    weft_context *ctx = o->given->ctx;
    weft_device_csr rows;
    WEFT_TRY(weft_agree(ctx, weft_matrix_to_csr(o->given, work, &rows)));
    weft_csr csr = {sizeof csr,  rows.rows, o->given->info.cols, rows.row_start, rows.columns,
                    rows.values, WEFT_I32,  rows.index_type,     rows.type,      0};
    weft_row_partition_options blocks = WEFT_ROW_PARTITION_OPTIONS_INIT;
    if (block_size <= 1)
        block_size = (int)o->given->options.block_size;
    if (block_size > 1)
        blocks.block_size = block_size;
    WEFT_TRY(weft_row_partition_create(ctx, &csr, &blocks, &o->partition));
    if (!o->partition->info.is_renumbered)
        return WEFT_OK;
    weft_matrix_options options = o->given->options;
    options.local_rows = options.local_cols = WEFT_AUTO;
    return weft_matrix_from_partition(o->partition, &csr, &options, &o->used);
}

weft_status weft_ordering_redistribute(weft_ordering *o, int block_size) {
    bool is_worth;
    WEFT_TRY(is_worth_trying(o->given, &is_worth));
    if (!is_worth)
        return WEFT_OK;
    weft_workspace work = {.stream = &o->given->ctx->stream};
    weft_status status = partition(o, &work, block_size);
    weft_workspace_close(&work);
    bool is_moved = status == WEFT_OK && o->partition->info.is_renumbered;
    snprintf(o->outcome, sizeof o->outcome, "%s: %s",
             is_moved ? "rows redistributed" : "rows left on their ranks",
             status == WEFT_OK ? o->partition->why : weft_last_error());
    o->updates = o->given->updates;
    if (!is_moved)
        drop_partition(o);
    return status == WEFT_ERR_MEMORY || status == WEFT_ERR_LIMIT ? WEFT_OK : status;
}

weft_status weft_ordering_follow_values(weft_ordering *o) {
    if (!o->partition || o->updates == o->given->updates)
        return WEFT_OK;
    weft_workspace work = {.stream = &o->given->ctx->stream};
    weft_device_csr rows;
    weft_status status = weft_agree(o->given->ctx, weft_matrix_to_csr(o->given, &work, &rows));
    if (status == WEFT_OK)
        status = weft_matrix_set_values(o->used, rows.values);
    weft_workspace_close(&work);
    o->updates = status == WEFT_OK ? o->given->updates : o->updates;
    return status;
}

/* Collective. */
static weft_status permute(const weft_matrix *matrix, const uint32_t *picks, const void *from,
                           void *to) {
    weft_permuted_copy copy = {to, from, picks, matrix->info.local_rows, matrix->type, NULL};
    return weft_agree(matrix->ctx, weft_copy_permuted(&matrix->ctx->stream, copy));
}

weft_status weft_ordering_bring(const weft_ordering *o, const void *given, void *used) {
    if (!o->partition)
        return permute(o->given, o->given->order, given, used);
    const weft_vector_moves *moves = &o->partition->moves;
    WEFT_TRY(
        permute(o->given, o->starts_in_plan_order ? NULL : o->given->order, given, moves->given));
    WEFT_TRY(weft_row_partition_forward(o->partition, moves->given, moves->moved));
    return permute(o->used, o->used->order, moves->moved, used);
}

weft_status weft_ordering_take_back(const weft_ordering *o, const void *used, void *given) {
    if (!o->partition)
        return permute(o->given, o->given->places, used, given);
    const weft_vector_moves *moves = &o->partition->moves;
    WEFT_TRY(permute(o->used, o->used->places, used, moves->moved));
    WEFT_TRY(weft_row_partition_backward(o->partition, moves->moved, moves->given));
    return permute(o->given, o->given->places, moves->given, given);
}

/* Collective. Undoes the matrix's order, and then renames the row by `numbers`, if given. */
static weft_status find_row(const weft_matrix *matrix, const int64_t *numbers, int64_t *row) {
    const weft_matrix_info *info = &matrix->info;
    bool is_mine = *row >= info->first_row && *row < info->first_row + info->local_rows;
    uint32_t own = (uint32_t)(*row - info->first_row);
    weft_status status = WEFT_OK;
    if (is_mine && matrix->order)
        status = weft_device_copy(&matrix->ctx->stream, &own, matrix->order + own, sizeof own);
    WEFT_TRY(weft_agree(matrix->ctx, status));
    *row = !is_mine ? -1 : numbers ? numbers[own] : info->first_row + own;
    return weft_reduce(matrix->ctx, row, 1, WEFT_MAX);
}

weft_status weft_ordering_find_given_row(const weft_ordering *o, int64_t *row) {
    if (weft_ordering_is_given(o))
        return WEFT_OK;
    if (o->partition)
        WEFT_TRY(find_row(o->used, o->partition->renumbering.given_numbers, row));
    return find_row(o->given, NULL, row);
}
