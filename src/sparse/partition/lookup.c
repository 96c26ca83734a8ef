/* Planning and running the look-up of a distributed array. */
#include "sparse/partition/lookup.h"

#include "core/memory.h"
#include "core/sort.h"

weft_status weft_list_ghosts(weft_indices indices, int64_t first, int64_t end, int64_t **ghosts,
                             int64_t *count) {
    int64_t outside = 0;
    for (int64_t at = 0; at < indices.count; at++)
        outside += weft_indices_at(indices, at) < first || weft_indices_at(indices, at) >= end;
    WEFT_TRY(WEFT_NEW(*ghosts, outside));
    *count = 0;
    for (int64_t at = 0; at < indices.count; at++) {
        int64_t index = weft_indices_at(indices, at);
        if (index < first || index >= end)
            (*ghosts)[(*count)++] = index;
    }
    return weft_sort_distinct(*ghosts, count);
}

typedef struct requests {
    int64_t count, *ghosts;
    int64_t *starts; /* by owner */
} requests;

/* A directory of the ghosts by their upper bits leaves the binary search a step or two. */
static weft_status find_places(weft_indices indices, const requests *r, int64_t total,
                               weft_lookup *lookup) {
    int shift = 0;
    while (total >> shift > r->count)
        shift++;
    int64_t buckets = (total >> shift) + 1;
    uint32_t *directory;
    WEFT_TRY(WEFT_NEW(directory, buckets + 1));
    for (int64_t bucket = 0, at = 0; bucket <= buckets; bucket++) {
        while (at < r->count && r->ghosts[at] >> shift < bucket)
            at++;
        directory[bucket] = (uint32_t)at;
    }
    for (int64_t at = 0; at < indices.count; at++) {
        int64_t index = weft_indices_at(indices, at), place = index - lookup->first;
        if (place < 0 || place >= lookup->owned) {
            const uint32_t *range = directory + (index >> shift);
            place = lookup->owned + range[0] +
                    weft_range_of(r->ghosts + range[0], range[1] - range[0], index);
        }
        lookup->places[at] = (uint32_t)place;
    }
    free(directory);
    return WEFT_OK;
}

static weft_status write_requests(int ranks, const int64_t *starts, weft_indices indices,
                                  weft_lookup *lookup, requests *r) {
    int64_t first = lookup->first, end = first + lookup->owned;
    WEFT_TRY(weft_list_ghosts(indices, first, end, &r->ghosts, &r->count));
    if (lookup->owned + r->count > UINT32_MAX)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "one rank would read over 2^32 rows: use more ranks");
    WEFT_TRY(WEFT_NEW_ZEROED(r->starts, ranks + 1));
    WEFT_TRY(WEFT_NEW_ZEROED(lookup->values, lookup->owned + r->count));
    WEFT_TRY(WEFT_NEW(lookup->places, indices.count));
    for (int64_t owner = 0, at = 0; owner < ranks; owner++) {
        while (at < r->count && r->ghosts[at] < starts[owner + 1])
            at++;
        r->starts[owner + 1] = at;
    }
    return find_places(indices, r, starts[ranks], lookup);
}

static weft_status send_requests(const weft_context *ctx, const requests *r, weft_lookup *lookup) {
    weft_route *route = &lookup->route;
    WEFT_TRY(weft_route_find(ctx, r->starts, route));
    WEFT_TRY(weft_agree(ctx, WEFT_NEW(lookup->asked, weft_peers_total(&route->in))));
    WEFT_TRY(weft_agree(ctx, WEFT_NEW(lookup->answers, weft_peers_total(&route->in))));
    WEFT_TRY(weft_route_move(ctx, route, r->ghosts, lookup->asked, sizeof *r->ghosts));
    *route = (weft_route){.out = route->in, .in = route->out};
    return WEFT_OK;
}

weft_status weft_lookup_create(const weft_context *ctx, const int64_t *starts, weft_indices indices,
                               weft_lookup *lookup) {
    *lookup = (weft_lookup){.first = starts[ctx->rank],
                            .owned = starts[ctx->rank + 1] - starts[ctx->rank]};
    requests r = {0};
    weft_status status = weft_agree(ctx, write_requests(ctx->ranks, starts, indices, lookup, &r));
    if (status == WEFT_OK)
        status = send_requests(ctx, &r, lookup);
    free(r.ghosts);
    free(r.starts);
    return status;
}

weft_status weft_lookup_refresh(const weft_context *ctx, const weft_lookup *lookup) {
    for (int64_t at = 0; at < weft_peers_total(&lookup->route.out); at++)
        lookup->answers[at] = lookup->values[lookup->asked[at] - lookup->first];
    return weft_route_move(ctx, &lookup->route, lookup->answers, lookup->values + lookup->owned,
                           sizeof *lookup->values);
}

weft_status weft_lookup_fill_zeros(const weft_context *ctx, const weft_lookup *lookup) {
    weft_route back = {.out = lookup->route.in, .in = lookup->route.out};
    WEFT_TRY(weft_route_move(ctx, &back, lookup->values + lookup->owned, lookup->answers,
                             sizeof *lookup->values));
    for (int64_t at = 0; at < weft_peers_total(&back.in); at++) {
        int64_t *own = &lookup->values[lookup->asked[at] - lookup->first];
        *own = *own == 0 ? lookup->answers[at] : *own;
    }
    return WEFT_OK;
}

void weft_lookup_free(weft_lookup *lookup) {
    weft_route_free(&lookup->route);
    free(lookup->asked);
    free(lookup->answers);
    free(lookup->values);
    free(lookup->places);
    *lookup = (weft_lookup){0};
}
