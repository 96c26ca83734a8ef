/* The distributed sparse matrix: its two blocks, its halo exchange and its graphs. */
#ifndef WEFT_SPARSE_MATRIX_H
#define WEFT_SPARSE_MATRIX_H

#include "core/numbers.h"
#include "graph/graph.h"
#include "sparse/block.h"
#include "sparse/csr/rows.h"

typedef struct weft_transpose {
    weft_matrix *matrix;
    void *values; /* through which it gets new ones */
} weft_transpose;

struct weft_matrix {
    weft_context *ctx;
    int users;  /* the caller, and each solver and graph that has it */
    int64_t id; /* the same on all ranks */
    weft_type type;
    weft_matrix_options options;
    weft_matrix_info info;
    char description[512];

    /* The diagonal block reads the caller's x, and the off-diagonal block reads the ghosts. In the
     * modes without overlap the latter holds the whole rows. Either may be absent. */
    weft_block diagonal, off_diagonal;
    uint32_t *row_start; /* of the rank's sorted entries, on the device */
    weft_exchange *exchange;
    weft_vec ghosts;        /* the received elements of x; the matrix owns the data */
    int64_t *ghost_columns; /* on the host; null where all of x is gathered */
    weft_graph *product;
    char stand_in;             /* for x and the values, when the two graphs are recorded */
    weft_epilogue epilogue;    /* of the product that is running */
    void *staged_x, *staged_y; /* made when a GPU first gets these in host memory */

    /* A reordered matrix is P A P' in all of the above. It has these arrays on the device, on every
     * rank, and any other matrix has none. */
    uint32_t *order, *places; /* the caller's local row for each of the plan's, and the inverse */
    void *ordered_x, *ordered_y;     /* for a product in the caller's order */
    uint64_t kept_blocks;            /* bit s: runs of s rows from row 0 on have stayed together */
    const weft_matrix *ordered_like; /* or null: its entries come in this one's order */
    bool is_partitioned;             /* its rows are where a partition put them */

    /* The route of the given values into the blocks. */
    int64_t given_count;
    weft_exchange *delivery; /* where entries were given on other ranks than their owners */
    void *delivered;
    weft_value_map map;
    int64_t update_bytes; /* held by the two above */
    weft_graph *update;
    void *staged_values;
    int64_t updates; /* so that a solver notices new values */

    weft_transpose transposes[2]; /* the plain one and the conjugate one */
    weft_matrix *origin;          /* or null: it is one of those of this matrix */
    weft_matrix *next_spare;
};

static inline size_t weft_ghost_bytes(const weft_matrix *matrix) {
    const weft_vec *ghosts = &matrix->ghosts;
    return (size_t)(ghosts->ld * ghosts->count) * weft_type_bytes(ghosts->type);
}

static inline size_t weft_matrix_bytes(const weft_matrix *matrix, int64_t count) {
    return (size_t)count * weft_type_bytes(matrix->type);
}

/* For an object that needs the matrix. A transpose keeps its origin alive. */
weft_matrix *weft_matrix_retain(weft_matrix *matrix);
void weft_matrix_release(void *matrix);
/* Frees all but the struct itself. */
void weft_matrix_clear(weft_matrix *matrix);
/* A transpose's struct comes zeroed from a pool, and returns there once it is cleared. */
weft_status weft_matrix_take_spare(weft_matrix **spare);
void weft_matrix_return_spare(weft_matrix *spare);

/* Collective. Plans into a zeroed struct, which is cleared on failure. */
weft_status weft_matrix_plan_triplets(weft_context *ctx, const weft_triplets *triplets,
                                      const weft_matrix_options *options, weft_matrix *matrix);

/* Collective. Chooses the mode, and builds the blocks and the exchange of x.
 * Rank r owns x from col_starts[r] on. */
weft_status weft_matrix_distribute(weft_matrix *matrix, const weft_csr_rows *rows,
                                   const int64_t *col_starts);

/* Collective. These build the two graphs, once the blocks and exchanges exist. */
weft_status weft_matrix_record_product(weft_matrix *matrix);
weft_status weft_matrix_record_update(weft_matrix *matrix);

/* Collective. The product with a full epilogue, on arrays in the device's memory and in the plan's
 * order. */
weft_status weft_matrix_replay(weft_matrix *matrix, const void *x, const weft_epilogue *epilogue,
                               weft_replay what);

/* Collective. The same in the caller's order, without a dot product. */
weft_status weft_matrix_replay_as_given(weft_matrix *matrix, const void *x,
                                        const weft_epilogue *epilogue, weft_replay what);

/* Records a product in the plan's order in a solver's graph. It names x, y and the flag `skip`,
 * through which the solver orders all else that the epilogue touches. */
weft_status weft_matrix_record(weft_graph *graph, weft_matrix *matrix, const void *x,
                               const weft_epilogue *epilogue);

/* Refuses the imaginary parts of a product's scalars, if the matrix is real. */
weft_status weft_check_scalars(const weft_matrix *matrix, double alpha_imaginary,
                               double beta_imaginary);

/* The length of an epilogue's dot_parts. */
static inline int64_t weft_matrix_dot_parts(const weft_matrix *matrix) {
    return matrix->diagonal.tasks + matrix->off_diagonal.tasks;
}

/* Points *array at a copy in *staged, which it allocates once, if the array is in a GPU's host
 * memory. The copy gets the contents only if `is_read`. */
weft_status weft_matrix_stage(const weft_matrix *matrix, const char *name, const void **array,
                              int64_t count, bool is_read, void **staged);

/* Collective. Completes `info` and the description. */
weft_status weft_matrix_describe(weft_matrix *matrix);

/* Itself, unless it is a transpose. */
weft_matrix *weft_matrix_owner(weft_matrix *matrix);
/* Puts the last node in line with all that use the matrix, or its transposes. */
weft_status weft_graph_claim_matrix(weft_graph *graph, weft_matrix *matrix);

#endif
