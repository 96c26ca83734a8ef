/* nabla4 and the interpolation as two plain CUDA kernels with a level loop. */
#ifndef WEFT_BENCH_PEERS_SEPARATE_H
#define WEFT_BENCH_PEERS_SEPARATE_H

#include "peer.h"
#include "weft/grid.h"

/* Doubles with contiguous points, on a grid without a boundary. */
typedef struct separate_problem {
    const weft_grid *grid;
    void *const *inputs, *const *outputs;
    int levels;
    void *stream;
} separate_problem;

#ifdef __cplusplus
extern "C"
#endif
    /* Finds each kernel's best level count. Destroy the contender on failure too. */
    bool
    make_separate_contender(const separate_problem *problem, contender *made);

#endif
