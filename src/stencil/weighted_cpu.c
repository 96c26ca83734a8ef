/* The default variant on the CPU. Vectors run along the levels, so a weight serves a whole one. */
#include "stencil/weighted.h"

#include "core/numbers.h"
#include "device/cpu/cpu.h"
#include "device/cpu/lanes.h"

enum {
    VECTORS = 5, /* of a column, summed at once; with two outputs they fill AVX2's registers */
    PAIR = 2
};

typedef struct job {
    const weft_weighted *w;
    const weft_fields *fields;
    int levels; /* of a pass over a patch */
} job;

/* Up to two outputs of a row, on `vectors` vectors of `count` levels. */
typedef struct piece {
    int64_t row;
    size_t level;
    int output, outputs;
    int vectors, count;
    bool is_contiguous;
} piece;

/* The slots whose columns the next row is the first to read. */
INLINE uint32_t fresh_in_next_row(const weft_weighted *w, piece p) {
    bool asks = p.is_contiguous && p.output == 0 && w->fresh;
    return asks && p.row + 1 < (int64_t)w->patches * w->block ? w->fresh[p.row + 1] : 0;
}

/* The hardware prefetcher stops at each page boundary and at each jump within a patch. Prefetching
 * a whole row's lines at once would stall, so each piece prefetches its own levels. */
INLINE void prefetch_levels(const real *column, piece p) {
    size_t end = p.level + (size_t)p.vectors * WIDTH;
    for (size_t at = (p.level + LINE - 1) / LINE * LINE; at < end; at += LINE)
        __builtin_prefetch(column + at, 0, 2);
}

INLINE void sum_piece(const job *j, piece p) {
    const weft_weighted *w = j->w;
    const uint32_t *offsets = w->offsets + p.row * w->reads;
    const real *weights = (const real *)w->weights + p.row * w->reads * w->outputs + p.output;
    uint32_t fresh = fresh_in_next_row(w, p);
    lanes sums[PAIR][VECTORS] = {{{0}}};
    for (int input = 0; input < w->inputs; input++) {
        size_t stride = p.is_contiguous ? 1 : w->in_stride[input];
        for (int slot = w->first[input]; slot < w->first[input + 1]; slot++) {
            if (offsets[slot] == WEFT_NO_OFFSET)
                break;
            const real *field = j->fields->in[input],
                       *from = field + offsets[slot] + p.level * stride;
            if (slot < 32 && fresh >> slot & 1)
                prefetch_levels(field + offsets[w->reads + slot], p);
#pragma GCC unroll 8
            for (int i = 0; i < p.vectors; i++) {
                lanes x = load_lanes(from + (size_t)i * WIDTH * stride, stride, p.count);
                for (int o = 0; o < p.outputs; o++)
                    sums[o][i] += weights[slot * w->outputs + o] * x;
            }
        }
    }
    size_t stride = p.is_contiguous ? 1 : w->out_stride;
#pragma GCC unroll 2
    for (int o = 0; o < p.outputs; o++) {
        real *to = (real *)j->fields->out[p.output + o] + w->targets[p.row] + p.level * stride;
#pragma GCC unroll 8
        for (int i = 0; i < p.vectors; i++)
            store_lanes(to + (size_t)i * WIDTH * stride, stride, p.count, sums[o][i]);
    }
}

INLINE void sum_column(const job *j, piece p, size_t end) {
    bool is_contiguous = j->w->out_stride == 1;
    for (int input = 0; input < j->w->inputs; input++)
        is_contiguous = is_contiguous && j->w->in_stride[input] == 1;
    for (; is_contiguous && p.level + VECTORS * WIDTH <= end; p.level += VECTORS * WIDTH)
        sum_piece(j, (piece){p.row, p.level, p.output, p.outputs, VECTORS, WIDTH, true});
    for (; is_contiguous && p.level + WIDTH <= end; p.level += WIDTH)
        sum_piece(j, (piece){p.row, p.level, p.output, p.outputs, 1, WIDTH, true});
    if (is_contiguous && p.level < end &&
        end >= WIDTH) { /* summing a few again beats single loads */
        sum_piece(j, (piece){p.row, end - WIDTH, p.output, p.outputs, 1, WIDTH, true});
        return;
    }
    for (; p.level < end; p.level += WIDTH)
        sum_piece(j, (piece){p.row, p.level, p.output, p.outputs, 1,
                             (int)weft_min(WIDTH, (int64_t)(end - p.level)), false});
}

static void sum_directly(const void *argument, int64_t patch) {
    const job *j = argument;
    const weft_weighted *w = j->w;
    for (size_t level = 0; level < w->shape.levels; level += (size_t)j->levels) {
        size_t end = (size_t)weft_min(w->shape.levels, (int64_t)level + j->levels);
        for (int64_t row = patch * w->block;
             row < (patch + 1) * w->block && w->targets[row] != WEFT_NO_OFFSET; row++) {
            int output = 0;
            for (; output + PAIR <= w->outputs; output += PAIR)
                sum_column(j, (piece){row, level, output, .outputs = PAIR}, end);
            if (output < w->outputs)
                sum_column(j, (piece){row, level, output, .outputs = 1}, end);
        }
    }
}

/* Whether the next WIDTH offsets, which ascend, are consecutive. */
INLINE bool is_run(const uint32_t *offsets) {
    return offsets[WIDTH - 1] - offsets[0] == WIDTH - 1 && offsets[WIDTH - 1] != WEFT_NO_OFFSET;
}

/* A vector of levels of one patch. */
typedef struct layer {
    int64_t patch;
    size_t level;
    int count;
} layer;

static void fill_stage(const job *j, layer at, lanes *stage) {
    const weft_weighted *w = j->w;
    const uint32_t *needs = w->needs + at.patch * w->stage_first[w->inputs];
    for (int input = 0; input < w->inputs; input++) {
        size_t stride = w->in_stride[input];
        const real *field = (const real *)j->fields->in[input] + at.level * stride;
        int place = w->stage_first[input], end = w->stage_first[input + 1];
        while (place < end && needs[place] != WEFT_NO_OFFSET) {
            if (place + WIDTH > end || !is_run(needs + place)) {
                stage[place] = load_lanes(field + needs[place], stride, at.count);
                place++;
                continue;
            }
            lanes square[WIDTH];
#pragma GCC unroll 16
            for (int i = 0; i < WIDTH; i++)
                square[i] =
                    load_lanes(field + needs[place] + (i < at.count ? i * stride : 0), 1, WIDTH);
            transpose(square);
#pragma GCC unroll 16
            for (int i = 0; i < WIDTH; i++)
                stage[place++] = square[i];
        }
    }
}

/* A layer is hundreds of short runs, more than the hardware prefetcher can follow. So the next one
 * is prefetched, a little with each row of this one. */
typedef struct lookout {
    layer next;
    int input, place;
    uintptr_t line; /* the last that was prefetched */
} lookout;

INLINE void look_ahead(const job *j, lookout *l, int end) {
    const weft_weighted *w = j->w;
    const uint32_t *needs = w->needs + l->next.patch * w->stage_first[w->inputs];
    for (; l->place < end; l->place += LINE / 2) {
        while (l->place >= w->stage_first[l->input + 1])
            l->input++;
        if (needs[l->place] == WEFT_NO_OFFSET)
            continue;
        size_t stride = w->in_stride[l->input];
        const real *from =
            (const real *)j->fields->in[l->input] + l->next.level * stride + needs[l->place];
        for (int i = 0; (uintptr_t)from / 64 != l->line && i < l->next.count; i++)
            __builtin_prefetch(from + i * stride, 0, 2);
        l->line = (uintptr_t)from / 64;
    }
}

/* WIDTH rows, of which the last may be padding. */
INLINE void sum_rows(const job *j, piece p, const lanes *stage) {
    const weft_weighted *w = j->w;
    const uint32_t *targets = w->targets + p.row;
    size_t stride = w->out_stride;
    lanes sums[PAIR][WIDTH];
    for (int first = 0; first < WIDTH; first += PAIR) {
        const uint16_t *places = w->places + (p.row + first) * w->reads;
        const real *weights =
            (const real *)w->weights + (p.row + first) * w->reads * w->outputs + p.output;
        lanes own[PAIR][PAIR] = {{{0}}};
        for (int slot = 0; slot < w->reads; slot++)
            for (int row = 0, at = slot; row < PAIR; row++, at += w->reads)
                for (int o = 0; o < p.outputs; o++)
                    own[o][row] += weights[at * w->outputs + o] * stage[places[at]];
        for (int o = 0; o < p.outputs; o++)
            memcpy(&sums[o][first], own[o], sizeof own[o]);
    }
    for (int o = 0; o < p.outputs; o++) {
        real *to = (real *)j->fields->out[p.output + o] + p.level * stride;
        for (size_t i = WIDTH; i < 2 * WIDTH && p.level + i < w->shape.levels; i++)
            __builtin_prefetch(to + targets[0] + i * stride, 1, 2);
        if (is_run(targets)) {
            transpose(sums[o]);
            for (int i = 0; i < p.count; i++)
                store_lanes(to + targets[0] + i * stride, 1, WIDTH, sums[o][i]);
        } else {
            for (int row = 0; row < WIDTH && targets[row] != WEFT_NO_OFFSET; row++)
                store_lanes(to + targets[row], stride, p.count, sums[o][row]);
        }
    }
}

static layer layer_at(const weft_weighted *w, int64_t patch, size_t level) {
    if (level >= w->shape.levels)
        return patch + 1 < w->patches ? layer_at(w, patch + 1, 0) : (layer){patch, 0, 0};
    return (layer){patch, level, (int)weft_min(WIDTH, (int64_t)(w->shape.levels - level))};
}

static void sum_staged(const void *argument, int64_t patch) {
    const job *j = argument;
    const weft_weighted *w = j->w;
    int places = w->stage_first[w->inputs];
    lanes stage[WEFT_CPU_STAGE + 1];
    stage[places] = (lanes){0};
    for (size_t level = 0; level < w->shape.levels; level += WIDTH) {
        layer at = layer_at(w, patch, level);
        lookout ahead = {.next = layer_at(w, patch, level + WIDTH)};
        fill_stage(j, at, stage);
        for (int row = 0; row < w->block; row += WIDTH) {
            piece p = {patch * w->block + row, level, .count = at.count};
            look_ahead(j, &ahead, places * (row + WIDTH) / w->block);
            if (w->targets[p.row] == WEFT_NO_OFFSET)
                continue;
            for (p.outputs = PAIR; p.output + PAIR <= w->outputs; p.output += PAIR)
                sum_rows(j, p, stage);
            p.outputs = 1;
            if (p.output < w->outputs)
                sum_rows(j, p, stage);
        }
    }
}

weft_weighted_cpu_fn WEFT_VARIANT(weft_weighted_run);

void WEFT_VARIANT(weft_weighted_run)(const weft_stream *stream, const weft_weighted *w,
                                     weft_launch launch, const weft_fields *fields) {

    job j = {w, fields, (int)weft_round_up(launch.levels, WIDTH)};
    weft_cpu_run_long(stream, w->patches, w->is_staged ? sum_staged : sum_directly, &j);
}
