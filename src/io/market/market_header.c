/* Parsing a Matrix Market header: the banner, the comments and the size line. */
#include "io/market/market_header.h"

#include <string.h>
#include <strings.h>

typedef struct line_reader {
    weft_text *text;
    int64_t offset; /* of the line after `at` */
    int64_t number; /* of the line that `at` is in */
    int64_t line_start;
    bool takes_rows; /* which may be longer than the window */
    const char *at;  /* null at the end of the file */
} line_reader;

static const char *find_line_end(const weft_text *text, int64_t offset) {
    const weft_window *window = &text->current;
    int64_t into = offset - window->offset;
    const char *end = memchr(window->bytes + into, text->line_end, (size_t)(window->length - into));
    return end || !window->is_last ? end : window->bytes + window->length;
}

/* Moves to the first word of the next line that has one. */
static weft_status next_line(line_reader *reader) {
    weft_text *text = reader->text;
    const weft_window *window = &text->current;
    do {
        reader->at = NULL;
        if (window->is_last && reader->offset >= window->offset + window->length)
            return WEFT_OK;
        reader->number++;
        if (!find_line_end(text, reader->offset)) {
            weft_text_fill_next(text, reader->offset);
            weft_text_advance(text);
        }
        const char *end = find_line_end(text, reader->offset);
        reader->line_start = reader->offset;
        reader->at =
            weft_skip_padding(window->bytes + (reader->offset - window->offset), text->line_end);
        if (!end && reader->takes_rows && !weft_ends_data(*reader->at, text->line_end))
            return WEFT_OK;
        if (!end)
            return weft_text_fail(text, reader->number,
                                  "the line has no end: this is not a text file of numbers");
        reader->offset = window->offset + (end - window->bytes) + 1;
    } while (*reader->at == text->line_end);
    return WEFT_OK;
}

static weft_status next_data_line(line_reader *reader) {
    do
        WEFT_TRY(next_line(reader));
    while (reader->at && weft_ends_data(*reader->at, reader->text->line_end));
    return WEFT_OK;
}

static bool ends_word(char c, char line_end) {
    return c == line_end || weft_is_blank(c, line_end) || weft_is_separator(c);
}

/* Moves past the word if it is next, in any letter case. */
static bool take_word(line_reader *reader, const char *word) {
    char line_end = reader->text->line_end;
    size_t length = strlen(word);
    if (strncasecmp_l(reader->at, word, length, reader->text->numbers.plain_locale) != 0 ||
        !ends_word(reader->at[length], line_end))
        return false;
    reader->at = weft_next_field(reader->at + length, line_end);
    return true;
}

static weft_status unexpected(const line_reader *reader, const char *expected) {
    const weft_text *text = reader->text;
    if (*reader->at == text->line_end)
        return weft_text_fail(text, reader->number, "expected %s, but the line ends", expected);
    return weft_text_fail(text, reader->number, "expected %s, not '%s'", expected,
                          weft_quote_word(reader->at, text->line_end).text);
}

static weft_status read_kind(line_reader *reader, weft_market_header *header) {
    header->is_vector = take_word(reader, "vector");
    if (!header->is_vector && !take_word(reader, "matrix"))
        return unexpected(reader, "'matrix' or 'vector'");
    header->is_array = take_word(reader, "array");
    if (!header->is_array && !take_word(reader, "coordinate"))
        return unexpected(reader, "'coordinate' or 'array'");
    header->banner_line = reader->number;
    header->is_complex = take_word(reader, "complex");
    header->is_pattern = !header->is_array && !header->is_complex && take_word(reader, "pattern");
    if (!header->is_complex && !header->is_pattern && !take_word(reader, "real") &&
        !take_word(reader, "double") && !take_word(reader, "integer") &&
        !take_word(reader, "unsigned-integer"))
        return unexpected(reader, header->is_array ? "'real', 'complex' or 'integer'"
                                                   : "'real', 'complex', 'integer' or 'pattern'");
    if (take_word(reader, "symmetric"))
        header->symmetry = WEFT_SYMMETRIC;
    else if (take_word(reader, "hermitian"))
        header->symmetry = WEFT_HERMITIAN;
    else if (take_word(reader, "skew-symmetric"))
        header->symmetry = WEFT_SKEW;
    else if (!take_word(reader, "general"))
        return unexpected(reader, "'general', 'symmetric', 'skew-symmetric' or 'hermitian'");
    return WEFT_OK;
}

static weft_status take_size(line_reader *reader, const char *what, int64_t *size) {
    const weft_text *text = reader->text;
    const char *end = weft_read_count(&text->numbers, reader->at, size);
    if (!end)
        return unexpected(reader, what);
    reader->at = weft_skip_padding(weft_next_field(end, text->line_end), text->line_end);
    return WEFT_OK;
}

static weft_status count_array_values(const line_reader *reader, weft_market_header *header) {
    int64_t rows = header->rows;
    int64_t per_row = header->symmetry == WEFT_GENERAL ? header->cols
                      : header->symmetry == WEFT_SKEW  ? rows - 1
                                                       : rows + 1;
    if (__builtin_mul_overflow(rows, per_row, &header->listed))
        return weft_text_fail(reader->text, reader->number,
                              "no file can hold an array of %" PRId64 " x %" PRId64, rows,
                              header->cols);
    header->listed /= header->symmetry == WEFT_GENERAL ? 1 : 2;
    return WEFT_OK;
}

/* A vector's line has one number fewer than a matrix's, but some writers keep the 1. */
static weft_status take_sizes(line_reader *reader, weft_market_header *header) {
    WEFT_TRY(take_size(reader, "the number of rows", &header->rows));
    header->cols = 1;
    if (header->is_vector && header->is_array &&
        weft_ends_data(*reader->at, reader->text->line_end))
        return WEFT_OK;
    WEFT_TRY(take_size(reader,
                       header->is_vector ? "the number of entries" : "the number of columns",
                       &header->cols));
    header->is_vector &= !header->is_array && weft_ends_data(*reader->at, reader->text->line_end);
    if (header->is_vector) {
        header->listed = header->cols;
        header->cols = 1;
        return WEFT_OK;
    }
    return header->is_array ? WEFT_OK : take_size(reader, "the number of entries", &header->listed);
}

static weft_status read_sizes(line_reader *reader, weft_market_header *header) {
    const weft_text *text = reader->text;
    WEFT_TRY(next_data_line(reader));
    if (!reader->at)
        return weft_text_fail(text, reader->number, "the file ends before the line with the sizes");
    WEFT_TRY(take_sizes(reader, header));
    if (!weft_ends_data(*reader->at, text->line_end))
        return unexpected(reader, "nothing after the sizes");
    if (header->rows > WEFT_MAX_EXTENT || header->cols > WEFT_MAX_EXTENT)
        return weft_text_fail(text, reader->number, "the limit is 10^15 rows or columns");
    if (header->symmetry != WEFT_GENERAL && header->rows != header->cols)
        return weft_text_fail(text, reader->number,
                              "a matrix with symmetry must be square, not %" PRId64 " x %" PRId64,
                              header->rows, header->cols);
    return header->is_array ? count_array_values(reader, header) : WEFT_OK;
}

static weft_status check_room(const weft_text *text, const weft_market_header *header) {
    int64_t shortest_line = header->is_array ? 2 : 2 * (3 - header->is_pattern - header->is_vector);
    int64_t room = (text->source.most_bytes - header->body_offset) / shortest_line + 1;
    if (header->listed <= room)
        return WEFT_OK;
    return weft_text_fail(text, header->size_line,
                          "the header promises %" PRId64
                          " entries, but the file has room for at most %" PRId64
                          ": it is truncated, or the header is wrong",
                          header->listed, room);
}

static weft_status start_csv(const line_reader *reader, int64_t length, bool allow_complex,
                             weft_market_header *header) {
    weft_text *text = reader->text;
    *header = (weft_market_header){.is_array = true,
                                   .is_csv = true,
                                   .rows = WEFT_MAX_EXTENT,
                                   .cols = 1,
                                   .listed = WEFT_MAX_EXTENT};
    weft_text_fill_next(text, reader->line_start);
    weft_text_advance(text);
    WEFT_TRY(weft_csv_find_layout(text, reader->number, length, allow_complex, &header->csv));
    header->size_line = header->csv.first_line - 1;
    header->body_offset = header->csv.offset;
    return WEFT_OK;
}

/* Moves past the banner's first word, or else to the first data. */
static weft_status find_banner(line_reader *reader, bool *found) {
    while (reader->at && weft_ends_data(*reader->at, reader->text->line_end) &&
           !(reader->takes_rows && weft_is_error_cell(reader->at))) {
        *found = take_word(reader, "%%MatrixMarket") || take_word(reader, "%MatrixMarket");
        if (*found)
            break;
        WEFT_TRY(next_line(reader));
    }
    return WEFT_OK;
}

weft_status weft_market_read_header(weft_text *text, int64_t length, bool allow_complex,
                                    weft_market_header *header) {
    line_reader reader = {text, .takes_rows = length != WEFT_AUTO};
    *header = (weft_market_header){0};
    WEFT_TRY(next_line(&reader));
    if (!reader.at)
        return weft_text_fail(text, 1, "the file is empty");
    /* A mistyped banner passes for a comment, so the message points at the first line. */
    int64_t first_line = reader.number;
    weft_quote first_word = weft_quote_word(reader.at, text->line_end);
    bool has_banner = false;
    WEFT_TRY(find_banner(&reader, &has_banner));
    if (!has_banner && reader.takes_rows)
        return start_csv(&reader, length, allow_complex, header);
    reader.takes_rows = false;
    if (!has_banner)
        return weft_text_fail(text, first_line,
                              "expected a first line like '%%%%MatrixMarket matrix coordinate real "
                              "general', not '%s'",
                              first_word.text);
    WEFT_TRY(read_kind(&reader, header));
    WEFT_TRY(read_sizes(&reader, header));
    header->size_line = reader.number;
    header->body_offset = reader.offset;
    return check_room(text, header);
}
