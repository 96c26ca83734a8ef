/* The set-up of multigrid, level by level. Only two levels are in f64 at a time. */
#include "solve/amg/hierarchy.h"

#include "core/memory.h"
#include "solve/amg/cycle.h"
#include "solve/amg/steps.h"

#include <float.h>

/* f32 vectors would underflow with a wider range of the diagonal, as under penalties. */
#define NARROW_RANGE 0x1p40
/* The largest link, after scaling, which leaves the coarser levels room in a float. */
#define LARGEST_LINK 0x1p80
/* Of the nodes. Only an unsymmetric matrix can keep more than half. */
#define SLOWEST_COARSENING 0.7
/* Of the entries of all levels, over the finest's. */
#define MAX_COMPLEXITY 6

enum {
    DIRECT_ROWS = 128,
    /* With fewer nodes on a rank, its messages take longer than its work. */
    MIN_CPU_NODES = 1000,
    MIN_GPU_NODES = 20000
};

typedef struct builder {
    weft_amg_setup setup;
    const weft_amg_problem *problem;
    weft_amg_matrix fine, coarse;
    weft_workspace work; /* of one step from a level to the next */
} builder;

static weft_amg_matrix empty_matrix(const weft_stream *stream) {
    return (weft_amg_matrix){.work.stream = stream};
}

static void clear_operator(const weft_context *ctx, weft_amg_level *level) {
    weft_workspace_close(&level->op.held);
    level->op = (weft_amg_operator){.held.stream = &ctx->stream};
}

static void clear_level(const weft_context *ctx, weft_amg_level *level) {
    clear_operator(ctx, level);
    weft_workspace_close(&level->held);
    weft_amg_halo_free(ctx, &level->halo);
    weft_amg_halo_free(ctx, &level->restriction_halo);
    weft_amg_halo_free(ctx, &level->prolongation_halo);
    free(level->starts);
    *level = (weft_amg_level){0};
}

void weft_amg_clear(weft_amg_hierarchy *h) {
    for (int i = 0; h->ctx && i <= h->count && i < WEFT_AMG_MAX_LEVELS; i++)
        clear_level(h->ctx, &h->levels[i]);
    memset(h, 0, sizeof *h);
}

static int64_t halo_bytes(const weft_amg_halo *halo) {
    return halo->held.bytes + (int64_t)weft_vec_bytes(halo->received);
}

int64_t weft_amg_level_bytes(const weft_amg_level *level) {
    return level->held.bytes + level->op.held.bytes + halo_bytes(&level->halo) +
           halo_bytes(&level->restriction_halo) + halo_bytes(&level->prolongation_halo);
}

int64_t weft_amg_bytes(const weft_amg_hierarchy *h) {
    int64_t bytes = 0;
    for (int i = 0; i < h->count; i++)
        bytes += weft_amg_level_bytes(&h->levels[i]);
    return bytes;
}

/* The level has its starts. */
static void open_level(const weft_context *ctx, int size, weft_amg_level *level) {
    level->nodes = level->starts[ctx->rank + 1] - level->starts[ctx->rank];
    level->total_nodes = level->starts[ctx->ranks];
    level->size = size;
    level->held.stream = level->op.held.stream = &ctx->stream;
    level->ap.held = level->rap.held = &level->held;
}

/* Gives the aggregates of each group of neighbouring ranks to its first. */
static weft_status gather_on_fewer_ranks(weft_amg_setup *s, int size, int64_t *starts) {
    const weft_context *ctx = s->ranks.ctx;
    int64_t least = weft_is_gpu(&ctx->device) ? MIN_GPU_NODES : MIN_CPU_NODES;
    WEFT_TOGETHER(&s->ranks, weft_reduce(ctx, &least, 1, WEFT_MAX));
    int64_t total = starts[ctx->ranks];
    int64_t group = weft_ceil_div(ctx->ranks, weft_max(1, total * size / least));
    for (int rank = 0; rank < ctx->ranks; rank++)
        starts[rank] = starts[weft_min(weft_round_up(rank, group), ctx->ranks)];
    return WEFT_OK;
}

/* Returns the cycle's type, and sets the power of two that brings the diagonal near 1. */
static weft_type choose_scale(const builder *b) {
    const weft_amg_matrix *m = &b->fine;
    weft_amg_hierarchy *h = b->setup.hierarchy;
    double unit = fmax(m->least_diagonal, m->largest_link / LARGEST_LINK);
    h->scale = copysign(isfinite(unit) && unit >= DBL_MIN ? ldexp(1, -ilogb(unit)) : 1, h->scale);
    bool is_wide = fmax(m->largest_diagonal, m->largest_link) > NARROW_RANGE * m->least_diagonal;
    return is_wide || h->levels->scaling || b->problem->needs_f64 ? WEFT_F64 : WEFT_F32;
}

/* Takes and measures the finest matrix. One whose diagonal is mostly negative changes its sign. */
static weft_status take_finest(builder *b) {
    weft_amg_setup *s = &b->setup;
    weft_amg_hierarchy *h = s->hierarchy;
    const weft_device_csr *csr = b->problem->csr;
    for (int attempt = 0; attempt < 2; attempt++) {
        WEFT_TRY(weft_amg_take_matrix(s, csr, &b->fine));
        WEFT_TRY(
            weft_amg_measure(s, h->levels, csr->type == WEFT_F32 ? 4 * FLT_EPSILON : 0, &b->fine));
        if (2 * b->fine.negative_diagonals <= b->problem->total_rows)
            break;
        h->scale = -h->scale;
        weft_workspace_close(&b->fine.work);
        b->fine = empty_matrix(s->stream);
    }
    b->fine.near_null = (double *)b->problem->near_null;
    return WEFT_OK;
}

static weft_status rescale(builder *b, const weft_amg_level *level) {
    if (!level->scaling)
        return WEFT_OK;
    WEFT_TRY(weft_amg_apply_scaling(&b->setup, level, &b->fine));
    return weft_amg_measure(&b->setup, level, 0, &b->fine);
}

static weft_status store_level(builder *b, weft_amg_level *level) {
    clear_operator(b->setup.ranks.ctx, level);
    if (level->is_direct)
        return weft_amg_invert_coarsest(&b->setup, level, &b->fine);
    WEFT_TRY(weft_amg_store_operator(&b->setup, level, &b->fine));
    return weft_amg_choose_smoother(&b->setup, level, &b->fine);
}

static void descend(builder *b) {
    weft_workspace_close(&b->work);
    weft_workspace_close(&b->fine.work);
    b->fine = b->coarse;
    b->coarse = empty_matrix(b->setup.stream);
}

static int64_t entries_down_to(const weft_amg_hierarchy *h, const weft_amg_level *last) {
    int64_t entries = 0;
    for (const weft_amg_level *level = h->levels; level <= last; level++)
        entries += level->total_entries * level->size * level->size;
    return entries;
}

/* Adds a level below `level`, unless nothing is left to coarsen or that would not pay. */
static weft_status coarsen(builder *b, weft_amg_level *level) {
    weft_amg_setup *s = &b->setup;
    weft_amg_hierarchy *h = s->hierarchy;
    weft_amg_level *next = level + 1;
    int size = h->has_blocks ? b->problem->near_null_count : 1;
    weft_amg_aggregates aggregates;
    weft_block_csr p, r;
    WEFT_TRY(weft_amg_aggregate(s, &b->work, level, &b->fine, &aggregates, &next->starts));
    WEFT_TRY(gather_on_fewer_ranks(s, size, next->starts));
    open_level(h->ctx, size, next);
    next->is_direct = next->total_nodes * size <= DIRECT_ROWS;
    h->has_stalled = !next->is_direct &&
                     ((double)next->total_nodes > SLOWEST_COARSENING * (double)level->total_nodes ||
                      entries_down_to(h, level) > MAX_COMPLEXITY * entries_down_to(h, h->levels));
    if (next->total_nodes == 0 || h->has_stalled)
        return WEFT_OK;
    WEFT_TRY(h->has_blocks
                 ? weft_amg_smooth_blocks(s, &b->work, level, &b->fine, aggregates, &b->coarse, &p)
                 : weft_amg_smooth_weights(s, &b->work, level, &b->fine, aggregates, &p));
    WEFT_TRY(weft_amg_transpose(s, &b->work, level, &p, &level->restriction_halo, &r));
    WEFT_TRY(weft_amg_galerkin(s, level, &b->fine, &p, &r, &b->coarse));
    WEFT_TRY(weft_amg_store_transfers(s, level, &p, &r));
    h->count++;
    return WEFT_OK;
}

/* Blocks are not cut between ranks. Only a reproducible solve may not give them up for that. */
static weft_status guess_unknowns(builder *b) {
    weft_amg_setup *s = &b->setup;
    weft_amg_hierarchy *h = s->hierarchy;
    WEFT_TRY(weft_amg_detect_unknowns(s, b->problem->csr, b->problem->total_rows, &h->unknowns));
    int64_t cut = b->problem->csr->rows % h->unknowns;
    WEFT_TOGETHER(&s->ranks, weft_reduce(h->ctx, &cut, 1, WEFT_MAX));
    if (cut > 0 && h->has_blocks && !s->is_reproducible)
        h->unknowns = 1;
    return WEFT_OK;
}

static weft_status open_finest(builder *b) {
    weft_amg_setup *s = &b->setup;
    weft_amg_hierarchy *h = s->hierarchy;
    const weft_amg_problem *problem = b->problem;
    if (h->unknowns == WEFT_AUTO || (h->unknowns > 1 && !h->has_blocks))
        WEFT_TRY(guess_unknowns(b));
    int size = h->has_blocks ? h->unknowns : 1;
    if (problem->csr->rows % size)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "with near-null vectors a rank holds whole nodes of %d unknowns, but this "
                         "one has %" PRId64 " rows",
                         size, problem->csr->rows);
    WEFT_TOGETHER(&s->ranks,
                  weft_starts_from_counts(h->ctx, problem->csr->rows / size, &h->levels->starts));
    open_level(h->ctx, size, h->levels);
    h->count = 1;
    return take_finest(b);
}

/* A scaled Laplacian has negative sums in about half of its rows, and an unscaled one in none. */
static weft_status find_scaling(builder *b, weft_amg_level *level) {
    const weft_amg_hierarchy *h = b->setup.hierarchy;
    bool is_wanted = h->levels->scaling != NULL;
    bool may_be_hidden = level == h->levels && b->fine.negative_sums > level->total_nodes / 10;
    if (is_wanted || may_be_hidden)
        WEFT_TRY(weft_amg_find_scaling(&b->setup, level, &b->fine, is_wanted));
    return rescale(b, level);
}

static weft_status prepare_cycle(weft_amg_setup *s, weft_amg_level *level) {
    const weft_amg_hierarchy *h = s->hierarchy;
    WEFT_TRY(weft_amg_take_vector(&level->held, h, level, &level->y));
    WEFT_TRY(weft_amg_take_vector(&level->held, h, level, &level->x[0]));
    if (level > h->levels || level->op.degree > 1)
        WEFT_TRY(weft_amg_take_vector(&level->held, h, level, &level->x[1]));
    if (h->has_blocks)
        WEFT_TRY(weft_amg_take_vector(&level->held, h, level, &level->rhs));
    if (!level->is_direct)
        WEFT_TRY(
            weft_amg_plan_exchange(&s->ranks, &level->halo, level->size, h->type, s->transport));
    if (level + 1 == h->levels + h->count)
        return WEFT_OK;
    WEFT_TRY(weft_amg_plan_exchange(&s->ranks, &level->restriction_halo, level->size, h->type,
                                    s->transport));
    return weft_amg_plan_exchange(&s->ranks, &level->prolongation_halo, level[1].size, h->type,
                                  s->transport);
}

static weft_status build(builder *b) {
    weft_amg_hierarchy *h = b->setup.hierarchy;
    WEFT_TRY(open_finest(b));
    for (weft_amg_level *level = h->levels; level < h->levels + h->count; level++) {
        if (level > h->levels && !level->is_direct)
            WEFT_TRY(weft_amg_measure(&b->setup, level, 0, &b->fine));
        if (!level->is_direct)
            WEFT_TRY(find_scaling(b, level));
        if (level == h->levels)
            h->type = choose_scale(b);
        WEFT_TRY(store_level(b, level));
        if (!level->is_direct && h->count < WEFT_AMG_MAX_LEVELS)
            WEFT_TRY(coarsen(b, level));
        descend(b);
    }
    for (int i = 0; i < h->count; i++)
        WEFT_TRY(prepare_cycle(&b->setup, &h->levels[i]));
    return WEFT_OK;
}

/* Sets *suits to false, early, if the hierarchy cannot hold the new values. */
static weft_status renew(builder *b, bool *suits) {
    weft_amg_hierarchy *h = b->setup.hierarchy;
    WEFT_TRY(take_finest(b));
    for (weft_amg_level *level = h->levels; level < h->levels + h->count; level++) {
        weft_block_csr p, r;
        if (level > h->levels && !level->is_direct)
            WEFT_TRY(weft_amg_measure(&b->setup, level, 0, &b->fine));
        WEFT_TRY(rescale(b, level));
        if (level == h->levels)
            *suits = choose_scale(b) == h->type;
        if (!*suits)
            return WEFT_OK;
        WEFT_TRY(store_level(b, level));
        if (level + 1 == h->levels + h->count)
            break;
        WEFT_TRY(weft_amg_load_transfers(&b->work, h, level, &p, &r));
        WEFT_TRY(weft_amg_galerkin(&b->setup, level, &b->fine, &p, &r, &b->coarse));
        descend(b);
    }
    return WEFT_OK;
}

static builder open_builder(const weft_amg_problem *problem, weft_amg_hierarchy *h) {
    const weft_stream *stream = &problem->ctx->stream;
    h->is_cautious = problem->is_cautious;
    return (builder){{{problem->ctx, false},
                      stream,
                      h,
                      problem->is_symmetric,
                      problem->is_reproducible,
                      problem->may_decline,
                      problem->transport},
                     problem,
                     empty_matrix(stream),
                     empty_matrix(stream),
                     {.stream = stream}};
}

static weft_status close_builder(builder *b, weft_status status) {
    weft_workspace_close(&b->work);
    weft_workspace_close(&b->fine.work);
    weft_workspace_close(&b->coarse.work);
    status = weft_amg_agree(&b->setup.ranks, status);
    if (status != WEFT_OK)
        weft_amg_clear(b->setup.hierarchy);
    return status;
}

weft_status weft_amg_build(const weft_amg_problem *problem, weft_amg_hierarchy *h) {
    h->ctx = problem->ctx;
    h->scale = 1;
    h->has_blocks = problem->near_null_count > 0;
    h->unknowns = problem->unknowns;
    builder b = open_builder(problem, h);
    return close_builder(&b, build(&b));
}

weft_status weft_amg_renew(const weft_amg_problem *problem, weft_amg_hierarchy *h) {
    builder b = open_builder(problem, h);
    bool suits = true;
    WEFT_TRY(close_builder(&b, renew(&b, &suits)));
    if (suits)
        return WEFT_OK;
    weft_amg_clear(h);
    return weft_amg_build(problem, h);
}
