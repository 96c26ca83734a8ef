/* Row equilibration for the convergence test. A row's scale is one over its largest entry, so that
 * a few huge rows, such as penalties, cannot hide the residual of the rest. */
#define WEFT_LOOP_SET solve_scaling
#include "device/parallel.h"

#define LARGEST_SCALE 1e300

typedef struct scaling {
    const double *sizes;
    int shift; /* 1 where a size serves both halves of a complex row */
    double largest;
    double *scales;
} scaling;

WEFT_STEP bool is_usable(double size) {
    return size > 0 && size < INFINITY;
}

WEFT_REDUCTION(find_extremes, scaling) {
    double size = a->sizes[i];
    if (is_usable(size)) {
        weft_tally_real_max(tally, 0, size);
        weft_tally_real_max(tally, 1, -size);
    }
}

WEFT_LOOP(invert_sizes, scaling) {
    double size = a->sizes[i >> a->shift], scale = 1 / (is_usable(size) ? size : a->largest);
    a->scales[i] = scale < LARGEST_SCALE ? scale : LARGEST_SCALE;
}

#ifndef __CUDACC__
#include "solve/scaling.h"

static weft_status write_scales(weft_solver *s, scaling how) {
    int64_t rows = s->a.shape.length;
    WEFT_TRY(
        weft_arena_hold(&s->plan.arena, &s->plan.row_scales, NULL, (size_t)rows * sizeof(double)));
    how.scales = s->plan.row_scales;
    return weft_for_each(&s->ctx->stream, &invert_sizes, weft_items(rows), &how);
}

/* Collective. Where all sizes are equal, the two norms are one. */
static weft_status store_scales(weft_solver *s, scaling how) {
    weft_tally t;
    WEFT_TRY(
        weft_agree(s->ctx, weft_tally_each(&s->ctx->stream, &find_extremes,
                                           weft_items(s->a.shape.length >> how.shift), &how, &t)));
    WEFT_TRY(weft_reduce_reals(s->ctx, t.real_max, 2, WEFT_MAX));
    how.largest = t.real_max[0];
    s->rows_differ = how.largest > -t.real_max[1];
    s->launcher.host->measurement.row_scales = NULL;
    if (!s->rows_differ)
        return WEFT_OK;
    WEFT_TRY(weft_agree(s->ctx, write_scales(s, how)));
    s->launcher.host->measurement.row_scales = s->plan.row_scales;
    return WEFT_OK;
}

weft_status weft_store_row_scales(weft_solver *s, const double *sizes) {
    weft_workspace work = {.stream = &s->ctx->stream};
    const void *on_device = sizes;
    weft_status status = weft_agree(
        s->ctx, weft_bring_to_device(&work, "sizes", &on_device, s->a.shape.length, WEFT_F64));
    if (status == WEFT_OK)
        status = store_scales(s, (scaling){.sizes = on_device});
    weft_workspace_close(&work);
    return status;
}

weft_status weft_scale_rows(weft_solver *s, const weft_row_statistics *rows) {
    s->needs_probing = !s->a.matrix && (!s->a.has_diagonal || s->values.zeros > 0);
    return store_scales(s, (scaling){.sizes = rows->largest, .shift = s->a.parts - 1});
}

#endif
