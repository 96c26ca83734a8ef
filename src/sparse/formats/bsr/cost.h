/* The counts by which BSR is chosen: the bytes of an SpMV, and how far a cache reaches. */
#ifndef WEFT_SPARSE_FORMATS_BSR_COST_H
#define WEFT_SPARSE_FORMATS_BSR_COST_H

#include "sparse/formats/bsr/bsr.h"

/* The values are not known when the format is chosen. So BSR must save some of SELL's bytes if they
 * are symmetric, and be no worse than level with it if they are not. */
#define WEFT_BSR_MAX_IF_SYMMETRIC 0.92
#define WEFT_BSR_MAX_IF_UNSYMMETRIC 1.02

typedef struct weft_bsr_counts {
    int64_t entries, blocks;
    int64_t mirrored; /* the blocks whose values are not read */
} weft_bsr_counts;

/* BSR's bytes over those of SELL, which has 16-bit columns in a local order. */
static inline double weft_bsr_relative_bytes(const weft_block_input *input, int size,
                                             weft_bsr_counts counts) {
    double value_bytes = (double)weft_type_bytes(input->storage_type);
    double bytes = (double)(counts.blocks - counts.mirrored) * size * size * value_bytes +
                   (double)counts.blocks * sizeof(weft_bsr_link);
    return bytes / ((double)weft_max(1, counts.entries) * (value_bytes + sizeof(uint16_t)));
}

/* How many rows an SpMV with symmetric values passes before it has filled half of the last cache.
 */
static inline int64_t weft_bsr_reach(const weft_block_input *input, int64_t entries) {
    double bytes = (double)weft_max(1, entries) * (double)weft_type_bytes(input->storage_type);
    return (int64_t)((double)input->stream->device->cache_bytes / bytes *
                     (double)input->pattern->rows);
}

#endif
