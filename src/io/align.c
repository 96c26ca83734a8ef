/* weft_csr_align: moving loaded rows between the ranks, so that none holds a part of a block. */
#include "weft/io.h"

#include "comm/setup/route.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/sized.h"
#include "io/assemble.h"

typedef struct alignment {
    int64_t *row_starts; /* of the ranks, as they are given */
    int64_t *cuts;       /* where each rank's new share starts in one of this rank's arrays */
    uint32_t *lengths, *new_starts;
    weft_route rows_route, entries_route;
    weft_entries entries;
} alignment;

static int64_t start_of(const weft_csr *csr, int64_t row) {
    return weft_index_at(csr->row_start, csr->start_type, row);
}

static weft_status read_arguments(const weft_csr *given, int block_size, weft_csr *csr) {
    WEFT_REQUIRE(given);
    WEFT_TRY(weft_sized_read(csr, given, "weft_csr"));
    if (block_size < 1)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "block_size is %d, and must be positive", block_size);
    if (!csr->row_start || csr->base != 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the CSR is not one that weft_csr_load has made");
    return WEFT_OK;
}

static bool is_aligned(const weft_context *ctx, const int64_t *starts, int block_size) {
    for (int rank = 1; rank < ctx->ranks; rank++)
        if (starts[rank] % block_size != 0 && starts[rank] < starts[ctx->ranks])
            return false;
    return true;
}

static weft_status cut_rows(const weft_context *ctx, const weft_csr *csr, int block_size,
                            alignment *a) {
    WEFT_TRY(WEFT_NEW(a->cuts, ctx->ranks + 1));
    WEFT_TRY(WEFT_NEW(a->lengths, csr->rows));
    for (int rank = 0; rank <= ctx->ranks; rank++) {
        int64_t start = weft_ceil_div(a->row_starts[rank], block_size) * block_size;
        a->cuts[rank] = weft_max(0, weft_min(start - a->row_starts[ctx->rank], csr->rows));
    }
    for (int64_t row = 0; row < csr->rows; row++)
        a->lengths[row] = (uint32_t)(start_of(csr, row + 1) - start_of(csr, row));
    return WEFT_OK;
}

static weft_status make_room(const weft_csr *csr, alignment *a) {
    weft_entries *e = &a->entries;
    *e = (weft_entries){.count = weft_peers_total(&a->entries_route.in),
                        .index_type = csr->index_type,
                        .payload_bytes = weft_type_bytes(csr->value_type)};
    WEFT_TRY(weft_check_local_entries(e->count));
    WEFT_TRY(WEFT_NEW_ZEROED(a->new_starts, weft_peers_total(&a->rows_route.in) + 1));
    WEFT_TRY(WEFT_ALLOCATED(e->columns = weft_array(e->count, weft_type_bytes(e->index_type))));
    return WEFT_ALLOCATED(e->payload = weft_array(e->count, e->payload_bytes));
}

/* Collective. */
static weft_status move_rows(const weft_context *ctx, const weft_csr *csr, int block_size,
                             alignment *a, weft_csr *moved) {
    WEFT_TRY(weft_agree(ctx, cut_rows(ctx, csr, block_size, a)));
    WEFT_TRY(weft_route_find(ctx, a->cuts, &a->rows_route));
    for (int rank = 0; rank <= ctx->ranks; rank++)
        a->cuts[rank] = start_of(csr, a->cuts[rank]);
    WEFT_TRY(weft_route_find(ctx, a->cuts, &a->entries_route));
    WEFT_TRY(weft_agree(ctx, make_room(csr, a)));
    WEFT_TRY(weft_route_move(ctx, &a->rows_route, a->lengths, a->new_starts + 1, sizeof(uint32_t)));
    WEFT_TRY(weft_route_move(ctx, &a->entries_route, csr->columns, a->entries.columns,
                             weft_type_bytes(csr->index_type)));
    WEFT_TRY(weft_route_move(ctx, &a->entries_route, csr->values, a->entries.payload,
                             a->entries.payload_bytes));
    int64_t rows = weft_peers_total(&a->rows_route.in);
    for (int64_t row = 0; row < rows; row++)
        a->new_starts[row + 1] += a->new_starts[row];
    return weft_agree(ctx, weft_hand_over(rows, &a->new_starts, &a->entries, moved));
}

/* Collective. On failure the CSR stays as it was. */
static weft_status align(const weft_context *ctx, weft_csr *csr, int block_size, alignment *a) {
    WEFT_TRY(weft_starts_from_counts(ctx, csr->rows, &a->row_starts));
    if (is_aligned(ctx, a->row_starts, block_size))
        return WEFT_OK;
    weft_csr moved = WEFT_CSR_INIT;
    weft_status status = move_rows(ctx, csr, block_size, a, &moved);
    moved.cols = csr->cols;
    moved.value_type = csr->value_type;
    weft_csr_free(status == WEFT_OK ? csr : &moved);
    if (status == WEFT_OK)
        *csr = moved;
    return status;
}

weft_status weft_csr_align(weft_context *ctx, int block_size, weft_csr *csr) {
    weft_csr own = WEFT_CSR_INIT;
    alignment a = {0};
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_CSR_ALIGN, 0));
    WEFT_TRY(weft_agree(ctx, read_arguments(csr, block_size, &own)));
    WEFT_TRY(weft_require_same(ctx, block_size, "block_size"));
    weft_status status = align(ctx, &own, block_size, &a);
    free(a.row_starts);
    free(a.cuts);
    free(a.lengths);
    free(a.new_starts);
    weft_route_free(&a.rows_route);
    weft_route_free(&a.entries_route);
    weft_entries_free(&a.entries);
    return status == WEFT_OK ? weft_sized_write(csr, &own, "weft_csr") : status;
}
