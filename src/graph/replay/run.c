/* Running many steps collectively, with a periodic agreement on errors. */
#include "graph/nodes.h"

#include "graph/fields/fields.h"
#include "graph/loops/loops.h"
#include "graph/record/arrays.h"

enum {
    /* A rank that has failed goes on without data until the ranks next agree. */
    STEPS_BETWEEN_AGREEMENTS = 256
};

weft_status weft_graph_agree(const weft_graph *graph, weft_status mine) {
    int64_t own = mine != WEFT_OK && mine != WEFT_ERR_PEER, any[2] = {own, mine != WEFT_OK};
    WEFT_TRY(weft_reduce(graph->ctx, any, 2, WEFT_MAX));
    return any[1] ? weft_agree(graph->ctx, own || !any[0] ? mine : WEFT_OK) : WEFT_OK;
}

weft_status weft_graph_join(const weft_context *ctx, weft_status status) {
    int64_t any = status != WEFT_OK;
    WEFT_TRY(weft_reduce(ctx, &any, 1, WEFT_MAX));
    return any && status == WEFT_OK ? WEFT_FAIL(WEFT_ERR_PEER, "another rank has failed") : status;
}

/* Returns this rank's status. */
static weft_status run_steps(weft_graph *graph, int64_t steps, weft_status status) {
    for (int64_t step = 0; step < steps; step++) {
        status = weft_graph_replay(graph, WEFT_REPLAY_ALL, status);
        weft_graph_rotate(graph);
    }
    weft_graph_update_plans(graph);
    return weft_graph_collect_faults(graph, status);
}

/* Collective. Ranks that ran different numbers of steps would wait for each other. */
static weft_status start(const weft_graph *graph, weft_collective_call call, int64_t steps,
                         int64_t every) {
    WEFT_REQUIRE(graph);
    if (graph->is_running)
        return weft_graph_require_built(graph);
    weft_status mine = weft_graph_require_idle(graph);
    if (mine == WEFT_OK && (steps < 0 || every < 1))
        mine = WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the steps cannot be negative, and `every` must be at least 1");
    int64_t most[5] = {mine != WEFT_OK, steps, ~steps, every, ~every};
    WEFT_TRY(weft_meet_with(graph->ctx, call, graph->id, most, 5));
    if (most[0])
        return weft_agree(graph->ctx, mine);
    if (most[1] != ~most[2] || most[3] != ~most[4])
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the ranks disagree on the steps to run, or on when to ask");
    return WEFT_OK;
}

weft_status weft_graph_run(weft_graph *graph, int64_t steps) {
    WEFT_TRY(start(graph, WEFT_CALL_GRAPH_RUN, steps, 1));
    weft_status status = steps > 0 ? weft_graph_refresh_fields(graph) : WEFT_OK;
    for (; steps > 0; steps -= STEPS_BETWEEN_AGREEMENTS)
        WEFT_TRY(weft_graph_agree(
            graph, run_steps(graph, weft_min(steps, STEPS_BETWEEN_AGREEMENTS), status)));
    return WEFT_OK;
}

weft_status weft_graph_run_until(weft_graph *graph, int64_t most_steps, int64_t every,
                                 weft_stop_fn *stop, void *user, int64_t *steps) {
    int64_t done = 0, stops = 0;
    if (steps)
        *steps = 0;
    WEFT_TRY(start(graph, WEFT_CALL_GRAPH_RUN_UNTIL, most_steps, every));
    while (done < most_steps && !stops) {
        int64_t count =
            weft_min(weft_min(most_steps - done, every - done % every), STEPS_BETWEEN_AGREEMENTS);
        bool asks = (done + count) % every == 0;
        /* The stopping test may have changed the fields. */
        weft_status status =
            run_steps(graph, count, done % every == 0 ? weft_graph_refresh_fields(graph) : WEFT_OK);
        WEFT_TRY(weft_graph_agree(graph, status == WEFT_OK && asks ? weft_context_wait(graph->ctx)
                                                                   : status));
        done += count;
        if (steps)
            *steps = done;
        stops = asks && stop && stop(done, user);
        if (asks)
            WEFT_TRY(weft_reduce(graph->ctx, &stops, 1, WEFT_MAX));
    }
    return WEFT_OK;
}
