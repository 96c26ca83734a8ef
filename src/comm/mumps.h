/* Sparse direct factorisation by MUMPS, which is loaded when it is first needed.
 *
 * Rank 0 holds the matrix and the right-hand side. The factors lie on all ranks, or on rank 0
 * alone. Every call but the last is collective, with a status that the ranks agree on. */
#ifndef WEFT_COMM_MUMPS_H
#define WEFT_COMM_MUMPS_H

#include "comm/setup/agreement.h"

typedef struct weft_mumps weft_mumps;

/* A pivot that counts as null is set aside, so that a consistent system still gets a solution. */
typedef enum weft_pivoting {
    WEFT_USUAL_PIVOTING,  /* pivots below epsilon are null */
    WEFT_STRICT_PIVOTING, /* slower and more stable: always a matching, and only zero is null */
    WEFT_RANK_REVEALING   /* pivots that rounding errors may have made are null */
} weft_pivoting;

/* The same on all ranks. */
typedef struct weft_mumps_options {
    weft_pivoting pivoting;
    bool is_complex;
    bool is_symmetric;    /* not Hermitian; only one triangle is given */
    bool prefers_ranks;   /* to rank 0 alone, where a parallel MUMPS is there */
    bool is_reproducible; /* so one thread of rank 0 does the work */
} weft_mumps_options;

/* Indices count from 1. The arrays must stay until the factorisation has ended. */
typedef struct weft_mumps_matrix {
    int64_t rows, entries;
    int32_t *row_indices, *columns;
    double *values;
} weft_mumps_matrix;

typedef enum weft_fill_ordering {
    WEFT_MINIMUM_FILL,
    WEFT_MINIMUM_DEGREE, /* which sets dense rows aside */
    WEFT_NESTED_DISSECTION,
    WEFT_BY_BLOCKS /* minimum fill on blocks of consecutive rows, without a matching */
} weft_fill_ordering;

/* The same on all ranks. */
typedef struct weft_mumps_facts {
    int ranks;                     /* that hold factors */
    double flops;                  /* of a factorisation, as the analysis estimates them */
    int64_t entries;               /* of the factors */
    int64_t null_pivots, null_row; /* their number, and the row of one, from 0 */
} weft_mumps_facts;

/* Close it on failure too. WEFT_ERR_FILE names the package that is missing. */
weft_status weft_mumps_open(const weft_context *ctx, weft_mumps_options options,
                            weft_mumps **opened);
weft_status weft_mumps_analyse(weft_mumps *m, const weft_mumps_matrix *matrix,
                               weft_fill_ordering ordering, weft_mumps_facts *facts);
/* It first checks that the factors fit. */
weft_status weft_mumps_factorize(weft_mumps *m, const weft_mumps_matrix *matrix,
                                 weft_mumps_facts *facts);
/* In place. */
weft_status weft_mumps_solve(weft_mumps *m, double *vector);
void weft_mumps_close(weft_mumps *m);

#endif
