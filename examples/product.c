/* y = A x in one process, on a GPU if there is one. */
#include <weft/weft.h>

#include <stdio.h>

int main(void) {
    const int32_t row_start[] = {0, 2, 3}, columns[] = {0, 2, 1};
    const double values[] = {4, -1, 5}, x[] = {1, 2, 3};
    double y[2] = {0};

    weft_csr csr = WEFT_CSR_INIT; /* 32-bit indices from 0, and doubles */
    csr.rows = 2;
    csr.cols = 3;
    csr.row_start = row_start;
    csr.columns = columns;
    csr.values = values;

    weft_context *ctx = NULL;
    weft_matrix *a = NULL;
    if (weft_context_create(NULL, &ctx) || weft_matrix_from_csr(ctx, &csr, NULL, &a) ||
        weft_matrix_multiply(a, 1, x, 0, y))
        fprintf(stderr, "%s\n", weft_last_error());
    else
        printf("y = (%g, %g)\n", y[0], y[1]);
    weft_matrix_destroy(&a);
    weft_context_destroy(&ctx);
    return y[0] == 1 && y[1] == 10 ? 0 : 1;
}
