/* The row partition of COO entries, and their delivery to the ranks that own their rows. */
#include "sparse/assemble/entries.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"
#include "core/sort.h"
#include "device/cpu/threads.h"
#include "sparse/csr/pattern.h"

enum {
    SAMPLED_ENTRIES = 1 << 17 /* places each boundary to within about 0.3% of the work */
};

weft_status weft_entries_reserve(weft_entries *entries, int64_t capacity) {
    WEFT_TRY(weft_resize(&entries->rows, capacity, weft_type_bytes(entries->index_type)));
    WEFT_TRY(weft_resize(&entries->columns, capacity, weft_type_bytes(entries->index_type)));
    if (entries->payload_bytes == 0)
        return WEFT_OK;
    return weft_resize(&entries->payload, capacity, entries->payload_bytes);
}

void weft_entries_free(weft_entries *entries) {
    free(entries->rows);
    free(entries->columns);
    free(entries->payload);
    entries->rows = entries->columns = entries->payload = NULL;
}

static weft_status check_count(int64_t count, int64_t most, const char *what) {
    if (count <= most)
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_LIMIT,
                     "one rank would hold %" PRId64 " %s, and the limit is %" PRId64
                     ": use more ranks",
                     count, what, most);
}

weft_status weft_check_local_entries(int64_t count) {
    return check_count(count, WEFT_MAX_LOCAL_ENTRIES, "entries");
}

weft_status weft_check_local_indices(int64_t count, const char *what) {
    return check_count(count, WEFT_MAX_LOCAL_INDICES, what);
}

typedef struct split_search {
    int64_t sample_count;
    int64_t *sampled_rows; /* ascending */
    double entries_per_sample;
    int64_t *highest; /* each boundary lies between the start so far and this */
    double *work;
} split_search;

static weft_status sample_rows(const weft_entries *entries, split_search *search) {
    int64_t count = weft_min(entries->count, SAMPLED_ENTRIES);
    weft_pair *pairs;
    WEFT_TRY(WEFT_NEW(search->sampled_rows, count));
    WEFT_TRY(WEFT_NEW(pairs, 2 * count));
    for (int64_t i = 0; i < count; i++) {
        int64_t first = weft_share_start(entries->count, count, i);
        int64_t span = weft_share_start(entries->count, count, i + 1) - first;
        int64_t at = first + (int64_t)(weft_hash((uint64_t)i) % (uint64_t)span);
        pairs[i] = (weft_pair){(uint64_t)weft_index_at(entries->rows, entries->index_type, at), 0};
    }
    weft_sort_pairs(pairs, pairs + count, count);
    for (int64_t i = 0; i < count; i++)
        search->sampled_rows[i] = (int64_t)pairs[i].key;
    free(pairs);
    search->sample_count = count;
    search->entries_per_sample = (double)entries->count / (double)weft_max(1, count);
    return WEFT_OK;
}

static weft_status prepare_search(int ranks, const weft_entries *entries, split_search *search,
                                  int64_t **starts) {
    WEFT_TRY(WEFT_NEW_ZEROED(*starts, ranks + 1));
    WEFT_TRY(WEFT_NEW(search->highest, ranks + 1));
    WEFT_TRY(WEFT_NEW(search->work, ranks + 1));
    return ranks > 1 ? sample_rows(entries, search) : WEFT_OK;
}

/* Whole numbers, so that their sum is exact and all ranks take the same turn in the search. */
static double entries_before(const split_search *search, int64_t row) {
    if (search->sample_count == 0 || search->sampled_rows[0] >= row)
        return 0;
    int64_t samples = weft_range_of(search->sampled_rows, search->sample_count, row - 1) + 1;
    return (double)(int64_t)((double)samples * search->entries_per_sample);
}

/* Bisects for all boundaries at once. The last stays at `rows`, and gives the total. */
static weft_status search_boundaries(const weft_context *ctx, split_search *search, int64_t rows,
                                     int64_t *starts) {
    int ranks = ctx->ranks;
    for (int rank = 0; rank <= ranks; rank++)
        search->highest[rank] = rank == 0 ? 0 : rows;
    starts[ranks] = rows;
    for (int64_t span = ranks > 1 ? rows : 0; span > 0; span /= 2) {
        for (int rank = 0; rank <= ranks; rank++)
            search->work[rank] =
                entries_before(search, starts[rank] + (search->highest[rank] - starts[rank]) / 2);
        WEFT_TRY(weft_reduce_reals(ctx, search->work, ranks + 1, WEFT_SUM));
        double share = (search->work[ranks] + (double)rows) / ranks;
        for (int rank = 1; rank < ranks; rank++) {
            int64_t middle = starts[rank] + (search->highest[rank] - starts[rank]) / 2;
            if (search->work[rank] + (double)middle >= share * rank)
                search->highest[rank] = middle;
            else
                starts[rank] = weft_min(middle + 1, search->highest[rank]);
        }
    }
    return WEFT_OK;
}

weft_status weft_split_for_equal_work(const weft_context *ctx, const weft_entries *entries,
                                      int64_t rows, int64_t **row_starts) {
    split_search search = {0};
    weft_status status = weft_agree(ctx, prepare_search(ctx->ranks, entries, &search, row_starts));
    if (status == WEFT_OK)
        status = search_boundaries(ctx, &search, rows, *row_starts);
    free(search.sampled_rows);
    free(search.highest);
    free(search.work);
    return status;
}

/* starts[r] becomes where rank r's entries begin among the picks. It has room for ranks + 2. */
static weft_status group_by_owner(int ranks, const int64_t *row_starts, const weft_entries *entries,
                                  int64_t **starts, uint32_t **picks) {
    WEFT_TRY(weft_check_local_entries(entries->count));
    WEFT_TRY(WEFT_NEW_ZEROED(*starts, ranks + 2));
    WEFT_TRY(WEFT_NEW(*picks, entries->count));
    int64_t *next = *starts + 1;
    for (int64_t i = 0; i < entries->count; i++)
        next[1 + weft_range_of(row_starts, ranks,
                               weft_index_at(entries->rows, entries->index_type, i))]++;
    for (int rank = 0; rank < ranks; rank++)
        next[rank + 1] += next[rank];
    for (int64_t i = 0; i < entries->count; i++) {
        int64_t owner =
            weft_range_of(row_starts, ranks, weft_index_at(entries->rows, entries->index_type, i));
        (*picks)[next[owner]++] = (uint32_t)i;
    }
    return WEFT_OK;
}

/* One array at a time, each freed before its successor is made, to keep the peak low. */
static weft_status deliver_array(const weft_context *ctx, const weft_route *route,
                                 const uint32_t *picks, void **array, size_t element_bytes) {
    int64_t sent = weft_peers_total(&route->out);
    void *packed = weft_array(sent, element_bytes);
    if (packed) {
#pragma omp parallel for num_threads(weft_threads_for(&ctx->device, sent))
        for (int64_t i = 0; i < sent; i++)
            weft_set_bits(packed, element_bytes, i, weft_bits_at(*array, element_bytes, picks[i]));
    }
    free(*array);
    *array = packed ? weft_array(weft_peers_total(&route->in), element_bytes) : NULL;
    weft_status status = weft_agree(ctx, WEFT_ALLOCATED(*array));
    if (status == WEFT_OK)
        status = weft_route_move(ctx, route, packed, *array, element_bytes);
    free(packed);
    return status;
}

weft_status weft_entries_deliver(const weft_context *ctx, const int64_t *row_starts,
                                 weft_entries *entries, weft_route *route, uint32_t **picks) {
    int64_t *starts = NULL;
    weft_status status =
        weft_agree(ctx, group_by_owner(ctx->ranks, row_starts, entries, &starts, picks));
    if (status == WEFT_OK)
        status = weft_route_find(ctx, starts, route);
    free(starts);
    WEFT_TRY(status);
    entries->count = weft_peers_total(&route->in);
    WEFT_TRY(weft_agree(ctx, weft_check_local_entries(entries->count)));
    WEFT_TRY(
        deliver_array(ctx, route, *picks, &entries->rows, weft_type_bytes(entries->index_type)));
    WEFT_TRY(
        deliver_array(ctx, route, *picks, &entries->columns, weft_type_bytes(entries->index_type)));
    if (entries->payload_bytes == 0)
        return WEFT_OK;
    return deliver_array(ctx, route, *picks, &entries->payload, entries->payload_bytes);
}
