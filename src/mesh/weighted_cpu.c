/* The default variant on the CPU. Vectors run along the levels, so a weight serves a whole one. */
#include "mesh/weighted.h"

#include "core/numbers.h"
#include "device/cpu/cpu.h"
#include "mesh/lanes.h"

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

INLINE void sum_piece(const job *j, piece p) {
    const weft_weighted *w = j->w;
    const uint32_t *offsets = w->offsets + p.row * w->reads;
    const real *weights = (const real *)w->weights + p.row * w->reads * w->outputs + p.output;
    lanes sums[PAIR][VECTORS] = {{{0}}};
    for (int input = 0; input < w->inputs; input++) {
        size_t stride = p.is_contiguous ? 1 : w->in_stride[input];
        for (int slot = w->first[input]; slot < w->first[input + 1]; slot++) {
            if (offsets[slot] == WEFT_NOWHERE)
                break;
            const real *from =
                (const real *)j->fields->in[input] + offsets[slot] + p.level * stride;
#pragma GCC unroll 8
            for (int i = 0; i < p.vectors; i++) {
                lanes x = load_levels(from + (size_t)i * WIDTH * stride, stride, p.count);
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
            store_levels(to + (size_t)i * WIDTH * stride, stride, p.count, sums[o][i],
                         w->exceeds_cache);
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
             row < (patch + 1) * w->block && w->targets[row] != WEFT_NOWHERE; row++) {
            int output = 0;
            for (; output + PAIR <= w->outputs; output += PAIR)
                sum_column(j, (piece){row, level, output, .outputs = PAIR}, end);
            if (output < w->outputs)
                sum_column(j, (piece){row, level, output, .outputs = 1}, end);
        }
    }
    end_streaming();
}

static void fill_stage(const job *j, int64_t patch, size_t level, int count, lanes *stage) {
    const weft_weighted *w = j->w;
    const uint32_t *needs = w->needs + patch * w->stage_first[w->inputs];
    for (int input = 0; input < w->inputs; input++) {
        size_t stride = w->in_stride[input];
        const real *field = (const real *)j->fields->in[input] + level * stride;
        for (int place = w->stage_first[input];
             place < w->stage_first[input + 1] && needs[place] != WEFT_NOWHERE; place++)
            stage[place] = load_levels(field + needs[place], stride, count);
    }
}

INLINE void sum_from_stage(const job *j, piece p, const lanes *stage) {
    const weft_weighted *w = j->w;
    const uint16_t *places = w->places + p.row * w->reads;
    const real *weights = (const real *)w->weights + p.row * w->reads * w->outputs + p.output;
    lanes sums[PAIR] = {{0}};
    for (int slot = 0; slot < w->reads; slot++)
        for (int o = 0; o < p.outputs; o++)
            sums[o] += weights[slot * w->outputs + o] * stage[places[slot]];
    for (int o = 0; o < p.outputs; o++)
        store_levels((real *)j->fields->out[p.output + o] + w->targets[p.row] +
                         p.level * w->out_stride,
                     w->out_stride, p.count, sums[o], false);
}

static void sum_staged(const void *argument, int64_t patch) {
    const job *j = argument;
    const weft_weighted *w = j->w;
    lanes stage[WEFT_CPU_STAGE + 1];
    stage[w->stage_first[w->inputs]] = (lanes){0};
    for (size_t level = 0; level < w->shape.levels; level += WIDTH) {
        int count = (int)weft_min(WIDTH, (int64_t)(w->shape.levels - level));
        fill_stage(j, patch, level, count, stage);
        for (int64_t row = patch * w->block;
             row < (patch + 1) * w->block && w->targets[row] != WEFT_NOWHERE; row++) {
            int output = 0;
            for (; output + PAIR <= w->outputs; output += PAIR)
                sum_from_stage(j, (piece){row, level, output, PAIR, .count = count}, stage);
            if (output < w->outputs)
                sum_from_stage(j, (piece){row, level, output, 1, .count = count}, stage);
        }
    }
}

weft_weighted_cpu_fn WEFT_VARIANT(weft_weighted_run);

void WEFT_VARIANT(weft_weighted_run)(const weft_stream *stream, const weft_weighted *w,
                                     weft_launch launch, const weft_fields *fields) {
    job j = {w, fields, (int)weft_round_up(launch.levels, WIDTH)};
    weft_cpu_run(stream, w->patches, w->is_staged ? sum_staged : sum_directly, &j);
}
