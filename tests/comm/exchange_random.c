/* Random plans against plain loops. Every rank draws the whole plan, and adds its own part. */
#include "support/fields.h"

enum {
    MAX_PAIRS = 60
};

typedef struct end {
    int rank;
    bool on_gpu;
    weft_method method;
    field *f;
    void *spare; /* a second array, to swap with */
} end;

typedef struct program {
    weft_exchange_options options;
    int count;
    end ends[MAX_PAIRS][2];
    int tags[MAX_PAIRS];
    weft_exchange *plan;
} program;

static bool is_contiguous(const field *f) {
    for (int64_t i = 1; i < f->count; i++)
        if (f->offsets[i] != f->offsets[0] + i)
            return false;
    return true;
}

static program draw_program(weft_context *ctx, int number, dice *d) {
    program p = {options_for_transport(ctx, number),
                 .count = 1 + (int)roll(d, roll(d, 8) ? 12 : MAX_PAIRS)};
    p.options.reversible = (int)roll(d, 2);
    p.options.chunk_bytes = roll(d, 3) ? WEFT_AUTO : 500 + roll(d, 9000);
    int64_t mixing = roll(d, 4); /* 0: by view; 1: by rank; else all on the device */
    for (int i = 0; i < p.count; i++) {
        shape s = random_shape(d, !p.options.reversible);
        p.tags[i] = roll(d, 2) ? (int)roll(d, 3) : (int)(roll(d, UINT32_MAX) + INT32_MIN);
        for (int side = 0; side < 2; side++) {
            end *e = &p.ends[i][side];
            *e = (end){(int)roll(d, ctx->ranks), .f = random_field(d, s, side == 0)};
            e->on_gpu =
                (mixing == 0 ? roll(d, 2) : mixing > 1 || e->rank % 2) && weft_is_gpu(&ctx->device);
            e->method = (weft_method)roll(d, WEFT_METHOD_DATATYPE + 1);
            if (e->on_gpu ||
                (e->method == WEFT_METHOD_DIRECT && (e->f->view.picks || !is_contiguous(e->f))))
                e->method = WEFT_METHOD_AUTO;
        }
    }
    return p;
}

static void add_end(weft_context *ctx, program *p, int i, int side) {
    end *e = &p->ends[i][side];
    weft_transfer_options options = WEFT_TRANSFER_OPTIONS_INIT;
    options.method = e->method;
    if (e->method == WEFT_METHOD_PACK && i % 2) {
        options.buffer_bytes = e->f->count * e->f->view.element_bytes;
        options.buffer = scratch(options.buffer_bytes, 1);
    }
    if (e->on_gpu && e->f->view.picks && i % 2)
        e->f->list.indices = on_device(ctx, e->f->list.indices, (size_t)e->f->list.count * 8);
    e->spare = place_field(ctx, e->f, e->on_gpu);
    place_field(ctx, e->f, e->on_gpu);
    EXPECT_OK((side ? weft_exchange_add_receive : weft_exchange_add_send)(
        p->plan, &e->f->view, p->ends[i][!side].rank, p->tags[i], &options));
}

static void swap_arrays(const program *p, end *e) {
    void *array = e->f->view.array;
    EXPECT_OK(weft_exchange_swap(p->plan, array, e->spare));
    e->f->view.array = e->spare;
    e->spare = array;
}

static void load(weft_context *ctx, program *p, dice *d) {
    for (int i = 0; i < 2 * p->count; i++) {
        end *e = &p->ends[i / 2][i % 2];
        bool swaps = !roll(d, 3);
        invent_values(e->f, d->state++);
        if (e->rank == ctx->rank && swaps)
            swap_arrays(p, e);
        if (e->rank == ctx->rank)
            write_field(ctx, e->f);
    }
}

static void run_and_check(weft_context *ctx, const program *p, bool reverse, weft_reduction how) {
    EXPECT_OK(reverse ? weft_exchange_begin_reverse(p->plan, how) : weft_exchange_begin(p->plan));
    for (int done = how == WEFT_SUM; !done;)
        EXPECT_OK(weft_exchange_test(p->plan, &done));
    EXPECT_OK(weft_exchange_end(p->plan, how == WEFT_MIN ? 100 : WEFT_NO_TIMEOUT));
    for (int i = 0; i < p->count; i++) {
        const field *from = p->ends[i][reverse].f, *to = p->ends[i][!reverse].f;
        for (int64_t k = 0; k < from->count; k++) {
            int64_t value = from->values[from->offsets[k]], *target = &to->values[to->offsets[k]];
            *target = !reverse          ? value
                      : how == WEFT_SUM ? *target + value
                      : how == WEFT_MIN ? weft_min(*target, value)
                                        : weft_max(*target, value);
        }
        for (int side = 0; side < 2; side++)
            if (p->ends[i][side].rank == ctx->rank)
                expect_field(ctx, p->ends[i][side].f);
    }
}

static void check_report(const weft_context *ctx, const program *p) {
    int64_t number = 0, bytes[2] = {0, 0}, all = 0, messages = 0;
    int64_t *to_peer = scratch(ctx->ranks, sizeof *to_peer);
    for (int i = 0; i < 2 * p->count; i++) {
        const end *e = &p->ends[i / 2][i % 2];
        int peer = p->ends[i / 2][!(i % 2)].rank;
        if (e->rank != ctx->rank)
            continue;
        weft_transfer_info info = transfer_info(p->plan, number++);
        EXPECT(info.peer == peer && info.bytes == e->f->count * e->f->view.element_bytes);
        EXPECT(!info.contiguous || is_contiguous(e->f));
        EXPECT(!e->method || peer == ctx->rank || !info.bytes || info.method == e->method);
        bytes[i % 2] += peer == ctx->rank ? 0 : info.bytes;
        to_peer[peer] += i % 2 || peer == ctx->rank ? 0 : info.bytes;
        all += info.bytes;
    }
    for (int peer = 0; peer < ctx->ranks; peer++) /* a short one is split at the eager limit */
        messages += (to_peer[peer] > 0) + (to_peer[peer] > 4032 && to_peer[peer] <= 8064);
    weft_exchange_info info = exchange_info(p->plan);
    EXPECT(info.transfers == number && info.sent_bytes == bytes[0] &&
           info.received_bytes == bytes[1]);
    EXPECT(info.buffer_bytes <=
           2 * all + 80 * (int64_t)(ctx->ranks - 1)); /* padding for each peer */
    if (weft_is_gpu(&ctx->device))                    /* where IPC sends one token for each link */
        EXPECT(p->options.chunk_bytes != WEFT_AUTO || info.sent_messages <= messages + ctx->ranks);
    else
        EXPECT(p->options.chunk_bytes != WEFT_AUTO || info.sent_messages == messages);
}

static void random_plans(weft_context *ctx) {
    int trials = ctx->ranks > 2 ? 60 : 150;
    for (int number = 0; number < trials; number++) {
        describe_case("trial %d", number);
        dice d = {(uint64_t)(number * 8 + ctx->ranks) << 32};
        program p = draw_program(ctx, number, &d);
        EXPECT_OK(weft_exchange_create(ctx, &p.options, &p.plan));
        for (int i = 0; i < 2 * p.count; i++)
            if (p.ends[i / 2][i % 2].rank == ctx->rank)
                add_end(ctx, &p, i / 2, i % 2);
        EXPECT_OK(weft_exchange_commit(p.plan));
        check_report(ctx, &p);
        for (int run = 0; run < (number % 10 ? 3 : 7); run++) {
            load(ctx, &p, &d);
            bool reverse = p.options.reversible && roll(&d, 2);
            run_and_check(ctx, &p, reverse, (weft_reduction)roll(&d, 3));
        }
        weft_exchange_destroy(&p.plan);
        release_scratch(ctx);
    }
}

/* The shapes come round again, within and beyond what the context keeps. */
static void random_unplanned_rings(weft_context *ctx) {
    options_for_transport(
        ctx, ctx->communicator && strcmp(ctx->communicator->gpu_support, "yes") == 0 ? 2 : 0);
    for (int number = 0; number < 120; number++) {
        describe_case("trial %d", number);
        dice d = {(uint64_t)(number % (number < 40 ? 5 : 40)) << 32};
        shape s = random_shape(&d, true);
        ring r = {random_field(&d, s, true), random_field(&d, s, false), NULL};
        place_field(ctx, r.sent, roll(&d, 2));
        place_field(ctx, r.received, roll(&d, 2));
        load_ring(ctx, &r, (uint64_t)number);
        if (number % 2 || ctx->ranks == 1) {
            EXPECT_OK(weft_send_receive(ctx, &r.sent->view, next_rank(ctx), &r.received->view,
                                        previous_rank(ctx), 32767));
        } else {
            EXPECT_OK(
                weft_send(ctx, &r.sent->view, ctx->rank == 0 ? next_rank(ctx) : WEFT_NO_RANK, 0));
            EXPECT_OK(weft_receive(ctx, &r.received->view, previous_rank(ctx), 0));
            EXPECT_OK(
                weft_send(ctx, &r.sent->view, ctx->rank == 0 ? WEFT_NO_RANK : next_rank(ctx), 0));
        }
        expect_field(ctx, r.sent);
        expect_field(ctx, r.received);
        if (number % 7 == 0)
            release_scratch(ctx);
    }
}

SUITE(exchange_random) = {TEST(random_plans), TEST(random_unplanned_rings), {0}};
