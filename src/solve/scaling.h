/* Row equilibration for the convergence test. Both calls are collective. */
#ifndef WEFT_SOLVE_SCALING_H
#define WEFT_SOLVE_SCALING_H

#include "solve/solver.h"

weft_status weft_scale_rows(weft_solver *s, const weft_row_statistics *rows);
/* From the sizes of this rank's rows, on the host or the device. */
weft_status weft_store_row_scales(weft_solver *s, const double *sizes);

#endif
