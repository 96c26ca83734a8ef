/* A vector in one row. A line cannot be shared out, so one rank reads all of it. */
#include "io/market/csv.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "io/market/last_number.h"

enum {
    MAX_CELL_BYTES = 1024 /* on average; this bounds what a file that is no text can take */
};

typedef struct reader {
    weft_text *text;
    int64_t length;
    char *bytes;
    int64_t size;
    const char *header; /* the line above the values, or null */
    weft_cells cells;
    weft_line_kind kind;
    int64_t line;
} reader;

static weft_status read_rest(reader *r, int64_t line) {
    weft_text *text = r->text;
    int64_t capacity = r->size = text->current.length;
    WEFT_TRY(WEFT_NEW(r->bytes, capacity));
    memcpy(r->bytes, text->current.bytes, (size_t)r->size);
    while (!text->current.is_last && r->size == capacity) {
        if ((r->size - text->capacity) / MAX_CELL_BYTES > r->length)
            return weft_text_fail(
                text, line, "there is too much text for a row of %" PRId64 " numbers", r->length);
        WEFT_TRY(weft_resize((void **)&r->bytes, capacity *= 2, 1));
        r->size += weft_source_read(&text->source, r->bytes + r->size, capacity - r->size);
    }
    memset(r->bytes + r->size, text->line_end, WEFT_SLACK_BYTES);
    return text->source.damage[0] ? weft_text_fail(text, line, "%s", text->source.damage) : WEFT_OK;
}

/* Where a cell is bad, the line splits best at the separator that gives the most cells. */
static void split_anyway(reader *r, const char *line) {
    for (const char *separator = ";\t, "; *separator; separator++) {
        weft_cells cells = weft_split_line(line, *separator, r->text->line_end);
        r->cells = cells.count > r->cells.count ? cells : r->cells;
    }
}

static weft_cells split_header(const reader *r) {
    return r->header ? weft_split_line(r->header, r->cells.separator, r->text->line_end)
                     : (weft_cells){0};
}

static bool may_be_header(const reader *r) {
    if (r->kind == WEFT_VALUE_LINE)
        return weft_counts_from_zero(r->text, &r->cells) && split_header(r).count < 2;
    return r->kind == WEFT_TEXT_LINE || r->cells.count < 3;
}

/* The values are the last line, and only titles and a header come before it. */
static weft_status find_row(reader *r, int64_t line) {
    char line_end = r->text->line_end;
    const char *end = r->bytes + r->size;
    for (const char *at = r->bytes; at < end; line++) {
        if (!weft_is_empty_line(at, line_end)) {
            if (r->line && !may_be_header(r))
                return weft_text_fail(r->text, r->line,
                                      "expected one column or one row, but this line has %" PRId64
                                      " cells and line %" PRId64 " follows it",
                                      r->cells.count, line);
            r->header = r->cells.line;
            r->kind = weft_classify_line(at, line_end, &r->cells);
            r->line = line;
        }
        at = (const char *)memchr(at, line_end, (size_t)(end - at) + 1) + 1;
    }
    if (r->kind == WEFT_TEXT_LINE)
        split_anyway(r, r->cells.line);
    return WEFT_OK;
}

/* pandas numbers its only row 0, and writes the values with a fraction. */
static bool starts_with_row_zero(const reader *r) {
    weft_cell first = r->cells.first, last = r->cells.last;
    return !r->header && first.end - first.first == 1 && *first.first == '0' &&
           !weft_is_whole(last);
}

/* A number is an index if the header has no name for it, or if only it is quoted. */
static bool has_index(const reader *r) {
    const weft_cells *cells = &r->cells;
    weft_cells header = split_header(r);
    if (header.margin > cells->margin || weft_quotes_its_index(cells))
        return true;
    bool is_name = r->kind != WEFT_VALUE_LINE && !weft_is_number(cells->first);
    return cells->count == r->length + 1 &&
           (is_name || header.count == r->length || starts_with_row_zero(r));
}

static weft_cell_reader at_first_value(const reader *r) {
    weft_cell_reader cells = {r->cells.line, r->cells.separator, r->text->line_end};
    for (int64_t skipped = r->cells.margin + has_index(r); skipped > 0; skipped--)
        weft_next_cell(&cells, &(weft_cell){0});
    return cells;
}

static weft_status read_values(const reader *r, weft_type type, void *values) {
    weft_cell_format format = {&r->text->numbers, type, .separator = r->cells.separator};
    weft_cell_reader cells = at_first_value(r), scan = cells;
    weft_cell cell;
    while (!format.has_decimal_commas && weft_next_cell(&scan, &cell))
        format.has_decimal_commas = weft_has_decimal_comma(cell);
    int64_t count = r->cells.count - has_index(r);
    for (int64_t i = 0; i < count && weft_next_cell(&cells, &cell); i++) {
        char fault[WEFT_FAULT_BYTES];
        double value;
        if (!weft_read_cell(&format, cell, &value, fault))
            return weft_text_fail(r->text, r->line, "%s (element %" PRId64 " of the row)", fault,
                                  i + 1);
        if (i < r->length)
            weft_set_real(values, type, i, value);
    }
    return count == r->length ? WEFT_OK : weft_refuse_length(&r->text->source, count, r->length);
}

static weft_status read_row(reader *r, int64_t line, weft_type type, void *values) {
    WEFT_TRY(read_rest(r, line));
    WEFT_TRY(find_row(r, line));
    WEFT_TRY(read_values(r, type, values));
    return weft_check_last_number(r->text, r->cells.line, r->bytes + r->size, true, r->line);
}

weft_status weft_csv_read_row(weft_text *text, int64_t line, int64_t length, weft_type type,
                              void *values) {
    reader r = {text, .length = length};
    weft_status status = read_row(&r, line, type, values);
    free(r.bytes);
    return status;
}
