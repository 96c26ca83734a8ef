/* Inferring a CSV file's layout from its first lines: titles, header, index and separator. */
#include "io/market/csv.h"

#include <string.h>

enum {
    MAX_LINES = 128
};

typedef struct line {
    int64_t number;
    weft_line_kind kind;
    weft_cells cells;
} line;

typedef struct sample {
    const weft_text *text;
    line lines[MAX_LINES], *end; /* those that are not empty */
    bool has_long_line;
    const line *body; /* the first of the values */
} sample;

static void take_sample(sample *s, int64_t number) {
    const weft_window *window = &s->text->current;
    const char *at = window->bytes, *last = at + window->length;
    char line_end = s->text->line_end;
    for (s->end = s->lines; at < last && s->end < s->lines + MAX_LINES; number++) {
        const char *end = memchr(at, line_end, (size_t)(last - at) + 1);
        bool is_empty = weft_is_empty_line(at, line_end);
        s->has_long_line = !is_empty && end - at >= WEFT_LONGEST_LINE;
        if (s->has_long_line || (end == last && !window->is_last))
            return;
        if (!is_empty) {
            s->end->number = number;
            s->end->kind = weft_classify_line(at, line_end, &s->end->cells);
            s->end++;
        }
        at = end + 1;
    }
}

static int64_t count_in(const sample *s, weft_cell cell) {
    return weft_cell_count(&s->text->numbers, cell);
}

/* Whether a line of numbers is a header by its shape, as pandas' ",0" and "0,1" can be. */
static bool heads(const sample *s, const weft_cells *top, const weft_cells *next) {
    int64_t index = count_in(s, top->first), next_index = count_in(s, next->first);
    if (top->count > 1)
        return weft_counts_from_zero(s->text, top) && (top->count > 2 || next_index != 1);
    if (top->margin > next->margin)
        return next->count > 1 || next->is_padded;
    bool lacks_its_value = top->is_padded && next_index == index + 1;
    return weft_is_numeral(top->first) && next->count > 1 && !lacks_its_value;
}

/* "Step 5" is a title, unless the lines go on like that to the end. */
static const line *find_body(const sample *s) {
    const line *last = s->end - 1, *at = s->lines;
    while (last > s->lines && last->kind == WEFT_TEXT_LINE)
        last--;
    if (last->kind == WEFT_TEXT_LINE)
        return s->lines + 1;
    while (at->kind != WEFT_VALUE_LINE &&
           !(at->kind == last->kind && at->cells.separator == last->cells.separator))
        at++;
    return at + (at < last && heads(s, &at->cells, &at[1].cells));
}

static weft_cells split_like_body(const sample *s, const line *l) {
    return weft_split_line(l->cells.line, s->body->cells.separator, s->text->line_end);
}

/* The cells of the line above the values, if they reach just to the second column. A title such
 * as "Pressure, Pa" shows by its blank that it is no header. */
static int64_t header_cells(const sample *s) {
    if (s->body == s->lines)
        return 0;
    const weft_cells *body = &s->body->cells, header = split_like_body(s, s->body - 1);
    if (header.margin + header.count != body->margin + 2)
        return 0;
    bool is_prose = body->count > 1 && header.last.first[-1] == ' ' && body->last.first[-1] == ',';
    return is_prose ? 0 : header.count;
}

static bool counts_up(const sample *s) {
    int64_t first = count_in(s, s->body->cells.first);
    for (const line *l = s->body; l < s->end; l++)
        if (first > 1 || first < 0 || count_in(s, l->cells.first) != first + (l - s->body))
            return false;
    return true;
}

/* Lines such as 1,5 and 2,5 may be an index and a value, or numbers with a decimal comma. */
static bool may_be_one_column(const sample *s) {
    for (const line *l = s->body; l < s->end; l++) {
        weft_cells whole = weft_split_line(l->cells.line, 0, s->text->line_end);
        if (l->kind != WEFT_TEXT_LINE && !weft_is_number(whole.first))
            return false;
    }
    return true;
}

/* Numbers before an empty cell are an index whose values are missing if they are whole and count
 * up by one, or if the header names only the empty column. Otherwise a spreadsheet has padded a
 * column of values. */
static bool is_index_without_values(const sample *s, int64_t header) {
    int64_t first = count_in(s, s->body->cells.first);
    bool are_whole = true, count_on = s->body + 1 < s->end || header;
    for (const line *l = s->body; l < s->end; l++) {
        int64_t index = count_in(s, l->cells.first);
        are_whole &= weft_is_numeral(l->cells.first);
        count_on &= index == first + (l - s->body);
    }
    return s->body->cells.is_padded &&
           (header == 1 || (header && counts_up(s)) || (are_whole && count_on));
}

static weft_status find_index(const sample *s, bool allow_complex, weft_csv_layout *layout) {
    const weft_cells *body = &s->body->cells;
    int64_t header = header_cells(s), first = count_in(s, body->first);
    bool is_sure = header == 1 || weft_quotes_its_index(body);
    if (body->count == 1 && is_index_without_values(s, header))
        return weft_text_fail(s->text, s->body->number,
                              "expected an index and one number, but the cell after '%s' is empty. "
                              "If that is the value, remove the separator after it",
                              weft_quote_cell(body->first).text);
    if (body->count == 1)
        return WEFT_OK;
    layout->first_index = first;
    if (s->body->kind == WEFT_NAMED_LINE)
        layout->index = is_sure ? WEFT_ANY_INDEX : WEFT_ROW_NAMES;
    else if (is_sure)
        layout->index = weft_is_numeral(body->first) ? WEFT_ROW_NUMBERS : WEFT_ANY_INDEX;
    else if (!header && body->separator == ',' && may_be_one_column(s))
        layout->separator = 0;
    else if (allow_complex)
        return weft_text_fail(s->text, s->body->number,
                              "the two columns may be an index and a value, or the parts of a "
                              "complex number: save one column, Matrix Market or .npy");
    else if (first == 0 || first == 1 || (header && weft_is_numeral(body->first)))
        layout->index = WEFT_ROW_NUMBERS;
    else
        return weft_text_fail(s->text, s->body->number,
                              "expected one number on the line, or before it an index that counts "
                              "from 0 or 1, not '%s'",
                              weft_quote_cell(body->first).text);
    return WEFT_OK;
}

/* Text straight above the values, other than the line that tells Excel the separator. */
static bool has_header(const sample *s) {
    if (s->body == s->lines || s->body[-1].number + 1 < s->body->number)
        return false;
    weft_cell text = s->body[-1].cells.first;
    return text.first < text.end && strncmp(text.first, "sep=", 4) != 0;
}

/* pandas calls a column 0. Another number, such as a year, must stand out from those below it. */
static bool may_start_with_header(const sample *s) {
    weft_cell top = s->body->cells.last;
    if (!weft_is_numeral(top) || has_header(s))
        return false;
    bool stands_out = s->body + 1 < s->end;
    for (const line *l = s->body + 1; l < s->end; l++)
        stands_out &= !weft_is_whole(l->cells.last) || (top.is_quoted && !l->cells.last.is_quoted);
    return stands_out || (top.end - top.first == 1 && *top.first == '0');
}

static bool is_row(const sample *s, int64_t length) {
    const weft_cells *body = &s->body->cells;
    if (body->count != 2)
        return body->count > 2;
    return length == 2 && s->body + 1 == s->end && s->body->kind == WEFT_VALUE_LINE &&
           header_cells(s) != 1 && !weft_quotes_its_index(body);
}

static weft_status describe_column(const sample *s, bool allow_complex, weft_csv_layout *layout) {
    layout->separator = s->body->cells.separator;
    layout->first_line = s->body->number;
    layout->offset = s->text->current.offset + (s->body->cells.line - s->text->current.bytes);
    WEFT_TRY(find_index(s, allow_complex, layout));
    layout->may_start_with_header = layout->index != WEFT_ROW_NUMBERS && may_start_with_header(s);
    for (const line *l = s->body; l < s->end; l++) {
        weft_cells cells = weft_split_line(l->cells.line, layout->separator, s->text->line_end);
        layout->has_decimal_commas |= weft_has_decimal_comma(cells.last);
    }
    /* Under a header of one cell, a comma that follows no index parts nothing. */
    if (!layout->separator && layout->has_decimal_commas && has_header(s) &&
        s->body[-1].kind != WEFT_VALUE_LINE && !counts_up(s) && may_be_one_column(s))
        layout->separator = ';';
    return WEFT_OK;
}

weft_status weft_csv_find_layout(const weft_text *text, int64_t number, int64_t length,
                                 bool allow_complex, weft_csv_layout *layout) {
    sample s = {.text = text};
    take_sample(&s, number);
    *layout =
        (weft_csv_layout){s.has_long_line, .first_line = number, .offset = text->current.offset};
    if (s.has_long_line || s.end == s.lines)
        return WEFT_OK;
    s.body = find_body(&s);
    layout->is_row = s.body == s.end; /* the only line has a bad cell, which is to be named */
    if (layout->is_row)
        return WEFT_OK;
    if (s.body > s.lines) {
        layout->title_line = s.body[-1].number;
        layout->title =
            weft_quote_cell(weft_split_line(s.body[-1].cells.line, 0, text->line_end).first);
    }
    layout->is_row = is_row(&s, length);
    return layout->is_row ? WEFT_OK : describe_column(&s, allow_complex, layout);
}
