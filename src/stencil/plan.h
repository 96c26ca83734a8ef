/* A stencil's plan: its interior rows, its boundary (rim) rows, and the halo exchange that overlaps
 * the interior. */
#ifndef WEFT_STENCIL_PLAN_H
#define WEFT_STENCIL_PLAN_H

#include "graph/graph.h"
#include "stencil/stencil.h"
#include "stencil/variants/variants.h"
#include "stencil/varying.h"
#include "stencil/weighted.h"

enum {
    WEFT_INTERIOR,
    WEFT_RIM, /* the rows that read the halo, if the plan fills that */
    WEFT_STENCIL_PARTS
};

typedef struct weft_stencil_part {
    weft_point_list rows; /* on the host */
    weft_launch launch;
    weft_kernel_attributes attributes;
    weft_weighted weighted;         /* for the default variant */
    weft_varying varying;           /* in its place, if the weights vary by level */
    weft_variant_part variant_part; /* for any other */
} weft_stencil_part;

struct weft_stencil_plan {
    weft_context *ctx;
    int64_t id; /* the same on all ranks */
    int users;  /* the caller, and each graph that has it */
    weft_stencil *stencil;
    weft_stencil_options options;
    const weft_variant *variant; /* null for the default */
    weft_field_shape shape;
    weft_stencil_part parts[WEFT_STENCIL_PARTS];
    weft_variant_tables tables;
    weft_exchange *exchange; /* or null; its arrays are the inputs */
    weft_graph *graph;
    bool is_recorded; /* in a caller's graph, which may have captured its tables */
    int64_t least_bytes;
    double placeholders[2 * WEFT_MOST_FIELDS]; /* their addresses are bound to the fields */
    char description[512];
};

/* The part that is tuned and reported. */
static inline int weft_main_part(const weft_stencil_plan *plan) {
    return plan->parts[WEFT_INTERIOR].rows.count > 0 ? WEFT_INTERIOR : WEFT_RIM;
}

/* Makes a part ready for a launch, in which WEFT_AUTO may stand. WEFT_ERR_LIMIT if the GPU cannot
 * run that. After a failure the part has to be set again before it runs. */
weft_status weft_stencil_part_set(const weft_stencil_plan *plan, weft_stencil_part *part,
                                  weft_launch launch);
weft_status weft_stencil_part_run(const weft_stream *stream, const weft_stencil_plan *plan,
                                  const weft_stencil_part *part, const weft_fields *fields);

#endif
