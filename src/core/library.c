/* dlopen and dlsym, with Weft's errors. */
#include "core/library.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

weft_status weft_library_open(const char *folder, const char *soname, int flags, void **library) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, soname);
    if (!(*library = dlopen(path, flags)))
        *library = dlopen(soname, flags);
    return *library ? WEFT_OK : WEFT_FAIL(WEFT_ERR_FILE, "%s", dlerror());
}

weft_status weft_library_find(void *library, const char *name, void *call) {
    void *address = dlsym(library, name);
    memcpy(call, &address, sizeof address);
    return address ? WEFT_OK : WEFT_FAIL(WEFT_ERR_FILE, "%s", dlerror());
}
