/* Shared by the files of this folder, the only ones that call MPI. */
#ifndef WEFT_COMM_MPI_WIRE_H
#define WEFT_COMM_MPI_WIRE_H

#include "comm/wire.h"
#include "weft/weft_mpi.h"

typedef struct mpi_wire {
    weft_wire base;
    MPI_Comm all, host;
    MPI_Comm unplanned; /* all ranks again, so that the user's tags meet none of Weft's */
} mpi_wire;

extern const weft_mail_ops weft_mpi_mail_ops;

weft_status weft_mpi_check(int code, const char *call);
#define MPI_CHECKED(call, ...) weft_mpi_check(call(__VA_ARGS__), #call)

bool weft_mpi_is_running(void);

MPI_Datatype weft_mpi_type(weft_type type);
MPI_Op weft_mpi_operation(weft_reduction reduction);

/* A committed datatype for the source of a box, without its offset. */
weft_status weft_mpi_type_of_box(const weft_box *box, weft_type element, MPI_Datatype *type);

#endif
