/* Where a solver keeps its rows: on which ranks, and in which order. All calls are collective. */
#ifndef WEFT_SOLVE_LAYOUT_H
#define WEFT_SOLVE_LAYOUT_H

#include "solve/solver.h"

/* Sets the operator's `first` and `total`. */
weft_status weft_solver_locate_rows(weft_solver *s);
/* Once, while the solver is created. */
weft_status weft_solver_lay_out(weft_solver *s);
/* Before a solve. Partitions the matrix once earlier solves have cost as much as that does. */
weft_status weft_solver_review_layout(weft_solver *s);

#endif
