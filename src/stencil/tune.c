/* Timing a stencil plan, and autotuning the launch of its main part. No launch changes the
 * results. */
#include "stencil/plan.h"

#include "comm/stopwatch.h"
#include "core/memory.h"
#include "core/sort.h"
#include "stencil/apply.h"
#include "stencil/report.h"

enum {
    SAMPLES = 3,
    MAX_REPEATS = 100000000
};

typedef struct sweep {
    weft_stencil_plan *plan;
    weft_stencil_part *part;
    weft_fields fields;
    weft_trial_fn *report;
    void *user;
    weft_launch best;
    double best_seconds;
} sweep;

static weft_status run_part(const void *what) {
    const sweep *s = what;
    return weft_stencil_part_run(&s->plan->ctx->stream, s->plan, s->part, &s->fields);
}

static weft_status try_launch(sweep *s, weft_launch launch) {
    weft_stencil_trial trial = {.size = sizeof trial};
    weft_status status = weft_stencil_part_set(s->plan, s->part, launch);
    if (status != WEFT_OK)
        return status == WEFT_ERR_LIMIT ? WEFT_OK : status;
    double samples[SAMPLES];
    WEFT_TRY(weft_time_samples((weft_timed){s->plan->ctx, run_part, s}, samples, SAMPLES,
                               1.25 * s->best_seconds, &trial.seconds));
    launch = s->part->launch;
    if (trial.seconds < s->best_seconds) {
        s->best = launch;
        s->best_seconds = trial.seconds;
    }
    trial.block = launch.block;
    trial.levels_per_thread = launch.levels;
    trial.register_cap = launch.cap;
    trial.registers = s->part->attributes.registers;
    if (s->report)
        s->report(&trial, s->user);
    return WEFT_OK;
}

static bool has_level_loop(const weft_stencil_plan *plan, const weft_stencil_part *part) {
    if (plan->variant && plan->variant->loop == WEFT_NAIVE)
        return false;
    bool by_vectors =
        plan->variant ? plan->variant->scheme == WEFT_CACHED : part->weighted.is_staged;
    return weft_is_gpu(&plan->ctx->device) || !by_vectors;
}

static weft_status try_block(sweep *s, int block) {
    static const int pieces[] = {1, 2, 4, 8, 16};
    int last = 0;
    for (size_t i = 0; i < sizeof pieces / sizeof *pieces; i++) {
        int levels = (int)weft_ceil_div(s->plan->shape.levels, pieces[i]);
        if (levels == last || (i > 0 && !has_level_loop(s->plan, s->part)))
            break;
        WEFT_TRY(try_launch(s, (weft_launch){block, last = levels, 0}));
        for (int cap = WEFT_MIN_CAP; s->part->attributes.takes_caps && cap <= WEFT_MAX_CAP;
             cap += WEFT_CAP_STEP)
            WEFT_TRY(try_launch(s, (weft_launch){block, levels, cap}));
    }
    return WEFT_OK;
}

static weft_status try_all(sweep *s) {
    static const int blocks[] = {64, 128, 192, 256, 384, 512};
    if (s->part->rows.count == 0 || s->plan->stencil->fields.levels)
        return WEFT_OK;
    s->best = s->part->launch;
    weft_status status = try_launch(s, s->best);
    for (size_t i = 0; status == WEFT_OK && i < sizeof blocks / sizeof *blocks; i++) {
        weft_report_progress(s->plan->ctx, "tuning", (double)i * sizeof *blocks / sizeof blocks);
        status = try_block(s, blocks[i]);
    }
    weft_status kept = weft_stencil_part_set(s->plan, s->part, s->best);
    weft_stencil_plan_describe(s->plan);
    return status != WEFT_OK ? status : kept;
}

weft_status weft_stencil_tune(weft_stencil_plan *plan, void *const *inputs, void *const *outputs,
                              weft_trial_fn *report, void *user) {
    WEFT_REQUIRE(plan);
    WEFT_TRY(weft_meet(plan->ctx, WEFT_CALL_STENCIL_TUNE, plan->id));
    sweep s = {plan, &plan->parts[weft_main_part(plan)], .report = report, .user = user,
               .best_seconds = INFINITY};
    weft_status status = weft_stencil_read_fields(plan, inputs, outputs, &s.fields);
    if (plan->is_recorded)
        status = WEFT_FAIL(WEFT_ERR_ARGUMENT, "a plan cannot be tuned once a graph has it");
    WEFT_TRY(weft_agree(plan->ctx, status == WEFT_OK ? weft_context_wait(plan->ctx) : status));
    WEFT_TRY(weft_agree(plan->ctx, try_all(&s)));
    return weft_agree(plan->ctx, weft_stencil_apply(plan, inputs, outputs));
}

typedef struct call {
    weft_stencil_plan *plan;
    void *const *inputs, *const *outputs;
} call;

static weft_status apply(const void *what) {
    const call *made = what;
    return weft_stencil_apply(made->plan, made->inputs, made->outputs);
}

/* One run at a time, since all ranks must make as many. The first warms up. */
static weft_status time_steps(const call *made, double *samples, int repeats) {
    weft_timed timed = {made->plan->ctx, apply, made};
    for (int i = -1; i < repeats; i++)
        WEFT_TRY(weft_agree(timed.ctx, weft_time_runs(timed, 1, &samples[weft_max(i, 0)])));
    return WEFT_OK;
}

static weft_status prepare_timing(const weft_stencil_plan *plan, void *const *inputs,
                                  void *const *outputs, int repeats, const double *seconds) {
    weft_fields fields;
    WEFT_REQUIRE(seconds);
    if (repeats < 1 || repeats > MAX_REPEATS)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "repeats is %d, not 1 to %d", repeats, MAX_REPEATS);
    return weft_stencil_read_fields(plan, inputs, outputs, &fields);
}

weft_status weft_stencil_time(weft_stencil_plan *plan, void *const *inputs, void *const *outputs,
                              int repeats, double *seconds) {
    WEFT_REQUIRE(plan);
    WEFT_TRY(weft_meet(plan->ctx, WEFT_CALL_STENCIL_TIME, plan->id));
    double *samples;
    WEFT_TRY(weft_agree(plan->ctx, prepare_timing(plan, inputs, outputs, repeats, seconds)));
    WEFT_TRY(weft_require_same(plan->ctx, repeats, "the repeats"));
    weft_status status = weft_agree(plan->ctx, WEFT_NEW(samples, repeats));
    if (status == WEFT_OK)
        status = time_steps(&(call){plan, inputs, outputs}, samples, repeats);
    if (status == WEFT_OK) {
        *seconds = weft_median(samples, repeats);
        status = weft_reduce_reals(plan->ctx, seconds, 1, WEFT_MAX);
    }
    free(samples);
    return status;
}
