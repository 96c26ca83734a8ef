/* Checking a plan's lists of single indices against the shapes of their fields.
 *
 * Fortran's weft_dim(1) is right for (levels, nproma, blocks), and a likely mistake for
 * (nproma, levels, blocks). One list may fit both. But the halo ends in a field's last block, so
 * the lists of all ranks together show which dimension the points fill. */
#include "comm/exchange/whole_dims.h"

#include "comm/setup/agreement.h"
#include "core/numbers.h"

weft_shape_verdict weft_judge_list(const weft_view *view) {
    const weft_index_list *list = view->picks;
    if (!list || list->blocks || list->base != 1 || list->whole_dims != WEFT_DIM(0) ||
        view->order != WEFT_ORDER_FORTRAN || view->dims != 3 || view->extent[2] < 2)
        return WEFT_SHAPE_UNDECIDED;
    int64_t highest = 0, blocks = view->extent[2];
    for (int64_t i = 0; i < list->count; i++)
        highest = weft_max(highest, weft_index_at(list->indices, list->index_type, i));
    if (highest > view->extent[0] * blocks || highest > view->extent[1] * (blocks - 1))
        return WEFT_SHAPE_CONFIRMED;
    return highest > view->extent[0] * (blocks - 1) ? WEFT_SHAPE_DOUBTED : WEFT_SHAPE_UNDECIDED;
}

weft_status weft_exchange_check_lists(const weft_exchange *plan) {
    int64_t verdict = WEFT_SHAPE_UNDECIDED;
    for (const weft_transfer *t = plan->transfers; t < plan->transfers + plan->transfer_count;
         t++) {
        weft_shape_verdict own = weft_view_of(plan, t)->verdict;
        if (t->kind == WEFT_RECEIVE || own == WEFT_SHAPE_CONFIRMED)
            verdict = weft_max(verdict, own);
    }
    WEFT_TRY(weft_reduce(plan->ctx, &verdict, 1, WEFT_MAX));
    if (verdict != WEFT_SHAPE_DOUBTED)
        return WEFT_OK;
    return WEFT_FAIL(
        WEFT_ERR_ARGUMENT,
        "whole_dims names the first dimension, but the index lists fill that one up to "
        "the last block, and would leave blocks of the second unused. For (nproma, "
        "levels, blocks) it is weft_dim(2) in Fortran. If it is right, view only the "
        "blocks that have the points");
}
