/* Solves with the SuiteSparse matrices of the test data, against SciPy's iteration counts. */
#include "support/systems.h"

#include <math.h>
#include <stdio.h>

/* From the folder of the matrices. */
static const char *path_of(const char *file) {
    char *path = scratch(4096, 1);
    snprintf(path, 4096, "%s/matrices/%s", test_data_folder(), file);
    return path;
}

/* Every rank reads the whole file for itself. */
static linear_system read_system(weft_context *alone, const char *file) {
    weft_csr csr = WEFT_CSR_INIT;
    EXPECT_OK(weft_csr_load_as_stored(alone, path_of(file), WEFT_F64, &csr));
    const int32_t *start = csr.row_start, *columns = csr.columns;
    const double *values = csr.values;
    sample pattern = {csr.rows, csr.cols, start[csr.rows],
                      .entries = scratch(start[csr.rows], sizeof(entry))};
    linear_system s = system_of(pattern, csr.value_type, &(dice){0});
    for (int64_t row = 0; row < csr.rows; row++) {
        for (int64_t at = start[row]; at < start[row + 1]; at++) {
            s.real.entries[at] = (entry){row, columns[at], values[s.imaginary ? 2 * at : at]};
            if (s.imaginary)
                s.imaginary[at] = values[2 * at + 1];
        }
    }
    weft_csr_free(&csr);
    return s;
}

typedef struct known_solve {
    const char *file, *side; /* by default A times ones */
    weft_solver_method method;
    weft_precond precond;
    int iterations; /* SciPy's, or 0 */
    double margin;
} known_solve;

static void check_known(weft_context *ctx, known_solve known) {
    weft_context_options options = {sizeof options, WEFT_DEVICE_CPU, WEFT_AUTO, 1, NULL, NULL};
    weft_context *alone;
    describe_case("%s, %s", known.file, weft_solver_method_name(known.method));
    EXPECT_OK(weft_context_create(&options, &alone));
    linear_system s = read_system(alone, known.file);
    sample form = real_form(&s);
    double *b = scratch(form.rows, sizeof *b);
    for (const entry *e = form.entries; e < form.entries + form.count; e++)
        b[e->row] += s.imaginary && e->column % 2 ? 0 : e->value;
    if (known.side)
        EXPECT_OK(weft_vector_read(alone, path_of(known.side), s.type, s.real.rows, b));
    weft_context_destroy(&alone);
    weft_matrix *matrix = plan_system(ctx, &s, USUAL_MATRIX);
    weft_solver *solver = solver_of(matrix, known.method, known.precond);
    solution got = check_solve(ctx, &s, solver, b, NULL, USUAL_LIMITS);
    EXPECT_OK(got.status);
    EXPECT(residual_of(&s, b, got.x) <= 1.001e-8 && got.result.scaled_residual <= 1e-8);
    if (known.iterations && fabs((double)(got.result.iterations - known.iterations)) >
                                fmax(2, known.margin * known.iterations))
        fail_test(__FILE__, __LINE__, "%d iterations, not %d", (int)got.result.iterations,
                  known.iterations);
    weft_solver_destroy(&solver);
    weft_matrix_destroy(&matrix);
    release_scratch(ctx);
}

static void jacobi_cg_takes_the_iterations_of_the_index(weft_context *ctx) {
    enum {
        FIELD_ITERATIONS = 10
    };
    char line[1024];
    FILE *index = fopen(path_of("INDEX.tsv"), "re");
    EXPECT(index && fgets(line, sizeof line, index));
    int checked = 0;
    while (fgets(line, sizeof line, index)) {
        char *rest = line;
        for (int i = 0; i < FIELD_ITERATIONS; i++)
            EXPECT(strsep(&rest, "\t") && rest);
        if (*rest == '\t')
            continue;
        int iterations = (int)strtol(rest, NULL, 10);
        /* Many ranks that share a GPU take milliseconds for each iteration. */
        if (iterations < 2000 || ctx->ranks <= 3 || !weft_is_gpu(&ctx->device))
            check_known(ctx, (known_solve){line, NULL, WEFT_SOLVER_CG, WEFT_PRECOND_JACOBI,
                                           iterations, 0.1});
        checked++;
    }
    fclose(index);
    EXPECT(checked >= 7);
}

/* The counts are SciPy 1.17's, preconditioned from the right. Rounding alone, as between
 * instruction sets, moves those on sherman3 from 585 to 978 for BiCGStab, and from 5488 to 6330 for
 * GMRES. Pipelined CG misses nasa4704's count by far unless its recurrences are refreshed. */
static void the_other_methods_keep_up_with_scipy(weft_context *ctx) {
    const known_solve known[] = {
        {"cage9.mtx.gz", NULL, WEFT_SOLVER_BICGSTAB, WEFT_PRECOND_JACOBI, 9, 0.1},
        {"cage9.mtx.gz", NULL, WEFT_SOLVER_GMRES, WEFT_PRECOND_NONE, 22, 0.1},
        {"sherman3.mtx.gz", NULL, WEFT_SOLVER_BICGSTAB, WEFT_PRECOND_JACOBI, 566, 1.5},
        {"young1c.mtx.gz", NULL, WEFT_SOLVER_BICGSTAB, WEFT_PRECOND_NONE, 420, 0.5},
        {"sherman3.mtx.gz", NULL, WEFT_SOLVER_AUTO, WEFT_PRECOND_ILU, 0, 0},
        {"mhd1280b.mtx.gz", NULL, WEFT_SOLVER_AUTO, WEFT_PRECOND_AUTO, 0, 0},
        {"bcsstk13.mtx.gz", NULL, WEFT_SOLVER_CG, WEFT_PRECOND_ILU, 0, 0},
        {"nasa4704.mtx.gz", "nasa4704_b.mtx.gz", WEFT_SOLVER_CG, WEFT_PRECOND_JACOBI, 0, 0},
        /* These are long, and say nothing new on many ranks. */
        {"sherman3.mtx.gz", NULL, WEFT_SOLVER_GMRES, WEFT_PRECOND_JACOBI, 6339, 0.3},
        {"young1c.mtx.gz", NULL, WEFT_SOLVER_GMRES, WEFT_PRECOND_JACOBI, 2876, 0.1},
        {"nasa4704.mtx.gz", NULL, WEFT_SOLVER_PIPECG, WEFT_PRECOND_JACOBI, 4910, 0.1}};
    for (int i = 0; i < LENGTH(known) - (ctx->ranks > 1 ? 3 : 0); i++)
        check_known(ctx, known[i]);
}

static void check_default(weft_context *ctx, const char *file) {
    check_known(ctx, (known_solve){file, NULL, WEFT_SOLVER_AUTO, WEFT_PRECOND_AUTO, 0, 0});
}

static void every_regular_matrix_is_solved_by_default(weft_context *ctx) {
    static const char *const hard[] = {"lnsp3937.mtx.gz", "mhd4800a.mtx.gz", "plskz362.mtx.gz",
                                       "s3rmt3m3.mtx.gz", "young1c.mtx.gz",  "bcsstk15.mtx.gz"};
    char line[1024], file[1100];
    int checked = 0;
    if (!has_mumps())
        return;
    FILE *index = fopen(path_of("../solve/INDEX.tsv"), "re");
    EXPECT(index && fgets(line, sizeof line, index));
    for (; fgets(line, sizeof line, index); checked++) {
        snprintf(file, sizeof file, "../solve/%.*s", (int)strcspn(line, "\t"), line);
        check_default(ctx, file);
    }
    fclose(index);
    EXPECT(checked >= 20);
    for (int i = 0; i < LENGTH(hard); i++)
        check_default(ctx, hard[i]);
}

static void stokes_needs_no_direct_solver(weft_context *ctx) {
    check_known(ctx, (known_solve){"../solve/stokes.mtx.gz", "../solve/stokes_b.npy",
                                   WEFT_SOLVER_AUTO, WEFT_PRECOND_SCHUR, 100, 0.25});
}

SUITE(real_solves) = {TEST(jacobi_cg_takes_the_iterations_of_the_index),
                      TEST(the_other_methods_keep_up_with_scipy),
                      TEST(every_regular_matrix_is_solved_by_default),
                      TEST(stokes_needs_no_direct_solver),
                      {0}};
