/* A matrix with its two vectors, as `weft spmv` and weft-bench both need it.
 * The calls are collective, and return false after the message has been shown. */
#ifndef WEFT_CLI_PRODUCT_H
#define WEFT_CLI_PRODUCT_H

#include "job.h"

/* Starts zeroed. */
typedef struct product {
    const char *source;
    weft_csr csr;
    weft_matrix *matrix;
    weft_matrix_info info;
    void *x, *y;           /* on the device */
    void *host_x, *host_y; /* the same arrays, on the CPU */
    double load_seconds, plan_seconds;
} product;

/* The names that --precision takes, in the order of weft_type. */
extern const char *const precision_names[];

static inline size_t product_bytes(const product *p, int64_t count) {
    return (size_t)count * (p->csr.value_type == WEFT_F32 ? 4 : 8);
}

static inline double product_real(const product *p, const void *array, int64_t at) {
    return p->csr.value_type == WEFT_F32 ? ((const float *)array)[at] : ((const double *)array)[at];
}

bool product_load(job *j, product *p, const char *source, weft_type type);
/* Replaces any earlier plan; the split of the vectors stays the same. */
bool product_plan(job *j, product *p, weft_mode mode, weft_format format);
/* After planning. Without a file, x[i] = 1 + (i mod 7) / 8. */
bool product_make_vectors(job *j, product *p, const char *x_path);

/* Fills y with NaN, so that a row that is never written shows. */
bool product_poison(job *j, const product *p);

/* Fetches y to host_y and holds it against a plain product in long double. `worst` is the largest
 * error of a row over the sum of its terms' sizes, and infinite after an overflow. `who` is named
 * if an error is beyond rounding. */
bool product_check(job *j, const product *p, const char *who, double *worst);

void product_free(job *j, product *p);

#endif
