/* Times and sizes for a person, to three digits. */
#ifndef WEFT_CLI_UNITS_H
#define WEFT_CLI_UNITS_H

#include <stdint.h>

typedef struct quantity {
    char text[32];
} quantity;

quantity duration(double seconds);
quantity size(int64_t bytes);

#endif
