/* weft_coordinates_read: the nodes of a mesh, from .npy, a text table or a generator. */
#include "weft/io.h"

#include "core/memory.h"
#include "core/sized.h"
#include "io/formats/npy.h"
#include "io/generate/generators.h"
#include "io/market/table.h"

#include <math.h>

static weft_status to_row_major(weft_dense *table) {
    double *columns = table->values, *rows;
    WEFT_TRY(WEFT_NEW(rows, table->rows * table->cols));
    for (int64_t row = 0; row < table->rows; row++)
        for (int64_t col = 0; col < table->cols; col++)
            rows[row * table->cols + col] = columns[col * table->rows + row];
    free(columns);
    table->values = rows;
    return WEFT_OK;
}

static weft_status check_finite(const char *path, const weft_dense *table) {
    const double *values = table->values;
    for (int64_t at = 0; at < table->rows * table->cols; at++)
        if (!isfinite(values[at]))
            return WEFT_FAIL(WEFT_ERR_FORMAT,
                             "%s: node %" PRId64 ", counted from 0, has a coordinate that is %s",
                             path, at / table->cols, isnan(values[at]) ? "NaN" : "infinite");
    return WEFT_OK;
}

static weft_status check_nodes(const char *path, int64_t nodes, int64_t rows) {
    if (nodes > 0 && nodes <= rows && rows % nodes == 0)
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_FORMAT,
                     "%s: there are coordinates of %" PRId64 " nodes, but the matrix has %" PRId64
                     " rows, which is no multiple of that",
                     path, nodes, rows);
}

static weft_status read_npy(weft_source *source, int64_t rows, weft_dense *table) {
    weft_npy npy;
    WEFT_TRY(weft_npy_read_header(source, &npy));
    table->cols = npy.dims == 1 ? 1 : npy.dims == 2 ? npy.extents[1] : 0;
    if (table->cols < 1 || table->cols > WEFT_MAX_DIMENSIONS)
        return WEFT_FAIL(WEFT_ERR_FORMAT,
                         "%s: the array is %s, and must have a row for each node and 1 to %d "
                         "columns",
                         source->path, npy.shape, WEFT_MAX_DIMENSIONS);
    table->rows = npy.count / table->cols;
    WEFT_TRY(check_nodes(source->path, table->rows, rows));
    WEFT_TRY(WEFT_ALLOCATED(table->values = weft_array(npy.count, sizeof(double))));
    WEFT_TRY(weft_npy_read_range(source, &npy, 0, npy.count, WEFT_F64, table->values));
    if (npy.is_fortran)
        WEFT_TRY(to_row_major(table));
    return check_finite(source->path, table);
}

static weft_status read_file(const char *path, int64_t rows, weft_dense *table) {
    weft_text text = {0};
    weft_status status = weft_source_open(path, (weft_source_use){0}, &text.source);
    if (status == WEFT_OK)
        status = weft_source_starts_with(&text.source, WEFT_NPY_MAGIC)
                     ? read_npy(&text.source, rows, table)
                     : weft_csv_read_table(&text, rows, table);
    weft_text_close(&text);
    return status;
}

weft_status weft_coordinates_read(const char *source, int64_t rows, weft_dense *coordinates) {
    weft_dense table = WEFT_DENSE_INIT;
    WEFT_TRY(weft_sized_write(coordinates, &table, "weft_dense"));
    WEFT_REQUIRE(source);
    weft_status status = weft_names_generator(source) ? weft_generate_coordinates(source, &table)
                                                      : read_file(source, rows, &table);
    if (status == WEFT_OK)
        status = check_nodes(source, table.rows, rows);
    if (status == WEFT_OK)
        status = weft_sized_write(coordinates, &table, "weft_dense");
    if (status != WEFT_OK)
        free(table.values);
    return status;
}
