/* Detection of the diagonals of a CSR pattern, and construction of DIA storage. */
#include "sparse/formats/dia/dia.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <math.h>

/* With more zeros than this, unsymmetric values would be slower than in SELL. */
#define MAX_PADDING 0.06

enum {
    LARGEST_BLOCK = 6,
    PAGE_VALUES = 1024,
    LINE_VALUES = WEFT_DICTIONARY_ROWS, /* whole cache lines, and whole groups */
    /* Fewer rows are bound by latency, and SELL can share them among lanes. */
    GPU_ROWS_PER_MULTIPROCESSOR = 1536
};

/* Adds the diagonals of the block with this offset, at or after *at. False if that makes too many.
 */
static inline bool include(weft_dia_offsets *diagonals, int32_t offset, int most, int *at) {
    int block = diagonals->block;
    while (*at < diagonals->count && diagonals->offsets[*at] + block <= offset)
        *at += block;
    if (*at < diagonals->count && diagonals->offsets[*at] <= offset)
        return true;
    if (diagonals->count + block > most)
        return false;
    int32_t *room = diagonals->offsets + *at;
    memmove(room + block, room, (size_t)(diagonals->count - *at) * sizeof *room);
    for (int i = 0; i < block; i++)
        room[i] = offset - (offset % block + block) % block + i;
    diagonals->count += block;
    return true;
}

static bool include_row(weft_dia_offsets *diagonals, const weft_pattern *pattern, int64_t row,
                        int most) {
    int32_t origin = (int32_t)(row - row % diagonals->block);
    int at = 0;
    for (uint32_t entry = pattern->row_start[row]; entry < pattern->row_start[row + 1]; entry++)
        if (!include(diagonals, pattern->columns[entry] - origin, most, &at))
            return false;
    return true;
}

/* A thread stops as soon as its own rows have too many, so most patterns cost nothing. */
static bool collect(const weft_pattern *pattern, int threads, int most,
                    weft_dia_offsets *diagonals) {
    bool suits = true;
    int block = diagonals->block;
#pragma omp parallel for ordered num_threads(threads) reduction(&& : suits)
    for (int share = 0; share < threads; share++) {
        weft_dia_offsets own = {.block = block};
        int64_t end = weft_share_start(pattern->rows, threads, share + 1);
        for (int64_t row = weft_share_start(pattern->rows, threads, share); suits && row < end;
             row++)
            suits = include_row(&own, pattern, row, most);
#pragma omp ordered
        for (int diagonal = 0, at = 0; suits && diagonal < own.count; diagonal++)
            suits = include(diagonals, own.offsets[diagonal], most, &at);
    }
    return suits;
}

/* Diagonals that lay whole pages apart would all compete for the same sets of a cache. */
static int64_t stride_of(const weft_dia_offsets *diagonals, int64_t rows) {
    return weft_round_up(rows + weft_max(0, -(int64_t)diagonals->offsets[0]), PAGE_VALUES) +
           LINE_VALUES;
}

static bool is_compact(const weft_dia_offsets *diagonals, int64_t rows) {
    return -(int64_t)diagonals->offsets[0] <= rows / 4 &&
           diagonals->count * stride_of(diagonals, rows) <= WEFT_MAX_LOCAL_ENTRIES;
}

/* Returns false if the pattern does not suit. */
static bool find_offsets(const weft_device *device, const weft_pattern *pattern,
                         weft_dia_offsets *diagonals) {
    double room = (1 + MAX_PADDING) * (double)weft_pattern_entries(pattern);
    int most = (int)fmin(WEFT_MAX_DIAGONALS, room / (double)weft_max(1, pattern->rows));
    bool is_gpu = weft_is_gpu(device);
    int64_t min_rows = is_gpu ? GPU_ROWS_PER_MULTIPROCESSOR * (int64_t)device->multiprocessors
                              : WEFT_DIA_TASK_ROWS;
    for (int block = 1; pattern->rows >= min_rows && block <= (is_gpu ? LARGEST_BLOCK : 1);
         block++) {
        *diagonals = (weft_dia_offsets){.block = block};
        if (collect(pattern, device->threads, most, diagonals) &&
            is_compact(diagonals, pattern->rows))
            return true;
    }
    return false;
}

static int count_lower_diagonals(const weft_dia_offsets *diagonals) {
    int lower = 0;
    for (int diagonal = 0; diagonal < diagonals->count; diagonal += diagonals->block) {
        if (diagonals->offsets[diagonal] !=
            -diagonals->offsets[weft_dia_mirror(diagonals, diagonal, 0)])
            return 0;
        lower += diagonals->offsets[diagonal] < 0 ? diagonals->block : 0;
    }
    return lower;
}

static void place_row(const weft_dia *d, const weft_pattern *pattern, int64_t row,
                      uint32_t *sources) {
    bool exists = row < d->rows;
    uint32_t nth = 0, length = exists ? weft_row_length(pattern, row) : 0;
    const int32_t *columns = pattern->columns + (exists ? pattern->row_start[row] : 0);
    int64_t origin = row - row % d->diagonals.block;
    for (int diagonal = 0; diagonal < d->diagonals.count; diagonal++) {
        bool has_entry = nth < length && columns[nth] == origin + d->diagonals.offsets[diagonal];
        sources[diagonal * d->stride + row] =
            has_entry ? weft_entry_origin(pattern, row, nth++) : WEFT_NO_ENTRY;
    }
}

/* On the CPU, as many tasks for each thread. */
static int64_t choose_task_rows(const weft_device *device, const weft_dia_offsets *diagonals,
                                int64_t rows) {
    if (weft_is_gpu(device))
        return WEFT_DIA_BLOCK_ROWS / (weft_dia_is_deep(diagonals) ? 2 : 1);
    int64_t tasks = weft_round_up(weft_ceil_div(rows, WEFT_DIA_TASK_ROWS), device->threads);
    return weft_round_up(weft_ceil_div(rows, tasks), LINE_VALUES);
}

weft_status weft_dia_build(const weft_block_input *input, weft_workspace *work, const void *options,
                           weft_block *block, bool *declined) {
    (void)work;
    const weft_device *device = input->stream->device;
    const weft_pattern *pattern = input->pattern;
    weft_dia *d = block->state;
    weft_dia_offsets diagonals;
    (void)options;
    *declined = !find_offsets(device, pattern, &diagonals);
    if (*declined)
        return WEFT_OK;
    int64_t task_rows = choose_task_rows(device, &diagonals, pattern->rows);
    *d = (weft_dia){diagonals,
                    count_lower_diagonals(&diagonals),
                    pattern->rows,
                    pattern->cols,
                    stride_of(&diagonals, pattern->rows),
                    task_rows,
                    .tasks = weft_ceil_div(pattern->rows, task_rows)};
    WEFT_TRY(WEFT_NEW_ZEROED(d->is_unsymmetric, 1));
    WEFT_TRY(weft_dictionary_build(pattern->rows, &d->dictionary));
    block->tasks = d->tasks;
    block->stored = d->stride * diagonals.count;
    WEFT_TRY(WEFT_NEW(block->sources, block->stored));
#pragma omp parallel for num_threads(device->threads)
    for (int64_t row = 0; row < d->stride; row++)
        place_row(d, pattern, row, block->sources);
    return WEFT_OK;
}
