/* The table by which a reverse run combines what came back into what was sent. */
#include "comm/exchange/plan.h"

#include "core/sort.h"

typedef struct listing {
    weft_term *terms;
    weft_pair *order; /* the address of each term's target, and its number */
    int64_t count;
} listing;

static weft_spot spot_at(int slot, int64_t offset, weft_type type) {
    return (weft_spot){offset / 4, (unsigned)slot, type};
}

/* Only counts, while there is no room for the terms. */
static void list_transfer(const weft_exchange *plan, const weft_transfer *t, listing *l) {
    const weft_held_view *view = weft_view_of(plan, t);
    int64_t size = (int64_t)weft_type_bytes(view->type), first = l->count;
    weft_berth berth = t->berth[WEFT_REVERSE];
    l->count += t->bytes / size;
    for (int64_t i = first; l->terms && i < l->count; i++) {
        int64_t at = (i - first) * size, offset = weft_box_locate(&view->box, t->first + at);
        l->terms[i] = (weft_term){spot_at(berth.slot, berth.offset + at, view->type),
                                  spot_at(view->box.from.slot, offset, view->type)};
        l->order[i] = (weft_pair){(uintptr_t)view->array + (uint64_t)offset, (uint64_t)i};
    }
}

static void list_sends(const weft_exchange *plan, bool on_gpu, listing *l) {
    l->count = 0;
    for (const weft_link *link = plan->links; link < plan->links + plan->link_count; link++)
        for (int64_t i = 0; i < link->ways[WEFT_SEND].count; i++)
            if (weft_view_of(plan, weft_link_at(link, i))->on_gpu == on_gpu)
                list_transfer(plan, weft_link_at(link, i), l);
}

/* By address, since two views can reach one element from different `array`s. */
static weft_status sort_terms(const weft_exchange *plan, bool on_gpu, listing *l,
                              weft_term **sorted) {
    WEFT_TRY(WEFT_NEW(l->order, 2 * l->count));
    WEFT_TRY(WEFT_NEW(l->terms, l->count));
    WEFT_TRY(WEFT_NEW(*sorted, l->count));
    list_sends(plan, on_gpu, l);
    weft_sort_pairs(l->order, l->order + l->count, l->count);
    for (int64_t i = 0; i < l->count; i++) {
        (*sorted)[i] = l->terms[l->order[i].value];
        if (i > 0 && l->order[i].key == l->order[i - 1].key)
            (*sorted)[i].to = (*sorted)[i - 1].to;
    }
    return WEFT_OK;
}

weft_status weft_exchange_list_terms(weft_exchange *plan, bool on_gpu) {
    weft_terms *terms = &plan->terms[on_gpu];
    listing l = {0};
    list_sends(plan, on_gpu, &l);
    if (l.count == 0)
        return WEFT_OK;
    weft_status status = sort_terms(plan, on_gpu, &l, &terms->list);
    free(l.terms);
    free(l.order);
    WEFT_TRY(status);
    terms->count = l.count;
    return on_gpu ? weft_device_adopt(weft_upload_stream(plan), &terms->list,
                                      (size_t)l.count * sizeof(weft_term))
                  : WEFT_OK;
}
