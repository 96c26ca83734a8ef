/* Matrices made from a name such as "grid7:100". No entry depends on the ranks or the threads. */
#ifndef WEFT_IO_GENERATE_GENERATORS_H
#define WEFT_IO_GENERATE_GENERATORS_H

#include "comm/setup/context.h"
#include "weft/io.h"

bool weft_names_generator(const char *source);
/* Adds the generators to the last error, if `source` looks like an attempt at one. */
void weft_hint_at_generators(const char *source);

/* Collective. */
weft_status weft_generate(const weft_context *ctx, const char *name, weft_type type, weft_csr *csr);

/* Not collective. Those of all nodes of a mesh. The caller frees the values, on failure too. */
weft_status weft_generate_coordinates(const char *name, weft_dense *table);

#endif
