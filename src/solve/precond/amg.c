/* Algebraic multigrid as a preconditioner: when its hierarchy is built, renewed or built anew. The
 * method itself is in solve/amg/. */
#include "core/text.h"
#include "solve/amg/cycle.h"
#include "solve/amg/hierarchy.h"
#include "solve/precond/precond.h"

/* A set-up costs about as much as this many iterations. */
#define SETUP_ITERATIONS 20
/* The iterations for a tenfold reduction, until a solve on a new hierarchy has shown them. */
#define USUAL_PACE 2.5
/* Of a usual solve. */
#define USUAL_DECADES 8

typedef struct amg {
    weft_amg_hierarchy hierarchy;
    bool is_renewed;  /* its aggregates are those of earlier values */
    bool is_outdated; /* and the next update is to make new ones */
    bool is_cautious;
    double pace, extra_iterations;
} amg;

static int unknowns_of(const weft_precond_input *in) {
    int size = in->hints->near_null.block_size;
    if (size <= 0)
        size = in->options->block_size;
    if (size <= 0 && in->a->total % weft_max(1, in->a->matrix->options.block_size) == 0)
        size = (int)in->a->matrix->options.block_size;
    return size > 0 ? size : WEFT_AUTO;
}

static weft_status setup(void *self, const weft_precond_input *in) {
    (void)self;
    if (in->a->parts == 2)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "amg needs a real matrix, not a complex one");
    if (unknowns_of(in) > WEFT_MAX_BLOCK_SIDE)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "amg takes nodes of up to %d unknowns, not %d",
                         WEFT_MAX_BLOCK_SIDE, unknowns_of(in));
    if (unknowns_of(in) != WEFT_AUTO && in->a->total % unknowns_of(in) != 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "block_size is %d, which does not divide the matrix's %" PRId64 " rows",
                         unknowns_of(in), in->a->total);
    return WEFT_OK;
}

static weft_status update(void *self, const weft_precond_input *in, int64_t *zero_row) {
    amg *m = self;
    weft_amg_hierarchy *h = &m->hierarchy;
    const weft_matrix_options *options = &in->a->matrix->options;
    weft_amg_problem problem = {in->a->ctx,
                                in->csr,
                                in->a->total,
                                unknowns_of(in),
                                in->hints->near_null.vectors,
                                in->hints->near_null.count,
                                in->values->is_symmetric,
                                options->reproducible,
                                m->is_cautious,
                                in->is_automatic,
                                in->is_linear && in->a->shape.type == WEFT_F64,
                                options->transport};
    *zero_row = in->values->zero_row;
    if (*zero_row != WEFT_NO_ROW)
        return WEFT_OK;
    m->is_renewed = h->count > 0 && !m->is_outdated;
    if (m->is_renewed)
        return weft_amg_renew(&problem, h);
    weft_amg_clear(h);
    m->is_outdated = false;
    m->pace = USUAL_PACE;
    m->extra_iterations = 0;
    WEFT_TRY(weft_amg_build(&problem, h));
    if (in->is_automatic && h->count == 1)
        return WEFT_FAIL(WEFT_ERR_LIMIT, h->has_stalled ? "its coarsening stalls"
                                                        : "no links are strong enough to coarsen");
    return WEFT_OK;
}

static void record(const void *self, const weft_precond_input *in, const weft_recorder *r,
                   weft_vec x, weft_vec y) {
    (void)in;
    weft_amg_record_cycle(r, &((const amg *)self)->hierarchy, x, y);
}

/* Old aggregates are worth keeping while finishing with them costs less than starting anew. */
static weft_trial trial(const void *self) {
    const amg *m = self;
    int64_t usual = (int64_t)(m->pace * USUAL_DECADES);
    return m->is_renewed ? (weft_trial){usual, usual + SETUP_ITERATIONS, .later_scale = 0}
                         : (weft_trial){0};
}

static bool learn(void *self, int64_t iterations, double decades) {
    amg *m = self;
    if (decades < 1)
        return false;
    if (m->is_renewed)
        m->extra_iterations =
            fmax(0, m->extra_iterations + (double)iterations - ceil(m->pace * decades));
    else
        m->pace = (double)iterations / decades;
    return m->is_outdated = m->extra_iterations > SETUP_ITERATIONS;
}

/* A cycle is indefinite only if a smoother's eigenvalue was estimated too low. */
static bool recover(void *self, weft_reason reason) {
    amg *m = self;
    bool turns_cautious = reason == WEFT_REASON_INDEFINITE && !m->is_renewed && !m->is_cautious;
    m->is_cautious |= turns_cautious;
    return m->is_outdated = m->is_renewed || turns_cautious;
}

static weft_type type_of_entries(const weft_amg_hierarchy *h, const weft_amg_level *level) {
    return level->is_direct ? WEFT_F64 : h->has_blocks ? h->type : WEFT_BF16;
}

static bool get_level(const void *self, int number, weft_level_info *info) {
    const weft_amg_hierarchy *h = &((const amg *)self)->hierarchy;
    if (number >= h->count)
        return false;
    const weft_amg_level *level = &h->levels[number];
    *info = (weft_level_info){sizeof *info,
                              level->total_nodes * level->size,
                              level->total_entries * level->size * level->size,
                              weft_amg_level_bytes(level),
                              type_of_entries(h, level),
                              h->type,
                              level->size,
                              0};
    for (int rank = 0; rank < h->ctx->ranks; rank++)
        info->ranks += level->starts[rank + 1] > level->starts[rank];
    return true;
}

static int64_t count_bytes(const void *self) {
    return weft_amg_bytes(&((const amg *)self)->hierarchy);
}

static void describe(const void *self, const weft_precond_input *in, char *text, size_t size) {
    const weft_amg_hierarchy *h = &((const amg *)self)->hierarchy;
    weft_append(text, size, "multigrid of %d level%s in %s", h->count, h->count == 1 ? "" : "s",
                h->type == WEFT_F32 ? "f32" : "f64");
    if (h->has_blocks)
        weft_append(text, size, ", for %d near-null vector%s", in->hints->near_null.count,
                    in->hints->near_null.count == 1 ? "" : "s");
    else if (h->unknowns > 1)
        weft_append(text, size, ", for each of a node's %d unknowns", h->unknowns);
    if (h->levels->scaling)
        weft_append(text, size, ", with a near-null vector found by smoothing");
    if (h->has_stalled)
        weft_append(text, size, ", whose coarsening stalls, so that the last is only smoothed");
}

static void destroy(void *self) {
    weft_amg_clear(&((amg *)self)->hierarchy);
}

const weft_precond_ops weft_amg_ops = {
    .name = "amg",
    .needs_diagonal = true,
    .needs_matrix = true,
    .has_many_kernels = true,
    .may_decline = true,
    .moves_with_values = true,
    .bytes = sizeof(amg),
    .setup = setup,
    .update = update,
    .record = record,
    .trial = trial,
    .learn = learn,
    .recover = recover,
    .count_bytes = count_bytes,
    .get_level = get_level,
    .describe = describe,
    .destroy = destroy,
};
