/* Whether a rank's rows are reordered, and how. */
#ifndef WEFT_SPARSE_REORDER_CHOOSE_H
#define WEFT_SPARSE_REORDER_CHOOSE_H

#include "device/workspace.h"
#include "order/square_pattern.h"

/* The order's arrays are the workspace's, or null where the given order is to stay. Groups of
 * size 0 are found from the pattern. */
weft_status weft_choose_order(weft_workspace *work, const weft_square_pattern *pattern,
                              weft_type type, weft_row_groups *groups, weft_permutation *order);

#endif
