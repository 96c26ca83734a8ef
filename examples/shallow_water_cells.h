/* The arithmetic of shallow_water.c for one cell, on the CPU and on a GPU. Gravity is 1.
 *
 * The grid is staggered: a cell has its height, and the velocity and the flux through its two lower
 * faces. Gravity waves are implicit for the time `tau` of a step and explicit for the rest. That is
 * stable while dt is at most 2 tau, and keeps the Helmholtz matrix the same for every dt. */
#ifndef SHALLOW_WATER_CELLS_H
#define SHALLOW_WATER_CELLS_H

#include <stdint.h>

#ifdef __CUDACC__
#define CELL_FUNCTION __device__ static inline
#else
#define CELL_FUNCTION static inline __attribute__((always_inline))
#endif

typedef enum stage {
    PREDICT,
    ACCUMULATE,
    CORRECT
} stage;

/* Some cells of a rank's block. The arrays start with the ghosts, of which only `rhs` has none. */
typedef struct cells {
    double *height, *depth, *rhs;
    double *velocity, *predicted, *flux; /* with two components for each cell */
    double *dt;
    double dx, tau;
    int64_t columns; /* of the block */
    int64_t offset[2], extent[2];
} cells;

CELL_FUNCTION double upwind(double speed, double before, double here, double after) {
    return speed * (speed > 0 ? here - before : after - here);
}

/* For the face between the cell and the one `along` before it. `c` is that face's component. */
CELL_FUNCTION void predict_face(const cells *s, int64_t at, int c, int64_t along, int64_t across,
                                double dt) {
    const double *u = s->velocity + 2 * at + c, *v = s->velocity + 2 * at + 1 - c,
                 *h = s->height + at;
    double sideways = (v[0] + v[2 * across] + v[-2 * along] + v[2 * (across - along)]) / 4;
    double advection = upwind(*u, u[-2 * along], *u, u[2 * along]) +
                       upwind(sideways, u[-2 * across], *u, u[2 * across]);
    double early = dt - s->tau, depth = (s->depth[at] + s->depth[at - along]) / 2;
    double predicted = *u - (dt * advection + early * (*h - h[-along])) * (1 / s->dx);
    s->predicted[2 * at + c] = predicted;
    s->flux[2 * at + c] =
        depth * (early * *u + s->tau * predicted) + dt * *u * (*u > 0 ? h[-along] : *h);
}

CELL_FUNCTION void update_cell(const cells *s, stage what, int64_t i, int64_t j, double dt) {
    int64_t row = s->columns + 2, at = (i + 1) * row + j + 1;
    const double *h = s->height + at, *f = s->flux + 2 * at;
    if (what == PREDICT) {
        predict_face(s, at, 0, row, 1, dt);
        predict_face(s, at, 1, 1, row, dt);
    } else if (what == ACCUMULATE) {
        s->rhs[i * s->columns + j] = *h - (f[2 * row] - f[0] + f[3] - f[1]) * (1 / s->dx);
    } else {
        s->velocity[2 * at] = s->predicted[2 * at] - s->tau / s->dx * (*h - h[-row]);
        s->velocity[2 * at + 1] = s->predicted[2 * at + 1] - s->tau / s->dx * (*h - h[-1]);
    }
}

#ifdef __CUDACC__
extern "C" int update_on_gpu(cells s, stage what, void *stream);
#else
static const char *const stage_names[] = {"predict", "accumulate", "correct"};

static inline cells part_of(cells s, const int64_t *offset, const int64_t *extent) {
    for (int dim = 0; dim < 2; dim++)
        s.offset[dim] = offset[dim], s.extent[dim] = extent[dim];
    return s;
}

/* These two return 0, or a code of failure. */
static inline int update_on_cpu(cells s, stage what, int threads) {
    double dt = what == PREDICT ? *s.dt : 0;
#pragma omp parallel for num_threads(threads) firstprivate(s)
    for (int64_t i = s.offset[0]; i < s.offset[0] + s.extent[0]; i++)
        for (int64_t j = s.offset[1]; j < s.offset[1] + s.extent[1]; j++)
            update_cell(&s, what, i, j, dt);
    return 0;
}

#ifdef WEFT_WITH_CUDA
int update_on_gpu(cells s, stage what, void *stream);
#else /* shallow_water_cells.cu is left out, so a GPU fails the step */
static inline int update_on_gpu(cells s, stage what, void *stream) {
    (void)s, (void)what, (void)stream;
    return 1;
}
#endif
#endif

#endif
