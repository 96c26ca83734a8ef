/* Checks the caller's coordinates or near-null vectors, and lays the vectors out on the device. */
#include "solve/near_null.h"

#include "core/memory.h"

#include <math.h>

enum {
    MAX_DIMENSIONS = 3,
    MAX_UNKNOWNS = 32 /* as for block_size */
};

/* What a rank was given. One without rows takes it from the others. */
typedef struct layout {
    int64_t dimensions, count, unknowns;
} layout;

static int64_t rows_of(const weft_linop *a) {
    return a->shape.length / a->parts;
}

static weft_status check_coordinates(const weft_solver_options *o, int64_t rows) {
    if (o->dimensions < 1 || o->dimensions > MAX_DIMENSIONS)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the coordinates have %d dimensions, and must have 1 to %d", o->dimensions,
                         MAX_DIMENSIONS);
    if (o->nodes < 0 || (o->nodes == 0) != (rows == 0) || (rows > 0 && rows % o->nodes != 0))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the coordinates are of %" PRId64 " nodes, but this rank has %" PRId64
                         " rows: it must hold whole nodes, with equally many rows each",
                         o->nodes, rows);
    if (rows == 0)
        return WEFT_OK;
    if (!o->coordinates)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "there are nodes, but no coordinates");
    if (o->block_size != WEFT_AUTO && o->block_size != rows / o->nodes)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "block_size is %d, but the coordinates give each node %" PRId64 " rows",
                         o->block_size, rows / o->nodes);
    if (rows / o->nodes > MAX_UNKNOWNS)
        return WEFT_FAIL(WEFT_ERR_LIMIT,
                         "the coordinates give each node %" PRId64 " rows, and the most is %d",
                         rows / o->nodes, MAX_UNKNOWNS);
    return WEFT_OK;
}

static weft_status check_vectors(const weft_solver_options *o, int64_t rows) {
    if (o->near_null_count < 1 || o->near_null_count > WEFT_MAX_NEAR_NULL)
        return WEFT_FAIL(o->near_null_count < 1 ? WEFT_ERR_ARGUMENT : WEFT_ERR_LIMIT,
                         "near_null_count is %d, and must be 1 to %d", o->near_null_count,
                         WEFT_MAX_NEAR_NULL);
    if (rows > 0 && !o->near_null)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "near_null_count is %d, but there are no vectors",
                         o->near_null_count);
    if (o->block_size != WEFT_AUTO && rows % o->block_size != 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "block_size is %d, but this rank has %" PRId64
                         " rows: it must hold whole nodes",
                         o->block_size, rows);
    return WEFT_OK;
}

static weft_status check_options(const weft_linop *a, const weft_solver_options *o) {
    bool has_coordinates = o->coordinates || o->dimensions != 0 || o->nodes != 0;
    bool has_vectors = o->near_null || o->near_null_count != 0;
    if (!has_coordinates && !has_vectors)
        return WEFT_OK;
    if (has_coordinates && has_vectors)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "give coordinates or near_null, not both");
    if (!a->matrix)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "coordinates and near_null need a matrix, not an operator");
    return has_coordinates ? check_coordinates(o, rows_of(a)) : check_vectors(o, rows_of(a));
}

/* Collective. */
static weft_status agree_on_layout(const weft_linop *a, const weft_solver_options *o, layout *l) {
    static const char *const names[] = {"the dimensions of the coordinates", "near_null_count",
                                        "the rows of a node"};
    enum {
        FACTS = sizeof names / sizeof *names
    };
    int64_t rows = rows_of(a), most[2 * FACTS];
    int64_t mine[FACTS] = {o->dimensions, o->near_null_count, o->nodes > 0 ? rows / o->nodes : 0};
    for (int i = 0; i < FACTS; i++) {
        most[i] = rows > 0 ? mine[i] : 0;
        most[FACTS + i] = rows > 0 ? -mine[i] : -INT64_MAX;
    }
    WEFT_TRY(weft_reduce(a->ctx, most, 2 * FACTS, WEFT_MAX));
    for (int i = 0; i < FACTS; i++)
        if (-most[FACTS + i] < most[i])
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "the ranks differ in %s, from %" PRId64 " to %" PRId64, names[i],
                             -most[FACTS + i], most[i]);
    *l = (layout){most[0], most[1], most[2]};
    return WEFT_OK;
}

/* The maxima of each coordinate and of its negative. Adding 0 makes all zeros alike. */
static weft_status find_bounds(const double *points, int64_t nodes, int64_t first, int dimensions,
                               double bounds[2][MAX_DIMENSIONS]) {
    for (int d = 0; d < MAX_DIMENSIONS; d++)
        bounds[0][d] = bounds[1][d] = -INFINITY;
    for (int64_t node = 0; node < nodes; node++)
        for (int d = 0; d < dimensions && d < MAX_DIMENSIONS; d++) {
            double x = points[node * dimensions + d];
            if (!isfinite(x))
                return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                                 "node %" PRId64 ", counted from 0, has a coordinate that is %s",
                                 first + node, isnan(x) ? "NaN" : "infinite");
            bounds[0][d] = x > bounds[0][d] ? x + 0.0 : bounds[0][d];
            bounds[1][d] = -x > bounds[1][d] ? -x + 0.0 : bounds[1][d];
        }
    return WEFT_OK;
}

/* The bounding box of all ranks' nodes. */
typedef struct frame {
    double centre[MAX_DIMENSIONS], radius;
} frame;

/* Collective. */
static weft_status find_frame(const weft_linop *a, const double *points, layout l, frame *f) {
    double bounds[2][MAX_DIMENSIONS];
    WEFT_TRY(weft_agree(a->ctx,
                        find_bounds(points, rows_of(a) / l.unknowns,
                                    a->first / a->parts / l.unknowns, (int)l.dimensions, bounds)));
    WEFT_TRY(weft_reduce_reals(a->ctx, (double *)bounds, 2 * MAX_DIMENSIONS, WEFT_MAX));
    *f = (frame){{0}, 0};
    for (int d = 0; d < l.dimensions && d < MAX_DIMENSIONS; d++) {
        f->centre[d] = bounds[0][d] / 2 - bounds[1][d] / 2;
        f->radius = fmax(f->radius, bounds[0][d] / 2 + bounds[1][d] / 2);
    }
    f->radius = f->radius > 0 ? f->radius : 1;
    return WEFT_OK;
}

/* A single unknown has only the constant, which needs no storing. */
static int count_motions(layout l) {
    if (l.unknowns == 1 || l.unknowns > WEFT_MAX_NEAR_NULL)
        return 0;
    return (int)(l.unknowns == l.dimensions ? l.dimensions * (l.dimensions + 1) / 2 : l.unknowns);
}

/* The translations, then the rotations in the planes xy, yz and zx. */
static void write_motions(const double *point, const frame *f, int unknowns, int count,
                          double *rows) {
    memset(rows, 0, (size_t)unknowns * (size_t)count * sizeof *rows);
    for (int i = 0; i < unknowns; i++)
        rows[i * count + i] = 1;
    for (int from = 0; from < count - unknowns && from < MAX_DIMENSIONS; from++) {
        int to = (from + 1) % MAX_DIMENSIONS;
        rows[from * count + unknowns + from] = (f->centre[to] - point[to]) / f->radius;
        rows[to * count + unknowns + from] = (point[from] - f->centre[from]) / f->radius;
    }
}

/* Collective. Leaves the vectors on the host. */
static weft_status from_coordinates(const weft_linop *a, const double *points, layout l,
                                    weft_near_null *made) {
    frame f;
    WEFT_TRY(find_frame(a, points, l, &f));
    int count = count_motions(l);
    *made = (weft_near_null){NULL, count, (int)l.unknowns};
    if (count == 0)
        return WEFT_OK;
    WEFT_TRY(weft_agree(a->ctx, WEFT_NEW(made->vectors, rows_of(a) * count)));
    int64_t nodes = rows_of(a) / l.unknowns;
#pragma omp parallel for num_threads(a->ctx->device.threads) if (nodes > 10000)
    for (int64_t node = 0; node < nodes; node++)
        write_motions(points + node * l.dimensions, &f, (int)l.unknowns, count,
                      made->vectors + node * l.unknowns * count);
    return WEFT_OK;
}

static weft_status interleave(const weft_linop *a, const double *given, weft_near_null *made,
                              int64_t *is_nonzero) {
    int64_t rows = rows_of(a);
    WEFT_TRY(WEFT_NEW(made->vectors, rows * made->count));
    for (int64_t row = 0; row < rows; row++)
        for (int v = 0; v < made->count; v++) {
            double x = made->vectors[row * made->count + v] = given[v * rows + row];
            if (!isfinite(x))
                return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                                 "near-null vector %d is %s in row %" PRId64 ", counted from 0", v,
                                 isnan(x) ? "NaN" : "infinite", a->first / a->parts + row);
            is_nonzero[v] |= x != 0;
        }
    return WEFT_OK;
}

/* Collective. Leaves the vectors on the host. */
static weft_status from_vectors(const weft_linop *a, const double *given, int count, int block_size,
                                weft_near_null *made) {
    int64_t is_nonzero[WEFT_MAX_NEAR_NULL] = {0};
    *made = (weft_near_null){NULL, count, block_size == WEFT_AUTO ? 0 : block_size};
    WEFT_TRY(weft_agree(a->ctx, interleave(a, given, made, is_nonzero)));
    WEFT_TRY(weft_reduce(a->ctx, is_nonzero, count, WEFT_MAX));
    for (int v = 0; v < count; v++)
        if (!is_nonzero[v])
            return WEFT_FAIL(WEFT_ERR_ARGUMENT, "near-null vector %d, counted from 0, is zero", v);
    return WEFT_OK;
}

/* Collective. */
static weft_status make_on_host(const weft_linop *a, const weft_solver_options *o, layout l,
                                weft_near_null *made) {
    const void *given = l.count > 0 ? o->near_null : o->coordinates;
    int64_t length = l.count > 0 ? l.count * rows_of(a) : l.dimensions * o->nodes;
    void *copy = NULL;
    weft_status status = weft_agree(a->ctx, weft_fetch(a->ctx, &given, length, WEFT_F64, &copy));
    if (status == WEFT_OK)
        status = l.count > 0 ? from_vectors(a, given, (int)l.count, o->block_size, made)
                             : from_coordinates(a, given, l, made);
    free(copy);
    return status;
}

weft_status weft_make_near_null(const weft_linop *a, const weft_solver_options *options,
                                weft_near_null *made) {
    layout l;
    weft_near_null host = {0};
    WEFT_TRY(weft_agree(a->ctx, check_options(a, options)));
    WEFT_TRY(agree_on_layout(a, options, &l));
    if (l.count == 0 && l.unknowns == 0)
        return WEFT_OK;
    weft_status status = make_on_host(a, options, l, &host);
    if (status != WEFT_OK) {
        free(host.vectors);
        return status;
    }
    *made = host;
    size_t bytes = (size_t)(rows_of(a) * made->count) * sizeof(double);
    return weft_agree(a->ctx, weft_device_adopt(&a->ctx->stream, &made->vectors, bytes));
}
