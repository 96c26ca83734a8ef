/* Suite solve. A plain case is the time of a Jacobi CG iteration: that of a whole solve from 0,
 * which a limit cuts short, over its iterations. */
#include "cases/product.h"
#include "modules.h"
#include "spmv_cases.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define TO_SOLUTION "to-solution:"
#define REPRODUCIBLE "reproducible:"
#define RTOL 1e-8

enum {
    GPU_ITERATIONS = 100,
    CPU_ITERATIONS = 40
};

typedef struct attempt {
    const product *product;
    weft_matrix *matrix;
    weft_solver_options options;
    int iterations;      /* 0: until it converges, with the set-up in every call */
    weft_solver *solver; /* otherwise */
} attempt;

static bool run_weft(void *state) {
    attempt *a = state;
    weft_solve_options limits = WEFT_SOLVE_OPTIONS_INIT;
    weft_solve_result ended = WEFT_SOLVE_RESULT_INIT;
    limits.rtol = a->iterations ? 0 : RTOL;
    limits.max_iterations = a->iterations ? a->iterations : WEFT_AUTO;
    if (!a->iterations)
        weft_solver_destroy(&a->solver);
    if (!a->solver && weft_solver_create(a->matrix, &a->options, &a->solver) != WEFT_OK)
        return false;
    weft_status status = weft_solve(a->solver, a->product->y, a->product->x, &limits, &ended);
    return a->iterations ? ended.iterations == a->iterations : status == WEFT_OK;
}

static void destroy_weft(void *state) {
    weft_solver_destroy(&((attempt *)state)->solver);
}

static contender enter(const char *name, const product *p, weft_precond precond, int iterations,
                       attempt *a) {
    *a = (attempt){p, p->matrix, WEFT_SOLVER_OPTIONS_INIT, iterations, NULL};
    a->options.method = iterations ? WEFT_SOLVER_CG : WEFT_SOLVER_AUTO;
    a->options.precond = precond;
    return (contender){name, run_weft, destroy_weft, a};
}

static int add_peers(const bench *b, const product *p, int iterations, contender *contenders) {
    static module cusparse = {.name = "cusparse-cg"}, petsc = {.name = "petsc-ksp"};
    job *j = b->job;
    solve_problem problem = {
        {p->csr, p->info, p->x, p->y, b->stream, j->info.threads, .vectors = 1}, iterations, RTOL};
    bool suits = p->csr.start_type == WEFT_I32 && p->csr.index_type == WEFT_I32 &&
                 p->csr.value_type == WEFT_F64;
    solve_peer_fn *make = NULL;
    if (job_require(j, suits,
                    "going on without peers, which take only f64 and 32-bit indices here") &&
        (b->stream ? j->ranks == 1 && iterations > 0 : j->uses_mpi))
        find_entry(j, b->stream ? &cusparse : &petsc, "make_solve_contenders", &make);
    return make ? make(&problem, contenders) : 0;
}

/* By a plain product, from a poisoned x. After equal iterations all have the first's residual. */
static bool check_all(job *j, const product *p, int iterations, const contender *contenders,
                      int count) {
    double first = 0, residual;
    for (const contender *c = contenders; c < contenders + count; c++) {
        memset(p->host_x, 0xff, product_bytes(p, p->info.local_cols));
        if (!product_copy(j, p, p->x, p->host_x, p->info.local_cols) ||
            !job_require(j, c->run(c->state), "%s: %s failed", p->source, c->name) ||
            !product_residual(j, p, &residual))
            return false;
        first = c == contenders ? residual : first;
        bool is_right =
            iterations ? fabs(residual - first) <= 0.05 * first + 1e-13 : residual <= 1.01 * RTOL;
        if (!job_require(j, is_right, "%s: %s left a residual of %g", p->source, c->name, residual))
            return false;
    }
    return true;
}

static bool race(bench *b, const product *p, int iterations, const contender *contenders, int count,
                 result *r) {
    job *j = b->job;
    weft_solver_info info = WEFT_SOLVER_INFO_INIT;
    bool ok = check_all(j, p, iterations, contenders, count) &&
              bench_race_calls(b, contenders, count, r) &&
              job_check(j, weft_solver_get_info(((attempt *)contenders->state)->solver, &info));
    for (int i = 0; iterations && i < r->count; i++)
        r->times[i].us /= iterations;
    if (ok) {
        r->size = p->info.entries;
        r->plan_seconds = job_most(j, p->plan_seconds);
        r->plan_bytes = (int64_t)job_sum(j, p->info.held_bytes + info.held_bytes);
        r->fits_in_cache =
            job_sum(j, p->info.streamed_bytes + info.held_bytes) < j->info.cache_bytes;
        snprintf(r->layout, sizeof r->layout, "%s; %s", info.description, p->info.description);
    }
    destroy_contenders(contenders, count);
    return ok;
}

static bool time_iterations(bench *b, const product *p, int iterations, result *r) {
    attempt own;
    contender contenders[MAX_CONTENDERS];
    contenders[0] = enter("weft", p, WEFT_PRECOND_JACOBI, iterations, &own);
    return race(b, p, iterations, contenders, 1 + add_peers(b, p, iterations, contenders + 1), r);
}

static bool time_to_solution(bench *b, const product *p, result *r) {
    attempt own[3];
    contender contenders[MAX_CONTENDERS];
    contenders[0] = enter("weft", p, WEFT_PRECOND_AUTO, 0, own);
    contenders[1] = enter("weft-ilu", p, WEFT_PRECOND_ILU, 0, own + 1);
    contenders[2] = enter("weft-chebyshev", p, WEFT_PRECOND_CHEBYSHEV, 0, own + 2);
    return race(b, p, 0, contenders, 3 + add_peers(b, p, 0, contenders + 3), r);
}

static bool run_product(void *state) {
    const attempt *a = state;
    return weft_matrix_multiply(a->matrix, 1, a->product->y, 0, a->product->x) == WEFT_OK;
}

static bool time_reproducible(bench *b, const product *p, int iterations, result *r) {
    attempt own[2];
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    options.reproducible = 1;
    contender solves[] = {enter("weft", p, WEFT_PRECOND_JACOBI, iterations, own),
                          enter("weft-reproducible", p, WEFT_PRECOND_JACOBI, iterations, own + 1)};
    contender products[] = {{"product", run_product, NULL, own},
                            {"product-reproducible", run_product, NULL, own + 1}};
    own[1].matrix = NULL;
    bool ok =
        job_check(b->job, weft_matrix_from_csr(b->job->ctx, &p->csr, &options, &own[1].matrix)) &&
        race(b, p, iterations, solves, 2, r) && bench_race_calls(b, products, 2, r);
    weft_matrix_destroy(&own[1].matrix);
    return ok;
}

static const char *without(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
}

static spmv_case case_of(const char *name) {
    return parse_case(without(without(name, TO_SOLUTION), REPRODUCIBLE));
}

static bool measure(bench *b, const char *name, result *r) {
    spmv_case c = case_of(name);
    job *j = b->job;
    product p = {0};
    int iterations = b->stream ? GPU_ITERATIONS : CPU_ITERATIONS;
    bool ok = prepare_product(b, &c, &p) && product_multiply_ones(j, &p) &&
              (without(name, TO_SOLUTION) != name    ? time_to_solution(b, &p, r)
               : without(name, REPRODUCIBLE) != name ? time_reproducible(b, &p, iterations, r)
                                                     : time_iterations(b, &p, iterations, r));
    product_free(j, &p);
    return ok;
}

static void list_cases(job *j, case_list *list) {
    static const char *const on_gpu[] = {"grid7:22", "grid7:46", "grid7:100", "grid7:256", NULL};
    static const char *const on_cpu[] = {"grid7:160", "grid27:100", NULL};
    add_cases(list, j->info.device == WEFT_DEVICE_CUDA ? on_gpu : on_cpu);
}

static int ranks_of(const job *j, const char *name) {
    (void)j;
    return case_of(name).ranks;
}

const suite solve_suite = {"solve", "entries", list_cases, ranks_of, measure};
