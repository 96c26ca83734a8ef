/* A level's operator in the narrow storage of the cycle: DIA where its links lie on a few
 * diagonals, and otherwise CSR. */
#define WEFT_LOOP_SET amg_store_operator
#include "device/parallel.h"

#include "core/random.h"
#include "solve/amg/storage.h"
#include "sparse/csr/block_csr.h"

enum {
    OFFSET_SLOTS = 4 * WEFT_AMG_DIAGONALS
};

typedef struct storing {
    weft_block_csr m;
    const double *diagonal, *row_sums;
    double scale;
    weft_type type;
    void *stored_sums, *inverse;
    weft_amg_rows rows;
    weft_amg_diagonals diagonals;
    bool is_symmetric;
    uint32_t *offsets; /* a hash set of those in a sample; then a flag for an entry off them */
} storing;

WEFT_STEP uint16_t to_bf16(double value) {
    return (uint16_t)(weft_amg_round_link(value, 16) >> 16);
}

WEFT_STEP void set_narrow(const storing *a, void *array, int64_t row, double value) {
    if (a->type == WEFT_F64)
        ((double *)array)[row] = value;
    else
        ((uint16_t *)array)[row] = to_bf16(value);
}

/* Stores a row's sum and inverse, and returns the factor of its links. A row whose diagonal is only
 * rounding errors gets none of these, and its unknown stays 0. */
WEFT_STEP double start_row(const storing *a, int64_t row, weft_team team) {
    double diagonal = a->scale * a->diagonal[row];
    if (team.lane == 0) {
        set_narrow(a, a->stored_sums, row, diagonal != 0 ? a->scale * a->row_sums[row] : 0);
        set_narrow(a, a->inverse, row, diagonal != 0 ? 1 / diagonal : 0);
    }
    return diagonal != 0 ? -a->scale : 0;
}

/* Every row that has entries has a diagonal. The last entry takes its place. */
WEFT_LOOP(store_links, storing) {
    double factor = start_row(a, i, team);
    uint32_t first = a->m.row_start[i], last = a->m.row_start[i + 1] - 1;
    uint32_t first_quad = a->rows.row_start[i], quads = a->rows.row_start[i + 1] - first_quad;
    for (uint32_t quad = team.lane; quad < quads; quad += team.lanes) {
        weft_amg_quad links, columns;
        for (uint32_t k = 0; k < WEFT_AMG_QUAD; k++) {
            uint32_t at = first + quad + k * quads;
            int32_t column = (int32_t)i;
            double link = 0;
            if (at < last) {
                at = a->m.columns[at] == i ? last : at;
                column = a->m.columns[at];
                link = factor * a->m.values[at];
            }
            columns.words[k] = (uint32_t)(column - i - a->rows.base);
            links.words[k] = weft_amg_round_link(link, a->rows.column_bits) |
                             (a->rows.wide_columns ? 0 : columns.words[k]);
        }
        a->rows.quads[first_quad + quad] = links;
        if (a->rows.wide_columns)
            a->rows.wide_columns[first_quad + quad] = columns;
    }
}

WEFT_LOOP(sample_offsets, storing) {
    int64_t row = (int64_t)(weft_hash(i) % (uint64_t)a->m.rows);
    for (uint32_t at = a->m.row_start[row] + team.lane; at < a->m.row_start[row + 1];
         at += team.lanes) {
        uint32_t offset = (uint32_t)a->m.columns[at] - (uint32_t)row;
        bool is_listed = offset == 0;
        for (uint32_t probe = 0; !is_listed && probe < 8; probe++) {
            uint32_t *slot = a->offsets + (weft_hash(offset) + probe) % OFFSET_SLOTS;
            uint32_t held = weft_atomic_load(slot);
            held = held ? held : weft_atomic_replace(slot, 0, offset);
            is_listed = held == 0 || held == offset;
        }
    }
}

/* In symmetric storage a lower link is its mirror image's to write, unless that row is a ghost. */
WEFT_LOOP(store_diagonals, storing) {
    const weft_amg_diagonals *d = &a->diagonals;
    double factor = start_row(a, i, team);
    for (uint32_t at = a->m.row_start[i] + team.lane; at < a->m.row_start[i + 1];
         at += team.lanes) {
        int32_t column = a->m.columns[at], offset = (int32_t)(column - i);
        if (offset == 0 || (a->is_symmetric && offset < 0 && column >= 0))
            continue;
        int found = 0;
        for (int count = d->count; count > 1; count -= count / 2)
            found += d->offsets[found + count / 2] <= offset ? count / 2 : 0;
        if (d->offsets[found] == offset)
            d->links[d->starts[found] + i] = to_bf16(factor * a->m.values[at]);
        else if (!weft_atomic_load(a->offsets))
            weft_atomic_or(a->offsets, 1);
    }
}

#ifndef __CUDACC__
#include "core/sort.h"
#include "solve/amg/cycle.h"
#include "solve/amg/steps.h"

enum {
    SAMPLED_ROWS = 256,
    MIN_DIA_ROWS = 4096,
    LINK_COLUMN_BITS = 16,
    /* This leaves a link 5 significant bits, which cost no iteration. */
    MAX_LINK_COLUMN_BITS = 19
};

/* Leaves the count at 0 unless a sample of the rows fills a few diagonals well. */
static weft_status find_offsets(weft_workspace *temporary, storing *a) {
    uint32_t slots[OFFSET_SLOTS];
    weft_pair found[2 * OFFSET_SLOTS];
    int count = 0;
    WEFT_TRY(WEFT_TAKE_ZEROED(temporary, a->offsets, OFFSET_SLOTS));
    WEFT_TRY(weft_for_each(temporary->stream, &sample_offsets,
                           (weft_range){SAMPLED_ROWS, WEFT_MAX_TEAM_LANES, 0}, a));
    WEFT_TRY(weft_device_copy(temporary->stream, slots, a->offsets, sizeof slots));
    for (int slot = 0; slot < OFFSET_SLOTS; slot++)
        if (slots[slot])
            found[count++] = (weft_pair){slots[slot] ^ 1U << 31, slots[slot]};
    if (count > WEFT_AMG_DIAGONALS || 2 * count * a->m.rows > 3 * a->m.entries)
        return WEFT_OK;
    weft_sort_pairs(found, found + count, count);
    for (int d = 0; d < count; d++) {
        a->diagonals.offsets[d] = (int32_t)found[d].value;
        a->is_symmetric &= (uint32_t)(found[d].value + found[count - 1 - d].value) == 0;
    }
    a->diagonals.count = count;
    return WEFT_OK;
}

/* Returns the links to store. */
static int64_t place_diagonals(storing *a) {
    weft_amg_diagonals *d = &a->diagonals;
    int64_t stored = 0, rows = weft_round_up(a->m.rows, WEFT_AMG_TILE_ROWS);
    for (int k = a->is_symmetric ? d->count / 2 : 0; k < d->count; k++) {
        stored += a->is_symmetric ? weft_round_up(d->offsets[k], WEFT_AMG_TILE_ROWS) : 0;
        d->starts[k] = stored;
        if (a->is_symmetric)
            d->starts[d->count - 1 - k] = stored - d->offsets[k];
        stored += rows;
    }
    return stored;
}

/* Leaves the links null if an entry lies off the sample's diagonals. */
static weft_status try_diagonals(weft_workspace *temporary, weft_amg_level *level, storing *a) {
    weft_workspace *held = &level->op.held;
    uint32_t has_stray;
    WEFT_TRY(find_offsets(temporary, a));
    if (a->diagonals.count == 0 || weft_amg_reach(&a->diagonals) > a->m.rows / 4)
        return WEFT_OK;
    int64_t stored = place_diagonals(a);
    WEFT_TRY(WEFT_TAKE_ZEROED(temporary, a->offsets, 1));
    WEFT_TRY(WEFT_TAKE_ZEROED(held, a->diagonals.links, stored));
    WEFT_TRY(weft_for_each(held->stream, &store_diagonals, weft_amg_teams(level), a));
    WEFT_TRY(weft_device_copy(held->stream, &has_stray, a->offsets, sizeof has_stray));
    if (has_stray) {
        weft_give_back(held, a->diagonals.links);
        held->bytes -= stored * (int64_t)sizeof *a->diagonals.links;
    } else {
        level->op.diagonals = a->diagonals;
    }
    return WEFT_OK;
}

/* A reproducible level may not round its links by what this rank's columns need. */
static weft_status store_rows(const weft_amg_setup *s, weft_amg_level *level,
                              const weft_amg_matrix *m, storing *a) {
    weft_workspace *held = &level->op.held;
    weft_amg_rows *rows = &level->op.rows;
    int bits = weft_bits_below(2 * m->bandwidth + 1);
    bool fits = bits <= (s->is_reproducible ? LINK_COLUMN_BITS : MAX_LINK_COLUMN_BITS);
    rows->column_bits = fits ? (int)weft_max(bits, LINK_COLUMN_BITS) : LINK_COLUMN_BITS;
    rows->base = -m->bandwidth;
    WEFT_TRY(weft_amg_reserve_quads(held, &m->a, true, !fits, rows));
    a->rows = *rows;
    return weft_for_each(s->stream, &store_links, weft_amg_teams(level), a);
}

static weft_status store_scalars(const weft_amg_setup *s, weft_workspace *temporary,
                                 weft_amg_level *level, const weft_amg_matrix *m) {
    const weft_amg_hierarchy *h = s->hierarchy;
    weft_amg_operator *op = &level->op;
    op->rows = (weft_amg_rows){
        m->a.rows, m->a.entries,
        .lanes = weft_amg_lanes(level->total_nodes, level->total_entries, WEFT_AMG_LANE_ENTRIES)};
    int64_t rows = weft_round_up(level->nodes, WEFT_AMG_TILE_ROWS);
    size_t bytes = h->type == WEFT_F64 ? sizeof(double) : sizeof(uint16_t);
    WEFT_TRY(weft_take_filled(&op->held, &op->row_sums, rows, bytes, 0));
    WEFT_TRY(weft_take_filled(&op->held, &op->inverse, rows, bytes, 0));
    storing a = {m->a,    m->diagonal,  m->row_sums, fabs(h->scale),
                 h->type, op->row_sums, op->inverse, .is_symmetric = s->is_symmetric};
    if (level == h->levels && !s->is_reproducible && level->nodes >= MIN_DIA_ROWS)
        WEFT_TRY(try_diagonals(temporary, level, &a));
    return op->diagonals.links ? WEFT_OK : store_rows(s, level, m, &a);
}

static weft_status store_blocks(const weft_amg_setup *s, weft_amg_level *level,
                                const weft_amg_matrix *m) {
    const weft_amg_hierarchy *h = s->hierarchy;
    weft_amg_operator *op = &level->op;
    weft_block_csr inverse = {level->nodes, level->nodes, level->size, level->size,
                              .values = m->inverse_blocks};
    weft_amg_rows stored;
    WEFT_TRY(weft_amg_store_blocks(&op->held, h->type, &inverse, 1 / fabs(h->scale), &stored));
    WEFT_TRY(weft_amg_store_blocks(&op->held, h->type, &m->a, fabs(h->scale), &op->rows));
    op->inverse = stored.blocks;
    op->rows.lanes = weft_amg_lanes(level->total_nodes, level->total_entries, 2);
    return WEFT_OK;
}

weft_status weft_amg_store_operator(weft_amg_setup *s, weft_amg_level *level,
                                    const weft_amg_matrix *m) {
    weft_workspace temporary = {.stream = s->stream};
    weft_status status = s->hierarchy->has_blocks ? store_blocks(s, level, m)
                                                  : store_scalars(s, &temporary, level, m);
    weft_workspace_close(&temporary);
    return status;
}

#endif
