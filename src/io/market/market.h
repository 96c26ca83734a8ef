/* Matrix Market text, read by all ranks and threads together. */
#ifndef WEFT_IO_MARKET_MARKET_H
#define WEFT_IO_MARKET_MARKET_H

#include "io/listing.h"
#include "io/stream/text.h"

/* Collective, as weft_listing_read. A vector needs no banner. */
weft_status weft_market_read(const weft_context *ctx, weft_text *text, weft_wanted wanted,
                             weft_listing *listing);

#endif
