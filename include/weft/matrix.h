/* Distributed sparse matrices and y = alpha A x + beta y.
 *
 * Each rank owns a range of the rows, and so of y, and a range of x, both in rank order.
 * On a GPU context any array of these calls may be in host or in device memory;
 * on a CPU context all are in host memory. */
#ifndef WEFT_MATRIX_H
#define WEFT_MATRIX_H

#include "weft/graph.h"

typedef struct weft_matrix weft_matrix;

/* This rank's rows. Columns may be in any order, and repeated ones are summed. */
typedef struct weft_csr {
    size_t size;
    int64_t rows;          /* on this rank; they follow those of the rank before */
    int64_t cols;          /* of the whole matrix */
    const void *row_start; /* rows + 1 positions in the two arrays below, the first being `base` */
    const void *columns;   /* in the whole matrix */
    const void *values;
    weft_type start_type; /* of row_start: WEFT_I32 or WEFT_I64 */
    weft_type index_type; /* of columns: likewise */
    weft_type value_type; /* of the values, x and y: WEFT_F64, WEFT_F32, WEFT_C128 or WEFT_C64 */
    int base;             /* 0 or 1 */
} weft_csr;

#define WEFT_CSR_INIT                                                                              \
    { sizeof(weft_csr), 0, 0, NULL, NULL, NULL, WEFT_I32, WEFT_I32, WEFT_F64, 0 }

/* Entries of any rows, in any order. Repeated ones are summed, across ranks too. */
typedef struct weft_triplets {
    size_t size;
    int64_t rows, cols; /* of the whole matrix */
    int64_t count;      /* on this rank */
    const void *row_indices;
    const void *columns;
    const void *values;
    weft_type index_type;
    weft_type value_type;
    int base;
} weft_triplets;

#define WEFT_TRIPLETS_INIT                                                                         \
    { sizeof(weft_triplets), 0, 0, 0, NULL, NULL, NULL, WEFT_I32, WEFT_F64, 0 }

/* How x reaches the ranks that need it. */
typedef enum weft_mode {
    WEFT_MODE_AUTO = 0,
    WEFT_MODE_OVERLAP = 1,          /* multiply the local columns while the needed x travels */
    WEFT_MODE_ONESHOT = 2,          /* exchange the needed x, then multiply once */
    WEFT_MODE_ALLGATHER = 3,        /* gather all of x, then multiply once */
    WEFT_MODE_ALLGATHER_OVERLAP = 4 /* multiply the local columns while all of x is gathered */
} weft_mode;

/* How a rank stores its rows. Every format is lossless and takes any matrix. */
typedef enum weft_format {
    WEFT_FORMAT_AUTO = 0,
    WEFT_FORMAT_SLICED = 1,   /* rows side by side, with compressed columns */
    WEFT_FORMAT_BALANCED = 2, /* equal shares of entries, whatever the rows */
    WEFT_FORMAT_PANELS = 3    /* the same, ordered by columns so that x stays close by */
} weft_format;

/* For local_rows: move rows between the ranks so that each gets equal work. */
#define WEFT_EQUAL_WORK (-2)

typedef struct weft_matrix_options {
    size_t size;
    weft_mode mode; /* the same on all ranks */
    weft_format format;
    /* For each of the next two, either all ranks give a count or all give the same constant.
     * The rows that this rank is to own: a count, or WEFT_EQUAL_WORK.
     * WEFT_AUTO leaves CSR rows where they are and splits triplets for equal work. */
    int64_t local_rows;
    /* The elements of x that this rank is to own.
     * WEFT_AUTO splits x like the rows if the matrix is square, and evenly if not. */
    int64_t local_cols;
    weft_transport transport; /* between GPU ranks */
    /* Not 0, on all ranks: products and solves have the same bits on any ranks and threads.
     * It takes the sliced format, and a mode without overlap. */
    int reproducible;
    /* The same on all ranks: the unknowns at each node, from 1 to 6, which are numbered together.
     * Blocks of that size are preferred, and 1 forbids blocks. WEFT_AUTO detects them. */
    int64_t block_size;
    /* Not 0, on any rank: the plan does not reorder the rows inside each rank, nor a solver move
     * them between ranks. Either way the caller's arrays keep their order. */
    int keep_order;
} weft_matrix_options;

#define WEFT_MATRIX_OPTIONS_INIT                                                                   \
    {                                                                                              \
        sizeof(weft_matrix_options), WEFT_MODE_AUTO, WEFT_FORMAT_AUTO, WEFT_AUTO, WEFT_AUTO,       \
            WEFT_TRANSPORT_AUTO, 0, WEFT_AUTO, 0                                                   \
    }

typedef struct weft_matrix_info {
    size_t size;
    int64_t rows, cols;
    int64_t entries; /* on all ranks, with repeated ones counted once */
    /* The rest describes this rank. */
    int64_t first_row, local_rows;
    int64_t first_col, local_cols;
    int64_t local_entries;
    int64_t sent_bytes, received_bytes; /* to and from other ranks, in one product */
    int64_t streamed_bytes;             /* of memory, by one product with the first values */
    int64_t held_bytes;                 /* by the plan */
    weft_mode mode;                     /* never WEFT_MODE_AUTO */
    weft_format format;                 /* of most entries; never WEFT_FORMAT_AUTO */
    const char *description;            /* layout, kernel and transport; the matrix owns it */
    int64_t given_values;               /* that weft_matrix_set_values takes */
    weft_type value_type;
} weft_matrix_info;

#define WEFT_MATRIX_INFO_INIT                                                                      \
    {                                                                                              \
        sizeof(weft_matrix_info), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, WEFT_MODE_AUTO,              \
            WEFT_FORMAT_AUTO, NULL, 0, WEFT_F64                                                    \
    }

/* Each time is the slowest rank's median, from the call until the device has finished. */
typedef struct weft_matrix_timing {
    size_t size;
    double seconds;          /* of a product */
    double exchange_seconds; /* of its exchange alone */
    double kernel_seconds;   /* of its kernels alone */
    double hidden;           /* the share of the exchange that the product did not pay for */
} weft_matrix_timing;

#define WEFT_MATRIX_TIMING_INIT                                                                    \
    { sizeof(weft_matrix_timing), 0, 0, 0, 0 }

/* Collective. Plans the product and copies what it needs: the caller's arrays may go afterwards.
 * `options` may be null. If one rank fails, all return its error. */
WEFT_API weft_status weft_matrix_from_csr(weft_context *ctx, const weft_csr *csr,
                                          const weft_matrix_options *options, weft_matrix **matrix);
WEFT_API weft_status weft_matrix_from_triplets(weft_context *ctx, const weft_triplets *triplets,
                                               const weft_matrix_options *options,
                                               weft_matrix **matrix);

/* Waits for the context's stream, then frees. Accepts null; clears the handle. */
WEFT_API void weft_matrix_destroy(weft_matrix **matrix);

/* Collective. Replaces the values, given in the number and order that this rank first gave.
 * Host values may be changed on return; device values once the stream has passed this call. */
WEFT_API weft_status weft_matrix_set_values(weft_matrix *matrix, const void *values);
/* The same as a node, from the device's memory. It keeps its order among the nodes that use the
 * matrix. All ranks record it in the same order. */
WEFT_API weft_status weft_graph_add_set_values(weft_graph *graph, const char *name,
                                               weft_matrix *matrix, const void *values, int *node);

/* Collective. y = alpha A x + beta y, where x has local_cols elements and y has local_rows.
 * They must not overlap. With beta = 0, y is not read; with alpha = 0, x does not matter.
 * With x and y both on the GPU, the work is left on the context's stream; otherwise it has ended
 * on return. A rank whose arguments are wrong still takes part, so that no other rank hangs:
 * those that needed its x return WEFT_ERR_PEER. */
WEFT_API weft_status weft_matrix_multiply(weft_matrix *matrix, double alpha, const void *x,
                                          double beta, void *y);

/* The same with the real and imaginary parts of a complex alpha and beta. A real matrix refuses an
 * imaginary part other than 0. */
WEFT_API weft_status weft_matrix_multiply_complex(weft_matrix *matrix, double alpha_re,
                                                  double alpha_im, const void *x, double beta_re,
                                                  double beta_im, void *y);

/* weft_matrix_multiply in a graph, with alpha, x, beta and y in the device's memory. Null means 1
 * for alpha, and 0 for beta. It adds up to six nodes, each with its own cost; *node is the last,
 * and an edge to it precedes them all. */
WEFT_API weft_status weft_graph_add_multiply(weft_graph *graph, const char *name,
                                             weft_matrix *matrix, const double *alpha,
                                             const void *x, const double *beta, void *y, int *node);

/* Fills a host array with the plan's order of this rank's local_rows rows: element i of a vector in
 * that order is the caller's element numbers[i], counted from 0 on this rank. That holds for x and
 * y alike. It is 0, 1, 2 and so on unless the matrix is reordered; see docs/reordering.md. */
WEFT_API weft_status weft_matrix_get_order(const weft_matrix *matrix, int64_t *numbers);

/* Collective. weft_matrix_multiply for x and y in the plan's order, which saves their copies. */
WEFT_API weft_status weft_matrix_multiply_ordered(weft_matrix *matrix, double alpha, const void *x,
                                                  double beta, void *y);

/* Collective. The transpose, or with `conjugate` the conjugate one. Its x is split like the
 * matrix's y, and its y like the matrix's x. The first call plans it, in about as much memory
 * again. It belongs to the matrix: it takes on the matrix's new values, and is destroyed with it.
 */
WEFT_API weft_status weft_matrix_transpose(weft_matrix *matrix, int conjugate,
                                           weft_matrix **transpose);

WEFT_API weft_status weft_matrix_get_info(const weft_matrix *matrix, weft_matrix_info *info);

/* Collective. Times `repeats` products, and their exchange and kernels apart; leaves y = A x.
 * Copying host arrays to and from a GPU is not timed. */
WEFT_API weft_status weft_matrix_time(weft_matrix *matrix, const void *x, void *y, int repeats,
                                      weft_matrix_timing *timing);

/* The names that the weft command uses, or null for a value that is not in the enum. */
WEFT_API const char *weft_mode_name(weft_mode mode);
WEFT_API const char *weft_format_name(weft_format format);

#endif
