/* Matrices and the caller's callbacks as linear operators. */
#include "solve/linop.h"

#include "solve/kernels/vector.h"

static weft_vec real_shape(int64_t rows, weft_type type) {
    return weft_one_vec(NULL, weft_type_parts(type) * rows, weft_real_type(type));
}

static void record_spmv(const weft_recorder *r, weft_matrix *matrix, weft_vec x,
                        weft_epilogue epilogue) {
    epilogue.skip = &r->launcher->device->stop;
    weft_record_status(r, weft_matrix_record(r->graph, matrix, x.data, &epilogue));
}

static void record_matrix(const void *self, const weft_recorder *r, weft_vec x, weft_vec y) {
    record_spmv(r, (weft_matrix *)self, x, (weft_epilogue){y.data, .alpha = 1});
}

weft_linop weft_linop_of_matrix(weft_matrix *matrix) {
    return (weft_linop){matrix->ctx,
                        record_matrix,
                        matrix,
                        real_shape(matrix->info.local_rows, matrix->type),
                        weft_type_parts(matrix->type),
                        .matrix = matrix};
}

static void record_callback(const void *self, const weft_recorder *r, weft_vec x, weft_vec y) {
    const weft_linear_operator *op = self;
    weft_record_callback(r, "operator", (weft_callback){op->apply, op->user}, x, y);
}

weft_linop weft_linop_of_callback(weft_context *ctx, const weft_linear_operator *op) {
    return (weft_linop){ctx,
                        record_callback,
                        op,
                        real_shape(op->rows, op->type),
                        weft_type_parts(op->type),
                        .diagonal = op->diagonal};
}

void weft_record_product(const weft_recorder *r, const weft_linop *a, weft_vec x, weft_vec y) {
    a->record(a->self, r, x, y);
}

void weft_record_product_add(const weft_recorder *r, const weft_linop *a, double alpha, weft_vec x,
                             double beta, weft_vec y, weft_vec spare) {
    if (a->matrix) {
        record_spmv(r, a->matrix, x, (weft_epilogue){y.data, .alpha = alpha, .beta = beta});
        return;
    }
    weft_record_product(r, a, x, spare);
    weft_record_fused(r, "scaling", weft_axpby(alpha, spare, beta, y));
}

weft_prologue weft_record_product_and_dot(const weft_recorder *r, const weft_linop *a, weft_vec x,
                                          weft_vec y, weft_vec with, weft_fused update) {
    double *parts = r->launcher->dot_parts;
    if (!a->matrix || !parts) {
        weft_record_product(r, a, x, y);
        weft_record_sums(r, "dot product",
                         weft_with_update(weft_dots(update.set, y, with), update.update), 1);
        return (weft_prologue){0};
    }
    record_spmv(r, a->matrix, x,
                (weft_epilogue){y.data, .alpha = 1, .dot_parts = parts, .dot_with = with.data});
    int64_t count = weft_matrix_dot_parts(a->matrix);
    if (a->ctx->ranks == 1 && count <= WEFT_MAX_PARTS)
        return (weft_prologue){update.update, (int)count, parts};
    update.kernel = WEFT_KERNEL_SUM;
    update.shape = weft_one_vec(NULL, count, WEFT_F64);
    update.prologue.parts = parts;
    weft_record_sums(r, "dot product", update, 1);
    return (weft_prologue){0};
}
