/* Running a GEMM, directly or as a graph's node. It is one kernel node, so a direct run needs no
 * graph. */
#include "gemm/plan/plan.h"

#include "gemm/cpu/packed.h"
#include "gemm/gpu.h"
#include "graph/graph.h"

static weft_status copy_if_needed(weft_gemm *gemm, const weft_stream *stream, int which,
                                  weft_gemm_operand *operand) {
    weft_gemm_operand given = *operand;
    if (!weft_gemm_must_copy(gemm, &given))
        return WEFT_OK;
    WEFT_TRY(weft_gemm_reserve_copy(gemm, which, operand));
    return WEFT_CUDA_KERNEL(weft_repack)(stream, &given, operand, gemm->request.product.depth,
                                         gemm->request.product.batch);
}

static weft_status run_kernel(const weft_gemm *gemm, const weft_stream *stream,
                              const weft_gemm_work *work) {
    static weft_packed_fn *const on_cpu[][2] = {WEFT_CPU_KERNELS(weft_packed_run)};
    switch (work->tiling.kernel) {
    case WEFT_KERNEL_PACKED:
        on_cpu[stream->device->isa][weft_sum_type(work->product.type)](stream, work);
        return WEFT_OK;
    case WEFT_KERNEL_PORTABLE:
        return WEFT_CUDA_KERNEL(weft_portable_run)(stream, work);
    case WEFT_KERNEL_SLICED:
        return WEFT_CUDA_KERNEL(weft_sliced_run)(stream, work);
    case WEFT_KERNEL_TALL:
        return WEFT_CUDA_KERNEL(weft_tall_run)(stream, work);
    default:
        return WEFT_HOPPER_KERNEL(weft_hopper_run)(stream, work, gemm->encoder);
    }
}

static weft_status launch(weft_gemm *gemm, const weft_stream *stream, weft_product product) {
    if (weft_product_is_empty(&product))
        return WEFT_OK;
    if (product.depth == 0) { /* nothing is read, but the addresses must be some */
        product.left.data = product.right.data = gemm->work.counters;
        product.alpha = 0;
        product.alpha_at = NULL;
    }
    WEFT_TRY(copy_if_needed(gemm, stream, WEFT_A, &product.left));
    WEFT_TRY(copy_if_needed(gemm, stream, WEFT_B, &product.right));
    weft_gemm_work work = gemm->work;
    work.product = gemm->choice.is_swapped ? weft_product_swapped(product) : product;
    return run_kernel(gemm, stream, &work);
}

static weft_product product_on(const weft_gemm *gemm, const void *a, const void *b, void *c) {
    weft_product product = gemm->request.product;
    product.left.data = a;
    product.right.data = b;
    product.c = c;
    product.alpha = 1;
    return product;
}

static weft_status check_array(const weft_gemm *gemm, const void *array, weft_type type,
                               const char *name) {
    const char *fault = weft_fault_of_array(&gemm->ctx->device, array, type);
    return fault ? WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s %s", name, fault) : WEFT_OK;
}

static bool lies_in_first_matrix(const void *element, const void *array, weft_footprint f) {
    uintptr_t offset = (uintptr_t)element - (uintptr_t)array;
    return offset < (uintptr_t)f.matrix_bytes && (int64_t)offset % f.line_step < f.line_bytes;
}

/* Parts of one array may lie between each other's lines, so this finds only the plain cases. */
static weft_status check_apart(const weft_gemm *gemm, int which, const void *operand,
                               const void *c) {
    weft_footprint f = gemm->footprints[which], result = gemm->footprints[WEFT_C];
    if (weft_overlap(operand, f.bytes, c, result.bytes) &&
        (!(f.has_gaps || result.has_gaps) || lies_in_first_matrix(c, operand, f) ||
         lies_in_first_matrix(operand, c, result)))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "C overlaps %c", 'A' + which);
    return WEFT_OK;
}

static weft_status check_arrays(const weft_gemm *gemm, const void *a, const void *b,
                                const void *c) {
    const weft_product *p = &gemm->request.product;
    WEFT_TRY(weft_activate(gemm->ctx));
    if (weft_product_is_empty(p))
        return WEFT_OK;
    if (p->depth > 0) {
        WEFT_TRY(check_array(gemm, a, p->type, "A"));
        WEFT_TRY(check_array(gemm, b, p->type, "B"));
    }
    WEFT_TRY(check_array(gemm, c, p->c_type, "C"));
    WEFT_TRY(check_apart(gemm, WEFT_A, a, c));
    return check_apart(gemm, WEFT_B, b, c);
}

weft_status weft_gemm_run(weft_gemm *gemm, double alpha, const void *a, const void *b, double beta,
                          void *c) {
    WEFT_REQUIRE(gemm);
    WEFT_TRY(check_arrays(gemm, a, b, c));
    weft_product product = product_on(gemm, a, b, c);
    product.alpha = alpha;
    product.beta = beta;
    return launch(gemm, &gemm->ctx->stream, product);
}

/* The scalars follow the three matrices. */
static weft_status run_node(void *argument, const weft_stream *stream, void *const *arrays) {
    weft_gemm *gemm = *(weft_gemm **)argument;
    weft_product product = product_on(gemm, arrays[WEFT_A], arrays[WEFT_B], arrays[WEFT_C]);
    product.alpha_at = arrays[WEFT_MATRICES];
    product.beta_at = arrays[WEFT_MATRICES + 1];
    return launch(gemm, stream, product);
}

static weft_status use_scalar(weft_graph *graph, const weft_gemm *gemm, const double *scalar,
                              const char *name) {
    if (scalar)
        WEFT_TRY(check_array(gemm, scalar, WEFT_F64, name));
    WEFT_TRY(weft_graph_use(graph, scalar, scalar ? sizeof *scalar : 0, false));
    weft_graph_align(graph, WEFT_F64);
    return WEFT_OK;
}

static void release(void *gemm) {
    weft_gemm_destroy(&(weft_gemm *){gemm});
}

static weft_status add_gemm(weft_graph *graph, const char *name, weft_gemm *gemm,
                            const void *const *arrays, const double *alpha, const double *beta) {
    WEFT_REQUIRE(gemm);
    WEFT_TRY(weft_graph_require_recording(graph, gemm->ctx));
    WEFT_TRY(check_arrays(gemm, arrays[WEFT_A], arrays[WEFT_B], arrays[WEFT_C]));
    WEFT_TRY(weft_graph_open_kernel(graph, name, NULL, run_node, &gemm, sizeof(weft_gemm *)));
    for (int i = WEFT_A; i <= WEFT_C; i++) {
        bool is_used = !weft_product_is_empty(&gemm->request.product);
        WEFT_TRY(
            weft_graph_use(graph, arrays[i], is_used ? gemm->footprints[i].bytes : 0, i == WEFT_C));
        weft_graph_align(graph,
                         i == WEFT_C ? gemm->request.product.c_type : gemm->request.product.type);
    }
    WEFT_TRY(use_scalar(graph, gemm, alpha, "alpha"));
    WEFT_TRY(use_scalar(graph, gemm, beta, "beta"));
    gemm->is_recorded = true;
    gemm->users++;
    WEFT_TRY(weft_graph_hold(graph, gemm, release));
    return weft_graph_claim(graph, gemm);
}

weft_status weft_graph_add_gemm(weft_graph *graph, const char *name, weft_gemm *gemm,
                                const double *alpha, const void *a, const void *b,
                                const double *beta, void *c, int *node) {
    WEFT_REQUIRE(graph);
    int first = weft_graph_next_node(graph);
    const void *const arrays[] = {a, b, c};
    return weft_graph_conclude(
        graph, add_gemm(graph, name ? name : "gemm", gemm, arrays, alpha, beta), first, node);
}
