/* Checking the namelist, and turning it into factors. */
#include "stencil/diffusion/namelist.h"

#include "core/memory.h"
#include "stencil/diffusion/steps.h"

#include <float.h>

/* ICON's nudging acts in each of its usual substeps. */
#define NUDGES_PER_STEP 5

typedef struct setting {
    const char *name;
    double value, least, most;
} setting;

static weft_status check_setting(setting s) {
    if (s.value >= s.least && s.value <= s.most)
        return WEFT_OK;
    if (s.least == s.most)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s is %g, and Weft has only %g", s.name, s.value,
                         s.least);
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s cannot be %g", s.name, s.value);
}

#define SETTING(name, least, most)                                                                 \
    { #name, n->name, least, most }
#define ANY_NUMBER(name) SETTING(name, -DBL_MAX, DBL_MAX)

weft_status weft_check_namelist(const weft_diffusion_namelist *n) {
    const setting settings[] = {SETTING(hdiff_order, 5, 5),
                                SETTING(itype_vn_diffu, 1, 1),
                                SETTING(itype_t_diffu, 2, 2),
                                SETTING(lhdiff_vn, 1, 1),
                                SETTING(lsmag_3d, 0, 0),
                                SETTING(lhdiff_smag_w, 0, 0),
                                SETTING(lhdiff_w, 0, 1),
                                SETTING(lhdiff_temp, 0, 1),
                                SETTING(l_zdiffu_t, WEFT_AUTO, 1),
                                SETTING(itype_sher, 0, 3),
                                SETTING(loutshs, 0, 1),
                                SETTING(limited_area, WEFT_AUTO, 1),
                                SETTING(ndyn_substeps, 1, INT32_MAX),
                                SETTING(nudge_zone_width, 0, INT32_MAX),
                                ANY_NUMBER(hdiff_efdt_ratio),
                                ANY_NUMBER(hdiff_w_efdt_ratio),
                                SETTING(denom_diffu_v, DBL_MIN, DBL_MAX),
                                SETTING(nudge_max_coeff, 0, DBL_MAX),
                                SETTING(nudge_efold_width, DBL_MIN, DBL_MAX),
                                ANY_NUMBER(a_hshr),
                                ANY_NUMBER(damp_height)};
    const double *z = n->hdiff_smag_z;
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        WEFT_TRY(check_setting(settings[i]));
    for (int i = 0; i < 4; i++)
        WEFT_TRY(check_setting((setting){"hdiff_smag_fac", n->hdiff_smag_fac[i], 0, DBL_MAX}));
    if (z[0] < z[1] && z[1] < z[3] && z[2] != z[1] && z[2] != z[3] && isfinite(z[0] + z[2] + z[3]))
        return WEFT_OK;
    return WEFT_FAIL(
        WEFT_ERR_ARGUMENT,
        "hdiff_smag_z is %g, %g, %g and %g, but the first, second and fourth must rise, "
        "and the third differ from the last two of those",
        z[0], z[1], z[2], z[3]);
}

weft_status weft_find_factors(const weft_diffusion_namelist *n, double dtime, bool is_initial,
                              weft_diffusion_factors *factors) {
    WEFT_TRY(check_setting((setting){"dtime", dtime, DBL_MIN, DBL_MAX}));
    double substeps = n->ndyn_substeps, ratio = n->hdiff_efdt_ratio,
           ratio_w = n->hdiff_w_efdt_ratio;
    double k4 = ratio > 0 ? 1 / (64 * ratio) : 0;
    double fourth = is_initial ? k4 * ratio / 3 : fmin(1.0 / 128, k4 * substeps / 3);
    *factors = (weft_diffusion_factors){
        dtime,
        fourth,
        .k_offset = is_initial ? 0 : k4 * substeps / 4,
        .k_limit = 0.125 - 4 * fourth,
        .fourth_w = ratio_w > 0 ? fmin(1.0 / 48, substeps / (36 * ratio_w)) : 0,
        .boundary = sqrt(substeps) / n->denom_diffu_v};
    return WEFT_OK;
}

double weft_least_k(const weft_diffusion_draft *d, int32_t edge) {
    const weft_diffusion_namelist *n = &d->plan->namelist;
    const double *given = d->grid->tables[WEFT_NUDGECOEFF_E];
    double most = NUDGES_PER_STEP * n->nudge_max_coeff, row = d->edge_rows[edge];
    double nudging = given ? given[edge]
                     : row <= 2.0 * n->nudge_zone_width + 7
                         ? most * exp((WEFT_DIFFUSED_EDGE_ROW - row) / (2 * n->nudge_efold_width))
                         : 0;
    return n->limited_area ? 0.04 / (most + DBL_EPSILON) * nudging : 0;
}

static double clamp(double value, double least, double most) {
    return fmin(fmax(value, least), most);
}

/* Linear between the first two heights, and then the parabola through the last three. */
static double smagorinsky_factor(const weft_diffusion_namelist *n, double height) {
    const double *f = n->hdiff_smag_fac, *z = n->hdiff_smag_z;
    double third = (f[2] - f[1]) / (z[2] - z[1]), fourth = (f[3] - f[1]) / (z[3] - z[1]);
    double upper = clamp(height, z[1], z[3]);
    return f[0] + (f[1] - f[0]) * (clamp(height, z[0], z[1]) - z[0]) / (z[1] - z[0]) +
           (upper - z[1]) * (third + (upper - z[2]) * (fourth - third) / (z[3] - z[2]));
}

static weft_status check_heights(const double *heights, int levels) {
    if (!heights)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the terrain has no vct_a");
    for (int k = 0; k <= levels; k++)
        if (!isfinite(heights[k]) || (k > 0 && heights[k] >= heights[k - 1]))
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "vct_a is %g on half level %d of %d, but must fall from the top down",
                             heights[k], k + 1, levels + 1);
    return WEFT_OK;
}

weft_status weft_plan_profiles(const weft_diffusion_draft *d) {
    const weft_diffusion_namelist *n = &d->plan->namelist;
    weft_diffusion_tables *t = &d->plan->tables;
    const double *h = d->terrain.vct_a;
    int levels = (int)t->levels, undamped = 0;
    WEFT_TRY(check_heights(h, levels));
    while (undamped < levels && h[undamped] >= n->damp_height)
        undamped++;
    WEFT_TRY(WEFT_NEW_ZEROED(t->smagorinsky, 2 * (int64_t)levels));
    for (int k = 0; k < levels; k++)
        t->smagorinsky[k] = smagorinsky_factor(n, (h[k] + h[k + 1]) / 2);
    for (int k = 1; k < undamped; k++)
        t->smagorinsky[levels + k] = pow((h[k] - h[undamped]) / (h[1] - h[undamped]), 4) / 12;
    WEFT_TRY(weft_diffusion_hold(d->plan, &t->smagorinsky, 2 * (int64_t)sizeof *h * levels));
    t->damping = t->smagorinsky + levels;
    return WEFT_OK;
}
