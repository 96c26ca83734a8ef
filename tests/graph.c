/* Where the graph begins and ends an exchange. The wire is wrapped to log what it is asked. */
#include "harness.h"

#include "graph/graph.h"

enum {
    SOURCE,
    TARGET,
    OTHER
};

static char events[32];
static const weft_mail_ops *real_mail;

static void log_event(char event) {
    events[strlen(events)] = event;
}

static weft_status logged_start(weft_mail *mail, int64_t message, bool empty) {
    if (message == 0)
        log_event('(');
    return real_mail->start(mail, message, empty);
}

static weft_status logged_check(weft_mail *mail, int64_t message, bool waits, bool *ended) {
    if (waits && !strchr(events, ')'))
        log_event(')');
    return real_mail->check(mail, message, waits, ended);
}

static weft_status logged_kernel(const void *name, const weft_stream *stream, void *const *bound) {
    (void)stream, (void)bound;
    log_event(*(const char *)name);
    return *(const char *)name == '!' ? WEFT_FAIL(WEFT_ERR_DEVICE, "it broke") : WEFT_OK;
}

/* Replays `first`, an exchange around a ring, an independent kernel a, and a kernel b. */
static weft_status replay(weft_context *ctx, const char *first, weft_slots b_reads,
                          weft_slots b_writes, double *received) {
    int next = (ctx->rank + 1) % ctx->ranks, previous = (ctx->rank + ctx->ranks - 1) % ctx->ranks;
    int64_t start[] = {0, 1};
    weft_exchange *ring;
    weft_graph *graph;
    EXPECT_OK(weft_exchange_create_routed(ctx, WEFT_F64, &(weft_peers){1, &next, start},
                                          (uint32_t[]){1}, &(weft_peers){1, &previous, start},
                                          received, WEFT_TRANSPORT_AUTO, &ring));
    EXPECT_OK(weft_graph_create(ctx, &graph));
    EXPECT_OK(
        weft_graph_add_kernel(graph, "the first", logged_kernel, first, 0, WEFT_SLOT(SOURCE)));
    EXPECT_OK(weft_graph_add_exchange(graph, "the ring", ring, SOURCE, TARGET));
    EXPECT_OK(
        weft_graph_add_kernel(graph, "a", logged_kernel, "a", WEFT_SLOT(SOURCE), WEFT_SLOT(OTHER)));
    EXPECT_OK(weft_graph_add_kernel(graph, "b", logged_kernel, "b", b_reads, b_writes));
    real_mail = ctx->wire->mail;
    weft_mail_ops logging = *real_mail;
    logging.start = logged_start;
    logging.check = logged_check;
    ctx->wire->mail = &logging;
    memset(events, 0, sizeof events);
    weft_status status = weft_graph_replay(
        graph, (void *[]){(double[]){-1, ctx->rank}, received, NULL}, WEFT_REPLAY_ALL);
    ctx->wire->mail = real_mail;
    weft_graph_destroy(&graph);
    weft_exchange_destroy(&ring);
    return status;
}

static void an_exchange_lasts_until_its_first_hazard(weft_context *ctx) {
    static const struct {
        weft_slots reads, writes;
        const char *events;
    } cases[] = {{WEFT_SLOT(TARGET), 0, "f(a)b"},
                 {0, WEFT_SLOT(TARGET), "f(a)b"},
                 {0, WEFT_SLOT(SOURCE), "f(a)b"},
                 {WEFT_SLOT(SOURCE), WEFT_SLOT(OTHER), "f(ab)"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        double received = -1;
        EXPECT_OK(replay(ctx, "f", cases[i].reads, cases[i].writes, &received));
        EXPECT(strcmp(events, cases[i].events) == 0);
        EXPECT(received == (ctx->rank + ctx->ranks - 1) % ctx->ranks);
    }
}

static void a_failed_node_is_named_and_its_peer_is_told(weft_context *ctx) {
    double received;
    weft_status status = replay(ctx, ctx->rank == 0 ? "!" : "f", WEFT_SLOT(TARGET), 0, &received);
    if (ctx->rank == 0)
        EXPECT_ERROR(status, WEFT_ERR_DEVICE, "the first: it broke");
    else if (ctx->rank == 1)
        EXPECT_ERROR(status, WEFT_ERR_PEER, "the ring: rank 0 failed");
    else
        EXPECT_OK(status);
    EXPECT(strcmp(events, ctx->rank == 0 ? "!()" : ctx->rank == 1 ? "f(a)" : "f(a)b") == 0);
}

const test graph_tests[] = {TEST(an_exchange_lasts_until_its_first_hazard),
                            TEST(a_failed_node_is_named_and_its_peer_is_told),
                            {0}};
