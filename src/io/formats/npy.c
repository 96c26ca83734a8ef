/* Reading and writing .npy headers, and converting the elements. */
#include "io/formats/npy.h"

#include "core/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_HEADER_BYTES = 4096,
    BLOCK_ELEMENTS = 4096
};

static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
static const char *const type_codes[] = {
    [WEFT_F64] = "f8", [WEFT_F32] = "f4",   [WEFT_I32] = "i4", [WEFT_I64] = "i8",
    [WEFT_F16] = "f2", [WEFT_C128] = "c16", [WEFT_C64] = "c8"};

/* What follows a key of the header's dictionary, past the colon and any quote or bracket. */
static const char *value_of(const char *dictionary, const char *key) {
    const char *at = strstr(dictionary, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": (") : NULL;
}

static bool is_swapped(const char *descr) {
    return descr[0] == (native_order == '<' ? '>' : '<');
}

static weft_status read_type(const weft_source *source, const char *descr, weft_npy *npy) {
    char kind = (char)(descr[0] ? descr[1] : 0);
    long bytes = kind ? strtol(descr + 2, NULL, 10) : 0;
    npy->type = WEFT_I64;
    npy->element_bytes = (int)(bytes & 31);
    npy->is_signed = kind == 'i';
    npy->swapped = is_swapped(descr);
    if (kind && strchr("biu", kind) && (bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8))
        return WEFT_OK;
    for (npy->type = WEFT_F64; npy->type <= WEFT_C64; npy->type++)
        if (type_codes[npy->type] && kind == type_codes[npy->type][0] &&
            bytes == (long)weft_type_bytes(npy->type))
            return WEFT_OK;
    return weft_source_fail(source, "the dtype is none of float64, float32, float16, complex128, "
                                    "complex64, an integer and bool: convert it with astype");
}

static weft_status read_shape(const weft_source *source, const char *shape, weft_npy *npy) {
    for (npy->count = 1; *shape != ')'; npy->dims++) {
        char *end;
        int64_t extent = strtoll(shape, &end, 10);
        if (end == shape || extent < 0 ||
            (extent > 0 && weft_max(1, npy->count) > INT64_MAX / 16 / extent))
            return weft_source_fail(source, "the shape in the .npy header cannot be read");
        if (npy->dims < 3)
            npy->extents[npy->dims] = extent;
        npy->long_dims += extent != 1;
        npy->count *= extent;
        weft_append(npy->shape, sizeof npy->shape, "%s%" PRId64, npy->dims ? " x " : "", extent);
        shape = end + strspn(end, "L, ");
    }
    if (npy->dims == 0)
        weft_append(npy->shape, sizeof npy->shape, "()");
    return WEFT_OK;
}

/* `dictionary` starts zeroed. */
static weft_status read_dictionary(weft_source *source, char dictionary[MAX_HEADER_BYTES + 1]) {
    unsigned char start[12] = {0};
    weft_source_read(source, (char *)start, 10);
    if (start[6] > 1) /* versions 2 and 3 give the length in four bytes */
        weft_source_read(source, (char *)start + 10, 2);
    int64_t length = start[8] | start[9] << 8 | start[10] << 16 | (int64_t)start[11] << 24;
    if (start[6] < 1 || start[6] > 3 || length > MAX_HEADER_BYTES ||
        weft_source_read(source, dictionary, length) < length)
        return weft_source_fail(source, "the .npy header is truncated, or of an unknown version");
    if (!value_of(dictionary, "descr") || !value_of(dictionary, "shape"))
        return weft_source_fail(source, "the .npy header has no dtype or no shape");
    return WEFT_OK;
}

weft_status weft_npy_read_header(weft_source *source, weft_npy *npy) {
    char dictionary[MAX_HEADER_BYTES + 1] = "";
    WEFT_TRY(read_dictionary(source, dictionary));
    const char *order = value_of(dictionary, "fortran_order");
    *npy = (weft_npy){.is_fortran = order && *order == 'T'};
    WEFT_TRY(read_type(source, value_of(dictionary, "descr"), npy));
    return read_shape(source, value_of(dictionary, "shape"), npy);
}

/* Dropping the zeros reads bytes and UTF-32 alike. */
weft_status weft_npy_read_word(weft_source *source, char *word, size_t capacity) {
    char dictionary[MAX_HEADER_BYTES + 1] = "", bytes[64];
    size_t length = 0;
    WEFT_TRY(read_dictionary(source, dictionary));
    int64_t got = weft_source_read(source, bytes, sizeof bytes);
    for (const char *at = bytes; at < bytes + got && length + 1 < capacity; at++)
        if (*at)
            word[length++] = (char)(*at >= ' ' && *at < 127 ? *at : '?');
    word[length] = 0;
    return source->damage[0] ? weft_source_fail(source, "damage") : WEFT_OK;
}

/* Counts each part of a complex element. */
static double element_at(const weft_npy *npy, const uint64_t *block, int64_t at) {
    int64_t bytes = npy->element_bytes / weft_type_parts(npy->type), unused = 64 - 8 * bytes;
    uint16_t half;
    memcpy(&half, (const char *)block + bytes * at, sizeof half);
    uint64_t bits = bytes > 2    ? weft_bits_at(block, (size_t)bytes, at)
                    : bytes == 2 ? half
                                 : ((const uint8_t *)block)[at];
    bits = npy->swapped ? __builtin_bswap64(bits) >> unused : bits;
    if (npy->type == WEFT_I64)
        return npy->is_signed ? (double)((int64_t)(bits << unused) >> unused) : (double)bits;
    if (npy->type == WEFT_F16)
        return weft_widen_half(WEFT_F16, (uint16_t)bits);
    union {
        double f64;
        float f32;
    } element = {0};
    weft_set_bits(&element, (size_t)bytes, 0, bits);
    return bytes == 8 ? element.f64 : element.f32;
}

weft_status weft_npy_read_range(weft_source *source, weft_npy *npy, int64_t gap, int64_t count,
                                weft_type type, void *values) {
    int64_t size = npy->element_bytes, first = npy->passed + gap;
    int stored_parts = weft_type_parts(npy->type), parts = weft_type_parts(type);
    uint64_t block[2 * BLOCK_ELEMENTS];
    if (stored_parts > parts)
        return weft_source_fail(source, "the values are complex, but real ones are needed");
    type = weft_real_type(type);
    npy->passed = first + count;
    weft_source_skip(source, gap * size);
    for (int64_t done = 0; done < count; done += BLOCK_ELEMENTS) {
        int64_t step = weft_min(BLOCK_ELEMENTS, count - done);
        if (weft_source_read(source, (char *)block, step * size) < step * size)
            return weft_source_fail(source,
                                    "the file ends before its last element: it is truncated");
        for (int64_t i = 0; i < parts * step; i++) {
            double value =
                i % parts < stored_parts ? element_at(npy, block, i * stored_parts / parts) : 0;
            if (type == WEFT_F32 && isinf((float)value) && !isinf(value))
                return WEFT_FAIL(WEFT_ERR_FORMAT, "%s: element %" PRId64 " is too large for f32",
                                 source->path, first + done + i / parts);
            weft_set_floating(values, type, parts * done + i, value);
        }
    }
    if (first + count == npy->count)
        weft_source_skip(source, INT64_MAX); /* a checksum comes only at the end */
    return source->damage[0] ? weft_source_fail(source, "damage") : WEFT_OK;
}

weft_status weft_npy_read_rows(weft_source *source, weft_npy *npy, int64_t first, int64_t rows,
                               weft_type type, void *values) {
    int64_t length = npy->extents[0], width = length ? npy->count / length : 0;
    if (!npy->is_fortran)
        return weft_npy_read_range(source, npy, first * width, rows * width, type, values);
    for (int64_t column = 0; column < width; column++)
        WEFT_TRY(
            weft_npy_read_range(source, npy, column ? length - rows : first, rows, type,
                                (char *)values + (size_t)(column * rows) * weft_type_bytes(type)));
    return WEFT_OK;
}

static void write_header(const char *descr, weft_order order, const char *shape, char *header) {
    const char start[10] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, WEFT_NPY_HEADER_BYTES - 10, 0};
    memset(header, ' ', WEFT_NPY_HEADER_BYTES);
    memcpy(header, start, sizeof start);
    int length = snprintf(header + sizeof start, WEFT_NPY_HEADER_BYTES - sizeof start,
                          "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", descr,
                          order == WEFT_ORDER_C ? "False" : "True", shape);
    header[sizeof start + (size_t)length] = ' ';
    header[WEFT_NPY_HEADER_BYTES - 1] = '\n';
}

void weft_npy_write_header(weft_type type, weft_order order, int dims, const int64_t *extents,
                           char header[WEFT_NPY_HEADER_BYTES]) {
    char descr[8], shape[44] = "";
    snprintf(descr, sizeof descr, "%c%s", native_order, type_codes[type]);
    for (int dim = 0; dim < dims; dim++)
        weft_append(shape, sizeof shape, dim ? " %" PRId64 : "%" PRId64 ",", extents[dim]);
    write_header(descr, order, shape, header);
}

void weft_npy_write_word_header(int length, char header[WEFT_NPY_HEADER_BYTES]) {
    char descr[16];
    snprintf(descr, sizeof descr, "|S%d", length);
    write_header(descr, WEFT_ORDER_C, "", header);
}
