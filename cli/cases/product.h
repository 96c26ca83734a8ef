/* A matrix with its two vectors, as `weft spmv`, `weft solve` and weft-bench need it.
 * The calls are collective, and return false after the message has been shown. */
#ifndef WEFT_CLI_CASES_PRODUCT_H
#define WEFT_CLI_CASES_PRODUCT_H

#include "cases/row_order.h"
#include "job.h"
#include "json.h"

#include <stdio.h>

typedef enum product_side {
    PLAIN,
    TRANSPOSED,
    ADJOINT
} product_side;

/* Starts zeroed, but for the first two. */
typedef struct product {
    product_side side;
    bool is_complex; /* even if the source is real */
    const char *source;
    weft_csr csr;
    weft_matrix *planned, *matrix; /* the second is the first, or its transpose */
    weft_matrix_info info;
    void *x, *y;           /* on the device */
    void *host_x, *host_y; /* the same arrays, on the CPU, unless there is a partition */
    double load_seconds, plan_seconds;
    /* Optional, and chosen before planning. Only the matrix, x and y are in a partition's
     * numbering: the CSR, the host's arrays and the ranges in `info` stay as given. */
    row_order order;
} product;

#define MATRIX_HELP                                                                                \
    "MATRIX is a Matrix Market, Harwell-Boeing, PETSc or .npz file, real or complex, which may "   \
    "be\n"                                                                                         \
    "compressed or in an archive. Or it is a generator:\n"                                         \
    "  random:N:NNZ  random:MxN:NNZ  grid5:S  grid7:S  grid27:S  block3:S\n"                       \
    "  cloud:N:NEIGHBOURS  rmat:SCALE:DEGREE  mesh:aniso-ROWS\n"                                   \
    "  mesh:poisson-ROWS  mesh:elasticity-ROWS  mesh:beam-ROWS, each optionally with -shuffled"

/* clang-format off */
#define PRODUCT_OPTIONS(request)                                                                   \
    {"--precision", "of the matrix and the vectors; by default f64",                               \
     .choice = &(request).precision, .choices = precision_names},                                  \
    {"--complex", "take a real matrix as complex, for complex vectors",                            \
     .flag = &(request).is_complex},                                                               \
    {"--keep-order", "never reorder the rows, between or inside ranks",                            \
     .flag = &(request).keeps_order},                                                              \
    {"--reproducible", "the same bits on any number of ranks and threads",                         \
     .flag = &(request).is_reproducible}
/* clang-format on */

static inline bool product_is_single(const product *p) {
    return p->csr.value_type == WEFT_F32 || p->csr.value_type == WEFT_C64;
}

/* The reals of an element. */
static inline int product_parts(const product *p) {
    return p->csr.value_type == WEFT_C128 || p->csr.value_type == WEFT_C64 ? 2 : 1;
}

static inline size_t product_bytes(const product *p, int64_t count) {
    return (size_t)(count * product_parts(p)) * (product_is_single(p) ? 4 : 8);
}

static inline int64_t index_at(const void *array, weft_type type, int64_t at) {
    return type == WEFT_I32 ? ((const int32_t *)array)[at] : ((const int64_t *)array)[at];
}

/* `at` counts reals. */
static inline double product_real(const product *p, const void *array, int64_t at) {
    return product_is_single(p) ? ((const float *)array)[at] : ((const double *)array)[at];
}

bool product_load(job *j, product *p, const char *source, weft_type precision);
/* Replaces any earlier plan; the split of the vectors stays the same. */
bool product_plan(job *j, product *p, weft_matrix_options options);
/* After planning. */
bool product_make_vectors(job *j, product *p);
/* Without a file, x[i] = 1 + (i mod 7) / 8. */
bool product_fill_x(job *j, const product *p, const char *path);
/* Sets x to ones, and y and host_y to A x. */
bool product_multiply_ones(job *j, const product *p);
/* Between a vector's two arrays. */
bool product_copy(job *j, const product *p, void *to, const void *from, int64_t count);

/* Fills y with NaN, so that a row that is never written shows. */
bool product_poison(job *j, const product *p);

/* Fetches y to host_y and checks it against a plain product in long double. `worst` is the largest
 * error of a row over the sum of its terms' sizes, and infinite after an overflow. `who` is named
 * if an error is beyond rounding. */
bool product_check(job *j, const product *p, const char *who, double *worst);

/* The two halves of that, for several results of one product. The first multiplies host_x, and
 * returns sums that the caller frees, or null. The second checks host_y against them. */
typedef struct row_sum row_sum;
row_sum *product_reference(job *j, const product *p);
bool product_compare(job *j, const product *p, const row_sum *rows, const char *who, double *worst);

/* Fetches x to host_x, and takes |host_y - A x| / |host_y| from such a product. */
bool product_residual(job *j, const product *p, double *residual);

/* These two are not collective. They name the matrix and the device. */
void product_print_heading(FILE *to, const job *j, const product *p);
void product_add_to_json(json *out, const job *j, const product *p);

void product_free(job *j, product *p);

#endif
