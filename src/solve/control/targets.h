/* The targets of a run, which the host and the device must work out alike. */
#ifndef WEFT_SOLVE_CONTROL_TARGETS_H
#define WEFT_SOLVE_CONTROL_TARGETS_H

#include "core/numbers.h"
#include "solve/state.h"

#include <math.h>
#include <stdbool.h>

/* A run ends when it has shrunk the residual this far, times epsilon: the true one cannot follow.
 */
#define WEFT_DEEPEST 0.25

/* Of x and b in the measurement that confirms the first, for other rounding errors. */
#define WEFT_CONFIRMING_MULTIPLE M_SQRT1_2

/* Outside these, a sum of squares may have overflowed or lost digits. */
WEFT_ANYWHERE bool weft_is_huge_square(double square) {
    return square > 1e250;
}

WEFT_ANYWHERE bool weft_is_tiny_square(double square) {
    return square < 1e-280;
}

/* Over the norms of b. */
WEFT_ANYWHERE double weft_tolerance_for(double rtol, double atol, weft_norms b) {
    return fmax(rtol, b.plain == 0 ? atol : atol / b.plain);
}

/* Of a residual with these norms: what it must be multiplied by to meet the tolerance in both. */
WEFT_ANYWHERE double weft_needed_reduction(double tolerance, weft_norms b, weft_norms r) {
    return tolerance * fmin(b.plain / r.plain, b.scaled / r.scaled);
}

/* Returns the lowest target that the run may get later. */
WEFT_ANYWHERE double weft_aim_run(weft_krylov_state *s, double norm, double reduction) {
    int exponent = (int)weft_max(-1000, weft_min(1000, ilogb(norm)));
    s->scale = ldexp(1.0, -exponent);
    s->unscale = ldexp(1.0, exponent);
    s->residual = s->least_residual = norm * s->scale;
    s->target = s->residual * fmax(reduction, WEFT_DEEPEST * s->epsilon);
    return WEFT_DEEPEST * s->epsilon * s->residual;
}

/* For a run that has reached its target, with a residual of this norm that still needs a
 * `reduction`. Returns whether the run goes on. */
WEFT_ANYWHERE bool weft_aim_lower(weft_krylov_state *s, double norm, double reduction,
                                  double deepest) {
    double share = reduction * s->scale;
    if (!(share < 1 && share * norm > deepest))
        return false;
    s->target = share * norm;
    s->stop = s->stop_if_resumed;
    return true;
}

#endif
