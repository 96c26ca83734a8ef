/* Segmented-sum SpMM on the CPU, for one column block. It is compiled for each precision and
 * instruction set. A row's sums fill one SIMD vector. A task takes the whole of each row that ends
 * in its run, and the empty rows before it, so there are no carries. */
#include "sparse/formats/segmented/segmented.h"

#include "core/numbers.h"
#include "device/cpu/cpu.h"
#include "sparse/formats/multivector_cpu.h"

typedef struct product {
    const weft_segmented *segmented;
    const real *values;
    weft_spmm_pass pass;
} product;

static bool ends_row(const weft_segmented *b, int64_t entry) {
    return b->ends[entry / 8] >> entry % 8 & 1;
}

static bool has_entries(const weft_segmented *b, int64_t row) {
    return b->groups[row / WEFT_GROUP_ROWS].rows >> row % WEFT_GROUP_ROWS & 1;
}

/* The row after the first `segments` rows that have entries. */
static int64_t row_after(const weft_segmented *b, uint32_t segments) {
    int64_t group = 0;
    for (int64_t count = b->group_count; count > 1; count -= count / 2)
        group += b->groups[group + count / 2].first < segments ? count / 2 : 0;
    int64_t row = group * WEFT_GROUP_ROWS;
    for (uint32_t passed = b->groups[group].first; passed < segments; row++)
        passed += has_entries(b, row);
    return row;
}

/* Moves *entry past the row. */
static inline __attribute__((always_inline)) vec sum_row(const product *p, bool is_full,
                                                         int64_t *entry) {
    const weft_segmented *b = p->segmented;
    vec sums = vec_zero();
    do {
        int64_t at = weft_transposed(*entry);
        prefetch_ahead(p->values + *entry);
        int64_t column = b->narrow_chunks > 0 ? b->narrow_columns[at] : b->wide_columns[at];
        sums = add_entry(&p->pass, is_full, p->values[at], column, sums);
    } while (!ends_row(b, (*entry)++));
    return sums;
}

static void multiply_task(const void *argument, int64_t task) {
    const product p = *(const product *)argument;
    const weft_segmented *b = p.segmented;
    const weft_segmented_run *run = &b->runs[task];
    bool is_last = task + 1 == b->run_count;
    int64_t entry = (int64_t)run->first_chunk * WEFT_CHUNK_ENTRIES,
            row = row_after(b, run->first_segment);
    int64_t end = is_last ? b->rows : row_after(b, run[1].first_segment);
    while (row < end && entry > 0 && !ends_row(b, entry - 1))
        entry--;
    for (; row < end; row++) {
        vec sums = !has_entries(b, row)    ? vec_zero()
                   : p.pass.count == LANES ? sum_row(&p, true, &entry)
                                           : sum_row(&p, false, &entry);
        end_interleaved_row(&p.pass, row, sums);
    }
}

weft_segmented_kernel WEFT_VARIANT(weft_segmented);

weft_status WEFT_VARIANT(weft_segmented_spmm)(const weft_stream *stream,
                                              const weft_segmented *segmented, const void *values,
                                              const weft_spmm_pass *pass) {
    if (pass->x.row_stride != 1 || pass->y.row_stride != 1) {
        weft_cpu_run(stream, segmented->run_count, multiply_task,
                     &(product){segmented, values, *pass});
        return WEFT_OK;
    }
    for (int vector = 0; vector < pass->count; vector++) {
        weft_epilogue epilogue = epilogue_of_vector(pass, vector);
        WEFT_TRY(WEFT_VARIANT(weft_segmented)(stream, segmented, values, x_of_vector(pass, vector),
                                              &epilogue));
    }
    return WEFT_OK;
}
