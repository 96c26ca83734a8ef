/* The CPU's device table, and detection of its instruction set, caches and cores. */
#include "device/cpu/cpu.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "device/cpu/primitives.h"

#include <omp.h>
#include <sched.h>
#include <stdio.h>

enum {
    COPY_TASK_BYTES = 256 << 10,
    GATHER_TASK_ELEMENTS = 16 << 10
};

typedef struct transfer {
    void *to;
    const void *from;
    const uint32_t *picks;
    int64_t count;
    size_t element_bytes;
} transfer;

static void copy_task(const void *argument, int64_t task) {
    const transfer *job = argument;
    int64_t first = task * COPY_TASK_BYTES;
    memcpy((char *)job->to + first, (const char *)job->from + first,
           (size_t)weft_min(COPY_TASK_BYTES, job->count - first));
}

static weft_status copy(const weft_stream *stream, void *to, const void *from, size_t bytes) {
    transfer job = {to, from, NULL, (int64_t)bytes, 1};
    weft_cpu_run(stream, weft_ceil_div(job.count, COPY_TASK_BYTES), copy_task, &job);
    return WEFT_OK;
}

static void fill_task(const void *argument, int64_t task) {
    const transfer *job = argument;
    int64_t first = task * COPY_TASK_BYTES;
    memset((char *)job->to + first, *(const int *)job->from,
           (size_t)weft_min(COPY_TASK_BYTES, job->count - first));
}

static weft_status fill(const weft_stream *stream, void *to, int byte, size_t bytes) {
    transfer job = {to, &byte, NULL, (int64_t)bytes, 1};
    weft_cpu_run(stream, weft_ceil_div(job.count, COPY_TASK_BYTES), fill_task, &job);
    return WEFT_OK;
}

static void gather_task(const void *argument, int64_t task) {
    const transfer job = *(const transfer *)argument;
    int64_t first = task * GATHER_TASK_ELEMENTS;
    int64_t end = weft_min(job.count, first + GATHER_TASK_ELEMENTS);
    if (job.element_bytes == 16) {
        for (int64_t i = first; i < end; i++)
            memcpy((char *)job.to + 16 * i, (const char *)job.from + 16 * (size_t)job.picks[i], 16);
        return;
    }
    for (int64_t i = first; i < end; i++)
        weft_set_bits(job.to, job.element_bytes, i,
                      weft_bits_at(job.from, job.element_bytes, job.picks[i]));
}

static weft_status gather(const weft_stream *stream, void *to, const void *from,
                          const uint32_t *picks, int64_t count, size_t element_bytes) {
    transfer job = {to, from, picks, count, element_bytes};
    weft_cpu_run(stream, weft_ceil_div(count, GATHER_TASK_ELEMENTS), gather_task, &job);
    return WEFT_OK;
}

static weft_status activate(const weft_device *device) {
    (void)device;
    return WEFT_OK;
}

static weft_status allocate(size_t bytes, void **memory) {
    return WEFT_ALLOCATED(*memory = weft_array(1, bytes));
}

static weft_status allocate_pooled(const weft_stream *stream, size_t bytes, void **memory) {
    (void)stream;
    return allocate(bytes, memory);
}

static void release_pooled(const weft_stream *stream, void *memory) {
    (void)stream;
    free(memory);
}

static weft_location locate(const void *memory) {
    (void)memory;
    return WEFT_IN_DEVICE;
}

/* Work runs as it is queued, so streams and events have no state. */
static weft_status create_handle(bool special, void **handle) {
    (void)special;
    *handle = NULL;
    return WEFT_OK;
}

static void destroy_handle(void *handle) {
    (void)handle;
}

static weft_status finish(const weft_stream *stream) {
    (void)stream;
    return WEFT_OK;
}

static bool is_capturing(const weft_stream *stream) {
    (void)stream;
    return false;
}

static weft_status use_event(const weft_stream *stream, void *event) {
    (void)stream, (void)event;
    return WEFT_OK;
}

static weft_status await(void *event) {
    return use_event(NULL, event);
}

static const weft_device_ops cpu_ops = {
    .activate = activate,
    .allocate = allocate,
    .release = free,
    .allocate_pooled = allocate_pooled,
    .release_pooled = release_pooled,
    .allocate_staging = allocate,
    .release_staging = free,
    .locate = locate,
    .copy = copy,
    .fill = fill,
    .gather = gather,
    .move = weft_cpu_move,
    .combine = weft_cpu_combine,
    .for_each = weft_cpu_for_each,
    .scan = weft_cpu_scan,
    .sort = weft_cpu_sort,
    .create_stream = create_handle,
    .destroy_stream = destroy_handle,
    .finish = finish,
    .is_capturing = is_capturing,
    .create_event = create_handle,
    .destroy_event = destroy_handle,
    .record = use_event,
    .follow = use_event,
    .await = await,
};

const char *weft_isa_name(weft_isa isa) {
    static const char *const names[] = {"portable", "avx2", "avx512"};
    return names[isa];
}

static weft_isa best_isa(void) {
#ifdef WEFT_WITH_AVX
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq"))
        return WEFT_ISA_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return WEFT_ISA_AVX2;
#endif
    return WEFT_ISA_PORTABLE;
}

static weft_status choose_isa(weft_isa *isa) {
    const char *cap = getenv("WEFT_CPU_ISA");
    *isa = best_isa();
    if (!cap || !*cap)
        return WEFT_OK;
    for (weft_isa named = WEFT_ISA_PORTABLE; named <= WEFT_ISA_AVX512; named++) {
        if (strcmp(cap, weft_isa_name(named)) == 0) {
            *isa = named < *isa ? named : *isa;
            return WEFT_OK;
        }
    }
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "WEFT_CPU_ISA is '%s', not avx512, avx2 or portable", cap);
}

static void read_model_name(char *name, size_t capacity) {
    snprintf(name, capacity, "CPU");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        const char *value = strstr(line, ": ");
        if (value && strncmp(line, "model name", 10) == 0) {
            snprintf(name, capacity, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
            break;
        }
    }
    fclose(file);
}

/* Not from sysconf, which on AMD's processors adds up caches that no one core can reach. */
static int64_t cache_bytes(int level, int64_t if_unknown) {
    char path[64], text[32];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/size", level);
    FILE *file = fopen(path, "re");
    if (!file)
        return if_unknown;
    int64_t kibibytes = fgets(text, sizeof text, file) ? strtoll(text, NULL, 10) : 0;
    fclose(file);
    return kibibytes >= 64 ? kibibytes << 10 : if_unknown;
}

weft_status weft_cpu_open(int threads, weft_device *device) {
    *device = (weft_device){
        .ops = &cpu_ops,
        .kind = WEFT_DEVICE_CPU,
        .threads = threads,
        .gpu = -1,
        .multiprocessors = threads,
        .shared_or_l2_bytes = cache_bytes(2, 1 << 20),
        .cache_bytes = cache_bytes(3, 32 << 20),
    };
    read_model_name(device->name, sizeof device->name);
    return choose_isa(&device->isa);
}

void weft_cpu_allowed_cores(int64_t allowed[WEFT_MAX_CORES]) {
    cpu_set_t set;
    /* With OMP_PROC_BIND the runtime has already pinned this thread to the first place. */
    int places = omp_get_num_places();
    bool known = places == 0 && sched_getaffinity(0, sizeof set, &set) == 0;
    for (int core = 0; core < WEFT_MAX_CORES; core++)
        allowed[core] = known ? CPU_ISSET(core, &set) != 0 : !places && core < omp_get_num_procs();
    for (int place = 0; place < places; place++) {
        int cores[WEFT_MAX_CORES], count = omp_get_place_num_procs(place);
        if (count > WEFT_MAX_CORES)
            continue;
        omp_get_place_proc_ids(place, cores);
        for (int i = 0; i < count; i++)
            allowed[cores[i] % WEFT_MAX_CORES] = 1;
    }
}
