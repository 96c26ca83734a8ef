/* From the recorded nodes to a schedule. */
#include "graph/schedule/build.h"

#include "core/sized.h"
#include "core/text.h"
#include "graph/loops/loop.h"
#include "graph/record/arrays.h"
#include "graph/record/hazards.h"
#include "graph/record/lower.h"
#include "graph/schedule/exchange_order.h"
#include "graph/schedule/program.h"
#include "graph/schedule/schedule.h"
#include "graph/schedule/streams.h"

#include <math.h>

typedef struct builder {
    weft_graph *graph;
    weft_edges edges;
    weft_dag dag;
    int *sorted; /* the node of each task */
    weft_problem problem;
} builder;

/* Every node that was left unsorted has a predecessor that was too, so a walk back meets itself. */
static weft_status report_cycle(const builder *b, int sorted_count) {
    enum {
        SORTED = -2,
        NOT_SEEN = -1
    };
    const weft_graph *graph = b->graph;
    int *came_from = graph->table.place, node = 0, later = graph->count;
    char names[WEFT_MESSAGE_BYTES] = "";
    for (int i = 0; i < graph->count; i++)
        came_from[i] = NOT_SEEN;
    for (int i = 0; i < sorted_count; i++)
        came_from[b->sorted[i]] = SORTED;
    while (came_from[node] == SORTED)
        node++;
    while (came_from[node] == NOT_SEEN) {
        came_from[node] = later;
        later = node;
        WEFT_FOR_EACH(earlier, b->dag.before, later)
            node = came_from[*earlier] != SORTED ? *earlier : node;
    }
    for (; later != node; later = came_from[later])
        weft_append(names, sizeof names, " -> %s", graph->nodes[later].name);
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the graph has a cycle: %s%s -> %s",
                     graph->nodes[node].name, names, graph->nodes[node].name);
}

static void clear_edges(builder *b) {
    free(b->edges.list);
    b->edges = (weft_edges){NULL, 0};
}

static weft_status sort_by_turn(builder *b, int *sorted_count) {
    double *keys;
    WEFT_TRY(WEFT_NEW(keys, b->graph->count));
    for (int node = 0; node < b->graph->count; node++)
        keys[node] = b->graph->turns[node];
    weft_status status = weft_dag_sort(&b->dag, keys, b->sorted, sorted_count);
    free(keys);
    return status;
}

static weft_status find_dependencies(builder *b) {
    const weft_graph *graph = b->graph;
    int sorted_count;
    for (int i = 0; i < graph->edges.count; i++)
        WEFT_TRY(weft_edges_add(&b->edges, graph->edges.list[i].from, graph->edges.list[i].to));
    if (graph->options.infer)
        WEFT_TRY(weft_graph_infer(graph, &b->edges));
    WEFT_TRY(weft_dag_make(graph->count, b->edges, &b->dag));
    clear_edges(b);
    WEFT_TRY(sort_by_turn(b, &sorted_count));
    if (sorted_count < graph->count)
        return report_cycle(b, sorted_count);
    WEFT_TRY(weft_dag_reduce(&b->dag, b->sorted, &b->problem.reach, &b->edges));
    weft_dag_free(&b->dag);
    return weft_dag_make(graph->count, b->edges, &b->problem.dag);
}

static weft_status pose_problem(builder *b) {
    weft_graph *graph = b->graph;
    const weft_graph_options *options = &graph->options;
    weft_problem *p = &b->problem;
    WEFT_TRY(WEFT_NEW(b->sorted, graph->count));
    WEFT_TRY(WEFT_NEW(p->tasks, graph->count));
    WEFT_TRY(WEFT_NEW(graph->table.tasks, graph->count));
    WEFT_TRY(WEFT_NEW(graph->table.order, graph->count));
    WEFT_TRY(WEFT_NEW(graph->table.place, graph->count));
    WEFT_TRY(find_dependencies(b));
    graph->table.edges = b->edges.count;
    clear_edges(b);
    p->cap = options->serial                 ? 1
             : options->streams == WEFT_AUTO ? 0
                                             : (int)weft_max(1, options->streams);
    p->in_order = options->serial || options->recorded_order;
    for (int task = graph->count - 1; task >= 0; task--) {
        const weft_graph_node *node = &graph->nodes[b->sorted[task]];
        bool urgent =
            node->drive || (node->plan && (node->traits.has_messages || !node->owns_plan));
        WEFT_FOR_EACH(later, p->dag.after, task)
            urgent |= p->tasks[*later].urgent;
        p->tasks[task] = (weft_task){node->cost, urgent && options->priorities && !options->serial,
                                     .ordered_after = -1};
    }
    return WEFT_OK;
}

static weft_status write_timetable(builder *b) {
    weft_graph *graph = b->graph;
    weft_timetable *table = &graph->table;
    WEFT_TRY(weft_schedule_tasks(&b->problem, &table->streams, table->order, &b->edges));
    table->critical_path = b->problem.critical_path;
    for (int place = 0; place < graph->count; place++) {
        weft_task task = table->tasks[place] = b->problem.tasks[table->order[place]];
        table->order[place] = b->sorted[table->order[place]];
        table->place[table->order[place]] = place;
        table->makespan = fmax(table->makespan, task.start + task.cost);
    }
    for (const weft_edge *edge = b->edges.list; edge < b->edges.list + b->edges.count; edge++)
        if (table->tasks[edge->from].stream != table->tasks[edge->to].stream)
            WEFT_TRY(
                weft_edges_add(&table->waits, table->order[edge->from], table->order[edge->to]));
    return weft_dag_make(graph->count, b->edges, &table->dag);
}

static weft_status prepare_replay(builder *b) {
    WEFT_TRY(write_timetable(b));
    WEFT_TRY(weft_graph_assign_streams(b->graph));
    WEFT_TRY(weft_graph_write_program(b->graph));
    return weft_graph_prepare_bindings(b->graph);
}

/* The first failure of recording, in the graph or in a body. */
static weft_status raise_recording(const weft_graph *graph) {
    WEFT_TRY(weft_failure_raise(&graph->failure));
    for (int i = 0; i < graph->loop_count; i++)
        WEFT_TRY(weft_in_file(graph->nodes[graph->loops[i]->node].name,
                              raise_recording(graph->loops[i]->body)));
    return WEFT_OK;
}

static weft_status read_options(weft_graph *graph, const weft_graph_options *given,
                                weft_graph_options *options) {
    WEFT_TRY(weft_activate(graph->ctx));
    weft_graph_unbuild(graph);
    WEFT_TRY(weft_sized_read(options, given, "weft_graph_options"));
    if (options->streams < WEFT_AUTO)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "streams is %d, and cannot be negative",
                         options->streams);
    if (!options->infer && graph->field_count > 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "a graph with fields needs the option infer");
    return graph->is_sealed ? WEFT_OK : raise_recording(graph);
}

/* Collective. A launcher may give the environment to only some ranks. */
static weft_status agree_on_options(const weft_graph *graph, weft_graph_options *o) {
    const char *variable = getenv("WEFT_CHECK");
    int64_t any[] = {o->check || (variable && *variable && strcmp(variable, "0") != 0),
                     graph->calls_user};
    WEFT_TRY(weft_require_same(graph->ctx, o->streams, "the cap on streams"));
    WEFT_TRY(weft_require_same(
        graph->ctx,
        !!o->infer * 10000 + !!o->capture * 1000 + !!o->priorities * 100 +
            !!o->recorded_order * 10 + !!o->serial,
        "the options infer, capture, priorities, recorded_order and serial, as digits"));
    WEFT_TRY(weft_reduce(graph->ctx, any, 2, WEFT_MAX));
    o->check = any[0] && any[1];
    o->serial |= o->check != 0;
    return WEFT_OK;
}

/* Collective. */
static weft_status schedule(builder *b) {
    const weft_context *ctx = b->graph->ctx;
    WEFT_TRY(weft_agree(ctx, pose_problem(b)));
    WEFT_TRY(weft_graph_order_exchanges(b->graph, &b->problem, b->sorted));
    return weft_agree(ctx, prepare_replay(b));
}

/* Collective. */
static weft_status build(weft_graph *graph, const weft_graph_options *options) {
    weft_graph_unbuild(graph);
    graph->options = *options;
    for (int i = 0; i < graph->loop_count; i++)
        WEFT_TRY(weft_in_file(graph->nodes[graph->loops[i]->node].name,
                              build(graph->loops[i]->body, options)));
    builder b = {.graph = graph};
    weft_status status = schedule(&b);
    graph->is_built = status == WEFT_OK;
    weft_dag_free(&b.dag);
    weft_dag_free(&b.problem.dag);
    free(b.problem.reach.bits);
    free(b.problem.tasks);
    free(b.edges.list);
    free(b.sorted);
    return status;
}

weft_status weft_graph_build(weft_graph *graph, const weft_graph_options *options) {
    weft_graph_options ours = WEFT_GRAPH_OPTIONS_INIT;
    WEFT_REQUIRE(graph);
    if (graph->is_running)
        return weft_graph_require_built(graph);
    WEFT_TRY(weft_graph_require_outermost(graph));
    WEFT_TRY(weft_meet(graph->ctx, WEFT_CALL_GRAPH_BUILD, graph->id));
    graph->id = graph->id ? graph->id : graph->ctx->meetings;
    WEFT_TRY(weft_agree(graph->ctx, read_options(graph, options, &ours)));
    WEFT_TRY(agree_on_options(graph, &ours));
    if (!graph->is_sealed)
        WEFT_TRY(weft_graph_lower(graph));
    return build(graph, &ours);
}

weft_status weft_graph_build_own(weft_graph *graph, weft_status recorded) {
    weft_graph_options options = WEFT_GRAPH_OPTIONS_INIT;
    options.capture = 0;
    graph->is_own = true;
    weft_failure_note(&graph->failure, recorded);
    return weft_graph_build(graph, &options);
}

static void free_program(weft_graph *graph, weft_program *p) {
    const weft_device_ops *ops = graph->ctx->device.ops;
    for (weft_binding *binding = p->bindings; binding < p->bindings + WEFT_BINDINGS; binding++) {
        weft_graph_drop_captures(graph, binding);
        free(binding->arrays);
        free(binding->captures);
    }
    for (int i = 0; i < p->segment_count; i++)
        free(p->segments[i].ops.list);
    for (int i = 0; p->events && i < graph->count + 2; i++)
        ops->destroy_event(p->events[i]);
    for (int i = 0; p->stamps && i < 2 * (graph->count + 1); i++)
        ops->destroy_event(p->stamps[i / 2].timers[i % 2]);
    void *arrays[] = {p->ops.list,         p->segments,  p->segment_places,
                      p->physical_streams, p->owners,    p->events,
                      (void *)p->ended,    p->in_flight, p->stamps};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    *p = (weft_program){0};
}

void weft_graph_unbuild(weft_graph *graph) {
    weft_timetable *table = &graph->table;
    free_program(graph, &graph->program);
    weft_dag_free(&table->dag);
    free(table->tasks);
    free(table->order);
    free(table->place);
    free(table->waits.list);
    *table = (weft_timetable){0};
    graph->is_built = false;
    graph->refusal[0] = 0;
}
