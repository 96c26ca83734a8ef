/* Detection of the diagonals of a CSR pattern, and construction of DIA storage.
 *
 * A sample of the rows rules out most patterns, and nearly always shows all diagonals of the
 * others. So the entries are placed at once, and only placed again if that has met more diagonals.
 */
#define WEFT_LOOP_SET dia_build
#include "sparse/formats/dia/dia.h"

#include "core/memory.h"
#include "device/parallel.h"

#include <math.h>

/* With more zeros than this, unsymmetric values would be slower than in SELL. */
#define MAX_PADDING 0.06

enum {
    LARGEST_BLOCK = 6,
    PAGE_VALUES = 1024,
    LINE_VALUES = WEFT_DICTIONARY_ROWS, /* whole cache lines, and whole groups */
    /* Fewer rows are bound by latency, and SELL can share them among lanes. */
    GPU_ROWS_PER_MULTIPROCESSOR = 1536,
    SAMPLED_ROWS = 256,
    SAMPLE_LANES = 8,
    SET_SLOTS = 512
};

/* A hash set of the offsets of blocks of one size. It stops growing once they are too many. */
typedef struct offset_set {
    uint32_t count;
    uint32_t slots[SET_SLOTS]; /* an offset with its sign bit flipped, or 0 */
} offset_set;

#define SIGN_BIT UINT32_C(0x80000000)

typedef struct search {
    weft_pattern pattern;
    int most;         /* diagonals */
    offset_set *sets; /* for each size of the blocks, from 1 on */
    weft_dia_offsets diagonals;
    int64_t stride;
    uint32_t *sources;
} search;

WEFT_STEP void include(offset_set *set, int32_t offset, uint32_t most) {
    uint32_t key = (uint32_t)offset ^ SIGN_BIT;
    for (uint64_t probe = weft_hash(key); weft_atomic_load(&set->count) <= most; probe++) {
        uint32_t *slot = &set->slots[probe % SET_SLOTS], held = weft_atomic_load(slot);
        held = held ? held : weft_atomic_replace(slot, 0, key);
        if (!held)
            weft_atomic_add(&set->count, 1);
        if (!held || held == key)
            return;
    }
}

/* Takes every `step`-th entry of the row, from number `first` on. */
WEFT_STEP void include_row(const search *s, int block, int64_t row, int first, int step) {
    offset_set *set = &s->sets[block - 1];
    const int32_t *columns = s->pattern.columns + s->pattern.row_start[row];
    uint32_t length = weft_row_length(&s->pattern, row);
    if (length > (uint32_t)s->most) {
        weft_atomic_max(&set->count, SET_SLOTS);
        return;
    }
    for (uint32_t nth = first; nth < length; nth += step)
        include(set, columns[nth] - columns[nth] % block - (int32_t)(row - row % block),
                (uint32_t)(s->most / block));
}

WEFT_LOOP(sample_row, search) {
    int64_t row = (int64_t)(weft_hash((uint64_t)i % SAMPLED_ROWS) % (uint64_t)a->pattern.rows);
    include_row(a, 1 + (int)(i / SAMPLED_ROWS), row, team.lane, team.lanes);
}

/* Nearly all rows are full. Unlike those of a merge, these loads do not wait for each other. */
WEFT_STEP bool is_full(const weft_dia_offsets *diagonals, const int32_t *columns, int32_t origin) {
    int32_t difference = 0;
    for (int diagonal = 0; diagonal < diagonals->count; diagonal++)
        difference |= (columns[diagonal] - origin) ^ diagonals->offsets[diagonal];
    return difference == 0;
}

WEFT_LOOP(place_row, search) {
    const weft_pattern *pattern = &a->pattern;
    const weft_dia_offsets *diagonals = &a->diagonals;
    bool exists = i < pattern->rows;
    uint32_t nth = 0, length = exists ? weft_row_length(pattern, i) : 0;
    const int32_t *columns = pattern->columns + (exists ? pattern->row_start[i] : 0);
    int32_t origin = exists ? (int32_t)i - (int32_t)i % diagonals->block : 0;
    bool has_all = length == (uint32_t)diagonals->count && is_full(diagonals, columns, origin);
    for (int diagonal = 0; diagonal < diagonals->count; diagonal++) {
        bool has_entry =
            has_all || (nth < length && columns[nth] - origin == diagonals->offsets[diagonal]);
        a->sources[diagonal * a->stride + i] =
            has_entry ? weft_entry_origin(pattern, i, nth++) : WEFT_NO_ENTRY;
    }
    if (nth < length)
        include_row(a, diagonals->block, i, 0, 1);
}

#ifndef __CUDACC__

/* Diagonals that lay whole pages apart would all compete for the same sets of a cache. */
static int64_t stride_of(const weft_dia_offsets *diagonals, int64_t rows) {
    return weft_round_up(rows + weft_max(0, -(int64_t)diagonals->offsets[0]), PAGE_VALUES) +
           LINE_VALUES;
}

static bool is_compact(const weft_dia_offsets *diagonals, int64_t rows) {
    return -(int64_t)diagonals->offsets[0] <= rows / 4 &&
           diagonals->count * stride_of(diagonals, rows) <= WEFT_MAX_LOCAL_ENTRIES;
}

static int ascending(const void *a, const void *b) {
    return (*(const int32_t *)a > *(const int32_t *)b) -
           (*(const int32_t *)a < *(const int32_t *)b);
}

/* Takes the diagonals from a set in host memory. If they do not suit, no more of them would. */
static bool adopt(search *s, const offset_set *set, int block) {
    weft_dia_offsets *diagonals = &s->diagonals;
    if (set->count > (uint32_t)(s->most / block))
        return false;
    *diagonals = (weft_dia_offsets){.block = block};
    for (int slot = 0; slot < SET_SLOTS; slot++)
        for (int i = 0; set->slots[slot] && i < block; i++)
            diagonals->offsets[diagonals->count++] = (int32_t)(set->slots[slot] ^ SIGN_BIT) + i;
    qsort(diagonals->offsets, (size_t)diagonals->count, sizeof *diagonals->offsets, ascending);
    s->stride = stride_of(diagonals, s->pattern.rows);
    return is_compact(diagonals, s->pattern.rows);
}

/* Leaves the sources null unless blocks of this size suit. `set` is the host's copy of theirs. */
static weft_status try_block(weft_workspace *work, search *s, offset_set *set, int block) {
    while (adopt(s, set, block)) {
        WEFT_TRY(WEFT_TAKE(work, s->sources, s->stride * s->diagonals.count));
        WEFT_TRY(weft_for_each(work->stream, &place_row, weft_items(s->stride), s));
        WEFT_TRY(weft_device_copy(work->stream, set, &s->sets[block - 1], sizeof *set));
        if (set->count == (uint32_t)(s->diagonals.count / block))
            return WEFT_OK;
        weft_give_back(work, s->sources);
        s->sources = NULL;
    }
    return WEFT_OK;
}

static weft_status find_and_place(weft_workspace *work, search *s, int largest_block) {
    offset_set sets[LARGEST_BLOCK];
    weft_range samples = {(int64_t)largest_block * SAMPLED_ROWS, SAMPLE_LANES, 0};
    WEFT_TRY(WEFT_TAKE_ZEROED(work, s->sets, largest_block));
    WEFT_TRY(weft_for_each(work->stream, &sample_row, samples, s));
    WEFT_TRY(weft_device_copy(work->stream, sets, s->sets, (size_t)largest_block * sizeof *sets));
    for (int block = 1; block <= largest_block && !s->sources; block++)
        WEFT_TRY(try_block(work, s, &sets[block - 1], block));
    return WEFT_OK;
}

static int64_t fewest_rows(const weft_device *device) {
    return weft_is_gpu(device) ? GPU_ROWS_PER_MULTIPROCESSOR * (int64_t)device->multiprocessors
                               : WEFT_DIA_TASK_ROWS;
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
    (void)options;
    const weft_device *device = input->stream->device;
    const weft_pattern *pattern = input->pattern;
    double room = (1 + MAX_PADDING) * (double)block->entries / (double)weft_max(1, pattern->rows);
    search s = {*pattern, .most = (int)fmin(WEFT_MAX_DIAGONALS, room)};
    bool allows_blocks = weft_is_gpu(device) && input->block_size != 1;
    if (s.most > 0 && pattern->rows >= fewest_rows(device))
        WEFT_TRY(find_and_place(work, &s, allows_blocks ? LARGEST_BLOCK : 1));
    *declined = !s.sources;
    if (*declined)
        return WEFT_OK;
    int64_t task_rows = choose_task_rows(device, &s.diagonals, pattern->rows);
    weft_dia *d = block->state;
    *d = (weft_dia){s.diagonals,
                    count_lower_diagonals(&s.diagonals),
                    pattern->rows,
                    pattern->cols,
                    s.stride,
                    task_rows,
                    .tasks = weft_ceil_div(pattern->rows, task_rows)};
    block->tasks = d->tasks;
    block->stored = d->stride * s.diagonals.count;
    block->sources = s.sources;
    weft_keep(work, s.sources);
    WEFT_TRY(WEFT_DEVICE_NEW(input->stream, d->is_unsymmetric, 1));
    WEFT_TRY(device->ops->fill(input->stream, d->is_unsymmetric, 0, sizeof *d->is_unsymmetric));
    return weft_dictionary_build(input->stream, pattern->rows, &d->dictionary);
}

#endif
