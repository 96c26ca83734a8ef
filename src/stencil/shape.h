/* The shape of a plan's fields, from its options. */
#ifndef WEFT_STENCIL_SHAPE_H
#define WEFT_STENCIL_SHAPE_H

#include "mesh/halo.h"
#include "stencil/fields.h"

/* Checks the layout and nproma, and sets the nproma of a shape that has its levels. */
weft_status weft_lay_out_fields(const weft_grid *grid, weft_field_layout layout, int64_t nproma,
                                weft_field_shape *shape);
/* That offsets can reach all of a field on the set. */
weft_status weft_check_field_size(const weft_grid *grid, const weft_field_shape *shape,
                                  weft_points set);
/* Up to the last level of the last point, since the caller may have cut the last block short. */
int64_t weft_field_bytes(const weft_grid *grid, const weft_field_shape *shape, weft_points set);
weft_halo_field weft_field_with_halo(const weft_grid *grid, const weft_field_shape *shape,
                                     weft_points set, void *array, const unsigned char *is_read);

#endif
