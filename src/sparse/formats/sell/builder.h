/* What the two steps of building SELL storage share: layout.c chooses each slice's coding and
 * place, and build.c writes the slices. In both a team takes a slice, and its lanes the slice's in
 * turn. */
#ifndef WEFT_SPARSE_FORMATS_SELL_BUILDER_H
#define WEFT_SPARSE_FORMATS_SELL_BUILDER_H

#include "device/parallel.h"
#include "sparse/csr/shapes.h"
#include "sparse/formats/sell/merged.h"
#include "sparse/formats/sell/sell.h"

typedef struct weft_sell_builder {
    weft_pattern pattern;
    weft_sell sell;
    weft_shapes shapes;
    bool on_gpu;
    double min_per_step; /* the entries that a merged step needs to beat gathering */
    int page_bits;
    uint32_t *sources;
} weft_sell_builder;

/* Sets the slices, which are the workspace's, and the counts of values, code words and entries. */
weft_status weft_sell_lay_out(weft_workspace *work, weft_sell_builder *b, int64_t entries);

typedef struct weft_slice_rows {
    int64_t first, end;
} weft_slice_rows;

WEFT_STEP weft_slice_rows weft_rows_of_slice(const weft_sell *sell, int64_t slice) {
    int64_t count = sell->lanes >> weft_lowest_bit((uint32_t)sell->lanes_per_row);
    weft_slice_rows rows = {slice * count, weft_min((slice + 1) * count, sell->rows)};
    return rows;
}

WEFT_STEP weft_merge weft_merge_of(const weft_sell_builder *b, weft_slice_rows rows,
                                   weft_coding coding) {
    weft_merge merge = {&b->pattern, rows.first, rows.end - rows.first,
                        coding == WEFT_CODING_DIAGONALS};
    return merge;
}

/* A slice's pages, in the order in which they were met. */
typedef struct weft_page_table {
    int32_t *pages; /* the team's, with room for `capacity` */
    int capacity;
    int count;      /* it exceeds the capacity once a page has not fitted */
    int last_found; /* by this lane */
} weft_page_table;

/* Collective. The page's place in the table, after adding it if need be. A lane without a page
 * passes -1. The place means nothing then, nor once the table has overflowed. */
WEFT_STEP int weft_place_page(weft_team team, weft_page_table *table, int32_t page) {
    int place = table->last_found;
    /* NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): `count` pages are set. */
    if (page >= 0 && (place >= table->count || table->pages[place] != page))
        for (place = 0; place < table->count && table->pages[place] != page;)
            place++;
    /* NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult) */
    bool is_new = page >= 0 && place == table->count;
    for (uint32_t waiting; (waiting = weft_team_ballot(team, is_new)) != 0; table->count++) {
        int32_t added = weft_team_read(team, page, weft_lowest_bit(waiting));
        if (table->count == table->capacity || added > UINT16_MAX) {
            table->count = table->capacity + 1;
            return 0;
        }
        if (team.lane == 0)
            table->pages[table->count] = added;
        weft_team_sync(team);
        place = page == added ? table->count : place;
        is_new = is_new && page != added;
    }
    return table->last_found = place;
}

#endif
