/* Coordinates from tables and generators, and rows that are moved to keep nodes whole. */
#include "support/harness.h"

#include <math.h>
#include <stdio.h>

static weft_status read_text(const char *text, int64_t rows, weft_dense *table) {
    const char *path = scratch_path("nodes.txt");
    FILE *file = fopen(path, "we");
    EXPECT(file && fputs(text, file) >= 0 && fclose(file) == 0);
    describe_case("%.60s", text);
    *table = (weft_dense)WEFT_DENSE_INIT;
    return weft_coordinates_read(path, rows, table);
}

static void tables_read_as_people_save_them(weft_context *ctx) {
    static const char *const texts[] = {
        "0.5 1.5\n2 -3\n4.25 5\n",
        "# x y\n  5e-1\t1.5\n\n  2\t-3 # a corner\n  4.25\t5",
        "\xef\xbb\xbfx,y\r\n0.5,1.5\r\n2,-3\r\n4.25,5\r\n",
        "x,y\r0.5,1.5\r2,-3\r4.25,5\r",
        ",0,1\n0,0.5,1.5\n1,2,-3\n2,4.25,5\n",
        "0,1\n0.5,1.5\n2,-3\n4.25,5\n",
        ",x,y\n7,0.5,1.5\n3,2,-3\n9,4.25,5\n",
        "\"\",\"V1\",\"V2\"\n\"1\",0.5,1.5\n\"2\",2,-3\n\"3\",4.25,5\n",
        "\"V1\" \"V2\"\n\"1\" 0.5 1.5\n\"2\" 2 -3\n\"3\" 4.25 5\n",
        "sep=;\nPlate;;\nx;y;\n0,5;1,5;\n2;-3;\n4,25;5;\n;;\n",
        "x\ty\n0,5\t1,5\n2\t-3\n4,25\t5\n",
        ";;\n;x;y\n;0,5;1,5\n;2;-3\n;4,25;5\n",
        "3\n0.5 1.5\n2 -3\n4.25 5\n",
        "Nodes 3\n0.5 1.5\n2 -3\n4.25 5\n",
        "*Node\n1, 0.5, 1.5\n2, 2., -3.\n3, 4.25D0, 5\n",
        "name,x,y\na,0.5,1.5\nb,2,-3\nc,4.25,5\n"};
    static const double expected[] = {0.5, 1.5, 2, -3, 4.25, 5};
    weft_dense table;
    for (int i = 0; ctx->rank == 0 && i < LENGTH(texts); i++) {
        EXPECT_OK(read_text(texts[i], 6, &table));
        EXPECT(table.rows == 3 && table.cols == 2);
        for (int at = 0; at < LENGTH(expected); at++)
            EXPECT(((double *)table.values)[at] == expected[at]);
        weft_dense_free(&table);
    }
}

static void a_long_table_crosses_windows(weft_context *ctx) {
    enum {
        NODES = 70000
    };
    if (ctx->rank != 0)
        return;
    char *text = scratch(NODES, 48), *end = text;
    for (int i = 0; i < NODES; i++)
        end += snprintf(end, 48, "%d %d.5 -%d.25 1\n", 2 * i, i, i);
    weft_dense table;
    EXPECT_OK(read_text(text, NODES, &table));
    EXPECT(table.rows == NODES && table.cols == 3);
    const double *at = table.values;
    for (int i = 0; i < NODES; i++, at += 3)
        EXPECT(at[0] == i + 0.5 && at[1] == -i - 0.25 && at[2] == 1);
    weft_dense_free(&table);
}

static void bad_tables_are_refused(weft_context *ctx) {
    static const char *const cases[][2] = {
        {"", "no line holds"},
        {"x,y\n", "no line holds"},
        {"0.5 1\n2 3\n4\n", "line 3: the line has 1 cell, but line 1 has 2"},
        {"0.5 1\n2 3 4\n4 5\n", "line 2"},
        {"0.5,1\n2,nan\n4,5\n", "line 2: the coordinate 'nan' is not finite"},
        {"0.5,1\n2,3\n4,#N/A\n", "line 3"},
        {"0.5,1,2\n2,,3\n4,5,6\n", "line 2"},
        {"0.5,1\n2,3\nfour,5\n", "line 3"},
        {"0.5 1 2 3\n0.5 1 2 3\n", "4 columns"},
        {"1 2 3 4 5 6\n", "6 cells"},
        {"1.5\n2\n3\n4\n", "4 nodes, but the matrix has 6 rows"},
        {"%%MatrixMarket matrix array real general\n2 3\n1\n2\n3\n4\n5\n6\n", "Matrix Market"}};
    weft_dense table;
    for (int i = 0; ctx->rank == 0 && i < LENGTH(cases); i++)
        EXPECT_ERROR(read_text(cases[i][0], 6, &table), WEFT_ERR_FORMAT, cases[i][1]);
    table = (weft_dense)WEFT_DENSE_INIT;
    EXPECT_ERROR(weft_coordinates_read("grid5:3", 9, &table), WEFT_ERR_ARGUMENT, "mesh:");
}

/* Away from the fixed face a rotation costs no force, but only if the nodes are where they belong
 * and every row has kept its entries and its number. */
static void expect_free_rotation(weft_context *ctx, const char *name, double least_length) {
    weft_csr csr = WEFT_CSR_INIT;
    weft_dense table = WEFT_DENSE_INIT;
    int64_t *firsts;
    describe_case("%s", name);
    EXPECT_OK(weft_csr_load(ctx, name, WEFT_F64, &csr));
    EXPECT_OK(weft_csr_align(ctx, 3, &csr));
    EXPECT_OK(weft_starts_from_counts(ctx, csr.rows, &firsts));
    EXPECT(firsts[ctx->rank] % 3 == 0 && firsts[ctx->ranks] == csr.cols);
    EXPECT_OK(weft_coordinates_read(name, csr.cols, &table));
    EXPECT(table.cols == 3 && 3 * table.rows == csr.cols);
    const int32_t *starts = csr.row_start, *columns = csr.columns;
    const double *at = table.values, *values = csr.values;
    double length = 0;
    for (int64_t row = 0; row < csr.rows; row++) {
        double force = 0, x = at[(firsts[ctx->rank] + row) / 3 * 3];
        for (int32_t i = starts[row]; i < starts[row + 1]; i++) {
            const double *p = at + columns[i] / 3 * 3;
            double turned[] = {2 * p[2] - p[1], p[0] - 3 * p[2], 3 * p[1] - 2 * p[0]};
            force += values[i] * turned[columns[i] % 3];
        }
        EXPECT(x < 0.7 || fabs(force) < 1e-10);
        length = fmax(length, x);
    }
    EXPECT_OK(weft_reduce_reals(ctx, &length, 1, WEFT_MAX));
    EXPECT(length >= least_length && length < least_length + 0.3);
    free(firsts);
    weft_dense_free(&table);
    weft_csr_free(&csr);
}

static void meshes_give_their_nodes(weft_context *ctx) {
    expect_free_rotation(ctx, "mesh:elasticity-1k-shuffled", 1);
    expect_free_rotation(ctx, "mesh:beam-4k", 12);
}

static void aligning_may_empty_a_rank(weft_context *ctx) {
    weft_csr csr = WEFT_CSR_INIT;
    EXPECT_OK(weft_csr_load(ctx, "grid5:3", WEFT_C64, &csr));
    EXPECT_ERROR(weft_csr_align(ctx, 0, &csr), WEFT_ERR_ARGUMENT, "block_size");
    EXPECT_OK(weft_csr_align(ctx, 32, &csr));
    EXPECT(csr.rows == (ctx->rank == 0 ? 9 : 0) && csr.value_type == WEFT_C64);
    EXPECT(((const int32_t *)csr.row_start)[csr.rows] == (ctx->rank == 0 ? 33 : 0));
    weft_csr_free(&csr);
}

SUITE(coordinates) = {TEST(tables_read_as_people_save_them), TEST(a_long_table_crosses_windows),
                      TEST(bad_tables_are_refused),          TEST(meshes_give_their_nodes),
                      TEST(aligning_may_empty_a_rank),       {0}};
