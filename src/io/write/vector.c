/* weft_vector_write and weft_vectors_write. */
#include "io/vector.h"

#include "core/sized.h"
#include "io/formats/npy.h"
#include "io/formats/petsc.h"
#include "io/write/funnel.h"
#include "weft/io.h"

#include <stdlib.h>

typedef struct writing {
    weft_funnel funnel;
    weft_dense all; /* this rank's rows */
    int64_t total_rows;
    int64_t column; /* the one that is being written, or -1 for whole rows */
} writing;

static int encode(const void *self, int64_t at, char *to) {
    const writing *w = self;
    const weft_dense *all = &w->all;
    int64_t row = w->column < 0 ? at / all->cols : at;
    int64_t column = w->column < 0 ? at % all->cols : w->column;
    return weft_encode_value(
        w->funnel.encoding, all->type, all->values,
        all->order == WEFT_ORDER_C ? row * all->cols + column : column * all->rows + row, to);
}

static weft_status write_by_rows(writing *w) {
    w->column = -1;
    return weft_funnel_write(&w->funnel, w->all.rows * w->all.cols, WEFT_VALUE_BYTES, encode, w);
}

static weft_status write_by_columns(writing *w) {
    for (w->column = 0; w->column < w->all.cols; w->column++)
        WEFT_TRY(weft_funnel_write(&w->funnel, w->all.rows, WEFT_VALUE_BYTES, encode, w));
    return WEFT_OK;
}

static weft_status write_market(writing *w) {
    char header[100];
    snprintf(header, sizeof header,
             "%%%%MatrixMarket matrix array %s general\n%" PRId64 " %" PRId64 "\n",
             weft_is_complex(w->all.type) ? "complex" : "real", w->total_rows, w->all.cols);
    WEFT_TRY(weft_funnel_put(&w->funnel, header, strlen(header)));
    return write_by_columns(w);
}

static weft_status write_npy(writing *w, int dims) {
    char header[WEFT_NPY_HEADER_BYTES];
    weft_npy_write_header(w->all.type, w->all.order, dims, (int64_t[]){w->total_rows, w->all.cols},
                          header);
    WEFT_TRY(weft_funnel_put(&w->funnel, header, sizeof header));
    return w->all.order == WEFT_ORDER_C ? write_by_rows(w) : write_by_columns(w);
}

/* Several vectors are a dense Mat. */
static weft_status write_petsc(writing *w) {
    bool is_one = w->all.cols == 1;
    const int64_t words[] = {is_one ? WEFT_PETSC_VEC : WEFT_PETSC_MAT, w->total_rows, w->all.cols,
                             WEFT_PETSC_DENSE};
    WEFT_TRY(weft_funnel_put_petsc_header(&w->funnel, words, is_one ? 2 : 4));
    return write_by_rows(w);
}

static weft_status write_file(writing *w, const char *path, int dims) {
    weft_funnel *f = &w->funnel;
    int64_t *starts = NULL;
    weft_status status =
        weft_vector_locate(f->ctx, path, w->all.type, w->all.rows, w->all.values, &starts);
    w->total_rows = status == WEFT_OK ? starts[f->ctx->ranks] : 0;
    free(starts);
    WEFT_TRY(status);
    WEFT_TRY(weft_choose_encoding(f->ctx, path, &f->encoding));
    if (f->encoding == WEFT_AS_NPZ || f->encoding == WEFT_AS_UNKNOWN)
        f->encoding = WEFT_AS_MARKET;
    f->work = (double)w->total_rows * (double)w->all.cols;
    WEFT_TRY(weft_funnel_open(f, path));
    return f->encoding == WEFT_AS_MARKET ? write_market(w)
           : f->encoding == WEFT_AS_NPY  ? write_npy(w, dims)
                                         : write_petsc(w);
}

static weft_status write_array(const weft_context *ctx, const char *path, weft_dense all,
                               int dims) {
    writing w = {{.ctx = ctx}, .all = all};
    return weft_funnel_close(&w.funnel, write_file(&w, path, dims));
}

weft_status weft_vector_write(weft_context *ctx, const char *path, weft_type type, int64_t count,
                              const void *values) {
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_VECTOR_WRITE, 0));
    weft_dense one = {sizeof one, count, 1, type, WEFT_ORDER_C, (void *)values};
    return write_array(ctx, path, one, 1);
}

static weft_status take_vectors(const weft_dense *vectors, weft_dense *all) {
    WEFT_REQUIRE(vectors);
    WEFT_TRY(weft_sized_read(all, vectors, "weft_dense"));
    if (all->cols < 1 || all->cols > INT32_MAX)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "cols is %" PRId64 ", and must be from 1 to %d",
                         all->cols, INT32_MAX);
    if (all->order != WEFT_ORDER_C && all->order != WEFT_ORDER_FORTRAN)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "order is %d, which is no weft_order", (int)all->order);
    return WEFT_OK;
}

weft_status weft_vectors_write(weft_context *ctx, const char *path, const weft_dense *vectors) {
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_VECTORS_WRITE, 0));
    weft_dense all = WEFT_DENSE_INIT;
    WEFT_TRY(weft_agree(ctx, take_vectors(vectors, &all)));
    WEFT_TRY(weft_require_same(ctx, all.cols, "the number of vectors"));
    WEFT_TRY(weft_require_same(ctx, all.order, "the vectors' order"));
    return write_array(ctx, path, all, 2);
}
