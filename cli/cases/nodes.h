/* The coordinates of a matrix's nodes, on the ranks that hold their rows.
 * The calls that return a bool are collective, and return false after the message has been shown.
 */
#ifndef WEFT_CLI_CASES_NODES_H
#define WEFT_CLI_CASES_NODES_H

#include "cases/product.h"

/* Starts zeroed. */
typedef struct nodes {
    weft_dense all; /* only rank 0 has the values, until they are shared */
    int unknowns;   /* of each */
    int64_t count;  /* on this rank */
    double *coordinates;
} nodes;

/* After loading. It also moves the matrix's rows, so that each rank holds whole nodes. */
bool nodes_read(job *j, product *p, const char *source, nodes *n);

/* Once the rows' order is chosen. Puts this rank's coordinates into the options. */
bool nodes_share(job *j, const product *p, nodes *n, weft_solver_options *options);

void nodes_free(nodes *n);

#endif
