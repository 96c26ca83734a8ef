/* Building a stencil's table from its rows. */
#include "stencil/stencil.h"

#include "core/memory.h"

long double *weft_stencil_row_weights(weft_stencil_row *row, int input, int64_t point) {
    for (weft_addend *a = row->addends; a < row->addends + row->count; a++)
        if (a->point == point && a->input == input)
            return a->weights;
    weft_addend *added = &row->addends[row->count];
    added->input = input;
    added->point = (int32_t)point;
    for (int output = 0; output < row->outputs; output++)
        added->weights[output] = 0;
    if (point < 0)
        weft_stencil_row_mark(row,
                              point == WEFT_MISSING ? WEFT_ROW_UNDEFINED : WEFT_ROW_BEYOND_HALO);
    else if (row->count <= WEFT_MAX_READS)
        row->count++;
    return added->weights;
}

typedef struct builder {
    weft_stencil *stencil;
    weft_stencil_row_fn *make_row;
    const void *argument;
} builder;

static void fill_row(const builder *b, int64_t point, int level, weft_stencil_row *row) {
    row->level = level;
    row->state = WEFT_ROW_DEFINED;
    row->outputs = b->stencil->fields.outputs;
    row->count = 0;
    b->make_row(b->argument, point, row);
    if (row->count == 0 && row->state == WEFT_ROW_DEFINED)
        row->state = WEFT_ROW_UNDEFINED;
    if (row->state != WEFT_ROW_DEFINED)
        row->count = 0;
}

static weft_status find_widths(const builder *b) {
    weft_stencil *s = b->stencil;
    int widths[WEFT_MOST_FIELDS] = {0};
#pragma omp parallel for num_threads(s->grid->ctx->device.threads) reduction(max : widths)
    for (int64_t point = 0; point < s->grid->count[s->fields.to]; point++) {
        weft_stencil_row row;
        int counts[WEFT_MOST_FIELDS] = {0};
        fill_row(b, point, 0, &row);
        for (int i = 0; i < row.count; i++)
            counts[row.addends[i].input]++;
        for (int input = 0; input < s->fields.inputs; input++)
            widths[input] = (int)weft_max(widths[input], counts[input]);
    }
    for (int input = 0; input < s->fields.inputs; input++)
        s->reads = s->first[input + 1] = s->first[input] + widths[input];
    if (s->reads > WEFT_MAX_READS)
        return WEFT_FAIL(WEFT_ERR_LIMIT,
                         "a stencil can have at most %d neighbours, in all its inputs together",
                         WEFT_MAX_READS);
    return WEFT_OK;
}

static bool is_summed_before(const weft_grid *grid, weft_points set, int32_t a, int32_t b) {
    const double *order = grid->sum_order[set];
    const int64_t *global = grid->global[set];
    if (order && order[a] != order[b])
        return order[a] < order[b];
    return global && global[a] != global[b] ? global[a] < global[b] : a < b;
}

static void store_row(weft_stencil *s, int64_t point, const weft_stencil_row *row) {
    int32_t *neighbours = s->neighbours + point * s->reads;
    s->states[point] = (unsigned char)row->state;
    for (int slot = 0; slot < s->reads; slot++)
        neighbours[slot] = WEFT_MISSING;
    for (const weft_addend *a = row->addends; a < row->addends + row->count; a++) {
        int slot = s->first[a->input];
        for (const weft_addend *other = row->addends; other < row->addends + row->count; other++)
            slot += other->input == a->input &&
                    is_summed_before(s->grid, s->fields.from[a->input], other->point, a->point);
        neighbours[slot] = a->point;
        for (int output = 0; output < row->outputs; output++)
            weft_stencil_weights(s, point, row->level)[slot * row->outputs + output] =
                (double)a->weights[output];
    }
}

weft_status weft_stencil_build(weft_grid *grid, weft_signature fields,
                               weft_stencil_row_fn *make_row, const void *argument,
                               weft_stencil **stencil) {
    WEFT_TRY(WEFT_NEW(*stencil, 1));
    weft_stencil *s = *stencil;
    *s = (weft_stencil){grid, 1, WEFT_OWN_STENCIL, .fields = fields};
    grid->users++;
    builder b = {s, make_row, argument};
    int64_t rows = grid->count[fields.to];
    WEFT_TRY(find_widths(&b));
    if (weft_stencil_bytes(s) * grid->ctx->host_ranks > weft_host_memory_bytes())
        return WEFT_FAIL(
            WEFT_ERR_MEMORY,
            "the stencil needs %.3g GB of memory, more than this rank's share of its host's",
            weft_stencil_bytes(s) / 1e9);
    WEFT_TRY(WEFT_NEW(s->states, rows));
    WEFT_TRY(WEFT_NEW(s->neighbours, rows * s->reads));
    WEFT_TRY(WEFT_NEW_ZEROED(s->weights, rows * s->reads * fields.outputs * weft_weight_levels(s)));
#pragma omp parallel for num_threads(grid->ctx->device.threads)
    for (int64_t point = 0; point < rows; point++) {
        weft_stencil_row row;
        for (int level = 0; level < weft_weight_levels(s); level++) {
            fill_row(&b, point, level, &row);
            store_row(s, point, &row);
        }
    }
    return WEFT_OK;
}

void weft_stencil_destroy(weft_stencil **handle) {
    weft_stencil *s = handle ? *handle : NULL;
    if (handle)
        *handle = NULL;
    if (!s || --s->users > 0)
        return;
    weft_grid_destroy(&s->grid);
    free(s->states);
    free(s->neighbours);
    free(s->weights);
    free(s);
}

static int64_t code_of(const weft_signature *fields) {
    int64_t code = fields->outputs * 10 + (int)fields->to;
    for (int input = 0; input < fields->inputs; input++)
        code = code * 10 + 1 + (int)fields->from[input];
    return code * (WEFT_MAX_LEVELS + 1) + fields->levels;
}

weft_status weft_stencil_deliver(const weft_context *ctx, weft_status status, weft_stencil *made,
                                 weft_stencil **stencil) {
    status = weft_agree(ctx, stencil ? status : WEFT_FAIL(WEFT_ERR_ARGUMENT, "stencil is null"));
    if (status == WEFT_OK && weft_require_same(ctx, code_of(&made->fields), "") != WEFT_OK)
        status = WEFT_FAIL(WEFT_ERR_ARGUMENT, "the ranks disagree on the stencil's fields");
    if (status == WEFT_OK)
        made->id = ctx->meetings;
    else
        weft_stencil_destroy(&made);
    if (stencil)
        *stencil = made;
    return status;
}
