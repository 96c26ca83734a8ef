/* The explicit transpose. It is a matrix of its own, planned from the original's sorted entries,
 * so its SpMV is as fast as any and adds in a fixed order. */
#define WEFT_LOOP_SET transpose
#include "device/parallel.h"
#include "sparse/csr/spans.h"
#include "sparse/csr/to_csr.h"

typedef struct listing {
    weft_device_csr csr;
    bool conjugates;
    weft_type index_type;
    void *rows, *columns; /* of the transpose. The first may be the CSR's own columns. */
} listing;

WEFT_LOOP(list_span, listing) {
    const weft_device_csr *csr = &a->csr;
    weft_type type = weft_real_type(csr->type);
    int64_t row = 0, end = weft_span_end(i, csr->entries);
    for (int64_t at = i * WEFT_SPAN_ENTRIES + team.lane; at < end; at += team.lanes) {
        row = weft_row_holding(csr->row_start, csr->rows, row, at);
        weft_set_index(a->columns, a->index_type, at, csr->first_row + row);
        if (a->rows != csr->columns)
            weft_set_index(a->rows, a->index_type, at,
                           weft_index_at(csr->columns, csr->index_type, at));
        if (a->conjugates)
            weft_set_real(csr->values, type, 2 * at + 1,
                          -weft_real_at(csr->values, type, 2 * at + 1));
    }
}

#ifndef __CUDACC__
#include "sparse/matrix.h"

static weft_status list_entries(const weft_matrix *matrix, weft_workspace *work, listing *l) {
    int64_t count = matrix->info.local_entries;
    WEFT_TRY(weft_activate(matrix->ctx));
    WEFT_TRY(weft_matrix_to_csr(matrix, work, &l->csr));
    l->rows = l->csr.columns;
    if (l->index_type != l->csr.index_type)
        WEFT_TRY(weft_take(work, &l->rows, count, weft_type_bytes(l->index_type)));
    WEFT_TRY(weft_take(work, &l->columns, count, weft_type_bytes(l->index_type)));
    return weft_for_each(work->stream, &list_span, weft_spans(count), l);
}

static weft_status plan_listed(const weft_matrix *matrix, const listing *l, weft_matrix *made) {
    const weft_matrix_info *info = &matrix->info;
    weft_triplets triplets = {sizeof triplets, info->cols, info->rows,    info->local_entries,
                              l->rows,         l->columns, l->csr.values, l->index_type,
                              matrix->type,    0};
    weft_matrix_options options = matrix->options;
    options.local_rows = info->local_cols;
    options.local_cols = info->local_rows;
    made->ordered_like = matrix->order ? matrix : NULL;
    return weft_matrix_plan_triplets(matrix->ctx, &triplets, &options, made);
}

static weft_status plan(weft_matrix *matrix, bool conjugates) {
    const weft_matrix_info *info = &matrix->info;
    weft_matrix *made;
    weft_workspace work = {.stream = &matrix->ctx->stream};
    listing l = {.conjugates = conjugates,
                 .index_type = weft_index_type_for(weft_max(info->rows, info->cols))};
    weft_status status = weft_matrix_take_spare(&made);
    status = weft_agree(matrix->ctx, status ? status : list_entries(matrix, &work, &l));
    if (status == WEFT_OK)
        status = plan_listed(matrix, &l, made);
    if (status == WEFT_OK) {
        made->origin = matrix;
        matrix->transposes[conjugates].matrix = made;
    } else if (made) {
        weft_matrix_return_spare(made);
    }
    weft_workspace_close(&work);
    return status;
}

weft_status weft_matrix_transpose(weft_matrix *matrix, int conjugate, weft_matrix **transpose) {
    WEFT_REQUIRE(matrix);
    bool conjugates = conjugate && weft_is_complex(matrix->type);
    if (transpose)
        *transpose = NULL;
    WEFT_TRY(weft_meet(matrix->ctx, WEFT_CALL_MATRIX_TRANSPOSE, matrix->id));
    WEFT_TRY(weft_agree(matrix->ctx,
                        transpose ? WEFT_OK : WEFT_FAIL(WEFT_ERR_ARGUMENT, "transpose is null")));
    WEFT_TRY(weft_require_same(matrix->ctx, conjugates, "whether to conjugate"));
    if (!matrix->transposes[conjugates].matrix)
        WEFT_TRY(plan(matrix, conjugates));
    *transpose = matrix->transposes[conjugates].matrix;
    return WEFT_OK;
}

#endif
