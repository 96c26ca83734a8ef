/* Reading coordinates on one rank, and sending them to the others a batch at a time. */
#include "cases/nodes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_UNKNOWNS = 32, /* as block_size in weft/solve.h */
    BATCH_NODES = 1 << 16
};

bool nodes_read(job *j, product *p, const char *source, nodes *n) {
    int64_t rows = (int64_t)job_sum(j, p->csr.rows);
    n->all = (weft_dense)WEFT_DENSE_INIT;
    if (!job_check(j, j->rank == 0 ? weft_coordinates_read(source, rows, &n->all) : WEFT_OK))
        return false;
    job_broadcast(j, &n->all.rows, sizeof n->all.rows, 0);
    job_broadcast(j, &n->all.cols, sizeof n->all.cols, 0);
    if (!job_require(j, rows / n->all.rows <= MAX_UNKNOWNS,
                     "%s: there are coordinates of %" PRId64 " nodes, too few for %" PRId64
                     " rows: a node has at most %d",
                     source, n->all.rows, rows, MAX_UNKNOWNS))
        return false;
    n->unknowns = (int)(rows / n->all.rows);
    return job_check(j, weft_csr_align(j->ctx, n->unknowns, &p->csr));
}

/* The given numbers of this rank's rows, which ascend. */
static bool list_rows(job *j, const product *p, int64_t *numbers) {
    if (p->order.partition)
        return job_check(j, weft_row_partition_get_rows(p->order.partition, numbers));
    for (int64_t row = 0; row < p->csr.rows; row++)
        numbers[row] = p->info.first_row + row;
    return true;
}

static void take_own(const job *j, const int64_t *numbers, double *room, nodes *n) {
    int64_t width = n->all.cols, taken = 0;
    for (int64_t first = 0; first < n->all.rows; first += BATCH_NODES) {
        int64_t end = first + BATCH_NODES < n->all.rows ? first + BATCH_NODES : n->all.rows;
        double *batch = j->rank == 0 ? (double *)n->all.values + first * width : room;
        job_broadcast(j, batch, (size_t)((end - first) * width) * sizeof *batch, 0);
        for (; taken < n->count && numbers[taken * n->unknowns] < end * n->unknowns; taken++)
            memcpy(n->coordinates + taken * width,
                   batch + (numbers[taken * n->unknowns] / n->unknowns - first) * width,
                   (size_t)width * sizeof *batch);
    }
}

bool nodes_share(job *j, const product *p, nodes *n, weft_solver_options *options) {
    int64_t rows = p->order.partition ? p->order.info.local_rows : p->csr.rows;
    size_t node_bytes = (size_t)n->all.cols * sizeof(double);
    int64_t *numbers = calloc((size_t)rows + 1, sizeof *numbers);
    double *room = malloc(BATCH_NODES * node_bytes);
    n->count = rows / n->unknowns;
    n->coordinates = calloc((size_t)n->count + 1, node_bytes);
    bool has_room = numbers && room && n->coordinates;
    bool ok = job_require(j, has_room, "out of host memory for the coordinates") && has_room &&
              list_rows(j, p, numbers);
    if (ok)
        take_own(j, numbers, room, n);
    options->coordinates = n->coordinates;
    options->nodes = n->count;
    options->dimensions = (int)n->all.cols;
    free(numbers);
    free(room);
    weft_dense_free(&n->all);
    return ok;
}

void nodes_free(nodes *n) {
    weft_dense_free(&n->all);
    free(n->coordinates);
    *n = (nodes){0};
}
