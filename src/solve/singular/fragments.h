/* A fragment is a connected part of one rank's block. Joined across ranks they form components. */
#ifndef WEFT_SOLVE_SINGULAR_FRAGMENTS_H
#define WEFT_SOLVE_SINGULAR_FRAGMENTS_H

#include "sparse/csr/to_csr.h"

/* The states of a fragment, but for the number of a floating component that spans ranks. */
#define WEFT_ANCHORED UINT32_MAX /* some row of its component does not sum to zero */
#define WEFT_FLOATS_ALONE (UINT32_MAX - 1)

/* The arrays are on the device. */
typedef struct weft_fragments {
    int64_t rows, cuts;
    uint32_t *roots;  /* the first row of each row's fragment */
    uint32_t *states; /* by root */
    /* The edges to other ranks. */
    uint32_t *cut_roots;
    int64_t *cut_columns;
} weft_fragments;

/* Collective. Gives fragments that meet other ranks the state of their whole component. */
WEFT_INTERNAL weft_status weft_join_fragments(const weft_context *ctx, const weft_fragments *f,
                                              int64_t *shared);

#endif
