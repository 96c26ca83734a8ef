#ifndef WEFT_IO_TAR_H
#define WEFT_IO_TAR_H

#include <stdbool.h>
#include <stdint.h>

typedef struct weft_tar_member {
    int64_t bytes;
    bool is_matrix_market;
    bool is_main; /* NAME/NAME.mtx, as opposed to a right-hand side or coordinates beside it */
} weft_tar_member;

/* False unless the 512 bytes are a member's header. */
bool weft_tar_parse(const unsigned char *block, weft_tar_member *member);

#endif
