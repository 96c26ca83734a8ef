/* What the diffusion's kernels read on either device.
 *
 * Two stencils first give each vertex its wind, and the wind of vn's Laplacian. One kernel then
 * takes a patch of cells with all their edges. It finds the Smagorinsky coefficient, the new vn and
 * the flux of heat on the edges, and from those the diagnostics and the temperature in the cells.
 * An edge between two patches is worked out by both, and written by one. Another kernel does w. */
#ifndef WEFT_STENCIL_DIFFUSION_KERNELS_H
#define WEFT_STENCIL_DIFFUSION_KERNELS_H

#include "device/device.h"
#include "stencil/fields.h"

/* The most points that a patch has. A GPU has a thread for each slot. */
enum {
    WEFT_PATCH_SLOTS = 256, /* for edges, and for temperatures */
    WEFT_PATCH_VERTICES = WEFT_PATCH_SLOTS * 13 / 16,
    WEFT_PATCH_CELLS = WEFT_PATCH_SLOTS * 5 / 8
};

enum {
    WEFT_W_READS = 10 /* a cell, its neighbours, and theirs */
};

/* In the order of weft_diffusion_fields. */
typedef enum weft_diffusion_array {
    WEFT_VN,
    WEFT_W,
    WEFT_THETA,
    WEFT_EXNER,
    WEFT_VN_OUT,
    WEFT_W_OUT,
    WEFT_THETA_OUT,
    WEFT_EXNER_OUT,
    WEFT_DIV_IC,
    WEFT_HDEF_IC,
    WEFT_DWDX,
    WEFT_DWDY,
    WEFT_DIFFUSION_ARRAYS
} weft_diffusion_array;

/* How a patch makes the new vn of an edge. */
typedef enum weft_edge_update {
    WEFT_EDGE_FOREIGN, /* it does not */
    WEFT_EDGE_KEPT,
    WEFT_EDGE_RELAXED, /* by the Laplacian alone, near a lateral boundary */
    WEFT_EDGE_DIFFUSED
} weft_edge_update;

/* A patch's points name each other by their slots in it. A `copy` is where a snapshot has a point
 * that another patch may overwrite, or else WEFT_NO_OFFSET. */
typedef struct __attribute__((aligned(16))) weft_patch_edge {
    double normal[4][2], tangent[4][2]; /* in the east and north of each vertex of its diamond */
    double across, along;               /* 1 over the diamond's diagonals; the second has a sign */
    double area, least_k, inverse_dual;
    uint32_t offset, copy;
    uint16_t vertices[4], cells[2];
    uint8_t update;
    bool has_strain, has_flux, feels_cold_pools;
} weft_patch_edge;

typedef struct __attribute__((aligned(16))) weft_patch_cell {
    double divergence[3], bilinear[3], area;
    uint32_t offset, half_offset;
    uint32_t steep;       /* its column among the steep terms */
    uint16_t steep_level; /* the first that has one, or the number of levels */
    uint16_t edges[3];
    bool is_active; /* if not, it lies in the boundary and keeps its values */
} weft_patch_cell;

typedef struct weft_patch_vertex {
    uint32_t offset;
    uint32_t second_offset; /* the same, or WEFT_NO_OFFSET if the second wind is not needed */
} weft_patch_vertex;

/* A temperature that a patch reads. Those of its own cells come first. */
typedef struct weft_patch_theta {
    uint32_t offset, copy;
    int32_t point;
} weft_patch_theta;

/* Where a patch starts in each of those four tables. */
typedef struct weft_patch_start {
    int64_t edge, cell, vertex, theta;
} weft_patch_start;

typedef struct __attribute__((aligned(16))) weft_w_cell {
    double second[4],
        fourth[WEFT_W_READS]; /* its area times the Laplacian, and the square of that */
    double gradient[2][4];
    uint32_t offsets[WEFT_W_READS];
    bool is_diffused, has_gradient;
} weft_w_cell;

/* Some columns of a field, side by side. */
typedef struct weft_columns {
    double *values;
    uint32_t count, point_stride, level_stride;
} weft_columns;

typedef struct weft_diffusion_tables {
    uint32_t levels;
    uint32_t edge_stride, cell_stride, vertex_stride; /* of the levels */
    weft_type diagnostic_type;
    bool has_temperature, has_divergence;
    int32_t patches, w_cell_count;
    weft_patch_start *starts;
    weft_patch_edge *edges;
    weft_patch_cell *cells;
    weft_patch_vertex *vertices;
    weft_patch_theta *thetas;
    weft_w_cell *w_cells;
    double *smagorinsky, *damping; /* for each level */
    void *half_weights;            /* wgtfac_c, in the diagnostics' type and shape */

    /* The rest is written in each call. */
    double *winds[4];   /* u and v, and those of the Laplacian */
    double *cold_pools; /* [cell][lowest two levels] */
    weft_columns vn_copy, theta_copy, steep_terms;
    double *cpu_stages; /* one for each thread */
    int threads;
} weft_diffusion_tables;

/* What follows from the namelist and the call. */
typedef struct weft_diffusion_factors {
    double dtime;
    double fourth, k_offset, k_limit; /* diff_multfac_vn, smag_offset and smag_limit */
    double fourth_w, boundary;        /* diff_multfac_w and fac_bdydiff_v */
} weft_diffusion_factors;

typedef struct weft_diffusion_call {
    weft_diffusion_tables tables;
    weft_diffusion_factors factors;
    void *arrays[WEFT_DIFFUSION_ARRAYS]; /* w never has itself as its output */
} weft_diffusion_call;

/* A thread of the CPU stages this many columns. */
enum {
    WEFT_CPU_STAGE_COLUMNS = 8 * WEFT_PATCH_SLOTS + 8
};

/* They are compiled for each type of the diagnostics. */
typedef weft_status weft_diffusion_fn(const weft_stream *stream, const weft_diffusion_call *call);

WEFT_INTERNAL weft_diffusion_fn weft_diffuse_patches_f64_cuda;
WEFT_INTERNAL weft_diffusion_fn weft_diffuse_patches_f32_cuda;
WEFT_INTERNAL weft_diffusion_fn weft_diffuse_w_f64_cuda;
WEFT_INTERNAL weft_diffusion_fn weft_diffuse_w_f32_cuda;
WEFT_INTERNAL weft_status weft_diffusion_prepare_cuda(weft_type diagnostic_type);

#endif
