/* Creating, describing and destroying the plan of an SpMM. */
#include "sparse/spmm/plan.h"

#include "core/memory.h"
#include "core/sized.h"
#include "core/text.h"

enum {
    MAX_VECTORS = 1 << 24 /* which keeps every count of bytes within 64 bits */
};

static weft_status open_plan(weft_matrix *matrix, int vectors, weft_order order, weft_spmm **plan) {
    WEFT_REQUIRE(plan);
    if (vectors < 1 || vectors > MAX_VECTORS)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "vectors is %d, and must be from 1 to %d", vectors,
                         MAX_VECTORS);
    if (order != WEFT_ORDER_C && order != WEFT_ORDER_FORTRAN)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "order is %d, which is no weft_order", (int)order);
    WEFT_TRY(weft_activate(matrix->ctx));
    WEFT_TRY(WEFT_NEW_ZEROED(*plan, 1));
    (*plan)->matrix = weft_matrix_retain(matrix);
    (*plan)->info = (weft_spmm_info){.size = sizeof(weft_spmm_info),
                                     .local_rows = matrix->info.local_rows,
                                     .local_cols = matrix->info.local_cols,
                                     .vectors = vectors,
                                     .order = order,
                                     .value_type = matrix->type,
                                     .description = (*plan)->description};
    return WEFT_OK;
}

static bool lacks_kernel(const weft_block *block) {
    return weft_block_exists(block) && block->rows > 0 && !weft_multiplies_several(block);
}

static bool goes_by_vector(const weft_matrix *matrix) {
    return lacks_kernel(&matrix->diagonal) || lacks_kernel(&matrix->off_diagonal);
}

/* An SpMV kernel needs each vector without gaps. So do the SpMM kernels for complex values. */
static weft_status plan_transposes(weft_spmm *plan) {
    const weft_matrix *matrix = plan->matrix;
    plan->transposes = plan->info.order == WEFT_ORDER_C &&
                       (weft_is_complex(matrix->type) || goes_by_vector(matrix));
    int64_t x_rows = plan->info.local_cols, y_rows = plan->info.local_rows;
    int64_t rows =
        (weft_spmm_copies_operands(plan) ? x_rows + y_rows : 0) + 2 * matrix->ghosts.length;
    double host_bytes = weft_is_gpu(&matrix->ctx->device) ? 0 : (double)weft_spmm_bytes(plan, rows);
    WEFT_TRY(weft_require_memory(matrix->ctx, host_bytes, "planning for several vectors"));
    weft_status status = WEFT_OK;
    if (weft_spmm_copies_operands(plan))
        status = weft_spmm_allocate(plan, x_rows, &plan->x.for_kernels);
    if (weft_spmm_copies_operands(plan) && status == WEFT_OK)
        status = weft_spmm_allocate(plan, y_rows, &plan->y.for_kernels);
    return weft_agree(matrix->ctx, status);
}

static void describe(weft_spmm *plan) {
    weft_append(plan->description, sizeof plan->description, "%s%s, %s",
                plan->info.order == WEFT_ORDER_C ? "row-major" : "column-major",
                plan->transposes      ? " through column-major copies"
                : plan->matrix->order ? " through reordered copies"
                                      : "",
                goes_by_vector(plan->matrix) ? "a pass over the matrix for each vector"
                                             : "a pass over the matrix for every 8 vectors");
    if (!plan->exchange)
        return;
    weft_exchange_info exchange = weft_exchange_measure(plan->exchange);
    plan->info.sent_bytes = exchange.sent_bytes;
    plan->info.received_bytes = exchange.received_bytes;
    plan->info.sent_messages = exchange.sent_messages;
    plan->info.held_bytes += exchange.buffer_bytes + exchange.table_bytes;
}

static weft_status complete(weft_spmm *plan) {
    const weft_context *ctx = plan->matrix->ctx;
    WEFT_TRY(weft_require_same(ctx, plan->info.vectors, "the number of vectors"));
    WEFT_TRY(plan_transposes(plan));
    if (plan->matrix->exchange)
        WEFT_TRY(weft_spmm_plan_halo(plan));
    describe(plan);
    return weft_spmm_record(plan);
}

weft_status weft_spmm_create(weft_matrix *matrix, int vectors, weft_order order, weft_spmm **plan) {
    if (plan)
        *plan = NULL;
    WEFT_REQUIRE(matrix);
    WEFT_TRY(weft_meet(matrix->ctx, WEFT_CALL_SPMM_CREATE, matrix->id));
    weft_status status = weft_agree(matrix->ctx, open_plan(matrix, vectors, order, plan));
    if (status == WEFT_OK)
        status = complete(*plan);
    if (status != WEFT_OK)
        weft_spmm_destroy(plan);
    return status;
}

weft_status weft_spmm_get_info(const weft_spmm *plan, weft_spmm_info *info) {
    WEFT_REQUIRE(plan);
    return weft_sized_write(info, &plan->info, "weft_spmm_info");
}

void weft_spmm_destroy(weft_spmm **plan) {
    if (!plan || !*plan)
        return;
    weft_spmm *p = *plan;
    weft_context *ctx = p->matrix->ctx;
    weft_context_wait(ctx); /* if the device has failed, there is nothing to wait for */
    weft_graph_destroy(&p->graph);
    weft_exchange_destroy(&p->exchange);
    void *arrays[] = {p->x.for_kernels, p->x.staged, p->y.for_kernels, p->y.staged,
                      p->picks,         p->sent,     p->ghosts,        p->ghosts_by_vector};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        ctx->device.ops->release(arrays[i]);
    free(p->x.packed);
    free(p->y.packed);
    weft_matrix_release(p->matrix);
    free(p);
    *plan = NULL;
}
