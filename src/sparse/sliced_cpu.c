/* The product from sliced storage on the CPU. Compiled for each precision and instruction set. */
#include "sparse/sliced.h"

#include "core/numbers.h"
#include "device/cpu/cpu.h"
#include "sparse/epilogue_cpu.h"

enum {
    BLOCK_SLICES = 8 /* between two calls of the epilogue */
};

typedef struct product {
    const weft_sliced *sliced;
    const real *values, *x;
    const weft_epilogue *epilogue;
} product;

/* Neighbouring rows of one shape read neighbouring elements of x, so nothing is gathered. */
static inline vec sum_uniform(const real *values, const int32_t *shape, const real *x,
                              int64_t row) {
    vec sum = vec_zero();
    for (int32_t step = 1; step <= shape[0]; step++, values += LANES) {
        prefetch_ahead(values);
        sum = vec_fma(vec_load(values), vec_load(x + (row + shape[step])), sum);
    }
    return sum;
}

static inline __attribute__((always_inline)) vec
sum_ragged(const real *values, const uint32_t *words, int steps, const real *x, bool paged) {
    const uint16_t *narrow = (const uint16_t *)(words + LANES);
    const uint32_t *wide = words + LANES;
    ivec lengths = paged ? ivec_load_narrow((const uint16_t *)words) : ivec_load(words);
    ivec pages = ivec_load_narrow(narrow - LANES);
    vec sum = vec_zero();
    int64_t at = 0;
    for (int step = 0; step < steps; step++) {
        unsigned active = ivec_above(lengths, step);
        int count = __builtin_popcount(active);
        prefetch_ahead(values + at);
        prefetch_ahead(paged ? (const void *)(narrow + at) : wide + at);
        ivec columns = paged ? ivec_unpage(ivec_load_narrow(narrow + at), pages, WEFT_CPU_PAGE_BITS)
                             : ivec_load(wide + at);
        vec terms = vec_mul(vec_load(values + at), vec_gather_first(x, columns, count));
        sum = vec_add(sum, vec_expand(active, terms));
        at += count;
    }
    return sum;
}

static inline vec sum_slice(const product *p, int64_t slice) {
    const weft_sliced *sliced = p->sliced;
    weft_slice header = sliced->slices[slice];
    const real *values = p->values + header.first_entry;
    if (header.coding == WEFT_CODING_UNIFORM)
        return sum_uniform(values, sliced->shapes + header.codes, p->x, slice * LANES);
    if (header.coding == WEFT_CODING_PAGED)
        return sum_ragged(values, sliced->codes + header.codes, header.steps, p->x, true);
    return sum_ragged(values, sliced->codes + header.codes, header.steps, p->x, false);
}

static void multiply_task(const void *argument, int64_t task) {
    const product *p = argument;
    int64_t end = p->sliced->task_start[task + 1];
    double dot = 0;
    for (int64_t first = p->sliced->task_start[task]; first < end; first += BLOCK_SLICES) {
        real sums[BLOCK_SLICES * LANES];
        int64_t slices = weft_min(BLOCK_SLICES, end - first);
        for (int64_t i = 0; i < slices; i++)
            vec_store(sums + i * LANES, sum_slice(p, first + i));
        int64_t rows = weft_min(slices * LANES, p->sliced->rows - first * LANES);
        dot += end_rows(p->epilogue, first * LANES, (int)rows, sums);
    }
    if (p->epilogue->dot)
        p->epilogue->dot_parts[task] = dot;
}

weft_status WEFT_VARIANT(weft_sliced)(const weft_stream *stream, const weft_sliced *sliced,
                                      const void *values, const void *x,
                                      const weft_epilogue *epilogue) {
    product p = {sliced, values, x, epilogue};
    if (!epilogue_skips(epilogue))
        weft_cpu_run(stream, sliced->tasks, multiply_task, &p);
    return WEFT_OK;
}
