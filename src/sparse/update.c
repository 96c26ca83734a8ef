/* New values for an existing pattern: their delivery to the owners, and their storage in the blocks
 * and the transposes. */
#include "sparse/matrix.h"

#include "core/memory.h"

static weft_status fill_blocks(void *argument, const weft_stream *stream, void *const *arrays) {
    const weft_matrix *matrix = *(weft_matrix **)argument;
    WEFT_TRY(weft_block_fill(stream, &matrix->diagonal, arrays[0], matrix->map));
    return weft_block_fill(stream, &matrix->off_diagonal, arrays[0], matrix->map);
}

static weft_status record_update(weft_graph *graph, weft_matrix *matrix) {
    if (matrix->delivery) {
        WEFT_TRY(weft_graph_open_routed(graph, "delivering the values", NULL, matrix->delivery));
        WEFT_TRY(weft_graph_use(graph, &matrix->stand_in, 1, false));
        WEFT_TRY(weft_graph_use(graph, matrix->delivered, 1, true));
    }
    WEFT_TRY(weft_graph_open_kernel(graph, "storing the values", NULL, fill_blocks, &matrix,
                                    sizeof(weft_matrix *)));
    return weft_graph_use(graph, matrix->delivery ? matrix->delivered : &matrix->stand_in, 1,
                          false);
}

weft_status weft_matrix_record_update(weft_matrix *matrix) {
    WEFT_TRY(weft_agree(matrix->ctx, weft_graph_create(matrix->ctx, &matrix->update)));
    return weft_graph_build_own(matrix->update, record_update(matrix->update, matrix));
}

static weft_status prepare_values(weft_matrix *matrix, const void **values) {
    const void *given = *values;
    if (matrix->origin)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "a transpose takes its values from its matrix: set those");
    if (!given && matrix->given_count > 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "values is null");
    WEFT_TRY(weft_activate(matrix->ctx));
    WEFT_TRY(weft_matrix_stage(matrix, "values", values, matrix->given_count, true,
                               &matrix->staged_values));
    return *values != given ? weft_context_wait(matrix->ctx) : WEFT_OK;
}

static weft_status store_values(weft_matrix *matrix, const void *values);

static weft_status sort_values(weft_matrix *matrix, bool conjugates, const void *values) {
    weft_transpose *t = &matrix->transposes[conjugates];
    int64_t entries = matrix->info.local_entries;
    /* Most matrices keep their values, so this is made when the first new ones come. */
    if (!t->values)
        WEFT_TRY(matrix->ctx->device.ops->allocate(weft_matrix_bytes(matrix, entries), &t->values));
    weft_fill fill = {t->values, NULL, entries, 1, values, matrix->map, matrix->type, conjugates};
    return weft_fill_values(&matrix->ctx->stream, &fill);
}

/* Collective. `values` are those of the rank's own rows, as the value map takes them. */
static weft_status update_transposes(weft_matrix *matrix, const void *values) {
    for (int conjugates = 0; conjugates < 2; conjugates++) {
        const weft_transpose *t = &matrix->transposes[conjugates];
        if (!t->matrix)
            continue;
        WEFT_TRY(weft_agree(matrix->ctx, sort_values(matrix, conjugates, values)));
        WEFT_TRY(store_values(t->matrix, t->values));
    }
    return WEFT_OK;
}

/* Collective. Stores values that are in the device's memory, and passes them on to the transposes.
 */
static weft_status store_values(weft_matrix *matrix, const void *values) {
    matrix->updates++;
    weft_graph_bind(matrix->update, &matrix->stand_in, values);
    WEFT_TRY(weft_agree(matrix->ctx, weft_graph_replay(matrix->update, WEFT_REPLAY_ALL, WEFT_OK)));
    return update_transposes(matrix, matrix->delivery ? matrix->delivered : values);
}

weft_status weft_matrix_set_values(weft_matrix *matrix, const void *values) {
    WEFT_REQUIRE(matrix);
    weft_status mine = prepare_values(matrix, &values);
    int64_t any_failed = mine != WEFT_OK;
    WEFT_TRY(weft_meet_with(matrix->ctx, WEFT_CALL_MATRIX_SET_VALUES, matrix->id, &any_failed, 1));
    if (any_failed)
        return weft_agree(matrix->ctx, mine);
    return store_values(matrix, values);
}

weft_status weft_graph_claim_matrix(weft_graph *graph, weft_matrix *matrix) {
    WEFT_TRY(weft_graph_claim(graph, &matrix->ghosts));
    WEFT_TRY(weft_graph_claim(graph, weft_matrix_owner(matrix)->transposes));
    return weft_graph_claim(graph, matrix);
}

typedef struct update_node {
    const weft_graph *graph;
    weft_matrix *matrix;
} update_node;

/* What a trial writes is put back, and a matrix's values could not be. */
static weft_status drive_update(void *self, void *const *arrays, weft_status status) {
    const update_node *n = self;
    WEFT_TRY(weft_graph_join(n->matrix->ctx, status));
    return weft_graph_is_trial(n->graph) ? WEFT_OK : weft_matrix_set_values(n->matrix, arrays[0]);
}

static weft_status add_update(weft_graph *graph, const char *name, weft_matrix *matrix,
                              const void *values) {
    update_node *n;
    WEFT_REQUIRE(matrix);
    WEFT_TRY(weft_graph_require_recording(graph, matrix->ctx));
    WEFT_TRY(weft_activate(matrix->ctx));
    weft_type type = weft_real_type(matrix->type);
    const char *fault = matrix->origin ? "is for a transpose, which takes them from its matrix"
                        : matrix->given_count > 0
                            ? weft_fault_of_array(&matrix->ctx->device, values, type)
                            : NULL;
    if (fault)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the array of values %s", fault);
    WEFT_TRY(weft_graph_hold(graph, weft_matrix_retain(matrix), weft_matrix_release));
    WEFT_TRY(WEFT_NEW(n, 1));
    *n = (update_node){graph, matrix};
    WEFT_TRY(weft_graph_hold(graph, n, free));
    WEFT_TRY(weft_graph_open_driven(graph, name, drive_update, n, (uint64_t)matrix->id));
    WEFT_TRY(weft_graph_use(graph, values, (int64_t)weft_matrix_bytes(matrix, matrix->given_count),
                            false));
    weft_graph_align(graph, type);
    return weft_graph_claim_matrix(graph, matrix);
}

weft_status weft_graph_add_set_values(weft_graph *graph, const char *name, weft_matrix *matrix,
                                      const void *values, int *node) {
    WEFT_REQUIRE(graph);
    int first = weft_graph_next_node(graph);
    return weft_graph_conclude(graph, add_update(graph, name ? name : "new values", matrix, values),
                               first, node);
}
