/* The files of `weft solve` that may hold several vectors: b, the guess and the null space.
 * The calls are collective, and return false after the message has been shown. They pass each
 * vector through the product's host arrays. */
#ifndef WEFT_CLI_SOLVE_COLUMNS_H
#define WEFT_CLI_SOLVE_COLUMNS_H

#include "cases/product.h"

/* Starts zeroed. */
typedef struct columns {
    weft_dense given; /* this rank's rows of the file */
    void *planned;    /* on the device, one after another, in the planned matrix's numbering */
    int count;
} columns;

bool columns_read(job *j, const product *p, const char *path, columns *c);
/* Room for as many vectors as `like` has. */
bool columns_make_like(job *j, const product *p, const columns *like, columns *c);
/* Copies one of the planned vectors to the product's x, or one of the given ones to its host_y. */
bool columns_show_as_x(job *j, const product *p, const columns *c, int column);
void columns_show_as_b(const job *j, const product *p, const columns *c, int column);
/* Makes the product's host_x one of the given vectors. */
void columns_keep_x(const product *p, const columns *c, int column);
void columns_free(job *j, columns *c);

/* A file of 0 and 1, for the planned rows. The caller frees it. */
bool read_fields(job *j, const product *p, const char *path, int32_t **fields);

#endif
