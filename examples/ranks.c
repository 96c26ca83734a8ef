/* Assembles a 1-D stiffness matrix element by element across ranks, multiplies on the device,
 * and replaces the values as a Newton step would. */
#include <weft/weft_mpi.h>

#include <stdio.h>

enum {
    ELEMENTS = 1000, /* on each rank */
    ENTRIES = 4 * ELEMENTS
};

static void check(weft_status status) {
    if (status == WEFT_OK)
        return;
    fprintf(stderr, "%s\n", weft_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char **argv) {
    int provided, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    weft_context *ctx;
    check(weft_context_create_mpi(MPI_COMM_WORLD, NULL, &ctx));

    /* Elements share nodes, within a rank and between ranks. Weft sums what they both add. */
    static int32_t rows[ENTRIES], columns[ENTRIES];
    static double values[ENTRIES], part[2 * ELEMENTS];
    for (int i = 0; i < ENTRIES; i++) {
        rows[i] = rank * ELEMENTS + i / 4 + i % 4 / 2;
        columns[i] = rank * ELEMENTS + i / 4 + i % 2;
        values[i] = rows[i] == columns[i] ? 1 : -1;
    }
    weft_triplets triplets = WEFT_TRIPLETS_INIT;
    triplets.rows = triplets.cols = ranks * ELEMENTS + 1;
    triplets.count = ENTRIES;
    triplets.row_indices = rows;
    triplets.columns = columns;
    triplets.values = values;
    weft_matrix *a;
    weft_matrix_info info = WEFT_MATRIX_INFO_INIT;
    check(weft_matrix_from_triplets(ctx, &triplets, NULL, &a));
    check(weft_matrix_get_info(a, &info)); /* which rows Weft gave this rank */

    void *x, *y;
    size_t bytes = (size_t)info.local_rows * sizeof(double);
    for (int64_t i = 0; i < info.local_cols; i++)
        part[i] = (double)((info.first_col + i) * (info.first_col + i));
    check(weft_malloc(ctx, bytes, &x));
    check(weft_malloc(ctx, bytes, &y));
    check(weft_copy(ctx, x, part, bytes));

    for (int i = 0; i < ENTRIES; i++)
        values[i] *= 3;
    check(weft_matrix_set_values(a, values));
    check(weft_matrix_multiply(a, 1, x, 0, y));
    check(weft_copy(ctx, part, y, bytes));
    printf("rank %d: %s; y = %g inside\n", rank, info.description, part[1]);

    weft_free(ctx, x);
    weft_free(ctx, y);
    weft_matrix_destroy(&a);
    weft_context_destroy(&ctx);
    MPI_Finalize();
    return part[1] == -6 ? 0 : 1; /* three times minus the second derivative of i^2 */
}
