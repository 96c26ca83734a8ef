/* NumPy's .npy format. */
#ifndef WEFT_IO_FORMATS_NPY_H
#define WEFT_IO_FORMATS_NPY_H

#include "core/halves.h"
#include "io/stream/source.h"
#include "weft/view.h"

#define WEFT_NPY_MAGIC "\x93NUMPY"

enum {
    WEFT_NPY_HEADER_BYTES = 128
};

typedef struct weft_npy {
    weft_type type; /* WEFT_I64 for any integer, and for bool */
    int element_bytes;
    bool is_signed;
    bool swapped; /* its byte order is not this machine's */
    bool is_fortran;
    int dims, long_dims; /* the second counts the extents other than 1 */
    int64_t extents[3];  /* the first of them */
    int64_t count;
    int64_t passed; /* elements that have been read or skipped */
    char shape[96]; /* for messages */
} weft_npy;

weft_status weft_npy_read_header(weft_source *source, weft_npy *npy);

/* Skips `gap` elements, and converts the next `count` to `type`. */
weft_status weft_npy_read_range(weft_source *source, weft_npy *npy, int64_t gap, int64_t count,
                                weft_type type, void *values);
/* After the header: a range of the first dimension, as an array in the file's own order. */
weft_status weft_npy_read_rows(weft_source *source, weft_npy *npy, int64_t first, int64_t rows,
                               weft_type type, void *values);

/* Reads a whole file that is one short string, as printable ASCII. */
weft_status weft_npy_read_word(weft_source *source, char *word, size_t capacity);

/* Of 1 or 2 dimensions. */
void weft_npy_write_header(weft_type type, weft_order order, int dims, const int64_t *extents,
                           char header[WEFT_NPY_HEADER_BYTES]);
/* For a file that is one string of `length` bytes. */
void weft_npy_write_word_header(int length, char header[WEFT_NPY_HEADER_BYTES]);

#endif
