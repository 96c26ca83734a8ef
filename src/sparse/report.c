/* A matrix's description, its byte counts, and the timing of its SpMV. */
#include "sparse/matrix.h"

#include "comm/stopwatch.h"
#include "core/memory.h"
#include "core/sized.h"
#include "core/sort.h"
#include "core/text.h"
#include "device/cpu/cpu.h"

const char *weft_mode_name(weft_mode mode) {
    static const char *const names[] = {"auto", "overlap", "oneshot", "allgather",
                                        "allgather-overlap"};
    return (size_t)mode < sizeof names / sizeof *names ? names[mode] : NULL;
}

static void describe_block(weft_matrix *matrix, const weft_block *block, const char *title) {
    if (!weft_block_exists(block) || (block->accumulates && block->rows == 0))
        return;
    weft_append(matrix->description, sizeof matrix->description, "%s%s", title,
                weft_format_name(block->reported));
    block->ops->describe(block, matrix->description, sizeof matrix->description);
    weft_append(matrix->description, sizeof matrix->description, "; ");
}

static void write_description(weft_matrix *matrix) {
    const weft_device *device = &matrix->ctx->device;
    bool split = weft_block_exists(&matrix->diagonal) && weft_block_exists(&matrix->off_diagonal);
    if (matrix->order)
        weft_append(matrix->description, sizeof matrix->description,
                    "reordered by Cuthill-McKee; ");
    describe_block(matrix, &matrix->diagonal, split ? "local columns: " : "");
    describe_block(matrix, &matrix->off_diagonal, split ? "remote columns: " : "");
    weft_append(matrix->description, sizeof matrix->description, "%s kernels",
                weft_is_gpu(device) ? "cuda" : weft_isa_name(device->isa));
    weft_append(matrix->description, sizeof matrix->description, "%s",
                matrix->options.reproducible ? ", reproducible" : "");
    if (matrix->exchange)
        weft_append(matrix->description, sizeof matrix->description, "; exchange of x: %s",
                    weft_exchange_measure(matrix->exchange).description);
}

weft_status weft_matrix_describe(weft_matrix *matrix) {
    weft_matrix_info *info = &matrix->info;
    weft_block_bytes diagonal = {0}, off_diagonal = {0};
    weft_status status = weft_block_measure(&matrix->ctx->stream, &matrix->diagonal, &diagonal);
    if (status == WEFT_OK)
        status = weft_block_measure(&matrix->ctx->stream, &matrix->off_diagonal, &off_diagonal);
    WEFT_TRY(weft_agree(matrix->ctx, status));
    weft_exchange_info exchange = {0};
    if (matrix->exchange)
        exchange = weft_exchange_measure(matrix->exchange);
    info->size = sizeof *info;
    info->sent_bytes = exchange.sent_bytes;
    info->received_bytes = exchange.received_bytes;
    info->streamed_bytes = diagonal.streamed + off_diagonal.streamed;
    info->held_bytes =
        diagonal.held + off_diagonal.held + exchange.buffer_bytes + exchange.table_bytes +
        matrix->update_bytes + (int64_t)weft_ghost_bytes(matrix) +
        (matrix->ghost_columns ? matrix->ghosts.length * (int64_t)sizeof(int64_t) : 0);
    if (matrix->order)
        info->held_bytes +=
            2 * info->local_rows * (int64_t)(sizeof *matrix->order + weft_type_bytes(matrix->type));
    bool mostly_diagonal = weft_block_exists(&matrix->diagonal) &&
                           matrix->diagonal.entries >= matrix->off_diagonal.entries;
    info->format = mostly_diagonal ? matrix->diagonal.reported : matrix->off_diagonal.reported;
    info->description = matrix->description;
    info->given_values = matrix->given_count;
    info->value_type = matrix->type;
    write_description(matrix);
    info->entries = info->local_entries;
    return weft_reduce(matrix->ctx, &info->entries, 1, WEFT_SUM);
}

weft_status weft_matrix_get_info(const weft_matrix *matrix, weft_matrix_info *info) {
    WEFT_REQUIRE(matrix);
    return weft_sized_write(info, &matrix->info, "weft_matrix_info");
}

weft_status weft_matrix_get_order(const weft_matrix *matrix, int64_t *numbers) {
    WEFT_REQUIRE(matrix);
    int64_t count = matrix->info.local_rows;
    uint32_t *order = NULL;
    if (count > 0)
        WEFT_REQUIRE(numbers);
    weft_status status = weft_activate(matrix->ctx);
    if (status == WEFT_OK && matrix->order)
        status = WEFT_DOWNLOAD(&matrix->ctx->stream, order, matrix->order, count);
    for (int64_t i = 0; status == WEFT_OK && i < count; i++)
        numbers[i] = order ? order[i] : i;
    free(order);
    return status;
}

enum {
    REPLAY_KINDS = WEFT_REPLAY_EXCHANGES + 1
};

typedef struct stopwatch {
    weft_matrix *matrix;
    const void *x;
    weft_epilogue epilogue;
    int repeats;
    double *samples;  /* [weft_replay][repeat] */
    weft_replay kind; /* that is being timed */
} stopwatch;

static weft_status replay(const void *what) {
    const stopwatch *watch = what;
    return weft_matrix_replay_as_given(watch->matrix, watch->x, &watch->epilogue, watch->kind);
}

/* The kinds take turns, so that a machine whose speed drifts does not skew their differences.
 * Agreeing after each replay also starts the ranks together on the next. */
static weft_status time_replays(stopwatch *watch, int kinds, double *medians) {
    weft_context *ctx = watch->matrix->ctx;
    int64_t repeats = watch->repeats;
    for (int i = 0; i < repeats; i++) {
        for (int kind = kinds - 1; kind >= WEFT_REPLAY_ALL; kind--) {
            watch->kind = (weft_replay)kind;
            WEFT_TRY(weft_agree(ctx, weft_time_runs((weft_timed){ctx, replay, watch}, 1,
                                                    &watch->samples[kind * repeats + i])));
        }
        weft_report_progress(ctx, "timing", (i + 1.0) / watch->repeats);
    }
    for (int kind = 0; kind < kinds; kind++)
        medians[kind] = weft_median(watch->samples + kind * repeats, repeats);
    return weft_reduce_reals(ctx, medians, kinds, WEFT_MAX);
}

static weft_status time_product(stopwatch *watch, weft_matrix_timing *timing) {
    weft_matrix *matrix = watch->matrix;
    /* One product through the front checks the arrays, warms up, and stages those on the host. */
    WEFT_TRY(
        weft_agree(matrix->ctx, weft_matrix_multiply(matrix, 1, watch->x, 0, watch->epilogue.y)));
    if (!weft_device_holds(&matrix->ctx->device, watch->x))
        watch->x = matrix->staged_x;
    if (!weft_device_holds(&matrix->ctx->device, watch->epilogue.y))
        watch->epilogue.y = matrix->staged_y;
    double medians[REPLAY_KINDS] = {0};
    WEFT_TRY(time_replays(watch, matrix->exchange ? REPLAY_KINDS : 1, medians));
    timing->seconds = medians[WEFT_REPLAY_ALL];
    timing->kernel_seconds = medians[matrix->exchange ? WEFT_REPLAY_KERNELS : WEFT_REPLAY_ALL];
    timing->exchange_seconds = medians[WEFT_REPLAY_EXCHANGES];
    if (!matrix->exchange || !weft_block_exists(&matrix->diagonal))
        return WEFT_OK; /* nothing ran beside the exchange, whatever the noise says */
    double hidden = 1 - (timing->seconds - timing->kernel_seconds) / timing->exchange_seconds;
    timing->hidden = hidden > 1 ? 1 : hidden > 0 ? hidden : 0;
    return WEFT_OK;
}

static weft_status prepare_stopwatch(stopwatch *watch, weft_matrix_timing *timing) {
    weft_matrix_timing zero = WEFT_MATRIX_TIMING_INIT;
    WEFT_TRY(weft_sized_write(timing, &zero, "weft_matrix_timing"));
    if (watch->repeats < 1)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "repeats is %d, and must be at least 1",
                         watch->repeats);
    return WEFT_NEW(watch->samples, REPLAY_KINDS * (int64_t)watch->repeats);
}

weft_status weft_matrix_time(weft_matrix *matrix, const void *x, void *y, int repeats,
                             weft_matrix_timing *timing) {
    WEFT_REQUIRE(matrix);
    WEFT_TRY(weft_meet(matrix->ctx, WEFT_CALL_MATRIX_TIME, matrix->id));
    weft_matrix_timing measured = WEFT_MATRIX_TIMING_INIT;
    stopwatch watch = {matrix, x, {.y = y, .alpha = 1}, repeats, NULL, WEFT_REPLAY_ALL};
    weft_status status = weft_agree(matrix->ctx, prepare_stopwatch(&watch, timing));
    if (status == WEFT_OK)
        status = weft_require_same(matrix->ctx, repeats, "the repeats");
    if (status == WEFT_OK)
        status = time_product(&watch, &measured);
    free(watch.samples);
    return status == WEFT_OK ? weft_sized_write(timing, &measured, "weft_matrix_timing") : status;
}
