/* The columns that a rank uses, numbered in ascending order on the device.
 * Memory follows the entries, not the width of the matrix. */
#ifndef WEFT_SPARSE_ASSEMBLE_COLUMN_SET_H
#define WEFT_SPARSE_ASSEMBLE_COLUMN_SET_H

#include "device/workspace.h"

typedef struct weft_column_set {
    int64_t count;
    int64_t *columns; /* on the host; ascending. The caller frees them, on failure too. */
} weft_column_set;

/* The columns of some entries, on the device. Their type is the narrowest for `cols`. */
typedef struct weft_column_list {
    const void *columns;
    int64_t count, cols;
} weft_column_list;

/* Finds the distinct columns, and each entry's number among them. `numbers` may be the list's own
 * array. */
weft_status weft_number_columns(const weft_stream *stream, weft_column_list list, int32_t *numbers,
                                weft_column_set *set);

#endif
