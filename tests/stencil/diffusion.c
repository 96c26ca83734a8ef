/* ICON's diffusion against the command's plain reference, and that against a call of icon4py. */
#include "support/holed_grid.h"

#include "cases/diffusion_case.h"
#include "mesh/grid.h"

static job job_on(weft_context *ctx) {
    job j = {"test",
             ctx->ranks > 1,
             .rank = ctx->rank,
             .ranks = ctx->ranks,
             .ctx = ctx,
             .info = WEFT_CONTEXT_INFO_INIT};
    EXPECT_OK(weft_context_get_info(ctx, &j.info));
    return j;
}

/* With a hole, it has a lateral boundary, and is a model's own grid. */
static diffusion_state invented(job *j, const char *source, bool has_hole, int levels) {
    diffusion_state s = DIFFUSION_STATE_INIT;
    EXPECT(state_load_grid(j, &s, source, true));
    if (has_hole) {
        weft_grid *torus = s.grid;
        s.info = grid_info(s.grid = cut_hole(j->ctx, torus));
        weft_grid_destroy(&torus);
    }
    EXPECT(state_invent(j, &s, levels));
    s.dtime *= 40; /* so that the Smagorinsky coefficient meets both its limits */
    s.namelist.damp_height = 10000;
    return s;
}

static diffusion_case case_of(diffusion_state *s, weft_field_layout layout) {
    diffusion_case c = {s, .options = WEFT_DIFFUSION_OPTIONS_INIT};
    c.options.layout = layout;
    c.options.nproma = layout == WEFT_BLOCKED ? 13 : 0;
    return c;
}

/* Frees the state. */
static void expect_reference(job *j, diffusion_case c, bool in_place) {
    diffusion_errors errors;
    EXPECT(diffusion_case_open(j, &c) && diffusion_case_check(j, &c, in_place, &errors));
    EXPECT(errors.fields < 1e-14 && errors.diagnostics < (c.options.mixed ? 2e-7 : 1e-13));
    diffusion_case_close(j, &c);
    state_free(c.state);
}

static void every_layout_and_grid_matches_the_reference(weft_context *ctx) {
    static const char *const sources[] = {"icosahedron:R2B1", "torus:3x4", "torus:30x30"};
    job j = job_on(ctx);
    for (int i = 0; i < 9; i++) {
        describe_case("%s, case %d", sources[i / 3], i);
        diffusion_state s = invented(&j, sources[i / 3], i / 3 == 2, 2 + 3 * (i % 4));
        diffusion_case c = case_of(&s, i % 3);
        c.options.mixed = i % 4 == 1;
        expect_reference(&j, c, i % 2);
    }
}

static void every_setting_matches_the_reference(weft_context *ctx) {
    job j = job_on(ctx);
    for (int i = 0; i < 12; i++) {
        describe_case("setting %d", i);
        diffusion_state s = invented(&j, "torus:18x18", true, 4);
        weft_diffusion_namelist *n = &s.namelist;
        s.initial_run = i == 0;
        n->lhdiff_w = i != 1 && i != 11;
        n->lhdiff_temp = i != 2 && i != 3 && i != 11;
        n->l_zdiffu_t = i != 4;
        n->itype_sher = i == 5 ? 1 : i == 3 || i == 6 || i == 7 ? 0 : 2;
        n->a_hshr = i == 7;
        n->hdiff_efdt_ratio = n->hdiff_w_efdt_ratio = i == 8   ? 1
                                                      : i == 9 ? 0
                                                               : 24; /* past both caps */
        n->limited_area = i != 10;
        n->nudge_zone_width = 3;
        expect_reference(&j, case_of(&s, i % 3), i % 2);
    }
}

/* The last step's fields by global index, and 0 where another rank owns them. */
static double *gather(job *j, diffusion_state *s, weft_field_layout layout, bool in_place,
                      state_array which) {
    diffusion_case c = case_of(s, layout);
    weft_points set = state_variables[which].points;
    int64_t levels = state_levels(s, which);
    double *all = scratch(s->info.total[set] * levels, sizeof *all);
    EXPECT(diffusion_case_open(j, &c));
    for (int step = 0; step < 3; step++)
        EXPECT_OK(diffusion_case_step(&c, in_place));
    EXPECT(diffusion_case_download(j, &c));
    for (int64_t i = 0; i < s->info.owned[set] * levels; i++)
        all[s->info.global_indices[set][i / levels] * levels + i % levels] = s->arrays[which][i];
    diffusion_case_close(j, &c);
    return all;
}

static void any_ranks_layout_and_mode_give_the_same_bits(weft_context *ctx) {
    weft_context *lone = lone_context(ctx);
    job together = job_on(ctx), alone = job_on(lone);
    for (state_array which = VN; which <= EXNER; which += which == W ? 2 : 1) {
        diffusion_state part = invented(&together, "icosahedron:R3B1", false, 9),
                        whole = invented(&alone, "icosahedron:R3B1", false, 9);
        const double *ours = gather(&together, &part, which % 2 * 2, true, which),
                     *theirs = gather(&alone, &whole, WEFT_LEVELS_CONTIGUOUS, false, which);
        for (int64_t i = 0; i < state_points(&whole, which) * state_levels(&whole, which); i++)
            EXPECT(ours[i] == theirs[i] || (ours[i] == 0 && ctx->ranks > 1));
        state_free(&part);
        state_free(&whole);
    }
    weft_context_destroy(&lone);
}

static void a_graph_swaps_the_time_levels(weft_context *ctx) {
    job j = job_on(ctx);
    diffusion_state s = invented(&j, "torus:12x12", false, 3);
    diffusion_case recorded = case_of(&s, WEFT_BLOCKED), called = recorded;
    diffusion_errors errors;
    weft_graph *graph;
    EXPECT(diffusion_case_open(&j, &recorded) && diffusion_case_open(&j, &called));
    weft_diffusion_fields fields = diffusion_case_fields(&recorded, false);
    fields.w_out = NULL;
    EXPECT_OK(weft_graph_create(ctx, &graph));
    EXPECT_OK(weft_graph_add_diffusion(graph, NULL, recorded.plan, &fields, s.dtime, 0, NULL));
    weft_diffusion_destroy(&recorded.plan);
    for (int which = 0; which < STATE_FIELDS; which += which == VN ? 2 : 1)
        EXPECT_OK(weft_graph_add_rotation(
            graph, (void *[]){recorded.arrays[which], recorded.outputs[which]}, 2));
    EXPECT_OK(weft_graph_build(graph, NULL));
    EXPECT_OK(weft_graph_run(graph, 6));
    for (int step = 0; step < 6; step++)
        EXPECT_OK(diffusion_case_step(&called, true));
    EXPECT(diffusion_case_download(&j, &called) && diffusion_case_compare(&j, &recorded, &errors));
    EXPECT(errors.fields == 0 && errors.diagnostics == 0);
    weft_graph_destroy(&graph);
    diffusion_case_close(&j, &recorded);
    diffusion_case_close(&j, &called);
    state_free(&s);
}

/* The wind (a y, x) has the deformation 1 + a, so a rotation has none. It jumps at the torus's
 * seams. */
static void deformation_is_that_of_the_wind(weft_context *ctx) {
    job j = job_on(ctx);
    for (int a = -1; a <= 1; a += 2) {
        diffusion_state s = invented(&j, "torus:16x16", false, 2);
        diffusion_case c = case_of(&s, WEFT_POINTS_CONTIGUOUS);
        int64_t checked = 0;
        for (int64_t e = 0; e < s.info.points[WEFT_EDGES]; e++)
            s.arrays[VN][2 * e] = s.arrays[VN][2 * e + 1] =
                a * real_in(s.grid, WEFT_EDGE_COORDINATES, e, 1) *
                    real_in(s.grid, WEFT_PRIMAL_NORMAL_VERT_V1, e, 0) +
                real_in(s.grid, WEFT_EDGE_COORDINATES, e, 0) *
                    real_in(s.grid, WEFT_PRIMAL_NORMAL_VERT_V2, e, 0);
        EXPECT(diffusion_case_open(&j, &c) && diffusion_case_step(&c, true) == WEFT_OK &&
               diffusion_case_download(&j, &c));
        for (int64_t cell = 0; cell < s.info.owned[WEFT_CELLS]; cell++) {
            if (hypot(real_in(s.grid, WEFT_CELL_COORDINATES, cell, 0) - 8000,
                      real_in(s.grid, WEFT_CELL_COORDINATES, cell, 1) - 7000) > 2000)
                continue;
            EXPECT(fabs(sqrt(s.arrays[HDEF_IC][3 * cell + 1]) - (1 + a)) < 1e-9 &&
                   fabs(s.arrays[DIV_IC][3 * cell + 1]) < 1e-9);
            checked++;
        }
        EXPECT(job_sum(&j, checked) > 10);
        diffusion_case_close(&j, &c);
        state_free(&s);
    }
}

static void expect_refusal(diffusion_state *s, const char *words) {
    diffusion_case c = case_of(s, WEFT_POINTS_CONTIGUOUS);
    EXPECT_ERROR(diffusion_case_create_plan(&c), WEFT_ERR_ARGUMENT, words);
    EXPECT(!c.plan);
    state_free(s);
}

static void mistakes_are_named_on_all_ranks(weft_context *ctx) {
    static const char *const words[] = {"hdiff_order is 4",
                                        "lsmag_3d is 1",
                                        "vct_a is 1e+06 on half level 2",
                                        "no wgtfac_c",
                                        "theta_ref_mc is nan for cell",
                                        "zd_intcoef is nan",
                                        "zd_vertoffset is 9",
                                        "no zd_diffcoef",
                                        "hdiff_smag_z",
                                        "2 to 4000 levels"};
    job j = job_on(ctx);
    for (int i = 0; i < LENGTH(words); i++) {
        diffusion_state s = invented(&j, "torus:8x8", false, 2);
        state_array dropped = i == 3 ? WGTFAC_C : ZD_DIFFCOEF, spoilt = i == 4   ? THETA_REF_MC
                                                                        : i == 5 ? ZD_INTCOEF
                                                                                 : ZD_VERTOFFSET;
        bool errs = ctx->rank == ctx->ranks - 1;
        s.namelist.hdiff_order -= errs && i == 0;
        s.namelist.lsmag_3d = errs && i == 1;
        s.vct_a[1] = errs && i == 2 ? 1e6 : s.vct_a[1];
        s.namelist.hdiff_smag_z[0] *= errs && i == 8 ? 10 : 1;
        s.levels -= errs && i == 9;
        if (errs && i >= 4 && i <= 6)
            s.arrays[spoilt][1] = i == 6 ? 9 : NAN;
        if (errs && (i == 3 || i == 7))
            free(s.arrays[dropped]), s.arrays[dropped] = NULL;
        expect_refusal(&s, words[i]);
    }
}

static void a_nan_in_any_coefficient_is_named(weft_context *ctx) {
    job j = job_on(ctx);
    for (weft_table_name name = WEFT_PRIMAL_NORMAL_VERT_V1; name <= WEFT_E_BLN_C_S; name++) {
        bool is_read = name <= WEFT_RBF_COEFF_2 || name == WEFT_CELL_AREA ||
                       name == WEFT_EDGE_SYSTEM_ORIENTATION || name > WEFT_C2E2C;
        if (!is_read)
            continue;
        diffusion_state s = invented(&j, "torus:6x6", false, 2);
        double *entries = (double *)table_of(s.grid, name).entries;
        entries[0] = ctx->rank == 0 ? NAN : entries[0];
        expect_refusal(&s, weft_table_kinds[name].name);
    }
}

static void a_thin_halo_and_wrong_fields_are_refused(weft_context *ctx) {
    job j = job_on(ctx);
    diffusion_state s = DIFFUSION_STATE_INIT;
    s.info = grid_info(s.grid = load_grid(ctx, "torus:16x16", false));
    EXPECT(state_invent(&j, &s, 2));
    if (ctx->ranks > 1) {
        expect_refusal(&s, "load the grid with a `halo` of 3");
        return;
    }
    diffusion_case c = case_of(&s, WEFT_POINTS_CONTIGUOUS);
    diffusion_errors errors;
    EXPECT(diffusion_case_open(&j, &c));
    weft_diffusion_fields fields = diffusion_case_fields(&c, true), lacking = fields,
                          overlapping = fields;
    lacking.dwdy = NULL;
    overlapping.exner_out = fields.theta_v;
    EXPECT_ERROR(weft_diffusion_apply(c.plan, &lacking, 1, 0), WEFT_ERR_ARGUMENT, "dwdy is null");
    EXPECT_ERROR(weft_diffusion_apply(c.plan, &overlapping, 1, 0), WEFT_ERR_ARGUMENT,
                 "exner_out overlaps theta_v");
    EXPECT_ERROR(weft_diffusion_apply(c.plan, &fields, NAN, 0), WEFT_ERR_ARGUMENT,
                 "dtime cannot be nan");
    EXPECT(diffusion_case_compare(&j, &c, &errors) && errors.fields == 0);
    diffusion_case_close(&j, &c);
    state_free(&s);
}

static void temporaries_are_smaller_than_the_fields(weft_context *ctx) {
    job j = job_on(ctx);
    diffusion_state s = invented(&j, "torus:40x40", false, 10);
    diffusion_case c = case_of(&s, WEFT_POINTS_CONTIGUOUS);
    EXPECT(diffusion_case_open(&j, &c) && c.info.steep_points > 0);
    EXPECT(c.info.temporary_bytes <=
           8 * (c.info.edge_elements + 2 * c.info.cell_elements + c.info.half_level_elements));
    diffusion_case_close(&j, &c);
    state_free(&s);
}

SUITE(diffusion) = {TEST(every_layout_and_grid_matches_the_reference),
                    TEST(every_setting_matches_the_reference),
                    TEST(any_ranks_layout_and_mode_give_the_same_bits),
                    TEST(a_graph_swaps_the_time_levels),
                    TEST(deformation_is_that_of_the_wind),
                    TEST(mistakes_are_named_on_all_ranks),
                    TEST(a_nan_in_any_coefficient_is_named),
                    TEST(a_thin_halo_and_wrong_fields_are_refused),
                    TEST(temporaries_are_smaller_than_the_fields),
                    {0}};

/* A variable of the record, as [level or slot][point]. */
static weft_field read_recorded(const weft_grid *grid, const char *path, const char *name,
                                weft_points set) {
    weft_field field = {sizeof field, name, .points = set};
    EXPECT_OK(weft_field_read(grid, path, &field));
    return field;
}

/* The record numbers its points and slots as the grid's file does. */
static void take_recorded_coefficients(weft_grid *grid, const char *path) {
    for (weft_table_name name = WEFT_PRIMAL_NORMAL_VERT_V1; name <= WEFT_NUDGECOEFF_E; name++) {
        const weft_table_kind *kind = &weft_table_kinds[name];
        int is_there;
        EXPECT_OK(weft_variable_find(grid->ctx, path, kind->name, &is_there));
        if (!is_there || kind->names != WEFT_NO_POINTS)
            continue;
        weft_field field = read_recorded(grid, path, kind->name, kind->rows);
        weft_table table = {sizeof table, field.values, .point_stride = 1,
                            .slot_stride = grid->count[kind->rows]};
        EXPECT_OK(weft_grid_set_table(grid, name, &table));
        weft_field_free(&field);
    }
}

/* The largest error, over the largest recorded value or else the largest change. */
static double error_of(job *j, const diffusion_state *s, const char *path, state_array which,
                       bool of_change) {
    const state_variable *v = &state_variables[which];
    char name[32];
    double error = 0, scale = 0;
    snprintf(name, sizeof name, "%s_out", v->name);
    weft_field after = read_recorded(s->grid, path, name, v->points);
    snprintf(name, sizeof name, which < STATE_FIELDS ? "%s_in" : "%s_out", v->name);
    weft_field before = read_recorded(s->grid, path, name, v->points);
    for (int64_t i = 0; i < s->info.owned[v->points] * after.levels; i++) {
        int64_t at = i % after.levels * state_points(s, which) + i / after.levels;
        EXPECT(isnan(s->arrays[which][i]) == (after.values[at] == -999));
        error = fmax(error, fabs(s->arrays[which][i] - after.values[at]));
        if (after.values[at] != -999)
            scale = fmax(scale, fabs(after.values[at] -
                                     (of_change && which < STATE_FIELDS ? before.values[at] : 0)));
    }
    weft_field_free(&before);
    weft_field_free(&after);
    return job_most(j, error) / job_most(j, scale);
}

static void it_matches_a_call_of_icon4py(weft_context *ctx) {
    job j = job_on(ctx);
    char grid_path[512], path[512];
    snprintf(grid_path, sizeof grid_path, "%s/grids/icon_grid_R02B02.nc", test_data_folder());
    snprintf(path, sizeof path, "%s/grids/diffusion_R02B02.nc", test_data_folder());
    for (int derives = 0; derives < 2; derives++) {
        diffusion_state s = DIFFUSION_STATE_INIT;
        diffusion_case c = case_of(&s, derives ? WEFT_BLOCKED : WEFT_LEVELS_CONTIGUOUS);
        diffusion_errors errors;
        s.dtime = 3600;
        s.namelist.damp_height = 30000;
        EXPECT(state_load_grid(&j, &s, grid_path, derives) && state_read(&j, &s, path));
        if (!derives)
            take_recorded_coefficients(s.grid, path);
        EXPECT(diffusion_case_open(&j, &c) && diffusion_case_check(&j, &c, derives, &errors) &&
               diffusion_case_download(&j, &c));
        for (int which = 0; which < STATE_RESULTS; which++)
            EXPECT(error_of(&j, &s, path, which, derives) < (derives ? 1e-10 : 1e-14));
        diffusion_case_close(&j, &c);
        state_free(&s);
    }
}

SUITE(real_diffusion) = {TEST(it_matches_a_call_of_icon4py), {0}};
