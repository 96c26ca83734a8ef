/* The default variant: some rows of a stencil as tables of weights, laid out for a device.
 *
 * Rows are grouped into patches of up to `block`. A staged patch first copies each element that it
 * reads of some levels into a buffer, the stage, which is in shared memory on a GPU and in cache on
 * the CPU. Its rows then index the stage, and without staging the fields. Every kernel adds a row's
 * slots in the same order. */
#ifndef WEFT_STENCIL_WEIGHTED_H
#define WEFT_STENCIL_WEIGHTED_H

#include "device/device.h"
#include "stencil/fields.h"

enum {
    WEFT_MAX_ROUNDS = 12,  /* of a GPU's stage: the elements that one thread copies for a level */
    WEFT_GPU_STAGES = 5,   /* the levels in flight */
    WEFT_CPU_STAGE = 2304, /* the most elements of a level */
    WEFT_MAX_STAGED_READS = 20, /* on a GPU, whose threads keep their weights in registers */
    WEFT_MAX_STAGED_OUTPUTS = 2
};

typedef struct weft_weighted {
    weft_field_shape shape;
    int inputs, outputs, reads;
    int first[WEFT_MOST_FIELDS + 1]; /* the first slot of each input */
    uint32_t in_stride[WEFT_MOST_FIELDS], out_stride;
    int32_t patches;
    int block;
    bool is_staged, marks_fresh;
    bool rows_side_by_side; /* a patch's tables are [entry][row], and otherwise [row][entry] */

    /* A GPU's last few patches would run alone, so each is split by levels into several pieces. */
    int32_t tail;
    int tail_pieces;
    /* Each input's first place in a stage. The place after the last holds zero. */
    int stage_first[WEFT_MOST_FIELDS + 1];

    uint32_t *targets; /* [patch][row]: the offset of the outputs, or WEFT_NO_OFFSET */
    void *weights;     /* with the entries [slot][output] */
    uint32_t *offsets; /* if not staged, for each slot; or WEFT_NO_OFFSET */
    uint32_t *fresh;   /* for columns on the CPU: which of a row's first 32 slots its patch has not
                          read yet */
    uint16_t *places;  /* if staged, for each slot */
    uint32_t *needs;   /* if staged, [patch][place]: its offset, or WEFT_NO_OFFSET */
    int64_t bytes;
} weft_weighted;

/* Where a table with `entries` for each row has one of them. */
WEFT_ANYWHERE int64_t weft_weighted_at(const weft_weighted *w, int64_t patch, int row, int entries,
                                       int entry) {
    return patch * w->block * entries +
           (w->rows_side_by_side ? entry * w->block + row : row * entries + entry);
}

/* Lays the rows out on the host. It replaces WEFT_AUTO in `launch`. Free it on failure too. */
weft_status weft_weighted_lay_out(const weft_device *device, const weft_stencil *stencil,
                                  weft_field_shape shape, weft_point_list rows, weft_launch *launch,
                                  weft_weighted *w);
/* Moves it to the device. On failure it is left empty. */
weft_status weft_weighted_upload(const weft_stream *stream, weft_weighted *w);
void weft_weighted_free(void (*release)(void *), weft_weighted *w);

/* Does the first two. On failure it is left empty. */
weft_status weft_weighted_plan(const weft_stream *stream, const weft_stencil *stencil,
                               weft_field_shape shape, weft_point_list rows, weft_launch *launch,
                               weft_weighted *w);
/* Loads its kernel, before the first run. */
weft_status weft_weighted_prepare(const weft_device *device, const weft_weighted *w,
                                  weft_launch launch, weft_kernel_attributes *attributes);
weft_status weft_weighted_run(const weft_stream *stream, const weft_weighted *w, weft_launch launch,
                              const weft_fields *fields);

typedef void weft_weighted_cpu_fn(const weft_stream *stream, const weft_weighted *w,
                                  weft_launch launch, const weft_fields *fields);

WEFT_INTERNAL weft_status weft_weighted_run_cuda(const weft_stream *stream, const weft_weighted *w,
                                                 weft_launch launch, const weft_fields *fields);
WEFT_INTERNAL weft_status weft_weighted_prepare_cuda(const weft_device *device,
                                                     const weft_weighted *w, weft_launch launch,
                                                     weft_kernel_attributes *attributes);

#endif
