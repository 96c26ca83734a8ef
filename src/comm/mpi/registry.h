/* The list of the process's communicators, linked by `next`. */
#ifndef WEFT_COMM_MPI_REGISTRY_H
#define WEFT_COMM_MPI_REGISTRY_H

#include "comm/mpi/mpi_communicator.h"

/* Returns the list's head, which the caller may read and change until it unlocks. */
mpi_communicator **weft_mpi_lock_registry(void);
void weft_mpi_unlock_registry(void);

#endif
