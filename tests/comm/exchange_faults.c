/* Wrong plans, late ranks and misuse: each gets an error or the right answer, and none hangs. */
#include "support/fields.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static weft_view line(void *array, weft_type type, int64_t count) {
    return (weft_view){sizeof(weft_view),  array,        .extent = {count}, .stride = {1},
                       .element_bytes = 1, .type = type, .dims = 1};
}

static bool is_last(const weft_context *ctx) {
    return ctx->rank == ctx->ranks - 1;
}

/* The last rank sends to rank 0. A null view is left out. */
static void expect_refusal(weft_context *ctx, const weft_view *sent, const weft_view *received,
                           const char *before, const char *after) {
    weft_exchange *plan;
    char words[200];
    EXPECT_OK(weft_exchange_create(ctx, NULL, &plan));
    if (sent && is_last(ctx))
        weft_exchange_add_send(plan, sent, 0, -7, NULL);
    if (received && ctx->rank == 0)
        weft_exchange_add_receive(plan, received, ctx->ranks - 1, -7, NULL);
    snprintf(words, sizeof words, "%s%d%s", before, ctx->ranks - 1, after);
    EXPECT_ERROR(weft_exchange_commit(plan), WEFT_ERR_ARGUMENT, words);
    EXPECT_ERROR(weft_exchange_begin(plan), WEFT_ERR_ARGUMENT, "not committed");
    EXPECT_ERROR(weft_exchange_commit(plan), WEFT_ERR_ARGUMENT, words);
    weft_exchange_destroy(&plan);
}

static void a_commit_names_both_ranks_and_the_tag(weft_context *ctx) {
    double data[8];
    weft_view four = line(data, WEFT_F64, 4), three = line(data + 4, WEFT_F64, 3);
    weft_view whole = line(data + 4, WEFT_I64, 4), null = line(NULL, WEFT_F64, 4);
    expect_refusal(ctx, &four, NULL, "rank ",
                   " sends 32 bytes to rank 0 with tag -7, and no receive");
    expect_refusal(ctx, NULL, &four, "rank 0 receives 32 bytes from rank ",
                   " with tag -7, and no send");
    expect_refusal(ctx, &four, &three, "rank ",
                   " sends 32 bytes to rank 0 with tag -7, but the receive has 24");
    expect_refusal(ctx, &four, &whole, "rank ",
                   " sends f64 to rank 0 with tag -7, but the receive is of i64");
    expect_refusal(ctx, &four, &null, "the receive from rank ",
                   " with tag -7: a view has elements, but its array is null");
}

static void expect_bad_send(weft_context *ctx, weft_view view, weft_transfer_options options,
                            weft_status status, const char *words) {
    weft_exchange *plan;
    int peer = ctx->ranks > 1 ? 0 : WEFT_NO_RANK;
    EXPECT_OK(weft_exchange_create(ctx, NULL, &plan));
    if (is_last(ctx))
        EXPECT_ERROR(weft_exchange_add_send(plan, &view, peer, 0, &options), status, words);
    EXPECT_ERROR(weft_exchange_commit(plan), status, words);
    weft_exchange_destroy(&plan);
}

static void bad_views_and_options(weft_context *ctx) {
    double data[8];
    const weft_transfer_options plain = WEFT_TRANSFER_OPTIONS_INIT;
    weft_view good = line(data, WEFT_F64, 4), view = good;
    view.dims = 7;
    expect_bad_send(ctx, view, plain, WEFT_ERR_LIMIT, "7 dimensions");
    expect_bad_send(ctx, line(data, WEFT_F64, -1), plain, WEFT_ERR_ARGUMENT, "extent -1");
    expect_bad_send(ctx, line(data, WEFT_F64, INT64_MAX), plain, WEFT_ERR_LIMIT, "the limit is");
    expect_bad_send(ctx, line((char *)data + 1, WEFT_F64, 1), plain, WEFT_ERR_ARGUMENT,
                    "not aligned");
    view = good;
    view.picks =
        &(weft_index_list){sizeof(weft_index_list), 2, (int32_t[]){4, 0}, NULL, WEFT_I32, 1, 0};
    expect_bad_send(ctx, view, plain, WEFT_ERR_ARGUMENT, "is 0, outside 1 to 4");
    view = good;
    view.stride[0] = 2;
    expect_bad_send(ctx, view, (weft_transfer_options){sizeof plain, .method = WEFT_METHOD_DIRECT},
                    WEFT_ERR_ARGUMENT, "has gaps");
    expect_bad_send(ctx, good,
                    (weft_transfer_options){sizeof plain, .buffer = data, .buffer_bytes = 31},
                    WEFT_ERR_ARGUMENT, "needs 32");
    EXPECT_ERROR(weft_view_part(&good, (int64_t[]){2}, (int64_t[]){3}, &view), WEFT_ERR_ARGUMENT,
                 "do not fit dimension 0");
    weft_exchange_options options = {sizeof options, .reversible = is_last(ctx),
                                     .chunk_bytes = WEFT_AUTO};
    weft_exchange *plan;
    if (ctx->ranks > 1)
        EXPECT_ERROR(weft_exchange_create(ctx, &options, &plan), WEFT_ERR_ARGUMENT,
                     "disagree on whether a plan is reversible");
    options.reversible = 1;
    view = line(data, WEFT_BYTES, 4);
    EXPECT_OK(weft_exchange_create(ctx, &options, &plan));
    EXPECT_OK(weft_exchange_add_send(plan, &view, 0, 0, NULL));
    EXPECT_ERROR(weft_exchange_commit(plan), WEFT_ERR_ARGUMENT, "opaque bytes");
    weft_exchange_destroy(&plan);
}

static void calls_out_of_order(weft_context *ctx) {
    ring r = make_ring(ctx, 10, true, NULL);
    double other[16];
    int done;
    load_ring(ctx, &r, 1);
    EXPECT_ERROR(weft_exchange_end(r.plan, 0), WEFT_ERR_ARGUMENT, "no run in flight");
    EXPECT_ERROR(weft_exchange_test(r.plan, &done), WEFT_ERR_ARGUMENT, "no run in flight");
    EXPECT_ERROR(weft_exchange_add_send(r.plan, &r.sent->view, 0, 0, NULL), WEFT_ERR_ARGUMENT,
                 "committed plan");
    EXPECT_ERROR(weft_exchange_begin_reverse(r.plan, WEFT_SUM), WEFT_ERR_ARGUMENT, "reversible");
    EXPECT_ERROR(weft_exchange_swap(r.plan, other, other + 1), WEFT_ERR_ARGUMENT,
                 "no view of either");
    EXPECT_ERROR(weft_exchange_swap(r.plan, r.sent->view.array, NULL), WEFT_ERR_ARGUMENT, "null");
    if (weft_is_gpu(&ctx->device))
        EXPECT_ERROR(weft_exchange_swap(r.plan, r.sent->view.array, other), WEFT_ERR_ARGUMENT,
                     "on the host");
    EXPECT_OK(weft_exchange_begin(r.plan));
    EXPECT_ERROR(weft_exchange_run(r.plan), WEFT_ERR_ARGUMENT, "end it first");
    EXPECT_ERROR(weft_exchange_swap(r.plan, r.sent->view.array, r.received->view.array),
                 WEFT_ERR_ARGUMENT, "end it first");
    weft_exchange_destroy(&r.plan); /* in flight */
    expect_field(ctx, r.received);
}

/* Rank 0 begins only after the others have timed out. Their plan is then ended, or given up. */
static void a_timeout_lists_what_is_pending(weft_context *ctx) {
    for (int number = 0; ctx->ranks > 1 && number < 2 * count_transports(ctx); number++) {
        weft_exchange_options options = options_for_transport(ctx, number / 2);
        ring r = make_ring(ctx, 10, true, &options);
        bool gives_up = number % 2;
        load_ring(ctx, &r, (uint64_t)number);
        if (ctx->rank == 1 || (ctx->rank > 1 && !gives_up))
            EXPECT_OK(weft_exchange_begin(r.plan));
        if (ctx->rank == 1)
            EXPECT_ERROR(weft_exchange_end(r.plan, 0.01), WEFT_ERR_TIMEOUT,
                         "rank 1 still waits for the receive from rank 0 of 80 bytes with tag 5");
        EXPECT_OK(weft_agree(ctx, WEFT_OK));
        if (gives_up) { /* the next plan must not get the message that is left */
            weft_exchange_destroy(&r.plan);
            r = make_ring(ctx, 10, true, &options);
            load_ring(ctx, &r, 77);
        }
        if (ctx->rank == 0 || gives_up)
            EXPECT_OK(weft_exchange_begin(r.plan));
        EXPECT_OK(weft_exchange_end(r.plan, WEFT_NO_TIMEOUT));
        expect_field(ctx, r.received);
        weft_exchange_destroy(&r.plan);
    }
}

static void a_rank_that_fails_tells_its_peers(weft_context *ctx) {
    for (int number = 0; number < count_transports(ctx); number++) {
        weft_exchange_options options = options_for_transport(ctx, number);
        options.reversible = 1;
        ring r = make_ring(ctx, 20000, true, &options);
        weft_exchange_begin_reverse(r.plan, ctx->rank == 0 ? (weft_reduction)9 : WEFT_SUM);
        weft_status status = weft_exchange_end(r.plan, WEFT_NO_TIMEOUT);
        if (ctx->rank == 0)
            EXPECT_ERROR(status, WEFT_ERR_ARGUMENT, "9 is no weft_reduction");
        else if (is_last(ctx))
            EXPECT_ERROR(status, WEFT_ERR_PEER, "rank 0 failed");
        load_ring(ctx, &r, 3);
        EXPECT_OK(weft_exchange_run(r.plan));
        expect_field(ctx, r.received);
        weft_exchange_destroy(&r.plan);
    }
}

/* Runs follow one another with no wait. What each left is copied aside by work that is still on the
 * stream when the next begins, and one rank is slow, so a buffer that is reused early shows. */
static void back_to_back_runs_with_a_slow_rank(weft_context *ctx) {
    enum {
        RUNS = 7,
        COUNT = 5000,
        BYTES = COUNT * sizeof(int64_t)
    };
    int64_t *values = scratch(RUNS, BYTES), *seen = scratch(RUNS, BYTES);
    for (int i = 0; i < RUNS * COUNT; i++)
        values[i] = i * 10 + ctx->rank;
    for (int number = 0; number < 2 * count_transports(ctx); number++) {
        weft_exchange_options options = options_for_transport(ctx, number / 2);
        options.chunk_bytes = number % 2 ? 9000 : WEFT_AUTO;
        ring r = make_ring(ctx, COUNT, true, &options);
        char *source = on_device(ctx, values, RUNS * BYTES),
             *log = on_device(ctx, values, RUNS * BYTES);
        for (int run = 0; run < RUNS; run++) {
            EXPECT_OK(ctx->device.ops->copy(&ctx->stream,
                                            (double *)r.sent->view.array + r.sent->view.offset,
                                            source + run * BYTES, BYTES));
            EXPECT_OK(weft_exchange_begin(r.plan));
            usleep(is_last(ctx) ? 2000 : 0);
            EXPECT_OK(weft_exchange_end(r.plan, WEFT_NO_TIMEOUT));
            EXPECT_OK(ctx->device.ops->copy(
                &ctx->stream, log + run * BYTES,
                (double *)r.received->view.array + r.received->view.offset, BYTES));
            usleep(is_last(ctx) ? 2000 : 0);
        }
        weft_exchange_destroy(&r.plan);
        EXPECT_OK(weft_copy(ctx, seen, log, RUNS * BYTES));
        for (int i = 0; i < RUNS * COUNT; i++)
            EXPECT(seen[i] == i * 10 + previous_rank(ctx));
    }
}

static void two_plans_begin_and_end_in_any_order(weft_context *ctx) {
    for (int number = 0; number < count_transports(ctx); number++) {
        weft_exchange_options options = options_for_transport(ctx, number);
        ring rings[2] = {make_ring(ctx, 30000, true, &options),
                         make_ring(ctx, 30000, true, &options)};
        for (int i = 0; i < 2; i++)
            load_ring(ctx, &rings[i], (uint64_t)i);
        for (int i = 0; i < 2; i++)
            EXPECT_OK(weft_exchange_begin(rings[(i + ctx->rank) % 2].plan));
        for (int i = 0; i < 2; i++) {
            ring *r = &rings[(i + ctx->rank) % 2];
            EXPECT_OK(weft_exchange_end(r->plan, WEFT_NO_TIMEOUT));
            expect_field(ctx, r->received);
            weft_exchange_destroy(&r->plan);
        }
    }
}

static void empty_views_with_null_arrays(weft_context *ctx) {
    weft_view empty = line(NULL, WEFT_F32, 0);
    weft_exchange *plan;
    EXPECT_OK(weft_exchange_create(ctx, NULL, &plan));
    EXPECT_OK(weft_exchange_add_send(plan, &empty, next_rank(ctx), 1, NULL));
    EXPECT_OK(weft_exchange_add_receive(plan, &empty, previous_rank(ctx), 1, NULL));
    EXPECT_OK(weft_exchange_add_receive(plan, &empty, WEFT_NO_RANK, 1, NULL));
    EXPECT_OK(weft_exchange_commit(plan));
    EXPECT_OK(weft_exchange_swap(plan, NULL, NULL));
    EXPECT_OK(weft_exchange_run(plan));
    EXPECT(exchange_info(plan).sent_messages == 0 && exchange_info(plan).buffer_bytes == 0);
    weft_exchange_destroy(&plan);
}

static void strides_past_32_bits(weft_context *ctx) {
    const int64_t stride = (INT64_C(1) << 32) + 1, bytes = (2 * stride + 2) * 4;
    int32_t *wide = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    EXPECT(wide != MAP_FAILED);
    weft_index_list list = {sizeof list, 3, (int32_t[]){2, 0, 1}, NULL, WEFT_I32, 0, 0};
    weft_view sent = line(wide, WEFT_I32, 3), received;
    sent.stride[0] = stride;
    received = sent;
    received.offset = 1;
    received.picks = &list;
    for (weft_method method = WEFT_METHOD_PACK; method <= WEFT_METHOD_DATATYPE; method++) {
        weft_transfer_options how = {sizeof how, .method = method};
        weft_exchange *plan;
        for (int i = 0; i < 3; i++)
            wide[i * stride] = ctx->rank * 100 + (int)method * 10 + i;
        EXPECT_OK(weft_exchange_create(ctx, NULL, &plan));
        EXPECT_OK(weft_exchange_add_send(plan, &sent, next_rank(ctx), 0, &how));
        EXPECT_OK(weft_exchange_add_receive(plan, &received, previous_rank(ctx), 0, &how));
        EXPECT_OK(weft_exchange_commit(plan));
        EXPECT_OK(weft_exchange_run(plan));
        for (int i = 0; i < 3; i++)
            EXPECT(wide[i * stride + 1] ==
                   previous_rank(ctx) * 100 + (int)method * 10 + (i + 1) % 3);
        weft_exchange_destroy(&plan);
    }
    munmap(wide, (size_t)bytes);
}

static void unplanned_messages_of_the_wrong_size_are_dropped(weft_context *ctx) {
    double sent[4] = {1, 2, 3, ctx->rank}, received[4] = {0};
    weft_view four = line(sent, WEFT_F64, 4), target = line(received, WEFT_F64, 3),
              null = line(NULL, WEFT_F64, 4);
    int next = next_rank(ctx), previous = previous_rank(ctx);
    EXPECT_ERROR(weft_send_receive(ctx, &four, next, &target, previous, 9), WEFT_ERR_ARGUMENT,
                 "but the receive has 24");
    EXPECT_ERROR(weft_send(ctx, &four, ctx->rank, 9), WEFT_ERR_ARGUMENT, "to itself");
    EXPECT_ERROR(weft_send(ctx, &four, next, -1), WEFT_ERR_ARGUMENT, "tags are 0 to 32767");
    target.extent[0] = 4;
    weft_status status =
        weft_send_receive(ctx, ctx->rank == 0 ? &null : &four, next, &target, previous, 9);
    EXPECT(status == (ctx->rank == 0   ? WEFT_ERR_ARGUMENT
                      : ctx->rank == 1 ? WEFT_ERR_PEER
                                       : WEFT_OK));
    sent[0] = 5;
    EXPECT_OK(weft_send_receive(ctx, &four, next, &target, previous, 9));
    EXPECT(received[0] == 5 && received[3] == previous);
}

static weft_exchange *from_first_to_last(weft_context *ctx, weft_view view, bool broadcasts) {
    weft_exchange *plan;
    if (broadcasts) {
        EXPECT_OK(weft_exchange_create_broadcast(ctx, &view, 0, NULL, &plan));
        return plan;
    }
    EXPECT_OK(weft_exchange_create(ctx, NULL, &plan));
    if (ctx->rank == 0)
        EXPECT_OK(weft_exchange_add_send(plan, &view, ctx->ranks - 1, 0, NULL));
    if (is_last(ctx))
        EXPECT_OK(weft_exchange_add_receive(plan, &view, 0, 0, NULL));
    EXPECT_OK(weft_exchange_commit(plan));
    return plan;
}

/* MPI sends so little without waiting for a receive. */
static void a_skipped_run_does_not_reach_the_next_plan(weft_context *ctx) {
    static int64_t value;
    for (int number = 0; ctx->ranks > 1 && number < 4; number++) {
        bool skips = number % 2 == 0;
        weft_exchange *plan = from_first_to_last(ctx, line(&value, WEFT_I64, 1), number / 2);
        value = ctx->rank == 0 ? number : -1;
        if (!skips || ctx->rank == 0) {
            EXPECT_OK(weft_exchange_begin(plan));
            weft_exchange_end(plan, skips ? 0.1 : WEFT_NO_TIMEOUT);
        }
        EXPECT(skips || !is_last(ctx) || value == number);
        weft_exchange_destroy(&plan);
    }
}

static weft_status lose_gpu(const weft_device *device) {
    (void)device;
    return WEFT_FAIL(WEFT_ERR_DEVICE, "the GPU is lost");
}

/* Rank 0 loses it before the begin, the test or the end. */
static void a_gpu_that_cannot_be_selected_leaves_no_rank_waiting(weft_context *ctx) {
    const weft_device_ops *real = ctx->device.ops;
    weft_device_ops lost = *real;
    lost.activate = ctx->rank == 0 ? lose_gpu : real->activate;
    for (int number = 0; weft_is_gpu(&ctx->device) && number < 3 * count_transports(ctx);
         number++) {
        weft_exchange_options options = options_for_transport(ctx, number / 3);
        ring r = make_ring(ctx, 20000, true, &options);
        int when = number % 3, done;
        ctx->device.ops = when == 0 ? &lost : real;
        weft_exchange_begin(r.plan);
        ctx->device.ops = when <= 1 ? &lost : real;
        EXPECT_OK(weft_exchange_test(r.plan, &done));
        ctx->device.ops = &lost;
        weft_status status = weft_exchange_end(r.plan, WEFT_NO_TIMEOUT);
        EXPECT(ctx->rank != 0 || status == WEFT_ERR_DEVICE);
        EXPECT(ctx->rank != 1 || status == (when == 0 ? WEFT_ERR_PEER : WEFT_OK));
        ctx->device.ops = real;
        load_ring(ctx, &r, 3);
        EXPECT_OK(weft_exchange_run(r.plan));
        expect_field(ctx, r.received);
        weft_exchange_destroy(&r.plan);
    }
}

static bool always_captures(const weft_stream *stream) {
    (void)stream;
    return true;
}

static void a_plan_of_many_arrays_is_not_captured(weft_context *ctx) {
    const weft_device_ops *real = ctx->device.ops;
    weft_device_ops capturing = *real;
    capturing.is_capturing = always_captures;
    for (int arrays = 29; weft_is_gpu(&ctx->device) && arrays <= 30; arrays++) {
        weft_exchange *plan;
        EXPECT_OK(weft_exchange_create(ctx, NULL, &plan));
        for (int i = 0; i < arrays; i++) {
            weft_view view = line(on_device(ctx, (double[2]){0}, 16), WEFT_F64, 1);
            EXPECT_OK(weft_exchange_add_send(plan, &view, ctx->rank, i, NULL));
            view.offset = 1;
            EXPECT_OK(weft_exchange_add_receive(plan, &view, ctx->rank, i, NULL));
        }
        EXPECT_OK(weft_exchange_commit(plan));
        ctx->device.ops = &capturing;
        if (arrays == 29)
            EXPECT_OK(weft_exchange_run(plan));
        else
            EXPECT_ERROR(weft_exchange_run(plan), WEFT_ERR_ARGUMENT, "the most is 29");
        ctx->device.ops = real;
        EXPECT_OK(weft_exchange_run(plan));
        weft_exchange_destroy(&plan);
    }
}

static const weft_device_ops *unmanaged;
static const void *managed;

static weft_location locate_managed(const void *memory) {
    return memory == managed ? WEFT_IN_MANAGED : unmanaged->locate(memory);
}

static void expect_bad_swap(weft_context *ctx, void *array, weft_memory memory, void *other,
                            const char *words) {
    weft_exchange_options options = {sizeof options, WEFT_TRANSPORT_DEVICE, 0, WEFT_AUTO};
    weft_view view = line(array, WEFT_F64, 1);
    weft_exchange *plan;
    view.memory = memory;
    EXPECT_OK(weft_exchange_create(ctx, &options, &plan));
    EXPECT_OK(weft_exchange_add_send(plan, &view, next_rank(ctx), 0, NULL));
    view.offset = 1;
    EXPECT_OK(weft_exchange_add_receive(plan, &view, previous_rank(ctx), 0, NULL));
    EXPECT_OK(weft_exchange_commit(plan));
    EXPECT_ERROR(weft_exchange_swap(plan, array, other), WEFT_ERR_ARGUMENT, words);
    weft_exchange_destroy(&plan);
}

static void memory_that_a_plan_cannot_reach_is_refused(weft_context *ctx) {
    if (!weft_is_gpu(&ctx->device))
        return;
    double plain[2] = {0}, as_managed[2];
    void *pinned, *device = on_device(ctx, plain, sizeof plain);
    bool mpi_takes_it = count_transports(ctx) == 3;
    weft_view view = line(plain, WEFT_F64, 2);
    view.memory = WEFT_MEMORY_DEVICE;
    expect_bad_send(ctx, view, (weft_transfer_options)WEFT_TRANSFER_OPTIONS_INIT, WEFT_ERR_ARGUMENT,
                    "not pinned");
    weft_device_ops ops = *(unmanaged = ctx->device.ops);
    ops.locate = locate_managed;
    managed = as_managed;
    ctx->device.ops = &ops;
    EXPECT_OK(ops.allocate_staging(sizeof plain, &pinned));
    expect_bad_swap(ctx, pinned, WEFT_MEMORY_DEVICE, plain, "not pinned");
    expect_bad_swap(ctx, as_managed, WEFT_MEMORY_HOST, device, "says WEFT_MEMORY_HOST");
    if (mpi_takes_it)
        expect_bad_swap(ctx, device, WEFT_MEMORY_AUTO, as_managed, "is managed");
    ops.release_staging(pinned);
    ctx->device.ops = unmanaged;
    managed = NULL;
}

static void a_send_to_oneself_ignores_its_options(weft_context *ctx) {
    double data[5] = {1, 0, 2};
    weft_view sent = line(data, WEFT_F64, 2), received = line(data + 3, WEFT_F64, 2);
    weft_transfer_options how = {sizeof how, .method = WEFT_METHOD_DIRECT, .buffer = data};
    weft_exchange *plan;
    sent.stride[0] = 2;
    EXPECT_OK(weft_exchange_create(ctx, NULL, &plan));
    EXPECT_OK(weft_exchange_add_send(plan, &sent, ctx->rank, 0, &how));
    EXPECT_OK(weft_exchange_add_receive(plan, &received, ctx->rank, 0, &how));
    EXPECT_OK(weft_exchange_commit(plan));
    EXPECT_OK(weft_exchange_run(plan));
    EXPECT(data[3] == 1 && data[4] == 2);
    weft_exchange_destroy(&plan);
}

static void overlapping_arrays_are_swapped_together(weft_context *ctx) {
    double old[3] = {0}, next[3] = {0}, ghosts[2][2] = {{1, 2}, {10, 20}};
    weft_exchange_options options = {sizeof options, .reversible = 1, .chunk_bytes = WEFT_AUTO};
    weft_exchange *plan;
    EXPECT_OK(weft_exchange_create(ctx, &options, &plan));
    for (int i = 0; i < 2; i++) {
        weft_view sent = line(old + i, WEFT_F64, 2), received = line(ghosts[i], WEFT_F64, 2);
        EXPECT_OK(weft_exchange_add_send(plan, &sent, next_rank(ctx), i, NULL));
        EXPECT_OK(weft_exchange_add_receive(plan, &received, previous_rank(ctx), i, NULL));
    }
    EXPECT_OK(weft_exchange_commit(plan));
    for (int i = 0; i < 2; i++)
        EXPECT_OK(weft_exchange_swap(plan, old + i, next + i));
    EXPECT_OK(weft_exchange_begin_reverse(plan, WEFT_SUM));
    weft_exchange_destroy(&plan);
    EXPECT(next[0] == 1 && next[1] == 12 && next[2] == 20 && old[1] == 0);
}

static void a_reverse_run_cannot_combine_two_types(weft_context *ctx) {
    double data[3];
    weft_exchange_options options = {sizeof options, .reversible = 1, .chunk_bytes = WEFT_AUTO};
    weft_exchange *plan;
    EXPECT_OK(weft_exchange_create(ctx, &options, &plan));
    for (int i = 0; i < 2; i++) {
        weft_view view = line(data, i ? WEFT_F32 : WEFT_F64, 1);
        EXPECT_OK(weft_exchange_add_send(plan, &view, ctx->rank, i, NULL));
        view.array = data + 1 + i;
        EXPECT_OK(weft_exchange_add_receive(plan, &view, ctx->rank, i, NULL));
    }
    EXPECT_ERROR(weft_exchange_commit(plan), WEFT_ERR_ARGUMENT, "different types overlap");
    weft_exchange_destroy(&plan);
}

static void a_receive_may_interleave_with_a_send_but_not_overlap_it(weft_context *ctx) {
    for (int64_t offset = 1; offset <= 2; offset++) {
        weft_view sent = {sizeof sent, scratch(12, sizeof(double)), 0, {4}, {2}, .dims = 1};
        weft_view received = sent;
        weft_exchange *plan;
        received.offset = ctx->rank == 0 ? offset : 1;
        EXPECT_OK(weft_exchange_create(ctx, NULL, &plan));
        weft_exchange_add_send(plan, &sent, next_rank(ctx), 3, NULL);
        weft_exchange_add_receive(plan, &received, previous_rank(ctx), 3, NULL);
        if (offset == 1)
            EXPECT_OK(weft_exchange_commit(plan));
        else
            EXPECT_ERROR(weft_exchange_commit(plan), WEFT_ERR_ARGUMENT, "tag 3 overlaps the send");
        weft_exchange_destroy(&plan);
    }
}

/* Receives the last of `points` columns of a Fortran field with three blocks. */
static weft_status commit_columns(weft_context *ctx, int first, int second, int whole, int points) {
    double *u = scratch((int64_t)first * second * 3, sizeof *u);
    weft_index_list list = {sizeof list, 1, &(int32_t){2}, NULL, WEFT_I32, 1, WEFT_DIM(whole)};
    weft_view view = {sizeof view,
                      u,
                      0,
                      {first, second, 3},
                      {1, first, (int64_t)first * second},
                      .dims = 3,
                      .order = WEFT_ORDER_FORTRAN,
                      .picks = &list};
    weft_exchange *plan;
    EXPECT_OK(weft_exchange_create(ctx, NULL, &plan));
    weft_exchange_add_send(plan, &view, next_rank(ctx), 0, NULL);
    list.indices = on_device(ctx, &(int32_t){points}, sizeof(int32_t));
    weft_exchange_add_receive(plan, &view, previous_rank(ctx), 0, NULL);
    weft_status status = weft_exchange_commit(plan);
    weft_exchange_destroy(&plan);
    return status;
}

static void single_indices_show_a_wrong_whole_dimension(weft_context *ctx) {
    EXPECT_ERROR(commit_columns(ctx, 4, 10, 0, 11), WEFT_ERR_ARGUMENT, "it is weft_dim(2)");
    EXPECT_ERROR(commit_columns(ctx, 4, 10, 0, is_last(ctx) ? 9 : 5), WEFT_ERR_ARGUMENT,
                 "it is weft_dim(2)");
    EXPECT_OK(commit_columns(ctx, 4, 10, 1, 11));
    /* Here the levels do come first, and one rank's halo is enough to show it. */
    EXPECT_OK(commit_columns(ctx, 4, 10, 0, is_last(ctx) ? 29 : 11));
    EXPECT_OK(commit_columns(ctx, 10, 4, 0, 11));
    EXPECT_OK(commit_columns(ctx, 4, 4, 0, 11));
}

SUITE(exchange_faults) = {TEST(a_receive_may_interleave_with_a_send_but_not_overlap_it),
                          TEST(a_commit_names_both_ranks_and_the_tag),
                          TEST(bad_views_and_options),
                          TEST(calls_out_of_order),
                          TEST(a_timeout_lists_what_is_pending),
                          TEST(a_rank_that_fails_tells_its_peers),
                          TEST(back_to_back_runs_with_a_slow_rank),
                          TEST(two_plans_begin_and_end_in_any_order),
                          TEST(empty_views_with_null_arrays),
                          TEST(strides_past_32_bits),
                          TEST(unplanned_messages_of_the_wrong_size_are_dropped),
                          TEST(a_skipped_run_does_not_reach_the_next_plan),
                          TEST(a_gpu_that_cannot_be_selected_leaves_no_rank_waiting),
                          TEST(a_plan_of_many_arrays_is_not_captured),
                          TEST(memory_that_a_plan_cannot_reach_is_refused),
                          TEST(a_send_to_oneself_ignores_its_options),
                          TEST(overlapping_arrays_are_swapped_together),
                          TEST(a_reverse_run_cannot_combine_two_types),
                          TEST(single_indices_show_a_wrong_whole_dimension),
                          {0}};
