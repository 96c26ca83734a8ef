/* One table of the diffusion's settings, for the attributes and the options. */
#include "diffusion_settings.h"

#include <stddef.h>
#include <string.h>

typedef struct setting {
    const char *name, *help;
    size_t offset; /* in a state */
    bool is_integer;
    int numbers;   /* that its attribute may have, which then gives the next settings too */
    double factor; /* 0 stands for 1 */
} setting;

#define AT(member) offsetof(diffusion_state, member)
#define INTEGER(name, help)                                                                        \
    { #name, help, AT(namelist.name), true, 1, 0 }
#define REAL(name, help)                                                                           \
    { #name, help, AT(namelist.name), false, 1, 0 }
#define FOUR(name, help)                                                                           \
    {#name, help, AT(namelist.name[0]), false, 4, 0},                                              \
        {#name "2", "the second of those", AT(namelist.name[1]), false, 1, 0},                     \
        {#name "3", "the third", AT(namelist.name[2]), false, 1, 0}, {                             \
#name "4", "the fourth", AT(namelist.name[3]), false, 1, 0                                 \
    }

static const setting table[] = {
    {"dtime", "the time step in seconds", AT(dtime), false, 1, 0},
    {"initial_run", "1 for ICON's initial call", AT(initial_run), true, 1, 0},
    INTEGER(limited_area, "1 for boundary zones; by default if the grid has a boundary"),
    INTEGER(hdiff_order, "only 5"),
    INTEGER(itype_vn_diffu, "only 1"),
    INTEGER(itype_t_diffu, "only 2"),
    INTEGER(lhdiff_vn, "only 1"),
    INTEGER(lsmag_3d, "only 0"),
    INTEGER(lhdiff_smag_w, "only 0"),
    INTEGER(lhdiff_w, "0 leaves w alone"),
    INTEGER(lhdiff_temp, "0 leaves the temperature alone"),
    INTEGER(l_zdiffu_t, "0 ignores the steep points; by default 1 if the state has any"),
    INTEGER(itype_sher, "from 1, gives div_ic and hdef_ic; 2, the default, also dwdx and dwdy"),
    INTEGER(loutshs, "1 gives div_ic and hdef_ic"),
    REAL(a_hshr, "above 0, likewise"),
    INTEGER(ndyn_substeps, "by default 5"),
    REAL(hdiff_efdt_ratio, "by default 24"),
    REAL(hdiff_w_efdt_ratio, "by default 15"),
    FOUR(hdiff_smag_fac, "Smagorinsky's factor at the lowest of four heights"),
    FOUR(hdiff_smag_z, "that height, in metres"),
    REAL(damp_height, "w is damped above it; by default 45000"),
    REAL(denom_diffu_v, "by default 150"),
    REAL(nudge_max_coeff, "by default 0.075"),
    {"max_nudging_coefficient", "five times that, as icon4py has it", AT(namelist.nudge_max_coeff),
     false, 1, 0.2},
    REAL(nudge_efold_width, "by default 2"),
    INTEGER(nudge_zone_width, "by default 10")};

_Static_assert(sizeof table / sizeof *table == SETTINGS, "each setting has its option");

void list_setting_options(diffusion_settings *settings, option *options) {
    for (int i = 0; i < SETTINGS; i++) {
        char *name = settings->option_names[i];
        snprintf(name, sizeof settings->option_names[i], "--%s", table[i].name);
        for (char *gap = strchr(name, '_'); gap; gap = strchr(gap, '_'))
            *gap = '-';
        settings->given[i] = NAN;
        options[i] = (option){name, table[i].help, .real = &settings->given[i]};
    }
}

static bool store(job *j, const setting *which, double value, const char *source,
                  diffusion_state *s) {
    void *place = (char *)s + which->offset;
    bool is_whole = value == floor(value) && value >= 0 && value <= INT32_MAX;
    if (!job_require(j, which->is_integer ? is_whole : isfinite(value), "%s: %s cannot be %g",
                     source, which->name, value))
        return false;
    if (which->is_integer)
        *(int *)place = (int)value;
    else
        *(double *)place = which->factor ? value * which->factor : value;
    return true;
}

/* An absent attribute leaves its values alone, so they start as one that no setting takes. */
static bool apply_attribute(job *j, const setting *first, const char *path, diffusion_state *s) {
    double values[4] = {-INFINITY};
    bool is_single = weft_attribute_read(j->ctx, path, first->name, values, 1) == WEFT_OK;
    bool ok = is_single ||
              job_check(j, weft_attribute_read(j->ctx, path, first->name, values, first->numbers));
    for (int i = 0; ok && values[0] != -INFINITY && i < (is_single ? 1 : first->numbers); i++)
        ok = store(j, first + i, values[i], path, s);
    return ok;
}

bool apply_settings(job *j, const diffusion_settings *settings, const char *path,
                    diffusion_state *s) {
    bool ok = true;
    for (int i = 0; ok && path && i < SETTINGS; i++)
        if (table[i].numbers > 1 || isnan(settings->given[i]))
            ok = apply_attribute(j, &table[i], path, s);
    for (int i = 0; ok && i < SETTINGS; i++)
        ok = isnan(settings->given[i]) ||
             store(j, &table[i], settings->given[i], "the command line", s);
    return ok && job_require(j, !path || !isnan(s->dtime),
                             "%s has no attribute dtime: give --dtime", path);
}
