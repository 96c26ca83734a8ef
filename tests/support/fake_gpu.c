/* The fake GPU: a device table over protected host pages and lazy queues. */
#include "support/fake_gpu.h"

#include "device/cpu/cpu.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define ARENA_BYTES ((size_t)1 << 32)

enum {
    PAGE_BYTES = 4096,
    MAX_STREAMS = 256,
    MAX_SHARES = 64
};

/* Memory is never reused. Its size stands in the page before it. */
typedef struct arena {
    char *start;
    size_t used;
    int file;
} arena;

typedef struct mark {
    struct queue *queue;
    int64_t count;
} mark;

typedef struct work {
    enum {
        COPY,
        MOVE,
        COMBINE,
        FOLLOW,
        KERNEL,
        WHILE
    } kind;
    void *to, *held;
    const void *from;
    size_t bytes;
    weft_moves moves;
    weft_scatter_table table;
    weft_reduction how;
    weft_addresses addresses;
    mark after;
    void (*kernel)(const void *held);
    struct queue *body; /* of a loop, whose stop is `from`; the capture owns it */
} work;

typedef struct queue {
    work *list;
    int64_t count, done, first; /* list[0] is number `first` */
    bool is_open;
    struct queue *outer; /* the capture that was being made when this one began */
} queue;

static arena device_memory, pinned_memory;
static queue queues[MAX_STREAMS] = {{.is_open = true}};
static size_t *shares[MAX_SHARES]; /* those that are open, by the page with their size */
static weft_stream host;
static bool is_exposed;
static queue
    *capture; /* that is being made; it takes the work of every stream, in the host's order */
static bool is_capture_broken;

static void open_arena(arena *a) {
    a->file = memfd_create("fake-gpu", 0);
    EXPECT(a->file >= 0 && ftruncate(a->file, ARENA_BYTES) == 0);
    a->start = mmap(NULL, ARENA_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, a->file, 0);
    EXPECT(a->start != MAP_FAILED);
}

static bool is_in(const arena *a, const void *memory) {
    return (uintptr_t)memory - (uintptr_t)a->start < ARENA_BYTES;
}

static void set_reach(bool reachable) {
    EXPECT(!mprotect(device_memory.start, ARENA_BYTES,
                     reachable || is_exposed ? PROT_READ | PROT_WRITE : PROT_NONE));
}

void expose_fake_memory(bool exposed) {
    is_exposed = exposed;
    set_reach(false);
}

static bool kernels_reach(const char *memory) {
    for (int i = 0; i < MAX_SHARES; i++)
        if (shares[i] && (uintptr_t)memory - (uintptr_t)shares[i] <= *shares[i])
            return true;
    return is_in(&device_memory, memory) || is_in(&pinned_memory, memory);
}

static void run_moves(const work *w) {
    for (const weft_move *m = w->moves.list; m < w->moves.list + w->moves.count; m++)
        EXPECT(kernels_reach(weft_address(&w->addresses, m->box.from.slot)) &&
               kernels_reach(weft_address(&w->addresses, m->box.to.slot)));
    weft_cpu_move(&host, w->moves, &w->addresses);
}

static void run_until(mark end);

static void run_work(const work *w) {
    if (w->kind == FOLLOW)
        run_until(w->after);
    else if (w->kind == COPY)
        memcpy(w->to, w->from, w->bytes);
    else if (w->kind == KERNEL)
        w->kernel(w->held);
    else if (w->kind == MOVE)
        run_moves(w);
    else if (w->kind == COMBINE)
        weft_cpu_combine(&host, w->table, w->how, &w->addresses);
    while (w->kind == WHILE && !*(const int *)w->from)
        for (int64_t i = 0; i < w->body->count; i++)
            run_work(&w->body->list[i]);
}

static void run_until(mark end) {
    for (queue *q = end.queue; q && q->done < end.count; q->done++) {
        run_work(&q->list[q->done - q->first]);
        free(q->list[q->done - q->first].held);
    }
}

static weft_status break_capture(void) {
    is_capture_broken = capture != NULL;
    return capture ? WEFT_FAIL(WEFT_ERR_DEVICE, "that is not allowed in a capture") : WEFT_OK;
}

static weft_status await(void *event) {
    const mark *end = event;
    WEFT_TRY(break_capture());
    if (end->queue && end->queue->done < end->count) {
        set_reach(true);
        run_until(*end);
        set_reach(false);
    }
    return WEFT_OK;
}

static queue *queue_of(const weft_stream *stream) {
    return capture ? capture : stream->handle ? stream->handle : queues;
}

static weft_status record(const weft_stream *stream, void *event) {
    *(mark *)event = (mark){capture ? NULL : queue_of(stream), queue_of(stream)->count};
    return WEFT_OK;
}

static weft_status finish(const weft_stream *stream) {
    return await(&(mark){queue_of(stream), queue_of(stream)->count});
}

static weft_status enqueue(const weft_stream *stream, work added) {
    queue *q = queue_of(stream);
    q->first = q->done == q->count ? q->count : q->first;
    work *list = realloc(q->list, (size_t)(q->count - q->first + 1) * sizeof added);
    EXPECT(list);
    q->list = list;
    q->list[q->count++ - q->first] = added;
    return WEFT_OK;
}

static weft_status follow(const weft_stream *stream, void *event) {
    return capture ? WEFT_OK : enqueue(stream, (work){FOLLOW, .after = *(mark *)event});
}

static weft_location locate(const void *memory) {
    return is_in(&device_memory, memory)   ? WEFT_IN_DEVICE
           : is_in(&pinned_memory, memory) ? WEFT_IN_PINNED
                                           : WEFT_IN_HOST;
}

static void *hold(const void *data, size_t bytes) {
    void *held = malloc(bytes);
    EXPECT(held);
    return memcpy(held, data, bytes);
}

int launch_on_fake_gpu(void *stream, void (*kernel)(const void *), const void *argument,
                       size_t bytes) {
    return enqueue(&(weft_stream){.handle = stream},
                   (work){KERNEL, .held = hold(argument, bytes), .bytes = bytes, .kernel = kernel});
}

/* As in CUDA, plain host memory has been read when the call returns. */
static weft_status copy(const weft_stream *stream, void *to, const void *from, size_t bytes) {
    work w = {COPY, to, .from = from, .bytes = bytes};
    if (bytes == 0)
        return WEFT_OK;
    EXPECT(!capture || locate(from) != WEFT_IN_HOST);
    if (locate(from) == WEFT_IN_HOST)
        w.from = w.held = hold(from, bytes);
    return enqueue(stream, w);
}

static weft_status move(const weft_stream *stream, weft_moves moves,
                        const weft_addresses *addresses) {
    EXPECT(locate(moves.list) == WEFT_IN_DEVICE && moves.tiles > 0);
    return enqueue(stream, (work){MOVE, .moves = moves, .addresses = *addresses});
}

static weft_status combine(const weft_stream *stream, weft_scatter_table table, weft_reduction how,
                           const weft_addresses *addresses) {
    EXPECT(locate(table.list) == WEFT_IN_DEVICE);
    return enqueue(stream, (work){COMBINE, .table = table, .how = how, .addresses = *addresses});
}

static weft_status take(arena *a, size_t bytes, void **memory) {
    WEFT_TRY(break_capture());
    size_t whole = (size_t)weft_round_up((int64_t)bytes, PAGE_BYTES) + PAGE_BYTES;
    EXPECT(a->used + whole < ARENA_BYTES &&
           pwrite(a->file, &whole, sizeof whole, (off_t)a->used) > 0);
    *memory = a->start + a->used + PAGE_BYTES;
    a->used += whole;
    return WEFT_OK;
}

static void give_back(const arena *a, void *memory) {
    size_t whole;
    if (!memory)
        return;
    EXPECT(is_in(a, memory));
    for (queue *q = queues; q < queues + MAX_STREAMS; q++)
        await(&(mark){q, q->count});
    off_t at = (char *)memory - a->start - PAGE_BYTES;
    EXPECT(pread(a->file, &whole, sizeof whole, at) > 0 && whole > 0);
    EXPECT(!fallocate(a->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, at, (off_t)whole));
}

static weft_status allocate(size_t bytes, void **memory) {
    return take(&device_memory, bytes, memory);
}

static void release(void *memory) {
    give_back(&device_memory, memory);
}

static weft_status allocate_staging(size_t bytes, void **memory) {
    return take(&pinned_memory, bytes, memory);
}

static void release_staging(void *memory) {
    give_back(&pinned_memory, memory);
}

static weft_status allocate_pooled(const weft_stream *stream, size_t bytes, void **memory) {
    (void)stream;
    return allocate(bytes, memory);
}

static void release_pooled(const weft_stream *stream, void *memory) {
    (void)stream;
    release(memory);
}

/* The steps of a set-up run at once, as the CPU's, with the device's memory in reach. */
static const weft_device_ops *enter(const weft_stream *stream) {
    EXPECT_OK(finish(stream));
    set_reach(true);
    return host.device->ops;
}

static weft_status leave(weft_status status) {
    set_reach(false);
    return status;
}

static weft_status fill(const weft_stream *stream, void *to, int byte, size_t bytes) {
    return leave(enter(stream)->fill(&host, to, byte, bytes));
}

static weft_status gather(const weft_stream *stream, void *to, const void *from,
                          const uint32_t *picks, int64_t count, size_t element_bytes) {
    return leave(enter(stream)->gather(&host, to, from, picks, count, element_bytes));
}

typedef struct queued_loop {
    const weft_parallel_loop *loop;
    weft_range range;
    max_align_t arguments[64];
} queued_loop;

static void run_loop(const void *held) {
    const queued_loop *l = held;
    host.device->ops->for_each(&host, l->loop, l->range, l->arguments, NULL);
}

static weft_status for_each(const weft_stream *stream, const weft_parallel_loop *loop,
                            weft_range range, const void *arguments, weft_tally *total) {
    queued_loop l = {loop, .range = range};
    if (total)
        return leave(enter(stream)->for_each(&host, loop, range, arguments, total));
    EXPECT(loop->argument_bytes <= sizeof l.arguments);
    memcpy(l.arguments, arguments, loop->argument_bytes);
    return launch_on_fake_gpu(stream->handle, run_loop, &l, sizeof l);
}

static weft_status scan(const weft_stream *stream, uint32_t *counts, int64_t count) {
    return leave(enter(stream)->scan(&host, counts, count));
}

static weft_status sort(const weft_stream *stream, weft_sorting *sorting) {
    return leave(enter(stream)->sort(&host, sorting));
}

typedef struct shared {
    char path[48];
    off_t at;
} shared;

static weft_status share_memory(void *memory, weft_share *share) {
    shared s = {.at = (char *)memory - device_memory.start - PAGE_BYTES};
    snprintf(s.path, sizeof s.path, "/proc/%d/fd/%d", (int)getpid(), device_memory.file);
    memcpy(share, &s, sizeof s);
    return WEFT_OK;
}

static void replace_share(const size_t *old, size_t *start) {
    int i = 0;
    while (shares[i] != old)
        EXPECT(++i < MAX_SHARES);
    shares[i] = start;
}

static weft_status open_share(const weft_share *share, void **memory) {
    shared s;
    size_t whole;
    memcpy(&s, share, sizeof s);
    int file = open(s.path, O_RDWR | O_CLOEXEC);
    EXPECT(file >= 0 && pread(file, &whole, sizeof whole, s.at) > 0);
    char *start = mmap(NULL, whole, PROT_READ | PROT_WRITE, MAP_SHARED, file, s.at);
    EXPECT(start != MAP_FAILED && !close(file));
    replace_share(NULL, (size_t *)start);
    *memory = start + PAGE_BYTES;
    return WEFT_OK;
}

/* The size is 0 if the owner has freed the memory too early. */
static void close_share(void *memory) {
    size_t *start = (size_t *)((char *)memory - PAGE_BYTES);
    replace_share(start, NULL);
    EXPECT(*start > 0 && !munmap(start, *start));
}

static weft_status create_stream(bool urgent, void **handle) {
    (void)urgent;
    queue *q = queues;
    while (q->is_open)
        EXPECT(++q < queues + MAX_STREAMS);
    q->is_open = true;
    *handle = q;
    return WEFT_OK;
}

static void destroy_stream(void *handle) {
    if (handle)
        ((queue *)handle)->is_open = false;
}

static weft_status create_event(bool timed, void **event) {
    (void)timed;
    EXPECT((*event = calloc(1, sizeof(mark))) != NULL);
    return WEFT_OK;
}

static weft_status activate(const weft_device *device) {
    (void)device;
    return WEFT_OK;
}

static bool is_capturing(const weft_stream *stream) {
    (void)stream;
    return capture != NULL;
}

static weft_status is_capture_sound(const weft_stream *stream) {
    (void)stream;
    return is_capture_broken ? WEFT_FAIL(WEFT_ERR_DEVICE, "the capture is broken") : WEFT_OK;
}

static weft_status begin_capture(const weft_stream *stream) {
    queue *outer = capture;
    EXPECT(stream->handle && !is_capture_broken && (capture = calloc(1, sizeof *capture)) != NULL);
    capture->outer = outer;
    return WEFT_OK;
}

static void free_capture(queue *q) {
    for (int64_t i = 0; i < q->count; i++) {
        free(q->list[i].held);
        if (q->list[i].body)
            free_capture(q->list[i].body);
    }
    free(q->list);
    free(q);
}

/* A loop that has been launched still points into its capture. */
static void destroy_capture(void *made) {
    queue *q = made;
    for (int64_t i = 0; i < q->count; i++)
        for (queue *user = queues; q->list[i].body && user < queues + MAX_STREAMS; user++)
            await(&(mark){user, user->count});
    free_capture(q);
}

static weft_status end_capture(const weft_stream *stream, void **made) {
    weft_status status = is_capture_sound(stream);
    queue *ended = capture;
    capture = ended->outer;
    is_capture_broken = false;
    if (made)
        *made = ended;
    else
        free_capture(ended);
    return status;
}

static weft_status begin_while(const weft_stream *stream, const weft_stream *body, const int *stop,
                               uint64_t *condition) {
    queue *inner = calloc(1, sizeof *inner);
    EXPECT(inner && capture && body->handle);
    *condition = is_capture_broken;
    inner->outer = capture;
    enqueue(stream, (work){WHILE, .from = stop, .body = inner});
    capture = inner;
    return WEFT_OK;
}

/* CUDA's driver crashes after a body whose capture has broken. */
static weft_status end_while(const weft_stream *body, const int *stop, uint64_t condition) {
    (void)stop;
    EXPECT_OK(is_capture_sound(body));
    capture = capture->outer;
    is_capture_broken = condition;
    return WEFT_OK;
}

static weft_status launch_capture(const weft_stream *stream, void *made) {
    const queue *q = made;
    for (int64_t i = 0; i < q->count; i++) {
        work w = q->list[i];
        w.held = w.held ? hold(w.held, w.bytes) : NULL;
        enqueue(stream, w);
    }
    return WEFT_OK;
}

/* Each piece of work takes a microsecond. */
static weft_status seconds_between(void *first, void *second, double *seconds) {
    *seconds = 1e-6 * (double)(((mark *)second)->count - ((mark *)first)->count);
    return WEFT_OK;
}

static const weft_device_ops fake_ops = {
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
    .gather = gather,
    .move = move,
    .combine = combine,
    .for_each = for_each,
    .scan = scan,
    .sort = sort,
    .create_stream = create_stream,
    .destroy_stream = destroy_stream,
    .finish = finish,
    .is_capturing = is_capturing,
    .create_event = create_event,
    .destroy_event = free,
    .record = record,
    .follow = follow,
    .await = await,
    .seconds_between = seconds_between,
    .begin_capture = begin_capture,
    .check_capture = is_capture_sound,
    .end_capture = end_capture,
    .launch_capture = launch_capture,
    .destroy_capture = destroy_capture,
    .begin_while = begin_while,
    .end_while = end_while,
};

void install_fake_gpu(weft_context *ctx) {
    open_arena(&device_memory);
    open_arena(&pinned_memory);
    set_reach(false);
    host.device = &ctx->host;
    ctx->device.ops = &fake_ops;
    ctx->device.kind = WEFT_DEVICE_CUDA;
    ctx->device.time_slice_group = 1 + (uint64_t)ctx->rank / 2; /* two ranks to a GPU */
}

bool is_fake_gpu(const weft_context *ctx) {
    return ctx->device.ops->locate == locate;
}
