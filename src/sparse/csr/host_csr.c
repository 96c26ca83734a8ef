/* Downloading a rank's rows, and moving rows between the ranks' hosts. */
#include "sparse/csr/host_csr.h"

#include "core/memory.h"
#include "sparse/partition/lookup.h"

void weft_host_csr_free(weft_host_csr *m) {
    free(m->row_start);
    free(m->columns);
    free(m->values);
    *m = (weft_host_csr){0};
}

static weft_status open_rows(int64_t rows, int parts, weft_host_csr *m) {
    *m = (weft_host_csr){rows, .parts = parts};
    return WEFT_NEW_ZEROED(m->row_start, rows + 1);
}

/* row_start[i + 1] holds the length of row i. */
static weft_status make_room(weft_host_csr *m) {
    for (int64_t row = 0; row < m->rows; row++)
        m->row_start[row + 1] += m->row_start[row];
    WEFT_TRY(WEFT_NEW(m->columns, weft_host_entries(m)));
    return WEFT_NEW(m->values, weft_host_entries(m) * m->parts);
}

static weft_status widen(const weft_stream *stream, const weft_device_csr *csr, void *copies[3],
                         weft_host_csr *m) {
    WEFT_TRY(weft_download(stream, &copies[0], csr->row_start, csr->rows + 1, sizeof(uint32_t)));
    WEFT_TRY(weft_download(stream, &copies[1], csr->columns, csr->entries,
                           weft_type_bytes(csr->index_type)));
    WEFT_TRY(
        weft_download(stream, &copies[2], csr->values, csr->entries, weft_type_bytes(csr->type)));
    WEFT_TRY(open_rows(csr->rows, weft_type_parts(csr->type), m));
    const uint32_t *row_start = copies[0];
    for (int64_t row = 0; row < m->rows; row++)
        m->row_start[row + 1] = row_start[row + 1] - row_start[row];
    WEFT_TRY(make_room(m));
    for (int64_t at = 0; at < csr->entries; at++)
        m->columns[at] = weft_index_at(copies[1], csr->index_type, at);
    for (int64_t at = 0; at < csr->entries * m->parts; at++)
        m->values[at] = weft_real_at(copies[2], weft_real_type(csr->type), at);
    return WEFT_OK;
}

weft_status weft_host_csr_download(const weft_stream *stream, const weft_device_csr *csr,
                                   weft_host_csr *m) {
    void *copies[3] = {0};
    weft_status status = widen(stream, csr, copies, m);
    for (int i = 0; i < 3; i++)
        free(copies[i]);
    return status;
}

static int64_t length_of(const weft_host_csr *m, int64_t row) {
    return m->row_start[row + 1] - m->row_start[row];
}

static void copy_row(const weft_host_csr *from, int64_t row, weft_host_csr *to, int64_t place) {
    int64_t source = from->row_start[row], target = to->row_start[place];
    size_t length = (size_t)length_of(from, row);
    memcpy(to->columns + target, from->columns + source, length * sizeof *to->columns);
    memcpy(to->values + target * to->parts, from->values + source * to->parts,
           length * (size_t)to->parts * sizeof *to->values);
}

/* The same peers, with their ranges counted in the entries of these rows. It owns only `start`. */
static weft_status count_in_entries(const weft_peers *rows, const weft_host_csr *m,
                                    weft_peers *entries) {
    *entries = (weft_peers){rows->count, rows->rank, NULL};
    WEFT_TRY(WEFT_NEW(entries->start, rows->count + 1));
    for (int peer = 0; peer <= rows->count; peer++)
        entries->start[peer] = m->row_start[rows->start[peer]];
    return WEFT_OK;
}

static weft_status prepare_move(const weft_route *route, const weft_host_csr *sent,
                                weft_host_csr *received, weft_route *entries) {
    WEFT_TRY(make_room(received));
    WEFT_TRY(count_in_entries(&route->out, sent, &entries->out));
    return count_in_entries(&route->in, received, &entries->in);
}

static weft_status list_lengths(const weft_host_csr *m, int64_t **lengths) {
    WEFT_TRY(WEFT_NEW(*lengths, m->rows));
    for (int64_t row = 0; row < m->rows; row++)
        (*lengths)[row] = length_of(m, row);
    return WEFT_OK;
}

static weft_status move_through(const weft_context *ctx, const weft_route *route,
                                const weft_host_csr *sent, weft_host_csr *received,
                                int64_t **lengths, weft_route *entries) {
    WEFT_TRY(weft_agree(ctx, open_rows(weft_peers_total(&route->in), sent->parts, received)));
    WEFT_TRY(weft_agree(ctx, list_lengths(sent, lengths)));
    WEFT_TRY(weft_route_move(ctx, route, *lengths, received->row_start + 1, sizeof **lengths));
    WEFT_TRY(weft_agree(ctx, prepare_move(route, sent, received, entries)));
    WEFT_TRY(
        weft_route_move(ctx, entries, sent->columns, received->columns, sizeof *sent->columns));
    return weft_route_move(ctx, entries, sent->values, received->values,
                           (size_t)sent->parts * sizeof *sent->values);
}

/* Collective. The route counts rows. */
static weft_status move_rows(const weft_context *ctx, const weft_route *route,
                             const weft_host_csr *sent, weft_host_csr *received) {
    int64_t *lengths = NULL;
    weft_route entries = {0};
    weft_status status = move_through(ctx, route, sent, received, &lengths, &entries);
    free(lengths);
    free(entries.out.start);
    free(entries.in.start);
    return status;
}

static weft_status pick_asked(const weft_lookup *lookup, const weft_host_csr *mine,
                              weft_host_csr *asked) {
    WEFT_TRY(open_rows(weft_peers_total(&lookup->route.out), mine->parts, asked));
    for (int64_t i = 0; i < asked->rows; i++)
        asked->row_start[i + 1] = length_of(mine, lookup->asked[i] - lookup->first);
    WEFT_TRY(make_room(asked));
    for (int64_t i = 0; i < asked->rows; i++)
        copy_row(mine, lookup->asked[i] - lookup->first, asked, i);
    return WEFT_OK;
}

static weft_status arrange(const uint32_t *places, int64_t count, const weft_host_csr *mine,
                           const weft_host_csr *ghosts, weft_host_csr *fetched) {
    WEFT_TRY(open_rows(count, mine->parts, fetched));
    for (int64_t i = 0; i < count; i++)
        fetched->row_start[i + 1] = places[i] < mine->rows
                                        ? length_of(mine, places[i])
                                        : length_of(ghosts, places[i] - mine->rows);
    WEFT_TRY(make_room(fetched));
    for (int64_t i = 0; i < count; i++) {
        if (places[i] < mine->rows)
            copy_row(mine, places[i], fetched, i);
        else
            copy_row(ghosts, places[i] - mine->rows, fetched, i);
    }
    return WEFT_OK;
}

weft_status weft_host_csr_fetch(const weft_context *ctx, const int64_t *starts,
                                const weft_host_csr *mine, const int64_t *numbers, int64_t count,
                                weft_host_csr *fetched) {
    weft_lookup lookup;
    weft_host_csr asked = {0}, ghosts = {0};
    weft_status status =
        weft_lookup_create(ctx, starts, (weft_indices){numbers, count, WEFT_I64, 0}, &lookup);
    if (status == WEFT_OK)
        status = weft_agree(ctx, pick_asked(&lookup, mine, &asked));
    if (status == WEFT_OK)
        status = move_rows(ctx, &lookup.route, &asked, &ghosts);
    if (status == WEFT_OK)
        status = weft_agree(ctx, arrange(lookup.places, count, mine, &ghosts, fetched));
    weft_lookup_free(&lookup);
    weft_host_csr_free(&asked);
    weft_host_csr_free(&ghosts);
    return status;
}

weft_status weft_host_csr_gather(const weft_context *ctx, const weft_device_csr *csr,
                                 weft_host_csr *whole) {
    enum {
        COPIES = 2 /* its users need as much again */
    };
    int64_t entries = csr->entries;
    WEFT_TRY(weft_reduce(ctx, &entries, 1, WEFT_SUM));
    double bytes = COPIES * 8.0 * (1 + weft_type_parts(csr->type)) * (double)entries;
    WEFT_TRY(weft_require_memory(ctx, ctx->rank == 0 ? bytes : 0, "the whole matrix on rank 0"));
    if (ctx->ranks == 1)
        return weft_host_csr_download(&ctx->stream, csr, whole);
    weft_host_csr mine = {0};
    weft_route route = {0};
    weft_status status = weft_agree(ctx, weft_host_csr_download(&ctx->stream, csr, &mine));
    if (status == WEFT_OK)
        status = weft_route_to_root(ctx, csr->rows, &route);
    if (status == WEFT_OK)
        status = move_rows(ctx, &route, &mine, whole);
    weft_route_free(&route);
    weft_host_csr_free(&mine);
    return status;
}
