/* Which rows a plan computes, which of them wait for the halo, and how that is filled. */
#include "stencil/split.h"

#include "core/memory.h"
#include "mesh/boundary.h"
#include "stencil/shape.h"

#include <float.h>

typedef struct splitter {
    weft_stencil_plan *plan;
    const weft_stencil *stencil;
    const weft_grid *grid;
    unsigned char *is_read[WEFT_MOST_FIELDS];
    int32_t *boundary_rows; /* of the output points, if the options need them */
} splitter;

static weft_status check_row(const splitter *s, int64_t point) {
    const weft_stencil *stencil = s->stencil;
    const char *name = weft_point_names[stencil->fields.to];
    int64_t label = weft_point_label(s->grid, stencil->fields.to, point);
    int entries = stencil->reads * stencil->fields.outputs;
    double most = s->plan->shape.type == WEFT_F64 ? DBL_MAX : FLT_MAX;
    if (stencil->states[point] == WEFT_ROW_BEYOND_HALO)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the stencil of %s %" PRId64 " reaches beyond its rank's halo%s", name,
                         label, s->grid->rings ? "; load the grid with a larger `halo`" : "");
    for (int level = 0; level < weft_weight_levels(stencil); level++) {
        const double *weights = weft_stencil_weights(stencil, point, level);
        for (int entry = 0; entry < entries; entry++)
            if (!(fabs(weights[entry]) <= most))
                return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                                 "the stencil of %s %" PRId64 " has the weight %g; check the "
                                 "coefficients, lengths and areas there",
                                 name, label, weights[entry]);
    }
    return WEFT_OK;
}

/* Returns whether the row reads the halo. */
static bool note_reads(const splitter *s, int64_t point) {
    const weft_stencil *stencil = s->stencil;
    const int32_t *neighbours = stencil->neighbours + point * stencil->reads;
    bool reads_halo = false;
    for (int input = 0; input < stencil->fields.inputs; input++) {
        for (int slot = stencil->first[input];
             slot < stencil->first[input + 1] && neighbours[slot] >= 0; slot++) {
            s->is_read[input][neighbours[slot]] = 1;
            reads_halo |= !s->grid->is_owned[stencil->fields.from[input]][neighbours[slot]];
        }
    }
    return reads_halo;
}

/* Inputs on the same points could share their neighbours. */
static int64_t count_least_bytes(const splitter *s, int64_t rows) {
    const weft_stencil *stencil = s->stencil;
    const weft_signature *fields = &stencil->fields;
    int64_t columns = rows * fields->outputs, widths[WEFT_POINT_SETS] = {0};
    for (int input = 0; input < fields->inputs; input++) {
        weft_points set = fields->from[input];
        widths[set] = weft_max(widths[set], stencil->first[input + 1] - stencil->first[input]);
        for (int64_t point = 0; point < s->grid->count[set]; point++)
            columns += s->is_read[input][point];
    }
    int64_t reals = columns * s->plan->shape.levels +
                    rows * stencil->reads * fields->outputs * weft_weight_levels(stencil);
    return reals * (int64_t)weft_type_bytes(s->plan->shape.type) +
           4 * rows * (widths[0] + widths[1] + widths[2]);
}

static bool is_in_chosen_rows(const splitter *s, int64_t point) {
    const weft_stencil_options *o = &s->plan->options;
    return !s->boundary_rows ||
           (s->boundary_rows[point] >= o->first_row &&
            (o->last_row == WEFT_AUTO || s->boundary_rows[point] <= o->last_row));
}

static weft_status sort_rows(splitter *s) {
    const weft_signature *fields = &s->stencil->fields;
    const weft_stencil_options *o = &s->plan->options;
    weft_stencil_part *parts = s->plan->parts;
    for (int input = 0; input < fields->inputs; input++)
        WEFT_TRY(WEFT_NEW_ZEROED(s->is_read[input], s->grid->count[fields->from[input]]));
    for (int i = 0; i < WEFT_STENCIL_PARTS; i++)
        WEFT_TRY(WEFT_NEW(parts[i].rows.points, o->end - o->first));
    for (int64_t point = o->first; point < o->end; point++) {
        if (!s->grid->is_owned[fields->to][point] || !is_in_chosen_rows(s, point) ||
            s->stencil->states[point] == WEFT_ROW_UNDEFINED)
            continue;
        WEFT_TRY(check_row(s, point));
        weft_point_list *rows = &parts[note_reads(s, point) && o->exchange].rows;
        rows->points[rows->count++] = (int32_t)point;
    }
    s->plan->least_bytes = count_least_bytes(s, (int64_t)parts[0].rows.count + parts[1].rows.count);
    return WEFT_OK;
}

static weft_status split(splitter *s) {
    weft_stencil_plan *plan = s->plan;
    const weft_stencil_options *o = &plan->options;
    const weft_signature *fields = &s->stencil->fields;
    weft_halo_field inputs[WEFT_MOST_FIELDS];
    if (o->first_row > 1 || o->last_row != WEFT_AUTO)
        WEFT_TRY(weft_grid_find_rows(s->grid, fields->to, &s->boundary_rows));
    WEFT_TRY(weft_agree(plan->ctx, sort_rows(s)));
    for (int i = 0; i < fields->inputs; i++)
        inputs[i] = weft_field_with_halo(s->grid, &plan->shape, fields->from[i],
                                         &plan->placeholders[i], s->is_read[i]);
    return o->exchange
               ? weft_grid_plan_halo(s->grid, inputs, fields->inputs, o->transport, &plan->exchange)
               : WEFT_OK;
}

weft_status weft_stencil_plan_split(weft_stencil_plan *plan) {
    splitter s = {plan, plan->stencil, .grid = plan->stencil->grid};
    weft_status status = split(&s);
    for (int input = 0; input < WEFT_MOST_FIELDS; input++)
        free(s.is_read[input]);
    free(s.boundary_rows);
    return status;
}
