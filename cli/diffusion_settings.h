/* The diffusion's namelist, from a state's attributes and from the command line. */
#ifndef WEFT_CLI_DIFFUSION_SETTINGS_H
#define WEFT_CLI_DIFFUSION_SETTINGS_H

#include "arguments.h"
#include "cases/diffusion_state.h"

enum {
    SETTINGS = 32
};

typedef struct diffusion_settings {
    double given[SETTINGS]; /* NaN where the command line has none */
    char option_names[SETTINGS][32];
} diffusion_settings;

/* Writes an option for each setting. */
void list_setting_options(diffusion_settings *settings, option *options);
/* Collective. The options override the attributes of the file, which may be null. */
bool apply_settings(job *j, const diffusion_settings *settings, const char *path,
                    diffusion_state *s);

#endif
