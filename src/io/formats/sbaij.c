/* PETSc saves an SBAIJ matrix as its upper triangle with whole diagonal blocks, and does not mark
 * it. Such a file may be either matrix, so its name must say which. */
#include "io/formats/petsc.h"

#include "comm/setup/agreement.h"

/* Collective. Whole diagonal blocks of size b put n (b - 1) / 2 entries below the diagonal. */
static weft_status looks_like_sbaij(const weft_stored *s, bool *does) {
    int64_t rows = s->listing->rows, below = 0, off_blocks[2] = {0, 0};
    for (int64_t i = 0; i < s->count; i++)
        below += s->rows[i] > s->columns[i];
    WEFT_TRY(weft_reduce(s->ctx, &below, 1, WEFT_SUM));
    int64_t size = 1 + 2 * below / weft_max(1, rows);
    *does = rows == s->listing->cols && rows % size == 0 && 2 * below == rows * (size - 1);
    if (!*does)
        return WEFT_OK;
    for (int64_t i = 0; i < s->count; i++)
        if (s->rows[i] / size != s->columns[i] / size)
            off_blocks[s->rows[i] < s->columns[i]] = 1;
    WEFT_TRY(weft_reduce(s->ctx, off_blocks, 2, WEFT_MAX));
    *does = !off_blocks[0] && off_blocks[1];
    return WEFT_OK;
}

weft_status weft_petsc_settle_symmetry(weft_stored *s) {
    const weft_source *source = &s->text->source;
    bool is_triangle;
    WEFT_TRY(looks_like_sbaij(s, &is_triangle));
    if (!is_triangle || s->listing->has_vectors || source->mat_type == WEFT_MAT_AIJ)
        return WEFT_OK;
    if (source->mat_type != WEFT_MAT_SBAIJ)
        return weft_source_fail(source, "the matrix is an upper triangle, which is also how PETSc "
                                        "saves a symmetric SBAIJ matrix: add :sbaij to the file's "
                                        "name to mirror it, or :aij to take it as it is");
    s->symmetry = WEFT_SYMMETRIC;
    for (int64_t i = 0; i < s->count; i++)
        if (s->rows[i] > s->columns[i])
            s->rows[i] = -1;
    return WEFT_OK;
}
