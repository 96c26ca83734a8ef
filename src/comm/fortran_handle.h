/* A context's ranks as a Fortran library takes them. */
#ifndef WEFT_COMM_FORTRAN_HANDLE_H
#define WEFT_COMM_FORTRAN_HANDLE_H

#include "comm/setup/context_state.h"

/* These need a communicator. The library must duplicate it before it sends anything. */
int weft_fortran_handle_of_ranks(const weft_context *ctx);
int weft_fortran_handle_of_self(void);

#endif
