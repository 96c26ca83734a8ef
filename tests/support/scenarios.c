/* The API scenarios, one function for each. */
#include "support/scenarios.h"

#include "comm/scotch.h"
#include "core/random.h"
#include "support/allocation_faults.h"

#include <stdio.h>
#ifdef WEFT_WITH_MPI
#include "weft/weft_mpi.h"
#endif

/* The only error allowed is a lack of memory, and its message must say so. */
static bool ranks_succeed(const attempt *a, weft_status status, bool are_alike, const char *call) {
    int64_t largest[] = {status, -(int64_t)status};
    bool is_explained = status == WEFT_OK || (status == WEFT_ERR_PEER && !are_alike) ||
                        (status == WEFT_ERR_MEMORY && strstr(weft_last_error(), "memory"));
    if (!is_explained)
        fail_test(__FILE__, __LINE__, "%s gave %d: %s", call, status, weft_last_error());
    EXPECT_OK(weft_reduce(a->fixture->ctx, largest, 2, WEFT_MAX));
    if (are_alike && largest[0] != -largest[1])
        fail_test(__FILE__, __LINE__, "%s failed on some ranks only", call);
    return largest[0] == WEFT_OK;
}

#define TOGETHER(call) ranks_succeed(a, call, true, #call)
#define ALONE(call) ranks_succeed(a, call, false, #call)

static bool resume_faults(bool succeeded) {
    suspend_faults(false);
    return succeeded;
}

/* For steps that another scenario injects faults into. */
#define WITHOUT_FAULTS(steps) (suspend_faults(true), resume_faults(steps))

static weft_view view_of(const attempt *a, int array, int64_t rows, int64_t cols) {
    weft_view view = WEFT_VIEW_INIT;
    EXPECT_OK(weft_view_dense(a->fixture->arrays[array], WEFT_F64, WEFT_ORDER_C, 2,
                              (int64_t[]){rows, cols}, &view));
    return view;
}

static bool make_halo(attempt *a, weft_transport transport) {
    weft_exchange_options options = {sizeof options, transport, 1, WEFT_AUTO};
    weft_halo halo = {sizeof halo, 2, {a->ctx->ranks, 1}, {1, 1}, 1, {1, 1}};
    weft_view fields[] = {view_of(a, 0, 6, 6), view_of(a, 1, 6, 6)};
    return TOGETHER(weft_exchange_create_halo(a->ctx, &halo, fields, 2, &options, &a->plan));
}

static bool exchange_halos(attempt *a, int kind) {
    return make_halo(a, kind ? WEFT_TRANSPORT_STAGED : WEFT_TRANSPORT_AUTO) &&
           ALONE(weft_exchange_swap(a->plan, a->fixture->arrays[0], a->fixture->arrays[2])) &&
           ALONE(weft_exchange_run(a->plan));
}

static bool exchange_ghosts(attempt *a, int kind) {
    int32_t ranks = a->ctx->ranks, own[3], wanted[] = {0, 3 * ranks - 1, 0};
    for (int i = 0; i < 3; i++)
        own[i] = i * ranks + a->ctx->rank;
    weft_ghosts ghosts = {sizeof ghosts, 3, 3, kind ? own : NULL, wanted, WEFT_I32, 0, WEFT_DIM(1)};
    weft_view field = view_of(a, 0, 6, 2);
    return TOGETHER(
               weft_exchange_create_ghosts(a->ctx, &ghosts, &field, NULL, 1, NULL, &a->plan)) &&
           ALONE(weft_exchange_run(a->plan));
}

/* Only the commit is checked, as the header allows. */
static bool exchange_by_hand(attempt *a, int kind) {
    int ranks = a->ctx->ranks, next = (a->ctx->rank + 1) % ranks;
    int last = (a->ctx->rank + ranks - 1) % ranks;
    weft_index_list list = {sizeof list, 3, (int32_t[]){5, 1, 2}, NULL, WEFT_I32, 0, 0};
    weft_view sent = view_of(a, 0, 2, 4), received = view_of(a, 1, 1, 3);
    weft_transfer_options how = WEFT_TRANSFER_OPTIONS_INIT;
    sent.picks = &list;
    if (kind == 1)
        return ALONE(weft_send_receive(a->ctx, &sent, next, &received, last, 7));
    how.method = weft_is_gpu(&a->ctx->device) ? WEFT_METHOD_PACK : WEFT_METHOD_DATATYPE;
    if (!TOGETHER(weft_exchange_create(a->ctx, NULL, &a->plan)))
        return false;
    weft_exchange_add_send(a->plan, &sent, next, 7, &how);
    weft_exchange_add_receive(a->plan, &received, last, 7, NULL);
    return TOGETHER(weft_exchange_commit(a->plan)) && ALONE(weft_exchange_run(a->plan));
}

static bool run_collective(attempt *a, int kind) {
    weft_view one = view_of(a, 0, 1, a->ctx->ranks), other = view_of(a, 1, 1, a->ctx->ranks);
    weft_view all = view_of(a, 1, a->ctx->ranks, a->ctx->ranks);
    weft_exchange **plan = &a->plan;
    weft_status made =
        kind == 0   ? weft_exchange_create_allreduce(a->ctx, &one, &other, WEFT_SUM, NULL, plan)
        : kind == 1 ? weft_exchange_create_broadcast(a->ctx, &one, 0, NULL, plan)
        : kind == 2 ? weft_exchange_create_allgather(a->ctx, &one, &all, NULL, NULL, plan)
                    : weft_exchange_create_alltoall(a->ctx, &one, NULL, NULL, &other, NULL, NULL,
                                                    NULL, plan);
    return TOGETHER(made) && ALONE(weft_exchange_run(*plan));
}

static int do_nothing(const weft_call *call) {
    return call == NULL;
}

/* Only the build is checked, as the header allows. */
static bool record_step(attempt *a) {
    weft_view u = view_of(a, 0, 6, 6), v = view_of(a, 2, 6, 6), sum = view_of(a, 3, 6, 6);
    weft_node node = {sizeof node, "node", do_nothing, NULL, &u, &v, 1, 1, WEFT_CAPTURABLE};
    double *scalar;
    if (!WITHOUT_FAULTS(make_halo(a, WEFT_TRANSPORT_AUTO)) ||
        !ALONE(weft_graph_create(a->ctx, &a->graph)))
        return false;
    weft_graph_add_exchange(a->graph, "halo", a->plan, NULL);
    weft_graph_add_copy(a->graph, "copy", &u, &v, NULL);
    weft_graph_add_kernel(a->graph, &node, NULL);
    weft_graph_add_host(a->graph, &node, NULL);
    weft_graph_add_allreduce(a->graph, "sum", &v, &sum, WEFT_SUM, NULL);
    weft_graph_add_barrier(a->graph, NULL, NULL);
    weft_graph_add_reverse(a->graph, "back", a->plan, WEFT_MAX, NULL);
    weft_graph_add_edge(a->graph, 0, 3);
    weft_graph_add_scalar(a->graph, 1, &scalar);
    weft_graph_add_rotation(a->graph, (void *[]){u.array, v.array}, 2);
    return TOGETHER(weft_graph_build(a->graph, NULL));
}

static bool replay_step(attempt *a, int kind) {
    weft_graph_info info = WEFT_GRAPH_INFO_INIT;
    if (!record_step(a))
        return false;
    if (kind == 1)
        return TOGETHER(weft_graph_tune(a->graph, 1e-9));
    if (kind == 2)
        return TOGETHER(weft_trace_start(a->ctx)) && TOGETHER(weft_graph_run(a->graph, 1)) &&
               TOGETHER(weft_trace_write(a->ctx, a->fixture->output));
    return ALONE(weft_graph_check(a->graph)) && ALONE(weft_graph_get_info(a->graph, &info)) &&
           TOGETHER(weft_graph_run(a->graph, 4));
}

static bool schedule_tasks(attempt *a, int kind) {
    weft_graph_options options = WEFT_GRAPH_OPTIONS_INIT;
    options.streams = kind ? 2 : WEFT_AUTO;
    return TOGETHER(weft_graph_read(a->ctx, a->fixture->tasks_file, &a->graph)) &&
           TOGETHER(weft_graph_build(a->graph, &options)) &&
           ALONE(weft_graph_write_dot(a->graph, a->fixture->output));
}

static bool load_matrix(attempt *a, int kind) {
    const char *sources[] = {a->fixture->matrix_file, "random:9x7:20", "cloud:40:3", "rmat:4:2"};
    return TOGETHER(weft_csr_load(a->ctx, sources[kind], kind ? WEFT_F32 : WEFT_C128, &a->csr)) &&
           (kind != 2 || (TOGETHER(weft_csr_align(a->ctx, 8, &a->csr)) &&
                          ALONE(weft_coordinates_read("mesh:aniso-100", 100, &a->dense))));
}

static bool use_files(attempt *a, int kind) {
    double values[] = {1, 2};
    if (kind == 0)
        return TOGETHER(weft_vector_write(a->ctx, a->fixture->vector_file, WEFT_F64, 2, values)) &&
               TOGETHER(weft_vector_read(a->ctx, a->fixture->vector_file, WEFT_F64, 2, values));
    weft_dense dense = {sizeof dense, 1, 2, WEFT_F64, WEFT_ORDER_C, values};
    return ALONE(weft_history_write(a->fixture->output, values, 2, 0.1)) &&
           ALONE(weft_dense_write(a->fixture->dense_file, &dense)) &&
           ALONE(weft_dense_read(a->fixture->dense_file, &a->dense));
}

/* The kinds are the endings of the fixture's converted files. */
static bool convert_matrix(attempt *a, int kind) {
    const char *path = a->fixture->converted_files[kind];
    int has_rhs;
    if (!WITHOUT_FAULTS(TOGETHER(weft_csr_load(a->ctx, "grid5:3", WEFT_F64, &a->csr))) ||
        !TOGETHER(weft_csr_write(a->ctx, path, &a->csr)) ||
        !ALONE(weft_pattern_write(a->fixture->output, &a->csr, NULL)))
        return false;
    weft_csr_free(&a->csr);
    return TOGETHER(weft_csr_load(a->ctx, path, WEFT_F64, &a->csr)) &&
           TOGETHER(weft_rhs_find(a->ctx, path, &has_rhs));
}

static bool plan_matrix(attempt *a, weft_type type, const weft_matrix_options *options) {
    return TOGETHER(weft_csr_load(a->ctx, "grid5:6", type, &a->csr)) &&
           TOGETHER(weft_matrix_from_csr(a->ctx, &a->csr, options, &a->matrix));
}

static bool multiply(attempt *a, weft_matrix *matrix) {
    return ALONE(weft_matrix_multiply(matrix, 1, a->fixture->arrays[0], 0, a->fixture->arrays[1]));
}

/* Each format, with a mode of its own. */
static bool multiply_rows(attempt *a, int kind) {
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    options.format = (weft_format)(kind + 1);
    options.mode = (weft_mode)(kind + 1);
    return plan_matrix(a, WEFT_F64, &options) &&
           TOGETHER(weft_matrix_set_values(a->matrix, a->csr.values)) && multiply(a, a->matrix);
}

static bool multiply_triplets(attempt *a, int kind) {
    int32_t rows[] = {4, 0, 4, 2}, columns[] = {0, 3, 0, 1};
    double values[] = {1, 2, 3, 4, 5, 6, 7, 8};
    weft_triplets triplets = {
        sizeof triplets, 5, 4, 4, rows, columns, values, WEFT_I32, kind ? WEFT_C128 : WEFT_F64, 0};
    weft_matrix *transpose;
    return TOGETHER(weft_matrix_from_triplets(a->ctx, &triplets, NULL, &a->matrix)) &&
           TOGETHER(weft_matrix_transpose(a->matrix, kind, &transpose)) &&
           TOGETHER(weft_matrix_set_values(a->matrix, values)) && multiply(a, transpose);
}

static bool multiply_several(attempt *a, int kind) {
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    options.format = kind ? WEFT_FORMAT_BALANCED : WEFT_FORMAT_AUTO;
    options.mode = kind ? WEFT_MODE_ALLGATHER : WEFT_MODE_AUTO;
    double x[2 * 36] = {0}, y[2 * 36];
    return WITHOUT_FAULTS(plan_matrix(a, WEFT_F64, &options)) &&
           TOGETHER(weft_spmm_create(a->matrix, 2, WEFT_ORDER_C, &a->spmm)) &&
           ALONE(weft_spmm_run(a->spmm, 1, x, WEFT_AUTO, 0, y, WEFT_AUTO));
}

static bool use_files_of_vectors(attempt *a, int kind) {
    double values[] = {1, 2, 3, 4};
    weft_dense two = {sizeof two, 2, 2, WEFT_F64, (weft_order)kind, values};
    return TOGETHER(weft_vectors_write(a->ctx, a->fixture->vector_file, &two)) &&
           TOGETHER(weft_vectors_read(a->ctx, a->fixture->vector_file, WEFT_F64, 2, &a->dense));
}

/* Kind 0 only moves vectors, which the GPU in software can do too. */
static bool partition_rows(attempt *a, int kind) {
    double *const *arrays = a->fixture->arrays;
    weft_row_partition_options options = WEFT_ROW_PARTITION_OPTIONS_INIT;
    options.always = weft_scotch_require(a->fixture->ctx) == WEFT_OK;
    if (!WITHOUT_FAULTS(TOGETHER(weft_csr_load(a->ctx, "grid5:6", WEFT_F64, &a->csr))) ||
        !TOGETHER(weft_row_partition_create(a->ctx, &a->csr, &options, &a->partition)))
        return false;
    if (kind)
        return TOGETHER(weft_matrix_from_partition(a->partition, &a->csr, NULL, &a->matrix)) &&
               multiply(a, a->matrix);
    return TOGETHER(weft_row_partition_forward(a->partition, arrays[0], arrays[1])) &&
           TOGETHER(weft_row_partition_backward(a->partition, arrays[1], arrays[2]));
}

static bool record_product(attempt *a, int kind) {
    double *const *arrays = a->fixture->arrays;
    weft_matrix_timing timing = WEFT_MATRIX_TIMING_INIT;
    if (!WITHOUT_FAULTS(plan_matrix(a, WEFT_F64, NULL)))
        return false;
    if (kind)
        return TOGETHER(weft_matrix_time(a->matrix, arrays[0], arrays[1], 1, &timing));
    if (!ALONE(weft_graph_create(a->ctx, &a->graph)))
        return false;
    weft_graph_add_multiply(a->graph, NULL, a->matrix, NULL, arrays[0], NULL, arrays[1], NULL);
    return TOGETHER(weft_graph_build(a->graph, NULL)) && TOGETHER(weft_graph_run(a->graph, 1));
}

/* Each method, with a preconditioner of its own. */
static bool solve(attempt *a, int kind) {
    weft_solver_options options = WEFT_SOLVER_OPTIONS_INIT;
    weft_solve_options limits = WEFT_SOLVE_OPTIONS_INIT;
    options.method = (weft_solver_method)kind;
    options.precond = kind ? (weft_precond)(kind + 1) : WEFT_PRECOND_AUTO;
    options.restart = 3;
    limits.rtol = 0.5;
    return WITHOUT_FAULTS(plan_matrix(a, WEFT_F64, NULL)) &&
           TOGETHER(weft_solver_create(a->matrix, &options, &a->solver)) &&
           TOGETHER(
               weft_solve(a->solver, a->fixture->arrays[0], a->fixture->arrays[1], &limits, NULL));
}

/* Scalar levels, and levels of blocks, whose values are then renewed. */
static bool solve_by_multigrid(attempt *a, int kind) {
    double *const *arrays = a->fixture->arrays;
    weft_solver_options options = WEFT_SOLVER_OPTIONS_INIT;
    weft_solve_options limits = WEFT_SOLVE_OPTIONS_INIT;
    double ones[SCENARIO_ELEMENTS];
    for (int i = 0; i < SCENARIO_ELEMENTS; i++)
        ones[i] = 1;
    options.precond = WEFT_PRECOND_AMG;
    options.near_null = kind ? ones : NULL;
    options.near_null_count = kind;
    limits.rtol = 0.5;
    return WITHOUT_FAULTS(TOGETHER(weft_csr_load(a->ctx, "grid5:32", WEFT_F64, &a->csr)) &&
                          TOGETHER(weft_matrix_from_csr(a->ctx, &a->csr, NULL, &a->matrix))) &&
           TOGETHER(weft_solver_create(a->matrix, &options, &a->solver)) &&
           WITHOUT_FAULTS(TOGETHER(weft_matrix_set_values(a->matrix, a->csr.values))) &&
           TOGETHER(weft_solve(a->solver, arrays[0], arrays[1], &limits, NULL));
}

static bool precondition(attempt *a, int kind) {
    (void)kind;
    return WITHOUT_FAULTS(plan_matrix(a, WEFT_F64, NULL)) &&
           TOGETHER(weft_solver_create_preconditioner(a->matrix, NULL, &a->solver)) &&
           TOGETHER(
               weft_solver_precondition(a->solver, a->fixture->arrays[0], a->fixture->arrays[1]));
}

/* A saddle point of 4 rows, whose last two are equal, or else a graph's Laplacian. */
static bool plan_singular(attempt *a, bool is_saddle_point) {
    static const int32_t rows[] = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 3, 3};
    static const int32_t columns[] = {0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 0, 1, 3};
    static const double values[][14] = {{3, -1, -1, -1, -1, 3, -1, -1, -1, -1, 2, -1, -1, 2},
                                        {4, -1, 1, 1, -1, 4, 2, 2, 1, 2, 0, 1, 2, 0}};
    weft_triplets t = {
        sizeof t, 4,        4, a->ctx->rank == 0 ? 14 : 0, rows, columns, values[is_saddle_point],
        WEFT_I32, WEFT_F64, 0};
    return TOGETHER(weft_matrix_from_triplets(a->ctx, &t, NULL, &a->matrix));
}

/* The preconditioners for hard matrices, and the search for a null space. b is left outside the
 * range only for that search. */
static bool solve_singular(attempt *a, int kind) {
    static const weft_precond preconds[] = {WEFT_PRECOND_SCHUR, WEFT_PRECOND_ILU,
                                            WEFT_PRECOND_DIRECT, WEFT_PRECOND_JACOBI};
    double *const *arrays = a->fixture->arrays;
    weft_solver_options options = WEFT_SOLVER_OPTIONS_INIT;
    weft_solve_options limits = WEFT_SOLVE_OPTIONS_INIT;
    options.precond = kind == 2 && !getenv("WEFT_HAS_MUMPS") ? WEFT_PRECOND_NONE : preconds[kind];
    options.method = WEFT_SOLVER_GMRES;
    limits.rtol = 1e-3;
    if (!WITHOUT_FAULTS(plan_singular(a, kind < 3) &&
                        TOGETHER(weft_matrix_multiply(a->matrix, 1, arrays[0], 0, arrays[1]))) ||
        !TOGETHER(weft_solver_create(a->matrix, &options, &a->solver)))
        return false;
    weft_status status = weft_solve(a->solver, arrays[kind < 3], arrays[2], &limits, NULL);
    return TOGETHER(status == WEFT_ERR_NOT_CONVERGED && kind == 3 ? WEFT_OK : status);
}

static bool solve_several(attempt *a, int kind) {
    weft_solve_options limits = WEFT_SOLVE_OPTIONS_INIT;
    limits.rtol = 0.1;
    return WITHOUT_FAULTS(TOGETHER(weft_csr_load(a->ctx, "grid27:5", WEFT_F64, &a->csr)) &&
                          TOGETHER(weft_matrix_from_csr(a->ctx, &a->csr, NULL, &a->matrix)) &&
                          TOGETHER(weft_solver_create(a->matrix, NULL, &a->solver))) &&
           TOGETHER(weft_solve_several(a->solver, 5, (weft_order)kind, a->fixture->arrays[0],
                                       a->fixture->arrays[1], &limits, NULL));
}

static int copy_field(const weft_call *call) {
    return call->extent[0] < 1;
}

/* Fields, a reduction, both kinds of loop, and with kernels a solve. Kind 1 is checked. */
static bool replay_model(attempt *a, int kind) {
    double *const *arrays = a->fixture->arrays, *norm = NULL;
    weft_view views[3] = {WEFT_VIEW_INIT, WEFT_VIEW_INIT, WEFT_VIEW_INIT};
    weft_halo halo = {sizeof halo, 1, {a->ctx->ranks}, {1}, 0, {1}};
    weft_graph_options options = WEFT_GRAPH_OPTIONS_INIT;
    weft_graph *until = NULL, *twice = NULL;
    if ((kind == 2 && !WITHOUT_FAULTS(plan_matrix(a, WEFT_F64, NULL) &&
                                      TOGETHER(weft_solver_create(a->matrix, NULL, &a->solver)))) ||
        !ALONE(weft_graph_create(a->ctx, &a->graph)))
        return false;
    for (int i = 0; i < 3; i++)
        weft_view_dense(arrays[i], WEFT_F64, WEFT_ORDER_C, 1,
                        (int64_t[]){kind == 2 ? a->csr.rows : 8}, &views[i]);
    weft_node node = {sizeof node, "sweep", copy_field, NULL,           views,
                      views + 1,   1,       1,          WEFT_CAPTURABLE};
    weft_graph_add_scalar(a->graph, 0, &norm);
    weft_graph_add_fields(a->graph, &halo, views, 2);
    weft_graph_add_until(a->graph, "until", norm, WEFT_AT_LEAST, 0, 2, &until, NULL);
    weft_graph_add_norm(until, "norm", views, WEFT_NORM_2, norm, NULL);
    weft_graph_add_repeat(a->graph, "twice", 2, &twice, NULL);
    weft_graph_add_box_kernel(twice, &node, (int[]){1}, NULL, NULL, NULL);
    weft_graph_add_rotation(twice, (void *const *)arrays, 2);
    weft_graph_add_box_kernel(a->graph, &node, (int[]){1}, NULL, NULL, NULL);
    views[2].offset = kind == 2 ? a->csr.rows - 1 : 0;
    views[2].stride[0] = kind == 2 ? -1 : 1;
    if (kind == 2)
        weft_graph_add_solve(a->graph, "solve", a->solver, views, views + 2, NULL, NULL);
    options.check = kind == 1;
    return TOGETHER(weft_graph_build(a->graph, &options)) && TOGETHER(weft_graph_run(a->graph, 4));
}

static bool replay_model_with_solve(attempt *a, int kind) {
    return replay_model(a, 2 + kind);
}

static bool load_grid(attempt *a, const char *source) {
    weft_grid_options options = WEFT_GRID_OPTIONS_INIT;
    options.renumber = 1;
    options.halo = 3;
    return TOGETHER(weft_grid_load(a->ctx, source, &options, &a->grid));
}

static bool apply(attempt *a, weft_stencil *stencil, const char *variant) {
    weft_stencil_options options = WEFT_STENCIL_OPTIONS_INIT;
    void *const *arrays = (void *const *)a->fixture->arrays;
    options.variant = variant;
    return TOGETHER(weft_stencil_plan_create(stencil, &options, &a->stencil_plan)) &&
           ALONE(weft_stencil_apply(a->stencil_plan, arrays, arrays + 3));
}

static bool apply_chain(attempt *a, int kind) {
    return load_grid(a, kind ? "icosahedron:R1B1" : "torus:6x6") &&
           TOGETHER(weft_stencil_from_operator(a->grid, WEFT_NABLA4_THEN_INTERPOLATION,
                                               &a->stencils[0])) &&
           apply(a, a->stencils[0], kind ? "unstructured-separate-kloop" : NULL);
}

/* Each rank has two points of a ring of its own. */
static bool apply_own_stencil(attempt *a, int kind) {
    weft_decomposition points = {sizeof points, .points = {2, 2}};
    weft_table neighbours = {sizeof neighbours, (int32_t[]){1, 0, 0, 1, 0, 0, 1, 0},
                             .type = WEFT_I32};
    weft_table weights = {sizeof weights, (double[]){1, 2, 3, 4}, .levels = kind};
    weft_stencil_input input = {sizeof input, WEFT_VERTICES, 2, &neighbours, {&weights}};
    weft_stencil **made = a->stencils;
    return TOGETHER(weft_grid_create(a->ctx, &points, &a->grid)) &&
           TOGETHER(weft_grid_set_table(a->grid, WEFT_E2C2V, &neighbours)) &&
           TOGETHER(weft_stencil_create(a->grid, &input, 1, WEFT_VERTICES, 1, &made[0])) &&
           TOGETHER(weft_stencil_compose(made[0], made[0], NULL, &made[1])) &&
           apply(a, made[1], NULL);
}

/* All points have one column of terrain, and so are steep. */
static bool diffuse(attempt *a, int kind) {
    static const double heights[] = {2, 1, 0}, small[] = {1e-3, 1e-3, 1e-3}, zeros[2];
    weft_table full = {sizeof full, small, .levels = 2, .level_stride = 1}, half = full,
               none = full;
    weft_terrain terrain = {sizeof terrain, heights, &full, &half, &full, &none, &full};
    weft_diffusion_options options = WEFT_DIFFUSION_OPTIONS_INIT;
    double *const *x = a->fixture->arrays;
    const int rest = SCENARIO_ELEMENTS / 2;
    weft_diffusion_fields fields = {sizeof fields, x[0],        x[1],
                                    x[2],          x[3],        .div_ic = x[0] + rest,
                                    x[1] + rest,   x[2] + rest, x[3] + rest};
    (void)kind;
    half.levels = 3;
    none.entries = zeros;
    options.levels = 2;
    return WITHOUT_FAULTS(load_grid(a, "torus:4x4")) &&
           TOGETHER(weft_diffusion_create(a->grid, NULL, &terrain, &options, &a->diffusion)) &&
           ALONE(weft_diffusion_apply(a->diffusion, &fields, 1, 0));
}

#ifdef WEFT_WITH_NETCDF
static bool use_netcdf(attempt *a, int kind) {
    static double values[SCENARIO_ELEMENTS];
    weft_field written = {sizeof written, "u", WEFT_VERTICES, 1, values, 0};
    a->field = (weft_field){sizeof a->field, .name = "u"};
    (void)kind;
    return WITHOUT_FAULTS(load_grid(a, "torus:4x4")) &&
           TOGETHER(weft_fields_write(a->grid, a->fixture->netcdf_file, WEFT_F64, &written, 1)) &&
           TOGETHER(weft_field_read(a->grid, a->fixture->netcdf_file, &a->field));
}
#endif

static bool multiply_dense(attempt *a, int kind) {
    weft_gemm_problem problem = WEFT_GEMM_PROBLEM_INIT;
    weft_gemm_options options = WEFT_GEMM_OPTIONS_INIT;
    double *const *arrays = a->fixture->arrays;
    problem.m = problem.n = 3;
    problem.k = 301;
    problem.type = kind ? WEFT_BF16 : WEFT_F64;
    options.schedule = WEFT_SCHEDULE_SPLITK;
    if (!ALONE(weft_gemm_create(a->ctx, &problem, &options, &a->gemm)) ||
        !ALONE(weft_graph_create(a->ctx, &a->graph)))
        return false;
    weft_graph_add_gemm(a->graph, NULL, a->gemm, NULL, arrays[0], arrays[1], NULL, arrays[2], NULL);
    return TOGETHER(weft_graph_build(a->graph, NULL)) && TOGETHER(weft_graph_run(a->graph, 1));
}

const scenario scenarios[] = {{"halos", exchange_halos, 2, false},
                              {"ghosts", exchange_ghosts, 2, false},
                              {"by hand", exchange_by_hand, 2, false},
                              {"collectives", run_collective, 4, false},
                              {"step", replay_step, 3, false},
                              {"model", replay_model, 2, false},
                              {"model with a solve", replay_model_with_solve, 1, true},
                              {"tasks", schedule_tasks, 2, false},
                              {"load", load_matrix, 4, true},
                              {"files", use_files, 2, true},
                              {"conversion", convert_matrix, 2, true},
                              {"rows", multiply_rows, 3, true},
                              {"triplets", multiply_triplets, 2, true},
                              {"several vectors", multiply_several, 2, true},
                              {"files of vectors", use_files_of_vectors, 2, true},
                              {"moves", partition_rows, 1, false},
                              {"partition", partition_rows, 2, true},
                              {"recorded product", record_product, 2, true},
                              {"solve", solve, 5, true},
                              {"multigrid", solve_by_multigrid, 2, true},
                              {"preconditioner", precondition, 1, true},
                              {"singular", solve_singular, 4, true},
                              {"right-hand sides", solve_several, 1, true},
                              {"chain", apply_chain, 2, true},
                              {"own stencil", apply_own_stencil, 2, true},
                              {"diffusion", diffuse, 1, true},
#ifdef WEFT_WITH_NETCDF
                              {"netcdf", use_netcdf, 1, true},
#endif
                              {"gemm", multiply_dense, 2, true},
                              {0}};

static const char *write_text(const weft_context *ctx, const char *name, const char *text) {
    const char *path = scratch_path(name);
    FILE *file = ctx->rank == 0 ? fopen(path, "w") : NULL;
    EXPECT(ctx->rank != 0 || (file && fputs(text, file) >= 0 && fclose(file) == 0));
    return path;
}

fixture *make_fixture(weft_context *ctx) {
    size_t bytes = sizeof(double[SCENARIO_ARRAYS][SCENARIO_ELEMENTS]);
    fixture *s = scratch(1, sizeof *s);
    *s = (fixture){ctx,
                   {on_device(ctx, scratch(1, bytes), bytes)},
                   write_text(ctx, "a.mtx",
                              "%%MatrixMarket matrix coordinate real symmetric\n"
                              "3 3 4\n3 1 1\n1 1 2\n2 2 3\n1 1 4\n"),
                   scratch_path("x.mtx.gz"),
                   write_text(ctx, "tasks.stg", "3\n0 0 0\n1 2 1 0\n2 3 1 1\n3 5 1 1\n4 0 2 2 3\n"),
                   scratch_path("dense.npy"),
                   scratch_path("fields.nc"),
                   scratch_path("output.svg"),
                   {scratch_path("a.petsc.gz"),
                    scratch_path(getenv("WEFT_HAS_ARCHIVE") ? "a.npz" : "a.petsc64")}};
    for (int i = 1; i < SCENARIO_ARRAYS; i++)
        s->arrays[i] = s->arrays[i - 1] + SCENARIO_ELEMENTS;
    EXPECT_OK(weft_agree(ctx, WEFT_OK));
    return s;
}

void reset_arrays(const fixture *s) {
    double values[SCENARIO_ARRAYS * SCENARIO_ELEMENTS];
    for (int i = 0; i < LENGTH(values); i++)
        values[i] = 1 + (i + 5 * s->ctx->rank) % 13;
    EXPECT_OK(weft_copy(s->ctx, s->arrays[0], values, sizeof values));
}

uint64_t outcome(const fixture *s) {
    uint64_t words[SCENARIO_ARRAYS * SCENARIO_ELEMENTS], hash = 0;
    EXPECT_OK(weft_copy(s->ctx, words, s->arrays[0], sizeof words));
    for (int i = 0; i < LENGTH(words); i++)
        hash = weft_hash_pair(hash, words[i]);
    return hash;
}

static weft_status create_context(const weft_context *model, weft_context **ctx) {
    weft_context_options options = WEFT_CONTEXT_OPTIONS_INIT;
    options.device = WEFT_DEVICE_CPU;
#ifdef WEFT_WITH_MPI
    if (model->communicator)
        return weft_context_create_mpi(MPI_COMM_WORLD, &options, ctx);
#endif
    (void)model;
    return weft_context_create(&options, ctx);
}

bool begin_attempt(const fixture *s, attempt *a) {
    *a = (attempt){s, .csr = WEFT_CSR_INIT, .dense = WEFT_DENSE_INIT};
    if (!TOGETHER(create_context(s->ctx, &a->ctx)))
        return false;
    a->ctx->device = s->ctx->device;
    watch_device(a->ctx);
    return true;
}

void clear_attempt(attempt *a) {
    weft_graph_destroy(&a->graph);
    weft_solver_destroy(&a->solver);
    weft_spmm_destroy(&a->spmm);
    weft_matrix_destroy(&a->matrix);
    weft_row_partition_destroy(&a->partition);
    weft_stencil_plan_destroy(&a->stencil_plan);
    weft_diffusion_destroy(&a->diffusion);
    weft_gemm_destroy(&a->gemm);
    weft_exchange_destroy(&a->plan);
    weft_stencil_destroy(&a->stencils[0]);
    weft_stencil_destroy(&a->stencils[1]);
    weft_grid_destroy(&a->grid);
    weft_csr_free(&a->csr);
    weft_field_free(&a->field);
    weft_dense_free(&a->dense);
}
