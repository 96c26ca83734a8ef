/* -pc_type weft */
#ifndef WEFT_PETSC_PC_H
#define WEFT_PETSC_PC_H

#include "hints.h"

#include <petscpc.h>

#define TYPE_NAME "weft"

PetscErrorCode pc_create(PC pc);

/* For -ksp_type weft, which does its own preconditioning. It gives the PC this type, which takes
 * the program's coordinates, and sets nothing up unless it is applied. */
PetscErrorCode pc_stand_by(PC pc, const coordinates **given);
/* When the KSP takes another type. The PC may be null, or have another type by now. */
PetscErrorCode pc_resume(PC pc);

#endif
