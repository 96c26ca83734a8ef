/* A step of examples/shallow_water.c, ordered by hand: the solver is called directly, and the host
 * reads the time step. */
#ifndef WEFT_BENCH_PEERS_WATER_H
#define WEFT_BENCH_PEERS_WATER_H

#include "../../examples/shallow_water_cells.h"
#include "peer.h"
#include "weft/solve.h"

/* The ranks lie along the first dimension. */
typedef struct water_problem {
    cells cells;      /* the whole block */
    double *unknowns; /* the height without its ghosts, which is the solve's x and its guess */
    weft_solver *solver;
    weft_solve_result result; /* of the last solve */
    double cfl;
    int rank, ranks, threads;
    void *stream;
} water_problem;

#ifdef __cplusplus
extern "C" {
#endif

/* The problem outlives the contender, which makes one step in a call. It takes the ghosts of the
 * depth and the height to be filled. Each returns false on failure. */
bool make_cpu_water_contender(water_problem *p, contender *made);
bool make_cuda_water_contender(water_problem *p, contender *made);

#ifdef __cplusplus
}
#endif

#endif
