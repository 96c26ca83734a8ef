/* A solve as a node of a graph. */
#include "core/memory.h"
#include "core/random.h"
#include "core/sized.h"
#include "core/view.h"
#include "solve/control/resident.h"
#include "solve/solve.h"

enum {
    B,
    X,
    VECTORS
};

typedef struct solve_node {
    weft_solver *solver;
    weft_solve_options options;
    weft_solve_result result;
    weft_view views[VECTORS]; /* without gaps */
    void *copies[VECTORS];    /* of the caller's, where those have gaps */
    weft_resident resident;
} solve_node;

static void free_node(void *object) {
    solve_node *n = object;
    const weft_context *ctx = n->solver->ctx;
    weft_resident_free(ctx, &n->resident);
    for (int i = 0; i < VECTORS; i++)
        ctx->device.ops->release(n->copies[i]);
    weft_solver_destroy(&n->solver);
    free(n);
}

static weft_status drive(void *self, void *const *arrays, weft_status status) {
    solve_node *n = self;
    const weft_context *ctx = n->solver->ctx;
    char *vectors[VECTORS];
    WEFT_TRY(weft_graph_join(ctx, status));
    for (int i = 0; i < VECTORS; i++)
        vectors[i] =
            arrays[i] ? (char *)arrays[i] + n->views[i].offset * n->views[i].element_bytes : NULL;
    return weft_solve_again(n->solver, vectors[B], vectors[X], &n->options, &n->result,
                            ctx->device.ops->begin_while ? &n->resident : NULL);
}

/* A view has a complex vector as reals, as the solver's kernels do. */
static weft_status read_vector(solve_node *n, int which, const weft_view *given) {
    const weft_solver *s = n->solver;
    const char *name = which == B ? "b" : "x";
    weft_type type = weft_real_type(s->op.type);
    int64_t length = s->op.rows * s->a.parts;
    weft_view *view = &n->views[which];
    weft_index_list list;
    weft_box box;
    WEFT_TRY(weft_in_file(name, weft_view_read(given, view, &list)));
    WEFT_TRY(weft_fetch_box(s->ctx, view, &list, &box));
    free((void *)box.from.picks);
    if (view->type != type || weft_box_bytes(&box) != (int64_t)weft_given_bytes(s))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "%s has %" PRId64 " elements of %s, and needs %" PRId64 " of %s", name,
                         weft_box_bytes(&box) / view->element_bytes, weft_type_name(view->type),
                         length, weft_type_name(type));
    const char *fault = length > 0 ? weft_fault_of_array(&s->ctx->device, view->array, type) : NULL;
    if (fault)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s %s", name, fault);
    view->picks = length > 0 ? view->picks : NULL;
    if (length == 0 || (weft_box_is_contiguous(&box) && !view->picks))
        return WEFT_OK;
    WEFT_TRY(s->ctx->device.ops->allocate(weft_given_bytes(s), &n->copies[which]));
    *view = (weft_view)WEFT_VIEW_INIT;
    return weft_view_dense(n->copies[which], type, WEFT_ORDER_C, 1, &length, view);
}

static uint64_t signature_of(const solve_node *n) {
    const weft_solve_options *o = &n->options;
    uint64_t tolerances = weft_hash_pair((uint64_t)weft_bits_of_double(o->rtol),
                                         (uint64_t)weft_bits_of_double(o->atol));
    return weft_hash_pair(weft_hash_pair((uint64_t)n->solver->id, tolerances),
                          2 * (uint64_t)o->max_iterations + !o->has_guess);
}

/* Its products use the matrix's scratch and its ghosts, as other nodes' do. */
static weft_status record_solve(weft_graph *graph, const char *name, solve_node *n) {
    weft_matrix *matrix = n->solver->ordering.given;
    WEFT_TRY(weft_graph_open_driven(graph, name, drive, n, signature_of(n)));
    for (int i = 0; i < VECTORS; i++)
        WEFT_TRY(weft_graph_use_view(graph, &n->views[i], i == X, &(weft_view){0}));
    WEFT_TRY(weft_graph_claim(graph, n->solver));
    return matrix ? weft_graph_claim_matrix(graph, matrix) : WEFT_OK;
}

/* Claims keep the copies in line even where no hazards are inferred. */
static weft_status record_copy(weft_graph *graph, const char *name, const char *part,
                               const solve_node *n, const weft_view *from, const weft_view *to) {
    WEFT_TRY(weft_graph_open_copy(graph, name, part, from, to));
    return weft_graph_claim(graph, n->solver);
}

static weft_status add_solve(weft_graph *graph, const char *name, weft_solver *solver,
                             const weft_view *b, const weft_view *x,
                             const weft_solve_options *options) {
    solve_node *n;
    WEFT_REQUIRE(solver);
    WEFT_TRY(weft_graph_require_recording(graph, solver->ctx));
    WEFT_TRY(weft_activate(solver->ctx));
    WEFT_TRY(WEFT_NEW(n, 1));
    *n = (solve_node){weft_solver_retain(solver), WEFT_SOLVE_OPTIONS_INIT,
                      .result = weft_unfinished_result()};
    WEFT_TRY(weft_graph_hold(graph, n, free_node));
    WEFT_TRY(weft_sized_read(&n->options, options, "weft_solve_options"));
    WEFT_TRY(weft_check_solve_options(&n->options));
    WEFT_TRY(read_vector(n, B, b));
    WEFT_TRY(read_vector(n, X, x));
    if (n->copies[B])
        WEFT_TRY(record_copy(graph, name, "copying b", n, b, &n->views[B]));
    if (n->copies[X] && n->options.has_guess)
        WEFT_TRY(record_copy(graph, name, "copying the guess", n, x, &n->views[X]));
    WEFT_TRY(record_solve(graph, name, n));
    return n->copies[X] ? record_copy(graph, name, "returning x", n, &n->views[X], x) : WEFT_OK;
}

weft_status weft_graph_add_solve(weft_graph *graph, const char *name, weft_solver *solver,
                                 const weft_view *b, const weft_view *x,
                                 const weft_solve_options *options, int *node) {
    WEFT_REQUIRE(graph);
    int first = weft_graph_next_node(graph);
    return weft_graph_conclude(
        graph, add_solve(graph, name ? name : "solve", solver, b, x, options), first, node);
}

weft_status weft_graph_get_solve_result(const weft_graph *graph, int node,
                                        weft_solve_result *result) {
    WEFT_REQUIRE(graph);
    const solve_node *n = weft_graph_find_driven(graph, node, drive);
    if (!n)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "node %d of this graph is no solve", node);
    return weft_sized_write(result, &n->result, "weft_solve_result");
}
