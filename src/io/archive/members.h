/* Choosing the member of an archive that is meant. */
#ifndef WEFT_IO_ARCHIVE_MEMBERS_H
#define WEFT_IO_ARCHIVE_MEMBERS_H

#include <stdbool.h>

/* How well a member fits. The best is taken, if no other fits as well. The search stops at
 * one that is certain. */
typedef enum weft_fit {
    WEFT_UNFIT,
    WEFT_ANY_FILE,
    WEFT_LIKELY,
    WEFT_MAIN,
    WEFT_CERTAIN
} weft_fit;

/* The SuiteSparse collection names a matrix NAME/NAME.mtx, and its right-hand side NAME_b.mtx. */
weft_fit weft_fit_by_role(const char *path, bool wants_vector);
/* A name may leave out the first folders, and the .npy of an array in a .npz file. */
weft_fit weft_fit_by_name(const char *path, const char *name);

/* Whether SciPy's save_npz may start a file with this member. */
bool weft_is_sparse_npz_member(const char *path);

#endif
