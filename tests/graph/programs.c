/* Random programs against their plain, serial execution. Ranks share the collectives of a program,
 * and each draws its own nodes between them. */
#include "support/fake_gpu.h"
#include "support/fields.h"
#include "support/graphs.h"

enum {
    SIDE = 6,
    CELLS = SIDE * SIDE,
    ARRAYS = 5,
    HOST_ARRAY = ARRAYS - 1,
    MAX_STEPS = 80,
    MAX_RANKS = 8
};

typedef struct part {
    int array;
    weft_view view;
    weft_index_list list;
    cell_list cells;
} part;

typedef enum kind {
    KERNEL,
    HOST,
    COPY,
    BARRIER,
    EXCHANGE,
    REVERSE,
    ALLREDUCE
} kind;

/* One node. All but kernels and host functions read the first part and write the second. */
typedef struct step {
    kind kind;
    part parts[JOB_VIEWS];
    task task;
    weft_exchange *plan;
} step;

typedef struct program {
    weft_context *ctx;
    weft_graph *graph;
    weft_exchange_options transport;
    step steps[MAX_STEPS];
    int count, period;
    int64_t *arrays[ARRAYS], *expected[ARRAYS];
    double *scalar, value;
} program;

static void draw_part(const program *p, dice *d, int array, const int64_t *extent, bool may_pick,
                      part *drawn) {
    int64_t first[2] = {roll(d, SIDE - extent[0] + 1), roll(d, SIDE - extent[1] + 1)};
    *drawn = (part){
        array, WEFT_VIEW_INIT, WEFT_INDEX_LIST_INIT, {.count = (int)(extent[0] * extent[1])}};
    EXPECT_OK(weft_view_dense(p->arrays[array], WEFT_I64, WEFT_ORDER_C, 2, (int64_t[]){SIDE, SIDE},
                              &drawn->view));
    bool picks = may_pick && !roll(d, 4);
    for (int i = 0; i < drawn->cells.count; i++)
        drawn->cells.offsets[i] =
            (int)(picks ? (first[0] * SIDE + first[1] + i * 7) % CELLS
                        : (first[0] + i / extent[1]) * SIDE + first[1] + i % extent[1]);
    drawn->list.count = drawn->cells.count;
    drawn->list.indices = drawn->cells.offsets;
    if (picks)
        drawn->view.picks = &drawn->list;
    else
        EXPECT_OK(weft_view_part(&drawn->view, first, extent, &drawn->view));
}

static void add_callback(program *p, dice *d, step *s) {
    weft_view views[JOB_VIEWS];
    bool on_host = s->kind == HOST;
    job *j = &s->task.job;
    s->task = (task){p->ctx, .on_host = on_host};
    *j = (job){.count = 1 + (int)roll(d, JOB_VIEWS),
               .salt = p->count,
               .delay = roll(d, 6) ? 0 : 100,
               .scalar = on_host ? NULL : p->scalar};
    j->reads = (int)roll(d, j->count);
    for (int i = 0; i < j->count; i++) {
        draw_part(p, d, on_host ? HOST_ARRAY : (int)roll(d, HOST_ARRAY),
                  (int64_t[]){roll(d, 4), 1 + roll(d, SIDE)}, true, &s->parts[i]);
        views[i] = s->parts[i].view;
        j->views[i] = s->parts[i].cells;
    }
    weft_node node = {sizeof node,
                      NULL,
                      run_task,
                      &s->task,
                      views,
                      views + j->reads,
                      j->reads,
                      j->count - j->reads,
                      roll(d, 5) ? WEFT_CAPTURABLE | WEFT_ONE_THREAD : 0};
    EXPECT_OK((on_host ? weft_graph_add_host : weft_graph_add_kernel)(p->graph, &node, NULL));
}

static void add_ring(program *p, step *s) {
    bool reverse = s->kind == REVERSE;
    p->transport.reversible = reverse;
    EXPECT_OK(weft_exchange_create(p->ctx, &p->transport, &s->plan));
    EXPECT_OK(weft_exchange_add_send(s->plan, &s->parts[reverse].view,
                                     reverse ? previous_rank(p->ctx) : next_rank(p->ctx), 0, NULL));
    EXPECT_OK(weft_exchange_add_receive(s->plan, &s->parts[!reverse].view,
                                        reverse ? next_rank(p->ctx) : previous_rank(p->ctx), 0,
                                        NULL));
    EXPECT_OK(weft_exchange_commit(s->plan));
    EXPECT_OK(reverse ? weft_graph_add_reverse(p->graph, NULL, s->plan, WEFT_SUM, NULL)
                      : weft_graph_add_exchange(p->graph, NULL, s->plan, NULL));
}

static void add_step(program *p, dice *d, kind what, const int64_t *extent) {
    step *s = &p->steps[p->count++];
    s->kind = what;
    if (what <= HOST) {
        add_callback(p, d, s);
    } else if (what == BARRIER) {
        EXPECT_OK(weft_graph_add_barrier(p->graph, NULL, NULL));
    } else {
        int from = (int)roll(d, ARRAYS);
        draw_part(p, d, from, extent, true, &s->parts[0]);
        draw_part(p, d, (from + 1 + (int)roll(d, ARRAYS - 1)) % ARRAYS, extent, true, &s->parts[1]);
        if (what == COPY)
            EXPECT_OK(
                weft_graph_add_copy(p->graph, NULL, &s->parts[0].view, &s->parts[1].view, NULL));
        else if (what == ALLREDUCE)
            EXPECT_OK(weft_graph_add_allreduce(p->graph, NULL, &s->parts[0].view, &s->parts[1].view,
                                               WEFT_SUM, NULL));
        else
            add_ring(p, s);
    }
    EXPECT_OK(weft_graph_set_cost(p->graph, p->count - 1, (double)roll(d, 10)));
}

static program *draw_program(weft_context *ctx, int number, dice *shared) {
    program *p = scratch(1, sizeof *p);
    dice own = {shared->state + ((uint64_t)(ctx->rank + 1) << 20)};
    p->ctx = ctx;
    p->graph = new_graph(ctx);
    p->transport = options_for_transport(ctx, number);
    for (int array = 0; array < ARRAYS; array++) {
        p->expected[array] = scratch(CELLS, sizeof(int64_t));
        for (int i = 0; i < CELLS; i++)
            p->expected[array][i] = roll(&own, 1000);
        p->arrays[array] = array == HOST_ARRAY
                               ? memcpy(scratch(CELLS, 8), p->expected[array], CELLS * 8)
                               : on_device(ctx, p->expected[array], CELLS * 8);
    }
    EXPECT_OK(weft_graph_add_scalar(p->graph, p->value, &p->scalar));
    for (int collectives = (int)roll(shared, 6); collectives >= 0; collectives--) {
        for (int64_t left = roll(&own, 12); left > 0; left--)
            add_step(p, &own, roll(&own, 4) ? KERNEL : (kind)(roll(&own, 7) / 2),
                     (int64_t[]){2, 3});
        int64_t extent[2] = {1 + roll(shared, 2), 1 + roll(shared, 4)};
        if (collectives > 0)
            add_step(p, &own, EXCHANGE + (kind)roll(shared, 3), extent);
    }
    p->period = 1 + (int)roll(shared, 3);
    weft_view any = {sizeof any, p->arrays[0], .type = WEFT_I64,
                     .dims = 1}; /* a rotation needs a view */
    p->steps[p->count++].kind = KERNEL;
    EXPECT_OK(weft_graph_add_kernel(
        p->graph, &(weft_node){sizeof(weft_node), .reads = &any, .read_count = 1}, NULL));
    if (p->period > 1)
        EXPECT_OK(weft_graph_add_rotation(p->graph, (void **)p->arrays, p->period));
    return p;
}

static int64_t *cell_of(const program *p, const part *at, int i) {
    return &p->expected[at->array][at->cells.offsets[i]];
}

static void imitate_transfer(const program *p, const step *s) {
    const weft_context *ctx = p->ctx;
    int64_t all[MAX_RANKS][CELLS] = {{0}}, own[CELLS] = {0};
    for (int i = 0; i < s->parts->cells.count; i++)
        own[i] = *cell_of(p, &s->parts[0], i);
    if (s->kind != COPY)
        EXPECT_OK(weft_allgather(ctx, own, sizeof own, all));
    for (int i = 0; i < s->parts->cells.count; i++) {
        int64_t sum = 0, *to = cell_of(p, &s->parts[1], i);
        for (int rank = 0; rank < ctx->ranks; rank++)
            sum += all[rank][i];
        *to = s->kind == COPY        ? own[i]
              : s->kind == ALLREDUCE ? sum
                                     : all[previous_rank(ctx)][i] + (s->kind == REVERSE ? *to : 0);
    }
}

static void rotate(int64_t **arrays, int period) {
    int64_t *first = arrays[0];
    memmove(arrays, arrays + 1, (size_t)(period - 1) * sizeof *arrays);
    arrays[period - 1] = first;
}

static void imitate(program *p) {
    for (const step *s = p->steps; s < p->steps + p->count; s++) {
        job j = s->task.job;
        for (int i = 0; i < j.count; i++)
            j.arrays[i] = p->expected[s->parts[i].array];
        j.scalar = j.scalar ? &p->value : NULL;
        if (s->kind <= HOST)
            do_job(&j);
        else if (s->kind != BARRIER)
            imitate_transfer(p, s);
    }
    rotate(p->expected, p->period);
}

static void expect_arrays(const program *p, int64_t *const *arrays) {
    for (int array = 0; array < ARRAYS; array++) {
        int64_t found[CELLS];
        EXPECT_OK(weft_copy(p->ctx, found, arrays[array], sizeof found));
        EXPECT(memcmp(found, p->expected[array], sizeof found) == 0);
    }
}

static bool have_hazard(const step *a, const step *b) {
    bool found = a->kind == BARRIER || b->kind == BARRIER;
    const step *both[] = {a, b};
    int uses[ARRAYS][CELLS] = {{0}}; /* by a: 1 if read, 2 or 3 if written */
    for (int side = 0; side < 2; side++) {
        const step *s = both[side];
        for (int view = 0; view < JOB_VIEWS; view++) {
            bool writes = view >= (s->kind <= HOST ? s->task.job.reads : 1);
            for (int i = 0; i < s->parts[view].cells.count; i++) {
                int *use = &uses[s->parts[view].array][s->parts[view].cells.offsets[i]];
                found |= side == 1 && *use >= (writes ? 1 : 2);
                *use |= side == 0 ? 1 << writes : 0;
            }
        }
    }
    return found;
}

/* Without a cap the schedule orders the hazards and nothing else. */
static void check_order(const program *p, bool exactly) {
    const bool *ordered = ordered_pairs(p->graph, -1);
    bool *hazards = scratch(p->count * p->count, sizeof *hazards);
    for (int b = 0; b < p->count; b++)
        for (int a = 0; a < b; a++)
            hazards[a * p->count + b] = have_hazard(&p->steps[a], &p->steps[b]);
    close_transitively(hazards, p->count);
    for (int i = 0; i < p->count * p->count; i++)
        EXPECT(ordered[i] == hazards[i] || (ordered[i] && !exactly));
}

static void run_program(program *p, dice *d) {
    int64_t *arrays[ARRAYS];
    memcpy(arrays, p->arrays, sizeof arrays);
    for (int run = 0; run < 3; run++) {
        int64_t steps = 1 + roll(d, 5);
        EXPECT_OK(weft_graph_set_scalar(p->graph, p->scalar, p->value = (double)roll(d, 100)));
        EXPECT_OK(weft_graph_run(p->graph, steps));
        for (; steps > 0; steps--) {
            imitate(p);
            rotate(arrays, p->period);
        }
        if (!roll(d, 3) && weft_graph_swap(p->graph, arrays[2], arrays[3]) == WEFT_OK) {
            rotate(arrays + 2, 2);
            rotate(p->expected + 2, 2);
        }
    }
    expect_arrays(p, arrays);
    void *first;
    if (p->period > 1)
        EXPECT(weft_graph_get_array(p->graph, p->arrays[0], &first) == WEFT_OK &&
               first == arrays[0]);
}

static void random_programs(weft_context *ctx) {
    bool shares_gpu = is_real_gpu(ctx) && ctx->ranks > 1;
    ctx->device.threads = 3;
    for (int number = 0; number < (shares_gpu ? 24 : ctx->ranks > 1 ? 50 : 120); number++) {
        describe_case("trial %d", number);
        dice d = {(uint64_t)(number * 8 + ctx->ranks) << 32};
        program *p = draw_program(ctx, number, &d);
        weft_graph_options options = {sizeof options,
                                      roll(&d, 2) ? WEFT_AUTO : (int)roll(&d, 5),
                                      1,
                                      roll(&d, 4) > 0,
                                      roll(&d, 4) > 0,
                                      !roll(&d, 4),
                                      !roll(&d, 8),
                                      0};
        build_graph(p->graph, &options);
        check_order(p, options.streams == WEFT_AUTO && !options.serial);
        if (number % 12 == 5) {
            EXPECT_OK(weft_graph_tune(p->graph, 0.02));
            EXPECT_OK(weft_graph_check(p->graph));
            expect_arrays(p, p->arrays);
        }
        run_program(p, &d);
        EXPECT(!strstr(graph_info(p->graph).description, "failed"));
        weft_graph_destroy(&p->graph);
        for (int i = 0; i < p->count; i++)
            weft_exchange_destroy(&p->steps[i].plan);
        release_scratch(ctx);
    }
}

SUITE(programs) = {TEST(random_programs), {0}};
