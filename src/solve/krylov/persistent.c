/* Dealing a small matrix out to the blocks of a persistent kernel. */
#include "solve/krylov/persistent.h"

#include "core/memory.h"

enum {
    ENTRIES_PER_LANE = 8, /* whose reads are in flight together */
    MAX_ENTRIES_PER_LANE = 64,
    MIN_THREADS = 256 /* of a block; more blocks only lengthen a reduction */
};

static void deal_rows(const weft_device *device, const weft_device_csr *csr, weft_persistent *p) {
    int64_t blocks = weft_min(device->multiprocessors, WEFT_PERSISTENT_BLOCKS);
    int64_t least = weft_ceil_div(csr->rows, blocks);
    p->lanes = 1;
    while (p->lanes < WEFT_MAX_TEAM_LANES && 2 * least * p->lanes <= WEFT_PERSISTENT_THREADS &&
           csr->entries > csr->rows * p->lanes * ENTRIES_PER_LANE)
        p->lanes *= 2;
    p->rows = (int)csr->rows;
    p->block_rows = (int)weft_max(least, MIN_THREADS / p->lanes);
    p->blocks = (int)weft_ceil_div(csr->rows, p->block_rows);
}

/* One long row would keep all blocks waiting. */
static bool fits(const weft_device *device, weft_type type, const uint32_t *row_start,
                 weft_persistent *p) {
    int64_t most = 0, longest = 0;
    for (int64_t first = 0; first < p->rows; first += p->block_rows)
        most =
            weft_max(most, row_start[weft_min(first + p->block_rows, p->rows)] - row_start[first]);
    for (int64_t row = 0; row < p->rows; row++)
        longest = weft_max(longest, row_start[row + 1] - row_start[row]);
    p->block_entries = (int)most;
    return longest <= (int64_t)p->lanes * MAX_ENTRIES_PER_LANE &&
           most * (int64_t)(weft_type_bytes(type) + sizeof *p->columns) +
                   WEFT_PERSISTENT_STATIC_BYTES <=
               device->shared_or_l2_bytes;
}

static weft_status hold(const weft_device_csr *csr, weft_arena *arena, weft_persistent *p) {
    size_t entries = (size_t)csr->entries;
    p->row_start = (uint32_t *)csr->row_start;
    WEFT_TRY(weft_arena_hold(arena, &p->columns, csr->columns, entries * sizeof *p->columns));
    WEFT_TRY(weft_arena_hold(arena, &p->values, csr->values, entries * weft_type_bytes(csr->type)));
    return p->mailbox ? WEFT_OK : weft_arena_zeros(arena, &p->mailbox, WEFT_MAILBOX_WORDS + 1);
}

weft_status weft_persistent_plan(const weft_device_csr *csr, weft_arena *arena,
                                 weft_persistent *p) {
    const weft_device *device = arena->stream->device;
    int64_t most_rows =
        weft_min(device->multiprocessors, WEFT_PERSISTENT_BLOCKS) * WEFT_PERSISTENT_THREADS;
    uint32_t *row_start = NULL;
    if (csr->rows == 0 || csr->rows > most_rows || weft_is_complex(csr->type))
        return WEFT_OK;
    deal_rows(device, csr, p);
    weft_status status = WEFT_DOWNLOAD(arena->stream, row_start, csr->row_start, csr->rows + 1);
    if (status != WEFT_OK || !fits(device, csr->type, row_start, p))
        p->blocks = 0;
    free(row_start);
    return p->blocks > 0 ? hold(csr, arena, p) : status;
}
