/* Sending entries to the ranks that own their rows, and summing duplicates into CSR. */
#include "io/assemble.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "device/cpu/threads.h"

#include <math.h>

typedef struct assembly {
    int64_t *balanced_starts;
    weft_route route;
    uint32_t *picks, *row_start;
} assembly;

weft_status weft_hand_over(int64_t rows, uint32_t **row_start, weft_entries *entries,
                           weft_csr *csr) {
    csr->start_type = weft_index_type_for(entries->count);
    if (csr->start_type == WEFT_I32) {
        csr->row_start = *row_start;
        *row_start = NULL;
    } else {
        int64_t *wide;
        WEFT_TRY(WEFT_NEW(wide, rows + 1));
        for (int64_t row = 0; row <= rows; row++)
            wide[row] = (*row_start)[row];
        csr->row_start = wide;
    }
    csr->rows = rows;
    csr->columns = entries->columns;
    csr->values = entries->payload;
    csr->index_type = entries->index_type;
    csr->value_type = entries->payload_bytes == 4 ? WEFT_F32 : WEFT_F64;
    entries->columns = entries->payload = NULL;
    return WEFT_OK;
}

/* Whether finite repeats add up to more than their type holds. Moves *at past them. */
static bool sum_overflows(const weft_entries *entries, int64_t *at, int64_t row_end) {
    weft_type type = entries->payload_bytes == 4 ? WEFT_F32 : WEFT_F64;
    int64_t column = weft_index_at(entries->columns, entries->index_type, *at);
    double sum = 0;
    bool are_finite = true;
    for (; *at < row_end && weft_index_at(entries->columns, entries->index_type, *at) == column;
         ++*at) {
        sum += weft_real_at(entries->payload, type, *at);
        are_finite &= isfinite(weft_real_at(entries->payload, type, *at)) != 0;
    }
    return are_finite && (type == WEFT_F32 ? isinf((float)sum) : isinf(sum));
}

static weft_status check_sums(const weft_entries *entries, int64_t first_row, int64_t rows,
                              const uint32_t *row_start) {
    for (int64_t row = 0, at = 0; row < rows; row++)
        while (at < row_start[row + 1])
            if (sum_overflows(entries, &at, row_start[row + 1]))
                return WEFT_FAIL(WEFT_ERR_FORMAT,
                                 "the sum of repeated entries in row %" PRId64
                                 " is too large for %s",
                                 first_row + row + 1, entries->payload_bytes == 4 ? "f32" : "f64");
    return WEFT_OK;
}

static weft_status sort_and_sum(const weft_context *ctx, const int64_t *row_starts, assembly *work,
                                weft_entries *entries, weft_csr *csr, int64_t *repeats) {
    int64_t first_row = row_starts[ctx->rank], rows = row_starts[ctx->rank + 1] - first_row;
    WEFT_TRY(weft_entries_sort(entries, first_row, rows,
                               weft_threads_for(&ctx->device, entries->count), &work->row_start,
                               repeats));
    if (*repeats > 0) {
        WEFT_TRY(check_sums(entries, first_row, rows, work->row_start));
        weft_entries_sum_duplicates(entries, rows, work->row_start);
    }
    return weft_hand_over(rows, &work->row_start, entries, csr);
}

static weft_status move_to_owners(const weft_context *ctx, const int64_t *row_starts,
                                  assembly *work, weft_entries *entries) {
    int64_t rows = row_starts[ctx->rank + 1] - row_starts[ctx->rank];
    WEFT_TRY(weft_agree(ctx, weft_check_local_indices(rows, "rows")));
    WEFT_TRY(weft_require_memory(ctx, (double)rows * sizeof *work->row_start, "the matrix"));
    if (ctx->ranks == 1)
        return WEFT_OK;
    return weft_entries_deliver(ctx, row_starts, entries, &work->route, &work->picks);
}

weft_status weft_assemble(const weft_context *ctx, int64_t rows, const int64_t *row_starts,
                          weft_entries *entries, weft_csr *csr, int64_t *repeats) {
    assembly work = {0};
    weft_status status = WEFT_OK;
    if (!row_starts) {
        status = weft_split_for_equal_work(ctx, entries, rows, &work.balanced_starts);
        row_starts = work.balanced_starts;
    }
    if (status == WEFT_OK)
        status = move_to_owners(ctx, row_starts, &work, entries);
    free(work.picks);
    weft_route_free(&work.route);
    if (status == WEFT_OK)
        status = weft_agree(ctx, sort_and_sum(ctx, row_starts, &work, entries, csr, repeats));
    free(work.balanced_starts);
    free(work.row_start);
    weft_entries_free(entries);
    return status;
}
