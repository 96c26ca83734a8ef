/* The checking mode, on kernels that reach their arrays without their views. */
#include "support/graphs.h"

#include <math.h>

enum {
    N = 10
};

typedef enum mistake {
    NONE,
    WRITES_MORE,
    WRITES_THE_SAME_VALUE,
    READS_A_GHOST,
    READS_IN_A_MAXIMUM,
    READS_IN_A_MINIMUM,
    KEEPS_STATE,
    ROUNDS_ITS_OWN_WAY,
    MISTAKES
} mistake;

typedef struct model {
    weft_context *ctx;
    double *u, *v;
    mistake mistake;
    int calls, real_calls;
} model;

/* It declares the inner elements of u and v. It works on the host, and so suits every device. */
static int smooth(const weft_call *call) {
    model *m = call->user;
    double u[N], v[N];
    EXPECT_OK(weft_copy(m->ctx, u, m->u, sizeof u));
    EXPECT_OK(weft_copy(m->ctx, v, m->v, sizeof v));
    m->calls++;
    m->real_calls += !call->is_trial;
    for (int i = 1; i < N - 1; i++)
        v[i] = 2 * u[i];
    u[4] += m->mistake == WRITES_MORE;
    u[0] = m->mistake == WRITES_THE_SAME_VALUE ? 1 : u[0];
    v[8] = m->mistake == READS_A_GHOST        ? v[8] + 1e-9 * u[9]
           : m->mistake == READS_IN_A_MAXIMUM ? fmax(v[8], u[9])
           : m->mistake == READS_IN_A_MINIMUM ? fmin(v[8] - 5, u[9])
           : m->mistake == KEEPS_STATE        ? m->calls
           : m->mistake == ROUNDS_ITS_OWN_WAY ? v[8] + 1e-15 * m->calls
                                              : v[8];
    EXPECT_OK(weft_copy(m->ctx, m->u, u, sizeof u));
    return weft_copy(m->ctx, m->v, v, sizeof v);
}

static weft_view part_of(double *array, int64_t first, int64_t count) {
    return (weft_view){sizeof(weft_view), array, first, {count}, {1}, .dims = 1};
}

/* Only the last rank errs. */
static weft_graph *record(weft_context *ctx, model *m, mistake which, bool is_in_loop,
                          bool on_host) {
    const double ones[N] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    *m = (model){ctx, on_device(ctx, ones, sizeof ones), on_device(ctx, ones, sizeof ones),
                 .mistake = ctx->rank == ctx->ranks - 1 ? which : NONE};
    weft_graph *graph = new_graph(ctx), *body = graph;
    weft_view all = part_of(m->u, 0, N), read = part_of(m->u, 1, N - 2),
              written = part_of(m->v, 1, N - 2);
    weft_node node = {sizeof node, "smooth", smooth, m, &read, &written, 1, 1, 0};
    EXPECT_OK(weft_graph_add_update(graph, "filling", NULL, NULL, NULL, NULL, &all, NULL));
    if (is_in_loop)
        EXPECT_OK(weft_graph_add_repeat(graph, "loop", 1, &body, NULL));
    EXPECT_OK((on_host ? weft_graph_add_host : weft_graph_add_kernel)(body, &node, NULL));
    return graph;
}

static void each_mistake_is_named_with_its_element(weft_context *ctx) {
    static const char *const words[MISTAKES] = {
        [WRITES_MORE] = "smooth: it writes element 4,",
        [WRITES_THE_SAME_VALUE] = "smooth: it writes element 0,",
        [READS_A_GHOST] = "smooth: its result depends on element 9,",
        [READS_IN_A_MAXIMUM] = "depends on element 9,",
        [READS_IN_A_MINIMUM] = "depends on element 9,",
        [KEEPS_STATE] = "gives other results when it is called again"};
    weft_graph_options options = WEFT_GRAPH_OPTIONS_INIT;
    options.check = 1;
    for (int i = 0; i < 2 * MISTAKES; i++) {
        model m;
        mistake which = (mistake)(i / 2);
        weft_graph *graph = record(ctx, &m, which, i % 2, false);
        describe_case("mistake %d", which);
        build_graph(graph, &options);
        if (words[which]) {
            EXPECT_ERROR(weft_graph_run(graph, 2), WEFT_ERR_ARGUMENT, words[which]);
            EXPECT(which == KEEPS_STATE || strstr(weft_last_error(), "which 'filling' writes"));
        } else {
            EXPECT_OK(weft_graph_run(graph, 2));
            const double *u = from_device(ctx, m.u, N * sizeof *u),
                         *v = from_device(ctx, m.v, N * sizeof *v);
            EXPECT(m.real_calls == 2 && u[0] == 1 && u[9] == 1 && v[0] == 1 && v[1] == 2);
        }
        weft_graph_destroy(&graph);
    }
}

static void a_host_function_is_called_once(weft_context *ctx) {
    weft_graph_options options = WEFT_GRAPH_OPTIONS_INIT;
    options.check = 1;
    for (mistake which = NONE; which <= WRITES_MORE; which++) {
        model m;
        weft_graph *graph = record(ctx, &m, which, false, true);
        build_graph(graph, &options);
        EXPECT(weft_graph_run(graph, 1) == (which == NONE ? WEFT_OK : WEFT_ERR_ARGUMENT) &&
               m.calls == 1);
        weft_graph_destroy(&graph);
    }
}

static void the_environment_of_any_rank_turns_it_on(weft_context *ctx) {
    for (int is_on = 0; is_on < 2; is_on++) {
        model m;
        weft_graph *graph = record(ctx, &m, READS_A_GHOST, false, false);
        EXPECT(setenv("WEFT_CHECK", is_on && ctx->rank == 0 ? "1" : "0", 1) == 0);
        build_graph(graph, NULL);
        EXPECT(unsetenv("WEFT_CHECK") == 0);
        EXPECT(weft_graph_run(graph, 1) == (is_on ? WEFT_ERR_ARGUMENT : WEFT_OK) &&
               (is_on || m.calls == 1));
        weft_graph_destroy(&graph);
    }
}

SUITE(graph_checking) = {TEST(each_mistake_is_named_with_its_element),
                         TEST(a_host_function_is_called_once),
                         TEST(the_environment_of_any_rank_turns_it_on),
                         {0}};
