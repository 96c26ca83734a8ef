/* Fortran's edit descriptors, and the fields that they describe. Many writers do not keep to the
 * widths that they declare, so blanks part the fields wherever that gives the right count. */
#include "io/formats/fortran_cards.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <math.h>

enum {
    WINDOW_BYTES = 1 << 20,
    MAX_FIELD_BYTES = 80
};

weft_status weft_cards_start(weft_text *text, weft_cards *cards) {
    *cards = (weft_cards){.text = text};
    return weft_text_start(text, WINDOW_BYTES);
}

static const char *find_end(const weft_cards *c) {
    const weft_window *window = &c->text->current;
    int64_t into = c->offset - window->offset;
    return memchr(window->bytes + into, c->text->line_end, (size_t)(window->length - into));
}

static weft_status next_line(weft_cards *c) {
    weft_text *text = c->text;
    const weft_window *window = &text->current;
    if (!window->is_last && !find_end(c)) {
        weft_text_fill_next(text, c->offset);
        weft_text_advance(text);
    }
    c->first = c->end = NULL;
    if (c->offset >= window->offset + window->length)
        return WEFT_OK;
    const char *end = find_end(c);
    c->line++;
    if (!end && !window->is_last)
        return weft_text_fail(text, c->line, "the line has no end");
    c->is_open_ended = !end;
    c->first = window->bytes + (c->offset - window->offset);
    c->end = end ? end : window->bytes + window->length;
    c->offset += c->end - c->first + 1;
    while (c->end > c->first && (weft_is_blank(c->end[-1], text->line_end) || c->end[-1] == 26))
        c->end--;
    return WEFT_OK;
}

weft_status weft_cards_next(weft_cards *cards, bool skips_blank_lines) {
    do
        WEFT_TRY(next_line(cards));
    while (skips_blank_lines && cards->first && cards->first == cards->end);
    return WEFT_OK;
}

/* Returns `absent` if no digit is next. */
static int take_number(const char **at, int absent) {
    int number = weft_is_digit(**at) ? 0 : absent;
    for (; weft_is_digit(**at); ++*at)
        number = (int)weft_min(10000, number * 10 + (**at - '0'));
    return number;
}

/* Takes such as E25.16E3 or ES12.4, after its letter. */
static void take_descriptor(const char **at, weft_card_format *f) {
    *at += f->letter == 'E' && (**at == 'S' || **at == 'N');
    f->width += take_number(at, 0);
    *at += **at == '.';
    f->decimals = take_number(at, 0);
    *at += **at == 'E';
    take_number(at, 0);
}

/* `at` is in capitals, without blanks and without the first parenthesis. */
static bool parse_format(const char *at, weft_card_format *f) {
    *f = (weft_card_format){.fields = 1};
    for (int depth = 1; *at;) {
        int sign = *at == '-' ? -1 : 1;
        at += sign < 0;
        int number = take_number(&at, 1);
        char kind = *at;
        at += kind != 0;
        depth += (kind == '(') - (kind == ')');
        if (kind == 'P') {
            f->scale = sign * number;
        } else if (kind == 'X') {
            f->width += depth > 1 ? number : 0;
        } else if (kind && !f->letter && strchr("(IFEDG", kind)) {
            f->fields = (int)weft_min(10000, (int64_t)f->fields * number);
            f->letter = (char)(kind == '(' ? 0 : kind);
            if (f->letter)
                take_descriptor(&at, f);
        } else if (kind != ',' && kind != ')') {
            return false;
        }
    }
    return f->letter && f->fields >= 1 && f->fields <= WEFT_MAX_CARD_FIELDS && f->width >= 1 &&
           f->width <= MAX_FIELD_BYTES;
}

weft_status weft_cards_take_format(weft_cards *c, const char *what, weft_card_format *format) {
    char plain[MAX_FIELD_BYTES + 1] = "";
    const char *start = c->first = weft_skip_blanks(c->first, c->text->line_end);
    size_t length = 0;
    for (int depth = 0; c->first < c->end && length < MAX_FIELD_BYTES && (depth > 0 || !length);) {
        char next = *c->first++;
        depth += (next == '(') - (next == ')');
        if (next != ' ')
            plain[length++] = (char)(next >= 'a' && next <= 'z' ? next - 'a' + 'A' : next);
    }
    if (plain[0] == '(' && plain[length - 1] == ')' && parse_format(plain + 1, format))
        return WEFT_OK;
    return weft_text_fail(c->text, c->line,
                          "expected the format of the %s, such as (16I5) or (4E20.12), not '%s'",
                          what, weft_quote_word(start, c->text->line_end).text);
}

/* Fortran ignores blanks in a field. It would put a missing point `decimals` digits from the end,
 * which no writer intends, so such a field is refused. */
static bool parse_field(const weft_cards *c, const weft_card_format *f, const char *first,
                        const char *end, double *number) {
    char field[MAX_FIELD_BYTES + WEFT_SLACK_BYTES] = "";
    size_t length = 0;
    for (; first < end && length < MAX_FIELD_BYTES; first++)
        if (*first != ' ')
            field[length++] = *first;
    if (first < end || length == 0 ||
        weft_read_real(&c->text->numbers, field, '.', number) != field + length)
        return false;
    if (f->letter == 'I')
        return *number == floor(*number);
    if (f->letter == 'F' && f->scale != 0 && !strpbrk(field + 1, "+-EeDd"))
        *number /= pow(10, f->scale);
    return strchr(field, '.') || f->decimals == 0 || *number == 0 || !isfinite(*number);
}

static bool parse_words(const weft_cards *c, const weft_card_format *f, int count,
                        double *numbers) {
    const char *at = c->first;
    for (int i = 0; i < count; i++) {
        const char *word = at = weft_skip_blanks(at, c->text->line_end);
        while (at < c->end && !weft_is_blank(*at, c->text->line_end))
            at++;
        if (word >= c->end || !parse_field(c, f, word, at, numbers + i))
            return false;
    }
    return at == c->end;
}

/* SciPy writes reals one column narrower than it declares. Columns past the last field may hold a
 * card's sequence number. */
static weft_status parse_columns(const weft_cards *c, const weft_card_format *f, const char *what,
                                 int count, double *numbers) {
    int64_t length = c->end - c->first;
    int64_t width = f->width - (f->letter != 'I' && length == (int64_t)count * (f->width - 1));
    if (length < count * width || (length > count * width && length != 80))
        return weft_text_fail(c->text, c->line,
                              "expected %d %s of %d columns each, or with blanks between them",
                              count, what, f->width);
    for (const char *at = c->first; at < c->first + count * width; at += width)
        if (!parse_field(c, f, at, at + width, numbers++))
            return weft_text_fail(
                c->text, c->line, "'%s' in column %d is not %s",
                weft_quote_word(weft_skip_blanks(at, c->text->line_end), c->text->line_end).text,
                (int)(at - c->first) + 1,
                f->letter == 'I' ? "a whole number" : "a number with a decimal point");
    return WEFT_OK;
}

weft_status weft_cards_read(weft_cards *c, const weft_card_format *format, const char *what,
                            int count, double *numbers) {
    WEFT_TRY(weft_cards_next(c, true));
    if (!c->first)
        return weft_text_fail(c->text, c->line, "the file ends within the %s: it is truncated",
                              what);
    int64_t length = c->end - c->first;
    if (c->is_open_ended && length < (int64_t)count * format->width &&
        length != count * c->seen_width)
        return weft_text_fail(c->text, c->line, "the last line is short: the file is truncated");
    if (count == format->fields)
        c->seen_width = length / count;
    if (!numbers || parse_words(c, format, count, numbers))
        return WEFT_OK;
    return parse_columns(c, format, what, count, numbers);
}
