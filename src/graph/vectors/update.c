/* Nodes for w = a x + b y, for w = a x y, and for giving a scalar a value. */
#define WEFT_LOOP_SET update
#include "device/parallel.h"
#include "graph/vectors/operands.h"

enum {
    W,
    X,
    Y
};

typedef struct updating {
    weft_operands o;
    weft_factor a, b;
    bool multiplies;
} updating;

WEFT_STEP double value_of(const weft_factor *f) {
    return f->value * (f->times ? *f->times : 1) / (f->over ? *f->over : 1);
}

WEFT_STEP void update_tile(const updating *u, int64_t tile, weft_team team, weft_type type) {
    const weft_operands *o = &u->o;
    const void *xs = o->arrays[X], *ys = o->arrays[Y];
    double a = value_of(&u->a), b = value_of(&u->b);
    int64_t starts[WEFT_OPERANDS];
    int length = weft_locate_tile(o, tile, starts);
    for (int64_t i = team.lane; i < length; i += team.lanes) {
        double w = xs ? a * weft_real_at(xs, type, starts[X] + i * o->stride[X][0]) : a;
        if (ys) {
            double y = weft_real_at(ys, type, starts[Y] + i * o->stride[Y][0]);
            w = u->multiplies ? w * y : w + b * y;
        }
        weft_set_real(o->arrays[W], type, starts[W] + i * o->stride[W][0], w);
    }
}

WEFT_LOOP(update, updating) {
    if (a->o.type == WEFT_F32)
        update_tile(a, i, team, WEFT_F32);
    else
        update_tile(a, i, team, WEFT_F64);
}

typedef struct assigning {
    weft_factor a;
    double least, most, *scalar;
} assigning;

WEFT_LOOP(assign, assigning) {
    double value = value_of(&a->a);
    *a->scalar = value < a->least ? a->least : value > a->most ? a->most : value;
}

#ifndef __CUDACC__
#include "core/sized.h"

static void bind_factor(weft_factor *f, void *const *arrays) {
    f->times = arrays[0];
    f->over = arrays[1];
}

static weft_status run_update(void *argument, const weft_stream *stream, void *const *arrays) {
    updating u = *(const updating *)argument;
    memcpy(u.o.arrays, arrays, sizeof u.o.arrays);
    bind_factor(&u.a, arrays + WEFT_OPERANDS);
    bind_factor(&u.b, arrays + WEFT_OPERANDS + 2);
    return weft_for_each(stream, &update, weft_teams(u.o.tiles, u.o.tiles * u.o.extent[0], 1), &u);
}

static weft_status use_factor(weft_graph *graph, const weft_factor *given, weft_factor *ours) {
    *ours = (weft_factor)WEFT_FACTOR_INIT;
    WEFT_TRY(weft_sized_read(ours, given, "weft_factor"));
    WEFT_TRY(weft_graph_use_scalar(graph, ours->times, false));
    return weft_graph_use_scalar(graph, ours->over, false);
}

/* A lone element is read before it is written, so a scalar may be updated by itself. */
static weft_status require_factors_apart(const weft_graph *graph, const updating *u, int64_t result,
                                         int64_t first_factor) {
    for (int64_t i = first_factor; u->o.tiles * u->o.extent[0] > 1 && i < graph->access_count; i++)
        if (weft_regions_overlap(&graph->accesses[result].region, &graph->accesses[i].region))
            return WEFT_FAIL(WEFT_ERR_ARGUMENT, "a factor's scalar lies within w");
    return WEFT_OK;
}

static weft_status add_update(weft_graph *graph, const char *name,
                              const weft_factor *const *factors, const weft_view *const *views,
                              bool multiplies) {
    static const char *const names[] = {"w", "x", "y"};
    WEFT_TRY(weft_graph_open_kernel(graph, name, NULL, run_update,
                                    &(updating){.multiplies = multiplies}, sizeof(updating)));
    updating *u = graph->nodes[graph->current].argument;
    int64_t result = graph->access_count;
    if (multiplies && (!views[X] || !views[Y]))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "x or y is null");
    WEFT_TRY(weft_graph_use_operands(graph, views, names, true, &u->o));
    int64_t first_factor = graph->access_count;
    WEFT_TRY(use_factor(graph, factors[0], &u->a));
    WEFT_TRY(use_factor(graph, factors[1], &u->b));
    return require_factors_apart(graph, u, result, first_factor);
}

weft_status weft_graph_add_update(weft_graph *graph, const char *name, const weft_factor *a,
                                  const weft_view *x, const weft_factor *b, const weft_view *y,
                                  const weft_view *w, int *node) {
    WEFT_REQUIRE(graph);
    int first = graph->count;
    weft_status status = add_update(graph, name, (const weft_factor *[]){a, b},
                                    (const weft_view *[]){w, x, y}, false);
    return weft_graph_conclude(graph, status, first, node);
}

weft_status weft_graph_add_hadamard(weft_graph *graph, const char *name, const weft_factor *a,
                                    const weft_view *x, const weft_view *y, const weft_view *w,
                                    int *node) {
    WEFT_REQUIRE(graph);
    int first = graph->count;
    weft_status status = add_update(graph, name, (const weft_factor *[]){a, NULL},
                                    (const weft_view *[]){w, x, y}, true);
    return weft_graph_conclude(graph, status, first, node);
}

static weft_status run_assignment(void *argument, const weft_stream *stream, void *const *arrays) {
    assigning a = *(const assigning *)argument;
    a.scalar = arrays[0];
    bind_factor(&a.a, arrays + 1);
    return weft_for_each(stream, &assign, weft_items(1), &a);
}

static weft_status add_assignment(weft_graph *graph, const char *name, const weft_factor *a,
                                  assigning given) {
    WEFT_TRY(weft_graph_open_kernel(graph, name, NULL, run_assignment, &given, sizeof given));
    if (!(given.least <= given.most))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "nothing lies between %g and %g", given.least,
                         given.most);
    WEFT_TRY(weft_activate(graph->ctx));
    WEFT_TRY(weft_graph_use_scalar(graph, given.scalar, true));
    return use_factor(graph, a, &((assigning *)graph->nodes[graph->current].argument)->a);
}

weft_status weft_graph_add_assignment(weft_graph *graph, const char *name, const weft_factor *a,
                                      double least, double most, double *scalar, int *node) {
    WEFT_REQUIRE(graph);
    int first = graph->count;
    assigning given = {WEFT_FACTOR_INIT, least, most, scalar};
    return weft_graph_conclude(graph, add_assignment(graph, name, a, given), first, node);
}

#endif
