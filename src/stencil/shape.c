/* The three layouts of fields, as blocks. */
#include "stencil/shape.h"

weft_status weft_lay_out_fields(const weft_grid *grid, weft_field_layout layout, int64_t nproma,
                                weft_field_shape *shape) {
    if ((unsigned)layout > WEFT_BLOCKED)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%d is no weft_field_layout", (int)layout);
    if (layout == WEFT_BLOCKED && (nproma < 1 || nproma > WEFT_MAX_POINTS))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "a blocked field cannot have nproma %" PRId64, nproma);
    if (layout == WEFT_POINTS_CONTIGUOUS && nproma != 0 && shape->levels > 1)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "nproma is %" PRId64 ", but the layout is WEFT_POINTS_CONTIGUOUS: set "
                         "`layout` to WEFT_BLOCKED, or leave nproma at 0",
                         nproma);
    for (int set = 0; set < WEFT_POINT_SETS; set++)
        shape->nproma[set] =
            (uint32_t)(layout == WEFT_BLOCKED             ? nproma
                       : layout == WEFT_LEVELS_CONTIGUOUS ? 1
                                                          : weft_max(1, grid->count[set]));
    return WEFT_OK;
}

weft_status weft_check_field_size(const weft_grid *grid, const weft_field_shape *shape,
                                  weft_points set) {
    int64_t elements = weft_field_elements(shape, set, grid->count[set]);
    if (elements < WEFT_NO_OFFSET)
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_LIMIT,
                     "a field on the %s would have %" PRId64
                     " elements on one rank, and the most is %" PRIu32,
                     weft_set_names[set], elements, WEFT_NO_OFFSET - 1);
}

int64_t weft_field_bytes(const weft_grid *grid, const weft_field_shape *shape, weft_points set) {
    int32_t count = grid->count[set];
    int64_t elements = count == 0 ? 0
                                  : weft_offset(shape, set, count - 1) +
                                        (int64_t)(shape->levels - 1) * shape->nproma[set] + 1;
    return elements * (int64_t)weft_type_bytes(shape->type);
}

weft_halo_field weft_field_with_halo(const weft_grid *grid, const weft_field_shape *shape,
                                     weft_points set, void *array, const unsigned char *is_read) {
    int64_t nproma = shape->nproma[set];
    weft_view view = {sizeof view,
                      array,
                      .extent = {nproma, shape->levels, weft_ceil_div(grid->count[set], nproma)},
                      .stride = {1, nproma, nproma * shape->levels},
                      .type = shape->type,
                      .memory = WEFT_MEMORY_DEVICE,
                      .order = WEFT_ORDER_FORTRAN,
                      .dims = 3};
    return (weft_halo_field){set, view, is_read};
}
