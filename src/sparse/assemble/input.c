/* Validation of the caller's CSR or COO arrays on the device, after an upload if it needs one. */
#define WEFT_LOOP_SET assemble_input
#include "device/parallel.h"
#include "sparse/csr/spans.h"

/* Each check's first maximum is the negative of the first place at fault. */
typedef struct checking {
    const void *indices;
    weft_type type;
    int base;
    int64_t count, extent;
    uint32_t *row_start; /* null unless the indices are those of a CSR */
    int64_t rows, spans;
} checking;

/* Its sum is the last start. */
WEFT_REDUCTION(copy_row_starts, checking) {
    int64_t start = weft_index_at(a->indices, a->type, i);
    if (i == 0 ? start != a->base : start < weft_index_at(a->indices, a->type, i - 1))
        weft_tally_max(tally, 0, -i);
    a->row_start[i] = (uint32_t)start - (uint32_t)a->base;
    tally->sum[0] += i == a->rows ? start : 0;
}

WEFT_STEP bool fails_to_rise(const checking *c, int64_t entry) {
    return weft_index_at(c->indices, c->type, entry) <=
           weft_index_at(c->indices, c->type, weft_max(entry - 1, 0));
}

/* Its sum counts the columns that fail to rise within a row: all that do, less those that begin a
 * row. An item takes the same share of the entries and of the rows, so that the second look at a
 * column mostly finds it in the cache, and no row is too long for a team. */
WEFT_REDUCTION(check_span, checking) {
    int64_t end = weft_share_start(a->count, a->spans, i + 1), falls = 0, first_bad = a->count;
    for (int64_t at = weft_share_start(a->count, a->spans, i) + team.lane; at < end;
         at += team.lanes) {
        uint64_t index = (uint64_t)weft_index_at(a->indices, a->type, at) - (uint64_t)a->base;
        first_bad = weft_min(first_bad, index < (uint64_t)a->extent ? a->count : at);
        falls += fails_to_rise(a, at);
    }
    end = weft_share_start(a->rows, a->spans, i + 1);
    for (int64_t row = weft_share_start(a->rows, a->spans, i) + team.lane; row < end;
         row += team.lanes)
        falls -= a->row_start[row] < a->row_start[row + 1] && fails_to_rise(a, a->row_start[row]);
    weft_tally_max(tally, 0, -first_bad);
    tally->sum[0] += falls;
}

#ifndef __CUDACC__
#include "comm/setup/device_memory.h"
#include "core/memory.h"
#include "core/sized.h"
#include "core/view.h"
#include "sparse/assemble/input.h"

static weft_status check_index_type(weft_type type, const char *name) {
    if (type == WEFT_I32 || type == WEFT_I64)
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s must be WEFT_I32 or WEFT_I64", name);
}

static weft_status check_header(const weft_input *input) {
    if (input->rows < 0 || input->cols < 0 || input->count < 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "a size is negative: %" PRId64 " rows, %" PRId64 " columns, %" PRId64
                         " entries",
                         input->rows, input->cols, input->count);

    WEFT_TRY(weft_check_value_type(input->value_type, "value_type"));
    return weft_check_indexing(input->index_type, input->base);
}

static weft_status read_index(const weft_input *input, const checking *c, int64_t at,
                              int64_t *index) {
    size_t bytes = weft_type_bytes(c->type);
    union {
        int32_t narrow;
        int64_t wide;
    } copy;
    WEFT_TRY(weft_device_copy(input->work.stream, &copy,
                              (const char *)c->indices + (size_t)at * bytes, bytes));
    *index = c->type == WEFT_I32 ? copy.narrow : copy.wide;
    return WEFT_OK;
}

static weft_status check_indices(weft_input *input, const void *indices, int64_t extent,
                                 const char *what) {
    checking c = {indices,
                  input->index_type,
                  input->base,
                  input->count,
                  extent,
                  (uint32_t *)input->row_start,
                  .rows = input->is_csr ? input->rows : 0};
    weft_range range = weft_spans(weft_max(c.count, c.rows));
    weft_tally tally;
    c.spans = range.count;
    WEFT_TRY(weft_tally_each(input->work.stream, &check_span, range, &c, &tally));
    input->sorted = input->is_csr && tally.sum[0] == 0;
    if (tally.max[0] <= -c.count)
        return WEFT_OK;
    int64_t first_bad = -tally.max[0], index;
    WEFT_TRY(read_index(input, &c, first_bad, &index));
    return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                     "entry %" PRId64 " has %s %" PRId64 ", but there are %" PRId64
                     " %ss, counted from %d",
                     first_bad + input->base, what, index, extent, what, input->base);
}

static weft_status read_columns(weft_input *input) {
    WEFT_TRY(weft_bring_to_device(&input->work, "columns", &input->columns, input->count,
                                  input->index_type));
    if (input->count > 0 && !input->values)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "values is null");
    return check_indices(input, input->columns, input->cols, "column");
}

static weft_status refuse_row_start(const weft_input *input, const checking *c, int64_t at) {
    int64_t previous, next;
    WEFT_TRY(read_index(input, c, at, &next));
    if (at == 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "row_start begins with %" PRId64 ", not with the base, %d", next,
                         input->base);
    WEFT_TRY(read_index(input, c, at - 1, &previous));
    return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                     "row_start falls from %" PRId64 " to %" PRId64 " at row %" PRId64, previous,
                     next, at - 1 + input->base);
}

static weft_status read_row_starts(weft_input *input, const void *starts, weft_type type) {
    weft_workspace *work = &input->work;
    checking c = {starts, type, input->base, .rows = input->rows};
    weft_tally tally;
    if (input->rows == 0)
        return WEFT_TAKE_ZEROED(work, input->row_start, 1);
    WEFT_TRY(weft_bring_to_device(work, "row_start", &c.indices, c.rows + 1, type));
    WEFT_TRY(WEFT_TAKE(work, c.row_start, c.rows + 1));
    WEFT_TRY(weft_tally_each(work->stream, &copy_row_starts, weft_items(c.rows + 1), &c, &tally));
    if (tally.max[0] > INT64_MIN)
        return refuse_row_start(input, &c, -tally.max[0]);
    weft_give_back(work, c.indices);
    input->row_start = c.row_start;
    input->count = tally.sum[0] - input->base;
    return weft_check_local_entries(input->count);
}

weft_status weft_input_from_csr(const weft_context *ctx, const weft_csr *csr, weft_input *input) {
    weft_csr given = WEFT_CSR_INIT;
    WEFT_REQUIRE(csr);
    WEFT_TRY(weft_sized_read(&given, csr, "weft_csr"));
    *input = (weft_input){.is_csr = true,
                          .rows = given.rows,
                          .cols = given.cols,
                          .index_type = given.index_type,
                          .value_type = given.value_type,
                          .base = given.base,
                          .columns = given.columns,
                          .values = given.values,
                          .work.stream = &ctx->stream};
    WEFT_TRY(check_header(input));
    WEFT_TRY(check_index_type(given.start_type, "start_type"));
    WEFT_TRY(weft_check_local_indices(given.rows, "rows"));
    WEFT_TRY(read_row_starts(input, given.row_start, given.start_type));
    return read_columns(input);
}

weft_status weft_input_from_triplets(const weft_context *ctx, const weft_triplets *triplets,
                                     weft_input *input) {
    weft_triplets given = WEFT_TRIPLETS_INIT;
    WEFT_REQUIRE(triplets);
    WEFT_TRY(weft_sized_read(&given, triplets, "weft_triplets"));
    *input = (weft_input){.rows = given.rows,
                          .cols = given.cols,
                          .count = given.count,
                          .index_type = given.index_type,
                          .value_type = given.value_type,
                          .base = given.base,
                          .row_indices = given.row_indices,
                          .columns = given.columns,
                          .values = given.values,
                          .work.stream = &ctx->stream};
    WEFT_TRY(check_header(input));
    WEFT_TRY(weft_check_local_entries(input->count));
    WEFT_TRY(weft_bring_to_device(&input->work, "row_indices", &input->row_indices, input->count,
                                  input->index_type));
    WEFT_TRY(check_indices(input, input->row_indices, input->rows, "row"));
    return read_columns(input);
}

void weft_input_free(weft_input *input) {
    weft_workspace_close(&input->work);
    for (int i = 0; i < 3; i++) {
        free(input->downloads[i]);
        input->downloads[i] = NULL;
    }
}

weft_status weft_input_download(const weft_context *ctx, weft_input *input) {
    WEFT_TRY(weft_fetch(ctx, (const void **)&input->row_start, input->rows + 1, WEFT_I32,
                        &input->downloads[0]));
    WEFT_TRY(weft_fetch(ctx, &input->row_indices, input->count, input->index_type,
                        &input->downloads[1]));
    WEFT_TRY(
        weft_fetch(ctx, &input->columns, input->count, input->index_type, &input->downloads[2]));
    if (weft_is_gpu(&ctx->device))
        weft_workspace_close(&input->work);
    return WEFT_OK;
}

weft_status weft_input_list_entries(const weft_input *input, int64_t first_row, int64_t rows,
                                    weft_entries *entries) {
    weft_type type = weft_index_type_for(weft_max(rows, input->cols));
    *entries = (weft_entries){.count = input->count, .index_type = type};
    WEFT_TRY(weft_entries_reserve(entries, input->count));
    for (int64_t i = 0, row = 0; i < input->count; i++) {
        while (input->is_csr && i >= input->row_start[row + 1])
            row++;
        weft_set_index(entries->rows, type, i,
                       input->is_csr
                           ? first_row + row
                           : weft_index_at(input->row_indices, input->index_type, i) - input->base);
        weft_set_index(entries->columns, type, i,
                       weft_index_at(input->columns, input->index_type, i) - input->base);
    }
    return WEFT_OK;
}

#endif
