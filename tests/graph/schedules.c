/* Schedules against slow and plain algorithms. */
#include "support/fields.h"
#include "support/graphs.h"

#include "graph/nodes.h"

#include <math.h>

static weft_graph *graph_of_edges(weft_context *ctx, int count, const weft_edge *edges,
                                  int edge_count) {
    weft_graph *graph = new_graph(ctx);
    for (int node = 0; node < count; node++)
        EXPECT_OK(weft_graph_add_kernel(graph, &(weft_node)WEFT_NODE_INIT, NULL));
    for (int i = 0; i < edge_count; i++)
        EXPECT_OK(weft_graph_add_edge(graph, edges[i].from, edges[i].to));
    return graph;
}

static weft_graph_info build_on(weft_graph *graph, int streams) {
    weft_graph_options options = WEFT_GRAPH_OPTIONS_INIT;
    options.streams = streams;
    build_graph(graph, &options);
    return graph_info(graph);
}

static void small_graphs_with_known_answers(weft_context *ctx) {
    weft_graph *graph = graph_of_edges(ctx, 4, (weft_edge[]){{0, 1}, {1, 2}, {1, 3}, {0, 3}}, 4);
    EXPECT(build_on(graph, WEFT_AUTO).waits == 1 && build_on(graph, 2).waits == 1);
    EXPECT(build_on(graph, 0).streams == 1 && graph_info(graph).waits == 0 &&
           graph_info(graph).edges == 3);
    EXPECT_OK(weft_graph_set_cost(graph, 2, 5));
    EXPECT(build_on(graph, WEFT_AUTO).critical_path == 7);
    weft_node_info idle = node_info(graph, 3);
    EXPECT(idle.earliest == 2 && idle.latest == 6 && idle.slack == 4 && !idle.critical &&
           node_info(graph, 2).critical);
    weft_graph_destroy(&graph);

    weft_edge fan[8];
    for (int i = 0; i < 8; i++)
        fan[i] = (weft_edge){0, i + 1};
    graph = graph_of_edges(ctx, 9, fan, 8);
    EXPECT(build_on(graph, 4).makespan == 3 && graph_info(graph).waits == 3);
    weft_graph_destroy(&graph);

    /* Two diamonds in a row: the second takes the stream that the first has finished with. */
    graph = graph_of_edges(
        ctx, 7, (weft_edge[]){{0, 1}, {0, 2}, {1, 3}, {2, 3}, {3, 4}, {3, 5}, {4, 6}, {5, 6}}, 8);
    EXPECT(build_on(graph, WEFT_AUTO).streams == 2 && graph_info(graph).waits == 4);
    weft_graph_destroy(&graph);

    graph = new_graph(ctx);
    EXPECT(build_on(graph, 3).streams == 0 && build_on(graph, WEFT_AUTO).makespan == 0);
    EXPECT_OK(weft_graph_run(graph, 3));
    EXPECT_OK(weft_graph_tune(graph, 0.001));
    weft_graph_destroy(&graph);
}

static void a_cycle_is_named(weft_context *ctx) {
    weft_graph *graph =
        graph_of_edges(ctx, 6, (weft_edge[]){{5, 0}, {1, 2}, {2, 3}, {3, 5}, {5, 2}}, 5);
    EXPECT_ERROR(weft_graph_build(graph, NULL), WEFT_ERR_ARGUMENT,
                 "cycle: node 5 -> node 2 -> node 3 -> node 5");
    EXPECT_ERROR(weft_graph_run(graph, 1), WEFT_ERR_ARGUMENT, "not been built");
    weft_graph_destroy(&graph);
    graph = graph_of_edges(ctx, 1, &(weft_edge){0, 0}, 1);
    EXPECT_ERROR(weft_graph_build(graph, NULL), WEFT_ERR_ARGUMENT, "cycle: node 0 -> node 0");
    weft_graph_destroy(&graph);
}

static bool is_direct(const bool *closure, int count, int a, int b) {
    for (int via = 0; via < count; via++)
        if (closure[a * count + via] && closure[via * count + b])
            return false;
    return closure[a * count + b];
}

static bool find_partner(const bool *closure, int count, int a, int *partners, bool *tried) {
    for (int b = 0; b < count; b++) {
        if (tried[b] || !is_direct(closure, count, a, b))
            continue;
        tried[b] = true;
        if (!partners[b] || find_partner(closure, count, partners[b] - 1, partners, tried)) {
            partners[b] = a + 1;
            return true;
        }
    }
    return false;
}

static int fewest_waits(const bool *closure, int count) {
    int *partners = scratch(count, sizeof *partners), waits = 0;
    for (int a = 0; a < count; a++) {
        for (int b = 0; b < count; b++)
            waits += is_direct(closure, count, a, b);
        waits -= find_partner(closure, count, a, partners, scratch(count, sizeof(bool)));
    }
    return waits;
}

static void check_capped(weft_graph *graph, const bool *closure, int count, int cap) {
    weft_graph_info info = build_on(graph, cap);
    const bool *ordered = ordered_pairs(graph, -1);
    double work = 0, end = 0;
    for (int a = 0; a < count; a++) {
        weft_node_info first = node_info(graph, a);
        work += first.cost;
        end = fmax(end, first.start + first.cost);
        EXPECT(first.stream < info.streams);
        for (int b = 0; b < count; b++) {
            EXPECT(ordered[a * count + b] || !closure[a * count + b]);
            EXPECT(!ordered[a * count + b] ||
                   first.start + first.cost <= node_info(graph, b).start);
        }
    }
    /* Graham's bound for any list schedule. */
    EXPECT(info.streams <= cap && info.makespan == end && end <= work / cap + info.critical_path);
    for (int64_t wait = 0; wait < info.waits; wait += 3)
        EXPECT(memcmp(ordered, ordered_pairs(graph, wait), (size_t)count * (size_t)count) != 0);
}

static void random_dependencies(weft_context *ctx) {
    for (int number = 0; number < 150; number++) {
        describe_case("trial %d", number);
        dice d = {(uint64_t)number << 32};
        int count = 2 + (int)roll(&d, number % 10 ? 30 : 90), edge_count = (int)roll(&d, 4 * count);
        weft_edge *edges = scratch(edge_count, sizeof *edges);
        bool *closure = scratch(count * count, sizeof *closure);
        for (int i = 0; i < edge_count;
             i++) { /* the odd nodes come first, so edges also lead backwards */
            int to = 1 + (int)roll(&d, count - 1), from = (int)roll(&d, to), odd = count / 2;
            edges[i] = (weft_edge){from < odd ? 2 * from + 1 : 2 * (from - odd),
                                   to < odd ? 2 * to + 1 : 2 * (to - odd)};
            closure[edges[i].from * count + edges[i].to] = true;
        }
        close_transitively(closure, count);
        weft_graph *graph = graph_of_edges(ctx, count, edges, edge_count);
        for (int node = 0; node < count; node++)
            EXPECT_OK(weft_graph_set_cost(graph, node, (double)roll(&d, 9)));
        EXPECT(build_on(graph, WEFT_AUTO).waits == fewest_waits(closure, count));
        EXPECT(memcmp(closure, ordered_pairs(graph, -1), (size_t)count * (size_t)count) == 0);
        double path = 0;
        for (int node = 0; node < count; node++)
            path += node_info(graph, node).critical ? node_info(graph, node).cost : 0;
        EXPECT(path == graph_info(graph).critical_path && path == graph_info(graph).makespan);
        check_capped(graph, closure, count, 1 + (int)roll(&d, 5));
        weft_graph_destroy(&graph);
        release_scratch(ctx);
    }
}

static bool share_a_byte(const field *a, const field *b, const char *memory, size_t bytes) {
    bool *marks = scratch((int64_t)bytes, sizeof *marks), shared = false;
    for (const field *f = a; f; f = f == a ? b : NULL) {
        int64_t size = f->view.element_bytes;
        for (int64_t i = 0; i < f->count * size; i++) {
            bool *mark = &marks[(const char *)f->view.array - memory + f->offsets[i / size] * size +
                                i % size];
            shared |= f == b && *mark;
            *mark |= f == a;
        }
    }
    return shared;
}

/* Unrelated layouts at any distance: far harder than parts of one array. */
static void an_edge_is_inferred_exactly_where_views_share_a_byte(weft_context *ctx) {
    int overlaps = 0, needless = 0, trials = 1500;
    for (int number = 0; number < trials; number++) {
        describe_case("trial %d", number);
        dice d = {(uint64_t)number << 32};
        field *fields[2];
        size_t bytes = 0;
        for (int i = 0; i < 2; i++) {
            shape s = random_shape(&d, true);
            for (int dim = 0; dim < s.dims; dim++)
                s.extent[dim] = weft_min(s.extent[dim], 1 + roll(&d, s.dims > 3 ? 2 : 4));
            fields[i] = random_field(&d, s, true);
            bytes += (size_t)(fields[i]->elements * s.element_bytes);
        }
        char *memory = scratch((int64_t)bytes, 1);
        weft_graph *graph = new_graph(ctx);
        for (int i = 0; i < 2; i++) {
            fields[i]->view.array =
                memory +
                roll(&d, 1 + fields[!i]->elements * fields[!i]->view.element_bytes / 16) * 8;
            EXPECT_OK(weft_graph_add_kernel(
                graph,
                &(weft_node){sizeof(weft_node), .writes = &fields[i]->view, .write_count = 1},
                NULL));
        }
        bool shared = share_a_byte(fields[0], fields[1], memory, bytes),
             found = build_on(graph, WEFT_AUTO).edges == 1;
        EXPECT(found || !shared);
        overlaps += shared;
        needless += found && !shared;
        weft_graph_destroy(&graph);
        release_scratch(ctx);
    }
    EXPECT(overlaps > trials / 10 && overlaps < trials * 9 / 10 && needless == 0);
}

static void owned_columns_do_not_meet_ghost_columns(weft_context *ctx) {
    enum {
        NPROMA = 16,
        LEVELS = 80,
        BLOCKS = 200,
        POINTS = NPROMA * BLOCKS
    };
    int32_t *points = scratch(POINTS, sizeof *points);
    for (int i = 0; i < POINTS; i++)
        points[i] = i * 77 % POINTS;
    weft_view views[2] = {WEFT_VIEW_INIT};
    EXPECT_OK(weft_view_dense(scratch(POINTS * LEVELS, 8), WEFT_F64, WEFT_ORDER_FORTRAN, 3,
                              (int64_t[]){NPROMA, LEVELS, BLOCKS}, views));
    views[1] = views[0];
    for (int shared = 0; shared < 2; shared++) {
        weft_index_list lists[2] = {
            {sizeof *lists, 2500 + shared, points, NULL, WEFT_I32, 0, WEFT_DIM(1)},
            {sizeof *lists, POINTS - 2500, points + 2500, NULL, WEFT_I32, 0, WEFT_DIM(1)}};
        weft_graph *graph = new_graph(ctx);
        for (int i = 0; i < 2; i++) {
            views[i].picks = &lists[i];
            EXPECT_OK(weft_graph_add_kernel(
                graph, &(weft_node){sizeof(weft_node), .writes = &views[i], .write_count = 1},
                NULL));
        }
        EXPECT(build_on(graph, WEFT_AUTO).edges == shared);
        weft_graph_destroy(&graph);
    }
}

static void the_checker_misses_no_wait(weft_context *ctx) {
    int64_t cells[3];
    weft_graph *graph = new_graph(ctx);
    add_task(ctx, graph, "a", NULL, cells, 0);
    add_task(ctx, graph, "b", cells, cells + 1, 0);
    add_task(ctx, graph, "c", cells, cells + 2, 0);
    add_task(ctx, graph, "d", NULL, cells, 0);
    EXPECT(build_on(graph, WEFT_AUTO).waits == 2);
    for (int wait = 0; wait < 2; wait++) {
        weft_edge *waits = graph->table.waits.list, kept = waits[wait];
        waits[wait] = waits[!wait];
        EXPECT_ERROR(weft_graph_check(graph), WEFT_ERR_ARGUMENT, "despite a hazard");
        waits[wait] = kept;
    }
    weft_graph_options options = WEFT_GRAPH_OPTIONS_INIT;
    options.infer = 0;
    build_graph(graph, &options);
    EXPECT(graph_info(graph).edges == 0 && graph_info(graph).streams == 4);
    weft_graph_destroy(&graph);
}

/* Long enough for the shortcuts of inference, which the checker does not take. */
static void long_programs_pass_the_checker(weft_context *ctx) {
    weft_view whole = WEFT_VIEW_INIT, views[2] = {WEFT_VIEW_INIT, WEFT_VIEW_INIT};
    EXPECT_OK(
        weft_view_dense(scratch(1600, 8), WEFT_F64, WEFT_ORDER_C, 2, (int64_t[]){40, 40}, &whole));
    for (int64_t largest = 2; largest <= 32; largest *= 4) {
        dice d = {(uint64_t)largest << 32};
        weft_graph *graph = new_graph(ctx);
        for (int node = 0; node < 1200; node++) {
            for (int i = 0; i < 2; i++) {
                int64_t extent[2] = {1 + roll(&d, largest), 1 + roll(&d, largest)};
                int64_t top = roll(&d, 41 - extent[0]);
                EXPECT_OK(weft_view_part(&whole, (int64_t[]){top, roll(&d, 41 - extent[1])}, extent,
                                         &views[i]));
            }
            EXPECT_OK(weft_graph_add_kernel(
                graph, &(weft_node){sizeof(weft_node), NULL, NULL, NULL, views, views + 1, 1, 1, 0},
                NULL));
        }
        EXPECT(build_on(graph, WEFT_AUTO).streams > 1 && build_on(graph, 3).waits > 0);
        weft_graph_destroy(&graph);
    }
}

/* Past the budget of exact edges, one node stands for a whole group. */
static void dense_hazards_stay_ordered_with_few_edges(weft_context *ctx) {
    enum {
        GROUP = 1000
    };
    int64_t *cells = scratch(GROUP, sizeof *cells);
    weft_view all = {sizeof all, cells, 0, {GROUP}, {1}, .type = WEFT_I64, .dims = 1};
    weft_graph *graph = new_graph(ctx);
    for (int node = 0; node < 4 * GROUP; node++) {
        weft_view one = cell_view(cells + node % GROUP);
        bool writes = node / GROUP % 2 == 0;
        weft_node empty = {sizeof empty, NULL, NULL, NULL, &all, &one, !writes, writes, 0};
        EXPECT_OK(weft_graph_add_kernel(graph, &empty, NULL));
    }
    weft_graph_info info = build_on(graph, WEFT_AUTO);
    EXPECT(info.edges < 600000 && info.critical_path < 10);
    weft_graph_destroy(&graph);
}

/* Each tile follows three of the sweep before, which lie further back than the closure reaches. */
static void long_sweeps_keep_their_exact_edges(weft_context *ctx) {
    enum {
        TILES = 15000,
        SWEEPS = 3
    };
    int64_t *arrays[] = {scratch(TILES + 2, 8), scratch(TILES + 2, 8)};
    weft_graph *graph = new_graph(ctx);
    for (int node = 0; node < SWEEPS * TILES; node++) {
        weft_view read = {sizeof read, arrays[node / TILES % 2], node % TILES, {3},
                          {1},         .type = WEFT_I64,         .dims = 1};
        weft_view written = cell_view(arrays[1 - node / TILES % 2]);
        written.offset = 1 + node % TILES;
        EXPECT_OK(weft_graph_add_kernel(
            graph, &(weft_node){sizeof(weft_node), NULL, NULL, NULL, &read, &written, 1, 1, 0},
            NULL));
    }
    EXPECT_OK(weft_graph_build(graph, NULL));
    weft_graph_info info = graph_info(graph);
    EXPECT(info.critical_path == SWEEPS && info.streams == TILES);
    EXPECT(info.edges >= (int64_t)(SWEEPS - 1) * (3 * TILES - 2) &&
           info.edges <= (int64_t)SWEEPS * 3 * TILES);
    weft_graph_destroy(&graph);
}

static void past_the_most_nodes(weft_context *ctx) {
    weft_graph *graph = graph_of_edges(ctx, WEFT_MAX_NODES, NULL, 0);
    EXPECT_ERROR(weft_graph_add_barrier(graph, NULL, NULL), WEFT_ERR_LIMIT, "at most 100000 nodes");
    EXPECT_ERROR(weft_graph_build(graph, NULL), WEFT_ERR_LIMIT, "at most 100000 nodes");
    weft_graph_destroy(&graph);
}

SUITE(schedules) = {TEST(small_graphs_with_known_answers),
                    TEST(a_cycle_is_named),
                    TEST(random_dependencies),
                    TEST(an_edge_is_inferred_exactly_where_views_share_a_byte),
                    TEST(owned_columns_do_not_meet_ghost_columns),
                    TEST(the_checker_misses_no_wait),
                    TEST(long_programs_pass_the_checker),
                    TEST(dense_hazards_stay_ordered_with_few_edges),
                    TEST(long_sweeps_keep_their_exact_edges),
                    TEST(past_the_most_nodes),
                    {0}};
