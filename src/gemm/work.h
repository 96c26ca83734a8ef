/* What a kernel is given. Layouts and transposes have become strides, and A and B have become the
 * left and the right factor, in whichever order suits the kernel:
 *
 *     c[row][col] = alpha sum over k of left[row][k] right[col][k] + beta c[row][col]
 */
#ifndef WEFT_GEMM_WORK_H
#define WEFT_GEMM_WORK_H

#include "device/device.h"
#include "gemm/partition.h"
#include "weft/gemm.h"

typedef struct weft_factor {
    const void *data;
    int extent;            /* its rows or columns */
    bool is_k_major;       /* k is contiguous */
    int64_t leading;       /* the stride of the other index */
    int64_t matrix_stride; /* 0 if the whole batch has the same one */
} weft_factor;

typedef struct weft_product {
    weft_factor left, right;
    int depth, batch;
    weft_type type, c_type;
    void *c;
    int64_t row_stride, col_stride, matrix_stride; /* of c; one of the first two is 1 */
    double alpha, beta;
    const double *alpha_at, *beta_at; /* on the device; they count unless they are null */
} weft_product;

typedef enum weft_gemm_kernel {
    WEFT_KERNEL_PACKED, /* the CPU's */
    WEFT_KERNEL_PORTABLE,
    WEFT_KERNEL_WIDE, /* Hopper's two */
    WEFT_KERNEL_NARROW
} weft_gemm_kernel;

/* On Hopper a worker of the partition is a team of blocks, and its tile is one for each of them.
 * Blocks beside one another reach the same part of the left factor at the same time, so memory
 * sends it once. All of a team's rows and some of its columns are a cluster, whose blocks load each
 * part of a factor once for all that need it. */
typedef struct weft_tiling {
    weft_gemm_kernel kernel;
    int height, width, depth;
    int team_rows, team_cols, cluster_cols;
    bool reads_left_once; /* and it is large, so it should not push the right factor out of the
                             cache */
    weft_gemm_reduction reduction;
    weft_partition partition;
} weft_tiling;

/* A segment, as one block sees it. */
typedef struct weft_job {
    weft_segment segment;
    weft_cell corner;
} weft_job;

/* A block's first job, and where its walk goes on. */
typedef struct weft_start {
    weft_job job;
    weft_walk walk;
} weft_start;

/* Counters are 0 between runs. */
enum {
    WEFT_QUEUE_COUNTER,
    WEFT_BARRIER_COUNTER,
    WEFT_TILE_COUNTERS /* then two for each unit and block of its team */
};

typedef struct weft_work {
    weft_product product;
    weft_tiling tiling;
    const weft_start *starts; /* on Hopper, where working them out would delay every run */
    unsigned *counters;
    void *partials; /* a tile for each slot and block of a team; zeros between runs if atomic */
    void *scratch;  /* on the CPU, for each thread */
} weft_work;

WEFT_ANYWHERE int weft_team_size(const weft_tiling *t) {
    return t->team_rows * t->team_cols;
}

WEFT_ANYWHERE int weft_cluster_size(const weft_tiling *t) {
    return t->team_rows * t->cluster_cols;
}

/* The first element of the tile of block `member` of a team. */
WEFT_ANYWHERE weft_cell weft_corner_of(const weft_tiling *t, int tile, int member) {
    weft_cell cell = weft_cell_of(&t->partition, tile);
    cell.row = (cell.row * t->team_rows + member % t->team_rows) * t->height;
    cell.col = (cell.col * t->team_cols + member / t->team_rows) * t->width;
    return cell;
}

WEFT_ANYWHERE weft_job weft_next_job(const weft_tiling *t, weft_walk *walk, int member) {
    weft_segment segment = weft_walk_next(&t->partition, walk);
    weft_job job = {segment, weft_corner_of(t, segment.tile, member)};
    return job;
}

WEFT_ANYWHERE int64_t weft_place_in_c(const weft_product *p, int matrix, int row, int col) {
    return matrix * p->matrix_stride + row * p->row_stride + col * p->col_stride;
}

/* Whether the pieces wait in their slots for a pass of their own. */
WEFT_ANYWHERE bool weft_reduces_later(const weft_tiling *t) {
    return t->partition.units > 0 &&
           (t->reduction == WEFT_REDUCTION_SECOND_KERNEL || t->reduction == WEFT_REDUCTION_BARRIER);
}

#endif
