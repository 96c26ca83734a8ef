/* Smooths a periodic 2-D field across ranks. One plan replaces the packing and the messages, and
 * the interior is computed while the ghosts travel. */
#include <weft/weft_mpi.h>

#include <math.h>
#include <stdio.h>

enum {
    N = 64, /* cells a side on each rank, without the ghosts */
    STEPS = 50
};

static void check(weft_status status) {
    if (status == WEFT_OK)
        return;
    fprintf(stderr, "%s\n", weft_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Does the cells that read ghosts, or the others. */
static void smooth(double (*from)[N + 2], double (*to)[N + 2], int rim) {
    for (int i = 1; i <= N; i++)
        for (int j = 1; j <= N; j++)
            if ((i == 1 || i == N || j == 1 || j == N) == rim)
                to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) / 4;
}

int main(int argc, char **argv) {
    int provided, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    weft_context *ctx;
    check(weft_context_create_mpi(MPI_COMM_WORLD, NULL, &ctx));

    static double u[2][N + 2][N + 2];
    weft_view field = WEFT_VIEW_INIT;
    check(weft_view_dense(u[0], WEFT_F64, WEFT_ORDER_C, 2, (int64_t[]){N + 2, N + 2}, &field));
    weft_halo halo = WEFT_HALO_INIT;
    halo.dims = 2;
    halo.periodic[0] = halo.periodic[1] = 1;
    halo.ranks[0] = halo.ranks[1] = 0;
    MPI_Dims_create(ranks, 2, halo.ranks);
    weft_exchange *plan;
    check(weft_exchange_create_halo(ctx, &halo, &field, 1, NULL, &plan));

    /* One wave over the whole domain. Each step shrinks it by a known factor. */
    double a = 2 * M_PI / (N * halo.ranks[0]), b = 2 * M_PI / (N * halo.ranks[1]);
    int top = rank / halo.ranks[1] * N, left = rank % halo.ranks[1] * N;
    for (int i = 1; i <= N; i++)
        for (int j = 1; j <= N; j++)
            u[0][i][j] = cos(a * (top + i) + b * (left + j));
    double expected = u[0][1][1] * pow((cos(a) + cos(b)) / 2, STEPS);

    for (int step = 0; step < STEPS; step++) {
        check(weft_exchange_begin(plan));
        smooth(u[step % 2], u[1 - step % 2], 0);
        check(weft_exchange_end(plan, WEFT_NO_TIMEOUT));
        smooth(u[step % 2], u[1 - step % 2], 1);
        check(weft_exchange_swap(plan, u[0], u[1]));
    }
    printf("rank %d: %.12f in its corner, %.12f expected\n", rank, u[STEPS % 2][1][1], expected);

    weft_exchange_destroy(&plan);
    weft_context_destroy(&ctx);
    MPI_Finalize();
    return fabs(u[STEPS % 2][1][1] - expected) < 1e-12 ? 0 : 1;
}
