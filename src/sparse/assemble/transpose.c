/* The explicit transpose. It is a matrix of its own, planned from the original's sorted entries,
 * so its SpMV is as fast as any and adds in a fixed order. */
#include "core/memory.h"
#include "sparse/assemble/complex.h"
#include "sparse/csr/to_csr.h"
#include "sparse/matrix.h"

typedef struct listing {
    const weft_matrix *matrix;
    uint32_t imaginary_corner;
    weft_type index_type;
    void *rows, *columns, *values; /* of the transpose */
} listing;

static void list_entry(void *argument, weft_stored_entry stored) {
    const listing *l = argument;
    weft_type real_type = weft_real_type(l->matrix->type);
    int parts = weft_type_parts(l->matrix->type);
    int64_t entry = parts == 2 ? stored.source / WEFT_CORNERS : stored.source;
    uint32_t corner = parts == 2 ? stored.source % WEFT_CORNERS : WEFT_CORNER_REAL;
    if (corner == l->imaginary_corner)
        weft_set_real(l->values, real_type, 2 * entry + 1, stored.value);
    if (corner != WEFT_CORNER_REAL)
        return;
    weft_set_real(l->values, real_type, parts * entry, stored.value);
    weft_set_index(l->rows, l->index_type, entry, stored.column / parts);
    weft_set_index(l->columns, l->index_type, entry,
                   l->matrix->info.first_row + stored.row / parts);
}

static weft_status list_entries(listing *l) {
    int64_t count = l->matrix->info.local_entries;
    WEFT_TRY(weft_activate(l->matrix->ctx));
    WEFT_TRY(WEFT_ALLOCATED(l->rows = weft_array(count, weft_type_bytes(l->index_type))));
    WEFT_TRY(WEFT_ALLOCATED(l->columns = weft_array(count, weft_type_bytes(l->index_type))));
    WEFT_TRY(WEFT_ALLOCATED(l->values = weft_array(count, weft_type_bytes(l->matrix->type))));
    return weft_matrix_for_each_entry(l->matrix, list_entry, l);
}

static weft_status plan_listed(const listing *l, weft_matrix *made) {
    const weft_matrix *matrix = l->matrix;
    const weft_matrix_info *info = &matrix->info;
    weft_triplets triplets = {sizeof triplets, info->cols, info->rows, info->local_entries,
                              l->rows,         l->columns, l->values,  l->index_type,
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
    listing l = {matrix, weft_imaginary_corner(conjugates),
                 .index_type = weft_index_type_for(weft_max(info->rows, info->cols))};
    weft_status status = weft_matrix_take_spare(&made);
    status = weft_agree(matrix->ctx, status ? status : list_entries(&l));
    if (status == WEFT_OK)
        status = plan_listed(&l, made);
    if (status == WEFT_OK) {
        made->origin = matrix;
        matrix->transposes[conjugates].matrix = made;
    } else if (made) {
        weft_matrix_return_spare(made);
    }
    free(l.rows);
    free(l.columns);
    free(l.values);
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
