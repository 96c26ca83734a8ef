/* Row lengths, scaling, symmetry, the diagonal, dense blocks and connected components. */
#include "inspect/structure.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

enum {
    MAX_BLOCK_SIZE = 8
};

static double complex value_at(const product *p, int64_t at) {
    int parts = product_parts(p);
    double pair[2] = {product_real(p, p->csr.values, parts * at),
                      parts == 2 ? product_real(p, p->csr.values, 2 * at + 1) : 0};
    return *(double complex *)pair;
}

/* The entry's position, or -1. */
static int64_t find(const product *p, int64_t row, int64_t column) {
    int64_t low = row_start(p, row), high = row_start(p, row + 1);
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (column_at(p, middle) == column)
            return middle;
        *(column_at(p, middle) < column ? &low : &high) = middle + (column_at(p, middle) < column);
    }
    return -1;
}

static void measure_scaling(const product *p, structure *s) {
    s->least_scale = INFINITY;
    for (int64_t row = 0; row < p->csr.rows; row++) {
        double largest = 0;
        for (int64_t at = row_start(p, row); at < row_start(p, row + 1); at++) {
            double magnitude = cabs(value_at(p, at));
            s->stored_zeros += magnitude == 0;
            s->not_finite += !isfinite(magnitude);
            largest = isfinite(magnitude) ? fmax(largest, magnitude) : largest;
        }
        s->least_scale = largest > 0 ? fmin(s->least_scale, largest) : s->least_scale;
        s->most_scale = fmax(s->most_scale, largest);
    }
    s->least_scale = fmin(s->least_scale, s->most_scale);
}

static bool measure_lengths(const product *p, structure *s) {
    int64_t rows = p->csr.rows;
    s->shortest_row = rows > 0 ? INT64_MAX : 0;
    for (int64_t row = 0; row < rows; row++) {
        int64_t length = row_start(p, row + 1) - row_start(p, row);
        s->shortest_row = length < s->shortest_row ? length : s->shortest_row;
        s->longest_row = length > s->longest_row ? length : s->longest_row;
    }
    int64_t *counts = calloc((size_t)s->longest_row + 1, sizeof *counts);
    if (!counts)
        return false;
    for (int64_t row = 0; row < rows; row++)
        counts[row_start(p, row + 1) - row_start(p, row)]++;
    for (int64_t shorter = counts[0]; 2 * shorter < rows;)
        shorter += counts[++s->median_row];
    s->empty_rows = counts[0];
    free(counts);
    return true;
}

static double square(double complex z) {
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

/* Values are divided by the largest, so that no square overflows. An entry without a mirror image
 * shows twice in A - A'. */
static void measure_symmetry(const product *p, structure *s) {
    double scale = s->most_scale > 0 ? s->most_scale : 1, norm = 0, conjugated = 0, plain = 0;
    int64_t off_diagonal = 0, mirrored = 0;
    for (int64_t row = 0; row < p->csr.rows; row++) {
        for (int64_t at = row_start(p, row); at < row_start(p, row + 1); at++) {
            int64_t column = column_at(p, at), mirror = find(p, column, row);
            double complex a = value_at(p, at) / scale;
            double complex b = mirror < 0 ? 0 : value_at(p, mirror) / scale;
            off_diagonal += column != row;
            mirrored += column != row && mirror >= 0;
            norm += square(a);
            conjugated += square(a - conj(b)) * (mirror < 0 ? 2 : 1);
            plain += square(a - b) * (mirror < 0 ? 2 : 1);
        }
    }
    s->pattern_symmetry = off_diagonal > 0 ? (double)mirrored / (double)off_diagonal : 1;
    s->asymmetry = norm == 0 ? 0 : sqrt(conjugated / norm);
    s->plain_asymmetry = norm == 0 ? 0 : sqrt(plain / norm);
}

/* A row that sums to zero counts as dominant, whichever way its sum was rounded. */
static void measure_diagonal(const product *p, structure *s) {
    double slack = product_is_single(p) ? 1e-6 : 1e-14;
    for (int64_t row = 0; row < p->csr.rows; row++) {
        int64_t place = find(p, row, row);
        double complex diagonal = place < 0 ? 0 : value_at(p, place);
        double rest = 0;
        for (int64_t at = row_start(p, row); at < row_start(p, row + 1); at++)
            rest += at == place ? 0 : cabs(value_at(p, at));
        s->positive += creal(diagonal) > 0;
        s->negative += creal(diagonal) < 0;
        s->zero += diagonal == 0;
        s->dominant_rows += diagonal != 0 && cabs(diagonal) * (1 + slack) >= rest;
    }
}

static bool has_dense_blocks(const product *p, int size) {
    if (p->csr.rows % size != 0)
        return false;
    for (int64_t row = 0; row < p->csr.rows; row++) {
        int64_t start = row_start(p, row), length = row_start(p, row + 1) - start;
        int64_t top = row - row % size, model = row_start(p, top);
        if (length % size != 0 || length != row_start(p, top + 1) - model)
            return false;
        for (int64_t i = 0; i < length; i++)
            if (column_at(p, start + i) !=
                column_at(p, model + i - i % size) / size * size + i % size)
                return false;
    }
    return true;
}

/* With path halving. A root holds minus the size of its tree. */
static int64_t root_of(int64_t *parents, int64_t row) {
    for (; parents[row] >= 0; row = parents[row])
        if (parents[parents[row]] >= 0)
            parents[row] = parents[parents[row]];
    return row;
}

static void unite(int64_t *parents, int64_t a, int64_t b) {
    a = root_of(parents, a), b = root_of(parents, b);
    if (a == b)
        return;
    int64_t larger = parents[a] < parents[b] ? a : b, smaller = a + b - larger;
    parents[larger] += parents[smaller];
    parents[smaller] = larger;
}

/* Of the graph of the nonzero entries, whatever their direction. */
static bool count_components(const product *p, structure *s) {
    int64_t rows = p->csr.rows, *parents = calloc((size_t)rows + 1, sizeof *parents);
    if (!parents)
        return false;
    for (int64_t row = 0; row < rows; row++)
        parents[row] = -1;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t at = row_start(p, row); at < row_start(p, row + 1); at++)
            if (value_at(p, at) != 0)
                unite(parents, row, column_at(p, at));
    for (int64_t row = 0; row < rows; row++) {
        s->components += parents[row] < 0;
        if (-parents[row] > s->largest_component)
            s->largest_component = -parents[row];
    }
    free(parents);
    return true;
}

bool structure_measure(const product *whole, structure *s) {
    *s = (structure){.entries = row_start(whole, whole->csr.rows)};
    measure_scaling(whole, s);
    if (whole->csr.rows != whole->csr.cols)
        return measure_lengths(whole, s);
    measure_symmetry(whole, s);
    measure_diagonal(whole, s);
    s->block_size = s->entries > 0 ? MAX_BLOCK_SIZE : 1;
    while (s->block_size > 1 && !has_dense_blocks(whole, s->block_size))
        s->block_size--;
    return measure_lengths(whole, s) && count_components(whole, s);
}
