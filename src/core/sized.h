/* Public structs that begin with their size, so that a caller built against an older, shorter
 * version keeps working. */
#ifndef WEFT_CORE_SIZED_H
#define WEFT_CORE_SIZED_H

#include "core/error.h"

/* Overlays the caller's fields on `ours`, which holds the defaults. `theirs` may be null. */
weft_status weft_sized_read(void *ours, const void *theirs, const char *type_name);

/* Fills as much of `theirs` as it has room for. */
weft_status weft_sized_write(void *theirs, const void *ours, const char *type_name);

#endif
