/* The formats that store a matrix as one array after another. */
#ifndef WEFT_IO_FORMATS_FORMATS_H
#define WEFT_IO_FORMATS_FORMATS_H

#include "io/formats/stored.h"

/* Only `settle` is collective. It and `find_rhs` may be null. */
typedef struct weft_file_format {
    bool (*recognises)(const weft_source *source); /* by its head */
    weft_status (*read)(weft_stored *s);
    weft_status (*find_rhs)(weft_text *text, bool *is_there); /* if one can follow the matrix */
    weft_status (*settle)(weft_stored *s); /* what no rank can tell from its share */
} weft_file_format;

extern const weft_file_format weft_npz_format, weft_npy_format, weft_petsc_format,
    weft_harwell_boeing_format;

#endif
