/* What all sparse formats share: the life of their arrays, and the calls through their ops. */
#include "sparse/block.h"

#include "core/memory.h"
#include "core/numbers.h"

static weft_format_arrays list_arrays(weft_block *block) {
    weft_format_arrays list = {0};
    weft_format_array sources = WEFT_INDEX_TABLE(block->sources, block->stored);
    sources.passes = 0;
    weft_list_array(&list, sources);
    weft_list_array(&list, WEFT_INDEX_TABLE(block->row_map, block->row_map ? block->rows : 0));
    if (block->state)
        block->ops->arrays(block, &list);
    int64_t value_bytes = block->stored * (int64_t)weft_type_bytes(block->storage_type);
    weft_list_array(&list, WEFT_SCRATCH_ARRAY(block->values, value_bytes, 1));
    return list;
}

/* Reads and clears the member. */
static void *take(weft_format_array item) {
    void *memory, *null = NULL;
    memcpy(&memory, item.member, sizeof memory);
    memcpy(item.member, &null, sizeof null);
    return memory;
}

weft_status weft_block_build(const weft_format_ops *ops, const weft_block_input *input,
                             const void *options, weft_block *block) {
    weft_block_input counted = *input;
    *block = (weft_block){0};
    WEFT_TRY(weft_count_input_entries(&counted));
    *block = (weft_block){.ops = ops,
                          .storage_type = input->storage_type,
                          .vector_type = input->vector_type,
                          .rows = input->pattern->rows,
                          .cols = input->pattern->cols,
                          .entries = counted.entries,
                          .state = weft_zeroed_array(1, ops->state_bytes)};
    bool declined = false;
    weft_workspace work = {.stream = input->stream};
    weft_status status =
        block->state ? ops->build(input, &work, options, block, &declined) : WEFT_ERR_MEMORY;
    weft_workspace_close(&work);
    if (status != WEFT_OK || declined)
        weft_block_destroy(input->stream, block);
    return status;
}

weft_status weft_block_install(const weft_stream *stream, weft_block *block) {
    /* A SIMD load of complex numbers reaches twice as far past the end. */
    int64_t more_slack = weft_is_complex(block->storage_type) ? WEFT_SLACK_BYTES : 0;
    weft_format_arrays list = list_arrays(block);
    for (const weft_format_array *item = list.items; item < list.items + list.count; item++)
        if (item->is_scratch)
            WEFT_TRY(weft_device_array(stream, item->member, item->bytes + more_slack, 1));
    return block->ops->prepare ? block->ops->prepare(stream->device, block) : WEFT_OK;
}

void weft_block_destroy(const weft_stream *stream, weft_block *block) {
    weft_format_arrays list = list_arrays(block);
    for (int i = 0; i < list.count; i++)
        stream->device->ops->release_pooled(stream, take(list.items[i]));
    free(block->state);
    *block = (weft_block){0};
}

weft_status weft_block_fill(const weft_stream *stream, const weft_block *block, const void *given,
                            weft_value_map map) {
    if (!weft_block_exists(block))
        return WEFT_OK;
    weft_fill fill = {block->values, block->sources,      block->stored, 1, given,
                      map,           block->storage_type, false};
    return block->ops->fill ? block->ops->fill(stream, block, fill)
                            : weft_fill_values(stream, &fill);
}

/* Several vectors go through spmm/, and no format yet has kernels for mixed precision. */
static weft_status require_kernel(const weft_block *block, weft_vec x, weft_vec y) {
    if (x.count != 1 || y.count != 1)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the %s format multiplies one vector at a time, but x has %d and y has %d",
                         block->ops->name, x.count, y.count);
    if (x.type != block->storage_type || y.type != x.type || block->vector_type != x.type)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the %s format needs x and y in the precision of its values",
                         block->ops->name);
    return WEFT_OK;
}

weft_status weft_block_multiply(const weft_stream *stream, const weft_block *block, weft_vec x,
                                weft_vec y, const weft_epilogue *epilogue) {
    if (block->rows == 0)
        return WEFT_OK;
    WEFT_TRY(require_kernel(block, x, y));
    weft_spmv spmv = {x, y, *epilogue};
    spmv.epilogue.y = y.data;
    spmv.epilogue.row_map = block->row_map;
    spmv.epilogue.accumulates = block->accumulates;
    return block->ops->multiply(stream, block, &spmv);
}

weft_status weft_block_to_csr(const weft_stream *stream, const weft_block *block,
                              weft_csr_sink sink) {
    sink.stored = block->values;
    sink.type = block->storage_type;
    sink.sources = block->sources;
    sink.row_map = block->row_map;
    return block->entries > 0 ? block->ops->to_csr(stream, block, &sink) : WEFT_OK;
}

weft_status weft_block_measure(const weft_stream *stream, weft_block *block,
                               weft_block_bytes *bytes) {
    *bytes = (weft_block_bytes){0};
    if (!weft_block_exists(block))
        return WEFT_OK;
    int64_t vector_elements =
        weft_min(block->cols, block->entries) + block->rows * (block->accumulates ? 2 : 1);
    int64_t unread = 0;
    if (block->ops->count_unread)
        WEFT_TRY(block->ops->count_unread(stream, block, &unread));
    bytes->streamed = vector_elements * (int64_t)weft_type_bytes(block->vector_type) -
                      unread * (int64_t)weft_type_bytes(block->storage_type);
    weft_format_arrays list = list_arrays(block);
    for (int i = 0; i < list.count; i++) {
        bytes->held += list.items[i].bytes;
        bytes->streamed += list.items[i].bytes * list.items[i].passes;
    }
    return WEFT_OK;
}
