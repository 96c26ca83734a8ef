/* Block sparse row storage (BSR), for a pattern of small dense square blocks. A block has one
 * index, and its values lie row by row, with zeros in its holes.
 *
 * The blocks left of the diagonal are stored after all others. One whose values equal those of its
 * mirror image, transposed, is not read: its link names the mirror image, which an earlier row has
 * just brought into the cache. Each row still gathers its own sum, so there are no atomics. Both
 * halves are stored, and the links are renewed with the values, so that a recorded SpMV goes on
 * working and an unsymmetric entry costs only its own block.
 *
 * A padding zero changes a sum only by making it NaN, from an x that is not finite. So a row that
 * comes out as NaN is summed again over its true entries. */
#ifndef WEFT_SPARSE_FORMATS_BSR_BSR_H
#define WEFT_SPARSE_FORMATS_BSR_BSR_H

#include "core/anywhere.h"
#include "sparse/formats/format.h"

enum {
    WEFT_BSR_SMALLEST = 2,
    WEFT_BSR_LARGEST = 6,
    WEFT_BSR_GPU_THREADS = 256,
    WEFT_BSR_CPU_TASK_ROWS = 512 /* block rows */
};

/* On a CPU, SELL's vectors along the rows beat blocks of 2 even where half of those are not read.
 */
static inline int weft_bsr_smallest_on(const weft_device *device) {
    return WEFT_BSR_SMALLEST + !weft_is_gpu(device);
}

/* The first block row and block column lack `phase` rows and columns, as where ranks cut a block.
 */
typedef struct weft_bsr_shape {
    int size, phase;
} weft_bsr_shape;

typedef struct __attribute__((aligned(8))) weft_bsr_link {
    int32_t column; /* the block's first, which may lie left of the matrix */
    uint32_t code;  /* twice the place of the block to read, plus 1 to read it transposed */
} weft_bsr_link;

typedef struct weft_bsr {
    weft_bsr_shape shape;
    int64_t rows, cols, block_rows;
    uint32_t blocks, lower_blocks;
    uint32_t *starts;       /* each block row's range of the links, by ascending column */
    uint32_t *lower_starts; /* and its range of the blocks left of the diagonal */
    weft_bsr_link *links;
    uint32_t *mirrors;  /* for each of those, the place of a mirror image nearby or WEFT_NO_ENTRY */
    uint32_t *mirrored; /* how many links now name a mirror image */
} weft_bsr;

/* Where the block of link `at` is stored, counted in blocks. */
WEFT_ANYWHERE uint32_t weft_bsr_place(const weft_bsr *b, int64_t block_row, uint32_t at) {
    uint32_t lower = b->lower_starts[block_row] + (at - b->starts[block_row]);
    uint32_t lower_end = b->lower_starts[block_row + 1];
    return lower < lower_end ? b->blocks - b->lower_blocks + lower : at - lower_end;
}

/* Where a row has its first value of that block, counted in values. */
WEFT_ANYWHERE int64_t weft_bsr_row_place(const weft_bsr *b, int64_t row, uint32_t at) {
    int size = b->shape.size;
    int64_t shifted = row + b->shape.phase;
    return ((int64_t)weft_bsr_place(b, shifted / size, at) * size + shifted % size) * size;
}

/* Compares the bits, so that the sign of a zero counts and a NaN equals itself. */
WEFT_ANYWHERE bool weft_bsr_same_value(const void *values, weft_type type, size_t a, size_t b) {
    if (type == WEFT_F32)
        return ((const uint32_t *)values)[a] == ((const uint32_t *)values)[b];
    return ((const uint64_t *)values)[a] == ((const uint64_t *)values)[b];
}

WEFT_ANYWHERE bool weft_bsr_is_transpose(const void *values, weft_type type, size_t size,
                                         size_t place, size_t other) {
    bool same = true;
    for (size_t i = 0; same && i < size; i++)
        for (size_t j = 0; j < size; j++)
            same &= weft_bsr_same_value(values, type, (place * size + i) * size + j,
                                        (other * size + j) * size + i);
    return same;
}

/* Renews the links of every `step`-th lower block of a block row, from number `first` on. Returns
 * how many of them name a mirror image. */
WEFT_ANYWHERE uint32_t weft_bsr_relink(const weft_bsr *b, const void *values, weft_type type,
                                       int64_t block_row, uint32_t first, uint32_t step) {
    uint32_t start = b->lower_starts[block_row], mirrored = 0;
    for (uint32_t nth = first; start + nth < b->lower_starts[block_row + 1]; nth += step) {
        uint32_t own = b->blocks - b->lower_blocks + start + nth, mirror = b->mirrors[start + nth];
        bool same = mirror != WEFT_NO_ENTRY &&
                    weft_bsr_is_transpose(values, type, (size_t)b->shape.size, own, mirror);
        b->links[b->starts[block_row] + nth].code = same ? 2 * mirror + 1 : 2 * own;
        mirrored += same;
    }
    return mirrored;
}

/* On a GPU a team of lanes takes a block row, with a lane for each value. Of blocks of 6 a lane
 * takes two values, and of blocks of 2 every fourth block. */
#define WEFT_BSR_TEAM_LANES(size) ((size) == 6 ? 18 : (size) * (size))
#define WEFT_BSR_GPU_TASK_ROWS(size) (WEFT_BSR_GPU_THREADS / 32 * (32 / WEFT_BSR_TEAM_LANES(size)))

/* Its options are a weft_bsr_shape. It declines a pattern on which it would not move fewer bytes
 * than SELL. */
extern const weft_format_ops weft_bsr_format;

/* Tries each shape on a sample of the rows. The size is 0 if none would pay, or the order is not
 * local. The shape that the input names is taken if it pays at all. */
WEFT_INTERNAL weft_status weft_bsr_detect(const weft_block_input *input, int64_t entries,
                                          weft_bsr_shape *shape);
WEFT_INTERNAL weft_status weft_bsr_build(const weft_block_input *input, weft_workspace *work,
                                         const void *options, weft_block *block, bool *declined);
WEFT_INTERNAL weft_status weft_bsr_to_csr(const weft_stream *stream, const weft_block *block,
                                          const weft_csr_sink *sink);

/* Renews all links, and *mirrored. */
WEFT_INTERNAL weft_status weft_bsr_relink_cuda(const weft_stream *stream, const weft_bsr *bsr,
                                               const void *values, weft_type type);

typedef weft_status weft_bsr_kernel(const weft_stream *stream, const weft_block *block,
                                    const void *x, const weft_epilogue *epilogue);

WEFT_INTERNAL weft_bsr_kernel weft_bsr_f64_cuda;
WEFT_INTERNAL weft_bsr_kernel weft_bsr_f32_cuda;

typedef weft_status weft_bsr_spmm_kernel(const weft_stream *stream, const weft_block *block,
                                         const weft_spmm_pass *pass);

WEFT_INTERNAL weft_bsr_spmm_kernel weft_bsr_spmm_f64_cuda;
WEFT_INTERNAL weft_bsr_spmm_kernel weft_bsr_spmm_f32_cuda;

#endif
