/* Ranks whose calls do not match get an error, and ranks that are only slow do not. */
#include "support/fields.h"
#include "support/graphs.h"
#include "support/systems.h"

#include "weft/weft_mpi.h"

#include <math.h>
#include <pthread.h>
#include <unistd.h>

static weft_context *another_context(void) {
    weft_context_options options = WEFT_CONTEXT_OPTIONS_INIT;
    weft_context *ctx;
    options.device = WEFT_DEVICE_CPU;
    EXPECT_OK(weft_context_create_mpi(MPI_COMM_WORLD, &options, &ctx));
    return ctx;
}

static weft_view view_of(double *array, int64_t count) {
    return (weft_view){sizeof(weft_view), array, 0, {count}, {1}, .dims = 1};
}

static weft_exchange *sum_of(weft_context *ctx, double *value, weft_reduction how) {
    weft_view view = view_of(value, 1);
    weft_exchange *plan;
    EXPECT_OK(weft_exchange_create_allreduce(ctx, &view, &view, how, NULL, &plan));
    return plan;
}

#define EXPECT_MISMATCH(call, words) EXPECT_ERROR(call, WEFT_ERR_ARGUMENT, words)

static void different_calls_fail_and_the_context_goes_on(weft_context *ctx) {
    linear_system s = make_system(20, WEFT_F64, true, &(dice){1});
    weft_matrix *matrices[2];
    weft_solver *solvers[2], *made;
    weft_graph *graphs[2];
    double *b = make_side(&s, 20, &(dice){2}), x[20];
    for (int i = 0; i < 2; i++) {
        matrices[i] = plan_system(ctx, &s, USUAL_MATRIX);
        solvers[i] = solver_of(matrices[i], WEFT_SOLVER_AUTO, WEFT_PRECOND_AUTO);
        build_graph(graphs[i] = new_graph(ctx), NULL);
    }
    int own = ctx->rank == ctx->ranks - 1;
    weft_view view = view_of(x, 1);
    weft_exchange *plan;
    EXPECT_MISMATCH(weft_solve(solvers[own], b, x, NULL, NULL), "different objects to weft_solve");
    EXPECT_MISMATCH(weft_graph_run(graphs[own], 1), "different objects to weft_graph_run");
    EXPECT_MISMATCH(weft_graph_build(graphs[own], NULL), "different objects");
    EXPECT_MISMATCH(weft_solver_create(matrices[own], NULL, &made), "different objects");
    EXPECT_MISMATCH(weft_matrix_set_values(matrices[own], values_of(ctx, &s)), "different objects");
    EXPECT_MISMATCH(own ? weft_graph_run(graphs[0], 1) : weft_solve(solvers[0], b, x, NULL, NULL),
                    "weft_graph_run, and another in weft_solve");
    EXPECT_MISMATCH(own ? weft_exchange_create_broadcast(ctx, &view, 0, NULL, &plan)
                        : weft_exchange_create_allreduce(ctx, &view, &view, WEFT_SUM, NULL, &plan),
                    "allreduce, and another in weft_exchange_create_broadcast");
    EXPECT_MISMATCH(weft_context_require_same(ctx, own, "the steps"), "disagree on the steps");
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(check_solve(ctx, &s, solvers[i], b, NULL, USUAL_LIMITS).status);
        weft_solver_destroy(&solvers[i]);
        weft_matrix_destroy(&matrices[i]);
        weft_graph_destroy(&graphs[i]);
    }
}

enum {
    TWO_PLANS,
    TWO_COLLECTIVES,
    PLAN_AND_CALL,
    TWO_RECEIVES,
    DEADLOCKS
};

static weft_status deadlock(weft_context *ctx, int kind, weft_exchange *plans[2]) {
    static double values[2][2]; /* MPI may use them to the end */
    int own = ctx->rank == 0;
    for (int i = 0; i < 2; i++) {
        weft_view sent = view_of(values[i], 1), received = view_of(values[i] + 1, 1);
        if (kind == TWO_RECEIVES)
            return weft_receive(ctx, &received, previous_rank(ctx), 4);
        if (kind == TWO_COLLECTIVES) {
            plans[i] = sum_of(ctx, values[i], WEFT_SUM);
            continue;
        }
        EXPECT_OK(weft_exchange_create(ctx, NULL, &plans[i]));
        weft_exchange_add_send(plans[i], &sent, next_rank(ctx), 0, NULL);
        weft_exchange_add_receive(plans[i], &received, previous_rank(ctx), 0, NULL);
        EXPECT_OK(weft_exchange_commit(plans[i]));
    }
    if (kind == PLAN_AND_CALL && own)
        return weft_context_require_same(ctx, 0, "nothing");
    /* A rank far from the mistake learns of it in a later run. */
    weft_status status = WEFT_OK;
    for (int run = 0; status == WEFT_OK && run < ctx->ranks; run++)
        status = weft_exchange_run(plans[own]);
    return status;
}

static void a_deadlock_is_an_error_on_all_ranks(weft_context *ctx) {
    for (int kind = 0; kind < DEADLOCKS; kind++) {
        describe_case("kind %d", kind);
        weft_context *other = another_context();
        weft_exchange *plans[2] = {NULL, NULL};
        EXPECT_MISMATCH(deadlock(other, kind, plans), "would wait for ever");
        EXPECT_MISMATCH(weft_context_require_same(other, 0, "nothing"), "only be destroyed");
        weft_exchange_destroy(&plans[0]);
        weft_context_destroy(&other);
        weft_exchange_destroy(&plans[1]);
        EXPECT_OK(weft_agree(ctx, WEFT_OK));
    }
}

/* Every context is used by some rank, and no rank stays behind in its wait. */
static void a_deadlock_across_contexts_is_an_error_on_all_ranks(weft_context *ctx) {
    static double values[3];
    for (int count = 2; count <= 3 && count <= ctx->ranks; count++) {
        weft_context *others[3];
        weft_exchange *sums[3];
        for (int i = 0; i < count; i++)
            sums[i] = sum_of(others[i] = another_context(), &values[i], WEFT_SUM);
        int own = ctx->rank % count;
        EXPECT_MISMATCH(count == 2 ? weft_exchange_run(sums[own])
                                   : weft_context_require_same(others[own], 0, "nothing"),
                        "would wait for ever");
        EXPECT_OK(weft_agree(ctx, WEFT_OK));
        for (int i = 0; i < count; i++) {
            weft_exchange_destroy(&sums[i]);
            weft_context_destroy(&others[i]);
        }
    }
}

/* Rank 0 is slow, rank 1 waits for it on one context, and the rest wait for both on another. */
static void a_chain_of_waits_across_contexts_is_no_deadlock(weft_context *ctx) {
    weft_context *other = another_context();
    double value = ctx->rank;
    weft_view view = view_of(&value, 1);
    if (ctx->rank == 0) {
        usleep(1200000);
        EXPECT_OK(weft_send(other, &view, 1, 0));
    } else if (ctx->rank == 1) {
        EXPECT_OK(weft_receive(other, &view, 0, 0));
    }
    EXPECT_OK(weft_context_require_same(ctx, 0, "nothing"));
    weft_context_destroy(&other);
}

/* The others wait long enough to send probes, some of them for a rank that waits itself. */
static void a_slow_rank_is_no_deadlock(weft_context *ctx) {
    weft_context *other = another_context();
    ring r = make_ring(other, 50000, false, NULL);
    double value = 1;
    weft_exchange *sum = sum_of(other, &value, WEFT_SUM);
    load_ring(other, &r, 3);
    if (ctx->rank == 0)
        usleep(900000);
    EXPECT_OK(weft_exchange_run(r.plan));
    EXPECT_OK(weft_exchange_run(sum));
    expect_field(other, r.received);
    EXPECT(value == ctx->ranks);
    weft_exchange_destroy(&sum);
    weft_exchange_destroy(&r.plan);
    weft_context_destroy(&other);
}

static void a_rank_that_has_left_is_named(weft_context *ctx) {
    weft_context *other = another_context();
    if (ctx->rank != 0)
        EXPECT_MISMATCH(weft_context_require_same(other, 0, "nothing"), "weft_context_destroy");
    weft_context_destroy(&other);
}

static int at_once(void *user) {
    return ++*(int *)user;
}

static void an_interruption_ends_the_wait_and_reaches_the_others(weft_context *ctx) {
    static double value;
    weft_context *other = another_context();
    weft_exchange *sum = sum_of(other, &value, WEFT_SUM);
    int asked = 0;
    EXPECT_OK(weft_context_set_interrupt(other, at_once, &asked));
    if (ctx->rank == 0)
        EXPECT_ERROR(weft_exchange_run(sum), WEFT_ERR_CALLBACK, "interrupted");
    EXPECT_OK(weft_context_set_interrupt(other, NULL, NULL));
    EXPECT_OK(weft_agree(ctx, WEFT_OK));
    if (ctx->rank != 0)
        EXPECT_ERROR(weft_context_require_same(other, 0, "nothing"), WEFT_ERR_PEER,
                     "rank 0 was interrupted");
    EXPECT(asked == (ctx->rank == 0));
    weft_exchange_destroy(&sum);
    weft_context_destroy(&other);
}

static int run_plan_and_ignore_it(const weft_call *call) {
    weft_exchange_run(call->user);
    return 0;
}

static void a_collective_call_inside_a_node_fails_the_step(weft_context *ctx) {
    double value = 1;
    weft_exchange *sum = sum_of(ctx, &value, WEFT_SUM);
    weft_graph *graph = new_graph(ctx);
    weft_node node = {sizeof node, "nested", ctx->rank ? NULL : run_plan_and_ignore_it,
                      .user = sum};
    EXPECT_OK(weft_graph_add_host(graph, &node, NULL));
    build_graph(graph, NULL);
    EXPECT_MISMATCH(weft_graph_run(graph, 1), "nested: a collective call cannot be made inside");
    EXPECT_OK(weft_exchange_run(sum));
    EXPECT(value == ctx->ranks);
    weft_graph_destroy(&graph);
    weft_exchange_destroy(&sum);
}

static void a_skipped_run_does_not_reach_a_later_context(weft_context *ctx) {
    for (int round = 0; round < 6; round++) {
        weft_context *other = another_context();
        double value = ctx->rank == 1 ? round : -1;
        weft_view view = view_of(&value, 1);
        weft_exchange *plan;
        if (round < 3) {
            EXPECT_OK(weft_exchange_create(other, NULL, &plan));
            if (ctx->rank < 2)
                (ctx->rank ? weft_exchange_add_send
                           : weft_exchange_add_receive)(plan, &view, !ctx->rank, 0, NULL);
            EXPECT_OK(weft_exchange_commit(plan));
        } else {
            EXPECT_OK(weft_exchange_create_broadcast(other, &view, 1, NULL, &plan));
        }
        if (round % 3 > 0) {
            EXPECT_OK(weft_exchange_run(plan));
            EXPECT(ctx->rank > 1 || value == round);
        } else if (ctx->rank == 1) {
            /* An MPI may make the lone sender wait, which is then reported as a deadlock. */
            weft_status status = weft_exchange_run(plan);
            EXPECT(status == WEFT_OK || status == WEFT_ERR_ARGUMENT);
        }
        weft_exchange_destroy(&plan);
        weft_context_destroy(&other);
    }
}

static void extrema_keep_a_nan_from_any_rank(weft_context *ctx) {
    for (weft_reduction how = WEFT_MIN; how <= WEFT_MAX; how++) {
        double value, u[3];
        weft_exchange *sum = sum_of(ctx, &value, how), *halo;
        weft_exchange_options options = WEFT_EXCHANGE_OPTIONS_INIT;
        weft_halo line = {sizeof line, 1, {ctx->ranks, 1, 1}, {1, 0, 0}, 0, {1, 1, 1}};
        weft_view view = view_of(u, 3);
        options.reversible = 1;
        EXPECT_OK(weft_exchange_create_halo(ctx, &line, &view, 1, &options, &halo));
        for (int who = 0; who <= ctx->ranks; who++) {
            u[0] = u[1] = 5;
            u[2] = value = ctx->rank == who ? NAN : (double)ctx->rank;
            EXPECT_OK(weft_exchange_run(sum));
            EXPECT(who < ctx->ranks ? isnan(value) : value == (how == WEFT_MAX) * (ctx->ranks - 1));
            EXPECT_OK(weft_exchange_begin_reverse(halo, how));
            EXPECT_OK(weft_exchange_end(halo, WEFT_NO_TIMEOUT));
            EXPECT(!!isnan(u[1]) == (previous_rank(ctx) == who));
        }
        weft_exchange_destroy(&sum);
        weft_exchange_destroy(&halo);
    }
}

static void *sleep_at(void *barrier) {
    pthread_barrier_wait(barrier);
    return NULL;
}

static void an_idle_thread_does_not_hide_a_deadlock(weft_context *ctx) {
    weft_context *others[] = {another_context(), another_context()};
    pthread_barrier_t barrier;
    pthread_t sleeper;
    EXPECT(!pthread_barrier_init(&barrier, NULL, 2));
    EXPECT(!pthread_create(&sleeper, NULL, sleep_at, &barrier));
    EXPECT_MISMATCH(weft_context_require_same(others[ctx->rank % 2], 0, "nothing"),
                    "would wait for ever");
    pthread_barrier_wait(&barrier);
    EXPECT(!pthread_join(sleeper, NULL) && !pthread_barrier_destroy(&barrier));
    EXPECT_OK(weft_agree(ctx, WEFT_OK));
    weft_context_destroy(&others[0]);
    weft_context_destroy(&others[1]);
}

MULTITHREADED_SUITE(threaded_mismatches) = {TEST(an_idle_thread_does_not_hide_a_deadlock), {0}};

SUITE(mismatches) = {TEST(different_calls_fail_and_the_context_goes_on),
                     TEST(a_deadlock_is_an_error_on_all_ranks),
                     TEST(a_deadlock_across_contexts_is_an_error_on_all_ranks),
                     TEST(a_chain_of_waits_across_contexts_is_no_deadlock),
                     TEST(a_slow_rank_is_no_deadlock),
                     TEST(a_rank_that_has_left_is_named),
                     TEST(an_interruption_ends_the_wait_and_reaches_the_others),
                     TEST(a_collective_call_inside_a_node_fails_the_step),
                     TEST(a_skipped_run_does_not_reach_a_later_context),
                     TEST(extrema_keep_a_nan_from_any_rank),
                     {0}};
