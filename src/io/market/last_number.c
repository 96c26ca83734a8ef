/* Recognising a text file that was cut inside its last number. Many whole files lack a last line
 * end, so that alone proves nothing. But where the numbers before it have one fixed format, such as
 * %.6e, a last one that stops short of that format has lost its end. */
#include "io/market/last_number.h"

#include <string.h>

enum {
    MIN_WITNESSES = 4,
    MAX_WITNESSES = 32,
    MIN_DECIMALS = 2 /* shortest formats, too, write 1.0 */
};

/* How a number is written. */
typedef struct spelling {
    int digits, decimals, exponent_digits; /* the first are those before any exponent */
    bool is_zero_padded; /* its decimals end in 0, which no shortest format does */
} spelling;

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static const char *word_before(const char *first, const char *end) {
    while (end > first && (is_digit(end[-1]) || (end[-1] && strchr("+-.eEdD", end[-1]))))
        end--;
    return end;
}

static int skip_digits(const char **at, const char *end) {
    const char *first = *at;
    while (*at < end && is_digit(**at))
        ++*at;
    return (int)(*at - first);
}

static spelling spelling_of(const char *at, const char *end) {
    spelling s = {0};
    at += at < end && (*at == '-' || *at == '+');
    s.digits = skip_digits(&at, end);
    if (at < end && *at == '.') {
        at++;
        s.digits += s.decimals = skip_digits(&at, end);
        s.is_zero_padded = at[-1] == '0';
    }
    while (at < end && !is_digit(*at))
        at++;
    s.exponent_digits = skip_digits(&at, end);
    return s;
}

/* The end of the number before the one that starts at `at`, or of the line above's last. */
static const char *previous_end(const char *first, const char *at, bool is_row, char line_end) {
    while (!is_row && at > first && at[-1] != line_end)
        at--;
    while (at > first && (weft_is_blank(at[-1], line_end) || weft_is_separator(at[-1]) ||
                          (!is_row && at[-1] == line_end)))
        at--;
    return at;
}

/* Whether the numbers before `at` share a fixed format, and if so its shortest spelling. */
static bool find_format(const char *first, const char *at, bool is_row, char line_end,
                        spelling *format) {
    int count = 0;
    for (; count < MAX_WITNESSES; count++) {
        const char *end = previous_end(first, at, is_row, line_end);
        at = word_before(first, end);
        if (at == end)
            break;
        spelling s = spelling_of(at, end);
        *format = count ? *format : s;
        if (s.decimals != format->decimals || !s.exponent_digits != !format->exponent_digits)
            return false;
        format->digits = s.digits < format->digits ? s.digits : format->digits;
        if (s.exponent_digits < format->exponent_digits)
            format->exponent_digits = s.exponent_digits;
        format->is_zero_padded |= s.is_zero_padded;
    }
    return count >= MIN_WITNESSES && format->decimals >= MIN_DECIMALS && format->is_zero_padded;
}

/* Fortran's G format trades decimals for digits before the point, so their sum must fall too. */
static bool stops_short(spelling last, spelling format) {
    if (last.exponent_digits)
        return last.decimals == format.decimals && last.exponent_digits == 1 &&
               format.exponent_digits > 1;
    if (format.exponent_digits)
        return last.decimals <= format.decimals && last.digits <= format.digits;
    return last.decimals < format.decimals && last.digits < format.digits;
}

weft_status weft_check_last_number(const weft_text *text, const char *first, const char *end,
                                   bool is_row, int64_t line) {
    const char *last = word_before(first, end), *before = last;
    spelling format = {0};
    while (before > first && before[-1] != text->line_end && !strchr("%#", before[-1]))
        before--;
    bool is_comment = before > first && before[-1] != text->line_end;
    bool is_zero = end - last == 1 && *last == '0'; /* which some writers spell so in any format */
    if (last == end || is_comment || is_zero || !(is_digit(end[-1]) || end[-1] == '.') ||
        !find_format(first, last, is_row, text->line_end, &format) ||
        !stops_short(spelling_of(last, end), format))
        return WEFT_OK;
    return weft_text_fail(
        text, line,
        "the file ends in '%.*s', which is shorter than the format of the numbers "
        "before it: it is truncated. If it is whole, end its last line",
        (int)(end - last < 40 ? end - last : 40), last);
}
