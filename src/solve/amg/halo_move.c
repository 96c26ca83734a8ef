/* Moving data along a halo: arrays and rows of matrices in the set-up, and vectors in the cycle. */
#define WEFT_LOOP_SET amg_halo_move
#include "device/parallel.h"

#include "sparse/csr/block_csr.h"

typedef struct picking {
    const uint32_t *picks;
    const uint32_t *from;
    uint32_t *to;
    int64_t words; /* of a node */
    weft_block_csr rows, picked;
} picking;

WEFT_LOOP(pick_words, picking) {
    a->to[i] = a->from[a->picks[i / a->words] * a->words + i % a->words];
}

WEFT_LOOP(measure_rows, picking) {
    a->to[i] = a->rows.row_start[i + 1] - a->rows.row_start[i];
}

WEFT_LOOP(pick_rows, picking) {
    int64_t from = a->rows.row_start[a->picks[i]], to = a->picked.row_start[i];
    int64_t length = a->picked.row_start[i + 1] - to, area = weft_block_area(&a->rows);
    for (int64_t nth = team.lane; nth < length; nth += team.lanes)
        a->picked.columns[to + nth] = a->rows.columns[from + nth];
    for (int64_t nth = team.lane; nth < length * area; nth += team.lanes)
        a->picked.values[to * area + nth] = a->rows.values[from * area + nth];
}

typedef struct unpacking {
    const uint32_t *received;
    uint32_t *vector;
    int64_t lower, own, count; /* in words */
} unpacking;

WEFT_LOOP(unpack, unpacking) {
    a->vector[i - a->lower + (i < a->lower ? 0 : a->own)] = a->received[i];
}

#ifndef __CUDACC__
#include "core/memory.h"
#include "solve/amg/halo.h"
#include "sparse/assemble/entries.h"

weft_status weft_amg_take(weft_workspace *work, const weft_amg_halo *halo, void *array,
                          size_t node_bytes) {
    char *memory;
    WEFT_TRY(weft_take(work, &memory, halo->lower + halo->own + halo->upper, node_bytes));
    memory += (size_t)halo->lower * node_bytes;
    memcpy(array, &memory, sizeof memory);
    return WEFT_OK;
}

/* One message to each reader, and the place of what arrives: `lower` of its elements go before
 * `own`, and the rest after the `own_count` there. */
typedef struct transfer {
    const weft_route *route;
    const void *sent; /* on the device */
    char *own;
    int64_t lower, own_count;
    size_t element_bytes;
} transfer;

static weft_status move_through(weft_amg_ranks *ranks, transfer t, char **sent, char **received) {
    const weft_stream *stream = &ranks->ctx->stream;
    int64_t count = weft_peers_total(&t.route->in);
    size_t lower = (size_t)t.lower * t.element_bytes;
    WEFT_TRY(weft_download(stream, sent, t.sent, weft_peers_total(&t.route->out), t.element_bytes));
    WEFT_TRY(WEFT_ALLOCATED(*received = weft_array(count, t.element_bytes)));
    WEFT_TOGETHER(ranks, weft_route_move(ranks->ctx, t.route, *sent, *received, t.element_bytes));
    WEFT_TRY(stream->device->ops->copy(stream, t.own - lower, *received, lower));
    return weft_device_copy(stream, t.own + (size_t)t.own_count * t.element_bytes,
                            *received + lower, (size_t)count * t.element_bytes - lower);
}

static weft_status move(weft_amg_ranks *ranks, transfer t) {
    char *sent = NULL, *received = NULL;
    weft_status status = move_through(ranks, t, &sent, &received);
    free(sent);
    free(received);
    return status;
}

static weft_status pick(weft_workspace *work, const weft_amg_halo *halo, const void *array,
                        size_t node_bytes, uint32_t **picked) {
    picking p = {halo->device_picks, array, .words = (int64_t)(node_bytes / sizeof *p.to)};
    int64_t count = weft_peers_total(&halo->route.out) * p.words;
    WEFT_TRY(WEFT_TAKE(work, p.to, count + 1));
    *picked = p.to;
    return weft_for_each(work->stream, &pick_words, weft_items(count), &p);
}

weft_status weft_amg_fill(weft_amg_ranks *ranks, const weft_amg_halo *halo, void *array,
                          size_t node_bytes) {
    weft_workspace work = {.stream = &ranks->ctx->stream};
    uint32_t *picked;
    if (!halo->has_ghosts)
        return WEFT_OK;
    weft_status status = pick(&work, halo, array, node_bytes, &picked);
    if (status == WEFT_OK)
        status = move(ranks,
                      (transfer){&halo->route, picked, array, halo->lower, halo->own, node_bytes});
    weft_workspace_close(&work);
    return status;
}

/* The state of weft_amg_extend. */
typedef struct extension {
    weft_amg_ranks *ranks;
    const weft_amg_halo *halo;
    weft_workspace temporary;
    picking picking;
    weft_route entries; /* the halo's route, counted in entries. It owns only its starts. */
    int64_t lower_entries;
} extension;

static weft_status count_entries(const weft_stream *stream, const weft_peers *nodes,
                                 const uint32_t *lengths, int64_t gap_at, int64_t gap,
                                 weft_peers *entries) {
    uint32_t *host = NULL;
    int64_t count = weft_peers_total(nodes);
    *entries = (weft_peers){nodes->count, nodes->rank, NULL};
    WEFT_TRY(WEFT_NEW_ZEROED(entries->start, nodes->count + 1));
    WEFT_TRY(WEFT_NEW(host, count));
    weft_status status = weft_device_copy(stream, host, lengths, (size_t)gap_at * sizeof *host);
    if (status == WEFT_OK)
        status = weft_device_copy(stream, host + gap_at, lengths + gap_at + gap,
                                  (size_t)(count - gap_at) * sizeof *host);
    for (int peer = 0; status == WEFT_OK && peer < nodes->count; peer++) {
        entries->start[peer + 1] = entries->start[peer];
        for (int64_t at = nodes->start[peer]; at < nodes->start[peer + 1]; at++)
            entries->start[peer + 1] += host[at];
    }
    free(host);
    return status;
}

/* Collective. Makes the row starts of both the picked rows and the extended matrix. */
static weft_status exchange_lengths(extension *e, weft_workspace *work, weft_block_csr *extended) {
    const weft_amg_halo *halo = e->halo;
    const weft_stream *stream = work->stream;
    weft_block_csr *picked = &e->picking.picked;
    WEFT_TRY(WEFT_TAKE(work, extended->row_start, extended->rows + 1));
    uint32_t *lengths = e->picking.to = extended->row_start + halo->lower;
    WEFT_TRY(weft_for_each(stream, &measure_rows, weft_items(halo->own), &e->picking));
    WEFT_TRY(weft_amg_fill(e->ranks, halo, lengths, sizeof *lengths));
    WEFT_TRY(pick(&e->temporary, halo, lengths, sizeof *lengths, &picked->row_start));
    WEFT_TRY(count_entries(stream, &halo->route.out, picked->row_start, 0, 0, &e->entries.out));
    WEFT_TRY(count_entries(stream, &halo->route.in, extended->row_start, halo->lower, halo->own,
                           &e->entries.in));
    for (int peer = 0; peer < e->entries.in.count; peer++)
        if (e->entries.in.rank[peer] < e->ranks->ctx->rank)
            e->lower_entries = e->entries.in.start[peer + 1];
    picked->entries = weft_peers_total(&e->entries.out);
    extended->entries += weft_peers_total(&e->entries.in);
    WEFT_TRY(weft_check_local_entries(weft_max(picked->entries, extended->entries)));
    WEFT_TRY(weft_scan(stream, picked->row_start, picked->rows, NULL));
    return weft_scan(stream, extended->row_start, extended->rows, NULL);
}

static weft_status extend_array(extension *e, const void *own, const void *picked, void *extended,
                                size_t entry_bytes) {
    const weft_stream *stream = e->temporary.stream;
    int64_t count = e->picking.rows.entries;
    char *middle = (char *)extended + (size_t)e->lower_entries * entry_bytes;
    WEFT_TRY(stream->device->ops->copy(stream, middle, own, (size_t)count * entry_bytes));
    return move(e->ranks,
                (transfer){&e->entries, picked, middle, e->lower_entries, count, entry_bytes});
}

static weft_status extend(extension *e, weft_workspace *work, weft_block_csr *extended) {
    const weft_block_csr *m = &e->picking.rows;
    weft_block_csr *picked = &e->picking.picked;
    picked->rows = weft_peers_total(&e->halo->route.out);
    extended->rows += e->halo->lower + e->halo->upper;
    WEFT_TRY(exchange_lengths(e, work, extended));
    WEFT_TRY(weft_block_csr_reserve(&e->temporary, picked));
    WEFT_TRY(weft_block_csr_reserve(work, extended));
    WEFT_TRY(weft_for_each(work->stream, &pick_rows,
                           weft_teams(picked->rows, picked->entries * weft_block_area(m), 2),
                           &e->picking));
    WEFT_TRY(extend_array(e, m->columns, picked->columns, extended->columns, sizeof *m->columns));
    return extend_array(e, m->values, picked->values, extended->values,
                        (size_t)weft_block_area(m) * sizeof *m->values);
}

weft_status weft_amg_extend(weft_amg_ranks *ranks, weft_workspace *work, const weft_amg_halo *halo,
                            const weft_block_csr *m, weft_block_csr *extended) {
    extension e = {ranks, halo, .temporary.stream = work->stream,
                   .picking = {halo->device_picks, .rows = *m, .picked = *m}};
    *extended = *m;
    weft_status status = halo->has_ghosts ? extend(&e, work, extended) : WEFT_OK;
    free(e.entries.out.start);
    free(e.entries.in.start);
    weft_workspace_close(&e.temporary);
    return status;
}

static weft_status scale_peers(const weft_peers *nodes, int size, weft_peers *elements) {
    *elements = (weft_peers){nodes->count, nodes->rank, NULL};
    WEFT_TRY(WEFT_NEW(elements->start, nodes->count + 1));
    for (int peer = 0; peer <= nodes->count; peer++)
        elements->start[peer] = nodes->start[peer] * size;
    return WEFT_OK;
}

static weft_status plan_exchange(weft_amg_ranks *ranks, weft_amg_halo *halo,
                                 weft_transport transport, weft_route *route, uint32_t **picks) {
    WEFT_TRY(scale_peers(&halo->route.out, halo->size, &route->out));
    WEFT_TRY(scale_peers(&halo->route.in, halo->size, &route->in));
    WEFT_TRY(WEFT_NEW(*picks, weft_peers_total(&route->out)));
    for (int64_t i = 0; i < weft_peers_total(&route->out); i++)
        (*picks)[i] =
            (uint32_t)(halo->picks[i / halo->size] * (int64_t)halo->size + i % halo->size);
    WEFT_TRY(
        ranks->ctx->device.ops->allocate(weft_vec_bytes(halo->received), &halo->received.data));
    WEFT_TOGETHER(ranks, weft_exchange_create_routed(ranks->ctx, halo->received.type, &route->out,
                                                     *picks, &route->in, halo->received.data,
                                                     transport, &halo->exchange));
    return WEFT_OK;
}

weft_status weft_amg_plan_exchange(weft_amg_ranks *ranks, weft_amg_halo *halo, int size,
                                   weft_type type, weft_transport transport) {
    weft_route route = {0};
    uint32_t *picks = NULL;
    if (!halo->has_ghosts)
        return WEFT_OK;
    halo->size = size;
    halo->received = weft_one_vec(NULL, (halo->lower + halo->upper) * size, type);
    weft_status status = plan_exchange(ranks, halo, transport, &route, &picks);
    free(route.out.start);
    free(route.in.start);
    free(picks);
    return status;
}

static weft_status run_unpack(void *argument, const weft_stream *stream, void *const *arrays) {
    const unpacking *u = argument;
    (void)arrays;
    return weft_for_each(stream, &unpack, weft_items(u->count), u);
}

void weft_amg_record_exchange(const weft_recorder *r, const weft_amg_halo *halo, void *vector) {
    if (!halo->has_ghosts)
        return;
    int64_t words = halo->size * (int64_t)(weft_type_bytes(halo->received.type) / sizeof(uint32_t));
    unpacking u = {halo->received.data, vector, halo->lower * words, halo->own * words,
                   (halo->lower + halo->upper) * words};
    weft_record_exchange(r, "multigrid", halo->exchange,
                         weft_one_vec(vector, halo->own * halo->size, halo->received.type),
                         halo->received);
    weft_record_node(r, "storing ghosts", run_unpack, &u, sizeof u, (weft_vec){0}, (weft_vec){0});
}

#endif
