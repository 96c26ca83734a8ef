/* ICON's horizontal diffusion, as one step: Smagorinsky and fourth-order diffusion of vn, that of
 * w, the diagnostics for the turbulence, and the diffusion of temperature. docs/diffusion.md is the
 * guide. There are `levels` full levels and one more half level, both from the top. */
#ifndef WEFT_DIFFUSION_H
#define WEFT_DIFFUSION_H

#include "weft/stencil.h"

typedef struct weft_diffusion weft_diffusion;

/* The settings under ICON's names; the same on all ranks. A switch is 0 or 1. */
typedef struct weft_diffusion_namelist {
    size_t size;
    /* Only the defaults of these six are supported. */
    int hdiff_order, itype_vn_diffu, itype_t_diffu;
    int lhdiff_vn, lsmag_3d, lhdiff_smag_w;
    int lhdiff_w, lhdiff_temp;
    int l_zdiffu_t; /* WEFT_AUTO: if the terrain has its steep points */
    int itype_sher, loutshs;
    int limited_area; /* WEFT_AUTO: if the grid has a boundary */
    int ndyn_substeps, nudge_zone_width;
    double hdiff_efdt_ratio, hdiff_w_efdt_ratio;
    double hdiff_smag_fac[4], hdiff_smag_z[4];
    double denom_diffu_v, nudge_max_coeff, nudge_efold_width;
    double a_hshr, damp_height;
} weft_diffusion_namelist;

#define WEFT_DIFFUSION_NAMELIST_INIT                                                               \
    {                                                                                              \
        sizeof(weft_diffusion_namelist), 5, 1, 2, 1, 0, 0, 1, 1, WEFT_AUTO, 2, 0, WEFT_AUTO, 5,    \
            10, 24, 15, {0.025, 0.07137250670656087, 0, 1},                                        \
            {32500, 60686.25335328044, 50000, 90000}, 150, 0.075, 2, 0, 45000                      \
    }

/* What depends on the heights. The tables are in host memory, on the cells with their halo, and
 * have levels. They are copied. One that the namelist does not use may be null. */
typedef struct weft_terrain {
    size_t size;
    const double *vct_a;             /* the half levels' heights over flat ground */
    const weft_table *theta_ref_mc;  /* on full levels */
    const weft_table *wgtfac_c;      /* on half levels */
    const weft_table *zd_diffcoef;   /* on full levels; 0 where a point is not steep */
    const weft_table *zd_vertoffset; /* these two have a slot for each neighbour of a cell */
    const weft_table *zd_intcoef;
} weft_terrain;

#define WEFT_TERRAIN_INIT                                                                          \
    { sizeof(weft_terrain), NULL, NULL, NULL, NULL, NULL, NULL }

typedef struct weft_diffusion_options {
    size_t size;
    /* These three are the same on all ranks. */
    int levels;
    int mixed;    /* not 0: the diagnostics are f32, as in ICON's mixed precision */
    int exchange; /* 0: the caller fills the halos of vn, w and theta_v */
    /* As for a stencil. */
    weft_field_layout layout;
    weft_transport transport;
    int64_t nproma;
} weft_diffusion_options;

#define WEFT_DIFFUSION_OPTIONS_INIT                                                                \
    { sizeof(weft_diffusion_options), 0, 0, 1, WEFT_POINTS_CONTIGUOUS, WEFT_TRANSPORT_AUTO, 0 }

/* Collective. It takes the coefficients that the grid has, and derives the others. On several ranks
 * a loaded grid needs a `halo` of 3. `namelist` may be null. The plan keeps the grid alive. */
WEFT_API weft_status weft_diffusion_create(weft_grid *grid, const weft_diffusion_namelist *namelist,
                                           const weft_terrain *terrain,
                                           const weft_diffusion_options *options,
                                           weft_diffusion **plan);

/* Waits for the context's stream, then frees. Accepts null; clears the handle. */
WEFT_API void weft_diffusion_destroy(weft_diffusion **plan);

/* In the device's memory, with all of this rank's points. No two overlap. */
typedef struct weft_diffusion_fields {
    size_t size;
    double *vn, *w, *theta_v, *exner; /* w is on half levels */
    /* Where one of these is null, its field is updated in place. */
    double *vn_out, *w_out, *theta_v_out, *exner_out;
    /* On half levels, of which the first and the last are left alone. Those that the namelist does
     * not ask for may be null, as may a field that it does not diffuse. */
    void *div_ic, *hdef_ic, *dwdx, *dwdy;
} weft_diffusion_fields;

#define WEFT_DIFFUSION_FIELDS_INIT                                                                 \
    {                                                                                              \
        sizeof(weft_diffusion_fields), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, \
            NULL, NULL                                                                             \
    }

/* Collective if the plan exchanges. It fills the halos that it reads, and writes the owned points.
 * `initial_run` is ICON's linit. Streams and failures are as for weft_stencil_apply. */
WEFT_API weft_status weft_diffusion_apply(weft_diffusion *plan, const weft_diffusion_fields *fields,
                                          double dtime, int initial_run);

/* The same as up to four nodes; *node is the last. */
WEFT_API weft_status weft_graph_add_diffusion(weft_graph *graph, const char *name,
                                              weft_diffusion *plan,
                                              const weft_diffusion_fields *fields, double dtime,
                                              int initial_run, int *node);

/* Of this rank. The description belongs to the plan. */
typedef struct weft_diffusion_info {
    size_t size;
    int64_t edge_elements, cell_elements, half_level_elements; /* of a field, in whole blocks */
    int64_t steep_points;
    int64_t least_bytes; /* that must move: each field and coefficient once */
    int64_t sent_bytes, received_bytes;
    int64_t held_bytes, temporary_bytes; /* on the device; the second is part of the first */
    const char *description;
    int has_divergence, has_gradient; /* it writes div_ic and hdef_ic; dwdx and dwdy */
    /* As in the options. */
    int64_t nproma;
    weft_field_layout layout;
    int levels;
    int64_t mixed;
} weft_diffusion_info;

#define WEFT_DIFFUSION_INFO_INIT                                                                   \
    {                                                                                              \
        sizeof(weft_diffusion_info), 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, 0, 0, 0,                     \
            WEFT_POINTS_CONTIGUOUS, 0, 0                                                           \
    }

WEFT_API weft_status weft_diffusion_get_info(const weft_diffusion *plan, weft_diffusion_info *info);

#endif
