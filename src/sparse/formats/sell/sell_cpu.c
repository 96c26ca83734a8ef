/* SELL SpMV on the CPU. It is compiled for each value type and instruction set. */
#include "sparse/formats/sell/sell.h"

#include "core/numbers.h"
#include "device/cpu/cpu.h"
#include "sparse/formats/epilogue_cpu.h"
#include "sparse/formats/multivector_cpu.h"

enum {
    BLOCK_SLICES = 8,   /* between two calls of the epilogue */
    CACHED_SLICES = 64, /* that several vectors take turns on */
    WINDOW_STEPS = 64
};

typedef struct product {
    const weft_sell *sell;
    const lane_value *values, *x;
    const weft_epilogue *epilogue;
} product;

/* Neighbouring rows of one shape read neighbouring elements of x, so nothing is gathered. */
static inline vec sum_uniform(const lane_value *values, const int32_t *shape, const lane_value *x,
                              int64_t row) {
    vec sum = vec_zero();
    for (int32_t step = 1; step <= shape[0]; step++, values += LANES) {
        prefetch_ahead(values);
        sum = vec_fma(vec_load(values), vec_load(x + (row + shape[step])), sum);
    }
    return sum;
}

static inline __attribute__((always_inline)) vec add_step(const lane_value **values, uint32_t step,
                                                          const lane_value *x, bool along_diagonals,
                                                          vec sum) {
    unsigned lanes = step & ((1 << LANES) - 1);
    vec elements =
        along_diagonals ? vec_load_where(lanes, x + (step >> LANES)) : vec_spread(x[step >> LANES]);
    sum = vec_fma_where(lanes, vec_load_dealt(lanes, *values), elements, sum);
    *values += __builtin_popcount(lanes);
    return sum;
}

/* Two sums, since a step takes less time than an addition does. */
static inline __attribute__((always_inline)) vec sum_merged(const lane_value *values,
                                                            const uint32_t *words, int steps,
                                                            const lane_value *x,
                                                            bool along_diagonals) {
    x += (int32_t)*words++;
    vec even = vec_zero(), odd = vec_zero();
    for (; steps >= 2; steps -= 2, words += 2) {
        prefetch_ahead(values);
        prefetch_ahead(along_diagonals ? (const void *)(values + LANES) : words);
        even = add_step(&values, words[0], x, along_diagonals, even);
        odd = add_step(&values, words[1], x, along_diagonals, odd);
    }
    return vec_add(steps ? add_step(&values, words[0], x, along_diagonals, even) : even, odd);
}

static inline vec sum_merged_in_order(const lane_value *values, const uint32_t *words, int steps,
                                      const lane_value *x, bool along_diagonals) {
    vec sum = vec_zero();
    for (int step = 1; step <= steps; step++) {
        prefetch_ahead(values);
        sum = add_step(&values, words[step], x + (int32_t)words[0], along_diagonals, sum);
    }
    return sum;
}

/* Where a ragged slice stands. */
typedef struct ragged {
    const lane_value *values;
    const char *codes;
    ivec lengths, pages;
    bool paged, in_order;
} ragged;

static inline void decode_columns(const ragged *r, int count, uint32_t *columns) {
    for (int at = 0; at < count; at += LANES)
        ivec_store(columns + at,
                   r->paged ? ivec_unpage(ivec_load_narrow((const uint16_t *)r->codes + at),
                                          r->pages, WEFT_CPU_PAGE_BITS)
                            : ivec_load((const uint32_t *)r->codes + at));
}

/* While every lane takes part, the entries lie as the lanes want them. */
static inline __attribute__((always_inline)) vec sum_full_steps(ragged *r, int steps,
                                                                const lane_value *x) {
    uint32_t decoded[WINDOW_STEPS * LANES];
    const uint32_t *columns = r->paged ? decoded : (const uint32_t *)r->codes;
    vec sum = vec_zero();
    if (r->paged)
        decode_columns(r, steps * LANES, decoded);
    for (; steps > 0;
         steps--, columns += LANES, r->values += LANES, r->codes += LANES * (r->paged ? 2 : 4)) {
        prefetch_ahead(r->values);
        prefetch_ahead(r->codes);
        sum = vec_fma(vec_load(r->values), VEC_GATHER(x, columns), sum);
    }
    return sum;
}

/* Multiplies the next `count` entries in stored order, where no lane idles. For sums in order it
 * only gathers their elements of x. */
static inline void multiply_entries(ragged *r, int count, const lane_value *x, lane_value *terms) {
    uint32_t columns[(WINDOW_STEPS + 1) * LANES];
    int64_t code_bytes = r->paged ? 2 : 4;
    decode_columns(r, count, columns);
    memset(columns + count, 0, LANES * sizeof *columns); /* what follows is no column */
    for (int at = 0; at < count; at += LANES) {
        prefetch_ahead(r->values + at);
        prefetch_ahead(r->codes + at * code_bytes);
        vec elements = VEC_GATHER(x, columns + at);
        vec_store(terms + at, r->in_order ? elements : vec_mul(vec_load(r->values + at), elements));
    }
    r->values += count;
    r->codes += count * code_bytes;
}

static inline __attribute__((always_inline)) vec sum_ragged(const lane_value *values,
                                                            const uint32_t *words, int steps,
                                                            const lane_value *x, bool paged,
                                                            bool in_order) {
    const uint16_t *halves = (const uint16_t *)words;
    ragged r = {values,
                (const char *)(words + LANES),
                paged ? ivec_load_narrow(halves) : ivec_load(words),
                ivec_load_narrow(halves + LANES),
                paged,
                in_order};
    int full = WINDOW_STEPS;
    for (int lane = 0; lane < LANES; lane++)
        full = (int)weft_min(full, paged ? halves[lane] : words[lane]);
    vec sum = sum_full_steps(&r, full, x);
    for (int first = full; first < steps; first += WINDOW_STEPS) {
        lane_value terms[(WINDOW_STEPS + 1) * LANES];
        int count = 0, end = (int)weft_min(steps, first + WINDOW_STEPS);
        for (int lane = 0; lane < LANES; lane++)
            count += (int)weft_max(0, weft_min(paged ? halves[lane] : words[lane], end) - first);
        const lane_value *factors = r.values, *next = terms;
        multiply_entries(&r, count, x, terms);
        for (int step = first; step < end; step++) {
            unsigned active = ivec_above(r.lengths, step);
            vec dealt = vec_load_dealt(active, next);
            sum = in_order ? vec_fma(vec_load_dealt(active, factors + (next - terms)), dealt, sum)
                           : vec_add(sum, dealt);
            next += __builtin_popcount(active);
        }
    }
    return sum;
}

static inline __attribute__((always_inline)) vec sum_slice(const product *p, int64_t slice) {
    const weft_sell *sell = p->sell;
    weft_slice header = sell->slices[slice];
    const lane_value *values = p->values + header.first_value;
    if (header.coding == WEFT_CODING_UNIFORM)
        return sum_uniform(values, sell->shapes + header.codes, p->x, slice * LANES);
    const uint32_t *words = sell->codes + header.codes;
    switch (header.coding) {
    case WEFT_CODING_DIAGONALS:
        return sum_merged(values, words, header.steps, p->x, true);
    case WEFT_CODING_COLUMNS:
        return sum_merged(values, words, header.steps, p->x, false);
    case WEFT_CODING_PAGED:
        return sum_ragged(values, words, header.steps, p->x, true, false);
    default:
        return sum_ragged(values, words, header.steps, p->x, false, false);
    }
}

/* Adding 0 gives a zero one sign, whether or not its lane has idled. */
static vec sum_slice_in_order(const product *p, int64_t slice) {
    const weft_sell *sell = p->sell;
    weft_slice header = sell->slices[slice];
    const lane_value *values = p->values + header.first_value;
    vec sum;
    if (header.coding == WEFT_CODING_UNIFORM)
        sum = sum_uniform(values, sell->shapes + header.codes, p->x, slice * LANES);
    else if (header.coding <= WEFT_CODING_COLUMNS)
        sum = sum_merged_in_order(values, sell->codes + header.codes, header.steps, p->x,
                                  header.coding == WEFT_CODING_DIAGONALS);
    else
        sum = sum_ragged(values, sell->codes + header.codes, header.steps, p->x,
                         header.coding == WEFT_CODING_PAGED, true);
    return vec_add(sum, vec_zero());
}

/* Returns their share of the dot product. */
static double multiply_slices(const product *p, int64_t first, int64_t end) {
    double dot = 0;
    for (; first < end; first += BLOCK_SLICES) {
        lane_value sums[BLOCK_SLICES * LANES];
        int rows = (int)(weft_min(weft_min(first + BLOCK_SLICES, end) * LANES, p->sell->rows) -
                         first * LANES);
        for (int row = 0; row < rows; row += LANES)
            vec_store(sums + row, p->sell->in_order ? sum_slice_in_order(p, first + row / LANES)
                                                    : sum_slice(p, first + row / LANES));
        dot += end_rows(p->epilogue, first * LANES, rows, sums);
    }
    return dot;
}

static void multiply_task(const void *argument, int64_t task) {
    const product *p = argument;
    double dot = multiply_slices(p, p->sell->task_start[task], p->sell->task_start[task + 1]);
    if (p->epilogue->dot_parts)
        p->epilogue->dot_parts[task] = dot;
}

weft_status WEFT_VARIANT(weft_sell)(const weft_stream *stream, const weft_sell *sell,
                                    const void *values, const void *x,
                                    const weft_epilogue *epilogue) {
    product p = {sell, values, x, epilogue};
    if (!epilogue_skips(epilogue))
        weft_cpu_run(stream, sell->tasks, multiply_task, &p);
    return WEFT_OK;
}

typedef struct products {
    const weft_sell *sell;
    const lane_value *values;
    const weft_spmm_pass *pass;
} products;

/* The first vector brings a few slices into the cache for the others. */
static void multiply_vectors_task(const void *argument, int64_t task) {
    const products *all = argument;
    int64_t end = all->sell->task_start[task + 1];
    for (int64_t first = all->sell->task_start[task]; first < end; first += CACHED_SLICES) {
        for (int vector = 0; vector < all->pass->count; vector++) {
            weft_epilogue epilogue = epilogue_of_vector(all->pass, vector);
            product p = {all->sell, all->values, x_of_vector(all->pass, vector), &epilogue};
            multiply_slices(&p, first, weft_min(end, first + CACHED_SLICES));
        }
    }
}

weft_status WEFT_VARIANT(weft_sell_by_vector)(const weft_stream *stream, const weft_sell *sell,
                                              const void *values, const weft_spmm_pass *pass) {
    weft_cpu_run(stream, sell->tasks, multiply_vectors_task, &(products){sell, values, pass});
    return WEFT_OK;
}
