/* What a tiling will cost, from its busiest worker and from the bytes that all of them move. */
#include "gemm/choose.h"

#include "core/halves.h"
#include "gemm/gpu.h"
#include "gemm/packed.h"

#include <math.h>

/* Of the busiest worker, without walking the partition. */
typedef struct estimate {
    double iterations, tiles;
    double pieces; /* of a split tile, or 1 */
} estimate;

static estimate estimate_of(const weft_partition *p) {
    double whole = (double)weft_ceil_div(p->tiles - p->streamed, p->workers);
    if (p->units == 0)
        return (estimate){whole * p->iterations, whole, 1};
    double rounds = (double)weft_ceil_div(p->units, p->workers);
    double per_tile = (double)p->units / p->streamed, share = ceil(p->iterations / per_tile);
    bool is_even = p->units % p->streamed == 0;
    return (estimate){whole * p->iterations + rounds * share, whole + rounds * ceil(1 / per_tile),
                      is_even ? per_tile : fmax(2, floor(per_tile) + 1.5)};
}

static double cpu_cost(const weft_device *device, const weft_product *p, const weft_tiling *t) {
    estimate e = estimate_of(&t->partition);
    double lanes = (double)(16 << device->isa) / (double)weft_type_bytes(weft_sum_type(p->type));
    double rows = (double)weft_min(t->height, p->left.extent), depth = t->depth;
    double vectors = ceil(rows / lanes), cols = (double)weft_min(t->width, p->right.extent);
    bool converts = weft_is_half(p->type);
    double multiply = fmax(vectors / 2, 0.6) * (double)weft_round_up((int64_t)cols, 8);
    double left = rows * (converts ? 3 : p->left.is_k_major ? 1.2 : 0.8);
    double right = cols * (converts ? 3 : p->right.is_k_major ? 0.3 : 1.5);
    double iteration = depth * (multiply + left + right) + vectors * cols * 4;
    double store = rows * cols * (p->row_stride == 1 ? 0.5 : 3);
    double turns = (double)weft_ceil_div(t->partition.workers, device->threads);
    return turns * (e.iterations * iteration + e.tiles * store + (e.pieces - 1) * rows * cols) +
           (t->partition.workers > 1 ? 5000 : 0);
}

static double gpu_cost(const weft_device *device, const weft_product *p, const weft_tiling *t) {
    (void)device;
    estimate e = estimate_of(&t->partition);
    double clk = t->kernel == WEFT_KERNEL_PORTABLE
                     ? (t->width + 24) * (p->type == WEFT_F64   ? 16
                                          : p->type == WEFT_F32 ? 16
                                                                : 4)
                     : fmax(4.0 * t->width + 30,
                            fmax(130 + 2 * t->width, (128 / t->cluster_cols +
                                                      t->width / t->team_rows + 128 + t->width) *
                                                         64 / 66.0));
    double piece = t->width / 256.0 * (p->type == WEFT_F64 ? 2 : 1);
    double fix = e.pieces == 1                                  ? 0
                 : t->reduction == WEFT_REDUCTION_SECOND_KERNEL ? 3 + 6 * piece
                                                                : 2.5 + piece * e.pieces * 2;
    double bytes = ((double)p->left.extent + p->right.extent) * p->depth * p->batch *
                   (double)weft_type_bytes(p->type);
    double store = piece * (p->row_stride == 1 ? 1 : 1.1);
    return fmax(e.iterations * clk / 1650, bytes / 3e6) + 0.02 * e.iterations * clk / 1650 +
           e.tiles * store + fix;
}

double weft_gemm_cost(const weft_device *device, const weft_product *product,
                      const weft_tiling *tiling) {
    return (tiling->kernel == WEFT_KERNEL_PACKED ? cpu_cost : gpu_cost)(device, product, tiling);
}
