/* Boundary rows by a breadth-first search over the ranks. The vertices on the boundary are row 1,
 * and their neighbours row 2. A cell has the least row of its corners. An edge within vertex row r
 * has 2 r - 1, and one from there inwards has 2 r. */
#include "mesh/boundary.h"

#include "core/memory.h"
#include "core/sort.h"
#include "mesh/halo.h"

typedef struct search {
    const weft_grid *grid;
    int32_t *rows;           /* of the vertices */
    int32_t *first, *beside; /* their adjacency lists */
    int32_t *queue;
    weft_pair *seeds;
    unsigned char *is_read;
    weft_exchange *exchange;
} search;

static const int32_t *diamond_of(const weft_grid *grid, int32_t e) {
    return weft_neighbours(grid, WEFT_E2C2V, e);
}

static bool has_ends(const weft_grid *grid, int32_t e) {
    return diamond_of(grid, e)[0] >= 0 && diamond_of(grid, e)[1] >= 0;
}

static weft_status allocate(search *s) {
    int64_t count = s->grid->count[WEFT_VERTICES];
    WEFT_TRY(WEFT_NEW(s->rows, count));
    WEFT_TRY(WEFT_NEW_ZEROED(s->first, count + 2));
    WEFT_TRY(WEFT_NEW(s->beside, 2 * (int64_t)s->grid->count[WEFT_EDGES]));
    WEFT_TRY(WEFT_NEW(s->queue, count));
    WEFT_TRY(WEFT_NEW(s->seeds, 2 * count));
    return WEFT_NEW_ZEROED(s->is_read, count);
}

/* A halo's rows come from their owners, which see all their edges. */
static void start_search(const search *s) {
    const weft_grid *grid = s->grid;
    for (int32_t v = 0; v < grid->count[WEFT_VERTICES]; v++)
        s->rows[v] = WEFT_INTERIOR_ROW;
    for (int32_t e = 0; e < grid->count[WEFT_EDGES]; e++)
        for (int end = 0; end < 2 && has_ends(grid, e); end++)
            s->first[diamond_of(grid, e)[end] + 2]++;
    for (int32_t v = 0; v < grid->count[WEFT_VERTICES]; v++)
        s->first[v + 2] += s->first[v + 1];
    for (int32_t e = 0; e < grid->count[WEFT_EDGES]; e++) {
        const int32_t *d = diamond_of(grid, e);
        for (int end = 0; end < 2 && has_ends(grid, e); end++) {
            s->beside[s->first[d[end] + 1]++] = d[!end];
            s->is_read[d[end]] = 1;
            if (grid->is_owned[WEFT_VERTICES][d[end]] &&
                (d[2] == WEFT_MISSING || d[3] == WEFT_MISSING))
                s->rows[d[end]] = 1;
        }
    }
}

/* Takes the vertices by ascending row, from the sorted seeds or from the queue. Returns whether any
 * owned one has got a lower row. */
static bool spread(const search *s) {
    int32_t seeds = 0, seeded = 0, head = 0, tail = 0;
    for (int32_t v = 0; v < s->grid->count[WEFT_VERTICES]; v++)
        if (s->rows[v] < WEFT_INTERIOR_ROW)
            s->seeds[seeds++] = (weft_pair){(uint64_t)s->rows[v], (uint64_t)v};
    weft_sort_pairs(s->seeds, s->seeds + seeds, seeds);
    while (seeded < seeds || head < tail) {
        bool takes_seed = head == tail || (seeded < seeds && s->seeds[seeded].key <
                                                                 (uint64_t)s->rows[s->queue[head]]);
        int32_t v = takes_seed ? (int32_t)s->seeds[seeded++].value : s->queue[head++];
        for (const int32_t *next = s->beside + s->first[v]; next < s->beside + s->first[v + 1];
             next++) {
            if (!s->grid->is_owned[WEFT_VERTICES][*next] || s->rows[*next] <= s->rows[v] + 1)
                continue;
            s->rows[*next] = s->rows[v] + 1;
            s->queue[tail++] = *next;
        }
    }
    return tail > 0;
}

/* Collective. */
static weft_status search_vertices(search *s) {
    const weft_grid *grid = s->grid;
    int64_t count = grid->count[WEFT_VERTICES];
    WEFT_TRY(weft_agree(grid->ctx, allocate(s)));
    start_search(s);
    weft_halo_field field = {WEFT_VERTICES,
                             {sizeof(weft_view), s->rows, .extent = {count, 1, 1},
                              .stride = {1, count, count}, .type = WEFT_I32,
                              .memory = WEFT_MEMORY_HOST, .order = WEFT_ORDER_FORTRAN, .dims = 3},
                             s->is_read};
    WEFT_TRY(weft_grid_plan_halo(grid, &field, 1, WEFT_TRANSPORT_AUTO, &s->exchange));
    for (int64_t has_changed = 1; has_changed;) {
        if (s->exchange)
            WEFT_TRY(weft_agree(grid->ctx, weft_exchange_run(s->exchange)));
        has_changed = spread(s);
        WEFT_TRY(weft_reduce(grid->ctx, &has_changed, 1, WEFT_MAX));
    }
    return WEFT_OK;
}

static int32_t row_of_edge(const search *s, int32_t e) {
    if (e < 0 || !has_ends(s->grid, e))
        return WEFT_INTERIOR_ROW;
    const int32_t *ends = diamond_of(s->grid, e);
    return (int32_t)weft_min(WEFT_INTERIOR_ROW, (int64_t)s->rows[ends[0]] + s->rows[ends[1]] - 1);
}

static int32_t row_of_cell(const search *s, int32_t c) {
    const int32_t *edges = weft_neighbours(s->grid, WEFT_C2E, c);
    int64_t least = weft_min(row_of_edge(s, edges[0]),
                             weft_min(row_of_edge(s, edges[1]), row_of_edge(s, edges[2])));
    return (int32_t)(least == WEFT_INTERIOR_ROW ? least : (least + 1) / 2);
}

/* Collective. */
static weft_status derive_rows(const weft_grid *grid, weft_points set, int32_t *rows) {
    if (!grid->tables[WEFT_E2C2V] || (set == WEFT_CELLS && !grid->tables[WEFT_C2E]))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the boundary's rows need %s, or else e2c2v%s",
                         weft_table_kinds[WEFT_REFIN_V_CTRL + set].name,
                         set == WEFT_CELLS ? " and c2e" : "");
    search s = {.grid = grid};
    weft_status status = search_vertices(&s);
    for (int32_t point = 0; status == WEFT_OK && point < grid->count[set]; point++)
        rows[point] = set == WEFT_VERTICES ? s.rows[point]
                      : set == WEFT_EDGES  ? row_of_edge(&s, point)
                                           : row_of_cell(&s, point);
    weft_exchange_destroy(&s.exchange);
    void *arrays[] = {s.rows, s.first, s.beside, s.queue, s.seeds, s.is_read};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    return status;
}

weft_status weft_grid_find_rows(const weft_grid *grid, weft_points set, int32_t **rows) {
    const double *given = grid->tables[WEFT_REFIN_V_CTRL + set];
    int64_t has_any = 0;
    WEFT_TRY(weft_agree(grid->ctx, WEFT_NEW(*rows, grid->count[set])));
    for (int32_t point = 0; point < grid->count[set]; point++) {
        bool has_row = given && given[point] >= 1 && given[point] < WEFT_INTERIOR_ROW;
        (*rows)[point] = has_row ? (int32_t)given[point] : WEFT_INTERIOR_ROW;
        has_any |= has_row && grid->is_owned[set][point];
    }
    WEFT_TRY(weft_reduce(grid->ctx, &has_any, 1, WEFT_MAX));
    return has_any || weft_grid_is_whole(grid) ? WEFT_OK : derive_rows(grid, set, *rows);
}

weft_status weft_grid_get_boundary_rows(const weft_grid *grid, weft_points points, int32_t *rows) {
    int32_t *found = NULL;
    WEFT_REQUIRE(grid);
    WEFT_TRY(weft_meet(grid->ctx, WEFT_CALL_BOUNDARY_ROWS, grid->id));
    WEFT_TRY(weft_require_same(grid->ctx, points, "the points"));
    WEFT_TRY(weft_check_points(points));
    WEFT_TRY(weft_agree(grid->ctx, rows || grid->count[points] == 0
                                       ? WEFT_OK
                                       : WEFT_FAIL(WEFT_ERR_ARGUMENT, "rows is null")));
    weft_status status = weft_grid_find_rows(grid, points, &found);
    for (int32_t point = 0; status == WEFT_OK && rows && point < grid->count[points]; point++)
        rows[point] = found[point] == WEFT_INTERIOR_ROW ? 0 : found[point];
    free(found);
    return status;
}
