/* Weft's whole API, but for the one call that names an MPI type: that is in weft_mpi.h. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include "weft/base.h"
#include "weft/context.h"
#include "weft/io.h"
#include "weft/matrix.h"

#endif
