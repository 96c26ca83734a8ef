/* Recording the nodes of a solver's graphs.
 *
 * Every kernel but an SpMV's says that it writes the scalars, and an SpMV that it reads them. That
 * keeps the kernels in their order, while halo exchanges and reductions run beside them. */
#include "solve/recorder.h"

#include "sparse/reorder/gather.h"

void weft_record_status(const weft_recorder *r, weft_status status) {
    if (status != WEFT_OK)
        weft_graph_conclude(r->graph, status, weft_graph_next_node(r->graph), NULL);
}

weft_status weft_record_graph(weft_launcher *l, weft_recording_fn *record, const void *self,
                              int times, weft_graph **graph) {
    WEFT_TRY(weft_agree(l->ctx, weft_graph_create(l->ctx, graph)));
    for (int i = 0; i < times; i++)
        record(self, &(weft_recorder){l, *graph});
    return weft_graph_build(*graph, NULL);
}

static weft_status use_vectors(const weft_recorder *r, weft_vec shape, void *const *vectors,
                               int count) {
    for (int i = 0; i < count; i++)
        if (vectors[i])
            WEFT_TRY(weft_graph_use(r->graph, vectors[i], (int64_t)weft_vec_bytes(shape), true));
    return weft_graph_use(r->graph, r->launcher->device, sizeof(weft_krylov_state), true);
}

static weft_status run_fused(void *argument, const weft_stream *stream, void *const *arrays) {
    (void)arrays;
    return weft_run_fused(stream, argument);
}

static weft_status add_fused(const weft_recorder *r, const char *name, weft_fused fused, int sums) {
    fused = weft_bind_fused(r->launcher, fused, sums);
    WEFT_TRY(weft_graph_open_kernel(r->graph, name, NULL, run_fused, &fused, sizeof fused));
    WEFT_TRY(use_vectors(r, fused.shape, fused.vectors, WEFT_FUSED_VECTORS));
    return weft_graph_use(r->graph, fused.sums.words, 8 * weft_words_of_sums(r->launcher, sums),
                          true);
}

void weft_record_fused(const weft_recorder *r, const char *name, weft_fused fused) {
    weft_record_status(r, add_fused(r, name, fused, 0));
}

void weft_record_reduction(const weft_recorder *r, int count) {
    const weft_launcher *l = r->launcher;
    if (l->ctx->ranks == 1)
        return;
    weft_view sent = {sizeof sent,
                      l->sums.words,
                      .extent = {weft_words_of_sums(l, count)},
                      .stride = {1},
                      .type = l->sums.is_exact ? WEFT_I64 : WEFT_F64,
                      .memory = WEFT_MEMORY_DEVICE,
                      .dims = 1},
              received = sent;
    received.array = l->totals;
    weft_graph_add_allreduce(r->graph, "reduction", &sent, &received, WEFT_SUM, NULL);
}

void weft_record_update(const weft_recorder *r, weft_fused update, int count) {
    weft_record_status(r, add_fused(r, "scalars", update, count));
}

/* On one rank the kernel updates the scalars itself. */
void weft_record_sums(const weft_recorder *r, const char *name, weft_fused fused, int count) {
    bool is_apart = r->launcher->ctx->ranks > 1 && fused.update;
    weft_record_status(r, add_fused(r, name, is_apart ? weft_with_update(fused, 0) : fused, count));
    if (!is_apart)
        return;
    weft_fused update = weft_scalar_update(fused.set, fused.update);
    update.is_optional = fused.is_optional;
    weft_record_reduction(r, count);
    weft_record_update(r, update, count);
}

static weft_status add_node(const weft_recorder *r, const char *name, weft_kernel_fn *kernel,
                            const void *argument, size_t bytes, weft_vec x, weft_vec y) {
    WEFT_TRY(weft_graph_open_kernel(r->graph, name, NULL, kernel, argument, bytes));
    return use_vectors(r, x, (void *[]){x.data, y.data}, 2);
}

void weft_record_node(const weft_recorder *r, const char *name, weft_kernel_fn *kernel,
                      const void *argument, size_t bytes, weft_vec x, weft_vec y) {
    weft_record_status(r, add_node(r, name, kernel, argument, bytes, x, y));
}

static weft_status run_copy(void *argument, const weft_stream *stream, void *const *arrays) {
    (void)arrays;
    return weft_copy_permuted(stream, *(const weft_permuted_copy *)argument);
}

void weft_record_copy(const weft_recorder *r, weft_vec x, const uint32_t *picks, weft_vec y) {
    weft_permuted_copy copy = {y.data, x.data, picks, y.length, y.type, &r->launcher->device->stop};
    weft_record_node(r, picks ? "reordering" : "copying", run_copy, &copy, sizeof copy, x, y);
}

/* It names the scalars, as all kernels do, so that every rank keeps one order. */
static weft_status add_exchange(const weft_recorder *r, const char *name, weft_exchange *plan,
                                weft_vec source, weft_vec received) {
    WEFT_TRY(weft_graph_open_routed(r->graph, name, "exchanging ghosts", plan));
    WEFT_TRY(weft_graph_use(r->graph, source.data, (int64_t)weft_vec_bytes(source), false));
    WEFT_TRY(weft_graph_use(r->graph, received.data, (int64_t)weft_vec_bytes(received), true));
    return weft_graph_use(r->graph, r->launcher->device, sizeof *r->launcher->device, true);
}

void weft_record_exchange(const weft_recorder *r, const char *name, weft_exchange *plan,
                          weft_vec source, weft_vec received) {
    weft_record_status(r, add_exchange(r, name, plan, source, received));
}

typedef struct loop_launch {
    const weft_parallel_loop *loop;
    int64_t items;
    _Alignas(double) char arguments[WEFT_LOOP_ARGUMENT_BYTES];
} loop_launch;

static weft_status run_loop(void *argument, const weft_stream *stream, void *const *arrays) {
    const loop_launch *l = argument;
    (void)arrays;
    return stream->device->ops->for_each(stream, l->loop, (weft_range){l->items, 1, 0},
                                         l->arguments, NULL);
}

void weft_record_loop(const weft_recorder *r, const char *name, const weft_parallel_loop *loop,
                      int64_t items, const void *arguments, size_t bytes, weft_vec x, weft_vec y) {
    loop_launch l = {loop, .items = items};
    memcpy(l.arguments, arguments, bytes);
    weft_record_node(r, name, run_loop, &l, sizeof l, x, y);
}

static void record_uncaptured(const weft_recorder *r, const char *name, weft_kernel_fn *kernel,
                              const void *argument, size_t bytes, weft_vec x, weft_vec y) {
    weft_status status = add_node(r, name, kernel, argument, bytes, x, y);
    if (status == WEFT_OK)
        weft_graph_keep_direct(r->graph);
    weft_record_status(r, status);
}

typedef struct host_step {
    weft_launcher *launcher;
    weft_host_step_fn *run;
    const void *self;
    weft_vec x, y;
} host_step;

static weft_status run_host_step(void *argument, const weft_stream *stream, void *const *arrays) {
    const host_step *h = argument;
    (void)arrays;
    weft_failure_note(&h->launcher->failure, h->run(h->self, stream, h->launcher->ctx, h->x, h->y));
    return WEFT_OK;
}

void weft_record_on_host(const weft_recorder *r, const char *name, weft_host_step_fn *step,
                         const void *self, weft_vec x, weft_vec y) {
    host_step h = {r->launcher, step, self, x, y};
    record_uncaptured(r, name, run_host_step, &h, sizeof h, x, y);
}

typedef struct call {
    weft_launcher *launcher;
    weft_callback callback;
    void *x, *y;
} call;

/* A failure is kept for later. If this rank ran no more callbacks, the others might wait in theirs.
 */
static weft_status call_back(void *argument, const weft_stream *stream, void *const *arrays) {
    const call *c = argument;
    weft_launcher *l = c->launcher;
    void *callers = l->ctx->stream.handle,
         *own = weft_is_gpu(stream->device) ? stream->handle : NULL;
    (void)arrays;
    l->ctx->stream.handle = own;
    int code = c->callback.apply(c->x, c->y, own, c->callback.user);
    l->ctx->stream.handle = callers;
    if (code != 0)
        weft_failure_note(
            &l->failure,
            WEFT_FAIL(WEFT_ERR_CALLBACK, "the operator or the preconditioner returned %d", code));
    return WEFT_OK;
}

void weft_record_callback(const weft_recorder *r, const char *name, weft_callback callback,
                          weft_vec x, weft_vec y) {
    call c = {r->launcher, callback, x.data, y.data};
    record_uncaptured(r, name, call_back, &c, sizeof c, x, y);
}
