/* Connected components by a concurrent union-find on the device (Jaiganesh and Burtscher, 2018).
 * The least row of a rank's fragment is its root, whatever the order of the unions. */
#define WEFT_LOOP_SET singular_components
#include "device/parallel.h"

#include "solve/row_statistics.h"
#include "solve/singular/fragments.h"

typedef struct forest {
    weft_device_csr csr;
    weft_fragments f;
    uint32_t *cut_count;
    uint32_t *numbers; /* of the roots whose component lies on this rank alone */
    uint32_t shared;
} forest;

WEFT_LOOP(plant, forest) {
    a->f.roots[i] = (uint32_t)i;
    a->f.states[i] = WEFT_FLOATS_ALONE;
}

/* Halves the path on its way. A parent is never above its child. */
WEFT_STEP uint32_t find_root(uint32_t *parents, uint32_t row) {
    for (uint32_t parent = weft_atomic_load(parents + row); parent != row;
         parent = weft_atomic_load(parents + row)) {
        uint32_t above = weft_atomic_load(parents + parent);
        if (above != parent)
            weft_atomic_min(parents + row, above);
        row = above;
    }
    return row;
}

WEFT_STEP void unite(uint32_t *parents, uint32_t one, uint32_t other) {
    for (;;) {
        one = find_root(parents, one);
        other = find_root(parents, other);
        uint32_t low = one < other ? one : other, high = one < other ? other : one;
        if (low == high || weft_atomic_replace(parents + high, high, low) == high)
            return;
    }
}

WEFT_STEP double part_at(const weft_device_csr *csr, int64_t at, int part) {
    int parts = weft_type_parts(csr->type);
    return part < parts ? weft_real_at(csr->values, weft_real_type(csr->type), at * parts + part)
                        : 0;
}

/* The column of an entry among this rank's rows, which for a zero is its own row. */
WEFT_STEP int64_t neighbour_of(const weft_device_csr *csr, int64_t row, int64_t at) {
    return part_at(csr, at, 0) == 0 && part_at(csr, at, 1) == 0
               ? row
               : weft_index_at(csr->columns, csr->index_type, at) - csr->first_row;
}

/* Its sum counts the edges to other ranks. */
WEFT_REDUCTION(hook, forest) {
    for (uint32_t at = a->csr.row_start[i]; at < a->csr.row_start[i + 1]; at++) {
        int64_t other = neighbour_of(&a->csr, i, at);
        if (other < 0 || other >= a->csr.rows)
            tally->sum[0]++;
        else if (other != i)
            unite(a->f.roots, (uint32_t)i, (uint32_t)other);
    }
}

WEFT_LOOP(settle, forest) {
    uint32_t root = find_root(a->f.roots, (uint32_t)i);
    double re = 0, im = 0, size = 0;
    weft_atomic_min(a->f.roots + i, root);
    for (uint32_t at = a->csr.row_start[i]; at < a->csr.row_start[i + 1]; at++) {
        int64_t other = neighbour_of(&a->csr, i, at);
        re += part_at(&a->csr, at, 0);
        im += part_at(&a->csr, at, 1);
        size += fabs(part_at(&a->csr, at, 0)) + fabs(part_at(&a->csr, at, 1));
        if (other >= 0 && other < a->csr.rows)
            continue;
        uint32_t cut = weft_atomic_add(a->cut_count, 1);
        a->f.cut_roots[cut] = root;
        a->f.cut_columns[cut] = a->csr.first_row + other;
    }
    if (!weft_is_zero_sum(fabs(re) + fabs(im), size, weft_real_type(a->csr.type) == WEFT_F32) &&
        weft_atomic_load(a->f.states + root) != WEFT_ANCHORED)
        weft_atomic_max(a->f.states + root, WEFT_ANCHORED);
}

WEFT_LOOP(flag_lone_roots, forest) {
    a->numbers[i] = a->f.roots[i] == i && a->f.states[i] == WEFT_FLOATS_ALONE;
}

WEFT_LOOP(label, forest) {
    uint32_t root = a->f.roots[i], state = a->f.states[root];
    a->f.roots[i] = state == WEFT_FLOATS_ALONE ? a->shared + a->numbers[root] : state;
}

#ifndef __CUDACC__
#include "solve/singular/components.h"

_Static_assert(WEFT_ANCHORED == WEFT_NO_COMPONENT, "a state that is no number becomes the label");

static weft_status find_fragments(weft_workspace *held, weft_workspace *work, forest *t) {
    weft_range rows = weft_items(t->f.rows);
    weft_tally tally;
    WEFT_TRY(WEFT_TAKE(held, t->f.roots, t->f.rows));
    WEFT_TRY(WEFT_TAKE(work, t->f.states, t->f.rows));
    WEFT_TRY(weft_for_each(work->stream, &plant, rows, t));
    WEFT_TRY(weft_tally_each(work->stream, &hook, rows, t, &tally));
    t->f.cuts = tally.sum[0];
    WEFT_TRY(WEFT_TAKE(work, t->f.cut_roots, t->f.cuts));
    WEFT_TRY(WEFT_TAKE(work, t->f.cut_columns, t->f.cuts));
    WEFT_TRY(WEFT_TAKE_ZEROED(work, t->cut_count, 1));
    return weft_for_each(work->stream, &settle, rows, t);
}

static weft_status label_rows(weft_workspace *work, forest *t, int64_t *alone) {
    WEFT_TRY(WEFT_TAKE(work, t->numbers, t->f.rows + 1));
    WEFT_TRY(weft_for_each(work->stream, &flag_lone_roots, weft_items(t->f.rows), t));
    WEFT_TRY(weft_scan(work->stream, t->numbers, t->f.rows, alone));
    return weft_for_each(work->stream, &label, weft_items(t->f.rows), t);
}

static weft_status find(weft_context *ctx, weft_workspace *held, weft_workspace *work, forest *t,
                        weft_components *found) {
    int64_t shared = 0, alone = 0;
    WEFT_TRY(weft_agree(ctx, find_fragments(held, work, t)));
    if (ctx->ranks > 1)
        WEFT_TRY(weft_join_fragments(ctx, &t->f, &shared));
    t->shared = (uint32_t)shared;
    WEFT_TRY(weft_agree(ctx, label_rows(work, t, &alone)));
    *found = (weft_components){t->f.roots, shared + alone, shared, alone};
    WEFT_TRY(weft_reduce(ctx, &found->total, 1, WEFT_SUM));
    found->total += shared;
    return WEFT_OK;
}

weft_status weft_find_floating_components(weft_context *ctx, const weft_device_csr *csr,
                                          weft_workspace *held, weft_components *found) {
    weft_workspace work = {.stream = &ctx->stream};
    weft_status status = find(ctx, held, &work, &(forest){*csr, .f.rows = csr->rows}, found);
    weft_workspace_close(&work);
    return status;
}

#endif
