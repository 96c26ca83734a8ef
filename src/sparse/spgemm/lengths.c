/* The lengths of a product's rows: keeping them, recalling them, and laying the product out. */
#define WEFT_LOOP_SET spgemm_lengths
#include "device/parallel.h"

typedef struct copying {
    uint32_t *lengths;
    uint8_t *kept;
} copying;

WEFT_LOOP(keep_length, copying) {
    a->kept[i] = (uint8_t)a->lengths[i];
}

WEFT_LOOP(recall_length, copying) {
    a->lengths[i] = a->kept[i];
}

#ifndef __CUDACC__
#include "sparse/csr/pattern.h"
#include "sparse/spgemm/passes.h"

weft_status weft_spgemm_recall_lengths(weft_spgemm_job *job) {
    const weft_spgemm_symbolic *known = job->symbolic;
    WEFT_TRY(WEFT_TAKE(job->work, job->c.row_start, job->c.rows + 1));
    if (!known || !known->lengths)
        return WEFT_OK;
    job->is_counted = true;
    job->c.entries = known->entries;
    return weft_for_each(job->work->stream, &recall_length, weft_items(job->c.rows),
                         &(copying){job->c.row_start, known->lengths});
}

static weft_status keep_lengths(const weft_spgemm_job *job) {
    weft_spgemm_symbolic *kept = job->symbolic;
    if (!kept || kept->lengths || job->longest > UINT8_MAX)
        return WEFT_OK;
    WEFT_TRY(WEFT_TAKE(kept->held, kept->lengths, job->c.rows));
    kept->entries = job->c.entries;
    return weft_for_each(job->work->stream, &keep_length, weft_items(job->c.rows),
                         &(copying){job->c.row_start, kept->lengths});
}

weft_status weft_spgemm_lay_out(weft_spgemm_job *job) {
    if (job->c.entries > WEFT_MAX_LOCAL_ENTRIES)
        return WEFT_FAIL(WEFT_ERR_LIMIT,
                         "a product of two matrices has over %" PRId64 " entries on one rank",
                         WEFT_MAX_LOCAL_ENTRIES);
    WEFT_TRY(keep_lengths(job));
    WEFT_TRY(weft_scan(job->work->stream, job->c.row_start, job->c.rows, NULL));
    return weft_block_csr_reserve(job->work, &job->c);
}

#endif
