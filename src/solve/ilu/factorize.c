/* ILU(0) of a subdomain, computed on the host in double precision.
 *
 * The diagonal always belongs to the pattern, so elimination can fill in its zeros. Of a symmetric
 * matrix this is IC(0) without square roots. CG needs its pivots positive, and gets that by
 * Manteuffel's shift: the diagonal is enlarged until they are. Any other matrix is equilibrated, so
 * that a pivot's size and the factors' stability can be judged, and shifted until they are stable.
 */
#include "solve/ilu/factorize.h"

#include "core/memory.h"
#include "core/random.h"
#include "sparse/csr/pattern.h"

#include <float.h>
#include <math.h>

#define FIRST_SHIFT 1e-3
/* A pivot below this share of its entry on the diagonal would blow the factors up. */
#define SMALLEST_PIVOT 1e-12
/* A shift costs accuracy, which only factors that are this unstable can spare. */
#define MAX_INSTABILITY 1e4

enum {
    MAX_SHIFTS = 60,
    SCALING_SWEEPS = 4,
    SEARCH_COST = 16 /* of bisection, in entries that could be walked */
};

typedef struct factoring {
    weft_factors f;
    double *given;  /* the values before elimination */
    uint32_t *next; /* a row's entries by column */
    double *row_scales, *column_scales, *vector;
} factoring;

/* The first entry of a row that is not left of the diagonal. */
static int64_t find_diagonal(const weft_host_csr *a, int64_t row, bool *is_stored) {
    int64_t at = a->row_start[row];
    while (at < a->row_start[row + 1] && a->columns[at] < row)
        at++;
    *is_stored = at < a->row_start[row + 1] && a->columns[at] == row;
    return at;
}

/* A complex entry a + bi is the block [a -b; b a], of which this adds row `part`. */
static void add_entry(factoring *w, uint32_t *at, int parts, int part, int64_t column,
                      const double *value) {
    for (int k = 0; k < parts; k++, (*at)++) {
        w->f.columns[*at] = (uint32_t)(parts * column + k);
        w->given[*at] = k == part ? value[0] : k > part ? -value[1] : value[1];
    }
}

/* A complex pivot that is mostly imaginary trades its two rows, so that the larger part leads. */
static void list_row(factoring *w, const weft_ilu_domain *d, int64_t row, bool may_trade) {
    static const double zero[2];
    const weft_host_csr *a = &d->a;
    bool is_stored;
    int64_t diagonal = find_diagonal(a, row, &is_stored);
    const double *pivot = is_stored ? a->values + diagonal * a->parts : zero;
    int trades = may_trade && a->parts == 2 && fabs(pivot[1]) > fabs(pivot[0]);
    for (int k = 0; k < a->parts; k++) {
        int64_t real_row = a->parts * row + k;
        uint32_t next = w->f.start[real_row];
        for (int64_t at = a->row_start[row]; at < diagonal; at++)
            add_entry(w, &next, a->parts, k ^ trades, a->columns[at], a->values + at * a->parts);
        w->f.diagonal[real_row] = next + (uint32_t)k;
        add_entry(w, &next, a->parts, k ^ trades, row, pivot);
        for (int64_t at = diagonal + is_stored; at < a->row_start[row + 1]; at++)
            add_entry(w, &next, a->parts, k ^ trades, a->columns[at], a->values + at * a->parts);
        w->f.start[real_row + 1] = next;
        w->f.sources[real_row] =
            (uint32_t)a->parts * d->sources.places[row] + (uint32_t)(k ^ trades);
        w->next[real_row] = WEFT_NO_ENTRY;
    }
}

static weft_status make_room(factoring *w, const weft_ilu_domain *d) {
    weft_factors *f = &w->f;
    int64_t parts = d->a.parts, total = (weft_host_entries(&d->a) + d->a.rows) * parts * parts;
    f->rows = d->a.rows * parts;
    if (total > UINT32_MAX || (d->sources.owned + d->a.rows) * parts > UINT32_MAX)
        return WEFT_FAIL(WEFT_ERR_LIMIT,
                         "ILU takes at most 2^32 entries on a rank: use more ranks");
    WEFT_TRY(WEFT_NEW_ZEROED(f->start, f->rows + 1));
    WEFT_TRY(WEFT_NEW(f->diagonal, f->rows));
    WEFT_TRY(WEFT_NEW(f->sources, f->rows));
    WEFT_TRY(WEFT_NEW(f->columns, total));
    WEFT_TRY(WEFT_NEW(f->values, total));
    WEFT_TRY(WEFT_NEW(w->given, total));
    WEFT_TRY(WEFT_NEW(w->next, f->rows));
    WEFT_TRY(WEFT_NEW(w->row_scales, f->rows));
    WEFT_TRY(WEFT_NEW(w->column_scales, f->rows));
    return WEFT_NEW(w->vector, f->rows);
}

static uint32_t find_column(const weft_factors *f, uint32_t first, uint32_t end, uint32_t column) {
    for (uint32_t count = end - first; count > 1; count -= count / 2)
        first += f->columns[first + count / 2] <= column ? count / 2 : 0;
    return f->columns[first] == column ? first : WEFT_NO_ENTRY;
}

/* Takes a multiple of an earlier row from the entries after `at`. It walks the shorter of the two,
 * since one full row would otherwise cost every other row its length. */
static void subtract_row(const factoring *w, uint32_t at, uint32_t end) {
    const weft_factors *f = &w->f;
    uint32_t first = f->diagonal[f->columns[at]] + 1, last = f->start[f->columns[at] + 1];
    double factor = f->values[at] /= f->values[first - 1];
    if (last - first <= SEARCH_COST * (int64_t)(end - at)) {
        for (uint32_t other = first; other < last; other++)
            if (w->next[f->columns[other]] != WEFT_NO_ENTRY)
                f->values[w->next[f->columns[other]]] -= factor * f->values[other];
        return;
    }
    for (uint32_t own = at + 1; own < end; own++) {
        uint32_t other = find_column(f, first, last, f->columns[own]);
        if (other != WEFT_NO_ENTRY)
            f->values[own] -= factor * f->values[other];
    }
}

/* Returns the row's pivot. */
static double *eliminate_row(const factoring *w, int64_t row, double added) {
    const weft_factors *f = &w->f;
    uint32_t end = f->start[row + 1];
    for (uint32_t at = f->start[row]; at < end; at++) {
        f->values[at] = w->given[at];
        w->next[f->columns[at]] = at;
    }
    f->values[f->diagonal[row]] += added;
    for (uint32_t at = f->start[row]; at < f->diagonal[row]; at++)
        subtract_row(w, at, end);
    for (uint32_t at = f->start[row]; at < end; at++)
        w->next[f->columns[at]] = WEFT_NO_ENTRY;
    return &f->values[f->diagonal[row]];
}

static bool factorize_definite(const factoring *w, double shift) {
    for (int64_t row = 0; row < w->f.rows; row++) {
        double diagonal = w->given[w->f.diagonal[row]];
        if (!(*eliminate_row(w, row, shift * diagonal) > sqrt(DBL_EPSILON) * fabs(diagonal)))
            return false;
    }
    return true;
}

/* A shift that only just succeeds leaves pivots near 0, so the next one is taken. */
static double find_definite_shift(const factoring *w) {
    if (factorize_definite(w, 0))
        return 0;
    double shift = FIRST_SHIFT;
    for (int tries = 0; tries < MAX_SHIFTS && !factorize_definite(w, shift); tries++)
        shift *= 2;
    return factorize_definite(w, 2 * shift) ? 2 * shift : NAN;
}

/* About 1 / sqrt(size). Powers of two change no digit of the factors. */
static double scale_for(double size) {
    return size > 0 ? ldexp(1, -ilogb(size) / 2) : 1;
}

/* One sweep of Ruiz's equilibration. */
static void equilibrate(const factoring *w) {
    const weft_factors *f = &w->f;
    double *columns = w->vector;
    memset(columns, 0, (size_t)f->rows * sizeof *columns);
    for (uint32_t at = 0; at < f->start[f->rows]; at++)
        if (fabs(w->given[at]) > columns[f->columns[at]])
            columns[f->columns[at]] = fabs(w->given[at]);
    for (int64_t j = 0; j < f->rows; j++)
        w->column_scales[j] *= columns[j] = scale_for(columns[j]);
    for (int64_t row = 0; row < f->rows; row++) {
        double size = 0;
        for (uint32_t at = f->start[row]; at < f->start[row + 1]; at++)
            size = fabs(w->given[at]) > size ? fabs(w->given[at]) : size;
        double scale = scale_for(size);
        w->row_scales[row] *= scale;
        for (uint32_t at = f->start[row]; at < f->start[row + 1]; at++)
            w->given[at] *= scale * columns[f->columns[at]];
    }
}

/* From the factors of R A C to those of A. */
static void unscale(const factoring *w) {
    const weft_factors *f = &w->f;
    for (int64_t row = 0; row < f->rows; row++)
        for (uint32_t at = f->start[row]; at < f->start[row + 1]; at++)
            f->values[at] *= (at < f->diagonal[row] ? w->row_scales[f->columns[at]]
                                                    : 1 / w->column_scales[f->columns[at]]) /
                             w->row_scales[row];
}

static double random_sign(int64_t row) {
    return weft_hash((uint64_t)row) & 1 ? 1 : -1;
}

static double row_times(const weft_factors *f, const double *values, uint32_t first, uint32_t end,
                        const double *x) {
    double sum = 0;
    for (uint32_t at = first; at < end; at++)
        sum += values[at] * x[f->columns[at]];
    return sum;
}

static double measure_instability(const factoring *w) {
    const weft_factors *f = &w->f;
    double *y = w->vector, squares = 0;
    for (int64_t i = 0; i < f->rows; i++)
        y[i] = random_sign(i) - row_times(f, f->values, f->start[i], f->diagonal[i], y);
    for (int64_t i = f->rows - 1; i >= 0; i--)
        y[i] = (y[i] - row_times(f, f->values, f->diagonal[i] + 1, f->start[i + 1], y)) /
               f->values[f->diagonal[i]];
    for (int64_t i = 0; i < f->rows; i++) {
        double left = random_sign(i) - row_times(f, w->given, f->start[i], f->start[i + 1], y);
        squares += left * left;
    }
    return isfinite(squares) ? sqrt(squares / (double)weft_max(1, f->rows)) : INFINITY;
}

/* A pivot that vanishes becomes 1, the size of its row. Returns whether one did. */
static bool factorize_scaled(const factoring *w, double shift) {
    bool has_vanished = false;
    for (int64_t row = 0; row < w->f.rows; row++) {
        double diagonal = w->given[w->f.diagonal[row]];
        double *pivot = eliminate_row(w, row, diagonal == 0 ? 0 : copysign(shift, diagonal));
        if (fabs(*pivot) > SMALLEST_PIVOT * fabs(diagonal))
            continue;
        *pivot = 1;
        has_vanished |= diagonal == 0;
    }
    return has_vanished;
}

static weft_factor_quality factorize_any(const factoring *w) {
    for (int64_t row = 0; row < w->f.rows; row++)
        w->row_scales[row] = w->column_scales[row] = 1;
    for (int sweep = 0; sweep < SCALING_SWEEPS; sweep++)
        equilibrate(w);
    bool has_vanished = factorize_scaled(w, 0);
    double instability = measure_instability(w);
    weft_factor_quality quality = {0, has_vanished ? INFINITY : instability};
    for (int tries = 0; tries < 7 && instability > MAX_INSTABILITY; tries++) {
        quality.shift = ldexp(FIRST_SHIFT, 2 * tries);
        factorize_scaled(w, quality.shift);
        instability = measure_instability(w);
    }
    unscale(w);
    return quality;
}

weft_status weft_factorize(const weft_ilu_domain *d, bool is_definite, weft_factors *factors,
                           weft_factor_quality *quality) {
    factoring w = {0};
    weft_status status = make_room(&w, d);
    if (status == WEFT_OK) {
        for (int64_t row = 0; row < d->a.rows; row++)
            list_row(&w, d, row, !is_definite);
        *quality = (weft_factor_quality){is_definite ? find_definite_shift(&w) : NAN, 0};
        if (isnan(quality->shift))
            *quality = factorize_any(&w);
    }
    void *arrays[] = {w.given, w.next, w.row_scales, w.column_scales, w.vector};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    *factors = w.f;
    return status;
}

void weft_factors_free(weft_factors *f) {
    void *arrays[] = {f->start, f->diagonal, f->columns, f->values, f->sources};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    *f = (weft_factors){0};
}
