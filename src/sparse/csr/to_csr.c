/* Conversion of a matrix's two blocks to CSR with global columns. */
#include "sparse/csr/to_csr.h"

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
