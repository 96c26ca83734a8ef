/* One thread's chunk of a file's text, and the entries parsed from it. */
#ifndef WEFT_IO_MARKET_CHUNK_H
#define WEFT_IO_MARKET_CHUNK_H

#include "io/listing.h"
#include "io/market/cell.h"

/* The lines that start within a byte range of the body. */
typedef struct weft_text_chunk {
    const char *first, *end;
    weft_listed_entry *entries;    /* room for one in every two bytes; an array's lack indices */
    int64_t count, lines;          /* up to the fault, if there is one */
    int64_t mirrored;              /* entries off the diagonal, in a file with symmetry */
    int64_t first_line_by_side[2]; /* of an entry below and above the diagonal, or -1 */
    char fault[WEFT_FAULT_BYTES];
} weft_text_chunk;

#endif
