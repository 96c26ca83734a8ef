/* Whether a matrix's rows are partitioned anew between the ranks, and the report on that.
 * The calls that return a bool are collective, and return false after the message has been shown.
 */
#ifndef WEFT_CLI_CASES_ROW_ORDER_H
#define WEFT_CLI_CASES_ROW_ORDER_H

#include "job.h"

/* Zeroed, it keeps the given order and reports nothing. */
typedef struct row_order {
    weft_row_partition *partition; /* null where the given order is kept */
    weft_row_partition_info info;
    char why[256];
    double seconds;
} row_order;

typedef struct order_request {
    bool keeps_order, is_reproducible;
    int block; /* the rows that stay together; WEFT_AUTO for block Jacobi's own, or 0 */
} order_request;

/* Partitions the rows where that pays. */
bool order_choose(job *j, const weft_csr *csr, order_request asked, row_order *order);

/* Turns a row of the planned matrix into the given one, and leaves a negative one. */
bool order_find_given_row(job *j, const row_order *order, int64_t *row);

void order_print(FILE *to, const job *j, const row_order *order);
void order_add_to_json(json *out, const row_order *order);

#endif
