/* Running the diffusion, through its own graph or the caller's. The winds of the interior overlap
 * the exchange. All the rest follows it, since in place it overwrites what the exchange sends. */
#include "stencil/diffusion/apply.h"

#include "core/memory.h"
#include "core/sized.h"
#include "device/kernels.h"
#include "stencil/diffusion/namelist.h"
#include "stencil/shape.h"

WEFT_DECLARE_CPU_KERNELS(weft_diffusion_fn, weft_diffuse_patches);
WEFT_DECLARE_CPU_KERNELS(weft_diffusion_fn, weft_diffuse_w);

static weft_diffusion_fn *const patch_kernels[WEFT_BACKENDS][2] = {
    WEFT_KERNELS(weft_diffuse_patches)};
static weft_diffusion_fn *const w_kernels[WEFT_BACKENDS][2] = {WEFT_KERNELS(weft_diffuse_w)};

static const char *const array_names[] = {"vn",     "w",       "theta_v",     "exner",
                                          "vn_out", "w_out",   "theta_v_out", "exner_out",
                                          "div_ic", "hdef_ic", "dwdx",        "dwdy"};

typedef struct recording {
    weft_graph *graph;
    const char *name;
    weft_diffusion *plan;
    weft_diffusion_factors factors;
    void *arrays[WEFT_DIFFUSION_ARRAYS];
    bool on_placeholders; /* which have no extent: the claims alone order the nodes */
} recording;

static weft_type type_of(const weft_diffusion *plan, weft_diffusion_array which) {
    return which < WEFT_DIV_IC ? WEFT_F64 : plan->tables.diagnostic_type;
}

static int64_t bytes_of(const weft_diffusion *plan, weft_diffusion_array which) {
    weft_field_shape shape =
        which >= WEFT_DIV_IC || which % WEFT_VN_OUT == WEFT_W ? plan->half : plan->full;
    shape.type = type_of(plan, which);
    return weft_field_bytes(plan->grid, &shape,
                            which == WEFT_VN || which == WEFT_VN_OUT ? WEFT_EDGES : WEFT_CELLS);
}

/* Whether the namelist has the step change or write it. */
static bool is_switched_on(const weft_diffusion *plan, weft_diffusion_array which) {
    if (which >= WEFT_DIV_IC)
        return which < WEFT_DWDX ? plan->tables.has_divergence : plan->has_gradient;
    return which % WEFT_VN_OUT == WEFT_VN ||
           (which % WEFT_VN_OUT == WEFT_W ? plan->namelist.lhdiff_w : plan->namelist.lhdiff_temp);
}

static weft_status find_winds(const weft_diffusion *plan, int part, const weft_stream *stream,
                              const void *vn) {
    double *const *winds = plan->tables.winds;
    const weft_fields fields[WEFT_WINDS] = {{{vn}, {winds[0], winds[1]}},
                                            {{winds[0], winds[1], vn}, {winds[2], winds[3]}}};
    for (int wind = 0; wind < WEFT_WINDS; wind++) {
        const weft_wind_part *p = &plan->winds[part][wind];
        if (p->weighted.patches > 0)
            WEFT_TRY(weft_weighted_run(stream, &p->weighted, p->launch, &fields[wind]));
    }
    return WEFT_OK;
}

static weft_status run_interior(void *argument, const weft_stream *stream, void *const *arrays) {
    return find_winds(((const recording *)argument)->plan, WEFT_INTERIOR, stream, arrays[WEFT_VN]);
}

static weft_status diffuse_w(const weft_diffusion *plan, const weft_stream *stream,
                             weft_diffusion_call call) {
    if (call.arrays[WEFT_W] == call.arrays[WEFT_W_OUT]) {
        call.arrays[WEFT_W] = plan->tables.winds[0];
        WEFT_TRY(weft_copy_field(stream, call.arrays[WEFT_W_OUT], call.arrays[WEFT_W],
                                 bytes_of(plan, WEFT_W)));
    }
    return w_kernels[weft_backend(stream->device)][plan->tables.diagnostic_type](stream, &call);
}

static weft_status run_rest(void *argument, const weft_stream *stream, void *const *arrays) {
    const recording *r = argument;
    const weft_diffusion *plan = r->plan;
    weft_diffusion_call call = {plan->tables,
                                .factors = r->on_placeholders ? plan->factors : r->factors};
    memcpy(call.arrays, arrays, sizeof call.arrays);
    WEFT_TRY(find_winds(plan, WEFT_RIM, stream, arrays[WEFT_VN]));
    WEFT_TRY(weft_run_prologue(stream, &plan->prologue, &call));
    WEFT_TRY(
        patch_kernels[weft_backend(stream->device)][plan->tables.diagnostic_type](stream, &call));
    for (weft_diffusion_array field = WEFT_W; field <= WEFT_EXNER; field++)
        if (!is_switched_on(plan, field) && arrays[field] != arrays[field + WEFT_VN_OUT])
            WEFT_TRY(weft_copy_field(stream, arrays[field], arrays[field + WEFT_VN_OUT],
                                     bytes_of(plan, field)));
    return plan->namelist.lhdiff_w ? diffuse_w(plan, stream, call) : WEFT_OK;
}

/* With the first `count` arrays, of which it declares the accesses or not. */
static weft_status record_kernel(const recording *r, const char *title, weft_kernel_fn *run,
                                 int count, bool declares) {
    WEFT_TRY(weft_graph_open_kernel(r->graph, r->name, title, run, r, sizeof *r));
    for (int which = 0; which < count; which++) {
        bool has_extent = declares && r->arrays[which] && !r->on_placeholders;
        WEFT_TRY(weft_graph_use(r->graph, r->arrays[which],
                                has_extent ? bytes_of(r->plan, which) : 0, which >= WEFT_VN_OUT));
        weft_graph_align(r->graph, type_of(r->plan, which));
    }
    return weft_graph_claim(r->graph, r->plan->winds);
}

/* As for a stencil, an empty node declares the interior's reads, so that it need not follow the
 * exchange. */
static weft_status record_exchange(const recording *r) {
    int node = weft_graph_next_node(r->graph);
    WEFT_TRY(record_kernel(r, "start", NULL, 1, true));
    WEFT_TRY(weft_graph_claim(r->graph, &r->plan->exchange));
    WEFT_TRY(weft_graph_set_cost(r->graph, node, 0));
    WEFT_TRY(weft_graph_open_exchange(r->graph, r->name, "filling the halo", r->plan->exchange,
                                      (const void *const *)r->arrays, !r->on_placeholders));
    WEFT_TRY(weft_graph_claim(r->graph, &r->plan->exchange));
    return weft_graph_set_cost(r->graph, node + 1, 0.5); /* so that the kernels share a stream */
}

static weft_status record(const recording *r) {
    if (r->plan->exchange)
        WEFT_TRY(record_exchange(r));
    WEFT_TRY(record_kernel(r, "interior winds", run_interior, 1, !r->plan->exchange));
    WEFT_TRY(record_kernel(r, "updates", run_rest, WEFT_DIFFUSION_ARRAYS, true));
    return weft_graph_claim(r->graph, &r->plan->exchange);
}

weft_status weft_diffusion_record(weft_diffusion *plan) {
    WEFT_TRY(weft_agree(plan->ctx, weft_graph_create(plan->ctx, &plan->graph)));
    recording r = {plan->graph, "diffusion", plan, .on_placeholders = true};
    for (int which = 0; which < WEFT_DIFFUSION_ARRAYS; which++)
        r.arrays[which] = &plan->placeholders[which];
    return weft_graph_build_own(plan->graph, record(&r));
}

static weft_status check_array(const weft_diffusion *plan, void *const *arrays,
                               weft_diffusion_array which) {
    int64_t bytes = bytes_of(plan, which);
    const char *fault =
        bytes > 0 ? weft_fault_of_array(&plan->ctx->device, arrays[which], type_of(plan, which))
                  : NULL;
    if (fault)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s %s", array_names[which], fault);
    for (weft_diffusion_array other = 0; other < which; other++) {
        bool is_in_place =
            which < WEFT_DIV_IC && which == other + WEFT_VN_OUT && arrays[which] == arrays[other];
        if (arrays[other] && !is_in_place &&
            weft_overlap(arrays[which], bytes, arrays[other], bytes_of(plan, other)))
            return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s overlaps %s", array_names[which],
                             array_names[other]);
    }
    return WEFT_OK;
}

/* Leaves null those that the call does not touch. A field that is switched off is still copied to
 * its output, for a caller who swaps time levels. */
static weft_status read_call(recording *r, const weft_diffusion_fields *given, double dtime,
                             int initial_run) {
    weft_diffusion_fields f = WEFT_DIFFUSION_FIELDS_INIT;
    if (!given)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "fields is null");
    WEFT_TRY(weft_sized_read(&f, given, "weft_diffusion_fields"));
    WEFT_TRY(weft_find_factors(&r->plan->namelist, dtime, initial_run, &r->factors));
    WEFT_TRY(weft_activate(r->plan->ctx));
    void *all[] = {f.vn,          f.w,         f.theta_v, f.exner,   f.vn_out, f.w_out,
                   f.theta_v_out, f.exner_out, f.div_ic,  f.hdef_ic, f.dwdx,   f.dwdy};
    for (int which = 0; which < WEFT_DIFFUSION_ARRAYS; which++) {
        bool is_field = which < WEFT_DIV_IC;
        if (!is_switched_on(r->plan, which) &&
            !(is_field && all[which % WEFT_VN_OUT + WEFT_VN_OUT]))
            continue;
        r->arrays[which] = is_field && !all[which] ? all[which % WEFT_VN_OUT] : all[which];
        WEFT_TRY(check_array(r->plan, r->arrays, which));
    }
    return WEFT_OK;
}

weft_status weft_diffusion_apply(weft_diffusion *plan, const weft_diffusion_fields *fields,
                                 double dtime, int initial_run) {
    WEFT_REQUIRE(plan);
    recording r = {.plan = plan};
    weft_status status = read_call(&r, fields, dtime, initial_run);
    plan->factors = r.factors;
    for (int which = 0; status == WEFT_OK && which < WEFT_DIFFUSION_ARRAYS; which++)
        weft_graph_bind(plan->graph, &plan->placeholders[which], r.arrays[which]);
    return weft_graph_replay(plan->graph, WEFT_REPLAY_ALL, status);
}

static void release(void *plan) {
    weft_diffusion_destroy(&(weft_diffusion *){plan});
}

static weft_status add_diffusion(recording r, const weft_diffusion_fields *fields, double dtime,
                                 int initial_run) {
    weft_diffusion *plan = r.plan;
    WEFT_REQUIRE(plan);
    WEFT_TRY(weft_graph_require_recording(r.graph, plan->ctx));
    WEFT_TRY(read_call(&r, fields, dtime, initial_run));
    plan->users++;
    WEFT_TRY(weft_graph_hold(r.graph, plan, release));
    return record(&r);
}

weft_status weft_graph_add_diffusion(weft_graph *graph, const char *name, weft_diffusion *plan,
                                     const weft_diffusion_fields *fields, double dtime,
                                     int initial_run, int *node) {
    WEFT_REQUIRE(graph);
    int first = weft_graph_next_node(graph);
    recording r = {graph, name ? name : "diffusion", .plan = plan};
    return weft_graph_conclude(graph, add_diffusion(r, fields, dtime, initial_run), first, node);
}
