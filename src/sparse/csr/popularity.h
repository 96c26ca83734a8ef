/* The columns of a CSR pattern by how often they are used. */
#ifndef WEFT_SPARSE_CSR_POPULARITY_H
#define WEFT_SPARSE_CSR_POPULARITY_H

#include "device/workspace.h"
#include "sparse/csr/pattern.h"

enum {
    WEFT_POPULAR_RANGES = 16
};

typedef struct weft_popularity {
    int64_t count;   /* of the columns in use */
    uint32_t *order; /* those, roughly by descending use. It is the workspace's. */
    uint32_t range_uses[WEFT_POPULAR_RANGES]; /* the entries in the first ranges of that order */
} weft_popularity;

/* A range has `width` columns. */
weft_status weft_rank_columns(weft_workspace *work, const weft_pattern *pattern, int64_t entries,
                              int64_t width, weft_popularity *popularity);

#endif
