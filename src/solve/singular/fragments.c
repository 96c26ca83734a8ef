/* Joining fragments across ranks. Rank 0 gets each pair of fragments that meet, which are few for
 * any sensible partition, and runs a union-find on them. */
#include "solve/singular/fragments.h"

#include "core/memory.h"
#include "core/sort.h"
#include "sparse/partition/lookup.h"

typedef struct joining {
    const weft_context *ctx;
    weft_fragments host;
    int64_t *starts;
    weft_lookup lookup;
    weft_route route;
    /* A fragment's name is twice its root in the whole matrix, plus 1 if it is anchored. */
    weft_pair *pairs, *all_pairs;
    int64_t pair_count;
    int64_t *names, *states, name_count, shared;
    int64_t *parents;
} joining;

static weft_status download(joining *j, const weft_fragments *f) {
    const weft_stream *stream = &j->ctx->stream;
    WEFT_TRY(WEFT_DOWNLOAD(stream, j->host.roots, f->roots, f->rows));
    WEFT_TRY(WEFT_DOWNLOAD(stream, j->host.states, f->states, f->rows));
    WEFT_TRY(WEFT_DOWNLOAD(stream, j->host.cut_roots, f->cut_roots, f->cuts));
    WEFT_TRY(WEFT_DOWNLOAD(stream, j->host.cut_columns, f->cut_columns, f->cuts));
    return WEFT_NEW(j->pairs, 2 * f->cuts);
}

/* Collective. */
static weft_status list_pairs(joining *j) {
    const weft_fragments *f = &j->host;
    WEFT_TRY(weft_starts_from_counts(j->ctx, f->rows, &j->starts));
    WEFT_TRY(weft_lookup_create(j->ctx, j->starts,
                                (weft_indices){f->cut_columns, f->cuts, WEFT_I64, 0}, &j->lookup));
    for (int64_t row = 0; row < f->rows; row++)
        j->lookup.values[row] =
            2 * (j->lookup.first + f->roots[row]) + (f->states[f->roots[row]] == WEFT_ANCHORED);
    WEFT_TRY(weft_lookup_refresh(j->ctx, &j->lookup));
    for (int64_t i = 0; i < f->cuts; i++)
        j->pairs[i] = (weft_pair){(uint64_t)j->lookup.values[f->cut_roots[i]],
                                  (uint64_t)weft_lookup_at(&j->lookup, i)};
    weft_sort_pairs(j->pairs, j->pairs + f->cuts, f->cuts);
    for (const weft_pair *p = j->pairs; p < j->pairs + f->cuts; p++)
        if (j->pair_count == 0 || memcmp(p, &j->pairs[j->pair_count - 1], sizeof *p) != 0)
            j->pairs[j->pair_count++] = *p;
    return WEFT_OK;
}

static int64_t find_root(int64_t *parents, int64_t i) {
    for (; parents[i] != i; i = parents[i])
        parents[i] = parents[parents[i]];
    return i;
}

static int64_t root_of_name(const joining *j, uint64_t name) {
    return find_root(j->parents, weft_range_of(j->names, j->name_count, (int64_t)name));
}

static weft_status unite_pairs(joining *j, int64_t count) {
    j->name_count = 2 * count;
    WEFT_TRY(WEFT_NEW(j->names, j->name_count));
    memcpy(j->names, j->all_pairs, (size_t)count * sizeof *j->all_pairs);
    WEFT_TRY(weft_sort_distinct(j->names, &j->name_count));
    if (j->name_count > INT32_MAX / (int64_t)sizeof *j->names)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "the ranks cut the matrix into too many fragments");
    WEFT_TRY(WEFT_NEW(j->parents, j->name_count));
    WEFT_TRY(WEFT_NEW_ZEROED(j->states, j->name_count));
    for (int64_t i = 0; i < j->name_count; i++)
        j->parents[i] = i;
    for (const weft_pair *p = j->all_pairs; p < j->all_pairs + count; p++) {
        int64_t one = root_of_name(j, p->key), other = root_of_name(j, p->value);
        j->parents[weft_max(one, other)] = weft_min(one, other);
    }
    for (int64_t i = 0; i < j->name_count; i++)
        if (j->names[i] % 2)
            j->states[find_root(j->parents, i)] = WEFT_ANCHORED;
    for (int64_t i = 0; i < j->name_count; i++) {
        int64_t root = find_root(j->parents, i);
        j->states[i] = root < i || j->states[i] == WEFT_ANCHORED ? j->states[root] : j->shared++;
    }
    return WEFT_OK;
}

static weft_status make_room_for_table(joining *j) {
    WEFT_TRY(weft_resize((void **)&j->names, j->name_count, sizeof *j->names));
    return weft_resize((void **)&j->states, j->name_count, sizeof *j->states);
}

/* Collective. */
static weft_status share_states(joining *j) {
    const weft_context *ctx = j->ctx;
    WEFT_TRY(weft_route_to_root(ctx, j->pair_count, &j->route));
    int64_t count = weft_peers_total(&j->route.in);
    WEFT_TRY(weft_agree(ctx, WEFT_NEW(j->all_pairs, count)));
    WEFT_TRY(weft_route_move(ctx, &j->route, j->pairs, j->all_pairs, sizeof *j->pairs));
    WEFT_TRY(weft_agree(ctx, unite_pairs(j, count)));
    WEFT_TRY(weft_reduce(ctx, &j->name_count, 1, WEFT_MAX));
    WEFT_TRY(weft_reduce(ctx, &j->shared, 1, WEFT_MAX));
    WEFT_TRY(weft_agree(ctx, make_room_for_table(j)));
    WEFT_TRY(weft_broadcast(ctx, j->names, (int)(j->name_count * (int64_t)sizeof *j->names), 0));
    return weft_broadcast(ctx, j->states, (int)(j->name_count * (int64_t)sizeof *j->states), 0);
}

/* Collective. */
static weft_status join(joining *j, const weft_fragments *f) {
    WEFT_TRY(weft_agree(j->ctx, download(j, f)));
    WEFT_TRY(list_pairs(j));
    WEFT_TRY(share_states(j));
    for (int64_t i = 0; i < j->name_count; i++) {
        int64_t root = j->names[i] / 2 - j->lookup.first;
        if (root >= 0 && root < f->rows)
            j->host.states[root] = (uint32_t)j->states[i];
    }
    return weft_agree(j->ctx, weft_device_copy(&j->ctx->stream, f->states, j->host.states,
                                               (size_t)f->rows * sizeof *f->states));
}

weft_status weft_join_fragments(const weft_context *ctx, const weft_fragments *f, int64_t *shared) {
    joining j = {ctx, .host = {f->rows, .cuts = f->cuts}};
    weft_status status = join(&j, f);
    *shared = j.shared;
    void *arrays[] = {j.host.roots, j.host.states, j.host.cut_roots, j.host.cut_columns, j.starts,
                      j.pairs,      j.all_pairs,   j.names,          j.states,           j.parents};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    weft_lookup_free(&j.lookup);
    weft_route_free(&j.route);
    return status;
}
