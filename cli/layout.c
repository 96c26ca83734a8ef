/* Choosing the layout of a grid's fields, and reporting both. */
#include "layout.h"

#include <inttypes.h>

enum {
    DEFAULT_NPROMA = 32
};

const char *const layout_names[] = {"points", "levels", "blocked", NULL};

bool check_layout_request(job *j, const layout_request *asked) {
    bool is_blocked = asked->layout == WEFT_AUTO || asked->layout == WEFT_BLOCKED;
    return job_require(j, asked->nproma == WEFT_AUTO || is_blocked,
                       "--nproma is only for --layout blocked");
}

void choose_layout(const job *j, const layout_request *asked, weft_field_layout *layout,
                   int64_t *nproma) {
    *layout = asked->layout != WEFT_AUTO           ? (weft_field_layout)asked->layout
              : asked->nproma != WEFT_AUTO         ? WEFT_BLOCKED
              : j->info.device == WEFT_DEVICE_CUDA ? WEFT_POINTS_CONTIGUOUS
                                                   : WEFT_LEVELS_CONTIGUOUS;
    *nproma = *layout != WEFT_BLOCKED      ? 0
              : asked->nproma == WEFT_AUTO ? DEFAULT_NPROMA
                                           : asked->nproma;
}

static const char *geometry_of(const weft_grid_info *grid) {
    return grid->geometry == WEFT_TORUS ? "torus" : "sphere";
}

void add_grid(json *out, const char *source, const weft_grid_info *grid) {
    json_text(out, "grid", source);
    json_text(out, "geometry", geometry_of(grid));
    json_integer(out, "vertices", grid->total[WEFT_VERTICES]);
    json_integer(out, "edges", grid->total[WEFT_EDGES]);
    json_integer(out, "cells", grid->total[WEFT_CELLS]);
}

void print_grid(const char *source, const weft_grid_info *grid, bool is_renumbered) {
    const int64_t *total = grid->total;
    printf("grid      %s: a %s of %" PRId64 " vertices, %" PRId64 " edges, %" PRId64 " cells%s\n",
           source, geometry_of(grid), total[WEFT_VERTICES], total[WEFT_EDGES], total[WEFT_CELLS],
           is_renumbered ? ", renumbered" : "");
}

void print_fields(const char *source, int levels, const char *precision, weft_field_layout layout) {
    printf("fields    %s: %d level%s of %s, %s%s\n", source, levels, levels == 1 ? "" : "s",
           precision, layout_names[layout], layout == WEFT_BLOCKED ? "" : " contiguous");
}
