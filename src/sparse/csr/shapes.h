/* A dictionary of the row shapes that recur in a pattern, as they do on a structured grid.
 * A row's shape is the list of its columns minus its own number. */
#ifndef WEFT_SPARSE_CSR_SHAPES_H
#define WEFT_SPARSE_CSR_SHAPES_H

#include "device/workspace.h"
#include "sparse/csr/pattern.h"

enum {
    WEFT_EMPTY_SHAPE = 0,
    WEFT_NO_SHAPE = UINT16_MAX
};

typedef struct weft_shapes {
    /* A shape is named by its position here, which holds its length; its offsets follow. */
    int32_t *words;
    int word_count;
    uint16_t *of_row; /* WEFT_NO_SHAPE for a row that is not in the dictionary */
} weft_shapes;

/* Both arrays are the workspace's. */
weft_status weft_find_shapes(weft_workspace *work, const weft_pattern *pattern,
                             weft_shapes *shapes);

#endif
