/* Construction of the dictionary of row shapes, from a sample of the rows. */
#define WEFT_LOOP_SET shapes
#include "sparse/csr/shapes.h"

#include "core/memory.h"
#include "core/random.h"
#include "device/parallel.h"

enum {
    MAX_WORDS = 8192, /* so that the dictionary stays in the first-level cache */
    LONGEST_SHAPE = 512,
    SAMPLED_ROWS = 1 << 16,
    MIN_OCCURRENCES = 4,
    TABLE_SLOTS = MAX_WORDS /* a shape takes two words or more, so half stay free */
};

WEFT_STEP uint64_t hash_shape(const weft_pattern *pattern, int64_t row) {
    uint64_t hash = 0;
    for (uint32_t at = pattern->row_start[row]; at < pattern->row_start[row + 1]; at++)
        hash = hash * 1000003 + (uint64_t)(pattern->columns[at] - row) + 1;
    return weft_hash(hash + weft_row_length(pattern, row));
}

WEFT_STEP bool has_shape(const weft_pattern *pattern, int64_t row, const int32_t *shape) {
    const int32_t *columns = pattern->columns + pattern->row_start[row];
    if (weft_row_length(pattern, row) != (uint32_t)shape[0])
        return false;
    int32_t difference = 0;
    for (int32_t i = 0; i < shape[0]; i++)
        difference |= (columns[i] - (int32_t)row) ^ shape[i + 1];
    return difference == 0;
}

/* A sampled row. Its length is 0 if it can have no shape. */
typedef struct sampled_row {
    uint64_t hash;
    uint32_t row, length;
    uint32_t occurrences; /* of its shape in the sample, once that is known to be common */
    uint32_t word;        /* where the dictionary holds it, once it is admitted */
} sampled_row;

/* The samples with one hash. */
typedef struct group {
    uint32_t member; /* 1 more than the number of any of them, or 0 in a free slot */
    uint32_t count;
    uint32_t first_complement; /* of the least number, so that it can start from 0 */
} group;

typedef struct sampling {
    weft_pattern pattern;
    int64_t strata;
    sampled_row *samples, *common;
    group *groups; /* open addressing, with two slots for each stratum */
    uint32_t *common_count;
} sampling;

/* The sample is stratified and random, so that no grid's period hides a shape. */
WEFT_LOOP(sample_row, sampling) {
    int64_t first = weft_share_start(a->pattern.rows, a->strata, i);
    int64_t span = weft_share_start(a->pattern.rows, a->strata, i + 1) - first;
    int64_t row = first + (int64_t)(weft_hash((uint64_t)i) % (uint64_t)span);
    uint32_t length = weft_row_length(&a->pattern, row);
    sampled_row sample = {0, (uint32_t)row, length <= LONGEST_SHAPE ? length : 0, 0, 0};
    if (sample.length > 0)
        sample.hash = hash_shape(&a->pattern, row);
    a->samples[i] = sample;
}

WEFT_LOOP(join_group, sampling) {
    uint64_t hash = a->samples[i].hash, slots = 2 * (uint64_t)a->strata;
    for (uint64_t slot = hash % slots; a->samples[i].length > 0; slot = (slot + 1) % slots) {
        group *g = a->groups + slot;
        uint32_t member = weft_atomic_load(&g->member);
        member = member ? member : weft_atomic_replace(&g->member, 0, (uint32_t)i + 1);
        if (member && a->samples[member - 1].hash != hash)
            continue;
        weft_atomic_add(&g->count, 1);
        if (weft_atomic_load(&g->first_complement) < ~(uint32_t)i)
            weft_atomic_max(&g->first_complement, ~(uint32_t)i);
        return;
    }
}

/* A shape too rare to show in the sample only costs its few rows their compression. */
WEFT_LOOP(list_common, sampling) {
    group g = a->groups[i];
    if (g.count < MIN_OCCURRENCES)
        return;
    sampled_row first = a->samples[~g.first_complement];
    first.occurrences = g.count;
    a->common[weft_atomic_add(a->common_count, 1)] = first;
}

typedef struct dictionary {
    weft_pattern pattern;
    weft_shapes shapes;
    sampled_row *admitted;
    uint16_t *table; /* open addressing; 0 is a free slot. Null if no shape is admitted. */
} dictionary;

WEFT_LOOP(write_shape, dictionary) {
    sampled_row sample = a->admitted[i];
    const int32_t *columns = a->pattern.columns + a->pattern.row_start[sample.row];
    int32_t *shape = a->shapes.words + sample.word;
    if (team.lane == 0)
        shape[0] = (int32_t)sample.length;
    for (uint32_t nth = team.lane; nth < sample.length; nth += team.lanes)
        shape[1 + nth] = columns[nth] - (int32_t)sample.row;
}

WEFT_STEP uint16_t shape_of(const dictionary *known, int64_t row) {
    uint32_t length = weft_row_length(&known->pattern, row);
    if (length == 0)
        return WEFT_EMPTY_SHAPE;
    if (!known->table || length > LONGEST_SHAPE)
        return WEFT_NO_SHAPE;
    for (uint64_t probe = hash_shape(&known->pattern, row);; probe++) {
        uint16_t shape = known->table[probe % TABLE_SLOTS];
        if (!shape)
            return WEFT_NO_SHAPE;
        if (has_shape(&known->pattern, row, known->shapes.words + shape))
            return shape;
    }
}

WEFT_LOOP(look_up, dictionary) {
    a->shapes.of_row[i] = shape_of(a, i);
}

#ifndef __CUDACC__

/* They come in any order. */
static weft_status find_common(weft_workspace *work, sampling *s, uint32_t *count) {
    const weft_stream *stream = work->stream;
    WEFT_TRY(WEFT_TAKE(work, s->samples, s->strata));
    WEFT_TRY(WEFT_TAKE(work, s->common, s->strata / MIN_OCCURRENCES));
    WEFT_TRY(WEFT_TAKE_ZEROED(work, s->groups, 2 * s->strata));
    WEFT_TRY(WEFT_TAKE_ZEROED(work, s->common_count, 1));
    WEFT_TRY(weft_for_each(stream, &sample_row, weft_items(s->strata), s));
    WEFT_TRY(weft_for_each(stream, &join_group, weft_items(s->strata), s));
    WEFT_TRY(weft_for_each(stream, &list_common, weft_items(2 * s->strata), s));
    return weft_device_copy(stream, count, s->common_count, sizeof *count);
}

static int most_common_first(const void *one, const void *other) {
    const sampled_row *a = one, *b = other;
    if (a->occurrences != b->occurrences)
        return a->occurrences > b->occurrences ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

/* Admits those of the `common` shapes, in host memory, for which the dictionary has room. */
static weft_status admit(weft_workspace *work, dictionary *known, sampled_row *common,
                         uint32_t count) {
    uint16_t table[TABLE_SLOTS] = {0};
    int64_t admitted = 0;
    qsort(common, count, sizeof *common, most_common_first);
    for (uint32_t i = 0; i < count; i++) {
        sampled_row sample = common[i];
        if (known->shapes.word_count + 1 + sample.length > MAX_WORDS)
            continue;
        sample.word = (uint32_t)known->shapes.word_count;
        known->shapes.word_count += 1 + (int)sample.length;
        uint64_t probe = sample.hash;
        while (table[probe % TABLE_SLOTS])
            probe++;
        table[probe % TABLE_SLOTS] = (uint16_t)sample.word;
        common[admitted++] = sample;
    }
    WEFT_TRY(WEFT_TAKE_COPY(work, known->table, table, TABLE_SLOTS));
    WEFT_TRY(WEFT_TAKE_COPY(work, known->admitted, common, admitted));
    return weft_for_each(work->stream, &write_shape,
                         weft_teams(admitted, known->shapes.word_count, 1), known);
}

static weft_status admit_common_shapes(weft_workspace *work, dictionary *known) {
    sampling s = {known->pattern, .strata = weft_min(known->pattern.rows, SAMPLED_ROWS)};
    uint32_t count;
    WEFT_TRY(find_common(work, &s, &count));
    if (count == 0)
        return WEFT_OK;
    sampled_row *common;
    weft_status status = WEFT_DOWNLOAD(work->stream, common, s.common, count);
    if (status == WEFT_OK)
        status = admit(work, known, common, count);
    free(common);
    return status;
}

weft_status weft_find_shapes(weft_workspace *work, const weft_pattern *pattern,
                             weft_shapes *shapes) {
    dictionary known = {*pattern, .shapes = {.word_count = 1}};
    WEFT_TRY(WEFT_TAKE_ZEROED(work, known.shapes.words, MAX_WORDS));
    WEFT_TRY(WEFT_TAKE(work, known.shapes.of_row, pattern->rows));
    WEFT_TRY(admit_common_shapes(work, &known));
    *shapes = known.shapes;
    return weft_for_each(work->stream, &look_up, weft_items(pattern->rows), &known);
}

#endif
