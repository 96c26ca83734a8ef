/* Plans for a GPU, and walks the tables on the host as the headers describe them. So the GPU's
 * index arithmetic is tested where there is no GPU. */
#include "support/samples.h"

#include "sparse/csr/to_csr.h"
#include "sparse/formats/bsr/bsr.h"
#include "sparse/formats/colsorted/colsorted.h"
#include "sparse/formats/dia/dia.h"
#include "sparse/formats/segmented/segmented.h"
#include "sparse/formats/sell/sell.h"
#include "sparse/matrix.h"
#include "sparse/planner.h"

#include <inttypes.h>

typedef struct walk {
    const sample *s;
    const weft_block *block;
    int64_t *met; /* how often each entry was found in its row and column */
} walk;

static void meet(const walk *w, int64_t stored, int64_t row, int64_t column) {
    EXPECT(stored < w->block->stored);
    uint32_t source = w->block->sources[stored];
    EXPECT(source < w->s->count && w->s->entries[source].row == row &&
           w->s->entries[source].column == column);
    w->met[source]++;
}

static int64_t lane_length(const weft_sell *sell, weft_slice slice, int lane,
                           const int32_t **shape) {
    if (slice.coding == WEFT_CODING_UNIFORM) {
        *shape = sell->shapes + slice.codes;
        return **shape;
    }
    const uint16_t *halves = (const uint16_t *)(sell->codes + slice.codes);
    if (slice.coding != WEFT_CODING_SHAPES)
        return slice.coding == WEFT_CODING_PAGED ? halves[lane] : sell->codes[slice.codes + lane];
    *shape = sell->shapes + halves[lane];
    return **shape;
}

static int64_t listed_column(const weft_sell *sell, weft_slice slice, int64_t nth) {
    const uint32_t *words = sell->codes + slice.codes;
    if (slice.coding == WEFT_CODING_WIDE)
        return words[32 + nth];
    const uint16_t *pages = (const uint16_t *)words + 32, *codes = pages + 32;
    return pages[codes[nth] / 2048] * 2048 + codes[nth] % 2048;
}

static void walk_slices(const walk *w) {
    const weft_sell *sell = w->block->state;
    for (int64_t number = 0; number < sell->slice_count; number++) {
        weft_slice slice = sell->slices[number];
        for (int64_t place = 0, nth = 0; place < 32 * (int64_t)slice.steps; place++) {
            const int32_t *shape = NULL;
            int64_t step = place / 32, row = (number * 32 + place % 32) / sell->lanes_per_row;
            if (step < lane_length(sell, slice, (int)(place % 32), &shape)) {
                meet(w, slice.first_value + (shape ? place : nth), row,
                     shape ? row + shape[1 + step] : listed_column(sell, slice, nth));
                nth++;
            }
        }
    }
}

/* A lane loads 16 bytes at a time, and the lanes' loads are next to each other. */
static int64_t place_of(int64_t entry_number, int64_t element_bytes) {
    int64_t per_load = 16 / element_bytes, lane = entry_number % 256 / 8, nth = entry_number % 8;
    return entry_number / 256 * 256 + (nth / per_load * 32 + lane) * per_load + nth % per_load;
}

/* The row that the second pass gives each segment, and each run's carry, or -1. */
static void find_owners(const weft_segmented *b, int64_t *of_segment, int64_t *of_carry) {
    memset(of_carry, 0xff, (size_t)b->run_count * sizeof *of_carry);
    for (int64_t row = 0; row < b->rows; row++) {
        uint32_t below = (1U << row % 32) - 1;
        for (const weft_row_group *g = b->groups + row / 32 * b->column_blocks;
             g < b->groups + (row / 32 + 1) * b->column_blocks; g++)
            if (g->rows >> row % 32 & 1)
                of_segment[g->first + __builtin_popcount(g->rows & below)] = row;
        weft_row_group spilled = b->spill_groups[row / 32];
        const weft_spill *spill =
            spilled.rows >> row % 32 & 1
                ? &b->spills[spilled.first + __builtin_popcount(spilled.rows & below)]
                : NULL;
        for (; spill; spill = spill->next ? &b->spills[spill->next] : NULL)
            for (uint32_t run = 0; run < spill->runs; run++)
                of_carry[spill->first_run + run] = row;
    }
}

static void walk_run(const walk *w, int64_t run, const int64_t *of_segment, int64_t carry_row) {
    const weft_segmented *b = w->block->state;
    const weft_segmented_run *at = &b->runs[run];
    int64_t segment = at->first_segment;
    for (int64_t e = at[0].first_chunk * INT64_C(256); e < at[1].first_chunk * INT64_C(256); e++) {
        int64_t column = run < b->narrow_runs
                             ? b->narrow_columns[place_of(e, 2)]
                             : b->wide_columns[place_of(e - b->narrow_chunks * 256, 4)];
        EXPECT(column < at->columns);
        column += at->first_column;
        int64_t row = segment < at[1].first_segment ? of_segment[segment] : carry_row;
        if (row >= 0)
            meet(w, place_of(e, (int64_t)weft_type_bytes(w->block->storage_type)), row,
                 b->column_order ? b->column_order[column] : column);
        segment += b->ends[e / 8] >> e % 8 & 1;
    }
    EXPECT(segment == at[1].first_segment);
}

static void walk_runs(const walk *w) {
    const weft_segmented *b = w->block->state;
    int64_t *of_segment = scratch(b->segments, sizeof(int64_t)),
            *of_carry = scratch(b->run_count, sizeof(int64_t));
    find_owners(b, of_segment, of_carry);
    EXPECT(b->narrow_runs % WEFT_BLOCK_RUNS == 0);
    for (int64_t run = 0; run < b->run_count; run++) {
        /* The warps of a block share the x that it stages. */
        EXPECT(run >= b->narrow_runs ||
               b->runs[run].first_column ==
                   b->runs[run / WEFT_BLOCK_RUNS * WEFT_BLOCK_RUNS].first_column);
        walk_run(w, run, of_segment, of_carry[run]);
    }
}

/* As a solver or a transpose does, with the host's memory in place of the GPU's. */
static void read_back(const weft_device *gpu, const walk *w) {
    const sample *s = w->s;
    weft_block block = *w->block;
    weft_csr_sink sink = {scratch(s->count, sizeof *sink.rows), scratch(s->count, sizeof(int64_t)),
                          scratch(s->count, weft_type_bytes(block.storage_type)),
                          .index_type = WEFT_I64, .first_column = 1};
    block.values = scratch(block.stored, weft_type_bytes(block.storage_type));
    int parts = weft_type_parts(block.storage_type); /* the values go in the last of them */
    for (int64_t i = 0; i < block.stored; i++)
        if (block.sources[i] != WEFT_NO_ENTRY)
            weft_set_real(block.values, s->type, parts * (i + 1) - 1,
                          s->entries[block.sources[i]].value);
    EXPECT_OK(weft_block_to_csr(&(weft_stream){.device = gpu}, &block, sink));
    for (int64_t i = 0; i < s->count; i++)
        w->met[i] += sink.rows[i] == s->entries[i].row &&
                     weft_index_at(sink.columns, WEFT_I64, i) == s->entries[i].column + 1 &&
                     weft_real_at(sink.values, s->type, parts * (i + 1) - 1) == s->entries[i].value;
}

static const weft_format_ops *check_layout(const weft_device *gpu, const sample *s, weft_type type,
                                           weft_format format) {
    weft_csr csr = csr_of(s, 0, s->rows, WEFT_I32, 0);
    weft_pattern pattern = {s->rows, s->cols, csr.row_start, csr.columns, NULL};
    weft_block_input input = {.stream = &(weft_stream){.device = gpu}, &pattern, type, type};
    weft_block block;
    EXPECT_OK(weft_plan_block(&input, format, false, &block));
    const weft_format_ops *ops = block.ops;
    if (ops == &weft_segmented_format) {
        const weft_segmented *segmented = block.state;
        EXPECT(segmented->narrow_width * (int64_t)weft_type_bytes(type) <= gpu->shared_or_l2_bytes);
    }
    walk w = {s, &block, scratch(s->count, sizeof(int64_t))};
    /* These have their own tests in dia.c, bsr.c and colsorted.c. */
    if (ops == &weft_dia_format || ops == &weft_bsr_format || ops == &weft_colsorted_format)
        read_back(gpu, &w);
    else
        (block.ops == &weft_sell_format ? walk_slices : walk_runs)(&w);
    for (int64_t i = 0; i < s->count; i++)
        EXPECT(w.met[i] == 1);
    read_back(gpu, &w);
    for (int64_t i = 0; i < s->count; i++)
        EXPECT(w.met[i] == 2);
    for (int64_t i = 0; i < block.stored; i++)
        EXPECT(block.sources[i] < s->count || block.sources[i] == WEFT_NO_ENTRY);
    weft_block_destroy(input.stream, &block);
    return ops;
}

static void every_entry_is_stored_once_in_its_place(weft_context *ctx) {
    weft_device gpu = {ctx->device.ops, .kind = WEFT_DEVICE_CUDA, .threads = 3};
    shrink_caches(&gpu);
    for (uint64_t seed = 0; seed < 120; seed++) {
        dice d = {seed << 32};
        gpu.multiprocessors = seed % 5 ? 2 : 132;
        int64_t rows = roll(&d, 4000), cols = roll(&d, 2) ? rows : roll(&d, 1 + roll(&d, 150000));
        sample s =
            make_sample(seed % SAMPLE_KINDS, rows, cols, roll(&d, 2) ? WEFT_F32 : WEFT_F64, &d);
        for (weft_format format = WEFT_FORMAT_SLICED; format <= WEFT_FORMAT_PANELS; format++) {
            describe_case("seed %" PRIu64 ", %s", seed, weft_format_name(format));
            check_layout(&gpu, &s, seed % 7 < 2 ? weft_complex_type(s.type) : s.type, format);
        }
        release_scratch(ctx);
    }
}

static void a_sweep_can_be_read_back(weft_context *ctx) {
    weft_device gpu = {
        ctx->device.ops,      .kind = WEFT_DEVICE_CUDA,       .threads = 3,
        .multiprocessors = 1, .shared_or_l2_bytes = 96 << 10, .cache_bytes = 1 << 20};
    dice d = {3};
    sample scattered = make_sample(SCATTERED, 5000, 900000, WEFT_F64, &d),
           skewed = make_sample(SKEWED, 30000, 200000, WEFT_F32, &d);
    EXPECT(check_layout(&gpu, &scattered, scattered.type, WEFT_FORMAT_AUTO) ==
           &weft_colsorted_format);
    EXPECT(check_layout(&gpu, &skewed, skewed.type, WEFT_FORMAT_PANELS) == &weft_colsorted_format);
}

SUITE(gpu_layouts) = {
    TEST(every_entry_is_stored_once_in_its_place), TEST(a_sweep_can_be_read_back), {0}};
