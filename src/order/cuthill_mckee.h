/* A breadth-first order of a pattern, made on the device and without coordinates. */
#ifndef WEFT_ORDER_CUTHILL_MCKEE_H
#define WEFT_ORDER_CUTHILL_MCKEE_H

#include "device/workspace.h"
#include "order/square_pattern.h"

/* The order is the same on every device and run, and its arrays are the workspace's. Each group
 * stays together, and rows before the first or after the last whole one stay where they are. The
 * arrays are null if no order would be local: where the levels grow too wide, as in a random graph,
 * or where many rows are dense. */
WEFT_INTERNAL weft_status weft_cuthill_mckee(weft_workspace *work,
                                             const weft_square_pattern *pattern,
                                             weft_row_groups groups, weft_permutation *order);

#endif
