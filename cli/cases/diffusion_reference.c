/* The eight stages as ICON has them, each with its own pass over the fields. A point that lacks a
 * neighbour is skipped. */
#include "cases/diffusion_reference.h"

#include <float.h>
#include <stdlib.h>

enum {
    TABLES = WEFT_NUDGECOEFF_E + 1,
    NO_ROW = INT32_MAX
};

struct plain_diffusion {
    diffusion_state *s;
    int threads;
    weft_table tables[TABLES];
    int32_t *rows[WEFT_POINT_SETS];
    bool is_limited;
    double *u, *v, *z, *raw_k, *k, *of_cells; /* the temporary fields */
    double *smagorinsky, *damping;            /* for each level */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are declared. */
#define EACH_POINT(point, set)                                                                     \
    _Pragma("omp parallel for num_threads(p->threads)") for (int64_t point = 0;                    \
                                                             point < p->s->info.points[set];       \
                                                             point++)
#define EACH_LEVEL(k, first) _Pragma("omp simd") for (int64_t k = (first); k < levels; k++)
/* NOLINTEND(bugprone-macro-parentheses) */

static const double *reals(const plain_diffusion *p, weft_table_name name, int64_t point) {
    return (const double *)p->tables[name].entries + point * p->tables[name].point_stride;
}

static const int32_t *neighbours(const plain_diffusion *p, weft_table_name name, int64_t point) {
    return (const int32_t *)p->tables[name].entries + point * p->tables[name].point_stride;
}

/* Whether the point lies in that row or further in, and has all its neighbours in the table. */
static bool is_from_row(const plain_diffusion *p, weft_points set, int64_t point, int row,
                        weft_table_name name) {
    for (int slot = 0; slot < p->tables[name].point_stride; slot++)
        if (neighbours(p, name, point)[slot] < 0)
            return false;
    return p->rows[set][point] >= row;
}

/* mu, the factor of the fourth order, and kappa, the offset of Smagorinsky's. */
static void find_factors(const diffusion_state *s, double *mu, double *kappa) {
    double ratio = s->namelist.hdiff_efdt_ratio, k4 = ratio > 0 ? 1 / (64 * ratio) : 0;
    *mu = s->initial_run ? ratio * k4 / 3 : fmin(1.0 / 128, s->namelist.ndyn_substeps * k4 / 3);
    *kappa = s->initial_run ? 0 : s->namelist.ndyn_substeps * k4 / 4;
}

/* The parabola is in Lagrange's form. */
static double smagorinsky_at(const weft_diffusion_namelist *n, double height) {
    const double *f = n->hdiff_smag_fac, *z = n->hdiff_smag_z;
    double factor = 0, x = fmin(height, z[3]);
    if (height <= z[1])
        return f[0] + (f[1] - f[0]) * fmax(0, height - z[0]) / (z[1] - z[0]);
    for (int i = 1; i <= 3; i++) {
        double one = z[i % 3 + 1], other = z[(i + 1) % 3 + 1];
        factor += f[i] * (x - one) * (x - other) / ((z[i] - one) * (z[i] - other));
    }
    return factor;
}

static void find_profiles(const plain_diffusion *p) {
    const double *h = p->s->vct_a;
    int last = -1;
    for (int k = 0; k < p->s->levels; k++)
        last = h[k] >= p->s->namelist.damp_height ? k : last;
    for (int k = 0; k < p->s->levels; k++) {
        p->smagorinsky[k] = p->s->dtime * smagorinsky_at(&p->s->namelist, (h[k] + h[k + 1]) / 2);
        p->damping[k] =
            k >= 1 && k <= last ? pow((h[k] - h[last + 1]) / (h[1] - h[last + 1]), 4) / 12 : 0;
    }
}

/* Stages 1 and 4. */
static void interpolate(const plain_diffusion *p, const double *normal) {
    const int64_t levels = p->s->levels;
    EACH_POINT(vertex, WEFT_VERTICES) {
        double *u = p->u + vertex * levels, *v = p->v + vertex * levels;
        EACH_LEVEL(k, 0) u[k] = v[k] = 0;
        for (int slot = 0; slot < 6; slot++) {
            int64_t e = neighbours(p, WEFT_V2E, vertex)[slot];
            double east = reals(p, WEFT_RBF_COEFF_1, vertex)[slot],
                   north = reals(p, WEFT_RBF_COEFF_2, vertex)[slot];
            if (e < 0)
                continue;
            EACH_LEVEL(k, 0) {
                u[k] += east * normal[e * levels + k];
                v[k] += north * normal[e * levels + k];
            }
        }
    }
}

/* The wind at one vertex of a diamond, along an edge's normal or its tangent. */
typedef struct component {
    const double *u, *v;
    double east, north;
} component;

static void find_components(const plain_diffusion *p, int64_t e, weft_table_name table,
                            component *c) {
    for (int slot = 0; slot < 4; slot++) {
        int64_t at = (int64_t)neighbours(p, WEFT_E2C2V, e)[slot] * p->s->levels;
        c[slot] = (component){p->u + at, p->v + at, reals(p, table, e)[slot],
                              reals(p, table + 1, e)[slot]};
    }
}

static inline double at(component c, int64_t k) {
    return c.u[k] * c.east + c.v[k] * c.north;
}

static inline double laplacian(const component *n, int64_t k, double middle, double a, double b) {
    return 4 * ((at(n[2], k) + at(n[3], k) - 2 * middle) * a * a +
                (at(n[0], k) + at(n[1], k) - 2 * middle) * b * b);
}

/* Stage 2. raw_k is left without its factor for the level. */
static void find_strain(const plain_diffusion *p, double mu, double kappa) {
    const int64_t levels = p->s->levels;
    EACH_POINT(e, WEFT_EDGES) {
        component n[4], t[4];
        if (!is_from_row(p, WEFT_EDGES, e, 5, WEFT_E2C2V))
            continue;
        find_components(p, e, WEFT_PRIMAL_NORMAL_VERT_V1, n);
        find_components(p, e, WEFT_DUAL_NORMAL_VERT_V1, t);
        double a = *reals(p, WEFT_INV_VERT_VERT_LENGTH, e),
               b = *reals(p, WEFT_INV_PRIMAL_EDGE_LENGTH, e),
               sign = *reals(p, WEFT_EDGE_SYSTEM_ORIENTATION, e), limit = 0.125 - 4 * mu;
        EACH_LEVEL(k, 0) {
            double tension =
                a * (at(n[3], k) - at(n[2], k)) - sign * b * (at(t[1], k) - at(t[0], k));
            double shear = sign * b * (at(n[1], k) - at(n[0], k)) + a * (at(t[3], k) - at(t[2], k));
            double raw = sqrt(tension * tension + shear * shear),
                   value = p->smagorinsky[k] * raw - kappa;
            p->z[e * levels + k] = laplacian(n, k, p->s->arrays[VN][e * levels + k], a, b);
            p->raw_k[e * levels + k] = raw;
            p->k[e * levels + k] = value < 0 ? 0 : value > limit ? limit : value;
        }
    }
}

static inline double around(const double *weights, const int32_t *points, const double *field,
                            int64_t pitch, int64_t k) {
    return weights[0] * field[points[0] * pitch + k] + weights[1] * field[points[1] * pitch + k] +
           weights[2] * field[points[2] * pitch + k];
}

/* Stage 3. */
static void diagnose(const plain_diffusion *p) {
    const int64_t levels = p->s->levels;
    double *const *a = p->s->arrays;
    EACH_POINT(c, WEFT_CELLS) {
        const int32_t *edges = neighbours(p, WEFT_C2E, c);
        const double *d = reals(p, WEFT_GEOFAC_DIV, c), *b = reals(p, WEFT_E_BLN_C_S, c);
        if (!is_from_row(p, WEFT_CELLS, c, 5, WEFT_C2E))
            continue;
        EACH_LEVEL(k, 1) {
            double weight = a[WGTFAC_C][c * (levels + 1) + k];
            double strain = weight * around(b, edges, p->raw_k, levels, k) +
                            (1 - weight) * around(b, edges, p->raw_k, levels, k - 1);
            a[DIV_IC][c * (levels + 1) + k] = weight * around(d, edges, a[VN], levels, k) +
                                              (1 - weight) * around(d, edges, a[VN], levels, k - 1);
            a[HDEF_IC][c * (levels + 1) + k] = strain * strain;
        }
    }
}

static double nudging_of(const plain_diffusion *p, int64_t e) {
    const weft_diffusion_namelist *n = &p->s->namelist;
    double most = 5 * n->nudge_max_coeff, row = p->rows[WEFT_EDGES][e];
    double nudging = p->tables[WEFT_NUDGECOEFF_E].entries ? *reals(p, WEFT_NUDGECOEFF_E, e)
                     : row > 2 * n->nudge_zone_width + 7
                         ? 0
                         : most * exp((10 - row) / 2 / n->nudge_efold_width);
    return p->is_limited ? 0.04 * nudging / (most + DBL_EPSILON) : 0;
}

/* Stage 5. */
static void diffuse_vn(const plain_diffusion *p, double mu) {
    const int64_t levels = p->s->levels;
    double beta =
        p->is_limited ? sqrt(p->s->namelist.ndyn_substeps) / p->s->namelist.denom_diffu_v : 0;
    EACH_POINT(e, WEFT_EDGES) {
        component n[4];
        if (!is_from_row(p, WEFT_EDGES, e, 5, WEFT_E2C2V))
            continue;
        double *vn = p->s->arrays[VN] + e * levels, *z = p->z + e * levels,
               *smagorinsky = p->k + e * levels;
        double a = *reals(p, WEFT_INV_VERT_VERT_LENGTH, e),
               b = *reals(p, WEFT_INV_PRIMAL_EDGE_LENGTH, e), area = *reals(p, WEFT_AREA_EDGE, e),
               least = nudging_of(p, e);
        find_components(p, e, WEFT_PRIMAL_NORMAL_VERT_V1, n);
        if (p->rows[WEFT_EDGES][e] < 10) {
            EACH_LEVEL(k, 0) vn[k] += beta * area * z[k];
            continue;
        }
        EACH_LEVEL(k, 0)
        vn[k] += area * ((smagorinsky[k] > least ? smagorinsky[k] : least) * z[k] -
                         mu * area * laplacian(n, k, z[k], a, b));
    }
}

static inline double over_star(const double *weights, const int32_t *cells, int64_t c,
                               const double *field, int64_t pitch, int64_t k) {
    return weights[0] * field[c * pitch + k] + around(weights + 1, cells, field, pitch, k);
}

/* Stage 6. */
static void diffuse_w(const plain_diffusion *p) {
    const weft_diffusion_namelist *n = &p->s->namelist;
    const int64_t levels = p->s->levels, half = levels + 1;
    double *const *a = p->s->arrays;
    double mu = n->hdiff_w_efdt_ratio > 0
                    ? fmin(1.0 / 48, n->ndyn_substeps / (36 * n->hdiff_w_efdt_ratio))
                    : 0;
    EACH_POINT(c, WEFT_CELLS) {
        const int32_t *cells = neighbours(p, WEFT_C2E2C, c);
        if (!is_from_row(p, WEFT_CELLS, c, 1, WEFT_C2E2C))
            continue;
        const double *weights = reals(p, WEFT_GEOFAC_N2S, c);
        EACH_LEVEL(k, 0) p->of_cells[c * levels + k] = over_star(weights, cells, c, a[W], half, k);
        for (int axis = 0; n->itype_sher == 2 && p->rows[WEFT_CELLS][c] >= 5 && axis < 2; axis++) {
            weights = reals(p, WEFT_GEOFAC_GRG_X + axis, c);
            EACH_LEVEL(k, 1)
            a[DWDX + axis][c * half + k] = over_star(weights, cells, c, a[W], half, k);
        }
    }
    EACH_POINT(c, WEFT_CELLS) {
        const int32_t *cells = neighbours(p, WEFT_C2E2C, c);
        const double *weights = reals(p, WEFT_GEOFAC_N2S, c), area = *reals(p, WEFT_CELL_AREA, c);
        if (!is_from_row(p, WEFT_CELLS, c, 6, WEFT_C2E2C))
            continue;
        EACH_LEVEL(k, 0)
        a[W][c * half + k] +=
            p->damping[k] * area * p->of_cells[c * levels + k] -
            mu * area * area * over_star(weights, cells, c, p->of_cells, levels, k);
    }
}

static double excess(const plain_diffusion *p, state_array which, int64_t c, int64_t k) {
    const double *field = p->s->arrays[which];
    return field[c * p->s->levels + k] -
           around((double[]){1, 1, 1}, neighbours(p, WEFT_C2E2C, c), field, p->s->levels, k) / 3;
}

/* Stage 7. */
static void raise_k_in_cold_pools(const plain_diffusion *p) {
    const int64_t levels = p->s->levels;
    EACH_POINT(e, WEFT_EDGES) {
        for (int i = 0; i < 4 && is_from_row(p, WEFT_EDGES, e, 9, WEFT_E2C); i++) {
            int64_t c = neighbours(p, WEFT_E2C, e)[i % 2], k = levels - 2 + i / 2;
            if (!is_from_row(p, WEFT_CELLS, c, 1, WEFT_C2E2C))
                continue;
            double reference = excess(p, THETA_REF_MC, c, k),
                   cold = excess(p, THETA_V, c, k) - reference;
            bool is_pool = cold < -7.5 || (cold < -5 && reference < 0);
            p->k[e * levels + k] =
                fmax(p->k[e * levels + k], is_pool ? 5e-4 * (-5 - cold) : DBL_EPSILON);
        }
    }
}

static void add_steep_terms(const plain_diffusion *p, int64_t c, double *tendency) {
    const int64_t levels = p->s->levels;
    double *const *a = p->s->arrays;
    const double *weights = reals(p, WEFT_GEOFAC_N2S, c);
    for (int64_t k = 0; k < levels; k++) {
        if (a[ZD_DIFFCOEF][c * levels + k] == 0)
            continue;
        double sum = weights[0] * a[THETA_V][c * levels + k];
        for (int slot = 0; slot < 3; slot++) {
            const double *theta = a[THETA_V] + neighbours(p, WEFT_C2E2C, c)[slot] * levels;
            int64_t entry = (3 * c + slot) * levels + k,
                    upper = k + (int64_t)a[ZD_VERTOFFSET][entry];
            double alpha = a[ZD_INTCOEF][entry];
            sum += weights[1 + slot] *
                   (alpha * theta[upper] + (1 - alpha) * theta[upper + (upper + 1 < levels)]);
        }
        tendency[k] += a[ZD_DIFFCOEF][c * levels + k] * sum;
    }
}

/* Stage 8. */
static void diffuse_temperature(const plain_diffusion *p) {
    const int64_t levels = p->s->levels;
    double *theta = p->s->arrays[THETA_V], *exner = p->s->arrays[EXNER];
    EACH_POINT(c, WEFT_CELLS) {
        double *tendency = p->of_cells + c * levels;
        EACH_LEVEL(k, 0) tendency[k] = 0;
        if (!p->s->info.is_owned[WEFT_CELLS][c] || !is_from_row(p, WEFT_CELLS, c, 5, WEFT_C2E2C))
            continue;
        for (int slot = 0; slot < 3; slot++) {
            int64_t e = neighbours(p, WEFT_C2E, c)[slot];
            const double *from = theta + neighbours(p, WEFT_E2C, e)[0] * levels,
                         *to = theta + neighbours(p, WEFT_E2C, e)[1] * levels;
            double weight =
                reals(p, WEFT_GEOFAC_DIV, c)[slot] * *reals(p, WEFT_INV_DUAL_EDGE_LENGTH, e);
            EACH_LEVEL(k, 0) tendency[k] += weight * p->k[e * levels + k] * (to[k] - from[k]);
        }
        if (p->s->namelist.l_zdiffu_t && p->s->arrays[ZD_DIFFCOEF])
            add_steep_terms(p, c, tendency);
    }
    EACH_POINT(c, WEFT_CELLS) {
        double area = p->rows[WEFT_CELLS][c] >= 5 ? *reals(p, WEFT_CELL_AREA, c) : 0;
        EACH_LEVEL(k, 0) {
            double before = theta[c * levels + k],
                   after = before + area * p->of_cells[c * levels + k];
            theta[c * levels + k] = after;
            exner[c * levels + k] *= 1 + 287.04 / 717.6 * (after / before - 1);
        }
    }
}

void plain_diffusion_apply(const plain_diffusion *p) {
    double mu, kappa;
    find_factors(p->s, &mu, &kappa);
    find_profiles(p);
    interpolate(p, p->s->arrays[VN]);
    find_strain(p, mu, kappa);
    if (state_has_divergence(p->s))
        diagnose(p);
    interpolate(p, p->z);
    diffuse_vn(p, mu);
    if (p->s->namelist.lhdiff_w)
        diffuse_w(p);
    if (!p->s->namelist.lhdiff_temp)
        return;
    raise_k_in_cold_pools(p);
    diffuse_temperature(p);
}

static bool find_rows(job *j, plain_diffusion *p, weft_points set) {
    int64_t count = p->s->info.points[set];
    int32_t *rows = p->rows[set] = malloc((size_t)(count + 1) * sizeof *rows);
    if (!job_require(j, rows != NULL, "out of memory") || !rows ||
        !job_check(j, weft_grid_get_boundary_rows(p->s->grid, set, rows)))
        return false;
    for (int64_t point = 0; point < count; point++)
        rows[point] = rows[point] > 0 ? rows[point] : NO_ROW;
    return true;
}

plain_diffusion *plain_diffusion_create(job *j, diffusion_state *s) {
    plain_diffusion *p = calloc(1, sizeof *p);
    const int64_t *points = s->info.points, levels = s->levels;
    double *room = calloc(
        (size_t)((2 * points[WEFT_VERTICES] + 3 * points[WEFT_EDGES] + points[WEFT_CELLS] + 2) *
                 levels),
        sizeof *room);
    if (!job_require(j, p && room, "no memory for the reference") || !p || !room) {
        free(p);
        free(room);
        return NULL;
    }
    *p = (plain_diffusion){s, j->info.threads, .is_limited = s->namelist.limited_area != 0,
                           .u = room};
    p->v = p->u + points[WEFT_VERTICES] * levels;
    p->z = p->v + points[WEFT_VERTICES] * levels;
    p->raw_k = p->z + points[WEFT_EDGES] * levels;
    p->k = p->raw_k + points[WEFT_EDGES] * levels;
    p->of_cells = p->k + points[WEFT_EDGES] * levels;
    p->smagorinsky = p->of_cells + points[WEFT_CELLS] * levels;
    p->damping = p->smagorinsky + levels;
    for (int name = 0; name < TABLES;
         name++) { /* a plan has already required those that it reads */
        p->tables[name] = (weft_table)WEFT_TABLE_INIT;
        weft_grid_get_table(s->grid, name, &p->tables[name]);
    }
    if (find_rows(j, p, WEFT_EDGES) && find_rows(j, p, WEFT_CELLS))
        return p;
    plain_diffusion_destroy(p);
    return NULL;
}

void plain_diffusion_destroy(plain_diffusion *p) {
    if (!p)
        return;
    free(p->u);
    free(p->rows[WEFT_EDGES]);
    free(p->rows[WEFT_CELLS]);
    free(p);
}
