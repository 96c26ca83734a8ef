/* The decisions of a solve as one-thread kernels, and the CUDA graph that has them. Each of the
 * solver's kernels does nothing while the state has a stop, so a decision ends the course by
 * leaving one there. */
#define WEFT_LOOP_SET resident
#include "device/parallel.h"
#include "solve/control/targets.h"

typedef struct deciding {
    weft_krylov_record *record;
    const double *sums; /* of the last kernel that had any */
    double rtol, atol;
} deciding;

/* Returns false unless they are in range. */
WEFT_STEP bool read_norms(const double *squares, weft_norms *norms) {
    norms->plain = sqrt(squares[0]);
    norms->scaled = sqrt(squares[1]);
    return !weft_is_huge_square(fmax(squares[0], squares[1])) && !isnan(squares[0] + squares[1]) &&
           !weft_is_tiny_square(fmin(squares[0], squares[1]));
}

WEFT_LOOP(aim, deciding) {
    weft_krylov_state *s = &a->record->state;
    weft_course *c = &a->record->course;
    bool is_sound = read_norms(s->measurement.squares, &c->first_r);
    is_sound &= read_norms(s->measurement.squares + 2, &c->b);
    c->tolerance = weft_tolerance_for(a->rtol, a->atol, c->b);
    c->has_ended = !is_sound || !(c->first_r.plain / c->b.plain > c->tolerance);
    c->is_usual = 0;
    if (c->has_ended)
        s->stop = WEFT_STOP_LIMIT;
    else
        c->deepest = weft_aim_run(s, c->first_r.plain,
                                  weft_needed_reduction(c->tolerance, c->b, c->first_r));
}

/* Lets the next kernel run, if the target has been reached. */
WEFT_LOOP(pause, deciding) {
    weft_krylov_state *s = &a->record->state;
    a->record->course.is_usual = s->stop == WEFT_STOP_REACHED;
    s->stop = s->stop == WEFT_STOP_REACHED ? WEFT_RUNNING : s->stop;
}

WEFT_LOOP(aim_lower, deciding) {
    weft_krylov_state *s = &a->record->state;
    weft_course *c = &a->record->course;
    weft_norms r;
    c->is_usual = c->is_usual && read_norms(a->sums, &r);
    if (!c->is_usual)
        s->stop = WEFT_STOP_LIMIT;
    c->has_ended =
        !c->is_usual ||
        !weft_aim_lower(s, r.plain, weft_needed_reduction(c->tolerance, c->b, r), c->deepest);
}

WEFT_LOOP(measure_again, deciding) {
    weft_krylov_state *s = &a->record->state;
    weft_course *c = &a->record->course;
    c->is_usual = c->is_usual && read_norms(s->measurement.squares, &c->last_r);
    s->measurement.multiple = WEFT_CONFIRMING_MULTIPLE;
}

#ifndef __CUDACC__
#include "graph/conditional.h"
#include "solve/control/resident.h"
#include "solve/control/rounding.h"
#include "solve/control/run.h"
#include "solve/control/trial.h"
#include "solve/kernels/norms.h"

enum {
    MIN_HOSTED = 2,        /* values that change as often would not repay a capture */
    MAX_ITERATIONS = 1000, /* beside more, the host's part is small */
    MAX_PAUSE = 64
};

typedef struct queueing {
    const weft_solve_job *job;
    const weft_resident *r;
} queueing;

static weft_krylov_record *record_on_device(const weft_solver *s) {
    return (weft_krylov_record *)s->launcher.device;
}

static weft_status decide(const weft_solve_job *job, const weft_parallel_loop *decision) {
    const weft_solver *s = job->solver;
    deciding d = {record_on_device(s), s->launcher.sums.words, job->options.rtol,
                  job->options.atol};
    return weft_for_each(&s->ctx->stream, decision, weft_items(1), &d);
}

static weft_status queue_phase(const weft_solver *s, weft_phase phase) {
    return weft_queue_replays(s->plan.graphs[phase], 1, WEFT_OK);
}

static weft_status queue_iterations(void *argument) {
    return queue_phase(((const queueing *)argument)->job->solver, WEFT_ITERATING);
}

static bool lowers_target(const weft_solver *s) {
    return s->rows_differ && s->plan.method->residual_norms;
}

static weft_status queue_to_target(void *argument) {
    const queueing *q = argument;
    const weft_solver *s = q->job->solver;
    const weft_solver_plan *plan = &s->plan;
    WEFT_TRY(plan->krylov.persistent.blocks > 0
                 ? plan->method->iterate_persistently(&plan->krylov, &s->launcher, MAX_ITERATIONS)
                 : weft_repeat_while(s->ctx, q->r->streams[2], &s->launcher.device->stop,
                                     queue_iterations, argument));
    WEFT_TRY(decide(q->job, &pause));
    if (!lowers_target(s))
        return WEFT_OK;
    WEFT_TRY(weft_launch(&s->launcher, plan->method->residual_norms(&plan->krylov), 2));
    return decide(q->job, &aim_lower);
}

static weft_status queue_course(const weft_solve_job *job, const weft_resident *r) {
    const weft_solver *s = job->solver;
    queueing q = {job, r};
    if (job->options.has_guess)
        WEFT_TRY(weft_launch(&s->launcher, weft_copy_x(weft_solver_vec(s, s->start_x), 0), 0));
    WEFT_TRY(queue_phase(s, job->options.has_guess ? WEFT_MEASURING : WEFT_CLEARING));
    WEFT_TRY(decide(job, &aim));
    WEFT_TRY(queue_phase(s, WEFT_STARTING));
    WEFT_TRY(lowers_target(s)
                 ? weft_repeat_while(s->ctx, r->streams[1], &record_on_device(s)->course.has_ended,
                                     queue_to_target, &q)
                 : queue_to_target(&q));
    WEFT_TRY(queue_phase(s, WEFT_FINISHING));
    WEFT_TRY(queue_phase(s, WEFT_MEASURING));
    WEFT_TRY(decide(job, &measure_again));
    return queue_phase(s, WEFT_MEASURING);
}

/* The context's stream may be the legacy default one, which cannot be captured. */
static weft_status capture_course(const weft_solve_job *job, weft_resident *r) {
    weft_context *ctx = job->solver->ctx;
    const weft_device_ops *ops = ctx->device.ops;
    for (size_t i = 0; i < sizeof r->streams / sizeof *r->streams; i++)
        if (!r->streams[i])
            WEFT_TRY(ops->create_stream(true, &r->streams[i]));
    const weft_stream origin = {&ctx->device, .handle = r->streams[0]};
    WEFT_TRY(ops->begin_capture(&origin));
    void *callers = weft_switch_stream(ctx, origin.handle);
    weft_status queued = queue_course(job, r);
    weft_switch_stream(ctx, callers);
    WEFT_TRY(ops->end_capture(&origin, &r->capture));
    return queued;
}

static void drop_capture(const weft_context *ctx, weft_resident *r) {
    if (r->capture)
        ctx->device.ops->destroy_capture(r->capture);
    r->capture = NULL;
}

void weft_resident_free(const weft_context *ctx, weft_resident *r) {
    drop_capture(ctx, r);
    for (size_t i = 0; i < sizeof r->streams / sizeof *r->streams; i++)
        ctx->device.ops->destroy_stream(r->streams[i]);
}

/* Nothing but the decisions above may stand between its kernels. */
static bool needs_no_host(const weft_solve_job *job) {
    const weft_solver *s = job->solver;
    const weft_solver_plan *plan = &s->plan;
    return s->ctx->ranks == 1 && !s->ctx->trace && !job->options.monitor && !s->is_exact &&
           !weft_iterates_on_host(s) && s->updates == s->a.matrix->updates &&
           s->null_space.searched > WEFT_NOT_SEARCHED && s->null_space.right.count == 0 &&
           plan->krylov.cycle == 0 && !plan->graphs[WEFT_REFRESHING] &&
           !(lowers_target(s) && plan->method->resume);
}

/* It stops before a trial would be judged. Returns false if the last solve took longer than that.
 */
static bool prepare_state(weft_solve_job *job, const weft_resident *r) {
    weft_krylov_state *host = job->solver->launcher.host;
    weft_start_trial(job);
    job->last_iteration =
        weft_min(weft_min(job->options.max_iterations, MAX_ITERATIONS), weft_trial_left(job));
    weft_clear_run(job);
    host->measurement =
        (weft_measurement){{1, 1, 1, 1}, .multiple = 1, .row_scales = host->measurement.row_scales};
    return r->last_iterations < job->last_iteration;
}

static weft_status run_course(const weft_solve_job *job, const weft_resident *r) {
    const weft_solver *s = job->solver;
    const weft_stream *stream = &s->ctx->stream;
    WEFT_TRY(weft_upload_state(&s->launcher));
    weft_status status =
        r->capture ? stream->device->ops->launch_capture(stream, r->capture) : queue_course(job, r);
    return weft_replay_and_download(&s->launcher, NULL, 0, status);
}

static bool accept_course(weft_solve_job *job) {
    const weft_krylov_record *record = (const weft_krylov_record *)job->solver->launcher.host;
    const weft_course *c = &record->course;
    weft_solve_job ended = *job;
    weft_norms again_r, again_b;
    ended.b = c->b;
    ended.r = c->last_r;
    ended.start.r = c->first_r;
    ended.tolerance = c->tolerance;
    ended.ending = (weft_ending){WEFT_REASON_CONVERGED, WEFT_NO_ROW};
    if (!c->is_usual || !(weft_worst_residual(&ended) <= ended.tolerance) ||
        !read_norms(record->state.measurement.squares, &again_r) ||
        !read_norms(record->state.measurement.squares + 2, &again_b))
        return false;
    weft_judge_second_measurement(&ended, again_r, again_b);
    if (ended.is_false_convergence)
        return false;
    *job = ended;
    weft_learn_from_solve(job);
    return true;
}

static weft_status give_way(const weft_solve_job *job, weft_resident *r) {
    weft_solver *s = job->solver;
    r->pause = r->next_pause;
    r->next_pause = (int)weft_min(2 * r->next_pause + 1, MAX_PAUSE);
    s->launcher.host->iterations = 0;
    return job->options.has_guess ? weft_solver_copy(s, &s->launcher.host->x, s->start_x) : WEFT_OK;
}

weft_status weft_solve_resident(weft_solve_job *job, weft_resident *r, bool *is_done) {
    weft_solver *s = job->solver;
    *is_done = false;
    if (r->preparation != s->preparations || r->hosted < MIN_HOSTED || r->is_refused ||
        r->pause > 0 || !needs_no_host(job) || !prepare_state(job, r))
        return WEFT_OK;
    if (job->options.has_guess)
        WEFT_TRY(weft_solver_reserve(s, &s->start_x));
    r->is_refused =
        weft_is_gpu(&s->ctx->device) && !r->capture && capture_course(job, r) != WEFT_OK;
    if (r->is_refused)
        return WEFT_OK;
    WEFT_TRY(run_course(job, r));
    *is_done = accept_course(job);
    if (!*is_done)
        return give_way(job, r);
    r->next_pause = 0;
    r->solves++;
    return WEFT_OK;
}

void weft_resident_observe(weft_resident *r, const weft_solve_job *job) {
    const weft_solver *s = job->solver;
    if (r->preparation != s->preparations) {
        drop_capture(s->ctx, r);
        r->preparation = s->preparations;
        r->hosted = 0;
        r->is_refused = false;
    }
    r->last_iterations = s->launcher.host->iterations;
    bool is_usual = job->ending.reason == WEFT_REASON_CONVERGED && r->last_iterations > 0;
    r->hosted = is_usual ? (int)weft_min(r->hosted + 1, MIN_HOSTED) : 0;
    r->pause -= r->pause > 0;
}

#endif
