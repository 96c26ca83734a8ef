/* Keeps what MPI leaks out of LeakSanitizer's reports. Suppressions alone would need the slow
 * unwinder to reach MPI's frames, which costs each process about a second. */
#ifndef WEFT_CLI_LEAKS_H
#define WEFT_CLI_LEAKS_H

#include <mpi.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define IF_SANITIZED(call) call
#else
#define IF_SANITIZED(call) (void)0
#endif

static inline void start_mpi(int thread_level) {
    int provided;
    IF_SANITIZED(__lsan_disable());
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    IF_SANITIZED(__lsan_enable());
}

/* The check replaces the one at exit, by when MPI has unloaded the modules that hold its memory. */
static inline void stop_mpi(void) {
    IF_SANITIZED(__lsan_do_leak_check());
    MPI_Finalize();
}

#endif
