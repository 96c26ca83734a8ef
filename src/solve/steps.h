/* What the methods do with their scalars, once the sums of a pass are known. One thread takes these
 * steps, on either device. */
#ifndef WEFT_SOLVE_STEPS_H
#define WEFT_SOLVE_STEPS_H

#include "solve/exact.h"
#include "solve/pass.h"

WEFT_ANYWHERE bool weft_check_finite(weft_krylov *s, double value) {
    if (!isfinite(value))
        s->stop = WEFT_STOP_NOT_FINITE;
    return isfinite(value);
}

WEFT_ANYWHERE bool weft_check_nonzero(weft_krylov *s, double value) {
    if (value == 0)
        s->stop = WEFT_STOP_BROKE;
    return weft_check_finite(s, value) && value != 0;
}

WEFT_ANYWHERE bool weft_check_positive(weft_krylov *s, double value) {
    if (value < 0)
        s->stop = WEFT_STOP_INDEFINITE;
    return weft_check_nonzero(s, value) && value > 0;
}

/* Returns whether to go on. Past 1 / epsilon, rounding has swallowed the right-hand side. */
WEFT_ANYWHERE bool weft_end_iteration(weft_krylov *s, double residual) {
    if (!weft_check_finite(s, residual))
        return false;
    s->steps++;
    s->iterations++;
    s->residual = s->history[s->iterations % WEFT_HISTORY] = residual;
    if (residual < s->least_residual) {
        s->least_residual = residual;
        s->best_step = s->steps;
    }
    if (residual <= s->target)
        s->stop = WEFT_STOP_REACHED;
    else if (s->iterations >= s->most_iterations)
        s->stop = WEFT_STOP_LIMIT;
    else if (residual * s->epsilon > 1)
        s->stop = WEFT_STOP_BROKE;
    else if (s->patience > 0 && s->steps > 2 * s->best_step + s->patience)
        s->stop = WEFT_STOP_STALLED;
    return s->stop == WEFT_RUNNING;
}

/* x gets alpha p only with the next direction, or at the end, so an alpha of 0 leaves it alone. */
WEFT_ANYWHERE void weft_cg_alpha(weft_krylov *s, double curvature) {
    bool is_sound = weft_check_positive(s, curvature) && weft_check_finite(s, s->rho / curvature);
    s->alpha = is_sound ? s->rho / curvature : 0;
}

WEFT_ANYWHERE void weft_cg_beta(weft_krylov *s, double rho, double squares) {
    if (!isfinite(squares))
        s->alpha = 0;
    if (!weft_end_iteration(s, sqrt(squares)) || !weft_check_positive(s, rho))
        return;
    s->beta = rho / s->rho;
    s->rho = rho;
}

/* Ghysels and Vanroose, 2014. Its curvature comes from a recurrence, which rounding can turn
 * negative, so only the first is believed. */
WEFT_ANYWHERE void weft_pipecg_step(weft_krylov *s, double rho, double delta, double squares) {
    bool is_first = s->alpha == 0;
    if (!is_first && !weft_end_iteration(s, sqrt(squares)))
        return;
    s->beta = is_first ? 0 : rho / s->rho;
    double curvature = is_first ? delta : delta - s->beta * rho / s->alpha;
    s->rho = rho;
    if (!is_first && (rho <= 0 || curvature <= 0))
        s->stop = WEFT_STOP_DRIFTED;
    else if (weft_check_positive(s, rho))
        weft_cg_alpha(s, curvature);
}

WEFT_ANYWHERE void weft_bicgstab_alpha(weft_krylov *s, double shadow_of_v) {
    if (weft_check_nonzero(s, shadow_of_v) && weft_check_finite(s, s->rho / shadow_of_v))
        s->alpha = s->rho / shadow_of_v;
}

/* Where half an iteration has solved the system, t is 0. */
WEFT_ANYWHERE void weft_bicgstab_omega(weft_krylov *s, double along, double squares) {
    s->omega = squares == 0 ? 0 : along / squares;
    weft_check_finite(s, s->omega);
}

WEFT_ANYWHERE void weft_bicgstab_beta(weft_krylov *s, double rho, double squares) {
    if (!weft_end_iteration(s, sqrt(squares)) || !weft_check_nonzero(s, rho) ||
        !weft_check_nonzero(s, s->omega))
        return;
    s->beta = rho / s->rho * (s->alpha / s->omega);
    s->rho = rho;
}

WEFT_ANYWHERE double *weft_arnoldi_column(const weft_arnoldi *a, int64_t column) {
    return a->triangle + column * (column + 1) / 2;
}

/* `below` is the new vector's length. A column that rotates to nothing shows a singular matrix. */
WEFT_ANYWHERE void weft_gmres_rotate(weft_krylov *s, double below) {
    const weft_arnoldi *a = &s->arnoldi;
    int last = (int)s->steps;
    double *column = weft_arnoldi_column(a, last), size = below;
    for (int i = 0; i < last; i++) {
        double upper = column[i], lower = column[i + 1];
        column[i] = a->cosines[i] * upper + a->sines[i] * lower;
        column[i + 1] = a->cosines[i] * lower - a->sines[i] * upper;
        size += fabs(column[i]);
    }
    double length = hypot(column[last], below);
    if (!weft_check_nonzero(s, length <= s->epsilon * size ? 0 : length))
        return;
    a->cosines[last] = column[last] / length;
    a->sines[last] = below / length;
    column[last] = length;
    a->goal[last + 1] = -a->sines[last] * a->goal[last];
    a->goal[last] *= a->cosines[last];
    if (weft_end_iteration(s, fabs(a->goal[last + 1])) && s->steps == a->restart)
        s->stop = WEFT_STOP_CYCLE;
    s->beta = 1 / below;
}

/* The sums are the new vector's products with the basis, and then with itself. So Pythagoras gives
 * the length of what will be left, without another reduction. Cancellation there multiplies the
 * loss of orthogonality, and when that would grow too large the projection is repeated. */
WEFT_ANYWHERE void weft_gmres_project(weft_krylov *s, const double *sums, bool is_second) {
    weft_arnoldi *a = &s->arnoldi;
    double *column = weft_arnoldi_column(a, s->steps);
    a->width = (int)s->steps + 1;
    double squares = sums[a->width], left = squares;
    for (int i = 0; i < a->width; i++) {
        a->weights[i] = sums[i];
        column[i] = is_second ? column[i] + sums[i] : sums[i];
        left -= sums[i] * sums[i];
    }
    if (!weft_check_finite(s, left))
        return;
    if (!is_second) {
        a->skips_twice = a->loss * squares < sqrt(sqrt(s->epsilon)) * left;
        if (!a->skips_twice)
            return;
        a->loss *= squares / left;
    }
    weft_gmres_rotate(s, sqrt(fmax(left, 0.0)));
}

/* The weights are negated, since they will be subtracted from 0. */
WEFT_ANYWHERE void weft_gmres_solve(weft_krylov *s) {
    weft_arnoldi *a = &s->arnoldi;
    a->width = (int)s->steps;
    for (int j = a->width - 1; j >= 0; j--) {
        const double *column = weft_arnoldi_column(a, j);
        a->weights[j] = -a->goal[j] / column[j];
        for (int i = 0; i < j; i++)
            a->goal[i] += a->weights[j] * column[i];
    }
    s->alpha = 1;
}

WEFT_ANYWHERE void weft_take_step(weft_step step, weft_krylov *s, const double *sums) {
    switch (step) {
    case WEFT_STEP_NONE:
        break;
    case WEFT_STEP_MEASURE:
        s->squares[0] = sums[0];
        s->squares[1] = sums[1];
        break;
    case WEFT_STEP_POWER:
        s->rho = sqrt(sums[0]);
        s->beta = 1 / s->rho;
        break;
    case WEFT_STEP_START:
        s->rho = sums[0];
        weft_check_positive(s, s->rho);
        break;
    case WEFT_STEP_CG_ALPHA:
        weft_cg_alpha(s, sums[0]);
        break;
    case WEFT_STEP_CG_BETA:
        weft_cg_beta(s, sums[0], sums[1]);
        break;
    case WEFT_STEP_PIPECG:
        weft_pipecg_step(s, sums[0], sums[1], sums[2]);
        break;
    case WEFT_STEP_PIPECG_END:
        s->alpha = 0;
        break;
    case WEFT_STEP_CURVATURE:
        s->stop = sums[0] < 0 ? WEFT_STOP_INDEFINITE : WEFT_RUNNING;
        break;
    case WEFT_STEP_BICGSTAB_ALPHA:
        weft_bicgstab_alpha(s, sums[0]);
        break;
    case WEFT_STEP_BICGSTAB_OMEGA:
        weft_bicgstab_omega(s, sums[0], sums[1]);
        break;
    case WEFT_STEP_BICGSTAB_BETA:
        weft_bicgstab_beta(s, sums[0], sums[1]);
        break;
    case WEFT_STEP_GMRES_START:
        s->arnoldi.goal[0] = s->residual;
        s->arnoldi.loss = s->epsilon;
        s->beta = 1 / s->residual;
        break;
    case WEFT_STEP_GMRES_PROJECT:
    case WEFT_STEP_GMRES_PROJECT_TWICE:
        weft_gmres_project(s, sums, step == WEFT_STEP_GMRES_PROJECT_TWICE);
        break;
    case WEFT_STEP_GMRES_SOLVE:
        weft_gmres_solve(s);
        break;
    }
}

/* Once the pass's words hold the sums of all ranks. */
WEFT_ANYWHERE void weft_conclude_pass(const weft_pass *pass) {
    const weft_sums *sums = &pass->sums;
    if (pass->step == WEFT_STEP_NONE)
        return;
    for (int i = 0; sums->is_exact && i < weft_sums_in_use(pass); i++)
        sums->values[i] = weft_exact_value((int64_t *)sums->words + (int64_t)i * WEFT_EXACT_WORDS);
    weft_take_step(pass->step, pass->state,
                   sums->is_exact ? sums->values : (const double *)sums->words);
}

#endif
