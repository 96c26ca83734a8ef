/* Matrices on which the planner chooses BSR. */
#ifndef WEFT_TESTS_SPARSE_BSR_H
#define WEFT_TESTS_SPARSE_BSR_H

#include "sparse/formats/bsr/bsr.h"
#include "support/samples.h"

/* A symmetric band of scattered blocks, whose first and last blocks are cut. It sets the device's
 * cache and multiprocessors so that such a small matrix gets BSR. */
sample make_block_sample(weft_context *ctx, int size, weft_type type, dice *d);
/* The ranks get uneven shares of the rows, and of three or more one gets none. */
weft_matrix *plan_block_sample(weft_context *ctx, const sample *s, weft_matrix_options options);

#endif
