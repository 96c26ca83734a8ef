/* From a choice to its vectors and graphs. New values keep those, unless they change the choice. */
#include "solve/plan.h"

#include "core/memory.h"
#include "core/text.h"
#include "solve/choose.h"
#include "solve/kernels/norms.h"
#include "solve/krylov/table.h"
#include "solve/precond/table.h"
#include "solve/scaling.h"
#include "solve/singular/search.h"

enum {
    /* Launching a CUDA graph takes the host about as long as a small iteration takes the GPU. */
    UNROLLED = 8,
    MAX_UNROLLED_ENTRIES = 1 << 24,
    USUAL_BLOCK_SIZE = 4,
    USUAL_RESTART = 30
};

static int cycle_of(const weft_solver *s) {
    const weft_solver_plan *plan = &s->plan;
    int usual = plan->precond.ops->cycle > 0 ? plan->precond.ops->cycle : USUAL_RESTART;
    int wanted = s->options.restart == WEFT_AUTO ? usual : s->options.restart;
    return plan->method->bases > 0 ? (int)weft_max(1, weft_min(wanted, s->a.total / s->a.parts))
                                   : 0;
}

static weft_status set_up_method(weft_solver *s) {
    weft_solver_plan *plan = &s->plan;
    weft_krylov *k = &plan->krylov;
    *k = (weft_krylov){&s->a, &plan->precond, .cycle = cycle_of(s)};
    for (int i = 0; i < plan->method->vectors; i++)
        WEFT_TRY(weft_arena_vectors(&plan->arena, s->a.shape, 1, &k->work[i]));
    if (k->cycle > 0)
        WEFT_TRY(weft_arena_vectors(&plan->arena, s->a.shape, k->cycle, &k->basis));
    if (plan->method->bases > 1)
        WEFT_TRY(weft_arena_vectors(&plan->arena, s->a.shape, k->cycle, &k->preconditioned));
    if (plan->method->setup)
        WEFT_TRY(plan->method->setup(k, &plan->arena));
    return weft_launcher_hold_buffers(&s->launcher, &plan->arena, s->a.parts * k->cycle + 1,
                                      s->a.matrix ? weft_matrix_dot_parts(s->a.matrix) : -1);
}

static weft_status set_up(weft_solver *s) {
    weft_preconditioner *m = &s->plan.precond;
    WEFT_TRY(set_up_method(s));
    m->in.scratch[0] = s->plan.krylov.work[0];
    m->in.scratch[1] = s->plan.krylov.work[1];
    m->in.is_in_given_order = weft_needs_given_order(m);
    if (m->in.is_in_given_order)
        WEFT_TRY(weft_arena_vectors(&s->plan.arena, s->a.shape, 1, &m->in.spare));
    if (m->ops->bytes > 0)
        WEFT_TRY(WEFT_ALLOCATED(m->self = weft_zeroed_array(1, m->ops->bytes)));
    return m->ops->setup ? m->ops->setup(m->self, &m->in) : WEFT_OK;
}

static void record_measuring(const void *self, const weft_recorder *r) {
    const weft_krylov *k = self;
    weft_record_fused(r, "copying x", weft_copy_x(k->work[1], k->a->first));
    weft_record_product(r, k->a, k->work[1], k->work[2]);
    weft_record_sums(r, "residual", weft_subtract_from_b(k->work[0], k->work[2]), WEFT_GROUP);
}

static void record_clearing(const void *self, const weft_recorder *r) {
    const weft_krylov *k = self;
    weft_record_fused(r, "clearing x", weft_clear_x(k->work[1], k->work[2]));
    weft_record_sums(r, "residual", weft_subtract_from_b(k->work[0], k->work[2]), WEFT_GROUP);
}

static void record_preconditioning(const void *self, const weft_recorder *r) {
    const weft_solver_plan *plan = self;
    const weft_vec *work = plan->krylov.work;
    if (plan->lifting.has_rows)
        weft_record_lifted(r, &plan->lifting, &plan->precond, work[0], work[1]);
    else
        weft_record_precond(r, &plan->precond, work[0], work[1]);
}

static int iterations_to_unroll(const weft_solver *s) {
    bool is_small = !weft_calls_back(s) && s->a.matrix->info.entries <= MAX_UNROLLED_ENTRIES &&
                    !s->plan.precond.ops->has_many_kernels;
    return is_small && weft_is_gpu(&s->ctx->device) && s->ctx->ranks == 1 ? UNROLLED : 1;
}

static weft_status record(weft_solver *s) {
    weft_solver_plan *plan = &s->plan;
    const weft_method_ops *method = plan->method;
    weft_recording_fn *const phases[WEFT_PHASES] = {record_measuring, record_clearing,
                                                    method->start,    method->iterate,
                                                    method->refresh,  method->finish};
    plan->unrolled = iterations_to_unroll(s);
    for (int phase = 0; phase < WEFT_PHASES; phase++)
        if (!plan->graphs[phase] && phases[phase])
            WEFT_TRY(weft_record_graph(&s->launcher, phases[phase], &plan->krylov,
                                       phase == WEFT_ITERATING ? plan->unrolled : 1,
                                       &plan->graphs[phase]));
    if (!s->is_preconditioner || plan->graphs[WEFT_PRECONDITIONING])
        return WEFT_OK;
    if (plan->choice.precond == WEFT_PRECOND_AMG)
        WEFT_TRY(weft_lifting_update(&plan->lifting, &plan->precond.in));
    return weft_record_graph(&s->launcher, record_preconditioning, plan, 1,
                             &plan->graphs[WEFT_PRECONDITIONING]);
}

/* Collective. The system would grant a basis that does not fit, and kill the job once it grows. */
static weft_status require_room(const weft_solver *s) {
    const weft_solver_plan *plan = &s->plan;
    double vectors =
        plan->method->vectors + plan->method->bases * cycle_of(s) + plan->precond_vectors;
    double bytes = weft_is_gpu(&s->ctx->device) ? 0 : vectors * (double)weft_vector_bytes(s);
    return weft_require_memory(s->ctx, bytes, "the solver's vectors");
}

/* Collective. The preconditioner of a choice, not yet set up. */
static weft_status draft_precond(weft_solver *s, weft_solver_choice choice,
                                 const weft_row_statistics *rows, const weft_device_csr *csr,
                                 weft_preconditioner *m) {
    *m = (weft_preconditioner){
        weft_precond_ops_of(choice.precond),
        .in = {&s->a, &s->options, &s->values, rows, csr,
               .is_definite = weft_method_ops_of(choice.method)->needs_symmetric,
               .is_linear = s->is_preconditioner || weft_method_ops_of(choice.method)->needs_linear,
               .is_automatic = s->options.precond == WEFT_PRECOND_AUTO, .launcher = &s->launcher,
               .arena = &s->plan.arena, .hints = &s->hints, .flops = &s->direct_flops,
               .most_flops = choice.most_flops}};
    if (!m->ops->has_blocks)
        return WEFT_OK;
    int size = s->options.block_size;
    if (size == WEFT_AUTO)
        WEFT_TRY(weft_find_block_size(&s->a, rows, &size));
    m->in.block_size = size > 0 ? size : USUAL_BLOCK_SIZE;
    return WEFT_OK;
}

static weft_status make_plan(weft_solver *s, weft_solver_choice choice,
                             const weft_row_statistics *rows, const weft_device_csr *csr) {
    weft_solver_plan *plan = &s->plan;
    weft_preconditioner m;
    WEFT_TRY(draft_precond(s, choice, rows, csr, &m));
    int vectors = m.ops->count_vectors ? m.ops->count_vectors(&m.in) : 0;
    plan->precond.in.rows = rows;
    plan->precond.in.csr = csr;
    plan->precond.in.most_flops = choice.most_flops;
    if (plan->is_whole && plan->choice.method == choice.method &&
        plan->choice.precond == choice.precond && plan->precond_vectors == vectors) {
        plan->choice = choice;
        return WEFT_OK;
    }
    weft_solver_unplan(s);
    *plan = (weft_solver_plan){choice, weft_method_ops_of(choice.method), .precond = m,
                               .precond_vectors = vectors,
                               .arena = {&s->ctx->stream, .meets_mpi = s->ctx->ranks > 1}};
    WEFT_TRY(require_room(s));
    WEFT_TRY(weft_agree(s->ctx, set_up(s)));
    plan->is_whole = true;
    return WEFT_OK;
}

/* A positive definite matrix has a positive diagonal, so some faults need no iteration to show. */
static weft_ending fault_of_values(const weft_solver *s) {
    const weft_value_statistics *values = &s->values;
    bool needs_definite = s->plan.method->needs_definite;
    if (values->not_finite_row != WEFT_NO_ROW)
        return (weft_ending){WEFT_REASON_NAN, values->not_finite_row};
    if (needs_definite && s->plan.precond.ops->needs_diagonal && values->zero_row != WEFT_NO_ROW)
        return (weft_ending){WEFT_REASON_ZERO_DIAGONAL, values->zero_row};
    return (weft_ending){WEFT_REASON_INDEFINITE,
                         needs_definite ? values->negative_row : WEFT_NO_ROW};
}

static weft_status update_precond(weft_solver *s) {
    weft_solver_plan *plan = &s->plan;
    const weft_preconditioner *m = &plan->precond;
    plan->fault = fault_of_values(s);
    if (plan->fault.row != WEFT_NO_ROW || !m->ops->update)
        return WEFT_OK;
    plan->fault.reason = WEFT_REASON_ZERO_DIAGONAL;
    for (int phase = WEFT_STARTING; m->ops->moves_with_values && phase < WEFT_PHASES; phase++)
        weft_graph_destroy(&plan->graphs[phase]);
    return m->ops->update(m->self, &m->in, &plan->fault.row);
}

/* What lives only while a solver is prepared. */
typedef struct preparation {
    weft_workspace work;
    weft_device_csr csr;
    weft_row_statistics rows;
} preparation;

static bool may_persist(const weft_solver *s) {
    const weft_preconditioner *m = &s->plan.precond;
    return s->plan.method->iterate_persistently && weft_is_gpu(&s->ctx->device) &&
           s->ctx->ranks == 1 && s->a.matrix && !s->is_exact &&
           (weft_is_identity(m) || weft_diagonal_of(m));
}

static weft_status prepare_choice(weft_solver *s, const weft_row_statistics *rows,
                                  const weft_device_csr *csr) {
    WEFT_TRY(make_plan(s, s->choices[s->chosen], rows, csr));
    WEFT_TRY(weft_scale_rows(s, rows));
    WEFT_TRY(update_precond(s));
    if (may_persist(s))
        WEFT_TRY(weft_persistent_plan(csr, &s->plan.arena, &s->plan.krylov.persistent));
    return record(s);
}

/* A preconditioner that cannot be built, does not fit or lacks its library is no reason to give up
 * on a solve. */
static bool may_fall_back(const weft_solver *s, weft_status status) {
    const weft_precond_ops *ops = weft_precond_ops_of(s->choices[s->chosen].precond);
    return (status == WEFT_ERR_MEMORY || status == WEFT_ERR_LIMIT || status == WEFT_ERR_FILE) &&
           s->options.precond == WEFT_PRECOND_AUTO && ops->may_decline;
}

static weft_status prepare(weft_solver *s, int choice, preparation *p) {
    const weft_device_csr *csr = s->a.matrix ? &p->csr : NULL;
    int before = choice == WEFT_NO_CHOICE ? WEFT_NO_CHOICE : s->chosen;
    if (csr)
        WEFT_TRY(weft_agree(s->ctx, weft_matrix_to_csr(s->a.matrix, &p->work, &p->csr)));
    WEFT_TRY(weft_gather_value_statistics(&p->work, &s->a, csr, &s->values, &p->rows));
    if (!s->a.matrix)
        s->values.is_symmetric = s->op.is_symmetric;
    if (choice == WEFT_NO_CHOICE)
        weft_solver_choose(s);
    else
        s->chosen = choice;
    weft_status status = prepare_choice(s, &p->rows, csr);
    for (bool is_last = false; !is_last && may_fall_back(s, status);) {
        weft_append(s->why, sizeof s->why, "; %s was dropped, since %s",
                    weft_precond_name(s->choices[s->chosen].precond), weft_last_error());
        int next = weft_drop_present_choice(s);
        is_last = next == WEFT_NO_CHOICE;
        if (is_last && before == WEFT_NO_CHOICE)
            break;
        s->chosen = is_last ? before : next;
        status = prepare_choice(s, &p->rows, csr);
    }
    WEFT_TRY(status);
    /* The caller may solve on another stream. */
    return weft_agree(s->ctx, weft_context_wait(s->ctx));
}

weft_status weft_solver_prepare_choice(weft_solver *s, int choice) {
    preparation p = {.work.stream = &s->ctx->stream};
    bool was_running = s->is_running;
    s->preparations++;
    s->is_running = true; /* a preconditioner's update may call the operator */
    weft_status status = prepare(s, choice, &p);
    s->is_running = was_running;
    s->plan.precond.in.rows = NULL;
    s->plan.precond.in.csr = NULL;
    weft_workspace_close(&p.work);
    s->plan.is_whole &= status == WEFT_OK;
    s->updates = status != WEFT_OK ? -1 : s->a.matrix ? s->a.matrix->updates : 0;
    return status;
}

weft_status weft_solver_prepare(weft_solver *s) {
    weft_forget_null_space(&s->null_space);
    return weft_solver_prepare_choice(s, WEFT_NO_CHOICE);
}

void weft_solver_release_vectors(weft_solver *s) {
    void **vectors[] = {&s->start_x,     &s->best_x,    &s->correction,
                        &s->projected_b, &s->ordered_b, &s->ordered_x};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++) {
        s->ctx->device.ops->release(*vectors[i]);
        *vectors[i] = NULL;
    }
    weft_forget_null_space(&s->null_space);
}

void weft_solver_unplan(weft_solver *s) {
    weft_solver_plan *plan = &s->plan;
    weft_context_wait(s->ctx); /* if the device has failed, there is nothing to wait for */
    for (int phase = 0; phase < WEFT_PHASES; phase++)
        weft_graph_destroy(&plan->graphs[phase]);
    if (plan->precond.self && plan->precond.ops->destroy)
        plan->precond.ops->destroy(plan->precond.self);
    free(plan->precond.self);
    weft_arena_release(&plan->arena);
    *plan = (weft_solver_plan){0};
}
