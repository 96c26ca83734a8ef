/* Halo exchange plans for an unstructured mesh, from the global indices of the ghosts. */
#include "comm/exchange/plan.h"

#include "comm/exchange.h"
#include "comm/exchange/add.h"
#include "comm/exchange/commit.h"
#include "comm/setup/owners.h"
#include "core/sized.h"
#include "core/view.h"

typedef struct request {
    weft_ghosts ghosts;
    const weft_view *fields, *ghost_fields;
    int field_count, first_number;
} request;

static weft_status check_field(const request *r, const weft_view *field, int number,
                               int64_t points) {
    weft_view view;
    weft_index_list list;
    WEFT_TRY(weft_view_read(field, &view, &list));
    if (view.picks || r->ghosts.whole_dims >= WEFT_DIM(view.dims) - 1)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "field %d needs a dimension outside whole_dims, and no index list",
                         number);
    if (weft_view_points(&view, r->ghosts.whole_dims) < points)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "field %d has %" PRId64 " points, and needs %" PRId64,
                         number, weft_view_points(&view, r->ghosts.whole_dims), points);
    return WEFT_OK;
}

weft_status weft_read_ghosts(const weft_ghosts *ghosts, weft_ghosts *g) {
    int64_t both;
    WEFT_REQUIRE(ghosts);
    *g = (weft_ghosts)WEFT_GHOSTS_INIT;
    WEFT_TRY(weft_sized_read(g, ghosts, "weft_ghosts"));
    WEFT_TRY(weft_check_indexing(g->index_type, g->base));
    if (g->owned < 0 || g->ghosts < 0 || __builtin_add_overflow(g->owned, g->ghosts, &both))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "a rank cannot own %" PRId64 " points and have %" PRId64 " ghosts",
                         g->owned, g->ghosts);
    if (g->ghosts > 0 && !g->ghost_indices)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "ghost_indices is null");
    return WEFT_OK;
}

static weft_status read_request(request *r, const weft_ghosts *ghosts) {
    const weft_ghosts *g = &r->ghosts;
    WEFT_TRY(weft_read_ghosts(ghosts, &r->ghosts));
    WEFT_TRY(weft_check_fields(r->fields, r->field_count));
    int64_t both = g->owned + g->ghosts;
    for (int i = 0; i < r->field_count; i++) {
        WEFT_TRY(check_field(r, weft_view_at(r->fields, i), i, r->ghost_fields ? g->owned : both));
        if (r->ghost_fields)
            WEFT_TRY(check_field(r, weft_view_at(r->ghost_fields, i), i, g->ghosts));
    }
    return WEFT_OK;
}

/* Whether the points end before the last block of several dimensions that number them. */
static bool leaves_blocks_unused(const weft_view *view, uint64_t whole_dims, int64_t points) {
    int64_t block = 1, all = 1;
    for (int nth = 0; nth < view->dims; nth++) {
        int dim = view->order == WEFT_ORDER_FORTRAN ? nth : view->dims - 1 - nth;
        if (!(whole_dims & WEFT_DIM(dim)) && view->extent[dim] > 1) {
            block = all;
            all *= view->extent[dim];
        }
    }
    return block > 1 && points <= all - block;
}

static weft_shape_verdict judge_shape(const weft_view *view, uint64_t whole_dims, int64_t points) {
    int64_t room = weft_view_points(view, whole_dims), tightest = room;
    if (points == 0)
        return WEFT_SHAPE_UNDECIDED;
    for (uint64_t other = 1; other < WEFT_DIM(view->dims) - 1; other++)
        if (weft_view_points(view, other) >= points)
            tightest = weft_min(tightest, weft_view_points(view, other));
    if (tightest == room || (view->dims == 3 && whole_dims == WEFT_DIM(1)))
        return WEFT_SHAPE_CONFIRMED;
    return tightest == points || leaves_blocks_unused(view, whole_dims, points)
               ? WEFT_SHAPE_DOUBTED
               : WEFT_SHAPE_UNDECIDED;
}

/* Collective. A field may have room to spare, so it is refused only if other whole_dims would suit
 * it better on every rank. The ghosts would otherwise land among the owned points. */
static weft_status check_whole_dims(const weft_context *ctx, const request *r, int number) {
    weft_view view;
    weft_index_list list;
    int64_t points = r->ghosts.owned + (r->ghost_fields ? 0 : r->ghosts.ghosts);
    WEFT_TRY(weft_view_read(weft_view_at(r->fields, number), &view, &list));
    int64_t mine = judge_shape(&view, r->ghosts.whole_dims, points), all = mine;
    WEFT_TRY(weft_reduce(ctx, &all, 1, WEFT_MAX));
    if (all != WEFT_SHAPE_DOUBTED)
        return WEFT_OK;
    weft_set_error("whole_dims does not suit field %d, in which it leaves %" PRId64
                   " points for %" PRId64 ". It names the dimensions that travel whole, such as "
                   "levels, which weft_dim counts from 1 in Fortran and WEFT_DIM from 0 in C. If "
                   "it is right, view only the part that has the points",
                   number, weft_view_points(&view, r->ghosts.whole_dims), points);
    return weft_agree(ctx, mine == WEFT_SHAPE_DOUBTED ? WEFT_ERR_ARGUMENT : WEFT_OK);
}

static weft_status add_field(weft_exchange *plan, weft_message_kind kind, const weft_view *field,
                             int tag, uint64_t whole_dims, const weft_peers *peers,
                             const int64_t *points, const weft_transfer_options *options) {
    weft_view view;
    weft_index_list list;
    WEFT_TRY(weft_view_read(field, &view, &list));
    WEFT_TRY(weft_exchange_hold_view(plan, &view)); /* to be swapped, even without a peer */
    view.picks = &list;
    for (int i = 0; i < peers->count; i++) {
        list = (weft_index_list){sizeof list, peers->start[i + 1] - peers->start[i],
                                 points + peers->start[i], .index_type = WEFT_I64,
                                 .whole_dims = whole_dims};
        WEFT_TRY((kind == WEFT_SEND ? weft_exchange_add_send : weft_exchange_add_receive)(
            plan, &view, peers->rank[i], tag, options));
    }
    return WEFT_OK;
}

static weft_status add_ghosts(weft_exchange *plan, request *r, const weft_ghosts *ghosts,
                              weft_delivery *asked) {
    const weft_context *ctx = plan->ctx;
    WEFT_TRY(weft_agree(ctx, read_request(r, ghosts)));
    WEFT_TRY(weft_require_same(ctx, r->field_count, "the number of fields"));
    WEFT_TRY(weft_require_same(ctx, r->ghosts.base, "base"));
    WEFT_TRY(weft_ask_owners(ctx, &r->ghosts, asked));
    for (int i = 0; i < r->field_count; i++)
        WEFT_TRY(check_whole_dims(ctx, r, i));
    for (int64_t i = 0; !r->ghost_fields && i < r->ghosts.ghosts; i++)
        asked->order[i] += r->ghosts.owned;
    for (int i = 0; i < r->field_count; i++) {
        WEFT_TRY(add_field(plan, WEFT_SEND, weft_view_at(r->fields, i), r->first_number + i,
                           r->ghosts.whole_dims, &asked->route.in, asked->received, NULL));
        WEFT_TRY(add_field(
            plan, WEFT_RECEIVE, weft_view_at(r->ghost_fields ? r->ghost_fields : r->fields, i),
            r->first_number + i, r->ghosts.whole_dims, &asked->route.out, asked->order, NULL));
    }
    return WEFT_OK;
}

weft_status weft_exchange_create_ghosts(weft_context *ctx, const weft_ghosts *ghosts,
                                        const weft_view *fields, const weft_view *ghost_fields,
                                        int field_count, const weft_exchange_options *options,
                                        weft_exchange **plan) {
    WEFT_TRY(weft_exchange_create_for(ctx, WEFT_CALL_GHOSTS, options, plan));
    request r = {WEFT_GHOSTS_INIT, fields, ghost_fields, field_count, 0};
    weft_delivery asked = {0};
    weft_status status = add_ghosts(*plan, &r, ghosts, &asked);
    weft_delivery_free(&asked);
    return weft_exchange_complete(status, plan);
}

weft_status weft_exchange_add_ghosts(weft_exchange *plan, const weft_ghosts *ghosts,
                                     const weft_view *field, int number) {
    request r = {WEFT_GHOSTS_INIT, field, NULL, 1, number};
    weft_delivery asked = {0};
    weft_status status = add_ghosts(plan, &r, ghosts, &asked);
    weft_delivery_free(&asked);
    return status;
}

static weft_status add_slots(weft_exchange *plan, const weft_halo_slots *halo, int tag,
                             weft_delivery *asked) {
    weft_transfer_options buffered = WEFT_TRANSFER_OPTIONS_INIT;
    buffered.method = WEFT_METHOD_PACK;
    plan->stand_in = halo->field.array;
    if (!halo->ghosts.size)
        return weft_exchange_hold_view(plan, &halo->field);
    for (int64_t i = 0; i < weft_peers_total(&asked->route.in); i++)
        asked->received[i] = halo->points[asked->received[i]];
    for (int64_t i = 0; i < halo->ghosts.ghosts; i++)
        asked->order[i] = halo->points[halo->ghosts.owned + asked->order[i]];
    WEFT_TRY(add_field(plan, WEFT_SEND, &halo->field, tag, halo->ghosts.whole_dims,
                       &asked->route.in, asked->received, &buffered));
    return add_field(plan, WEFT_RECEIVE, &halo->field, tag, halo->ghosts.whole_dims,
                     &asked->route.out, asked->order, &buffered);
}

weft_status weft_exchange_create_in_slots(weft_context *ctx, const weft_halo_slots *halos,
                                          int count, weft_transport transport,
                                          weft_exchange **plan) {
    weft_exchange_options options = WEFT_EXCHANGE_OPTIONS_INIT;
    options.transport = transport;
    WEFT_TRY(weft_exchange_create(ctx, &options, plan));
    weft_status status = WEFT_OK;
    for (int i = 0; status == WEFT_OK && i < count; i++) {
        weft_delivery asked = {0};
        if (halos[i].ghosts.size)
            status = weft_ask_owners(ctx, &halos[i].ghosts, &asked);
        if (status == WEFT_OK)
            status = weft_agree(ctx, add_slots(*plan, &halos[i], i, &asked));
        weft_delivery_free(&asked);
    }
    return weft_exchange_complete(status, plan);
}
