/* Allocation-fault injection, through the linker's --wrap and a copy of the device table. */
#include "support/allocation_faults.h"

#include "core/memory.h"

#include <pthread.h>

enum {
    MAX_ARRAYS = 1 << 14
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_counting;
static bool refuses_host_memory, is_suspended;
static int64_t refused_request;
static usage held;
static struct {
    void *start;
    int64_t bytes;
} arrays[MAX_ARRAYS];

static bool refuses(resource wanted) {
    if (!is_counting || is_suspended || (wanted == HOST_MEMORY && !refuses_host_memory))
        return false;
    pthread_mutex_lock(&lock);
    bool is_refused = ++held.requests == refused_request;
    pthread_mutex_unlock(&lock);
    return is_refused;
}

static void *remember(void *start, int64_t count, size_t element_bytes) {
    if (!is_counting || !start)
        return start;
    pthread_mutex_lock(&lock);
    int64_t at = held.count[HOST_MEMORY]++;
    EXPECT(at < MAX_ARRAYS);
    arrays[at].start = start;
    held.host_bytes += arrays[at].bytes = count * (int64_t)element_bytes;
    pthread_mutex_unlock(&lock);
    return start;
}

static void forget(const void *start) {
    if (!is_counting || !start)
        return;
    pthread_mutex_lock(&lock);
    int64_t at = held.count[HOST_MEMORY] - 1;
    while (at >= 0 && arrays[at].start != start)
        at--;
    if (at >= 0) {
        held.host_bytes -= arrays[at].bytes;
        arrays[at] = arrays[--held.count[HOST_MEMORY]];
    }
    pthread_mutex_unlock(&lock);
}

/* The linker's --wrap sends the library's calls to `watched`, and `real` to their origin. */
#define WRAP(function, real, watched)                                                              \
    __typeof__(function)(real) __asm__("__real_" #function);                                       \
    __typeof__(function)(watched) __asm__("__wrap_" #function)

WRAP(weft_array, real_array, watched_array);
WRAP(weft_zeroed_array, real_zeroed_array, watched_zeroed_array);
WRAP(weft_resize, real_resize, watched_resize);
WRAP(free, real_free, watched_free);
WRAP(weft_host_memory_bytes, real_host_memory, watched_host_memory);

static double pretended_bytes;

void pretend_host_memory(double bytes) {
    pretended_bytes = bytes;
}

double watched_host_memory(void) {
    return pretended_bytes > 0 ? pretended_bytes : real_host_memory();
}

/* A negative count fails by the library's own path. */
void *watched_array(int64_t count, size_t size) {
    return remember(real_array(refuses(HOST_MEMORY) ? -1 : count, size), count, size);
}

void *watched_zeroed_array(int64_t count, size_t size) {
    return remember(real_zeroed_array(refuses(HOST_MEMORY) ? -1 : count, size), count, size);
}

weft_status watched_resize(void **array, int64_t count, size_t size) {
    if (refuses(HOST_MEMORY))
        return real_resize(array, -1, size);
    forget(*array);
    weft_status status = real_resize(array, count, size);
    remember(*array, count, size);
    return status;
}

void watched_free(void *memory) {
    forget(memory);
    real_free(memory);
}

static const weft_device_ops *gpu;

static weft_status note(resource taken, weft_status status) {
    held.count[taken] += status == WEFT_OK;
    return status;
}

#define TAKE(resource, call)                                                                       \
    (refuses(resource) ? WEFT_FAIL(WEFT_ERR_MEMORY, "out of GPU memory") : note(resource, call))

static void give_back(resource given, void (*release_it)(void *), void *handle) {
    held.count[given] -= handle != NULL;
    release_it(handle);
}

static weft_status allocate(size_t bytes, void **memory) {
    return TAKE(GPU_MEMORY, gpu->allocate(bytes, memory));
}

static void release(void *memory) {
    give_back(GPU_MEMORY, gpu->release, memory);
}

static weft_status allocate_pooled(const weft_stream *stream, size_t bytes, void **memory) {
    return TAKE(GPU_MEMORY, gpu->allocate_pooled(stream, bytes, memory));
}

static void release_pooled(const weft_stream *stream, void *memory) {
    held.count[GPU_MEMORY] -= memory != NULL;
    gpu->release_pooled(stream, memory);
}

static weft_status allocate_staging(size_t bytes, void **memory) {
    return TAKE(GPU_MEMORY, gpu->allocate_staging(bytes, memory));
}

static void release_staging(void *memory) {
    give_back(GPU_MEMORY, gpu->release_staging, memory);
}

static weft_status open_share(const weft_share *share, void **memory) {
    return TAKE(GPU_MEMORY, gpu->open_share(share, memory));
}

static void close_share(void *memory) {
    give_back(GPU_MEMORY, gpu->close_share, memory);
}

static weft_status create_stream(bool urgent, void **handle) {
    return TAKE(GPU_HANDLES, gpu->create_stream(urgent, handle));
}

static void destroy_stream(void *handle) {
    give_back(GPU_HANDLES, gpu->destroy_stream, handle);
}

static weft_status create_event(bool timed, void **event) {
    return TAKE(GPU_HANDLES, gpu->create_event(timed, event));
}

static void destroy_event(void *event) {
    give_back(GPU_HANDLES, gpu->destroy_event, event);
}

static weft_status end_capture(const weft_stream *stream, void **capture) {
    WEFT_TRY(gpu->end_capture(stream, capture));
    if (!capture) /* it was discarded */
        return WEFT_OK;
    weft_status status = TAKE(GPU_HANDLES, WEFT_OK);
    if (status != WEFT_OK) {
        gpu->destroy_capture(*capture);
        *capture = NULL;
    }
    return status;
}

static void destroy_capture(void *capture) {
    give_back(GPU_HANDLES, gpu->destroy_capture, capture);
}

void watch_device(weft_context *ctx) {
    static weft_device_ops watched;
    if (!weft_is_gpu(&ctx->device))
        return;
    watched = *(gpu = ctx->device.ops);
    watched.allocate = allocate;
    watched.release = release;
    watched.allocate_pooled = allocate_pooled;
    watched.release_pooled = release_pooled;
    watched.allocate_staging = allocate_staging;
    watched.release_staging = release_staging;
    watched.open_share = open_share;
    watched.close_share = close_share;
    watched.create_stream = create_stream;
    watched.destroy_stream = destroy_stream;
    watched.create_event = create_event;
    watched.destroy_event = destroy_event;
    watched.end_capture = end_capture;
    watched.destroy_capture = destroy_capture;
    watched.destroy_pool = NULL; /* the context only borrows its device */
    ctx->device.ops = &watched;
}

void count_mpi_handles(int change) {
    if (is_counting)
        held.count[MPI_HANDLES] += change;
}

void start_counting(int64_t refused, bool refuses_host) {
    held = (usage){0};
    refused_request = refused;
    refuses_host_memory = refuses_host;
    is_counting = true;
}

void suspend_faults(bool suspended) {
    is_suspended = suspended;
}

usage held_now(void) {
    return held;
}

usage stop_counting(void) {
    is_counting = false;
    return held;
}
