#include "comm/context.h"

#include "core/memory.h"

weft_status weft_reduce(const weft_context *ctx, int64_t *values, int count, weft_reduction how) {
    if (ctx->ranks == 1)
        return WEFT_OK;
    return ctx->wire->ops->reduce(ctx->wire, false, values, count, WEFT_I64, how);
}

weft_status weft_reduce_reals(const weft_context *ctx, double *values, int count,
                              weft_reduction how) {
    if (ctx->ranks == 1)
        return WEFT_OK;
    return ctx->wire->ops->reduce(ctx->wire, false, values, count, WEFT_F64, how);
}

weft_status weft_allgather(const weft_context *ctx, const void *mine, int bytes, void *all) {
    if (ctx->ranks > 1)
        return ctx->wire->ops->allgather(ctx->wire, mine, bytes, all);
    memcpy(all, mine, (size_t)bytes);
    return WEFT_OK;
}

weft_status weft_broadcast(const weft_context *ctx, void *data, int bytes, int root) {
    if (ctx->ranks == 1)
        return WEFT_OK;
    return ctx->wire->ops->broadcast(ctx->wire, data, bytes, root);
}

weft_status weft_first_failure(const weft_context *ctx, weft_status mine) {
    /* The lowest rank that failed, and 0 if any rank did not. */
    int64_t least[2] = {mine == WEFT_OK ? ctx->ranks : ctx->rank, mine != WEFT_OK};
    WEFT_TRY(weft_reduce(ctx, least, 2, WEFT_MIN));
    if (least[0] == ctx->ranks)
        return WEFT_OK;
    struct {
        weft_status status;
        char message[WEFT_MESSAGE_BYTES];
    } failure = {mine, ""};
    strncpy(failure.message, weft_last_error(), sizeof failure.message - 1);
    WEFT_TRY(weft_broadcast(ctx, &failure, sizeof failure, (int)least[0]));
    if (least[1])
        return WEFT_FAIL(failure.status, "%s", failure.message);
    return WEFT_FAIL(failure.status, "%s (on rank %d)", failure.message, (int)least[0]);
}

weft_status weft_require_same(const weft_context *ctx, int64_t value, const char *what) {
    int64_t first = value;
    WEFT_TRY(weft_broadcast(ctx, &first, sizeof first, 0));
    if (value != first)
        weft_set_error("the ranks disagree on %s: rank 0 has %" PRId64 ", another has %" PRId64,
                       what, first, value);
    return weft_agree(ctx, value == first ? WEFT_OK : WEFT_ERR_ARGUMENT);
}

weft_status weft_require_memory(const weft_context *ctx, double bytes, const char *what) {
    if (ctx->ranks > 1)
        WEFT_TRY(ctx->wire->ops->reduce(ctx->wire, true, &bytes, 1, WEFT_F64, WEFT_SUM));
    double present = weft_host_memory_bytes();
    if (bytes > present)
        weft_set_error("%s needs %.3g GB of memory on a host that has %.3g GB", what, bytes / 1e9,
                       present / 1e9);
    return weft_agree(ctx, bytes > present ? WEFT_ERR_MEMORY : WEFT_OK);
}

weft_status weft_starts_from_counts(const weft_context *ctx, int64_t count, int64_t **starts) {
    WEFT_TRY(weft_agree(ctx, WEFT_NEW_ZEROED(*starts, ctx->ranks + 1)));
    int64_t *sums = *starts;
    WEFT_TRY(weft_allgather(ctx, &count, sizeof count, sums + 1));
    for (int rank = 0; rank < ctx->ranks; rank++)
        if (__builtin_add_overflow(sums[rank], sums[rank + 1], &sums[rank + 1]))
            return WEFT_FAIL(WEFT_ERR_LIMIT, "the ranks' counts add up to more than 2^63");
    return WEFT_OK;
}
