/* Checking a plan's lists of single indices against the shapes of their fields. */
#ifndef WEFT_COMM_EXCHANGE_WHOLE_DIMS_H
#define WEFT_COMM_EXCHANGE_WHOLE_DIMS_H

#include "comm/exchange/plan.h"

/* Of a view that has been read, with its list on the host. */
weft_shape_verdict weft_judge_list(const weft_view *view);

/* Collective. */
weft_status weft_exchange_check_lists(const weft_exchange *plan);

#endif
