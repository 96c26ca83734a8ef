/* Reading SciPy's .npz files: zip archives with a .npy for each array of a CSR, CSC, BSR, COO or
 * DIA matrix. A lone .npy is read as a dense matrix. */
#include "io/formats/formats.h"

#include "core/memory.h"
#include "io/formats/npy.h"

enum {
    BLOCK_INDICES = 4096
};

typedef struct reader {
    weft_stored *s;
    weft_source *source;
    const char *name; /* of the array that is open */
    weft_npy npy;
} reader;

static weft_status look_for(const reader *r, const char *name, bool *is_there) {
    weft_status status = weft_source_enter(r->source, name);
    *is_there = status == WEFT_OK;
    return status == WEFT_ERR_FORMAT && !r->source->damage[0] ? WEFT_OK : status;
}

static weft_status open_array(reader *r, const char *name, int dims) {
    r->name = name;
    WEFT_TRY(weft_source_enter(r->source, name));
    WEFT_TRY(weft_npy_read_header(r->source, &r->npy));
    if (r->npy.dims == dims)
        return WEFT_OK;
    return weft_source_fail(r->source, "%s has the shape %s, and should have %d dimension%s", name,
                            r->npy.shape, dims, dims == 1 ? "" : "s");
}

static weft_status open_indices(reader *r, const char *name, int64_t count) {
    WEFT_TRY(open_array(r, name, 1));
    if (r->npy.count == count)
        return WEFT_OK;
    return weft_source_fail(r->source, "%s has %" PRId64 " elements, but %" PRId64 " are needed",
                            name, r->npy.count, count);
}

/* Reads the next `count` after a gap. Each must be from `low` to `high`. */
static weft_status read_indices(reader *r, int64_t gap, int64_t count, int64_t low, int64_t high,
                                int64_t *to) {
    double block[BLOCK_INDICES];
    WEFT_TRY(weft_npy_read_range(r->source, &r->npy, gap, 0, WEFT_F64, block));
    for (int64_t i = 0; i < count; i++) {
        if (i % BLOCK_INDICES == 0)
            WEFT_TRY(weft_npy_read_range(r->source, &r->npy, 0, weft_min(BLOCK_INDICES, count - i),
                                         WEFT_F64, block));
        double index = block[i % BLOCK_INDICES];
        if (!(index >= (double)low && index <= (double)high) || index != (double)(int64_t)index)
            return weft_source_fail(r->source,
                                    "%s has %.16g, where a whole number from %" PRId64
                                    " to %" PRId64 " is needed",
                                    r->name, index, low, high);
        to[i] = (int64_t)index;
    }
    return WEFT_OK;
}

static weft_status reserve(const reader *r, int64_t groups, int64_t size) {
    r->s->listing->is_complex = weft_is_complex(r->npy.type);
    return weft_stored_reserve(r->s, groups, size, r->npy.element_bytes);
}

static weft_type value_type(const reader *r) {
    return r->s->listing->is_complex ? WEFT_C128 : WEFT_F64;
}

/* Shares the open array in the file's order, whatever its shape. */
static weft_status read_flat_values(reader *r) {
    weft_stored *s = r->s;
    WEFT_TRY(reserve(r, r->npy.count, 1));
    return weft_npy_read_range(r->source, &r->npy, s->first, s->count, value_type(r), s->values);
}

/* Gives each entry of the share the row, or block row, that the pointers say. SciPy allows unused
 * entries after the last. */
static weft_status read_pointers(reader *r, int64_t lines, int64_t size, int64_t *indices) {
    const weft_stored *s = r->s;
    int64_t ends[BLOCK_INDICES] = {0}, begin = 0;
    WEFT_TRY(open_indices(r, "indptr", lines + 1));
    WEFT_TRY(read_indices(r, 0, 1, 0, 0, &begin));
    for (int64_t line = 0; line < lines; line++) {
        if (line % BLOCK_INDICES == 0)
            WEFT_TRY(read_indices(r, 0, weft_min(BLOCK_INDICES, lines - line), 0, s->total / size,
                                  ends));
        int64_t end = ends[line % BLOCK_INDICES];
        if (end < begin)
            return weft_source_fail(r->source, "indptr falls at element %" PRId64, line + 1);
        weft_stored_fill(s, indices, begin * size, end * size, line);
        begin = end;
    }
    weft_stored_fill(s, indices, begin * size, s->total, -1);
    return WEFT_OK;
}

static weft_status read_share_of(reader *r, const char *name, int64_t size, int64_t extent,
                                 int64_t *indices) {
    const weft_stored *s = r->s;
    WEFT_TRY(open_indices(r, name, s->total / size));
    return read_indices(r, s->first / size, s->count / size, 0, extent - 1, indices);
}

static weft_status read_csr(reader *r) {
    const weft_stored *s = r->s;
    WEFT_TRY(open_array(r, "data", 1));
    WEFT_TRY(read_flat_values(r));
    WEFT_TRY(read_pointers(r, s->listing->rows, 1, s->rows));
    return read_share_of(r, "indices", 1, s->listing->cols, s->columns);
}

static weft_status read_csc(reader *r) {
    const weft_stored *s = r->s;
    WEFT_TRY(open_array(r, "data", 1));
    WEFT_TRY(read_flat_values(r));
    WEFT_TRY(read_pointers(r, s->listing->cols, 1, s->columns));
    WEFT_TRY(read_share_of(r, "indices", 1, s->listing->rows, s->rows));
    for (int64_t i = 0; i < s->count; i++)
        s->rows[i] = s->columns[i] < 0 ? -1 : s->rows[i];
    return WEFT_OK;
}

/* An array of one dimension has only `coords`, and SciPy may write those for two as well. */
static weft_status read_coords(reader *r, int dims) {
    const weft_stored *s = r->s;
    WEFT_TRY(open_array(r, "coords", 2));
    if (r->npy.extents[0] != dims || r->npy.extents[1] != s->total || r->npy.is_fortran)
        return weft_source_fail(r->source, "coords is %s, not %d rows of %" PRId64, r->npy.shape,
                                dims, s->total);
    weft_stored_fill(s, s->rows, 0, s->total, 0);
    if (dims == 2)
        WEFT_TRY(read_indices(r, s->first, s->count, 0, s->listing->rows - 1, s->rows));
    return read_indices(r, dims == 2 ? s->total - s->count : s->first, s->count, 0,
                        s->listing->cols - 1, s->columns);
}

static weft_status read_coo(reader *r, int dims) {
    const weft_stored *s = r->s;
    WEFT_TRY(open_array(r, "data", 1));
    WEFT_TRY(read_flat_values(r));
    bool has_rows;
    WEFT_TRY(look_for(r, "row", &has_rows));
    if (!has_rows)
        return read_coords(r, dims);
    WEFT_TRY(read_share_of(r, "row", 1, s->listing->rows, s->rows));
    return read_share_of(r, "col", 1, s->listing->cols, s->columns);
}

/* Blocks in Fortran's order were read with their first index fastest. */
static weft_status sort_block_values(const weft_stored *s, int64_t rows, int64_t cols) {
    int64_t parts = weft_stored_parts(s), blocks = s->count / (rows * cols);
    double *read;
    WEFT_TRY(WEFT_NEW(read, s->count * parts));
    memcpy(read, s->values, (size_t)(s->count * parts) * sizeof *read);
    for (int64_t i = 0; i < s->count; i++) {
        int64_t from = i / (rows * cols) + blocks * (i / cols % rows + rows * (i % cols));
        memcpy(s->values + i * parts, read + from * parts, (size_t)parts * sizeof *read);
    }
    free(read);
    return WEFT_OK;
}

static weft_status read_bsr(reader *r) {
    const weft_stored *s = r->s;
    WEFT_TRY(open_array(r, "data", 3));
    int64_t rows = r->npy.extents[1], cols = r->npy.extents[2], size;
    if (rows < 1 || cols < 1 || s->listing->rows % rows || s->listing->cols % cols ||
        __builtin_mul_overflow(rows, cols, &size))
        return weft_source_fail(r->source, "data is %s, and such blocks do not tile the matrix",
                                r->npy.shape);
    WEFT_TRY(reserve(r, r->npy.extents[0], size));
    WEFT_TRY(weft_npy_read_rows(r->source, &r->npy, s->first / size, s->count / size, value_type(r),
                                s->values));
    if (r->npy.is_fortran)
        WEFT_TRY(sort_block_values(s, rows, cols));
    WEFT_TRY(read_pointers(r, s->listing->rows / rows, size, s->rows));
    WEFT_TRY(read_share_of(r, "indices", size, s->listing->cols / cols, s->columns));
    for (int64_t i = s->count - 1; i >= 0; i--) { /* backwards, since it spreads them in place */
        s->rows[i] = s->rows[i] < 0 ? -1 : s->rows[i] * rows + i / cols % rows;
        s->columns[i] = s->columns[i / size] * cols + i % cols;
    }
    return WEFT_OK;
}

/* data[d, j] is in column j. Zeros are padding, as they are to SciPy. */
static void place_on_diagonals(const weft_stored *s, const weft_npy *data, const int64_t *offsets) {
    int64_t diagonals = data->extents[0], length = data->extents[1];
    int parts = weft_stored_parts(s);
    for (int64_t i = 0, at = s->first; i < s->count; i++, at++) {
        int64_t column = data->is_fortran ? at / diagonals : at % length;
        int64_t row = column - offsets[data->is_fortran ? at % diagonals : at / length];
        bool is_zero = s->values[parts * i] == 0 && s->values[parts * i + parts - 1] == 0;
        s->rows[i] = is_zero || row >= s->listing->rows || column >= s->listing->cols ? -1 : row;
        s->columns[i] = column;
    }
}

static weft_status read_dia(reader *r) {
    WEFT_TRY(open_array(r, "data", 2));
    WEFT_TRY(read_flat_values(r));
    const weft_npy data = r->npy;
    int64_t *offsets, diagonals = data.count > 0 ? data.extents[0] : 0;
    WEFT_TRY(open_indices(r, "offsets", data.extents[0]));
    WEFT_TRY(WEFT_NEW(offsets, diagonals));
    weft_status status = read_indices(r, 0, diagonals, -WEFT_MAX_EXTENT, WEFT_MAX_EXTENT, offsets);
    if (status == WEFT_OK)
        place_on_diagonals(r->s, &data, offsets);
    free(offsets);
    return status;
}

/* An array of one dimension is a row. */
static weft_status read_shape(reader *r, int *dims) {
    int64_t shape[2] = {1, 1};
    WEFT_TRY(open_array(r, "shape", 1));
    if (r->npy.count != 1 && r->npy.count != 2)
        return weft_source_fail(r->source, "the array has %" PRId64 " dimensions, not 1 or 2",
                                r->npy.count);
    *dims = (int)r->npy.count;
    WEFT_TRY(read_indices(r, 0, *dims, 0, WEFT_MAX_EXTENT, shape + 2 - *dims));
    *r->s->listing = (weft_listing){.rows = shape[0], .cols = shape[1]};
    return WEFT_OK;
}

static weft_status read_npz(weft_stored *s) {
    reader r = {s, .source = &s->text->source};
    char format[8];
    int dims = 2;
    bool has_format;
    WEFT_TRY(look_for(&r, "format", &has_format));
    if (!has_format)
        return weft_source_fail(r.source, "it has no format.npy, so SciPy's save_npz did not write "
                                          "it; name a dense array as FILE:NAME");
    WEFT_TRY(weft_npy_read_word(r.source, format, sizeof format));
    WEFT_TRY(read_shape(&r, &dims));
    return strcmp(format, "csr") == 0   ? read_csr(&r)
           : strcmp(format, "csc") == 0 ? read_csc(&r)
           : strcmp(format, "bsr") == 0 ? read_bsr(&r)
           : strcmp(format, "coo") == 0 ? read_coo(&r, dims)
           : strcmp(format, "dia") == 0
               ? read_dia(&r)
               : weft_source_fail(r.source, "the format '%s' is none of csr, csc, bsr, coo and dia",
                                  format);
}

static bool is_npz(const weft_source *source) {
    return source->is_sparse_npz;
}

const weft_file_format weft_npz_format = {is_npz, .read = read_npz};

static weft_status read_npy(weft_stored *s) {
    reader r = {s, .source = &s->text->source};
    WEFT_TRY(weft_npy_read_header(r.source, &r.npy));
    if (r.npy.dims != 1 && r.npy.dims != 2)
        return weft_source_fail(r.source, "the array is %s, not a matrix", r.npy.shape);
    *s->listing = (weft_listing){r.npy.extents[0], .cols = r.npy.dims == 2 ? r.npy.extents[1] : 1};
    WEFT_TRY(read_flat_values(&r));
    weft_stored_place_densely(s, r.npy.is_fortran);
    return WEFT_OK;
}

static bool is_npy(const weft_source *source) {
    return weft_source_starts_with(source, WEFT_NPY_MAGIC);
}

const weft_file_format weft_npy_format = {is_npy, .read = read_npy};
