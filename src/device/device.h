/* The device interface: one table of memory, stream and event operations, for the CPU and CUDA. */
#ifndef WEFT_DEVICE_DEVICE_H
#define WEFT_DEVICE_DEVICE_H

#include "device/loop.h"
#include "device/moves.h"
#include "weft/context.h"

typedef enum weft_isa {
    WEFT_ISA_PORTABLE,
    WEFT_ISA_AVX2,
    WEFT_ISA_AVX512
} weft_isa;

typedef enum weft_location {
    WEFT_ON_OTHER_GPU = -1, /* than the current one */
    WEFT_IN_HOST,
    WEFT_IN_PINNED, /* host memory that the device's kernels reach */
    WEFT_IN_MANAGED,
    WEFT_IN_DEVICE
} weft_location;

/* A CUDA IPC handle. */
typedef struct weft_share {
    char bytes[64];
} weft_share;

enum {
    WEFT_MAX_GPUS = 64 /* that a rank chooses among by itself */
};

/* The GPUs that a process can see. */
typedef struct weft_gpu_list {
    int count;
    int current;                       /* that the thread has used or chosen, or WEFT_AUTO */
    int64_t identities[WEFT_MAX_GPUS]; /* not 0, and the same in every process */
} weft_gpu_list;

typedef struct weft_device weft_device;

typedef struct weft_stream {
    const weft_device *device;
    void *handle;
    /* Optional. CPU kernels call it on the calling thread between tasks, for MPI progress. */
    void (*poll)(void *argument);
    void *poll_argument;
} weft_stream;

typedef struct weft_device_ops {
    weft_status (*activate)(const weft_device *device);

    weft_status (*allocate)(size_t bytes, void **memory);
    void (*release)(void *memory);
    /* From the device's pool, in the order of the stream. Such memory cannot be shared. `release`
     * frees it too, but does not wait for the work that uses it. */
    weft_status (*allocate_pooled)(const weft_stream *stream, size_t bytes, void **memory);
    void (*release_pooled)(const weft_stream *stream, void *memory);
    /* Host memory that the device's kernels and copies reach directly. */
    weft_status (*allocate_staging)(size_t bytes, void **memory);
    void (*release_staging)(void *memory);
    weft_location (*locate)(const void *memory);
    /* Only on a GPU, and only for whole allocations. */
    weft_status (*share)(void *memory, weft_share *share);
    weft_status (*open_share)(const weft_share *share, void **memory);
    void (*close_share)(void *memory);

    weft_status (*copy)(const weft_stream *stream, void *to, const void *from, size_t bytes);
    weft_status (*fill)(const weft_stream *stream, void *to, int byte, size_t bytes);
    /* to[i] = from[picks[i]], for elements of 4, 8 or 16 bytes. */
    weft_status (*gather)(const weft_stream *stream, void *to, const void *from,
                          const uint32_t *picks, int64_t count, size_t element_bytes);
    weft_status (*move)(const weft_stream *stream, weft_moves moves,
                        const weft_addresses *addresses);
    weft_status (*combine)(const weft_stream *stream, weft_scatter_table table, weft_reduction how,
                           const weft_addresses *addresses);

    /* Callers use device/parallel.h and device/workspace.h. The scan is exclusive and in place. */
    weft_status (*for_each)(const weft_stream *stream, const weft_parallel_loop *loop,
                            weft_range range, const void *arguments, weft_tally *total);
    weft_status (*scan)(const weft_stream *stream, uint32_t *counts, int64_t count);
    weft_status (*sort)(const weft_stream *stream, weft_sorting *sorting);

    /* An urgent one has the highest priority. */
    weft_status (*create_stream)(bool urgent, void **handle);
    void (*destroy_stream)(void *handle);
    weft_status (*finish)(const weft_stream *stream);
    bool (*is_capturing)(const weft_stream *stream);

    weft_status (*create_event)(bool timed, void **event);
    void (*destroy_event)(void *event);
    /* As cudaEventRecord, cudaStreamWaitEvent and cudaEventSynchronize. */
    weft_status (*record)(const weft_stream *stream, void *event);
    weft_status (*follow)(const weft_stream *stream, void *event);
    weft_status (*await)(void *event);

    /* The rest is only on a GPU. */
    weft_status (*seconds_between)(void *first, void *second, double *seconds);

    /* Stream capture: the work between begin and end does not run, but becomes a CUDA graph. */
    weft_status (*begin_capture)(const weft_stream *stream);
    weft_status (*check_capture)(const weft_stream *stream); /* fails if something has broken it */
    weft_status (*end_capture)(const weft_stream *stream, void **capture); /* null discards it */
    weft_status (*launch_capture)(const weft_stream *stream, void *capture);
    void (*destroy_capture)(void *capture);
    /* Optional, within a capture: a conditional node. The work that is queued on `body` between the
     * two calls repeats for as long as *stop is 0. End it on failure too, once it has begun. */
    weft_status (*begin_while)(const weft_stream *stream, const weft_stream *body, const int *stop,
                               uint64_t *condition);
    weft_status (*end_while)(const weft_stream *body, const int *stop, uint64_t condition);

    /* Optional. A GPU without a pool allocates each array anew. */
    void (*create_pool)(weft_device *device);
    void (*destroy_pool)(weft_device *device);

    /* Optional. NVTX ranges, for a profiler. */
    void (*push_range)(const char *name);
    void (*pop_range)(void);
} weft_device_ops;

struct weft_device {
    const weft_device_ops *ops;
    weft_device_kind kind;
    int threads;                /* on the host: for planning, and for the CPU's kernels */
    weft_isa isa;               /* of the host */
    int gpu;                    /* -1 on the CPU */
    uint64_t time_slice_group;  /* the same in all processes that time-slice one GPU; else 0 */
    int capability;             /* of a GPU, such as 90 */
    int multiprocessors;        /* the threads, on the CPU */
    int64_t shared_or_l2_bytes; /* a multiprocessor's shared memory, or a core's L2 cache */
    int64_t cache_bytes;        /* the last-level cache */
    int64_t memory_bytes;       /* of a GPU */
    bool has_pdl;               /* kernels use programmatic dependent launch */
    void *pool;
    char name[256];
};

static inline bool weft_is_gpu(const weft_device *device) {
    return device->kind == WEFT_DEVICE_CUDA;
}

static inline bool weft_device_holds(const weft_device *device, const void *memory) {
    return device->ops->locate(memory) >= WEFT_IN_MANAGED;
}

/* Sets where a caller's array is, and refuses one on another GPU. `name` begins the sentence. */
WEFT_INTERNAL weft_status weft_locate(const weft_device *device, const char *name,
                                      const void *array, weft_location *location);

/* Why a kernel cannot take a caller's array, as the rest of a sentence; or null. */
WEFT_INTERNAL const char *weft_fault_of_array(const weft_device *device, const void *array,
                                              weft_type type);

/* Copies and waits. */
WEFT_INTERNAL weft_status weft_device_copy(const weft_stream *stream, void *to, const void *from,
                                           size_t bytes);

/* Replaces the host array that `pointer` points to by one that the device's kernels can read and
 * its table releases. On failure the array is freed and the pointer cleared. Null stays null. */
WEFT_INTERNAL weft_status weft_device_adopt(const weft_stream *stream, void *pointer, size_t bytes);

#endif
