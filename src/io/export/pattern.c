/* weft_pattern_write: a spy plot in SVG. Entries are counted in a grid of cells, so that the file
 * stays small for any matrix, and a cell is the darker the more it has. */
#include "weft/io.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/sized.h"
#include "io/export/printing.h"

#include <math.h>

enum {
    MAX_CELLS = 200, /* along a side */
    SIDE = 400,
    MARGIN = 40,
    SHADES = 4
};

typedef struct plot {
    weft_csr csr;
    int64_t cells[2]; /* down and across */
    int64_t *counts, most;
    weft_printer printer;
} plot;

static int64_t cell_of(int64_t index, int64_t extent, int64_t cells) {
    return weft_min(cells - 1, (int64_t)((double)index * (double)cells / (double)extent));
}

static weft_status count_entries(plot *p, const int64_t *places) {
    const weft_csr *csr = &p->csr;
    memset(p->counts, 0, (size_t)(p->cells[0] * p->cells[1]) * sizeof *p->counts);
    p->most = 1;
    for (int64_t row = 0; row < csr->rows; row++) {
        int64_t at = weft_index_at(csr->row_start, csr->start_type, row) - csr->base;
        for (; at < weft_index_at(csr->row_start, csr->start_type, row + 1) - csr->base; at++) {
            int64_t column = weft_index_at(csr->columns, csr->index_type, at) - csr->base;
            if (column < 0 || column >= csr->cols ||
                (places && weft_min(places[row], places[column]) < 0))
                return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                                 "row %" PRId64 " has a column or a place outside the matrix",
                                 row + csr->base);
            int64_t down = cell_of(places ? places[row] : row, csr->rows, p->cells[0]);
            int64_t across = cell_of(places ? places[column] : column, csr->cols, p->cells[1]);
            p->most = weft_max(p->most, ++p->counts[down * p->cells[1] + across]);
        }
    }
    return WEFT_OK;
}

/* From 0 for an empty cell, on a logarithmic scale. */
static int shade_of(const plot *p, int64_t count) {
    return (int)ceil(SHADES * log1p((double)count) / log1p((double)p->most) - 1e-9);
}

/* One path, with a line for each run of cells. */
static void draw_shade(plot *p, int shade) {
    weft_print(&p->printer, "<path stroke=\"#14417a\" stroke-opacity=\"%g\" d=\"",
               (double)shade / SHADES);
    for (int64_t down = 0; down < p->cells[0]; down++) {
        const int64_t *counts = p->counts + down * p->cells[1];
        for (int64_t first = 0, end = 0; first < p->cells[1]; first = ++end) {
            while (end < p->cells[1] && shade_of(p, counts[end]) == shade)
                end++;
            if (end > first)
                weft_print(&p->printer, "M%" PRId64 " %" PRId64 ".5h%" PRId64, first, down,
                           end - first);
        }
    }
    weft_print(&p->printer, "\"/>\n");
}

static weft_status draw_panel(plot *p, int left, const char *title, const int64_t *places) {
    WEFT_TRY(count_entries(p, places));
    weft_print(&p->printer,
               "<text x=\"%d\" y=\"%d\">%s</text>\n<rect x=\"%d\" y=\"%d\" width=\"%d\" "
               "height=\"%d\" fill=\"none\" stroke=\"#888\"/>\n",
               left, MARGIN - 12, title, left, MARGIN, SIDE, SIDE);
    weft_print(&p->printer,
               "<g transform=\"translate(%d %d) scale(%g %g)\" shape-rendering=\"crispEdges\">\n",
               left, MARGIN, SIDE / (double)p->cells[1], SIDE / (double)p->cells[0]);
    for (int shade = 1; shade <= SHADES; shade++)
        draw_shade(p, shade);
    weft_print(&p->printer, "</g>\n");
    return WEFT_OK;
}

static weft_status draw(plot *p, const char *path, const int64_t *places) {
    int width = MARGIN + (places ? 2 : 1) * (SIDE + MARGIN), height = SIDE + 2 * MARGIN;
    p->cells[0] = weft_max(1, weft_min(p->csr.rows, MAX_CELLS));
    p->cells[1] = weft_max(1, weft_min(p->csr.cols, MAX_CELLS));
    WEFT_TRY(WEFT_NEW(p->counts, p->cells[0] * p->cells[1]));
    WEFT_TRY(weft_printer_open(path, &p->printer));
    weft_print(&p->printer,
               "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
               "font-family=\"sans-serif\" font-size=\"14\">\n<rect width=\"100%%\" "
               "height=\"100%%\" fill=\"white\"/>\n",
               width, height);
    WEFT_TRY(draw_panel(p, MARGIN, "As given", NULL));
    if (places)
        WEFT_TRY(draw_panel(p, SIDE + 2 * MARGIN, "After reordering", places));
    weft_print(&p->printer,
               "<text x=\"%d\" y=\"%d\">%" PRId64 " x %" PRId64 ", %" PRId64
               " entries</text>\n</svg>\n",
               MARGIN, height - 16, p->csr.rows, p->csr.cols,
               weft_index_at(p->csr.row_start, p->csr.start_type, p->csr.rows) - p->csr.base);
    return WEFT_OK;
}

weft_status weft_pattern_write(const char *path, const weft_csr *csr, const int64_t *places) {
    plot p = {.csr = WEFT_CSR_INIT};
    WEFT_REQUIRE(csr);
    WEFT_TRY(weft_sized_read(&p.csr, csr, "weft_csr"));
    WEFT_REQUIRE(p.csr.row_start);
    if (p.csr.rows < 0 || (places && p.csr.rows != p.csr.cols))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "rows is negative, or a rectangular matrix has places");
    weft_status status = weft_printer_close(&p.printer, draw(&p, path, places));
    free(p.counts);
    return status;
}
