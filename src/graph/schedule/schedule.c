/* Critical-path analysis, the choice of a scheduler, and removal of implied waits. */
#include "graph/schedule/schedule.h"

#include "graph/schedule/chains.h"
#include "graph/schedule/list.h"

#include <math.h>

static double earliest_end(const weft_task *task) {
    return task->earliest + task->cost;
}

static void mark_critical_path(const weft_problem *p, int last) {
    while (last >= 0) {
        int node = last;
        p->tasks[node].critical = true;
        last = -1;
        WEFT_FOR_EACH(earlier, p->dag.before, node)
            if (last < 0 || earliest_end(&p->tasks[*earlier]) > earliest_end(&p->tasks[last]))
                last = *earlier;
    }
}

/* Sets the earliest and latest starts, and marks a critical path. */
static void analyse(weft_problem *p) {
    weft_task *tasks = p->tasks;
    int last = -1;
    p->critical_path = 0;
    for (int node = 0; node < p->dag.count; node++) {
        tasks[node].earliest = 0;
        WEFT_FOR_EACH(earlier, p->dag.before, node)
            tasks[node].earliest = fmax(tasks[node].earliest, earliest_end(&tasks[*earlier]));
        last = earliest_end(&tasks[node]) >= p->critical_path ? node : last;
        p->critical_path = fmax(p->critical_path, earliest_end(&tasks[node]));
    }
    mark_critical_path(p, last);
    for (int node = p->dag.count - 1; node >= 0; node--) {
        double end = p->critical_path;
        WEFT_FOR_EACH(later, p->dag.after, node)
            end = fmin(end, tasks[*later].latest);
        /* Rounding must not give a task on the path slack, or any less than none. */
        tasks[node].latest = tasks[node].critical
                                 ? tasks[node].earliest
                                 : fmax(tasks[node].earliest, end - tasks[node].cost);
    }
}

static weft_status add_exchange_order(const weft_problem *p, weft_edges *edges) {
    WEFT_TRY(weft_dag_list_edges(&p->dag, edges));
    for (int node = 0; node < p->dag.count; node++)
        if (p->tasks[node].ordered_after >= 0)
            WEFT_TRY(weft_edges_add(edges, p->tasks[node].ordered_after, node));
    return WEFT_OK;
}

/* Chains follow dependencies, so any topological order suits them. */
static weft_status order_chains(const weft_problem *p, int *order) {
    weft_edges edges = {NULL, 0};
    weft_dag dag = {0};
    double *keys;
    int sorted;
    WEFT_TRY(WEFT_NEW(keys, p->dag.count));
    for (int node = 0; node < p->dag.count; node++)
        keys[node] = p->in_order ? 0 : p->tasks[node].latest;
    weft_status status = add_exchange_order(p, &edges);
    if (status == WEFT_OK)
        status = weft_dag_make(p->dag.count, edges, &dag);
    if (status == WEFT_OK)
        status = weft_dag_sort(&dag, keys, order, &sorted);
    weft_dag_free(&dag);
    free(edges.list);
    free(keys);
    return status;
}

static weft_status add_stream_edges(const weft_problem *p, int streams, const int *order,
                                    weft_edges *edges) {
    int *last; /* of each stream, plus one */
    WEFT_TRY(WEFT_NEW_ZEROED(last, streams));
    weft_status status = weft_dag_list_edges(&p->dag, edges);
    for (int at = 0; status == WEFT_OK && at < p->dag.count; at++) {
        int *before = &last[p->tasks[order[at]].stream];
        if (*before)
            status = weft_edges_add(edges, *before - 1, order[at]);
        *before = order[at] + 1;
    }
    free(last);
    return status;
}

/* What is left between two streams are the waits. */
static weft_status drop_implied(const weft_problem *p, int streams, const int *order,
                                weft_edges *kept) {
    weft_edges edges = {NULL, 0};
    weft_dag dag = {0};
    weft_reach reach = {0};
    weft_status status = add_stream_edges(p, streams, order, &edges);
    if (status == WEFT_OK)
        status = weft_dag_make(p->dag.count, edges, &dag);
    free(edges.list);
    if (status == WEFT_OK)
        status = weft_dag_reduce(&dag, order, &reach, kept);
    weft_dag_free(&dag);
    free(reach.bits);
    return status;
}

weft_status weft_schedule_tasks(weft_problem *p, int *streams, int *order, weft_edges *edges) {
    analyse(p);
    WEFT_TRY(weft_assign_chains(p, streams));
    free(p->reach.bits);
    p->reach.bits = NULL;
    WEFT_TRY(p->cap && *streams > p->cap ? weft_assign_by_list(p, streams, order)
                                         : order_chains(p, order));
    return drop_implied(p, *streams, order, edges);
}
