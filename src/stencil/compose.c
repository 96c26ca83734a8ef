/* The product of two stencils. Its weights are summed in long double, since they nearly cancel. */
#include "stencil/stencil.h"

typedef struct composition {
    const weft_stencil *first, *second;
    int sources[WEFT_MOST_FIELDS];
} composition;

static void add_through(const weft_stencil *first, int output, int64_t point, const double *factors,
                        weft_stencil_row *row) {
    const int32_t *neighbours = first->neighbours + point * first->reads;
    const double *weights = weft_stencil_weights(first, point, row->level) + output;
    weft_stencil_row_mark(row, first->states[point]);
    for (int input = 0; input < first->fields.inputs; input++) {
        for (int slot = first->first[input];
             slot < first->first[input + 1] && neighbours[slot] >= 0; slot++) {
            long double *sums = weft_stencil_row_weights(row, input, neighbours[slot]);
            long double weight = weights[(size_t)slot * (size_t)first->fields.outputs];
            for (int i = 0; i < row->outputs; i++)
                sums[i] += factors[i] * weight;
        }
    }
}

static void make_row(const void *argument, int64_t point, weft_stencil_row *row) {
    const composition *c = argument;
    const weft_stencil *second = c->second;
    const int32_t *neighbours = second->neighbours + point * second->reads;
    weft_stencil_row_mark(row, second->states[point]);
    for (int input = 0; input < second->fields.inputs; input++) {
        int source = c->sources[input];
        for (int slot = second->first[input];
             slot < second->first[input + 1] && neighbours[slot] >= 0; slot++) {
            const double *factors =
                weft_stencil_weights(second, point, row->level) + (ptrdiff_t)slot * row->outputs;
            if (source >= 0) {
                add_through(c->first, source, neighbours[slot], factors, row);
                continue;
            }
            long double *sums = weft_stencil_row_weights(row, WEFT_INPUT(source), neighbours[slot]);
            for (int i = 0; i < row->outputs; i++)
                sums[i] += factors[i];
        }
    }
}

static weft_status connect(const composition *c, int input, weft_signature *fields) {
    int source = c->sources[input], number = source >= 0 ? source : WEFT_INPUT(source);
    weft_points wanted = c->second->fields.from[input];
    if (source >= WEFT_MOST_FIELDS)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the second stencil has %d inputs, but sources names only %d",
                         c->second->fields.inputs, input);
    if (source < 0 && number == fields->inputs && number < WEFT_MOST_FIELDS)
        fields->from[fields->inputs++] = wanted;
    const char *kind = source >= 0 ? "output" : "input";
    if (number >= (source >= 0 ? c->first->fields.outputs : fields->inputs))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "input %d of the second stencil is to be %s %d, which does not exist%s",
                         input, kind, number,
                         source >= 0 ? "" : "; further inputs are numbered in turn, up to 7");
    weft_points given = source >= 0 ? c->first->fields.to : fields->from[number];
    if (given != wanted)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "input %d of the second stencil is on %s, but %s %d is on %s", input,
                         weft_set_names[wanted], kind, number, weft_set_names[given]);
    return WEFT_OK;
}

weft_status weft_stencil_fuse(const weft_stencil *first, const weft_stencil *second,
                              const int *sources, weft_stencil **stencil) {
    WEFT_REQUIRE(second);
    if (first->grid != second->grid)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the two stencils belong to different grids");
    composition c = {first, .second = second};
    weft_signature fields = first->fields;
    fields.outputs = second->fields.outputs;
    fields.to = second->fields.to;
    fields.levels = (int)weft_max(fields.levels, second->fields.levels);
    if (first->fields.levels && second->fields.levels &&
        first->fields.levels != second->fields.levels)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the two stencils have weights for %d and for %d levels",
                         first->fields.levels, second->fields.levels);
    for (int input = 0; input < second->fields.inputs; input++) {
        c.sources[input] = sources ? sources[input] : WEFT_OUTPUT(input);
        WEFT_TRY(connect(&c, input, &fields));
    }
    WEFT_TRY(weft_stencil_build(first->grid, fields, make_row, &c, stencil));
    (*stencil)->derivatives = first->derivatives + second->derivatives;
    return WEFT_OK;
}

weft_status weft_stencil_compose(const weft_stencil *first, const weft_stencil *second,
                                 const int *sources, weft_stencil **stencil) {
    if (stencil)
        *stencil = NULL;
    WEFT_REQUIRE(first);
    WEFT_TRY(weft_meet(first->grid->ctx, WEFT_CALL_STENCIL_COMPOSE, first->id));
    weft_stencil *made = NULL;
    weft_status status = weft_stencil_fuse(first, second, sources, &made);
    return weft_stencil_deliver(first->grid->ctx, status, made, stencil);
}
