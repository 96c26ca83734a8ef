/* A context is the device, the threads and the ranks that Weft works with. */
#ifndef WEFT_CONTEXT_H
#define WEFT_CONTEXT_H

#include "weft/base.h"

typedef struct weft_context weft_context;

typedef enum weft_device_kind {
    WEFT_DEVICE_AUTO = 0, /* a GPU if every rank has one, else the CPU */
    WEFT_DEVICE_CPU = 1,
    WEFT_DEVICE_CUDA = 2
} weft_device_kind;

/* How data reaches a peer. For device memory one of the first four can be asked for; the variable
 * WEFT_TRANSPORT, set to its name, does that for every plan that leaves it open. */
typedef enum weft_transport {
    WEFT_TRANSPORT_AUTO = 0,   /* the fastest of the next three; see docs/exchange.md */
    WEFT_TRANSPORT_STAGED = 1, /* "staged": through pinned memory, with any MPI */
    WEFT_TRANSPORT_DEVICE = 2, /* "device": MPI is given device pointers */
    WEFT_TRANSPORT_IPC = 3,    /* "ipc": CUDA IPC within a host, and staged where that fails */
    WEFT_TRANSPORT_HOST = 4,   /* "host": the data is in host memory */
    WEFT_TRANSPORT_LOCAL = 5   /* "local": it stays on this rank */
} weft_transport;

/* Told how far long work has come, with `done` from 0 to 1. Runs on the calling thread. */
typedef void weft_progress_fn(const char *activity, double done, void *user);

typedef struct weft_context_options {
    size_t size;
    weft_device_kind device;
    int gpu;     /* WEFT_AUTO: the GPU that is current, else a free one; docs/cluster.md */
    int threads; /* WEFT_AUTO: OMP_NUM_THREADS, else this rank's share of its host's cores */
    weft_progress_fn *progress; /* optional */
    void *progress_user;
} weft_context_options;

#define WEFT_CONTEXT_OPTIONS_INIT                                                                  \
    { sizeof(weft_context_options), WEFT_DEVICE_AUTO, WEFT_AUTO, WEFT_AUTO, NULL, NULL }

/* The strings belong to the context. */
typedef struct weft_context_info {
    size_t size;
    weft_device_kind device; /* never WEFT_DEVICE_AUTO */
    int rank, ranks;
    int host_ranks; /* the ranks on this rank's host */
    int threads;
    int gpu;             /* the one in use, or -1 */
    int gpus;            /* those that this rank can see; not looked for under WEFT_DEVICE_CPU */
    int64_t cache_bytes; /* of the device's last-level cache */
    const char *device_name;
    const char *vector_instructions; /* "avx512", "avx2" or "portable" */
    const char *no_gpu_reason;       /* why WEFT_DEVICE_AUTO took the CPU, else "" */
    const char *mpi_library;         /* "" without a communicator */
    const char *mpi_gpu_support;     /* "yes", "no" or "unknown" */
} weft_context_info;

#define WEFT_CONTEXT_INFO_INIT                                                                     \
    {                                                                                              \
        sizeof(weft_context_info), WEFT_DEVICE_AUTO, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, NULL, NULL,  \
            NULL                                                                                   \
    }

/* A context of this process alone; MPI is never called. `options` may be null.
 * This and every later call on a GPU context makes its GPU the thread's current one. */
WEFT_API weft_status weft_context_create(const weft_context_options *options, weft_context **ctx);

/* Collective. As weft_context_create_mpi of weft_mpi.h, for other languages: `comm` is the integer
 * that Fortran has for a communicator, and that MPI_Comm_c2f gives. */
WEFT_API weft_status weft_context_create_fortran(int comm, const weft_context_options *options,
                                                 weft_context **ctx);

/* Collective. Its objects may be destroyed later, but can then no longer reach other ranks.
 * Accepts null; clears the handle. */
WEFT_API void weft_context_destroy(weft_context **ctx);

WEFT_API weft_status weft_context_get_info(const weft_context *ctx, weft_context_info *info);

/* Later GPU work starts after, and rejoins, this cudaStream_t, which stays the caller's.
 * Null, the default, is CUDA's legacy default stream. Work already queued on the old stream is
 * not ordered before it. A CPU context ignores the stream. */
WEFT_API weft_status weft_context_set_stream(weft_context *ctx, void *stream);

/* Returns not 0 to end a wait for other ranks. Runs on the waiting thread, and calls no Weft. */
typedef int weft_interrupt_fn(void *user);

/* From now on a long wait asks ten times a second. One that is ended returns WEFT_ERR_CALLBACK, and
 * the context can then only be destroyed, on all ranks. A failed solve also asks while it
 * searches for its best iterate, and then ends as WEFT_REASON_STOPPED on a context that works. */
WEFT_API weft_status weft_context_set_interrupt(weft_context *ctx,
                                                weft_interrupt_fn *is_interrupted, void *user);

/* Returns not 0 if no thread but the calling one can call Weft until this one returns from it. */
typedef int weft_sole_thread_fn(void *user);

/* Under MPI_THREAD_MULTIPLE, ranks that wait for each other on different contexts may yet be served
 * by other threads. A long wait asks this function, and is a deadlock at once if there are none.
 * Otherwise it is one when they have been idle for 20 seconds. */
WEFT_API weft_status weft_context_set_sole_thread(weft_context *ctx,
                                                  weft_sole_thread_fn *is_sole_thread, void *user);

/* Collective. Fails on all ranks unless they give the same value, which `what` names in the error.
 */
WEFT_API weft_status weft_context_require_same(weft_context *ctx, int64_t value, const char *what);

/* Returns when the work on the context's stream has ended. */
WEFT_API weft_status weft_context_wait(weft_context *ctx);

/* Memory on the context's device, for programs that have no CUDA code of their own. */
WEFT_API weft_status weft_malloc(weft_context *ctx, size_t bytes, void **memory);
WEFT_API void weft_free(weft_context *ctx, void *memory);

/* Copies between any two of host and device memory, after the work on the stream, and waits. */
WEFT_API weft_status weft_copy(weft_context *ctx, void *to, const void *from, size_t bytes);

/* Or null, for a value that is not in the enum. */
WEFT_API const char *weft_transport_name(weft_transport transport);

#endif
