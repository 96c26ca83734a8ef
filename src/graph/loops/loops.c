/* Recording loops, and lowering them to nodes that declare all that their bodies do. */
#include "graph/loops/loops.h"

#include "core/random.h"
#include "graph/fields/fields.h"
#include "graph/loops/run.h"
#include "graph/record/record.h"

#include <math.h>

enum {
    MAX_DEPTH = 16,
    MAX_UNROLLED_NODES = 256 /* in a CUDA graph; the host launches longer loops trip by trip */
};

static void free_loop(void *object) {
    weft_graph_loop *l = object;
    if (l->body) {
        l->body->ctx->device.ops->release(l->on_device);
        weft_graph_free(l->body);
    }
    free(l);
}

static void list_fields(const void *self, uint64_t *needed, uint64_t *written) {
    const weft_graph *body = ((const weft_graph_loop *)self)->body;
    for (int word = 0; word < weft_field_words(body); word++) {
        needed[word] |= body->assumed_fresh[word];
        written[word] |= body->written_fields[word];
    }
}

/* Any array of a rotation may be written wherever any of them is used. */
static weft_status import_rotation(weft_graph *graph, const weft_graph *body, weft_edge uses,
                                   int64_t first_use) {
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (int use = uses.from; use < uses.to; use++) {
        low = weft_min(low, body->slots[body->use_slots[use]].low);
        high = weft_max(high, body->slots[body->use_slots[use]].high);
    }
    for (int use = uses.from; low < high && use < uses.to; use++) {
        weft_box box = weft_box_of_bytes(0, low, high - low);
        WEFT_TRY(weft_graph_access(graph, first_use + use, &box, true));
    }
    return WEFT_OK;
}

static weft_status import_body(weft_graph *graph, const weft_graph *body) {
    int64_t first_use = graph->nodes[graph->current].first_use = graph->use_count;
    for (int64_t use = 0; use < body->use_count; use++) {
        WEFT_TRY(weft_graph_use(graph, body->used[use], 0, false));
        weft_graph_align(graph, body->use_types[use]);
    }
    for (const weft_access *a = body->accesses; a < body->accesses + body->access_count; a++)
        WEFT_TRY(weft_graph_access_again(graph, first_use + a->use, *a));
    for (int i = 0; i < body->rotations.count; i++)
        WEFT_TRY(import_rotation(graph, body, body->rotations.list[i], first_use));
    for (int i = 0; i < body->claim_count; i++)
        WEFT_TRY(weft_graph_claim(graph, body->claims[i].thing));
    return WEFT_OK;
}

static weft_status require_written_scalar(const weft_graph_loop *l) {
    int64_t address = (int64_t)(uintptr_t)l->until.scalar;
    weft_region scalar = {address, address + (int64_t)sizeof(double), .run = sizeof(double)};
    for (int64_t i = 0; i < l->body->access_count; i++)
        if (l->body->accesses[i].writes &&
            weft_regions_overlap(&l->body->accesses[i].region, &scalar))
            return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "no node of its body declares that it writes the scalar");
}

static bool may_join(const weft_graph_loop *l) {
    const weft_graph *body = l->body;
    const weft_context *ctx = body->ctx;
    bool may =
        weft_is_gpu(&ctx->device) && ctx->ranks == 1 && !body->moves_arrays &&
        (l->kind == WEFT_UNTIL
             ? ctx->device.ops->begin_while != NULL
             : l->kind == WEFT_REPEAT && l->count <= MAX_UNROLLED_NODES / weft_max(1, body->count));
    for (int node = 0; node < body->count; node++)
        may &= body->nodes[node].may_join;
    return may;
}

static weft_status become_kernel(weft_graph *graph, weft_graph_loop *l) {
    const weft_stream *stream = &graph->ctx->stream;
    weft_graph_node *node = &graph->nodes[l->node];
    WEFT_TRY(WEFT_ALLOCATED(node->argument = weft_array(1, sizeof(weft_graph_loop *))));
    *(weft_graph_loop **)node->argument = l;
    node->drive = NULL;
    node->kernel = weft_queue_loop;
    node->may_join = node->is_loop = true;
    if (l->kind != WEFT_UNTIL)
        return WEFT_OK;
    WEFT_TRY(stream->device->ops->create_stream(false, &l->body->streams[WEFT_CALLERS_STREAM]));
    WEFT_TRY(stream->device->ops->allocate(sizeof *l->on_device, (void **)&l->on_device));
    return weft_device_copy(stream, l->on_device, &(weft_trips){0}, sizeof *l->on_device);
}

static weft_status lower(weft_graph *graph, void *self, int exchange) {
    weft_graph_loop *l = self;
    (void)exchange;
    if (l->kind == WEFT_UNTIL)
        WEFT_TRY(require_written_scalar(l));
    WEFT_TRY(import_body(graph, l->body));
    return may_join(l) ? become_kernel(graph, l) : WEFT_OK;
}

static weft_status check_loop(const weft_graph *graph, const weft_graph_loop *l) {
    const weft_until *u = &l->until;
    int depth = 0;
    for (const weft_graph *outer = graph; outer->parent; outer = outer->parent)
        depth++;
    if (depth == MAX_DEPTH)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "loops nest at most %d deep", MAX_DEPTH);
    if (l->count < (l->kind == WEFT_REPEAT ? 0 : 1))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s cannot be %" PRId64,
                         l->kind == WEFT_REPEAT  ? "times"
                         : l->kind == WEFT_EVERY ? "the period"
                                                 : "the limit",
                         l->count);
    if (l->kind != WEFT_UNTIL)
        return WEFT_OK;
    if ((unsigned)u->side > WEFT_AT_LEAST || isnan(u->bound))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%d is no weft_bound, or the bound is NaN",
                         (int)u->side);
    const char *fault = weft_fault_of_array(&graph->ctx->device, u->scalar, WEFT_F64);
    return fault ? WEFT_FAIL(WEFT_ERR_ARGUMENT, "the scalar %s", fault) : WEFT_OK;
}

static uint64_t signature_of(const weft_graph_loop *l) {
    return weft_hash_pair(weft_hash_pair(2 * l->kind + l->until.side, (uint64_t)l->count),
                          (uint64_t)weft_bits_of_double(l->until.bound));
}

/* A body is made even for wrong arguments, so that a caller who checks only the build can record.
 */
static weft_status open_loop(weft_graph *graph, const char *name, weft_graph_loop given,
                             weft_graph **body) {
    weft_graph_loop *l;
    WEFT_REQUIRE(body);
    *body = NULL;
    WEFT_TRY(weft_graph_require_recording(graph, graph->ctx));
    WEFT_TRY(WEFT_NEW(l, 1));
    *l = given;
    WEFT_TRY(weft_graph_hold(graph, l, free_loop));
    WEFT_TRY(weft_graph_create(graph->ctx, &l->body));
    l->body->parent = graph;
    *body = l->body;
    WEFT_TRY(weft_graph_open_driven(graph, name, weft_drive_loop, l, signature_of(l)));
    l->node = graph->current;
    graph->statements[graph->statement_count - 1].list_fields = list_fields;
    graph->statements[graph->statement_count - 1].lower = lower;
    WEFT_TRY(weft_grow((void **)&graph->loops, graph->loop_count, sizeof(weft_graph_loop *)));
    graph->loops[graph->loop_count++] = l;
    WEFT_TRY(weft_activate(graph->ctx));
    return check_loop(graph, l);
}

static weft_status add_loop(weft_graph *graph, const char *name, weft_graph_loop given,
                            weft_graph **body, int *node) {
    WEFT_REQUIRE(graph);
    int first = graph->count;
    return weft_graph_conclude(graph, open_loop(graph, name, given, body), first, node);
}

weft_status weft_graph_add_repeat(weft_graph *graph, const char *name, int64_t times,
                                  weft_graph **body, int *node) {
    return add_loop(graph, name, (weft_graph_loop){WEFT_REPEAT, .count = times}, body, node);
}

weft_status weft_graph_add_every(weft_graph *graph, const char *name, int64_t period,
                                 weft_graph **body, int *node) {
    return add_loop(graph, name, (weft_graph_loop){WEFT_EVERY, .count = period}, body, node);
}

weft_status weft_graph_add_until(weft_graph *graph, const char *name, const double *scalar,
                                 weft_bound side, double bound, int64_t limit, weft_graph **body,
                                 int *node) {
    weft_graph_loop loop = {WEFT_UNTIL, limit, .until = {scalar, side, bound, limit}};
    return add_loop(graph, name, loop, body, node);
}
