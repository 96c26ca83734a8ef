/* The interface of a sparse storage format.
 *
 * A format decides where each entry's value lies, and keeps its index tables in a private state.
 * block.c does what all formats share: it owns the values, and counts and frees the arrays that
 * the format lists. All arrays are in the device's memory. */
#ifndef WEFT_SPARSE_FORMATS_FORMAT_H
#define WEFT_SPARSE_FORMATS_FORMAT_H

#include "core/vec.h"
#include "device/workspace.h"
#include "sparse/csr/pattern.h"
#include "sparse/csr/sink.h"
#include "sparse/formats/epilogue.h"
#include "sparse/formats/multivector.h"
#include "sparse/formats/values.h"
#include "weft/matrix.h"

typedef struct weft_format_ops weft_format_ops;

/* One CSR pattern and its values, stored in one format. A zeroed block is absent. */
typedef struct weft_block {
    const weft_format_ops *ops;
    weft_type storage_type; /* of the values */
    weft_type vector_type;  /* of x, y and the sums */
    int64_t rows, cols, entries;
    void *values;

    /* The format's `build` sets these. */
    void *state;
    int64_t stored;    /* the number of values, padding included */
    uint32_t *sources; /* the entry that each value holds, or WEFT_NO_ENTRY */
    int64_t tasks;     /* the thread blocks or CPU tasks that run the epilogue */

    /* The planner and the matrix set these. */
    weft_format reported; /* the public name under which the format was chosen */
    uint32_t *row_map;    /* the element of y for each row, or null for the identity */
    bool accumulates;     /* y += alpha A x, since another block has applied beta */
} weft_block;

/* The block's kernel, from a table of WEFT_KERNELS for real values and one for complex ones. */
#define WEFT_BLOCK_KERNEL(tables, stream, block)                                                   \
    (tables)[weft_is_complex((block)->storage_type)][weft_backend((stream)->device)]               \
            [weft_real_type((block)->storage_type)]

/* What a block is built from, and for. The types are complex only if the planner's table says that
 * the format has such kernels. */
typedef struct weft_block_input {
    const weft_stream *stream;
    const weft_pattern *pattern;
    weft_type storage_type, vector_type;
    int block_size;       /* that the caller has named, or less than 1 */
    int64_t first_column; /* the rank's, which tells where it cuts a block of that size */
    int64_t entries;      /* of the pattern, or 0 until they are counted */
} weft_block_input;

/* The count lies in the device's memory, so the first call waits for the stream. */
static inline weft_status weft_count_input_entries(weft_block_input *input) {
    if (input->entries > 0)
        return WEFT_OK;
    uint32_t entries;
    WEFT_TRY(weft_device_copy(input->stream, &entries,
                              input->pattern->row_start + input->pattern->rows, sizeof entries));
    input->entries = entries;
    return WEFT_OK;
}

/* The operands of y = alpha A x + beta y. The epilogue has the scalars, and points at y's data. */
typedef struct weft_spmv {
    weft_vec x, y;
    weft_epilogue epilogue;
} weft_spmv;

typedef struct weft_format_array {
    void *member; /* the address of the pointer to the array */
    int64_t bytes;
    int passes;      /* how often one SpMV reads or writes it */
    bool is_scratch; /* `build` leaves it null, and it is only allocated */
} weft_format_array;

#define WEFT_INDEX_TABLE(member, count)                                                            \
    ((weft_format_array){&(member), (count) * (int64_t)sizeof *(member), 1, false})
#define WEFT_SCRATCH_ARRAY(member, bytes, passes)                                                  \
    ((weft_format_array){&(member), bytes, passes, true})

enum {
    WEFT_MAX_FORMAT_ARRAYS = 16 /* three of which are the block's own */
};

typedef struct weft_format_arrays {
    int count;
    weft_format_array items[WEFT_MAX_FORMAT_ARRAYS];
} weft_format_arrays;

static inline void weft_list_array(weft_format_arrays *list, weft_format_array item) {
    list->items[list->count++] = item;
}

struct weft_format_ops {
    const char *name;
    size_t state_bytes;

    /* Fills in the zeroed state, with tables from WEFT_DEVICE_NEW or weft_keep. `options` has a
     * type of the format's own. It sets *declined where the pattern or the device does not suit.
     * The caller frees the listed arrays then, and on failure, and always closes the workspace. */
    weft_status (*build)(const weft_block_input *input, weft_workspace *work, const void *options,
                         weft_block *block, bool *declined);
    /* Lists every array that the state owns, however far `build` came. */
    void (*arrays)(const weft_block *block, weft_format_arrays *list);
    /* Queues the SpMV, and allocates nothing. Task i writes the epilogue's dot_parts[i]. */
    weft_status (*multiply)(const weft_stream *stream, const weft_block *block,
                            const weft_spmv *spmv);
    /* Queues a loop that emits every entry once. */
    weft_status (*to_csr)(const weft_stream *stream, const weft_block *block,
                          const weft_csr_sink *sink);
    /* Appends the details that follow the public name in a matrix's description. */
    void (*describe)(const weft_block *block, char *text, size_t capacity);

    /* The rest may be null. */

    /* Sets up the kernels, once the arrays are on the device. */
    weft_status (*prepare)(const weft_device *device, const weft_block *block);
    /* Stores new values in place of weft_fill_values, for a format that also analyses them. */
    weft_status (*fill)(const weft_stream *stream, const weft_block *block, weft_fill fill);
    /* Counts the stored values that an SpMV now leaves unread. It may wait for the stream. */
    weft_status (*count_unread)(const weft_stream *stream, const weft_block *block,
                                int64_t *unread);
    /* Queues one pass of an SpMM. A format that keeps the order of a row's sum must round as its
     * SpMV does. Without this, `multiply` is called for each vector, on column-major copies. */
    weft_status (*multiply_several)(const weft_stream *stream, const weft_block *block,
                                    const weft_spmm_pass *pass);
    /* Says that this block is among those that `multiply_several` does not take. */
    bool (*lacks_several)(const weft_block *block);
};

static inline bool weft_multiplies_several(const weft_block *block) {
    return block->ops->multiply_several &&
           !(block->ops->lacks_several && block->ops->lacks_several(block));
}

#endif
