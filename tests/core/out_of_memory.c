/* The API scenarios under allocation-fault injection on one rank, and long runs that must not leak.
 */
#include "support/allocation_faults.h"
#include "support/fake_gpu.h"
#include "support/scenarios.h"

static void expect_usage(usage found, usage expected) {
    static const char *const names[RESOURCES] = {"host arrays", "GPU arrays", "GPU handles",
                                                 "MPI handles"};
    for (resource kind = 0; kind < RESOURCES; kind++)
        if (found.count[kind] != expected.count[kind])
            fail_test(__FILE__, __LINE__, "%" PRId64 " %s are held, not %" PRId64,
                      found.count[kind], names[kind], expected.count[kind]);
    EXPECT(found.host_bytes == expected.host_bytes);
}

static bool can_run(const weft_context *ctx, const scenario *e) {
    return !e->needs_kernels || !is_fake_gpu(ctx);
}

/* Ranks, and above all a real GPU, make attempts slow, so a quick run spreads a few over each
 * scenario. */
static int64_t max_attempts(const weft_context *ctx) {
    if (getenv("WEFT_TEST_LARGE"))
        return INT64_MAX;
    return is_real_gpu(ctx) ? (ctx->ranks > 1 ? 3 : 12) : ctx->ranks > 1 ? 60 : 200;
}

typedef struct ending {
    bool succeeded;
    int64_t requests; /* of the rank that had the fault */
    uint64_t outcome;
} ending;

static ending try_scenario(const fixture *s, const scenario *e, int kind, int rank,
                           int64_t refused) {
    attempt a;
    describe_case("%s %d, request %" PRId64 " of rank %d", e->name, kind, refused, rank);
    reset_arrays(s);
    start_counting(s->ctx->rank == rank ? refused : 0, !is_real_gpu(s->ctx));
    bool succeeded = begin_attempt(s, &a) && e->run(&a, kind);
    clear_attempt(&a);
    weft_context_destroy(&a.ctx);
    usage left = stop_counting();
    expect_usage(left, (usage){0});
    EXPECT_OK(weft_broadcast(s->ctx, &left.requests, sizeof left.requests, rank));
    return (ending){succeeded, left.requests, succeeded ? outcome(s) : 0};
}

/* Some allocations have a fallback, and the result must then be the same. */
static int64_t fail_each_allocation(const fixture *s, const scenario *e, int kind, int rank) {
    ending whole = try_scenario(s, e, kind, rank, 0);
    int64_t failures = 0;
    EXPECT(whole.succeeded);
    int64_t stride = 1 + whole.requests / max_attempts(s->ctx);
    for (int64_t refused = whole.requests; refused > 0; refused -= stride) {
        ending faulty = try_scenario(s, e, kind, rank, refused);
        EXPECT(!faulty.succeeded || faulty.outcome == whole.outcome);
        failures += !faulty.succeeded;
    }
    return failures;
}

/* Rank 0 has work of its own, so the fault alternates between the first and the last rank. */
static void any_allocation_may_fail_on_one_rank(weft_context *ctx) {
    const fixture *s = make_fixture(ctx);
    int64_t failures = 0;
    for (const scenario *e = scenarios; e->name; e++)
        for (int kind = 0; can_run(ctx, e) && kind < e->kinds; kind++)
            failures += fail_each_allocation(s, e, kind, kind % 2 ? ctx->ranks - 1 : 0);
    EXPECT(failures > 20);
}

SUITE(out_of_memory) = {TEST(any_allocation_may_fail_on_one_rank), {0}};

/* The fake GPU never reuses memory, and gets slower with all that it has given out. */
static int64_t share_of(const weft_context *ctx, int64_t full_length) {
    return getenv("WEFT_TEST_LARGE") && !is_fake_gpu(ctx) ? full_length : full_length / 2500;
}

/* What outlives a plan goes when the next is made, so the count starts after one round. */
static void plans_come_and_go_in_flat_memory(weft_context *ctx) {
    const fixture *s = make_fixture(ctx);
    for (const scenario *e = scenarios; e->name; e++) {
        attempt a;
        usage settled = {0};
        describe_case("%s", e->name);
        start_counting(0, false);
        EXPECT(begin_attempt(s, &a));
        for (int64_t round = 0; can_run(ctx, e) && round < share_of(ctx, 10000); round++) {
            reset_arrays(s);
            EXPECT(e->run(&a, 0));
            clear_attempt(&a);
            settled = round == 0 ? held_now() : settled;
            expect_usage(held_now(), settled);
        }
        weft_context_destroy(&a.ctx);
        expect_usage(stop_counting(), (usage){0});
    }
}

static void expect_replays_to_take_nothing(const fixture *s, const char *name, int64_t steps) {
    const scenario *e = scenarios;
    attempt a;
    while (strcmp(e->name, name) != 0)
        e++;
    if (!can_run(s->ctx, e))
        return;
    describe_case("%s", name);
    reset_arrays(s);
    start_counting(0, true);
    EXPECT(begin_attempt(s, &a) && e->run(&a, 0));
    usage before = held_now();
    EXPECT_OK(weft_graph_run(a.graph, share_of(s->ctx, steps)));
    expect_usage(held_now(), before);
    EXPECT(held_now().requests == before.requests);
    clear_attempt(&a);
    weft_context_destroy(&a.ctx);
    expect_usage(stop_counting(), (usage){0});
}

static void replays_take_nothing(weft_context *ctx) {
    const fixture *s = make_fixture(ctx);
    expect_replays_to_take_nothing(s, "step", 1000000);
    expect_replays_to_take_nothing(s, "model", 100000);
    expect_replays_to_take_nothing(s, "model with a solve", 100000);
}

/* The values alternate between A and 3 A, and the count starts after both have been solved. */
static void expect_updates_in_flat_memory(const fixture *s, weft_precond precond) {
    weft_solver_options options = WEFT_SOLVER_OPTIONS_INIT;
    usage settled = {0};
    attempt a;
    options.precond = precond;
    describe_case("%s", weft_precond_name(precond));
    reset_arrays(s);
    start_counting(0, false);
    EXPECT(begin_attempt(s, &a));
    EXPECT_OK(weft_csr_load(a.ctx, "grid5:32", WEFT_F64, &a.csr));
    EXPECT_OK(weft_matrix_from_csr(a.ctx, &a.csr, NULL, &a.matrix));
    EXPECT_OK(weft_solver_create(a.matrix, &options, &a.solver));
    double *values = (double *)a.csr.values;
    for (int64_t round = 0; round < 4 + share_of(s->ctx, 1000); round++) {
        for (int64_t i = 0; i < weft_index_at(a.csr.row_start, a.csr.start_type, a.csr.rows); i++)
            values[i] = round % 2 ? values[i] / 3 : values[i] * 3;
        EXPECT_OK(weft_matrix_set_values(a.matrix, values));
        EXPECT_OK(weft_solve(a.solver, s->arrays[0], s->arrays[1], NULL, NULL));
        settled = round < 2 ? held_now() : settled;
        expect_usage(held_now(), settled);
    }
    clear_attempt(&a);
    weft_context_destroy(&a.ctx);
    expect_usage(stop_counting(), (usage){0});
}

static void new_values_keep_memory_flat(weft_context *ctx) {
    const weft_precond preconds[] = {WEFT_PRECOND_AUTO, WEFT_PRECOND_AMG, WEFT_PRECOND_ILU,
                                     WEFT_PRECOND_DIRECT};
    const fixture *s = make_fixture(ctx);
    for (int i = 0; !is_fake_gpu(ctx) && i < LENGTH(preconds) - !getenv("WEFT_HAS_MUMPS"); i++)
        expect_updates_in_flat_memory(s, preconds[i]);
}

SUITE(endurance) = {TEST(plans_come_and_go_in_flat_memory),
                    TEST(replays_take_nothing),
                    TEST(new_values_keep_memory_flat),
                    {0}};
