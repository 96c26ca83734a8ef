/* A level's prolongator and restriction in the storage of the cycle, and back. Nothing is lost on the
 * way, so new values need no other copy of them. */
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
} packing;

WEFT_STEP uint32_t word_of(double weight, int32_t offset) {
    return (uint32_t)(weight * WEFT_AMG_WEIGHT_UNITS) << WEFT_AMG_WEIGHT_COLUMN_BITS |
           ((uint32_t)offset & COLUMN_MASK);
}

WEFT_STEP double weight_of(uint32_t word) {
    return (word >> WEFT_AMG_WEIGHT_COLUMN_BITS) * (1.0 / WEFT_AMG_WEIGHT_UNITS);
}

/* Padding has no weight, and repeats the first column. */
WEFT_LOOP(pack_prolongator, packing) {
    uint32_t first = a->m.row_start[i / WEFT_AMG_P_ENTRIES];
    uint32_t end = a->m.row_start[i / WEFT_AMG_P_ENTRIES + 1], at = first + i % WEFT_AMG_P_ENTRIES;
    a->rows.words[i] = first == end ? 0
                                    : word_of(at < end ? a->m.values[at] : 0,
                                              a->m.columns[at < end ? at : first] - a->rows.base);
}

WEFT_LOOP(count_prolongator, packing) {
    uint32_t count = 0;
    for (int k = 0; k < WEFT_AMG_P_ENTRIES; k++)
        count += a->rows.words[i * WEFT_AMG_P_ENTRIES + k] > COLUMN_MASK;
    a->m.row_start[i] = count;
}

WEFT_LOOP(unpack_prolongator, packing) {
    uint32_t word = a->rows.words[i];
    uint32_t at = a->m.row_start[i / WEFT_AMG_P_ENTRIES] + i % WEFT_AMG_P_ENTRIES;
    if (word <= COLUMN_MASK)
        return;
    a->m.columns[at] = a->rows.base + (int32_t)(word & COLUMN_MASK);
    a->m.values[at] = weight_of(word);
}

/* A restriction's columns ascend. It counts the rows that are too wide for a word. */
WEFT_REDUCTION(pack_restriction, packing) {
    uint32_t first = a->m.row_start[i], end = a->m.row_start[i + 1];
    int32_t base = first < end ? a->m.columns[first] : 0;
    for (uint32_t at = first + team.lane; at < end; at += team.lanes) {
        a->rows.words[at] = word_of(a->m.values[at], a->m.columns[at] - base);
        tally->sum[0] += (uint32_t)(a->m.columns[at] - base) > COLUMN_MASK;
    }
    if (team.lane == 0)
        a->rows.bases[i] = base;
}

WEFT_LOOP(unpack_restriction, packing) {
    for (uint32_t at = a->m.row_start[i] + team.lane; at < a->m.row_start[i + 1]; at += team.lanes) {
        uint32_t word = a->rows.words[at];
        a->m.columns[at] =
            a->rows.columns ? a->rows.columns[at] : a->rows.bases[i] + (int32_t)(word & COLUMN_MASK);
        a->m.values[at] = weight_of(word);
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
#define TUNE(name, value) (value)
#define LAP(stream, name)

static weft_amg_rows rows_of(const weft_block_csr *m) {
    return (weft_amg_rows){m->rows, m->entries, 1, WEFT_AMG_WEIGHT_COLUMN_BITS, .height = m->height,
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
                         &(packing){*m, *rows, type, factor});
}

static weft_status store_prolongator(weft_amg_level *level, const weft_block_csr *p) {
    const weft_amg_halo *halo = &level->prolongation_halo;
    weft_amg_rows *rows = &level->prolongation;
    if (halo->lower + halo->own + halo->upper > COLUMN_MASK)
        return WEFT_FAIL(WEFT_ERR_LIMIT,
                         "multigrid takes at most 33 million aggregates on a rank: use more ranks");
    *rows = rows_of(p);
    rows->base = (int32_t)-halo->lower;
    WEFT_TRY(WEFT_TAKE(&level->held, rows->words, p->rows * WEFT_AMG_P_ENTRIES));
    return weft_for_each(level->held.stream, &pack_prolongator,
                         weft_items(p->rows * WEFT_AMG_P_ENTRIES), &(packing){*p, .rows = *rows});
}

static weft_status store_restriction(weft_amg_level *level, const weft_block_csr *r) {
    weft_workspace *held = &level->held;
    weft_amg_rows *rows = &level->restriction;
    weft_tally tally;
    *rows = rows_of(r);
    WEFT_TRY(WEFT_TAKE_COPY(held, rows->row_start, r->row_start, r->rows + 1));
    WEFT_TRY(WEFT_TAKE(held, rows->bases, r->rows));
    WEFT_TRY(WEFT_TAKE(held, rows->words, r->entries));
    WEFT_TRY(weft_tally_each(held->stream, &pack_restriction, weft_teams(r->rows, r->entries, 4),
                             &(packing){*r, .rows = *rows}, &tally));
    return tally.sum[0] ? WEFT_TAKE_COPY(held, rows->columns, r->columns, r->entries) : WEFT_OK;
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
    level->restriction.lanes = weft_amg_lanes(level[1].total_nodes, total, h->has_blocks ? 2 : (int)TUNE("rlane", 8));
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

static weft_status load_weights(weft_workspace *work, const weft_amg_level *level,
                                weft_block_csr *p, weft_block_csr *r) {
    const weft_stream *stream = work->stream;
    WEFT_TRY(WEFT_TAKE(work, p->row_start, p->rows + 1));
    WEFT_TRY(weft_block_csr_reserve(work, p));
    WEFT_TRY(weft_block_csr_reserve(work, r));
    packing prolongator = {*p, .rows = level->prolongation};
    WEFT_TRY(weft_for_each(stream, &count_prolongator, weft_items(p->rows), &prolongator));
    WEFT_TRY(weft_scan(stream, p->row_start, p->rows, NULL));
    WEFT_TRY(weft_for_each(stream, &unpack_prolongator, weft_items(p->rows * WEFT_AMG_P_ENTRIES),
                           &prolongator));
    return weft_for_each(stream, &unpack_restriction, weft_teams(r->rows, r->entries, 4),
                         &(packing){*r, .rows = level->restriction});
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
        WEFT_TRY(load_weights(work, level, p, r));
    }
    return weft_amg_globalize(work->stream, &level->prolongation_halo, p->columns, p->entries);
}

#endif
