/* Weft's copy of a Mat, and its solvers, kept in step with the Mat. The calls are collective. */
#ifndef WEFT_PETSC_MIRROR_H
#define WEFT_PETSC_MIRROR_H

#include "hints.h"
#include "options.h"
#include "rows.h"

/* Turns a status that the ranks agree on into PETSc's error. */
#define CALL_WEFT(mirror, call)                                                                    \
    do {                                                                                           \
        weft_status status_ = (call);                                                              \
        PetscCheck(status_ == WEFT_OK, PetscObjectComm((mirror)->owner),                           \
                   status_ == WEFT_ERR_MEMORY ? PETSC_ERR_MEM : PETSC_ERR_LIB, "Weft: %s",         \
                   weft_last_error());                                                             \
    } while (0)

/* Starts zeroed, but for the first three. */
typedef struct mirror {
    PetscObject owner;
    plugin_options options;
    bool is_preconditioner;

    weft_context *ctx;
    weft_matrix *matrix;
    local_rows pattern;
    PetscObjectId id; /* of the Mat, with its state, when its values were copied */
    PetscObjectState state;
    Vec probe, image, fresh_image; /* a random vector, and its product then and now */
    weft_solver *solvers[2];       /* the second is for the transpose */
    hint_versions hints[2];
    PetscInt plans, updates; /* so far */
    char failure[1024];      /* of the last solve or application, or empty */
} mirror;

PetscErrorCode mirror_read_options(mirror *m, option_items items);

/* Takes the Mat's new values, and plans again if its pattern is new too. */
PetscErrorCode mirror_follow(mirror *m, Mat a);
/* Makes solvers[is_transposed], unless it is there and has the present hints. */
PetscErrorCode mirror_prepare_solver(mirror *m, Mat a, bool is_transposed,
                                     const coordinates *given);
void mirror_drop_solvers(mirror *m);

/* Keeps the thread's last error for the view and for -info. */
PetscErrorCode mirror_note_failure(mirror *m);
PetscErrorCode mirror_view(const mirror *m, PetscViewer viewer);
/* Frees all that it holds, and keeps the options. */
PetscErrorCode mirror_clear(mirror *m);

#endif
