/* ICON's grid files. Each rank reads its own range of every variable. */
#include "io/meshes.h"

#include "core/memory.h"
#include "io/netcdf/attributes.h"
#include "io/netcdf/coordinates.h"
#include "io/netcdf/field_grid.h"
#include "io/netcdf/values.h"
#include "mesh/grid.h"

typedef enum content {
    LONGITUDE,
    LATITUDE,
    PLACE,
    LENGTH,
    SIGN,
    ANY_REAL, /* checked by the stencils that use it, since boundaries hold junk */
    INDEX,
    INDEX_OR_NONE
} content;

typedef struct column {
    const char *name;
    weft_points rows;
    int width;
    size_t offset; /* in a record */
    content content;
    weft_points names; /* of an index */
    int optional;      /* the weft_table_name that goes with it, or 0 if a grid must have it */
} column;

#define VERTEX(member, width) WEFT_VERTICES, width, offsetof(weft_vertex_record, member)
#define EDGE(member, width) WEFT_EDGES, width, offsetof(weft_edge_record, member)
#define CELL(member, width) WEFT_CELLS, width, offsetof(weft_cell_record, member)

/* The first three give the sizes of the sets. */
static const column columns[] = {
    {"edges_of_vertex", VERTEX(edges, 6), INDEX_OR_NONE, WEFT_EDGES, 0},
    {"edge_vertices", EDGE(ends, 2), INDEX, WEFT_VERTICES, 0},
    {"vertex_of_cell", CELL(corners, 3), INDEX, WEFT_VERTICES, 0},
    {"adjacent_cell_of_edge", EDGE(cells, 2), INDEX_OR_NONE, WEFT_CELLS, 0},
    {"edge_system_orientation", EDGE(orientation, 1), SIGN, 0, 0},
    {"edge_length", EDGE(length, 1), LENGTH, 0, 0},
    {"edge_of_cell", CELL(edges, 3), INDEX_OR_NONE, WEFT_EDGES, WEFT_C2E},
    {"orientation_of_normal", CELL(orientation, 3), ANY_REAL, 0, WEFT_ORIENTATION_OF_NORMAL},
    {"dual_edge_length", EDGE(dual_length, 1), ANY_REAL, 0, WEFT_DUAL_EDGE_LENGTH},
    {"cell_area", CELL(area, 1), ANY_REAL, 0, WEFT_CELL_AREA},
    {"dual_area", VERTEX(area, 1), ANY_REAL, 0, WEFT_DUAL_AREA},
    {"refin_v_ctrl", VERTEX(row, 1), ANY_REAL, 0, WEFT_REFIN_V_CTRL},
    {"refin_e_ctrl", EDGE(row, 1), ANY_REAL, 0, WEFT_REFIN_E_CTRL},
    {"refin_c_ctrl", CELL(row, 1), ANY_REAL, 0, WEFT_REFIN_C_CTRL},
};

typedef struct reader {
    weft_netcdf file;
    weft_mesh *mesh;
    int64_t totals[WEFT_POINT_SETS];
    double *values;
} reader;

/* ICON's files have the slots first, but some tools transpose a table. */
static weft_status find_column(const reader *r, const column *c, weft_variable *v, int *point_dim) {
    if (weft_netcdf_find(&r->file, c->name, v) != WEFT_OK)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "this is no ICON grid, or not a whole one: %s",
                         weft_last_error());
    *point_dim = c->width > 1 && v->length[0] == (size_t)c->width;
    if (v->dims != (c->width > 1 ? 2 : 1) ||
        (c->width > 1 && v->length[!*point_dim] != (size_t)c->width))
        return WEFT_FAIL(WEFT_ERR_FORMAT,
                         "%s should have %d %s for each %s, and no other dimension", c->name,
                         c->width, c->width > 1 ? "values" : "value", weft_point_names[c->rows]);
    return WEFT_OK;
}

static const char *fault_of(const column *c, double value) {
    switch (c->content) {
    case LATITUDE:
        return fabs(value) <= M_PI / 2 + 1e-6
                   ? NULL
                   : "a latitude in radians; degrees need a `units` attribute";
    case LONGITUDE:
    case PLACE:
        return fabs(value) < 1e30 ? NULL : "a coordinate";
    case LENGTH:
        return value > 0 && isfinite(value) ? NULL : "a length";
    case SIGN:
        return fabs(value) == 1 ? NULL : "1 or -1";
    default:
        return NULL;
    }
}

static weft_status store(const reader *r, const column *c, int64_t row, int slot, double value) {
    const weft_spread *set = &r->mesh->sets[c->rows];
    char *to = (char *)set->records + (size_t)row * set->record_bytes + c->offset;
    int64_t point = set->first + row + 1, most = r->totals[c->names];
    if (fault_of(c, value))
        return WEFT_FAIL(WEFT_ERR_FORMAT, "%s is %.17g for %s %" PRId64 ", which is not %s",
                         c->name, value, weft_point_names[c->rows], point, fault_of(c, value));
    if (c->content < INDEX)
        ((double *)to)[slot] = value;
    else if (value >= 1 && value <= (double)most && value == floor(value))
        ((int64_t *)to)[slot] = (int64_t)value - 1;
    else if (c->content == INDEX_OR_NONE && !(value > 0))
        ((int64_t *)to)[slot] = WEFT_MISSING;
    else
        return WEFT_FAIL(WEFT_ERR_FORMAT,
                         "%s is %.17g for %s %" PRId64 ", but the %s are numbered 1 to %" PRId64,
                         c->name, value, weft_point_names[c->rows], point, weft_set_names[c->names],
                         most);
    return WEFT_OK;
}

static weft_status read_column(reader *r, const column *c) {
    const weft_spread *set = &r->mesh->sets[c->rows];
    weft_variable v;
    int dim;
    if (c->optional && !weft_netcdf_has(&r->file, c->name)) {
        r->mesh->lacks |= UINT32_C(1) << c->optional;
        for (int64_t i = 0; i < set->count * c->width; i++)
            WEFT_TRY(store(r, c, i / c->width, (int)(i % c->width), 0));
        return WEFT_OK;
    }
    WEFT_TRY(find_column(r, c, &v, &dim));
    if (v.length[dim] != (size_t)set->total)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "%s has %zu %s, but %s has %" PRId64, c->name,
                         v.length[dim], weft_set_names[c->rows], columns[c->rows].name, set->total);
    size_t first[2] = {0}, count[2] = {(size_t)c->width, (size_t)c->width};
    first[dim] = (size_t)set->first;
    count[dim] = (size_t)set->count;
    WEFT_TRY(weft_netcdf_read(&r->file, &v, first, count, r->values));
    double unit =
        c->content <= LATITUDE && weft_netcdf_is_in_degrees(&r->file, &v) ? M_PI / 180 : 1;
    for (int64_t row = 0; row < set->count; row++)
        for (int slot = 0; slot < c->width; slot++)
            WEFT_TRY(
                store(r, c, row, slot,
                      unit * r->values[dim ? slot * set->count + row : row * c->width + slot]));
    return WEFT_OK;
}

static weft_status read_columns(reader *r) {
    weft_geometry geometry = r->mesh->surface.geometry;
    const weft_spread *sets = r->mesh->sets;
    WEFT_TRY(
        WEFT_NEW(r->values, 6 * weft_max(sets[0].count, weft_max(sets[1].count, sets[2].count))));
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        WEFT_TRY(read_column(r, &columns[i]));
    for (int set = 0; set < WEFT_POINT_SETS; set++)
        for (int axis = 0; axis < 2; axis++)
            WEFT_TRY(read_column(
                r,
                &(column){weft_coordinate_name(geometry, set, axis), set, 1, axis * sizeof(double),
                          geometry == WEFT_TORUS ? PLACE
                          : axis                 ? LATITUDE
                                                 : LONGITUDE,
                          .optional = set == WEFT_CELLS ? WEFT_CELL_COORDINATES : 0}));
    return WEFT_OK;
}

static weft_status read_measure(const reader *r, const char *name, double otherwise,
                                double *value) {
    *value = otherwise;
    WEFT_TRY(weft_netcdf_number(&r->file, NULL, name, value));
    if (isnan(*value))
        return WEFT_FAIL(WEFT_ERR_FORMAT, "the global attribute %s is missing", name);
    return *value > 0 && isfinite(*value)
               ? WEFT_OK
               : WEFT_FAIL(WEFT_ERR_FORMAT, "the global attribute %s is %g", name, *value);
}

static weft_status read_surface(const reader *r, weft_surface *s) {
    double geometry = WEFT_SPHERE, root = NAN, level = NAN;
    weft_read_grid_uuid(&r->file, NULL, s->uuid);
    WEFT_TRY(weft_netcdf_number(&r->file, NULL, "grid_geometry", &geometry));
    if (geometry != WEFT_SPHERE && geometry != WEFT_TORUS)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "grid_geometry is %g, not 1 (sphere) or 2 (torus)",
                         geometry);
    s->geometry = (weft_geometry)geometry;
    if (s->geometry == WEFT_TORUS) {
        WEFT_TRY(read_measure(r, "domain_length", NAN, &s->length));
        WEFT_TRY(read_measure(r, "domain_height", NAN, &s->height));
        double area = s->length * s->height / (double)r->totals[WEFT_VERTICES];
        return read_measure(r, "mean_dual_edge_length", sqrt(area / sqrt(6.75)), &s->spacing);
    }
    WEFT_TRY(read_measure(r, "sphere_radius", WEFT_EARTH_RADIUS, &s->radius));
    WEFT_TRY(weft_netcdf_number(&r->file, NULL, "grid_root", &root));
    WEFT_TRY(weft_netcdf_number(&r->file, NULL, "grid_level", &level));
    double area = 4 * M_PI * s->radius * s->radius / (20 * root * root * pow(4, level));
    WEFT_TRY(weft_netcdf_number(&r->file, NULL, "mean_cell_area", &area));
    s->spacing = sqrt(area);
    return WEFT_OK;
}

static weft_status read_header(reader *r, const char *path) {
    WEFT_TRY(weft_netcdf_open(path, &r->file));
    for (int set = 0; set < WEFT_POINT_SETS; set++) {
        weft_variable v;
        int dim;
        WEFT_TRY(find_column(r, &columns[set], &v, &dim));
        if (v.length[dim] == 0 || v.length[dim] > INT64_MAX / 8)
            return WEFT_FAIL(WEFT_ERR_FORMAT, "%s has %zu %s", v.name, v.length[dim],
                             weft_set_names[set]);
        r->totals[set] = (int64_t)v.length[dim];
    }
    return read_surface(r, &r->mesh->surface);
}

/* For a file that has lost its attributes. Unlike a mean, a maximum is the same on any ranks. */
static weft_status guess_spacing(const weft_context *ctx, weft_mesh *mesh) {
    const weft_edge_record *edges = mesh->sets[WEFT_EDGES].records;
    double longest = 0;
    for (int64_t e = 0; e < mesh->sets[WEFT_EDGES].count; e++)
        longest = fmax(longest, edges[e].length);
    WEFT_TRY(weft_reduce_reals(ctx, &longest, 1, WEFT_MAX));
    mesh->surface.spacing = longest * sqrt(sqrt(3) / 4);
    return WEFT_OK;
}

weft_status weft_mesh_read(const weft_context *ctx, const char *path, weft_mesh *mesh) {
    reader r = {.mesh = mesh};
    weft_status status = weft_agree(ctx, read_header(&r, path));
    for (int set = 0; status == WEFT_OK && set < WEFT_POINT_SETS; set++)
        status = weft_require_same(ctx, r.totals[set], "the size of the grid");
    if (status == WEFT_OK)
        status = weft_mesh_allocate(ctx, r.totals, 0, mesh);
    if (status == WEFT_OK)
        status = read_columns(&r);
    free(r.values);
    WEFT_TRY(weft_agree(ctx, weft_netcdf_close(&r.file, status)));
    double spacing = mesh->surface.spacing;
    return spacing > 0 && isfinite(spacing) ? WEFT_OK : guess_spacing(ctx, mesh);
}
