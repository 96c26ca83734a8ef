/* The operations on a sparse block in any format. A matrix has a diagonal block, an off-diagonal
 * block, or both. */
#ifndef WEFT_SPARSE_BLOCK_H
#define WEFT_SPARSE_BLOCK_H

#include "sparse/formats/format.h"

static inline bool weft_block_exists(const weft_block *block) {
    return block->ops != NULL;
}

/* Builds the index tables. The block is left absent if the format declines, and on
 * failure. */
weft_status weft_block_build(const weft_format_ops *ops, const weft_block_input *input,
                             const void *options, weft_block *block);

/* Allocates the values and the scratch. */
weft_status weft_block_install(const weft_stream *stream, weft_block *block);

/* Leaves the block absent. Its work on other streams must have ended. */
void weft_block_destroy(const weft_stream *stream, weft_block *block);

weft_status weft_block_fill(const weft_stream *stream, const weft_block *block, const void *given,
                            weft_value_map map);

/* y = alpha A x + beta y, with the scalars and the dot product of the epilogue. */
weft_status weft_block_multiply(const weft_stream *stream, const weft_block *block, weft_vec x,
                                weft_vec y, const weft_epilogue *epilogue);

/* The caller sets the sink's outputs and its columns. */
weft_status weft_block_to_csr(const weft_stream *stream, const weft_block *block,
                              weft_csr_sink sink);

typedef struct weft_block_bytes {
    int64_t held, streamed;
} weft_block_bytes;

/* The streamed bytes are those of one SpMV with the present values. */
weft_status weft_block_measure(const weft_stream *stream, weft_block *block,
                               weft_block_bytes *bytes);

#endif
