# PETSc loads it by -dll_append.
add_library(weft_petsc MODULE hints.c ksp.c mirror.c options.c pc.c rows.c)
target_link_libraries(weft_petsc PRIVATE weft PkgConfig::PETSC MPI::MPI_C m)
# PETSc unloads it when it ends, but a program may destroy its solvers later.
target_link_options(weft_petsc PRIVATE LINKER:-z,nodelete)
