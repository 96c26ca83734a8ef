/* The process-wide locks around libraries that are not thread-safe. No thread holds two. */
#ifndef WEFT_CORE_LOCKS_H
#define WEFT_CORE_LOCKS_H

#include <stdbool.h>

typedef enum weft_library_lock {
    WEFT_LOCK_NETCDF,
    WEFT_LOCK_MUMPS,
    WEFT_LOCKS
} weft_library_lock;

void weft_lock(weft_library_lock which);
bool weft_try_lock(weft_library_lock which);
void weft_unlock(weft_library_lock which);

#endif
