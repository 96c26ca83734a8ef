/* A preconditioner in the caller's order, inside a solver that works in the plan's. */
#include "solve/precond/precond.h"

bool weft_needs_given_order(const weft_preconditioner *m) {
    const weft_matrix *matrix = m->in.a->matrix;
    return m->ops->keeps_given_order && matrix && matrix->order &&
           !(matrix->kept_blocks >> m->in.block_size & 1);
}

/* The picks count the caller's rows, which may be complex. */
static void record_copy(const weft_recorder *r, const weft_matrix *matrix, const uint32_t *picks,
                        weft_vec from, weft_vec to) {
    int64_t rows = matrix->info.local_rows;
    weft_record_copy(r, weft_one_vec(from.data, rows, matrix->type), picks,
                     weft_one_vec(to.data, rows, matrix->type));
}

void weft_record_in_given_order(const weft_recorder *r, const weft_preconditioner *m, weft_vec x,
                                weft_vec y) {
    const weft_matrix *matrix = m->in.a->matrix;
    record_copy(r, matrix, matrix->places, x, y);
    m->ops->record(m->self, &m->in, r, y, m->in.spare);
    record_copy(r, matrix, matrix->order, m->in.spare, y);
}
