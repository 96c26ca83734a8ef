/* The tests for convergence and breakdown that the methods' scalar updates share. One thread runs
 * them, on either device. Each returns whether the run may go on. */
#ifndef WEFT_SOLVE_KRYLOV_CHECKS_H
#define WEFT_SOLVE_KRYLOV_CHECKS_H

#include "core/anywhere.h"
#include "solve/state.h"

#include <math.h>
#include <stdbool.h>

/* A residual that has grown this much has cost half the digits of an f64 x, so a run that has
 * another choice behind it gives way. */
#define WEFT_DIVERGENCE_FACTOR 1e8

WEFT_ANYWHERE bool weft_check_finite(weft_krylov_state *s, double value) {
    if (!isfinite(value))
        s->stop = WEFT_STOP_NOT_FINITE;
    return isfinite(value);
}

WEFT_ANYWHERE bool weft_check_nonzero(weft_krylov_state *s, double value) {
    if (value == 0)
        s->stop = WEFT_STOP_BROKE;
    return weft_check_finite(s, value) && value != 0;
}

WEFT_ANYWHERE bool weft_check_positive(weft_krylov_state *s, double value) {
    if (value < 0)
        s->stop = WEFT_STOP_INDEFINITE;
    return weft_check_nonzero(s, value) && value > 0;
}

/* Counts an iteration with this residual norm. Past 1 / epsilon, rounding has swallowed the
 * right-hand side. */
WEFT_ANYWHERE bool weft_end_iteration(weft_krylov_state *s, double residual) {
    if (!weft_check_finite(s, residual))
        return false;
    s->steps++;
    s->iterations++;
    s->residual = s->history[s->iterations % WEFT_HISTORY] = residual;
    if (residual < s->least_residual) {
        s->least_residual = residual;
        s->best_step = s->steps;
    }
    s->has_reached = residual <= s->target;
    if (s->iterations >= s->most_iterations)
        s->stop = WEFT_STOP_LIMIT;
    else if (residual * s->epsilon > 1)
        s->stop = WEFT_STOP_BROKE;
    else if (s->patience > 0 &&
             (s->steps > 2 * s->best_step + s->patience || residual > WEFT_DIVERGENCE_FACTOR))
        s->stop = WEFT_STOP_STALLED;
    return s->stop == WEFT_RUNNING;
}

/* CG's alpha = rho / p'Ap, or 0 after a breakdown, which leaves x alone. */
WEFT_ANYWHERE double weft_step_length(weft_krylov_state *s, double rho, double curvature) {
    bool is_sound = weft_check_positive(s, curvature) && weft_check_finite(s, rho / curvature);
    return is_sound ? rho / curvature : 0;
}

#endif
