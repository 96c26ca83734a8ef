/* Partitioning a matrix between the ranks, and reporting on it. */
#include "cases/row_order.h"

#include <stdlib.h>

enum {
    USUAL_JACOBI_BLOCK = 4 /* as in weft/solve.h */
};

static weft_status create(const job *j, const weft_csr *csr, int block_size, row_order *order) {
    weft_row_partition_options options = WEFT_ROW_PARTITION_OPTIONS_INIT;
    options.block_size = block_size;
    order->info = (weft_row_partition_info)WEFT_ROW_PARTITION_INFO_INIT;
    weft_row_partition_destroy(&order->partition);
    weft_status status = weft_row_partition_create(j->ctx, csr, &options, &order->partition);
    return status == WEFT_OK ? weft_row_partition_get_info(order->partition, &order->info) : status;
}

static weft_status partition(const job *j, const weft_csr *csr, int block, row_order *order) {
    weft_status status = create(j, csr, block > 0 ? block : WEFT_AUTO, order);
    /* Block Jacobi makes blocks even of a matrix that has none. */
    if (block == WEFT_AUTO && order->info.is_renumbered && order->info.block_size == 1)
        return create(j, csr, USUAL_JACOBI_BLOCK, order);
    return status;
}

bool order_choose(job *j, const weft_csr *csr, order_request asked, row_order *order) {
    if (asked.keeps_order || asked.is_reproducible) {
        snprintf(order->why, sizeof order->why, "%s",
                 asked.keeps_order ? "--keep-order asks for it"
                                   : "--reproducible sums in that order");
        return true;
    }
    double start = seconds_now();
    weft_status status = partition(j, csr, asked.block, order);
    order->seconds = seconds_now() - start;
    snprintf(order->why, sizeof order->why, "%s", status ? weft_last_error() : order->info.why);
    if (!order->info.is_renumbered)
        weft_row_partition_destroy(&order->partition);
    /* The given order may well fit where partitioning does not. */
    return job_check(j, status == WEFT_ERR_MEMORY || status == WEFT_ERR_LIMIT ? WEFT_OK : status);
}

bool order_find_given_row(job *j, const row_order *order, int64_t *row) {
    if (!order->partition || *row < 0)
        return true;
    int64_t rows = order->info.local_rows, place = *row - order->info.first_row;
    int64_t *numbers = malloc((size_t)(rows + 1) * sizeof *numbers);
    bool listed = numbers && weft_row_partition_get_rows(order->partition, numbers) == WEFT_OK;
    *row = (int64_t)job_sum(j, listed && place >= 0 && place < rows ? numbers[place] : 0);
    free(numbers);
    return job_require(j, listed, "out of host memory for the numbers of the rows");
}

void order_print(FILE *to, const job *j, const row_order *order) {
    if (j->ranks > 1 && order->why[0])
        fprintf(to, "order     %s: %s\n", order->partition ? "partitioned" : "as given",
                order->why);
}

void order_add_to_json(json *out, const row_order *order) {
    if (!order->why[0])
        return;
    json_bool(out, "partitioned", order->partition != NULL);
    json_text(out, "why_order", order->why);
    json_real(out, "partition_seconds", order->seconds);
}
