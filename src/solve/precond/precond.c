/* What several preconditioners need: zero pivots, and the inverse of the diagonal. */
#define WEFT_LOOP_SET precond
#include "core/vec.h"
#include "device/parallel.h"
#include "solve/row_statistics.h"

typedef struct inverting {
    weft_row_statistics rows;
    weft_vec inverse;
    double numerator;
    bool mends_zeros, is_definite;
} inverting;

/* Only the automatic choice gets past a zero, and takes the row's size for it. */
WEFT_STEP double usable_diagonal(const weft_row_statistics *rows, int64_t row, double size) {
    return size > 0              ? copysign(size, rows->diagonal[row])
           : rows->size[row] > 0 ? rows->size[row]
                                 : 1;
}

WEFT_REDUCTION(invert_entry, inverting) {
    int64_t row = weft_callers_row(&a->rows, i);
    double size = weft_diagonal_size(&a->rows, row);
    double inverse = a->numerator / usable_diagonal(&a->rows, row, size);
    inverse = a->is_definite ? fabs(inverse) : inverse;
    double stored = a->inverse.type == WEFT_F32 ? (float)inverse : inverse;
    weft_set_real(a->inverse.data, a->inverse.type, i, stored);
    if (fabs(stored) == INFINITY || (size == 0 && !a->mends_zeros))
        weft_tally_max(tally, 0, -i);
}

#ifndef __CUDACC__
#include "solve/precond/precond.h"

weft_status weft_agree_on_pivots(const weft_linop *a, weft_status mine, int64_t *zero_row) {
    WEFT_TRY(weft_agree(a->ctx, mine));
    if (*zero_row != WEFT_NO_ROW)
        *zero_row = (a->first + *zero_row) / a->parts;
    return weft_reduce(a->ctx, zero_row, 1, WEFT_MIN);
}

weft_status weft_invert_diagonal(const weft_precond_input *in, double factor, weft_vec inverse,
                                 int64_t *zero_row) {
    weft_tally tally;
    WEFT_TRY(weft_tally_each(
        &in->a->ctx->stream, &invert_entry, weft_items(inverse.length),
        &(inverting){*in->rows, inverse, 1 / factor, in->is_automatic, in->is_definite}, &tally));
    *zero_row = weft_first_noted(tally.max[0]);
    return WEFT_OK;
}

#endif
