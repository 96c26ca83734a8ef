/* Recording a stencil plan as nodes of a graph: its own, or the caller's. */
#include "stencil/apply.h"

#include "stencil/shape.h"

#include <string.h>

typedef struct kernel {
    const weft_stencil_plan *plan;
    int part;
} kernel;

static weft_status run_part(void *argument, const weft_stream *stream, void *const *arrays) {
    const kernel *k = argument;
    const weft_signature *counts = &k->plan->stencil->fields;
    weft_fields fields = {0};
    memcpy(fields.in, arrays, (size_t)counts->inputs * sizeof *arrays);
    memcpy(fields.out, arrays + counts->inputs, (size_t)counts->outputs * sizeof *arrays);
    return weft_stencil_part_run(stream, k->plan, &k->plan->parts[k->part], &fields);
}

static int64_t field_bytes(const weft_stencil_plan *plan, weft_points set) {
    return weft_field_bytes(plan->stencil->grid, &plan->shape, set);
}

typedef struct recording {
    weft_graph *graph;
    const char *name;
    weft_stencil_plan *plan;
    weft_fields fields;
    bool on_placeholders; /* which have no extent: the claims alone order the nodes */
} recording;

static weft_status use(const recording *r, const void *field, weft_points set, bool declares,
                       bool writes) {
    int64_t bytes = declares && !r->on_placeholders ? field_bytes(r->plan, set) : 0;
    WEFT_TRY(weft_graph_use(r->graph, field, bytes, writes));
    weft_graph_align(r->graph, r->plan->shape.type);
    return WEFT_OK;
}

static weft_status use_inputs(const recording *r, bool declares) {
    const weft_signature *fields = &r->plan->stencil->fields;
    for (int i = 0; i < fields->inputs; i++)
        WEFT_TRY(use(r, r->fields.in[i], fields->from[i], declares, false));
    return WEFT_OK;
}

static weft_status record_part(const recording *r, int part, const char *title, bool declares) {
    const weft_signature *fields = &r->plan->stencil->fields;
    WEFT_TRY(weft_graph_open_kernel(r->graph, r->name, title, run_part, &(kernel){r->plan, part},
                                    sizeof(kernel)));
    WEFT_TRY(use_inputs(r, declares));
    for (int i = 0; i < fields->outputs; i++)
        WEFT_TRY(use(r, r->fields.out[i], fields->to, true, true));
    return weft_graph_claim(r->graph, r->plan->parts);
}

static weft_status record_start(const recording *r) {
    int node = weft_graph_next_node(r->graph);
    WEFT_TRY(weft_graph_open_kernel(r->graph, r->name, "start", NULL, &node, 0));
    WEFT_TRY(use_inputs(r, true));
    WEFT_TRY(weft_graph_claim(r->graph, r->plan->parts));
    WEFT_TRY(weft_graph_claim(r->graph, &r->plan->exchange));
    return weft_graph_set_cost(r->graph, node, 0);
}

static weft_status record_exchange(const recording *r) {
    int node = weft_graph_next_node(r->graph);
    WEFT_TRY(weft_graph_open_exchange(r->graph, r->name, "filling the halo", r->plan->exchange,
                                      r->fields.in, !r->on_placeholders));
    WEFT_TRY(weft_graph_claim(r->graph, &r->plan->exchange));
    return weft_graph_set_cost(r->graph, node, 0.5); /* so that the parts share a stream */
}

/* The interior's reads are scattered over the arrays whose halos arrive, so declaring them would
 * order it after the exchange. An empty node before it and the rim after it declare them
 * instead. */
static weft_status record(const recording *r) {
    if (!r->plan->exchange)
        return record_part(r, WEFT_INTERIOR, NULL, true);
    if (!r->on_placeholders)
        WEFT_TRY(record_start(r));
    WEFT_TRY(record_exchange(r));
    WEFT_TRY(record_part(r, WEFT_INTERIOR, "interior", false));
    WEFT_TRY(record_part(r, WEFT_RIM, "rim", true));
    return weft_graph_claim(r->graph, &r->plan->exchange);
}

weft_status weft_stencil_plan_record(weft_stencil_plan *plan) {
    WEFT_TRY(weft_agree(plan->ctx, weft_graph_create(plan->ctx, &plan->graph)));
    const char *name = weft_operator_name(plan->stencil->which);
    recording r = {plan->graph, name ? name : "stencil", plan, .on_placeholders = true};
    for (int i = 0; i < WEFT_MOST_FIELDS; i++) {
        r.fields.in[i] = &plan->placeholders[i];
        r.fields.out[i] = &plan->placeholders[WEFT_MOST_FIELDS + i];
    }
    return weft_graph_build_own(plan->graph, record(&r));
}

static weft_status check_field(const weft_stencil_plan *plan, const void *field, weft_points set,
                               const char *kind, int number) {
    if (plan->stencil->grid->count[set] == 0)
        return WEFT_OK;
    const char *fault = weft_fault_of_array(&plan->ctx->device, field, plan->shape.type);
    return fault ? WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s %d %s", kind, number, fault) : WEFT_OK;
}

weft_status weft_stencil_read_fields(const weft_stencil_plan *plan, void *const *inputs,
                                     void *const *outputs, weft_fields *fields) {
    const weft_signature *f = &plan->stencil->fields;
    int64_t bytes = field_bytes(plan, f->to);
    *fields = (weft_fields){0};
    WEFT_REQUIRE(inputs);
    WEFT_REQUIRE(outputs);
    WEFT_TRY(weft_activate(plan->ctx));
    for (int i = 0; i < f->inputs; i++)
        WEFT_TRY(check_field(plan, fields->in[i] = inputs[i], f->from[i], "input", i));
    for (int o = 0; o < f->outputs; o++) {
        WEFT_TRY(check_field(plan, fields->out[o] = outputs[o], f->to, "output", o));
        for (int i = 0; i < f->inputs; i++)
            if (weft_overlap(outputs[o], bytes, inputs[i], field_bytes(plan, f->from[i])))
                return WEFT_FAIL(WEFT_ERR_ARGUMENT, "output %d overlaps input %d", o, i);
        for (int other = 0; other < o; other++)
            if (weft_overlap(outputs[o], bytes, outputs[other], bytes))
                return WEFT_FAIL(WEFT_ERR_ARGUMENT, "outputs %d and %d overlap", other, o);
    }
    return WEFT_OK;
}

weft_status weft_stencil_apply(weft_stencil_plan *plan, void *const *inputs, void *const *outputs) {
    WEFT_REQUIRE(plan);
    weft_fields fields;
    weft_status status = weft_stencil_read_fields(plan, inputs, outputs, &fields);
    for (int i = 0; status == WEFT_OK && i < WEFT_MOST_FIELDS; i++) {
        weft_graph_bind(plan->graph, &plan->placeholders[i], fields.in[i]);
        weft_graph_bind(plan->graph, &plan->placeholders[WEFT_MOST_FIELDS + i], fields.out[i]);
    }
    return weft_graph_replay(plan->graph, WEFT_REPLAY_ALL, status);
}

static void release(void *plan) {
    weft_stencil_plan_destroy(&(weft_stencil_plan *){plan});
}

static weft_status add_stencil(recording r, void *const *inputs, void *const *outputs) {
    weft_stencil_plan *plan = r.plan;
    WEFT_REQUIRE(plan);
    WEFT_TRY(weft_graph_require_recording(r.graph, plan->ctx));
    WEFT_TRY(weft_stencil_read_fields(plan, inputs, outputs, &r.fields));
    plan->is_recorded = true;
    plan->users++;
    WEFT_TRY(weft_graph_hold(r.graph, plan, release));
    return record(&r);
}

weft_status weft_graph_add_stencil(weft_graph *graph, const char *name, weft_stencil_plan *plan,
                                   void *const *inputs, void *const *outputs, int *node) {
    WEFT_REQUIRE(graph);
    int first = weft_graph_next_node(graph);
    recording r = {graph, name ? name : "stencil", .plan = plan};
    return weft_graph_conclude(graph, add_stencil(r, inputs, outputs), first, node);
}
