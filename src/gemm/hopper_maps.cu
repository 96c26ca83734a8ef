// Describing the three matrices to the copy engine. A map holds an address, so each run makes its
// own. Reads past an edge give zeros, and stores there are dropped.
#include "gemm/hopper.cuh"

namespace {

struct Tensor {
    const void *data;
    int along, lines, matrices;
    int64_t line_stride, matrix_stride;
};

weft_status encode(void *encoder, Tensor t, int box_lines, CUtensorMap *map, int promo) {
    using Size = cuuint64_t;
    bool is_batch = t.matrices > 1 && t.matrix_stride != 0;
    const Size extents[] = {Size(t.along), Size(t.lines), Size(is_batch ? t.matrices : 1)};
    const Size strides[] = {2 * Size(t.line_stride),
                            2 * Size(is_batch ? t.matrix_stride : t.line_stride)};
    const cuuint32_t box[] = {LINE, cuuint32_t(box_lines), 1}, steps[] = {1, 1, 1};
    CUresult error = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encoder)(
        map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 3, const_cast<void *>(t.data), extents, strides, box,
        steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
        promo == 0   ? CU_TENSOR_MAP_L2_PROMOTION_L2_128B
        : promo == 1 ? CU_TENSOR_MAP_L2_PROMOTION_NONE
                     : CU_TENSOR_MAP_L2_PROMOTION_L2_256B,
        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (error != CUDA_SUCCESS)
        return WEFT_FAIL(WEFT_ERR_DEVICE, "CUDA could not map a %d x %d matrix: driver error %d",
                         t.lines, t.along, static_cast<int>(error));
    return WEFT_OK;
}

Tensor tensor_of(const weft_product &p, const weft_factor &f) {
    return {f.data,
            f.is_k_major ? p.depth : f.extent,
            f.is_k_major ? f.extent : p.depth,
            p.batch,
            f.leading,
            f.matrix_stride};
}

bool is_aligned(const Tensor &t) {
    constexpr int ELEMENTS = WEFT_ALIGNED_BYTES / 2;
    return reinterpret_cast<uintptr_t>(t.data) % WEFT_ALIGNED_BYTES == 0 &&
           t.line_stride % ELEMENTS == 0 && t.matrix_stride % ELEMENTS == 0;
}

weft_status map_c(void *encoder, HopperWork *h) {
    const weft_product &p = h->work.product;
    bool down = p.row_stride == 1;
    int rest = h->work.tiling.width % SQUARE;
    Tensor c = {
        p.c,     down ? p.left.extent : p.right.extent, down ? p.right.extent : p.left.extent,
        p.batch, down ? p.col_stride : p.row_stride,    p.matrix_stride};
    h->has_c_maps = h->work.tiling.kernel == WEFT_KERNEL_WIDE && p.c_type != WEFT_F32 &&
                    is_aligned(c) && (down || rest == 0);
    if (!h->has_c_maps)
        return WEFT_OK;
    WEFT_TRY(encode(encoder, c, SQUARE, &h->c_square, 0));
    return rest ? encode(encoder, c, rest, &h->c_rest, 0) : WEFT_OK;
}

} // namespace

weft_status make_maps(void *encoder, HopperWork *h) {
    const weft_product &p = h->work.product;
    WEFT_TRY(encode(encoder, tensor_of(p, p.left), h->left_boxes.lines, &h->left,
                    h->work.tiling.knob[3]));
    WEFT_TRY(encode(encoder, tensor_of(p, p.right), h->right_boxes.lines, &h->right,
                    h->work.tiling.knob[3]));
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
