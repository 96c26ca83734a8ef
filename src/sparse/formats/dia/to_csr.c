/* Decoding of DIA storage into CSR entries. */
#include "sparse/formats/dia/dia.h"

weft_status weft_dia_to_csr(const weft_stream *stream, const weft_block *block,
                            const weft_csr_sink *sink) {
    const weft_device *device = stream->device;
    const weft_dia *d = block->state;
#pragma omp parallel for num_threads(device->threads)
    for (int64_t row = 0; row < d->rows; row++)
        for (int diagonal = 0; diagonal < d->diagonals.count; diagonal++)
            if (block->sources[diagonal * d->stride + row] != WEFT_NO_ENTRY)
                weft_emit_entry(sink, diagonal * d->stride + row, row,
                                weft_dia_column(&d->diagonals, diagonal, row));
    return WEFT_OK;
}
