/* ILU(0) and IC(0) of each rank's diagonal block, applied by two triangular solves. */
#include "core/memory.h"
#include "core/text.h"
#include "solve/ilu/factorize.h"
#include "solve/ilu/triangular_solve.h"

typedef struct ilu {
    weft_triangular lower, upper;
    double shift;
} ilu;

static weft_status upload(weft_arena *arena, weft_triangular *built, weft_triangular *held) {
    size_t count = (size_t)built->count, entries = built->start[count];
    size_t real = weft_type_bytes(built->type), index = sizeof(uint32_t);
    const struct {
        void *to;
        const void *from;
        size_t bytes;
    } arrays[] = {{&held->rows, built->rows, count * index},
                  {&held->start, built->start, (count + 1) * index},
                  {&held->columns, built->columns, entries * index},
                  {&held->sources, built->sources, count * index},
                  {&held->values, built->values, entries * real},
                  {&held->scales, built->scales, count * real},
                  {&held->level_start, built->level_start, ((size_t)built->levels + 1) * index}};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        if (arrays[i].from)
            WEFT_TRY(weft_arena_hold(arena, arrays[i].to, arrays[i].from, arrays[i].bytes));
    free(held->stages);
    held->stages = built->stages;
    built->stages = NULL;
    held->count = built->count;
    held->type = built->type;
    held->levels = built->levels;
    held->stage_count = built->stage_count;
    return WEFT_OK;
}

static weft_status store(const weft_precond_input *in, const weft_factors *factors, bool is_upper,
                         weft_triangular *held) {
    weft_triangular built;
    weft_status status =
        weft_triangular_build(&in->a->ctx->device, factors, is_upper, in->a->shape.type, &built);
    if (status == WEFT_OK)
        status = upload(in->arena, &built, held);
    weft_triangular_free(&built);
    return status;
}

static weft_status update(void *self, const weft_precond_input *in, int64_t *zero_row) {
    ilu *m = self;
    weft_factors factors;
    weft_status status = weft_factorize(in, &factors, &m->shift, zero_row);
    if (status == WEFT_OK)
        status = store(in, &factors, false, &m->lower);
    if (status == WEFT_OK)
        status = store(in, &factors, true, &m->upper);
    weft_factors_free(&factors);
    WEFT_TRY(weft_agree_on_pivots(in->a, status, zero_row));
    return weft_reduce_reals(in->a->ctx, &m->shift, 1, WEFT_MAX);
}

typedef struct application {
    const ilu *m;
    void *x, *y;
    const int *skip;
} application;

static weft_status apply(void *argument, const weft_stream *stream, void *const *arrays) {
    const application *a = argument;
    (void)arrays;
    WEFT_TRY(weft_triangular_solve(stream, &a->m->lower, a->x, a->y, a->skip));
    return weft_triangular_solve(stream, &a->m->upper, a->y, a->y, a->skip);
}

static void record(const void *self, const weft_precond_input *in, const weft_recorder *r,
                   weft_vec x, weft_vec y) {
    application a = {self, x.data, y.data, &in->launcher->device->stop};
    weft_record_node(r, "triangular solves", apply, &a, sizeof a, x, y);
}

static void describe(const void *self, const weft_precond_input *in, char *text, size_t size) {
    const ilu *m = self;
    weft_append(text, size, "%s(0)%s", in->is_definite ? "IC" : "ILU",
                in->a->ctx->ranks > 1 ? " of each rank's block" : "");
    if (m->shift > 0)
        weft_append(text, size, ", its diagonal enlarged by up to %g", m->shift);
    if (m->lower.levels > 0)
        weft_append(text, size, ", in %" PRId64 " and %" PRId64 " levels", m->lower.levels,
                    m->upper.levels);
}

static void destroy(void *self) {
    ilu *m = self;
    free(m->lower.stages);
    free(m->upper.stages);
}

const weft_precond_ops weft_ilu_ops = {
    .name = "ilu",
    .needs_diagonal = true,
    .needs_matrix = true,
    .depends_on_ranks = true,
    .has_many_kernels = true,
    .bytes = sizeof(ilu),
    .update = update,
    .record = record,
    .describe = describe,
    .destroy = destroy,
};
