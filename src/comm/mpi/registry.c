/* The list of the process's communicators, for MPI_Finalize and for deadlock detection. */
#include "comm/mpi/registry.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static mpi_communicator *communicators;

mpi_communicator **weft_mpi_lock_registry(void) {
    pthread_mutex_lock(&lock);
    return &communicators;
}

void weft_mpi_unlock_registry(void) {
    pthread_mutex_unlock(&lock);
}
