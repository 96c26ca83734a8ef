#include "io/tar.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

/* Fields of a POSIX ustar header. */
enum {
    NAME_BYTES = 100,
    SIZE_AT = 124,
    SIZE_BYTES = 12,
    KIND_AT = 156,
    MAGIC_AT = 257
};

/* Octal, or big-endian binary after a set top bit, as GNU tar writes 8 GiB and more. */
static int64_t parse_size(const unsigned char *field) {
    int64_t size = 0;
    if (field[0] & 0x80) {
        for (int i = SIZE_BYTES - 7; i < SIZE_BYTES; i++)
            size = size << 8 | field[i];
        return size;
    }
    for (int i = 0; i < SIZE_BYTES; i++)
        if (field[i] >= '0' && field[i] <= '7')
            size = size * 8 + (field[i] - '0');
    return size;
}

bool weft_tar_parse(const unsigned char *block, weft_tar_member *member) {
    /* Text cannot pass for a header, since the magic has a NUL within its eight bytes. */
    if (memcmp(block + MAGIC_AT, "ustar", 5) != 0 || !memchr(block + MAGIC_AT, 0, 8))
        return false;
    char path[NAME_BYTES + 2];
    snprintf(path, sizeof path, "/%.*s", NAME_BYTES, (const char *)block);
    const char *name = strrchr(path, '/') + 1;
    size_t length = strlen(name), stem = length - 4;
    bool regular = block[KIND_AT] == '0' || block[KIND_AT] == 0;
    member->bytes = parse_size(block + SIZE_AT);
    member->is_matrix_market =
        regular && name[0] != '.' && length > 4 && strcasecmp(name + stem, ".mtx") == 0;
    member->is_main = member->is_matrix_market && (size_t)(name - path) >= stem + 2 &&
                      *(name - stem - 2) == '/' && strncmp(name - stem - 1, name, stem) == 0;
    return true;
}
