/* Creating, describing and destroying a partition. */
#include "sparse/partition/partition.h"

#include "comm/setup/context.h"
#include "core/memory.h"
#include "core/sized.h"

/* The values are never read, so any address passes for them. */
static weft_status read_pattern(const weft_context *ctx, const weft_csr *csr, weft_input *input) {
    weft_csr pattern = WEFT_CSR_INIT;
    WEFT_REQUIRE(csr);
    WEFT_TRY(weft_sized_read(&pattern, csr, "weft_csr"));
    pattern.values = pattern.columns;
    WEFT_TRY(weft_input_from_csr(ctx, &pattern, input));
    return weft_input_download(ctx, input);
}

static weft_status begin(weft_context *ctx, const weft_row_partition_options *given,
                         weft_row_partition_options *options, weft_row_partition **partition) {
    WEFT_REQUIRE(partition);
    WEFT_TRY(WEFT_NEW_ZEROED(*partition, 1));
    (*partition)->ctx = weft_context_retain(ctx);
    (*partition)->id = ctx->meetings;
    WEFT_TRY(weft_sized_read(options, given, "weft_row_partition_options"));
    if (options->block_size < 1 && options->block_size != WEFT_AUTO)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "block_size is %d, but must be positive or WEFT_AUTO",
                         options->block_size);
    return weft_activate(ctx);
}

static weft_status check_ranks_agree(const weft_context *ctx, const weft_input *input,
                                     weft_row_partition_options options) {
    WEFT_TRY(weft_require_same(ctx, input->cols, "the number of columns"));
    WEFT_TRY(weft_require_same(ctx, input->value_type, "value_type"));
    WEFT_TRY(weft_require_same(ctx, options.block_size, "block_size"));
    return weft_require_same(ctx, !!options.always, "whether always to partition");
}

static weft_status create(weft_row_partition *p, const weft_input *input,
                          weft_row_partition_options options) {
    const weft_context *ctx = p->ctx;
    WEFT_TRY(check_ranks_agree(ctx, input, options));
    WEFT_TRY(weft_starts_from_counts(ctx, input->rows, &p->given_starts));
    p->base = input->base;
    p->info = (weft_row_partition_info){sizeof p->info,
                                        .block_size = (int)weft_max(options.block_size, 1),
                                        .why = p->why,
                                        .given_first_row = p->given_starts[ctx->rank],
                                        .given_rows = input->rows,
                                        .value_type = input->value_type};
    WEFT_TRY(weft_row_partition_choose(p, input, options));
    const int64_t *starts = p->info.is_renumbered ? p->renumbering.starts : p->given_starts;
    p->info.first_row = starts[ctx->rank];
    p->info.local_rows = starts[ctx->rank + 1] - starts[ctx->rank];
    return p->info.is_renumbered ? weft_row_partition_plan_moves(p) : WEFT_OK;
}

weft_status weft_row_partition_create(weft_context *ctx, const weft_csr *csr,
                                      const weft_row_partition_options *options,
                                      weft_row_partition **partition) {
    if (partition)
        *partition = NULL;
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_PARTITION_CREATE, 0));
    weft_row_partition_options ours = WEFT_ROW_PARTITION_OPTIONS_INIT;
    weft_input input = {0};
    weft_status status = begin(ctx, options, &ours, partition);
    status = weft_agree(ctx, status ? status : read_pattern(ctx, csr, &input));
    if (status == WEFT_OK)
        status = create(*partition, &input, ours);
    weft_input_free(&input);
    if (status != WEFT_OK)
        weft_row_partition_destroy(partition);
    return status;
}

void weft_row_partition_destroy(weft_row_partition **partition) {
    if (!partition || !*partition)
        return;
    weft_row_partition *p = *partition;
    weft_row_partition_free_moves(p);
    weft_renumbering_free(&p->renumbering);
    weft_context_release(p->ctx);
    free(p->given_starts);
    free(p);
    *partition = NULL;
}

weft_status weft_row_partition_get_info(const weft_row_partition *partition,
                                        weft_row_partition_info *info) {
    WEFT_REQUIRE(partition);
    return weft_sized_write(info, &partition->info, "weft_row_partition_info");
}

weft_status weft_row_partition_get_rows(const weft_row_partition *partition, int64_t *numbers) {
    WEFT_REQUIRE(partition);
    const weft_row_partition_info *info = &partition->info;
    if (info->local_rows > 0)
        WEFT_REQUIRE(numbers);
    for (int64_t row = 0; row < info->local_rows; row++)
        numbers[row] =
            partition->base + (info->is_renumbered ? partition->renumbering.given_numbers[row]
                                                   : info->first_row + row);
    return WEFT_OK;
}
