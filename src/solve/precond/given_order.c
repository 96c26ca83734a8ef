/* A preconditioner in the caller's order, inside a solver that works in the plan's. */
#include "solve/precond/precond.h"

#include "sparse/reorder/gather.h"

bool weft_needs_given_order(const weft_preconditioner *m) {
    const weft_matrix *matrix = m->in.a->matrix;
    return m->ops->keeps_given_order && matrix && matrix->order &&
           !(matrix->kept_blocks >> m->in.block_size & 1);
}

static weft_status run_copy(void *argument, const weft_stream *stream, void *const *arrays) {
    (void)arrays;
    return weft_copy_permuted(stream, *(const weft_permuted_copy *)argument);
}

static void record_copy(const weft_recorder *r, const weft_matrix *matrix, const uint32_t *picks,
                        weft_vec from, weft_vec to) {
    weft_permuted_copy copy = {to.data,      from.data,
                               picks,        matrix->info.local_rows,
                               matrix->type, &r->launcher->device->stop};
    weft_record_node(r, "reordering", run_copy, &copy, sizeof copy, from, to);
}

void weft_record_in_given_order(const weft_recorder *r, const weft_preconditioner *m, weft_vec x,
                                weft_vec y) {
    const weft_matrix *matrix = m->in.a->matrix;
    record_copy(r, matrix, matrix->places, x, y);
    m->ops->record(m->self, &m->in, r, y, m->in.spare);
    record_copy(r, matrix, matrix->order, m->in.spare, y);
}
