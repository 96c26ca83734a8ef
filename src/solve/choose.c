/* The policy of the automatic choice: a method and a preconditioner, and those to try if they fail.
 */
#include "solve/choose.h"

#include "core/text.h"
#include "solve/krylov/table.h"
#include "sparse/csr/block_csr.h"

/* Below this, Jacobi alone shrinks the error by a good part in each iteration. */
#define STRONG_DOMINANCE 0.9
/* Above this, an unsymmetric matrix is far from one of diffusion and upwind convection. */
#define MILD_DOMINANCE 2
/* Of the rows, that add up to nearly 0. The others lie on a fixed boundary, and with more of those
 * the mesh is so narrow that Jacobi needs under about 150 iterations. */
#define LAPLACIAN_SHARE 0.87

enum {
    MIN_MULTIGRID_ROWS = 10000,
    MIN_ROWS_WITH_NEAR_NULL = 1000,
    /* With fewer, a GPU's set-up of multigrid is mostly launches, whatever the size. */
    MIN_GPU_MULTIGRID_ENTRIES = 500000,
    /* In iterations with Jacobi: its trial, and a whole solve with multigrid. */
    JACOBI_TRIAL = 64,
    MULTIGRID_COST = 200,
    SMALL_MULTIGRID_COST = 600
};

static bool needs_definite(weft_solver_method method) {
    return weft_method_ops_of(method)->needs_definite;
}

/* What was asked for overrides each half of the suggestion. */
static void suggest(weft_solver *s, weft_solver_method method, weft_precond precond) {
    if (s->options.method != WEFT_SOLVER_AUTO)
        method = s->options.method;
    if (s->options.precond != WEFT_PRECOND_AUTO)
        precond = s->options.precond;
    for (int i = 0; i < s->choice_count; i++)
        if (s->choices[i].method == method && s->choices[i].precond == precond &&
            s->choices[i].trial.iterations == 0)
            return;
    s->choices[s->choice_count++] = (weft_solver_choice){method, .precond = precond};
}

static void suggest_on_trial(weft_solver *s, weft_solver_method method, weft_precond precond,
                             weft_trial trial) {
    suggest(s, method, precond);
    s->choices[s->choice_count - 1].trial = trial;
}

/* Then Jacobi needs iterations in proportion to the diameter of the mesh. */
static bool is_like_laplacian(const weft_solver *s) {
    return s->values.balanced_share > LAPLACIAN_SHARE;
}

static bool may_coarsen(const weft_solver *s) {
    int64_t least_rows = s->near_null.count > 0 ? MIN_ROWS_WITH_NEAR_NULL : MIN_MULTIGRID_ROWS;
    return s->options.precond == WEFT_PRECOND_AUTO && s->a.matrix && s->a.parts == 1 &&
           s->values.zeros == 0 && s->a.total >= least_rows &&
           s->options.block_size <= WEFT_MAX_BLOCK_SIDE &&
           s->a.total % weft_max(1, s->options.block_size) == 0;
}

/* Multigrid at once where it is sure to pay, and otherwise once Jacobi has proved slow. */
static void suggest_multigrid_for_definite(weft_solver *s) {
    bool is_small = s->any_has_gpu && s->a.matrix->info.entries < MIN_GPU_MULTIGRID_ENTRIES;
    /* Its first iterations flatter Jacobi, above all with penalty rows, so it stays on trial. */
    weft_trial jacobi = {JACOBI_TRIAL, is_small ? SMALL_MULTIGRID_COST : MULTIGRID_COST, true};
    s->needs_multigrid &= s->values.dominance > STRONG_DOMINANCE;
    if (!s->needs_multigrid && s->near_null.count == 0 && (is_small || !is_like_laplacian(s)))
        suggest_on_trial(s, WEFT_SOLVER_CG, WEFT_PRECOND_JACOBI, jacobi);
    suggest_on_trial(s, WEFT_SOLVER_CG, WEFT_PRECOND_AMG, (weft_trial){300, 3000, false});
}

/* Multigrid promises nothing under strong convection, so its trial is short. */
static void suggest_multigrid_for_any_matrix(weft_solver *s) {
    bool is_large = !s->any_has_gpu || s->a.matrix->info.entries >= MIN_GPU_MULTIGRID_ENTRIES;
    if (s->near_null.count > 0 ||
        (is_large && is_like_laplacian(s) && s->values.dominance <= MILD_DOMINANCE))
        suggest_on_trial(s, WEFT_SOLVER_BICGSTAB, WEFT_PRECOND_AMG, (weft_trial){24, 150, false});
}

static void say(weft_solver *s, const char *words) {
    weft_append(s->why, sizeof s->why, "%s", words);
}

static bool has_useful_diagonal(const weft_solver *s) {
    return s->a.has_diagonal && 2 * s->values.zeros <= s->a.total / s->a.parts;
}

static bool may_factorize(const weft_solver *s) {
    return s->a.matrix && !s->is_exact && has_useful_diagonal(s);
}

static void suggest_for_any_matrix(weft_solver *s) {
    const weft_value_statistics *t = &s->values;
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
    const weft_value_statistics *t = &s->values;
    const char *symmetric = s->a.parts == 2 ? "Hermitian" : "symmetric";
    weft_append(s->why, sizeof s->why, "the %s is %s%s", s->a.matrix ? "matrix" : "operator",
                t->is_symmetric ? "" : "not ", symmetric);
    if (t->zeros > 0)
        weft_append(s->why, sizeof s->why, ", with %" PRId64 " zero%s on its diagonal", t->zeros,
                    t->zeros == 1 ? "" : "s");
    else if (t->is_symmetric && s->a.has_diagonal)
        say(s, t->negative_row == WEFT_NO_ROW ? ", with a positive diagonal"
                                              : ", but has negative entries on its diagonal");
}

static void explain_precond(weft_solver *s) {
    const weft_solver_choice *first = s->choices;
    if (!s->a.has_diagonal)
        say(s, "; no diagonal was given to precondition with");
    else if (first->precond == WEFT_PRECOND_NONE)
        say(s, "; those leave nothing to precondition with");
    else if (first->precond == WEFT_PRECOND_AMG)
        say(s, s->near_null.count > 0 ? "; multigrid can use its near-null vectors"
               : s->needs_multigrid   ? "; Jacobi was slow on its earlier values"
                                      : "; its rows nearly sum to zero, which calls for multigrid");
    else if (first->trial.iterations > 0)
        say(s, "; Jacobi is tried before multigrid");
    else if (first->precond == WEFT_PRECOND_ILU)
        say(s, s->values.zeros > 0 ? "; ILU fills those in or replaces them"
                                   : "; its diagonal is too weak for Jacobi");
    else if (needs_definite(first->method))
        say(s, "; Jacobi costs CG no kernel of its own");
    else
        say(s, s->values.dominance <= STRONG_DOMINANCE ? "; its diagonal dominates"
               : may_factorize(s)                      ? "; Jacobi is tried before ILU"
               : s->is_exact                           ? "; ILU would depend on the ranks"
                                                       : "; only its diagonal is known");
}

void weft_solver_choose(weft_solver *s) {
    const weft_value_statistics *t = &s->values;
    weft_solver_method asked = s->options.method;
    bool may_be_definite = t->is_symmetric && t->zeros == 0 && t->negative_row == WEFT_NO_ROW;
    s->choice_count = s->chosen = 0;
    if (may_coarsen(s) && may_be_definite)
        suggest_multigrid_for_definite(s);
    else if (may_coarsen(s) && !needs_definite(asked))
        suggest_multigrid_for_any_matrix(s);
    if (needs_definite(asked) || (asked == WEFT_SOLVER_AUTO && may_be_definite))
        suggest(s, WEFT_SOLVER_CG,
                s->a.has_diagonal && t->zeros == 0 ? WEFT_PRECOND_JACOBI : WEFT_PRECOND_NONE);
    if (!needs_definite(asked))
        suggest_for_any_matrix(s);
    s->why[0] = 0;
    bool chooses_precond = s->options.precond == WEFT_PRECOND_AUTO;
    if (asked == WEFT_SOLVER_AUTO || chooses_precond)
        explain_method(s);
    if (chooses_precond)
        explain_precond(s);
}
