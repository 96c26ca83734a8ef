/* Assembles -div grad u = f on the unit square across ranks, with u = 0 on its border, and solves
 * it. The same solver then takes a reaction term, as new values, from the first solution on. */
#include <weft/weft_mpi.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SIDE = 63, /* inner points */
    POINTS = SIDE * SIDE
};

#define H (1.0 / (SIDE + 1))

static void check(weft_status status) {
    if (status == WEFT_OK)
        return;
    fprintf(stderr, "%s\n", weft_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

/* A rank's rows, with room for all. */
static int32_t row_start[POINTS + 1], columns[5 * POINTS];
static double values[5 * POINTS], f[POINTS], exact[POINTS], u[POINTS];

/* For -div grad u + reaction u = f, with u = x (1 - x) sin(pi y). */
static void assemble(int first, int rows, double reaction) {
    int count = 0;
    for (int row = 0; row < rows; row++) {
        int point = first + row, i = point % SIDE, j = point / SIDE;
        const int offsets[] = {-SIDE, -1, 0, 1, SIDE};
        const int is_inside[] = {j > 0, i > 0, 1, i < SIDE - 1, j < SIDE - 1};
        for (int k = 0; k < 5; k++) {
            if (!is_inside[k])
                continue;
            columns[count] = point + offsets[k];
            values[count++] = offsets[k] == 0 ? 4 / (H * H) + reaction : -1 / (H * H);
        }
        row_start[row + 1] = count;
        double x = (i + 1) * H, wave = sin(M_PI * (j + 1) * H);
        exact[row] = x * (1 - x) * wave;
        f[row] = 2 * wave + (M_PI * M_PI + reaction) * exact[row];
    }
}

/* Returns the largest error. f and u are on the host here; they could be on the GPU. */
static double solve(weft_solver *solver, int rank, int rows, int has_guess) {
    weft_solve_options options = WEFT_SOLVE_OPTIONS_INIT;
    weft_solve_result result = WEFT_SOLVE_RESULT_INIT;
    weft_solver_info info = WEFT_SOLVER_INFO_INIT;
    options.has_guess = has_guess;
    check(weft_solve(solver, f, u, &options, &result)); /* fails unless it converges */
    check(weft_solver_get_info(solver, &info));
    double error = 0;
    for (int row = 0; row < rows; row++)
        error = fmax(error, fabs(u[row] - exact[row]));
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%s: %d iterations, residual %.1e, error %.1e\n", info.description,
               (int)result.iterations, result.residual, error);
    return error;
}

int main(int argc, char **argv) {
    int provided, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    weft_context *ctx;
    check(weft_context_create_mpi(MPI_COMM_WORLD, NULL, &ctx));

    int first = POINTS * rank / ranks, rows = POINTS * (rank + 1) / ranks - first;
    assemble(first, rows, 0);
    weft_csr csr = WEFT_CSR_INIT;
    csr.rows = rows;
    csr.cols = POINTS;
    csr.row_start = row_start;
    csr.columns = columns;
    csr.values = values;
    weft_matrix *a;
    weft_solver *solver;
    check(weft_matrix_from_csr(ctx, &csr, NULL, &a));
    check(weft_solver_create(a, NULL, &solver));
    double error = solve(solver, rank, rows, 0);

    assemble(first, rows, 50);
    check(weft_matrix_set_values(a, values));
    error = fmax(error, solve(solver, rank, rows, 1));

    weft_solver_destroy(&solver);
    weft_matrix_destroy(&a);
    weft_context_destroy(&ctx);
    MPI_Finalize();
    return error < H * H / 4 ? 0 : 1; /* the five-point stencil is of second order */
}
