/* Copying a Mat through MatGetRow, which every assembled type has or can be converted for. */
#include "rows.h"

static PetscErrorCode append_row(local_rows *rows, PetscInt row, Mat a, PetscInt global_row,
                                 size_t *capacity) {
    PetscInt length;
    const PetscInt *columns;
    const PetscScalar *values;
    size_t start = (size_t)rows->starts[row];
    PetscCall(MatGetRow(a, global_row, &length, &columns, &values));
    if (start + (size_t)length > *capacity) {
        *capacity = 2 * (start + (size_t)length);
        PetscCall(PetscRealloc(*capacity * sizeof *columns, &rows->columns));
        PetscCall(PetscRealloc(*capacity * sizeof *values, &rows->values));
    }
    PetscCall(PetscArraycpy(rows->columns + start, columns, length));
    PetscCall(PetscArraycpy(rows->values + start, values, length));
    rows->starts[row + 1] = rows->starts[row] + length;
    return MatRestoreRow(a, global_row, &length, &columns, &values);
}

static PetscErrorCode copy_rows(Mat a, local_rows *rows) {
    MatInfo info = {0};
    PetscBool has_info;
    PetscInt first, end;
    PetscCall(MatGetOwnershipRange(a, &first, &end));
    PetscCall(MatGetSize(a, NULL, &rows->cols));
    PetscCall(MatHasOperation(a, MATOP_GETINFO, &has_info));
    if (has_info)
        PetscCall(MatGetInfo(a, MAT_LOCAL, &info));
    size_t capacity = (size_t)info.nz_used + 1;
    rows->count = end - first;
    PetscCall(PetscCalloc1((size_t)rows->count + 1, &rows->starts));
    PetscCall(PetscMalloc1(capacity, &rows->columns));
    PetscCall(PetscMalloc1(capacity, &rows->values));
    for (PetscInt row = 0; row < rows->count; row++)
        PetscCall(append_row(rows, row, a, first + row, &capacity));
    return 0;
}

/* An SBAIJ matrix stores one triangle, and the other types have no rows of their own. */
PetscErrorCode rows_copy(Mat a, local_rows *rows) {
    PetscBool needs_converting, has_rows;
    MatType type;
    Mat whole;
    PetscCall(MatGetBlockSize(a, &rows->block_size));
    PetscCall(MatGetType(a, &type));
    PetscCall(PetscObjectTypeCompareAny((PetscObject)a, &needs_converting, MATSEQSBAIJ, MATMPISBAIJ,
                                        MATMPISELL, MATNEST, MATIS, ""));
    PetscCall(MatHasOperation(a, MATOP_GET_ROW, &has_rows));
    PetscCheck(needs_converting || has_rows, PetscObjectComm((PetscObject)a), PETSC_ERR_SUP,
               "Weft needs a matrix's entries, and this one is of type %s. For a matrix-free "
               "operator, use -pc_type weft with an assembled matrix to precondition with",
               type);
    if (!needs_converting)
        return copy_rows(a, rows);
    PetscCall(MatConvert(a, MATAIJ, MAT_INITIAL_MATRIX, &whole));
    PetscErrorCode code = copy_rows(whole, rows);
    PetscCall(MatDestroy(&whole));
    return code;
}

bool rows_have_same_pattern(const local_rows *a, const local_rows *b) {
    return a->starts && b->starts && a->count == b->count && a->cols == b->cols &&
           a->block_size == b->block_size &&
           memcmp(a->starts, b->starts, ((size_t)a->count + 1) * sizeof *a->starts) == 0 &&
           memcmp(a->columns, b->columns, (size_t)a->starts[a->count] * sizeof *a->columns) == 0;
}

weft_csr rows_as_csr(const local_rows *rows) {
    static const weft_type types[2][2] = {{WEFT_F64, WEFT_C128}, {WEFT_F32, WEFT_C64}};
    return (weft_csr){sizeof(weft_csr),
                      rows->count,
                      rows->cols,
                      rows->starts,
                      rows->columns,
                      rows->values,
                      WEFT_I64,
                      PetscDefined(USE_64BIT_INDICES) ? WEFT_I64 : WEFT_I32,
                      types[PetscDefined(USE_REAL_SINGLE)][PetscDefined(USE_COMPLEX)],
                      0};
}

PetscErrorCode rows_free(local_rows *rows) {
    PetscCall(PetscFree(rows->starts));
    PetscCall(PetscFree(rows->columns));
    return PetscFree(rows->values);
}
