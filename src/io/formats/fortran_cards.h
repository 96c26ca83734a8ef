/* Lines of numbers that a Fortran format such as (1P,4E20.12) has written. */
#ifndef WEFT_IO_FORMATS_FORTRAN_CARDS_H
#define WEFT_IO_FORMATS_FORTRAN_CARDS_H

#include "io/stream/text.h"

enum {
    WEFT_MAX_CARD_FIELDS = 512
};

typedef struct weft_card_format {
    char letter; /* I, F, E, D or G */
    int fields, width, decimals, scale;
} weft_card_format;

typedef struct weft_cards {
    weft_text *text;
    int64_t line, offset;    /* the number of this line, and where the next starts */
    const char *first, *end; /* of this line, without the blanks at its end; null after the last */
    bool is_open_ended;      /* it has no line end */
    int64_t seen_width;      /* of the fields on the last full line of numbers */
} weft_cards;

weft_status weft_cards_start(weft_text *text, weft_cards *cards);
weft_status weft_cards_next(weft_cards *cards, bool skips_blank_lines);

/* Parses the next format on this line, and moves cards->first past it. */
weft_status weft_cards_take_format(weft_cards *cards, const char *what, weft_card_format *format);

/* Moves to the next line, which has `count` numbers, and parses them unless `numbers` is null.
 * `what` is plural. */
weft_status weft_cards_read(weft_cards *cards, const weft_card_format *format, const char *what,
                            int count, double *numbers);

#endif
