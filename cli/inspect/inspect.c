/* `weft inspect`: a matrix's structure, and what the planner and the solver make of it. */
#include "arguments.h"
#include "commands.h"
#include "inspect/structure.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct inspection {
    common_options common;
    const char *plot_path;
    int precision;
    bool is_reproducible, keeps_order, is_complex;

    product p;
    product whole; /* on rank 0: only a CSR, which on one rank is the other's */
    structure s;
    int64_t *places; /* on rank 0, if it is square: each row's number after reordering */
    int64_t bandwidth, new_bandwidth;
    bool is_reordered;
    int has_rhs;
    weft_solver *solver;
    weft_solver_info solver_info;
} inspection;

static bool is_square(const inspection *in) {
    return in->p.info.rows == in->p.info.cols;
}

static weft_status load_whole(const job *j, inspection *in) {
    weft_context_options options = WEFT_CONTEXT_OPTIONS_INIT;
    weft_context *alone;
    options.device = WEFT_DEVICE_CPU;
    options.threads = j->info.threads;
    in->whole.csr = in->p.csr;
    if (j->ranks == 1)
        return WEFT_OK;
    in->whole.csr = (weft_csr)WEFT_CSR_INIT;
    weft_status status = weft_context_create(&options, &alone);
    if (status == WEFT_OK)
        status = weft_csr_load(alone, in->p.source, in->p.csr.value_type, &in->whole.csr);
    weft_context_destroy(&alone);
    return status;
}

static bool measure(job *j, inspection *in) {
    weft_status status = j->rank == 0 ? load_whole(j, in) : WEFT_OK;
    return job_require(j, status == WEFT_OK, "%s", weft_last_error()) &&
           job_require(j, j->rank != 0 || structure_measure(&in->whole, &in->s),
                       "out of host memory for the statistics") &&
           job_check(j, weft_rhs_find(j->ctx, in->p.source, &in->has_rhs));
}

/* The given number of each of this rank's rows, in the order of the plan. */
static weft_status list_rows(const product *p, int64_t count, int64_t *rows, int64_t *given) {
    weft_status status = weft_matrix_get_order(p->matrix, rows);
    if (status == WEFT_OK && p->order.partition)
        status = weft_row_partition_get_rows(p->order.partition, given);
    for (int64_t i = 0; status == WEFT_OK && i < count; i++)
        rows[i] = p->order.partition ? given[rows[i]] : p->info.first_row + rows[i];
    return status;
}

static bool find_places(job *j, inspection *in) {
    const product *p = &in->p;
    int64_t mine = p->order.partition ? p->order.info.local_rows : p->info.local_rows;
    size_t most = (size_t)job_most(j, (double)mine) + 1;
    int64_t *rows = calloc(2 * most, sizeof *rows);
    in->places = calloc(j->rank == 0 ? (size_t)p->info.rows + 1 : 1, sizeof *in->places);
    bool ok = job_require(j, rows && in->places, "out of host memory for the order") && rows &&
              in->places && job_check(j, list_rows(p, mine, rows, rows + most));
    for (int64_t rank = 0, place = 0; ok && rank < j->ranks; rank++) {
        int64_t count = mine, *theirs = rank == j->rank ? rows : rows + most;
        job_broadcast(j, &count, sizeof count, (int)rank);
        job_broadcast(j, theirs, (size_t)count * sizeof *theirs, (int)rank);
        for (int64_t i = 0; j->rank == 0 && i < count; i++, place++) {
            in->places[theirs[i]] = place;
            in->is_reordered |= theirs[i] != place;
        }
    }
    free(rows);
    return ok;
}

static int64_t bandwidth_of(const product *p, const int64_t *places) {
    int64_t most = 0;
    for (int64_t row = 0; row < p->csr.rows; row++) {
        for (int64_t at = row_start(p, row); at < row_start(p, row + 1); at++) {
            int64_t column = column_at(p, at);
            int64_t distance = llabs(places ? places[column] - places[row] : column - row);
            most = distance > most ? distance : most;
        }
    }
    return most;
}

static bool plan(job *j, inspection *in) {
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    options.reproducible = in->is_reproducible;
    options.keep_order = in->keeps_order;
    order_request order = {in->keeps_order, in->is_reproducible, 0};
    if (!order_choose(j, &in->p.csr, order, &in->p.order) || !product_plan(j, &in->p, options))
        return false;
    in->solver_info = (weft_solver_info)WEFT_SOLVER_INFO_INIT;
    return !is_square(in) || (find_places(j, in) &&
                              job_check(j, weft_solver_create(in->p.matrix, NULL, &in->solver)) &&
                              job_check(j, weft_solver_get_info(in->solver, &in->solver_info)));
}

static const char *symmetry_of(const inspection *in) {
    double rounding = product_is_single(&in->p) ? 1e-6 : 1e-14;
    return in->s.asymmetry <= rounding ? product_parts(&in->p) == 2 ? "Hermitian" : "symmetric"
           : in->s.plain_asymmetry <= rounding ? "complex symmetric"
                                               : "unsymmetric";
}

static void print_square(const inspection *in) {
    const structure *s = &in->s;
    printf("symmetry  %s: |A - A'| / |A| = %.2g, and %.4g%% of the pattern is mirrored\n",
           symmetry_of(in), s->asymmetry, 100 * s->pattern_symmetry);
    printf("diagonal  %" PRId64 " positive, %" PRId64 " negative, %" PRId64
           " zero; it dominates in "
           "%" PRId64 " rows\n",
           s->positive, s->negative, s->zero, s->dominant_rows);
    if (s->block_size > 1)
        printf("blocks    dense, of %d x %d\n", s->block_size, s->block_size);
    else
        printf("blocks    none that are dense throughout\n");
    printf("graph     %" PRId64 " component%s, the largest of %" PRId64 " rows\n", s->components,
           s->components == 1 ? "" : "s", s->largest_component);
    printf("bandwidth %" PRId64, in->bandwidth);
    printf(in->is_reordered ? ", and %" PRId64 " after reordering\n" : "; the order is kept\n",
           in->new_bandwidth);
}

static void print_report(const job *j, const inspection *in) {
    const structure *s = &in->s;
    product_print_heading(stdout, j, &in->p);
    printf("rows      %" PRId64 " to %" PRId64 " entries, with a median of %" PRId64 "; %" PRId64
           " empty\n",
           s->shortest_row, s->longest_row, s->median_row, s->empty_rows);
    printf("values    %" PRId64 " stored zeros, %" PRId64 " not finite\n", s->stored_zeros,
           s->not_finite);
    printf("scaling   a row's largest entry is from %.3g to %.3g\n", s->least_scale, s->most_scale);
    if (is_square(in))
        print_square(in);
    if (in->has_rhs)
        printf("b         follows the matrix in the file\n");
    printf("layout    %s\n", in->p.info.description);
    if (s->not_finite > 0 && is_square(in))
        printf("solver    none can take values that are not finite\n");
    else if (in->solver)
        printf("solver    %s\nbecause   %s\n", in->solver_info.description, in->solver_info.why);
    if (in->plot_path)
        printf("plot      %s\n", in->plot_path);
}

static void add_square_to_json(json *out, const inspection *in) {
    const structure *s = &in->s;
    json_text(out, "symmetry", symmetry_of(in));
    json_real(out, "asymmetry", s->asymmetry);
    json_real(out, "pattern_symmetry", s->pattern_symmetry);
    json_integer(out, "positive_diagonal", s->positive);
    json_integer(out, "negative_diagonal", s->negative);
    json_integer(out, "zero_diagonal", s->zero);
    json_integer(out, "dominant_rows", s->dominant_rows);
    json_integer(out, "block_size", s->block_size);
    json_integer(out, "components", s->components);
    json_integer(out, "largest_component", s->largest_component);
    json_integer(out, "bandwidth", in->bandwidth);
    json_integer(out, "reordered_bandwidth", in->new_bandwidth);
    json_text(out, "method", weft_solver_method_name(in->solver_info.method));
    json_text(out, "precond", weft_precond_name(in->solver_info.precond));
    json_text(out, "solver", in->solver_info.description);
    json_text(out, "why", in->solver_info.why);
}

static void print_json(const job *j, const inspection *in) {
    const structure *s = &in->s;
    json out = {0};
    json_open(&out, NULL);
    product_add_to_json(&out, j, &in->p);
    json_integer(&out, "shortest_row", s->shortest_row);
    json_integer(&out, "median_row", s->median_row);
    json_integer(&out, "longest_row", s->longest_row);
    json_integer(&out, "empty_rows", s->empty_rows);
    json_integer(&out, "stored_zeros", s->stored_zeros);
    json_integer(&out, "not_finite", s->not_finite);
    json_real(&out, "least_row_scale", s->least_scale);
    json_real(&out, "most_row_scale", s->most_scale);
    json_bool(&out, "has_rhs", in->has_rhs);
    json_text(&out, "format", weft_format_name(in->p.info.format));
    json_text(&out, "layout", in->p.info.description);
    if (is_square(in))
        add_square_to_json(&out, in);
    json_close(&out);
}

static bool report(job *j, inspection *in) {
    weft_status status = WEFT_OK;
    if (j->rank == 0 && in->plot_path)
        status =
            weft_pattern_write(in->plot_path, &in->whole.csr, in->is_reordered ? in->places : NULL);
    if (!job_require(j, status == WEFT_OK, "%s", weft_last_error()))
        return false;
    if (j->rank != 0)
        return true;
    job_clear_progress(j);
    in->bandwidth = bandwidth_of(&in->whole, NULL);
    in->new_bandwidth = bandwidth_of(&in->whole, in->places);
    (in->common.json ? print_json : print_report)(j, in);
    return true;
}

int run_inspect(job *j, int argc, char **argv) {
    inspection in = {.common = COMMON_OPTIONS_INIT};
    const option options[] = {{"--plot", "draw the pattern as SVG, before and after any reordering",
                               .file = &in.plot_path, .use = WRITTEN},
                              PRODUCT_OPTIONS(in),
                              COMMON_OPTIONS(in.common),
                              {0}};
    command_line line = {"weft inspect MATRIX [OPTIONS]",
                         "Describes a matrix, and says which layout and solver Weft would take for "
                         "it, and why.\n" MATRIX_HELP,
                         "weft inspect mesh:poisson-250k-shuffled --plot pattern.svg",
                         options,
                         "MATRIX",
                         .most_operands = 1};
    int status = parse_arguments(j, argc, argv, &line);
    if (status != KEEP_GOING)
        return status;
    in.p.is_complex = in.is_complex;
    bool ok = job_open(j, context_options(in.common)) &&
              product_load(j, &in.p, argv[0], (weft_type)in.precision) && measure(j, &in) &&
              plan(j, &in) && report(j, &in);
    if (j->ranks > 1)
        weft_csr_free(&in.whole.csr);
    free(in.places);
    weft_solver_destroy(&in.solver);
    product_free(j, &in.p);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
