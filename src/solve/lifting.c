/* Finding the Dirichlet rows, and recording z = g + M (r - A g) for their values g. */
#define WEFT_LOOP_SET lifting
#include "core/vec.h"
#include "device/parallel.h"
#include "solve/row_statistics.h"

typedef struct finding {
    weft_row_statistics rows;
    weft_vec inverse;
} finding;

WEFT_REDUCTION(find_rows, finding) {
    bool is_alone = a->rows.size[i] == 0 && a->rows.diagonal[i] != 0;
    weft_set_real(a->inverse.data, a->inverse.type, i, is_alone ? 1 / a->rows.diagonal[i] : 0);
    weft_tally_max(tally, 0, is_alone);
}

typedef struct dividing {
    const void *inverse, *r;
    void *values;
    weft_type type;
} dividing;

WEFT_LOOP(divide, dividing) {
    weft_set_real(a->values, a->type, i,
                  weft_real_at(a->inverse, a->type, i) * weft_real_at(a->r, a->type, i));
}

#ifndef __CUDACC__
#include "solve/kernels/vector.h"
#include "solve/lifting.h"

static weft_status find(weft_lifting *l, const weft_precond_input *in, weft_tally *tally) {
    if (l->inverse.count == 0)
        WEFT_TRY(weft_arena_vectors(in->arena, in->a->shape, 1, &l->inverse));
    if (l->values.count == 0)
        WEFT_TRY(weft_arena_vectors(in->arena, in->a->shape, 1, &l->values));
    return weft_tally_each(&in->a->ctx->stream, &find_rows, weft_items(l->inverse.length),
                           &(finding){*in->rows, l->inverse}, tally);
}

weft_status weft_lifting_update(weft_lifting *l, const weft_precond_input *in) {
    weft_tally tally = {0};
    l->has_rows = false;
    if (in->values->is_symmetric)
        return WEFT_OK;
    WEFT_TRY(weft_agree(in->a->ctx, find(l, in, &tally)));
    WEFT_TRY(weft_reduce(in->a->ctx, tally.max, 1, WEFT_MAX));
    l->has_rows = tally.max[0] > 0;
    return WEFT_OK;
}

void weft_record_lifted(const weft_recorder *recorder, const weft_lifting *l,
                        const weft_preconditioner *m, weft_vec r, weft_vec z) {
    dividing arguments = {l->inverse.data, r.data, l->values.data, r.type};
    weft_record_loop(recorder, "boundary values", &divide, r.length, &arguments, sizeof arguments,
                     r, l->values);
    weft_record_product_add(recorder, m->in.a, -1, l->values, 1, r, z);
    weft_record_precond(recorder, m, r, z);
    weft_record_fused(recorder, "lifting", weft_axpby(1, l->values, 1, z));
}

#endif
