/* The V-cycle of multigrid.
 *
 * A level gets y = D^-1 r. The first sweep from 0 would only multiply that by its weight, so the
 * iterate is kept as a vector and a factor, and that sweep costs nothing. The sweeps after the
 * coarse correction take the weights in reverse, which makes the cycle symmetric. */
#include "solve/amg/cycle.h"

#include "device/parallel.h"

static const weft_amg_loops *loops_of(const weft_amg_hierarchy *h) {
    return h->type == WEFT_F32 ? &weft_amg_f32_loops : &weft_amg_f64_loops;
}

weft_status weft_amg_take_vector(weft_workspace *work, const weft_amg_hierarchy *h,
                                 const weft_amg_level *level, void **vector) {
    const weft_amg_halo *own = &level->halo, *down = &level->restriction_halo;
    const weft_amg_halo *up = level > h->levels ? &level[-1].prolongation_halo : own;
    int64_t reach = weft_amg_reach(&level->op.diagonals);
    int64_t lower = weft_max(weft_max(reach, own->lower), weft_max(down->lower, up->lower));
    int64_t upper = weft_max(weft_max(reach, own->upper), weft_max(down->upper, up->upper));
    lower = weft_round_up(lower, WEFT_AMG_TILE_ROWS);
    size_t node_bytes = (size_t)level->size * weft_type_bytes(h->type);
    char *memory;
    WEFT_TRY(weft_take_filled(work, &memory, lower + level->nodes + upper + WEFT_AMG_TILE_ROWS,
                              node_bytes, 0));
    *vector = memory + (size_t)lower * node_bytes;
    return WEFT_OK;
}

/* One loop with its arguments, as a node holds it. */
typedef struct launch {
    const weft_parallel_loop *loop;
    weft_range range;
    union {
        weft_amg_sweep sweep;
        weft_amg_transfer transfer;
    } arguments;
} launch;

static weft_status run_launch(void *argument, const weft_stream *stream, void *const *arrays) {
    const launch *l = argument;
    (void)arrays;
    return weft_for_each(stream, l->loop, l->range, &l->arguments);
}

static weft_range range_of(const weft_amg_rows *rows) {
    return (weft_range){rows->count, rows->lanes, 0};
}

static weft_range tiles_of(const weft_amg_hierarchy *h, int64_t rows) {
    return (weft_range){weft_ceil_div(rows, WEFT_AMG_TILE_ROWS),
                        weft_is_gpu(&h->ctx->device) ? WEFT_MAX_TEAM_LANES : 1, 0};
}

static launch launch_of_sweep(const weft_amg_hierarchy *h, const weft_amg_level *level,
                              weft_amg_sweep sweep) {
    const weft_amg_operator *op = &level->op;
    sweep.row_sums = op->row_sums;
    sweep.inverse = op->inverse;
    sweep.rhs = level->rhs;
    sweep.rows = op->rows;
    sweep.diagonals = op->diagonals;
    if (!op->diagonals.links)
        return (launch){h->has_blocks ? loops_of(h)->sweep_blocks : loops_of(h)->sweep_links,
                        range_of(&op->rows), .arguments.sweep = sweep};
    return (launch){loops_of(h)->sweep_diagonals, tiles_of(h, level->nodes),
                    .arguments.sweep = sweep};
}

weft_status weft_amg_run_sweep(const weft_stream *stream, const weft_amg_hierarchy *h,
                               const weft_amg_level *level, weft_amg_sweep sweep) {
    launch l = launch_of_sweep(h, level, sweep);
    return run_launch(&l, stream, NULL);
}

typedef struct cycle {
    const weft_recorder *recorder;
    const weft_amg_hierarchy *hierarchy;
    weft_vec r, z;
} cycle;

/* The iterate of a level is `factor` times `vector`. */
typedef struct iterate {
    void *vector;
    float factor;
} iterate;

/* All nodes name the solver's scalars, which keeps them in order. The solver's own exchanges see
 * only its vectors, so those are named too. */
static void record(const cycle *c, const char *name, launch l) {
    if (l.range.count > 0)
        weft_record_node(c->recorder, name, run_launch, &l, sizeof l, c->r, c->z);
}

static void record_transfer(const cycle *c, const char *name, const weft_parallel_loop *loop,
                            weft_amg_transfer transfer) {
    transfer.skip = &c->recorder->launcher->device->stop;
    record(c, name, (launch){loop, range_of(&transfer.rows), .arguments.transfer = transfer});
}

static void record_sweep(const cycle *c, const weft_amg_level *level, weft_amg_sweep sweep) {
    sweep.skip = &c->recorder->launcher->device->stop;
    sweep.y = level->y;
    weft_amg_record_exchange(c->recorder, &level->halo, (void *)sweep.x);
    record(c, sweep.kind == WEFT_AMG_SMOOTH ? "multigrid sweep" : "multigrid residual",
           launch_of_sweep(c->hierarchy, level, sweep));
}

static void *other_than(const weft_amg_level *level, iterate x) {
    return level->x[x.vector == level->x[0]];
}

static iterate smooth(const cycle *c, const weft_amg_level *level, iterate x, float weight,
                      weft_amg_output out) {
    record_sweep(c, level,
                 (weft_amg_sweep){.alpha = x.factor,
                                  .beta = weight,
                                  .gamma = -weight * x.factor,
                                  .x = x.vector,
                                  .out = out});
    return (iterate){out.data, 1};
}

/* The output of a level's last sweep. */
static weft_amg_output result_of(const cycle *c, const weft_amg_level *level, iterate x) {
    const weft_amg_hierarchy *h = c->hierarchy;
    if (level == h->levels)
        return (weft_amg_output){c->z.data, c->z.type == WEFT_F64, c->z.type == WEFT_F32, h->scale,
                                 level->scaling};
    return (weft_amg_output){other_than(level, x), level->scaling && h->type == WEFT_F64,
                             level->scaling && h->type == WEFT_F32, 1, level->scaling};
}

/* Where a level takes its right-hand side. Only a scalar one takes it over its diagonal. */
static weft_amg_transfer into(const weft_amg_hierarchy *h, const weft_amg_level *level) {
    if (level->is_direct || !h->has_blocks)
        return (weft_amg_transfer){
            .out = level->y, .inverse = level->op.inverse, .scaling = level->scaling};
    return (weft_amg_transfer){.out = level->rhs};
}

static void *solve_level(const cycle *c, const weft_amg_level *level);

static iterate correct(const cycle *c, const weft_amg_level *level, iterate x) {
    const weft_amg_hierarchy *h = c->hierarchy;
    const weft_amg_loops *loops = loops_of(h);
    void *spare = other_than(level, x);
    weft_amg_transfer down = into(h, level + 1);
    down.rows = level->restriction;
    down.x = spare;
    record_sweep(
        c, level,
        (weft_amg_sweep){
            .kind = WEFT_AMG_RESIDUAL, .gamma = -x.factor, .x = x.vector, .out.data = spare});
    weft_amg_record_exchange(c->recorder, &level->restriction_halo, spare);
    record_transfer(c, "restriction",
                    h->has_blocks ? loops->transfer_blocks : loops->restrict_weights, down);
    void *correction = solve_level(c, level + 1);
    weft_amg_record_exchange(c->recorder, &level->prolongation_halo, correction);
    record_transfer(c, "prolongation",
                    h->has_blocks ? loops->transfer_blocks : loops->prolong_weights,
                    (weft_amg_transfer){.rows = level->prolongation,
                                        .x = correction,
                                        .kept = x.vector,
                                        .keep = x.factor,
                                        .out = spare});
    return (iterate){spare, 1};
}

/* Returns the vector that holds the result. */
static void *solve_level(const cycle *c, const weft_amg_level *level) {
    const weft_amg_hierarchy *h = c->hierarchy;
    const weft_amg_operator *op = &level->op;
    if (level->is_direct) {
        record_transfer(
            c, "coarsest level", loops_of(h)->multiply_dense,
            (weft_amg_transfer){
                .rows = op->rows, .x = level->y, .out = level->x[0], .dense = op->dense});
        return level->x[0];
    }
    weft_amg_rows diagonal = {level->nodes, .lanes = 1, .height = level->size,
                              .blocks = op->inverse};
    if (h->has_blocks)
        record_transfer(c, "block Jacobi", loops_of(h)->transfer_blocks,
                        (weft_amg_transfer){.rows = diagonal, .x = level->rhs, .out = level->y});
    iterate x = {level->y, op->weights[0]};
    for (int k = 1; k < op->degree; k++)
        x = smooth(c, level, x, op->weights[k], (weft_amg_output){.data = other_than(level, x)});
    if (level + 1 < h->levels + h->count)
        x = correct(c, level, x);
    for (int k = op->degree - 1; k > 0; k--)
        x = smooth(c, level, x, op->weights[k], (weft_amg_output){.data = other_than(level, x)});
    return smooth(c, level, x, op->weights[0], result_of(c, level, x)).vector;
}

void weft_amg_record_cycle(const weft_recorder *recorder, const weft_amg_hierarchy *h, weft_vec r,
                           weft_vec z) {
    cycle c = {recorder, h, r, z};
    if (h->count == 0) /* a fault of the values keeps the solver from iterating */
        return;
    weft_amg_transfer enter = into(h, h->levels);
    enter.rows = (weft_amg_rows){.count = r.length};
    enter.skip = &recorder->launcher->device->stop;
    enter.x = r.data;
    enter.is_x_f64 = r.type == WEFT_F64;
    record(&c, "entering multigrid",
           (launch){loops_of(h)->enter, tiles_of(h, r.length), .arguments.transfer = enter});
    solve_level(&c, h->levels);
}
