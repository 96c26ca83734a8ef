/* Matrices and vectors from files and generators; docs/files.md has the formats.
 * All arrays here are in host memory. If one rank fails, all return its error. */
#ifndef WEFT_IO_H
#define WEFT_IO_H

#include "weft/matrix.h"

/* Collective. Gives each rank a range of the rows of a Matrix Market file or of a generator such
 * as "grid7:100", split for equal work, with base 0 and ascending, distinct columns.
 * `csr` starts as WEFT_CSR_INIT; its arrays are then the caller's, until weft_csr_free. */
WEFT_API weft_status weft_csr_load(weft_context *ctx, const char *source, weft_type value_type,
                                   weft_csr *csr);

/* Frees the arrays of weft_csr_load and clears the pointers. Accepts null. */
WEFT_API void weft_csr_free(weft_csr *csr);

/* Collective. Reads a vector from Matrix Market, .npy or a column of numbers. Each rank takes the
 * next `count` elements; the file must have as many as all ranks take together. */
WEFT_API weft_status weft_vector_read(weft_context *ctx, const char *path, weft_type type,
                                      int64_t count, void *values);

/* Collective. Writes the ranks' elements in rank order: as .npy if the name ends so, else as a
 * Matrix Market array that reads back to the same bits, gzipped if the name ends in .gz. The file
 * appears whole or not at all. */
WEFT_API weft_status weft_vector_write(weft_context *ctx, const char *path, weft_type type,
                                       int64_t count, const void *values);

#endif
