/* Nodes that reduce views to a scalar. Teams reduce tiles to partial results, which are folded in a
 * fixed tree. Between ranks an allreduce comes before the last step, which writes the scalar. */
#define WEFT_LOOP_SET reduce
#include "device/parallel.h"
#include "graph/vectors/operands.h"

/* The 2-norm sums huge and tiny squares apart and scaled, after Blue (1978). */
#define HUGE_ELEMENT 0x1p480
#define TINY_ELEMENT 0x1p-480
#define RESCALING 0x1p600

typedef enum operation {
    SUM,
    LEAST,
    GREATEST,
    DOT,
    NORM_2,
    NORM_1,
    NORM_MAX
} operation;

enum {
    CHAINS = 4, /* of each lane, whose loads are in flight together */
    FAN_IN = 256,
    MAX_PARTIALS = 32 * FAN_IN
};

/* Only the 2-norm uses the last two. */
typedef struct partial {
    double value, huge, tiny;
} partial;

typedef struct reducing {
    weft_operands o;
    operation how;
    partial *partials;
    int64_t count;
} reducing;

WEFT_STEP partial empty(operation how) {
    partial p = {how == LEAST ? INFINITY : how == GREATEST ? -INFINITY : 0, 0, 0};
    return p;
}

/* A NaN enters by the second test, and then fails both for ever. */
WEFT_STEP double combined(operation how, double a, double b) {
    if (how == LEAST)
        return b < a || isnan(b) ? b : a;
    return how != GREATEST && how != NORM_MAX ? a + b : b > a || isnan(b) ? b : a;
}

WEFT_STEP void merge(operation how, partial *p, partial other) {
    p->value = combined(how, p->value, other.value);
    if (how == NORM_2) {
        p->huge += other.huge;
        p->tiny += other.tiny;
    }
}

WEFT_STEP void take(operation how, partial *p, double x, double y) {
    if (how == NORM_2 && fabs(x) > HUGE_ELEMENT)
        p->huge += x / RESCALING * (x / RESCALING);
    else if (how == NORM_2 && fabs(x) < TINY_ELEMENT)
        p->tiny += x * RESCALING * (x * RESCALING);
    else
        p->value = combined(how, p->value,
                            how == DOT      ? x * y
                            : how == NORM_2 ? x * x
                            : how > NORM_2  ? fabs(x)
                                            : x);
}

WEFT_STEP partial merged_over(weft_team team, operation how, partial p) {
    for (int distance = 1; distance < team.lanes; distance *= 2) {
        partial other = {weft_team_read(team, p.value, team.lane ^ distance),
                         weft_team_read(team, p.huge, team.lane ^ distance),
                         weft_team_read(team, p.tiny, team.lane ^ distance)};
        merge(how, &p, other);
    }
    return p;
}

WEFT_STEP partial reduce_tile(const weft_operands *o, int64_t tile, weft_team team, operation how,
                              weft_type type) {
    partial chains[CHAINS] = {empty(how), empty(how), empty(how), empty(how)};
    int64_t starts[WEFT_OPERANDS];
    int length = weft_locate_tile(o, tile, starts);
    for (int64_t first = team.lane; first < length; first += (int64_t)CHAINS * team.lanes) {
        double x[CHAINS], y[CHAINS];
        for (int64_t c = 0; c < CHAINS; c++) {
            int64_t i = first + c * team.lanes < length ? first + c * team.lanes : first;
            x[c] = weft_real_at(o->arrays[0], type, starts[0] + i * o->stride[0][0]);
            y[c] =
                how == DOT ? weft_real_at(o->arrays[1], type, starts[1] + i * o->stride[1][0]) : 0;
        }
        for (int64_t c = 0; c < CHAINS; c++)
            if (first + c * team.lanes < length)
                take(how, &chains[c], x[c], y[c]);
    }
    for (int c = 1; c < CHAINS; c++)
        merge(how, chains, chains[c]);
    return chains[0];
}

WEFT_STEP void reduce_share(const reducing *r, int64_t share, weft_team team, operation how) {
    partial p = empty(how);
    for (int64_t tile = share; tile < r->o.tiles; tile += r->count)
        merge(how, &p,
              r->o.type == WEFT_F32 ? reduce_tile(&r->o, tile, team, how, WEFT_F32)
                                    : reduce_tile(&r->o, tile, team, how, WEFT_F64));
    p = merged_over(team, how, p);
    if (team.lane == 0)
        r->partials[share] = p;
}

/* Each operation gets a loop of its own. */
WEFT_LOOP(reduce_tiles, reducing) {
    switch (a->how) {
    case SUM:
        reduce_share(a, i, team, SUM);
        break;
    case LEAST:
        reduce_share(a, i, team, LEAST);
        break;
    case GREATEST:
        reduce_share(a, i, team, GREATEST);
        break;
    case DOT:
        reduce_share(a, i, team, DOT);
        break;
    case NORM_2:
        reduce_share(a, i, team, NORM_2);
        break;
    case NORM_1:
        reduce_share(a, i, team, NORM_1);
        break;
    default:
        reduce_share(a, i, team, NORM_MAX);
    }
}

typedef struct folding {
    operation how;
    const partial *from;
    int64_t count;
    partial *to;
    double *scalar; /* in place of `to`, in the last fold */
} folding;

WEFT_STEP double result_of(operation how, partial p) {
    if (how != NORM_2 || isnan(p.value))
        return p.value;
    if (p.huge > 0)
        return sqrt(p.huge + p.value / RESCALING / RESCALING) * RESCALING;
    return p.value > 0 ? sqrt(p.value + p.tiny / RESCALING / RESCALING) : sqrt(p.tiny) / RESCALING;
}

WEFT_LOOP(fold, folding) {
    partial p = empty(a->how);
    for (int64_t at = i * FAN_IN + team.lane; at < (i + 1) * FAN_IN && at < a->count;
         at += team.lanes)
        merge(a->how, &p, a->from[at]);
    p = merged_over(team, a->how, p);
    if (team.lane == 0 && a->scalar)
        *a->scalar = result_of(a->how, p);
    else if (team.lane == 0)
        a->to[i] = p;
}

#ifndef __CUDACC__
#include "graph/record/record.h"

/* Its room has the partial results of the teams, then those of the first fold, then the rank's. */
typedef struct reduction_node {
    weft_context *ctx;
    reducing tiles;
    partial *own;
    double *scalar;
    int node;
} reduction_node;

static weft_status queue_fold(const weft_stream *stream, folding f) {
    return weft_for_each(stream, &fold,
                         (weft_range){weft_ceil_div(f.count, FAN_IN), WEFT_MAX_TEAM_LANES, 0}, &f);
}

static weft_status reduce_own(void *argument, const weft_stream *stream, void *const *arrays) {
    const reduction_node *r = *(reduction_node **)argument;
    reducing tiles = r->tiles;
    folding last = {tiles.how, tiles.partials, tiles.count, r->own,
                    r->ctx->ranks == 1 ? arrays[WEFT_OPERANDS] : NULL};
    memcpy(tiles.o.arrays, arrays, sizeof tiles.o.arrays);
    WEFT_TRY(weft_for_each(stream, &reduce_tiles,
                           weft_teams(tiles.count, tiles.count * tiles.o.extent[0], 1), &tiles));
    if (last.count > FAN_IN) {
        folding first = {tiles.how, last.from, last.count, tiles.partials + tiles.count, NULL};
        WEFT_TRY(queue_fold(stream, first));
        last.from = first.to;
        last.count = weft_ceil_div(first.count, FAN_IN);
    }
    return queue_fold(stream, last);
}

static weft_status write_scalar(void *argument, const weft_stream *stream, void *const *arrays) {
    const reduction_node *r = *(reduction_node **)argument;
    return queue_fold(stream, (folding){r->tiles.how, r->own, 1, NULL, arrays[0]});
}

static weft_reduction between_ranks(operation how) {
    return how == LEAST ? WEFT_MIN : how == GREATEST || how == NORM_MAX ? WEFT_MAX : WEFT_SUM;
}

/* Collective. The edges hold even where no hazards are inferred. */
static weft_status add_allreduce(weft_graph *graph, void *self, int exchange) {
    reduction_node *r = self;
    const char *name = graph->nodes[r->node].name;
    weft_view own = WEFT_SCALAR_VIEW(r->own);
    weft_exchange *plan;
    (void)exchange;
    own.dims = 1;
    own.stride[0] = 1;
    own.extent[0] = sizeof *r->own / sizeof(double);
    WEFT_TRY(weft_exchange_create_flagged_allreduce(r->ctx, &own, &own, between_ranks(r->tiles.how),
                                                    &plan));
    WEFT_TRY(weft_graph_open_own_plan(graph, name, "allreduce", plan));
    weft_graph_attach(graph, r->node, false);
    WEFT_TRY(weft_edges_add(&graph->edges, r->node, graph->current));
    WEFT_TRY(
        weft_graph_open_kernel(graph, name, "result", write_scalar, &r, sizeof(reduction_node *)));
    weft_graph_attach(graph, r->node, false);
    WEFT_TRY(weft_edges_add(&graph->edges, graph->current - 1, graph->current));
    return weft_graph_use_scalar(graph, r->scalar, true);
}

static void free_reduction(void *object) {
    reduction_node *r = object;
    r->ctx->device.ops->release(r->tiles.partials);
    free(r);
}

static weft_status make_room(reduction_node *r) {
    reducing *tiles = &r->tiles;
    tiles->count = weft_max(1, weft_min(tiles->o.tiles, MAX_PARTIALS));
    int64_t count = tiles->count + weft_ceil_div(tiles->count, FAN_IN);
    WEFT_TRY(r->ctx->device.ops->allocate((size_t)(count + 1) * sizeof(partial),
                                          (void **)&tiles->partials));
    r->own = tiles->partials + count;
    return WEFT_OK;
}

static weft_status record_reduction(weft_graph *graph, const char *name, const weft_view *x,
                                    const weft_view *y, int how, double *scalar) {
    static const char *const names[] = {"x", "y", ""};
    reduction_node *r;
    WEFT_TRY(WEFT_NEW(r, 1));
    *r = (reduction_node){graph->ctx, .tiles.how = (operation)how, .scalar = scalar,
                          .node = graph->count};
    WEFT_TRY(weft_graph_hold(graph, r, free_reduction));
    WEFT_TRY(weft_graph_open_kernel(graph, name, NULL, reduce_own, &r, sizeof(reduction_node *)));
    if (how < 0 || (how == DOT && !y))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         how < 0 ? "that is no kind of reduction or norm" : "y is null");
    WEFT_TRY(weft_graph_use_operands(graph, (const weft_view *[]){x, y, NULL}, names, false,
                                     &r->tiles.o));
    WEFT_TRY(weft_graph_use_scalar(graph, scalar, true));
    WEFT_TRY(make_room(r));
    return weft_graph_add_statement(
        graph, name,
        (weft_statement){(uint64_t)how + 2, r->node, r,
                         .lower = r->ctx->ranks > 1 ? add_allreduce : NULL});
}

static weft_status add_reduction(weft_graph *graph, const char *name, const weft_view *x,
                                 const weft_view *y, int how, double *scalar, int *node) {
    WEFT_REQUIRE(graph);
    int first = graph->count;
    return weft_graph_conclude(graph, record_reduction(graph, name, x, y, how, scalar), first,
                               node);
}

weft_status weft_graph_add_reduction(weft_graph *graph, const char *name, const weft_view *x,
                                     weft_reduction reduction, double *scalar, int *node) {
    int how = (unsigned)reduction <= WEFT_MAX ? SUM + (int)reduction : -1;
    return add_reduction(graph, name, x, NULL, how, scalar, node);
}

weft_status weft_graph_add_norm(weft_graph *graph, const char *name, const weft_view *x,
                                weft_norm norm, double *scalar, int *node) {
    int how = (unsigned)norm <= WEFT_NORM_MAX ? NORM_2 + (int)norm : -1;
    return add_reduction(graph, name, x, NULL, how, scalar, node);
}

weft_status weft_graph_add_dot(weft_graph *graph, const char *name, const weft_view *x,
                               const weft_view *y, double *scalar, int *node) {
    return add_reduction(graph, name, x, y, DOT, scalar, node);
}

#endif
