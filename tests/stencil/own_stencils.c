/* The caller's own tables, decomposition and stencils. */
#include "support/mesh_reference.h"

#include <math.h>

enum {
    NPROMA = 7,
    LEVELS = 9
};

static int64_t *shuffled(dice *d, int64_t count) {
    int64_t *order = scratch(count, sizeof *order);
    for (int64_t i = 0; i < count; i++) {
        int64_t other = roll(d, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

/* A loaded grid as ICON would hold it: from 1, in blocks, with the halo among the owned points. */
typedef struct model {
    const weft_grid *loaded;
    weft_grid_info info;
    int64_t *old[2], *new[2]; /* numbers of the vertices and the edges */
    int turn;                 /* of the slots of v2e */
    int32_t off_rank;         /* the block of a neighbour that this rank lacks */
    weft_grid *grid;
} model;

static void create_model(weft_context *ctx, model *m, dice *d) {
    weft_decomposition decomposition = WEFT_DECOMPOSITION_INIT;
    weft_table masks[2], indices[2];
    decomposition.base = 1;
    decomposition.nproma = NPROMA;
    for (int set = 0; set < 2; set++) {
        int64_t count = decomposition.points[set] = m->info.points[set];
        int32_t *mask = scratch(count, sizeof *mask), *global = scratch(count, sizeof *global);
        m->old[set] = shuffled(d, count);
        m->new[set] = scratch(count, sizeof(int64_t));
        for (int64_t i = 0; i < count; i++) {
            m->new[set][m->old[set][i]] = i;
            mask[i] = -m->info.is_owned[set][m->old[set][i]]; /* as some Fortran has .true. */
            global[i] = (int32_t)m->info.global_indices[set][m->old[set][i]] + 1;
        }
        masks[set] = (weft_table){sizeof(weft_table), mask, .type = WEFT_I32};
        indices[set] = (weft_table){sizeof(weft_table), global, .type = WEFT_I32};
        decomposition.owned[set] = &masks[set];
        decomposition.global_indices[set] = &indices[set];
    }
    EXPECT_OK(weft_grid_create(ctx, &decomposition, &m->grid));
}

/* As (nproma, blocks, slots). A pentagon repeats its first edge, with NaN as its weight. */
static weft_table blocked_table(const model *m, weft_table_name name, weft_points rows) {
    int width = (int)table_of(m->loaded, name).point_stride;
    int64_t padded = weft_round_up(m->info.points[rows], NPROMA);
    int32_t *indices = scratch(padded * width, 4), *blocks = scratch(padded * width, 4);
    double *reals = scratch(padded * width, sizeof *reals);
    for (int64_t i = 0; i < m->info.points[rows] * width; i++) {
        int64_t point = m->old[rows][i / width], at = i / width + i % width * padded;
        int slot = (int)(i % width);
        slot = rows == WEFT_VERTICES && slot < 5 ? (slot + m->turn) % 5 : slot;
        bool is_unused =
            rows == WEFT_VERTICES && neighbour_in(m->loaded, WEFT_V2E, point, slot) == -1;
        if (name > WEFT_V2E) {
            reals[at] = is_unused ? NAN : real_in(m->loaded, name, point, slot);
            continue;
        }
        int32_t neighbour = neighbour_in(m->loaded, name, point, is_unused ? 0 : slot);
        indices[at] =
            neighbour < 0 ? m->off_rank != 0 : (int32_t)(m->new[!rows][neighbour] % NPROMA + 1);
        blocks[at] = neighbour < 0 ? m->off_rank : (int32_t)(m->new[!rows][neighbour] / NPROMA + 1);
    }
    weft_table table = {sizeof table, reals, NULL, WEFT_F64, 1, .slot_stride = padded};
    if (name <= WEFT_V2E)
        table = (weft_table){sizeof table, indices, blocks, WEFT_I32, 1, .slot_stride = padded};
    return table;
}

static void give_table(const model *m, weft_table_name name, weft_points rows) {
    weft_table table = blocked_table(m, name, rows);
    EXPECT_OK(weft_grid_set_table(m->grid, name, &table));
}

/* The chain's outputs, in the numbering of the loaded grid. */
static double *run_model(weft_context *ctx, model m, weft_stencil_options options) {
    dice d = {(uint64_t)(ctx->rank + 100 * m.turn)};
    create_model(ctx, &m, &d);
    give_table(&m, WEFT_E2C2V, WEFT_EDGES);
    give_table(&m, WEFT_V2E, WEFT_VERTICES);
    for (int name = WEFT_PRIMAL_NORMAL_VERT_V1; name <= WEFT_RBF_COEFF_2; name++)
        give_table(&m, name, name < WEFT_RBF_COEFF_1 ? WEFT_EDGES : WEFT_VERTICES);
    weft_stencil *stencil = operator_on(m.grid, CHAIN);
    run r = start_run(ctx, m.grid, stencil, options);
    int64_t count = m.info.points[WEFT_VERTICES];
    double *outputs = finish_run(&r), *ordered = scratch(2 * LEVELS * count, sizeof *ordered);
    EXPECT((r.info.received_bytes > 0) == (ctx->ranks > 1 && options.exchange));
    for (int64_t i = 0; i < 2 * LEVELS * count; i++)
        ordered[i - i % count + m.old[WEFT_VERTICES][i % count]] = outputs[i];
    weft_grid_destroy(&m.grid);
    weft_stencil_destroy(&stencil);
    return ordered;
}

static void a_models_decomposition_is_taken_as_it_is(weft_context *ctx) {
    weft_grid *loaded = load_grid(ctx, "icosahedron:R2B2", false);
    weft_stencil *stencil = operator_on(loaded, CHAIN);
    weft_stencil_options options = shaped(WEFT_BLOCKED, LEVELS, WEFT_F64);
    run plain = start_run(ctx, loaded, stencil, options);
    const double *first = NULL;
    finish_run(&plain);
    for (int turn = 0; turn < 5; turn++) {
        options.exchange = turn != 1;
        options.variant = turn == 3   ? "unstructured-v2v-kloop"
                          : turn == 4 ? "unstructured-inlined-naive"
                                      : NULL;
        describe_case("turn %d", turn);
        double *outputs = run_model(
            ctx, (model){loaded, plain.grid, .turn = turn, .off_rank = turn % 2 * 9999}, options);
        EXPECT(expect_reference(&plain, loaded, CHAIN, outputs) == 642);
        first = first ? first : outputs;
        for (int64_t i = 0; !options.variant && i < 2 * LEVELS * plain.grid.points[WEFT_VERTICES];
             i++)
            EXPECT(outputs[i] == first[i]);
    }
    weft_stencil_destroy(&stencil);
    weft_grid_destroy(&loaded);
}

/* Each table as (point, slot), which the default strides would read as (slot, point). */
static void forgotten_strides_are_refused(weft_context *ctx) {
    static const weft_table_name names[] = {WEFT_E2C2V, WEFT_V2E, WEFT_E2C, WEFT_C2E};
    static const weft_points rows[] = {WEFT_EDGES, WEFT_VERTICES, WEFT_EDGES, WEFT_CELLS};
    for (int i = 0; i < 16; i++) {
        weft_grid *grid = load_grid(ctx, i / 8 ? "torus:14x12" : "icosahedron:R2B2", i / 4 % 2);
        weft_table table = table_of(grid, names[i % 4]);
        int64_t count = grid_info(grid).points[rows[i % 4]], width = table.point_stride;
        int32_t *columns = scratch(count * width, sizeof *columns);
        for (int64_t at = 0; at < count * width; at++)
            columns[at] = neighbour_in(grid, names[i % 4], at % count, (int)(at / count));
        describe_case("case %d", i);
        table.point_stride = table.slot_stride = 0;
        EXPECT_OK(weft_grid_set_table(grid, names[i % 4], &table));
        table.entries = columns;
        EXPECT_ERROR(weft_grid_set_table(grid, names[i % 4], &table), WEFT_ERR_ARGUMENT,
                     "is no mesh");
        table.slot_stride = count;
        EXPECT_ERROR(weft_grid_set_table(grid, names[i % 4], &table), WEFT_ERR_ARGUMENT,
                     "needs both");
        table.point_stride = 1;
        EXPECT_OK(weft_grid_set_table(grid, names[i % 4], &table));
        weft_grid_destroy(&grid);
    }
}

#define EXPECT_STRIDES_NEEDED(call) EXPECT_ERROR(call, WEFT_ERR_ARGUMENT, "has the default strides")

static void coefficients_beside_slot_major_neighbours_need_strides(weft_context *ctx) {
    weft_grid *loaded = load_grid(ctx, "icosahedron:R2B1", false);
    model m = {loaded, .info = grid_info(loaded)};
    create_model(ctx, &m, &(dice){1});
    weft_table edges = blocked_table(&m, WEFT_V2E, WEFT_VERTICES),
               right = blocked_table(&m, WEFT_RBF_COEFF_1, WEFT_VERTICES), bare = right;
    bare.point_stride = bare.slot_stride = 0;
    EXPECT_OK(weft_grid_set_table(m.grid, WEFT_RBF_COEFF_1, &bare));
    EXPECT_STRIDES_NEEDED(weft_grid_set_table(m.grid, WEFT_V2E, &edges));
    EXPECT_OK(weft_grid_set_table(m.grid, WEFT_RBF_COEFF_1, &right));
    EXPECT_OK(weft_grid_set_table(m.grid, WEFT_V2E, &edges));
    EXPECT_STRIDES_NEEDED(weft_grid_set_table(m.grid, WEFT_RBF_COEFF_2, &bare));
    weft_stencil_input input = WEFT_STENCIL_INPUT_INIT;
    weft_stencil *stencil;
    input.points = WEFT_EDGES;
    input.width = 6;
    input.neighbours = &edges;
    input.weights[0] = &bare;
    EXPECT_STRIDES_NEEDED(weft_stencil_create(m.grid, &input, 1, WEFT_VERTICES, 1, &stencil));
    weft_grid_destroy(&m.grid);
    weft_grid_destroy(&loaded);
}

/* Only the owner knows that these diamonds are whole. The odd cell hides that the grid is. */
static void a_short_halo_is_no_boundary(weft_context *ctx) {
    weft_grid *loaded = load_grid(ctx, "torus:9x8", false), *grid;
    weft_grid_info info = grid_info(loaded);
    weft_decomposition d = WEFT_DECOMPOSITION_INIT;
    weft_table masks[2], indices[2];
    for (int set = 0; set < 2; set++) {
        masks[set] = (weft_table){sizeof *masks, info.is_owned[set], .type = WEFT_BYTES};
        indices[set] = (weft_table){sizeof *indices, info.global_indices[set], .type = WEFT_I64};
        d.points[set] = info.points[set];
        d.owned[set] = &masks[set];
        d.global_indices[set] = &indices[set];
    }
    d.points[WEFT_CELLS] = 1;
    EXPECT_OK(weft_grid_create(ctx, &d, &grid));
    for (weft_table_name name = WEFT_E2C2V; name <= WEFT_RBF_COEFF_2; name++) {
        weft_table table = table_of(loaded, name);
        int32_t *corners = scratch(4 * info.points[WEFT_EDGES], sizeof *corners);
        for (int64_t at = 0; name == WEFT_E2C2V && at < 4 * info.points[WEFT_EDGES]; at++)
            corners[at] = at % 4 == 3 && !info.is_owned[WEFT_EDGES][at / 4]
                              ? -1
                              : neighbour_in(loaded, name, at / 4, (int)(at % 4));
        table.entries = name == WEFT_E2C2V ? corners : table.entries;
        if (name < WEFT_E2C || name > WEFT_C2V)
            EXPECT_OK(weft_grid_set_table(grid, name, &table));
    }
    weft_stencil *chain = operator_on(grid, CHAIN), *sums = operator_on(grid, WEFT_INTERPOLATION);
    weft_stencil_plan *plan;
    if (ctx->ranks > 1)
        EXPECT_ERROR(weft_stencil_plan_create(chain, NULL, &plan), WEFT_ERR_ARGUMENT,
                     "beyond its rank's halo");
    run r = start_run(ctx, grid, sums, shaped(WEFT_BLOCKED, 2, WEFT_F64));
    EXPECT(expect_reference(&r, loaded, WEFT_INTERPOLATION, finish_run(&r)) == 72);
    weft_stencil_destroy(&chain);
    weft_stencil_destroy(&sums);
    weft_grid_destroy(&grid);
    weft_grid_destroy(&loaded);
}

/* ICON repeats a neighbour in the place of a missing one. */
static void a_repeated_corner_is_a_boundary(weft_context *ctx) {
    weft_grid *loaded = load_grid(ctx, "torus:8x8", false);
    weft_grid_info info = grid_info(loaded);
    weft_table cells = table_of(loaded, WEFT_E2C), diamonds = table_of(loaded, WEFT_E2C2V);
    int32_t *sides = memcpy(scratch(2 * info.points[WEFT_EDGES], 4), cells.entries,
                            8 * (size_t)info.points[WEFT_EDGES]);
    int32_t *corners = memcpy(scratch(4 * info.points[WEFT_EDGES], 4), diamonds.entries,
                              16 * (size_t)info.points[WEFT_EDGES]);
    for (int64_t e = 0; e < info.points[WEFT_EDGES]; e++) {
        if (info.global_indices[WEFT_EDGES][e] == 27) {
            sides[2 * e + 1] = sides[2 * e];
            corners[4 * e + 3] = corners[4 * e + 2];
        }
    }
    cells.entries = sides;
    diamonds.entries = corners;
    EXPECT_OK(weft_grid_set_table(loaded, WEFT_E2C, &cells));
    EXPECT_OK(weft_grid_set_table(loaded, WEFT_E2C2V, &diamonds));
    weft_stencil_options options = shaped(WEFT_BLOCKED, 2, WEFT_F64);
    EXPECT(expect_operator(ctx, loaded, WEFT_NORMAL_GRADIENT, options) == 191);
    EXPECT(expect_operator(ctx, loaded, WEFT_INTERPOLATION, options) == 62);
    options.variant = "unstructured-v2v-kloop";
    EXPECT(expect_operator(ctx, loaded, CHAIN, options) == 62);
    weft_grid_destroy(&loaded);
}

/* Random neighbours of every kind of fault: missing, repeated, and none at all. */
typedef struct drawn {
    weft_points to;
    int inputs, outputs;
    weft_stencil_input input[WEFT_MOST_FIELDS];
    weft_table tables[WEFT_MOST_FIELDS][1 + WEFT_MOST_FIELDS];
} drawn;

static void draw_input(dice *d, const weft_grid_info *grid, drawn *s, int i, int most_width) {
    weft_stencil_input *input = &s->input[i];
    int64_t rows = grid->points[s->to], reach = roll(d, 4) ? 9 : grid->points[input->points];
    input->size = sizeof *input;
    input->width = 1 + (int)roll(d, most_width);
    int64_t *neighbours = scratch(rows * input->width, sizeof *neighbours);
    for (int64_t at = 0; at < rows * input->width; at++) {
        int64_t points = grid->points[input->points];
        neighbours[at] =
            roll(d, 12) ? (at / input->width * points / rows + roll(d, reach)) % points : -1;
    }
    s->tables[i][0] = (weft_table){sizeof(weft_table), neighbours, .type = WEFT_I64};
    input->neighbours = &s->tables[i][0];
    for (int o = 0; o < s->outputs; o++) {
        float *weights = scratch(rows * input->width, sizeof *weights);
        for (int64_t at = 0; at < rows * input->width; at++)
            weights[at] = neighbours[at] < 0 ? NAN : (float)roll_real(d);
        s->tables[i][1 + o] = (weft_table){sizeof(weft_table), weights, .type = WEFT_F32};
        input->weights[o] = roll(d, 8) ? &s->tables[i][1 + o] : NULL;
    }
}

/* inputs[i] are [level][point]. A NaN among them stands for undefined, and spreads. */
static double *apply_plainly(const drawn *s, const weft_grid_info *grid, double *const *inputs,
                             int o) {
    int64_t rows = grid->points[s->to];
    double *sums = scratch(rows * LEVELS, sizeof *sums);
    for (int64_t at = 0; at < rows * LEVELS; at++) {
        int terms = 0;
        for (int i = 0; i < s->inputs; i++) {
            const weft_stencil_input *input = &s->input[i];
            for (int64_t slot = at % rows * input->width; slot < (at % rows + 1) * input->width;
                 slot++) {
                int64_t neighbour = ((const int64_t *)input->neighbours->entries)[slot];
                double weight =
                    input->weights[o] ? ((const float *)input->weights[o]->entries)[slot] : 0;
                terms += neighbour >= 0;
                if (neighbour >= 0)
                    sums[at] +=
                        weight * inputs[i][at / rows * grid->points[input->points] + neighbour];
            }
        }
        sums[at] = terms ? sums[at] : NAN;
    }
    return sums;
}

static void expect_plain(run *r, const drawn *s, double *const *inputs) {
    const double *found = finish_run(r);
    int64_t rows = r->grid.points[s->to];
    for (int o = 0; o < s->outputs; o++) {
        const double *wanted = apply_plainly(s, &r->grid, inputs, o);
        for (int64_t at = 0; at < rows * LEVELS; at++, found++)
            EXPECT(r->grid.is_owned[s->to][at % rows] && !isnan(wanted[at])
                       ? fabs(*found - wanted[at]) < 1e-13
                       : *found == UNTOUCHED);
    }
}

static double *seeded_field(const weft_grid_info *grid, weft_points set, int input) {
    double *values = scratch(grid->points[set] * LEVELS, sizeof *values);
    for (int64_t at = 0; at < grid->points[set] * LEVELS; at++)
        values[at] = seeded(input, grid->global_indices[set][at % grid->points[set]],
                            (int)(at / grid->points[set]));
    return values;
}

static weft_stencil *create(weft_grid *grid, const drawn *s) {
    weft_stencil *stencil;
    EXPECT_OK(weft_stencil_create(grid, s->input, s->inputs, s->to, s->outputs, &stencil));
    return stencil;
}

/* The second stencil reads an output of the first, an input of the first, and a further input. */
static void try_pair(weft_context *ctx, weft_grid *grid, int seed) {
    const weft_grid_info info = grid_info(grid);
    dice shared = {(uint64_t)seed << 32}, own = {(uint64_t)(seed * 100 + ctx->rank) << 24};
    drawn first = {(weft_points)roll(&shared, 3), 1 + (int)roll(&shared, seed % 4 ? 3 : 7),
                   .outputs = 1 + (int)roll(&shared, seed % 3 ? 2 : 8)};
    drawn second = {(weft_points)roll(&shared, 3), 3, .outputs = 1 + (int)roll(&shared, 3)};
    double *inputs[WEFT_MOST_FIELDS] = {0};
    for (int i = 0; i < first.inputs; i++) {
        inputs[i] = seeded_field(&info, first.input[i].points = roll(&shared, 3), i);
        draw_input(&own, &info, &first, i, 7);
    }
    int output = (int)roll(&shared, first.outputs);
    const weft_points sets[] = {first.to, first.input[0].points, (weft_points)roll(&shared, 3)};
    for (int i = 0; i < 3; i++) {
        second.input[i].points = sets[i];
        draw_input(&own, &info, &second, i, 3);
    }
    weft_stencil *stencils[] = {create(grid, &first), create(grid, &second), NULL};
    const int sources[] = {WEFT_OUTPUT(output), WEFT_INPUT(0), WEFT_INPUT(first.inputs)};
    EXPECT_OK(weft_stencil_compose(stencils[0], stencils[1], sources, &stencils[2]));
    weft_stencil_options options = shaped(seed % 3, LEVELS, WEFT_F64);
    run alone = start_run(ctx, grid, stencils[0], options);
    run both = start_run(ctx, grid, stencils[2], options);
    expect_plain(&alone, &first, inputs);
    expect_plain(&both, &second,
                 (double *[]){apply_plainly(&first, &info, inputs, output), inputs[0],
                              seeded_field(&info, sets[2], first.inputs)});
    for (int i = 0; i < 3; i++)
        weft_stencil_destroy(&stencils[i]);
}

static void random_stencils_compose(weft_context *ctx) {
    weft_grid *grid = load_grid(ctx, "torus:21x19", false);
    for (int seed = 0; seed < 14; seed++) {
        describe_case("seed %d", seed);
        try_pair(ctx, grid, seed);
        release_scratch(ctx);
    }
    weft_grid_destroy(&grid);
}

/* The empty slots of a pentagon would turn it into NaN, if they multiplied anything real by 0. */
static void an_infinity_stays_one(weft_context *ctx) {
    weft_grid *grid = load_grid(ctx, "icosahedron:R1B1", false);
    weft_stencil *stencil = operator_on(grid, WEFT_CURL);
    for (int layout = 0; layout < 3; layout++) {
        run r = start_run(ctx, grid, stencil, shaped(layout, LEVELS, WEFT_F64));
        int64_t edges = r.grid.points[WEFT_EDGES], infinite = 0;
        double *values = scratch(edges * LEVELS, sizeof *values);
        for (int64_t at = 0; at < edges * LEVELS; at++)
            values[at] = r.grid.global_indices[WEFT_EDGES][at % edges] == at / edges ? INFINITY : 1;
        put_field(&r, r.inputs[0], WEFT_EDGES, values);
        const double *found = finish_run(&r);
        for (int64_t at = 0; at < r.grid.points[WEFT_VERTICES] * LEVELS; at++) {
            EXPECT(!isnan(found[at]));
            infinite += isinf(found[at]) != 0;
        }
        EXPECT_OK(weft_reduce(ctx, &infinite, 1, WEFT_SUM));
        EXPECT(infinite == 2 * LEVELS);
    }
    weft_stencil_destroy(&stencil);
    weft_grid_destroy(&grid);
}

SUITE(own_stencils) = {TEST(a_models_decomposition_is_taken_as_it_is),
                       TEST(forgotten_strides_are_refused),
                       TEST(coefficients_beside_slot_major_neighbours_need_strides),
                       TEST(a_short_halo_is_no_boundary),
                       TEST(a_repeated_corner_is_a_boundary),
                       TEST(random_stencils_compose),
                       TEST(an_infinity_stays_one),
                       {0}};
