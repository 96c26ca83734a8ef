/* A state for ICON's diffusion on the host, with the levels of a point side by side. The calls that
 * take a job are collective, and return false after the message has been shown. */
#ifndef WEFT_CLI_CASES_DIFFUSION_STATE_H
#define WEFT_CLI_CASES_DIFFUSION_STATE_H

#include "job.h"

#include <math.h>

/* The fields, the diagnostics, and the terrain. */
typedef enum state_array {
    VN,
    W,
    THETA_V,
    EXNER,
    DIV_IC,
    HDEF_IC,
    DWDX,
    DWDY,
    THETA_REF_MC,
    WGTFAC_C,
    ZD_DIFFCOEF,
    ZD_VERTOFFSET,
    ZD_INTCOEF,
    STATE_ARRAYS,
    STATE_FIELDS = DIV_IC,
    STATE_RESULTS = THETA_REF_MC
} state_array;

typedef struct state_variable {
    const char *name;
    weft_points points;
    int more_levels, slots;
} state_variable;

extern const state_variable state_variables[STATE_ARRAYS];

typedef struct diffusion_state {
    weft_grid *grid;
    weft_grid_info info;
    weft_diffusion_namelist namelist;
    double dtime; /* NaN until it is known */
    int initial_run, levels;
    double *vct_a;
    double
        *arrays[STATE_ARRAYS]; /* [point][slot][level], halo included; the terrain's may be null */
} diffusion_state;

#define DIFFUSION_STATE_INIT                                                                       \
    {                                                                                              \
        NULL, WEFT_GRID_INFO_INIT, WEFT_DIFFUSION_NAMELIST_INIT, NAN, 0, 0, NULL, {                \
            NULL                                                                                   \
        }                                                                                          \
    }

static inline int state_levels(const diffusion_state *s, state_array which) {
    return s->levels + state_variables[which].more_levels;
}

static inline int64_t state_points(const diffusion_state *s, state_array which) {
    return s->info.points[state_variables[which].points];
}

static inline bool state_has_divergence(const diffusion_state *s) {
    return s->namelist.itype_sher >= 1 || s->namelist.a_hshr > 0 || s->namelist.loutshs;
}

/* With the halo that the diffusion needs. */
bool state_load_grid(job *j, diffusion_state *s, const char *source, bool renumbers);
/* Fills it with NaN. */
bool state_allocate(job *j, diffusion_state *s, state_array which);
/* A plausible state, which is the same on any ranks. It has cold pools and steep points. */
bool state_invent(job *j, diffusion_state *s, int levels);
/* Reads the variables that the namelist needs. */
bool state_read(job *j, diffusion_state *s, const char *path);
/* On the owned points of a field. The library checks the terrain, where it reads that. */
bool state_require_finite(job *j, const diffusion_state *s, const char *where, state_array which);
/* The owned points of the arrays that are `wanted`. */
bool state_write(job *j, const diffusion_state *s, const char *path,
                 const bool wanted[STATE_RESULTS]);
void state_free(diffusion_state *s);

#endif
