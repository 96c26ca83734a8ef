/* Suite diffusion: one call of ICON's diffusion in f64, with every stage on. Weft's time is the
 * better of a call in place and one with separate outputs. On the CPU the peer is one loop for each
 * stage. */
#include "cases/diffusion_case.h"
#include "cases/diffusion_reference.h"
#include "suite.h"

#include <string.h>

static void list_cases(job *j, case_list *list) {
    static const char *const on_gpu[] = {"torus:552x552/80", "icosahedron:R2B7/80", NULL};
    static const char *const on_cpu[] = {"torus:180x180/80", "icosahedron:R2B5/80", NULL};
    add_cases(list, j->info.device == WEFT_DEVICE_CUDA ? on_gpu : on_cpu);
}

static bool run_separately(void *state) {
    return diffusion_case_step(state, false) == WEFT_OK;
}

static bool run_in_place(void *state) {
    return diffusion_case_step(state, true) == WEFT_OK;
}

static bool run_stages(void *state) {
    plain_diffusion_apply(state);
    return true;
}

static void note_figures(const bench *b, const diffusion_case *c, result *r) {
    result_add(r, "weft", "",
               fmin(result_time(r, "weft-separate"), result_time(r, "weft-in-place")));
    result_add(r, "floor", "", 1e6 * (double)c->info.least_bytes / b->copy_bytes_per_second);
    r->size = c->state->info.total[WEFT_EDGES];
    r->plan_seconds = c->plan_seconds;
    r->plan_bytes = c->info.held_bytes;
    r->fits_in_cache = c->info.least_bytes < b->job->info.cache_bytes;
    snprintf(r->layout, sizeof r->layout, "%s contiguous: %s", b->stream ? "points" : "levels",
             c->info.description);
}

/* On one rank no halo goes stale, so the reference can follow two calls. */
static bool race(bench *b, diffusion_case *c, result *r) {
    job *j = b->job;
    diffusion_errors errors;
    if (!diffusion_case_open(j, c) || !diffusion_case_check(j, c, false, &errors) ||
        !diffusion_case_check(j, c, true, &errors))
        return false;
    plain_diffusion *plain = b->stream ? NULL : plain_diffusion_create(j, c->state);
    contender contenders[] = {{"weft-separate", run_separately, NULL, c},
                              {"weft-in-place", run_in_place, NULL, c},
                              {"loop-per-stage", run_stages, NULL, plain}};
    bool ok = (b->stream || plain) && bench_race(b, contenders, 2 + !!plain, r);
    plain_diffusion_destroy(plain);
    if (ok)
        note_figures(b, c, r);
    return ok;
}

static bool measure(bench *b, const char *name, result *r) {
    char source[sizeof r->name];
    const char *slash = strrchr(name, '/');
    int levels = slash ? (int)number_in_case(slash, "/", "", 100000) : 0;
    if (!job_require(b->job, levels > 0, "%s is not GRID/LEVELS", name))
        return false;
    snprintf(source, sizeof source, "%.*s", (int)(slash - name), name);
    diffusion_state state = DIFFUSION_STATE_INIT;
    diffusion_case c = {&state, .options = WEFT_DIFFUSION_OPTIONS_INIT};
    c.options.layout = b->stream ? WEFT_POINTS_CONTIGUOUS : WEFT_LEVELS_CONTIGUOUS;
    bool ok = bench_measure_bandwidth(b) && state_load_grid(b->job, &state, source, true) &&
              state_invent(b->job, &state, levels) && race(b, &c, r);
    diffusion_case_close(b->job, &c);
    state_free(&state);
    return ok;
}

const suite diffusion_suite = {"diffusion", "edges", list_cases, on_one_rank, measure};
