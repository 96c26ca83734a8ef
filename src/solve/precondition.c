/* weft_solver_precondition: a solver's preconditioner alone, for the caller's own iteration. */
#include "solve/layout.h"
#include "solve/plan.h"
#include "solve/report.h"
#include "solve/solve.h"

typedef struct application {
    const void *r; /* both are on the device */
    void *z;
} application;

static weft_status begin(weft_solver *s, application *a) {
    if (!s->is_preconditioner)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the solver is not from weft_solver_create_preconditioner");
    WEFT_TRY(weft_activate(s->ctx));
    if (s->ctx->device.ops->is_capturing(&s->ctx->stream))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "a preconditioner cannot be captured in a CUDA graph");
    WEFT_TRY(weft_solver_stage(s, "r", &a->r, true, &s->staged_b));
    return weft_solver_stage(s, "z", (const void **)&a->z, false, &s->staged_x);
}

/* Collective. */
static weft_status follow_values(weft_solver *s) {
    WEFT_TRY(weft_failure_raise(&s->failure));
    WEFT_TRY(weft_ordering_follow_values(&s->ordering));
    if (s->updates != s->a.matrix->updates)
        WEFT_TRY(weft_solver_prepare(s));
    weft_ending fault = s->plan.fault;
    if (fault.row == WEFT_NO_ROW)
        return WEFT_OK;
    if (!weft_ordering_is_given(&s->ordering))
        WEFT_TRY(weft_ordering_find_given_row(&s->ordering, &fault.row));
    weft_explain_row(s, fault);
    return WEFT_ERR_ARGUMENT;
}

/* Collective. */
static weft_status copy(const weft_solver *s, void *to, const void *from) {
    const weft_stream *stream = &s->ctx->stream;
    return weft_agree(s->ctx, stream->device->ops->copy(stream, to, from, weft_given_bytes(s)));
}

/* Collective. */
static weft_status apply(weft_solver *s, application a) {
    WEFT_TRY(follow_values(s));
    const weft_vec *work = s->plan.krylov.work;
    const void *result = work[weft_is_identity(&s->plan.precond) ? 0 : 1].data;
    bool is_given = weft_ordering_is_given(&s->ordering);
    WEFT_TRY(is_given ? copy(s, work[0].data, a.r)
                      : weft_ordering_bring(&s->ordering, a.r, work[0].data));
    WEFT_TRY(weft_replay_whole(&s->launcher, s->plan.graphs[WEFT_PRECONDITIONING], 1));
    return is_given ? copy(s, a.z, result) : weft_ordering_take_back(&s->ordering, result, a.z);
}

weft_status weft_solver_precondition(weft_solver *solver, const void *r, void *z) {
    WEFT_TRY(weft_solver_require_idle(solver));
    weft_context *ctx = solver->ctx;
    application a = {r, z};
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_PRECONDITION, solver->id));
    WEFT_TRY(weft_agree(ctx, begin(solver, &a)));
    solver->is_running = true;
    weft_status status = apply(solver, a);
    solver->is_running = false;
    WEFT_TRY(status);
    return weft_agree(ctx, a.z == z
                               ? weft_context_wait(ctx)
                               : weft_device_copy(&ctx->stream, z, a.z, weft_given_bytes(solver)));
}
