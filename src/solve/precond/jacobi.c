/* Jacobi and block Jacobi. A complex diagonal is made of 2 x 2 blocks. */
#define WEFT_KERNEL_SET weft_jacobi_kernels
#define WEFT_KERNEL_LIST(X) X(scale_by_diagonal, 0, 0) X(multiply_blocks, 0, 0)
#include "solve/kernels/kernel_set.h"

typedef struct vectors {
    real *y, *x, *inverse;
} vectors;

#ifdef WEFT_REAL_BITS

typedef struct coefficients {
    int64_t length, ld;
    int size, offset; /* of a block, and of this rank's first row within its block */
} coefficients;

READ_COEFFICIENTS {
    c->length = fused->shape.length;
    c->ld = fused->shape.ld;
    c->size = fused->shape.count;
    c->offset = kernel == KERNEL_multiply_blocks ? (int)(fused->first % c->size) : 0;
}

ELEMENT(scale_by_diagonal) {
    v->y[i] = v->inverse[i] * v->x[i];
}

/* Blocks lie as the rows of the whole matrix do, so a rank's first and last may be cut. */
ELEMENT(multiply_blocks) {
    int64_t first = i - ((uint32_t)i + (uint32_t)c->offset) % (uint32_t)c->size;
    real sum = 0;
    for (int k = 0; k < c->size; k++)
        if (first + k >= 0 && first + k < c->length)
            sum += v->inverse[k * c->ld + i] * v->x[first + k];
    v->y[i] = sum;
}

#include "solve/kernels/loops.h"
#else
#include "core/text.h"
#include "solve/precond/block_inverse.h"

typedef struct jacobi {
    weft_vec inverse; /* a vector for each column of the blocks */
    bool has_blocks;
} jacobi;

static int count_vectors(const weft_precond_input *in) {
    if (in->block_size > 0)
        return in->a->parts * in->block_size;
    return in->values->has_complex_diagonal ? 2 : 1;
}

static weft_status setup(void *self, const weft_precond_input *in) {
    jacobi *j = self;
    j->has_blocks = in->block_size > 0 || in->values->has_complex_diagonal;
    return weft_arena_vectors(in->arena, in->a->shape, count_vectors(in), &j->inverse);
}

static weft_status update(void *self, const weft_precond_input *in, int64_t *zero_row) {
    const jacobi *j = self;
    weft_status status = j->has_blocks ? weft_invert_blocks(in, j->inverse, zero_row)
                                       : weft_invert_diagonal(in, 1, j->inverse, zero_row);
    return weft_agree_on_pivots(in->a, status, zero_row);
}

static void record(const void *self, const weft_precond_input *in, const weft_recorder *r,
                   weft_vec x, weft_vec y) {
    const jacobi *j = self;
    weft_fused fused =
        KERNEL(scale_by_diagonal, j->inverse, .y = y.data, .x = x.data, .inverse = j->inverse.data);
    if (j->has_blocks)
        fused.kernel = KERNEL_multiply_blocks;
    fused.first = in->a->first;
    weft_record_fused(r, "Jacobi", fused);
}

static void *diagonal(const void *self) {
    const jacobi *j = self;
    return j->has_blocks ? NULL : j->inverse.data;
}

static void describe_blocks(const void *self, const weft_precond_input *in, char *text,
                            size_t size) {
    (void)self;
    weft_append(text, size, "Jacobi in blocks of %d", in->block_size);
}

const weft_precond_ops weft_jacobi_ops = {
    .name = "jacobi",
    .title = "Jacobi",
    .needs_diagonal = true,
    .bytes = sizeof(jacobi),
    .count_vectors = count_vectors,
    .setup = setup,
    .update = update,
    .record = record,
    .diagonal = diagonal,
};

const weft_precond_ops weft_block_jacobi_ops = {
    .name = "block-jacobi",
    .needs_diagonal = true,
    .needs_matrix = true,
    .depends_on_ranks = true,
    .has_blocks = true,
    .keeps_given_order = true,
    .bytes = sizeof(jacobi),
    .count_vectors = count_vectors,
    .setup = setup,
    .update = update,
    .record = record,
    .describe = describe_blocks,
};

#endif
