/* Telling a file's format by its contents, and reading it. */
#ifndef WEFT_IO_READERS_H
#define WEFT_IO_READERS_H

#include "io/listing.h"
#include "io/stream/text.h"

/* Collective. Reads from text->source, which is open. The caller frees the entries and closes the
 * text, on failure too. */
weft_status weft_listing_read(const weft_context *ctx, weft_text *text, weft_wanted wanted,
                              weft_listing *listing);

#endif
