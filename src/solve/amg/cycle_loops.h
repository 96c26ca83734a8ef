/* The loops of the multigrid cycle, for vectors of type `real`. cycle_f32.c and cycle_f64.c compile
 * them. A row's sum has the same order wherever the row lies. */
#include "device/parallel.h"
#include "solve/amg/quad_sums.h"
#include "solve/amg/storage.h"
#include "sparse/csr/block_csr.h"

#ifdef __CUDACC__
#define TILE_LANES WEFT_MAX_TEAM_LANES
#define UNROLLED _Pragma("unroll")
#define NOT_UNROLLED _Pragma("unroll 1")
#define UNROLLED_TWICE _Pragma("unroll 2")
#define FOR_ROWS(k, rows) UNROLLED for (int k = 0; k < LANE_ROWS && k < (rows); k++)
#define TILE_STEP WEFT_STEP
#else
#define TILE_LANES 1
#define UNROLLED
#define NOT_UNROLLED
#define UNROLLED_TWICE
#define FOR_ROWS(k, rows) for (int(k) = 0; (k) < (rows); (k)++)
/* Once inlined, GCC would jam two calls together, and no longer vectorise them. */
#define TILE_STEP static __attribute__((noinline))
#endif
#define LANE_ROWS (WEFT_AMG_TILE_ROWS / TILE_LANES)

WEFT_STEP bool skips(const int *skip) {
    return skip && *skip;
}

WEFT_STEP real team_sum(weft_team team, real value) {
    return sizeof value == 4 ? (real)weft_team_sum_float(team, (float)value)
                             : (real)weft_team_sum_double(team, value);
}

/* Of a scalar level's row sums or inverse diagonal. */
WEFT_STEP real narrow_at(const void *array, int64_t row) {
    if (sizeof(real) == sizeof(double))
        return ((const real *)array)[row];
    return weft_amg_link_of((uint32_t)((const uint16_t *)array)[row] << 16);
}

WEFT_STEP void store(const weft_amg_output *out, int64_t at, real value) {
    if (!out->is_f64 && !out->is_f32) {
        ((real *)out->data)[at] = value;
        return;
    }
    double scaled = out->factor * (out->scaling ? out->scaling[at] : 1) * value;
    weft_set_real(out->data, out->is_f64 ? WEFT_F64 : WEFT_F32, at, scaled);
}

/* A GPU's exact division takes as many instructions as the rest of a row. */
WEFT_STEP real divide(real a, real b) {
#ifdef __CUDACC__
    if (sizeof a == 4)
        return __fdividef((float)a, (float)b);
#endif
    return a / b;
}

/* Where the inverse is 0, so is y. */
WEFT_STEP real end_row(const weft_amg_sweep *s, real x, real y, real product, real inverse) {
    if (s->kind == WEFT_AMG_RESIDUAL)
        return divide(y, inverse + (real)(inverse == 0)) + s->gamma * product;
    return s->alpha * x + s->beta * y + s->gamma * product * inverse;
}

/* What turns a row's right-hand side into its y. */
WEFT_STEP real factor_at(const weft_amg_transfer *t, int64_t row) {
    real inverse = t->inverse ? narrow_at(t->inverse, row) : 1;
    return sizeof(real) == sizeof(double) && t->scaling ? (real)t->scaling[row] * inverse : inverse;
}

/* The rows that a lane has in its tile, from `first` on. */
WEFT_STEP int rows_in_tile(int64_t first, int64_t count) {
    return (int)weft_min(LANE_ROWS, (count - first + TILE_LANES - 1) / TILE_LANES);
}

/* The usual outputs have loops of their own, which a CPU can vectorise. */
WEFT_STEP void store_tile(const weft_amg_output *out, int64_t first, int rows, const real *values) {
    if (!out->is_f64 && !out->is_f32) {
        FOR_ROWS(k, rows) {
            ((real *)out->data)[first + k * TILE_LANES] = values[k];
        }
    } else if (out->is_f64 && !out->scaling) {
        FOR_ROWS(k, rows) {
            ((double *)out->data)[first + k * TILE_LANES] = out->factor * values[k];
        }
    } else {
        FOR_ROWS(k, rows) {
            store(out, first + k * TILE_LANES, values[k]);
        }
    }
}

TILE_STEP void add_diagonal(const uint16_t *links, const real *x, const real *others,
                            real *__restrict product) {
    UNROLLED for (int k = 0; k < LANE_ROWS; k++) {
        real link = weft_amg_link_of((uint32_t)links[k * TILE_LANES] << 16);
        product[k] += link * (x[k] - others[k * TILE_LANES]);
    }
}

/* A lane takes several rows, which gives a GPU loads in flight and a CPU a loop to vectorise. */
WEFT_LOOP(sweep_diagonals, weft_amg_sweep) {
    if (skips(a->skip))
        return;
    int64_t first = i * WEFT_AMG_TILE_ROWS + team.lane;
    const real *xs = (const real *)a->x + first, *ys = (const real *)a->y + first;
    real x[LANE_ROWS], product[LANE_ROWS];
    UNROLLED for (int k = 0; k < LANE_ROWS; k++) {
        x[k] = xs[k * TILE_LANES];
        product[k] = narrow_at(a->row_sums, first + k * TILE_LANES) * x[k];
    }
    UNROLLED_TWICE for (int d = 0; d < a->diagonals.count; d++) {
        add_diagonal(a->diagonals.links + a->diagonals.starts[d] + first, x,
                     xs + a->diagonals.offsets[d], product);
    }
    UNROLLED for (int k = 0; k < LANE_ROWS; k++) {
        x[k] = end_row(a, x[k], ys[k * TILE_LANES], product[k],
                       narrow_at(a->inverse, first + k * TILE_LANES));
    }
    store_tile(&a->out, first, rows_in_tile(first, a->rows.count), x);
}

WEFT_LOOP(sweep_links, weft_amg_sweep) {
    uint32_t at = a->rows.row_start[i] + team.lane, end = a->rows.row_start[i + 1];
    real x = ((const real *)a->x)[i], y = ((const real *)a->y)[i];
    real sum = narrow_at(a->row_sums, i), inverse = narrow_at(a->inverse, i);
    quad_sum products = {0};
    if (skips(a->skip))
        return;
    NOT_UNROLLED for (; at < end; at += team.lanes) {
        add_links(&a->rows, at, (const real *)a->x + i, x, &products);
    }
    real product = sum * x + team_sum(team, total_of(&products));
    if (team.lane == 0)
        store(&a->out, i, end_row(a, x, y, product, inverse));
}

WEFT_LOOP(restrict_weights, weft_amg_transfer) {
    uint32_t at = a->rows.row_start[i] + team.lane, end = a->rows.row_start[i + 1];
    real factor = factor_at(a, i);
    quad_sum units = {0};
    if (skips(a->skip))
        return;
    NOT_UNROLLED for (; at < end; at += team.lanes) {
        add_weights(&a->rows, at, a->rows.quads[at], (const real *)a->x, &units);
    }
    real sum = team_sum(team, total_of(&units)) * ((real)1 / WEFT_AMG_WEIGHT_UNITS);
    if (team.lane == 0)
        ((real *)a->out)[i] = sum * factor;
}

WEFT_LOOP(prolong_weights, weft_amg_transfer) {
    real kept = a->keep * ((const real *)a->kept)[i];
    quad_sum units = {0};
    add_weights(&a->rows, (uint32_t)i, weft_amg_quad_at(&a->rows, (uint32_t)i), (const real *)a->x,
                &units);
    if (!skips(a->skip))
        ((real *)a->out)[i] = kept + total_of(&units) * ((real)1 / WEFT_AMG_WEIGHT_UNITS);
}

WEFT_LOOP(enter, weft_amg_transfer) {
    int64_t first = i * WEFT_AMG_TILE_ROWS + team.lane;
    int rows = rows_in_tile(first, a->rows.count);
    real y[LANE_ROWS];
    if (skips(a->skip))
        return;
    FOR_ROWS(k, rows) {
        int64_t at = first + k * TILE_LANES;
        double x = a->is_x_f64 ? ((const double *)a->x)[at] : ((const float *)a->x)[at];
        y[k] = (real)(x * factor_at(a, at));
    }
    FOR_ROWS(k, rows) {
        ((real *)a->out)[first + k * TILE_LANES] = y[k];
    }
}

WEFT_LOOP(multiply_dense, weft_amg_transfer) {
    if (skips(a->skip))
        return;
    double sum = 0;
    for (int64_t j = team.lane; j < a->rows.count; j += team.lanes)
        sum += a->dense[i * a->rows.count + j] * ((const real *)a->x)[j];
    sum = weft_team_sum_double(team, sum);
    if (team.lane == 0)
        ((real *)a->out)[i] = (real)sum;
}

/* sums += block x. Its loops have constant bounds, so that the sums stay in registers. */
WEFT_STEP void add_block(int height, int width, const real *block, const real *x, real *sums) {
    UNROLLED for (int r = 0; r < WEFT_MAX_BLOCK_SIDE; r++) {
        real sum = 0;
        UNROLLED for (int c = 0; c < WEFT_MAX_BLOCK_SIDE; c++) {
            if (r < height && c < width)
                sum += block[r * width + c] * x[c];
        }
        sums[r] += sum;
    }
}

WEFT_STEP void add_blocks(const weft_amg_rows *m, int height, int width, int64_t row, const real *x,
                          weft_team team, real *sums) {
    uint32_t end = m->row_start[row + 1];
    for (uint32_t at = m->row_start[row] + team.lane; at < end; at += team.lanes)
        add_block(height, width, (const real *)m->blocks + (int64_t)at * height * width,
                  x + (int64_t)m->columns[at] * width, sums);
}

/* Every lane gets the sums of a block row. The sides of elasticity are constants. */
WEFT_STEP void multiply_blocks(const weft_amg_rows *m, int64_t row, const real *x, weft_team team,
                               real *sums) {
    if (m->height == 3 && m->width == 3)
        add_blocks(m, 3, 3, row, x, team, sums);
    else if (m->height == 6 && m->width == 6)
        add_blocks(m, 6, 6, row, x, team, sums);
    else if (m->height == 3 && m->width == 6)
        add_blocks(m, 3, 6, row, x, team, sums);
    else if (m->height == 6 && m->width == 3)
        add_blocks(m, 6, 3, row, x, team, sums);
    else
        add_blocks(m, m->height, m->width, row, x, team, sums);
    UNROLLED for (int r = 0; r < WEFT_MAX_BLOCK_SIDE; r++) {
        sums[r] = team_sum(team, sums[r]);
    }
}

WEFT_LOOP(sweep_blocks, weft_amg_sweep) {
    if (skips(a->skip))
        return;
    int size = a->rows.height;
    real product[WEFT_MAX_BLOCK_SIDE] = {0}, scaled[WEFT_MAX_BLOCK_SIDE] = {0};
    multiply_blocks(&a->rows, i, (const real *)a->x, team, product);
    if (a->kind == WEFT_AMG_SMOOTH)
        add_block(size, size, (const real *)a->inverse + i * size * size, product, scaled);
    UNROLLED for (int r = 0; r < WEFT_MAX_BLOCK_SIDE; r++) {
        int64_t at = i * size + r;
        if (team.lane > 0 || r >= size)
            continue;
        store(&a->out, at,
              a->kind == WEFT_AMG_SMOOTH
                  ? a->alpha * ((const real *)a->x)[at] + a->beta * ((const real *)a->y)[at] +
                        a->gamma * scaled[r]
                  : ((const real *)a->rhs)[at] + a->gamma * product[r]);
    }
}

/* Without row starts the matrix is block diagonal. */
WEFT_LOOP(transfer_blocks, weft_amg_transfer) {
    if (skips(a->skip))
        return;
    int size = a->rows.height;
    real sums[WEFT_MAX_BLOCK_SIDE] = {0};
    if (a->rows.row_start)
        multiply_blocks(&a->rows, i, (const real *)a->x, team, sums);
    else
        add_block(size, size, (const real *)a->rows.blocks + i * size * size,
                  (const real *)a->x + i * size, sums);
    UNROLLED for (int r = 0; r < WEFT_MAX_BLOCK_SIDE; r++) {
        int64_t at = i * size + r;
        if (team.lane == 0 && r < size)
            ((real *)a->out)[at] =
                a->kept ? sums[r] + a->keep * ((const real *)a->kept)[at] : sums[r];
    }
}

#ifndef __CUDACC__
const weft_amg_loops LOOPS = {&sweep_diagonals, &sweep_links,      &sweep_blocks,
                              &enter,           &restrict_weights, &prolong_weights,
                              &transfer_blocks, &multiply_dense};
#endif
