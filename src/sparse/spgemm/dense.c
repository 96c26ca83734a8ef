/* SpGEMM on a CPU, with a dense accumulator for each thread (Gustavson, 1978). Whether a term is
 * the first of its column cannot be predicted, so the loops have no branch on it. */
#include "core/memory.h"
#include "core/numbers.h"
#include "device/cpu/threads.h"
#include "sparse/spgemm/passes.h"

#include <stdatomic.h>

#define INLINED static inline __attribute__((always_inline))

enum {
    STEP = 4,               /* terms */
    AHEAD = 8,              /* entries of A */
    CHUNK_ENTRIES = 1 << 13 /* of A, that a thread takes at a time */
};

typedef struct operands {
    weft_block_csr a, b, c;
    uint32_t spare; /* the column before B's least */
    int64_t span;   /* from that to its greatest */
} operands;

/* By column, counted from the spare one. */
typedef struct accumulator {
    uint32_t *marks; /* 1 more than the last row that had the column */
    double *sums;
    uint32_t *places; /* of blocks, which are added up in C */
    uint32_t *listed; /* the row's columns, with room for one more */
} accumulator;

/* Takes a step along a row of B, whose columns are distinct, so all loads can come before all
 * stores. Terms past the row's end go to a spare column. Returns the new length of C's row. */
INLINED size_t take_step(const operands *p, uint32_t mark, size_t first, size_t end, double factor,
                         bool lists, bool adds, accumulator s, size_t length) {
    uint32_t columns[STEP], is_new[STEP];
    double sums[STEP];
    for (size_t k = 0; k < STEP; k++) {
        uint32_t is_inside = -(uint32_t)(first + k < end);
        columns[k] = ((uint32_t)p->b.columns[first + k] - p->spare) & is_inside;
        is_new[k] = s.marks[columns[k]] < mark;
        sums[k] = adds ? s.sums[columns[k]] + factor * p->b.values[first + k] : 0;
    }
    for (size_t k = 0; k < STEP; k++) {
        s.marks[columns[k]] = mark;
        if (adds)
            s.sums[columns[k]] = sums[k];
        if (lists)
            s.listed[length] = columns[k];
        length += is_new[k];
    }
    return length;
}

/* B's rows lie far apart, as those of a grid's planes do. */
INLINED void prefetch_row(const operands *p, size_t left, bool adds) {
    if (left + (size_t)2 * AHEAD >= (size_t)p->a.entries)
        return;
    uint32_t first = p->b.row_start[p->a.columns[left + AHEAD]];
    __builtin_prefetch(p->b.row_start + p->a.columns[left + (size_t)2 * AHEAD]);
    __builtin_prefetch(p->b.columns + first + STEP);
    if (adds)
        __builtin_prefetch(p->b.values + first + STEP);
}

/* Lists the row's columns in the order in which they first occur, and returns their number. */
INLINED uint32_t walk_row(const operands *p, uint32_t row, bool lists, bool adds, accumulator s) {
    size_t length = 0;
    s.marks[0] = row + 1;
    for (size_t left = p->a.row_start[row], last = p->a.row_start[row + 1]; left < last; left++) {
        const uint32_t *range = p->b.row_start + p->a.columns[left];
        double factor = adds ? p->a.values[left] : 0;
        size_t first = range[0], end = range[1];
        prefetch_row(p, left, adds);
        do
            length = take_step(p, row + 1, first, end, factor, lists, adds, s, length);
        while ((first += STEP) < end);
    }
    return (uint32_t)length;
}

static void add_scalars(const operands *p, uint32_t row, accumulator s) {
    size_t length = walk_row(p, row, true, true, s), out = p->c.row_start[row];
    for (size_t nth = 0; nth < length; nth++) {
        uint32_t column = s.listed[nth];
        p->c.columns[out + nth] = (int32_t)(column + p->spare);
        p->c.values[out + nth] = s.sums[column];
        s.sums[column] = 0;
    }
}

INLINED void add_products(const operands *p, weft_block_sides sides, uint32_t row, accumulator s) {
    for (int64_t left = p->a.row_start[row]; left < p->a.row_start[row + 1]; left++) {
        const uint32_t *range = p->b.row_start + p->a.columns[left];
        for (int64_t right = range[0]; right < range[1]; right++) {
            int64_t out = s.places[(uint32_t)p->b.columns[right] - p->spare];
            weft_add_block_product(sides, p->a.values + left * sides.height * sides.depth,
                                   p->b.values + right * sides.depth * sides.width, false,
                                   p->c.values + out * sides.height * sides.width);
        }
    }
}

/* The sides of elasticity are constants, so that the compiler unrolls their blocks. */
static void add_blocks(const operands *p, uint32_t row, accumulator s) {
    weft_block_sides sides = {p->a.height, p->a.width, p->b.width};
    size_t length = walk_row(p, row, true, false, s), out = p->c.row_start[row],
           area = (size_t)weft_block_area(&p->c);
    for (size_t nth = 0; nth < length; nth++) {
        p->c.columns[out + nth] = (int32_t)(s.listed[nth] + p->spare);
        s.places[s.listed[nth]] = (uint32_t)(out + nth);
    }
    memset(p->c.values + out * area, 0, length * area * sizeof *p->c.values);
    if (sides.height == 3 && sides.depth == 3 && sides.width == 6)
        add_products(p, (weft_block_sides){3, 3, 6}, row, s);
    else if (sides.height == 6 && sides.depth == 3 && sides.width == 6)
        add_products(p, (weft_block_sides){6, 3, 6}, row, s);
    else if (sides.height == 6 && sides.depth == 6 && sides.width == 6)
        add_products(p, (weft_block_sides){6, 6, 6}, row, s);
    else
        add_products(p, sides, row, s);
}

static void count_rows(operands p, uint32_t first, uint32_t end, accumulator s) {
    for (uint32_t row = first; row < end; row++)
        p.c.row_start[row] = walk_row(&p, row, false, false, s);
}

static void add_scalar_rows(operands p, uint32_t first, uint32_t end, accumulator s) {
    for (uint32_t row = first; row < end; row++)
        add_scalars(&p, row, s);
}

static void add_block_rows(operands p, uint32_t first, uint32_t end, accumulator s) {
    for (uint32_t row = first; row < end; row++)
        add_blocks(&p, row, s);
}

typedef void rows_fn(operands p, uint32_t first, uint32_t end, accumulator s);

typedef struct pass {
    operands operands;
    rows_fn *run_rows;
    accumulator *accumulators;
    int64_t chunk_rows;
    atomic_int_fast64_t *next_row;
} pass;

/* A thread's rows ascend, as its marks require. */
static void run_thread(const void *argument, int64_t thread) {
    const pass *p = argument;
    int64_t rows = p->operands.a.rows;
    for (int64_t first; (first = atomic_fetch_add(p->next_row, p->chunk_rows)) < rows;)
        p->run_rows(p->operands, (uint32_t)first, (uint32_t)weft_min(first + p->chunk_rows, rows),
                    p->accumulators[thread]);
}

static weft_status open_accumulator(int64_t span, accumulator *s) {
    WEFT_TRY(WEFT_NEW_ZEROED(s->marks, span));
    WEFT_TRY(WEFT_NEW_ZEROED(s->sums, span));
    WEFT_TRY(WEFT_NEW(s->places, span));
    return WEFT_NEW(s->listed, span + 1);
}

static weft_status run_pass(const weft_stream *stream, rows_fn *run_rows, operands o) {
    atomic_int_fast64_t next_row = 0;
    pass p = {o, run_rows, NULL, 1 + CHUNK_ENTRIES * o.a.rows / (1 + o.a.entries), &next_row};
    int64_t threads = weft_min(stream->device->threads, weft_ceil_div(o.a.rows, p.chunk_rows));
    WEFT_TRY(WEFT_NEW_ZEROED(p.accumulators, threads));
    weft_status status = WEFT_OK;
    for (int64_t i = 0; status == WEFT_OK && i < threads; i++)
        status = open_accumulator(o.span, &p.accumulators[i]);
    if (status == WEFT_OK)
        weft_cpu_run_long(stream, threads, run_thread, &p);
    for (accumulator *s = p.accumulators; s < p.accumulators + threads; s++) {
        free(s->marks);
        free(s->sums);
        free(s->places);
        free(s->listed);
    }
    free(p.accumulators);
    return status;
}

static void find_span(const weft_stream *stream, operands *o) {
    uint32_t least = UINT32_MAX, greatest = 0;
    const uint32_t *columns = (const uint32_t *)o->b.columns;
    int64_t entries = o->b.entries;
    /* clang-format off */
#pragma omp parallel for simd num_threads(stream->device->threads) \
    reduction(min : least) reduction(max : greatest) if (parallel : entries > CHUNK_ENTRIES)
    /* clang-format on */
    for (int64_t at = 0; at < entries; at++) {
        least = columns[at] < least ? columns[at] : least;
        greatest = columns[at] > greatest ? columns[at] : greatest;
    }
    o->spare = least - 1;
    o->span = 1 + weft_max(0, (int64_t)greatest - least + 1);
}

/* Numbers B's distinct columns from 1, and lists the old numbers from the second place of `names`.
 */
static weft_status renumber(weft_workspace *temporary, operands *o, uint32_t **names) {
    uint32_t *keys, *entries, count = 0;
    WEFT_TRY(WEFT_TAKE_COPY(temporary, keys, o->b.columns, o->b.entries));
    WEFT_TRY(WEFT_TAKE(temporary, entries, o->b.entries));
    WEFT_TRY(WEFT_TAKE(temporary, o->b.columns, o->b.entries));
    WEFT_TRY(WEFT_TAKE(temporary, *names, o->b.entries + 1));
    for (int64_t at = 0; at < o->b.entries; at++)
        entries[at] = (uint32_t)at;
    WEFT_TRY(WEFT_SORT(temporary, keys, entries, o->b.entries, 32));
    for (int64_t at = 0; at < o->b.entries; at++) {
        count += at == 0 || keys[at] != keys[at - 1];
        (*names)[count] = keys[at];
        o->b.columns[entries[at]] = (int32_t)count;
    }
    o->spare = 0;
    o->span = (int64_t)count + 1;
    return WEFT_OK;
}

static weft_status count(weft_spgemm_job *job, operands o) {
    WEFT_TRY(run_pass(job->work->stream, count_rows, o));
    for (int64_t row = 0; row < o.c.rows; row++) {
        job->c.entries += o.c.row_start[row];
        job->longest = weft_max(job->longest, o.c.row_start[row]);
    }
    return WEFT_OK;
}

/* On many ranks B's columns may lie far apart, and the accumulators must not grow with those. */
weft_status weft_spgemm_dense(weft_spgemm_job *job) {
    const weft_stream *stream = job->work->stream;
    operands o = {job->a, job->b, .c = job->c};
    uint32_t *names = NULL;
    find_span(stream, &o);
    if (o.span > o.b.entries + 1)
        WEFT_TRY(renumber(&job->temporary, &o, &names));
    if (!job->is_counted)
        WEFT_TRY(count(job, o));
    WEFT_TRY(weft_spgemm_lay_out(job));
    o.c = job->c;
    WEFT_TRY(run_pass(stream, weft_spgemm_has_blocks(job) ? add_block_rows : add_scalar_rows, o));
    for (int64_t at = 0; names && at < o.c.entries; at++)
        o.c.columns[at] = (int32_t)names[(uint32_t)o.c.columns[at]];
    return WEFT_OK;
}
