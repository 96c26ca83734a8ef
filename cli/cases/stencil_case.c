/* Loading a grid, planning an operator, and moving its fields. */
#include "cases/stencil_case.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WINDS                                                                                      \
    { "u_vert", "v_vert", "z_nabla2_e" }
#define WIND_POINTS                                                                                \
    { WEFT_VERTICES, WEFT_VERTICES, WEFT_EDGES }

const field_names operator_fields[] = {
    [WEFT_NABLA4] = {WINDS, {"z_nabla4_e2"}, WIND_POINTS},
    [WEFT_INTERPOLATION] = {{"p_e_in"}, {"p_u_out", "p_v_out"}, {WEFT_EDGES}},
    [WEFT_NABLA4_THEN_INTERPOLATION] = {WINDS, {"p_u_out", "p_v_out"}, WIND_POINTS},
    [WEFT_INTERPOLATION_THEN_NABLA4] = {{"vn"}, {"z_nabla2_e"}, {WEFT_EDGES}},
    [WEFT_DIVERGENCE] = {{"vn"}, {"div"}, {WEFT_EDGES}},
    [WEFT_CURL] = {{"vn"}, {"rot"}, {WEFT_EDGES}},
    [WEFT_NORMAL_GRADIENT] = {{"psi"}, {"grad_norm_psi"}, {WEFT_CELLS}},
    [WEFT_TANGENTIAL_GRADIENT] = {{"chi"}, {"grad_tang_chi"}, {WEFT_VERTICES}},
    [WEFT_CELL_LAPLACIAN] = {{"psi"}, {"nabla2_psi"}, {WEFT_CELLS}},
};

bool case_load(job *j, stencil_case *c, bool renumbers) {
    weft_grid_options options = WEFT_GRID_OPTIONS_INIT;
    options.renumber = renumbers;
    c->grid_info = (weft_grid_info)WEFT_GRID_INFO_INIT;
    double start = seconds_now();
    bool ok = job_check(j, weft_grid_load(j->ctx, c->source, &options, &c->grid)) &&
              job_check(j, weft_grid_get_info(c->grid, &c->grid_info));
    c->load_seconds = seconds_now() - start;
    return ok;
}

static bool fits_precision(job *j, const stencil_case *c, const weft_field *field,
                           const char *path) {
    int64_t count =
        c->options.type == WEFT_F32 ? field->levels * c->grid_info.points[field->points] : 0;
    double excess = 0;
    for (int64_t i = 0; i < count; i++)
        if (isinf((float)field->values[i]) && !isinf(field->values[i]))
            excess = field->values[i];
    return job_require(j, excess == 0, "%s: %s has the value %g, too large for f32", path,
                       field->name, excess);
}

bool case_read_inputs(job *j, stencil_case *c, const char *path) {
    const field_names *names = &operator_fields[c->which];
    for (int i = 0; i < MAX_INPUTS && names->inputs[i]; i++) {
        weft_field *field = &c->given[i];
        *field = (weft_field){sizeof *field, names->inputs[i], .points = names->input_points[i]};
        if (!job_check(j, weft_field_read(c->grid, path, field)) ||
            !fits_precision(j, c, field, path) ||
            !job_require(j, field->levels == c->given->levels,
                         "%s: %s has %d levels, but %s has %d", path, field->name, field->levels,
                         c->given->name, c->given->levels))
            return false;
    }
    c->options.levels = c->given->levels;
    return true;
}

static size_t bytes_of(const stencil_case *c, weft_points set) {
    return (size_t)c->info.elements[set] * (c->options.type == WEFT_F32 ? 4 : 8);
}

static int64_t place_of(const stencil_case *c, weft_points set, int64_t point, int level) {
    int64_t nproma = c->options.nproma, levels = c->options.levels;
    if (c->options.layout == WEFT_BLOCKED)
        return (point / nproma * levels + level) * nproma + point % nproma;
    return c->options.layout == WEFT_LEVELS_CONTIGUOUS ? point * levels + level
                                                       : level * c->grid_info.points[set] + point;
}

double case_input(const stencil_case *c, int input, int64_t point, int level) {
    weft_points set = c->info.input_points[input];
    double value = c->given[input].values
                       ? c->given[input].values[level * c->grid_info.points[set] + point]
                       : seeded_real(input, c->grid_info.global_indices[set][point], level);
    return c->options.type == WEFT_F32 ? (float)value : value;
}

/* The halo is left as NaN, so that the check covers the exchange. */
static bool upload_input(job *j, const stencil_case *c, int input) {
    enum {
        TILE = 256
    };
    weft_points set = c->info.input_points[input];
    int64_t points = c->grid_info.points[set];
#pragma omp parallel for num_threads(j->info.threads)
    for (int64_t first = 0; first < points; first += TILE) {
        for (int level = 0; level < c->options.levels; level++) {
            for (int64_t point = first; point < first + TILE && point < points; point++) {
                double value =
                    point < c->grid_info.owned[set] ? case_input(c, input, point, level) : NAN;
                if (c->options.type == WEFT_F32)
                    ((float *)c->staging)[place_of(c, set, point, level)] = (float)value;
                else
                    ((double *)c->staging)[place_of(c, set, point, level)] = value;
            }
        }
    }
    return job_check(j, weft_copy(j->ctx, c->inputs[input], c->staging, bytes_of(c, set)));
}

static bool make_fields(job *j, stencil_case *c) {
    size_t most = bytes_of(c, c->info.output_points), all = most * (size_t)c->info.outputs;
    for (int i = 0; i < c->info.inputs; i++) {
        size_t bytes = bytes_of(c, c->info.input_points[i]);
        most = bytes > most ? bytes : most;
        all += bytes;
    }
    double needed =
        (double)(most + (j->info.device == WEFT_DEVICE_CPU ? all : 0)) * j->info.host_ranks;
    double present = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    c->staging = needed < present ? calloc(most + 1, 1) : NULL;
    bool ok = job_require(j, c->staging != NULL,
                          "%s: the fields need %.3g GB of memory on a host that has %.3g GB",
                          c->source, needed / 1e9, present / 1e9);
    for (int i = 0; ok && i < c->info.inputs; i++)
        ok = job_check(j,
                       weft_malloc(j->ctx, bytes_of(c, c->info.input_points[i]), &c->inputs[i])) &&
             upload_input(j, c, i);
    for (int o = 0; ok && o < c->info.outputs; o++)
        ok = job_check(j, weft_malloc(j->ctx, bytes_of(c, c->info.output_points), &c->outputs[o]));
    return ok;
}

bool case_plan(job *j, stencil_case *c, const char *variant) {
    weft_stencil_plan_destroy(&c->plan);
    double start = seconds_now();
    c->options.variant = variant;
    c->info = (weft_stencil_info)WEFT_STENCIL_INFO_INIT;
    weft_status status =
        c->stencil ? WEFT_OK : weft_stencil_from_operator(c->grid, c->which, &c->stencil);
    if (status == WEFT_OK)
        status = weft_stencil_plan_create(c->stencil, &c->options, &c->plan);
    if (status == WEFT_OK)
        status = weft_stencil_get_info(c->plan, &c->info);
    c->plan_seconds = seconds_now() - start;
    return job_require(j, status == WEFT_OK, "%s: %s", c->source, weft_last_error()) &&
           (c->staging || make_fields(j, c));
}

bool case_poison(job *j, const stencil_case *c) {
    size_t bytes = bytes_of(c, c->info.output_points);
    bool ok = true;
    memset(c->staging, 0xff, bytes);
    for (int o = 0; ok && o < c->info.outputs; o++)
        ok = job_check(j, weft_copy(j->ctx, c->outputs[o], c->staging, bytes));
    return ok;
}

bool case_fetch(job *j, const stencil_case *c, int output) {
    return job_check(
        j, weft_copy(j->ctx, c->staging, c->outputs[output], bytes_of(c, c->info.output_points)));
}

double case_output(const stencil_case *c, int64_t point, int level) {
    int64_t at = place_of(c, c->info.output_points, point, level);
    return c->options.type == WEFT_F32 ? ((float *)c->staging)[at] : ((double *)c->staging)[at];
}

bool case_write(job *j, const stencil_case *c, const char *path) {
    weft_field fields[MAX_OUTPUTS] = {{0}};
    weft_points set = c->info.output_points;
    int64_t points = c->grid_info.points[set];
    int levels = c->options.levels;
    double *values = malloc((size_t)(c->info.outputs * points * levels + 1) * sizeof *values),
           *at = values;
    bool ok = job_require(j, values != NULL, "%s: no memory to write it", path) && values;
    for (int o = 0; ok && o < c->info.outputs; o++) {
        fields[o] =
            (weft_field){sizeof *fields, operator_fields[c->which].outputs[o], set, levels, at, 0};
        ok = case_fetch(j, c, o);
        for (int level = 0; level < levels; level++)
            for (int64_t point = 0; point < points; point++)
                *at++ = case_output(c, point, level);
    }
    ok = ok &&
         job_check(j, weft_fields_write(c->grid, path, c->options.type, fields, c->info.outputs));
    free(values);
    return ok;
}

void case_drop_operator(job *j, stencil_case *c) {
    weft_stencil_plan_destroy(&c->plan);
    weft_stencil_destroy(&c->stencil);
    for (int i = 0; i < MAX_INPUTS; i++) {
        weft_free(j->ctx, c->inputs[i]);
        weft_field_free(&c->given[i]);
    }
    for (int o = 0; o < MAX_OUTPUTS; o++)
        weft_free(j->ctx, c->outputs[o]);
    free(c->staging);
    c->staging = NULL;
    memset(c->inputs, 0, sizeof c->inputs);
    memset(c->outputs, 0, sizeof c->outputs);
}

void case_free(job *j, stencil_case *c) {
    case_drop_operator(j, c);
    weft_grid_destroy(&c->grid);
}
