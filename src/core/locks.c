/* The process-wide locks around libraries that are not thread-safe. */
#include "core/locks.h"

#include <pthread.h>

static pthread_mutex_t locks[WEFT_LOCKS] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

static void take_all(void) {
    for (int i = 0; i < WEFT_LOCKS; i++)
        pthread_mutex_lock(&locks[i]);
}

static void release_all(void) {
    for (int i = 0; i < WEFT_LOCKS; i++)
        pthread_mutex_unlock(&locks[i]);
}

/* A fork waits for the calls in progress, so that the child finds the libraries sound and the locks
 * free. */
static void guard_forks(void) {
    pthread_atfork(take_all, release_all, release_all);
}

static pthread_mutex_t *mutex_of(weft_library_lock which) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_forks);
    return &locks[which];
}

void weft_lock(weft_library_lock which) {
    pthread_mutex_lock(mutex_of(which));
}

bool weft_try_lock(weft_library_lock which) {
    return pthread_mutex_trylock(mutex_of(which)) == 0;
}

void weft_unlock(weft_library_lock which) {
    pthread_mutex_unlock(&locks[which]);
}
