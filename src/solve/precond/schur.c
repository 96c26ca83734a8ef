/* A block preconditioner for a saddle-point matrix [A B; C D] (Murphy, Golub and Wathen, 2000).
 *
 * It is diag(A, S) with both blocks made positive where the method needs it definite, and otherwise
 * [A B; 0 S]. A gets a cycle of multigrid. For viscous flow, the diagonal of saddle_point.h's S is
 * like the pressure's mass matrix, which is as good as the Schur complement on any grid. A mass
 * term in A adds its share of a cycle on S itself, after Cahouet and Chabard (1988). */
#define WEFT_LOOP_SET schur
#include "device/parallel.h"

/* Between the solver's vectors and those of one block. */
typedef struct block_move {
    const uint32_t *rows;
    const void *x, *product;
    void *y;
    void *r, *z; /* the block's right-hand side and solution */
    const double *weights;
    double factor;
    weft_type type;
    const int *skip;
} block_move;

/* r = x - product */
WEFT_LOOP(restrict_row, block_move) {
    if (*a->skip)
        return;
    double taken = a->product ? weft_real_at(a->product, a->type, a->rows[i]) : 0;
    weft_set_real(a->r, a->type, i, weft_real_at(a->x, a->type, a->rows[i]) - taken);
}

/* y = factor z + weights x, of which either may be absent. */
WEFT_LOOP(extend_row, block_move) {
    if (*a->skip)
        return;
    double y = a->z ? a->factor * weft_real_at(a->z, a->type, i) : 0;
    y += a->weights ? a->weights[i] * weft_real_at(a->x, a->type, a->rows[i]) : 0;
    weft_set_real(a->y, a->type, a->rows[i], y);
}

typedef struct weighing {
    const uint32_t *rows;
    const double *diagonal, *row_sizes;
    double *weights;
    double share;
    bool is_definite;
} weighing;

/* A constraint on other constraints alone, such as on the mean pressure, has no diagonal in S. */
WEFT_LOOP(weigh_constraint, weighing) {
    double size = a->row_sizes[a->rows[i]], diagonal = a->diagonal[i];
    double weight = diagonal != 0 ? a->share / diagonal : size > 0 ? 1 / size : 1;
    a->weights[i] = a->is_definite ? fabs(weight) : weight;
}

#ifndef __CUDACC__
#include "core/text.h"
#include "solve/amg/cycle.h"
#include "solve/amg/hierarchy.h"
#include "solve/precond/saddle_point.h"

_Static_assert(sizeof(block_move) <= WEFT_LOOP_ARGUMENT_BYTES, "a node holds it");

typedef struct schur_block {
    const uint32_t *rows;
    int64_t total;
    weft_vec r, z;
    weft_amg_hierarchy hierarchy; /* may be empty */
    double factor;                /* of its cycle */
    double *weights;              /* or null */
} schur_block;

typedef struct schur {
    weft_workspace held;
    schur_block leading, constraints;
    weft_vec product;
    bool is_cautious;
} schur;

static void destroy(void *self) {
    schur *m = self;
    weft_amg_clear(&m->leading.hierarchy);
    weft_amg_clear(&m->constraints.hierarchy);
    weft_workspace_close(&m->held);
    m->leading.weights = m->constraints.weights = NULL;
    m->leading.r.length = m->constraints.r.length = 0;
}

static int count_vectors(const weft_precond_input *in) {
    return !in->is_definite;
}

static weft_status setup(void *self, const weft_precond_input *in) {
    schur *m = self;
    if (in->a->parts == 2)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "schur needs a real matrix, not a complex one");
    if (in->a->total >= INT32_MAX)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "schur takes fewer than 2^31 rows");
    return in->is_definite ? WEFT_OK : weft_arena_vectors(in->arena, in->a->shape, 1, &m->product);
}

static weft_status hold_vectors(schur *m, weft_type type, const weft_saddle_block *split,
                                schur_block *block) {
    block->rows = split->rows;
    block->total = split->total;
    block->r = block->z = weft_one_vec(NULL, split->csr.rows, type);
    WEFT_TRY(weft_take(&m->held, &block->r.data, block->r.length, weft_type_bytes(type)));
    return weft_take(&m->held, &block->z.data, block->z.length, weft_type_bytes(type));
}

/* Collective. */
static weft_status coarsen(const schur *m, const weft_precond_input *in,
                           const weft_saddle_block *split, int unknowns, schur_block *block) {
    const weft_matrix_options *options = &in->a->matrix->options;
    weft_amg_problem problem = {in->a->ctx,
                                &split->csr,
                                split->total,
                                unknowns,
                                .is_symmetric = in->values->is_symmetric,
                                .is_reproducible = options->reproducible,
                                .is_cautious = m->is_cautious,
                                .needs_f64 = in->is_linear && in->a->shape.type == WEFT_F64,
                                .transport = options->transport};
    block->factor = in->is_definite && 2 * split->negatives > split->total ? -1 : 1;
    return weft_amg_build(&problem, &block->hierarchy);
}

static weft_status weigh(schur *m, const weft_precond_input *in, const weft_saddle_block *split,
                         double share) {
    WEFT_TRY(WEFT_TAKE(&m->held, m->constraints.weights, split->csr.rows));
    return weft_for_each(m->held.stream, &weigh_constraint, weft_items(split->csr.rows),
                         &(weighing){split->rows, split->diagonal, in->rows->largest,
                                     m->constraints.weights, share, in->is_definite});
}

/* Collective. */
static weft_status build(schur *m, const weft_precond_input *in, const weft_saddle_point *split) {
    const weft_context *ctx = in->a->ctx;
    const weft_saddle_block *s = &split->schur;
    bool has_one_sign = s->zeros == 0 && (s->negatives == 0 || s->negatives == s->total);
    double share = has_one_sign ? split->mass_share : 0;
    WEFT_TRY(weft_agree(ctx, hold_vectors(m, in->a->shape.type, &split->leading, &m->leading)));
    WEFT_TRY(weft_agree(ctx, hold_vectors(m, in->a->shape.type, s, &m->constraints)));
    WEFT_TRY(weft_agree(ctx, weigh(m, in, s, 1 - share)));
    int unknowns = in->options->block_size;
    if (unknowns > WEFT_MAX_BLOCK_SIDE || split->leading.total % weft_max(1, unknowns) != 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "block_size is %d, but must be at most %d and divide the leading block's "
                         "%" PRId64 " rows",
                         unknowns, WEFT_MAX_BLOCK_SIDE, split->leading.total);
    WEFT_TRY(coarsen(m, in, &split->leading, unknowns, &m->leading));
    if (share > 0)
        WEFT_TRY(coarsen(m, in, s, 1, &m->constraints));
    m->constraints.factor *= share;
    return WEFT_OK;
}

static weft_status check_blocks(const weft_precond_input *in, const weft_saddle_point *split) {
    if (split->leading.total > 0 && split->schur.total > 0)
        return WEFT_OK;
    return WEFT_FAIL(in->is_automatic ? WEFT_ERR_LIMIT : WEFT_ERR_ARGUMENT,
                     "schur needs two blocks, but %s %s of the rows as constraints",
                     in->hints->fields ? "the fields mark" : "zeros and signs on the diagonal mark",
                     split->schur.total > 0 ? "all" : "none");
}

static weft_status update(void *self, const weft_precond_input *in, int64_t *zero_row) {
    schur *m = self;
    weft_workspace work = {.stream = &in->a->ctx->stream};
    weft_saddle_point split;
    destroy(m);
    m->held = work;
    weft_status status = weft_split_saddle_point(in, &m->held, &work, &split);
    if (status == WEFT_OK)
        status = check_blocks(in, &split);
    if (status == WEFT_OK && (*zero_row = split.leading.zero_row) == WEFT_NO_ROW)
        status = build(m, in, &split);
    weft_workspace_close(&work);
    return status;
}

static void record_move(const weft_recorder *r, const weft_parallel_loop *loop,
                        const schur_block *block, block_move move, weft_vec x, weft_vec y) {
    move.rows = block->rows;
    move.type = x.type;
    move.skip = &r->launcher->device->stop;
    weft_record_loop(r, loop == &extend_row ? "leaving a block" : "entering a block", loop,
                     block->r.length, &move, sizeof move, x, y);
}

/* The block's rows of y = its inverse times those of x - product. */
static void record_block(const weft_recorder *r, const schur_block *block, weft_vec x,
                         weft_vec product, weft_vec y) {
    bool has_cycle = block->hierarchy.count > 0;
    block_move move = {.x = x.data,
                       .product = product.data,
                       .y = y.data,
                       .r = block->r.data,
                       .z = has_cycle ? block->z.data : NULL,
                       .weights = block->weights,
                       .factor = block->factor};
    if (has_cycle) {
        record_move(r, &restrict_row, block, move, x, product);
        weft_amg_record_cycle(r, &block->hierarchy, block->r, block->z);
    }
    record_move(r, &extend_row, block, move, x, y);
}

static void record(const void *self, const weft_precond_input *in, const weft_recorder *r,
                   weft_vec x, weft_vec y) {
    const schur *m = self;
    record_block(r, &m->constraints, x, (weft_vec){0}, y);
    if (!in->is_definite) {
        record_move(r, &extend_row, &m->leading, (block_move){.y = y.data}, x, y);
        weft_record_product(r, in->a, y, m->product);
    }
    record_block(r, &m->leading, x, m->product, y);
}

/* A cycle is indefinite only if a smoother's eigenvalue was estimated too low. */
static bool recover(void *self, weft_reason reason) {
    schur *m = self;
    bool turns_cautious = reason == WEFT_REASON_INDEFINITE && !m->is_cautious;
    m->is_cautious |= turns_cautious;
    return turns_cautious;
}

static int64_t count_bytes(const void *self) {
    const schur *m = self;
    return m->held.bytes + weft_amg_bytes(&m->leading.hierarchy) +
           weft_amg_bytes(&m->constraints.hierarchy);
}

static void describe(const void *self, const weft_precond_input *in, char *text, size_t size) {
    const schur *m = self;
    weft_append(text, size,
                "a block %s preconditioner: multigrid on %" PRId64
                " rows, and %s an approximate Schur complement of %" PRId64,
                in->is_definite ? "diagonal" : "triangular", m->leading.total,
                m->constraints.hierarchy.count > 0 ? "on" : "the diagonal of",
                m->constraints.total);
}

const weft_precond_ops weft_schur_ops = {
    .name = "schur",
    .needs_matrix = true,
    .has_many_kernels = true,
    .may_decline = true,
    .moves_with_values = true,
    .bytes = sizeof(schur),
    .count_vectors = count_vectors,
    .setup = setup,
    .update = update,
    .record = record,
    .recover = recover,
    .count_bytes = count_bytes,
    .describe = describe,
    .destroy = destroy,
};

#endif
