/* CG as one persistent kernel on a lone GPU, against the same solver's graphs. */
#include "support/multigrid.h"

#include "solve/solver.h"

#include <math.h>

static void compare_with_graphs(weft_context *ctx, linear_system s, weft_precond precond) {
    problem p = open_problem(ctx, s, USUAL_MATRIX, options_with(WEFT_SOLVER_CG, precond));
    size_t bytes = (size_t)s.real.rows * sizeof(double);
    expect_words(solver_info_of(p.solver).description, "persistent");
    solution first = solve_within(&p, 2000), second = solve_within(&p, 2000);
    EXPECT(memcmp(first.x, second.x, bytes) == 0);
    EXPECT(p.solver->plan.krylov.persistent.blocks > 0);
    p.solver->plan.krylov.persistent.blocks = 0;
    int64_t expected = solve_within(&p, 2000).result.iterations;
    EXPECT(llabs(first.result.iterations - expected) <= 2 + expected / 20);
    close_problem(&p);
    release_scratch(ctx);
}

/* From one row to the most, and from rows of one lane to those of several. */
static void it_takes_the_iterations_of_the_graphs(weft_context *ctx) {
    const diffusion models[] = {{{1, 1, 1}, .shift = 1},     {{11, 3, 1}, .noise = 1},
                                {{22, 22, 22}, .jump = 100}, {{20, 20, 20}, WEFT_F32, .shift = 0.5},
                                {{9, 9, 9}, .unknowns = 6},  {{46, 46, 46}, .noise = 1}};
    for (int i = 0; i < LENGTH(models); i++) {
        describe_case("model %d", i);
        compare_with_graphs(ctx, diffusion_system(models[i]),
                            i % 2 ? WEFT_PRECOND_NONE : WEFT_PRECOND_JACOBI);
    }
}

static void it_follows_new_values(weft_context *ctx) {
    diffusion model = {{30, 30, 1}, .noise = 1};
    problem p = open_problem(ctx, diffusion_system(model), USUAL_MATRIX,
                             options_with(WEFT_SOLVER_CG, WEFT_PRECOND_JACOBI));
    solve_within(&p, 200);
    model.shift = 4;
    set_problem_values(&p, diffusion_system(model));
    solve_within(&p, 30);
    close_problem(&p);
}

SUITE(persistent) = {TEST(it_takes_the_iterations_of_the_graphs), TEST(it_follows_new_values), {0}};
