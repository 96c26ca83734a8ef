/* The maximum product matching (Duff and Koster, 2001): an assignment problem on the costs
 * log(the row's largest / |a|), solved by shortest augmenting paths. */
#include "solve/ilu/matching.h"

#include "core/memory.h"

#include <math.h>

enum {
    NONE = -1,
    SETTLED = -2
};

typedef struct column {
    double price, distance; /* its dual variable, and its place in the present search */
    int64_t row;            /* that it is matched to */
    int64_t reached_from;   /* a row */
    int64_t place;          /* in the heap, or NONE, or SETTLED */
    bool is_dead_end;       /* no path through it can reach a free column */
} column;

typedef struct matching {
    weft_host_csr a;
    double *costs;     /* of the entries; infinite for a zero */
    double *row_duals; /* a cost is never below its row's dual plus its column's price */
    int64_t *column_of;
    column *columns;
    int64_t *heap, heap_count;
    int64_t *reached, reached_count;
} matching;

static void put(matching *m, int64_t place, int64_t j) {
    m->heap[place] = j;
    m->columns[j].place = place;
}

/* Among equally near columns a free one comes first, since it ends the search. */
static bool comes_before(const matching *m, int64_t j, int64_t other) {
    const column *a = &m->columns[j], *b = &m->columns[other];
    return a->distance < b->distance ||
           (a->distance == b->distance && a->row == NONE && b->row != NONE);
}

static void sift_up(matching *m, int64_t place, int64_t j) {
    for (; place > 0 && comes_before(m, j, m->heap[(place - 1) / 2]); place = (place - 1) / 2)
        put(m, place, m->heap[(place - 1) / 2]);
    put(m, place, j);
}

static int64_t pop_nearest(matching *m) {
    int64_t nearest = m->heap[0], last = m->heap[--m->heap_count], place = 0;
    for (int64_t child = 1; child < m->heap_count; place = child, child = 2 * child + 1) {
        child += child + 1 < m->heap_count && comes_before(m, m->heap[child + 1], m->heap[child]);
        if (!comes_before(m, m->heap[child], last))
            break;
        put(m, place, m->heap[child]);
    }
    put(m, place, last);
    m->columns[nearest].place = SETTLED;
    return nearest;
}

static void relax(matching *m, int64_t row, double distance) {
    for (int64_t at = m->a.row_start[row]; at < m->a.row_start[row + 1]; at++) {
        int64_t j = m->a.columns[at];
        column *c = &m->columns[j];
        double through = distance + fmax(0, m->costs[at] - m->row_duals[row] - c->price);
        if (c->place == SETTLED || c->is_dead_end || !(through < c->distance))
            continue;
        c->distance = through;
        c->reached_from = row;
        if (c->place == NONE)
            m->reached[m->reached_count++] = j;
        sift_up(m, c->place == NONE ? m->heap_count++ : c->place, j);
    }
}

/* Dijkstra's search. Returns the nearest free column. */
static int64_t search(matching *m, int64_t row) {
    m->heap_count = m->reached_count = 0;
    relax(m, row, 0);
    while (m->heap_count > 0) {
        int64_t j = pop_nearest(m);
        if (m->columns[j].row == NONE)
            return j;
        relax(m, m->columns[j].row, m->columns[j].distance);
    }
    return NONE;
}

static void update_duals(matching *m, int64_t row, double length) {
    m->row_duals[row] += length;
    for (int64_t i = 0; i < m->reached_count; i++) {
        column *c = &m->columns[m->reached[i]];
        if (c->place == SETTLED && c->row != NONE) {
            c->price -= length - c->distance;
            m->row_duals[c->row] += length - c->distance;
        }
    }
}

static void augment(matching *m, int64_t row) {
    int64_t end = search(m, row);
    if (end != NONE)
        update_duals(m, row, m->columns[end].distance);
    for (int64_t j = end; j != NONE;) {
        int64_t from = m->columns[j].row = m->columns[j].reached_from, next = m->column_of[from];
        m->column_of[from] = j;
        j = next;
    }
    for (int64_t i = 0; i < m->reached_count; i++) {
        column *c = &m->columns[m->reached[i]];
        c->distance = INFINITY;
        c->place = NONE;
        c->is_dead_end = end == NONE;
    }
}

static void find_costs(matching *m, int64_t row) {
    int64_t first = m->a.row_start[row], end = m->a.row_start[row + 1];
    double largest = 0;
    for (int64_t at = first; at < end; at++)
        largest = fmax(largest, weft_host_magnitude(&m->a, at));
    for (int64_t at = first; at < end; at++) {
        double size = weft_host_magnitude(&m->a, at);
        column *c = &m->columns[m->a.columns[at]];
        m->costs[at] = size > 0 ? log(largest) - log(size) : INFINITY;
        c->price = fmin(c->price, m->costs[at]);
    }
}

/* Takes a free column that costs the row least, and its own before any other. */
static void match_greedily(matching *m, int64_t row) {
    int64_t first = m->a.row_start[row], end = m->a.row_start[row + 1], taken = NONE;
    double least = INFINITY;
    for (int64_t at = first; at < end; at++)
        least = fmin(least, m->costs[at] - m->columns[m->a.columns[at]].price);
    for (int64_t at = first; at < end && least < INFINITY; at++) {
        int64_t j = m->a.columns[at];
        if (m->costs[at] - m->columns[j].price == least && m->columns[j].row == NONE &&
            (taken == NONE || j == row))
            taken = j;
    }
    m->row_duals[row] = least < INFINITY ? least : 0;
    m->column_of[row] = taken;
    if (taken != NONE)
        m->columns[taken].row = row;
}

/* Leaves each column's row in `heap`. */
static weft_status match(matching *m) {
    int64_t n = m->a.rows;
    WEFT_TRY(WEFT_NEW(m->costs, weft_host_entries(&m->a)));
    WEFT_TRY(WEFT_NEW(m->row_duals, n));
    WEFT_TRY(WEFT_NEW(m->column_of, n));
    WEFT_TRY(WEFT_NEW(m->columns, n));
    WEFT_TRY(WEFT_NEW(m->heap, n));
    WEFT_TRY(WEFT_NEW(m->reached, n));
    for (int64_t j = 0; j < n; j++)
        m->columns[j] = (column){INFINITY, INFINITY, NONE, NONE, NONE, false};
    for (int64_t row = 0; row < n; row++)
        find_costs(m, row);
    for (int64_t j = 0; j < n; j++)
        m->columns[j].price = m->columns[j].price < INFINITY ? m->columns[j].price : 0;
    for (int64_t row = 0; row < n; row++)
        match_greedily(m, row);
    for (int64_t row = 0; row < n; row++)
        if (m->column_of[row] == NONE)
            augment(m, row);
    for (int64_t j = 0, spare = 0; j < n; j++) {
        while (m->columns[j].row == NONE && m->column_of[spare] != NONE)
            spare++;
        m->heap[j] = m->columns[j].row == NONE ? spare++ : m->columns[j].row;
    }
    return WEFT_OK;
}

weft_status weft_match_equations(const weft_context *ctx, const weft_device_csr *csr,
                                 int64_t *equations) {
    matching m = {0};
    weft_route route = {0};
    weft_status status = weft_host_csr_gather(ctx, csr, &m.a);
    if (status == WEFT_OK)
        status = weft_agree(ctx, match(&m));
    if (status == WEFT_OK)
        status = weft_route_to_root(ctx, csr->rows, &route);
    if (status == WEFT_OK)
        status = weft_route_move(ctx, &(weft_route){route.in, route.out}, m.heap, equations,
                                 sizeof *equations);
    void *arrays[] = {m.costs, m.row_duals, m.column_of, m.columns, m.heap, m.reached};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    weft_host_csr_free(&m.a);
    weft_route_free(&route);
    return status;
}
