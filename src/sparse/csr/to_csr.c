/* Conversion of a matrix's two blocks to CSR with global columns. */
#include "sparse/csr/to_csr.h"

#include "core/memory.h"
#include "sparse/matrix.h"

weft_status weft_matrix_to_csr(const weft_matrix *matrix, weft_workspace *work,
                               weft_device_csr *csr) {
    const weft_matrix_info *info = &matrix->info;
    *csr = (weft_device_csr){info->local_rows,
                             info->local_entries,
                             info->first_row,
                             matrix->row_start,
                             .index_type = weft_index_type_for(info->cols),
                             .type = matrix->type};
    WEFT_TRY(weft_take(work, &csr->columns, csr->entries, weft_type_bytes(csr->index_type)));
    WEFT_TRY(weft_take(work, &csr->values, csr->entries, weft_type_bytes(csr->type)));
    weft_csr_sink off_diagonal = {
        .columns = csr->columns, .values = csr->values, .index_type = csr->index_type};
    weft_csr_sink diagonal = off_diagonal;
    diagonal.first_column = info->first_col;
    if (matrix->ghost_columns)
        WEFT_TRY(WEFT_TAKE_COPY(work, off_diagonal.column_map, matrix->ghost_columns,
                                matrix->ghosts.length));
    WEFT_TRY(weft_block_to_csr(work->stream, &matrix->diagonal, diagonal));
    WEFT_TRY(weft_block_to_csr(work->stream, &matrix->off_diagonal, off_diagonal));
    weft_give_back(work, off_diagonal.column_map);
    return WEFT_OK;
}

static void visit_row(const weft_device_csr *csr, int64_t row, weft_entry_fn *receive,
                      void *argument) {
    weft_type type = weft_real_type(csr->type);
    for (uint32_t at = csr->row_start[row]; at < csr->row_start[row + 1]; at++) {
        int64_t column = weft_index_at(csr->columns, csr->index_type, at);
        if (!weft_is_complex(csr->type)) {
            receive(argument,
                    (weft_stored_entry){row, column, weft_real_at(csr->values, type, at)});
            continue;
        }
        double re = weft_real_at(csr->values, type, 2 * (int64_t)at);
        double im = weft_real_at(csr->values, type, 2 * (int64_t)at + 1);
        receive(argument, (weft_stored_entry){2 * row, 2 * column, re});
        receive(argument, (weft_stored_entry){2 * row, 2 * column + 1, -im});
        receive(argument, (weft_stored_entry){2 * row + 1, 2 * column, im});
        receive(argument, (weft_stored_entry){2 * row + 1, 2 * column + 1, re});
    }
}

static weft_status download(const weft_context *ctx, weft_device_csr *csr, void *copies[3]) {
    WEFT_TRY(weft_fetch(ctx, (const void **)&csr->row_start, csr->rows + 1, WEFT_I32, &copies[0]));
    WEFT_TRY(
        weft_fetch(ctx, (const void **)&csr->columns, csr->entries, csr->index_type, &copies[1]));
    return weft_fetch(ctx, (const void **)&csr->values, csr->entries, csr->type, &copies[2]);
}

weft_status weft_matrix_for_each_entry(const weft_matrix *matrix, weft_entry_fn *receive,
                                       void *argument) {
    weft_workspace work = {.stream = &matrix->ctx->stream};
    weft_device_csr csr;
    void *copies[3] = {0};
    weft_status status = weft_matrix_to_csr(matrix, &work, &csr);
    if (status == WEFT_OK)
        status = download(matrix->ctx, &csr, copies);
    int64_t rows = status == WEFT_OK ? csr.rows : 0;
#pragma omp parallel for num_threads(matrix->ctx->device.threads) schedule(dynamic, 4096)
    for (int64_t row = 0; row < rows; row++)
        visit_row(&csr, row, receive, argument);
    for (int i = 0; i < 3; i++)
        free(copies[i]);
    weft_workspace_close(&work);
    return status;
}
