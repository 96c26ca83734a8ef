/* Whole rows travel without packing, while the rows between them are computed. */
#include "water.h"

#include <math.h>
#include <mpi.h>
#include <string.h>

/* Wraps the columns, and then sends the first and the last row. */
static void begin_halo(const water_problem *p, double *array, int64_t components,
                       MPI_Request *requests) {
    int64_t rows = p->cells.extent[0], last = components * p->cells.columns,
            row = last + 2 * components;
    int peers[] = {(p->rank + p->ranks - 1) % p->ranks, (p->rank + 1) % p->ranks};
    for (double *line = array + row; line <= array + rows * row; line += row) {
        for (int64_t c = 0; c < components; c++) {
            line[c] = line[last + c];
            line[last + components + c] = line[components + c];
        }
    }
    for (int up = 0; up < 2; up++) {
        MPI_Irecv(array + up * (rows + 1) * row, (int)row, MPI_DOUBLE, peers[up], !up,
                  MPI_COMM_WORLD, requests++);
        MPI_Isend(array + (up ? rows : 1) * row, (int)row, MPI_DOUBLE, peers[up], up,
                  MPI_COMM_WORLD, requests++);
    }
}

static void update_rows(const water_problem *p, stage what, int64_t first, int64_t count) {
    cells part = p->cells;
    part.offset[0] = first;
    part.extent[0] = count;
    update_on_cpu(part, what, p->threads);
}

static void update_beside(const water_problem *p, stage what, MPI_Request *requests) {
    MPI_Status statuses[4];
    update_rows(p, what, 1, p->cells.extent[0] - 2);
    MPI_Waitall(4, requests, statuses);
    update_rows(p, what, 0, 1);
    update_rows(p, what, p->cells.extent[0] - 1, 1);
}

static double fastest_current(const water_problem *p) {
    const cells *c = &p->cells;
    double most = 0;
#pragma omp parallel for num_threads(p->threads) reduction(max : most)
    for (int64_t i = 1; i <= c->extent[0]; i++) {
        const double *line = c->velocity + 2 * (i * (c->columns + 2) + 1);
#pragma omp simd reduction(max : most)
        for (int64_t j = 0; j < 2 * c->columns; j++)
            most = fabs(line[j]) > most ? fabs(line[j]) : most;
    }
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return most;
}

static bool step(void *state) {
    water_problem *p = state;
    cells *c = &p->cells;
    weft_solve_options from_last = WEFT_SOLVE_OPTIONS_INIT;
    MPI_Request requests[4];
    from_last.has_guess = 1;
    begin_halo(p, c->velocity, 2, requests);
    double dt = fmin(2 * c->tau, p->cfl * c->dx / fastest_current(p));
    c->dt = &dt;
    update_beside(p, PREDICT, requests);
    c->dt = NULL;
    begin_halo(p, c->flux, 2, requests);
    update_beside(p, ACCUMULATE, requests);
    bool is_solved = weft_solve(p->solver, c->rhs, p->unknowns, &from_last, &p->result) == WEFT_OK;
#pragma omp parallel for num_threads(p->threads)
    for (int64_t i = 0; i < c->extent[0]; i++)
        memcpy(c->height + (i + 1) * (c->columns + 2) + 1, p->unknowns + i * c->columns,
               (size_t)c->columns * sizeof(double));
    begin_halo(p, c->height, 1, requests);
    update_beside(p, CORRECT, requests);
    return is_solved;
}

bool make_cpu_water_contender(water_problem *p, contender *made) {
    *made = (contender){"hand-overlap", step, NULL, p};
    return true;
}
