/* Reading assembled Harwell-Boeing and Rutherford-Boeing files (Duff, Grimes and Lewis). After a
 * header of four lines comes a CSC matrix from 1: its pointers, rows and values. The older format
 * may have a fifth line, and then right-hand sides after the matrix. */
#include "io/formats/formats.h"

#include "io/formats/fortran_cards.h"

#include <string.h>

typedef struct header {
    weft_cards cards;
    char type[3]; /* the values, the symmetry and the assembly, in capitals */
    int64_t type_line, rows, cols, entries;
    weft_card_format pointers, indices, values, sides;
    int64_t side_count, side_entries;
    bool has_sparse_sides;
} header;

static char capital(char letter) {
    return (char)(letter & ~' ');
}

static bool is_type(const char *at) {
    static const char *const letters[] = {"RCPIQ", "SUHZR", "AE"};
    for (int i = 0; i < 3; i++)
        if (at[i] < 'A' || !strchr(letters[i], capital(at[i])))
            return false;
    return at[3] == ' ' || at[3] == '\t';
}

/* A title of any text, a line of four or five counts, and the type. */
static bool recognises(const weft_source *source) {
    char head[WEFT_HEAD_BYTES + 1] = "";
    memcpy(head, source->top->head, (size_t)source->top->head_end);
    const char *counts = head + strspn(head, "\r\n");
    if (counts == head)
        counts += strcspn(head, "\r\n");
    const char *type = counts + strspn(counts, " \t\r\n0123456789");
    int words = 0;
    for (const char *at = counts; at < type; at++)
        words += weft_is_digit(*at) && !weft_is_digit(at[1]);
    return (words == 4 || words == 5) && is_type(type);
}

/* Reads from `least` to `most` counts. The others stay as they are. */
static weft_status take_counts(weft_cards *c, int least, int most, const char *what,
                               int64_t *counts) {
    char line_end = c->text->line_end;
    const char *at = weft_skip_blanks(c->first, line_end);
    for (int i = 0; i < most && (i < least || at < c->end); i++) {
        const char *end = weft_read_count(&c->text->numbers, at, counts + i);
        if (!end || counts[i] > WEFT_MAX_EXTENT)
            return weft_text_fail(c->text, c->line, "expected %s, up to 10^15, not '%s'", what,
                                  weft_quote_word(at, line_end).text);
        at = weft_skip_blanks(end, line_end);
    }
    return WEFT_OK;
}

static weft_status next_header_line(weft_cards *c) {
    WEFT_TRY(weft_cards_next(c, true));
    if (!c->first)
        return weft_text_fail(c->text, c->line, "the file ends within its header");
    c->first = weft_skip_blanks(c->first, c->text->line_end);
    return WEFT_OK;
}

static bool is_pattern(const header *h) {
    return h->type[0] == 'P' || h->type[0] == 'Q';
}

static weft_status read_sizes(header *h) {
    weft_cards *c = &h->cards;
    int64_t sizes[3] = {0};
    WEFT_TRY(next_header_line(c));
    if (!is_type(c->first))
        return weft_text_fail(c->text, c->line, "expected a matrix type such as RUA");
    for (int i = 0; i < 3; i++)
        h->type[i] = capital(*c->first++);
    if (h->type[2] == 'E')
        return weft_text_fail(c->text, c->line,
                              "the type %.3s is a list of elements; Weft reads assembled matrices",
                              h->type);
    WEFT_TRY(take_counts(c, 3, 3, "the rows, columns and entries", sizes));
    h->type_line = c->line;
    h->rows = sizes[0], h->cols = sizes[1], h->entries = sizes[2];
    return WEFT_OK;
}

static weft_status read_formats(header *h, bool has_sides) {
    weft_cards *c = &h->cards;
    WEFT_TRY(next_header_line(c));
    WEFT_TRY(weft_cards_take_format(c, "pointers", &h->pointers));
    WEFT_TRY(weft_cards_take_format(c, "row indices", &h->indices));
    if (h->pointers.letter != 'I' || h->indices.letter != 'I')
        return weft_text_fail(c->text, c->line, "pointers and indices need formats such as (16I5)");
    if (!is_pattern(h))
        WEFT_TRY(weft_cards_take_format(c, "values", &h->values));
    return has_sides ? weft_cards_take_format(c, "right-hand sides", &h->sides) : WEFT_OK;
}

static weft_status read_side_sizes(header *h) {
    weft_cards *c = &h->cards;
    int64_t sizes[2] = {0, 0};
    WEFT_TRY(next_header_line(c));
    h->has_sparse_sides = capital(*c->first) == 'M';
    if (!h->has_sparse_sides && capital(*c->first) != 'F')
        return weft_text_fail(c->text, c->line,
                              "expected F or M, the type of the right-hand sides");
    while (c->first < c->end && !weft_is_digit(*c->first))
        c->first++;
    WEFT_TRY(take_counts(c, 1, 2, "the number of right-hand sides", sizes));
    h->side_count = sizes[0], h->side_entries = sizes[1];
    return WEFT_OK;
}

/* The counts of lines follow from the formats, and writers get them wrong, so only the last is
 * used: it tells whether there are right-hand sides. */
static weft_status read_header(weft_text *text, header *h) {
    int64_t lines[5] = {0};
    *h = (header){0};
    WEFT_TRY(weft_cards_start(text, &h->cards));
    WEFT_TRY(weft_cards_next(&h->cards, false));
    WEFT_TRY(next_header_line(&h->cards));
    WEFT_TRY(take_counts(&h->cards, 4, 5, "the counts of lines", lines));
    WEFT_TRY(read_sizes(h));
    WEFT_TRY(read_formats(h, lines[4] > 0));
    return lines[4] > 0 ? read_side_sizes(h) : WEFT_OK;
}

/* An array of numbers, which starts on a line of its own. */
typedef struct section {
    weft_cards *cards;
    const weft_card_format *format;
    const char *what;
    int64_t total;
    int64_t passed; /* the numbers on the lines up to this one */
    double line[WEFT_MAX_CARD_FIELDS];
} section;

/* Numbers are asked for in order. Lines before them are only counted. */
static weft_status number_at(section *a, int64_t at, double *number) {
    int fields = a->format->fields;
    while (a->passed <= at && a->passed < a->total) {
        int count = (int)weft_min(fields, a->total - a->passed);
        a->passed += count;
        WEFT_TRY(
            weft_cards_read(a->cards, a->format, a->what, count, a->passed > at ? a->line : NULL));
    }
    *number = a->line[at % fields];
    return WEFT_OK;
}

static weft_status pass(section *a) {
    double none;
    return number_at(a, a->total, &none);
}

static weft_status index_at(section *a, int64_t at, int64_t low, int64_t high, int64_t *index) {
    double number;
    WEFT_TRY(number_at(a, at, &number));
    if (number < (double)low || number > (double)high)
        return weft_text_fail(a->cards->text, a->cards->line,
                              "one of the %s is %.16g, but must be from %" PRId64 " to %" PRId64,
                              a->what, number, low, high);
    *index = (int64_t)number;
    return WEFT_OK;
}

static weft_status read_pointers(header *h, const weft_stored *s) {
    int64_t cols = s->listing->cols, begin = 1, end = 1;
    section a = {&h->cards, &h->pointers, "pointers", .total = cols + 1};
    for (int64_t i = 0; i <= cols; i++, begin = end) {
        WEFT_TRY(index_at(&a, i, i == cols ? s->total + 1 : begin, i ? s->total + 1 : 1, &end));
        weft_stored_fill(s, s->columns, begin - 1, end - 1, i - 1);
    }
    return WEFT_OK;
}

static weft_status read_pattern(header *h, const weft_stored *s) {
    section a = {&h->cards, &h->indices, "row indices", .total = s->total};
    WEFT_TRY(read_pointers(h, s));
    for (int64_t i = 0; i < s->count; i++) {
        WEFT_TRY(index_at(&a, s->first + i, 1, s->listing->rows, &s->rows[i]));
        s->rows[i]--;
    }
    return pass(&a);
}

static weft_status read_values(header *h, const weft_card_format *format, const weft_stored *s) {
    int parts = weft_stored_parts(s);
    section a = {&h->cards, format, "values", .total = s->total * parts};
    for (int64_t i = 0; i < s->count * parts; i++)
        WEFT_TRY(number_at(&a, s->first * parts + i, &s->values[i]));
    return pass(&a);
}

static weft_status read_matrix(header *h, weft_stored *s) {
    s->symmetry = h->type[1] == 'S'   ? WEFT_SYMMETRIC
                  : h->type[1] == 'H' ? WEFT_HERMITIAN
                  : h->type[1] == 'Z' ? WEFT_SKEW
                                      : WEFT_GENERAL;
    WEFT_TRY(weft_stored_reserve(s, h->entries, 1, is_pattern(h) ? 1 : 2));
    WEFT_TRY(read_pattern(h, s));
    for (int64_t i = 0; is_pattern(h) && i < s->count; i++)
        s->values[i] = 1;
    return is_pattern(h) ? WEFT_OK : read_values(h, &h->values, s);
}

static weft_status read_sides(header *h, weft_stored *s) {
    weft_cards *c = &h->cards;
    WEFT_TRY(pass(&(section){c, &h->pointers, "pointers", .total = h->cols + 1}));
    WEFT_TRY(pass(&(section){c, &h->indices, "row indices", .total = h->entries}));
    if (!is_pattern(h))
        WEFT_TRY(
            pass(&(section){c, &h->values, "values", .total = h->entries * weft_stored_parts(s)}));
    s->listing->cols = h->side_count;
    s->listing->has_vectors = true;
    if (h->has_sparse_sides) {
        WEFT_TRY(weft_stored_reserve(s, h->side_entries, 1, 2));
        WEFT_TRY(read_pattern(h, s));
    } else {
        WEFT_TRY(weft_stored_reserve(s, h->rows, h->side_count, 1));
        weft_stored_place_densely(s, true);
    }
    return read_values(h, &h->sides, s);
}

static weft_status read_harwell_boeing(weft_stored *s) {
    header h;
    WEFT_TRY(read_header(s->text, &h));
    *s->listing = (weft_listing){h.rows, h.cols, h.type[0] == 'C', .size_line = h.type_line};
    return s->wanted.length != WEFT_AUTO && h.side_count > 0 ? read_sides(&h, s)
                                                             : read_matrix(&h, s);
}

static weft_status find_rhs(weft_text *text, bool *is_there) {
    header h;
    WEFT_TRY(read_header(text, &h));
    *is_there = h.side_count > 0;
    return WEFT_OK;
}

const weft_file_format weft_harwell_boeing_format = {recognises, read_harwell_boeing,
                                                     .find_rhs = find_rhs};
