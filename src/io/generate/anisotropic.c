/* The 5-point operator on a square with a fixed value outside it, where links along y are weak. */
#include "io/generate/row_sink.h"

#define WEAK 1e-3

static void make_row(int64_t side, weft_generated_row row) {
    int64_t x = row.number % side, y = row.number / side;
    if (y > 0)
        weft_row_add(&row, row.number - side, -WEAK);
    if (x > 0)
        weft_row_add(&row, row.number - 1, -1);
    weft_row_add(&row, row.number, 2 + 2 * WEAK);
    if (x < side - 1)
        weft_row_add(&row, row.number + 1, -1);
    if (y < side - 1)
        weft_row_add(&row, row.number + side, -WEAK);
    weft_row_end(&row);
}

weft_status weft_generate_anisotropic(const weft_generator_spec *spec, const weft_row_sink *sink,
                                      int threads) {
#pragma omp parallel for num_threads(threads)
    for (int64_t row = sink->first_row; row < sink->end_row; row++)
        make_row(spec->number[0], (weft_generated_row){sink, row, 0});
    return WEFT_OK;
}

void weft_place_anisotropic_nodes(const weft_generator_spec *spec, double *coordinates) {
    int64_t side = spec->number[0];
    for (int64_t y = 1; y <= side; y++)
        for (int64_t x = 1; x <= side; x++) {
            *coordinates++ = (double)x / (double)(side + 1);
            *coordinates++ = (double)y / (double)(side + 1);
        }
}
