/* The tables that a grid derives from its others, when they are first asked for. */
#ifndef WEFT_MESH_COEFFICIENTS_H
#define WEFT_MESH_COEFFICIENTS_H

#include "mesh/grid.h"

/* Not collective. Fails unless the grid has the table, or can derive it. */
weft_status weft_grid_provide_table(weft_grid *grid, weft_table_name name);
/* For a table that has been replaced: forgets those that were derived from it. */
void weft_grid_drop_derived(weft_grid *grid, weft_table_name source);

#endif
