/* Allocation-fault injection: counts the memory and handles that the library holds, and makes one
 * allocation request of the test's choice fail. */
#ifndef WEFT_TESTS_ALLOCATION_FAULTS_H
#define WEFT_TESTS_ALLOCATION_FAULTS_H

#include "support/harness.h"

typedef enum resource {
    HOST_MEMORY,
    GPU_MEMORY, /* pinned and shared memory too */
    GPU_HANDLES,
    MPI_HANDLES,
    RESOURCES
} resource;

typedef struct usage {
    int64_t count[RESOURCES];
    int64_t host_bytes;
    int64_t requests; /* so far, of those that could have been refused */
} usage;

/* Starts from nothing. Request number `refused`, from 1, will fail. */
void start_counting(int64_t refused, bool refuses_host);
/* Also counts what this context takes from its GPU. */
void watch_device(weft_context *ctx);
/* While it is true, requests are neither numbered nor refused. */
void suspend_faults(bool suspended);
/* For the checks that precede large allocations; 0 is the true amount. */
void pretend_host_memory(double bytes);
usage held_now(void);
usage stop_counting(void);

/* Called by mpi_handles.c. */
void count_mpi_handles(int change);

#endif
