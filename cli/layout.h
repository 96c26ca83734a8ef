/* What the commands on a grid share: the options for its fields, and the lines that report them. */
#ifndef WEFT_CLI_LAYOUT_H
#define WEFT_CLI_LAYOUT_H

#include "job.h"

enum {
    DEFAULT_LEVELS = 80
};

/* In the order of weft_field_layout. */
extern const char *const layout_names[];

/* The numbers are WEFT_AUTO where they were not given. */
typedef struct layout_request {
    int levels, layout, nproma;
    bool keeps_order;
} layout_request;

#define LAYOUT_REQUEST_INIT                                                                        \
    { WEFT_AUTO, WEFT_AUTO, WEFT_AUTO, false }

/* clang-format off */
#define LAYOUT_OPTIONS(asked)                                                                      \
    {"--levels", "without --input; by default 80",                                                 \
     .number = &(asked).levels, .least = 1, .most = 100000},                                       \
    {"--layout", "what is contiguous; by default points on a GPU and levels on the CPU",           \
     .choice = &(asked).layout, .choices = layout_names},                                          \
    {"--nproma", "the points of a block, for the blocked layout; by default 32",                   \
     .number = &(asked).nproma, .least = 1, .most = 2000000000},                                   \
    {"--no-renumber", "compute in the grid's own order of points", .flag = &(asked).keeps_order}
/* clang-format on */

/* Collective. Returns false after the message has been shown. */
bool check_layout_request(job *j, const layout_request *asked);
void choose_layout(const job *j, const layout_request *asked, weft_field_layout *layout,
                   int64_t *nproma);

void add_grid(json *out, const char *source, const weft_grid_info *grid);
void print_grid(const char *source, const weft_grid_info *grid, bool is_renumbered);
void print_fields(const char *source, int levels, const char *precision, weft_field_layout layout);

#endif
