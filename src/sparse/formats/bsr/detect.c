/* Detection of the size and the phase of a pattern's dense blocks, from a sample of its rows. */
#define WEFT_LOOP_SET bsr_detect
#include "sparse/formats/bsr/bsr.h"

#include "core/random.h"
#include "device/parallel.h"
#include "sparse/formats/bsr/cost.h"
#include "sparse/formats/bsr/walk.h"

/* With fewer blocks near the diagonal, neither x nor the mirror images stay in the cache. */
#define MIN_NEAR_SHARE 0.8

enum {
    SAMPLES = 128,
    /* In shorter block rows, most of the loads that a team has in flight are wasted. */
    MIN_BLOCKS_PER_ROW = 3,
    MAX_SHAPES = WEFT_BSR_LARGEST * (WEFT_BSR_LARGEST + 1) / 2
};

typedef struct block_sample {
    weft_bsr_counts counts;
    int64_t near_blocks;
} block_sample;

typedef struct sampling {
    weft_pattern pattern;
    int64_t reach;
    int shape_count;
    weft_bsr_shape shapes[MAX_SHAPES];
    block_sample *samples; /* of each shape */
} sampling;

WEFT_LOOP(sample_block_row, sampling) {
    weft_bsr_shape shape = a->shapes[i / SAMPLES];
    int64_t row = (int64_t)(weft_hash((uint64_t)i % SAMPLES) % (uint64_t)a->pattern.rows);
    weft_bsr_walk w = weft_bsr_start_walk(&a->pattern, shape, (row + shape.phase) / shape.size);
    int64_t entries = 0, blocks = 0, near_blocks = 0;
    for (int nth = 0; nth < WEFT_BSR_LARGEST && nth < shape.size; nth++)
        entries += w.end[nth] - w.next[nth];
    while (weft_bsr_next_block(&w)) {
        blocks++;
        near_blocks += weft_max(w.column - w.first_row, w.first_row - w.column) <= a->reach;
    }
    block_sample *sum = &a->samples[i / SAMPLES];
    weft_atomic_add64(&sum->counts.entries, entries);
    weft_atomic_add64(&sum->counts.blocks, blocks);
    weft_atomic_add64(&sum->near_blocks, near_blocks);
}

#ifndef __CUDACC__

static weft_status take_samples(weft_workspace *work, sampling *s, block_sample *samples) {
    WEFT_TRY(WEFT_TAKE_ZEROED(work, s->samples, s->shape_count));
    WEFT_TRY(weft_for_each(work->stream, &sample_block_row,
                           weft_items((int64_t)s->shape_count * SAMPLES), s));
    return weft_device_copy(work->stream, samples, s->samples,
                            (size_t)s->shape_count * sizeof *samples);
}

static bool suits(block_sample s) {
    return s.counts.blocks >= (int64_t)MIN_BLOCKS_PER_ROW * SAMPLES &&
           (double)s.near_blocks >= MIN_NEAR_SHARE * (double)s.counts.blocks;
}

static weft_bsr_shape choose(const weft_block_input *input, const sampling *s,
                             const block_sample *samples) {
    double least = WEFT_BSR_MAX_IF_UNSYMMETRIC;
    weft_bsr_shape best = {0};
    for (int i = 0; i < s->shape_count; i++) {
        weft_bsr_shape shape = s->shapes[i];
        double bytes = weft_bsr_relative_bytes(input, shape.size, samples[i].counts);
        if (!suits(samples[i]) || bytes >= WEFT_BSR_MAX_IF_UNSYMMETRIC)
            continue;
        if (shape.size == input->block_size && shape.phase == input->first_column % shape.size)
            return shape;
        if (bytes < least) {
            least = bytes;
            best = shape;
        }
    }
    return best;
}

weft_status weft_bsr_detect(const weft_block_input *input, int64_t entries, weft_bsr_shape *shape) {
    *shape = (weft_bsr_shape){0};
    if (input->pattern->rows == 0 || input->block_size == 1)
        return WEFT_OK;
    sampling s = {*input->pattern, .reach = weft_bsr_reach(input, entries)};
    for (int size = weft_bsr_smallest_on(input->stream->device); size <= WEFT_BSR_LARGEST; size++)
        for (int phase = 0; phase < size; phase++)
            s.shapes[s.shape_count++] = (weft_bsr_shape){size, phase};
    block_sample samples[MAX_SHAPES];
    weft_workspace work = {.stream = input->stream};
    weft_status status = take_samples(&work, &s, samples);
    weft_workspace_close(&work);
    if (status == WEFT_OK)
        *shape = choose(input, &s, samples);
    return status;
}

#endif
