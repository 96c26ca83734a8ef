/* The device table over the CUDA runtime, and the discovery of GPUs. */
#include "device/cuda/cuda.h"

#include "device/cuda/launchers.h"
#include "device/cuda/status.h"

#include "core/memory.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif
#include <stdio.h>

static weft_status activate(const weft_device *device) {
    return weft_cuda_check(cudaSetDevice(device->gpu), "select the GPU");
}

static weft_status check_allocation(cudaError_t error, size_t bytes, const char *place) {
    char action[64];
    snprintf(action, sizeof action, "allocate %.3g MB of %s memory", (double)bytes / 1e6, place);
    return weft_cuda_check(error, action);
}

static size_t with_slack(size_t bytes) {
    return bytes > SIZE_MAX - WEFT_SLACK_BYTES ? bytes : bytes + WEFT_SLACK_BYTES;
}

static weft_status allocate(size_t bytes, void **memory) {
    return check_allocation(cudaMalloc(memory, with_slack(bytes)), bytes, "GPU");
}

static void release(void *memory) {
    if (memory)
        cudaFree(memory);
}

/* The pool keeps up to a quarter of the GPU's memory for the next set-up. The driver takes back
 * what is idle in it when another allocation of this process would fail. */
static void create_pool(weft_device *device) {
    struct cudaMemPoolProps properties = {.allocType = cudaMemAllocationTypePinned,
                                          .location.type = cudaMemLocationTypeDevice,
                                          .location.id = device->gpu};
    cudaMemPool_t pool;
    if (cudaMemPoolCreate(&pool, &properties) != cudaSuccess) {
        cudaGetLastError();
        return;
    }
    uint64_t kept_bytes = (uint64_t)device->memory_bytes / 4;
    cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes);
    device->pool = pool;
}

static void destroy_pool(weft_device *device) {
    if (device->pool)
        cudaMemPoolDestroy(device->pool);
    device->pool = NULL;
}

static weft_status allocate_pooled(const weft_stream *stream, size_t bytes, void **memory) {
    if (!stream->device->pool)
        return allocate(bytes, memory);
    return check_allocation(
        cudaMallocFromPoolAsync(memory, with_slack(bytes), stream->device->pool, stream->handle),
        bytes, "GPU");
}

static void release_pooled(const weft_stream *stream, void *memory) {
    if (memory && stream->device->pool)
        cudaFreeAsync(memory, stream->handle);
    else
        release(memory);
}

static weft_status allocate_staging(size_t bytes, void **memory) {
    return check_allocation(cudaMallocHost(memory, with_slack(bytes)), bytes, "pinned");
}

static void release_staging(void *memory) {
    if (memory)
        cudaFreeHost(memory);
}

static weft_location locate(const void *memory) {
    struct cudaPointerAttributes attributes;
    if (cudaPointerGetAttributes(&attributes, memory) != cudaSuccess) {
        cudaGetLastError();
        return WEFT_IN_HOST;
    }
    if (attributes.type == cudaMemoryTypeHost)
        return attributes.devicePointer == memory ? WEFT_IN_PINNED : WEFT_IN_HOST;
    if (attributes.type != cudaMemoryTypeDevice)
        return attributes.type == cudaMemoryTypeManaged ? WEFT_IN_MANAGED : WEFT_IN_HOST;
    int current = attributes.device;
    cudaGetDevice(&current);
    return current == attributes.device ? WEFT_IN_DEVICE : WEFT_ON_OTHER_GPU;
}

_Static_assert(sizeof(weft_share) == sizeof(cudaIpcMemHandle_t), "a share holds an IPC handle");

static weft_status share_memory(void *memory, weft_share *share) {
    return weft_cuda_check(cudaIpcGetMemHandle((cudaIpcMemHandle_t *)share, memory),
                           "share memory");
}

static weft_status open_share(const weft_share *share, void **memory) {
    cudaIpcMemHandle_t handle;
    memcpy(&handle, share, sizeof handle);
    return weft_cuda_check(cudaIpcOpenMemHandle(memory, handle, cudaIpcMemLazyEnablePeerAccess),
                           "open shared memory");
}

static void close_share(void *memory) {
    cudaIpcCloseMemHandle(memory);
}

static weft_status copy(const weft_stream *stream, void *to, const void *from, size_t bytes) {
    if (bytes == 0)
        return WEFT_OK;
    return weft_cuda_check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream->handle),
                           "copy memory");
}

static weft_status fill(const weft_stream *stream, void *to, int byte, size_t bytes) {
    if (bytes == 0)
        return WEFT_OK;
    return weft_cuda_check(cudaMemsetAsync(to, byte, bytes, stream->handle), "fill memory");
}

static weft_status create_stream(bool urgent, void **handle) {
    int least, greatest;
    cudaStream_t stream;
    WEFT_TRY(weft_cuda_check(cudaDeviceGetStreamPriorityRange(&least, &greatest),
                             "read the stream priorities"));
    WEFT_TRY(weft_cuda_check(
        cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgent ? greatest : least),
        "create a stream"));
    *handle = stream;
    return WEFT_OK;
}

static void destroy_stream(void *handle) {
    if (handle)
        cudaStreamDestroy(handle);
}

static weft_status finish(const weft_stream *stream) {
    return weft_cuda_check(cudaStreamSynchronize(stream->handle), "finish the work on a stream");
}

/* Work on the legacy stream would break the capture of any stream that it waits for. */
static bool is_capturing(const weft_stream *stream) {
    enum cudaStreamCaptureStatus status;
    cudaError_t error = cudaStreamIsCapturing(stream->handle, &status);
    if (error == cudaSuccess)
        return status != cudaStreamCaptureStatusNone;
    cudaGetLastError();
    return error == cudaErrorStreamCaptureImplicit;
}

static weft_status create_event(bool timed, void **handle) {
    cudaEvent_t event;
    WEFT_TRY(weft_cuda_check(
        cudaEventCreateWithFlags(&event, timed ? cudaEventDefault : cudaEventDisableTiming),
        "create an event"));
    *handle = event;
    return WEFT_OK;
}

static void destroy_event(void *event) {
    if (event)
        cudaEventDestroy(event);
}

static weft_status record(const weft_stream *stream, void *event) {
    return weft_cuda_check(cudaEventRecord(event, stream->handle), "record an event");
}

static weft_status follow(const weft_stream *stream, void *event) {
    return weft_cuda_check(cudaStreamWaitEvent(stream->handle, event, 0), "order two streams");
}

static weft_status await(void *event) {
    return weft_cuda_check(cudaEventSynchronize(event), "finish the work before an event");
}

static weft_status seconds_between(void *first, void *second, double *seconds) {
    float milliseconds = 0;
    WEFT_TRY(weft_cuda_check(cudaEventElapsedTime(&milliseconds, first, second), "read a timer"));
    *seconds = milliseconds * 1e-3;
    return WEFT_OK;
}

/* In this mode a callback that allocates or frees fails, and other threads are left alone. */
static weft_status begin_capture(const weft_stream *stream) {
    return weft_cuda_check(cudaStreamBeginCapture(stream->handle, cudaStreamCaptureModeThreadLocal),
                           "begin a capture");
}

static weft_status check_capture(const weft_stream *stream) {
    enum cudaStreamCaptureStatus status;
    WEFT_TRY(
        weft_cuda_check(cudaStreamIsCapturing(stream->handle, &status), "go on with a capture"));
    if (status == cudaStreamCaptureStatusActive)
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_DEVICE,
                     "it allocates, waits, or does something else that CUDA cannot capture");
}

static weft_status end_capture(const weft_stream *stream, void **capture) {
    cudaGraph_t graph;
    cudaGraphExec_t executable = NULL;
    WEFT_TRY(weft_cuda_check(cudaStreamEndCapture(stream->handle, &graph), "end a capture"));
    if (!capture)
        return weft_cuda_check(cudaGraphDestroy(graph), "discard a capture");
    cudaError_t error =
        cudaGraphInstantiateWithFlags(&executable, graph, cudaGraphInstantiateFlagUseNodePriority);
    cudaGraphDestroy(graph);
    *capture = executable;
    return weft_cuda_check(error, "prepare a CUDA graph");
}

static weft_status launch_capture(const weft_stream *stream, void *capture) {
    return weft_cuda_check(cudaGraphLaunch(capture, stream->handle), "launch a CUDA graph");
}

static void destroy_capture(void *capture) {
    cudaGraphExecDestroy(capture);
}

#ifdef NVTX_VERSION
static void push_range(const char *name) {
    nvtxRangePushA(name);
}

static void pop_range(void) {
    nvtxRangePop();
}
#endif

static const weft_device_ops cuda_ops = {
    .activate = activate,
    .allocate = allocate,
    .release = release,
    .allocate_pooled = allocate_pooled,
    .release_pooled = release_pooled,
    .allocate_staging = allocate_staging,
    .release_staging = release_staging,
    .locate = locate,
    .share = share_memory,
    .open_share = open_share,
    .close_share = close_share,
    .copy = copy,
    .fill = fill,
    .gather = weft_cuda_gather,
    .move = weft_cuda_move,
    .combine = weft_cuda_combine,
    .for_each = weft_cuda_for_each,
    .scan = weft_cuda_scan,
    .sort = weft_cuda_sort,
    .create_stream = create_stream,
    .destroy_stream = destroy_stream,
    .finish = finish,
    .is_capturing = is_capturing,
    .create_event = create_event,
    .destroy_event = destroy_event,
    .record = record,
    .follow = follow,
    .await = await,
    .seconds_between = seconds_between,
    .begin_capture = begin_capture,
    .check_capture = check_capture,
    .end_capture = end_capture,
    .launch_capture = launch_capture,
    .destroy_capture = destroy_capture,
#if CUDART_VERSION >= 12040
    .begin_while = weft_cuda_begin_while,
    .end_while = weft_cuda_end_while,
#endif
    .create_pool = create_pool,
    .destroy_pool = destroy_pool,
#ifdef NVTX_VERSION
    .push_range = push_range,
    .pop_range = pop_range,
#endif
};

/* cudaGetDevice answers 0 whether or not the caller chose a GPU; only the driver can tell. */
static int current_gpu(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return WEFT_AUTO;
    int (*get_context)(void **) = NULL;
    void *symbol = dlsym(driver, "cuCtxGetCurrent"), *context = NULL;
    memcpy(&get_context, &symbol, sizeof symbol);
    int gpu = WEFT_AUTO;
    bool chosen =
        get_context && get_context(&context) == 0 && context && cudaGetDevice(&gpu) == cudaSuccess;
    dlclose(driver);
    return chosen ? gpu : WEFT_AUTO;
}

static weft_status count_gpus(int *visible) {
    int driver_version = 0;
    cudaError_t error = cudaGetDeviceCount(visible);
    if (error == cudaSuccess && *visible > 0)
        return WEFT_OK;
    cudaGetLastError();
    cudaDriverGetVersion(&driver_version);
    *visible = 0;
    return WEFT_FAIL(WEFT_ERR_NO_DEVICE, "no CUDA GPU: %s",
                     driver_version == 0 ? "the NVIDIA driver is not installed"
                                         : cudaGetErrorString(error ? error : cudaErrorNoDevice));
}

static int64_t identity_of(const struct cudaDeviceProp *properties) {
    int64_t identity;
    memcpy(&identity, &properties->uuid, sizeof identity);
    return identity | 1;
}

weft_status weft_cuda_list(weft_gpu_list *list, int *visible) {
    WEFT_TRY(count_gpus(visible));
    int count = *visible < WEFT_MAX_GPUS ? *visible : WEFT_MAX_GPUS, current = current_gpu();
    if (current >= count)
        return WEFT_FAIL(WEFT_ERR_NO_DEVICE, "GPU %d is current, but Weft knows only the first %d",
                         current, count);
    for (int gpu = 0; gpu < count; gpu++) {
        struct cudaDeviceProp properties;
        WEFT_TRY(weft_cuda_check(cudaGetDeviceProperties(&properties, gpu), "list the GPUs"));
        list->identities[gpu] = identity_of(&properties);
    }
    list->count = count;
    list->current = current;
    return WEFT_OK;
}

/* Without MPS, the processes on one GPU are time-sliced. */
static uint64_t time_slice_group(const struct cudaDeviceProp *properties) {
#if CUDART_VERSION >= 13000
    if (properties->mpsEnabled)
        return 0;
#endif
    return (uint64_t)identity_of(properties);
}

weft_status weft_cuda_open(int gpu, weft_device *device) {
    int visible;
    WEFT_TRY(count_gpus(&visible));
    if (gpu >= visible)
        return WEFT_FAIL(WEFT_ERR_NO_DEVICE, "GPU %d was asked for, but only %d can be seen", gpu,
                         visible);
    struct cudaDeviceProp properties;
    WEFT_TRY(weft_cuda_check(cudaGetDeviceProperties(&properties, gpu), "describe the GPU"));
    if (properties.major < 8)
        return WEFT_FAIL(WEFT_ERR_NO_DEVICE, "%s has compute capability %d.%d; Weft needs 8.0",
                         properties.name, properties.major, properties.minor);
    WEFT_TRY(weft_cuda_check(cudaSetDevice(gpu), "start the GPU"));
    device->ops = &cuda_ops;
    device->kind = WEFT_DEVICE_CUDA;
    device->gpu = gpu;
    device->time_slice_group = time_slice_group(&properties);
    device->capability = 10 * properties.major + properties.minor;
    device->multiprocessors = properties.multiProcessorCount;
    device->shared_or_l2_bytes = (int64_t)properties.sharedMemPerBlockOptin;
    device->cache_bytes = properties.l2CacheSize;
    device->memory_bytes = (int64_t)properties.totalGlobalMem;
    /* Before CUDA 12.3 such a launch could not be captured into a graph. */
    device->has_pdl =
        properties.major >= 9 && CUDART_VERSION >= 12030 && weft_cuda_kernels_have_pdl();
    snprintf(device->name, sizeof device->name, "%s", properties.name);
    return WEFT_OK;
}
