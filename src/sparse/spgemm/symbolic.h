/* The lengths of a product's rows, which spare later products of the same patterns their symbolic
 * pass. */
#ifndef WEFT_SPARSE_SPGEMM_SYMBOLIC_H
#define WEFT_SPARSE_SPGEMM_SYMBOLIC_H

#include "device/workspace.h"

/* It starts as {held}. It stays empty if a length needs more than a byte. */
typedef struct weft_spgemm_symbolic {
    weft_workspace *held;
    uint8_t *lengths;
    int64_t entries;
} weft_spgemm_symbolic;

#endif
