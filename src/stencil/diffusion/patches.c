/* Grouping the cells into patches, and writing each patch's tables. */
#include "stencil/diffusion/steps.h"

#include "core/memory.h"
#include "stencil/diffusion/namelist.h"
#include "stencil/patches.h"

/* What a cell brings into its patch, as the inputs and slots of a stencil. */
enum {
    EDGES,
    VERTICES,
    THETAS,
    KINDS,
    READS = 3 + 6 + 4
};

enum {
    RUN = 6 /* segments; a patch then has three rows of cells */
};

typedef weft_diffusion_draft draft;

typedef struct paver {
    const draft *d;
    weft_diffusion_tables *t;
    weft_stencil needs;
    weft_point_list cells;
    weft_patches patches;
    uint32_t *copies; /* for each edge, or cell: its place in the snapshot */
} paver;

/* Ascending, but for the temperatures of its own cells, which come first. */
typedef struct members {
    int32_t points[KINDS][6 * WEFT_PATCH_SLOTS], cells[WEFT_PATCH_SLOTS];
    int counts[KINDS], cell_count;
} members;

static int32_t *needs_of(const paver *p, int32_t c, int kind) {
    return p->needs.neighbours + (int64_t)c * READS + p->needs.first[kind];
}

/* Returns false if it is new, and there is no room. */
static bool add_need(const paver *p, int32_t c, int kind, int32_t point) {
    int32_t *slot = needs_of(p, c, kind), *end = needs_of(p, c, kind + 1);
    while (slot < end && *slot >= 0 && *slot != point)
        slot++;
    if (slot < end)
        *slot = point;
    return slot < end;
}

static bool has_strain(const draft *d, int32_t c, int32_t e) {
    return weft_reads_edges(d, c) ||
           (d->carriers[e] == c && weft_update_of(d, e) != WEFT_EDGE_KEPT);
}

static bool list_needs(const paver *p, int32_t c) {
    const draft *d = p->d;
    bool fits = true;
    if (d->grid->is_owned[WEFT_CELLS][c] && p->t->has_temperature)
        add_need(p, c, THETAS, c);
    for (int side = 0; side < 3; side++) {
        int32_t e = weft_neighbours(d->grid, WEFT_C2E, c)[side];
        if (e < 0 || !(weft_reads_edges(d, c) || d->carriers[e] == c))
            continue;
        add_need(p, c, EDGES, e);
        for (int slot = 0; has_strain(d, c, e) && slot < 4; slot++)
            fits &= add_need(p, c, VERTICES, weft_neighbours(d->grid, WEFT_E2C2V, e)[slot]);
        for (int slot = 0; weft_reads_edges(d, c) && p->t->has_temperature && slot < 2; slot++)
            add_need(p, c, THETAS, weft_neighbours(d->grid, WEFT_E2C, e)[slot]);
    }
    return fits;
}

static weft_status find_patches(paver *p) {
    weft_grid *grid = p->d->grid;
    int64_t count = grid->count[WEFT_CELLS];
    p->needs = (weft_stencil){
        grid, .fields = {KINDS, 1, {WEFT_EDGES, WEFT_VERTICES, WEFT_CELLS}, WEFT_CELLS, 0},
        .reads = READS, .first = {0, 3, 9, READS}};
    WEFT_TRY(WEFT_NEW(p->cells.points, count));
    WEFT_TRY(WEFT_NEW(p->needs.neighbours, count * READS));
    memset(p->needs.neighbours, -1, (size_t)count * READS * sizeof *p->needs.neighbours);
    for (int32_t c = 0; c < count; c++) {
        if (!list_needs(p, c))
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "c2e and e2c2v do not make a triangle of cell %" PRId64,
                             weft_point_label(grid, WEFT_CELLS, c));
        if (grid->is_owned[WEFT_CELLS][c] || *needs_of(p, c, EDGES) >= 0)
            p->cells.points[p->cells.count++] = c;
    }
    weft_patch_limits limits = {
        WEFT_PATCH_CELLS, RUN, {WEFT_PATCH_SLOTS, WEFT_PATCH_VERTICES, WEFT_PATCH_SLOTS}};
    return weft_patches_find(&p->needs, p->cells, limits, &p->patches);
}

static int compare_points(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* Or -1. */
static int place_among(const int32_t *points, int count, int32_t point) {
    const int32_t *found = bsearch(&point, points, (size_t)count, sizeof point, compare_points);
    return found ? (int)(found - points) : -1;
}

static void list_kind(const paver *p, int32_t patch, int kind, members *m) {
    int32_t *points = m->points[kind];
    int own = kind == THETAS && p->t->has_temperature ? m->cell_count : 0, count = own;
    memcpy(points, m->cells, (size_t)own * sizeof *points);
    for (int32_t row = p->patches.start[patch]; row < p->patches.start[patch + 1]; row++) {
        int32_t c = p->patches.points[row];
        for (const int32_t *need = needs_of(p, c, kind);
             need < needs_of(p, c, kind + 1) && *need >= 0; need++)
            if (place_among(points, own, *need) < 0)
                points[count++] = *need;
    }
    qsort(points + own, (size_t)(count - own), sizeof *points, compare_points);
    m->counts[kind] = own;
    for (int i = own; i < count; i++)
        if (i == own || points[i] != points[m->counts[kind] - 1])
            points[m->counts[kind]++] = points[i];
}

static void list_members(const paver *p, int32_t patch, members *m) {
    m->cell_count = 0;
    for (int32_t row = p->patches.start[patch]; row < p->patches.start[patch + 1]; row++)
        if (p->d->grid->is_owned[WEFT_CELLS][p->patches.points[row]])
            m->cells[m->cell_count++] = p->patches.points[row];
    for (int kind = 0; kind < KINDS; kind++)
        list_kind(p, patch, kind, m);
}

static uint16_t slot_of(const members *m, int kind, int32_t point) {
    int own = kind == THETAS ? m->cell_count : 0, slot = place_among(m->points[kind], own, point);
    return (uint16_t)(slot >= 0
                          ? slot
                          : own + place_among(m->points[kind] + own, m->counts[kind] - own, point));
}

static void describe_strain(const draft *d, const members *m, int32_t e, weft_patch_edge *made) {
    const weft_grid *grid = d->grid;
    made->has_strain = true;
    for (int slot = 0; slot < 4; slot++) {
        made->vertices[slot] = slot_of(m, VERTICES, weft_neighbours(grid, WEFT_E2C2V, e)[slot]);
        for (int axis = 0; axis < 2; axis++) {
            made->normal[slot][axis] = weft_reals(grid, WEFT_PRIMAL_NORMAL_VERT_V1 + axis, e)[slot];
            made->tangent[slot][axis] = weft_reals(grid, WEFT_DUAL_NORMAL_VERT_V1 + axis, e)[slot];
        }
    }
    made->across = *weft_reals(grid, WEFT_INV_VERT_VERT_LENGTH, e);
    made->along = *weft_reals(grid, WEFT_INV_PRIMAL_EDGE_LENGTH, e) *
                  *weft_reals(grid, WEFT_EDGE_SYSTEM_ORIENTATION, e);
}

static void describe_flux(const draft *d, const members *m, int32_t e, weft_patch_edge *made) {
    made->has_flux = true;
    made->feels_cold_pools = d->edge_rows[e] >= WEFT_COLD_POOL_ROW;
    made->inverse_dual = *weft_reals(d->grid, WEFT_INV_DUAL_EDGE_LENGTH, e);
    for (int side = 0; side < 2; side++)
        made->cells[side] = slot_of(m, THETAS, weft_neighbours(d->grid, WEFT_E2C, e)[side]);
}

static void describe_update(const draft *d, int32_t e, weft_patch_edge *made,
                            weft_patch_vertex *vertices) {
    made->update = (uint8_t)weft_update_of(d, e);
    made->copy = WEFT_NO_OFFSET;
    if (made->update != WEFT_EDGE_KEPT)
        made->area = *weft_reals(d->grid, WEFT_AREA_EDGE, e);
    if (made->update != WEFT_EDGE_DIFFUSED)
        return;
    made->least_k = weft_least_k(d, e);
    for (int slot = 0; slot < 4; slot++)
        vertices[made->vertices[slot]].second_offset = vertices[made->vertices[slot]].offset;
}

static void describe_edges_of(const paver *p, const members *m, int32_t c, weft_patch_start first) {
    const draft *d = p->d;
    for (const int32_t *e = needs_of(p, c, EDGES); e < needs_of(p, c, VERTICES) && *e >= 0; e++) {
        weft_patch_edge *made = &p->t->edges[first.edge + slot_of(m, EDGES, *e)];
        if (has_strain(d, c, *e) && !made->has_strain)
            describe_strain(d, m, *e, made);
        if (weft_reads_edges(d, c) && p->t->has_temperature && !made->has_flux)
            describe_flux(d, m, *e, made);
        if (d->carriers[*e] == c)
            describe_update(d, *e, made, p->t->vertices + first.vertex);
    }
}

static void describe_cell(const paver *p, const members *m, int32_t c, weft_patch_cell *made) {
    const draft *d = p->d;
    *made = (weft_patch_cell){.offset = weft_offset(&d->plan->full, WEFT_CELLS, c),
                              .half_offset = weft_offset(&d->plan->half, WEFT_CELLS, c),
                              .steep = d->steep_columns[c] * p->t->steep_terms.point_stride,
                              .steep_level = d->steep_levels[c],
                              .is_active = weft_reads_edges(d, c)};
    for (int side = 0; made->is_active && side < 3; side++) {
        made->area = *weft_reals(d->grid, WEFT_CELL_AREA, c);
        made->edges[side] = slot_of(m, EDGES, weft_neighbours(d->grid, WEFT_C2E, c)[side]);
        made->divergence[side] = weft_reals(d->grid, WEFT_GEOFAC_DIV, c)[side];
        made->bilinear[side] =
            p->t->has_divergence ? weft_reals(d->grid, WEFT_E_BLN_C_S, c)[side] : 0;
    }
}

/* For now each `copy` is the number of its point. */
static void describe_patch(const paver *p, int32_t patch) {
    const weft_field_shape *shape = &p->d->plan->full;
    const weft_patch_start first = p->t->starts[patch];
    members m;
    list_members(p, patch, &m);
    for (int slot = 0; slot < m.counts[VERTICES]; slot++)
        p->t->vertices[first.vertex + slot] = (weft_patch_vertex){
            weft_offset(shape, WEFT_VERTICES, m.points[VERTICES][slot]), WEFT_NO_OFFSET};
    for (int slot = 0; slot < m.counts[THETAS]; slot++) {
        int32_t c = m.points[THETAS][slot];
        p->t->thetas[first.theta + slot] =
            (weft_patch_theta){weft_offset(shape, WEFT_CELLS, c),
                               slot < m.cell_count ? WEFT_NO_OFFSET : (uint32_t)c, c};
    }
    for (int slot = 0; slot < m.counts[EDGES]; slot++) {
        int32_t e = m.points[EDGES][slot];
        p->t->edges[first.edge + slot] =
            (weft_patch_edge){.offset = weft_offset(shape, WEFT_EDGES, e),
                              .copy = p->t->has_divergence ? (uint32_t)e : WEFT_NO_OFFSET};
    }
    for (int32_t row = p->patches.start[patch]; row < p->patches.start[patch + 1]; row++)
        describe_edges_of(p, &m, p->patches.points[row], first);
    for (int slot = 0; slot < m.cell_count; slot++)
        describe_cell(p, &m, m.cells[slot], &p->t->cells[first.cell + slot]);
}

static void find_starts(const paver *p) {
    weft_patch_start *starts = p->t->starts;
#pragma omp parallel for num_threads(p->t->threads)
    for (int32_t patch = 0; patch < p->patches.count; patch++) {
        members m;
        list_members(p, patch, &m);
        starts[patch + 1] =
            (weft_patch_start){m.counts[EDGES], m.cell_count, m.counts[VERTICES], m.counts[THETAS]};
    }
    for (weft_patch_start *s = starts + 1; s <= starts + p->patches.count; s++)
        *s = (weft_patch_start){s[-1].edge + s->edge, s[-1].cell + s->cell,
                                s[-1].vertex + s->vertex, s[-1].theta + s->theta};
}

static uint32_t *copy_of(const paver *p, weft_points set, int64_t slot) {
    return set == WEFT_EDGES ? &p->t->edges[slot].copy : &p->t->thetas[slot].copy;
}

/* Gives a column to each point that any of the `slots` wants copied. */
static weft_status plan_snapshot(const paver *p, weft_points set, int64_t slots,
                                 weft_columns *snapshot, uint32_t **offsets) {
    weft_diffusion *plan = p->d->plan;
    int64_t count = 0;
    memset(p->copies, 0, (size_t)plan->grid->count[set] * sizeof *p->copies);
    for (int64_t slot = 0; slot < slots; slot++)
        if (*copy_of(p, set, slot) != WEFT_NO_OFFSET)
            count += p->copies[*copy_of(p, set, slot)]++ == 0;
    WEFT_TRY(weft_diffusion_reserve_columns(plan, snapshot, count, plan->full.nproma[set]));
    WEFT_TRY(WEFT_NEW(*offsets, count));
    for (int32_t point = 0, column = 0; point < plan->grid->count[set]; point++) {
        if (!p->copies[point])
            continue;
        (*offsets)[column] = weft_offset(&plan->full, set, point);
        p->copies[point] = (uint32_t)column++ * snapshot->point_stride;
    }
    for (int64_t slot = 0; slot < slots; slot++)
        if (*copy_of(p, set, slot) != WEFT_NO_OFFSET)
            *copy_of(p, set, slot) = p->copies[*copy_of(p, set, slot)];
    return weft_diffusion_hold(plan, offsets, count * (int64_t)sizeof **offsets);
}

static weft_status fill_tables(paver *p, weft_patch_start *end) {
    weft_diffusion *plan = p->d->plan;
    weft_diffusion_tables *t = p->t;
    WEFT_TRY(find_patches(p));
    t->patches = p->patches.count;
    WEFT_TRY(WEFT_NEW_ZEROED(t->starts, t->patches + 1));
    find_starts(p);
    *end = t->starts[t->patches];
    WEFT_TRY(WEFT_NEW(t->edges, end->edge));
    WEFT_TRY(WEFT_NEW(t->cells, end->cell));
    WEFT_TRY(WEFT_NEW(t->vertices, end->vertex));
    WEFT_TRY(WEFT_NEW(t->thetas, end->theta));
#pragma omp parallel for num_threads(t->threads)
    for (int32_t patch = 0; patch < t->patches; patch++)
        describe_patch(p, patch);
    WEFT_TRY(WEFT_NEW(p->copies,
                      weft_max(plan->grid->count[WEFT_EDGES], plan->grid->count[WEFT_CELLS])));
    WEFT_TRY(plan_snapshot(p, WEFT_EDGES, end->edge, &t->vn_copy, &plan->prologue.copied_edges));
    return plan_snapshot(p, WEFT_CELLS, end->theta, &t->theta_copy, &plan->prologue.copied_cells);
}

weft_status weft_plan_patches(const draft *d) {
    weft_diffusion_tables *t = &d->plan->tables;
    paver p = {d, .t = t};
    weft_patch_start end = {0};
    weft_status status = fill_tables(&p, &end);
    const struct {
        void *pointer;
        int64_t bytes;
    } tables[] = {{&t->starts, (t->patches + 1) * (int64_t)sizeof *t->starts},
                  {&t->edges, end.edge * (int64_t)sizeof *t->edges},
                  {&t->cells, end.cell * (int64_t)sizeof *t->cells},
                  {&t->vertices, end.vertex * (int64_t)sizeof *t->vertices},
                  {&t->thetas, end.theta * (int64_t)sizeof *t->thetas}};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        if (status == WEFT_OK)
            status = weft_diffusion_hold(d->plan, tables[i].pointer, tables[i].bytes);
        else
            free(*(void **)tables[i].pointer);
    }
    weft_patches_free(&p.patches);
    free(p.needs.neighbours);
    free(p.cells.points);
    free(p.copies);
    return status;
}
