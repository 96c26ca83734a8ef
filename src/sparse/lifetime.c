/* Reference counting and destruction of a matrix and its transposes. */
#include "sparse/matrix.h"

#include "core/memory.h"

#include <pthread.h>

/* A caller may destroy a transpose after its matrix, when that has already taken it along. So the
 * struct of a transpose is never freed, but waits here to become another. */
static weft_matrix *spares;
static pthread_mutex_t spares_lock = PTHREAD_MUTEX_INITIALIZER;

weft_status weft_matrix_take_spare(weft_matrix **spare) {
    pthread_mutex_lock(&spares_lock);
    *spare = spares;
    spares = spares ? spares->next_spare : NULL;
    pthread_mutex_unlock(&spares_lock);
    *spare = *spare ? memset(*spare, 0, sizeof **spare) : calloc(1, sizeof **spare);
    return *spare ? WEFT_OK : WEFT_FAIL(WEFT_ERR_MEMORY, "out of host memory");
}

void weft_matrix_return_spare(weft_matrix *spare) {
    pthread_mutex_lock(&spares_lock);
    spare->origin = spare;
    spare->next_spare = spares;
    spares = spare;
    pthread_mutex_unlock(&spares_lock);
}

static void destroy_transposes(weft_matrix *matrix) {
    for (weft_transpose *t = matrix->transposes; t < matrix->transposes + 2; t++) {
        if (t->matrix) {
            weft_matrix_clear(t->matrix);
            weft_matrix_return_spare(t->matrix);
        }
        matrix->ctx->device.ops->release(t->values);
    }
}

void weft_matrix_clear(weft_matrix *matrix) {
    const weft_device *device = &matrix->ctx->device;
    weft_context_wait(matrix->ctx); /* if the device has failed, there is nothing to wait for */
    destroy_transposes(matrix);
    weft_graph_destroy(&matrix->product);
    weft_graph_destroy(&matrix->update);
    weft_exchange_destroy(&matrix->exchange);
    weft_exchange_destroy(&matrix->delivery);
    weft_block_destroy(&matrix->ctx->stream, &matrix->diagonal);
    weft_block_destroy(&matrix->ctx->stream, &matrix->off_diagonal);
    void *arrays[] = {matrix->ghosts.data,     matrix->staged_x,  matrix->staged_y,
                      matrix->staged_values,   matrix->delivered, matrix->map.order,
                      matrix->map.merge_start, matrix->row_start, matrix->order,
                      matrix->places,          matrix->ordered_x, matrix->ordered_y};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        device->ops->release(arrays[i]);
    free(matrix->ghost_columns);
    weft_context_release(matrix->ctx);
}

weft_matrix *weft_matrix_owner(weft_matrix *matrix) {
    while (matrix->origin)
        matrix = matrix->origin;
    return matrix;
}

weft_matrix *weft_matrix_retain(weft_matrix *matrix) {
    weft_matrix_owner(matrix)->users++;
    return matrix;
}

void weft_matrix_release(void *matrix) {
    weft_matrix *owner = weft_matrix_owner(matrix);
    if (--owner->users > 0)
        return;
    weft_matrix_clear(owner);
    free(owner);
}

void weft_matrix_destroy(weft_matrix **matrix) {
    if (matrix && *matrix && !(*matrix)->origin)
        weft_matrix_release(*matrix);
    if (matrix)
        *matrix = NULL;
}
