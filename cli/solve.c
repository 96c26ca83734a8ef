/* `weft solve`: its options, and the solve itself. */
#include "cases/nodes.h"
#include "commands.h"
#include "solve_columns.h"
#include "solve_report.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_CHOICES = 32
};

/* Rank 0's. */
typedef struct watcher {
    job *job;
    bool keeps_history, is_out_of_memory;
    double *history;
    int64_t count;
} watcher;

static int watch(int64_t iteration, double residual, void *user) {
    watcher *w = user;
    if (iteration == 0)
        job_begin_activity(w->job);
    job_show_progress(w->job, "iteration %" PRId64 ", residual %.2e", iteration, residual);
    if (!w->keeps_history)
        return 0;
    if ((w->count & (w->count - 1)) == 0) {
        double *grown = realloc(w->history, (size_t)(2 * w->count + 1) * sizeof *grown);
        w->is_out_of_memory = !grown;
        w->keeps_history = grown != NULL;
        if (!grown)
            return 1;
        w->history = grown;
    }
    w->history[w->count++] = residual;
    return 0;
}

/* With one right-hand side, b and x are the product's y and x, and these stay empty. */
typedef struct sides {
    columns b, x;
} sides;

static bool read_guesses(job *j, const solve_request *asked, const product *p, sides *s) {
    return columns_read(j, p, asked->guess_path, &s->x) &&
           job_require(j, s->x.count == s->b.count, "%s: it has %d column%s, but b has %d",
                       asked->guess_path, s->x.count, s->x.count == 1 ? "" : "s", s->b.count);
}

/* A right-hand side may follow the matrix in its file, or lie beside it in an archive. */
static bool find_rhs(job *j, solve_request *asked, const char *matrix, char path[PATH_MAX]) {
    const char *name = asked->rhs_path, *ending = name ? strrchr(name, '_') : NULL;
    int follows = 0;
    if (!name && !job_check(j, weft_rhs_find(j->ctx, matrix, &follows)))
        return false;
    bool is_in_archive = strstr(matrix, ".tar") || strstr(matrix, ".tgz") || strstr(matrix, ".zip");
    if (is_in_archive && ending && strcmp(ending, "_b.mtx") == 0 && !strpbrk(name, ":/") &&
        job_most(j, access(name, F_OK) == 0) == 0) {
        snprintf(path, PATH_MAX, "%s:%s", matrix, name);
        name = path;
    }
    asked->rhs_path = follows ? matrix : name;
    return true;
}

static bool make_sides(job *j, const solve_request *asked, const product *p, sides *s) {
    if (asked->rhs_path ? !columns_read(j, p, asked->rhs_path, &s->b)
                        : !product_multiply_ones(j, p))
        return false;
    if (s->b.count > 1)
        return asked->guess_path ? read_guesses(j, asked, p, s)
                                 : columns_make_like(j, p, &s->b, &s->x);
    columns_free(j, &s->b);
    return (!asked->rhs_path || product_copy(j, p, p->y, p->host_y, p->info.local_rows)) &&
           (!asked->guess_path || product_fill_x(j, p, asked->guess_path));
}

static bool may_be_multigrid(const weft_solver_options *o) {
    return o->precond == WEFT_PRECOND_AUTO || o->precond == WEFT_PRECOND_AMG;
}

/* Reads the coordinates, if there are any. No rank is left with a part of a node or a block. */
static bool split_rows(job *j, const solve_request *asked, product *p, nodes *n) {
    const weft_solver_options *o = &asked->solver;
    const char *path = asked->coordinates_path;
    bool has_blocks = o->precond == WEFT_PRECOND_BLOCK_JACOBI || may_be_multigrid(o);
    bool is_generated = path && strcmp(path, "mesh") == 0;
    if (!job_require(j, !is_generated || strncmp(p->source, "mesh:", strlen("mesh:")) == 0,
                     "--coordinates mesh needs a mesh: generator, not %s", p->source))
        return false;
    if (path && !nodes_read(j, p, is_generated ? p->source : path, n))
        return false;
    int block = path ? n->unknowns : has_blocks && o->block_size != WEFT_AUTO ? o->block_size : 0;
    if (!path && block > 0 && !job_check(j, weft_csr_align(j->ctx, block, &p->csr)))
        return false;
    if (block == 0 && o->precond == WEFT_PRECOND_BLOCK_JACOBI)
        block = WEFT_AUTO;
    return order_choose(
        j, &p->csr, (order_request){asked->keeps_order, asked->is_reproducible, block}, &p->order);
}

static bool create_solver(job *j, const solve_request *asked, const product *p, nodes *n,
                          weft_solver **solver, solve_outcome *done) {
    weft_solver_options options = asked->solver;
    columns null_space = {0};
    int32_t *fields = NULL;
    bool ok = (!asked->coordinates_path || nodes_share(j, p, n, &options)) &&
              (!asked->fields_path || read_fields(j, p, asked->fields_path, &fields)) &&
              (!asked->null_space_path || columns_read(j, p, asked->null_space_path, &null_space));
    options.fields = fields;
    options.null_space = null_space.planned;
    options.null_space_count = null_space.count;
    double start = seconds_now();
    weft_status status = ok ? weft_solver_create(p->matrix, &options, solver) : WEFT_OK;
    done->setup_seconds = seconds_now() - start;
    ok = ok && job_require(j, status == WEFT_OK, "%s: %s", p->source, weft_last_error());
    columns_free(j, &null_space);
    free(fields);
    return ok;
}

static bool set_up(job *j, const solve_request *asked, product *p, sides *s, weft_solver **solver,
                   solve_outcome *done) {
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    options.reproducible = asked->is_reproducible;
    options.keep_order = asked->keeps_order;
    nodes n = {0};
    bool ok =
        split_rows(j, asked, p, &n) && product_plan(j, p, options) &&
        job_require(j, p->info.rows == p->info.cols,
                    "%s: the matrix is %" PRId64 " x %" PRId64 ", and a solve needs a square one",
                    p->source, p->info.rows, p->info.cols) &&
        product_make_vectors(j, p) && create_solver(j, asked, p, &n, solver, done);
    nodes_free(&n);
    return ok && make_sides(j, asked, p, s);
}

/* The solver names the row that ended it in the planned matrix's numbering. */
static bool name_given_row(job *j, const product *p, solve_outcome *done) {
    char planned[32], rest[sizeof done->message];
    int length = snprintf(planned, sizeof planned, "row %" PRId64, done->result.row + 1);
    if (!order_find_given_row(j, &p->order, &done->result.row))
        return false;
    char *place = strstr(done->message, planned);
    if (place && done->result.row >= 0) {
        snprintf(rest, sizeof rest, "%s", place + length);
        snprintf(place, sizeof done->message - (size_t)(place - done->message), "row %" PRId64 "%s",
                 done->result.row + 1, rest);
    }
    return true;
}

static bool gather_levels(job *j, const weft_solver *solver, solve_outcome *done) {
    done->levels = calloc((size_t)done->info.levels + 1, sizeof *done->levels);
    if (!job_require(j, done->levels != NULL, "out of host memory for the levels"))
        return false;
    for (int i = 0; done->levels && i < done->info.levels; i++) {
        weft_level_info *level = &done->levels[i];
        *level = (weft_level_info)WEFT_LEVEL_INFO_INIT;
        if (!job_check(j, weft_solver_get_level(solver, i, level)))
            return false;
        level->held_bytes = (int64_t)job_sum(j, level->held_bytes);
    }
    return true;
}

static weft_status solve_several(weft_solver *solver, const sides *s,
                                 const weft_solve_options *limits, solve_outcome *done) {
    done->column_count = s->b.count;
    for (int column = 0; column < s->b.count; column++)
        done->columns[column] = (weft_solve_result)WEFT_SOLVE_RESULT_INIT;
    weft_status status = weft_solve_several(solver, s->b.count, WEFT_ORDER_FORTRAN, s->b.planned,
                                            s->x.planned, limits, done->columns);
    done->result = done->columns[0];
    for (const weft_solve_result *r = done->columns; r < done->columns + s->b.count; r++)
        if (done->result.reason == WEFT_REASON_CONVERGED &&
            (r->reason != WEFT_REASON_CONVERGED || r->residual > done->result.residual ||
             done->result.norm_b == 0))
            done->result = *r;
    return status;
}

/* Fetches x, and takes the largest residual of a product that is not the solver's. */
static bool check_x(job *j, const product *p, const sides *s, solve_outcome *done) {
    if (s->b.count == 0)
        return product_residual(j, p, &done->checked_residual);
    for (int column = 0; column < s->b.count; column++) {
        double residual;
        columns_show_as_b(j, p, &s->b, column);
        if (!columns_show_as_x(j, p, &s->x, column) || !product_residual(j, p, &residual))
            return false;
        columns_keep_x(p, &s->x, column);
        done->checked_residual = fmax(done->checked_residual, residual);
    }
    return true;
}

static bool solve(job *j, const solve_request *asked, const product *p, const sides *s,
                  weft_solver *solver, watcher *w, solve_outcome *done) {
    weft_solve_options limits = asked->limits;
    limits.has_guess = asked->guess_path != NULL;
    limits.monitor = j->rank == 0 ? watch : NULL;
    limits.monitor_user = w;
    done->columns = calloc((size_t)s->b.count + 1, sizeof *done->columns);
    if (!job_require(j, done->columns != NULL, "out of host memory for the results") ||
        !done->columns || (asked->trace_path && !job_check(j, weft_trace_start(j->ctx))))
        return false;
    double start = seconds_now();
    weft_status status = s->b.count > 0 ? solve_several(solver, s, &limits, done)
                                        : weft_solve(solver, p->y, p->x, &limits, &done->result);
    done->seconds = job_most(j, seconds_now() - start);
    if (status == WEFT_ERR_NOT_CONVERGED)
        snprintf(done->message, sizeof done->message, "%s", weft_last_error());
    if (!job_check(j, status == WEFT_ERR_NOT_CONVERGED ? WEFT_OK : status) ||
        !job_require(j, !w->is_out_of_memory, "out of host memory for the history") ||
        !job_check(j, weft_solver_get_info(solver, &done->info)))
        return false;
    done->held_bytes = (int64_t)job_sum(j, done->info.held_bytes);
    return gather_levels(j, solver, done) && name_given_row(j, p, done) && check_x(j, p, s, done);
}

/* No later run could better a least-squares solution. */
static bool is_final(const solve_outcome *done) {
    const weft_solve_result *results = done->column_count > 0 ? done->columns : &done->result;
    for (int i = 0; i == 0 || i < done->column_count; i++)
        if (results[i].reason != WEFT_REASON_CONVERGED &&
            results[i].reason != WEFT_REASON_INCONSISTENT)
            return false;
    return true;
}

/* An x that has not converged is worth keeping, but not in place of an older result. */
static bool may_write_x(const job *j, const solve_request *asked, const solve_outcome *done) {
    struct stat older;
    if (!asked->output_path || is_final(done))
        return asked->output_path != NULL;
    bool replaces = j->rank == 0 && !asked->prints_x && stat(asked->output_path, &older) == 0 &&
                    S_ISREG(older.st_mode) && older.st_size > 0;
    return job_most(j, replaces) == 0;
}

static bool write_files(job *j, const solve_request *asked, const product *p, const sides *s,
                        const watcher *w, solve_outcome *done) {
    done->wrote_x = may_write_x(j, asked, done);
    bool has_history = asked->history_path && j->rank == 0;
    return (!done->wrote_x ||
            job_check(j, s->b.count > 0
                             ? weft_vectors_write(j->ctx, asked->output_path, &s->x.given)
                             : weft_vector_write(j->ctx, asked->output_path, p->csr.value_type,
                                                 p->info.local_cols, p->host_x))) &&
           job_check(j, has_history ? weft_history_write(asked->history_path, w->history, w->count,
                                                         done->result.tolerance)
                                    : WEFT_OK) &&
           (!asked->trace_path || job_check(j, weft_trace_write(j->ctx, asked->trace_path)));
}

/* `auto` may pick GMRES and multigrid, but not Chebyshev. */
static const char *idle_option(const solve_request *asked) {
    const weft_solver_options *o = &asked->solver;
    bool may_restart = o->method == WEFT_SOLVER_AUTO || o->method == WEFT_SOLVER_GMRES ||
                       o->method == WEFT_SOLVER_FGMRES;
    if (o->restart != WEFT_AUTO && !may_restart)
        return "--restart needs --method gmres or fgmres";
    if (o->block_size != WEFT_AUTO && o->precond != WEFT_PRECOND_BLOCK_JACOBI &&
        o->precond != WEFT_PRECOND_SCHUR && !may_be_multigrid(o))
        return "--block-size needs --precond amg or block-jacobi";
    if (asked->coordinates_path && o->precond != WEFT_PRECOND_BLOCK_JACOBI && !may_be_multigrid(o))
        return "--coordinates needs --precond amg";
    if (asked->fields_path && o->precond != WEFT_PRECOND_AUTO && o->precond != WEFT_PRECOND_SCHUR)
        return "--fields needs --precond schur";
    if (o->degree != WEFT_AUTO && o->precond != WEFT_PRECOND_CHEBYSHEV)
        return "--degree needs --precond chebyshev";
    return NULL;
}

/* The command offers every preconditioner but the callback. */
static weft_precond precond_of_choice(int choice) {
    return (weft_precond)(choice + (choice >= WEFT_PRECOND_CALLBACK));
}

static int check_request(job *j, solve_request *asked) {
    weft_precond precond = asked->solver.precond = precond_of_choice(asked->precond);
    asked->solver.method = (weft_solver_method)asked->method;
    if (idle_option(asked))
        job_complain(j, "%s, and is ignored", idle_option(asked));
    if (asked->is_reproducible &&
        (precond == WEFT_PRECOND_BLOCK_JACOBI || precond == WEFT_PRECOND_ILU)) {
        job_complain(j, "--precond %s depends on the ranks, so it cannot be --reproducible",
                     weft_precond_name(precond));
        return EXIT_USAGE;
    }
    return resolve_output(j, asked->common, &asked->output_path, &asked->prints_x);
}

static int parse(job *j, int argc, char **argv, solve_request *asked) {
    const char *methods[MAX_CHOICES + 1] = {0}, *preconds[MAX_CHOICES + 1] = {0};
    for (int i = 0; i < MAX_CHOICES; i++) { /* past its enum's end, a name is null */
        methods[i] = weft_solver_method_name((weft_solver_method)i);
        preconds[i] = weft_precond_name(precond_of_choice(i));
    }
    int most_iterations = WEFT_AUTO;
    const option options[] = {
        {"--rhs", "b, of one or more columns; by default the one in MATRIX's file, or A times ones",
         .file = &asked->rhs_path, .use = REPLACEABLE},
        {"--guess", "the x to start from; by default 0", .file = &asked->guess_path,
         .use = REPLACEABLE},
        {"--coordinates",
         "for amg: a row for each node, as .npy or text; mesh takes the generator's",
         .file = &asked->coordinates_path},
        {"--fields", "for schur: 1 for each constraint's row, else 0; by default by the diagonal",
         .file = &asked->fields_path},
        {"--null-space", "columns v with A v = 0; constant ones are found without it",
         .file = &asked->null_space_path},
        {"--output",
         "write x as Matrix Market, or as .npy, .petsc or .gz by the name; - is standard output",
         .file = &asked->output_path, .use = RESULT},
        {"--method", "auto goes by symmetry and the diagonal, and tries another if that fails",
         .choice = &asked->method, .choices = methods},
        {"--precond", "amg is algebraic multigrid, direct is MUMPS, and schur is for saddle points",
         .choice = &asked->precond, .choices = preconds},
        {"--rtol",
         "bound on |b - A x| / |b|, also with scaled rows; by default 1e-8, and 1e-5 in f32",
         .real = &asked->limits.rtol},
        {"--atol", "or when |b - A x| <= atol; by default 0", .real = &asked->limits.atol},
        {"--max-iterations", "by default 10 for each row and at least 1000, for each choice",
         .number = &most_iterations, .least = 0, .most = INT_MAX},
        {"--restart", "of gmres; by default 30", .number = &asked->solver.restart, .least = 1,
         .most = 1000},
        {"--block-size", "of amg's nodes and of block-jacobi; by default found in the matrix",
         .number = &asked->solver.block_size, .least = 1, .most = 32},
        {"--degree", "of chebyshev; by default 3", .number = &asked->solver.degree, .least = 1,
         .most = 100},
        {"--history",
         "write each iteration's residual as CSV, or as a plot if the name ends in .svg",
         .file = &asked->history_path, .use = WRITTEN},
        {"--trace", "write a timeline of each rank and stream, for Perfetto",
         .file = &asked->trace_path, .use = WRITTEN},
        PRODUCT_OPTIONS(*asked),
        COMMON_OPTIONS(asked->common),
        {0}};
    command_line line = {"weft solve MATRIX [OPTIONS]",
                         "Solves A x = b. It exits with 3 if the true residual does not meet the "
                         "tolerance.\n" MATRIX_HELP,
                         "mpirun -n 4 weft solve bcsstk16.mtx.gz --output x.mtx --history plot.svg",
                         options,
                         "MATRIX",
                         .most_operands = 1};
    int status = parse_arguments(j, argc, argv, &line);
    asked->limits.max_iterations = most_iterations;
    return status == KEEP_GOING ? check_request(j, asked) : status;
}

int run_solve(job *j, int argc, char **argv) {
    solve_request asked = {COMMON_OPTIONS_INIT, .solver = WEFT_SOLVER_OPTIONS_INIT,
                           .limits = WEFT_SOLVE_OPTIONS_INIT};
    int status = parse(j, argc, argv, &asked);
    if (status != KEEP_GOING)
        return status;
    product p = {.is_complex = asked.is_complex};
    sides s = {0};
    char member[PATH_MAX];
    weft_solver *solver = NULL;
    watcher w = {j, .keeps_history = asked.history_path != NULL};
    solve_outcome done = {WEFT_SOLVE_RESULT_INIT, .info = WEFT_SOLVER_INFO_INIT};
    bool ok = job_open(j, context_options(asked.common)) &&
              product_load(j, &p, argv[0], (weft_type)asked.precision) &&
              find_rhs(j, &asked, argv[0], member) && set_up(j, &asked, &p, &s, &solver, &done) &&
              solve(j, &asked, &p, &s, solver, &w, &done) &&
              write_files(j, &asked, &p, &s, &w, &done);
    job_clear_progress(j);
    if (ok && j->rank == 0)
        report_solve(j, &asked, &p, &done);
    free(w.history);
    free(done.levels);
    free(done.columns);
    columns_free(j, &s.b);
    columns_free(j, &s.x);
    weft_solver_destroy(&solver);
    product_free(j, &p);
    return !ok                                           ? EXIT_FAILURE
           : done.result.reason == WEFT_REASON_CONVERGED ? EXIT_SUCCESS
                                                         : EXIT_NOT_CONVERGED;
}
