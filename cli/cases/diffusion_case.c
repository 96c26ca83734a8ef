/* Planning the diffusion for a state, and moving its fields. */
#include "cases/diffusion_case.h"

#include "cases/diffusion_reference.h"

#include <stdlib.h>
#include <string.h>

#define F64_TOLERANCE 1e-11
#define F32_TOLERANCE 1e-6

weft_status diffusion_case_create_plan(diffusion_case *c) {
    const diffusion_state *s = c->state;
    weft_table tables[STATE_ARRAYS];
    const weft_table *given[STATE_ARRAYS];
    for (int which = STATE_RESULTS; which < STATE_ARRAYS; which++) {
        tables[which] =
            (weft_table){sizeof *tables, s->arrays[which], .levels = state_levels(s, which)};
        given[which] = s->arrays[which] ? &tables[which] : NULL;
    }
    weft_terrain terrain = {sizeof terrain,   s->vct_a,           given[THETA_REF_MC],
                            given[WGTFAC_C],  given[ZD_DIFFCOEF], given[ZD_VERTOFFSET],
                            given[ZD_INTCOEF]};
    c->options.levels = s->levels;
    return weft_diffusion_create(s->grid, &s->namelist, &terrain, &c->options, &c->plan);
}

static bool is_single(const diffusion_case *c, state_array which) {
    return c->options.mixed && which >= STATE_FIELDS;
}

static size_t bytes_of(const diffusion_case *c, state_array which) {
    int64_t elements = which == VN                          ? c->info.edge_elements
                       : state_variables[which].more_levels ? c->info.half_level_elements
                                                            : c->info.cell_elements;
    return (size_t)elements * (is_single(c, which) ? sizeof(float) : sizeof(double));
}

typedef enum direction {
    TO_STAGING,
    TO_STATE,
    COMPARING
} direction;

/* Of a comparison: the largest difference, and the largest value in the state. */
typedef struct extremes {
    double difference, value;
} extremes;

/* Goes through the owned points of the state and of `staging`. A NaN matches only a NaN. */
static extremes transfer(const job *j, const diffusion_case *c, state_array which, direction how) {
    const diffusion_state *s = c->state;
    const int64_t points = state_points(s, which), levels = state_levels(s, which), tile = 64;
    const int64_t nproma = c->options.layout == WEFT_BLOCKED             ? c->options.nproma
                           : c->options.layout == WEFT_LEVELS_CONTIGUOUS ? 1
                                                                         : points;
    double difference = 0, largest = 0, *doubles = c->staging;
    float *floats = is_single(c, which) ? c->staging : NULL;
#pragma omp parallel for num_threads(j->info.threads) reduction(max                                \
                                                                : difference, largest)             \
    schedule(static, tile)
    for (int64_t point = 0; point < points; point++) {
        double *column = s->arrays[which] + point * levels;
        int64_t at = point / nproma * nproma * levels + point % nproma;
        for (int64_t k = 0; s->info.is_owned[state_variables[which].points][point] && k < levels;
             k++, at += nproma) {
            double value = how == TO_STAGING ? column[k] : floats ? floats[at] : doubles[at];
            if (how == TO_STATE)
                column[k] = value;
            else if (how == TO_STAGING && floats)
                floats[at] = (float)value;
            else if (how == TO_STAGING)
                doubles[at] = value;
            else if (isnan(value) || isnan(column[k]))
                difference = isnan(value) && isnan(column[k]) ? difference : INFINITY;
            else
                difference = fmax(difference, fabs(value - column[k])),
                largest = fmax(largest, fabs(column[k]));
        }
    }
    return (extremes){difference, largest};
}

static bool upload(job *j, diffusion_case *c, state_array which) {
    size_t bytes = bytes_of(c, which);
    memset(c->staging, 0xff, bytes);
    if (which < STATE_FIELDS &&
        !(job_check(j, weft_malloc(j->ctx, bytes, &c->outputs[which])) &&
          job_check(j, weft_copy(j->ctx, c->outputs[which], c->staging, bytes))))
        return false;
    transfer(j, c, which, TO_STAGING);
    return job_check(j, weft_malloc(j->ctx, bytes, &c->arrays[which])) &&
           job_check(j, weft_copy(j->ctx, c->arrays[which], c->staging, bytes));
}

bool diffusion_case_open(job *j, diffusion_case *c) {
    double start = seconds_now();
    c->info = (weft_diffusion_info)WEFT_DIFFUSION_INFO_INIT;
    if (!job_check(j, diffusion_case_create_plan(c)) ||
        !job_check(j, weft_diffusion_get_info(c->plan, &c->info)))
        return false;
    c->plan_seconds = seconds_now() - start;
    c->staging = malloc(bytes_of(c, VN) + bytes_of(c, W) + 1);
    bool ok = job_require(j, c->staging != NULL, "no memory for a field") && c->staging;
    for (int which = 0; ok && which < STATE_RESULTS; which++) {
        c->is_written[which] =
            which < STATE_FIELDS || (which < DWDX ? c->info.has_divergence : c->info.has_gradient);
        ok = !c->is_written[which] || upload(j, c, which);
    }
    return ok;
}

weft_diffusion_fields diffusion_case_fields(const diffusion_case *c, bool in_place) {
    void *const *in = c->arrays, *const *out = in_place ? c->arrays : c->outputs;
    return (weft_diffusion_fields){sizeof(weft_diffusion_fields),
                                   in[VN],
                                   in[W],
                                   in[THETA_V],
                                   in[EXNER],
                                   out[VN],
                                   out[W],
                                   out[THETA_V],
                                   out[EXNER],
                                   in[DIV_IC],
                                   in[HDEF_IC],
                                   in[DWDX],
                                   in[DWDY]};
}

weft_status diffusion_case_step(diffusion_case *c, bool in_place) {
    weft_diffusion_fields fields = diffusion_case_fields(c, in_place);
    for (int which = 0; !in_place && which < STATE_FIELDS; which++) {
        void *old = c->arrays[which];
        c->arrays[which] = c->outputs[which];
        c->outputs[which] = old;
    }
    return weft_diffusion_apply(c->plan, &fields, c->state->dtime, c->state->initial_run);
}

static bool fetch(job *j, const diffusion_case *c, state_array which) {
    return job_check(j, weft_copy(j->ctx, c->staging, c->arrays[which], bytes_of(c, which)));
}

/* A diagnostic is a difference, which may be all rounding. So it is held against its terms too: the
 * wind over the length of an edge. */
static double size_of_terms(state_array which, const double *largest, double inverse_length) {
    double gradient = largest[which < DWDX ? VN : W] * inverse_length;
    return which < STATE_FIELDS ? 0 : which == HDEF_IC ? gradient * gradient : gradient;
}

static double find_inverse_length(const job *j, const diffusion_state *s) {
    weft_table table = WEFT_TABLE_INIT;
    double most = 0;
    weft_grid_get_table(s->grid, WEFT_INV_PRIMAL_EDGE_LENGTH,
                        &table); /* the plan has required it */
    for (int64_t e = 0; e < s->info.points[WEFT_EDGES]; e++)
        most = fmax(most, ((const double *)table.entries)[e]);
    return job_most(j, most);
}

bool diffusion_case_compare(job *j, const diffusion_case *c, diffusion_errors *errors) {
    double largest[STATE_RESULTS] = {0}, inverse_length = find_inverse_length(j, c->state);
    *errors = (diffusion_errors){0, 0};
    for (int which = 0; which < STATE_RESULTS; which++) {
        if (!c->is_written[which])
            continue;
        if (!fetch(j, c, which))
            return false;
        extremes own = transfer(j, c, which, COMPARING);
        double difference = job_most(j, own.difference);
        double *worst = which < STATE_FIELDS ? &errors->fields : &errors->diagnostics;
        largest[which] = job_most(j, own.value);
        if (difference > 0)
            *worst = fmax(*worst, difference / fmax(largest[which],
                                                    size_of_terms(which, largest, inverse_length)));
    }
    return true;
}

bool diffusion_case_check(job *j, diffusion_case *c, bool in_place, diffusion_errors *errors) {
    plain_diffusion *plain =
        job_check(j, diffusion_case_step(c, in_place)) ? plain_diffusion_create(j, c->state) : NULL;
    if (!plain)
        return false;
    plain_diffusion_apply(plain);
    plain_diffusion_destroy(plain);
    return diffusion_case_compare(j, c, errors) &&
           job_require(j,
                       errors->fields <= F64_TOLERANCE &&
                           errors->diagnostics <=
                               (c->options.mixed ? F32_TOLERANCE : F64_TOLERANCE),
                       "the diffusion is wrong: its fields are %.1e from the reference, and its "
                       "diagnostics %.1e",
                       errors->fields, errors->diagnostics);
}

bool diffusion_case_download(job *j, const diffusion_case *c) {
    for (int which = 0; which < STATE_RESULTS; which++) {
        if (c->is_written[which] && !fetch(j, c, which))
            return false;
        if (c->is_written[which])
            transfer(j, c, which, TO_STATE);
    }
    return true;
}

void diffusion_case_close(job *j, diffusion_case *c) {
    weft_diffusion_destroy(&c->plan);
    for (int which = 0; which < STATE_RESULTS; which++)
        weft_free(j->ctx, c->arrays[which]);
    for (int which = 0; which < STATE_FIELDS; which++)
        weft_free(j->ctx, c->outputs[which]);
    free(c->staging);
}
