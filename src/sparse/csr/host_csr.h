/* Rows of a matrix in host memory and in double precision, for the steps that run there. */
#ifndef WEFT_SPARSE_CSR_HOST_CSR_H
#define WEFT_SPARSE_CSR_HOST_CSR_H

#include "comm/setup/route.h"
#include "sparse/csr/to_csr.h"

/* It starts zeroed, and is freed on failure too. Columns are those of the whole matrix. */
typedef struct weft_host_csr {
    int64_t rows;
    int parts; /* the reals of a value */
    int64_t *row_start, *columns;
    double *values;
} weft_host_csr;

static inline int64_t weft_host_entries(const weft_host_csr *m) {
    return m->row_start[m->rows];
}

static inline double weft_host_magnitude(const weft_host_csr *m, int64_t at) {
    return m->parts == 2 ? __builtin_hypot(m->values[2 * at], m->values[2 * at + 1])
                         : __builtin_fabs(m->values[at]);
}

void weft_host_csr_free(weft_host_csr *m);

weft_status weft_host_csr_download(const weft_stream *stream, const weft_device_csr *csr,
                                   weft_host_csr *m);

/* Collective. The rows with these numbers in the whole matrix, in this order. Rank r owns the rows
 * from starts[r] on, and has them as `mine`. */
weft_status weft_host_csr_fetch(const weft_context *ctx, const int64_t *starts,
                                const weft_host_csr *mine, const int64_t *numbers, int64_t count,
                                weft_host_csr *fetched);

/* Collective. Rank 0 gets the whole matrix, if that fits its host, and the others no rows. */
weft_status weft_host_csr_gather(const weft_context *ctx, const weft_device_csr *csr,
                                 weft_host_csr *whole);

#endif
