/* Level scheduling of a triangular factor. */
#include "solve/ilu/triangular.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "device/cpu/threads.h"

typedef struct builder {
    const weft_factors *factors;
    bool is_upper;
    weft_triangular *out;
} builder;

typedef struct span {
    uint32_t first, end;
} span;

static span entries_of(const builder *b, int64_t row) {
    const weft_factors *f = b->factors;
    return b->is_upper ? (span){f->diagonal[row] + 1, f->start[row + 1]}
                       : (span){f->start[row], f->diagonal[row]};
}

static uint32_t nth_row(const builder *b, int64_t nth) {
    return (uint32_t)(b->is_upper ? b->factors->rows - 1 - nth : nth);
}

static void find_levels(const builder *b, uint32_t *level_of) {
    for (int64_t nth = 0; nth < b->factors->rows; nth++) {
        uint32_t row = nth_row(b, nth), level = 0;
        span entries = entries_of(b, row);
        for (uint32_t at = entries.first; at < entries.end; at++)
            level = (uint32_t)weft_max(level, level_of[b->factors->columns[at]] + 1);
        level_of[row] = level;
        b->out->levels = weft_max(b->out->levels, level + 1);
    }
}

static weft_status sort_into_levels(const builder *b, uint32_t *level_of) {
    weft_triangular *t = b->out;
    find_levels(b, level_of);
    WEFT_TRY(WEFT_NEW_ZEROED(t->level_start, t->levels + 2));
    uint32_t *next = t->level_start + 1;
    for (int64_t row = 0; row < t->count; row++)
        next[level_of[row] + 1]++;
    for (int64_t level = 0; level < t->levels; level++)
        next[level + 1] += next[level];
    for (int64_t row = 0; row < t->count; row++)
        t->rows[next[level_of[row]]++] = (uint32_t)row;
    return WEFT_OK;
}

static weft_status list_stages(weft_triangular *t) {
    for (uint32_t level = 0; level < t->levels; level++) {
        uint32_t rows = t->level_start[level + 1] - t->level_start[level];
        bool is_thin = rows <= WEFT_THIN_LEVEL;
        if (is_thin && t->stage_count > 0 && t->stages[t->stage_count - 1].rows == 0) {
            t->stages[t->stage_count - 1].end++;
            continue;
        }
        WEFT_TRY(WEFT_GROW(t->stages, t->stage_count));
        t->stages[t->stage_count++] = (weft_level_range){level, level + 1, is_thin ? 0 : rows};
    }
    return WEFT_OK;
}

static weft_status order_rows(const builder *b, bool by_levels) {
    weft_triangular *t = b->out;
    WEFT_TRY(WEFT_NEW(t->rows, t->count));
    for (int64_t nth = 0; nth < t->count; nth++)
        t->rows[nth] = nth_row(b, nth);
    if (!by_levels)
        return WEFT_OK;
    uint32_t *level_of;
    WEFT_TRY(WEFT_NEW_ZEROED(level_of, t->count));
    weft_status status = sort_into_levels(b, level_of);
    free(level_of);
    return status == WEFT_OK ? list_stages(t) : status;
}

/* The entry next to the diagonal comes last, since its element of y is the last to be ready. */
static void copy_row(const builder *b, int64_t k) {
    const weft_factors *f = b->factors;
    const weft_triangular *t = b->out;
    span entries = entries_of(b, t->rows[k]);
    for (uint32_t nth = 0; nth < entries.end - entries.first; nth++) {
        uint32_t from = b->is_upper ? entries.end - 1 - nth : entries.first + nth;
        t->columns[t->start[k] + nth] = f->columns[from];
        weft_set_real(t->values, t->type, t->start[k] + nth, f->values[from]);
    }
    if (t->scales)
        weft_set_real(t->scales, t->type, k, 1 / f->values[f->diagonal[t->rows[k]]]);
    if (t->sources && f->sources)
        t->sources[k] = f->sources[t->rows[k]];
}

weft_status weft_triangular_build(const weft_device *device, const weft_factors *factors,
                                  bool is_upper, weft_type type, weft_triangular *t) {
    *t = (weft_triangular){.count = factors->rows, .type = type};
    builder b = {factors, is_upper, t};
    WEFT_TRY(order_rows(&b, weft_is_gpu(device)));
    WEFT_TRY(WEFT_NEW_ZEROED(t->start, t->count + 1));
    for (int64_t k = 0; k < t->count; k++) {
        span entries = entries_of(&b, t->rows[k]);
        t->start[k + 1] = t->start[k] + (entries.end - entries.first);
    }
    WEFT_TRY(WEFT_NEW(t->columns, t->start[t->count]));
    WEFT_TRY(WEFT_ALLOCATED(t->values = weft_array(t->start[t->count], weft_type_bytes(type))));
    if (is_upper)
        WEFT_TRY(WEFT_ALLOCATED(t->scales = weft_array(t->count, weft_type_bytes(type))));
    else if (factors->sources)
        WEFT_TRY(WEFT_NEW(t->sources, t->count));
#pragma omp parallel for num_threads(weft_threads_for(device, t->start[t->count]))
    for (int64_t k = 0; k < t->count; k++)
        copy_row(&b, k);
    return WEFT_OK;
}

void weft_triangular_free(weft_triangular *t) {
    void *arrays[] = {t->rows,   t->start,  t->columns,    t->sources,
                      t->values, t->scales, t->level_start};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    free(t->stages);
    *t = (weft_triangular){0};
}
