/* Solving with a triangular factor, on either device. */
#ifndef WEFT_SOLVE_ILU_TRIANGULAR_SOLVE_H
#define WEFT_SOLVE_ILU_TRIANGULAR_SOLVE_H

#include "solve/ilu/triangular.h"

/* x and y may be one. It does nothing if *skip is set when it runs. */
WEFT_INTERNAL weft_status weft_triangular_solve(const weft_stream *stream, const weft_triangular *t,
                                                const void *x, void *y, const int *skip);

#endif
