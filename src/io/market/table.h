/* A text table of coordinates, as NumPy, pandas, R, spreadsheets and meshers save it. Titles and a
 * header may come first, and an index or a name may start each line. */
#ifndef WEFT_IO_MARKET_TABLE_H
#define WEFT_IO_MARKET_TABLE_H

#include "io/stream/text.h"
#include "weft/io.h"

enum {
    WEFT_MAX_DIMENSIONS = 3
};

/* Not collective. Reads from text->source, which is open, as row-major f64. The matrix's `rows`
 * decide whether a first line such as 0,1,2 is a header. The caller closes the text and frees the
 * values, on failure too. */
weft_status weft_csv_read_table(weft_text *text, int64_t rows, weft_dense *table);

#endif
