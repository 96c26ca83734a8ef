/* A step of the heat equation, with its overlap ordered by hand. */
#ifndef WEFT_BENCH_PEERS_HEAT_H
#define WEFT_BENCH_PEERS_HEAT_H

#include "../../examples/heat_kernels.h"
#include "halo.h"

/* The faces' `array` is that of the present step. */
typedef struct heat_problem {
    halo_problem faces;
    double *other; /* the array that the step writes */
    const double *rate;
    int n, threads;
} heat_problem;

#ifdef __cplusplus
extern "C" {
#endif

heat_box box_of_part(const heat_problem *p, int part);
void swap_fields(heat_problem *p);

/* The problem outlives the contender. Each returns false on failure. */
bool make_cpu_heat_contender(heat_problem *p, contender *made);
bool make_cuda_heat_contender(heat_problem *p, contender *made);

#ifdef __cplusplus
}
#endif

#endif
