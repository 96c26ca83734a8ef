/* The steps from a mesh to a grid. */
#include "mesh/derive.h"

#include "core/memory.h"
#include "core/view.h"
#include "mesh/connect.h"
#include "mesh/geometry.h"
#include "mesh/number.h"

static weft_status tabulate(weft_context *ctx, const weft_mesh *mesh, weft_subdomain *subdomain,
                            weft_grid **made) {
    WEFT_TRY(weft_grid_open(ctx, subdomain->count, made));
    weft_grid *grid = *made;
    grid->surface = mesh->surface;
    for (int name = 0; name < WEFT_LOADED_TABLES; name++)
        WEFT_TRY(weft_grid_new_table(grid, name));
    WEFT_TRY(WEFT_NEW(grid->is_closed, grid->count[WEFT_VERTICES]));
    WEFT_TRY(weft_grid_connect(grid, subdomain));
    for (int set = 0; set < WEFT_POINT_SETS; set++) {
        for (int64_t point = 0; point < grid->count[set]; point++)
            memcpy(weft_reals(grid, WEFT_VERTEX_COORDINATES + set, point),
                   (char *)subdomain->records[set] + (size_t)point * mesh->sets[set].record_bytes,
                   2 * sizeof(double));
        grid->global[set] = subdomain->indices[set];
        subdomain->indices[set] = NULL;
    }
    return WEFT_OK;
}

static weft_status require_all_owned(const weft_grid *grid, const weft_mesh *mesh) {
    static const char *const tables[] = {"", "edges_of_vertex", "adjacent_cell_of_edge"};
    for (int set = WEFT_EDGES; set < WEFT_POINT_SETS; set++)
        if (grid->total[set] != mesh->sets[set].total)
            return WEFT_FAIL(WEFT_ERR_FORMAT, "%s leaves out %" PRId64 " of the %s", tables[set],
                             mesh->sets[set].total - grid->total[set], weft_set_names[set]);
    return WEFT_OK;
}

static weft_status finish(weft_grid *grid, const weft_mesh *mesh,
                          const weft_grid_options *options) {
    WEFT_TRY(weft_check_indexing(WEFT_I32, options->base));
    WEFT_TRY(require_all_owned(grid, mesh));
    WEFT_TRY(weft_grid_measure(grid, options));
    for (int name = 0; name < WEFT_LOADED_TABLES; name++) {
        if (mesh->lacks >> name & 1) {
            free(grid->tables[name]);
            grid->tables[name] = NULL;
        }
    }
    grid->base = options->base;
    grid->rings = options->halo;
    return weft_grid_number(grid, options->renumber);
}

weft_status weft_grid_from_mesh(weft_context *ctx, weft_mesh *mesh,
                                const weft_grid_options *options, weft_grid **grid) {
    weft_subdomain subdomain = {0};
    weft_status status = weft_subdomain_gather(ctx, mesh, options->halo, &subdomain);
    weft_mesh_free(mesh);
    if (status == WEFT_OK)
        status = weft_agree(ctx, tabulate(ctx, mesh, &subdomain, grid));
    weft_subdomain_free(&subdomain);
    WEFT_TRY(status);
    WEFT_TRY(weft_grid_count_owned(*grid));
    return weft_agree(ctx, finish(*grid, mesh, options));
}
