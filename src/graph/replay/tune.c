/* Autotuning a graph's options by coordinate descent. A change stays if it gains more than noise.
 * Every time is the slowest rank's, so all ranks choose alike. */
#include "graph/nodes.h"

#include "comm/stopwatch.h"
#include "core/sort.h"
#include "graph/fields/fields.h"
#include "graph/loops/loops.h"

#include <math.h>
#include <omp.h>
#include <stddef.h>

enum {
    WARM_UPS = 2, /* one direct, and one that captures */
    MIN_SAMPLES = 3,
    MAX_SAMPLES = 31
};

#define GAIN 0.97

typedef struct change {
    size_t option;
    int value;
} change;

#define CHANGE(option, value)                                                                      \
    { offsetof(weft_graph_options, option), value }

static const change changes[] = {
    CHANGE(streams, WEFT_AUTO), CHANGE(streams, 1),       CHANGE(streams, 2),
    CHANGE(streams, 4),         CHANGE(streams, 8),       CHANGE(capture, 0),
    CHANGE(capture, 1),         CHANGE(priorities, 0),    CHANGE(priorities, 1),
    CHANGE(recorded_order, 0),  CHANGE(recorded_order, 1)};

enum {
    CHANGES = sizeof changes / sizeof *changes
};

typedef struct tuner {
    weft_graph *graph;
    double started, seconds;
    void **copies; /* of what each slot has written */
    void **arrays; /* which a loop may rotate */
    double *given_costs, *measured_costs;
} tuner;

static size_t written_bytes(const weft_slot *slot) {
    return slot->written_low < slot->written_high ? (size_t)(slot->written_high - slot->written_low)
                                                  : 0;
}

static const weft_device *home_of(const weft_graph *graph, int slot) {
    return graph->slots[slot].location >= WEFT_IN_MANAGED ? &graph->ctx->device : &graph->ctx->host;
}

static weft_status copy_data(const tuner *t, bool restores) {
    weft_graph *graph = t->graph;
    const weft_stream *stream = &graph->ctx->stream;
    for (int slot = 0; slot < graph->slot_count; slot++) {
        if (!t->copies[slot])
            continue;
        char *data = (char *)graph->arrays[slot] + graph->slots[slot].written_low;
        WEFT_TRY(stream->device->ops->copy(stream, restores ? data : t->copies[slot],
                                           restores ? t->copies[slot] : data,
                                           written_bytes(&graph->slots[slot])));
    }
    return weft_context_wait(graph->ctx);
}

static weft_status save_data(tuner *t) {
    weft_graph *graph = t->graph;
    WEFT_TRY(WEFT_NEW(t->given_costs, graph->count));
    WEFT_TRY(WEFT_NEW(t->measured_costs, graph->count));
    WEFT_TRY(WEFT_NEW_ZEROED(t->copies, graph->slot_count));
    WEFT_TRY(WEFT_NEW(t->arrays, graph->slot_count));
    memcpy(t->arrays, graph->arrays, (size_t)graph->slot_count * sizeof *t->arrays);
    for (int node = 0; node < graph->count; node++)
        t->given_costs[node] = graph->nodes[node].cost;
    for (int slot = 0; slot < graph->slot_count; slot++)
        if (written_bytes(&graph->slots[slot]) > 0)
            WEFT_TRY(home_of(graph, slot)
                         ->ops->allocate(written_bytes(&graph->slots[slot]), &t->copies[slot]));
    return copy_data(t, false);
}

static weft_status replay(const void *what) {
    const tuner *t = what;
    return weft_graph_replay(t->graph, WEFT_REPLAY_ALL, WEFT_OK);
}

/* Collective. Every step starts from the user's data, so none sees values that the user's would
 * not. */
static weft_status time_step(const tuner *t, double *seconds) {
    weft_graph *graph = t->graph;
    weft_status status = weft_time_runs((weft_timed){graph->ctx, replay, t}, 1, seconds);
    status = weft_graph_collect_faults(graph, status);
    memcpy(graph->arrays, t->arrays, (size_t)graph->slot_count * sizeof *t->arrays);
    graph->program.binding = NULL;
    weft_status restored = copy_data(t, true);
    return weft_graph_agree(graph, status == WEFT_OK ? restored : status);
}

/* Collective. The share of the time that has been spent. */
static weft_status measure_progress(const tuner *t, double *spent) {
    *spent = (omp_get_wtime() - t->started) / t->seconds;
    weft_report_progress(t->graph->ctx, "tuning", fmin(1, *spent));
    return weft_reduce_reals(t->graph->ctx, spent, 1, WEFT_MAX);
}

static weft_status time_options(const tuner *t, const weft_graph_options *options, double *median) {
    double samples[WARM_UPS + MAX_SAMPLES], first, spent;
    int count = 0;
    WEFT_TRY(measure_progress(t, &first));
    WEFT_TRY(weft_graph_build(t->graph, options));
    do {
        WEFT_TRY(time_step(t, &samples[count++]));
        WEFT_TRY(measure_progress(t, &spent));
    } while (count < WARM_UPS + MIN_SAMPLES ||
             (count < WARM_UPS + MAX_SAMPLES && spent - first < 1.0 / CHANGES));
    WEFT_TRY(weft_reduce_reals(t->graph->ctx, samples, count, WEFT_MAX));
    *median = weft_median(samples + WARM_UPS, count - WARM_UPS);
    return WEFT_OK;
}

/* On one stream, where no node slows another. The first step may load code, so the least counts. */
static weft_status measure_costs(const tuner *t, weft_graph_options options) {
    weft_graph *graph = t->graph;
    options.streams = 1;
    WEFT_TRY(weft_graph_build(graph, &options));
    for (int sample = 0; sample < 2; sample++) {
        double seconds;
        graph->is_timed = true;
        WEFT_TRY(time_step(t, &seconds));
        for (int node = 0; node < graph->count; node++) {
            const double *stamps = graph->program.stamps[graph->table.place[node]].seconds;
            t->measured_costs[node] =
                fmin(sample ? t->measured_costs[node] : INFINITY, fmax(0, stamps[1] - stamps[0]));
        }
    }
    return WEFT_OK;
}

static void use_costs(weft_graph *graph, const double *costs) {
    for (int node = 0; node < graph->count; node++)
        graph->nodes[node].cost = costs[node];
}

static weft_status search(const tuner *t, weft_graph_options *best) {
    double least, seconds, spent;
    best->serial = 0;
    WEFT_TRY(measure_costs(t, *best));
    use_costs(t->graph, t->measured_costs);
    WEFT_TRY(time_options(t, best, &least));
    for (const change *c = changes; c < changes + CHANGES; c++) {
        weft_graph_options tried = *best;
        int *option = (int *)((char *)&tried + c->option);
        WEFT_TRY(measure_progress(t, &spent));
        if (spent >= 1 || *option == c->value)
            continue;
        *option = c->value;
        WEFT_TRY(time_options(t, &tried, &seconds));
        if (seconds < GAIN * least) {
            least = seconds;
            *best = tried;
        }
    }
    return weft_graph_build(t->graph, best);
}

static weft_status tune(tuner *t) {
    weft_graph *graph = t->graph;
    weft_graph_options given = graph->options, best = given;
    WEFT_TRY(weft_graph_agree(graph, weft_graph_refresh_fields(graph)));
    WEFT_TRY(weft_agree(graph->ctx, save_data(t)));
    weft_trace *trace = graph->ctx->trace;
    graph->ctx->trace = NULL;
    graph->is_trial = true;
    weft_status status = search(t, &best);
    graph->is_trial = false;
    graph->ctx->trace = trace;
    weft_report_progress(graph->ctx, "tuning", 1);
    if (status == WEFT_OK)
        return WEFT_OK;
    graph->failure.status = WEFT_OK;
    weft_failure_note(&graph->failure, status);
    use_costs(graph, t->given_costs);
    weft_graph_build(graph, &given);
    return weft_failure_raise(&graph->failure);
}

static weft_status check_request(const weft_graph *graph, double seconds) {
    WEFT_TRY(weft_graph_require_idle(graph));
    if (graph->ctx->device.ops->is_capturing(&graph->ctx->stream))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "tuning cannot be captured in a CUDA graph");
    return seconds > 0 ? WEFT_OK
                       : WEFT_FAIL(WEFT_ERR_ARGUMENT, "tuning needs some seconds, not %g", seconds);
}

weft_status weft_graph_tune(weft_graph *graph, double seconds) {
    WEFT_REQUIRE(graph);
    WEFT_TRY(weft_meet(graph->ctx, WEFT_CALL_GRAPH_TUNE, graph->id));
    WEFT_TRY(weft_agree(graph->ctx, check_request(graph, seconds)));
    tuner t = {graph, omp_get_wtime(), .seconds = seconds};
    weft_status status = tune(&t);
    for (int slot = 0; t.copies && slot < graph->slot_count; slot++)
        home_of(graph, slot)->ops->release(t.copies[slot]);
    free(t.copies);
    free(t.arrays);
    free(t.given_costs);
    free(t.measured_costs);
    return status;
}
