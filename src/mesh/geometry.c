/* Normals, lengths and RBF weights from the places of the points. A point's figures depend on its
 * own neighbours alone, so every rank that has it finds the same bits. */
#include "mesh/geometry.h"

#include "core/memory.h"
#include "mesh/rbf.h"

/* Enough for coordinates that were saved as floats, but not for another unit or planet. */
#define MAX_MISFIT 0.02

typedef struct geometry {
    weft_grid *grid;
    weft_frame *frames;           /* of the vertices */
    weft_vec3 *middles, *normals; /* of the edges */
} geometry;

weft_frame weft_frame_of(const weft_grid *grid, weft_points set, int64_t point) {
    const double *at = weft_reals(grid, WEFT_VERTEX_COORDINATES + set, point);
    if (grid->surface.geometry == WEFT_TORUS)
        return (weft_frame){{at[0], at[1], 0}, {{1, 0, 0}, {0, 1, 0}}};
    double sin_lon = sin(at[0]), cos_lon = cos(at[0]), sin_lat = sin(at[1]), cos_lat = cos(at[1]);
    return (weft_frame){
        {cos_lat * cos_lon, cos_lat * sin_lon, sin_lat},
        {{-sin_lon, cos_lon, 0}, {-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat}}};
}

weft_vec3 weft_torus_step(const weft_surface *surface, const double from[2], const double to[2]) {
    double turns = round((to[1] - from[1]) / surface->height);
    double x = to[0] - from[0] - turns * surface->skew;
    return (weft_vec3){x - surface->length * round(x / surface->length),
                       to[1] - from[1] - turns * surface->height, 0};
}

static weft_vec3 displacement(const weft_surface *surface, weft_vec3 from, weft_vec3 to) {
    if (surface->geometry == WEFT_SPHERE)
        return weft_minus(to, from);
    return weft_torus_step(surface, (double[]){from.x, from.y}, (double[]){to.x, to.y});
}

double weft_distance(const weft_surface *surface, weft_vec3 from, weft_vec3 to) {
    return surface->geometry == WEFT_SPHERE ? surface->radius * weft_angle(from, to)
                                            : weft_length(displacement(surface, from, to));
}

weft_vec3 weft_edge_tangent(const weft_grid *grid, int64_t e) {
    const int32_t *ends = weft_neighbours(grid, WEFT_E2C2V, e);
    if (ends[0] < 0 || ends[1] < 0)
        return (weft_vec3){NAN, NAN, NAN};
    return weft_times(*weft_reals(grid, WEFT_EDGE_SYSTEM_ORIENTATION, e),
                      displacement(&grid->surface,
                                   weft_frame_of(grid, WEFT_VERTICES, ends[0]).place,
                                   weft_frame_of(grid, WEFT_VERTICES, ends[1]).place));
}

weft_vec3 weft_edge_normal(const weft_surface *surface, weft_vec3 middle, weft_vec3 tangent) {
    return weft_unit(
        weft_cross(surface->geometry == WEFT_SPHERE ? middle : (weft_vec3){0, 0, 1}, tangent));
}

weft_vec3 weft_direction_in(const weft_frame *f, weft_vec3 vector) {
    return weft_unit(
        (weft_vec3){weft_inner(vector, f->axes[0]), weft_inner(vector, f->axes[1]), 0});
}

static weft_vec3 step(const geometry *s, weft_vec3 from, weft_vec3 to) {
    return displacement(&s->grid->surface, from, to);
}

static double distance(const geometry *s, weft_vec3 from, weft_vec3 to) {
    return weft_distance(&s->grid->surface, from, to);
}

/* By way of one end, since on a small torus the corners are nearer the other way round. */
static double far_distance(const geometry *s, const int32_t *diamond) {
    weft_vec3 end = s->frames[diamond[0]].place, left = s->frames[diamond[2]].place,
              right = s->frames[diamond[3]].place;
    return s->grid->surface.geometry == WEFT_SPHERE
               ? distance(s, left, right)
               : weft_length(weft_minus(step(s, end, left), step(s, end, right)));
}

/* How far the edge's length and its middle are from what its ends say, as a share of the length. */
static double misfit(const geometry *s, int64_t e) {
    const int32_t *ends = weft_neighbours(s->grid, WEFT_E2C2V, e);
    weft_vec3 from = s->frames[ends[0]].place, to = s->frames[ends[1]].place;
    double length = *weft_reals(s->grid, WEFT_EDGE_LENGTH, e);
    double detour = distance(s, from, s->middles[e]) + distance(s, s->middles[e], to);
    return fmax(fabs(distance(s, from, to) - length), fabs(detour - length)) / length;
}

static weft_status refuse_edge(const geometry *s, int64_t e) {
    const weft_grid *grid = s->grid;
    const int32_t *ends = weft_neighbours(grid, WEFT_E2C2V, e);
    weft_vec3 from = s->frames[ends[0]].place, to = s->frames[ends[1]].place;
    int64_t label = weft_point_label(grid, WEFT_EDGES, e);
    const char *suspects =
        grid->surface.geometry == WEFT_SPHERE
            ? "vlon, vlat, elon, elat and sphere_radius; a torus needs grid_geometry = 2"
            : "cartesian_*_vertices, edge_middle_cartesian_*, domain_length and domain_height";
    if (misfit(s, e) <= MAX_MISFIT)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "the far corners of edge %" PRId64 " coincide; check %s",
                         label, suspects);
    return WEFT_FAIL(WEFT_ERR_FORMAT,
                     "edge_length is %.6g for edge %" PRId64
                     ", but its ends are %.6g m apart, and %.6g m by way of its middle; check %s",
                     *weft_reals(grid, WEFT_EDGE_LENGTH, e), label, distance(s, from, to),
                     distance(s, from, s->middles[e]) + distance(s, s->middles[e], to), suspects);
}

static bool measure_edge(const geometry *s, int64_t e) {
    const weft_grid *grid = s->grid;
    const int32_t *diamond = weft_neighbours(grid, WEFT_E2C2V, e);
    weft_vec3 tangent =
        weft_times(*weft_reals(grid, WEFT_EDGE_SYSTEM_ORIENTATION, e),
                   step(s, s->frames[diamond[0]].place, s->frames[diamond[1]].place));
    s->normals[e] = weft_edge_normal(&grid->surface, s->middles[e], tangent);
    for (int slot = 0; slot < 4; slot++) {
        if (diamond[slot] < 0)
            continue;
        weft_vec3 seen = weft_direction_in(&s->frames[diamond[slot]], s->normals[e]);
        weft_reals(grid, WEFT_PRIMAL_NORMAL_VERT_V1, e)[slot] = seen.x;
        weft_reals(grid, WEFT_PRIMAL_NORMAL_VERT_V2, e)[slot] = seen.y;
    }
    double *inverse = weft_reals(grid, WEFT_INV_VERT_VERT_LENGTH, e);
    *inverse = diamond[2] >= 0 && diamond[3] >= 0 ? 1 / far_distance(s, diamond) : 0;
    *weft_reals(grid, WEFT_INV_PRIMAL_EDGE_LENGTH, e) = 1 / *weft_reals(grid, WEFT_EDGE_LENGTH, e);
    return isfinite(*inverse + s->normals[e].x) && misfit(s, e) <= MAX_MISFIT;
}

/* The used slots, by their edges' global indices: the system is too ill-conditioned to give the
 * same weights in any other order. */
static int sort_slots(const int32_t *edges, int slots[6]) {
    int count = 0;
    for (int slot = 0; slot < 6; slot++) {
        if (edges[slot] < 0)
            continue;
        int at = count++;
        for (; at > 0 && edges[slots[at - 1]] > edges[slot]; at--)
            slots[at] = slots[at - 1];
        slots[at] = slot;
    }
    return count;
}

static bool weigh_vertex(const geometry *s, weft_rbf_problem problem, int64_t v) {
    const int32_t *edges = weft_neighbours(s->grid, WEFT_V2E, v);
    const weft_frame *f = &s->frames[v];
    bool on_sphere = problem.geometry == WEFT_SPHERE;
    int slots[6];
    double weights[2][6];
    problem.vertex = on_sphere ? f->place : (weft_vec3){0};
    memcpy(problem.axes, f->axes, sizeof f->axes);
    problem.count = sort_slots(edges, slots);
    for (int i = 0; i < problem.count; i++) {
        weft_vec3 middle = s->middles[edges[slots[i]]];
        problem.places[i] = on_sphere ? middle : step(s, f->place, middle);
        problem.normals[i] = s->normals[edges[slots[i]]];
    }
    if (!weft_rbf_solve(&problem, weights))
        return false;
    for (int i = 0; i < problem.count; i++)
        for (int axis = 0; axis < 2; axis++)
            weft_reals(s->grid, WEFT_RBF_COEFF_1 + axis, v)[slots[i]] = weights[axis][i];
    return true;
}

static weft_status place_points(geometry *s) {
    /* No grid's rows run across this direction. */
    const weft_vec3 direction = {0.31830989, 0.86328672, 0.39169447};
    weft_grid *grid = s->grid;
    WEFT_TRY(WEFT_NEW(s->frames, grid->count[WEFT_VERTICES]));
    WEFT_TRY(WEFT_NEW(s->middles, grid->count[WEFT_EDGES]));
    WEFT_TRY(WEFT_NEW(s->normals, grid->count[WEFT_EDGES]));
    for (int set = 0; set < WEFT_POINT_SETS; set++) {
        WEFT_TRY(WEFT_NEW(grid->sum_order[set], grid->count[set]));
#pragma omp parallel for num_threads(grid->ctx->device.threads)
        for (int64_t point = 0; point < grid->count[set]; point++) {
            weft_frame f = weft_frame_of(grid, set, point);
            grid->sum_order[set][point] = weft_inner(f.place, direction);
            if (set == WEFT_VERTICES)
                s->frames[point] = f;
            else if (set == WEFT_EDGES)
                s->middles[point] = f.place;
        }
    }
    return WEFT_OK;
}

static weft_status measure(geometry *s, const weft_grid_options *options) {
    const weft_grid *grid = s->grid;
    weft_rbf_problem problem = {grid->surface.geometry, options->rbf_kernel,
                                .scale = options->rbf_scale > 0
                                             ? options->rbf_scale
                                             : weft_rbf_default_scale(&grid->surface)};
    int64_t bad = INT64_MAX;
    WEFT_TRY(place_points(s));
#pragma omp parallel for num_threads(grid->ctx->device.threads) reduction(min : bad)
    for (int64_t e = 0; e < grid->count[WEFT_EDGES]; e++)
        bad = measure_edge(s, e) ? bad : weft_min(bad, e);
    if (bad != INT64_MAX)
        return refuse_edge(s, bad);
#pragma omp parallel for num_threads(grid->ctx->device.threads) reduction(min : bad)
    for (int64_t v = 0; v < grid->count[WEFT_VERTICES]; v++)
        bad = !grid->is_closed[v] || weigh_vertex(s, problem, v) ? bad : weft_min(bad, v);
    if (bad != INT64_MAX)
        return WEFT_FAIL(WEFT_ERR_FORMAT,
                         "the RBF system of vertex %" PRId64 " is singular: the scale %g does not "
                         "suit the grid, or the coordinates of its edges are wrong",
                         weft_point_label(grid, WEFT_VERTICES, bad), problem.scale);
    return WEFT_OK;
}

weft_status weft_grid_measure(weft_grid *grid, const weft_grid_options *options) {
    geometry s = {.grid = grid};
    weft_status status = measure(&s, options);
    free(s.frames);
    free(s.middles);
    free(s.normals);
    return status;
}
