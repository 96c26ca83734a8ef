/* Peers that need a library, as modules beside the program. */
#ifndef WEFT_BENCH_MODULES_H
#define WEFT_BENCH_MODULES_H

#include "job.h"

typedef struct module {
    const char *name;
    bool looked_for;
    void *entry;
} module;

/* Collective. Sets the function pointer at `function`, to null if the module is missing, which it
 * says once. A module stays loaded, since its library may have started threads. */
void find_entry(job *j, module *m, const char *symbol, void *function);

#endif
