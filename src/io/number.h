/* Decimal numbers, read the same in every locale and rounded correctly.
 * The text must end in a line end, with at least 8 readable bytes after that. */
#ifndef WEFT_IO_NUMBER_H
#define WEFT_IO_NUMBER_H

#include "core/error.h"

#include <locale.h>

enum {
    WEFT_MOST_POWER = 280
};

typedef struct weft_number_reader {
    locale_t plain_locale;
    long double powers[2 * WEFT_MOST_POWER + 1]; /* of ten, from the negative of the most */
} weft_number_reader;

weft_status weft_number_reader_open(weft_number_reader *reader);
void weft_number_reader_close(weft_number_reader *reader);

static inline bool weft_is_digit(char c) {
    return (unsigned char)(c - '0') < 10;
}

/* Takes E and D exponents, Fortran's 1.0-100, inf and nan, with `point` as the decimal mark.
 * Returns the end of the number, or null if there is none or a double cannot hold it. */
const char *weft_read_real(const weft_number_reader *reader, const char *text, char point,
                           double *value);

const char *weft_read_odd_count(const weft_number_reader *reader, const char *text, int64_t *value);

/* A whole number that is not negative. Returns its end, or null. */
static inline const char *weft_read_count(const weft_number_reader *reader, const char *text,
                                          int64_t *value) {
    const char *at = text;
    uint64_t count = 0;
    for (; weft_is_digit(*at); at++)
        count = count * 10 + (uint64_t)(*at - '0');
    if (at == text || at - text > 18 || *at == '.' || (*at | 32) == 'e')
        return weft_read_odd_count(reader, text, value);
    *value = (int64_t)count;
    return at;
}

#endif
