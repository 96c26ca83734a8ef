/* MPI's communicators as Fortran's integers. */
#include "comm/fortran_handle.h"

#include "comm/mpi/mpi_communicator.h"

int weft_fortran_handle_of_ranks(const weft_context *ctx) {
    return (int)MPI_Comm_c2f(((const mpi_communicator *)ctx->communicator)->all);
}

int weft_fortran_handle_of_self(void) {
    return (int)MPI_Comm_c2f(MPI_COMM_SELF);
}
