/* The caller's CSR or triplets, checked and in the device's memory. */
#ifndef WEFT_SPARSE_ASSEMBLE_INPUT_H
#define WEFT_SPARSE_ASSEMBLE_INPUT_H

#include "device/workspace.h"
#include "sparse/assemble/entries.h"
#include "weft/matrix.h"

typedef struct weft_input {
    bool is_csr;
    int64_t rows; /* this rank's if it is CSR, else the whole matrix's */
    int64_t cols, count;
    weft_type index_type, value_type;
    int base;
    const void *row_indices;   /* of triplets */
    const uint32_t *row_start; /* of CSR; from 0 */
    const void *columns;
    const void *values;  /* as given, so possibly on the host */
    bool sorted;         /* CSR whose columns ascend without duplicates */
    weft_workspace work; /* holds the row starts, and the uploads */
    void *downloads[3];
} weft_input;

/* Not collective. Free the input on failure too. */
weft_status weft_input_from_csr(const weft_context *ctx, const weft_csr *csr, weft_input *input);
weft_status weft_input_from_triplets(const weft_context *ctx, const weft_triplets *triplets,
                                     weft_input *input);
void weft_input_free(weft_input *input);

/* Points the positions at host memory. */
weft_status weft_input_download(const weft_context *ctx, weft_input *input);

/* Copies the downloaded positions. CSR rows are numbered from `first_row`. */
weft_status weft_input_list_entries(const weft_input *input, int64_t first_row, int64_t rows,
                                    weft_entries *entries);

#endif
