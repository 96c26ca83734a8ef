/* Gram-Schmidt, with a dot product for each component. Those are summed in fixed point by integer
 * atomics, so they have the same bits in any order and on any ranks. */
#define WEFT_LOOP_SET singular_subspace
#include "device/parallel.h"

enum {
    CHUNK = 4096 /* elements of a team, which it adds up before it takes an atomic */
};

/* v -= (u'v / u'u) u, on each component. */
typedef struct projection {
    const uint32_t *components;
    int64_t length;
    int shift; /* 1 where a component's number serves both halves of a complex row */
    weft_type type;
    const void *u;
    void *v;
    double size; /* at least that of v's elements */
    double base; /* of the two digits of a sum */
    int64_t *digits;
    double *squares;
} projection;

WEFT_STEP uint32_t component_of(const projection *p, int64_t i) {
    return p->components ? p->components[i >> p->shift] : 0;
}

WEFT_REDUCTION(find_largest, projection) {
    if (component_of(a, i) != UINT32_MAX)
        weft_tally_real_max(tally, 0, fabs(weft_real_at(a->v, a->type, i)));
}

WEFT_STEP void flush(const projection *p, uint32_t component, int64_t *high, int64_t *low) {
    if (component != UINT32_MAX) {
        weft_atomic_add64(p->digits + 2 * (int64_t)component, *high);
        weft_atomic_add64(p->digits + 2 * (int64_t)component + 1, *low);
    }
    *high = *low = 0;
}

WEFT_LOOP(add_products, projection) {
    int64_t high = 0, low = 0, end = weft_min((i + 1) * CHUNK, a->length);
    uint32_t last = UINT32_MAX;
    for (int64_t at = i * CHUNK + team.lane; at < end; at += team.lanes) {
        uint32_t component = component_of(a, at);
        if (component == UINT32_MAX)
            continue;
        if (component != last)
            flush(a, last, &high, &low);
        last = component;
        double term =
            weft_real_at(a->u, a->type, at) * (weft_real_at(a->v, a->type, at) / a->size) * a->base;
        high += (int64_t)rint(term);
        low += (int64_t)rint((term - rint(term)) * a->base);
    }
    flush(a, last, &high, &low);
}

WEFT_STEP double sum_of(const projection *p, int64_t component) {
    return ((double)p->digits[2 * component] + (double)p->digits[2 * component + 1] / p->base) /
           p->base;
}

WEFT_LOOP(store_squares, projection) {
    a->squares[i] = sum_of(a, i);
}

/* Its sum is of the squares of what it takes away, over `size`. */
WEFT_REDUCTION(subtract, projection) {
    uint32_t component = component_of(a, i);
    if (component == UINT32_MAX || a->squares[component] == 0)
        return;
    double taken = sum_of(a, component) / a->squares[component] * weft_real_at(a->u, a->type, i);
    weft_set_real(a->v, a->type, i, weft_real_at(a->v, a->type, i) - taken * a->size);
    tally->real_sum[0] += taken * taken;
}

WEFT_LOOP(divide, projection) {
    weft_set_real(a->v, a->type, i, weft_real_at(a->v, a->type, i) / a->size);
}

/* v = u, or without u the constant. */
WEFT_LOOP(copy_or_fill, projection) {
    weft_set_real(a->v, a->type, i, a->u ? weft_real_at(a->u, a->type, i) : !(i & a->shift));
}

WEFT_LOOP(multiply_by_i, projection) {
    weft_set_real(a->v, a->type, i, (i & 1 ? 1 : -1) * weft_real_at(a->u, a->type, i ^ 1));
}

#ifndef __CUDACC__
#include "core/memory.h"
#include "solve/singular/subspace.h"

static projection projection_of(const weft_subspace *s, const void *u, void *v) {
    const weft_linop *a = s->a;
    return (projection){s->components.of_row,
                        a->shape.length,
                        a->parts - 1,
                        a->shape.type,
                        u,
                        v,
                        .size = 1,
                        .base = ldexp(1, 61 - weft_bits_below(a->total))};
}

static weft_status for_each_element(const weft_subspace *s, const weft_parallel_loop *loop,
                                    const projection *p) {
    return weft_agree(s->a->ctx, weft_for_each(s->held->stream, loop, weft_items(p->length), p));
}

static weft_status measure(const weft_subspace *s, projection *p) {
    weft_tally t;
    WEFT_TRY(weft_agree(
        s->a->ctx, weft_tally_each(s->held->stream, &find_largest, weft_items(p->length), p, &t)));
    p->size = fmax(0, t.real_max[0]);
    return weft_reduce_reals(s->a->ctx, &p->size, 1, WEFT_MAX);
}

static weft_status add_over_ranks(const weft_context *ctx, int64_t *digits, int64_t count) {
    int64_t *host = NULL;
    if (ctx->ranks == 1 || count == 0)
        return WEFT_OK;
    weft_status status = weft_agree(ctx, WEFT_DOWNLOAD(&ctx->stream, host, digits, count));
    if (status == WEFT_OK)
        status = weft_reduce(ctx, host, (int)count, WEFT_SUM);
    if (status == WEFT_OK)
        status = weft_agree(
            ctx, weft_device_copy(&ctx->stream, digits, host, (size_t)count * sizeof *host));
    free(host);
    return status;
}

/* Leaves u'v / size in digits of the workspace. */
static weft_status multiply(const weft_subspace *s, weft_workspace *work, projection *p) {
    const weft_context *ctx = s->a->ctx;
    weft_range chunks = {weft_ceil_div(p->length, CHUNK), WEFT_MAX_TEAM_LANES, 0};
    WEFT_TRY(weft_agree(ctx, WEFT_TAKE_ZEROED(work, p->digits, 2 * s->components.count)));
    WEFT_TRY(weft_agree(ctx, weft_for_each(work->stream, &add_products, chunks, p)));
    return add_over_ranks(ctx, p->digits, 2 * s->components.shared);
}

static weft_status remove_one(const weft_subspace *s, int number, void *vector,
                              weft_workspace *work, double *removed) {
    projection p = projection_of(s, s->vectors[number], vector);
    weft_tally t;
    p.squares = s->squares[number];
    WEFT_TRY(measure(s, &p));
    if (p.size == 0 || isinf(p.size))
        return WEFT_OK;
    WEFT_TRY(multiply(s, work, &p));
    WEFT_TRY(weft_agree(s->a->ctx,
                        weft_tally_each(work->stream, &subtract, weft_items(p.length), &p, &t)));
    WEFT_TRY(weft_reduce_reals(s->a->ctx, t.real_sum, 1, WEFT_SUM));
    WEFT_TRY(weft_broadcast(s->a->ctx, t.real_sum, sizeof *t.real_sum, 0));
    *removed = hypot(*removed, sqrt(t.real_sum[0]) * p.size);
    return WEFT_OK;
}

weft_status weft_subspace_remove(const weft_subspace *s, void *vector, double *removed) {
    weft_status status = WEFT_OK;
    *removed = 0;
    for (int number = 0; number < s->count && status == WEFT_OK; number++) {
        weft_workspace work = {.stream = s->held->stream};
        status = remove_one(s, number, vector, &work, removed);
        weft_workspace_close(&work);
    }
    return status;
}

/* Takes the next place's vector into the basis. */
static weft_status accept(weft_subspace *s) {
    const weft_context *ctx = s->a->ctx;
    weft_workspace work = {.stream = s->held->stream};
    projection p = projection_of(s, s->vectors[s->count], s->vectors[s->count]);
    WEFT_TRY(weft_agree(ctx, WEFT_TAKE(s->held, p.squares, s->components.count)));
    weft_status status = multiply(s, &work, &p);
    if (status == WEFT_OK)
        status = weft_agree(
            ctx, weft_for_each(work.stream, &store_squares, weft_items(s->components.count), &p));
    weft_workspace_close(&work);
    s->squares[s->count++] = p.squares;
    return status;
}

/* Fills the next place from u. */
static weft_status draft(weft_subspace *s, const weft_parallel_loop *loop, const void *u,
                         projection *p) {
    weft_vec shape = s->a->shape;
    WEFT_TRY(weft_agree(s->a->ctx, weft_take(s->held, &s->vectors[s->count], shape.length,
                                             weft_type_bytes(shape.type))));
    *p = projection_of(s, u, s->vectors[s->count]);
    return for_each_element(s, loop, p);
}

weft_status weft_subspace_add(weft_subspace *s, const void *vector) {
    projection p;
    double removed;
    WEFT_TRY(draft(s, &copy_or_fill, vector, &p));
    WEFT_TRY(measure(s, &p));
    double noise = p.size * (p.type == WEFT_F32 ? 1e-4 : 1e-10);
    /* The second pass takes out the rounding errors of the first. */
    for (int pass = 0; pass < 2 && s->count > 0; pass++) {
        WEFT_TRY(weft_subspace_remove(s, p.v, &removed));
        WEFT_TRY(measure(s, &p));
    }
    if (p.size <= noise)
        return WEFT_OK;
    WEFT_TRY(for_each_element(s, &divide, &p));
    WEFT_TRY(accept(s));
    if (s->a->parts == 1)
        return WEFT_OK;
    WEFT_TRY(draft(s, &multiply_by_i, p.v, &p));
    return accept(s);
}

#endif
