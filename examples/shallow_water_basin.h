/* The problem of shallow_water.c, on the host: a periodic basin with a seamount, a current across
 * it and a hump of water. Nothing here is particular to Weft, but for the struct of a CSR matrix.
 */
#ifndef SHALLOW_WATER_BASIN_H
#define SHALLOW_WATER_BASIN_H

#include <weft/matrix.h>

#include <math.h>
#include <stdlib.h>

#define CFL 0.4 /* of the current; gravity waves may cross four cells in a step */

/* Its cells are dealt to a grid of ranks, and numbered rank by rank. */
typedef struct basin {
    int64_t sides[2];
    int ranks[2];
    int64_t first[2], own[2]; /* of this rank */
    double dx, tau;
} basin;

static inline int64_t first_cell(const basin *b, int dim, int64_t place) {
    return b->sides[dim] * place / b->ranks[dim];
}

static inline basin make_basin(int64_t rows, int64_t columns, const int ranks[2], int rank) {
    basin b = {{rows, columns}, {ranks[0], ranks[1]}, .dx = 1.0 / (double)columns};
    for (int dim = 1; dim >= 0; rank /= ranks[dim--]) {
        b.first[dim] = first_cell(&b, dim, rank % ranks[dim]);
        b.own[dim] = first_cell(&b, dim, rank % ranks[dim] + 1) - b.first[dim];
    }
    b.tau = 2 * b.dx;
    return b;
}

/* Here and below, i and j count from this rank's first cell. */
static inline int64_t number_of(const basin *b, int64_t i, int64_t j) {
    int64_t at[] = {i, j}, first[2], own[2];
    for (int dim = 0; dim < 2; dim++) {
        at[dim] = (b->first[dim] + at[dim] + b->sides[dim]) % b->sides[dim];
        int64_t place = ((at[dim] + 1) * b->ranks[dim] - 1) / b->sides[dim];
        first[dim] = first_cell(b, dim, place);
        own[dim] = first_cell(b, dim, place + 1) - first[dim];
    }
    return first[0] * b->sides[1] + own[0] * first[1] + (at[0] - first[0]) * own[1] + at[1] -
           first[1];
}

/* A periodic bell around a point of the unit square. */
static inline double bell(const basin *b, int64_t i, int64_t j, double y, double x, double radius) {
    double dy = sin(M_PI * (((double)(b->first[0] + i) + 0.5) * b->dx - y)),
           dx = sin(M_PI * (((double)(b->first[1] + j) + 0.5) * b->dx - x));
    return exp(-(dy * dy + dx * dx) / (M_PI * M_PI * radius * radius));
}

static inline double depth_at(const basin *b, int64_t i, int64_t j) {
    return 1 - 0.6 * bell(b, i, j, 0.55, 0.65, 0.15);
}

/* The arrays have ghosts, which are filled too. */
static inline void set_start(const basin *b, double *height, double *depth, double *velocity) {
    for (int64_t i = -1; i <= b->own[0]; i++) {
        for (int64_t j = -1; j <= b->own[1]; j++) {
            *height++ = 0.05 * bell(b, i, j, 0.4, 0.3, 0.06);
            *depth++ = depth_at(b, i, j);
            *velocity++ = 0;
            *velocity++ = 0.1;
        }
    }
}

/* This rank's rows of 1 - tau^2 div(depth grad), from the depth with its ghosts. Free its three
 * arrays, any of which is null if memory has run out. */
static inline weft_csr helmholtz_rows(const basin *b, const double *depth) {
    static const int steps[4][2] = {{-1, 0}, {0, -1}, {0, 1}, {1, 0}};
    int64_t rows = b->own[0] * b->own[1], width = b->own[1] + 2;
    int32_t *start = malloc((size_t)(rows + 1) * sizeof *start),
            *columns = malloc((size_t)rows * 5 * sizeof *columns);
    double *values = malloc((size_t)rows * 5 * sizeof *values), weight = pow(b->tau / b->dx, 2) / 2;
    for (int64_t row = 0; start && row <= rows; row++)
        start[row] = (int32_t)(5 * row);
    for (int64_t row = 0; columns && values && row < rows; row++) {
        int64_t i = row / b->own[1], j = row % b->own[1];
        const double *here = depth + (i + 1) * width + j + 1;
        columns[5 * row + 2] = (int32_t)number_of(b, i, j);
        values[5 * row + 2] = 1;
        for (int n = 0; n < 4; n++) {
            int64_t at = 5 * row + n + n / 2;
            columns[at] = (int32_t)number_of(b, i + steps[n][0], j + steps[n][1]);
            values[at] = -weight * (*here + here[steps[n][0] * width + steps[n][1]]);
            values[5 * row + 2] -= values[at];
        }
    }
    return (weft_csr){sizeof(weft_csr),
                      rows,
                      b->sides[0] * b->sides[1],
                      start,
                      columns,
                      values,
                      WEFT_I32,
                      WEFT_I32,
                      WEFT_F64,
                      0};
}

static inline void free_rows(weft_csr rows) {
    free((void *)rows.row_start);
    free((void *)rows.columns);
    free((void *)rows.values);
}

/* This rank's shares of the mass above the rest level, and of the energy. */
static inline void measure(const basin *b, const double *height, const double *depth,
                           const double *velocity, double totals[2]) {
    totals[0] = totals[1] = 0;
    for (int64_t n = 0; n < b->own[0] * b->own[1]; n++) {
        int64_t at = (n / b->own[1] + 1) * (b->own[1] + 2) + n % b->own[1] + 1;
        double h = height[at], u = velocity[2 * at], v = velocity[2 * at + 1];
        totals[0] += h * b->dx * b->dx;
        totals[1] += (h * h + (depth[at] + h) * (u * u + v * v)) / 2 * b->dx * b->dx;
    }
}

#endif
