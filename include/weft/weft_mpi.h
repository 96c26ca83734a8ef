/* Weft on the ranks of an MPI communicator. Only in a build with MPI. */
#ifndef WEFT_WEFT_MPI_H
#define WEFT_WEFT_MPI_H

#include "weft/weft.h"

#include <mpi.h>

/* weft.pc and the CMake package define one of these. A mixture would link, and then crash. */
#if (defined(WEFT_FOR_OPEN_MPI) && !defined(OPEN_MPI)) ||                                          \
    (defined(WEFT_FOR_OTHER_MPI) && defined(OPEN_MPI))
#error "Weft was built with another MPI than this mpi.h belongs to; 'weft info' names it"
#endif

/* Collective. Like weft_context_create, on a private duplicate of `comm`.
 * MPI must be initialised; Weft calls it only on the thread that calls Weft. */
WEFT_API weft_status weft_context_create_mpi(MPI_Comm comm, const weft_context_options *options,
                                             weft_context **ctx);

/* A committed datatype, which the caller frees, for MPI calls of the caller's own: one of it at
 * view->array is the view. An index list must be in host memory. */
WEFT_API weft_status weft_view_get_datatype(const weft_view *view, MPI_Datatype *datatype);

#endif
