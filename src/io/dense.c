/* Dense matrices in .npy files, and host arrays from one floating-point type to another. */
#include "weft/io.h"

#include "core/memory.h"
#include "core/sized.h"
#include "core/view.h"
#include "io/formats/npy.h"
#include "io/stream/output.h"

weft_status weft_convert(int64_t count, weft_type from_type, const void *from, weft_type to_type,
                         void *to) {
    if (count < 0 || !weft_is_floating(from_type) || !weft_is_floating(to_type))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "a conversion takes a count and floating-point types");
    if (count == 0)
        return WEFT_OK;
    WEFT_REQUIRE(from);
    WEFT_REQUIRE(to);
    for (int64_t i = 0; i < count; i++) {
        double value = weft_floating_at(from, from_type, i);
        weft_set_floating(to, to_type, i, value);
        if (fabs(value) > 65504 && !isinf(value) && isinf(weft_floating_at(to, to_type, i)))
            return WEFT_FAIL(WEFT_ERR_LIMIT, "element %" PRId64 " is %g, too large for %s", i,
                             value, weft_type_name(to_type));
    }
    return WEFT_OK;
}

static weft_status read_matrix(weft_source *source, weft_dense *dense) {
    weft_npy npy;
    if (!weft_source_starts_with(source, WEFT_NPY_MAGIC))
        return WEFT_FAIL(WEFT_ERR_FORMAT, "%s is not a .npy file", source->path);
    WEFT_TRY(weft_npy_read_header(source, &npy));
    if (npy.dims != 2)
        return WEFT_FAIL(WEFT_ERR_FORMAT,
                         "%s: the array has the shape %s, and a matrix has 2 dimensions",
                         source->path, npy.shape);
    dense->rows = npy.extents[0];
    dense->cols = npy.extents[1];
    dense->type = weft_is_floating(npy.type) ? npy.type : WEFT_F64;
    dense->order = npy.is_fortran ? WEFT_ORDER_FORTRAN : WEFT_ORDER_C;
    size_t size = weft_type_bytes(dense->type);
    if (npy.count > source->most_bytes / npy.element_bytes)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "%s is too short for the shape %s: it is truncated",
                         source->path, npy.shape);
    if ((double)npy.count * (double)size > weft_host_memory_bytes())
        return WEFT_FAIL(WEFT_ERR_MEMORY, "%s: the shape %s does not fit this host's memory",
                         source->path, npy.shape);
    WEFT_TRY(WEFT_ALLOCATED(dense->values = weft_array(npy.count, size)));
    return weft_npy_read_range(source, &npy, 0, npy.count, dense->type, dense->values);
}

weft_status weft_dense_read(const char *path, weft_dense *dense) {
    WEFT_REQUIRE(path);
    weft_dense ours = WEFT_DENSE_INIT;
    weft_source source;
    weft_status status = weft_source_open(path, (weft_source_use){0}, &source);
    if (status == WEFT_OK)
        status = read_matrix(&source, &ours);
    weft_source_close(&source);
    if (status == WEFT_OK)
        status = weft_sized_write(dense, &ours, "weft_dense");
    if (status != WEFT_OK)
        free(ours.values);
    return status;
}

void weft_dense_free(weft_dense *dense) {
    if (!dense)
        return;
    free(dense->values);
    dense->values = NULL;
}

static weft_status write_matrix(const char *path, const weft_dense *d, weft_output *output) {
    char header[WEFT_NPY_HEADER_BYTES];
    const int64_t extents[] = {d->rows, d->cols};
    weft_npy_write_header(d->type, d->order, 2, extents, header);
    WEFT_TRY(weft_output_open(path, output));
    if (weft_has_extension(path, ".gz"))
        WEFT_TRY(weft_output_compress(output));
    WEFT_TRY(weft_output_write(output, header, sizeof header));
    size_t bytes = (size_t)d->rows * (size_t)d->cols * weft_type_bytes(d->type);
    if (bytes > 0)
        WEFT_TRY(weft_output_write(output, d->values, bytes));
    return weft_output_commit(output);
}

weft_status weft_dense_write(const char *path, const weft_dense *dense) {
    weft_dense ours = WEFT_DENSE_INIT;
    WEFT_REQUIRE(path);
    WEFT_REQUIRE(dense);
    WEFT_TRY(weft_sized_read(&ours, dense, "weft_dense"));
    if (!weft_is_floating(ours.type) || ours.type == WEFT_BF16)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s: a .npy matrix is f64, f32 or f16", path);
    if (ours.rows < 0 || ours.cols < 0 || (unsigned)ours.order > WEFT_ORDER_FORTRAN)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s: the matrix has a negative size, or no known order",
                         path);
    if (ours.rows > 0 && ours.cols > 0)
        WEFT_REQUIRE(ours.values);
    weft_output output = {0};
    weft_status status = write_matrix(path, &ours, &output);
    weft_output_abandon(&output);
    return status;
}
