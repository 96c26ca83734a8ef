/* Recognising a text file that was cut inside its last number. */
#ifndef WEFT_IO_MARKET_LAST_NUMBER_H
#define WEFT_IO_MARKET_LAST_NUMBER_H

#include "io/stream/text.h"

/* Not collective. The bytes end where the file does, in line `line`. The last number is compared
 * with those before it if `is_row`, and else with those that end the lines above. */
weft_status weft_check_last_number(const weft_text *text, const char *first, const char *end,
                                   bool is_row, int64_t line);

#endif
