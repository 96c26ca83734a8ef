/* Whether and how to partition, from the cheapest count to the partition itself. Every choice is
 * made from numbers that all ranks share. */
#include "sparse/partition/partition.h"

#include "core/memory.h"
#include "sparse/partition/adjacency.h"
#include "sparse/partition/boxes.h"
#include "sparse/partition/expansion.h"

#include <stdio.h>

enum {
    MIN_GAIN = 2
};

typedef struct choice {
    weft_row_partition *partition;
    const weft_context *ctx;
    weft_row_pattern pattern;
    weft_row_partition_options options;
    int64_t *owners; /* the rank that is proposed for each row */
} choice;

/* Each step either gives the reason for the outcome, or leaves it to the next. */
#define DECIDE(c, ...)                                                                             \
    ((void)snprintf((c)->partition->why, sizeof((c)->partition->why), __VA_ARGS__), WEFT_OK)

static double share_of_x(const choice *c, int64_t sent) {
    return (double)sent / (double)weft_max(c->pattern.total, 1);
}

static weft_status try_owners(const choice *c, const char *how) {
    weft_row_partition_info *info = &c->partition->info;
    weft_renumbering *renumbering = &c->partition->renumbering;
    int64_t sent;
    WEFT_TRY(weft_renumbering_create(c->ctx, &c->pattern, c->owners, renumbering));
    WEFT_TRY(weft_renumbering_count_sent(c->ctx, &c->pattern, renumbering, &sent));
    info->is_renumbered = c->options.always || MIN_GAIN * sent <= info->given_sent;
    if (info->is_renumbered)
        info->sent = sent;
    else
        weft_renumbering_free(renumbering);
    return DECIDE(c, "a product sends %.2f of x in the given order, and %s%.2f %s",
                  share_of_x(c, info->given_sent), info->is_renumbered ? "" : "still ",
                  share_of_x(c, sent), how);
}

static weft_status cut_into_boxes(const choice *c) {
    weft_boxes boxes;
    WEFT_TRY(weft_find_boxes(c->ctx, &c->pattern, c->options.block_size, &boxes));
    if (boxes.counts[0] == 0)
        return DECIDE(c, "the entries lie on a few diagonals, which renumbering would scatter");
    for (int64_t row = 0; row < c->pattern.rows; row++)
        c->owners[row] = weft_box_of_row(&boxes, c->pattern.first + row);
    c->partition->info.block_size = boxes.block_size;
    char how[64];
    snprintf(how, sizeof how, "in %d x %d x %d boxes", boxes.counts[0], boxes.counts[1],
             boxes.counts[2]);
    return try_owners(c, how);
}

/* Only a caller who insists on a partition gets an error of PT-Scotch's. */
static weft_status do_without_scotch(const choice *c, weft_status status) {
    if (c->options.always || status == WEFT_ERR_MPI)
        return status;
    return DECIDE(c, "a product sends %.2f of x, but %s",
                  share_of_x(c, c->partition->info.given_sent), weft_last_error());
}

static weft_status call_scotch(const choice *c, const weft_adjacency *adjacency) {
    /* The values of the graph's lookup have served, and have room for the parts. */
    int64_t *parts = adjacency->ends.values;
    weft_status status = weft_scotch_partition(c->ctx, &adjacency->graph, parts);
    if (status != WEFT_OK)
        return do_without_scotch(c, status);
    WEFT_TRY(weft_adjacency_find_owners(c->ctx, adjacency, &c->pattern, parts, c->owners));
    return try_owners(c, "after PT-Scotch");
}

static weft_status cut_graph(const choice *c) {
    int *block_size = &c->partition->info.block_size;
    bool expands = false;
    weft_status status = weft_scotch_require(c->ctx);
    if (status != WEFT_OK)
        return do_without_scotch(c, status);
    if (c->pattern.total > 0)
        WEFT_TRY(weft_pattern_expands(c->ctx, &c->pattern, &expands));
    if (expands && !c->options.always)
        return DECIDE(c, "the rows are coupled too widely for a partition to send much less");
    if (c->options.block_size == WEFT_AUTO && c->pattern.total > 0)
        WEFT_TRY(weft_find_dense_blocks(c->ctx, &c->pattern, block_size));
    if (c->pattern.total / *block_size < c->ctx->ranks)
        return DECIDE(c, "there are fewer rows or blocks than ranks");
    weft_adjacency adjacency;
    status = weft_adjacency_create(c->ctx, &c->pattern, *block_size, &adjacency);
    adjacency.graph.expands = expands;
    if (status == WEFT_OK)
        status = call_scotch(c, &adjacency);
    weft_adjacency_free(&adjacency);
    return status;
}

static weft_status choose_for_square(choice *c) {
    weft_row_partition_info *info = &c->partition->info;
    WEFT_TRY(weft_count_sent(c->ctx, c->pattern.starts, c->pattern.columns, &info->given_sent));
    int64_t sent = info->sent = info->given_sent;
    if (!c->options.always && weft_sends_little(sent, c->pattern.total))
        return DECIDE(c, "a product sends only %" PRId64 " elements, %.2f of x", sent,
                      share_of_x(c, sent));
    WEFT_TRY(weft_agree(c->ctx, WEFT_NEW(c->owners, c->pattern.rows)));
    bool is_structured = false;
    if (!c->options.always)
        WEFT_TRY(weft_has_few_diagonals(c->ctx, &c->pattern, &is_structured));
    return is_structured ? cut_into_boxes(c) : cut_graph(c);
}

weft_status weft_row_partition_choose(weft_row_partition *p, const weft_input *input,
                                      weft_row_partition_options options) {
    choice c = {p, p->ctx, weft_row_partition_pattern(p, input), options, NULL};
    if (p->ctx->ranks == 1)
        return DECIDE(&c, "there is one rank");
    if (c.pattern.total != input->cols)
        return DECIDE(&c, "the matrix is not square");
    weft_status status = choose_for_square(&c);
    free(c.owners);
    return status;
}
