/* Optional libraries, which are loaded when a call needs them and then stay loaded. */
#ifndef WEFT_CORE_LIBRARY_H
#define WEFT_CORE_LIBRARY_H

#include "core/error.h"

#include <dlfcn.h>

/* From the folder in which the build found it, or else from the loader's path. */
weft_status weft_library_open(const char *folder, const char *soname, int flags, void **library);
/* `call` points to a function pointer. */
weft_status weft_library_find(void *library, const char *name, void *call);

#endif
