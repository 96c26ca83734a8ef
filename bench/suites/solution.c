/* Suite solution: from a CSR in the device's memory to a true residual of 1e-8, with default
 * options. The clock covers planning, set-up and solve. */
#include "cases/nodes.h"
#include "cases/seeded.h"
#include "modules.h"
#include "spmv_cases.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RTOL 1e-8
#define MAX_SECONDS 2.0 /* no round after the first two begins once a solver has used this up */

enum {
    ROUNDS = 6, /* of which the first stands apart */
    MAX_RECIPES = 24
};

typedef struct problem {
    product product; /* y is b */
    weft_csr on_device;
    nodes nodes;
    weft_solver_options options;
    bool is_for_scaling;
} problem;

/* The rounds of one solver. */
typedef struct record {
    int count;
    double spent;
    solution_sample samples[ROUNDS];
} record;

static void list_cases(job *j, case_list *list) {
    static const char *const on_gpu[] = {
        "grid7:256", "grid7:256/constant", "grid7:100",       "grid27:160",           "grid5:4000",
        "block3:80", "mesh:aniso-4m",      "mesh:poisson-1m", "mesh:elasticity-750k", NULL};
    static const char *const on_cpu[] = {"grid7:100", "grid5:1000", "mesh:poisson-250k-shuffled",
                                         "mesh:elasticity-200k-shuffled", NULL};
    add_cases(list, j->info.device == WEFT_DEVICE_CUDA ? on_gpu : on_cpu);
}

/* There is no plan to ask, since the first one is to be timed. */
static void locate_rows(const job *j, product *p) {
    weft_matrix_info *split = &p->info;
    for (int rank = 0; rank < j->ranks; rank++) {
        int64_t rows = p->csr.rows;
        job_broadcast(j, &rows, sizeof rows, rank);
        split->first_row += rank < j->rank ? rows : 0;
        split->rows += rows;
    }
    split->cols = p->csr.cols;
    split->first_col = split->first_row;
    split->local_rows = split->local_cols = p->csr.rows;
}

static bool fill_b(job *j, const product *p) {
    double *b = p->host_y;
    for (int64_t row = 0; row < p->csr.rows; row++)
        b[row] = seeded_real(0, p->info.first_row + row, 0);
    return product_copy(j, p, p->y, b, p->csr.rows);
}

/* On a GPU Weft gets no coordinates, as the recorded peers got none. */
static bool prepare(const bench *b, const spmv_case *c, problem *s) {
    job *j = b->job;
    product *p = &s->product;
    bool has_nodes = !b->stream && strncmp(c->source, "mesh:", strlen("mesh:")) == 0;
    if (!load_product(j, c, p) || (has_nodes && !nodes_read(j, p, c->source, &s->nodes)))
        return false;
    locate_rows(j, p);
    return job_require(j, p->csr.value_type == WEFT_F64 && p->info.rows == p->info.cols,
                       "%s: this suite takes square, real matrices in f64", c->source) &&
           (!has_nodes || nodes_share(j, p, &s->nodes, &s->options)) &&
           product_make_vectors(j, p) && fill_b(j, p) && upload_csr(j, p, &s->on_device);
}

static bool poison_x(job *j, const product *p) {
    memset(p->host_x, 0xff, product_bytes(p, p->csr.rows));
    return product_copy(j, p, p->x, p->host_x, p->csr.rows);
}

static bool check_x(job *j, const product *p, const char *who) {
    double residual;
    return product_residual(j, p, &residual) &&
           job_require(j, residual <= 1.01 * RTOL, "%s: %s left a residual of %g", p->source, who,
                       residual);
}

static bool describe(job *j, weft_matrix *matrix, weft_solver *solver, result *r) {
    weft_matrix_info plan = WEFT_MATRIX_INFO_INIT;
    weft_solver_info info = WEFT_SOLVER_INFO_INIT;
    if (!job_check(j, weft_matrix_get_info(matrix, &plan)) ||
        !job_check(j, weft_solver_get_info(solver, &info)))
        return false;
    r->size = plan.entries;
    r->plan_bytes = (int64_t)job_sum(j, plan.held_bytes + info.held_bytes);
    r->fits_in_cache = job_sum(j, plan.streamed_bytes + info.held_bytes) < j->info.cache_bytes;
    snprintf(r->layout, sizeof r->layout, "%s; %s", info.description, plan.description);
    return true;
}

/* A solve renews the preconditioner first, and with this tolerance it then ends at once. The second
 * solve shows what that end costs. */
static weft_status time_renewal(const problem *s, weft_context *ctx, weft_matrix *matrix,
                                weft_solver *solver, double *seconds) {
    weft_solve_options lax = WEFT_SOLVE_OPTIONS_INIT;
    lax.atol = DBL_MAX;
    lax.has_guess = 1;
    weft_status status = weft_matrix_set_values(matrix, s->on_device.values);
    if (status == WEFT_OK)
        status = weft_context_wait(ctx);
    *seconds = 0;
    for (int sign = 1; status == WEFT_OK && sign >= -1; sign -= 2) {
        double start = seconds_now();
        status = weft_solve(solver, s->product.y, s->product.x, &lax, NULL);
        *seconds += sign * (seconds_now() - start);
    }
    return status;
}

static bool time_weft(const bench *b, const problem *s, solution_sample *sample, result *r) {
    job *j = b->job;
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    weft_solve_result ended = WEFT_SOLVE_RESULT_INIT;
    weft_matrix *matrix = NULL;
    weft_solver *solver = NULL;
    options.format = b->format;
    job_most(j, 0); /* starts the ranks together */
    double start = seconds_now();
    weft_status status = weft_matrix_from_csr(j->ctx, &s->on_device, &options, &matrix);
    double planned = seconds_now();
    if (status == WEFT_OK)
        status = weft_solver_create(matrix, &s->options, &solver);
    double created = seconds_now();
    if (status == WEFT_OK)
        status = weft_solve(solver, s->product.y, s->product.x, NULL, &ended);
    *sample = (solution_sample){"weft", seconds_now() - start, planned - start, created - planned,
                                .iterations = ended.iterations};
    if (status == WEFT_OK)
        status = time_renewal(s, j->ctx, matrix, solver, &sample->renewal_seconds);
    bool ok = job_check(j, status) && describe(j, matrix, solver, r);
    weft_solver_destroy(&solver);
    weft_matrix_destroy(&matrix);
    return ok;
}

/* The second round is checked too, since it is the first to find memory that was used before. */
static bool keep(job *j, const product *p, solution_sample sample, record *who) {
    sample.seconds = job_most(j, sample.seconds);
    who->samples[who->count++] = sample;
    who->spent += who->count > 1 ? sample.seconds : 0;
    return who->count > 2 || check_x(j, p, sample.name);
}

static bool run_weft(const bench *b, const problem *s, record *own, result *r) {
    solution_sample sample;
    return own->spent > MAX_SECONDS ||
           ((own->count > 1 || poison_x(b->job, &s->product)) && time_weft(b, s, &sample, r) &&
            keep(b->job, &s->product, sample, own));
}

/* Settings that were far behind the best in the first round do not run again. */
static bool sits_out(const record *peers, int recipe) {
    const record *own = &peers[recipe];
    bool is_behind = own->count == 0;
    for (const record *other = peers; other < peers + MAX_RECIPES; other++)
        is_behind |= other->count > 0 && 2 * other->samples[0].seconds < own->samples[0].seconds;
    return is_behind || own->spent > MAX_SECONDS;
}

/* Settings that fail are left out, after a message. */
static bool run_peers(const bench *b, const problem *s, int round, record *peers) {
    static module petsc = {.name = "petsc-solution"};
    job *j = b->job;
    const product *p = &s->product;
    solution_peer_fn *run = NULL;
    if (!b->stream && j->uses_mpi &&
        job_most(j, p->csr.start_type != WEFT_I32 || p->csr.index_type != WEFT_I32) == 0)
        find_entry(j, &petsc, "time_solution", &run);
    solution_problem posed = {{p->csr, p->info, p->x, p->y, .threads = 1},
                              RTOL,
                              s->nodes.coordinates,
                              s->options.dimensions,
                              s->nodes.unknowns,
                              s->is_for_scaling};
    for (int recipe = 0; run && recipe < MAX_RECIPES; recipe++) {
        solution_sample sample = {0};
        if (round > 0 && sits_out(peers, recipe))
            continue;
        if (!poison_x(j, p))
            return false;
        bool ran = run(&posed, recipe, &sample);
        if (sample.name && !(job_require(j, ran, "%s: %s failed", p->source, sample.name) &&
                             keep(j, p, sample, &peers[recipe])))
            peers[recipe].count = 0;
    }
    return true;
}

static int compare_samples(const void *a, const void *b) {
    double x = ((const solution_sample *)a)->seconds, y = ((const solution_sample *)b)->seconds;
    return (x > y) - (x < y);
}

/* Of the rounds after the first, if there are any. */
static solution_sample median(record *who) {
    solution_sample *later = who->samples + (who->count > 1);
    int count = who->count - (who->count > 1);
    qsort(later, (size_t)count, sizeof *later, compare_samples);
    return later[count / 2];
}

/* A run on ranks is merged with one on threads, so its parts have names of their own. */
static void report_weft(const job *j, record *own, result *r) {
    const char *name = j->uses_mpi ? "weft-ranks" : "weft";
    solution_sample s = median(own);
    result_add(r, "weft", "", 1e6 * s.seconds);
    result_add(r, name, "", 1e6 * s.seconds);
    result_add(r, name, "-first", 1e6 * own->samples[0].seconds);
    result_add(r, name, "-plan", 1e6 * s.plan_seconds);
    result_add(r, name, "-setup", 1e6 * s.setup_seconds);
    result_add(r, name, "-solve", 1e6 * (s.seconds - s.plan_seconds - s.setup_seconds));
    result_add(r, name, "-renewal", 1e6 * s.renewal_seconds);
    result_set_iterations(r, name, s.iterations);
    r->plan_seconds = s.plan_seconds;
}

/* A name keeps the time of its best settings. */
static void report_peer(record *peer, result *r) {
    solution_sample s = median(peer);
    double best = result_time(r, s.name);
    if (best == 0 || 1e6 * s.seconds < best)
        result_set_iterations(r, s.name, s.iterations);
    result_add(r, s.name, "", 1e6 * s.seconds);
}

static bool race(const bench *b, const problem *s, result *r) {
    record own = {0}, peers[MAX_RECIPES] = {{0}};
    for (int round = 0; round < (s->is_for_scaling ? 2 : ROUNDS); round++)
        if (!run_weft(b, s, &own, r) || !run_peers(b, s, round, peers))
            return false;
    report_weft(b->job, &own, r);
    for (record *peer = peers; peer < peers + MAX_RECIPES; peer++)
        if (peer->count > 0)
            report_peer(peer, r);
    return true;
}

static bool measure(bench *b, const char *name, result *r) {
    problem s = {.options = WEFT_SOLVER_OPTIONS_INIT,
                 .is_for_scaling = strncmp(name, "scaling:", strlen("scaling:")) == 0};
    spmv_case c = parse_case(name + (s.is_for_scaling ? strlen("scaling:") : 0));
    s.options.precond = s.is_for_scaling ? WEFT_PRECOND_AMG : WEFT_PRECOND_AUTO;
    bool ok = prepare(b, &c, &s) && race(b, &s, r);
    free_uploaded_csr(b->job, &s.on_device);
    nodes_free(&s.nodes);
    product_free(b->job, &s.product);
    return ok;
}

static int ranks_of(const job *j, const char *name) {
    (void)j;
    return parse_case(name).ranks;
}

const suite solution_suite = {"solution", "entries", list_cases, ranks_of, measure};
