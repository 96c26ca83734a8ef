/* Finding the ghosts of a level, and numbering them. Only the boundary's numbers go to the host. */
#define WEFT_LOOP_SET amg_halo_plan
#include "device/parallel.h"

typedef struct numbering {
    const void *global;
    weft_type type;
    int64_t first, own, lower, ghost_count;
    const int64_t *ghosts;
    int32_t *local;
    /* Those outside this rank are counted, and then listed with the row that has each. */
    int64_t *listed;
    uint32_t *listed_count;
    const uint32_t *row_start;
    uint32_t *listed_rows;
} numbering;

WEFT_STEP int64_t global_at(const numbering *n, int64_t at) {
    return n->type == WEFT_I64 ? ((const int64_t *)n->global)[at]
                               : ((const uint32_t *)n->global)[at];
}

WEFT_STEP bool is_own(const numbering *n, int64_t number) {
    return number >= n->first && number < n->first + n->own;
}

WEFT_REDUCTION(count_outside, numbering) {
    tally->sum[0] += !is_own(a, global_at(a, i));
}

WEFT_LOOP(list_outside, numbering) {
    if (!is_own(a, global_at(a, i)))
        a->listed[weft_atomic_add(a->listed_count, 1)] = global_at(a, i);
}

WEFT_LOOP(list_outside_with_rows, numbering) {
    for (uint32_t at = a->row_start[i]; at < a->row_start[i + 1]; at++) {
        if (is_own(a, global_at(a, at)))
            continue;
        uint32_t place = weft_atomic_add(a->listed_count, 1);
        a->listed[place] = global_at(a, at);
        a->listed_rows[place] = (uint32_t)i;
    }
}

WEFT_LOOP(to_local, numbering) {
    int64_t number = global_at(a, i), local = number - a->first;
    if (!is_own(a, number))
        local = weft_range_of(a->ghosts, a->ghost_count, number) - a->lower +
                (number < a->first ? 0 : a->own);
    a->local[i] = (int32_t)local;
}

WEFT_LOOP(to_global, numbering) {
    int64_t local = a->local[i], ghost = a->lower + (local < 0 ? local : local - a->own);
    a->local[i] = (int32_t)(local >= 0 && local < a->own ? a->first + local : a->ghosts[ghost]);
}

#ifndef __CUDACC__
#include "core/memory.h"
#include "core/sort.h"
#include "solve/amg/halo.h"
#include "sparse/assemble/entries.h"

/* The host's arrays while a halo is planned. */
typedef struct planning {
    weft_amg_ranks *ranks;
    weft_workspace work;
    int64_t *outside, *ghosts, *by_rank;
    uint32_t *rows, *requests;
    weft_pair *pairs;
    weft_route route;
    int64_t outside_count, ghost_count;
} planning;

static weft_status end_planning(planning *p, weft_status status) {
    void *arrays[] = {p->outside, p->ghosts, p->by_rank, p->rows, p->requests, p->pairs};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    weft_route_free(&p->route);
    weft_workspace_close(&p->work);
    return status;
}

static numbering numbering_of(const weft_amg_halo *halo, weft_amg_numbers numbers, int32_t *local) {
    return (numbering){numbers.global, numbers.type,  halo->first,
                       halo->own,      halo->lower,   halo->lower + halo->upper,
                       halo->ghosts,   .local = local};
}

static void open_halo(const weft_context *ctx, const int64_t *starts, weft_amg_halo *halo) {
    *halo = (weft_amg_halo){.is_planned = true,
                            .first = starts[ctx->rank],
                            .own = starts[ctx->rank + 1] - starts[ctx->rank],
                            .held.stream = &ctx->stream};
}

/* With `m`, whose columns the numbers are, it downloads their rows too. */
static weft_status download_outside(planning *p, numbering n, int64_t count,
                                    const weft_block_csr *m) {
    const weft_stream *stream = p->work.stream;
    weft_tally tally;
    WEFT_TRY(weft_tally_each(stream, &count_outside, weft_items(count), &n, &tally));
    p->outside_count = tally.sum[0];
    WEFT_TRY(WEFT_TAKE(&p->work, n.listed, p->outside_count));
    WEFT_TRY(WEFT_TAKE_ZEROED(&p->work, n.listed_count, 1));
    if (m) {
        n.row_start = m->row_start;
        WEFT_TRY(WEFT_TAKE(&p->work, n.listed_rows, p->outside_count));
        WEFT_TRY(weft_for_each(stream, &list_outside_with_rows, weft_items(m->rows), &n));
        WEFT_TRY(WEFT_DOWNLOAD(stream, p->rows, n.listed_rows, p->outside_count));
    } else {
        WEFT_TRY(weft_for_each(stream, &list_outside, weft_items(count), &n));
    }
    return WEFT_DOWNLOAD(stream, p->outside, n.listed, p->outside_count);
}

/* The ghosts ascend, so those of each owner are one range. */
static weft_status write_requests(planning *p, const int64_t *starts, weft_amg_halo *halo) {
    const weft_context *ctx = p->ranks->ctx;
    free(p->by_rank);
    WEFT_TRY(WEFT_NEW_ZEROED(p->by_rank, ctx->ranks + 1));
    WEFT_TRY(WEFT_NEW(p->requests, p->ghost_count));
    int64_t at = 0;
    for (int owner = 0; owner < ctx->ranks; owner++) {
        for (; at < p->ghost_count && p->ghosts[at] < starts[owner + 1]; at++)
            p->requests[at] = (uint32_t)(p->ghosts[at] - starts[owner]);
        p->by_rank[owner + 1] = at;
    }
    halo->lower = p->by_rank[ctx->rank];
    halo->upper = p->ghost_count - halo->lower;
    WEFT_TRY(weft_check_local_indices(halo->own + p->ghost_count, "nodes of a level"));
    return WEFT_TAKE_COPY(&halo->held, halo->ghosts, p->ghosts, p->ghost_count);
}

/* Collective. Each rank tells the owners what it reads, and the data takes that route backwards. */
static weft_status ask_owners(planning *p, const int64_t *starts, weft_amg_halo *halo) {
    const weft_context *ctx = p->ranks->ctx;
    int64_t most = p->ghost_count;
    WEFT_TOGETHER(p->ranks, weft_reduce(ctx, &most, 1, WEFT_MAX));
    halo->has_ghosts = most > 0;
    if (!halo->has_ghosts)
        return WEFT_OK;
    WEFT_TRY(write_requests(p, starts, halo));
    weft_route_free(&p->route);
    WEFT_TOGETHER(p->ranks, weft_route_find(ctx, p->by_rank, &p->route));
    int64_t picks = weft_peers_total(&p->route.in);
    WEFT_TRY(WEFT_NEW(halo->picks, picks));
    WEFT_TOGETHER(p->ranks,
                  weft_route_move(ctx, &p->route, p->requests, halo->picks, sizeof *halo->picks));
    halo->route = (weft_route){p->route.in, p->route.out};
    p->route = (weft_route){0};
    return WEFT_TAKE_COPY(&halo->held, halo->device_picks, halo->picks, picks);
}

static weft_status plan(planning *p, const int64_t *starts, weft_amg_numbers numbers,
                        weft_amg_halo *halo) {
    open_halo(p->ranks->ctx, starts, halo);
    if (p->ranks->ctx->ranks == 1)
        return WEFT_OK;
    WEFT_TRY(download_outside(p, numbering_of(halo, numbers, NULL), numbers.count, NULL));
    p->ghosts = p->outside;
    p->ghost_count = p->outside_count;
    p->outside = NULL;
    WEFT_TRY(weft_sort_distinct(p->ghosts, &p->ghost_count));
    return ask_owners(p, starts, halo);
}

weft_status weft_amg_localize(weft_amg_ranks *ranks, weft_amg_halo *halo, const int64_t *starts,
                              weft_amg_numbers numbers, int32_t *local) {
    const weft_stream *stream = &ranks->ctx->stream;
    planning p = {ranks, .work.stream = stream};
    if (!halo->is_planned)
        WEFT_TRY(end_planning(&p, plan(&p, starts, numbers, halo)));
    if (ranks->ctx->ranks == 1 && numbers.global == local)
        return WEFT_OK;
    numbering n = numbering_of(halo, numbers, local);
    return weft_for_each(stream, &to_local, weft_items(numbers.count), &n);
}

weft_status weft_amg_globalize(const weft_stream *stream, const weft_amg_halo *halo,
                               int32_t *numbers, int64_t count) {
    numbering n = numbering_of(halo, (weft_amg_numbers){0}, numbers);
    bool is_identity = !halo->has_ghosts && halo->first == 0;
    return is_identity ? WEFT_OK : weft_for_each(stream, &to_global, weft_items(count), &n);
}

/* Replaces the outside columns by the global rows that have them, once for each owner of those. */
static weft_status group_rows(planning *p, int64_t first_row, const int64_t *column_starts) {
    int ranks = p->ranks->ctx->ranks;
    int64_t count = p->outside_count, kept = 0;
    WEFT_TRY(WEFT_NEW(p->pairs, 2 * count));
    WEFT_TRY(WEFT_NEW_ZEROED(p->by_rank, ranks + 1));
    for (int64_t i = 0; i < count; i++)
        p->pairs[i] =
            (weft_pair){(uint64_t)weft_range_of(column_starts, ranks, p->outside[i]), p->rows[i]};
    weft_sort_pairs(p->pairs, p->pairs + count, count);
    for (const weft_pair *pair = p->pairs; pair < p->pairs + count; pair++) {
        if (pair > p->pairs && pair->key == pair[-1].key && pair->value == pair[-1].value)
            continue;
        p->outside[kept++] = first_row + (int64_t)pair->value;
        p->by_rank[pair->key + 1]++;
    }
    for (int rank = 0; rank < ranks; rank++)
        p->by_rank[rank + 1] += p->by_rank[rank];
    return WEFT_OK;
}

static weft_status plan_transposed(planning *p, weft_amg_halo *halo, const int64_t *row_starts,
                                   const int64_t *column_starts, const weft_block_csr *m) {
    const weft_context *ctx = p->ranks->ctx;
    weft_amg_halo columns;
    open_halo(ctx, row_starts, halo);
    if (ctx->ranks == 1)
        return WEFT_OK;
    open_halo(ctx, column_starts, &columns);
    weft_amg_numbers numbers = {m->columns, WEFT_I32, m->entries};
    WEFT_TRY(download_outside(p, numbering_of(&columns, numbers, NULL), m->entries, m));
    WEFT_TRY(group_rows(p, halo->first, column_starts));
    WEFT_TOGETHER(p->ranks, weft_route_find(ctx, p->by_rank, &p->route));
    p->ghost_count = weft_peers_total(&p->route.in);
    WEFT_TRY(WEFT_NEW(p->ghosts, p->ghost_count));
    WEFT_TOGETHER(p->ranks,
                  weft_route_move(ctx, &p->route, p->outside, p->ghosts, sizeof *p->ghosts));
    return ask_owners(p, row_starts, halo);
}

weft_status weft_amg_plan_transposed(weft_amg_ranks *ranks, weft_amg_halo *halo,
                                     const int64_t *row_starts, const int64_t *column_starts,
                                     const weft_block_csr *m) {
    planning p = {ranks, .work.stream = &ranks->ctx->stream};
    return end_planning(&p, plan_transposed(&p, halo, row_starts, column_starts, m));
}

void weft_amg_halo_free(const weft_context *ctx, weft_amg_halo *halo) {
    weft_exchange_destroy(&halo->exchange);
    ctx->device.ops->release(halo->received.data);
    weft_workspace_close(&halo->held);
    weft_route_free(&halo->route);
    free(halo->picks);
    *halo = (weft_amg_halo){0};
}

#endif
