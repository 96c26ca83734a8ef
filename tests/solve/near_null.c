/* Coordinates and near-null vectors: what the solver makes of them, and what it refuses. */
#include "solve/solver.h"
#include "support/harness.h"

#include <math.h>

enum {
    NODES = 12
};

/* The ranks' shares are uneven, and the second of three has none. */
static int64_t first_node(const weft_context *ctx, int rank) {
    return rank == 0 ? 0 : rank == ctx->ranks ? NODES : 5;
}

static int64_t my_nodes(const weft_context *ctx) {
    return first_node(ctx, ctx->rank + 1) - first_node(ctx, ctx->rank);
}

static weft_matrix *identity(weft_context *ctx, int unknowns) {
    int64_t rows = my_nodes(ctx) * unknowns;
    int32_t *starts = scratch(rows + 1, sizeof *starts), *columns = scratch(rows, sizeof *columns);
    double *values = scratch(rows, sizeof *values);
    for (int32_t i = 0; i < rows; i++) {
        starts[i + 1] = i + 1;
        columns[i] = (int32_t)first_node(ctx, ctx->rank) * unknowns + i;
        values[i] = 1;
    }
    weft_csr csr = WEFT_CSR_INIT;
    csr.rows = rows;
    csr.cols = (int64_t)NODES * unknowns;
    csr.row_start = starts;
    csr.columns = columns;
    csr.values = values;
    weft_matrix *matrix;
    EXPECT_OK(weft_matrix_from_csr(ctx, &csr, NULL, &matrix));
    return matrix;
}

/* The box is 16 wide in every dimension, and its centre is 1008. */
static double coordinate(int64_t node, int d) {
    return 1000 + (node == 0 ? 0 : node == NODES - 1 ? 16 : (double)(node * (d + 2) % 13));
}

static weft_solver_options with_coordinates(weft_context *ctx, int dimensions) {
    weft_solver_options o = WEFT_SOLVER_OPTIONS_INIT;
    double *points = scratch(my_nodes(ctx) * dimensions, sizeof *points);
    for (int64_t i = 0; i < my_nodes(ctx) * dimensions; i++)
        points[i] = coordinate(first_node(ctx, ctx->rank) + i / dimensions, (int)(i % dimensions));
    o.coordinates = points;
    o.nodes = my_nodes(ctx);
    o.dimensions = dimensions;
    return o;
}

static void expect_motions(weft_context *ctx, int dimensions, int unknowns, int count) {
    describe_case("%d dimensions and %d unknowns", dimensions, unknowns);
    weft_matrix *matrix = identity(ctx, unknowns);
    weft_solver_options o = with_coordinates(ctx, dimensions);
    o.coordinates = on_device(ctx, o.coordinates, (size_t)(o.nodes * dimensions) * sizeof(double));
    weft_solver *solver;
    EXPECT_OK(weft_solver_create(matrix, &o, &solver));
    const weft_near_null *made = &solver->hints.near_null;
    EXPECT(made->count == count && made->block_size == unknowns);
    const double *found =
        from_device(ctx, made->vectors, (size_t)(o.nodes * unknowns * count) * sizeof(double));
    for (int64_t node = 0; node < o.nodes; node++) {
        double p[3];
        for (int d = 0; d < 3; d++)
            p[d] = (coordinate(first_node(ctx, ctx->rank) + node, d) - 1008) / 8;
        double turns[3][3] = {{-p[1], p[0], 0}, {0, -p[2], p[1]}, {p[2], 0, -p[0]}};
        for (int i = 0; i < unknowns; i++)
            for (int v = 0; v < count; v++)
                EXPECT(*found++ == (v < unknowns ? i == v : turns[v - unknowns][i]));
    }
    weft_solver_destroy(&solver);
    weft_matrix_destroy(&matrix);
}

static void coordinates_give_rigid_motions(weft_context *ctx) {
    static const int cases[][3] = {{3, 3, 6}, {2, 2, 3}, {3, 1, 0}, {1, 1, 0},
                                   {2, 3, 3}, {3, 2, 2}, {3, 6, 6}, {3, 7, 0}};
    for (int i = 0; i < LENGTH(cases); i++)
        expect_motions(ctx, cases[i][0], cases[i][1], cases[i][2]);
}

static void vectors_are_interleaved(weft_context *ctx) {
    weft_matrix *matrix = identity(ctx, 1);
    weft_solver *solver;
    weft_solver_options o = WEFT_SOLVER_OPTIONS_INIT;
    int64_t rows = my_nodes(ctx);
    double *given = scratch(2 * rows, sizeof *given);
    o.near_null = rows ? given : NULL;
    o.near_null_count = rows ? 2 : 0;
    EXPECT_ERROR(weft_solver_create(matrix, &o, &solver), WEFT_ERR_ARGUMENT, "is zero");
    for (int64_t i = 0; i < 2 * rows; i++)
        given[i] = (double)i;
    EXPECT_OK(weft_solver_create(matrix, &o, &solver));
    EXPECT(solver->hints.near_null.count == 2 && solver->hints.near_null.block_size == 0);
    const double *found =
        from_device(ctx, solver->hints.near_null.vectors, (size_t)(2 * rows) * sizeof(double));
    for (int64_t row = 0; row < rows; row++)
        EXPECT(found[2 * row] == given[row] && found[2 * row + 1] == given[rows + row]);
    weft_solver_destroy(&solver);
    if (ctx->rank == ctx->ranks - 1)
        given[2 * rows - 1] = INFINITY;
    EXPECT_ERROR(weft_solver_create(matrix, &o, &solver), WEFT_ERR_ARGUMENT,
                 "vector 1 is infinite in row 11");
    o.near_null_count = 7;
    EXPECT_ERROR(weft_solver_create(matrix, &o, &solver), WEFT_ERR_LIMIT, "1 to 6");
    weft_matrix_destroy(&matrix);
}

/* Only the last rank is given the wrong options. */
static void expect_refusal(weft_context *ctx, weft_solver_options wrong, const char *words) {
    weft_matrix *matrix = identity(ctx, 3);
    weft_solver_options o = ctx->rank == ctx->ranks - 1 ? wrong : with_coordinates(ctx, 3);
    weft_solver *solver;
    o.block_size = wrong.block_size;
    EXPECT_ERROR(weft_solver_create(matrix, &o, &solver), WEFT_ERR_ARGUMENT, words);
    EXPECT(!solver);
    weft_matrix_destroy(&matrix);
}

static void bad_coordinates_fail_on_all_ranks(weft_context *ctx) {
    weft_solver_options good = with_coordinates(ctx, 3), o = good;
    o.nodes--;
    expect_refusal(ctx, o, "whole nodes");
    o = good, o.dimensions = 4;
    expect_refusal(ctx, o, "1 to 3");
    o = good, o.coordinates = NULL;
    expect_refusal(ctx, o, "no coordinates");
    o = good, o.near_null_count = 1;
    expect_refusal(ctx, o, "not both");
    o = good, o.block_size = 2;
    expect_refusal(ctx, o, "each node 3 rows");
    if (ctx->ranks > 1) {
        expect_refusal(ctx, with_coordinates(ctx, 2), "ranks differ");
        expect_refusal(ctx, (weft_solver_options)WEFT_SOLVER_OPTIONS_INIT, "ranks differ");
    }
    if (good.nodes > 0)
        ((double *)good.coordinates)[3 * good.nodes - 2] = NAN;
    expect_refusal(ctx, good, "node 11, counted from 0, has a coordinate that is NaN");
}

SUITE(near_null) = {TEST(coordinates_give_rigid_motions),
                    TEST(vectors_are_interleaved),
                    TEST(bad_coordinates_fail_on_all_ranks),
                    {0}};
