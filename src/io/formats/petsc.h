/* PETSc's binary format: big-endian objects, one after another. Each starts with its class. A Vec
 * then has its length and values. A Mat has its rows, columns and entries, each row's length, the
 * columns and the values; if it is dense, only the values follow its header, row by row. */
#ifndef WEFT_IO_FORMATS_PETSC_H
#define WEFT_IO_FORMATS_PETSC_H

#include "core/numbers.h"
#include "io/formats/stored.h"

#include <endian.h>

enum {
    WEFT_PETSC_VEC = 1211214,
    WEFT_PETSC_MAT = 1211216,
    WEFT_PETSC_IS = 1211218,
    WEFT_PETSC_DENSE = -1 /* in the place of the entries */
};

/* Between big-endian and this machine's order, for elements of 4 or 8 bytes. */
static inline void weft_swap_big_endian(void *array, size_t bytes, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = weft_bits_at(array, bytes, i);
        weft_set_bits(array, bytes, i, bytes == 4 ? be32toh((uint32_t)bits) : be64toh(bits));
    }
}

/* Collective. Mirrors or refuses a matrix that may have been SBAIJ. */
weft_status weft_petsc_settle_symmetry(weft_stored *s);

#endif
