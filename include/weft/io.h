/* Matrices, vectors, grids and graphs in files, and generators; docs/files.md has the formats.
 * All arrays here are in host memory. If one rank fails, all return its error. Threads that
 * read or write grids and fields at once, each on its own context, take turns in netCDF. */
#ifndef WEFT_IO_H
#define WEFT_IO_H

#include "weft/grid.h"
#include "weft/matrix.h"

/* Collective. Gives each rank a range of the rows of a file in any of the formats, or of a
 * generator such as "grid7:100", split for equal work, with base 0 and ascending, distinct columns.
 * `csr` starts as WEFT_CSR_INIT; its arrays are then the caller's, until weft_csr_free.
 * A real type refuses a complex file. */
WEFT_API weft_status weft_csr_load(weft_context *ctx, const char *source, weft_type value_type,
                                   weft_csr *csr);

/* Likewise, but csr->value_type is real or complex as the source is, in this precision. */
WEFT_API weft_status weft_csr_load_as_stored(weft_context *ctx, const char *source,
                                             weft_type precision, weft_csr *csr);

/* Collective. Moves the rows of a loaded CSR between the ranks, and replaces its arrays, so that
 * each rank's range starts at a multiple of `block_size`, as the rows of whole nodes do. */
WEFT_API weft_status weft_csr_align(weft_context *ctx, int block_size, weft_csr *csr);

/* Collective. Writes the ranks' rows, from host memory, in the format that the name's ending says:
 * .mtx, .npz, .petsc, or .petsc64 for a PETSc with 64-bit indices, and gzipped with .gz after
 * that. Each row has ascending, distinct columns. The file appears whole or not at all. */
WEFT_API weft_status weft_csr_write(weft_context *ctx, const char *path, const weft_csr *csr);

/* Collective. Says whether right-hand sides follow the matrix in a file, as they may in PETSc's
 * format and Harwell-Boeing. Reading that file as a vector then gives them. A pipe has none. */
WEFT_API weft_status weft_rhs_find(weft_context *ctx, const char *source, int *is_there);

/* Frees the arrays of weft_csr_load and clears the pointers. Accepts null. */
WEFT_API void weft_csr_free(weft_csr *csr);

/* Collective. Reads a vector from any format of matrices, or a column or row of CSV. Each rank
 * takes the next `count` elements; the file must have as many as all ranks take together. */
WEFT_API weft_status weft_vector_read(weft_context *ctx, const char *path, weft_type type,
                                      int64_t count, void *values);

/* Collective. Writes the ranks' elements in rank order: as .npy, .petsc or .petsc64 if the name
 * ends so, else as a Matrix Market array that reads back to the same bits, gzipped if the name ends
 * in .gz. The file appears whole or not at all. */
WEFT_API weft_status weft_vector_write(weft_context *ctx, const char *path, weft_type type,
                                       int64_t count, const void *values);

/* Not collective. Writes what a solve's monitor was told: as a plot, with a line at the tolerance,
 * if the name ends in .svg, and else as CSV. The file appears whole or not at all. */
WEFT_API weft_status weft_history_write(const char *path, const double *residuals, int64_t count,
                                        double tolerance);

/* Not collective. Draws the pattern of a whole matrix as SVG. With `places`, the new number from 0
 * of each row and column, it also draws it in that order. The file appears whole or not at all. */
WEFT_API weft_status weft_pattern_write(const char *path, const weft_csr *csr,
                                        const int64_t *places);

/* A whole matrix, without gaps. The calls on it are not collective. */
typedef struct weft_dense {
    size_t size;
    int64_t rows, cols;
    weft_type type;
    weft_order order;
    void *values;
} weft_dense;

#define WEFT_DENSE_INIT                                                                            \
    { sizeof(weft_dense), 0, 0, WEFT_F64, WEFT_ORDER_C, NULL }

/* Reads a .npy file in its own order and type, but integers as f64. `dense` starts as
 * WEFT_DENSE_INIT; its values are then the caller's, until weft_dense_free. */
WEFT_API weft_status weft_dense_read(const char *path, weft_dense *dense);
WEFT_API void weft_dense_free(weft_dense *dense);
/* As .npy, which has no bf16, and gzipped if the name ends in .gz. The file appears whole or not at
 * all. */
WEFT_API weft_status weft_dense_write(const char *path, const weft_dense *dense);

/* Reads a row of 1 to 3 coordinates for each node, as row-major f64, from .npy, a text table or a
 * "mesh:" generator. `rows` are those of the whole matrix, and must be a multiple of the nodes.
 * `coordinates` starts as WEFT_DENSE_INIT; its values are the caller's, until weft_dense_free. */
WEFT_API weft_status weft_coordinates_read(const char *source, int64_t rows,
                                           weft_dense *coordinates);

/* Collective. Like weft_vector_read, but the file may also be a dense array whose
 * columns are several vectors. Each rank takes the next `rows` rows, in the file's order. `vectors`
 * starts as WEFT_DENSE_INIT; its values are then the caller's, until weft_dense_free. */
WEFT_API weft_status weft_vectors_read(weft_context *ctx, const char *path, weft_type type,
                                       int64_t rows, weft_dense *vectors);

/* Collective. Like weft_vector_write, for the ranks' rows of an array. All ranks have the same
 * columns and order. */
WEFT_API weft_status weft_vectors_write(weft_context *ctx, const char *path,
                                        const weft_dense *vectors);

/* Between any two floating-point types, rounding to the nearest. It fails at a finite value that
 * would become infinite. The arrays do not overlap. */
WEFT_API weft_status weft_convert(int64_t count, weft_type from_type, const void *from,
                                  weft_type to_type, void *to);

/* Collective. Reads an ICON grid file, or generates "torus:NXxNY" or "icosahedron:RnBk", splits it
 * along a space-filling curve and derives its tables. `options` may be null. */
WEFT_API weft_status weft_grid_load(weft_context *ctx, const char *source,
                                    const weft_grid_options *options, weft_grid **grid);

/* A variable of a netCDF file, in which the points are in the order of their global indices. */
typedef struct weft_field {
    size_t size;
    const char *name;
    weft_points points;
    int levels;
    double *values; /* [level][point], for all of this rank's points; NaN stands for _FillValue */
    int64_t slots;  /* for reading: above 1, a dimension of that length, which `values` has first */
} weft_field;

#define WEFT_FIELD_INIT                                                                            \
    { sizeof(weft_field), NULL, WEFT_VERTICES, 0, NULL, 0 }

/* Collective. Given the name and the points, sets the levels and the values, halo included. Those
 * are the caller's, until weft_field_free. It refuses a field whose uuidOfHGrid or coordinates
 * are not those of a loaded grid. */
WEFT_API weft_status weft_field_read(const weft_grid *grid, const char *path, weft_field *field);
WEFT_API void weft_field_free(weft_field *field);

/* These three are collective. The first says whether a netCDF file has a variable. */
WEFT_API weft_status weft_variable_find(weft_context *ctx, const char *path, const char *name,
                                        int *is_there);
/* Reads a global attribute of `count` numbers. If the file lacks it, `values` stay as they are. */
WEFT_API weft_status weft_attribute_read(weft_context *ctx, const char *path, const char *name,
                                         double *values, int count);
/* Reads a variable that has `count` values along one dimension, such as the levels' heights. */
WEFT_API weft_status weft_profile_read(weft_context *ctx, const char *path, const char *name,
                                       double *values, int count);

/* Collective. Writes the owned points of fields, as (level, point) of `type`,
 * with the coordinates and bounds of a loaded grid. The file appears whole or not at all. */
WEFT_API weft_status weft_fields_write(const weft_grid *grid, const char *path, weft_type type,
                                       const weft_field *fields, int count);

/* Collective. Records a Standard Task Graph file as empty nodes, with its costs and edges, on each
 * rank. Task t is node t - 1. */
WEFT_API weft_status weft_graph_read(weft_context *ctx, const char *path, weft_graph **graph);

/* Not collective. Writes this rank's schedule for Graphviz. */
WEFT_API weft_status weft_graph_write_dot(const weft_graph *graph, const char *path);

/* Collective. Writes what weft_trace_start began for Perfetto, and if that succeeds ends the trace.
 */
WEFT_API weft_status weft_trace_write(weft_context *ctx, const char *path);

#endif
