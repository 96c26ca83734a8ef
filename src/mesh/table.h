/* Reading the caller's tables. */
#ifndef WEFT_MESH_TABLE_H
#define WEFT_MESH_TABLE_H

#include "mesh/grid.h"

/* Checks a table of `points` x `width`, and gives `ours` its strides. `what` names it. */
weft_status weft_table_read(const weft_table *theirs, int64_t points, int width, const char *what,
                            weft_table *ours);

/* Likewise for one that may have levels. */
weft_status weft_table_read_levels(const weft_table *theirs, int64_t points, int width,
                                   const char *what, weft_table *ours);

/* Both need a table that weft_table_read has accepted. The first says whether it stores one slot of
 * all points before the next, as Fortran's (points, slots) does. */
bool weft_table_is_slot_major(const weft_table *theirs, int width);
bool weft_table_has_default_strides(const weft_table *theirs, int width);
/* For coefficients with default strides beside slot-major neighbours. Their values cannot show a
 * misreading, and a model that stores one table in Fortran's way stores the other so too. */
weft_status weft_refuse_default_strides(const char *coefficients, const char *neighbours);

int64_t weft_table_place(const weft_table *table, int64_t point, int slot);
double weft_table_real_on(const weft_table *table, int64_t point, int slot, int level);

static inline double weft_table_real(const weft_table *table, int64_t point, int slot) {
    return weft_table_real_on(table, point, slot, 0);
}

/* Likewise for neighbours of the points `rows` among the points `names`, all of which it checks. */
weft_status weft_table_read_neighbours(const weft_grid *grid, const weft_table *theirs,
                                       weft_points rows, int width, weft_points names,
                                       const char *what, weft_table *ours);

/* From 0, or WEFT_MISSING or WEFT_BEYOND_HALO. */
int64_t weft_table_neighbour(const weft_grid *grid, const weft_table *table, weft_points names,
                             int64_t point, int slot);

#endif
