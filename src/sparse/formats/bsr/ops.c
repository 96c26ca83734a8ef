/* The operations of the BSR format, with the search for symmetry in each new set of values. */
#include "sparse/formats/bsr/bsr.h"

#include "core/text.h"
#include "device/kernels.h"

WEFT_DECLARE_CPU_KERNELS(weft_bsr_kernel, weft_bsr);
WEFT_DECLARE_CPU_KERNELS(weft_bsr_spmm_kernel, weft_bsr_spmm);

static weft_format_array unread_by_spmv(weft_format_array item) {
    item.passes = 0;
    return item;
}

static void list_arrays(const weft_block *block, weft_format_arrays *list) {
    weft_bsr *b = block->state;
    weft_list_array(list, WEFT_INDEX_TABLE(b->starts, b->block_rows + 1));
    weft_list_array(list, WEFT_INDEX_TABLE(b->links, b->blocks));
    weft_list_array(list, unread_by_spmv(WEFT_INDEX_TABLE(b->lower_starts, b->block_rows + 1)));
    weft_list_array(list, unread_by_spmv(WEFT_INDEX_TABLE(b->mirrors, b->lower_blocks)));
    weft_list_array(list, unread_by_spmv(WEFT_INDEX_TABLE(b->mirrored, 1)));
}

static weft_status fill_and_relink(const weft_stream *stream, const weft_block *block,
                                   weft_fill fill) {
    const weft_bsr *b = block->state;
    WEFT_TRY(weft_fill_values(stream, &fill));
    if (weft_is_gpu(stream->device))
        return WEFT_CUDA_KERNEL(weft_bsr_relink_cuda)(stream, b, block->values, fill.type);
    uint32_t mirrored = 0;
#pragma omp parallel for num_threads(stream->device->threads) reduction(+ : mirrored)
    for (int64_t row = 0; row < b->block_rows; row++)
        mirrored += weft_bsr_relink(b, block->values, fill.type, row, 0, 1);
    *b->mirrored = mirrored;
    return WEFT_OK;
}

static weft_status count_unread(const weft_stream *stream, const weft_block *block,
                                int64_t *unread) {
    const weft_bsr *b = block->state;
    uint32_t mirrored;
    WEFT_TRY(weft_device_copy(stream, &mirrored, b->mirrored, sizeof mirrored));
    *unread = (int64_t)mirrored * b->shape.size * b->shape.size;
    return WEFT_OK;
}

static weft_status multiply(const weft_stream *stream, const weft_block *block,
                            const weft_spmv *spmv) {
    static weft_bsr_kernel *const kernels[WEFT_BACKENDS][2] = {WEFT_KERNELS(weft_bsr)};
    return kernels[weft_backend(stream->device)][block->storage_type](stream, block, spmv->x.data,
                                                                      &spmv->epilogue);
}

static weft_status multiply_several(const weft_stream *stream, const weft_block *block,
                                    const weft_spmm_pass *pass) {
    static weft_bsr_spmm_kernel *const kernels[WEFT_BACKENDS][2] = {WEFT_KERNELS(weft_bsr_spmm)};
    return kernels[weft_backend(stream->device)][block->storage_type](stream, block, pass);
}

static void describe(const weft_block *block, char *text, size_t capacity) {
    const weft_bsr *b = block->state;
    weft_append(text, capacity, ", as %d x %d blocks (symmetric pairs are read once)",
                b->shape.size, b->shape.size);
}

const weft_format_ops weft_bsr_format = {
    .name = "BSR",
    .state_bytes = sizeof(weft_bsr),
    .build = weft_bsr_build,
    .arrays = list_arrays,
    .multiply = multiply,
    .multiply_several = multiply_several,
    .to_csr = weft_bsr_to_csr,
    .describe = describe,
    .fill = fill_and_relink,
    .count_unread = count_unread,
};
