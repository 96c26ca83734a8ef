/* A solver's plan: the vectors, preconditioner and graphs of its present choice. */
#ifndef WEFT_SOLVE_PLAN_H
#define WEFT_SOLVE_PLAN_H

#include "solve/solver.h"

typedef enum weft_next_choice {
    WEFT_CHOOSE_ANEW, /* the first for the present values */
    WEFT_CHOOSE_NEXT,
    WEFT_CHOOSE_SAME
} weft_next_choice;

/* Collective. Makes a choice ready for the operator's present values. */
weft_status weft_solver_prepare(weft_solver *s, weft_next_choice next);
void weft_solver_unplan(weft_solver *s);

#endif
