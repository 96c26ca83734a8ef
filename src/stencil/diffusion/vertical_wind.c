/* The table of w's kernel. Its two Laplacians are multiplied out, so nothing lies between them. */
#include "stencil/diffusion/steps.h"

#include "core/memory.h"

static uint32_t offset_of(const weft_diffusion_draft *d, int32_t cell) {
    return weft_offset(&d->plan->half, WEFT_CELLS, cell);
}

/* Returns false unless the neighbour has the cell among its own. */
static bool add_neighbour(const weft_diffusion_draft *d, int32_t c, int slot, weft_w_cell *made) {
    int32_t neighbour = weft_neighbours(d->grid, WEFT_C2E2C, c)[slot];
    const int32_t *further = weft_neighbours(d->grid, WEFT_C2E2C, neighbour);
    const double *weights = weft_reals(d->grid, WEFT_GEOFAC_N2S, neighbour);
    double factor = *weft_reals(d->grid, WEFT_CELL_AREA, c) * made->second[1 + slot];
    int back = further[0] == c ? 0 : further[1] == c ? 1 : 2;
    made->fourth[0] += factor * weights[1 + back];
    made->fourth[1 + slot] += factor * weights[0];
    for (int other = 0, at = 4 + 2 * slot; other < 3; other++) {
        if (other == back)
            continue;
        made->offsets[at] = offset_of(d, further[other]);
        made->fourth[at++] = factor * weights[1 + other];
    }
    return further[back] == c;
}

static weft_status describe_cell(const weft_diffusion_draft *d, int32_t c, weft_w_cell *made) {
    const weft_grid *grid = d->grid;
    made->is_diffused = d->cell_rows[c] >= WEFT_DIFFUSED_W_ROW;
    made->has_gradient = weft_is_active_cell(d, c) && d->plan->has_gradient;
    for (int slot = 0; slot < WEFT_W_READS; slot++) {
        bool is_beside = weft_is_active_cell(d, c) && slot >= 1 && slot <= 3;
        made->offsets[slot] =
            offset_of(d, is_beside ? weft_neighbours(grid, WEFT_C2E2C, c)[slot - 1] : c);
    }
    for (int axis = 0; made->has_gradient && axis < 2; axis++)
        memcpy(made->gradient[axis], weft_reals(grid, WEFT_GEOFAC_GRG_X + axis, c),
               sizeof made->gradient[axis]);
    if (!made->is_diffused)
        return WEFT_OK;
    double area = *weft_reals(grid, WEFT_CELL_AREA, c);
    for (int slot = 0; slot < 4; slot++) {
        made->second[slot] = area * weft_reals(grid, WEFT_GEOFAC_N2S, c)[slot];
        made->fourth[slot] = made->second[0] * made->second[slot];
    }
    for (int slot = 0; slot < 3; slot++)
        if (!add_neighbour(d, c, slot, made))
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "c2e2c gives cell %" PRId64
                             " a neighbour that does not have it as one",
                             weft_point_label(grid, WEFT_CELLS, c));
    return WEFT_OK;
}

weft_status weft_plan_vertical_wind(const weft_diffusion_draft *d) {
    weft_diffusion_tables *t = &d->plan->tables;
    weft_status status = WEFT_OK;
    if (!d->plan->namelist.lhdiff_w)
        return WEFT_OK;
    WEFT_TRY(WEFT_NEW_ZEROED(t->w_cells, d->grid->count[WEFT_CELLS]));
    for (int32_t c = 0; status == WEFT_OK && c < d->grid->count[WEFT_CELLS]; c++)
        if (d->grid->is_owned[WEFT_CELLS][c])
            status = describe_cell(d, c, &t->w_cells[t->w_cell_count++]);
    if (status == WEFT_OK)
        return weft_diffusion_hold(d->plan, &t->w_cells,
                                   t->w_cell_count * (int64_t)sizeof *t->w_cells);
    free(t->w_cells);
    return status;
}
