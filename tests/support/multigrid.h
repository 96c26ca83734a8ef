/* What the suites of multigrid share: a system with its solver, and checks of a solve. */
#ifndef WEFT_TESTS_MULTIGRID_H
#define WEFT_TESTS_MULTIGRID_H

#include "support/models.h"

/* The most iterations of CG to 1e-8 that multigrid promises. */
enum {
    LAPLACIAN_ITERATIONS = 25,
    JUMP_ITERATIONS = 35,
    BEAM_ITERATIONS = 65
};

/* With this many nodes, plan_system cuts none on 2, 3 or 7 ranks. */
#define BEAM() make_truss(72, 7, 7)
#define PLATE() make_truss(72, 49, 1)

typedef struct problem {
    weft_context *ctx;
    linear_system system;
    double *b; /* seeded */
    weft_matrix *matrix;
    weft_solver *solver;
} problem;

weft_solver_options multigrid_under(weft_solver_method method);
/* Adds this rank's share of the coordinates. */
weft_solver_options with_joints(const weft_context *ctx, weft_solver_options options,
                                const truss *t);

problem open_problem(weft_context *ctx, linear_system s, weft_matrix_options layout,
                     weft_solver_options options);
/* The system has the same entries, in the same order. */
void set_problem_values(problem *p, linear_system s);
void close_problem(problem *p);

/* From 0, with the usual tolerance. It must converge within `most` iterations. */
solution solve_within(const problem *p, int64_t most);
/* All three steps, and then it releases the scratch. Returns the iterations. */
int64_t solve_once(weft_context *ctx, linear_system s, weft_solver_options options, int64_t most);

weft_level_info level_of(const problem *p, int level);
void expect_words(const char *text, const char *words);

#endif
