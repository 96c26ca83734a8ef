/* The product from balanced storage on the CPU. Compiled for each precision and instruction set. */
#include "sparse/balanced.h"

#include "core/numbers.h"
#include "device/cpu/cpu.h"
#include "sparse/epilogue_cpu.h"

typedef struct product {
    const weft_balanced *balanced;
    const real *values, *x;
    const weft_epilogue *epilogue;
} product;

/* Running sums of eight terms that start afresh after each end mark. No branch depends on the
 * marks, since short rows of random length would have it mispredicted all the time. */
static inline vec scan_segments(vec terms, unsigned ends) {
    unsigned joined = ~ends << 1; /* the lanes whose left neighbour is in the same segment */
#pragma GCC unroll 3
    for (int by = 1; by < LANES; by *= 2) {
        terms = vec_add(terms, vec_keep(joined, vec_shift_up(terms, by)));
        joined &= joined << by;
    }
    return terms;
}

static inline __attribute__((always_inline)) void sum_run(const product *p, int64_t run,
                                                          bool narrow) {
    const weft_balanced *b = p->balanced;
    const weft_run *at = &b->runs[run];
    int64_t first = (int64_t)at[0].first_chunk * WEFT_CHUNK_ENTRIES;
    int64_t count = (int64_t)at[1].first_chunk * WEFT_CHUNK_ENTRIES - first;
    const uint16_t *narrow_columns = b->narrow_columns + (narrow ? first : 0);
    const uint32_t *wide_columns =
        b->wide_columns + (narrow ? 0 : first - b->narrow_chunks * WEFT_CHUNK_ENTRIES);
    const real *x = p->x + at->first_column, *values = p->values + first;
    const uint8_t *marks = b->ends + first / LANES;
    real *sums = (real *)b->sums + at->first_segment;
    vec carry = vec_zero();
    for (int64_t i = 0; i < count; i += LANES) {
        prefetch_ahead(values + i);
        prefetch_ahead(narrow ? (const void *)(narrow_columns + i) : wide_columns + i);
        unsigned ends = *marks++;
        vec elements = narrow ? VEC_GATHER(x, narrow_columns + i) : VEC_GATHER(x, wide_columns + i);
        vec running = scan_segments(vec_mul(vec_load(values + i), elements), ends);
        running = vec_add(running, vec_keep(ends ^ (ends - 1), carry));
        vec_store_packed(sums, ends, running);
        sums += __builtin_popcount(ends);
        carry = vec_keep((ends >> (LANES - 1)) - 1, vec_spread_last(running));
    }
    real lanes[LANES];
    vec_store(lanes, carry);
    ((real *)b->carries)[run] = lanes[0];
}

static void narrow_task(const void *argument, int64_t task) {
    sum_run(argument, task, true);
}

static void wide_task(const void *argument, int64_t task) {
    const product *p = argument;
    sum_run(p, p->balanced->narrow_runs + task, false);
}

static inline void add_segments(const weft_balanced *b, int64_t group, real *rows) {
    vec totals[WEFT_GROUP_ROWS / LANES] = {vec_zero(), vec_zero(), vec_zero(), vec_zero()};
    for (int panel = 0; panel < b->panels; panel++) {
        weft_row_group at = b->groups[group * b->panels + panel];
        const real *sums = (const real *)b->sums + at.first;
#pragma GCC unroll 4
        for (int i = 0; i < WEFT_GROUP_ROWS / LANES; i++) {
            unsigned present = at.rows >> (i * LANES) & 0xff;
            totals[i] = vec_add(totals[i], vec_expand(present, vec_load(sums)));
            sums += __builtin_popcount(present);
        }
    }
    for (int64_t i = 0; i < WEFT_GROUP_ROWS / LANES; i++)
        vec_store(rows + i * LANES, totals[i]);
}

static inline void add_carries(const weft_balanced *b, int64_t group, real *rows) {
    for (weft_row_group spilled = b->spill_groups[group]; spilled.rows;
         spilled.rows &= spilled.rows - 1) {
        uint32_t at = spilled.first++;
        do {
            weft_spill spill = b->spills[at];
            for (uint32_t run = spill.first_run; run < spill.first_run + spill.runs; run++)
                rows[__builtin_ctz(spilled.rows)] += ((const real *)b->carries)[run];
            at = spill.next;
        } while (at);
    }
}

static void ending_task(const void *argument, int64_t task) {
    const product *p = argument;
    const weft_balanced *b = p->balanced;
    int64_t end = weft_min(b->rows, (task + 1) * WEFT_CPU_ENDING_ROWS);
    double dot = 0;
    for (int64_t first = task * WEFT_CPU_ENDING_ROWS; first < end; first += WEFT_GROUP_ROWS) {
        real rows[WEFT_GROUP_ROWS];
        add_segments(b, first / WEFT_GROUP_ROWS, rows);
        add_carries(b, first / WEFT_GROUP_ROWS, rows);
        dot += end_rows(p->epilogue, first, (int)weft_min(WEFT_GROUP_ROWS, end - first), rows);
    }
    if (p->epilogue->dot)
        p->epilogue->dot_parts[task] = dot;
}

weft_status WEFT_VARIANT(weft_balanced)(const weft_stream *stream, const weft_balanced *balanced,
                                        const void *values, const void *x,
                                        const weft_epilogue *epilogue) {
    product p = {balanced, values, x, epilogue};
    if (epilogue_skips(epilogue))
        return WEFT_OK;
    /* Apart, because a wide run takes longer than a narrow one. */
    weft_cpu_run(stream, balanced->narrow_runs, narrow_task, &p);
    weft_cpu_run(stream, balanced->run_count - balanced->narrow_runs, wide_task, &p);
    weft_cpu_run(stream, balanced->tasks, ending_task, &p);
    return WEFT_OK;
}
