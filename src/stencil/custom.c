/* Stencils from the caller's own tables of neighbours and weights. */
#include "stencil/stencil.h"

#include "core/memory.h"
#include "core/sized.h"
#include "mesh/table.h"
#include "stencil/precision.h"

#include <stdio.h>

typedef struct own_stencil {
    const weft_grid *grid;
    weft_signature fields;
    int widths[WEFT_MOST_FIELDS];
    weft_table neighbours[WEFT_MOST_FIELDS];
    weft_table weights[WEFT_MOST_FIELDS][WEFT_MOST_FIELDS]; /* zeros have no entries */
} own_stencil;

static void make_own_row(const void *argument, int64_t point, weft_stencil_row *row) {
    const own_stencil *own = argument;
    for (int input = 0; input < own->fields.inputs; input++) {
        for (int slot = 0; slot < own->widths[input]; slot++) {
            int64_t neighbour = weft_table_neighbour(own->grid, &own->neighbours[input],
                                                     own->fields.from[input], point, slot);
            if (neighbour == WEFT_MISSING)
                continue;
            long double *weights = weft_stencil_row_weights(row, input, neighbour);
            for (int output = 0; output < own->fields.outputs; output++)
                if (own->weights[input][output].entries)
                    weights[output] +=
                        weft_table_real_on(&own->weights[input][output], point, slot, row->level);
        }
    }
}

static weft_status take_levels(weft_signature *fields, int levels, const char *what) {
    if (levels && fields->levels && levels != fields->levels)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s has %d levels, but an earlier one has %d", what,
                         levels, fields->levels);
    fields->levels = levels ? levels : fields->levels;
    return WEFT_OK;
}

static weft_status read_input(own_stencil *own, int number, const weft_stencil_input *theirs) {
    weft_stencil_input input = WEFT_STENCIL_INPUT_INIT;
    char what[64];
    WEFT_TRY(weft_sized_read(&input, theirs, "weft_stencil_input"));
    WEFT_TRY(weft_check_points(input.points));
    if (input.width < 1 || input.width > WEFT_MAX_READS)
        return WEFT_FAIL(input.width < 1 ? WEFT_ERR_ARGUMENT : WEFT_ERR_LIMIT,
                         "input %d has width %d, which must be 1 to %d", number, input.width,
                         WEFT_MAX_READS);
    own->fields.from[number] = input.points;
    own->widths[number] = input.width;
    snprintf(what, sizeof what, "the neighbour table of input %d", number);
    WEFT_TRY(weft_table_read_neighbours(own->grid, input.neighbours, own->fields.to, input.width,
                                        input.points, what, &own->neighbours[number]));
    snprintf(what, sizeof what, "a weight table of input %d", number);
    for (int output = 0; output < own->fields.outputs; output++) {
        if (!input.weights[output])
            continue;
        WEFT_TRY(weft_table_read_levels(input.weights[output], own->grid->count[own->fields.to],
                                        input.width, what, &own->weights[number][output]));
        WEFT_TRY(take_levels(&own->fields, (int)own->weights[number][output].levels, what));
        if (weft_table_has_default_strides(input.weights[output], input.width) &&
            weft_table_is_slot_major(input.neighbours, input.width))
            return weft_refuse_default_strides(what, "its neighbour table");
    }
    return WEFT_OK;
}

static weft_status read_inputs(own_stencil *own, const weft_stencil_input *inputs) {
    const weft_signature *fields = &own->fields;
    WEFT_REQUIRE(inputs);
    WEFT_TRY(weft_check_points(fields->to));
    if (weft_min(fields->inputs, fields->outputs) < 1 ||
        weft_max(fields->inputs, fields->outputs) > WEFT_MOST_FIELDS)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "a stencil has 1 to %d inputs and outputs, not %d and %d",
                         WEFT_MOST_FIELDS, fields->inputs, fields->outputs);
    for (int i = 0; i < fields->inputs; i++)
        WEFT_TRY(
            read_input(own, i, (const void *)((const char *)inputs + (size_t)i * inputs->size)));
    return WEFT_OK;
}

weft_status weft_stencil_create(weft_grid *grid, const weft_stencil_input *inputs, int input_count,
                                weft_points output_points, int output_count,
                                weft_stencil **stencil) {
    if (stencil)
        *stencil = NULL;
    WEFT_REQUIRE(grid);
    WEFT_TRY(weft_meet(grid->ctx, WEFT_CALL_STENCIL_CREATE, grid->id));
    own_stencil own = {grid, .fields = {input_count, output_count, .to = output_points}};
    weft_stencil *made = NULL;
    weft_status status = read_inputs(&own, inputs);
    if (status == WEFT_OK)
        status = weft_stencil_build(grid, own.fields, make_own_row, &own, &made);
    if (status == WEFT_OK)
        made->derivatives = weft_stencil_count_derivatives(made);
    return weft_stencil_deliver(grid->ctx, status, made, stencil);
}
