/* Heat in a periodic 3-D box, on any number of ranks, on CPUs or GPUs. The step is recorded in
 * serial order, and Weft finds that the interior can run while the ghosts travel.
 *
 *     mpirun -n 4 example-heat [SCHEDULE.dot] */
#include "heat_kernels.h"

#include <weft/weft_mpi.h>

#include <math.h>
#include <stdio.h>

enum {
    N = 32, /* cells a side on each rank, without the ghosts */
    SIDE = N + 2,
    STEPS = 51
};

typedef struct model {
    weft_context *ctx;
    weft_context_info info;
    weft_halo halo;
    void *u, *v;
    double *rate;
} model;

static void check(weft_status status) {
    if (status == WEFT_OK)
        return;
    fprintf(stderr, "%s\n", weft_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

/* The views say which box to do, and which array is which in this step. */
static int update(const weft_call *call) {
    const model *m = call->user;
    const weft_view *to = call->writes[0];
    heat_box box = {(double *)call->reads[0]->array + to->offset,
                    (double *)to->array + to->offset,
                    {(int)to->extent[0], (int)to->extent[1], (int)to->extent[2]},
                    to->stride[0],
                    to->stride[1],
                    m->rate};
#ifdef WEFT_WITH_CUDA
    if (m->info.device == WEFT_DEVICE_CUDA)
        return heat_on_gpu(box, call->stream);
#endif
    heat_on_cpu(box, call->threads);
    return 0;
}

static void record_step(model *m, weft_graph *graph, weft_exchange **plan) {
    static const char *const names[] = {"interior", "bottom", "top",  "front",
                                        "back",     "left",   "right"};
    weft_view u = WEFT_VIEW_INIT, v = WEFT_VIEW_INIT, read = WEFT_VIEW_INIT,
              written = WEFT_VIEW_INIT;
    check(weft_view_dense(m->u, WEFT_F64, WEFT_ORDER_C, 3, (int64_t[]){SIDE, SIDE, SIDE}, &u));
    check(weft_view_dense(m->v, WEFT_F64, WEFT_ORDER_C, 3, (int64_t[]){SIDE, SIDE, SIDE}, &v));
    check(weft_exchange_create_halo(m->ctx, &m->halo, &u, 1, NULL, plan));
    check(weft_graph_add_exchange(graph, "halo", *plan, NULL));
    for (int part = 0; part < 7; part++) {
        int64_t at[3], size[3];
        heat_part(N, part, at, size);
        check(weft_view_part(&v, at, size, &written));
        check(weft_view_part(&u, (int64_t[]){at[0] - 1, at[1] - 1, at[2] - 1},
                             (int64_t[]){size[0] + 2, size[1] + 2, size[2] + 2}, &read));
        weft_node kernel = {sizeof kernel,  names[part], update, m, &read, &written, 1, 1,
                            WEFT_CAPTURABLE};
        check(weft_graph_add_kernel(graph, &kernel, NULL));
    }
    check(weft_graph_add_rotation(graph, (void *[]){m->u, m->v}, 2));
    check(weft_graph_add_scalar(graph, 0, &m->rate));
    check(weft_graph_build(graph, NULL));
}

/* One wave across the whole box, at a cell of this rank's array. Its ghosts get NaN. */
static double wave(const model *m, int cell) {
    double phase = 0;
    for (int dim = 2, rank = m->info.rank; dim >= 0; cell /= SIDE, rank /= m->halo.ranks[dim--]) {
        if (cell % SIDE == 0 || cell % SIDE > N)
            return NAN;
        phase +=
            2 * M_PI * (rank % m->halo.ranks[dim] * N + cell % SIDE) / (m->halo.ranks[dim] * N);
    }
    return sin(phase);
}

/* What one step leaves of that wave: the scheme's form of exp(-k^2 dt). */
static double decay(const model *m, double rate) {
    double factor = 1;
    for (int dim = 0; dim < 3; dim++)
        factor -= 2 * rate * (1 - cos(2 * M_PI / (m->halo.ranks[dim] * N)));
    return factor;
}

static int count_wrong_cells(model *m, weft_graph *graph) {
    static double field[SIDE * SIDE * SIDE];
    double amplitude = 1;
    void *result;
    int wrong = 0;
    for (int cell = 0; cell < SIDE * SIDE * SIDE; cell++)
        field[cell] = wave(m, cell);
    check(weft_copy(m->ctx, m->u, field, sizeof field));
    for (int run = 1; run <= 3; run++) { /* each with a longer time step */
        check(weft_graph_set_scalar(graph, m->rate, 0.05 * run));
        check(weft_graph_run(graph, STEPS));
        amplitude *= pow(decay(m, 0.05 * run), STEPS);
    }
    check(weft_graph_get_array(graph, m->u, &result));
    check(weft_copy(m->ctx, field, result, sizeof field));
    for (int cell = 0; cell < SIDE * SIDE * SIDE; cell++)
        wrong += !isnan(wave(m, cell)) && !(fabs(field[cell] - amplitude * wave(m, cell)) < 1e-12);
    printf("rank %d on %s: the wave has decayed to %.6f, and %d cells differ\n", m->info.rank,
           m->info.device_name, amplitude, wrong);
    return wrong;
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    model m = {.info = WEFT_CONTEXT_INFO_INIT,
               .halo = {sizeof m.halo, 3, {0, 0, 0}, {1, 1, 1}, 0, {1, 1, 1}}};
    weft_context_options options = WEFT_CONTEXT_OPTIONS_INIT;
#ifndef WEFT_WITH_CUDA /* and so without heat_kernels.cu */
    options.device = WEFT_DEVICE_CPU;
#endif
    check(weft_context_create_mpi(MPI_COMM_WORLD, &options, &m.ctx));
    check(weft_context_get_info(m.ctx, &m.info));
    MPI_Dims_create(m.info.ranks, 3, m.halo.ranks);
    check(weft_malloc(m.ctx, sizeof(double[SIDE][SIDE][SIDE]), &m.u));
    check(weft_malloc(m.ctx, sizeof(double[SIDE][SIDE][SIDE]), &m.v));

    weft_graph *graph;
    weft_exchange *plan;
    check(weft_graph_create(m.ctx, &graph));
    record_step(&m, graph, &plan);
    if (argc > 1 && m.info.rank == 0)
        check(weft_graph_write_dot(graph, argv[1]));
    int wrong = count_wrong_cells(&m, graph);

    weft_graph_destroy(&graph);
    weft_exchange_destroy(&plan);
    weft_free(m.ctx, m.u);
    weft_free(m.ctx, m.v);
    weft_context_destroy(&m.ctx);
    MPI_Finalize();
    return wrong != 0;
}
