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

enum {
    HEIGHT,
    DEPTH,
    VELOCITY, /* it and the next two have two components */
    PREDICTED,
    FLUX,
    RHS,
    ARRAYS
};

typedef struct model {
    weft_context *ctx;
    weft_context_info info;
    basin basin;
    weft_view views[ARRAYS];
    cells cells;
} model;

typedef struct kernel {
    const model *model;
    stage what;
} kernel;

static double host[VELOCITY + 1][2 * (N + 2) * (N + 2)];

static void check(weft_status status) {
    if (status == WEFT_OK)
        return;
    fprintf(stderr, "%s\n", weft_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static int update(const weft_call *call) {
    const kernel *k = call->user;
    cells part = k->model->cells;
    for (int dim = 0; dim < 2; dim++)
        part.offset[dim] = call->offset[dim], part.extent[dim] = call->extent[dim];
#ifdef WEFT_WITH_CUDA
    if (k->model->info.device == WEFT_DEVICE_CUDA)
        return update_on_gpu(part, k->what, call->stream);
#endif
    update_on_cpu(part, k->what, call->threads);
    return 0;
}

/* Only the build has to be checked, since it reports any failure of recording. */
static void record_step(model *m, weft_solver *solver, weft_graph *graph, double **time) {
    static kernel kernels[3];
    const basin *b = &m->basin;
    const weft_view *v = m->views;
    weft_view height = WEFT_VIEW_INIT, velocity = WEFT_VIEW_INIT;
    weft_view_part(&v[HEIGHT], (int64_t[]){1, 1}, b->own, &height);
    weft_view_part(&v[VELOCITY], (int64_t[]){1, 1, 0}, (int64_t[]){b->own[0], b->own[1], 2},
                   &velocity);
    double *speed, *dt;
    weft_graph_add_scalar(graph, 0, &speed), weft_graph_add_scalar(graph, 0, &dt),
        weft_graph_add_scalar(graph, 0, time);
    m->cells.dt = dt;
    weft_view clock = WEFT_SCALAR_VIEW(*time);
    weft_view predicting[] = {v[VELOCITY], v[HEIGHT], v[DEPTH], WEFT_SCALAR_VIEW(dt)},
              accumulating[] = {v[FLUX], v[HEIGHT]}, correcting[] = {v[HEIGHT], v[PREDICTED]};
    weft_node nodes[] = {{sizeof *nodes, "predict", update, &kernels[0], predicting, &v[PREDICTED],
                          4, 2, WEFT_CAPTURABLE},
                         {sizeof *nodes, "accumulate", update, &kernels[1], accumulating, &v[RHS],
                          2, 1, WEFT_CAPTURABLE},
                         {sizeof *nodes, "correct", update, &kernels[2], correcting, &v[VELOCITY],
                          2, 1, WEFT_CAPTURABLE}};
    for (stage what = PREDICT; what <= CORRECT; what++)
        kernels[what] = (kernel){m, what};
    weft_solve_options from_last = WEFT_SOLVE_OPTIONS_INIT;
    from_last.has_guess = 1;

    weft_halo halo = {sizeof halo, 2, {b->ranks[0], b->ranks[1]}, {1, 1}, 0, {1, 1}};
    weft_factor cfl = {sizeof cfl, CFL * b->dx, NULL, speed}, step = {sizeof step, 1, dt, NULL};
    weft_graph_add_fields(graph, &halo, v, RHS);
    weft_graph_add_norm(graph, "fastest current", &velocity, WEFT_NORM_MAX, speed, NULL);
    weft_graph_add_assignment(graph, "time step", &cfl, 0, 2 * b->tau, dt, NULL);
    weft_graph_add_box_kernel(graph, &nodes[PREDICT], (int[]){1, 1, 1, 0}, NULL, NULL, NULL);
    weft_graph_add_box_kernel(graph, &nodes[ACCUMULATE], (int[]){1, 0}, NULL, NULL, NULL);
    weft_graph_add_solve(graph, "Helmholtz", solver, &v[RHS], &height, &from_last, NULL);
    weft_graph_add_box_kernel(graph, &nodes[CORRECT], (int[]){1, 0}, NULL, NULL, NULL);
    weft_graph_add_update(graph, "clock", &step, NULL, NULL, &clock, &clock, NULL);
    check(weft_graph_build(graph, NULL));
}

static size_t bytes_of(const weft_view *v) {
    return (size_t)(v->extent[0] * v->stride[0]) * sizeof(double);
}

static void make_arrays(model *m) {
    const basin *b = &m->basin;
    weft_view *v = m->views;
    set_start(b, host[HEIGHT], host[DEPTH], host[VELOCITY]);
    for (int i = 0; i < ARRAYS; i++) {
        int64_t ghosts = i == RHS ? 0 : 2, extent[] = {b->own[0] + ghosts, b->own[1] + ghosts, 2};
        v[i] = (weft_view)WEFT_VIEW_INIT;
        check(weft_view_dense(host, WEFT_F64, WEFT_ORDER_C, i < VELOCITY || i == RHS ? 2 : 3,
                              extent, &v[i]));
        check(weft_malloc(m->ctx, bytes_of(&v[i]), &v[i].array));
        if (i <= VELOCITY)
            check(weft_copy(m->ctx, v[i].array, host[i], bytes_of(&v[i])));
    }
    m->cells = (cells){v[HEIGHT].array,   v[DEPTH].array,     v[RHS].array,
                       v[VELOCITY].array, v[PREDICTED].array, v[FLUX].array,
                       .dx = b->dx,       .tau = b->tau,      .columns = b->own[1]};
}

static void measure_all(const model *m, double totals[2]) {
    for (int i = 0; i <= VELOCITY; i++)
        check(weft_copy(m->ctx, host[i], m->views[i].array, bytes_of(&m->views[i])));
    measure(&m->basin, host[HEIGHT], host[DEPTH], host[VELOCITY], totals);
    MPI_Allreduce(MPI_IN_PLACE, totals, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* In grey, from 0.03 below the rest level to as much above. Returns 0, or 1 on failure. */
static int write_picture(const model *m, const char *path) {
    static unsigned char own[N][N], all[N][N];
    const basin *b = &m->basin;
    for (int64_t i = 0; i < b->own[0]; i++)
        for (int64_t j = 0; j < b->own[1]; j++)
            own[b->first[0] + i][b->first[1] + j] = (unsigned char)fmin(
                255, fmax(0, 128 + 128 / 0.03 * host[HEIGHT][(i + 1) * (b->own[1] + 2) + j + 1]));
    MPI_Reduce(own, all, N * N, MPI_UNSIGNED_CHAR, MPI_MAX, 0, MPI_COMM_WORLD);
    if (m->info.rank > 0)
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
    model m = {.info = WEFT_CONTEXT_INFO_INIT};
    weft_context_options options = WEFT_CONTEXT_OPTIONS_INIT;
#ifndef WEFT_WITH_CUDA /* and so without shallow_water_cells.cu */
    options.device = WEFT_DEVICE_CPU;
#endif
    check(weft_context_create_mpi(MPI_COMM_WORLD, &options, &m.ctx));
    check(weft_context_get_info(m.ctx, &m.info));
    MPI_Dims_create(m.info.ranks, 2, ranks);
    m.basin = make_basin(N, N, ranks, m.info.rank);
    make_arrays(&m);

    weft_csr rows = helmholtz_rows(&m.basin, host[DEPTH]);
    weft_matrix *matrix;
    weft_solver *solver;
    weft_graph *graph;
    double *clock, time, before[2], after[2];
    check(weft_matrix_from_csr(m.ctx, &rows, NULL, &matrix));
    check(weft_solver_create(matrix, NULL, &solver));
    check(weft_graph_create(m.ctx, &graph));
    record_step(&m, solver, graph, &clock);

    measure_all(&m, before);
    check(weft_graph_run(graph, STEPS));
    check(weft_graph_get_scalar(graph, clock, &time));
    measure_all(&m, after);
    int failed = argc > 1 && write_picture(&m, argv[1]);
    if (m.info.rank == 0)
        printf("%d steps on %d x %d ranks of %s\ntime %.17g\nchange of mass %.2g\nenergy %.17g\n",
               STEPS, ranks[0], ranks[1], m.info.device_name, time, after[0] / before[0] - 1,
               after[1]);

    weft_graph_destroy(&graph);
    weft_solver_destroy(&solver);
    weft_matrix_destroy(&matrix);
    free_rows(rows);
    for (int i = 0; i < ARRAYS; i++)
        weft_free(m.ctx, m.views[i].array);
    weft_context_destroy(&m.ctx);
    MPI_Finalize();
    return failed || !(fabs(after[0] / before[0] - 1) < 1e-6);
}
