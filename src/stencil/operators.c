/* ICON's operators as rows of weights, and as compositions of those. */
#include "stencil/stencil.h"

static void nabla4(const void *grid, int64_t edge, weft_stencil_row *row) {
    long double far = *weft_reals(grid, WEFT_INV_VERT_VERT_LENGTH, edge);
    long double near = *weft_reals(grid, WEFT_INV_PRIMAL_EDGE_LENGTH, edge);
    for (int input = 0; input < 2; input++)
        for (int slot = 0; slot < 4; slot++)
            *weft_stencil_row_weights(row, input, weft_neighbours(grid, WEFT_E2C2V, edge)[slot]) +=
                4 * (slot < 2 ? near * near : far * far) *
                weft_reals(grid, WEFT_PRIMAL_NORMAL_VERT_V1 + input, edge)[slot];
    *weft_stencil_row_weights(row, 2, edge) -= 8 * (near * near + far * far);
}

static bool lacks_a_cell(const weft_grid *grid, int32_t edge) {
    const int32_t *sides = grid->tables[WEFT_E2C]     ? weft_neighbours(grid, WEFT_E2C, edge)
                           : grid->tables[WEFT_E2C2V] ? weft_neighbours(grid, WEFT_E2C2V, edge) + 2
                                                      : NULL;
    return sides && (sides[0] == WEFT_MISSING || sides[1] == WEFT_MISSING);
}

static void require_closed(const weft_grid *grid, int64_t vertex, weft_stencil_row *row) {
    bool is_open = row->state == WEFT_ROW_DEFINED && grid->is_closed && !grid->is_closed[vertex];
    for (int i = 0; i < row->count; i++)
        is_open = is_open || lacks_a_cell(grid, row->addends[i].point);
    if (is_open)
        weft_stencil_row_mark(row, WEFT_ROW_UNDEFINED);
}

static void interpolation(const void *grid, int64_t vertex, weft_stencil_row *row) {
    for (int slot = 0; slot < 6; slot++) {
        int32_t edge = weft_neighbours(grid, WEFT_V2E, vertex)[slot];
        if (edge == WEFT_MISSING)
            continue;
        long double *weights = weft_stencil_row_weights(row, 0, edge);
        for (int output = 0; output < 2; output++)
            weights[output] += weft_reals(grid, WEFT_RBF_COEFF_1 + output, vertex)[slot];
    }
    require_closed(grid, vertex, row);
}

static void divergence(const void *grid, int64_t cell, weft_stencil_row *row) {
    for (int slot = 0; slot < 3; slot++) {
        int32_t edge = weft_neighbours(grid, WEFT_C2E, cell)[slot];
        long double length = edge < 0 ? 0 : *weft_reals(grid, WEFT_EDGE_LENGTH, edge);
        *weft_stencil_row_weights(row, 0, edge) +=
            weft_reals(grid, WEFT_ORIENTATION_OF_NORMAL, cell)[slot] * length /
            *weft_reals(grid, WEFT_CELL_AREA, cell);
    }
}

static void curl(const void *grid, int64_t vertex, weft_stencil_row *row) {
    for (int slot = 0; slot < 6; slot++) {
        int32_t edge = weft_neighbours(grid, WEFT_V2E, vertex)[slot];
        long double length = edge < 0 ? 0 : *weft_reals(grid, WEFT_DUAL_EDGE_LENGTH, edge);
        if (edge != WEFT_MISSING)
            *weft_stencil_row_weights(row, 0, edge) +=
                weft_reals(grid, WEFT_EDGE_ORIENTATION, vertex)[slot] * length /
                *weft_reals(grid, WEFT_DUAL_AREA, vertex);
    }
    require_closed(grid, vertex, row);
}

static void difference(const int32_t *pair, long double factor, weft_stencil_row *row) {
    *weft_stencil_row_weights(row, 0, pair[0]) -= factor;
    *weft_stencil_row_weights(row, 0, pair[1]) += factor;
}

static void normal_gradient(const void *grid, int64_t edge, weft_stencil_row *row) {
    difference(weft_neighbours(grid, WEFT_E2C, edge),
               1.0L / *weft_reals(grid, WEFT_DUAL_EDGE_LENGTH, edge), row);
}

static void tangential_gradient(const void *grid, int64_t edge, weft_stencil_row *row) {
    long double sign = *weft_reals(grid, WEFT_EDGE_SYSTEM_ORIENTATION, edge);
    difference(weft_neighbours(grid, WEFT_E2C2V, edge),
               sign / *weft_reals(grid, WEFT_EDGE_LENGTH, edge), row);
}

#define NEEDS(name) (UINT32_C(1) << WEFT_##name)

typedef struct recipe {
    const char *name;
    weft_stencil_row_fn *make_row; /* null for a composition */
    weft_signature fields;
    uint32_t tables;
    int derivatives;
    weft_operator first, second;
    int sources[3];
} recipe;

static const recipe recipes[] = {
    [WEFT_NABLA4] = {"nabla4",
                     nabla4,
                     {3, 1, {WEFT_VERTICES, WEFT_VERTICES, WEFT_EDGES}, WEFT_EDGES, 0},
                     .tables = NEEDS(E2C2V) | NEEDS(PRIMAL_NORMAL_VERT_V1) |
                               NEEDS(PRIMAL_NORMAL_VERT_V2) | NEEDS(INV_VERT_VERT_LENGTH) |
                               NEEDS(INV_PRIMAL_EDGE_LENGTH),
                     .derivatives = 2},
    [WEFT_INTERPOLATION] = {"interpolation",
                            interpolation,
                            {1, 2, {WEFT_EDGES}, WEFT_VERTICES, 0},
                            .tables = NEEDS(V2E) | NEEDS(RBF_COEFF_1) | NEEDS(RBF_COEFF_2)},
    [WEFT_NABLA4_THEN_INTERPOLATION] = {"nabla4-interpolation", .first = WEFT_NABLA4,
                                        .second = WEFT_INTERPOLATION},
    [WEFT_INTERPOLATION_THEN_NABLA4] = {"interpolation-nabla4", .first = WEFT_INTERPOLATION,
                                        .second = WEFT_NABLA4,
                                        .sources = {WEFT_OUTPUT(0), WEFT_OUTPUT(1), WEFT_INPUT(0)}},
    [WEFT_DIVERGENCE] = {"divergence",
                         divergence,
                         {1, 1, {WEFT_EDGES}, WEFT_CELLS, 0},
                         .tables = NEEDS(C2E) | NEEDS(ORIENTATION_OF_NORMAL) | NEEDS(EDGE_LENGTH) |
                                   NEEDS(CELL_AREA),
                         .derivatives = 1},
    [WEFT_CURL] = {"curl",
                   curl,
                   {1, 1, {WEFT_EDGES}, WEFT_VERTICES, 0},
                   .tables = NEEDS(V2E) | NEEDS(EDGE_ORIENTATION) | NEEDS(DUAL_EDGE_LENGTH) |
                             NEEDS(DUAL_AREA),
                   .derivatives = 1},
    [WEFT_NORMAL_GRADIENT] = {"normal-gradient",
                              normal_gradient,
                              {1, 1, {WEFT_CELLS}, WEFT_EDGES, 0},
                              .tables = NEEDS(E2C) | NEEDS(DUAL_EDGE_LENGTH),
                              .derivatives = 1},
    [WEFT_TANGENTIAL_GRADIENT] = {"tangential-gradient",
                                  tangential_gradient,
                                  {1, 1, {WEFT_VERTICES}, WEFT_EDGES, 0},
                                  .tables = NEEDS(E2C2V) | NEEDS(EDGE_SYSTEM_ORIENTATION) |
                                            NEEDS(EDGE_LENGTH),
                                  .derivatives = 1},
    [WEFT_CELL_LAPLACIAN] = {"cell-laplacian", .first = WEFT_NORMAL_GRADIENT,
                             .second = WEFT_DIVERGENCE},
};

const char *weft_operator_name(weft_operator which) {
    return (size_t)which < sizeof recipes / sizeof *recipes ? recipes[which].name : NULL;
}

static weft_status build(weft_grid *grid, const recipe *r, weft_stencil **stencil) {
    for (int name = 0; name < WEFT_LOADED_TABLES; name++)
        if (r->tables >> name & 1 && weft_grid_require_table(grid, name) != WEFT_OK)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s, which %s needs", weft_last_error(), r->name);
    WEFT_TRY(weft_stencil_build(grid, r->fields, r->make_row, grid, stencil));
    (*stencil)->derivatives = r->derivatives;
    return WEFT_OK;
}

static weft_status compose(weft_grid *grid, const recipe *r, weft_stencil **stencil) {
    weft_stencil *first = NULL, *second = NULL;
    weft_status status = build(grid, &recipes[r->first], &first);
    if (status == WEFT_OK)
        status = build(grid, &recipes[r->second], &second);
    if (status == WEFT_OK)
        status = weft_stencil_fuse(first, second, r->sources, stencil);
    weft_stencil_destroy(&first);
    weft_stencil_destroy(&second);
    return status;
}

weft_status weft_stencil_from_operator(weft_grid *grid, weft_operator which,
                                       weft_stencil **stencil) {
    if (stencil)
        *stencil = NULL;
    WEFT_REQUIRE(grid);
    WEFT_TRY(weft_meet(grid->ctx, WEFT_CALL_STENCIL_OPERATOR, grid->id));
    weft_stencil *made = NULL;
    weft_status status = weft_require_same(grid->ctx, which, "the operator");
    if (status == WEFT_OK && !weft_operator_name(which))
        status = WEFT_FAIL(WEFT_ERR_ARGUMENT, "%d is no weft_operator", (int)which);
    if (status == WEFT_OK)
        status = (recipes[which].make_row ? build : compose)(grid, &recipes[which], &made);
    if (status == WEFT_OK)
        made->which = which;
    return weft_stencil_deliver(grid->ctx, status, made, stencil);
}
