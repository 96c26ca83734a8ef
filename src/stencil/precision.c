/* Whether f32 can hold a stencil's result. Differences of a smooth field cancel, while the rounding
 * of the field does not, and no arithmetic in the kernel can undo that. */
#include "stencil/precision.h"

#include "core/numbers.h"
#include "mesh/geometry.h"

#include <float.h>

#define MAX_ERROR 0.01
#define ROUNDING (FLT_EPSILON / 2)
#define EARTH_RADIUS 6371229.0
#define TURN 6.283185307179586

enum {
    SAMPLED_ROWS = 2000,
    AXES = 3 /* a field along each, so that no direction is special */
};

/* What a stencil's inputs may stand for. A wind is east and north on vertices or cells, and the
 * normal component on edges. */
typedef enum meaning {
    SCALARS,
    WINDS,
    MEANINGS
} meaning;

/* The longest waves that fit on the grid. Those across a narrow torus are made as flat as those
 * along it, or they would hide them. */
static double wave(const weft_surface *surface, const double *at, int axis) {
    if (surface->geometry == WEFT_SPHERE)
        return (double[]){cos(at[1]) * cos(at[0]), cos(at[1]) * sin(at[0]),
                          sin(at[1])}[axis % AXES];
    double y = at[1] / surface->height, x = (at[0] - y * surface->skew) / surface->length;
    double longer = fmax(surface->length, surface->height);
    double a = pow(surface->length / longer, 2), b = pow(surface->height / longer, 2);
    return (double[]){a * cos(TURN * x), b * cos(TURN * y),
                      a * sin(TURN * x) + b * sin(TURN * y)}[axis % AXES];
}

/* A rotation about the axis, and a flow along it. No place is free of the curl or of the divergence
 * of all three. */
static weft_vec3 wind(const weft_surface *surface, const double *at, int axis) {
    double parts[AXES];
    parts[axis % AXES] = wave(surface, at, axis) + 0.5;
    parts[(axis + 1) % AXES] = -wave(surface, at, axis + 2);
    parts[(axis + 2) % AXES] = wave(surface, at, axis + 1);
    return (weft_vec3){parts[0], parts[1], parts[2]};
}

static weft_vec3 normal_of(const weft_grid *grid, int32_t edge) {
    int32_t end = weft_neighbours(grid, WEFT_E2C2V, edge)[0];
    if (end < 0)
        return (weft_vec3){NAN, NAN, NAN};
    weft_frame frame = weft_frame_of(grid, WEFT_VERTICES, end);
    return weft_plus(
        weft_times(*weft_reals(grid, WEFT_PRIMAL_NORMAL_VERT_V1, edge), frame.axes[0]),
        weft_times(*weft_reals(grid, WEFT_PRIMAL_NORMAL_VERT_V2, edge), frame.axes[1]));
}

/* Inputs on the same points are different fields, and those on different points are the same. */
static double smooth_value(const weft_stencil *s, int input, int32_t point, meaning m, int axis) {
    const weft_grid *grid = s->grid;
    weft_points set = s->fields.from[input];
    const double *at = weft_reals(grid, WEFT_VERTEX_COORDINATES + set, point);
    int nth = 0;
    for (int earlier = 0; earlier < input; earlier++)
        nth += s->fields.from[earlier] == set;
    double size = 1 + floor((double)nth / AXES);
    if (m == SCALARS)
        return size * wave(&grid->surface, at, axis + nth);
    if (set == WEFT_EDGES)
        return size * weft_inner(wind(&grid->surface, at, axis + nth), normal_of(grid, point));
    return size * weft_inner(wind(&grid->surface, at, axis + nth / 2),
                             weft_frame_of(grid, set, point).axes[nth % 2]);
}

/* For each output, sums of the results and of the terms, without their signs. */
typedef struct tally {
    double results[WEFT_MOST_FIELDS], terms[WEFT_MOST_FIELDS];
} tally;

static void tally_row(const weft_stencil *s, int64_t row, meaning m, int axis, tally *all) {
    const int32_t *neighbours = s->neighbours + row * s->reads;
    tally own = {0};
    for (int input = 0; input < s->fields.inputs; input++) {
        for (int slot = s->first[input]; slot < s->first[input + 1] && neighbours[slot] >= 0;
             slot++) {
            double value = smooth_value(s, input, neighbours[slot], m, axis);
            const double *weights = s->weights + (row * s->reads + slot) * s->fields.outputs;
            for (int o = 0; o < s->fields.outputs; o++) {
                own.results[o] += weights[o] * value;
                own.terms[o] += fabs(weights[o] * value);
            }
        }
    }
    for (int o = 0; o < s->fields.outputs && isfinite(own.terms[o]); o++) {
        all->results[o] += fabs(own.results[o]);
        all->terms[o] += own.terms[o];
    }
}

/* Collective. The sample goes by global indices, so that all partitions come to one verdict. */
static weft_status measure_error(const weft_stencil *s, meaning m, double *error) {
    const weft_grid *grid = s->grid;
    weft_points to = s->fields.to;
    int64_t every = grid->total[to] / SAMPLED_ROWS | 1;
    tally all = {0};
    for (int64_t row = 0; row < grid->count[to]; row++)
        for (int axis = 0;
             axis < AXES && grid->is_owned[to][row] && grid->global[to][row] % every == 0; axis++)
            tally_row(s, row, m, axis, &all);
    WEFT_TRY(weft_reduce_reals(grid->ctx, all.results, s->fields.outputs, WEFT_SUM));
    WEFT_TRY(weft_reduce_reals(grid->ctx, all.terms, s->fields.outputs, WEFT_SUM));
    for (int o = 0; o < s->fields.outputs; o++)
        if (all.terms[o] > 0)
            *error = fmax(*error, ROUNDING * all.terms[o] / all.results[o]);
    return WEFT_OK;
}

/* In metres, or 0 where the grid has no lengths. */
static double length_of(const weft_grid *grid, int64_t edge) {
    if (grid->tables[WEFT_INV_PRIMAL_EDGE_LENGTH])
        return 1 / *weft_reals(grid, WEFT_INV_PRIMAL_EDGE_LENGTH, edge);
    weft_table_name name =
        grid->tables[WEFT_EDGE_LENGTH] ? WEFT_EDGE_LENGTH : WEFT_DUAL_EDGE_LENGTH;
    return grid->tables[name] ? *weft_reals(grid, name, edge) : 0;
}

/* Collective. The edges in a radian of the longest wave: by their number on a whole globe, and by
 * their length on a part of the Earth. */
static weft_status find_resolution(const weft_grid *grid, double *edges) {
    const int64_t *total = grid->total;
    double longest = 0,
           vertices = fmax((double)total[WEFT_VERTICES],
                           fmax((double)total[WEFT_EDGES] / 3, (double)total[WEFT_CELLS] / 2));
    for (int64_t edge = 0; edge < grid->count[WEFT_EDGES]; edge++)
        if (grid->is_owned[WEFT_EDGES][edge] && isfinite(length_of(grid, edge)))
            longest = fmax(longest, length_of(grid, edge));
    WEFT_TRY(weft_reduce_reals(grid->ctx, &longest, 1, WEFT_MAX));
    *edges = weft_grid_is_whole(grid) || longest == 0 ? sqrt(vertices * sqrt(3) / (4 * TURN))
                                                      : EARTH_RADIUS / longest;
    return WEFT_OK;
}

/* Collective. A model's grid has no places for a wave. Each derivative then counts as ICON's own
 * operators measure: its terms are about five times the resolution larger than its result. */
static weft_status estimate_error(const weft_stencil *s, double *error) {
    double resolution;
    int64_t derivatives = s->derivatives;
    WEFT_TRY(find_resolution(s->grid, &resolution));
    WEFT_TRY(weft_reduce(s->grid->ctx, &derivatives, 1, WEFT_MAX));
    *error = ROUNDING * pow(5 * resolution, (double)derivatives);
    return WEFT_OK;
}

static weft_status require_f32_on_level(const weft_stencil *s) {
    double error = 0;
    if (!s->grid->surface.geometry)
        WEFT_TRY(estimate_error(s, &error));
    /* To ICON's own operators a field on the edges is always a wind. */
    bool takes_wind =
        s->which != WEFT_OWN_STENCIL && s->fields.from[s->fields.inputs - 1] == WEFT_EDGES;
    for (meaning m = takes_wind ? WINDS : SCALARS; s->grid->surface.geometry && m < MEANINGS; m++)
        WEFT_TRY(measure_error(s, m, &error));
    if (error > MAX_ERROR)
        weft_set_error("f32 cannot hold this stencil's result on so fine a grid: the weights "
                       "cancel, and rounding a smooth field gives an error of about %.2g times "
                       "the result. Use f64, or set `rough` for fields that change from point to "
                       "point",
                       error);
    return weft_agree(s->grid->ctx, error > MAX_ERROR ? WEFT_ERR_LIMIT : WEFT_OK);
}

weft_status weft_stencil_require_f32(const weft_stencil *s) {
    for (int level = 0; level < weft_weight_levels(s); level++) {
        weft_stencil one = weft_stencil_on_level(s, level);
        WEFT_TRY(require_f32_on_level(&one));
    }
    return WEFT_OK;
}

/* Weights that cancel take a difference. It is a second one if a single weight balances the rest,
 * as in a Laplacian. */
static int derivatives_of_row(const weft_stencil *s, int64_t row, int output, int level) {
    double sum = 0, size = 0;
    int signs[2] = {0};
    for (int slot = 0; slot < s->reads; slot++) {
        double weight = weft_stencil_weights(s, row, level)[slot * s->fields.outputs + output];
        sum += weight;
        size += fabs(weight);
        signs[weight > 0] += weight != 0;
    }
    if (!(fabs(sum) < 8 * ROUNDING * size))
        return 0;
    return weft_min(signs[0], signs[1]) == 1 && signs[0] + signs[1] > 3 ? 2 : 1;
}

int weft_stencil_count_derivatives(const weft_stencil *s) {
    int derivatives = 0;
    for (int i = 0; i < s->fields.outputs * weft_weight_levels(s); i++) {
        int output = i % s->fields.outputs, level = i / s->fields.outputs;
        int64_t rows[3] = {0};
        for (int64_t row = 0; row < s->grid->count[s->fields.to]; row++)
            if (s->grid->is_owned[s->fields.to][row] && s->states[row] == WEFT_ROW_DEFINED)
                rows[derivatives_of_row(s, row, output, level)]++;
        int usual = rows[2] > rows[0] + rows[1] ? 2 : rows[1] + rows[2] > rows[0];
        derivatives = (int)weft_max(derivatives, usual);
    }
    return derivatives;
}
