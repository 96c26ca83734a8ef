/* The true residual b - A x, in the plain and the row-scaled norm. */
#include "solve/control/residual.h"

#include "core/memory.h"
#include "solve/control/targets.h"
#include "solve/kernels/norms.h"
#include "solve/kernels/vector.h"
#include "solve/scaling.h"

/* Brings squares that leave the range of a double back into it. */
#define RESCALING 0x1p600

enum {
    OPERATOR_PROBES = 4
};

/* Collective. MPI does not promise that all ranks get the same bits from a sum. */
static weft_status unify(const weft_solver *s, double *sums, int count) {
    int64_t bits[WEFT_GROUP];
    for (int i = 0; i < count; i++)
        bits[i] = weft_bits_of_double(isnan(sums[i]) ? INFINITY : sums[i]);
    WEFT_TRY(weft_reduce(s->ctx, bits, count, WEFT_MAX));
    memcpy(sums, bits, (size_t)count * sizeof *sums);
    return WEFT_OK;
}

static weft_status measure_once(weft_solver *s, weft_phase phase) {
    WEFT_TRY(weft_replay_whole(&s->launcher, s->plan.graphs[phase], 1));
    return unify(s, s->launcher.host->measurement.squares, WEFT_GROUP);
}

static void clear_factors(weft_krylov_state *host) {
    for (int i = 0; i < WEFT_GROUP; i++)
        host->measurement.factors[i] = 1;
}

/* Returns whether the squares must be summed again. */
static bool choose_factors(weft_krylov_state *host, const double *squares, int count) {
    bool any = false;
    for (int i = 0; i < count; i++) {
        host->measurement.factors[i] = weft_is_huge_square(squares[i])   ? 1 / RESCALING
                                       : weft_is_tiny_square(squares[i]) ? RESCALING
                                                                         : 1;
        any |= host->measurement.factors[i] != 1;
    }
    return any;
}

static weft_norms norms_at(const weft_krylov_state *host, const double *squares, int first) {
    return (weft_norms){sqrt(squares[first]) / host->measurement.factors[first],
                        sqrt(squares[first + 1]) / host->measurement.factors[first + 1]};
}

static weft_status measure(weft_solver *s, weft_phase phase, double multiple, int seed,
                           weft_norms *r, weft_norms *b) {
    weft_krylov_state *host = s->launcher.host;
    host->measurement.multiple = multiple;
    host->measurement.seed = seed;
    clear_factors(host);
    WEFT_TRY(measure_once(s, phase));
    if (choose_factors(host, host->measurement.squares, seed ? 2 : WEFT_GROUP))
        WEFT_TRY(measure_once(s, phase));
    *r = norms_at(host, host->measurement.squares, 0);
    *b = norms_at(host, host->measurement.squares, 2);
    return WEFT_OK;
}

weft_status weft_measure_residual(weft_solve_job *job, weft_phase phase) {
    return measure(job->solver, phase, 1, 0, &job->r, &job->b);
}

weft_status weft_measure_multiple(weft_solver *s, double multiple, weft_norms *r, weft_norms *b) {
    return measure(s, WEFT_MEASURING, multiple, 0, r, b);
}

weft_status weft_measure_noise(const weft_solve_job *job, int seed, weft_norms *norms) {
    return measure(job->solver, WEFT_MEASURING, 0, seed, norms, &(weft_norms){0});
}

weft_status weft_measure_nullity(weft_solver *s, const void *v, double *share) {
    weft_krylov_state *host = s->launcher.host;
    weft_norms product = {0}, noise = {0}, unused;
    WEFT_TRY(weft_solver_reserve(s, &s->correction));
    WEFT_TRY(weft_launch_and_wait(&s->launcher, weft_clear(weft_solver_vec(s, s->correction))));
    void *x = host->x;
    const void *b = host->b;
    host->x = (void *)v;
    host->b = s->correction;
    weft_status status = measure(s, WEFT_MEASURING, 1, 0, &product, &unused);
    if (status == WEFT_OK)
        status = measure(s, WEFT_MEASURING, 0, 1, &noise, &unused);
    host->x = x;
    host->b = b;
    *share = product.scaled == 0 ? 0 : product.scaled / noise.scaled;
    return status;
}

static weft_status sum_squares(weft_solver *s, weft_fused fused, double squares[2]) {
    WEFT_TRY(weft_launch_and_sum(&s->launcher, fused, 2, squares));
    return unify(s, squares, 2);
}

weft_status weft_measure_vector(weft_solver *s, weft_fused fused, weft_norms *norms) {
    double squares[2];
    clear_factors(s->launcher.host);
    WEFT_TRY(sum_squares(s, fused, squares));
    if (choose_factors(s->launcher.host, squares, 2))
        WEFT_TRY(sum_squares(s, fused, squares));
    *norms = norms_at(s->launcher.host, squares, 0);
    return WEFT_OK;
}

weft_status weft_measure_size(weft_solver *s, void *vector, double *norm) {
    weft_norms norms;
    WEFT_TRY(weft_measure_vector(s, weft_squared_norms(weft_solver_vec(s, vector), NULL), &norms));
    *norm = norms.plain;
    return WEFT_OK;
}

/* Collective. With x all ones, the noise is A times a random vector. */
static weft_status probe(weft_solve_job *job, void *host, double *sizes) {
    weft_solver *s = job->solver;
    for (int64_t row = 0; row < s->a.shape.length; row++)
        weft_set_real(host, s->a.shape.type, row, 1);
    WEFT_TRY(weft_solver_reserve(s, &s->correction));
    WEFT_TRY(weft_agree(
        s->ctx, weft_device_copy(&s->ctx->stream, s->correction, host, weft_vector_bytes(s))));
    s->launcher.host->x = s->correction;
    for (int seed = 1; seed <= OPERATOR_PROBES; seed++) {
        weft_norms unused;
        WEFT_TRY(weft_measure_noise(job, seed, &unused));
        WEFT_TRY(
            weft_agree(s->ctx, weft_device_copy(&s->ctx->stream, host, s->plan.krylov.work[2].data,
                                                weft_vector_bytes(s))));
        for (int64_t row = 0; row < s->a.shape.length; row++)
            sizes[row] = fmax(sizes[row], fabs(weft_real_at(host, s->a.shape.type, row)));
    }
    return weft_store_row_scales(s, sizes);
}

weft_status weft_probe_rows(weft_solve_job *job) {
    weft_solver *s = job->solver;
    void *x = s->launcher.host->x,
         *host = weft_array(s->a.shape.length, weft_type_bytes(s->a.shape.type));
    double *sizes = weft_zeroed_array(s->a.shape.length, sizeof *sizes);
    weft_status status = weft_agree(s->ctx, WEFT_ALLOCATED(host && sizes));
    if (status == WEFT_OK)
        status = probe(job, host, sizes);
    s->launcher.host->x = x;
    s->needs_probing = status != WEFT_OK;
    free(host);
    free(sizes);
    return status;
}
