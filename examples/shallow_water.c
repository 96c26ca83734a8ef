/* Semi-implicit shallow water on a 2-D grid of ranks, on CPUs or GPUs. The whole step is one graph:
 * the CFL time step, three kernels and a Helmholtz solve. Weft adds the halo exchanges.
 *
 *     mpirun -n 4 example-shallow-water [HEIGHT.pgm] */
#include "shallow_water_basin.h"
#include "shallow_water_cells.h"

#include <weft/weft_mpi.h>

#include <stdio.h>

enum {
    N = 128, /* cells a side, of the whole basin */
    STEPS = 60
};

static weft_context *ctx;
static weft_context_info info = WEFT_CONTEXT_INFO_INIT;
static basin b;
static cells block;
static weft_view height, depth, rhs, velocity, predicted, flux;
static double host[3][2 * (N + 2) * (N + 2)]; /* the height, the depth and the velocity */

static void check(weft_status status) {
    if (status == WEFT_OK)
        return;
    fprintf(stderr, "%s\n", weft_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static size_t bytes_of(weft_view v) {
    return (size_t)(v.extent[0] * v.stride[0]) * sizeof(double);
}

static double *make_array(weft_view *v, int64_t ghosts, int64_t components, const double *start) {
    int64_t extent[] = {b.own[0] + 2 * ghosts, b.own[1] + 2 * ghosts, components};
    *v = (weft_view)WEFT_VIEW_INIT;
    check(weft_view_dense(host, WEFT_F64, WEFT_ORDER_C, 3, extent, v));
    check(weft_malloc(ctx, bytes_of(*v), &v->array));
    check(weft_copy(ctx, v->array, start, start ? bytes_of(*v) : 0));
    return v->array;
}

static weft_view owned(weft_view v) {
    weft_view_part(&v, (int64_t[]){1, 1, 0}, (int64_t[]){b.own[0], b.own[1], v.extent[2]}, &v);
    return v;
}

static int update(const weft_call *call) {
    cells part = part_of(block, call->offset, call->extent);
    stage what = *(stage *)call->user;
    return info.device == WEFT_DEVICE_CUDA ? update_on_gpu(part, what, call->stream)
                                           : update_on_cpu(part, what, call->threads);
}

/* The views that it writes follow those that it reads. */
static void add_stage(weft_graph *g, stage what, weft_view *v, int reads, int writes, int *reach) {
    static stage stages[] = {PREDICT, ACCUMULATE, CORRECT};
    weft_node node = {sizeof node, stage_names[what], update, &stages[what], v, v + reads, reads,
                      writes,      WEFT_CAPTURABLE};
    weft_graph_add_box_kernel(g, &node, reach, NULL, NULL, NULL);
}

/* Returns the model's clock. The build reports any failure of recording. */
static double *record_step(weft_graph *g, weft_solver *solver) {
    double *speed = NULL, *time = NULL;
    weft_graph_add_scalar(g, 0, &speed);
    weft_graph_add_scalar(g, 0, &block.dt);
    weft_graph_add_scalar(g, 0, &time);
    weft_view dt = WEFT_SCALAR_VIEW(block.dt), clock = WEFT_SCALAR_VIEW(time);
    weft_view unknowns = owned(height), current = owned(velocity);
    weft_halo halo = {sizeof halo, 2, {b.ranks[0], b.ranks[1]}, {1, 1}, 0, {1, 1}};
    weft_factor cfl = {sizeof cfl, CFL * b.dx, NULL, speed};
    weft_solve_options from_last = WEFT_SOLVE_OPTIONS_INIT;
    from_last.has_guess = 1;

    weft_graph_add_fields(g, &halo, (weft_view[]){height, depth, velocity, flux}, 4);
    weft_graph_add_norm(g, "fastest current", &current, WEFT_NORM_MAX, speed, NULL);
    weft_graph_add_assignment(g, "time step", &cfl, 0, 2 * b.tau, block.dt, NULL);
    add_stage(g, PREDICT, (weft_view[]){velocity, height, depth, dt, predicted, flux}, 4, 2,
              (int[]){1, 1, 1, 0});
    add_stage(g, ACCUMULATE, (weft_view[]){flux, height, rhs}, 2, 1, (int[]){1, 0});
    weft_graph_add_solve(g, "Helmholtz", solver, &rhs, &unknowns, &from_last, NULL);
    add_stage(g, CORRECT, (weft_view[]){height, predicted, velocity}, 2, 1, (int[]){1, 0});
    weft_graph_add_update(g, "clock", NULL, &dt, NULL, &clock, &clock, NULL);
    check(weft_graph_build(g, NULL));
    return time;
}

static void measure_all(double totals[2]) {
    check(weft_copy(ctx, host[0], height.array, bytes_of(height)));
    check(weft_copy(ctx, host[2], velocity.array, bytes_of(velocity)));
    measure(&b, host[0], host[1], host[2], totals);
    MPI_Allreduce(MPI_IN_PLACE, totals, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* In grey, from 0.03 below the rest level to as much above. Returns 0, or 1 on failure. */
static int write_picture(const char *path) {
    static unsigned char own[N][N], all[N][N];
    for (int64_t i = 0; i < b.own[0]; i++)
        for (int64_t j = 0; j < b.own[1]; j++)
            own[b.first[0] + i][b.first[1] + j] = (unsigned char)fmin(
                255, fmax(0, 128 + 128 / 0.03 * host[0][(i + 1) * (b.own[1] + 2) + j + 1]));
    MPI_Reduce(own, all, N * N, MPI_UNSIGNED_CHAR, MPI_MAX, 0, MPI_COMM_WORLD);
    if (info.rank > 0)
        return 0;
    FILE *file = fopen(path, "wb");
    int is_written =
        file && fprintf(file, "P5 %d %d 255\n", N, N) > 0 && fwrite(all, sizeof all, 1, file) == 1;
    if (file && fclose(file) == 0 && is_written)
        return 0;
    perror(path);
    return 1;
}

int main(int argc, char **argv) {
    int provided, ranks[2] = {0, 0};
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    check(weft_context_create_mpi(MPI_COMM_WORLD, NULL, &ctx));
    check(weft_context_get_info(ctx, &info));
    MPI_Dims_create(info.ranks, 2, ranks);
    b = make_basin(N, N, ranks, info.rank);
    set_start(&b, host[0], host[1], host[2]);
    block = (cells){make_array(&height, 1, 1, host[0]),
                    make_array(&depth, 1, 1, host[1]),
                    make_array(&rhs, 0, 1, NULL),
                    make_array(&velocity, 1, 2, host[2]),
                    make_array(&predicted, 1, 2, NULL),
                    make_array(&flux, 1, 2, NULL),
                    .dx = b.dx,
                    .tau = b.tau,
                    .columns = b.own[1]};

    weft_csr rows = helmholtz_rows(&b, host[1]);
    weft_matrix *matrix;
    weft_solver *solver;
    weft_graph *graph;
    check(weft_matrix_from_csr(ctx, &rows, NULL, &matrix));
    check(weft_solver_create(matrix, NULL, &solver));
    check(weft_graph_create(ctx, &graph));
    double *clock = record_step(graph, solver), time, before[2], after[2];

    measure_all(before);
    check(weft_graph_run(graph, STEPS));
    check(weft_graph_get_scalar(graph, clock, &time));
    measure_all(after);
    int failed = argc > 1 && write_picture(argv[1]);
    if (info.rank == 0)
        printf("%d steps on %d x %d ranks of %s\ntime %.17g\nchange of mass %.2g\nenergy %.17g\n",
               STEPS, ranks[0], ranks[1], info.device_name, time, after[0] / before[0] - 1,
               after[1]);

    weft_graph_destroy(&graph);
    weft_solver_destroy(&solver);
    weft_matrix_destroy(&matrix);
    free_rows(rows);
    void *arrays[] = {block.height,   block.depth,     block.rhs,
                      block.velocity, block.predicted, block.flux};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        weft_free(ctx, arrays[i]);
    weft_context_destroy(&ctx);
    MPI_Finalize();
    return failed || !(fabs(after[0] / before[0] - 1) < 1e-6);
}
