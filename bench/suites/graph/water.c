/* Steps of examples/shallow_water.c, with the ranks along the first dimension. The solve's work
 * depends on the state, so each call makes the same steps from the same start. */
#include "peers/water.h"
#include "../../../examples/shallow_water_basin.h"
#include "cases.h"
#include "common.h"

enum {
    SPIN_UP = 40, /* steps before that start */
    STEPS = 20
};

enum {
    HEIGHT,
    DEPTH,
    VELOCITY,
    PREDICTED,
    FLUX,
    RHS,
    UNKNOWNS,
    START_HEIGHT,
    START_VELOCITY,
    ARRAYS
};

typedef struct trial trial;

typedef struct kernel {
    const trial *trial;
    stage what;
} kernel;

struct trial {
    job *job;
    basin basin;
    weft_view views[ARRAYS], height, velocity; /* the last two without their ghosts */
    double *host[VELOCITY + 1];
    kernel kernels[CORRECT + 1];
    cells cells;
    weft_matrix *matrix;
    weft_solver *solver;
    weft_graph *graph, *restart;
    int solve;
    water_problem problem;
    contender peer;
};

static int update(const weft_call *call) {
    const kernel *k = call->user;
    cells part = part_of(k->trial->cells, call->offset, call->extent);
    return k->trial->problem.stream ? update_on_gpu(part, k->what, call->stream)
                                    : update_on_cpu(part, k->what, call->threads);
}

static void add_stage(trial *t, stage what, const weft_view *reads, const int *reach, int count,
                      int written) {
    t->kernels[what] = (kernel){t, what};
    weft_node node = {sizeof node,    stage_names[what],  update, &t->kernels[what],
                      reads,          &t->views[written], count,  what == PREDICT ? 2 : 1,
                      WEFT_CAPTURABLE};
    weft_graph_add_box_kernel(t->graph, &node, reach, NULL, NULL, NULL);
}

/* The build reports any failure of recording. */
static void record(trial *t) {
    const basin *b = &t->basin;
    const weft_view *v = t->views;
    double *speed = NULL, *dt = NULL;
    weft_solve_options from_last = WEFT_SOLVE_OPTIONS_INIT;
    weft_halo halo = {sizeof halo, 2, {b->ranks[0], 1}, {1, 1}, 0, {1, 1}};
    from_last.has_guess = 1;
    weft_graph_add_scalar(t->graph, 0, &speed);
    weft_graph_add_scalar(t->graph, 0, &dt);
    t->cells.dt = dt;
    weft_graph_add_fields(t->graph, &halo, v, RHS);
    weft_graph_add_norm(t->graph, NULL, &t->velocity, WEFT_NORM_MAX, speed, NULL);
    weft_graph_add_assignment(t->graph, NULL,
                              &(weft_factor){sizeof(weft_factor), CFL * b->dx, NULL, speed}, 0,
                              2 * b->tau, dt, NULL);
    add_stage(t, PREDICT, (weft_view[]){v[VELOCITY], v[HEIGHT], v[DEPTH], WEFT_SCALAR_VIEW(dt)},
              (int[]){1, 1, 1, 0}, 4, PREDICTED);
    add_stage(t, ACCUMULATE, (weft_view[]){v[FLUX], v[HEIGHT]}, (int[]){1, 0}, 2, RHS);
    weft_graph_add_solve(t->graph, NULL, t->solver, &v[RHS], &t->height, &from_last, &t->solve);
    add_stage(t, CORRECT, (weft_view[]){v[HEIGHT], v[PREDICTED]}, (int[]){1, 0}, 2, VELOCITY);

    weft_graph_add_copy(t->restart, NULL, &v[START_HEIGHT], &v[HEIGHT], NULL);
    weft_graph_add_copy(t->restart, NULL, &v[START_VELOCITY], &v[VELOCITY], NULL);
    weft_graph_add_copy(t->restart, NULL, &t->height, &v[UNKNOWNS], NULL);
}

static size_t bytes_of(const weft_view *v) {
    return (size_t)(v->extent[0] * v->stride[0]) * sizeof(double);
}

static bool make_array(trial *t, int which) {
    const int64_t *own = t->basin.own;
    int64_t ghosts = which == RHS || which == UNKNOWNS ? 0 : 2;
    bool has_pairs = (which >= VELOCITY && which <= FLUX) || which == START_VELOCITY;
    weft_view *v = &t->views[which];
    *v = (weft_view)WEFT_VIEW_INIT;
    weft_view_dense(t, WEFT_F64, WEFT_ORDER_C, 2 + has_pairs,
                    (int64_t[]){own[0] + ghosts, own[1] + ghosts, 2}, v);
    v->array = NULL;
    if (which <= VELOCITY)
        t->host[which] = malloc(bytes_of(v));
    return job_require(t->job, which > VELOCITY || t->host[which], "out of memory") &&
           job_check(t->job, weft_malloc(t->job->ctx, bytes_of(v), &v->array));
}

static bool copy(const trial *t, void *to, const void *from, int like) {
    return job_check(t->job, weft_copy(t->job->ctx, to, from, bytes_of(&t->views[like])));
}

static bool make_arrays(trial *t) {
    const basin *b = &t->basin;
    const weft_view *v = t->views;
    for (int which = 0; which < ARRAYS; which++)
        if (!make_array(t, which))
            return false;
    t->height = t->velocity = (weft_view)WEFT_VIEW_INIT;
    weft_view_part(&v[HEIGHT], (int64_t[]){1, 1}, b->own, &t->height);
    weft_view_part(&v[VELOCITY], (int64_t[]){1, 1, 0}, (int64_t[]){b->own[0], b->own[1], 2},
                   &t->velocity);
    t->cells = (cells){v[HEIGHT].array,
                       v[DEPTH].array,
                       v[RHS].array,
                       v[VELOCITY].array,
                       v[PREDICTED].array,
                       v[FLUX].array,
                       NULL,
                       b->dx,
                       b->tau,
                       b->own[1],
                       {0, 0},
                       {b->own[0], b->own[1]}};
    set_start(b, t->host[HEIGHT], t->host[DEPTH], t->host[VELOCITY]);
    bool ok = true;
    for (int which = 0; ok && which <= VELOCITY; which++)
        ok = copy(t, v[which].array, t->host[which], which);
    return ok;
}

static bool make_solver(trial *t) {
    job *j = t->job;
    weft_csr rows = helmholtz_rows(&t->basin, t->host[DEPTH]);
    bool ok = job_check(j, weft_matrix_from_csr(j->ctx, &rows, NULL, &t->matrix)) &&
              job_check(j, weft_solver_create(t->matrix, NULL, &t->solver));
    free_rows(rows);
    return ok;
}

static bool run_graph(void *state) {
    const trial *t = state;
    return weft_graph_run(t->restart, 1) == WEFT_OK && weft_graph_run(t->graph, STEPS) == WEFT_OK;
}

static bool run_peer(void *state) {
    const trial *t = state;
    bool ok = weft_graph_run(t->restart, 1) == WEFT_OK;
    for (int step = 0; ok && step < STEPS; step++)
        ok = t->peer.run(t->peer.state);
    return ok;
}

static bool make_peer(const bench *b, trial *t) {
    const job *j = t->job;
    t->problem = (water_problem){
        t->cells, t->views[UNKNOWNS].array, t->solver, WEFT_SOLVE_RESULT_INIT, CFL, j->rank,
        j->ranks, j->info.threads,          b->stream};
#ifdef WEFT_WITH_CUDA
    if (b->stream)
        return make_cuda_water_contender(&t->problem, &t->peer);
#endif
    return make_cpu_water_contender(&t->problem, &t->peer);
}

static bool find_energy(trial *t, const contender *c, double *energy) {
    double totals[2];
    if (!job_require(t->job, c->run(c->state), "%s failed: %s", c->name, weft_last_error()) ||
        !copy(t, t->host[HEIGHT], t->views[HEIGHT].array, HEIGHT) ||
        !copy(t, t->host[VELOCITY], t->views[VELOCITY].array, VELOCITY))
        return false;
    measure(&t->basin, t->host[HEIGHT], t->host[DEPTH], t->host[VELOCITY], totals);
    *energy = totals[1];
    return true;
}

static bool race(const bench *b, trial *t, result *r) {
    job *j = t->job;
    const weft_view *v = t->views;
    contender contenders[] = {{"weft", run_graph, NULL, t}, {"hand-overlap", run_peer, NULL, t}};
    weft_solve_result last = WEFT_SOLVE_RESULT_INIT;
    double ours, theirs;
    if (!job_check(j, weft_graph_run(t->graph, SPIN_UP)) ||
        !copy(t, v[START_HEIGHT].array, v[HEIGHT].array, HEIGHT) ||
        !copy(t, v[START_VELOCITY].array, v[VELOCITY].array, VELOCITY) ||
        !find_energy(t, &contenders[0], &ours) || !find_energy(t, &contenders[1], &theirs) ||
        !job_require(j, fabs(ours / theirs - 1) < 1e-9, "the energies %.12g and %.12g differ", ours,
                     theirs) ||
        !bench_race_calls(b, contenders, 2, r) ||
        !job_check(j, weft_graph_get_solve_result(t->graph, t->solve, &last)))
        return false;
    for (int i = 0; i < r->count; i++)
        r->times[i].us /= STEPS;
    result_set_iterations(r, "weft", last.iterations);
    result_set_iterations(r, "hand-overlap", t->problem.result.iterations);
    describe_graph(t->graph, r);
    return true;
}

bool measure_water(const bench *b, int n, result *r) {
    job *j = b->job;
    trial t = {j, .basin = make_basin((int64_t)n * j->ranks, n, (int[]){j->ranks, 1}, j->rank)};
    bool ok = make_arrays(&t) && make_solver(&t) &&
              job_require(j, make_peer(b, &t), "the peer cannot be set up") &&
              job_check(j, weft_graph_create(j->ctx, &t.graph)) &&
              job_check(j, weft_graph_create(j->ctx, &t.restart));
    if (ok)
        record(&t);
    ok = ok && job_check(j, weft_graph_build(t.restart, NULL)) && build_graph(j, t.graph, r) &&
         race(b, &t, r);
    destroy_contenders(&t.peer, 1);
    weft_graph_destroy(&t.graph);
    weft_graph_destroy(&t.restart);
    weft_solver_destroy(&t.solver);
    weft_matrix_destroy(&t.matrix);
    for (int which = 0; which < ARRAYS; which++)
        weft_free(j->ctx, t.views[which].array);
    for (int which = 0; which <= VELOCITY; which++)
        free(t.host[which]);
    return ok;
}
