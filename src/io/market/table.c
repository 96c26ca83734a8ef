/* Reading a table of coordinates line by line, and telling its header and index from its data. */
#include "io/market/table.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "io/market/cells.h"

#include <math.h>

enum {
    WINDOW_BYTES = 1 << 20,
    MAX_CELLS = WEFT_MAX_DIMENSIONS + 1
};

typedef struct reader {
    weft_text *text;
    weft_dense *table;
    int64_t line, first_line; /* the present one, and that of the first row */
    int64_t header_margin;    /* the empty cells that start the last line of text */
    weft_cell_format format;
    bool has_names;             /* they are not stored */
    bool has_unnamed_column;    /* the header starts with an empty cell */
    bool may_start_with_header; /* the first row is 0, 1 and so on, as pandas names columns */
} reader;

static double *row_of(const weft_dense *table, int64_t row) {
    return (double *)table->values + row * table->cols;
}

static bool are_whole(const double *values, int64_t count, int64_t step) {
    for (int64_t i = 0; i < count; i++)
        if (values[i * step] != floor(values[i * step]))
            return false;
    return true;
}

/* A header such as "x,1" or a title such as "Nodes 12" looks like a name and a value, and many
 * meshers start with the counts. Only a second line of another shape shows that. */
static bool follows_title(const reader *r, weft_line_kind kind, const weft_cells *cells) {
    const weft_dense *t = r->table;
    if (t->rows != 1 || kind == WEFT_TEXT_LINE)
        return false;
    if (r->has_names)
        return kind == WEFT_VALUE_LINE || cells->count != t->cols + 1;
    return (cells->count != t->cols || kind == WEFT_NAMED_LINE) && are_whole(t->values, t->cols, 1);
}

static weft_status start_table(reader *r, weft_line_kind kind, const weft_cells *cells) {
    r->first_line = r->line;
    r->has_names = kind == WEFT_NAMED_LINE;
    r->has_unnamed_column = r->header_margin == cells->margin + 1;
    r->may_start_with_header = weft_counts_from_zero(r->text, cells);
    r->format = (weft_cell_format){&r->text->numbers, WEFT_F64, cells->separator, false};
    r->table->rows = 0;
    r->table->cols = cells->count - r->has_names;
    if (r->table->cols <= MAX_CELLS)
        return WEFT_OK;
    return weft_text_fail(r->text, r->line,
                          "expected a node's 1 to %d coordinates, but the line has %" PRId64
                          " cells",
                          WEFT_MAX_DIMENSIONS, cells->count);
}

static weft_status read_numbers(reader *r, const char *line, int64_t skipped, double *row) {
    weft_cell_reader cells = {line, r->format.separator, r->text->line_end};
    weft_cell cell;
    char fault[WEFT_FAULT_BYTES];
    for (int64_t i = -skipped; i < r->table->cols && weft_next_cell(&cells, &cell); i++) {
        if (i < 0)
            continue;
        r->format.has_decimal_commas |= weft_has_decimal_comma(cell);
        if (!weft_read_cell(&r->format, cell, &row[i], fault))
            return weft_text_fail(r->text, r->line, "%s", fault);
        if (!isfinite(row[i]))
            return weft_text_fail(r->text, r->line, "the coordinate '%s' is not finite",
                                  weft_quote_cell(cell).text);
    }
    return WEFT_OK;
}

static weft_status add_row(reader *r, const char *line) {
    weft_dense *t = r->table;
    weft_cells cells = weft_split_line(line, r->format.separator, r->text->line_end);
    if (cells.count != t->cols + r->has_names)
        return weft_text_fail(
            r->text, r->line, "the line has %" PRId64 " cell%s, but line %" PRId64 " has %" PRId64,
            cells.count, cells.count == 1 ? "" : "s", r->first_line, t->cols + r->has_names);
    WEFT_TRY(weft_grow(&t->values, t->rows, (size_t)t->cols * sizeof(double)));
    return read_numbers(r, line, cells.margin + r->has_names, row_of(t, t->rows++));
}

/* A line of text does not show its separator. */
static int64_t margin_of(const reader *r, const char *line) {
    int64_t most = 0;
    for (const char *separator = ",;\t"; *separator; separator++)
        most = weft_max(most, weft_split_line(line, *separator, r->text->line_end).margin);
    return most;
}

static weft_status read_line(reader *r, const char *line) {
    if (weft_is_empty_line(line, r->text->line_end))
        return WEFT_OK;
    if (r->table->rows > 1)
        return add_row(r, line);
    weft_cells cells;
    weft_line_kind kind = weft_classify_line(line, r->text->line_end, &cells);
    bool is_first = r->table->rows == 0;
    bool is_header =
        kind == WEFT_TEXT_LINE || (cells.margin == 1 && weft_counts_from_zero(r->text, &cells));
    if (is_first && is_header) {
        r->header_margin = margin_of(r, line);
        return WEFT_OK;
    }
    if (is_first || follows_title(r, kind, &cells))
        WEFT_TRY(start_table(r, kind, &cells));
    return add_row(r, line);
}

/* Reads the whole lines of the current window, and sets the bytes that they have. */
static weft_status read_window(reader *r, int64_t *used) {
    const weft_window *window = &r->text->current;
    const char *at = window->bytes, *last = at + window->length;
    for (; at < last; r->line++) {
        const char *end = memchr(at, r->text->line_end, (size_t)(last - at) + 1);
        if (end - at >= WEFT_LONGEST_LINE)
            return weft_text_fail(r->text, r->line, "the line is longer than the limit of %d bytes",
                                  WEFT_LONGEST_LINE);
        if (end == last && !window->is_last)
            break;
        WEFT_TRY(read_line(r, at));
        at = end + 1;
    }
    *used = at - window->bytes;
    return window->damaged ? weft_text_fail(r->text, r->line, "the file is damaged") : WEFT_OK;
}

static void drop_first_row(weft_dense *t) {
    t->rows--;
    memmove(t->values, row_of(t, 1), (size_t)(t->rows * t->cols) * sizeof(double));
}

static void drop_first_column(weft_dense *t) {
    int64_t kept = t->cols - 1;
    for (int64_t row = 0; row < t->rows; row++)
        memmove((double *)t->values + row * kept, row_of(t, row) + 1,
                (size_t)kept * sizeof(double));
    t->cols = kept;
}

/* A coordinate that rose by 1 from each node to the next would make the mesh a line. */
static bool starts_with_index(const reader *r) {
    const weft_dense *t = r->table;
    if (r->has_names || t->cols < 2 || !are_whole(t->values, t->rows, t->cols))
        return false;
    bool counts_up = t->rows > 2;
    for (int64_t row = 1; counts_up && row < t->rows; row++)
        counts_up = *row_of(t, row) == *row_of(t, row - 1) + 1;
    return counts_up || r->has_unnamed_column || t->cols == MAX_CELLS;
}

static weft_status finish(const reader *r, int64_t rows) {
    weft_dense *t = r->table;
    if (t->rows == 0)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "%s: no line holds only coordinates",
                         r->text->source.path);
    if (r->may_start_with_header && t->rows > 1 && rows % t->rows != 0 && rows % (t->rows - 1) == 0)
        drop_first_row(t);
    if (starts_with_index(r))
        drop_first_column(t);
    if (t->cols <= WEFT_MAX_DIMENSIONS)
        return WEFT_OK;
    return weft_text_fail(r->text, r->first_line,
                          "expected a node's 1 to %d coordinates, but there are %" PRId64
                          " columns, and the first is no index",
                          WEFT_MAX_DIMENSIONS, t->cols);
}

weft_status weft_csv_read_table(weft_text *text, int64_t rows, weft_dense *table) {
    reader r = {text, table, .line = 1};
    if (weft_source_starts_with(&text->source, "%%MatrixMarket"))
        return weft_text_fail(text, 1, "coordinates must be .npy or a table, not Matrix Market");
    WEFT_TRY(weft_text_start(text, WINDOW_BYTES));
    for (int64_t used = 0;; weft_text_advance(text)) {
        WEFT_TRY(read_window(&r, &used));
        if (text->current.is_last)
            return finish(&r, rows);
        weft_text_fill_next(text, text->current.offset + used);
    }
}
