/* Box and mesh kernels: random programs against the same on one whole array, and which exchanges
 * and parts the build adds. */
#include "support/graphs.h"
#include "support/sweeps.h"

enum {
    FIELDS = 4,
    MAX_STATEMENTS = 7
};

/* Each rank has its block of every field, and as the reference all of it. A dimension that the halo
 * lacks has one point. */
typedef struct domain {
    weft_context *ctx;
    weft_halo halo;
    int64_t whole[3], first[3], own[3], width[3];
    weft_view views[FIELDS];
    int64_t *reference[FIELDS];
} domain;

static domain make_domain(weft_context *ctx, weft_halo halo, const int64_t *sides,
                          weft_order order) {
    domain d = {ctx, halo, {1, 1, 1}, .own = {1, 1, 1}};
    int64_t padded[3] = {1, 1, 1};
    for (int dim = halo.dims - 1, rest = ctx->rank; dim >= 0; rest /= halo.ranks[dim--]) {
        int place = rest % halo.ranks[dim];
        d.whole[dim] = sides[dim];
        d.first[dim] = weft_share_start(sides[dim], halo.ranks[dim], place);
        d.own[dim] = weft_share_start(sides[dim], halo.ranks[dim], place + 1) - d.first[dim];
        d.width[dim] = halo.width[dim];
        padded[dim] = d.own[dim] + 2 * d.width[dim];
    }
    size_t bytes = (size_t)(padded[0] * padded[1] * padded[2]) * sizeof(int64_t);
    for (int f = 0; f < FIELDS; f++) {
        d.views[f] = (weft_view)WEFT_VIEW_INIT;
        EXPECT_OK(weft_view_dense(on_device(ctx, scratch(1, bytes), bytes), WEFT_I64, order, 3,
                                  padded, &d.views[f]));
        d.reference[f] = scratch(d.whole[0] * d.whole[1] * d.whole[2], sizeof(int64_t));
    }
    return d;
}

static int64_t origin_of(const domain *d) {
    const int64_t *stride = d->views->stride;
    return d->width[0] * stride[0] + d->width[1] * stride[1] + d->width[2] * stride[2];
}

/* Null beyond the domain's end, where the ghosts stay 0. */
static int64_t *reference_at(const domain *d, int field, const int64_t *point) {
    int64_t at = 0;
    for (int dim = 0; dim < 3; dim++) {
        if ((point[dim] < 0 || point[dim] >= d->whole[dim]) && !d->halo.periodic[dim])
            return NULL;
        at = at * d->whole[dim] + (point[dim] + 4 * d->whole[dim]) % d->whole[dim];
    }
    return &d->reference[field][at];
}

/* Either gives the reference's owned points to the field's present array, or compares them. */
static void meet_reference(const domain *d, weft_graph *graph, int field, bool gives) {
    const weft_view *v = &d->views[field];
    size_t bytes = (size_t)(v->extent[0] * v->extent[1] * v->extent[2]) * sizeof(int64_t);
    void *array;
    EXPECT_OK(weft_graph_get_array(graph, v->array, &array));
    int64_t *block = from_device(d->ctx, array, bytes);
    for (int64_t n = 0; n < d->own[0] * d->own[1] * d->own[2]; n++) {
        int64_t point[3], at = origin_of(d);
        for (int64_t dim = 2, rest = n; dim >= 0; rest /= d->own[dim--]) {
            point[dim] = d->first[dim] + rest % d->own[dim];
            at += rest % d->own[dim] * v->stride[dim];
        }
        EXPECT(gives || block[at] == *reference_at(d, field, point));
        block[at] = *reference_at(d, field, point);
    }
    EXPECT_OK(weft_copy(d->ctx, array, block, bytes));
}

static void scramble(const domain *d, weft_graph *graph, int field, dice *r) {
    for (int64_t i = 0; i < d->whole[0] * d->whole[1] * d->whole[2]; i++)
        d->reference[field][i] = roll(r, 1000);
    meet_reference(d, graph, field, true);
}

typedef enum kind {
    STENCIL,
    POKE, /* a plain node of rank 0 alone, which sets the domain's first point */
    REPEAT,
    EVERY
} kind;

typedef struct statement {
    const domain *d;
    kind kind;
    int output, inputs[SWEEP_INPUTS], reach[SWEEP_INPUTS];
    bool is_star;
    int count, steps;
    struct program *body;
} statement;

typedef struct program {
    statement statements[MAX_STATEMENTS];
    int count, rotated; /* the first so many fields */
} program;

static int run_stencil(const weft_call *call) {
    const statement *s = call->user;
    int64_t origin = origin_of(s->d);
    sweep w = {.output = (int64_t *)call->writes[0]->array + origin, .is_star = s->is_star};
    for (int dim = 0; dim < 3; dim++) {
        w.stride[dim] = call->writes[0]->stride[dim];
        w.offset[dim] = call->offset[dim];
        w.extent[dim] = call->extent[dim];
        for (int i = 0; i < SWEEP_INPUTS; i++) {
            w.inputs[i] = (const int64_t *)call->reads[i]->array + origin;
            w.reach[i][dim] = dim < s->d->halo.dims ? s->reach[i] : 0;
        }
    }
    return queue_sweep(s->d->ctx, call->stream, &w);
}

static weft_status add_stencil(weft_graph *graph, statement *s, const int *reach) {
    weft_view reads[] = {s->d->views[s->inputs[0]], s->d->views[s->inputs[1]]};
    weft_node node = {
        sizeof node, "stencil", run_stencil,
        s,           reads,     &s->d->views[s->output],
        2,           1,         WEFT_CAPTURABLE | WEFT_ONE_THREAD | s->is_star * WEFT_NO_DIAGONALS};
    return weft_graph_add_box_kernel(graph, &node, reach, NULL, NULL, NULL);
}

static void record(weft_graph *graph, program *p) {
    const domain *d = p->statements->d;
    for (statement *s = p->statements; s < p->statements + p->count; s++) {
        weft_graph *body;
        weft_view from = cell_view(device_cell(d->ctx, 7)),
                  to = cell_view(d->views[s->output].array);
        to.offset = origin_of(d);
        if (s->kind == STENCIL)
            EXPECT_OK(add_stencil(graph, s, s->reach));
        if (s->kind == POKE && d->ctx->rank == 0)
            EXPECT_OK(weft_graph_add_copy(graph, "poke", &from, &to, NULL));
        if (s->kind < REPEAT)
            continue;
        EXPECT_OK((s->kind == REPEAT ? weft_graph_add_repeat
                                     : weft_graph_add_every)(graph, "loop", s->count, &body, NULL));
        record(body, s->body);
    }
    void *arrays[] = {d->views[0].array, d->views[1].array, d->views[2].array};
    if (p->rotated)
        EXPECT_OK(weft_graph_add_rotation(graph, arrays, p->rotated));
}

static int64_t hash_of_point(const statement *s, const int64_t *point) {
    int64_t hash = 0;
    for (int i = 0; i < SWEEP_INPUTS; i++) {
        int64_t side = 2 * s->reach[i] + 1, count = 1;
        for (int dim = 0; dim < s->d->halo.dims; dim++)
            count *= side;
        for (int64_t n = 0; n < count; n++) {
            int64_t other[3] = {point[0], point[1], point[2]}, moves = 0;
            for (int64_t dim = weft_min(s->d->halo.dims, 3) - 1, rest = n; dim >= 0;
                 dim--, rest /= side) {
                other[dim] += rest % side - s->reach[i];
                moves += other[dim] != point[dim];
            }
            const int64_t *value = reference_at(s->d, s->inputs[i], other);
            hash = s->is_star && moves > 1 ? hash : sweep_hash(hash, value ? *value : 0);
        }
    }
    return hash;
}

static void simulate(domain *d, program *p) {
    for (statement *s = p->statements; s < p->statements + p->count; s++) {
        for (int64_t n = 0; s->kind == STENCIL && n < d->whole[0] * d->whole[1] * d->whole[2]; n++)
            d->reference[s->output][n] =
                hash_of_point(s, (int64_t[]){n / d->whole[2] / d->whole[1],
                                             n / d->whole[2] % d->whole[1], n % d->whole[2]});
        if (s->kind == POKE)
            d->reference[s->output][0] = 7;
        int trips = s->kind == REPEAT ? s->count : s->kind == EVERY && ++s->steps % s->count == 0;
        for (; trips > 0; trips--)
            simulate(d, s->body);
    }
    for (int f = 0; f + 1 < p->rotated; f++) {
        int64_t *array = d->reference[f];
        d->reference[f] = d->reference[f + 1];
        d->reference[f + 1] = array;
    }
}

/* It starts with a stencil that reads field 0, so that a rotation has an array that a node uses. */
static program *random_program(const domain *d, dice *r, int depth) {
    program *p = scratch(1, sizeof *p);
    p->count = 1 + (int)roll(r, depth ? 3 : MAX_STATEMENTS);
    p->rotated = roll(r, 2) ? 0 : 2 + (int)roll(r, 2);
    for (statement *s = p->statements; s < p->statements + p->count; s++) {
        bool is_first = s == p->statements;
        *s = (statement){d, is_first || roll(r, 2) ? STENCIL : (kind)roll(r, depth < 2 ? 4 : 2),
                         .output = 1 + (int)roll(r, FIELDS - 1), .is_star = roll(r, 2),
                         .count = 1 + (int)roll(r, 3)};
        for (int i = 0; i < SWEEP_INPUTS; i++) {
            s->inputs[i] =
                is_first && i == 0 ? 0 : (s->output + 1 + (int)roll(r, FIELDS - 1)) % FIELDS;
            s->reach[i] = (int)roll(r, d->halo.width[0] + 1);
        }
        s->body = s->kind >= REPEAT ? random_program(d, r, depth + 1) : NULL;
    }
    return p;
}

static domain random_domain(weft_context *ctx, dice *r) {
    weft_halo halo = WEFT_HALO_INIT;
    int64_t sides[3], width = 1 + roll(r, 2);
    halo.dims = 1 + (int)roll(r, 3);
    int across = ctx->ranks == 4 && halo.dims > 1 ? 2 : 1, cut = (int)roll(r, halo.dims);
    halo.ranks[(cut + 1) % halo.dims] = across;
    halo.ranks[cut] = ctx->ranks / across;
    for (int dim = 0; dim < halo.dims; dim++) {
        halo.periodic[dim] = (int)roll(r, 2);
        halo.width[dim] = width;
        sides[dim] = halo.ranks[dim] + roll(r, halo.ranks[dim] * (halo.dims == 3 ? 4 : 8));
    }
    return make_domain(ctx, halo, sides, (weft_order)roll(r, 2));
}

static weft_graph *graph_on(const domain *d) {
    weft_graph *graph = new_graph(d->ctx);
    EXPECT_OK(weft_graph_add_fields(graph, &d->halo, d->views, FIELDS));
    return graph;
}

static void random_programs_read_no_stale_ghost(weft_context *ctx) {
    for (uint64_t seed = 0; seed < (weft_is_gpu(&ctx->device) && ctx->ranks > 1 ? 10 : 60);
         seed++) {
        dice r = {seed};
        describe_case("seed %d", (int)seed);
        domain d = random_domain(ctx, &r);
        program *p = random_program(&d, &r, 0);
        weft_graph *graph = graph_on(&d);
        weft_graph_options options = WEFT_GRAPH_OPTIONS_INIT;
        options.check = seed % 6 == 5;
        record(graph, p);
        build_graph(graph, &options);
        for (int run = 0; run < 2; run++) {
            for (int f = 0; f < FIELDS; f++)
                scramble(&d, graph, f, &r);
            if (seed % 10 == 3)
                EXPECT_OK(weft_graph_tune(graph, 1e-3));
            EXPECT_OK(weft_graph_run(graph, 3));
            for (int step = 0; step < 3; step++)
                simulate(&d, p);
            for (int f = 0; f < FIELDS; f++)
                meet_reference(&d, graph, f, false);
        }
        weft_graph_destroy(&graph);
        release_scratch(ctx);
    }
}

static domain periodic_square(weft_context *ctx) {
    weft_halo halo = {sizeof halo, 2, {ctx->ranks, 1}, {1, 1}, 0, {1, 1}};
    return make_domain(ctx, halo, (int64_t[]){5 * (int64_t)ctx->ranks, 6}, WEFT_ORDER_C);
}

static int count_nodes(weft_graph *graph, const char *words) {
    int count = 0;
    for (int node = 0; node < graph_info(graph).nodes; node++)
        count += strstr(node_info(graph, node).name, words) != NULL;
    return count;
}

static int count_exchanges(const domain *d, program p) {
    weft_graph *graph = graph_on(d);
    for (int i = 0; i < p.count; i++)
        p.statements[i].d = d;
    record(graph, &p);
    build_graph(graph, NULL);
    int count = count_nodes(graph, "halo");
    weft_graph_destroy(&graph);
    return count;
}

#define READS(a, reach_a, b, reach_b, written)                                                     \
    {                                                                                              \
        .output = (written), .inputs = {a, b}, .reach = { reach_a, reach_b }                       \
    }

static void ghosts_are_exchanged_only_where_they_are_stale(weft_context *ctx) {
    domain d = periodic_square(ctx);
    /* Fields that the step leaves alone are exchanged once a run. */
    EXPECT(count_exchanges(&d, (program){{READS(0, 1, 3, 1, 1)}, .count = 1}) == 0);
    EXPECT(count_exchanges(&d, (program){{READS(0, 1, 3, 1, 1)}, 1, 2}) == 1);
    EXPECT(count_exchanges(&d, (program){{READS(0, 0, 3, 0, 1)}, 1, 2}) == 0);
    /* A second reader finds them fresh, in this step or in the next. */
    EXPECT(count_exchanges(&d, (program){{READS(0, 1, 3, 0, 1), READS(0, 1, 3, 0, 2)}, 2, 2}) == 1);
    program late = {{READS(0, 1, 3, 0, 1), READS(1, 0, 3, 0, 0), READS(0, 1, 3, 0, 2)}, .count = 3};
    EXPECT(count_exchanges(&d, late) == 1);
    /* Two fields that are stale together travel together, though two kernels read them. */
    program both = {
        {READS(3, 0, 3, 0, 0), READS(3, 0, 3, 0, 1), READS(0, 1, 3, 0, 2), READS(1, 1, 3, 0, 2)},
        .count = 4};
    EXPECT(count_exchanges(&d, both) == 1);
    EXPECT(count_exchanges(
               &d, (program){{READS(0, 1, 3, 0, 1), READS(1, 1, 3, 0, 0)}, .count = 2}) == 2);
}

static void the_interior_does_not_wait_for_the_halo(weft_context *ctx) {
    domain d = periodic_square(ctx);
    program p = {{READS(0, 1, 3, 1, 1)}, 1, 2};
    weft_graph *graph = graph_on(&d);
    p.statements->d = &d;
    record(graph, &p);
    build_graph(graph, NULL);
    int nodes = graph_info(graph).nodes;
    const bool *ordered = ordered_pairs(graph, -1);
    EXPECT(count_nodes(graph, "rim") == (ctx->ranks > 1 ? 4 : 0) &&
           ordered[nodes] == (ctx->ranks == 1));
    for (int rim = 2; rim < nodes; rim++)
        EXPECT(ordered[nodes + rim] && !ordered[rim]);
    weft_graph_destroy(&graph);
}

static void expect_refusal(weft_graph *graph, const char *words) {
    EXPECT_ERROR(weft_graph_build(graph, NULL), WEFT_ERR_ARGUMENT, words);
    weft_graph_destroy(&graph);
}

static void what_would_read_stale_ghosts_is_refused(weft_context *ctx) {
    domain d = periodic_square(ctx);
    statement s = READS(0, 1, 3, 1, 1);
    s.d = &d;
    weft_graph *graph = graph_on(&d);
    add_stencil(graph, &s, (int[]){1, ctx->rank == ctx->ranks - 1 ? 2 : 1});
    expect_refusal(graph, "stencil: reads[1] has too few ghosts");
    graph = new_graph(ctx);
    EXPECT_OK(weft_graph_add_fields(graph, &d.halo, d.views, 2));
    add_stencil(graph, &s, s.reach);
    expect_refusal(graph, "reads[1] has a reach, but is no field");
    graph = new_graph(ctx);
    add_stencil(graph, &s, NULL);
    expect_refusal(graph, "none of its views is a field");
    graph = graph_on(&d);
    d.views[3].extent[1]--;
    add_stencil(graph, &s, NULL);
    expect_refusal(graph, "reads[1] overlaps a field");
}

static void a_kernel_that_one_rank_lacks_fails_the_build(weft_context *ctx) {
    domain d = periodic_square(ctx);
    statement s = READS(0, 1, 3, 1, 1);
    s.d = &d;
    if (ctx->ranks == 1)
        return;
    weft_graph *graph = graph_on(&d);
    if (ctx->rank == 1)
        EXPECT_OK(add_stencil(graph, &s, s.reach));
    expect_refusal(graph, "box and mesh kernels");
}

/* The check finds a reach that is too short, and diagonals that were said not to be read. */
static void a_kernel_is_held_to_its_reach(weft_context *ctx) {
    for (int lies_of_diagonals = 0; lies_of_diagonals < 2; lies_of_diagonals++) {
        domain d = periodic_square(ctx);
        statement s = READS(0, 1, 3, 0, 1);
        weft_graph *graph = graph_on(&d);
        weft_graph_options options = WEFT_GRAPH_OPTIONS_INIT;
        s.d = &d;
        s.is_star = lies_of_diagonals;
        EXPECT_OK(add_stencil(graph, &s, lies_of_diagonals ? s.reach : NULL));
        s.is_star = false;
        options.check = 1;
        build_graph(graph, &options);
        EXPECT_ERROR(weft_graph_run(graph, 1), WEFT_ERR_ARGUMENT, "depends on element");
        EXPECT(strstr(weft_last_error(), "field 0"));
        weft_graph_destroy(&graph);
    }
}

typedef struct ring {
    const weft_context *ctx;
    const int32_t *neighbours;
} ring;

static int run_on_ring(const weft_call *call) {
    const ring *r = call->user;
    sweep w = {{call->reads[0]->array},
               call->writes[0]->array,
               .stride = {1},
               .offset = {call->offset[0]},
               .extent = {call->extent[0], 1, 1},
               .neighbours = r->neighbours};
    return queue_sweep(r->ctx, call->stream, &w);
}

/* A ring of points, in which each reads the one before it and the third after it. */
static void a_mesh_kernel_reads_through_its_table(weft_context *ctx) {
    enum {
        OWNED = 9,
        POINTS = OWNED + 4,
        STEPS = 5
    };
    int64_t total = (int64_t)OWNED * ctx->ranks, first = (int64_t)OWNED * ctx->rank,
            values[POINTS] = {0};
    int32_t table[OWNED][2], ghost_indices[4];
    for (int i = 0; i < OWNED; i++) {
        values[i] = first + i;
        table[i][0] = i > 0 ? i - 1 : POINTS - 1;
        table[i][1] = i + 3;
        ghost_indices[i % 4] = (int32_t)((first + (i % 4 < 3 ? OWNED + i % 4 : total - 1)) % total);
    }
    ring r = {ctx, on_device(ctx, table, sizeof table)};
    weft_view fields[2] = {WEFT_VIEW_INIT, WEFT_VIEW_INIT}, rows = WEFT_VIEW_INIT;
    for (int i = 0; i < 2; i++)
        EXPECT_OK(weft_view_dense(on_device(ctx, values, sizeof values), WEFT_I64, WEFT_ORDER_C, 1,
                                  (int64_t[]){POINTS}, &fields[i]));
    EXPECT_OK(weft_view_dense((void *)r.neighbours, WEFT_I32, WEFT_ORDER_C, 2,
                              (int64_t[]){OWNED, 2}, &rows));
    weft_ghosts ghosts = {sizeof ghosts, OWNED, 4, NULL, ghost_indices, WEFT_I32, 0, 0};
    weft_node node = {sizeof node, "ring", run_on_ring,    &r, fields, fields + 1,
                      1,           1,      WEFT_CAPTURABLE};
    weft_graph *graph = new_graph(ctx);
    EXPECT_OK(weft_graph_add_mesh_fields(graph, &ghosts, fields, 2));
    EXPECT_OK(weft_graph_add_mesh_kernel(graph, &node, &rows, OWNED, NULL));
    EXPECT_OK(weft_graph_add_rotation(graph, (void *[]){fields[0].array, fields[1].array}, 2));
    build_graph(graph, NULL);
    EXPECT(count_nodes(graph, "rim") == (ctx->ranks > 1 ? 2 : 0));
    EXPECT(ordered_pairs(graph, -1)[graph_info(graph).nodes] == (ctx->ranks == 1));
    EXPECT_OK(weft_graph_run(graph, STEPS));
    int64_t *steps = scratch((STEPS + 1) * total, sizeof *steps);
    for (int64_t n = 0; n < (STEPS + 1) * total; n++) {
        const int64_t *before = n < total ? NULL : steps + (n / total - 1) * total;
        steps[n] = before
                       ? sweep_hash(sweep_hash(0, before[(n - 1) % total]), before[(n + 3) % total])
                       : n;
    }
    EXPECT(memcmp(from_device(ctx, fields[STEPS % 2].array, sizeof values),
                  steps + STEPS * total + first, OWNED * sizeof *steps) == 0);
    weft_graph_destroy(&graph);
}

SUITE(graph_fields) = {TEST(random_programs_read_no_stale_ghost),
                       TEST(ghosts_are_exchanged_only_where_they_are_stale),
                       TEST(the_interior_does_not_wait_for_the_halo),
                       TEST(what_would_read_stale_ghosts_is_refused),
                       TEST(a_kernel_that_one_rank_lacks_fails_the_build),
                       TEST(a_kernel_is_held_to_its_reach),
                       TEST(a_mesh_kernel_reads_through_its_table),
                       {0}};
