/* ILU(0) and IC(0), applied by two triangular solves. Between ranks ILU is restricted additive
 * Schwarz (Cai and Sarkis, 1999) with one layer of overlap. That is not symmetric, so IC takes each
 * rank's block alone. */
#include "core/memory.h"
#include "core/text.h"
#include "solve/ilu/factorize.h"
#include "solve/ilu/triangular_solve.h"
#include "solve/precond/precond.h"

/* Above this a matching is tried. The factors of a dominant diagonal have about 1. */
#define MATCHING_INSTABILITY 100

typedef struct ilu {
    const weft_context *ctx;
    weft_workspace held;
    weft_triangular lower, upper;
    double shift;
    bool is_matched;

    /* These are only there if some rank reads another's rows. */
    weft_exchange *exchange;
    weft_vec received;
    weft_vec x, y; /* x has the rank's own elements and then the received; y is the subdomain's */
    int64_t first_own;
} ilu;

/* A subdomain and its factors, on the host. */
typedef struct candidate {
    weft_ilu_domain subdomain;
    weft_factors factors;
    weft_factor_quality quality; /* the worst of all ranks */
} candidate;

static void destroy(void *self) {
    ilu *m = self;
    free(m->lower.stages);
    free(m->upper.stages);
    weft_exchange_destroy(&m->exchange);
    if (m->ctx)
        m->ctx->device.ops->release(m->received.data);
    weft_workspace_close(&m->held);
    *m = (ilu){0};
}

static weft_status upload(weft_workspace *work, weft_triangular *built, weft_triangular *held) {
    int64_t count = built->count, entries = built->start[count];
    size_t real = weft_type_bytes(built->type), index = sizeof(uint32_t);
    *held = (weft_triangular){count, built->type, .stages = built->stages, .levels = built->levels,
                              .stage_count = built->stage_count};
    built->stages = NULL;
    const struct {
        void *to;
        const void *from;
        int64_t count;
        size_t bytes;
    } arrays[] = {{&held->rows, built->rows, count, index},
                  {&held->start, built->start, count + 1, index},
                  {&held->columns, built->columns, entries, index},
                  {&held->sources, built->sources, count, index},
                  {&held->values, built->values, entries, real},
                  {&held->scales, built->scales, count, real},
                  {&held->level_start, built->level_start, built->levels + 1, index}};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        if (arrays[i].from)
            WEFT_TRY(weft_take_copy(work, arrays[i].to, arrays[i].from, arrays[i].count,
                                    arrays[i].bytes));
    return WEFT_OK;
}

static weft_status store(ilu *m, const weft_linop *a, const weft_factors *factors, bool is_upper) {
    weft_triangular built;
    weft_status status =
        weft_triangular_build(&a->ctx->device, factors, is_upper, a->shape.type, &built);
    if (status == WEFT_OK)
        status = upload(&m->held, &built, is_upper ? &m->upper : &m->lower);
    weft_triangular_free(&built);
    return status;
}

static weft_status hold_vectors(ilu *m, const weft_linop *a, const weft_lookup *sources,
                                uint32_t **picks) {
    weft_type type = a->shape.type;
    m->received = weft_one_vec(NULL, a->parts * weft_peers_total(&sources->route.in), type);
    m->x = weft_one_vec(NULL, a->shape.length + m->received.length, type);
    m->y = weft_one_vec(NULL, m->lower.count, type);
    WEFT_TRY(a->ctx->device.ops->allocate(weft_vec_bytes(m->received), &m->received.data));
    WEFT_TRY(weft_take(&m->held, &m->x.data, m->x.length, weft_type_bytes(type)));
    WEFT_TRY(weft_take(&m->held, &m->y.data, m->y.length, weft_type_bytes(type)));
    WEFT_TRY(WEFT_NEW(*picks, weft_peers_total(&sources->route.out)));
    for (int64_t i = 0; i < weft_peers_total(&sources->route.out); i++)
        (*picks)[i] = (uint32_t)(sources->asked[i] - sources->first);
    return WEFT_OK;
}

/* Collective. */
static weft_status plan_exchange(ilu *m, const weft_linop *a, const weft_ilu_domain *d) {
    const weft_route *route = &d->sources.route;
    int64_t most = weft_peers_total(&route->in);
    uint32_t *picks = NULL;
    WEFT_TRY(weft_reduce(a->ctx, &most, 1, WEFT_MAX));
    if (most == 0)
        return WEFT_OK;
    m->first_own = a->parts * d->first_own;
    weft_status status = weft_agree(a->ctx, hold_vectors(m, a, &d->sources, &picks));
    if (status == WEFT_OK)
        status = weft_exchange_create_routed(a->ctx, a->matrix->type, &route->out, picks,
                                             &route->in, m->received.data,
                                             a->matrix->options.transport, &m->exchange);
    free(picks);
    return status;
}

/* Collective. */
static weft_status factorize(const weft_precond_input *in, bool matches, candidate *c) {
    const weft_context *ctx = in->a->ctx;
    WEFT_TRY(weft_ilu_domain_make(
        ctx, in->csr, (weft_ilu_domain_options){!in->is_definite, matches}, &c->subdomain));
    WEFT_TRY(
        weft_agree(ctx, weft_factorize(&c->subdomain, in->is_definite, &c->factors, &c->quality)));
    WEFT_TRY(weft_reduce_reals(ctx, &c->quality.shift, 1, WEFT_MAX));
    return weft_reduce_reals(ctx, &c->quality.instability, 1, WEFT_MAX);
}

/* Collective. The matrix's own diagonal is kept while it gives stable factors, as it does for a
 * saddle point whose constraints come last. */
static weft_status build(ilu *m, const weft_precond_input *in, candidate *plain,
                         candidate *matched) {
    WEFT_TRY(factorize(in, false, plain));
    if (!in->is_definite && plain->quality.instability > MATCHING_INSTABILITY) {
        weft_status status = factorize(in, true, matched);
        if (status != WEFT_OK && status != WEFT_ERR_MEMORY)
            return status;
        m->is_matched =
            status == WEFT_OK && (matched->quality.instability < plain->quality.instability ||
                                  isinf(plain->quality.instability));
    }
    const candidate *c = m->is_matched ? matched : plain;
    m->shift = c->quality.shift;
    WEFT_TRY(weft_agree(m->ctx, store(m, in->a, &c->factors, false)));
    WEFT_TRY(weft_agree(m->ctx, store(m, in->a, &c->factors, true)));
    return plan_exchange(m, in->a, &c->subdomain);
}

static weft_status update(void *self, const weft_precond_input *in, int64_t *zero_row) {
    ilu *m = self;
    candidate candidates[2] = {0};
    (void)zero_row;
    destroy(m);
    m->ctx = in->a->ctx;
    m->held.stream = &m->ctx->stream;
    weft_status status = build(m, in, &candidates[0], &candidates[1]);
    for (int i = 0; i < 2; i++) {
        weft_ilu_domain_free(&candidates[i].subdomain);
        weft_factors_free(&candidates[i].factors);
    }
    return status;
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

static weft_vec part_of(weft_vec v, int64_t first, int64_t length) {
    return weft_one_vec((char *)v.data + (size_t)first * weft_type_bytes(v.type), length, v.type);
}

static void record(const void *self, const weft_precond_input *in, const weft_recorder *r,
                   weft_vec x, weft_vec y) {
    const ilu *m = self;
    application a = {m, x.data, y.data, &in->launcher->device->stop};
    if (!m->exchange) {
        weft_record_node(r, "triangular solves", apply, &a, sizeof a, x, y);
        return;
    }
    a.x = m->x.data;
    a.y = m->y.data;
    weft_record_exchange(r, "overlap", m->exchange, x, m->received);
    weft_record_copy(r, x, NULL, part_of(m->x, 0, x.length));
    weft_record_copy(r, m->received, NULL, part_of(m->x, x.length, m->received.length));
    weft_record_node(r, "triangular solves", apply, &a, sizeof a, (weft_vec){0}, (weft_vec){0});
    weft_record_copy(r, part_of(m->y, m->first_own, y.length), NULL, y);
}

static int64_t count_bytes(const void *self) {
    const ilu *m = self;
    return m->held.bytes + (int64_t)weft_vec_bytes(m->received);
}

static void describe(const void *self, const weft_precond_input *in, char *text, size_t size) {
    const ilu *m = self;
    weft_append(text, size, "%s(0)%s", in->is_definite ? "IC" : "ILU",
                in->a->ctx->ranks == 1 ? ""
                : in->is_definite      ? " of each rank's block"
                                       : " of each rank's block and one layer around it");
    if (m->is_matched)
        weft_append(text, size, ", after a matching that fills the diagonal");
    if (m->shift > 0)
        weft_append(text, size, ", its diagonal enlarged by up to %g", m->shift);
    if (m->lower.levels > 0)
        weft_append(text, size, ", in %" PRId64 " and %" PRId64 " levels", m->lower.levels,
                    m->upper.levels);
}

const weft_precond_ops weft_ilu_ops = {
    .name = "ilu",
    .needs_diagonal = true,
    .needs_matrix = true,
    .depends_on_ranks = true,
    .has_many_kernels = true,
    .may_decline = true,
    .moves_with_values = true,
    .bytes = sizeof(ilu),
    .update = update,
    .record = record,
    .count_bytes = count_bytes,
    .describe = describe,
    .destroy = destroy,
};
