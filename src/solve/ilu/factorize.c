/* ILU(0) of a rank's diagonal block, computed on the host in double precision.
 *
 * The diagonal always belongs to the pattern, so elimination can fill in its zeros. Of a symmetric
 * matrix this is IC(0) without square roots. CG needs its pivots positive, and gets that by
 * Manteuffel's shift: the diagonal is enlarged until they are. */
#include "solve/ilu/factorize.h"

#include "core/memory.h"
#include "core/sort.h"

#include <float.h>

#define FIRST_SHIFT 1e-3
/* A pivot below this share of its row would blow the factors up. */
#define SMALLEST_PIVOT 1e-12

enum {
    MAX_SHIFTS = 60,
    SEARCH_COST = 16 /* of bisection, in entries that could be walked */
};

typedef struct factoring {
    const weft_linop *a;
    weft_row_statistics rows; /* the diagonal and the sizes, on the host */
    bool is_definite;
    weft_factors f;
    weft_pair *entries; /* columns, and the bits of their values */
    uint32_t *next;     /* while listing, each row's next entry; then a row's entries by column */
    int64_t longest;
} factoring;

/* A complex pivot that is mostly imaginary trades its two rows, so that the larger part leads. */
static int64_t place_of_row(const factoring *w, int64_t row) {
    const weft_row_statistics *rows = &w->rows;
    bool trades = rows->imaginary && !w->is_definite &&
                  fabs(rows->imaginary[row / 2]) > fabs(rows->diagonal[row / 2]);
    return row ^ trades;
}

/* Its place on the diagonal, and the other half of a complex one, are there from the start. */
static bool is_listed_anyway(const factoring *w, int64_t row, int64_t column) {
    return row / w->a->parts == column / w->a->parts;
}

static void count_entry(void *argument, weft_stored_entry entry) {
    const factoring *w = argument;
    int64_t column = entry.column - w->a->first;
    if (column >= 0 && column < w->f.rows && !is_listed_anyway(w, entry.row, column))
        w->f.start[entry.row + 1]++;
}

static void list_entry(void *argument, weft_stored_entry entry) {
    const factoring *w = argument;
    int64_t row = place_of_row(w, entry.row), column = entry.column - w->a->first;
    if (column < 0 || column >= w->f.rows)
        return;
    uint32_t at = is_listed_anyway(w, row, column)
                      ? w->f.start[row] + (uint32_t)(column % w->a->parts)
                      : w->next[row]++;
    w->entries[at] = (weft_pair){(uint64_t)column, weft_bits_at(&entry.value, 8, 0)};
}

static weft_status make_room(factoring *w) {
    weft_factors *f = &w->f;
    int64_t total = 0;
    for (int64_t row = 0; row < f->rows; row++) {
        int64_t length = f->start[row + 1] + w->a->parts;
        w->longest = weft_max(w->longest, length);
        f->start[row + 1] = (uint32_t)(total += length);
    }
    if (total > UINT32_MAX)
        return WEFT_FAIL(WEFT_ERR_LIMIT,
                         "ILU takes at most 2^32 entries on a rank: use more ranks");
    WEFT_TRY(WEFT_NEW(w->entries, total + w->longest)); /* the rest is for sorting */
    WEFT_TRY(WEFT_NEW(w->next, f->rows));
    WEFT_TRY(WEFT_NEW(f->diagonal, f->rows));
    WEFT_TRY(WEFT_NEW(f->columns, total));
    WEFT_TRY(WEFT_NEW(f->values, total));
    return w->a->parts == 2 ? WEFT_NEW(f->sources, f->rows) : WEFT_OK;
}

static void sort_row(const factoring *w, int64_t row) {
    const weft_factors *f = &w->f;
    weft_sort_pairs(w->entries + f->start[row], w->entries + f->start[f->rows],
                    f->start[row + 1] - f->start[row]);
    for (uint32_t at = f->start[row]; at < f->start[row + 1]; at++) {
        f->columns[at] = (uint32_t)w->entries[at].key;
        if (f->columns[at] == row)
            f->diagonal[row] = at;
    }
    if (f->sources)
        f->sources[row] = (uint32_t)place_of_row(w, row);
}

static weft_status list_block(factoring *w) {
    weft_factors *f = &w->f;
    int parts = w->a->parts;
    WEFT_TRY(WEFT_NEW_ZEROED(f->start, f->rows + 1));
    WEFT_TRY(weft_matrix_for_each_entry(w->a->matrix, count_entry, w));
    WEFT_TRY(make_room(w));
    for (int64_t row = 0; row < f->rows; row++) {
        w->next[row] = f->start[row];
        for (int part = 0; part < parts; part++)
            w->entries[w->next[row]++] = (weft_pair){(uint64_t)(row - row % parts + part), 0};
    }
    WEFT_TRY(weft_matrix_for_each_entry(w->a->matrix, list_entry, w));
    for (int64_t row = 0; row < f->rows; row++) {
        sort_row(w, row);
        w->next[row] = WEFT_NO_ENTRY;
    }
    return WEFT_OK;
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
static double *eliminate_row(const factoring *w, int64_t row, double shift) {
    const weft_factors *f = &w->f;
    uint32_t end = f->start[row + 1];
    for (uint32_t at = f->start[row]; at < end; at++) {
        weft_set_bits(f->values, 8, at, w->entries[at].value);
        w->next[f->columns[at]] = at;
    }
    f->values[f->diagonal[row]] *= 1 + shift;
    for (uint32_t at = f->start[row]; at < f->diagonal[row]; at++)
        subtract_row(w, at, end);
    for (uint32_t at = f->start[row]; at < end; at++)
        w->next[f->columns[at]] = WEFT_NO_ENTRY;
    return &f->values[f->diagonal[row]];
}

static bool factorize_definite(const factoring *w, double shift) {
    for (int64_t row = 0; row < w->f.rows; row++)
        if (!(*eliminate_row(w, row, shift) >
              sqrt(DBL_EPSILON) * w->rows.diagonal[row / w->a->parts]))
            return false;
    return true;
}

/* A shift that only just succeeds leaves pivots near 0, so the next one is taken. */
static double find_shift(const factoring *w) {
    if (factorize_definite(w, 0))
        return 0;
    double shift = FIRST_SHIFT;
    for (int tries = 0; tries < MAX_SHIFTS && !factorize_definite(w, shift); tries++)
        shift *= 2;
    return factorize_definite(w, 2 * shift) ? 2 * shift : NAN;
}

/* Returns the first row whose zero on the diagonal stayed one. */
static int64_t factorize_any(const factoring *w) {
    int64_t zero_row = WEFT_NO_ROW;
    for (int64_t row = 0; row < w->f.rows; row++) {
        double diagonal = weft_diagonal_size(&w->rows, row / w->a->parts);
        double size = diagonal > 0 ? diagonal : w->rows.size[row / w->a->parts];
        double *pivot = eliminate_row(w, row, 0);
        if (fabs(*pivot) > (diagonal > 0 ? SMALLEST_PIVOT * size : 0))
            continue;
        *pivot = size > 0 ? size : 1;
        zero_row = diagonal == 0 ? weft_min(zero_row, row) : zero_row;
    }
    return zero_row;
}

static weft_status download_rows(const weft_row_statistics *rows, factoring *w) {
    const weft_stream *stream = &w->a->ctx->stream;
    int64_t count = w->f.rows / w->a->parts;
    WEFT_TRY(WEFT_DOWNLOAD(stream, w->rows.diagonal, rows->diagonal, count));
    if (rows->imaginary)
        WEFT_TRY(WEFT_DOWNLOAD(stream, w->rows.imaginary, rows->imaginary, count));
    return WEFT_DOWNLOAD(stream, w->rows.size, rows->size, count);
}

weft_status weft_factorize(const weft_precond_input *in, weft_factors *factors, double *shift,
                           int64_t *zero_row) {
    factoring w = {in->a, .is_definite = in->is_definite, .f = {.rows = in->a->shape.length}};
    weft_status status = download_rows(in->rows, &w);
    if (status == WEFT_OK)
        status = list_block(&w);
    *shift = status != WEFT_OK ? 0 : in->is_definite ? find_shift(&w) : NAN;
    if (isnan(*shift)) {
        int64_t row = factorize_any(&w);
        *zero_row = in->is_automatic ? WEFT_NO_ROW : row;
        *shift = 0;
    }
    void *arrays[] = {w.entries, w.next, w.rows.diagonal, w.rows.imaginary, w.rows.size};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    *factors = w.f;
    return status;
}

void weft_factors_free(weft_factors *f) {
    void *arrays[] = {f->start, f->diagonal, f->columns, f->values, f->sources};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
}
