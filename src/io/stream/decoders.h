/* The layers that need no optional library: a plain file, gzip and UTF-16. Each reads its head. */
#ifndef WEFT_IO_STREAM_DECODERS_H
#define WEFT_IO_STREAM_DECODERS_H

#include "io/stream/layer.h"

/* These two are the lowest layer. The file stays the caller's. The second passes a plain pipe
 * through. */
weft_status weft_push_file(weft_layer **top, int file, char *damage);
weft_status weft_push_gzip(weft_layer **top, int file, char *damage);

/* For text that starts with a byte-order mark. It gives UTF-8. */
weft_status weft_push_utf16(weft_layer **top);

#endif
