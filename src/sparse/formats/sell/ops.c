/* The operations of the SELL format. */
#include "sparse/formats/sell/sell.h"

#include "core/text.h"
#include "device/kernels.h"

WEFT_DECLARE_CPU_KERNELS(weft_sell_kernel, weft_sell);
WEFT_DECLARE_CPU_KERNELS(weft_sell_spmm_kernel, weft_sell_spmm);
WEFT_DECLARE_CPU_KERNELS(weft_sell_kernel, weft_sell_complex);
WEFT_DECLARE_CPU_KERNELS(weft_sell_spmm_kernel, weft_sell_by_vector_complex);

static void list_arrays(const weft_block *block, weft_format_arrays *list) {
    weft_sell *s = block->state;
    weft_list_array(list, WEFT_INDEX_TABLE(s->slices, s->slice_count));
    weft_list_array(list, WEFT_INDEX_TABLE(s->codes, s->code_words));
    weft_list_array(list, WEFT_INDEX_TABLE(s->shapes, s->shape_words));
    weft_list_array(list, WEFT_INDEX_TABLE(s->task_start, s->task_start ? s->tasks + 1 : 0));
}

static weft_status multiply(const weft_stream *stream, const weft_block *block,
                            const weft_spmv *spmv) {
    static weft_sell_kernel *const kernels[][WEFT_BACKENDS][2] = {
        {WEFT_KERNELS(weft_sell)}, {WEFT_KERNELS(weft_sell_complex)}};
    return WEFT_BLOCK_KERNEL(kernels, stream, block)(stream, block->state, block->values,
                                                     spmv->x.data, &spmv->epilogue);
}

static weft_status multiply_several(const weft_stream *stream, const weft_block *block,
                                    const weft_spmm_pass *pass) {
    static weft_sell_spmm_kernel *const kernels[][WEFT_BACKENDS][2] = {
        {WEFT_KERNELS(weft_sell_spmm)},
        {WEFT_CPU_KERNELS(weft_sell_by_vector_complex),
         {WEFT_CUDA_KERNEL(weft_sell_spmm_complex_f64_cuda),
          WEFT_CUDA_KERNEL(weft_sell_spmm_complex_f32_cuda)}}};
    return WEFT_BLOCK_KERNEL(kernels, stream, block)(stream, block->state, block->values, pass);
}

static void describe(const weft_block *block, char *text, size_t capacity) {
    static const char *const names[WEFT_CODINGS] = {"no index",         "an index a row",
                                                    "shared diagonals", "shared columns",
                                                    "16-bit columns",   "32-bit columns"};
    const weft_sell *sell = block->state;
    if (sell->lanes_per_row > 1)
        weft_append(text, capacity, ", %d lanes a row", sell->lanes_per_row);
    for (int coding = 0; coding < WEFT_CODINGS; coding++) {
        int64_t entries = sell->coded_entries[coding];
        if (entries > block->entries / 200)
            weft_append(text, capacity, ", %.0f%% with %s",
                        100.0 * (double)entries / (double)block->entries, names[coding]);
    }
}

const weft_format_ops weft_sell_format = {
    .name = "SELL",
    .state_bytes = sizeof(weft_sell),
    .build = weft_sell_build,
    .arrays = list_arrays,
    .multiply = multiply,
    .multiply_several = multiply_several,
    .to_csr = weft_sell_to_csr,
    .describe = describe,
};
