/* A level's prolongator and restriction in the storage of the cycle, and back. Nothing is lost on
 * the way, so new values need no other copy of them. */
#define WEFT_LOOP_SET amg_store_transfers
#include "device/parallel.h"

#include "solve/amg/storage.h"
#include "sparse/csr/block_csr.h"

#define COLUMN_MASK ((1U << WEFT_AMG_WEIGHT_COLUMN_BITS) - 1)

typedef struct packing {
    weft_block_csr m;
    weft_amg_rows rows;
    weft_type type;
    double factor;
    uint32_t omitted; /* of each row's entries */
} packing;

WEFT_STEP uint32_t word_of(double weight, uint32_t offset) {
    return (uint32_t)(weight * WEFT_AMG_WEIGHT_UNITS) << WEFT_AMG_WEIGHT_COLUMN_BITS |
           (offset & COLUMN_MASK);
}

WEFT_STEP double weight_of(uint32_t word) {
    return (word >> WEFT_AMG_WEIGHT_COLUMN_BITS) * (1.0 / WEFT_AMG_WEIGHT_UNITS);
}

WEFT_LOOP(count_quads, packing) {
    uint32_t length = a->m.row_start[i + 1] - a->m.row_start[i];
    a->rows.row_start[i] = (length + WEFT_AMG_QUAD - 1 - a->omitted) / WEFT_AMG_QUAD;
}

WEFT_STEP uint32_t first_quad_of(const weft_amg_rows *rows, int64_t row) {
    return rows->row_start ? rows->row_start[row] : (uint32_t)row;
}

WEFT_REDUCTION(find_longest, packing) {
    weft_tally_max(tally, 0, a->m.row_start[i + 1] - a->m.row_start[i]);
}

/* Padding repeats the row's first column, which is in the cache. */
WEFT_LOOP(pack_weights, packing) {
    uint32_t first = a->m.row_start[i], length = a->m.row_start[i + 1] - first;
    uint32_t first_quad = first_quad_of(&a->rows, i),
             quads = first_quad_of(&a->rows, i + 1) - first_quad;
    for (uint32_t quad = team.lane; quad < quads; quad += team.lanes) {
        weft_amg_quad weights, columns;
        for (uint32_t k = 0; k < WEFT_AMG_QUAD; k++) {
            uint32_t nth = quad + k * quads, at = first + (nth < length ? nth : 0);
            columns.words[k] = length ? (uint32_t)(a->m.columns[at] - a->rows.base) : 0;
            weights.words[k] = word_of(nth < length ? a->m.values[at] : 0, columns.words[k]);
        }
        weft_amg_pair pair = {{weights.words[0], weights.words[1]}};
        if (a->rows.pairs)
            a->rows.pairs[i] = pair;
        else
            a->rows.quads[first_quad + quad] = weights;
        if (a->rows.wide_columns)
            a->rows.wide_columns[first_quad + quad] = columns;
    }
}

WEFT_LOOP(count_weights, packing) {
    uint32_t count = 0, end = first_quad_of(&a->rows, i + 1);
    for (uint32_t at = first_quad_of(&a->rows, i) + team.lane; at < end; at += team.lanes) {
        weft_amg_quad weights = weft_amg_quad_at(&a->rows, at);
        for (int k = 0; k < WEFT_AMG_QUAD; k++)
            count += weights.words[k] > COLUMN_MASK;
    }
    count = weft_team_sum(team, count);
    if (team.lane == 0)
        a->m.row_start[i] = count;
}

WEFT_LOOP(unpack_weights, packing) {
    uint32_t first = a->m.row_start[i], length = a->m.row_start[i + 1] - first;
    uint32_t first_quad = first_quad_of(&a->rows, i),
             quads = first_quad_of(&a->rows, i + 1) - first_quad;
    for (uint32_t nth = team.lane; nth < length; nth += team.lanes) {
        uint32_t k = (nth >= quads) + (nth >= 2 * quads) + (nth >= 3 * quads);
        uint32_t at = first_quad + nth - k * quads,
                 word = a->rows.pairs ? a->rows.pairs[at].words[k] : a->rows.quads[at].words[k];
        uint32_t offset =
            a->rows.wide_columns ? a->rows.wide_columns[at].words[k] : word & COLUMN_MASK;
        a->m.columns[first + nth] = (int32_t)(a->rows.base + offset);
        a->m.values[first + nth] = weight_of(word);
    }
}

WEFT_LOOP(narrow_blocks, packing) {
    weft_set_real(a->rows.blocks, a->type, i, a->factor * a->m.values[i]);
}

WEFT_LOOP(widen_blocks, packing) {
    a->m.values[i] = weft_real_at(a->rows.blocks, a->type, i);
}

#ifndef __CUDACC__
#include "solve/amg/steps.h"

static weft_amg_rows rows_of(const weft_block_csr *m) {
    return (weft_amg_rows){
        m->rows,          m->entries, 1, WEFT_AMG_WEIGHT_COLUMN_BITS, .height = m->height,
        .width = m->width};
}

weft_status weft_amg_store_blocks(weft_workspace *held, weft_type type, const weft_block_csr *m,
                                  double factor, weft_amg_rows *rows) {
    int64_t count = m->entries * weft_block_area(m);
    *rows = rows_of(m);
    if (m->row_start) {
        WEFT_TRY(WEFT_TAKE_COPY(held, rows->row_start, m->row_start, m->rows + 1));
        WEFT_TRY(WEFT_TAKE_COPY(held, rows->columns, m->columns, m->entries));
    }
    WEFT_TRY(weft_take(held, &rows->blocks, count, weft_type_bytes(type)));
    return weft_for_each(held->stream, &narrow_blocks, weft_items(count),
                         &(packing){*m, *rows, type, .factor = factor});
}

weft_status weft_amg_reserve_quads(weft_workspace *held, const weft_block_csr *m,
                                   bool omits_diagonal, bool is_wide, weft_amg_rows *rows) {
    int64_t quads;
    WEFT_TRY(WEFT_TAKE(held, rows->row_start, m->rows + 1));
    WEFT_TRY(weft_for_each(held->stream, &count_quads, weft_items(m->rows),
                           &(packing){*m, *rows, .omitted = omits_diagonal}));
    WEFT_TRY(weft_scan(held->stream, rows->row_start, m->rows, &quads));
    WEFT_TRY(WEFT_TAKE(held, rows->quads, quads));
    return is_wide ? WEFT_TAKE(held, rows->wide_columns, quads) : WEFT_OK;
}

static bool is_wide(const weft_amg_halo *columns) {
    return columns->lower + columns->own + columns->upper > COLUMN_MASK;
}

/* Under strong anisotropy a row has only two weights. */
static weft_status store_prolongator(weft_amg_level *level, const weft_block_csr *p) {
    weft_workspace *held = &level->held;
    weft_amg_rows *rows = &level->prolongation;
    weft_tally tally = {.max = {WEFT_AMG_QUAD}};
    *rows = rows_of(p);
    rows->base = -level->prolongation_halo.lower;
    if (p->entries <= 2 * p->rows)
        WEFT_TRY(weft_tally_each(held->stream, &find_longest, weft_items(p->rows),
                                 &(packing){.m = *p}, &tally));
    WEFT_TRY(tally.max[0] <= 2 ? WEFT_TAKE(held, rows->pairs, p->rows)
                               : WEFT_TAKE(held, rows->quads, p->rows));
    if (is_wide(&level->prolongation_halo))
        WEFT_TRY(WEFT_TAKE(held, rows->wide_columns, p->rows));
    return weft_for_each(held->stream, &pack_weights, weft_items(p->rows),
                         &(packing){*p, .rows = *rows});
}

static weft_status store_restriction(weft_amg_level *level, const weft_block_csr *r) {
    weft_amg_rows *rows = &level->restriction;
    *rows = rows_of(r);
    rows->base = -level->restriction_halo.lower;
    WEFT_TRY(
        weft_amg_reserve_quads(&level->held, r, false, is_wide(&level->restriction_halo), rows));
    return weft_for_each(level->held.stream, &pack_weights, weft_teams(r->rows, r->entries, 8),
                         &(packing){*r, .rows = *rows});
}

weft_status weft_amg_store_transfers(weft_amg_setup *s, weft_amg_level *level, weft_block_csr *p,
                                     const weft_block_csr *r) {
    const weft_amg_hierarchy *h = s->hierarchy;
    int64_t total = p->entries;
    WEFT_TOGETHER(&s->ranks, weft_reduce(h->ctx, &total, 1, WEFT_SUM));
    WEFT_TRY(weft_amg_localize(&s->ranks, &level->prolongation_halo, level[1].starts,
                               (weft_amg_numbers){p->columns, WEFT_I32, p->entries}, p->columns));
    if (h->has_blocks) {
        WEFT_TRY(weft_amg_store_blocks(&level->held, h->type, p, 1, &level->prolongation));
        WEFT_TRY(weft_amg_store_blocks(&level->held, h->type, r, 1, &level->restriction));
        level->prolongation.lanes = weft_amg_lanes(level->total_nodes, total, 2);
    } else {
        WEFT_TRY(store_prolongator(level, p));
        WEFT_TRY(store_restriction(level, r));
    }
    level->restriction.lanes =
        weft_amg_lanes(level[1].total_nodes, total, h->has_blocks ? 2 : WEFT_AMG_LANE_ENTRIES);
    return WEFT_OK;
}

static weft_block_csr shape_of(const weft_amg_rows *rows) {
    return (weft_block_csr){rows->count, rows->entries, rows->height, rows->width,
                            .row_start = rows->row_start};
}

static weft_status load_blocks(weft_workspace *work, weft_type type, const weft_amg_rows *rows,
                               weft_block_csr *m) {
    WEFT_TRY(WEFT_TAKE_COPY(work, m->columns, rows->columns, m->entries));
    WEFT_TRY(WEFT_TAKE(work, m->values, m->entries * weft_block_area(m)));
    return weft_for_each(work->stream, &widen_blocks, weft_items(m->entries * weft_block_area(m)),
                         &(packing){*m, *rows, .type = type});
}

static weft_status load_weights(weft_workspace *work, const weft_amg_rows *rows,
                                weft_block_csr *m) {
    WEFT_TRY(WEFT_TAKE(work, m->row_start, m->rows + 1));
    WEFT_TRY(weft_block_csr_reserve(work, m));
    packing packed = {*m, .rows = *rows};
    WEFT_TRY(
        weft_for_each(work->stream, &count_weights, weft_teams(m->rows, m->entries, 8), &packed));
    WEFT_TRY(weft_scan(work->stream, m->row_start, m->rows, NULL));
    return weft_for_each(work->stream, &unpack_weights, weft_teams(m->rows, m->entries, 2),
                         &packed);
}

weft_status weft_amg_load_transfers(weft_workspace *work, const weft_amg_hierarchy *h,
                                    const weft_amg_level *level, weft_block_csr *p,
                                    weft_block_csr *r) {
    *p = shape_of(&level->prolongation);
    *r = shape_of(&level->restriction);
    if (h->has_blocks) {
        WEFT_TRY(load_blocks(work, h->type, &level->prolongation, p));
        WEFT_TRY(load_blocks(work, h->type, &level->restriction, r));
    } else {
        WEFT_TRY(load_weights(work, &level->prolongation, p));
        WEFT_TRY(load_weights(work, &level->restriction, r));
    }
    return weft_amg_globalize(work->stream, &level->prolongation_halo, p->columns, p->entries);
}

#endif
