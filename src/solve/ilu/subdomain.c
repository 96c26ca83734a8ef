/* Gathering the equations of a rank's unknowns, and of their neighbours on other ranks. */
#include "solve/ilu/subdomain.h"

#include "core/memory.h"
#include "core/sort.h"
#include "solve/ilu/matching.h"

enum {
    DENSE_ROW = 1000 /* A longer row would bring most of the matrix into the overlap. */
};

typedef struct builder {
    const weft_context *ctx;
    int64_t *starts, first, own;
    weft_host_csr mine;
    int64_t *own_equations;
    int64_t *ghosts, ghost_count, lower; /* the overlap's unknowns; `lower` precede the own ones */
    int64_t *equations;
    weft_lookup of_ghosts;
} builder;

static bool is_own(const builder *b, int64_t column) {
    return column >= b->first && column < b->first + b->own;
}

static weft_status list_ghosts(builder *b, const weft_host_csr *rows) {
    WEFT_TRY(WEFT_NEW(b->ghosts, weft_host_entries(rows)));
    for (const int64_t *start = rows->row_start; start < rows->row_start + rows->rows; start++)
        for (int64_t at = start[0]; at < start[1] && start[1] - start[0] <= DENSE_ROW; at++)
            if (!is_own(b, rows->columns[at]))
                b->ghosts[b->ghost_count++] = rows->columns[at];
    WEFT_TRY(weft_sort_distinct(b->ghosts, &b->ghost_count));
    while (b->lower < b->ghost_count && b->ghosts[b->lower] < b->first)
        b->lower++;
    return WEFT_OK;
}

/* Collective. */
static weft_status find_overlap(builder *b) {
    weft_host_csr rows = {0};
    weft_status status =
        weft_host_csr_fetch(b->ctx, b->starts, &b->mine, b->own_equations, b->own, &rows);
    if (status == WEFT_OK)
        status = weft_agree(b->ctx, list_ghosts(b, &rows));
    weft_host_csr_free(&rows);
    WEFT_TRY(status);
    WEFT_TRY(weft_lookup_create(
        b->ctx, b->starts, (weft_indices){b->ghosts, b->ghost_count, WEFT_I64, 0}, &b->of_ghosts));
    memcpy(b->of_ghosts.values, b->own_equations, (size_t)b->own * sizeof *b->own_equations);
    return weft_lookup_refresh(b->ctx, &b->of_ghosts);
}

static weft_status list_equations(builder *b) {
    WEFT_TRY(WEFT_NEW(b->equations, b->own + b->ghost_count));
    memcpy(b->equations + b->lower, b->own_equations, (size_t)b->own * sizeof *b->equations);
    for (int64_t i = 0; i < b->ghost_count; i++)
        b->equations[i < b->lower ? i : b->own + i] = weft_lookup_at(&b->of_ghosts, i);
    return WEFT_OK;
}

/* -1 outside the subdomain. */
static int64_t number_of(const builder *b, int64_t column) {
    if (is_own(b, column))
        return b->lower + column - b->first;
    int64_t i = weft_range_of(b->ghosts, b->ghost_count, column);
    return b->ghost_count == 0 || b->ghosts[i] != column ? -1 : i < b->lower ? i : b->own + i;
}

static void keep_inner_entries(const builder *b, weft_host_csr *a) {
    int64_t kept = 0;
    for (int64_t row = 0, at = 0; row < a->rows; row++) {
        for (; at < a->row_start[row + 1]; at++) {
            int64_t column = number_of(b, a->columns[at]);
            if (column < 0)
                continue;
            for (int part = 0; part < a->parts; part++)
                a->values[kept * a->parts + part] = a->values[at * a->parts + part];
            a->columns[kept++] = column;
        }
        a->row_start[row + 1] = kept;
    }
}

/* Collective. */
static weft_status make(builder *b, const weft_device_csr *csr, weft_ilu_domain_options options,
                        weft_ilu_domain *d) {
    const weft_context *ctx = b->ctx;
    WEFT_TRY(weft_starts_from_counts(ctx, b->own, &b->starts));
    WEFT_TRY(weft_agree(ctx, WEFT_NEW(b->own_equations, b->own)));
    for (int64_t i = 0; i < b->own; i++)
        b->own_equations[i] = b->first + i;
    if (options.matches)
        WEFT_TRY(weft_match_equations(ctx, csr, b->own_equations));
    WEFT_TRY(weft_agree(ctx, weft_host_csr_download(&ctx->stream, csr, &b->mine)));
    if (options.overlaps && ctx->ranks > 1)
        WEFT_TRY(find_overlap(b));
    WEFT_TRY(weft_agree(ctx, list_equations(b)));
    int64_t count = b->own + b->ghost_count;
    WEFT_TRY(weft_host_csr_fetch(ctx, b->starts, &b->mine, b->equations, count, &d->a));
    keep_inner_entries(b, &d->a);
    d->first_own = b->lower;
    return weft_lookup_create(ctx, b->starts, (weft_indices){b->equations, count, WEFT_I64, 0},
                              &d->sources);
}

weft_status weft_ilu_domain_make(const weft_context *ctx, const weft_device_csr *csr,
                                 weft_ilu_domain_options options, weft_ilu_domain *d) {
    builder b = {ctx, .first = csr->first_row, .own = csr->rows};
    weft_status status = make(&b, csr, options, d);
    void *arrays[] = {b.starts, b.own_equations, b.ghosts, b.equations};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    weft_host_csr_free(&b.mine);
    weft_lookup_free(&b.of_ghosts);
    return status;
}

void weft_ilu_domain_free(weft_ilu_domain *d) {
    weft_host_csr_free(&d->a);
    weft_lookup_free(&d->sources);
}
