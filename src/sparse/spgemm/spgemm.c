/* SpGEMM: the choice of its kernel. */
#include "sparse/spgemm/spgemm.h"

#include "sparse/spgemm/passes.h"

weft_status weft_spgemm(weft_workspace *work, const weft_block_csr *a, const weft_block_csr *b,
                        int64_t first, weft_spgemm_symbolic *symbolic, weft_block_csr *c) {
    weft_spgemm_job job = {work,
                           {.stream = work->stream},
                           *a,
                           *b,
                           {.rows = a->rows, .height = a->height, .width = b->width},
                           .symbolic = symbolic};
    job.b.row_start += first;
    weft_status status = weft_spgemm_recall_lengths(&job);
    if (status == WEFT_OK)
        status =
            weft_is_gpu(work->stream->device) ? weft_spgemm_hashed(&job) : weft_spgemm_dense(&job);
    weft_workspace_close(&job.temporary);
    *c = job.c;
    return status;
}
