/* The operations of the segmented-sum format. */
#include "sparse/formats/segmented/segmented.h"

#include "core/text.h"
#include "device/kernels.h"

WEFT_DECLARE_CPU_KERNELS(weft_segmented_kernel, weft_segmented);
WEFT_DECLARE_CPU_KERNELS(weft_segmented_kernel, weft_segmented_complex);
WEFT_DECLARE_CPU_KERNELS(weft_segmented_spmm_kernel, weft_segmented_spmm);

static void list_arrays(const weft_block *block, weft_format_arrays *list) {
    weft_segmented *b = block->state;
    int64_t element_bytes = (int64_t)weft_type_bytes(block->vector_type);
    weft_list_array(list,
                    WEFT_INDEX_TABLE(b->narrow_columns, b->narrow_chunks * WEFT_CHUNK_ENTRIES));
    weft_list_array(list, WEFT_INDEX_TABLE(b->wide_columns,
                                           (b->chunks - b->narrow_chunks) * WEFT_CHUNK_ENTRIES));
    weft_list_array(list, WEFT_INDEX_TABLE(b->ends, b->chunks * WEFT_CHUNK_ENTRIES / 8));
    weft_list_array(list, WEFT_INDEX_TABLE(b->runs, b->run_count + 1));
    weft_list_array(list, WEFT_INDEX_TABLE(b->groups, b->column_blocks * b->group_count));
    weft_list_array(list, WEFT_INDEX_TABLE(b->spills, b->spill_count));
    weft_list_array(list, WEFT_INDEX_TABLE(b->spill_groups, b->group_count));
    weft_list_array(list, WEFT_INDEX_TABLE(b->column_order, b->ordered_columns));
    weft_list_array(list, WEFT_SCRATCH_ARRAY(b->sums, b->segments * element_bytes, 2));
    weft_list_array(list, WEFT_SCRATCH_ARRAY(b->carries, b->run_count * element_bytes, 2));
    weft_list_array(list, WEFT_SCRATCH_ARRAY(b->ordered_x, b->ordered_columns * element_bytes, 2));
}

static weft_status prepare(const weft_device *device, const weft_block *block) {
    weft_segmented *b = block->state;
    b->is_on_gpu = weft_is_gpu(device);
    if (b->is_on_gpu && b->narrow_runs > 0)
        return WEFT_CUDA_KERNEL(weft_segmented_prepare_cuda)(device);
    return WEFT_OK;
}

static weft_status multiply(const weft_stream *stream, const weft_block *block,
                            const weft_spmv *spmv) {
    static weft_segmented_kernel *const kernels[][WEFT_BACKENDS][2] = {
        {WEFT_KERNELS(weft_segmented)}, {WEFT_KERNELS(weft_segmented_complex)}};
    const weft_segmented *b = block->state;
    const void *x = spmv->x.data;
    if (b->column_order) {
        WEFT_TRY(stream->device->ops->gather(stream, b->ordered_x, x, b->column_order,
                                             b->ordered_columns, weft_type_bytes(spmv->x.type)));
        x = b->ordered_x;
    }
    return WEFT_BLOCK_KERNEL(kernels, stream, block)(stream, b, block->values, x, &spmv->epilogue);
}

static bool lacks_several(const weft_block *block) {
    const weft_segmented *b = block->state;
    return b->is_on_gpu || b->column_blocks != 1 || b->column_order || b->run_count == 0 ||
           weft_is_complex(block->storage_type);
}

static weft_status multiply_several(const weft_stream *stream, const weft_block *block,
                                    const weft_spmm_pass *pass) {
    static weft_segmented_spmm_kernel *const kernels[][2] = {WEFT_CPU_KERNELS(weft_segmented_spmm)};
    return kernels[stream->device->isa][block->storage_type](stream, block->state, block->values,
                                                             pass);
}

static void describe(const weft_block *block, char *text, size_t capacity) {
    const weft_segmented *b = block->state;
    if (b->is_column_blocked)
        weft_append(text, capacity, ", %d with 16-bit and %d with 32-bit columns%s",
                    b->narrow_blocks, b->column_blocks - b->narrow_blocks,
                    b->column_order ? ", the most used first" : "");
    weft_append(text, capacity, ", %" PRId64 " run%s", b->run_count, b->run_count == 1 ? "" : "s");
}

const weft_format_ops weft_segmented_format = {
    .name = "segmented",
    .state_bytes = sizeof(weft_segmented),
    .build = weft_segmented_build,
    .arrays = list_arrays,
    .multiply = multiply,
    .to_csr = weft_segmented_to_csr,
    .describe = describe,
    .prepare = prepare,
    .multiply_several = multiply_several,
    .lacks_several = lacks_several,
};
