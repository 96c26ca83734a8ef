/* The policy of the automatic choice: a method and a preconditioner, and those to try if they fail.
 *
 * It lists the iterations that suit the matrix, and then sets a direct solver among them: one that
 * is cheap after the first iteration's trial, and one of any cost after them all. */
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

/* Costs are in the time of one flop of a dense factorisation. A direct solver has these for
 * loading its libraries, for each entry and for each row, before its flops. */
#define DIRECT_START_COST 5e7
#define DIRECT_ENTRY_COST 4e3
#define DIRECT_ROW_COST 4e4
/* A cheap factorisation has no more flops than this, and a few times those costs. */
#define CHEAP_FLOPS 2e9

enum {
    MIN_MULTIGRID_ROWS = 10000,
    MIN_ROWS_WITH_NEAR_NULL = 1000,
    /* With fewer, a GPU's set-up of multigrid is mostly launches, whatever the size. */
    MIN_GPU_MULTIGRID_ENTRIES = 500000,
    /* In iterations with Jacobi: its trial, and a whole solve with multigrid. */
    JACOBI_TRIAL = 64,
    MULTIGRID_COST = 200,
    SMALL_MULTIGRID_COST = 600,
    /* In products: an iteration whose preconditioner has many kernels. */
    STRONG_ITERATION_COST = 4,

    /* Up to here, a matrix with a weak diagonal is factorised before any iteration. */
    MAX_DIRECT_FIRST_ENTRIES = 500000,
    /* Past this, not even the analysis is cheap. */
    MAX_CHEAP_ENTRIES = 20000000
};

static const weft_trial long_trial = {300, 3000, .later_scale = 0};

typedef struct list {
    const weft_solver *s;
    weft_solver_choice choices[WEFT_MAX_CHOICES];
    int count;
} list;

static const weft_method_ops *asked_method(const weft_solver *s) {
    return weft_method_ops_of(s->options.method);
}

static bool are_alike(const weft_solver_choice *a, const weft_solver_choice *b) {
    return a->method == b->method && a->precond == b->precond;
}

/* What was asked for overrides each half of the suggestion. */
static void suggest(list *l, weft_solver_choice choice) {
    const weft_solver_options *asked = &l->s->options;
    choice.method = asked->method == WEFT_SOLVER_AUTO ? choice.method : asked->method;
    choice.precond = asked->precond == WEFT_PRECOND_AUTO ? choice.precond : asked->precond;
    for (int i = 0; i < l->count; i++)
        if (are_alike(&l->choices[i], &choice) && l->choices[i].trial.iterations == 0)
            return;
    l->choices[l->count++] = choice;
}

static void suggest_pair(list *l, weft_solver_method method, weft_precond precond) {
    suggest(l, (weft_solver_choice){method, .precond = precond});
}

static bool may_be_definite(const weft_solver *s) {
    return s->values.is_symmetric && s->values.zeros == 0 && s->values.negatives == 0;
}

/* Then Jacobi needs iterations in proportion to the diameter of the mesh. */
static bool is_like_laplacian(const weft_solver *s) {
    return s->values.balanced_share > LAPLACIAN_SHARE;
}

static bool chooses_for_real_matrix(const weft_solver *s) {
    return s->options.precond == WEFT_PRECOND_AUTO && s->a.matrix && s->a.parts == 1;
}

static bool may_coarsen(const weft_solver *s) {
    bool has_near_null = s->hints.near_null.count > 0;
    return chooses_for_real_matrix(s) && s->values.zeros == 0 &&
           s->a.total >= (has_near_null ? MIN_ROWS_WITH_NEAR_NULL : MIN_MULTIGRID_ROWS) &&
           s->options.block_size <= WEFT_MAX_BLOCK_SIDE &&
           s->a.total % weft_max(1, s->options.block_size) == 0;
}

/* Its constraints are fewer than its other rows. Only in a symmetric matrix does a negative
 * diagonal speak for a stabilised constraint. */
static bool is_saddle_point(const weft_solver *s) {
    const weft_value_statistics *t = &s->values;
    bool has_positives = t->zeros + t->negatives < s->a.total;
    int64_t constraints = t->zeros + (has_positives ? t->negatives : 0);
    return chooses_for_real_matrix(s) && !asked_method(s)->needs_definite &&
           (s->hints.fields || (constraints > 0 && 2 * constraints <= s->a.total &&
                                (t->is_symmetric || t->zeros == constraints)));
}

/* Multigrid at once where it is sure to pay, and otherwise once Jacobi has proved slow. */
static void suggest_multigrid_for_definite(list *l) {
    const weft_solver *s = l->s;
    bool is_small = s->any_has_gpu && s->a.matrix->info.entries < MIN_GPU_MULTIGRID_ENTRIES;
    /* Its first iterations flatter Jacobi, above all with penalty rows, so it stays on trial. */
    weft_trial jacobi = {JACOBI_TRIAL, is_small ? SMALL_MULTIGRID_COST : MULTIGRID_COST,
                         .later_scale = 1};
    if (s->served != WEFT_PRECOND_AMG && s->hints.near_null.count == 0 &&
        (is_small || !is_like_laplacian(s)))
        suggest(l, (weft_solver_choice){WEFT_SOLVER_CG, WEFT_PRECOND_JACOBI, jacobi,
                                        .precedes_multigrid = true});
    suggest(l, (weft_solver_choice){WEFT_SOLVER_CG, WEFT_PRECOND_AMG, .trial = long_trial});
}

/* Multigrid promises nothing under strong convection, so its trial is short. BiCGStab can still
 * stall after a good start, so longer ones follow. */
static void suggest_multigrid_for_any_matrix(list *l) {
    const weft_solver *s = l->s;
    bool is_large = !s->any_has_gpu || s->a.matrix->info.entries >= MIN_GPU_MULTIGRID_ENTRIES;
    if (s->hints.near_null.count > 0 ||
        (is_large && is_like_laplacian(s) && s->values.dominance <= MILD_DOMINANCE))
        suggest(l, (weft_solver_choice){WEFT_SOLVER_BICGSTAB, WEFT_PRECOND_AMG,
                                        .trial = {24, 150, .later_scale = 4}});
}

static void suggest_schur(list *l, weft_trial trial) {
    weft_solver_method method = l->s->values.is_symmetric ? WEFT_SOLVER_MINRES : WEFT_SOLVER_FGMRES;
    suggest(l, (weft_solver_choice){method, WEFT_PRECOND_SCHUR, .trial = trial});
}

static weft_precond cheapest_precond(const weft_solver *s) {
    bool has_useful_diagonal = s->a.has_diagonal && 2 * s->values.zeros <= s->a.total / s->a.parts;
    return has_useful_diagonal ? WEFT_PRECOND_JACOBI : WEFT_PRECOND_NONE;
}

/* A GPU would take ILU's triangular solves level by level, which is slow. */
static void suggest_for_any_matrix(list *l) {
    const weft_solver *s = l->s;
    const weft_value_statistics *t = &s->values;
    weft_precond cheap = cheapest_precond(s);
    weft_precond strong = s->a.matrix && !s->is_exact && !s->any_has_gpu ? WEFT_PRECOND_ILU : cheap;
    /* A symmetric matrix is indefinite if it gets here, which can make ILU unstable. */
    if (t->is_symmetric && s->options.precond == WEFT_PRECOND_AUTO)
        suggest_pair(l, WEFT_SOLVER_MINRES, cheap);
    else if (t->zeros == 0 && t->dominance <= STRONG_DOMINANCE)
        suggest_pair(l, WEFT_SOLVER_BICGSTAB, cheap);
    if (asked_method(s)->needs_symmetric) {
        suggest_pair(l, WEFT_SOLVER_MINRES, cheap);
        return;
    }
    if (t->zeros == 0 || strong == WEFT_PRECOND_ILU)
        suggest_pair(l, WEFT_SOLVER_BICGSTAB, strong);
    suggest_pair(l, WEFT_SOLVER_GMRES, strong);
    suggest_pair(l, WEFT_SOLVER_GMRES, cheap);
}

static void suggest_iterations(list *l) {
    const weft_solver *s = l->s;
    const weft_method_ops *asked = asked_method(s);
    if (is_saddle_point(s))
        suggest_schur(l, long_trial);
    else if (may_coarsen(s) && may_be_definite(s))
        suggest_multigrid_for_definite(l);
    else if (may_coarsen(s) && !asked->needs_symmetric)
        suggest_multigrid_for_any_matrix(l);
    if (asked->needs_definite || (s->options.method == WEFT_SOLVER_AUTO && may_be_definite(s)))
        suggest_pair(l, WEFT_SOLVER_CG,
                     s->a.has_diagonal && s->values.zeros == 0 ? WEFT_PRECOND_JACOBI
                                                               : WEFT_PRECOND_NONE);
    if (!asked->needs_definite)
        suggest_for_any_matrix(l);
}

static double direct_overhead(const weft_solver *s) {
    const weft_matrix_info *info = &s->a.matrix->info;
    return DIRECT_START_COST + DIRECT_ENTRY_COST * (double)info->entries +
           DIRECT_ROW_COST * (double)info->rows;
}

/* A GPU streams the matrix 200 times as fast as a core, but a small one waits for its launches. */
static double iteration_cost(const weft_solver *s) {
    const weft_matrix_info *info = &s->a.matrix->info;
    double streamed = 20 * (double)info->entries + 100 * (double)info->rows;
    return (s->any_has_gpu ? streamed / 200 + 3e5 : streamed + 4e4) *
           (s->plan.precond.ops->has_many_kernels ? STRONG_ITERATION_COST : 1);
}

/* Iterations are a gamble unless the matrix is definite or its diagonal dominates. */
static bool is_direct_cheapest(const weft_solver *s) {
    const weft_matrix_info *info = &s->a.matrix->info;
    if (may_be_definite(s) || s->values.dominance <= STRONG_DOMINANCE || s->hints.fields ||
        s->hints.near_null.count > 0 || s->options.method != WEFT_SOLVER_AUTO)
        return false;
    return info->entries <= MAX_DIRECT_FIRST_ENTRIES &&
           (info->rows < MIN_MULTIGRID_ROWS ||
            (s->values.dominance > MILD_DOMINANCE && !is_saddle_point(s)));
}

static void add(weft_solver *s, weft_solver_choice choice) {
    s->choices[s->choice_count++] = choice;
}

static void add_direct(weft_solver *s, double most_flops) {
    bool chooses_method = s->options.method == WEFT_SOLVER_AUTO;
    add(s, (weft_solver_choice){chooses_method ? WEFT_SOLVER_FGMRES : s->options.method,
                                WEFT_PRECOND_DIRECT, .most_flops = most_flops});
}

static weft_solver_choice racing(weft_solver_choice choice) {
    choice.races_direct = true;
    return choice;
}

static bool has_short_trial(const weft_solver_choice *choice) {
    return choice->trial.iterations > 0 && choice->trial.most_left < long_trial.most_left;
}

/* The iterations come once more at the end, without a trial, for a matrix that does not fit. */
static void add_with_direct(weft_solver *s, const list *iterations) {
    const weft_solver_choice *next = iterations->choices, *end = next + iterations->count;
    bool starts_direct = s->served == WEFT_PRECOND_DIRECT || is_direct_cheapest(s);
    for (; !starts_direct && has_short_trial(next); next++)
        add(s, *next);
    bool may_be_cheap = s->a.matrix->info.entries <= MAX_CHEAP_ENTRIES;
    if (!starts_direct && may_be_cheap)
        add(s, racing(*next));
    if (s->served == WEFT_PRECOND_DIRECT)
        add_direct(s, 0);
    else if (may_be_cheap)
        add_direct(s, CHEAP_FLOPS + 4 * direct_overhead(s));
    for (const weft_solver_choice *c = next; c < end; c++)
        add(s, c->trial.iterations > 0 ? *c : racing(*c));
    add_direct(s, 0);
    for (const weft_solver_choice *c = next; c < end; c++)
        if (c->trial.iterations == 0)
            add(s, *c);
}

static void say(weft_solver *s, const char *words) {
    weft_append(s->why, sizeof s->why, "%s", words);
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
        say(s, t->negatives == 0 ? ", with a positive diagonal"
                                 : ", but has negative entries on its diagonal");
}

static const char *reason_for_precond(const weft_solver *s) {
    const weft_solver_choice *first = s->choices;
    bool has_served = s->served == first->precond;
    switch (first->precond) {
    case WEFT_PRECOND_NONE:
        return s->a.has_diagonal ? "those leave nothing to precondition with"
                                 : "no diagonal was given to precondition with";
    case WEFT_PRECOND_DIRECT:
        return has_served ? "its earlier values needed a direct solver"
                          : "it is small, and iterations might fail";
    case WEFT_PRECOND_SCHUR:
        return "it is a saddle point";
    case WEFT_PRECOND_AMG:
        return s->hints.near_null.count > 0 ? "multigrid can use its near-null vectors"
               : has_served                 ? "Jacobi was slow on its earlier values"
                            : "its rows nearly sum to zero, which calls for multigrid";
    case WEFT_PRECOND_ILU:
        return s->values.zeros > 0 ? "ILU fills those in" : "its diagonal is too weak for Jacobi";
    default:
        return first->precedes_multigrid                 ? "Jacobi is tried before multigrid"
               : first->method == WEFT_SOLVER_CG         ? "Jacobi costs CG no kernel of its own"
               : s->values.dominance <= STRONG_DOMINANCE ? "its diagonal dominates"
               : s->a.matrix                             ? "Jacobi is the cheapest to try"
                                                         : "only its diagonal is known";
    }
}

static void explain(weft_solver *s) {
    bool chooses_precond = s->options.precond == WEFT_PRECOND_AUTO;
    s->why[0] = 0;
    if (s->options.method == WEFT_SOLVER_AUTO || chooses_precond)
        explain_method(s);
    if (chooses_precond)
        weft_append(s->why, sizeof s->why, "; %s", reason_for_precond(s));
}

void weft_solver_choose(weft_solver *s) {
    list l = {.s = s};
    if (s->values.dominance <= STRONG_DOMINANCE)
        s->served = WEFT_PRECOND_AUTO;
    if (s->options.precond == WEFT_PRECOND_DIRECT)
        suggest_pair(&l, WEFT_SOLVER_FGMRES, WEFT_PRECOND_DIRECT);
    if (s->options.precond == WEFT_PRECOND_SCHUR)
        suggest_schur(&l, (weft_trial){0});
    if (s->options.precond != WEFT_PRECOND_DIRECT)
        suggest_iterations(&l);
    s->choice_count = s->chosen = 0;
    s->direct_flops = 0;
    s->lack[0] = 0;
    if (s->options.precond == WEFT_PRECOND_AUTO && s->a.matrix &&
        (!asked_method(s)->needs_symmetric || may_be_definite(s)))
        add_with_direct(s, &l);
    else
        for (int i = 0; i < l.count; i++)
            add(s, l.choices[i]);
    explain(s);
}

int weft_next_choice(const weft_solver *s, bool must_be_direct) {
    for (int i = s->chosen + 1; i < s->choice_count; i++)
        if (!s->choices[i].is_ruled_out &&
            (!must_be_direct || s->choices[i].precond == WEFT_PRECOND_DIRECT))
            return i;
    return WEFT_NO_CHOICE;
}

void weft_rule_out_present_choice(weft_solver *s) {
    for (int i = s->chosen + 1; i < s->choice_count; i++)
        s->choices[i].is_ruled_out |= are_alike(&s->choices[i], &s->choices[s->chosen]);
}

/* A factorisation that was only too dear stays in the list. An iteration that could not even start
 * leaves its race to the next one. */
int weft_drop_present_choice(weft_solver *s) {
    weft_solver_choice *dropped = &s->choices[s->chosen];
    if (dropped->most_flops > 0 && s->direct_flops > dropped->most_flops)
        return weft_next_choice(s, false);
    for (int i = s->chosen + 1; i < s->choice_count; i++)
        s->choices[i].is_ruled_out |= s->choices[i].precond == dropped->precond;
    if (dropped->precond == WEFT_PRECOND_DIRECT)
        weft_append(s->lack, sizeof s->lack, "%s", weft_last_error());
    for (int i = s->chosen + 1; dropped->races_direct && i < s->choice_count; i++) {
        if (s->choices[i].races_direct && !s->choices[i].is_ruled_out) {
            *dropped = s->choices[i];
            return s->chosen;
        }
    }
    return weft_next_choice(s, false);
}

/* Until an analysis has counted them, a matrix too large for that is taken to have the flops of a
 * cubic mesh. A race is judged seldom enough that a plateau does not decide it. */
weft_trial weft_present_trial(const weft_solver *s) {
    const weft_solver_choice *choice = &s->choices[s->chosen];
    if (!choice->races_direct || weft_next_choice(s, true) == WEFT_NO_CHOICE)
        return weft_next_choice(s, false) == WEFT_NO_CHOICE ? (weft_trial){0} : choice->trial;
    const weft_matrix_info *info = &s->a.matrix->info;
    double rows = (double)info->rows;
    double flops = info->entries > MAX_CHEAP_ENTRIES ? 10 * rows * rows : s->direct_flops;
    int64_t most =
        (int64_t)fmin(fmax(MULTIGRID_COST, (direct_overhead(s) + flops) / iteration_cost(s)),
                      choice->trial.iterations > 0 ? (double)choice->trial.most_left : 1e9);
    return (weft_trial){weft_max(JACOBI_TRIAL, most / 4), most, .later_scale = 1};
}

bool weft_expects_many_iterations(const weft_solver *s) {
    weft_precond precond = s->options.precond;
    return precond != WEFT_PRECOND_AUTO && precond != WEFT_PRECOND_AMG &&
           precond != WEFT_PRECOND_SCHUR;
}
