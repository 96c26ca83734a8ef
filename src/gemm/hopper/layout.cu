// The host's part of a launch on Hopper: dividing shared memory, and encoding the TMA tensor maps
// of A, B and C. A map holds an address, so each run makes its own. Out-of-bounds loads give zeros,
// and such stores are dropped.
#include "gemm/hopper/pipeline.cuh"

#include <algorithm>

namespace {

// Two narrow blocks fit a multiprocessor, so the next product can start while this one ends.
constexpr int NARROW_SHARED_BYTES = 113 << 10;
constexpr int ENOUGH_STAGES = 6;

struct Tensor {
    const void *data;
    int along, lines, matrices;
    int64_t line_stride, matrix_stride;
};

weft_status encode(void *encoder, Tensor t, int box_length, int box_lines, CUtensorMap *map) {
    using Size = cuuint64_t;
    bool is_batch = t.matrices > 1 && t.matrix_stride != 0;
    const Size extents[] = {Size(t.along), Size(t.lines), Size(is_batch ? t.matrices : 1)};
    const Size strides[] = {2 * Size(t.line_stride),
                            2 * Size(is_batch ? t.matrix_stride : t.line_stride)};
    const cuuint32_t box[] = {cuuint32_t(box_length), cuuint32_t(box_lines), 1},
                     steps[] = {1, 1, 1};
    CUresult error = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encoder)(
        map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 3, const_cast<void *>(t.data), extents, strides, box,
        steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
        box_length == LINE ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE,
        CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (error != CUDA_SUCCESS)
        return WEFT_FAIL(WEFT_ERR_DEVICE, "CUDA could not map a %d x %d matrix: driver error %d",
                         t.lines, t.along, static_cast<int>(error));
    return WEFT_OK;
}

// The swizzle goes by the address, so a box may start at any line.
Boxes boxes_of(const weft_gemm_operand &f, int extent, int blocks) {
    int all = f.is_k_major ? extent : LINE, lines = (all + blocks - 1) / blocks;
    int across = f.is_k_major ? 1 : (extent + LINE - 1) / LINE;
    return {lines, all - lines, across, lines * across * blocks * LINE_BYTES};
}

weft_status map_operand(void *encoder, const weft_product &p, const weft_gemm_operand &f,
                        int extent, int blocks, Boxes *boxes, CUtensorMap *maps) {
    Tensor t = {f.data,
                f.is_k_major ? p.depth : f.extent,
                f.is_k_major ? f.extent : p.depth,
                p.batch,
                f.leading,
                f.matrix_stride};
    for (int is_edge = 0; is_edge < 2; is_edge++) {
        boxes[is_edge] = boxes_of(f, is_edge ? (f.extent - 1) % extent + 1 : extent, blocks);
        WEFT_TRY(encode(encoder, t, LINE, boxes[is_edge].lines, &maps[is_edge]));
    }
    return WEFT_OK;
}

weft_status map_c(void *encoder, HopperParams *h) {
    const weft_product &p = h->work.product;
    bool down = p.row_stride == 1;
    int rest = h->work.tiling.width % SUBTILE;
    const weft_gemm_operand c = {p.c, 0, false, down ? p.col_stride : p.row_stride,
                                 p.matrix_stride};
    h->has_c_maps =
        h->work.tiling.kernel == WEFT_KERNEL_WIDE && p.c_type != WEFT_F32 && weft_is_aligned(&c, 2);
    if (!h->has_c_maps)
        return WEFT_OK;
    Tensor t = {p.c,
                down ? p.left.extent : p.right.extent,
                down ? p.right.extent : p.left.extent,
                p.batch,
                c.leading,
                c.matrix_stride};
    WEFT_TRY(encode(encoder, t, SUBTILE, SUBTILE, &h->c_subtile));
    return rest ? encode(encoder, t, down ? SUBTILE : rest, down ? rest : SUBTILE, &h->c_rest)
                : WEFT_OK;
}

// A stage has room for all that its main loop reads. The rest is for the epilogue's staging, which
// holds a whole tile unless the pipeline would then be too short.
void divide_shared_memory(HopperParams *h) {
    const weft_product &p = h->work.product;
    const weft_tiling &t = h->work.tiling;
    bool is_wide = t.kernel == WEFT_KERNEL_WIDE;
    int step = weft_hopper_width_step(p.left.is_k_major, p.right.is_k_major);
    int groups = t.height / WARPGROUP_ROWS, least = is_wide ? STAGING_BYTES<float> : 0;
    int all_subtiles = std::max(least, is_wide ? staging_for(t.width) : 0);
    int room = (is_wide ? MAX_SHARED_BYTES : NARROW_SHARED_BYTES) - sizeof(SharedStorage);
    h->stage_bytes = (t.height + (t.width + step - 1) / step * step) * LINE_BYTES;
    h->stages = std::min(MAX_STAGES, (room - groups * all_subtiles) / h->stage_bytes);
    if (h->stages < ENOUGH_STAGES)
        h->stages = (room - groups * least) / h->stage_bytes;
    room -= h->stages * h->stage_bytes;
    h->staging_bytes = std::min(all_subtiles, room / groups / 1024 * 1024);
    h->shared_bytes =
        sizeof(SharedStorage) + h->stages * h->stage_bytes + groups * h->staging_bytes;
}

} // namespace

weft_status lay_out(void *encoder, HopperParams *h) {
    const weft_product &p = h->work.product;
    const weft_tiling &t = h->work.tiling;
    divide_shared_memory(h);

    WEFT_TRY(
        map_operand(encoder, p, p.left, t.height, t.cluster_cols, h->left_boxes, h->left_maps));
    WEFT_TRY(map_operand(encoder, p, p.right, t.width, t.team_rows, h->right_boxes, h->right_maps));
    return map_c(encoder, h);
}

// By name, so that the library also loads where there is no driver.
weft_status find_map_encoder(void **encoder) {
    const char *name = "cuTensorMapEncodeTiled";
#if CUDART_VERSION >= 12050
    cudaError_t error = cudaGetDriverEntryPointByVersion(name, encoder, 12000, cudaEnableDefault);
#else
    cudaError_t error = cudaGetDriverEntryPoint(name, encoder, cudaEnableDefault);
#endif
    return weft_cuda_check(error == cudaSuccess && !*encoder ? cudaErrorNotSupported : error,
                           "find the driver's tensor maps");
}
