/* The header of a Matrix Market file. */
#ifndef WEFT_IO_MARKET_MARKET_HEADER_H
#define WEFT_IO_MARKET_MARKET_HEADER_H

#include "io/listing.h"
#include "io/market/csv.h"

typedef struct weft_market_header {
    bool is_array, is_pattern, is_complex;
    bool is_vector; /* its entries have no column number */
    bool is_csv;    /* a vector without a banner, whose length is known only at its end */
    weft_csv_layout csv;
    weft_symmetry symmetry;
    int64_t rows, cols;
    int64_t listed;    /* the entries or values that are to follow */
    int64_t size_line; /* its number, and so the lines before the body */
    int64_t banner_line, body_offset;
} weft_market_header;

/* Not collective. Where a vector of `length` is wanted, and not WEFT_AUTO, it needs no banner. */
weft_status weft_market_read_header(weft_text *text, int64_t length, bool allow_complex,
                                    weft_market_header *header);

#endif
