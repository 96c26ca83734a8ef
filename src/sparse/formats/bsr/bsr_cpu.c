/* BSR SpMV on the CPU. It is compiled for each precision and instruction set.
 *
 * A vector holds one stored row of a block. That is multiplied by a piece of x where the block is
 * read as it lies, and by one element of x where it is read transposed, so nothing is shuffled. */
#include "sparse/formats/bsr/bsr.h"

#include "device/cpu/cpu.h"
#include "sparse/formats/epilogue_cpu.h"
#include "sparse/formats/multivector_cpu.h"

#include <math.h>

/* So that each size gets a loop of its own, with its sums in registers. */
#define FOR_EACH_SIZE static inline __attribute__((always_inline))
#define EACH_BLOCK_LINE(i, size) _Pragma("GCC unroll 6") for (int64_t(i) = 0; (i) < (size); (i)++)

enum {
    PREFETCHED_BYTES = 3072,
    LINE_BYTES = 64
};

typedef struct product {
    const weft_bsr *bsr;
    const weft_bsr_link *links_end;
    const real *values, *x;
    const uint32_t *sources;
    const weft_epilogue *epilogue;
} product;

static real sum_entries(const product *p, int64_t row) {
    const weft_bsr *b = p->bsr;
    const uint32_t *range = b->starts + (row + b->shape.phase) / b->shape.size;
    real sum = 0;
    for (uint32_t at = range[0]; at < range[1]; at++) {
        int64_t first = weft_bsr_row_place(b, row, at);
        for (int j = 0; j < b->shape.size; j++)
            if (p->sources[first + j] != WEFT_NO_ENTRY)
                sum += p->values[first + j] * p->x[b->links[at].column + j];
    }
    return sum;
}

/* It follows the links, since the hardware foresees no mirror image. */
FOR_EACH_SIZE void prefetch_block(const product *p, int size, const weft_bsr_link *link) {
    size_t bytes = (size_t)size * size * sizeof(real);
    int64_t ahead = (int64_t)(PREFETCHED_BYTES / bytes);
    if (p->links_end - link <= ahead)
        return;
    const char *block = (const char *)p->values + link[ahead].code / 2 * bytes;
    for (size_t at = 0; at < bytes; at += LINE_BYTES)
        __builtin_prefetch(block + at);
    __builtin_prefetch(p->x + link[ahead].column);
}

/* Masked loads are slow on some processors, and the lanes past a block's row are never read. */
FOR_EACH_SIZE void sum_blocks(const product *p, int size, const weft_bsr_link *link,
                              const weft_bsr_link *end, real *sums) {
    unsigned mask = (1U << size) - 1;
    vec terms[WEFT_BSR_LARGEST], transposed = vec_zero();
    EACH_BLOCK_LINE(i, size) terms[i] = vec_zero();
    for (; link < end; link++) {
        prefetch_block(p, size, link);
        const real *values = p->values + (size_t)(link->code / 2) * size * size;
        const real *x = p->x + link->column;
        if (link->code % 2) {
            vec sum = vec_zero();
            EACH_BLOCK_LINE(j, size)
            sum = vec_fma(vec_load(values + j * size), vec_spread(x[j]), sum);
            transposed = vec_add(transposed, sum);
            continue;
        }
        vec piece = link->column + LANES <= p->bsr->cols ? vec_load(x) : vec_load_where(mask, x);
        EACH_BLOCK_LINE(i, size)
        terms[i] = vec_fma(vec_load(values + i * size), piece, terms[i]);
    }
    real partial[LANES], lanes[LANES];
    vec_store(partial, transposed);
    EACH_BLOCK_LINE(i, size) {
        vec_store(lanes, terms[i]);
        EACH_BLOCK_LINE(j, size) partial[i] += lanes[j];
        sums[i] = partial[i];
    }
}

/* A block row that reaches outside x gets NaN, so that it is summed over its true entries. */
FOR_EACH_SIZE void sum_block_rows(const product *p, int size, int64_t first, int64_t end,
                                  real *sums) {
    const weft_bsr *b = p->bsr;
    for (int64_t row = first; row < end; row++, sums += size) {
        const weft_bsr_link *link = b->links + b->starts[row],
                            *stop = b->links + b->starts[row + 1];
        prefetch_ahead(link);
        if (link < stop && (link->column < 0 || stop[-1].column + size > b->cols))
            EACH_BLOCK_LINE(i, size) sums[i] = NAN;
        else
            sum_blocks(p, size, link, stop, sums);
    }
}

static void sum_task(const product *p, int64_t first, int64_t end, real *sums) {
    switch (p->bsr->shape.size) {
    case 3:
        sum_block_rows(p, 3, first, end, sums);
        break;
    case 4:
        sum_block_rows(p, 4, first, end, sums);
        break;
    case 5:
        sum_block_rows(p, 5, first, end, sums);
        break;
    default:
        sum_block_rows(p, WEFT_BSR_LARGEST, first, end, sums);
    }
}

static void multiply_task(const void *argument, int64_t task) {
    const product *p = argument;
    const weft_bsr *b = p->bsr;
    real padded[WEFT_BSR_CPU_TASK_ROWS * WEFT_BSR_LARGEST] = {0};
    int64_t first = task * WEFT_BSR_CPU_TASK_ROWS;
    int64_t end = weft_min(b->block_rows, first + WEFT_BSR_CPU_TASK_ROWS);
    sum_task(p, first, end, padded);
    int64_t origin = first * b->shape.size - b->shape.phase, first_row = weft_max(0, origin);
    int rows = (int)(weft_min(b->rows, end * b->shape.size - b->shape.phase) - first_row);
    real *sums = padded + (first_row - origin);
    for (int i = 0; i < rows; i++)
        if (isnan(sums[i]))
            sums[i] = sum_entries(p, first_row + i);
    double dot = end_rows(p->epilogue, first_row, rows, sums);
    if (p->epilogue->dot_parts)
        p->epilogue->dot_parts[task] = dot;
}

weft_status WEFT_VARIANT(weft_bsr)(const weft_stream *stream, const weft_block *block,
                                   const void *x, const weft_epilogue *epilogue) {
    const weft_bsr *b = block->state;
    product p = {b, b->links + b->blocks, block->values, x, block->sources, epilogue};
    if (!epilogue_skips(epilogue))
        weft_cpu_run(stream, block->tasks, multiply_task, &p);
    return WEFT_OK;
}

typedef struct products {
    product common;
    const weft_spmm_pass *pass;
} products;

/* A task's blocks stay in the cache from one vector to the next. */
static void multiply_vectors_task(const void *argument, int64_t task) {
    const products *all = argument;
    for (int vector = 0; vector < all->pass->count; vector++) {
        weft_epilogue epilogue = epilogue_of_vector(all->pass, vector);
        product p = all->common;
        p.x = x_of_vector(all->pass, vector);
        p.epilogue = &epilogue;
        multiply_task(&p, task);
    }
}

weft_status WEFT_VARIANT(weft_bsr_by_vector)(const weft_stream *stream, const weft_block *block,
                                             const weft_spmm_pass *pass) {
    const weft_bsr *b = block->state;
    products all = {{b, b->links + b->blocks, block->values, .sources = block->sources}, pass};
    weft_cpu_run(stream, block->tasks, multiply_vectors_task, &all);
    return WEFT_OK;
}
