/* Cutting a hole into a torus, and counting the rows around it. */
#include "support/holed_grid.h"

#include "mesh/grid.h"

static bool is_cut(const weft_grid *torus, weft_points set, int64_t point) {
    if (set == WEFT_VERTICES)
        return point >= 0 && torus->global[set][point] == 0;
    for (int slot = 0; point >= 0 && slot < (set == WEFT_EDGES ? 2 : 3); slot++)
        if (is_cut(torus, WEFT_VERTICES,
                   neighbour_in(torus, set == WEFT_EDGES ? WEFT_E2C2V : WEFT_C2V, point, slot)))
            return true;
    return false;
}

static void copy_table(const weft_grid *torus, weft_table_name name, weft_grid *holed) {
    const weft_table_kind *kind = &weft_table_kinds[name];
    weft_table table = table_of(torus, name);
    int64_t count = (int64_t)torus->count[kind->rows] * kind->width;
    int32_t *entries = scratch(count, sizeof *entries);
    for (int64_t i = 0; kind->names != WEFT_NO_POINTS && i < count; i++) {
        int32_t neighbour = ((const int32_t *)table.entries)[i];
        entries[i] =
            is_cut(torus, kind->rows, i / kind->width) || is_cut(torus, kind->names, neighbour)
                ? -1
                : neighbour;
    }
    table.entries = kind->names == WEFT_NO_POINTS ? table.entries : entries;
    EXPECT_OK(weft_grid_set_table(holed, name, &table));
}

weft_grid *cut_hole(weft_context *ctx, const weft_grid *torus) {
    weft_decomposition d = WEFT_DECOMPOSITION_INIT;
    weft_table masks[WEFT_POINT_SETS], indices[WEFT_POINT_SETS];
    weft_grid *holed;
    for (int set = 0; set < WEFT_POINT_SETS; set++) {
        unsigned char *owned = scratch(d.points[set] = torus->count[set], 1);
        int64_t *global = scratch(d.points[set], sizeof *global);
        for (int64_t point = 0; point < d.points[set]; point++) {
            owned[point] = torus->is_owned[set][point] && !is_cut(torus, set, point);
            global[point] = is_cut(torus, set, point) ? -1 : torus->global[set][point];
        }
        masks[set] = (weft_table){sizeof(weft_table), owned, .type = WEFT_BYTES};
        indices[set] = (weft_table){sizeof(weft_table), global, .type = WEFT_I64};
        d.owned[set] = &masks[set];
        d.global_indices[set] = &indices[set];
    }
    EXPECT_OK(weft_grid_create(ctx, &d, &holed));
    for (int name = 0; name < WEFT_NUDGECOEFF_E; name++)
        copy_table(torus, name, holed);
    return holed;
}

int *steps_from_hole(const weft_context *ctx, const char *source) {
    weft_context *lone = lone_context(ctx);
    weft_grid *whole = load_grid(lone, source, false);
    int *steps = scratch(whole->count[WEFT_VERTICES], sizeof *steps);
    for (int32_t v = 1; v < whole->count[WEFT_VERTICES]; v++)
        steps[v] = whole->count[WEFT_VERTICES];
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (int64_t i = 0; i < 2 * (int64_t)whole->count[WEFT_EDGES]; i++) {
            int from = steps[neighbour_in(whole, WEFT_E2C2V, i / 2, i % 2 == 0)],
                *to = &steps[neighbour_in(whole, WEFT_E2C2V, i / 2, i % 2 != 0)];
            has_changed |= from + 1 < *to;
            *to = (int)weft_min(*to, from + 1);
        }
    }
    weft_grid_destroy(&whole);
    weft_context_destroy(&lone);
    return steps;
}
