/* Creating a GEMM plan: checking the options, and allocating the workspace of the best choice. */
#include "gemm/plan/create.h"

#include "core/memory.h"
#include "core/sized.h"
#include "gemm/cpu/packed.h"
#include "gemm/gpu.h"
#include "gemm/plan/report.h"

enum {
    MAX_WORKERS = 65536,
    MAX_TILE_SIDE = 8192,
    MAX_CLAIM = 1024
};

static weft_status check_number(int value, const char *name, int most) {
    if (value == WEFT_AUTO || (value >= 1 && value <= most))
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s is %d, not 1 to %d", name, value, most);
}

static weft_status check_options(const weft_device *device, const weft_gemm_options *o) {
    if (!weft_gemm_schedule_name(o->schedule) || !weft_gemm_reduction_name(o->reduction) ||
        !weft_tile_order_name(o->tile_order))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "there is no such schedule, reduction or tile order");
    WEFT_TRY(check_number(o->workers, "workers", MAX_WORKERS));
    WEFT_TRY(check_number(o->tile_m, "tile_m", MAX_TILE_SIDE));
    WEFT_TRY(check_number(o->tile_n, "tile_n", MAX_TILE_SIDE));
    WEFT_TRY(check_number(o->tile_k, "tile_k", MAX_TILE_SIDE));
    WEFT_TRY(check_number(o->splits, "splits", MAX_WORKERS));
    WEFT_TRY(check_number(o->claim, "claim", MAX_CLAIM));
    if (o->splits != WEFT_AUTO && o->schedule != WEFT_SCHEDULE_SPLITK)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "splits is for the schedule splitk: set that too");
    if (o->claim != WEFT_AUTO && o->schedule != WEFT_SCHEDULE_QUEUE)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "claim is for the schedule queue: set that too");
    WEFT_TRY(check_number(o->cluster, "cluster", WEFT_LARGEST_CLUSTER));
    if (o->cluster > 0 && o->cluster & (o->cluster - 1))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "cluster is %d, not 1, 2, 4 or 8", o->cluster);
    if (o->cluster > 1 && (o->schedule == WEFT_SCHEDULE_QUEUE ||
                           (o->workers != WEFT_AUTO && o->workers < o->cluster)))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "a cluster of %d needs that many workers, and no queue",
                         o->cluster);
    if (o->reduction == WEFT_REDUCTION_BARRIER && weft_is_gpu(device) &&
        o->workers > device->multiprocessors)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "a barrier needs all %d workers at once, and the GPU has room for %d",
                         o->workers, device->multiprocessors);
    return WEFT_OK;
}

/* With a queue the first work tiles are empty, since they depend on the tickets. */
static void find_starts(const weft_tiling *t, weft_block_start *starts) {
    int team = weft_team_size(t);
    for (int block = 0; block < t->partition.workers * team; block++) {
        starts[block].scheduler = weft_tile_scheduler_start(&t->partition, block / team);
        starts[block].work_tile = weft_next_work_tile(t, &starts[block].scheduler, block % team);
    }
}

/* The starts, and then zeros for the counters and for the sums of atomic adds. */
static weft_status fill_workspace(const weft_context *ctx, const weft_tiling *t,
                                  weft_workspace_sizes sizes, void *workspace) {
    int64_t bytes = sizes.starts + sizes.counters +
                    (t->reduction == WEFT_REDUCTION_ATOMIC ? sizes.partials : 0);
    void *image = weft_zeroed_array(bytes, 1);
    WEFT_TRY(WEFT_ALLOCATED(image));
    if (sizes.starts)
        find_starts(t, image);
    weft_status status = weft_device_copy(&ctx->stream, workspace, image, (size_t)bytes);
    free(image);
    return status;
}

static weft_status count_clusters(weft_gemm_request *request) {
    for (int size = 2; weft_is_for_hopper(request) && size <= WEFT_LARGEST_CLUSTER; size *= 2)
        WEFT_TRY(WEFT_HOPPER_KERNEL(weft_hopper_count_clusters)(size, &request->clusters[size]));
    return WEFT_OK;
}

static weft_status prepare_kernel(weft_gemm *gemm, const weft_gemm_work *work) {
    if (work->tiling.kernel == WEFT_KERNEL_PORTABLE)
        return WEFT_CUDA_KERNEL(weft_portable_prepare)(&gemm->ctx->device, work);
    if (work->tiling.kernel == WEFT_KERNEL_SLICED)
        return WEFT_CUDA_KERNEL(weft_sliced_prepare)(&gemm->ctx->device, work);
    if (work->tiling.kernel >= WEFT_KERNEL_WIDE)
        return WEFT_HOPPER_KERNEL(weft_hopper_prepare)(work, &gemm->encoder);
    return WEFT_OK;
}

weft_status weft_gemm_adopt(weft_gemm *gemm, const weft_gemm_choice *choice) {
    const weft_device *device = &gemm->ctx->device;
    weft_gemm_work work = {choice->is_swapped ? weft_product_swapped(gemm->request.product)
                                              : gemm->request.product,
                           .tiling = choice->tiling};
    WEFT_TRY(prepare_kernel(gemm, &work));
    weft_workspace_sizes sizes = weft_workspace_sizes_for(device, work.product.type, &work.tiling);
    void *memory; /* with slack enough to start at a cache line */
    WEFT_TRY(device->ops->allocate((size_t)weft_workspace_bytes(sizes), &memory));
    char *start = (char *)memory + -(uintptr_t)memory % WEFT_CACHE_LINE_BYTES;
    weft_status status = fill_workspace(gemm->ctx, &work.tiling, sizes, start);
    device->ops->release(status == WEFT_OK ? gemm->workspace : memory);
    WEFT_TRY(status);
    work.starts = (const weft_block_start *)start;
    work.counters = (unsigned *)(start + sizes.starts);
    work.partials = (char *)work.counters + sizes.counters;
    work.scratch = (char *)work.partials + sizes.partials;
    gemm->workspace = memory;
    gemm->workspace_bytes = weft_workspace_bytes(sizes);
    gemm->work = work;
    gemm->choice = *choice;
    weft_gemm_describe(gemm);
    return WEFT_OK;
}

static weft_status plan(weft_gemm *gemm, const weft_gemm_problem *problem,
                        const weft_gemm_options *options) {
    const weft_device *device = &gemm->ctx->device;
    weft_gemm_problem asked = WEFT_GEMM_PROBLEM_INIT;
    WEFT_REQUIRE(problem);
    WEFT_TRY(weft_sized_read(&asked, problem, "weft_gemm_problem"));
    WEFT_TRY(weft_product_from(asked, &gemm->request.product, gemm->footprints));
    WEFT_TRY(weft_sized_read(&gemm->request.options, options, "weft_gemm_options"));
    WEFT_TRY(check_options(device, &gemm->request.options));
    WEFT_TRY(weft_activate(gemm->ctx));
    if (weft_product_is_empty(&gemm->request.product)) {
        weft_gemm_describe(gemm);
        return WEFT_OK;
    }
    weft_gemm_options *o = &gemm->request.options;
    if (asked.k == 0) /* which is not for the kernel that the tile was meant for */
        o->tile_m = o->tile_n = o->tile_k = WEFT_AUTO;
    weft_gemm_choice best;
    WEFT_TRY(count_clusters(&gemm->request));
    WEFT_TRY(weft_gemm_choose(&gemm->request, &best, &(int){1}));
    WEFT_TRY(weft_gemm_adopt(gemm, &best));
    for (int which = WEFT_A; which <= WEFT_B; which++) {
        weft_gemm_operand operand =
            which == WEFT_A ? gemm->request.product.left : gemm->request.product.right;
        if (weft_gemm_must_copy(gemm, &operand) ||
            (asked.unaligned && weft_gemm_needs_alignment(gemm)))
            WEFT_TRY(weft_gemm_reserve_copy(gemm, which, &operand));
    }
    return WEFT_OK;
}

weft_status weft_gemm_create(weft_context *ctx, const weft_gemm_problem *problem,
                             const weft_gemm_options *options, weft_gemm **gemm) {
    WEFT_REQUIRE(gemm);
    *gemm = NULL;
    WEFT_REQUIRE(ctx);
    WEFT_TRY(WEFT_NEW(*gemm, 1));
    **gemm = (weft_gemm){weft_context_retain(ctx), 1,
                         .request = {&ctx->device, .options = WEFT_GEMM_OPTIONS_INIT}};
    weft_status status = plan(*gemm, problem, options);
    if (status != WEFT_OK)
        weft_gemm_destroy(gemm);
    return status;
}
