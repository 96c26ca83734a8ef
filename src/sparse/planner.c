/* The table of sparse formats, and the rule by which each is chosen. docs/architecture.md has the
 * reasoning, and docs/performance.md the results. */
#include "sparse/planner.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "sparse/block.h"
#include "sparse/csr/popularity.h"
#include "sparse/csr/statistics.h"
#include "sparse/formats/bsr/bsr.h"
#include "sparse/formats/colsorted/colsorted.h"
#include "sparse/formats/dia/dia.h"
#include "sparse/formats/segmented/segmented.h"
#include "sparse/formats/sell/sell.h"

#include <math.h>

/* Above this many cache lines of x per entry, reading x costs more than reading the matrix. */
#define SCATTERED 0.4
/* A column block ends every row once more, which pays only if rows have this many entries in it. */
#define ENTRIES_PER_COLUMN_BLOCK_ROW 3.0
/* With this many, the shorter columns of narrow column blocks also make up for their second pass.
 */
#define ENTRIES_TO_BEAT_COLSORTED 5.0

_Static_assert(2 * WEFT_POPULAR_RANGES <= WEFT_MAX_COLUMN_BLOCKS,
               "half of the column blocks may be wide");

typedef struct problem {
    const weft_block_input *input;
    const weft_device *device;
    const weft_pattern *pattern;
    int64_t entries;
    int64_t element_bytes; /* of x */
    bool is_forced;        /* the caller has named a format */
    bool in_order;
    bool is_measured;
    weft_pattern_statistics statistics;
} problem;

/* The statistics take a pass over the rows, so only a rule that needs them asks for them. */
static weft_status measure(problem *p) {
    if (p->is_measured)
        return WEFT_OK;
    p->is_measured = true;
    return weft_measure_pattern(p->input->stream, p->pattern, p->entries, (size_t)p->element_bytes,
                                weft_slice_lanes(p->device), &p->statistics);
}

static double mean_filled_row(const problem *p) {
    return (double)p->entries / (double)weft_max(1, p->statistics.filled_rows);
}

/* The warps that a GPU runs at once. */
static int64_t resident_warps(const weft_device *device) {
    return 48 * (int64_t)device->multiprocessors;
}

/* A matrix with too few rows to fill the GPU is bound by its longest lane, so rows are shared. */
static int choose_lanes_per_row(const problem *p) {
    int lanes = 1;
    while (weft_is_gpu(p->device) && lanes < WEFT_GPU_LANES &&
           p->statistics.longest_row > (int64_t)lanes * WEFT_SELL_BATCH &&
           p->pattern->rows * lanes * 2 <= resident_warps(p->device) * WEFT_GPU_LANES)
        lanes *= 2;
    return lanes;
}

static bool is_skewed(const problem *p, int lanes_per_row) {
    int64_t longest = p->statistics.longest_row;
    /* A step in which some lanes idle costs much more than a full one without AVX-512, and where
     * x misses the cache, since each mispredicted end of a row stops the reads that are ahead. */
    bool idles_cheaply = p->device->isa == WEFT_ISA_AVX512 && p->statistics.scatter <= SCATTERED;
    if (!weft_is_gpu(p->device))
        return p->statistics.lane_use < (idles_cheaply ? 0.6 : 0.88) ||
               longest * 8 * p->device->threads > p->entries + 65536;
    /* The longest lane must not outlast the rest of the kernel, nor the cost of a second one. */
    int64_t slices = p->pattern->rows * lanes_per_row / WEFT_GPU_LANES;
    int64_t warps = resident_warps(p->device);
    if (2 * slices >= warps) /* enough to keep the memory busy */
        warps = weft_min(warps, slices);
    int64_t mean_steps = p->entries / WEFT_GPU_LANES / warps;
    return longest / lanes_per_row > 3 * WEFT_SELL_BATCH + mean_steps ||
           (mean_steps > 8 && p->statistics.lane_use < 0.4);
}

/* The columns whose part of x fits in a multiprocessor's shared memory or a core's L2 cache. */
static int64_t near_columns(const problem *p) {
    int64_t bytes = weft_is_gpu(p->device) ? p->device->shared_or_l2_bytes * 85 / 100
                                           : p->device->shared_or_l2_bytes / 2;
    return weft_min(WEFT_NARROW_COLUMNS, bytes / p->element_bytes / WEFT_COLUMN_BLOCK_ALIGNMENT *
                                             WEFT_COLUMN_BLOCK_ALIGNMENT);
}

static int64_t even_width(int64_t columns, int64_t column_blocks) {
    return weft_max(1, weft_ceil_div(columns, column_blocks * WEFT_COLUMN_BLOCK_ALIGNMENT)) *
           WEFT_COLUMN_BLOCK_ALIGNMENT;
}

/* Cuts the columns past the narrow column blocks so that each piece of x stays in the last cache.
 */
static void choose_wide_column_blocks(const problem *p, int64_t columns, int64_t entries,
                                      weft_segmented_options *options) {
    int64_t rest = weft_max(0, columns - options->narrow_blocks * options->narrow_width);
    int64_t wanted = weft_ceil_div(rest * p->element_bytes, p->device->cache_bytes / 3);
    double affordable = (double)entries / (double)weft_max(1, p->statistics.filled_rows) /
                        ENTRIES_PER_COLUMN_BLOCK_ROW;
    int64_t column_blocks =
        weft_min(weft_min(wanted, (int64_t)affordable), WEFT_MAX_COLUMN_BLOCKS / 2);
    options->wide_width = even_width(rest, weft_max(1, column_blocks));
}

/* Where a few columns hold many of the entries, and well over their share, those get the narrow
 * column blocks. A GPU gains so much from shared memory that even a column block which most rows
 * miss is worth it. */
static void choose_popular_column_blocks(const problem *p, const weft_popularity *popularity,
                                         weft_segmented_options *options) {
    int64_t width = near_columns(p), rest = p->entries;
    double even_share = (double)width / (double)p->pattern->cols;
    if ((double)popularity->range_uses[0] < (double)p->entries * fmax(0.25, 2 * even_share))
        return;
    options->narrow_width = width;
    while (options->narrow_blocks < WEFT_POPULAR_RANGES) {
        int64_t uses = popularity->range_uses[options->narrow_blocks];
        if (uses <= p->statistics.filled_rows / (weft_is_gpu(p->device) ? 3 : 1))
            break;
        rest -= uses;
        options->narrow_blocks++;
    }
    options->column_order = popularity->order;
    options->ordered_columns = popularity->count;
    choose_wide_column_blocks(p, popularity->count, rest, options);
}

/* How often a multiprocessor or a core would use each element of a narrow column block's x. */
static double column_block_uses(const problem *p) {
    return (double)p->entries / (double)(near_columns(p) * p->device->multiprocessors);
}

/* The number of narrow column blocks that cover all columns, or 0 if so many would not pay. Every
 * multiprocessor loads a column block's part of x, which few entries do not repay. */
static int count_narrow_blocks(const problem *p) {
    int64_t blocks = weft_max(1, weft_ceil_div(p->pattern->cols, near_columns(p)));
    bool repays = p->is_forced || column_block_uses(p) >= 0.25;
    bool dense = blocks == 1 || mean_filled_row(p) >= ENTRIES_PER_COLUMN_BLOCK_ROW * (double)blocks;
    return repays && dense && blocks <= WEFT_MAX_COLUMN_BLOCKS ? (int)blocks : 0;
}

/* The column order is the workspace's. */
static weft_status choose_column_blocks(const problem *p, weft_workspace *work,
                                        weft_segmented_options *options) {
    int64_t cols = p->pattern->cols;
    options->narrow_blocks = count_narrow_blocks(p);
    if (options->narrow_blocks > 0) {
        options->narrow_width = even_width(cols, options->narrow_blocks);
        return WEFT_OK;
    }
    choose_wide_column_blocks(p, cols, p->entries, options);
    /* Reordering x first takes more uses to repay than loading it does. */
    if ((!p->is_forced && column_block_uses(p) < 0.5) || cols > p->entries)
        return WEFT_OK;
    weft_popularity popularity;
    WEFT_TRY(weft_rank_columns(work, p->pattern, p->entries, near_columns(p), &popularity));
    choose_popular_column_blocks(p, &popularity, options);
    return WEFT_OK;
}

static int choose_run_chunks(const problem *p) {
    int64_t chunks = weft_ceil_div(p->entries, WEFT_CHUNK_ENTRIES);
    if (!weft_is_gpu(p->device))
        return (int)weft_min(256, 64 + chunks / (64 * (int64_t)p->device->threads));
    return (int)weft_min(4, 1 + chunks / (4 * resident_warps(p->device)));
}

static weft_segmented_options one_column_block(const problem *p) {
    return (weft_segmented_options){.wide_width = even_width(p->pattern->cols, 1),
                                    .run_chunks = choose_run_chunks(p)};
}

/* Whether reading x in the order of the rows would cost too much. Lanes that share a row read x
 * less regularly than those of neighbouring rows. */
static bool needs_locality(const problem *p) {
    return p->is_forced || p->statistics.scatter > SCATTERED ||
           (choose_lanes_per_row(p) > 1 && column_block_uses(p) >= 1);
}

/* A rule builds the block if its format suits the problem, and otherwise leaves it absent. */
typedef weft_status format_rule(problem *p, const weft_format_ops *ops, weft_block *block);

static weft_status try_dia(problem *p, const weft_format_ops *ops, weft_block *block) {
    return weft_block_build(ops, p->input, NULL, block);
}

/* BSR saves traffic to memory, of which a matrix near the size of the cache has little. It does not
 * cut rows, so the longest must not outlast the others' shares. */
static weft_status try_bsr(problem *p, const weft_format_ops *ops, weft_block *block) {
    if (p->entries * (int64_t)weft_type_bytes(p->input->storage_type) <= 2 * p->device->cache_bytes)
        return WEFT_OK;
    WEFT_TRY(measure(p));
    int64_t workers = weft_is_gpu(p->device) ? resident_warps(p->device) : p->device->threads;
    if (p->statistics.longest_row * 8 * workers > p->entries)
        return WEFT_OK;
    weft_bsr_shape shape;
    WEFT_TRY(weft_bsr_detect(p->input, p->entries, &shape));
    return shape.size > 0 ? weft_block_build(ops, p->input, &shape, block) : WEFT_OK;
}

static weft_status try_colsorted(problem *p, const weft_format_ops *ops, weft_block *block) {
    WEFT_TRY(measure(p));
    if (!needs_locality(p))
        return WEFT_OK;
    int narrow_blocks = count_narrow_blocks(p);
    if (narrow_blocks > 0 && mean_filled_row(p) >= ENTRIES_TO_BEAT_COLSORTED * narrow_blocks)
        return WEFT_OK;
    return weft_block_build(ops, p->input, NULL, block);
}

static weft_status try_column_blocks(problem *p, const weft_format_ops *ops, weft_block *block) {
    WEFT_TRY(measure(p));
    if (!needs_locality(p))
        return WEFT_OK;
    weft_segmented_options options = one_column_block(p);
    weft_workspace work = {.stream = p->input->stream};
    weft_status status = choose_column_blocks(p, &work, &options);
    options.is_column_blocked = p->is_forced || options.narrow_blocks > 0 || options.column_order ||
                                options.wide_width < p->pattern->cols;
    if (status == WEFT_OK && options.is_column_blocked)
        status = weft_block_build(ops, p->input, &options, block);
    weft_workspace_close(&work);
    return status;
}

static weft_status try_segmented(problem *p, const weft_format_ops *ops, weft_block *block) {
    WEFT_TRY(measure(p));
    if (!p->is_forced && !is_skewed(p, choose_lanes_per_row(p)))
        return WEFT_OK;
    weft_segmented_options options = one_column_block(p);
    return weft_block_build(ops, p->input, &options, block);
}

static weft_status try_sell(problem *p, const weft_format_ops *ops, weft_block *block) {
    weft_sell_options options = {.lanes_per_row = 1, .in_order = p->in_order};
    if (!p->in_order) {
        WEFT_TRY(measure(p));
        options.lanes_per_row = choose_lanes_per_row(p);
    }
    return weft_block_build(ops, p->input, &options, block);
}

typedef struct candidate {
    const weft_format_ops *ops;
    format_rule *rule;
    weft_format reported; /* the public name, by which a caller can also ask for it */
    bool keeps_order;     /* it can sum each row as one chain, by ascending columns */
    bool takes_complex;   /* it has kernels for complex values */
} candidate;

/* The formats in the order of preference. The last of each public name takes any pattern when that
 * name is forced, and the last of all takes any pattern always. */
static const candidate formats[] = {
    {&weft_dia_format, try_dia, WEFT_FORMAT_SLICED, true, false},
    {&weft_bsr_format, try_bsr, WEFT_FORMAT_SLICED, false, false},
    {&weft_colsorted_format, try_colsorted, WEFT_FORMAT_PANELS, false, false},
    {&weft_segmented_format, try_column_blocks, WEFT_FORMAT_PANELS, false, true},
    {&weft_segmented_format, try_segmented, WEFT_FORMAT_BALANCED, false, true},
    {&weft_sell_format, try_sell, WEFT_FORMAT_SLICED, true, true},
};

enum {
    FORMATS = sizeof formats / sizeof *formats
};

const char *weft_format_name(weft_format format) {
    static const char *const names[] = {"auto", "sliced", "balanced", "panels"};
    return (size_t)format < sizeof names / sizeof *names ? names[format] : NULL;
}

static bool is_eligible(const candidate *c, weft_format wanted, bool in_order) {
    return (wanted == WEFT_FORMAT_AUTO || wanted == c->reported) && (c->keeps_order || !in_order);
}

bool weft_format_keeps_order(weft_format wanted) {
    for (const candidate *c = formats; c < formats + FORMATS; c++)
        if (is_eligible(c, wanted, true))
            return true;
    return false;
}

weft_status weft_plan_block(const weft_block_input *input, weft_format wanted, bool in_order,
                            weft_block *block) {
    weft_block_input counted = *input;
    *block = (weft_block){0};
    WEFT_TRY(weft_count_input_entries(&counted));
    problem p = {.input = &counted,
                 .device = input->stream->device,
                 .pattern = input->pattern,
                 .entries = counted.entries,
                 .element_bytes = (int64_t)weft_type_bytes(input->vector_type),
                 .is_forced = wanted != WEFT_FORMAT_AUTO,
                 .in_order = in_order};
    for (const candidate *c = formats; c < formats + FORMATS; c++) {
        if (is_eligible(c, wanted, in_order) &&
            (c->takes_complex || !weft_is_complex(input->storage_type)))
            WEFT_TRY(c->rule(&p, c->ops, block));
        if (weft_block_exists(block)) {
            block->reported = c->reported;
            return WEFT_OK;
        }
    }
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "format %s cannot store this matrix",
                     weft_format_name(wanted));
}
