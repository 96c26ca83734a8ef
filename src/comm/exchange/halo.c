/* Halo exchange plans for a structured grid, on a Cartesian grid of ranks. */
#include "comm/exchange/plan.h"

#include "comm/exchange.h"
#include "comm/exchange/add.h"
#include "comm/exchange/commit.h"
#include "core/sized.h"
#include "core/view.h"
#include "weft/halo.h"

enum {
    AXES = 3,
    DIRECTIONS = 27
};

typedef struct axis {
    int ranks, place;
    bool periodic;
    int64_t width;
    int64_t *sizes; /* of the field's blocks along it, without their ghosts */
} axis;

typedef struct grid {
    weft_exchange *plan;
    weft_halo halo;
    axis axes[AXES];
    weft_view field;
    bool carries_walls;
} grid;

/* One send or receive, as it is narrowed axis by axis. */
typedef struct piece {
    weft_message_kind kind;
    int field, direction; /* in which its data travels */
    int peer;
    int64_t first[WEFT_MOST_DIMS], extent[WEFT_MOST_DIMS];
} piece;

static int step_along(int direction, int dim) {
    static const int places[AXES] = {9, 3, 1};
    return direction / places[dim] % 3 - 1;
}

static weft_status add_piece(const grid *g, const piece *p) {
    weft_view part = WEFT_VIEW_INIT;
    int tag = p->field * DIRECTIONS + p->direction;
    WEFT_TRY(weft_view_part(&g->field, p->first, p->extent, &part));
    return (p->kind == WEFT_SEND ? weft_exchange_add_send
                                 : weft_exchange_add_receive)(g->plan, &part, p->peer, tag, NULL);
}

static weft_status add_pieces(const grid *g, piece p, int dim);

/* The ghosts that lie past the domain's ends along this axis, which both ranks have alike. */
static weft_status add_walls(const grid *g, piece p, int dim) {
    const axis *a = &g->axes[dim];
    for (int is_upper = 0; g->carries_walls && !a->periodic && is_upper < 2; is_upper++) {
        int64_t count = a->width;
        for (int place = 0; place < a->ranks; place++)
            count -= (is_upper ? place > a->place : place < a->place) ? a->sizes[place] : 0;
        p.first[dim] = is_upper ? g->field.extent[dim] - count : 0;
        p.extent[dim] = count;
        if (count > 0)
            WEFT_TRY(add_pieces(g, p, dim + 1));
    }
    return WEFT_OK;
}

/* Walks outwards, block by block, as far as the ghosts reach. Both ends of a piece pass the same
 * `gap`, and list the pieces of one direction in the same order. */
static weft_status add_pieces(const grid *g, piece p, int dim) {
    if (dim == g->halo.dims || dim == AXES)
        return add_piece(g, &p);
    const axis *a = &g->axes[dim];
    int outwards = step_along(p.direction, dim) * (p.kind == WEFT_SEND ? 1 : -1),
        before = p.peer * a->ranks;
    int64_t own = a->sizes[a->place];
    if (outwards == 0) {
        p.first[dim] = a->width;
        p.extent[dim] = own;
        p.peer = before + a->place;
        WEFT_TRY(add_pieces(g, p, dim + 1));
        return add_walls(g, p, dim);
    }
    int place = a->place;
    for (int64_t gap = 0; gap < a->width; gap += a->sizes[place]) {
        place += outwards;
        if (!a->periodic && (place < 0 || place == a->ranks))
            break;
        place = (place + a->ranks) % a->ranks;
        int64_t count = weft_min(p.kind == WEFT_SEND ? own : a->sizes[place], a->width - gap);
        if (p.kind == WEFT_SEND)
            p.first[dim] = a->width + (outwards > 0 ? own - count : 0);
        else
            p.first[dim] = outwards > 0 ? a->width + own + gap : a->width - gap - count;
        p.extent[dim] = count;
        p.peer = before + place;
        WEFT_TRY(add_pieces(g, p, dim + 1));
    }
    return WEFT_OK;
}

static bool is_wanted(const weft_halo *halo, int direction) {
    int crossed = 0;
    for (int dim = 0; dim < AXES; dim++)
        crossed += step_along(direction, dim) == 0 ? 0 : dim < halo->dims ? 1 : DIRECTIONS;
    return crossed > 0 && crossed <= (halo->corners ? AXES : 1);
}

static int64_t own_size(const grid *g, int dim) {
    return g->field.extent[dim] - 2 * g->halo.width[dim];
}

static weft_status check_sizes(const grid *g, int field) {
    for (int dim = 0; dim < g->halo.dims; dim++) {
        const axis *a = &g->axes[dim];
        int64_t total = 0;
        for (int place = 0; place < a->ranks; place++)
            total += a->sizes[place];
        if (a->sizes[a->place] != own_size(g, dim))
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "along dimension %d, field %d has %" PRId64
                             " cells on rank %d but %" PRId64
                             " on a rank beside it, so the blocks do not form a grid",
                             dim, field, own_size(g, dim), g->plan->ctx->rank, a->sizes[a->place]);
        if (total == 0 && a->periodic && a->width > 0)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "along periodic dimension %d, field %d has only ghosts", dim, field);
    }
    return WEFT_OK;
}

static weft_status add_field(const grid *g, int field) {
    WEFT_TRY(check_sizes(g, field));
    WEFT_TRY(weft_exchange_hold_view(g->plan, &g->field)); /* to be swapped, even without a peer */
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        piece p = {.field = field, .direction = direction};
        memcpy(p.extent, g->field.extent, sizeof p.extent);
        for (p.kind = WEFT_SEND; is_wanted(&g->halo, direction) && p.kind <= WEFT_RECEIVE; p.kind++)
            WEFT_TRY(add_pieces(g, p, 0));
    }
    return WEFT_OK;
}

weft_status weft_read_halo_field(const weft_halo *halo, const weft_view *given, int number,
                                 weft_view *field) {
    weft_index_list list;
    WEFT_TRY(weft_view_read(given, field, &list));
    if (field->picks || field->dims < halo->dims)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "field %d must have the halo's %d dimensions, and no index list", number,
                         halo->dims);
    for (int dim = 0; dim < halo->dims; dim++)
        if (halo->width[dim] > field->extent[dim] / 2)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "field %d has extent %" PRId64
                             " in dimension %d, too little for %" PRId64 " ghosts on either side",
                             number, field->extent[dim], dim, halo->width[dim]);
    return WEFT_OK;
}

/* Collective. */
static weft_status share_sizes(const grid *g) {
    for (int dim = 0; dim < g->halo.dims; dim++) {
        const axis *a = &g->axes[dim];
        for (int place = 0; place < a->ranks; place++)
            a->sizes[place] = place == a->place ? own_size(g, dim) : 0;
        WEFT_TRY(weft_reduce(g->plan->ctx, a->sizes, a->ranks, WEFT_MAX));
    }
    return WEFT_OK;
}

weft_status weft_read_halo(const weft_context *ctx, const weft_halo *halo, weft_halo *h) {
    WEFT_REQUIRE(halo);
    *h = (weft_halo)WEFT_HALO_INIT;
    WEFT_TRY(weft_sized_read(h, halo, "weft_halo"));
    if (h->dims < 1 || h->dims > AXES)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "a halo has 1, 2 or 3 dimensions, not %d", h->dims);
    double ranks = 1;
    for (int dim = 0; dim < h->dims; dim++) {
        if (h->width[dim] < 0 || h->ranks[dim] < 1)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "dimension %d of a halo has %d ranks and width %" PRId64, dim,
                             h->ranks[dim], h->width[dim]);
        ranks *= h->ranks[dim];
    }
    if (ranks != ctx->ranks)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the halo's grid has %.0f ranks, but the context has %d", ranks,
                         ctx->ranks);
    return WEFT_OK;
}

static weft_status make_axes(grid *g, const weft_halo *halo, const weft_view *fields,
                             int field_count) {
    const weft_context *ctx = g->plan->ctx;
    const weft_halo *h = &g->halo;
    WEFT_TRY(weft_read_halo(ctx, halo, &g->halo));
    WEFT_TRY(weft_check_fields(fields, field_count));
    for (int dim = h->dims - 1, rest = ctx->rank; dim >= 0; rest /= h->ranks[dim--]) {
        g->axes[dim] =
            (axis){h->ranks[dim], rest % h->ranks[dim], h->periodic[dim], h->width[dim], NULL};
        WEFT_TRY(WEFT_NEW(g->axes[dim].sizes, h->ranks[dim]));
    }
    return WEFT_OK;
}

static weft_status require_same_halo(const grid *g, int field_count) {
    const weft_context *ctx = g->plan->ctx;
    WEFT_TRY(weft_require_same(ctx, field_count, "the number of fields"));
    WEFT_TRY(weft_require_same(ctx, g->halo.dims, "the dimensions of the halo"));
    for (const axis *a = g->axes; a < g->axes + g->halo.dims; a++) {
        WEFT_TRY(weft_require_same(ctx, a->ranks, "the ranks along a dimension"));
        WEFT_TRY(weft_require_same(ctx, a->periodic, "whether a dimension is periodic"));
        WEFT_TRY(weft_require_same(ctx, a->width, "the width of the halo"));
    }
    return weft_require_same(ctx, g->halo.corners != 0, "whether the halo has corners");
}

static weft_status add_halo(grid *g, const weft_halo *halo, const weft_view *fields,
                            int field_count, int first_number) {
    const weft_context *ctx = g->plan->ctx;
    WEFT_TRY(weft_agree(ctx, make_axes(g, halo, fields, field_count)));
    WEFT_TRY(require_same_halo(g, field_count));
    for (int field = 0; field < field_count; field++) {
        WEFT_TRY(weft_agree(ctx, weft_read_halo_field(&g->halo, weft_view_at(fields, field),
                                                      first_number + field, &g->field)));
        WEFT_TRY(share_sizes(g));
        WEFT_TRY(weft_agree(ctx, add_field(g, first_number + field)));
    }
    return WEFT_OK;
}

static weft_status add_and_free(grid g, const weft_halo *halo, const weft_view *fields,
                                int field_count, int first_number) {
    weft_status status = add_halo(&g, halo, fields, field_count, first_number);
    for (int dim = 0; dim < AXES; dim++)
        free(g.axes[dim].sizes);
    return status;
}

weft_status weft_exchange_add_halo(weft_exchange *plan, const weft_halo *halo,
                                   const weft_view *fields, int field_count, int first_number) {
    return add_and_free((grid){plan, WEFT_HALO_INIT, .carries_walls = true}, halo, fields,
                        field_count, first_number);
}

weft_status weft_exchange_create_halo(weft_context *ctx, const weft_halo *halo,
                                      const weft_view *fields, int field_count,
                                      const weft_exchange_options *options, weft_exchange **plan) {
    WEFT_TRY(weft_exchange_create_for(ctx, WEFT_CALL_HALO, options, plan));
    return weft_exchange_complete(
        add_and_free((grid){*plan, .halo = WEFT_HALO_INIT}, halo, fields, field_count, 0), plan);
}
