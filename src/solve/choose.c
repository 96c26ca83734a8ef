/* The automatic choice: a method and a preconditioner, and those to try if they fail. */
#include "core/text.h"
#include "solve/solver.h"

/* Below this, Jacobi alone shrinks the error by a good part in each iteration. */
#define STRONG_DOMINANCE 0.9

enum {
    USUAL_BLOCK_SIZE = 4
};

static int block_size_of(const weft_solver *s, weft_precond precond) {
    if (precond == WEFT_PRECOND_JACOBI)
        return s->traits.has_complex_diagonal ? 2 : 0;
    if (precond != WEFT_PRECOND_BLOCK_JACOBI)
        return 0;
    return s->parts * (s->options.block_size != WEFT_AUTO ? s->options.block_size
                       : s->traits.block_size > 0         ? s->traits.block_size
                                                          : USUAL_BLOCK_SIZE);
}

/* What was asked for overrides each half of the suggestion. */
static void suggest(weft_solver *s, weft_solver_method method, weft_precond precond) {
    if (s->options.method != WEFT_SOLVER_AUTO)
        method = s->options.method;
    if (s->options.precond != WEFT_PRECOND_AUTO)
        precond = s->options.precond;
    for (int i = 0; i < s->choice_count; i++)
        if (s->choices[i].method == method && s->choices[i].precond == precond)
            return;
    s->choices[s->choice_count++] = (weft_choice){method, precond, block_size_of(s, precond)};
}

static void say(weft_solver *s, const char *words) {
    weft_append(s->why, sizeof s->why, "%s", words);
}

static bool has_useful_diagonal(const weft_solver *s) {
    return s->has_diagonal && 2 * s->traits.zeros <= s->total / s->parts;
}

static bool may_factorize(const weft_solver *s) {
    return s->matrix && !s->is_exact && has_useful_diagonal(s);
}

static void suggest_for_any_matrix(weft_solver *s) {
    const weft_traits *t = &s->traits;
    weft_precond cheap = has_useful_diagonal(s) ? WEFT_PRECOND_JACOBI : WEFT_PRECOND_NONE;
    weft_precond strong = may_factorize(s) ? WEFT_PRECOND_ILU : cheap;
    /* A symmetric matrix is indefinite if it gets here, which can make ILU unstable. */
    if (t->zeros == 0 && (t->dominance <= STRONG_DOMINANCE || t->is_symmetric || s->any_has_gpu))
        suggest(s, WEFT_SOLVER_BICGSTAB, cheap);
    if (t->zeros == 0)
        suggest(s, WEFT_SOLVER_BICGSTAB, strong);
    suggest(s, WEFT_SOLVER_GMRES, strong);
    suggest(s, WEFT_SOLVER_GMRES, cheap);
}

static void explain_method(weft_solver *s) {
    const weft_traits *t = &s->traits;
    const char *symmetric = s->parts == 2 ? "Hermitian" : "symmetric";
    weft_append(s->why, sizeof s->why, "the %s is %s%s", s->matrix ? "matrix" : "operator",
                t->is_symmetric ? "" : "not ", symmetric);
    if (t->zeros > 0)
        weft_append(s->why, sizeof s->why, ", with %" PRId64 " zero%s on its diagonal", t->zeros,
                    t->zeros == 1 ? "" : "s");
    else if (t->is_symmetric && s->has_diagonal)
        say(s, t->negative_row == WEFT_NO_ROW ? ", with a positive diagonal"
                                              : ", but has negative entries on its diagonal");
}

static void explain_precond(weft_solver *s) {
    const weft_choice *first = s->choices;
    if (!s->has_diagonal)
        say(s, "; no diagonal was given to precondition with");
    else if (first->precond == WEFT_PRECOND_NONE)
        say(s, "; those leave nothing to precondition with");
    else if (first->precond == WEFT_PRECOND_ILU)
        say(s, s->traits.zeros > 0 ? "; ILU fills those in or replaces them"
                                   : "; its diagonal is too weak for Jacobi");
    else if (weft_is_cg(first->method))
        say(s, "; Jacobi costs CG no pass of its own");
    else
        say(s, s->traits.dominance <= STRONG_DOMINANCE ? "; its diagonal dominates"
               : may_factorize(s)                      ? "; Jacobi is tried before ILU"
               : s->is_exact                           ? "; ILU would depend on the ranks"
                                                       : "; only its diagonal is known");
}

void weft_solver_choose(weft_solver *s) {
    const weft_traits *t = &s->traits;
    weft_solver_method asked = s->options.method;
    bool may_be_definite = t->is_symmetric && t->zeros == 0 && t->negative_row == WEFT_NO_ROW;
    s->choice_count = s->chosen = 0;
    if (weft_is_cg(asked) || (asked == WEFT_SOLVER_AUTO && may_be_definite))
        suggest(s, WEFT_SOLVER_CG,
                s->has_diagonal && t->zeros == 0 ? WEFT_PRECOND_JACOBI : WEFT_PRECOND_NONE);
    if (!weft_is_cg(asked))
        suggest_for_any_matrix(s);
    s->why[0] = 0;
    bool chooses_precond = s->options.precond == WEFT_PRECOND_AUTO;
    if (asked == WEFT_SOLVER_AUTO || chooses_precond)
        explain_method(s);
    if (chooses_precond)
        explain_precond(s);
}
