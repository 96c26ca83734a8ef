/* Segmented-sum SpMV on the CPU. It is compiled for each value type and instruction set. */
#include "sparse/formats/segmented/segmented.h"

#include "core/numbers.h"
#include "device/cpu/cpu.h"
#include "sparse/formats/epilogue_cpu.h"

typedef struct product {
    const weft_segmented *segmented;
    const lane_value *values, *x;
    const weft_epilogue *epilogue;
} product;

enum {
    STEPS = WEFT_CHUNK_ENTRIES / LANES
};

/* Each lane takes 32 consecutive entries of a chunk, and its running sum starts afresh after each
 * end mark. Returns what the lanes have left open. No branch depends on the marks, since short
 * rows of random length would have it mispredicted all the time. */
static inline __attribute__((always_inline)) vec
scan_chunk(const lane_value *values, const void *columns, bool narrow, const lane_value *x,
           const uint32_t *marks, lane_value *running) {
    ivec ends = ivec_load(marks);
    vec sum = vec_zero();
#pragma GCC unroll 4
    for (int at = 0; at < WEFT_CHUNK_ENTRIES; at += LANES, ends = ivec_halve(ends)) {
        const uint16_t *halves = (const uint16_t *)columns + at;
        const uint32_t *words = (const uint32_t *)columns + at;
        prefetch_ahead(values + at);
        if (at % (2 * LANES) == 0)
            prefetch_ahead(narrow ? (const void *)halves : words);
        sum = vec_fma(vec_load(values + at), narrow ? VEC_GATHER(x, halves) : VEC_GATHER(x, words),
                      sum);
        vec_store(running + at, sum);
        sum = vec_clear_odd(ends, sum);
    }
    return sum;
}

/* Copies out the running sums at the marks. Each lane's first also gets what those before left. */
static inline lane_value *collect_sums(const uint32_t *marks, const lane_value *running,
                                       const lane_value *open, lane_value *carry,
                                       lane_value *sums) {
    lane_value *next = sums, spare = 0;
    for (int pair = 0; pair < LANES; pair += 2) {
        for (uint64_t ends = marks[pair] | (uint64_t)marks[pair + 1] << STEPS; ends;
             ends &= ends - 1) {
            unsigned entry = (unsigned)__builtin_ctzll(ends);
            *next++ = running[entry % STEPS * LANES + entry / STEPS + pair];
        }
    }
    for (int lane = 0; lane < LANES; lane++) {
        lane_value *first = marks[lane] ? sums : &spare;
        lane_value passed_on[2] = {*carry + open[lane], open[lane]};
        *first += *carry;
        *carry = passed_on[marks[lane] != 0];
        sums += __builtin_popcount(marks[lane]);
    }
    return next;
}

static inline __attribute__((always_inline)) void sum_run(const product *p, int64_t run,
                                                          bool narrow) {
    const weft_segmented *b = p->segmented;
    const weft_segmented_run *at = &b->runs[run];
    lane_value *sums = (lane_value *)b->sums + at->first_segment, carry = 0;
    for (int64_t chunk = at[0].first_chunk; chunk < at[1].first_chunk; chunk++) {
        int64_t first = chunk * WEFT_CHUNK_ENTRIES;
        const void *columns =
            narrow ? (const void *)(b->narrow_columns + first)
                   : b->wide_columns + (first - b->narrow_chunks * WEFT_CHUNK_ENTRIES);
        uint32_t marks[LANES];
        _Alignas(64) lane_value running[WEFT_CHUNK_ENTRIES], open[LANES];
        memcpy(marks, b->ends + first / 8, sizeof marks);
        vec_store(open, scan_chunk(p->values + first, columns, narrow, p->x + at->first_column,
                                   marks, running));
        sums = collect_sums(marks, running, open, &carry, sums);
    }
    ((lane_value *)b->carries)[run] = carry;
}

static void narrow_task(const void *argument, int64_t task) {
    sum_run(argument, task, true);
}

static void wide_task(const void *argument, int64_t task) {
    const product *p = argument;
    sum_run(p, p->segmented->narrow_runs + task, false);
}

static inline void add_segments(const weft_segmented *b, int64_t group, lane_value *rows) {
    vec totals[WEFT_GROUP_ROWS / LANES] = {vec_zero(), vec_zero(), vec_zero(), vec_zero()};
    for (int column_block = 0; column_block < b->column_blocks; column_block++) {
        weft_row_group at = b->groups[group * b->column_blocks + column_block];
        const lane_value *sums = (const lane_value *)b->sums + at.first;
#pragma GCC unroll 4
        for (int i = 0; i < WEFT_GROUP_ROWS / LANES; i++) {
            unsigned present = at.rows >> (i * LANES) & 0xff;
            totals[i] = vec_add(totals[i], vec_load_dealt(present, sums));
            sums += __builtin_popcount(present);
        }
    }
    for (int64_t i = 0; i < WEFT_GROUP_ROWS / LANES; i++)
        vec_store(rows + i * LANES, totals[i]);
}

static inline void add_carries(const weft_segmented *b, int64_t group, lane_value *rows) {
    for (weft_row_group spilled = b->spill_groups[group]; spilled.rows;
         spilled.rows &= spilled.rows - 1) {
        uint32_t at = spilled.first++;
        do {
            weft_spill spill = b->spills[at];
            for (uint32_t run = spill.first_run; run < spill.first_run + spill.runs; run++)
                rows[__builtin_ctz(spilled.rows)] += ((const lane_value *)b->carries)[run];
            at = spill.next;
        } while (at);
    }
}

static void ending_task(const void *argument, int64_t task) {
    const product *p = argument;
    const weft_segmented *b = p->segmented;
    int64_t end = weft_min(b->rows, (task + 1) * WEFT_CPU_ENDING_ROWS);
    double dot = 0;
    for (int64_t first = task * WEFT_CPU_ENDING_ROWS; first < end; first += WEFT_GROUP_ROWS) {
        lane_value rows[WEFT_GROUP_ROWS];
        add_segments(b, first / WEFT_GROUP_ROWS, rows);
        add_carries(b, first / WEFT_GROUP_ROWS, rows);
        dot += end_rows(p->epilogue, first, (int)weft_min(WEFT_GROUP_ROWS, end - first), rows);
    }
    if (p->epilogue->dot_parts)
        p->epilogue->dot_parts[task] = dot;
}

weft_status WEFT_VARIANT(weft_segmented)(const weft_stream *stream, const weft_segmented *segmented,
                                         const void *values, const void *x,
                                         const weft_epilogue *epilogue) {
    product p = {segmented, values, x, epilogue};
    if (epilogue_skips(epilogue))
        return WEFT_OK;
    /* Apart, because a wide run takes longer than a narrow one. */
    weft_cpu_run(stream, segmented->narrow_runs, narrow_task, &p);
    weft_cpu_run(stream, segmented->run_count - segmented->narrow_runs, wide_task, &p);
    weft_cpu_run(stream, segmented->tasks, ending_task, &p);
    return WEFT_OK;
}
