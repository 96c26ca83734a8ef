/* Inventing, reading and writing a state for the diffusion. */
#include "cases/diffusion_state.h"

#include "cases/seeded.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

const state_variable state_variables[] = {
    {"vn", WEFT_EDGES, 0, 1},           {"w", WEFT_CELLS, 1, 1},
    {"theta_v", WEFT_CELLS, 0, 1},      {"exner", WEFT_CELLS, 0, 1},
    {"div_ic", WEFT_CELLS, 1, 1},       {"hdef_ic", WEFT_CELLS, 1, 1},
    {"dwdx", WEFT_CELLS, 1, 1},         {"dwdy", WEFT_CELLS, 1, 1},
    {"theta_ref_mc", WEFT_CELLS, 0, 1}, {"wgtfac_c", WEFT_CELLS, 1, 1},
    {"zd_diffcoef", WEFT_CELLS, 0, 1},  {"zd_vertoffset", WEFT_CELLS, 0, 3},
    {"zd_intcoef", WEFT_CELLS, 0, 3}};

enum {
    TOP = 65000,              /* in metres */
    CELLS_OF_A_REGION = 4096, /* of which every eighth is mountainous */
    /* For each cell and level: the state, the fields twice, the plan's own, and the reference's. */
    BYTES_PER_POINT = 400
};

bool state_load_grid(job *j, diffusion_state *s, const char *source, bool renumbers) {
    weft_grid_options options = WEFT_GRID_OPTIONS_INIT;
    options.renumber = renumbers;
    options.halo = 3;
    return job_check(j, weft_grid_load(j->ctx, source, &options, &s->grid)) &&
           job_check(j, weft_grid_get_info(s->grid, &s->info));
}

static int64_t values_of_point(const diffusion_state *s, state_array which) {
    return (int64_t)state_levels(s, which) * state_variables[which].slots;
}

bool state_allocate(job *j, diffusion_state *s, state_array which) {
    int64_t count = state_points(s, which) * values_of_point(s, which);
    double needed = (double)BYTES_PER_POINT * (double)s->info.points[WEFT_CELLS] * s->levels *
                    j->info.host_ranks;
    double present = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double *array = s->arrays[which] =
        needed < present ? malloc((size_t)(count + 1) * sizeof *array) : NULL;
#pragma omp parallel for num_threads(j->info.threads)
    for (int64_t i = 0; i < (array ? count : 0); i++)
        array[i] = NAN;
    return job_require(j, array != NULL,
                       "the state needs %.3g GB of memory on a host that has %.3g GB", needed / 1e9,
                       present / 1e9) &&
           array;
}

static bool allocate_heights(job *j, diffusion_state *s) {
    s->vct_a = malloc((size_t)(s->levels + 1) * sizeof *s->vct_a);
    return job_require(j, s->vct_a != NULL, "out of memory") && s->vct_a;
}

static void invent_cell(const diffusion_state *s, int64_t c) {
    double *const *a = s->arrays;
    int64_t index = s->info.global_indices[WEFT_CELLS][c], levels = s->levels;
    bool is_steep = index / CELLS_OF_A_REGION % 8 == 0,
         is_cold = seeded_real(EXNER, index, 0) > 0.9;
    for (int k = 0; k <= levels; k++) {
        a[W][c * (levels + 1) + k] = seeded_real(W, index, k);
        a[WGTFAC_C][c * (levels + 1) + k] = 0.45 + 0.05 * seeded_real(WGTFAC_C, index, k);
    }
    for (int k = 0; k < levels; k++) {
        int64_t at = c * levels + k;
        double height = s->vct_a[k + 1] + 100 * (1 + seeded_real(THETA_REF_MC, index, 0));
        a[THETA_REF_MC][at] = 288 + 0.004 * height;
        a[THETA_V][at] = a[THETA_REF_MC][at] + 2 * seeded_real(THETA_V, index, k) -
                         7 * (is_cold && k + 2 >= levels);
        a[EXNER][at] = 1 - 0.9 * height / TOP;
        a[ZD_DIFFCOEF][at] =
            is_steep && 2 * k >= levels ? 0.001 * (1 + seeded_real(ZD_DIFFCOEF, index, k)) : 0;
        for (int slot = 0; slot < 3; slot++) {
            double shift = a[ZD_DIFFCOEF][at] > 0 ? seeded_real(ZD_INTCOEF + slot, index, k) : 0;
            a[ZD_VERTOFFSET][(3 * c + slot) * levels + k] =
                shift < 0 || (shift > 0 && k + 1 == levels) ? -1 : 0;
            a[ZD_INTCOEF][(3 * c + slot) * levels + k] = fabs(shift);
        }
    }
}

/* ICON takes about five seconds for each kilometre between its points. */
static bool invent_time_step(job *j, diffusion_state *s) {
    weft_table lengths = WEFT_TABLE_INIT;
    double longest = 0;
    if (!job_check(j, weft_grid_get_table(s->grid, WEFT_EDGE_LENGTH, &lengths)))
        return false;
    for (int64_t e = 0; e < s->info.points[WEFT_EDGES]; e++)
        longest = fmax(longest, ((const double *)lengths.entries)[e]);
    longest = job_most(j, longest);
    s->dtime = isnan(s->dtime) ? 0.005 * longest : s->dtime;
    return true;
}

bool state_invent(job *j, diffusion_state *s, int levels) {
    weft_table east = WEFT_TABLE_INIT;
    s->levels = levels;
    bool ok = allocate_heights(j, s) && invent_time_step(j, s) &&
              job_check(j, weft_grid_get_table(s->grid, WEFT_PRIMAL_NORMAL_VERT_V1, &east));
    for (int which = 0; ok && which < STATE_ARRAYS; which++)
        ok = state_allocate(j, s, which);
    if (!ok)
        return false;
    for (int k = 0; k <= levels; k++)
        s->vct_a[k] = TOP * pow(1 - (double)k / levels, 2);
#pragma omp parallel for num_threads(j->info.threads)
    for (int64_t e = 0; e < s->info.points[WEFT_EDGES]; e++)
        for (int k = 0; k < levels; k++)
            s->arrays[VN][e * levels + k] =
                (10 + 30.0 * (levels - k) / levels) * ((const double *)east.entries)[4 * e] +
                8 * seeded_real(VN, s->info.global_indices[WEFT_EDGES][e], k);
#pragma omp parallel for num_threads(j->info.threads)
    for (int64_t c = 0; c < s->info.points[WEFT_CELLS]; c++)
        invent_cell(s, c);
    return true;
}

static void transpose(const double *from, int64_t rows, int64_t columns, double *to) {
    enum {
        TILE = 32
    };
    for (int64_t first = 0; first < columns; first += TILE)
        for (int64_t row = 0; row < rows; row++)
            for (int64_t column = first; column < columns && column < first + TILE; column++)
                to[column * rows + row] = from[row * columns + column];
}

bool state_require_finite(job *j, const diffusion_state *s, const char *where, state_array which) {
    int64_t levels = state_levels(s, which), count = state_points(s, which) * levels, at = 0;
    weft_points set = state_variables[which].points;
    while (at < count && (isfinite(s->arrays[which][at]) || !s->info.is_owned[set][at / levels]))
        at++;
    return job_require(
        j, at == count, "%s: %s is missing or not finite for %s %" PRId64 " on level %" PRId64,
        where, state_variables[which].name, set == WEFT_EDGES ? "edge" : "cell",
        at < count ? s->info.global_indices[set][at / levels] + 1 : 0, at % levels + 1);
}

/* A record of a call names its fields with _in. */
static bool read_array(job *j, diffusion_state *s, const char *path, state_array which) {
    const state_variable *v = &state_variables[which];
    char recorded[32];
    int has_own = 0, has_recorded = 0;
    snprintf(recorded, sizeof recorded, "%s_in", v->name);
    if (!job_check(j, weft_variable_find(j->ctx, path, v->name, &has_own)) ||
        !job_check(j, weft_variable_find(j->ctx, path, recorded, &has_recorded)))
        return false;
    weft_field field = {sizeof field, !has_own && has_recorded ? recorded : v->name, v->points,
                        .slots = v->slots};
    if (!job_check(j, weft_field_read(s->grid, path, &field)))
        return false;
    s->levels = which == VN ? field.levels : s->levels;
    bool ok = job_require(j, field.levels == state_levels(s, which),
                          "%s: %s has %d levels, and needs %d, since vn has %d", path, field.name,
                          field.levels, state_levels(s, which), s->levels) &&
              state_allocate(j, s, which);
    if (ok)
        transpose(field.values, values_of_point(s, which), state_points(s, which),
                  s->arrays[which]);
    weft_field_free(&field);
    return ok && (which >= STATE_FIELDS || state_require_finite(j, s, path, which));
}

bool state_read(job *j, diffusion_state *s, const char *path) {
    const weft_diffusion_namelist *n = &s->namelist;
    int has_steep = n->l_zdiffu_t > 0;
    bool ok = true;
    for (int which = ZD_DIFFCOEF;
         ok && n->l_zdiffu_t == WEFT_AUTO && !has_steep && which < STATE_ARRAYS; which++)
        ok =
            job_check(j, weft_variable_find(j->ctx, path, state_variables[which].name, &has_steep));
    for (int which = 0; ok && which < STATE_ARRAYS; which++) {
        bool is_needed =
            which < STATE_FIELDS ||
            (which == WGTFAC_C ? state_has_divergence(s)
                               : n->lhdiff_temp && (which == THETA_REF_MC || has_steep));
        if (which >= STATE_FIELDS && which < STATE_RESULTS)
            ok = state_allocate(j, s, which);
        else if (is_needed)
            ok = read_array(j, s, path, which);
    }
    return ok && allocate_heights(j, s) &&
           job_check(j, weft_profile_read(j->ctx, path, "vct_a", s->vct_a, s->levels + 1));
}

bool state_write(job *j, const diffusion_state *s, const char *path,
                 const bool wanted[STATE_RESULTS]) {
    weft_field fields[STATE_RESULTS];
    int count = 0;
    bool ok = true;
    for (int which = 0; ok && which < STATE_RESULTS; which++) {
        if (!wanted[which])
            continue;
        int levels = state_levels(s, which);
        double *values = malloc((size_t)(state_points(s, which) * levels + 1) * sizeof *values);
        fields[count++] = (weft_field){sizeof *fields,
                                       state_variables[which].name,
                                       state_variables[which].points,
                                       levels,
                                       values,
                                       0};
        ok = job_require(j, values != NULL, "%s: no memory to write it", path) && values;
        if (ok)
            transpose(s->arrays[which], state_points(s, which), levels, values);
    }
    ok = ok && job_check(j, weft_fields_write(s->grid, path, WEFT_F64, fields, count));
    while (count > 0)
        free(fields[--count].values);
    return ok;
}

void state_free(diffusion_state *s) {
    for (int which = 0; which < STATE_ARRAYS; which++)
        free(s->arrays[which]);
    free(s->vct_a);
    weft_grid_destroy(&s->grid);
}
