/* weft_csr_write: Matrix Market, SciPy's .npz and PETSc's binary format. */
#include "weft/io.h"

#include "core/sized.h"
#include "io/formats/npy.h"
#include "io/formats/petsc.h"
#include "io/write/funnel.h"
#include "sparse/assemble/input.h"

#include <stdlib.h>

typedef struct writing {
    weft_funnel funnel;
    weft_csr csr;
    int64_t entries;                 /* of this rank */
    int64_t first_row, first_entry;  /* likewise */
    int64_t shape[2], total_entries; /* of the whole matrix */
    weft_type index_type;
} writing;

static int64_t start_of(const writing *w, int64_t row) {
    return weft_index_at(w->csr.row_start, w->csr.start_type, row) - w->csr.base;
}

static int64_t column_of(const writing *w, int64_t at) {
    return weft_index_at(w->csr.columns, w->csr.index_type, at) - w->csr.base;
}

static int64_t row_of(const writing *w, int64_t at) {
    int64_t found = 0;
    for (int64_t count = w->csr.rows; count > 1; count -= count / 2)
        found += start_of(w, found + count / 2) <= at ? count / 2 : 0;
    return found;
}

static int encode_index(const writing *w, int64_t index, char *to) {
    return weft_encode_index(w->funnel.encoding, w->index_type, index, to);
}

static int encode_value(const void *self, int64_t at, char *to) {
    const writing *w = self;
    return weft_encode_value(w->funnel.encoding, w->csr.value_type, w->csr.values, at, to);
}

static int encode_column(const void *self, int64_t at, char *to) {
    return encode_index(self, column_of(self, at), to);
}

static int encode_length(const void *self, int64_t row, char *to) {
    return encode_index(self, start_of(self, row + 1) - start_of(self, row), to);
}

static int encode_pointer(const void *self, int64_t row, char *to) {
    const writing *w = self;
    return encode_index(w, w->first_entry + start_of(w, row), to);
}

static int encode_line(const void *self, int64_t at, char *to) {
    const writing *w = self;
    int length = encode_index(w, w->first_row + row_of(w, at) + 1, to);
    length += encode_index(w, column_of(w, at) + 1, to + length);
    return length + encode_value(w, at, to + length);
}

static weft_status write_market(writing *w) {
    char header[160];
    snprintf(header, sizeof header,
             "%%%%MatrixMarket matrix coordinate %s general\n%" PRId64 " %" PRId64 " %" PRId64 "\n",
             weft_is_complex(w->csr.value_type) ? "complex" : "real", w->shape[0], w->shape[1],
             w->total_entries);
    w->funnel.work = (double)w->total_entries;
    WEFT_TRY(weft_funnel_put(&w->funnel, header, strlen(header)));
    return weft_funnel_write(&w->funnel, w->entries, 2 * WEFT_INDEX_BYTES + WEFT_VALUE_BYTES,
                             encode_line, w);
}

static weft_status write_petsc(writing *w) {
    const int64_t words[] = {WEFT_PETSC_MAT, w->shape[0], w->shape[1], w->total_entries};
    WEFT_TRY(weft_funnel_put_petsc_header(&w->funnel, words, 4));
    WEFT_TRY(weft_funnel_write(&w->funnel, w->csr.rows, 8, encode_length, w));
    WEFT_TRY(weft_funnel_write(&w->funnel, w->entries, 8, encode_column, w));
    return weft_funnel_write(&w->funnel, w->entries, 16, encode_value, w);
}

static weft_status begin_array(weft_funnel *f, const char *name, weft_type type, int64_t count) {
    char header[WEFT_NPY_HEADER_BYTES];
    weft_npy_write_header(type, WEFT_ORDER_C, 1, &count, header);
    WEFT_TRY(weft_funnel_add_member(
        f, name, WEFT_NPY_HEADER_BYTES + count * (int64_t)weft_type_bytes(type)));
    return weft_funnel_put(f, header, sizeof header);
}

static weft_status write_npz(writing *w) {
    weft_funnel *f = &w->funnel;
    char format[WEFT_NPY_HEADER_BYTES + 3] = {[WEFT_NPY_HEADER_BYTES] = 'c', 's', 'r'};
    bool is_last = f->ctx->rank == f->ctx->ranks - 1;
    weft_npy_write_word_header(3, format);
    WEFT_TRY(weft_funnel_add_member(f, "format.npy", sizeof format));
    WEFT_TRY(weft_funnel_put(f, format, sizeof format));
    WEFT_TRY(begin_array(f, "shape.npy", WEFT_I64, 2));
    WEFT_TRY(weft_funnel_put(f, w->shape, sizeof w->shape));
    WEFT_TRY(begin_array(f, "indptr.npy", w->index_type, w->shape[0] + 1));
    WEFT_TRY(weft_funnel_write(f, w->csr.rows + is_last, 8, encode_pointer, w));
    WEFT_TRY(begin_array(f, "indices.npy", w->index_type, w->total_entries));
    WEFT_TRY(weft_funnel_write(f, w->entries, 8, encode_column, w));
    WEFT_TRY(begin_array(f, "data.npy", w->csr.value_type, w->total_entries));
    return weft_funnel_write(f, w->entries, 16, encode_value, w);
}

static weft_status take_csr(writing *w, const char *path, const weft_csr *csr) {
    weft_input input = {0};
    WEFT_REQUIRE(path);
    WEFT_REQUIRE(csr);
    WEFT_TRY(weft_sized_read(&w->csr, csr, "weft_csr"));
    weft_status status = weft_input_from_csr(w->funnel.ctx, csr, &input);
    if (status == WEFT_OK && !input.sorted)
        status = WEFT_FAIL(WEFT_ERR_ARGUMENT,
                           "to be written, each row's columns must ascend, without repeats");
    w->entries = input.count;
    weft_input_free(&input);
    return status;
}

static weft_status locate(const weft_context *ctx, int64_t count, int64_t *first, int64_t *total) {
    int64_t *starts = NULL;
    weft_status status = weft_starts_from_counts(ctx, count, &starts);
    if (status == WEFT_OK) {
        *first = starts[ctx->rank];
        *total = starts[ctx->ranks];
    }
    free(starts);
    return status;
}

static weft_status measure(writing *w) {
    const weft_context *ctx = w->funnel.ctx;
    WEFT_TRY(weft_require_same(ctx, w->csr.cols, "cols"));
    WEFT_TRY(weft_require_same(ctx, w->csr.value_type, "value_type"));
    WEFT_TRY(locate(ctx, w->csr.rows, &w->first_row, &w->shape[0]));
    WEFT_TRY(locate(ctx, w->entries, &w->first_entry, &w->total_entries));
    w->shape[1] = w->csr.cols;
    w->index_type =
        weft_index_type_for(weft_max(w->total_entries, weft_max(w->shape[0], w->shape[1])));
    w->funnel.work = (double)(w->shape[0] + 1 + 2 * w->total_entries);
    return WEFT_OK;
}

static weft_status write_file(writing *w, const char *path, const weft_csr *csr) {
    weft_funnel *f = &w->funnel;
    WEFT_TRY(weft_agree(f->ctx, take_csr(w, path, csr)));
    WEFT_TRY(weft_choose_encoding(f->ctx, path, &f->encoding));
    if (f->encoding == WEFT_AS_NPY || f->encoding == WEFT_AS_UNKNOWN)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "%s: a matrix is written as .mtx, .npz, .petsc or .petsc64, with or "
                         "without .gz",
                         path);
    WEFT_TRY(measure(w));
    WEFT_TRY(weft_funnel_open(f, path));
    return f->encoding == WEFT_AS_MARKET ? write_market(w)
           : f->encoding == WEFT_AS_NPZ  ? write_npz(w)
                                         : write_petsc(w);
}

weft_status weft_csr_write(weft_context *ctx, const char *path, const weft_csr *csr) {
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_CSR_WRITE, 0));
    writing w = {{.ctx = ctx}, .csr = WEFT_CSR_INIT};
    return weft_funnel_close(&w.funnel, write_file(&w, path, csr));
}
