/* Weights that vary by level, and the rows of a lateral boundary. */
#include "support/holed_grid.h"

#include <math.h>

#define TORUS "torus:14x12"

enum {
    LEVELS = 5,
    NPROMA = 6
};

static double weight_of(const weft_grid_info *info, int64_t cell, int slot, int level) {
    return seeded(4 + slot, info->global_indices[WEFT_CELLS][cell], level);
}

/* From the edges to the cells. Its first output's weights are ICON's (nproma, 3, levels, blocks),
 * and its second's are one profile for all points and slots. */
static weft_stencil *varying_stencil(weft_grid *grid) {
    static const float profile[LEVELS] = {1, 2, 3, 4, 5};
    weft_grid_info info = grid_info(grid);
    const int64_t block = (int64_t)NPROMA * 3 * LEVELS;
    double *weights =
        scratch(weft_ceil_div(info.points[WEFT_CELLS], NPROMA) * block, sizeof *weights);
    for (int64_t c = 0; c < info.points[WEFT_CELLS]; c++)
        for (int i = 0; i < 3 * LEVELS; i++)
            weights[c / NPROMA * block + (int64_t)i * NPROMA + c % NPROMA] =
                weight_of(&info, c, i % 3, i / 3);
    weft_table edges = table_of(grid, WEFT_C2E),
               blocked = {sizeof blocked,    weights,
                          .point_stride = 1, .slot_stride = NPROMA,
                          .levels = LEVELS,  .level_stride = INT64_C(3) * NPROMA,
                          .nproma = NPROMA,  .block_stride = block},
               shared = {sizeof shared, profile, .type = WEFT_F32, .levels = LEVELS,
                         .level_stride = 1};
    weft_stencil_input input = {sizeof input, WEFT_EDGES, 3, &edges, {&blocked, &shared}};
    weft_stencil *stencil;
    EXPECT_OK(weft_stencil_create(grid, &input, 1, WEFT_CELLS, 2, &stencil));
    return stencil;
}

/* The seeded input on an edge, or its tangential gradient from one on the vertices. */
static double edge_value(const weft_grid *grid, const weft_grid_info *info, int64_t e, int level,
                         bool is_gradient) {
    if (!is_gradient)
        return seeded(0, info->global_indices[WEFT_EDGES][e], level);
    const int64_t *vertices = info->global_indices[WEFT_VERTICES];
    return real_in(grid, WEFT_EDGE_SYSTEM_ORIENTATION, e, 0) /
           real_in(grid, WEFT_EDGE_LENGTH, e, 0) *
           (seeded(0, vertices[neighbour_in(grid, WEFT_E2C2V, e, 1)], level) -
            seeded(0, vertices[neighbour_in(grid, WEFT_E2C2V, e, 0)], level));
}

static void expect_sums(const weft_grid *grid, run *r, bool is_composed) {
    const double *outputs = finish_run(r), tolerance = r->options.type == WEFT_F64 ? 1e-14 : 1e-5;
    int64_t cells = r->grid.points[WEFT_CELLS];
    for (int64_t i = 0; i < r->grid.owned[WEFT_CELLS] * LEVELS; i++) {
        int64_t c = i / LEVELS;
        int level = (int)(i % LEVELS);
        double weighted = 0, sum = 0;
        for (int slot = 0; slot < 3; slot++) {
            double value = edge_value(grid, &r->grid, neighbour_in(grid, WEFT_C2E, c, slot), level,
                                      is_composed);
            weighted += weight_of(&r->grid, c, slot, level) * value;
            sum += (level + 1) * value;
        }
        EXPECT(fabs(outputs[level * cells + c] - weighted) <= tolerance);
        EXPECT(fabs(outputs[(LEVELS + level) * cells + c] - sum) <= tolerance);
    }
}

static void weights_vary_by_level(weft_context *ctx) {
    weft_grid *grid = load_grid(ctx, TORUS, true);
    weft_stencil *stencils[2] = {varying_stencil(grid)},
                 *gradient = operator_on(grid, WEFT_TANGENTIAL_GRADIENT);
    weft_stencil_plan *plan;
    EXPECT_OK(weft_stencil_compose(gradient, stencils[0], NULL, &stencils[1]));
    for (int i = 0; i < 6; i++) {
        run r = start_run(ctx, grid, stencils[i % 2],
                          shaped(i % 3, LEVELS, i == 4 ? WEFT_F32 : WEFT_F64));
        expect_sums(grid, &r, i % 2);
    }
    EXPECT_ERROR(weft_stencil_plan_create(stencils[1], NULL, &plan), WEFT_ERR_ARGUMENT,
                 "has weights for 5");
    weft_stencil_destroy(&stencils[0]);
    weft_stencil_destroy(&stencils[1]);
    weft_stencil_destroy(&gradient);
    weft_grid_destroy(&grid);
}

static int expected_row(const weft_grid *grid, const int *steps, weft_points set, int64_t point) {
    const int64_t *global = grid_info(grid).global_indices[WEFT_VERTICES];
    int least = INT32_MAX, sum = 0;
    for (int slot = 0; slot <= (int)set; slot++) {
        int64_t v =
            set == WEFT_VERTICES
                ? point
                : neighbour_in(grid, set == WEFT_EDGES ? WEFT_E2C2V : WEFT_C2V, point, slot);
        least = (int)weft_min(least, steps[global[v]]);
        sum += steps[global[v]];
    }
    return set == WEFT_EDGES ? sum - 1 : least;
}

static void rows_are_counted_from_the_neighbours(weft_context *ctx) {
    weft_grid *torus = load_grid(ctx, TORUS, true), *holed = cut_hole(ctx, torus);
    const int *steps = steps_from_hole(ctx, TORUS);
    weft_grid_info info = grid_info(holed);
    for (int set = 0; set < WEFT_POINT_SETS; set++) {
        int32_t *rows = scratch(info.points[set], sizeof *rows),
                *none = scratch(info.points[set], sizeof *none);
        EXPECT_OK(weft_grid_get_boundary_rows(holed, set, rows));
        EXPECT_OK(weft_grid_get_boundary_rows(torus, set, none));
        for (int64_t point = 0; point < info.points[set]; point++)
            EXPECT(none[point] == 0 && (!info.is_owned[set][point] ||
                                        rows[point] == expected_row(holed, steps, set, point)));
    }
    weft_grid_destroy(&holed);
    weft_grid_destroy(&torus);
}

static void a_plan_keeps_to_its_rows(weft_context *ctx) {
    weft_grid *grid = load_grid(ctx, TORUS, false);
    weft_grid_info info = grid_info(grid);
    int32_t *rows = scratch(info.points[WEFT_CELLS], sizeof *rows);
    for (int64_t c = 0; c < info.points[WEFT_CELLS]; c++)
        rows[c] = (int32_t)(info.global_indices[WEFT_CELLS][c] % 7 - 1);
    EXPECT_OK(weft_grid_set_table(grid, WEFT_REFIN_C_CTRL,
                                  &(weft_table){sizeof(weft_table), rows, .type = WEFT_I32}));
    weft_stencil *divergence = operator_on(grid, WEFT_DIVERGENCE);
    for (int has_interior = 0; has_interior < 2; has_interior++) {
        weft_stencil_options options = shaped(WEFT_POINTS_CONTIGUOUS, 1, WEFT_F64);
        options.first_row = 3;
        options.last_row = has_interior ? WEFT_AUTO : 4;
        run r = start_run(ctx, grid, divergence, options);
        const double *output = finish_run(&r);
        for (int64_t c = 0; c < info.owned[WEFT_CELLS]; c++)
            EXPECT((output[c] != UNTOUCHED) == (rows[c] == 3 || rows[c] == 4 ||
                                                (has_interior && (rows[c] < 1 || rows[c] > 4))));
    }
    weft_stencil_destroy(&divergence);
    weft_grid_destroy(&grid);
}

SUITE(levels_and_rows) = {TEST(weights_vary_by_level),
                          TEST(rows_are_counted_from_the_neighbours),
                          TEST(a_plan_keeps_to_its_rows),
                          {0}};
