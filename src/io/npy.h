/* NumPy's .npy format. */
#ifndef WEFT_IO_NPY_H
#define WEFT_IO_NPY_H

#include "io/source.h"

#define WEFT_NPY_MAGIC "\x93NUMPY"

enum {
    WEFT_NPY_HEADER_BYTES = 128
};

typedef struct weft_npy {
    weft_type type;
    bool swapped; /* its byte order is not this machine's */
    int64_t count;
} weft_npy;

/* Takes arrays with at most one extent other than 1. */
weft_status weft_npy_read_header(weft_source *source, weft_npy *npy);

/* After the header: converts elements `first` to `first + count - 1` to `type`. */
weft_status weft_npy_read_range(weft_source *source, const weft_npy *npy, int64_t first,
                                int64_t count, weft_type type, void *values);

void weft_npy_write_header(weft_type type, int64_t count, char header[WEFT_NPY_HEADER_BYTES]);

#endif
