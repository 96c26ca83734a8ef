/* The one table behind which the CPU and CUDA look alike. */
#ifndef WEFT_DEVICE_DEVICE_H
#define WEFT_DEVICE_DEVICE_H

#include "core/error.h"
#include "weft/context.h"

typedef enum weft_isa {
    WEFT_ISA_PORTABLE,
    WEFT_ISA_AVX2,
    WEFT_ISA_AVX512
} weft_isa;

typedef struct weft_device weft_device;

typedef struct weft_stream {
    const weft_device *device;
    void *handle;
    /* Optional. CPU kernels call it on the calling thread between tasks, which keeps MPI moving. */
    void (*poll)(void *argument);
    void *poll_argument;
} weft_stream;

typedef struct weft_device_ops {
    weft_status (*activate)(const weft_device *device);

    weft_status (*allocate)(size_t bytes, void **memory);
    void (*release)(void *memory);
    /* Host memory that the device's kernels and copies reach directly. */
    weft_status (*allocate_staging)(size_t bytes, void **memory);
    void (*release_staging)(void *memory);
    bool (*holds)(const void *memory);

    weft_status (*copy)(const weft_stream *stream, void *to, const void *from, size_t bytes);
    /* to[i] = from[picks[i]], for elements of 4 or 8 bytes. */
    weft_status (*gather)(const weft_stream *stream, void *to, const void *from,
                          const uint32_t *picks, int64_t count, size_t element_bytes);

    /* A stream of the highest priority. */
    weft_status (*create_urgent_stream)(void **handle);
    void (*destroy_stream)(void *handle);
    weft_status (*finish)(const weft_stream *stream);
    bool (*is_capturing)(const weft_stream *stream);

    weft_status (*create_event)(void **event);
    void (*destroy_event)(void *event);
    /* Makes later work on `follower` wait for the work that is now on `leader`. */
    weft_status (*order)(const weft_stream *leader, const weft_stream *follower, void *event);
} weft_device_ops;

struct weft_device {
    const weft_device_ops *ops;
    weft_device_kind kind;
    int threads;          /* on the host: for planning, and for the CPU's kernels */
    weft_isa isa;         /* of the host */
    int gpu;              /* -1 on the CPU */
    int multiprocessors;  /* the threads, on the CPU */
    int64_t near_bytes;   /* a multiprocessor's shared memory, or a core's second-level cache */
    int64_t cache_bytes;  /* the last-level cache */
    bool overlaps_launch; /* a kernel may start before the one ahead of it has ended */
    char name[256];
};

static inline bool weft_is_gpu(const weft_device *device) {
    return device->kind == WEFT_DEVICE_CUDA;
}

/* Copies and waits. */
WEFT_INTERNAL weft_status weft_device_copy(const weft_stream *stream, void *to, const void *from,
                                           size_t bytes);

/* Replaces the host array that `pointer` points to by one that the device's kernels can read and
 * its table releases. On failure the array is freed and the pointer cleared. Null stays null. */
WEFT_INTERNAL weft_status weft_device_adopt(const weft_stream *stream, void *pointer, size_t bytes);

#endif
