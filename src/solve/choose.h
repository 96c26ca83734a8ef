/* The automatic choice of method and preconditioner. */
#ifndef WEFT_SOLVE_CHOOSE_H
#define WEFT_SOLVE_CHOOSE_H

#include "solve/solver.h"

enum {
    WEFT_NO_CHOICE = -1
};

/* From the statistics. Lists the choices in the order of trying, and says why. */
void weft_solver_choose(weft_solver *s);

/* The first choice after the present one that has not been ruled out. */
int weft_next_choice(const weft_solver *s, bool must_be_direct);
/* With all later ones that have the same method and preconditioner. */
void weft_rule_out_present_choice(weft_solver *s);
/* After its set-up has failed with the last error. Returns the choice to take instead. */
int weft_drop_present_choice(weft_solver *s);

/* Of the present choice. Zeroed if nothing could follow it. */
weft_trial weft_present_trial(const weft_solver *s);

/* Whether the options leave only preconditioners whose iterations grow with the mesh. */
bool weft_expects_many_iterations(const weft_solver *s);

#endif
