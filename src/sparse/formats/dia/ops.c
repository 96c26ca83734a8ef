/* The operations of the DIA format, with the analysis of each new set of values. */
#include "sparse/formats/dia/dia.h"

#include "core/memory.h"
#include "core/text.h"
#include "device/cpu/threads.h"
#include "device/kernels.h"

WEFT_DECLARE_CPU_KERNELS(weft_dia_kernel, weft_dia);
WEFT_DECLARE_CPU_KERNELS(weft_dia_spmm_kernel, weft_dia_spmm);

static void list_arrays(const weft_block *block, weft_format_arrays *list) {
    weft_dia *d = block->state;
    const int64_t word = sizeof(uint32_t);
    weft_list_array(list, WEFT_INDEX_TABLE(d->is_unsymmetric, 1));
    weft_list_array(list, WEFT_INDEX_TABLE(d->dictionary.count, 1));
    weft_list_array(list,
                    WEFT_SCRATCH_ARRAY(d->dictionary.originals, d->dictionary.groups * word, 0));
    weft_list_array(list,
                    WEFT_SCRATCH_ARRAY(d->dictionary.slots, d->dictionary.slot_count * word, 0));
}

/* The CPU has no blocks, so a diagonal's mirror images lie in a row. */
static bool is_mirrored(const weft_dia *d, int diagonal, const char *values, int64_t bytes) {
    return memcmp(values + weft_dia_start(d, diagonal, false) * bytes,
                  values + weft_dia_start(d, diagonal, true) * bytes,
                  (size_t)(d->rows * bytes)) == 0;
}

static weft_status test_symmetry(const weft_stream *stream, const weft_dia *d, const void *values,
                                 weft_type type) {
    if (weft_is_gpu(stream->device))
        return WEFT_CUDA_KERNEL(weft_dia_compare_cuda)(stream, d, values, type);
    int differs = 0;
    /* clang-format off */
#pragma omp parallel for reduction(|| : differs) \
    num_threads(weft_threads_for(stream->device, d->rows * d->lower_diagonals))
    /* clang-format on */
    for (int diagonal = 0; diagonal < d->lower_diagonals; diagonal++)
        differs = differs || !is_mirrored(d, diagonal, values, (int64_t)weft_type_bytes(type));
    *d->is_unsymmetric = differs;
    return WEFT_OK;
}

static weft_status fill_and_analyse(const weft_stream *stream, const weft_block *block,
                                    weft_fill fill) {
    const weft_dia *d = block->state;
    fill.count = d->stride;
    fill.diagonals = d->diagonals.count;
    WEFT_TRY(weft_fill_values(stream, &fill));
    weft_dia_values values = {block->values, d->diagonals.count, d->stride, block->storage_type};
    WEFT_TRY(weft_dictionary_find(stream, &d->dictionary, values));
    return test_symmetry(stream, d, block->values, block->storage_type);
}

static weft_status count_unread(const weft_stream *stream, const weft_block *block,
                                int64_t *unread) {
    const weft_dia *d = block->state;
    int is_unsymmetric;
    uint32_t originals;
    WEFT_TRY(weft_device_copy(stream, &is_unsymmetric, d->is_unsymmetric, sizeof is_unsymmetric));
    WEFT_TRY(weft_device_copy(stream, &originals, d->dictionary.count, sizeof originals));
    if (weft_dictionary_pays(d->dictionary.groups, originals))
        *unread = d->diagonals.count * (d->stride - (int64_t)originals * WEFT_DICTIONARY_ROWS);
    else
        *unread = is_unsymmetric ? 0 : d->lower_diagonals * d->stride;
    return WEFT_OK;
}

static weft_status multiply(const weft_stream *stream, const weft_block *block,
                            const weft_spmv *spmv) {
    static weft_dia_kernel *const kernels[WEFT_BACKENDS][2] = {WEFT_KERNELS(weft_dia)};
    return kernels[weft_backend(stream->device)][block->storage_type](
        stream, block->state, block->values, block->sources, spmv->x.data, &spmv->epilogue);
}

static weft_status multiply_several(const weft_stream *stream, const weft_block *block,
                                    const weft_spmm_pass *pass) {
    static weft_dia_spmm_kernel *const kernels[WEFT_BACKENDS][2] = {WEFT_KERNELS(weft_dia_spmm)};
    return kernels[weft_backend(stream->device)][block->storage_type](
        stream, block->state, block->values, block->sources, pass);
}

static void describe(const weft_block *block, char *text, size_t capacity) {
    const weft_dia *d = block->state;
    int size = d->diagonals.block;
    weft_append(text, capacity, ", as %d whole diagonals", d->diagonals.count / size);
    if (size > 1)
        weft_append(text, capacity, " of %d x %d blocks", size, size);
    if (d->lower_diagonals > 0)
        weft_append(text, capacity, " (%d while the values are symmetric)",
                    (d->diagonals.count - d->lower_diagonals) / size);
}

const weft_format_ops weft_dia_format = {
    .name = "DIA",
    .state_bytes = sizeof(weft_dia),
    .build = weft_dia_build,
    .arrays = list_arrays,
    .multiply = multiply,
    .multiply_several = multiply_several,
    .to_csr = weft_dia_to_csr,
    .describe = describe,
    .fill = fill_and_analyse,
    .count_unread = count_unread,
};
